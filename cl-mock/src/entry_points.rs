//! The C functions. Each trusts its pointers as far as the OpenCL specification lets a driver.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::time::Duration;
use std::{ptr, slice};

use cl_query::prelude::*;
use cl_query::{DeviceType, QueueProperty, Status};

use crate::driver::{Driver, Kind, Object, Outcome, driver};
use crate::pointers::{Raw, give, give_binaries, give_list, store, take_list};

/// Declares the functions, exports them, and lists them by name.
///
/// A body has the driver as its first parameter. One that makes an object names its `errcode_ret` after
/// the arrow. The dispatch table gets private functions: the loader exports the same names as the mock,
/// and the dynamic linker would put the loader's in the table.
macro_rules! entry_points {
    ($(fn $name:ident($driver:tt $(, $parameter:ident: $type:ty)*) $(-> $errcode:ident)? $body:block)*) => {
        $(
            #[allow(clippy::too_many_arguments)]
            unsafe extern "system" fn $name($($parameter: $type,)* $($errcode: *mut i32)?)
                -> entry_points!(@result $($errcode)?)
            {
                let outcome = driver(stringify!($name)).and_then(|$driver| $body);
                entry_points!(@finish outcome $($errcode)?)
            }
        )*

        mod exported {
            use super::*;
            $(
                #[unsafe(no_mangle)]
                unsafe extern "system" fn $name($($parameter: $type,)* $($errcode: *mut i32)?)
                    -> entry_points!(@result $($errcode)?)
                {
                    // SAFETY: it is the same function, with the same contract.
                    unsafe { super::$name($($parameter,)* $($errcode)?) }
                }
            )*
        }

        pub(crate) fn address(name: &str) -> Option<*const ()> {
            match name {
                $(stringify!($name) => Some($name as *const ()),)*
                "clGetExtensionFunctionAddress" => Some(extension_function as *const ()),
                _ => None,
            }
        }
    };
    (@result) => { i32 };
    (@result $errcode:ident) => { Raw };
    (@finish $outcome:ident) => { $outcome.map_or_else(Status::raw, |()| 0) };
    (@finish $outcome:ident $errcode:ident) => {{
        // SAFETY: `errcode_ret` is null or writable.
        unsafe { store($errcode, $outcome.map_or_else(Status::raw, |_| 0)) };
        $outcome.unwrap_or(ptr::null_mut())
    }};
}

