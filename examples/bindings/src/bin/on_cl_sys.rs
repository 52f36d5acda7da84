//! A whole binding for platforms and devices over raw cl-sys: one method each provides every accessor.

use std::ptr::null_mut;

use cl_query::prelude::*;
use cl_query::{Call, DeviceType, QueryError, cl_device_id, cl_int, cl_platform_id};

struct Platform(cl_platform_id);
struct Device(cl_device_id);

// SAFETY: the call goes to `clGetPlatformInfo`.
unsafe impl InfoSource<PlatformInfo> for Platform {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the platform is live, and a `Call` is valid.
        unsafe {
            cl_sys::clGetPlatformInfo(
                self.0,
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        }
    }
}

// SAFETY: the call goes to `clGetDeviceInfo`.
unsafe impl InfoSource<DeviceInfo> for Device {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        // SAFETY: the device is live, and a `Call` is valid.
        unsafe {
            cl_sys::clGetDeviceInfo(self.0, call.key(), call.size(), call.value(), call.size_ret())
        }
    }
}

/// Up to 16 handles from a function that lists them.
fn handles(list: impl Fn(u32, *mut cl_device_id) -> cl_int) -> impl Iterator<Item = cl_device_id> {
    let mut handles = [null_mut(); 16];
    let status = list(16, handles.as_mut_ptr());
    handles.into_iter().filter(move |handle| status == 0 && !handle.is_null())
}

fn main() -> Result<(), QueryError> {
    // SAFETY: `handles` passes a list of `capacity` handles.
    let platforms =
        handles(|capacity, ids| unsafe { cl_sys::clGetPlatformIDs(capacity, ids, null_mut()) });
    for platform in platforms.map(Platform) {
        let all = DeviceType::ALL.raw();
        // SAFETY: the platform is live, and `handles` passes a list of `capacity` handles.
        let devices = handles(|capacity, ids| unsafe {
            cl_sys::clGetDeviceIDs(platform.0, all, capacity, ids, null_mut())
        });
        for device in devices.map(Device) {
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
