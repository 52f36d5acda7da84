//! Repeats one query through one crate: `one-query CRATE QUERY COUNT`. Prints the nanoseconds for each.

use std::ffi::c_void;
use std::hint::black_box;
use std::time::Instant;

use cl_runtime::prelude::*;
use cl_runtime::{CommandQueueProperties, Context, Queue, Selector};

type GetInfo = unsafe extern "system" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> i32;

/// Each result is dropped in the loop, so freeing it is counted.
#[inline(never)]
fn repeat<T>(count: u32, query: impl Fn() -> T) {
    let start = Instant::now();
    for _ in 0..count {
        black_box(query());
    }
    println!("{}", start.elapsed().as_secs_f64() * 1e9 / f64::from(count));
}

/// What C would do: one call with an uninitialised stack buffer.
fn raw(count: u32, get: GetInfo, object: *mut c_void, key: u32) {
    repeat(count, || {
        let (mut buffer, mut size) = (std::mem::MaybeUninit::<[u64; 128]>::uninit(), 0);
        // SAFETY: the object is live, and the buffer has the stated size.
        assert_eq!(unsafe { get(object, key, 1024, buffer.as_mut_ptr().cast(), &raw mut size) }, 0);
        size
    });
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, name, query, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: one-query CRATE QUERY COUNT".into());
    };
    let count = count.parse()?;
    let device = Selector::new().first()?;
    let queue =
        Queue::new(&Context::new([&device])?, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    let event = queue.marker()?;
    event.wait()?;

    // The peers wrap the same handles. They never release the event, which is ours.
    let cl3_device = opencl3::device::Device::new(device.as_ptr());
    let cl3_event = std::mem::ManuallyDrop::new(opencl3::event::Event::new(event.as_ptr()));
    // SAFETY: both objects are live until the end of `main`.
    let (ocl_device, ocl_event) = unsafe {
        (
            ocl_core::DeviceId::from_raw(device.as_ptr()),
            ocl_core::Event::from_raw_copied_ptr(event.as_ptr())?,
        )
    };
    let ocl = |key| repeat(count, || ocl_core::get_device_info(ocl_device, key).unwrap());

    // The call has a function to itself, so that the loop cannot keep the address in a register.
    macro_rules! one_call {
        ($function:path) => {{
            #[inline(never)]
            fn compute_units(device: *mut c_void) -> u32 {
                let (mut units, key) = (0, cl_api::CL_DEVICE_MAX_COMPUTE_UNITS);
                // SAFETY: the device is live, and the buffer has the stated size.
                let status = unsafe {
                    $function(device, key, 4, (&raw mut units).cast(), std::ptr::null_mut())
                };
                if status == 0 { units } else { 0 }
            }
            repeat(count, || compute_units(device.as_ptr()))
        }};
    }

    match (name.as_str(), query.as_str()) {
        ("linked", "call") => one_call!(cl_sys::clGetDeviceInfo),
        ("cl-api", "call") => one_call!(cl_api::clGetDeviceInfo),
        ("raw", "end") => {
            raw(count, cl_sys::clGetEventProfilingInfo, event.as_ptr(), ProfilingInfo::End.raw())
        }
        ("raw", _) => {
            let key: DeviceInfo = format!("CL_DEVICE_{}", query.to_uppercase()).parse()?;
            raw(count, cl_sys::clGetDeviceInfo, device.as_ptr(), key.raw());
        }
        ("ours", "max_compute_units") => repeat(count, || device.max_compute_units().unwrap()),
        ("ours", "end") => repeat(count, || event.end().unwrap()),
        ("ours", "name") => repeat(count, || device.name().unwrap()),
        ("ours", "extensions") => repeat(count, || device.extensions().unwrap()),
        ("ours", "max_work_item_sizes") => repeat(count, || device.max_work_item_sizes().unwrap()),
        ("opencl3", "max_compute_units") => {
            repeat(count, || cl3_device.max_compute_units().unwrap())
        }
        ("opencl3", "end") => repeat(count, || cl3_event.profiling_command_end().unwrap()),
        ("opencl3", "name") => repeat(count, || cl3_device.name().unwrap()),
        ("opencl3", "extensions") => repeat(count, || cl3_device.extensions().unwrap()),
        ("opencl3", "max_work_item_sizes") => {
            repeat(count, || cl3_device.max_work_item_sizes().unwrap())
        }
        ("ocl-core", "max_compute_units") => ocl(ocl_core::DeviceInfo::MaxComputeUnits),
        ("ocl-core", "end") => repeat(count, || {
            ocl_core::get_event_profiling_info(&ocl_event, ocl_core::ProfilingInfo::End).unwrap()
        }),
        ("ocl-core", "name") => ocl(ocl_core::DeviceInfo::Name),
        ("ocl-core", "extensions") => ocl(ocl_core::DeviceInfo::Extensions),
        ("ocl-core", "max_work_item_sizes") => ocl(ocl_core::DeviceInfo::MaxWorkItemSizes),
        _ => return Err(format!("there is no benchmark of {query} through {name}").into()),
    }
    Ok(())
}
