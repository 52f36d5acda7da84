//! What the C functions do.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::time::Duration;
use std::{ptr, slice};

use cl_query::prelude::*;
use cl_query::{DeviceType, QueueProperty, Status};

use crate::driver::{Driver, Kind, Object, Outcome};
use crate::generated::{Handlers, address};
use crate::pointers::{Raw, give, give_binaries, give_list, store, take_list};

pub(crate) fn all() -> Handlers {
    let mut on = Handlers::default();
    on.clGetPlatformIDs = Some(|driver, room, platforms, count| {
        let found = driver.platforms.iter().map(|(platform, _)| *platform).collect();
        // SAFETY: `platforms` has room for `room` handles.
        unsafe { give_list(found, Status::PlatformNotFoundKhr, room, platforms, count) }
    });

    on.clIcdGetPlatformIDsKHR = on.clGetPlatformIDs;

    on.clGetDeviceIDs = Some(|driver, platform, types, room, devices, count| {
        // SAFETY: `devices` has room for `room` handles.
        unsafe {
            give_list(
                list_devices(driver, platform, types.into())?,
                Status::DeviceNotFound,
                room,
                devices,
                count,
            )
        }
    });

    on.clGetPlatformInfo = Some(|driver, platform, key, room, value, size| {
        let platform = Object::find(platform, Status::InvalidPlatform)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<PlatformInfo>(driver, platform, key, room, value, size) }
    });

    on.clGetDeviceInfo = Some(|driver, device, key, room, value, size| {
        let device = Object::find(device, Status::InvalidDevice)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<DeviceInfo>(driver, device, key, room, value, size) }
    });

    on.clGetContextInfo = Some(|driver, context, key, room, value, size| {
        let context = Object::find(context, Status::InvalidContext)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ContextInfo>(driver, context, key, room, value, size) }
    });

    on.clGetCommandQueueInfo = Some(|driver, queue, key, room, value, size| {
        let queue = Object::find(queue, Status::InvalidCommandQueue)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<CommandQueueInfo>(driver, queue, key, room, value, size) }
    });

    on.clGetProgramInfo = Some(|driver, program, key, room, value, size| {
        let program = Object::find(program, Status::InvalidProgram)?;
        if key == ProgramInfo::Binaries.raw() {
            // SAFETY: `value` has `room` bytes of pointers, each null or to as many bytes as were reported.
            return unsafe { give_binaries(driver, program, room, value.cast(), size) };
        }
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProgramInfo>(driver, program, key, room, value, size) }
    });

    on.clGetProgramBuildInfo = Some(|driver, program, device, key, room, value, size| {
        Object::find(device, Status::InvalidDevice)?;
        let program = Object::find(program, Status::InvalidProgram)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProgramBuildInfo>(driver, program, key, room, value, size) }
    });

    on.clGetEventInfo = Some(|driver, event, key, room, value, size| {
        let event = Object::find(event, Status::InvalidEvent)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<EventInfo>(driver, event, key, room, value, size) }
    });

    on.clGetEventProfilingInfo = Some(|driver, event, key, room, value, size| {
        let event = Object::find(event, Status::InvalidEvent)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<ProfilingInfo>(driver, event, key, room, value, size) }
    });

    on.clCreateContext = Some(|_, _properties, count, devices, _notify, _data| {
        // SAFETY: `devices` has `count` handles.
        let devices = unsafe { take_list(devices, count, Status::InvalidDevice) }?;
        if devices.is_empty()
            || !devices.iter().all(|device| matches!(device.kind, Kind::Device { .. }))
        {
            return Err(Status::InvalidValue);
        }
        Ok(Object::child(Kind::Context { devices }))
    });

    on.clCreateCommandQueue =
        Some(|_, context, device, properties| new_queue(context, device, properties));

    on.clCreateCommandQueueWithProperties = Some(|driver, context, device, properties| {
        driver.require(
            Object::find(context, Status::InvalidContext)?,
            "clCreateCommandQueueWithProperties",
            [2, 0],
        );
        let word = |index: usize| {
            // SAFETY: the list is null, or pairs up to a zero key; nothing after that key is read.
            if properties.is_null() { 0 } else { unsafe { *properties.add(index) } }
        };
        let flags = (0..)
            .step_by(2)
            .take_while(|&at| word(at) != 0)
            .find(|&at| word(at) == QueueProperty::Properties.raw());
        new_queue(context, device, flags.map_or(0, |at| word(at + 1)))
    });

    on.clCreateProgramWithSource = Some(|_, context, count, texts, lengths| {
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
        Ok(Object::child(Kind::Program {
            context: Object::find(context, Status::InvalidContext)?,
            source,
        }))
    });

    on.clBuildProgram = Some(|_, program, count, devices, _options, _notify, _data| {
        Object::find(program, Status::InvalidProgram)?;
        // SAFETY: `devices` has `count` handles.
        unsafe { take_list(devices, count, Status::InvalidDevice) }.map(drop)
    });

    on.clEnqueueMarker = Some(|_, queue, event| {
        // SAFETY: `event` is null or writable.
        unsafe { mark(Object::find(queue, Status::InvalidCommandQueue)?, event) }
    });

    on.clEnqueueMarkerWithWaitList = Some(|driver, queue, count, events, event| {
        let queue = Object::find(queue, Status::InvalidCommandQueue)?;
        driver.require(queue, "clEnqueueMarkerWithWaitList", [1, 2]);
        // SAFETY: `events` has `count` handles, and `event` is null or writable.
        unsafe {
            take_list(events, count, Status::InvalidEventWaitList).and_then(|_| mark(queue, event))
        }
    });

    on.clWaitForEvents = Some(|_, count, events| {
        // SAFETY: `events` has `count` handles.
        unsafe { take_list(events, count, Status::InvalidEvent) }.map(drop)
    });

    on.clFlush = Some(|_, queue| Object::find(queue, Status::InvalidCommandQueue).map(drop));

    on.clFinish = Some(|_, queue| Object::find(queue, Status::InvalidCommandQueue).map(drop));

    on.clCreateBuffer = Some(|_, context, flags, size, host| {
        // SAFETY: a host pointer has `size` bytes.
        let given = (!host.is_null()).then(|| unsafe { slice::from_raw_parts(host.cast(), size) });
        let bytes = given.map_or_else(|| vec![0; size], <[u8]>::to_vec);
        let context = Object::find(context, Status::InvalidContext)?;
        Ok(Object::child(Kind::Buffer { context, flags, bytes: Mutex::new(bytes) }))
    });

    on.clGetMemObjectInfo = Some(|driver, buffer, key, room, value, size| {
        let buffer = Object::find(buffer, Status::InvalidMemObject)?;
        // SAFETY: `value` has `room` bytes.
        unsafe { give::<MemInfo>(driver, buffer, key, room, value, size) }
    });

    on.clEnqueueCopyBuffer = Some(|_, queue, source, target, from, to, size, _, _, event| {
        let bytes = with_bytes(source, from, size, |bytes| bytes.to_vec())?;
        with_bytes(target, to, size, |target| target.copy_from_slice(&bytes))?;
        // SAFETY: `event` is null or writable.
        unsafe { mark(Object::find(queue, Status::InvalidCommandQueue)?, event) }
    });

    on.clEnqueueReadBuffer = Some(|_, queue, buffer, _, from, size, host, _, _, event| {
        // SAFETY: `host` has `size` bytes.
        with_bytes(buffer, from, size, |bytes| unsafe {
            ptr::copy(bytes.as_ptr(), host.cast(), size)
        })?;
        // SAFETY: `event` is null or writable.
        unsafe { mark(Object::find(queue, Status::InvalidCommandQueue)?, event) }
    });

    on.clRetainMemObject =
        Some(|_, buffer| Object::find(buffer, Status::InvalidMemObject).map(Object::retain));
    on.clReleaseMemObject =
        Some(|_, buffer| Object::find(buffer, Status::InvalidMemObject).map(Object::release));

    // Root devices have no count.
    on.clRetainDevice = Some(|driver, device| {
        Object::find(device, Status::InvalidDevice)
            .map(|device| driver.require(device, "clRetainDevice", [1, 2]))
    });

    on.clReleaseDevice = Some(|driver, device| {
        Object::find(device, Status::InvalidDevice)
            .map(|device| driver.require(device, "clReleaseDevice", [1, 2]))
    });

    on.clRetainContext =
        Some(|_, context| Object::find(context, Status::InvalidContext).map(Object::retain));

    on.clReleaseContext =
        Some(|_, context| Object::find(context, Status::InvalidContext).map(Object::release));

    on.clRetainCommandQueue =
        Some(|_, queue| Object::find(queue, Status::InvalidCommandQueue).map(Object::retain));

    on.clReleaseCommandQueue =
        Some(|_, queue| Object::find(queue, Status::InvalidCommandQueue).map(Object::release));

    on.clRetainProgram =
        Some(|_, program| Object::find(program, Status::InvalidProgram).map(Object::retain));

    on.clReleaseProgram =
        Some(|_, program| Object::find(program, Status::InvalidProgram).map(Object::release));

    on.clRetainEvent =
        Some(|_, event| Object::find(event, Status::InvalidEvent).map(Object::retain));

    on.clReleaseEvent =
        Some(|_, event| Object::find(event, Status::InvalidEvent).map(Object::release));

    // SAFETY: the name is null or a C string.
    on.clGetExtensionFunctionAddress = Some(|_, name| Ok(unsafe { extension_function(name) }));

    on.clGetExtensionFunctionAddressForPlatform = Some(|driver, platform, name| {
        let platform = Object::find(platform, Status::InvalidPlatform)?;
        driver.require(platform, "clGetExtensionFunctionAddressForPlatform", [1, 2]);
        // SAFETY: the name is null or a C string.
        Ok(unsafe { extension_function(name) })
    });
    on
}

/// As real drivers do, this finds functions whose extension the platform does not list.
///
/// # Safety
///
/// `name` is null or a C string.
unsafe fn extension_function(name: *const c_char) -> Raw {
    // SAFETY: the contract is the caller's.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    name.and_then(|name| crate::provided::address(name).or_else(|| address(name.to_str().ok()?)))
        .unwrap_or_default()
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

fn with_bytes<T>(
    buffer: Raw,
    start: usize,
    size: usize,
    visit: impl FnOnce(&mut [u8]) -> T,
) -> Outcome<T> {
    let Kind::Buffer { bytes, .. } = &Object::find(buffer, Status::InvalidMemObject)?.kind else {
        return Err(Status::InvalidMemObject);
    };
    let mut bytes = bytes.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    bytes
        .get_mut(start..)
        .and_then(|rest| rest.get_mut(..size))
        .map(visit)
        .ok_or(Status::InvalidValue)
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
