//! Chooses the devices of a build.

use cl_query::{ProgramBinaryType, ProgramBuildQueries, Status};

use super::builder::ProgramBuilder;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::object::context::Context;
use crate::object::device::without_duplicates;
use crate::object::lineage::{foreign_device, label, root_of};
use crate::object::program::{Program, ProgramBuild};

/// Those that the user has named, or else all that the inputs are for. The list is never empty.
pub(super) fn choose_devices(builder: &ProgramBuilder, context: &Context) -> Result<Vec<Device>> {
    let with_binary = builder.binaries.iter().map(|(device, _)| device);
    for device in builder.devices.iter().chain(with_binary.clone()) {
        device.check_platform(context.platform()?)?;
    }
    let all = context.held_devices()?;
    let mut devices = match (&builder.devices[..], &builder.binaries[..]) {
        ([], []) => without_duplicates(all),
        ([], _) => without_duplicates(with_binary),
        (named, _) => without_duplicates(named),
    };
    // PoCL pairs devices and binaries by their order.
    devices.sort_by_key(|device| position_in(context, device));
    if builder.objects.is_empty() { Ok(devices) } else { linkable(builder, context, devices) }
}

pub(super) fn position_in(context: &Context, device: &Device) -> Option<usize> {
    context.held_devices().ok()?.iter().position(|own| own == device)
}

/// OpenCL links for each device that all objects are compiled for, and skips one that none is compiled for.
/// Drivers crash at anything else.
fn linkable(
    builder: &ProgramBuilder,
    context: &Context,
    asked: Vec<Device>,
) -> Result<Vec<Device>> {
    let objects = &builder.objects;
    let all = context.held_devices()?;
    if let Some(index) = objects.iter().position(|object| object.handle.context != *context) {
        let reason = format!("object {index} belongs to another context");
        return Err(Error::rejected(Status::InvalidOperation, reason));
    }
    let lacking = |index: usize, device: &Device| {
        let reason =
            format!("object {index} is no compiled object or library for {}", label(device));
        Error::rejected(Status::InvalidOperation, reason)
    };
    let mut devices = Vec::new();
    for device in &asked {
        match objects.iter().position(|object| !is_linkable(object, device)) {
            None => devices.push(device.clone()),
            Some(index) if objects.iter().any(|object| is_linkable(object, device)) => {
                return Err(lacking(index, device));
            }
            Some(_) => {}
        }
    }
    if let (Some(device), []) = (asked.first(), &devices[..]) {
        let is_own = all.contains(device);
        return Err(if is_own {
            lacking(0, device)
        } else {
            foreign_device(device, "context", all)
        });
    }
    if !context.quirks().programs.links_by_position {
        return Ok(devices);
    }
    let compiled_for = |object: &Program| {
        without_duplicates(all.iter().filter(|own| object.is_built_for(own)).chain(&devices))
    };
    let roots = |object| without_duplicates(compiled_for(object).iter().map(root_of));
    if objects.iter().any(|object| roots(object) != roots(&objects[0])) {
        let feature = "linking objects that were compiled for different lists of devices";
        return Err(Error::MissingFeature { feature });
    }
    Ok(compiled_for(&objects[0]))
}

fn is_linkable(object: &Program, device: &Device) -> bool {
    let kind = || ProgramBuild { program: object, device }.binary_type();
    object.is_built_for(device)
        && matches!(kind(), Ok(ProgramBinaryType::CompiledObject | ProgramBinaryType::Library))
}