entry_points! {
    fn clGetPlatformIDs(driver, room: u32, platforms: *mut Raw, count: *mut u32) {
        let found = driver.platforms.iter().map(|(platform, _)| *platform).collect();
        // SAFETY: `platforms` has room for `room` handles.
        unsafe { give_list(found, Status::PlatformNotFoundKhr, room, platforms, count) }
    }

    fn clIcdGetPlatformIDsKHR(_, room: u32, platforms: *mut Raw, count: *mut u32) {
        // SAFETY: the contract is the same.
        Status::from_raw(unsafe { clGetPlatformIDs(room, platforms, count) }).into_result()
    }

    fn clGetDeviceIDs(
        driver, platform: Raw, types: u64, room: u32, devices: *mut Raw, count: *mut u32
    ) {
        // SAFETY: `devices` has room for `room` handles.
        unsafe { give_list(list_devices(driver, platform, types.into())?, Status::DeviceNotFound, room, devices, count) }
    }

    fn clGetPlatformInfo(
        driver, platform: Raw, key: u32, room: usize, value: Raw, size: *mut usize
    ) {
        let platform = Object::find(platform, Status::InvalidPlatform)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<PlatformInfo>(driver, platform, key, room, value, size) }
    }

    fn clGetDeviceInfo(driver, device: Raw, key: u32, room: usize, value: Raw, size: *mut usize) {
        let device = Object::find(device, Status::InvalidDevice)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<DeviceInfo>(driver, device, key, room, value, size) }
    }

    fn clGetContextInfo(driver, context: Raw, key: u32, room: usize, value: Raw, size: *mut usize) {
        let context = Object::find(context, Status::InvalidContext)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ContextInfo>(driver, context, key, room, value, size) }
    }

    fn clGetCommandQueueInfo(
        driver, queue: Raw, key: u32, room: usize, value: Raw, size: *mut usize
    ) {
        let queue = Object::find(queue, Status::InvalidCommandQueue)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<CommandQueueInfo>(driver, queue, key, room, value, size) }
    }

    fn clGetProgramInfo(driver, program: Raw, key: u32, room: usize, value: Raw, size: *mut usize) {
        let program = Object::find(program, Status::InvalidProgram)?;
        if key == ProgramInfo::Binaries.raw() {
            // SAFETY: `value` has `room` bytes of pointers, each null or to as many bytes as were reported.
            return unsafe { give_binaries(driver, program, room, value.cast(), size) };
        }
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProgramInfo>(driver, program, key, room, value, size) }
    }

    fn clGetProgramBuildInfo(
        driver, program: Raw, device: Raw, key: u32, room: usize, value: Raw, size: *mut usize
    ) {
        Object::find(device, Status::InvalidDevice)?;
        let program = Object::find(program, Status::InvalidProgram)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProgramBuildInfo>(driver, program, key, room, value, size) }
    }

    fn clGetEventInfo(driver, event: Raw, key: u32, room: usize, value: Raw, size: *mut usize) {
        let event = Object::find(event, Status::InvalidEvent)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<EventInfo>(driver, event, key, room, value, size) }
    }

    fn clGetEventProfilingInfo(
        driver, event: Raw, key: u32, room: usize, value: Raw, size: *mut usize
    ) {
        let event = Object::find(event, Status::InvalidEvent)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProfilingInfo>(driver, event, key, room, value, size) }
    }

    fn clCreateContext(
        _, _properties: *const isize, count: u32, devices: *const Raw, _notify: Raw, _data: Raw
    ) -> errcode {
        // SAFETY: `devices` has `count` handles.
        let devices = unsafe { take_list(devices, count, Status::InvalidDevice) }?;
        if devices.is_empty() || !devices.iter().all(|device| matches!(device.kind, Kind::Device { .. })) {
            return Err(Status::InvalidValue);
        }
        Ok(Object::child(Kind::Context { devices }))
    }

    fn clCreateCommandQueue(_, context: Raw, device: Raw, properties: u64) -> errcode {
        new_queue(context, device, properties)
    }

    fn clCreateCommandQueueWithProperties(
        driver, context: Raw, device: Raw, properties: *const u64
    ) -> errcode {
        driver.require(Object::find(context, Status::InvalidContext)?, "clCreateCommandQueueWithProperties", [2, 0]);
        // SAFETY: the list is null, or pairs up to a zero key; nothing after that key is read.
        let word = |index: usize| if properties.is_null() { 0 } else { unsafe { *properties.add(index) } };
        let flags = (0..).step_by(2).take_while(|&at| word(at) != 0).find(|&at| word(at) == QueueProperty::Properties.raw());
        new_queue(context, device, flags.map_or(0, |at| word(at + 1)))
    }

    fn clCreateProgramWithSource(
        _, context: Raw, count: u32, texts: *const *const c_char, lengths: *const usize
    ) -> errcode {
        if count == 0 || texts.is_null() {
            return Err(Status::InvalidValue);
        }
        // SAFETY: there are `count` texts, each with a length that is not zero, or else with a NUL.
        let text = |index: usize| unsafe {
            match if lengths.is_null() { 0 } else { *lengths.add(index) } {
                0 => CStr::from_ptr(*texts.add(index)).to_bytes(),
                length => slice::from_raw_parts((*texts.add(index)).cast(), length),
            }
        };
        let source = (0..count as usize).map(text).map(String::from_utf8_lossy).collect();
        Ok(Object::child(Kind::Program { context: Object::find(context, Status::InvalidContext)?, source }))
    }

    fn clBuildProgram(
        _, program: Raw, count: u32, devices: *const Raw, _options: *const c_char, _notify: Raw, _data: Raw
    ) {
        Object::find(program, Status::InvalidProgram)?;
        // SAFETY: `devices` has `count` handles.
        unsafe { take_list(devices, count, Status::InvalidDevice) }.map(drop)
    }

    fn clEnqueueMarker(_, queue: Raw, event: *mut Raw) {
        // SAFETY: `event` is null or writable.
        unsafe { mark(Object::find(queue, Status::InvalidCommandQueue)?, event) }
    }

    fn clEnqueueMarkerWithWaitList(
        driver, queue: Raw, count: u32, events: *const Raw, event: *mut Raw
    ) {
        let queue = Object::find(queue, Status::InvalidCommandQueue)?;
        driver.require(queue, "clEnqueueMarkerWithWaitList", [1, 2]);
        // SAFETY: `events` has `count` handles, and `event` is null or writable.
        unsafe { take_list(events, count, Status::InvalidEventWaitList).and_then(|_| mark(queue, event)) }
    }

    fn clWaitForEvents(_, count: u32, events: *const Raw) {
        // SAFETY: `events` has `count` handles.
        unsafe { take_list(events, count, Status::InvalidEvent) }.map(drop)
    }

    fn clFlush(_, queue: Raw) {
        Object::find(queue, Status::InvalidCommandQueue).map(drop)
    }

    fn clFinish(_, queue: Raw) {
        Object::find(queue, Status::InvalidCommandQueue).map(drop)
    }

    // Root devices have no count.
    fn clRetainDevice(driver, device: Raw) {
        Object::find(device, Status::InvalidDevice).map(|device| driver.require(device, "clRetainDevice", [1, 2]))
    }

    fn clReleaseDevice(driver, device: Raw) {
        Object::find(device, Status::InvalidDevice).map(|device| driver.require(device, "clReleaseDevice", [1, 2]))
    }

    fn clRetainContext(_, context: Raw) {
        Object::find(context, Status::InvalidContext).map(Object::retain)
    }

    fn clReleaseContext(_, context: Raw) {
        Object::find(context, Status::InvalidContext).map(Object::release)
    }

    fn clRetainCommandQueue(_, queue: Raw) {
        Object::find(queue, Status::InvalidCommandQueue).map(Object::retain)
    }

    fn clReleaseCommandQueue(_, queue: Raw) {
        Object::find(queue, Status::InvalidCommandQueue).map(Object::release)
    }

    fn clRetainProgram(_, program: Raw) {
        Object::find(program, Status::InvalidProgram).map(Object::retain)
    }

    fn clReleaseProgram(_, program: Raw) {
        Object::find(program, Status::InvalidProgram).map(Object::release)
    }

    fn clRetainEvent(_, event: Raw) {
        Object::find(event, Status::InvalidEvent).map(Object::retain)
    }

    fn clReleaseEvent(_, event: Raw) {
        Object::find(event, Status::InvalidEvent).map(Object::release)
    }
}

