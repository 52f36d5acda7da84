//! Builds, compiles and links.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

use cl_api::Function;
use cl_query::{
    DeviceQueries, KernelQueries, ProgramBuildQueries, Status, cl_device_id, cl_program,
};

use super::builder::ProgramBuilder;
use super::causes::Failure;
use super::create::{from_binaries, from_il, from_source, with_built_in_kernels};
use super::names::Names;
use super::options::check_options;
use super::recipe::Recipe;
use super::sources::Sources;
use super::staging::Staging;
use super::targets::{choose_devices, position_in};
use super::working_directory::build_elsewhere;
use crate::error::diagnostic::Diagnostic;
use crate::error::kinds::{Error, Result, c_string};
use crate::error::report::BuildReport;
use crate::ffi::call::{call, check, list_argument, raw_call};
use crate::ffi::device::Device;
use crate::object::context::Context;
use crate::object::handle::Ownership;
use crate::object::program::{Program, ProgramBuild, ProgramState, Signs};
use crate::object::versions::ClVersions;

pub(super) const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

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
    pub goal: Goal,
    /// Those that are built for.
    pub devices: Vec<Device>,
    /// The options are in here, also if there is no source.
    pub sources: Arc<Sources>,
    /// For a program from source.
    pub recipe: Option<Arc<Recipe>>,
}

impl<'a> Build<'a> {
    pub(super) fn new(
        builder: &'a ProgramBuilder,
        context: &'a Context,
        goal: Goal,
    ) -> Result<Self> {
        let ProgramBuilder { inputs, binaries, il, objects, built_in_kernels, options, .. } =
            builder;
        c_string(options, "the build options")?;
        check_options(context.quirks(), options)?;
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
        if goal != Goal::Executable || !objects.is_empty() {
            Self::check_linker(context)?;
        }
        let devices = choose_devices(builder, context)?;
        let has_argument_info = || {
            context
                .verify_platform_version([1, 2])
                .and(context.verify_device_versions([1, 2]))
                .is_ok()
        };
        let sources = match has_source {
            false => Sources::without_text(options),
            true if builder.skips_argument_info
                || options.contains(ARGUMENT_INFO)
                || !has_argument_info() =>
            {
                Sources::read(inputs, options)?
            }
            true => Sources::read(inputs, format!("{ARGUMENT_INFO} {options}").trim_end())?,
        };
        let sources = Arc::new(sources);
        let recipe = has_source.then(|| Arc::new(Recipe::new(&sources, &devices)));
        Ok(Self { builder, context, goal, devices, sources, recipe })
    }

    pub(super) fn check_linker(context: &Context) -> Result<()> {
        context.supports(Function::clLinkProgram)?;
        context.require_feature("linking", DeviceQueries::linker_available)
    }

    /// The list for the driver, which is empty for all of the context's devices.
    fn raw_devices(&self) -> Result<Vec<cl_device_id>> {
        let is_for_all = self.devices == self.context.held_devices()?;
        Ok(self.devices.iter().filter(|_| !is_for_all).map(Device::as_ptr).collect())
    }

    /// Also returns where the temporary folder was.
    pub(super) fn run(&self) -> Result<(Program, BuildReport, PathBuf)> {
        let outcome = match self.run_once() {
            Err(error)
                if !self.builder.skips_argument_info
                    && self.context.quirks().programs.rejects_empty_argument_info
                    && is_about_empty_argument_info(&error) =>
            {
                self.run_with_borrowed_argument_info()
            }
            outcome => outcome,
        };
        let failure =
            Failure { builder: self.builder, context: self.context, devices: &self.devices };
        outcome.map_err(|error| failure.explain(error))
    }

    /// Builds without argument info, and takes that from a copy in which each kernel has an argument.
    fn run_with_borrowed_argument_info(&self) -> Result<(Program, BuildReport, PathBuf)> {
        let plain = self.builder.clone().argument_info(false);
        let built = Build::new(&plain, self.context, self.goal)?.run_once()?;
        let borrow = |program: &Program| {
            let kernels = program.kernels()?;
            let mut copy = self.builder.clone();
            for kernel in kernels.iter().filter(|kernel| kernel.num_args() == Ok(0)) {
                let name = kernel.name();
                copy =
                    copy.define(format!("{name}(clrt_void)"), format!("{name}(int clrt_unused)"));
            }
            Build::new(&copy, self.context, self.goal)?.run_once()?.0.all_argument_info()
        };
        // It fails if such a kernel is also called. Typed kernels then report their arguments as unchecked.
        if let Ok(all) = borrow(&built.0) {
            built.0.handle.argument_info.get_or_init(|| all);
        }
        Ok(built)
    }

