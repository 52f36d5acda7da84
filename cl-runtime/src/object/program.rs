//! Programs. They are built in `program`.

use std::any::Any;
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use cl_query::{BuildStatus, ProgramBuildQueries, ProgramInfo, ProgramQueries, Status, cl_program};

use super::argument_info::ArgumentInfo;
use super::context::Context;
use super::device::without_duplicates;
use super::driver::{Borrowed, answers};
use super::handle::{Counted, Handle, Ownership, counted, object};
use super::lineage::{foreign_device, lineage, root_of};
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;

/// Built kernels, or a compiled object or a library to link them from.
///
/// It has the accessors of [`ProgramQueries`].
///
/// A program is built once, when it is created. To use other options, create another program.
///
#[doc = spec!(clGetProgramInfo, clRetainProgram, clReleaseProgram)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let source = r#"
///     #include "factor.h"
///     kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }"#;
/// let (program, report) = Program::builder()
///     .source("scale.cl", source)
///     .header("factor.h", "#define FACTOR 2.5f")
///     .options("-cl-mad-enable")
///     .build(&context)?;
/// eprint!("{report}"); // the warnings, each with its source line
/// assert_eq!(program.kernel_names()?, ["scale"]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetProgramInfo", alias = "clRetainProgram", alias = "clReleaseProgram")]
#[doc(alias = "cl_program")]
#[derive(Clone)]
pub struct Program {
    pub(crate) handle: Handle<ProgramState>,
}

pub(crate) struct ProgramState {
    /// In the context's order. It is empty for an adopted program, which its owner may still build.
    pub built_for: Vec<Device>,
    /// False for a compiled object and a library.
    pub is_executable: bool,
    /// By kernel, where it comes from another build than this one.
    pub argument_info: OnceLock<HashMap<String, Vec<ArgumentInfo>>>,
    /// The `Recipe` of its source, or of each linked object's. That type belongs to a later layer.
    pub recipes: Vec<AssertUnwindSafe<Arc<dyn Any + Send + Sync>>>,
    pub is_linked: bool,
    pub signs: Signs,
    pub context: Context,
}

/// Whether the argument info tells unsigned integers from signed ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signs {
    Known,
    /// SPIR-V's integers have no sign.
    Absent,
    /// Some of the program may come from SPIR-V.
    Uncertain,
}

impl ProgramState {
    pub(crate) fn new(context: &Context) -> Self {
        Self {
            built_for: Vec::new(),
            is_executable: true,
            argument_info: OnceLock::new(),
            recipes: Vec::new(),
            is_linked: false,
            signs: Signs::Uncertain,
            context: context.clone(),
        }
    }
}

counted!(ProgramState, cl_program, clRetainProgram, clReleaseProgram);
object!(
    Program,
    cl_program,
    self.handle,
    "No other thread may build it while its binaries are queried."
);
answers!(ProgramInfo for Program, clGetProgramInfo, |program| program.handle.lock(); program.as_ptr());

