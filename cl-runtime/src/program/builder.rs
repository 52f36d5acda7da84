//! Gathers a program's inputs.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::literals::spell;
use super::paths::normalised;
use super::sources::{Inputs, Unit};
use crate::data::plain::{Plain, bytes_of};
use crate::ffi::device::Device;
use crate::object::program::Program;

/// The inputs of a program, which are of one kind: source, binaries, intermediate code, compiled objects or
/// built-in kernels.
///
/// The driver's compiler resolves `#include`: beside the including file, then among the
/// [`header`](Self::header)s, then in each [`include_dir`](Self::include_dir), then in each `-I` of the
/// options. In-memory texts that take part in includes go through a private temporary folder.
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
    pub fn source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.units.push(Unit::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds a source file. It is read by [`build`](Self::build).
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.units.push(Unit::File(path.into()));
        self
    }

    /// Adds an in-memory header for `#include "name"`.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.headers.insert(normalised(Path::new(&name.into())), text.into());
        self
    }

    /// Lets `#include` look in this folder.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.inputs.folders.push(folder.into());
        self
    }

    /// Defines a macro for the source, instead of an earlier one of this name. The name may have parameters.
    ///
    /// A number keeps its type and sign: `2.0_f32` is `2.0f`, `2.0` is a `double`, `7_u64` is `7UL`, and `-1` is
    /// `(-1)`. A `usize` is plain digits, which `##` can paste. Anything else is the text that it prints, and unlike
    /// with `-D`, that may hold spaces, quotes and line ends.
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

    /// Whether source is built with `-cl-kernel-arg-info`, which [typed kernels](crate::typed) are checked
    /// against. By default it is, from OpenCL 1.2 on.
    pub fn argument_info(self, is_wanted: bool) -> Self {
        Self { skips_argument_info: !is_wanted, ..self }
    }

    /// Builds for this device, and any others named so, instead of for all of the context's. Binaries and objects
    /// are by default built for the devices that they are for.
    pub fn device(mut self, device: &Device) -> Self {
        self.devices.push(device.clone());
        self
    }

    /// Adds the binary of one device.
    ///
    /// # Safety
    ///
    /// The bytes are what [`Program::binaries`] returned, on this driver. Drivers do not check a binary
    /// thoroughly, and those for CPUs load it as machine code.
    pub unsafe fn binary(mut self, device: &Device, binary: impl Into<Vec<u8>>) -> Self {
        self.binaries.push((device.clone(), binary.into()));
        self
    }

    /// Sets intermediate code, such as SPIR-V. This needs OpenCL 2.1, or the feature `extensions` and
    /// `cl_khr_il_program`.
    ///
    /// # Safety
    ///
    /// The bytes are a valid module. Drivers need not validate one.
    pub unsafe fn il(mut self, il: impl Into<Vec<u8>>) -> Self {
        self.il = Some(il.into());
        self
    }

    /// Sets a specialization constant of the intermediate code. A boolean is a `u8`. This needs OpenCL 2.2.
    ///
    /// # Safety
    ///
    /// The value has the constant's type, and the module is valid with it.
    pub unsafe fn specialization<T: Plain>(mut self, id: u32, value: T) -> Self {
        self.constants.push((id, bytes_of(&value).to_vec()));
        self
    }

    /// Adds a result of [`compile`](Self::compile) or [`build_library`](Self::build_library), to link.
    pub fn object(mut self, object: &Program) -> Self {
        self.objects.push(object.clone());
        self
    }

    /// Adds one of the device's `built_in_kernels`. This needs OpenCL 1.2.
    pub fn built_in_kernel(mut self, name: impl Into<String>) -> Self {
        self.built_in_kernels.push(name.into());
        self
    }
}
