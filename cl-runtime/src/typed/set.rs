//! Several kernels of one program, which are checked together.

use std::collections::BTreeSet;

use super::check::{Unchecked, Wanted, check_signatures};
use super::judge::appendix;
use super::kernel::TypedKernel;
use super::signature::{Signature, expected};
use crate::error::diagnostic::Diagnostic;
use crate::error::kinds::{Error, Result};
use crate::error::report::BuildReport;
use crate::object::context::Context;
use crate::object::program::Program;
use crate::program::builder::ProgramBuilder;
use crate::program::recipe::APPENDED;
use crate::sync::primitives::lock;

/// A struct of [`TypedKernel`]s. Derive it with [`Kernels`](crate::Kernels).
pub trait KernelSet: Sized {
    /// The [unchecked](TypedKernel::unchecked) arguments of all the kernels.
    fn unchecked(&self) -> Vec<Unchecked>;

    #[doc(hidden)]
    fn wanted() -> Vec<Wanted<'static>>;

    #[doc(hidden)]
    fn from_program(program: &Program) -> Result<Self>;
}

/// The type of a field of a [`KernelSet`].
#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`{Self}` is no `TypedKernel`")]
pub trait Member: Sized {
    fn wanted(name: &str) -> Wanted<'_>;

    fn from_program(program: &Program, name: &str) -> Result<Self>;

    fn unchecked(&self) -> &[Unchecked];
}

impl<S: Signature> Member for TypedKernel<S> {
    fn wanted(name: &str) -> Wanted<'_> {
        Wanted { name, expected: expected::<S>() }
    }

    fn from_program(program: &Program, name: &str) -> Result<Self> {
        program.typed_kernel(name)
    }

    fn unchecked(&self) -> &[Unchecked] {
        self.unchecked()
    }
}

impl Program {
    /// Creates all the kernels of the set `K`, and checks their signatures. The driver compiles the sources at most
    /// once more for that.
    ///
    /// # Errors
    ///
    /// [`Error::Signatures`] holds every mistake that [`typed_kernel`](Self::typed_kernel) would find.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// use cl_runtime::typed::TypedKernel;
    ///
    /// #[derive(Kernels)]
    /// struct Arithmetic {
    ///     add: TypedKernel<(Buffer<i32>, i32)>,
    /// }
    ///
    /// let kernels: Arithmetic = program.typed_kernels()?;
    /// assert_eq!(kernels.add.function_name()?, "add");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn typed_kernels<K: KernelSet>(&self) -> Result<K> {
        // This leaves the compiler's verdicts with the program, where each kernel then finds them.
        check_signatures(self, &K::wanted()).map_err(|mistakes| Error::Signatures { mistakes })?;
        K::from_program(self)
    }
}

/// # Typed kernels
impl ProgramBuilder {
    /// Builds the program, and returns its [`typed_kernels`](Program::typed_kernels).
    ///
    /// An argument that names its `c_type` is checked during this build, and needs no second compilation.
    ///
    #[doc = spec!(clBuildProgram)]
    ///
    /// # Errors
    ///
    /// It fails as [`build`](Self::build) and [`typed_kernels`](Program::typed_kernels) do.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// use cl_runtime::typed::TypedKernel;
    ///
    /// #[derive(Kernels)]
    /// struct Arithmetic {
    ///     add: TypedKernel<(Buffer<i32>, i32)>,
    /// }
    ///
    /// let source = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
    /// let builder = Program::builder().source("add.cl", source);
    /// let (kernels, _warnings) = builder.build_kernels::<Arithmetic>(&context)?;
    /// assert_eq!(kernels.add.num_args()?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clBuildProgram")]
    pub fn build_kernels<K: KernelSet>(&self, context: &Context) -> Result<(K, BuildReport)> {
        let (program, report) = self.build_with_checks(context, &K::wanted())?;
        Ok((program.typed_kernels()?, report))
    }

    fn build_with_checks(
        &self,
        context: &Context,
        wanted: &[Wanted<'_>],
    ) -> Result<(Program, BuildReport)> {
        let Some(recipe) = self.recipe(context)? else { return self.build(context) };
        let words = recipe.words();
        let entries = wanted.iter().flat_map(|kernel| &kernel.expected);
        let places =
            Vec::from_iter(entries.filter_map(|entry| entry.question(entry.c_type?, &words)));
        let mut checks = BTreeSet::new();
        places.iter().for_each(|place| place.add_checks(&mut checks));
        if checks.is_empty() {
            return self.build(context);
        }
        let checks = Vec::from_iter(checks);
        let is_users =
            |error: &Diagnostic| error.location.as_ref().is_some_and(|at| at.file != APPENDED);
        match self.clone().source(APPENDED, appendix(&recipe, &checks)).build(context) {
            Ok((program, report)) => {
                if let Some(recipe) = program.own_recipe() {
                    let passed = checks.iter().map(|check| ((*check).to_owned(), Some(true)));
                    lock(&recipe.verdicts).extend(passed);
                }
                Ok((program, report))
            }
            Err(Error::Build { status, report }) if report.errors().any(is_users) => {
                Err(Error::Build { status, report })
            }
            // A check that fails need not be a mistake, and only a built program tells which argument it is about.
            Err(_) => self.build(context),
        }
    }
}
