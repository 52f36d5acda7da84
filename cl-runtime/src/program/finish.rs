//! The last step of a `ProgramBuilder`.

use super::build::{Build, Goal};
use super::builder::ProgramBuilder;
use crate::error::kinds::Result;
use crate::error::report::BuildReport;
use crate::object::context::Context;
use crate::object::program::Program;

impl ProgramBuilder {
    /// Creates a program whose kernels can run. The report holds the warnings.
    ///
    /// # Errors
    ///
    /// [`Error::Build`](crate::Error::Build) holds the report of a build or a link that failed.
    pub fn build(&self, context: &Context) -> Result<(Program, BuildReport)> {
        self.make(context, Goal::Executable)
    }

    /// Compiles source or intermediate code without linking it, or loads the binaries of such an
    /// [`object`](Self::object). This needs OpenCL 1.2, and fails as [`build`](Self::build) does.
    pub fn compile(&self, context: &Context) -> Result<(Program, BuildReport)> {
        self.make(context, Goal::Object)
    }

    /// Links objects into a library, which is an [`object`](Self::object) again. It fails as
    /// [`build`](Self::build) does.
    pub fn build_library(&self, context: &Context) -> Result<(Program, BuildReport)> {
        self.make(context, Goal::Library)
    }

    fn make(&self, context: &Context, goal: Goal) -> Result<(Program, BuildReport)> {
        let build = Build::new(self, context, goal)?;
        #[cfg(feature = "cache")]
        if let Some(cache) = self.cache.as_ref().filter(|_| goal == Goal::Executable) {
            return cache.build(&build);
        }
        build.run().map(|(program, report, _)| (program, report))
    }
}