    pub(super) fn run_once(&self) -> Result<(Program, BuildReport, PathBuf)> {
        let builder = self.builder;
        let context = self.context;
        let mut options = self.sources.options.clone();
        let mut staging = None;
        let mut linked = Ok(());
        let raw = if let Some(il) = &builder.il {
            // SAFETY: the caller of `il` vouches for the module.
            unsafe { from_il(context, il) }?
        } else if !builder.binaries.is_empty() {
            let mut binaries: Vec<_> =
                builder.binaries.iter().map(|(device, binary)| (device, &binary[..])).collect();
            binaries.sort_by_key(|(device, _)| position_in(context, device));
            // SAFETY: the devices have been checked, and the caller of `binary` vouches for the bytes.
            unsafe { from_binaries(context, &binaries) }?
        } else if !builder.built_in_kernels.is_empty() {
            with_built_in_kernels(context, &self.devices, &builder.built_in_kernels)?
        } else if !builder.objects.is_empty() {
            self.link(&mut linked)?
        } else {
            let (text, with_folders, folder) = self.sources.deliver(context.quirks())?;
            (options, staging) = (with_folders, Some(folder));
            from_source(context, text)?
        };
        // SAFETY: a new object comes with one reference.
        let program = unsafe { self.wrap(raw, ProgramState::new(context)) }?;
        let root = staging.as_ref().map_or(Path::new(""), Staging::root);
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
                match staging.as_ref().and_then(Staging::empty_folder) {
                    Some(folder) => build_elsewhere(
                        self.sources.scan.shadowing_file.as_deref(),
                        &folder,
                        translate,
                    ),
                    None => translate(),
                }
            }
        };

        let log = |device: &Device| {
            (device.clone(), ProgramBuild { program: &program, device }.build_log())
        };
        let names = Names::new(&self.sources, root);
        let report = BuildReport::from_logs(self.devices.iter().map(log).collect(), &names);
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
        let objects = self.builder.objects.iter().map(|object| &object.handle);
        let linked =
            objects.clone().flat_map(|object| &object.recipes).map(|recipe| recipe.0.clone());
        let own = self.recipe.clone().map(|recipe| recipe as _);
        let is_linked = !self.builder.objects.is_empty();
        let all_have = |signs| is_linked && objects.clone().all(|object| object.signs == signs);
        let signs = if own.is_some() || all_have(Signs::Known) {
            Signs::Known
        } else if self.builder.il.is_some() || all_have(Signs::Absent) {
            Signs::Absent
        } else {
            Signs::Uncertain
        };
        let state = ProgramState {
            built_for: self.devices.clone(),
            is_executable: self.goal == Goal::Executable,
            recipes: linked.chain(own).map(AssertUnwindSafe).collect(),
            is_linked,
            signs,
            ..state
        };
        // SAFETY: `raw` is null or a new program with its one reference, which no other thread has before it is built.
        let handle = unsafe { self.context.wrap(raw, Ownership::Adopt, None, |_| state) }?;
        Ok(Program { handle })
    }

    fn specialize(&self, program: &Program) -> Result<()> {
        self.builder.constants.iter().try_for_each(|(id, value)| {
            let supported = self.context.supports(Function::clSetProgramSpecializationConstant)?;
            // SAFETY: the program is live, and the caller of `specialization` vouches for the value.
            let outcome = unsafe { call!(self.context.lock(); supported => clSetProgramSpecializationConstant(program.as_ptr(), *id, value.len(), value.as_ptr().cast())) };
            outcome.map_err(|error| match Error::from(error) {
                Error::Call { status: status @ Status::InvalidSpecId, .. } => {
                    Error::rejected(status, format!("the module has no specialization constant {id}"))
                }
                Error::Call { status: status @ Status::InvalidValue, .. } => {
                    let size = value.len();
                    Error::rejected(status, format!("specialization constant {id} is not of {size} bytes in the module"))
                }
                error => error,
            })
        })
    }

    /// Builds or compiles a new program.
    pub(super) fn translate(&self, program: &Program, options: &str) -> Result<()> {
        let devices = self.raw_devices()?;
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
        let library = if self.goal == Goal::Library { "-create-library " } else { "" };
        let options =
            c_string(format!("{library}{}", self.sources.options).trim_end(), "the link options")?;
        let objects: Vec<_> = self.builder.objects.iter().map(Program::as_ptr).collect();
        let devices = self.raw_devices()?;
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
                report: BuildReport { logs: Vec::new(), is_cache_hit: false, cause: None },
            }),
            _ => Ok(raw),
        }
    }
}

fn is_about_empty_argument_info(error: &Error) -> bool {
    let is_it = |error: &Diagnostic| error.message.starts_with("Parsing error near '}'");
    matches!(error, Error::Build { report, .. } if report.errors().any(is_it))
}
