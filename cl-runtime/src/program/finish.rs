//! The last step of a `ProgramBuilder`.

use super::build::{Build, Goal};
use super::builder::ProgramBuilder;
use crate::error::kinds::Result;
use crate::error::report::BuildReport;
use crate::object::context::Context;
use crate::object::program::Program;

impl ProgramBuilder {
    /// Builds a program whose kernels can run. The report holds the compiler's warnings.
    ///
    #[doc = spec!(clBuildProgram, clLinkProgram)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Build`](crate::Error::Build) if the compiler or the linker fails; it holds their
    /// [`BuildReport`]. It fails with [`Error::Source`](crate::Error::Source) if a file cannot be read. It also fails
    /// if there is no input, or the inputs are of several kinds.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let source = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
    /// let (program, report) = Program::builder().source("add.cl", source).build(&context)?;
    /// assert_eq!(program.kernel_names()?, ["add"]);
    /// assert_eq!(report.errors().count(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clBuildProgram", alias = "clLinkProgram")]
    pub fn build(&self, context: &Context) -> Result<(Program, BuildReport)> {
        self.make(context, Goal::Executable)
    }

    /// Compiles source or intermediate code into an [`object`](Self::object), without linking it. Given the binaries of
    /// such an object, it loads them.
    ///
    #[doc = spec!(clCompileProgram)]
    ///
    /// # Errors
    ///
    /// It fails as [`build`](Self::build) does, or with [`Error::TooOld`](crate::Error::TooOld) before OpenCL 1.2.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let compile = |name, text| Program::builder().source(name, text).compile(&context);
    /// let (one, _) = compile("one.cl", "int one(void) { return 1; }")?;
    /// let caller = "int one(void); kernel void run(global int *x) { *x = one(); }";
    /// let (run, _) = compile("run.cl", caller)?;
    ///
    /// let (program, _) = Program::builder().object(&one).object(&run).build(&context)?;
    /// assert_eq!(program.kernel_names()?, ["run"]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCompileProgram")]
    pub fn compile(&self, context: &Context) -> Result<(Program, BuildReport)> {
        self.make(context, Goal::Object)
    }

    /// Links objects into a library, which can be linked again as an [`object`](Self::object).
    ///
    #[doc = spec!(clLinkProgram)]
    ///
    /// # Errors
    ///
    /// It fails as [`build`](Self::build) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let source = "int one(void) { return 1; }";
    /// let (object, _) = Program::builder().source("one.cl", source).compile(&context)?;
    /// let (library, _) = Program::builder().object(&object).build_library(&context)?;
    /// assert_eq!(library.build_info(&device)?.binary_type()?, ProgramBinaryType::Library);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clLinkProgram")]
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
