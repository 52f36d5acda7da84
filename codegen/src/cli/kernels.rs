//! `cl-codegen kernels`, and `check` with `.cl` files.

use std::path::{Path, PathBuf};

use super::warnings::warn;
use crate::error::{Interface, Result, printable};
use crate::kernels::{GeneratedKernels, KernelGenerator};
use crate::read::kernels::bundle::Sources;
use crate::read::kernels::model::Standard;
use crate::settings::define;

/// What both commands are told.
pub(super) struct Request<'a> {
    pub files: &'a [PathBuf],
    pub include_dirs: &'a [PathBuf],
    pub defines: &'a [String],
    pub standard: Option<Standard>,
    pub used_types: &'a [String],
    pub is_strict: bool,
    pub out: &'a Path,
}

impl Request<'_> {
    pub(super) fn write(&self) -> Result<String> {
        self.generate()?.write(self.out)?;
        Ok(printable(format_args!("Wrote {}.", self.out.display())))
    }

    /// Returns what to print, and whether the file is up to date.
    pub(super) fn check(&self) -> Result<(String, bool)> {
        let is_up_to_date = self.generate()?.is_up_to_date(self.out)?;
        let state = if is_up_to_date {
            "is up to date."
        } else {
            "would change. To change it, run `cl-codegen kernels` with the same arguments."
        };
        Ok((printable(format_args!("{} {state}", self.out.display())), is_up_to_date))
    }

    fn generate(&self) -> Result<GeneratedKernels> {
        let Self { files, include_dirs, standard, is_strict, .. } = *self;
        let mut sources = Sources {
            paths: files.to_vec(),
            include_dirs: include_dirs.to_vec(),
            defines: Vec::new(),
        };
        self.defines.iter().for_each(|definition| define(&mut sources.defines, definition.clone()));
        let used_types = self.used_types.to_vec();
        let generated = KernelGenerator {
            sources,
            standard,
            used_types,
            is_strict,
            interface: Interface::Command,
        }
        .generate()?;
        warn(generated.warnings());
        Ok(generated)
    }
}