/// How an ICD loader finds `clIcdGetPlatformIDsKHR`.
unsafe extern "system" fn extension_function(name: *const c_char) -> *const () {
    // SAFETY: a name that is not null is a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy());
    name.and_then(|name| address(&name)).unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    // SAFETY: it is the same function, with the same contract.
    unsafe { extension_function(name) }
}

fn list_devices(
    driver: &Driver,
    platform: Raw,
    types: DeviceType,
) -> Outcome<Vec<&'static Object>> {
    static STARTING_UP: Mutex<()> = Mutex::new(());
    if driver.script.faults.races_in_enumeration {
        let _alone = STARTING_UP.try_lock().map_err(|_| Status::DeviceNotFound)?;
        std::thread::sleep(Duration::from_millis(2));
    }
    let (platform, devices) = driver
        .platforms
        .iter()
        .find(|(own, _)| own.as_ptr() == platform)
        .ok_or(Status::InvalidPlatform)?;
    if let Kind::Platform(recorded) = platform.kind {
        recorded.devices()?;
    }
    let is_wanted = |(place, device): &(usize, &&Object)| {
        let Kind::Device { answers, .. } = device.kind else { return false };
        let default = if *place == 0 { DeviceType::DEFAULT } else { DeviceType::empty() };
        types == DeviceType::ALL
            || types.intersects(answers.device_type().unwrap_or_default() | default)
    };
    Ok(devices.iter().enumerate().filter(is_wanted).map(|(_, device)| *device).collect())
}

fn new_queue(context: Raw, device: Raw, properties: u64) -> Outcome<Raw> {
    let context = Object::find(context, Status::InvalidContext)?;
    let device =
        context.devices().iter().find(|own| own.as_ptr() == device).ok_or(Status::InvalidDevice)?;
    Ok(Object::child(Kind::Queue { context, device, properties }))
}

/// # Safety
///
/// `event` is null or writable.
unsafe fn mark(queue: &'static Object, event: *mut Raw) -> Outcome {
    if !event.is_null() {
        // SAFETY: the contract is the caller's.
        unsafe { store(event, Object::child(Kind::Event { queue })) };
    }
    Ok(())
}
