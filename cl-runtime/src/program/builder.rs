//! Gathers a program's inputs.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::literals::spell;
use super::paths::normalised;
use super::sources::{Inputs, Unit};
use crate::data::plain::{Plain, bytes_of};
use crate::ffi::device::Device;
use crate::object::program::Program;

/// The inputs and options of a [`Program`].
///
/// The inputs must all be of one kind: source, binaries, intermediate code, compiled objects or built-in kernels. The
/// methods that add them never fail; [`build`](Self::build) reports every mistake.
///
/// The driver's compiler resolves `#include`. It looks beside the including file, then among the
/// [`header`](Self::header)s, then in each [`include_dir`](Self::include_dir), and then in each `-I` of the options.
/// In-memory texts that take part in includes are written to a private temporary folder.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ProgramBuilder {
    pub(super) inputs: Inputs,
    pub(super) binaries: Vec<(Device, Vec<u8>)>,
    pub(super) il: Option<Vec<u8>>,
    pub(super) constants: Vec<(u32, Vec<u8>)>,
    pub(super) objects: Vec<Program>,
    pub(super) built_in_kernels: Vec<String>,
    pub(super) devices: Vec<Device>,
    pub(super) options: String,
    pub(super) skips_argument_info: bool,
    #[cfg(feature = "cache")]
    pub(super) cache: Option<crate::program::cache::folder::Cache>,
}

impl Program {
    /// Starts a program, from text, files, binaries, intermediate code, compiled objects or built-in kernels.
    pub fn builder() -> ProgramBuilder {
        ProgramBuilder::default()
    }
}

