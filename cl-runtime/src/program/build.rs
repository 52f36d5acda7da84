//! Builds, compiles and links.

use std::path::{Path, PathBuf};
use std::ptr;

use cl_api::Function;

use super::names::Names;
use super::sources::Sources;
use super::{BuildReport, Facts, Program, ProgramBuild, ProgramBuilder, create};
use crate::call::{c_string, check, list_argument};
use crate::device::without_duplicates;
use crate::handle::Handle;
use crate::{
    ClVersions, Context, Device, DeviceQueries, Error, ProgramBinaryType, ProgramBuildQueries,
    Result, Status, cl_device_id, cl_program, workarounds,
};

const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Executable,
    Object,
    Library,
}

/// One build, whose arguments have been checked.
pub(super) struct Build<'a> {
    pub builder: &'a ProgramBuilder,
    pub context: &'a Context,
    goal: Goal,
    /// Those that the user named. Empty means all.
    named: Vec<Device>,
    /// The options are in here, also if there is no source.
    pub sources: Sources,
}

impl ProgramBuilder {
    #[inline]
    pub(super) fn make(&self, context: &Context, goal: Goal) -> Result<(Program, BuildReport)> {
        let build = Build::of(self, context, goal)?;
        #[cfg(feature = "cache")]
        if let Some(cache) = self.cache.as_ref().filter(|_| goal == Goal::Executable) {
            return cache.build(&build);
        }
        build.run().map(|(program, report, _)| (program, report))
    }
}

impl<'a> Build<'a> {
    #[inline]
    pub(super) fn of(
        builder: &'a ProgramBuilder,
        context: &'a Context,
        goal: Goal,
    ) -> Result<Self> {
        let ProgramBuilder {
            inputs,
            binaries,
            il,
            objects,
            built_in_kernels,
            devices,
            options,
            ..
        } = builder;
        c_string(options, "the build options")?;
        context.facts()?.driver.check_options(options)?;
        for device in devices.iter().chain(binaries.iter().map(|(device, _)| device)) {
            device.check_platform(context.platform()?)?;
        }
        let has_source = !inputs.units.is_empty();
        let kinds = [
            has_source,
            !binaries.is_empty(),
            il.is_some(),
            !objects.is_empty(),
            !built_in_kernels.is_empty(),
        ];
        let problem = match goal {
            _ if kinds.iter().filter(|is_given| **is_given).count() != 1 => {
                "a program needs source, binaries, intermediate code, objects or built-in kernels, and only one of these"
            }
            Goal::Library if objects.is_empty() => "a library is linked from compiled objects",
            Goal::Object if !objects.is_empty() || !built_in_kernels.is_empty() => {
                "only source and intermediate code can be compiled"
            }
            _ if il.is_none() && !builder.constants.is_empty() => {
                "only intermediate code has specialization constants"
            }
            _ => "",
        };
        if !problem.is_empty() {
            return Err(Error::invalid(problem));
        }
        let has_argument_info = || {
            context
                .verify_platform_version([1, 2])
                .and(context.verify_device_versions([1, 2]))
                .is_ok()
        };
        let sources = match has_source {
            false => Sources { options: options.clone(), ..Sources::default() },
            true if builder.skips_argument_info
                || options.contains(ARGUMENT_INFO)
                || !has_argument_info() =>
            {
                Sources::read(inputs, options)?
            }
            true => Sources::read(inputs, format!("{ARGUMENT_INFO} {options}").trim_end())?,
        };
        Ok(Self { builder, context, goal, named: without_duplicates(devices), sources })
    }

    /// The devices that are built for.
    #[inline]
    pub(super) fn devices(&self) -> Result<&[Device]> {
        Ok(if self.named.is_empty() { &self.context.facts()?.devices } else { &self.named })
    }

    /// Also returns where the temporary folder was.
    #[inline]
    pub(super) fn run(&self) -> Result<(Program, BuildReport, PathBuf)> {
        match self.run_once() {
            Err(error)
                if !self.builder.skips_argument_info
                    && workarounds::fails_by_argument_info(self.context, &error) =>
            {
                Build::of(&self.builder.clone().argument_info(false), self.context, self.goal)?
                    .run_once()
            }
            outcome => outcome,
        }
    }

