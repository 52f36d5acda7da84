//! The typed accessors on an opencl3 device. The wrapper is there only because the type is another crate's.

use cl_query::prelude::*;
use cl_query::{Call, cl_int};

struct Typed(opencl3::device::Device);

// SAFETY: the call goes to `clGetDeviceInfo`.
unsafe impl InfoSource<DeviceInfo> for Typed {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the device is live, and a `Call` is valid.
        unsafe {
            cl_sys::clGetDeviceInfo(
                self.0.id(),
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for platform in opencl3::platform::get_platforms()? {
        for id in platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL)? {
            let device = Typed(id.into());
            assert_eq!(device.device_type()?.raw(), device.0.dev_type()?);
            println!(
                "{}: {} {:?}",
                platform.name()?,
                device.device_type()?,
                device.max_work_item_sizes()?
            );
        }
    }
    Ok(())
}
