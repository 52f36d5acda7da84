//! Explains why a driver has refused a build, where its log does not.

use cl_query::{DeviceInfo, InfoKey, Status};

use super::builder::ProgramBuilder;
use crate::error::kinds::Error;
use crate::error::report::BuildReport;
use crate::ffi::device::Device;
use crate::object::context::Context;
use crate::object::lineage::{foreign_device, label, lineage, root_of};

/// A build that has failed.
pub(super) struct Failure<'a> {
    pub builder: &'a ProgramBuilder,
    pub context: &'a Context,
    pub devices: &'a [Device],
}

impl Failure<'_> {
    /// Returns any error but a driver's status as it is.
    pub(super) fn explain(&self, error: Error) -> Error {
        let (Error::Call { status, .. } | Error::Build { status, .. }) = error else {
            return error;
        };
        if let Some(error) = self.wrong_device(status) {
            return error;
        }
        match (self.wrong_input(status), error) {
            (Some(reason), Error::Build { mut report, .. }) => {
                report.cause = Some(reason);
                Error::Build { status, report }
            }
            (Some(reason), _) => Error::rejected(status, reason),
            (None, Error::Build { mut report, .. }) => {
                report.cause = self.likely_cause(&report);
                Error::Build { status, report }
            }
            (None, error) => error,
        }
    }

    fn wrong_device(&self, status: Status) -> Option<Error> {
        let own = self.context.held_devices().ok()?;
        // PoCL takes any relative of the context's devices, and has other statuses for the rest.
        let is_foreign = |device: &&Device| match status {
            Status::InvalidDevice => !own.contains(device),
            _ => own.iter().all(|own| root_of(own) != root_of(device)),
        };
        let with_binary = || self.builder.binaries.iter().map(|(device, _)| device);
        if let Some(device) = self.devices.iter().chain(with_binary()).find(is_foreign) {
            return Some(foreign_device(device, "context", own));
        }
        let lacks_binary =
            |device: &&Device| with_binary().all(|other| lineage(device).all(|own| own != other));
        if let Some(device) = with_binary().next().and(self.devices.iter().find(lacks_binary)) {
            return Some(Error::rejected(
                status,
                format!("no binary was given for {}", label(device)),
            ));
        }
        let (tool, key) = match status {
            Status::CompilerNotAvailable => ("compiler", DeviceInfo::CompilerAvailable),
            Status::LinkerNotAvailable => ("linker", DeviceInfo::LinkerAvailable),
            _ => return None,
        };
        let lacking = self.devices.iter().find(|device| key.query::<bool>(*device) == Ok(false));
        let device = label(lacking.or(self.devices.first())?);
        Some(Error::rejected(status, format!("{device} has no {tool}: see {key}")))
    }

    fn wrong_input(&self, status: Status) -> Option<String> {
        let ProgramBuilder { options, binaries, il, built_in_kernels, .. } = self.builder;
        let describe = |key: DeviceInfo| {
            let offer = |device| {
                format!(
                    "{} has [{}]",
                    label(device),
                    key.query::<String>(device).unwrap_or_default().trim()
                )
            };
            self.devices.iter().map(offer).collect::<Vec<_>>().join(", and ")
        };
        Some(match (status, il) {
            (
                Status::InvalidBuildOptions
                | Status::InvalidCompilerOptions
                | Status::InvalidLinkerOptions,
                _,
            ) => format!("the driver does not accept the options `{options}`"),
            (Status::InvalidValue | Status::InvalidBinary, Some(il)) => format!(
                "the driver does not accept the {} bytes of intermediate code; {}",
                il.len(),
                describe(DeviceInfo::IlVersion)
            ),
            (Status::InvalidBinary, None) if !binaries.is_empty() => {
                let sized = |(device, binary): &(Device, Vec<u8>)| {
                    format!("of {} bytes for {}", binary.len(), label(device))
                };
                format!(
                    "the driver does not accept the binary {}; it may be from another device or driver version",
                    binaries.iter().map(sized).collect::<Vec<_>>().join(", or that ")
                )
            }
            (Status::InvalidValue, None) if !built_in_kernels.is_empty() => format!(
                "each device needs the built-in kernels [{}], but {}",
                built_in_kernels.join(";"),
                describe(DeviceInfo::BuiltInKernels)
            ),
            _ => return None,
        })
    }

    /// For a status that says only that the build has failed.
    fn likely_cause(&self, report: &BuildReport) -> Option<String> {
        let ProgramBuilder { options, objects, .. } = self.builder;
        if report.errors().any(|error| error.location.is_some()) {
            None
        } else if !objects.is_empty() && report.logs.is_empty() {
            let count = objects.len();
            let options = if options.is_empty() {
                String::new()
            } else {
                format!("; the options were `{options}`")
            };
            Some(format!(
                "a function of the {count} linked objects may be undefined, or defined twice{options}"
            ))
        } else {
            (!options.is_empty()).then(|| format!("the options were `{options}`"))
        }
    }
}
