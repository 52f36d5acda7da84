//! Gathers a program's inputs, and builds it.

use std::path::PathBuf;
use std::ptr;

use cl_api::Function;

use super::include::{Expansion, Search, Unit};
use super::{BuildReport, Facts, Program};
use crate::call::{c_string, list_argument};
use crate::device::without_duplicates;
use crate::handle::Handle;
use crate::{ClVersions, Context, Device, DeviceQueries, Error, Result, cl_program};

/// The inputs of a program: source, or binaries, or intermediate code.
///
/// `#include` is resolved here, so that it works alike on every driver: beside the including file, then
/// among the [`header`](Self::header)s, then in each [`include_dir`](Self::include_dir). An
/// `#include <…>` that is in none of them is left to the compiler.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ProgramBuilder {
    units: Vec<Unit>,
    search: Search,
    binaries: Vec<(Device, Vec<u8>)>,
    il: Option<Vec<u8>>,
    devices: Vec<Device>,
    options: String,
    skips_argument_info: bool,
}

impl ProgramBuilder {
    /// Adds source text, which diagnostics call `name`. Sources are compiled together, in order.
    pub fn source(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.units.push(Unit::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds a source file. It is read by [`build`](Self::build).
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.units.push(Unit::File(path.into()));
        self
    }

    /// Gives `#include "name"` this text.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.search.headers.push((name.into(), text.into()));
        self
    }

    /// Lets `#include` look in this folder.
    pub fn include_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.search.folders.push(folder.into());
        self
    }

    /// Adds build options, such as `-D WIDTH=4 -cl-fast-relaxed-math`.
    #[inline]
    pub fn options(mut self, options: &str) -> Self {
        if !self.options.is_empty() {
            self.options.push(' ');
        }
        self.options += options;
        self
    }

    /// Whether source is built with `-cl-kernel-arg-info`, which [typed kernels](crate::typed) are checked
    /// against. By default it is, from OpenCL 1.2 on.
    #[inline]
    pub fn argument_info(self, is_wanted: bool) -> Self {
        Self { skips_argument_info: !is_wanted, ..self }
    }

    /// Builds for this device, and any others named so, instead of for all of the context's.
    #[inline]
    pub fn device(mut self, device: &Device) -> Self {
        self.devices.push(device.clone());
        self
    }

    /// Adds the binary of one device.
    ///
    /// # Safety
    ///
    /// The bytes are what [`Program::binaries`] gave, on this driver. Drivers do not check a binary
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

    /// Makes and builds the program. The report holds the warnings; on failure, [`Error::Build`] holds it.
    #[inline]
    pub fn build(&self, context: &Context) -> Result<(Program, BuildReport)> {
        let options = c_string(&self.all_options(context), "the build options")?;
        let (facts, platform) = (context.facts()?, context.platform()?);
        facts.driver.check_options(&self.options)?;
        for device in self.devices.iter().chain(self.binaries.iter().map(|(device, _)| device)) {
            device.check_platform(platform)?;
        }
        let mut expansion = Expansion::default();
        let raw = match (self.units.is_empty(), self.binaries.is_empty(), &self.il) {
            (false, true, None) => {
                expansion = Expansion::of(&self.units, &self.search, &self.options)?;
                from_source(context, &expansion.text)
            }
            (true, false, None) => self.load_binaries(context),
            (true, true, Some(il)) => from_il(context, il),
            _ => Err(Error::invalid(
                "a program needs source, or binaries, or intermediate code, and only one of these",
            )),
        }?;
        let named = without_duplicates(&self.devices);
        // PoCL 3.1 lists the binaries in the order of the build's devices, and not of the program's.
        let mut built_for = without_duplicates(&named);
        built_for.sort_by_key(|device| facts.devices.iter().position(|own| own == device));
        let chosen: Vec<_> = built_for.iter().map(Device::as_ptr).collect();
        // SAFETY: a new object comes with one reference, and no other thread has it before it is built.
        let handle =
            unsafe { Handle::new(raw, Facts { context: Ok(context.share()), built_for }) }?;
        let program = Program { handle };

        let (count, list) = list_argument(&chosen)?;
        let devices = if named.is_empty() { program.devices()? } else { named };
        // SAFETY: the objects are live and of one platform. Without a callback, the call blocks.
        let outcome = unsafe {
            call!(clBuildProgram(raw, count, list, options.as_ptr(), None, ptr::null_mut()))
        };
        let report = BuildReport::fetch(&program, devices, &expansion);
        match outcome {
            Ok(()) => Ok((program, report)),
            Err(Error::Call { status, .. }) => Err(Error::Build { status, report }),
            Err(error) => Err(error),
        }
    }

    #[inline]
    fn all_options(&self, context: &Context) -> String {
        const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";
        let is_wanted = !self.skips_argument_info
            && !self.units.is_empty()
            && !self.options.contains(ARGUMENT_INFO);
        if is_wanted
            && context
                .verify_platform_version([1, 2])
                .and(context.verify_device_versions([1, 2]))
                .is_ok()
        {
            return format!("{ARGUMENT_INFO} {}", self.options).trim_end().to_owned();
        }
        self.options.clone()
    }

    #[inline]
    fn load_binaries(&self, context: &Context) -> Result<cl_program> {
        let devices: Vec<_> = self.binaries.iter().map(|(device, _)| device.as_ptr()).collect();
        let sizes: Vec<_> = self.binaries.iter().map(|(_, binary)| binary.len()).collect();
        let mut binaries: Vec<_> =
            self.binaries.iter().map(|(_, binary)| binary.as_ptr()).collect();
        if without_duplicates(self.binaries.iter().map(|(device, _)| device)).len() < devices.len()
        {
            return Err(Error::invalid("a device has two binaries"));
        }
        if sizes.contains(&0) {
            return Err(Error::invalid("a binary is empty"));
        }
        let (count, devices) = list_argument(&devices)?;
        let (sizes, binaries) = (sizes.as_ptr(), binaries.as_mut_ptr());
        // SAFETY: the three lists have `count` entries, and `binary`'s caller vouches for the bytes.
        unsafe {
            create!(clCreateProgramWithBinary(
                context.as_ptr(),
                count,
                devices,
                sizes,
                binaries,
                ptr::null_mut()
            ))
        }
    }
}

#[inline]
fn from_source(context: &Context, text: &str) -> Result<cl_program> {
    let text = c_string(text, "the source")?;
    let mut texts = [text.as_ptr()];
    // SAFETY: the context is live, and the list holds one C string.
    unsafe {
        create!(clCreateProgramWithSource(context.as_ptr(), 1, texts.as_mut_ptr(), ptr::null()))
    }
}

#[inline]
fn from_il(context: &Context, il: &[u8]) -> Result<cl_program> {
    let supported = context.supports(Function::clCreateProgramWithIL);
    #[cfg(feature = "extensions")]
    if let (Err(_), Ok(table), false) = (&supported, context.il_program_khr(), il.is_empty()) {
        // SAFETY: as for the core function.
        return unsafe {
            create!(table.clCreateProgramWithILKHR(context.as_ptr(), il.as_ptr().cast(), il.len()))
        };
    }
    let supported = supported?;
    context.require("intermediate code", |device| Ok(!device.il_version()?.is_empty()))?;
    if il.is_empty() {
        return Err(Error::invalid("the intermediate code is empty"));
    }
    // SAFETY: the context is live, and `ProgramBuilder::il`'s caller vouches for the bytes.
    unsafe {
        create!(supported => clCreateProgramWithIL(context.as_ptr(), il.as_ptr().cast(), il.len()))
    }
}
