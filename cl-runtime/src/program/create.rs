//! The calls that make a program. Each returns a new object with its one reference.

use std::ffi::CString;
use std::ptr;

use cl_api::Function;

use crate::call::{c_string, list_argument};
use crate::device::without_duplicates;
use crate::{Context, Device, DeviceQueries, Error, Result, Status, cl_program};

#[inline]
pub(super) fn from_source(context: &Context, text: Vec<u8>) -> Result<cl_program> {
    let text = CString::new(text).map_err(|_| Error::invalid("the source must not hold a NUL"))?;
    let mut texts = [text.as_ptr()];
    // SAFETY: the context is live, and the list holds one C string.
    unsafe {
        create!(clCreateProgramWithSource(context.as_ptr(), 1, texts.as_mut_ptr(), ptr::null()))
    }
}

/// # Safety
///
/// The devices are of the context's platform, and their driver has made the binaries.
#[inline]
pub(super) unsafe fn from_binaries(
    context: &Context,
    binaries: &[(&Device, &[u8])],
) -> Result<cl_program> {
    let devices: Vec<_> = binaries.iter().map(|(device, _)| device.as_ptr()).collect();
    let sizes: Vec<_> = binaries.iter().map(|(_, binary)| binary.len()).collect();
    let mut starts: Vec<_> = binaries.iter().map(|(_, binary)| binary.as_ptr()).collect();
    if without_duplicates(binaries.iter().map(|(device, _)| *device)).len() < devices.len() {
        return Err(Error::invalid("a device has two binaries"));
    }
    if sizes.contains(&0) {
        return Err(Error::invalid("a binary is empty"));
    }
    let ((count, devices), sizes, starts) =
        (list_argument(&devices)?, sizes.as_ptr(), starts.as_mut_ptr());
    // SAFETY: the three lists have `count` entries, and the caller vouches for the bytes.
    unsafe {
        create!(clCreateProgramWithBinary(
            context.as_ptr(),
            count,
            devices,
            sizes,
            starts,
            ptr::null_mut()
        ))
    }
}

/// # Safety
///
/// The module is valid.
#[inline]
pub(super) unsafe fn from_il(context: &Context, il: &[u8]) -> Result<cl_program> {
    let supported = context.supports(Function::clCreateProgramWithIL);
    #[cfg(feature = "extensions")]
    if let (Err(_), Ok(table), false) = (&supported, context.il_program_khr(), il.is_empty()) {
        // SAFETY: as for the core function.
        return unsafe {
            create!(table.clCreateProgramWithILKHR(context.as_ptr(), il.as_ptr().cast(), il.len()))
        };
    }
    let supported = supported?;
    context.require("intermediate code", |device| Ok(!device.il_version()?.is_empty()))?;
    if il.is_empty() {
        return Err(Error::invalid("the intermediate code is empty"));
    }
    // SAFETY: the context is live, and the caller vouches for the bytes.
    unsafe {
        create!(supported => clCreateProgramWithIL(context.as_ptr(), il.as_ptr().cast(), il.len()))
    }
}

#[inline]
pub(super) fn with_built_in_kernels(
    context: &Context,
    devices: &[Device],
    names: &[String],
) -> Result<cl_program> {
    let supported = context.supports(Function::clCreateProgramWithBuiltInKernels)?;
    for device in devices {
        let offered = device.built_in_kernels()?;
        if let Some(name) = names.iter().find(|name| !offered.contains(name)) {
            let reason = format!(
                "the device has no built-in kernel `{name}`; it has [{}]",
                offered.join(", ")
            );
            return Err(Error::rejected(Status::InvalidValue, reason));
        }
    }
    let names = c_string(&names.join(";"), "a kernel's name")?;
    let devices: Vec<_> = devices.iter().map(Device::as_ptr).collect();
    let (count, devices) = list_argument(&devices)?;
    // SAFETY: the objects are live and of one platform, and the names are a C string.
    unsafe {
        create!(supported => clCreateProgramWithBuiltInKernels(context.as_ptr(), count, devices, names.as_ptr()))
    }
}
