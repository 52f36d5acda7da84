//! Builds, compiles and links.

use std::path::{Path, PathBuf};
use std::ptr;

use cl_api::Function;
use cl_query::{
    DeviceQueries, ProgramBinaryType, ProgramBuildQueries, Status, cl_device_id, cl_program,
};

use super::builder::ProgramBuilder;
use super::create::{from_binaries, from_il, from_source, with_built_in_kernels};
use super::names::Names;
use super::options::check_options;
use super::sources::Sources;
use super::working_directory::build_elsewhere;
use crate::error::diagnostic::Diagnostic;
use crate::error::kinds::{Error, Result, c_string};
use crate::error::report::BuildReport;
use crate::ffi::call::{call, check, list_argument, raw_call};
use crate::ffi::device::Device;
use crate::object::context::Context;
use crate::object::device::without_duplicates;
use crate::object::handle::Ownership;
use crate::object::program::{Program, ProgramBuild, ProgramState};
use crate::object::versions::ClVersions;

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

impl<'a> Build<'a> {
    pub(super) fn new(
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
        check_options(context.quirks(), options)?;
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
    pub(super) fn devices(&self) -> Result<&[Device]> {
        Ok(if self.named.is_empty() { self.context.held_devices()? } else { &self.named })
    }

    /// Also returns where the temporary folder was.
    pub(super) fn run(&self) -> Result<(Program, BuildReport, PathBuf)> {
        match self.run_once() {
            Err(error)
                if !self.builder.skips_argument_info
                    && self.context.quirks().programs.rejects_empty_argument_info
                    && is_about_empty_argument_info(&error) =>
            {
                Build::new(&self.builder.clone().argument_info(false), self.context, self.goal)?
                    .run_once()
            }
            outcome => outcome,
        }
    }

    fn run_once(&self) -> Result<(Program, BuildReport, PathBuf)> {
        let builder = self.builder;
        let context = self.context;
        let mut options = self.sources.options.clone();
        if self.goal != Goal::Executable || !builder.objects.is_empty() {
            context.supports(Function::clLinkProgram)?;
            context.require_feature("linking", DeviceQueries::linker_available)?;
        }
        let mut staging = None;
        let mut linked = Ok(());
        let raw = if let Some(il) = &builder.il {
            // SAFETY: the caller of `il` vouches for the module.
            unsafe { from_il(context, il) }?
        } else if !builder.binaries.is_empty() {
            let binaries: Vec<_> =
                builder.binaries.iter().map(|(device, binary)| (device, &binary[..])).collect();
            // SAFETY: the devices have been checked, and the caller of `binary` vouches for the bytes.
            unsafe { from_binaries(context, &binaries) }?
        } else if !builder.built_in_kernels.is_empty() {
            with_built_in_kernels(context, self.devices()?, &builder.built_in_kernels)?
        } else if !builder.objects.is_empty() {
            self.link(&mut linked)?
        } else {
            let (text, with_folders, folder) = self.sources.deliver()?;
            (options, staging) = (with_folders, Some(folder));
            from_source(context, text)?
        };
        // SAFETY: a new object comes with one reference.
        let program = unsafe { self.wrap(raw, ProgramState::new(context)) }?;
        let root = staging.as_ref().map_or(Path::new(""), |staging| &staging.root);
        let outcome = match self.goal {
            _ if !builder.objects.is_empty() => linked,
            _ if !builder.built_in_kernels.is_empty()
                && !context.quirks().programs.builds_built_in_kernels =>
            {
                Ok(())
            }
            Goal::Object if !builder.binaries.is_empty() => Ok(()),
            _ => {
                self.specialize(&program)?;
                let translate = || self.translate(&program, &options);
                match &self.sources.scan.shadowing_file {
                    Some(name) if context.quirks().programs.searches_working_directory_first => {
                        build_elsewhere(name, root, translate)
                    }
                    _ => translate(),
                }
            }
        };

        let devices = if self.named.is_empty() {
            program.devices()?
        } else {
            self.named.iter().map(Device::clone).collect()
        };
        let log = |device: Device| {
            (ProgramBuild { program: &program, device: &device }.build_log(), device)
        };
        let names = Names::new(&self.sources, root);
        let report = BuildReport::from_logs(
            devices.into_iter().map(log).map(|(log, device)| (device, log)).collect(),
            &names,
        );
        match outcome {
            Ok(()) => Ok((program, report, root.to_owned())),
            Err(Error::Call { status, .. }) => Err(Error::Build { status, report }),
            Err(error) => Err(error),
        }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new program of the context with its one reference.
    pub(super) unsafe fn wrap(&self, raw: cl_program, state: ProgramState) -> Result<Program> {
        // PoCL 3.1 lists the binaries in the order of the build's devices, and not of the program's.
        let mut built_for = without_duplicates(&self.named);
        let all = self.context.held_devices()?;
        built_for.sort_by_key(|device| all.iter().position(|own| own == device));
        let state =
            ProgramState { built_for, is_executable: self.goal == Goal::Executable, ..state };
        // SAFETY: `raw` is null or a new program with its one reference, which no other thread has before it is built.
        let handle = unsafe { self.context.wrap(raw, Ownership::Adopt, None, |_| state) }?;
        Ok(Program { handle })
    }

    fn specialize(&self, program: &Program) -> Result<()> {
        self.builder.constants.iter().try_for_each(|(id, value)| {
            let supported = self.context.supports(Function::clSetProgramSpecializationConstant)?;
            // SAFETY: the program is live, and the caller of `specialization` vouches for the value.
            Ok(unsafe { call!(self.context.lock(); supported => clSetProgramSpecializationConstant(program.as_ptr(), *id, value.len(), value.as_ptr().cast())) }?)
        })
    }

    /// Builds or compiles a new program.
    pub(super) fn translate(&self, program: &Program, options: &str) -> Result<()> {
        let devices = raw_devices(&program.handle.built_for);
        let options = c_string(options, "the build options")?;
        let ((count, devices), raw, none) =
            (list_argument(&devices)?, program.as_ptr(), ptr::null_mut());
        if self.goal == Goal::Executable {
            // SAFETY: the objects are live and of one platform. Without a callback, the call blocks.
            return Ok(unsafe {
                call!(self.context.lock(); clBuildProgram(raw, count, devices, options.as_ptr(), None, none))
            }?);
        }
        let supported = self.context.supports(Function::clCompileProgram)?;
        // SAFETY: the objects are live and of one platform, and there is no header. Without a callback, the call blocks.
        Ok(unsafe {
            call!(self.context.lock(); supported => clCompileProgram(raw, count, devices, options.as_ptr(), 0, ptr::null(), ptr::null_mut(), None, none))
        }?)
    }

    /// A link that fails may still return a program, for its log.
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
            raw_call!(self.context.lock(); supported => clLinkProgram(
                self.context.as_ptr(), device_count, devices, options.as_ptr(), count, objects, None, ptr::null_mut(), &raw mut status
            ))
        };
        *outcome = check(Function::clLinkProgram, status).map_err(Error::from);
        match outcome {
            Err(Error::Call { status, .. }) if raw.is_null() => Err(Error::Build {
                status: *status,
                report: BuildReport { logs: Vec::new(), is_cache_hit: false },
            }),
            _ => Ok(raw),
        }
    }

    fn check_linkable(&self, index: usize, object: &Program) -> Result<()> {
        let refuse = |problem: &str| {
            Err(Error::rejected(Status::InvalidOperation, format!("object {index} {problem}")))
        };
        if object.handle.context != *self.context {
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

fn is_about_empty_argument_info(error: &Error) -> bool {
    let is_it = |error: &Diagnostic| error.message.starts_with("Parsing error near '}'");
    matches!(error, Error::Build { report, .. } if report.errors().any(is_it))
}

fn raw_devices(devices: &[Device]) -> Vec<cl_device_id> {
    devices.iter().map(Device::as_ptr).collect()
}