impl ProgramBuilder {
    /// Adds source text, which diagnostics call `name`. Sources are compiled together, in order.
    ///
    #[doc = spec!(clCreateProgramWithSource)]
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let (program, _) = Program::builder()
    ///     .source("twice.cl", "int twice(int n) { return 2 * n; }")
    ///     .source("main.cl", "kernel void run(global int *x) { x[0] = twice(x[0]); }")
    ///     .build(&context)?;
    /// assert_eq!(program.kernel_names()?, ["run"]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.units.push(Unit::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds a source file. It is read by [`build`](Self::build).
    ///
    #[doc = spec!(clCreateProgramWithSource)]
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let folder = folder.path();
    /// # std::fs::write(folder.join("idle.cl"), "kernel void idle() {}").unwrap();
    /// let (program, _) = Program::builder().file(folder.join("idle.cl")).build(&context)?;
    /// assert_eq!(program.kernel_names()?, ["idle"]);
    ///
    /// let missing = Program::builder().file(folder.join("missing.cl")).build(&context);
    /// assert!(matches!(missing, Err(Error::Source { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.units.push(Unit::File(path.into()));
        self
    }

    /// Adds an in-memory header for `#include "name"`. [`Program`] has an example.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.headers.insert(normalised(Path::new(&name.into())), text.into());
        self
    }

    /// Lets `#include` look in this folder.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.inputs.folders.push(folder.into());
        self
    }

    /// Defines a macro for the source, and replaces an earlier one of this name. The name may have parameters.
    ///
    /// A number keeps its type and sign: `2.0_f32` is `2.0f`, `2.0` is a `double`, `7_u64` is `7UL`, and `-1` is
    /// `(-1)`. A `usize` is plain digits, which `##` can paste. Any other value is the text that it prints. Unlike with
    /// `-D`, that text may hold spaces, quotes and line ends.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let source = "kernel __attribute__((reqd_work_group_size(TILE, 1, 1))) void tiled() {}";
    /// let builder = Program::builder().source("tiled.cl", source).define("TILE", 8_usize);
    /// let kernel = builder.build(&context)?.0.kernel("tiled")?;
    /// assert_eq!(kernel.work_group(&device)?.compile_work_group_size()?, [8, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let name = name.into();
        self.inputs.defines.retain(|(other, _)| *other != name);
        self.inputs.defines.push((name, spell(&value)));
        self
    }

    /// Adds options for the compiler or the linker, such as `-cl-fast-relaxed-math`.
    pub fn options(mut self, options: &str) -> Self {
        if !self.options.is_empty() {
            self.options.push(' ');
        }
        self.options += options;
        self
    }

    /// Sets whether source is built with `-cl-kernel-arg-info`. [Typed kernels](crate::typed) are checked against that
    /// information, so it is the default from OpenCL 1.2 on.
    pub fn argument_info(self, is_wanted: bool) -> Self {
        Self { skips_argument_info: !is_wanted, ..self }
    }

    /// Adds a device to build for.
    ///
    /// By default, a program is built for all of the context's devices. Binaries and objects are by default built for
    /// the devices that they were made for.
    pub fn device(mut self, device: &Device) -> Self {
        self.devices.push(device.clone());
        self
    }

    /// Adds the binary of one device.
    ///
    #[doc = spec!(clCreateProgramWithBinary)]
    ///
    /// # Safety
    ///
    /// The bytes must be what [`Program::binaries`] returned on this driver. Drivers do not check a binary thoroughly,
    /// and those for CPUs load it as machine code.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let (device, binary) = program.binaries()?.remove(0);
    /// // SAFETY: this driver has just returned the binary.
    /// let builder = unsafe { Program::builder().binary(&device, binary.unwrap()) };
    /// let (loaded, _) = builder.build(&context)?;
    /// assert_eq!(loaded.kernel("add")?.num_args()?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateProgramWithBinary")]
    pub unsafe fn binary(mut self, device: &Device, binary: impl Into<Vec<u8>>) -> Self {
        self.binaries.push((device.clone(), binary.into()));
        self
    }

    /// Sets intermediate code, such as SPIR-V. This needs OpenCL 2.1, or the feature `extensions` and
    /// `cl_khr_il_program`.
    ///
    #[doc = spec!(clCreateProgramWithIL, clCreateProgramWithILKHR)]
    ///
    /// # Safety
    ///
    /// The bytes must be a valid module, since drivers need not validate it.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!()]
    /// let module = std::fs::read("add.spv").expect("the build script writes this file");
    /// // SAFETY: the module is a compiler's output, and its constant 0 is a `uint` of any value.
    /// let builder = unsafe { Program::builder().il(module).specialization(0, 16_u32) };
    /// let (program, _) = builder.build(&context)?;
    /// assert_eq!(program.kernel_names()?, ["add"]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateProgramWithIL", alias = "clCreateProgramWithILKHR")]
    pub unsafe fn il(mut self, il: impl Into<Vec<u8>>) -> Self {
        self.il = Some(il.into());
        self
    }

    /// Sets a specialization constant of the [intermediate code](Self::il). Pass a boolean as a `u8`. This needs OpenCL
    /// 2.2.
    ///
    #[doc = spec!(clSetProgramSpecializationConstant)]
    ///
    /// # Safety
    ///
    /// The value must have the constant's type, and the module must be valid with it.
    #[doc(alias = "clSetProgramSpecializationConstant")]
    pub unsafe fn specialization<T: Plain>(mut self, id: u32, value: T) -> Self {
        self.constants.push((id, bytes_of(&value).to_vec()));
        self
    }

    /// Adds a program to link, which [`compile`](Self::compile) or [`build_library`](Self::build_library) has returned.
    /// Both have an example.
    ///
    #[doc = spec!(clLinkProgram)]
    #[doc(alias = "clLinkProgram")]
    pub fn object(mut self, object: &Program) -> Self {
        self.objects.push(object.clone());
        self
    }

    /// Adds one of the device's `built_in_kernels`. This needs OpenCL 1.2.
    ///
    #[doc = spec!(clCreateProgramWithBuiltInKernels)]
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(on "pocl-7.1")]
    /// let name = device.built_in_kernels()?.remove(0);
    /// let (program, _) = Program::builder().built_in_kernel(&name).build(&context)?;
    /// assert_eq!(program.kernel(&name)?.function_name()?, name);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "clCreateProgramWithBuiltInKernels")]
    pub fn built_in_kernel(mut self, name: impl Into<String>) -> Self {
        self.built_in_kernels.push(name.into());
        self
    }
}
