//! Programs: their source, their builds and what the compiler says.

mod build;
mod builder;
#[cfg(feature = "cache")]
pub mod cache;
mod create;
mod defines;
mod diagnostic;
mod excerpt;
mod log;
mod names;
pub(crate) mod options;
mod report;
mod scan;
mod sources;
mod staging;

use std::collections::BTreeMap;

pub use self::builder::ProgramBuilder;
pub use self::diagnostic::{Diagnostic, Location, Severity};
pub use self::report::{BuildReport, DeviceLog};
use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::typed::ArgumentInfo;
use crate::{Context, Device, Error, ProgramQueries, Result, Status, workarounds};

/// The most bytes that a program's sources may have, without what they include: 64 MiB.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// Built kernels, or a compiled object or a library to link them from. It has the accessors of [`ProgramQueries`].
///
/// A program is built once, as it is made. For other options, make another.
///
/// ```
/// use cl_runtime::{Context, Program, Selector};
///
/// let context = Context::new([&Selector::new().first()?])?;
/// let (program, report) = Program::builder()
///     .source("scale.cl", "#include \"factor.h\"\nkernel void scale(global int *x) { x[0] *= FACTOR; }")
///     .header("factor.h", "#define FACTOR 2.5f")
///     .options("-cl-mad-enable")
///     .build(&context)?;
/// eprint!("{report}"); // the warnings, each with its source line
/// let kernel = program.kernel("scale")?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Program {
    handle: Handle<Facts>,
}

struct Facts {
    context: Result<Context>,
    /// What `clBuildProgram` was given: empty for all devices, and for an adopted program.
    built_for: Vec<Device>,
    /// False for a compiled object and a library.
    is_executable: bool,
    /// From the cache, since a binary need not keep it.
    argument_info: BTreeMap<String, Vec<ArgumentInfo>>,
}

impl Facts {
    #[inline]
    fn of(context: Result<Context>) -> Self {
        Self { context, built_for: Vec::new(), is_executable: true, argument_info: BTreeMap::new() }
    }

    /// # Safety
    ///
    /// The program's context is live.
    #[inline]
    unsafe fn read(program: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's.
        Self::of(unsafe { parent!(Context, program.context()) })
    }
}

counted!(Facts, cl_program, [clRetainProgram, clReleaseProgram]);
answers!(ProgramInfo for Reference<Facts>, clGetProgramInfo, |program| program.raw());
adoptable!(
    Program,
    cl_program,
    Facts,
    |raw| Self { handle: Handle::adopt(raw, |object| Facts::read(object))? },
    "No other thread builds it while its binaries are queried."
);
answers!(ProgramInfo for Program, clGetProgramInfo, |program| program.as_ptr());
in_context!(Program, |program| known(&program.handle.facts().context));

impl Program {
    /// Starts a program, from text, files, binaries, intermediate code, compiled objects or built-in kernels.
    #[inline]
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::default()
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self { handle: self.handle.share() }
    }

    #[inline]
    pub(crate) fn check_executable(&self) -> Result<()> {
        let reason = "a compiled object or a library has no kernels until it is linked";
        self.handle
            .facts()
            .is_executable
            .then_some(())
            .ok_or_else(|| Error::rejected(Status::InvalidProgramExecutable, reason))
    }

    #[inline]
    pub(crate) fn cached_argument_info(&self, kernel: &str) -> &[ArgumentInfo] {
        self.handle.facts().argument_info.get(kernel).map_or(&[], Vec::as_slice)
    }

    /// The devices that the program is for.
    #[inline]
    pub fn devices(&self) -> Result<Vec<Device>> {
        self.held_context()?.facts()?;
        // SAFETY: they are devices of the context or their parents, which the context holds.
        unsafe { Device::retain_all(ProgramQueries::devices(self)?) }
    }

    /// Each device with its binary, where it has one. [`ProgramBuilder::binary`] loads them again.
    #[inline]
    pub fn binaries(&self) -> Result<Vec<(Device, Option<Vec<u8>>)>> {
        let (devices, binaries) = (self.devices()?, ProgramQueries::binaries(self)?);
        let binaries =
            workarounds::one_for_each_device(binaries, &devices, &self.handle.facts().built_for);
        if binaries.len() != devices.len() {
            return Err(Error::InvalidCount {
                function: "CL_PROGRAM_BINARY_SIZES",
                count: binaries.len() as u32,
            });
        }
        Ok(devices.into_iter().zip(binaries).collect())
    }

    /// The program's build for one device, for its queries.
    #[inline]
    pub fn build_info<'a>(&'a self, device: &'a Device) -> Result<ProgramBuild<'a>> {
        device.check_platform(self.held_context()?.platform()?)?;
        Ok(ProgramBuild { program: self, device })
    }
}

/// A program on one device. It has the accessors of [`ProgramBuildQueries`](crate::ProgramBuildQueries).
#[derive(Clone, Copy, Debug)]
pub struct ProgramBuild<'a> {
    program: &'a Program,
    device: &'a Device,
}

answers!(ProgramBuildInfo for ProgramBuild<'_>, clGetProgramBuildInfo, |build| build.program.as_ptr(), build.device.as_ptr());