impl Program {
    /// # Safety
    ///
    /// `raw` is null, or a live program whose context is live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_program, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, ProgramState::C_TYPE)?;
        // SAFETY: the program is live during the query, whose answer never changes, and so is its context.
        let context = unsafe {
            Context::from_answer(Borrowed::<ProgramInfo>::new(raw, Lock::NONE).context())
        };
        // SAFETY: the program is live, and with `Adopt` it has a reference to give up.
        let handle =
            unsafe { context.wrap(raw, ownership, None, |_| ProgramState::new(&context)) }?;
        Ok(Self { handle })
    }

    /// Returns the context that the program belongs to.
    ///
    /// # Errors
    ///
    /// It fails only for a program that was adopted from a raw handle, if the driver would not retain its context.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    pub(crate) fn check_executable(&self) -> Result<()> {
        let reason = "a compiled object or a library has no kernels until it is linked";
        self.handle
            .is_executable
            .then_some(())
            .ok_or_else(|| Error::rejected(Status::InvalidProgramExecutable, reason))
    }

    /// Why the driver has refused a kernel's name.
    pub(crate) fn explain_kernel_name(&self, name: &str) -> Error {
        let available = self.kernel_names().unwrap_or_default();
        if available.iter().all(|listed| listed != name) {
            return Error::NoKernel { name: name.to_owned(), available };
        }
        // Oclgrind resolves a kernel's calls only as the kernel is created, and logs nothing.
        let reason = "it is in the program, but the driver cannot link it: it calls a function that is not defined, \
            or one that the driver lacks. The driver may have named it on standard error";
        Error::Kernel {
            kernel: name.to_owned(),
            argument: None,
            status: Status::InvalidProgramExecutable,
            reason: reason.to_owned(),
        }
    }

    /// Whether it was built or compiled for the device, or for one that the device was split from. True if unknown.
    pub(crate) fn is_built_for(&self, device: &Device) -> bool {
        match &self.handle.built_for[..] {
            [] => self.is_reported_as_built_for(device),
            built_for => lineage(device).any(|device| built_for.contains(device)),
        }
    }

    fn is_reported_as_built_for(&self, device: &Device) -> bool {
        let context = &self.handle.context;
        let Ok(platform) = context.platform() else { return true };
        if let Err(error) = device.check_platform(platform) {
            return !matches!(error, Error::ForeignObject { .. });
        }
        let may_be_built = |device| match (ProgramBuild { program: self, device }).build_status() {
            Ok(status) => status == BuildStatus::Success,
            Err(error) => error.status() != Some(Status::InvalidDevice),
        };
        lineage(device).any(may_be_built)
            && !(context.quirks().programs.shares_build_status
                && self.lacks_binary(root_of(device)))
    }

    /// False if unknown. PoCL compiles every kernel for the sizes, so they are not queried for a lone device.
    fn lacks_binary(&self, device: &Device) -> bool {
        let devices = ProgramQueries::devices(self).unwrap_or_default();
        let Some(index) = devices.iter().position(|raw| *raw == device.as_ptr()) else {
            return !devices.is_empty();
        };
        devices.len() > 1
            && self
                .binary_sizes()
                .is_ok_and(|sizes| sizes.len() == devices.len() && sizes[index] == 0)
    }

    pub(crate) fn cached_argument_info(&self, kernel: &str) -> &[ArgumentInfo] {
        self.handle.argument_info.get().and_then(|all| all.get(kernel)).map_or(&[], Vec::as_slice)
    }

    /// Returns the devices that the program is for.
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the query.
    pub fn devices(&self) -> Result<Vec<Device>> {
        self.handle.context.held_devices()?;
        // SAFETY: they are devices of the context or their parents, which the context holds.
        unsafe { Device::retain_all(ProgramQueries::devices(self)?) }
    }

    /// Returns each device with its binary, if it has one. [`ProgramBuilder::binary`](crate::ProgramBuilder::binary)
    /// loads a binary again, and has an example.
    ///
    #[doc = spec!(clGetProgramInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Query`] if a query fails, and with [`Error::InvalidCount`] if the driver's binaries
    /// cannot be matched with the devices.
    #[doc(alias = "clGetProgramInfo")]
    pub fn binaries(&self) -> Result<Vec<(Device, Option<Vec<u8>>)>> {
        let devices = self.devices()?;
        let binaries = ProgramQueries::binaries(self)?;
        let binaries = one_for_each_device(binaries, &devices, &self.handle.built_for);
        if binaries.len() != devices.len() {
            return Err(Error::InvalidCount {
                function: "CL_PROGRAM_BINARY_SIZES",
                count: binaries.len() as u32,
            });
        }
        Ok(devices.into_iter().zip(binaries).collect())
    }

    /// Returns a view that answers queries about the program's build for one device.
    ///
    #[doc = spec!(clGetProgramBuildInfo)]
    ///
    /// # Errors
    ///
    /// It fails if the device is not one of the program's.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// assert_eq!(program.build_info(&device)?.build_status()?, BuildStatus::Success);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<ProgramBuild<'a>> {
        device.check_platform(self.handle.context.platform()?)?;
        let build = ProgramBuild { program: self, device };
        if self.handle.built_for.contains(device) {
            return Ok(build);
        }
        // The accessors could only pass on a status, and PoCL 3.1 answers for any device.
        let own = self.devices().unwrap_or_default();
        let is_unrelated = !own.is_empty() && own.iter().all(|own| root_of(own) != root_of(device));
        if is_unrelated
            || build
                .build_status()
                .is_err_and(|error| error.status() == Some(Status::InvalidDevice))
        {
            return Err(foreign_device(device, "program", &own));
        }
        Ok(build)
    }
}

/// A program on one device.
///
/// It has the accessors of [`ProgramBuildQueries`](crate::ProgramBuildQueries).
#[derive(Clone, Copy, Debug)]
pub struct ProgramBuild<'a> {
    pub(crate) program: &'a Program,
    pub(crate) device: &'a Device,
}

answers!(ProgramBuildInfo for ProgramBuild<'_>, clGetProgramBuildInfo, |build| build.program.handle.lock(); build.program.as_ptr(), build.device.as_ptr());

/// PoCL 3.1 lists all of a program's devices, but binaries only for those that it was built for.
/// Test: `binaries_are_paired_with_the_devices_that_were_built_for`.
fn one_for_each_device(
    mut binaries: Vec<Option<Vec<u8>>>,
    devices: &[Device],
    built_for: &[Device],
) -> Vec<Option<Vec<u8>>> {
    let built_for = without_duplicates(built_for.iter().map(root_of));
    if built_for.is_empty() || binaries.len() != built_for.len() || binaries.len() == devices.len()
    {
        return binaries;
    }
    let binary = |device| binaries[built_for.iter().position(|built| built == device)?].take();
    devices.iter().map(binary).collect()
}