    #[inline]
    fn run_once(&self) -> Result<(Program, BuildReport, PathBuf)> {
        let (builder, context, mut options) =
            (self.builder, self.context, self.sources.options.clone());
        if self.goal != Goal::Executable || !builder.objects.is_empty() {
            context.supports(Function::clLinkProgram)?;
            context.require("linking", DeviceQueries::linker_available)?;
        }
        let (mut staging, mut linked) = (None, Ok(()));
        let raw = if let Some(il) = &builder.il {
            // SAFETY: the caller of `il` vouches for the module.
            unsafe { create::from_il(context, il) }?
        } else if !builder.binaries.is_empty() {
            let binaries: Vec<_> =
                builder.binaries.iter().map(|(device, binary)| (device, &binary[..])).collect();
            // SAFETY: the devices have been checked, and the caller of `binary` vouches for the bytes.
            unsafe { create::from_binaries(context, &binaries) }?
        } else if !builder.built_in_kernels.is_empty() {
            create::with_built_in_kernels(context, self.devices()?, &builder.built_in_kernels)?
        } else if !builder.objects.is_empty() {
            self.link(&mut linked)?
        } else {
            let (text, with_folders, folder) = self.sources.deliver()?;
            (options, staging) = (with_folders, Some(folder));
            create::from_source(context, text)?
        };
        // SAFETY: a new object comes with one reference.
        let program = unsafe { self.wrap(raw, Facts::of(Ok(context.share()))) }?;
        let root = staging.as_ref().map_or(Path::new(""), |staging| &staging.root);
        let outcome = match self.goal {
            _ if !builder.objects.is_empty() => linked,
            _ if !builder.built_in_kernels.is_empty()
                && !workarounds::builds_built_in_kernels(context) =>
            {
                Ok(())
            }
            Goal::Object if !builder.binaries.is_empty() => Ok(()),
            _ => {
                self.specialize(&program)?;
                let translate = || self.translate(&program, &options);
                match &self.sources.scan.namesake {
                    Some(name) => workarounds::away_from_namesake(context, name, root, translate),
                    None => translate(),
                }
            }
        };

        let devices = if self.named.is_empty() {
            program.devices()?
        } else {
            self.named.iter().map(Device::share).collect()
        };
        let log = |device: Device| {
            (ProgramBuild { program: &program, device: &device }.build_log(), device)
        };
        let names = Names::of(&self.sources, root);
        let report = BuildReport::of(
            devices.into_iter().map(log).map(|(log, device)| (device, log)).collect(),
            &names,
        );
        match outcome {
            Ok(()) => Ok((program, report, root.to_owned())),
            Err(Error::Call { status, .. }) => Err(report.into_error(status, &names)),
            Err(error) => Err(error),
        }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new program of the context with its one reference.
    #[inline]
    pub(super) unsafe fn wrap(&self, raw: cl_program, facts: Facts) -> Result<Program> {
        // PoCL 3.1 lists the binaries in the order of the build's devices, and not of the program's.
        let mut built_for = without_duplicates(&self.named);
        let all = &self.context.facts()?.devices;
        built_for.sort_by_key(|device| all.iter().position(|own| own == device));
        let facts = Facts { built_for, is_executable: self.goal == Goal::Executable, ..facts };
        // SAFETY: the contract is the caller's, and no other thread has the program before it is built.
        Ok(Program { handle: unsafe { Handle::new(raw, facts) }? })
    }

    #[inline]
    fn specialize(&self, program: &Program) -> Result<()> {
        self.builder.constants.iter().try_for_each(|(id, value)| {
            let supported = self.context.supports(Function::clSetProgramSpecializationConstant)?;
            // SAFETY: the program is live, and the caller of `specialization` vouches for the value.
            unsafe { call!(supported => clSetProgramSpecializationConstant(program.as_ptr(), *id, value.len(), value.as_ptr().cast())) }
        })
    }

    /// Builds or compiles a new program.
    #[inline]
    pub(super) fn translate(&self, program: &Program, options: &str) -> Result<()> {
        let (devices, options) = (
            raw_devices(&program.handle.facts().built_for),
            c_string(options, "the build options")?,
        );
        let ((count, devices), raw, none) =
            (list_argument(&devices)?, program.as_ptr(), ptr::null_mut());
        if self.goal == Goal::Executable {
            // SAFETY: the objects are live and of one platform. Without a callback, the call blocks.
            return unsafe {
                call!(clBuildProgram(raw, count, devices, options.as_ptr(), None, none))
            };
        }
        let supported = self.context.supports(Function::clCompileProgram)?;
        // SAFETY: as for a build, and there is no header.
        unsafe {
            call!(supported => clCompileProgram(raw, count, devices, options.as_ptr(), 0, ptr::null(), ptr::null_mut(), None, none))
        }
    }

    /// A link that fails may still return a program, for its log.
    #[inline]
    fn link(&self, outcome: &mut Result<()>) -> Result<cl_program> {
        let supported = self.context.supports(Function::clLinkProgram)?;
        for (index, object) in self.builder.objects.iter().enumerate() {
            self.check_linkable(index, object)?;
        }
        let library = if self.goal == Goal::Library { "-create-library " } else { "" };
        let options =
            c_string(format!("{library}{}", self.sources.options).trim_end(), "the link options")?;
        let objects: Vec<_> = self.builder.objects.iter().map(Program::as_ptr).collect();
        let devices = raw_devices(&self.named);
        let ((device_count, devices), (count, objects), mut status) =
            (list_argument(&devices)?, list_argument(&objects)?, 0);
        // SAFETY: the objects are live, compiled and of this context. Without a callback, the call blocks.
        let raw = unsafe {
            raw_call!(supported => clLinkProgram(
                self.context.as_ptr(), device_count, devices, options.as_ptr(), count, objects, None, ptr::null_mut(), &raw mut status
            ))
        };
        *outcome = check(Function::clLinkProgram, status);
        match outcome {
            Err(Error::Call { status, .. }) if raw.is_null() => Err(Error::Build {
                status: *status,
                report: BuildReport { logs: Vec::new(), is_cache_hit: false },
            }),
            _ => Ok(raw),
        }
    }

    #[inline]
    fn check_linkable(&self, index: usize, object: &Program) -> Result<()> {
        let refuse = |problem: &str| {
            Err(Error::rejected(Status::InvalidOperation, format!("object {index} {problem}")))
        };
        if object.held_context()? != self.context {
            return refuse("belongs to another context");
        }
        for device in if self.named.is_empty() { object.devices()? } else { self.named.clone() } {
            let kind = ProgramBuild { program: object, device: &device }.binary_type();
            if !matches!(kind, Ok(ProgramBinaryType::CompiledObject | ProgramBinaryType::Library)) {
                return refuse("is no compiled object or library for each device");
            }
        }
        Ok(())
    }
}

#[inline]
fn raw_devices(devices: &[Device]) -> Vec<cl_device_id> {
    devices.iter().map(Device::as_ptr).collect()
}
