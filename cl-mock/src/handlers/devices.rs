//! Platforms, devices, contexts and queues.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::time::Duration;

use cl_query::prelude::*;
use cl_query::{DevicePartitionProperty, DeviceType, QueueProperty, Status};
use cl_recording::{ListingFailure, Reply};

use crate::driver::Driver;
use crate::generated::handlers::Handlers;
use crate::object_info::Question;
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, replay};
use crate::pointers::{Raw, take_list, write_list, write_new_objects};

pub(super) fn add(on: &mut Handlers) {
    on.clGetPlatformIDs = Some(|driver, capacity, platforms, count| {
        let found = driver.platforms.iter().map(|(platform, _)| *platform).collect();
        // SAFETY: `platforms` holds `capacity` handles.
        unsafe { write_list(found, Status::PlatformNotFoundKhr, capacity, platforms, count) }
    });

    on.clIcdGetPlatformIDsKHR = on.clGetPlatformIDs;

    on.clGetDeviceIDs = Some(|driver, platform, types, capacity, devices, count| {
        // SAFETY: `devices` holds `capacity` handles.
        unsafe {
            write_list(
                list_devices(driver, platform, types.into())?,
                Status::DeviceNotFound,
                capacity,
                devices,
                count,
            )
        }
    });

    on.clCreateSubDevices = Some(|driver, device, properties, capacity, devices, count| {
        let parent = driver.find(Type::DEVICE, device, "clCreateSubDevices", [1, 2])?;
        let (Kind::Device(answers), false) = (&parent.kind, properties.is_null()) else {
            return Err(Status::InvalidValue);
        };
        // SAFETY: the list ends in zero, and nothing after that is read.
        let words =
            (0..).map(|index| unsafe { *properties.add(index) }).take_while(|word| *word != 0);
        let parts = match words.collect::<Vec<_>>()[..] {
            [kind, units] if kind == DevicePartitionProperty::Equally.raw() => {
                answers.max_compute_units().unwrap_or(0) as usize / units.unsigned_abs()
            }
            [kind, ref counts @ ..] if kind == DevicePartitionProperty::ByCounts.raw() => {
                counts.len()
            }
            _ => return Err(Status::InvalidValue),
        };
        let kinds = (0..parts).map(|_| Kind::Device(answers));
        // SAFETY: `devices` is null or has `capacity` handles.
        unsafe { write_new_objects(parent, kinds, capacity, devices, count) }
    });

    on.clRetainDevice = Some(|driver, device| {
        driver.find(Type::DEVICE, device, "clRetainDevice", [1, 2]).map(Object::retain)
    });

    on.clReleaseDevice = Some(|driver, device| {
        driver
            .find(Type::DEVICE, device, "clReleaseDevice", [1, 2])
            .map(|device| _ = device.release())
    });

    on.clCreateContext = Some(|_, _properties, count, devices, _notify, _data| {
        // SAFETY: `devices` has `count` handles.
        let devices = unsafe { take_list(devices, count, Type::DEVICE) }?;
        let platform = devices.first().and_then(|device| device.nearest(Type::PLATFORM));
        let platform = platform.ok_or(Status::InvalidValue)?;
        let is_foreign = |device: &&'static Object| {
            device.nearest(Type::PLATFORM).map(Object::as_ptr) != Some(platform.as_ptr())
        };
        if devices.iter().any(is_foreign) {
            return Err(Status::InvalidDevice);
        }
        Ok(platform.child(Kind::Context { devices }))
    });

    on.clCreateCommandQueue =
        Some(|_, context, device, properties| new_queue(context, device, properties));

    on.clCreateCommandQueueWithProperties = Some(|driver, context, device, properties| {
        driver.find(Type::CONTEXT, context, "clCreateCommandQueueWithProperties", [2, 0])?;
        // SAFETY: the list is null or ends in zero.
        new_queue(context, device, unsafe { queue_flags(properties) })
    });

    on.clCreateCommandQueueWithPropertiesKHR = Some(|_, context, device, properties| {
        // SAFETY: the list is null or ends in zero.
        new_queue(context, device, unsafe { queue_flags(properties) })
    });

    // SAFETY: the name is null or a C string.
    on.clGetExtensionFunctionAddress =
        Some(|driver, name| Ok(unsafe { extension_function(driver, name) }));

    on.clGetExtensionFunctionAddressForPlatform = Some(|driver, platform, name| {
        // Clover has the function, though it reports OpenCL 1.1.
        let question = Question::new(PlatformInfo::Version);
        let is_mesa = matches!(
            driver.reply(Type::PLATFORM.find(platform)?, question, 0),
            Reply::Bytes(text) if String::from_utf8_lossy(&text).contains(" Mesa ")
        );
        let since = if is_mesa { [1, 1] } else { [1, 2] };
        driver.find(Type::PLATFORM, platform, "clGetExtensionFunctionAddressForPlatform", since)?;
        // SAFETY: the name is null or a C string.
        Ok(unsafe { extension_function(driver, name) })
    });
}

/// As real drivers do, this finds functions whose extension the platform does not list.
///
/// # Safety
///
/// `name` is null or a C string.
unsafe fn extension_function(driver: &Driver, name: *const c_char) -> Raw {
    // SAFETY: a name that is not null is a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    let own = |name: &CStr| (driver.entry_points.address)(name.to_str().ok()?);
    name.and_then(|name| crate::provided::address(name).or_else(|| own(name))).unwrap_or_default()
}

fn list_devices(
    driver: &Driver,
    platform: Raw,
    types: DeviceType,
) -> Outcome<Vec<&'static Object>> {
    static STARTING_UP: Mutex<()> = Mutex::new(());
    if driver.script.overrides.races_in_enumeration {
        let _alone = STARTING_UP.try_lock().map_err(|_| Status::DeviceNotFound)?;
        std::thread::sleep(Duration::from_millis(2));
    }
    let (platform, devices) = driver
        .platforms
        .iter()
        .find(|(own, _)| own.as_ptr() == platform)
        .ok_or(Status::InvalidPlatform)?;
    if let Kind::Platform(recorded) = platform.kind {
        if let Some(ListingFailure::Fault(fault)) = recorded.listing_failure() {
            replay(fault, "clGetDeviceIDs");
        }
        recorded.devices()?;
    }
    let is_wanted = |(index, device): &(usize, &&Object)| {
        let Kind::Device(answers) = device.kind else { return false };
        let default = if *index == 0 { DeviceType::DEFAULT } else { DeviceType::empty() };
        types == DeviceType::ALL
            || types.intersects(answers.device_type().unwrap_or_default() | default)
    };
    Ok(devices.iter().enumerate().filter(is_wanted).map(|(_, device)| *device).collect())
}

/// # Safety
///
/// `properties` is null, or pairs up to a zero key.
unsafe fn queue_flags(properties: *const u64) -> u64 {
    let word = |index: usize| {
        // SAFETY: the list ends in a zero key, and nothing after that key is read.
        if properties.is_null() { 0 } else { unsafe { *properties.add(index) } }
    };
    let mut keys = (0..).step_by(2).take_while(|&at| word(at) != 0);
    keys.find(|&at| word(at) == QueueProperty::Properties.raw()).map_or(0, |at| word(at + 1))
}

fn new_queue(context: Raw, device: Raw, properties: u64) -> Outcome<Raw> {
    let context = Type::CONTEXT.find(context)?;
    Ok(context.child(Kind::Queue { device: context.device(device)?, properties }))
}
