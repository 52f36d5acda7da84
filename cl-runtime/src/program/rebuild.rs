//! Builds a program's sources again, with more text after them.

use std::sync::Arc;

use cl_query::Status;

use super::build::{ARGUMENT_INFO, Build, Goal};
use super::builder::ProgramBuilder;
use super::recipe::{APPENDED, Recipe};
use crate::error::kinds::{Error, Result};
use crate::object::context::Context;
use crate::object::program::Program;

impl Recipe {
    /// Compiles the sources again with `text` after them, and links them only where it must.
    pub(crate) fn compile_with(&self, context: &Context, text: &str) -> Result<()> {
        if Build::check_linker(context).is_ok() {
            match self.translate(context, text, Goal::Object) {
                // Wine's library has `clCompileProgram`, but refuses every call.
                Err(error) if error.status() == Some(Status::InvalidOperation) => {}
                outcome => return outcome.map(drop),
            }
        }
        self.build_with(context, text).map(drop)
    }

    /// Builds the sources again with `text` after them.
    pub(crate) fn build_with(&self, context: &Context, text: &str) -> Result<Program> {
        self.translate(context, text, Goal::Executable)
    }

    fn translate(&self, context: &Context, text: &str, goal: Goal) -> Result<Program> {
        let mut sources = self.sources.with_last(APPENDED, text);
        // It is of no use here, and NVIDIA cannot build every program with it.
        if let Some(others) = sources.options.strip_prefix(ARGUMENT_INFO) {
            sources.options = others.trim_start().to_owned();
        }
        let build = Build {
            builder: &ProgramBuilder::default(),
            context,
            goal,
            devices: self.devices.clone(),
            sources: Arc::new(sources),
            recipe: None,
        };
        let check_files = || match self.is_current() {
            true => Ok(()),
            false => Err(Error::invalid("a source file has changed since the build")),
        };
        check_files()?;
        let outcome = build.run_once();
        check_files()?;
        outcome.map(|(program, ..)| program)
    }
}

impl ProgramBuilder {
    /// `None` unless the program is from source.
    pub(crate) fn recipe(&self, context: &Context) -> Result<Option<Arc<Recipe>>> {
        Ok(Build::new(self, context, Goal::Executable)?.recipe)
    }
}
