//! The calls that make a program. Each returns a new object with its one reference.

use std::ffi::CString;
use std::ptr;

use cl_api::Function;
use cl_query::{DeviceQueries, Status, cl_program};

use crate::error::kinds::{Error, Result, c_string};
use crate::ffi::call::{create, list_argument};
use crate::ffi::choice::il_program_creation;
use crate::ffi::device::Device;
use crate::object::context::Context;
use crate::object::lineage::label;

pub(super) fn from_source(context: &Context, text: Vec<u8>) -> Result<cl_program> {
    let text = CString::new(text).map_err(|_| Error::invalid("the source must not hold a NUL"))?;
    let mut texts = [text.as_ptr()];
    // SAFETY: the context is live, and the list holds one C string.
    Ok(unsafe {
        create!(context.lock(); clCreateProgramWithSource(context.as_ptr(), 1, texts.as_mut_ptr(), ptr::null()))
    }?)
}

/// # Safety
///
/// The devices are of the context's platform, and their driver has made the binaries.
pub(super) unsafe fn from_binaries(
    context: &Context,
    binaries: &[(&Device, &[u8])],
) -> Result<cl_program> {
    let devices: Vec<_> = binaries.iter().map(|(device, _)| device.as_ptr()).collect();
    let sizes: Vec<_> = binaries.iter().map(|(_, binary)| binary.len()).collect();
    let mut starts: Vec<_> = binaries.iter().map(|(_, binary)| binary.as_ptr()).collect();
    for (index, (device, binary)) in binaries.iter().enumerate() {
        if binaries[..index].iter().any(|(earlier, _)| earlier == device) {
            return Err(Error::invalid(format!("{} has two binaries", label(device))));
        }
        if binary.is_empty() {
            return Err(Error::invalid(format!("the binary is empty for {}", label(device))));
        }
    }
    let ((count, devices), sizes, starts) =
        (list_argument(&devices)?, sizes.as_ptr(), starts.as_mut_ptr());
    // SAFETY: the three lists have `count` entries, and the driver has made the binaries, as this function requires.
    Ok(unsafe {
        create!(context.lock(); clCreateProgramWithBinary(
            context.as_ptr(),
            count,
            devices,
            sizes,
            starts,
            ptr::null_mut()
        ))
    }?)
}

/// # Safety
///
/// The module is valid.
pub(super) unsafe fn from_il(context: &Context, il: &[u8]) -> Result<cl_program> {
    let create =
        il_program_creation(context.driver().tables()?, |function| context.supports(function))?;
    if context.supports(Function::clCreateProgramWithIL).is_ok() {
        context
            .require_feature("intermediate code", |device| Ok(!device.il_version()?.is_empty()))?;
    }
    if il.is_empty() {
        return Err(Error::invalid("the intermediate code is empty"));
    }
    // SAFETY: the context is live, and the bytes are a valid module, as this function requires.
    Ok(unsafe {
        create!(context.lock(); (create)(context.as_ptr(), il.as_ptr().cast(), il.len()))
    }?)
}

pub(super) fn with_built_in_kernels(
    context: &Context,
    devices: &[Device],
    names: &[String],
) -> Result<cl_program> {
    let supported = context.supports(Function::clCreateProgramWithBuiltInKernels)?;
    // A driver without built-in kernels may have left the function out.
    let mut offered = Vec::new();
    for device in devices {
        offered.extend(device.built_in_kernels()?);
    }
    if let Some(name) = names.iter().find(|name| !offered.contains(name)) {
        let devices = devices.iter().map(label).collect::<Vec<_>>().join(" or ");
        let reason = format!(
            "there is no built-in kernel `{name}` on {devices}; there are [{}]",
            offered.join(", ")
        );
        return Err(Error::rejected(Status::InvalidValue, reason));
    }
    let names = c_string(&names.join(";"), "a kernel's name")?;
    let devices: Vec<_> = devices.iter().map(Device::as_ptr).collect();
    let (count, devices) = list_argument(&devices)?;
    // SAFETY: the objects are live and of one platform, and the names are a C string.
    Ok(unsafe {
        create!(context.lock(); supported => clCreateProgramWithBuiltInKernels(context.as_ptr(), count, devices, names.as_ptr()))
    }?)
}
