//! Checks the signatures of several kernels together, so that they share one question to the compiler.

use std::collections::BTreeSet;
use std::{fmt, ptr};

use cl_query::{KernelQueries, Printable, Status};

use super::declared::{Declared, Expected, Finding};
use super::describe::both_layouts;
use super::judge::judge;
use super::layout::{Place, Verdict};
use crate::error::kinds::{Error, Result};
use crate::object::context::Context;
use crate::object::kernel::Kernel;
use crate::object::program::Program;
use crate::program::recipe::Recipe;
use crate::sync::primitives::lock;

/// An argument whose type could not be checked in full. `Display` says why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unchecked {
    /// The kernel's name.
    pub kernel: String,
    /// The argument's index.
    pub index: u32,
    /// What the kernel declares, such as `global real*`; `None` if the driver does not say.
    pub declared: Option<String>,
    /// The type in the signature, such as `Buffer<f32>`.
    pub expected: String,
    /// Whether the size is known to be right, as for a struct whose fields have other names.
    pub is_partly_checked: bool,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, expected, .. } = self;
        let Some(declared) = self.declared.as_deref().map(Printable) else {
            return write!(
                f,
                "argument {index} is taken for `{expected}`: the driver has no argument info"
            );
        };
        write!(f, "argument {index} is `{declared}`, which is taken for `{expected}`")?;
        if self.is_partly_checked {
            f.write_str(": it is partly checked, and its size is right")?;
        }
        Ok(())
    }
}

/// A kernel's name with its signature.
#[doc(hidden)]
pub struct Wanted<'a> {
    pub(super) name: &'a str,
    pub(super) expected: Vec<Expected>,
}

/// A kernel that has passed the check.
pub(super) struct Checked {
    pub kernel: Kernel,
    pub declared: Vec<Declared>,
    pub unchecked: Vec<Unchecked>,
}

struct Argument {
    declared: Declared,
    finding: Finding,
    /// What an error says after the two types.
    details: String,
}

/// A kernel that is being checked.
struct Candidate<'p> {
    kernel: Kernel,
    recipe: Option<&'p Recipe>,
    arguments: Vec<Argument>,
}

impl<'p> Candidate<'p> {
    fn new(program: &'p Program, Wanted { name, expected }: &Wanted<'_>) -> Result<Self> {
        let kernel = program.kernel(name)?;
        let count = kernel.num_args()?;
        if count as usize != expected.len() {
            let reason =
                format!("it has {count} arguments, but the signature has {}", expected.len());
            return Err(kernel.error(None, Status::InvalidKernelArgs, reason));
        }
        let read = |(index, expected): (u32, &Expected)| {
            let declared = Declared::read(program, &kernel, index, *expected)?;
            let finding = match (&declared.info, expected.c_type) {
                (Some(info), _) => info.compare(expected, program.handle.signs),
                (None, Some(c_type)) => Finding::Open(c_type.to_owned()),
                (None, None) => Finding::Decided(Verdict::Unknown),
            };
            Ok(Argument { declared, finding, details: String::new() })
        };
        let arguments: Vec<_> = (0..).zip(expected).map(read).collect::<Result<_>>()?;
        let is_open = arguments.iter().any(|argument| matches!(argument.finding, Finding::Open(_)));
        Ok(Self { kernel, recipe: is_open.then(|| program.recipe_for(name)).flatten(), arguments })
    }

    fn conclude(self) -> Result<Checked, Vec<Error>> {
        let Self { kernel, arguments, .. } = self;
        let (mut mistakes, mut unchecked) = (Vec::new(), Vec::new());
        for Argument { declared, finding, details } in &arguments {
            let (index, rust) = (declared.index, declared.rust());
            let is_another =
                |name: &&str| declared.info.as_ref().is_some_and(|info| !info.may_be_named(name));
            let mut refuse =
                |reason| mistakes.push(kernel.error(Some(index), Status::InvalidArgValue, reason));
            match (declared.expected.name.filter(is_another), finding) {
                (Some(name), _) => {
                    refuse(format!("{declared}, but the signature has `{name}` there"))
                }
                (_, Finding::Decided(Verdict::Differs(field))) if field.is_empty() => {
                    refuse(format!("{declared}, but the signature has `{rust}`{details}"));
                }
                (_, Finding::Decided(Verdict::Differs(field))) => refuse(format!(
                    "{declared}, but the signature has `{rust}`, whose field `{field}` differs{details}"
                )),
                (_, Finding::Decided(Verdict::Same)) if declared.info.is_some() => {}
                _ => unchecked.push(Unchecked {
                    kernel: kernel.name().to_owned(),
                    index,
                    declared: declared.info.as_ref().map(ToString::to_string),
                    expected: rust,
                    is_partly_checked: matches!(finding, Finding::Decided(Verdict::Partly)),
                }),
            }
        }
        if !mistakes.is_empty() {
            return Err(mistakes);
        }
        let declared = arguments.into_iter().map(|argument| argument.declared).collect();
        Ok(Checked { kernel, declared, unchecked })
    }
}

/// Decides the open findings that the recipe's compiler can decide.
fn ask_compiler<'a>(
    recipe: &Recipe,
    context: &Context,
    arguments: impl Iterator<Item = &'a mut Argument>,
) {
    let words = recipe.words();
    let with_question = |argument: &'a mut Argument| {
        let Finding::Open(c_type) = &argument.finding else { return None };
        Some((argument.declared.expected.question(c_type, &words)?, argument))
    };
    let questions = Vec::from_iter(arguments.filter_map(with_question));
    let mut checks = BTreeSet::new();
    questions.iter().for_each(|(place, _)| place.add_checks(&mut checks));
    judge(recipe, context, &checks);

    let verdict_on = |check: &str| lock(&recipe.verdicts).get(check).copied().flatten();
    let holds = |check: &str| verdict_on(check) == Some(true);
    let mut wrong = Vec::new();
    for (place, argument) in questions {
        let mut own = Vec::new();
        place.add_checks(&mut own);
        if !own.into_iter().all(|check| verdict_on(check).is_some()) {
            continue;
        }
        let verdict = place.verdict(&holds);
        let differs = matches!(verdict, Verdict::Differs(_));
        argument.finding = Finding::Decided(verdict);
        wrong.extend(differs.then_some((place, argument)));
    }
    let places: Vec<&Place> = wrong.iter().map(|(place, _)| place).collect();
    let layouts = both_layouts(recipe, context, &places, &holds);
    wrong.into_iter().zip(layouts).for_each(|((_, argument), details)| argument.details = details);
}

/// The kernels in the order asked for, or else every mistake.
pub(super) fn check_signatures(
    program: &Program,
    wanted: &[Wanted<'_>],
) -> Result<Vec<Checked>, Vec<Error>> {
    let mut candidates = Vec::from_iter(wanted.iter().map(|one| Candidate::new(program, one)));
    while let Some(recipe) = candidates.iter().flatten().find_map(|candidate| candidate.recipe) {
        let arguments = candidates.iter_mut().flatten().filter_map(|candidate| {
            candidate.recipe.take_if(|own| ptr::eq(*own, recipe))?;
            Some(&mut candidate.arguments)
        });
        ask_compiler(recipe, &program.handle.context, arguments.flatten());
    }
    let (mut checked, mut mistakes) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match candidate.map_err(|error| vec![error]).and_then(Candidate::conclude) {
            Ok(kernel) => checked.push(kernel),
            Err(own) => mistakes.extend(own),
        }
    }
    if mistakes.is_empty() { Ok(checked) } else { Err(mistakes) }
}
