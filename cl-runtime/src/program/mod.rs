//! Programs: their source, their builds and what the compiler says.

mod builder;
mod diagnostic;
mod directives;
mod include;
mod log;
mod report;

pub use self::builder::ProgramBuilder;
pub use self::diagnostic::{Diagnostic, Location, Severity};
pub use self::include::MAX_SOURCE_BYTES;
pub use self::report::{BuildReport, DeviceLog};
use crate::handle::{Handle, known};
use crate::reference::Reference;
use crate::{Context, Device, Error, ProgramQueries, Result, workarounds};

/// Built kernels. It has the accessors of [`ProgramQueries`].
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
}

impl Facts {
    /// # Safety
    ///
    /// The program's context is live.
    #[inline]
    unsafe fn read(program: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's.
        Self { context: unsafe { parent!(Context, program.context()) }, built_for: Vec::new() }
    }
}

counted!(Facts, cl_program, [clRetainProgram, clReleaseProgram]);
answers!(ProgramInfo for Reference<Facts>, clGetProgramInfo, |program| program.raw());
adoptable!(
    Program,
    cl_program,
    Facts,
    |raw| Self { handle: Handle::adopt(raw, |object| Facts::read(object))? },
    "No other thread builds it while its binaries are asked for."
);
answers!(ProgramInfo for Program, clGetProgramInfo, |program| program.as_ptr());
in_context!(Program, |program| known(&program.handle.facts().context));

impl Program {
    /// Starts a program, from text, files, binaries or intermediate code.
    #[inline]
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::default()
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self { handle: self.handle.share() }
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

    /// The program's build for one device, to ask about.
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
