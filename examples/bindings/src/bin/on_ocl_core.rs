//! The typed accessors on an ocl-core device. The wrapper is there only because the type is another crate's.

use cl_query::prelude::*;
use cl_query::{Call, cl_int};

struct Typed(ocl_core::DeviceId);

// SAFETY: the call goes to `clGetDeviceInfo`.
unsafe impl InfoSource<DeviceInfo> for Typed {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the device is live, and a `Call` is valid.
        unsafe {
            cl_sys::clGetDeviceInfo(
                self.0.as_raw(),
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for platform in ocl_core::get_platform_ids()? {
        let name = ocl_core::get_platform_info(platform, ocl_core::PlatformInfo::Name)?;
        // ocl-core takes a platform without devices for an error.
        for device in ocl_core::get_device_ids(platform, None, None)
            .unwrap_or_default()
            .into_iter()
            .map(Typed)
        {
            println!("{name}: {} {:?}", device.device_type()?, device.max_work_item_sizes()?);
        }
    }
    Ok(())
}
