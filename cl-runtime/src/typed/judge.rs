//! Asks the driver's compiler about a program's types.
//!
//! A check is one line of declarations that compiles only if a condition holds. The checks follow the program's
//! sources, and the lines of the compiler's errors tell which have failed.

use std::collections::BTreeSet;

use cl_query::{CommandQueueProperties, MemFlags};

use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::object::buffer::Buffer;
use crate::object::context::Context;
use crate::object::queue::Queue;
use crate::program::recipe::{APPENDED, Recipe};
use crate::sync::primitives::lock;

const PRELUDE: &str = include_str!("judge.h");

/// A check that holds if `condition` does, after these declarations.
pub(super) fn check(declarations: &str, condition: &str) -> String {
    format!("{declarations} typedef char clrt_check[({condition}) ? 1 : -1];")
}

/// A function that has each line in a block of its own. `cl-mock` knows its name, and declines to build it.
fn function<'a>(
    recipe: &Recipe,
    qualifier: &str,
    parameters: &str,
    lines: impl IntoIterator<Item = &'a str>,
) -> (String, String) {
    let name = format!("cl_runtime_checks_{}", recipe.unit_count());
    let blocks: String = lines.into_iter().map(|line| format!("{{ {line} }}\n")).collect();
    let text =
        format!("{PRELUDE}{qualifier} void {name}({parameters}) {{ CLRT_ENUMS\n{blocks}}}\n");
    (name, text)
}

/// The text to append to the sources, which then compile only if every check holds.
pub(super) fn appendix(recipe: &Recipe, checks: &[&str]) -> String {
    function(recipe, "", "void", checks.iter().copied()).1
}

/// Gets the verdicts on these checks into `recipe.verdicts`, with at most one compilation unless many fail.
pub(super) fn judge(recipe: &Recipe, context: &Context, checks: &BTreeSet<&str>) {
    let known = lock(&recipe.verdicts);
    if checks.iter().all(|check| known.contains_key(*check)) {
        return;
    }
    drop(known);
    let checks = Vec::from_iter(checks.iter().copied());
    let key = [&[PRELUDE], &checks[..]].concat();
    let stored = recipe.load_verdicts(&key).filter(|verdicts| verdicts.len() == checks.len());
    let verdicts = stored.or_else(|| {
        compile(recipe, context, &checks).inspect(|verdicts| recipe.store_verdicts(&key, verdicts))
    });
    let mut known = lock(&recipe.verdicts);
    for (index, check) in checks.iter().enumerate() {
        let verdict = known.entry((*check).to_owned()).or_default();
        *verdict = verdict.or(verdicts.as_ref().map(|verdicts| verdicts[index]));
    }
}

/// `None` if there is no compiler, or if it fails for another reason than a check.
fn compile(recipe: &Recipe, context: &Context, checks: &[&str]) -> Option<Vec<bool>> {
    let first_line = PRELUDE.lines().count() + 2;
    let mut verdicts = vec![true; checks.len()];
    let mut open = Vec::from_iter(0..checks.len());
    while !open.is_empty() {
        let lines = Vec::from_iter(open.iter().map(|index| checks[*index]));
        let report = match recipe.compile_with(context, &appendix(recipe, &lines)) {
            Ok(()) => break,
            Err(Error::Build { report, .. }) => report,
            Err(_) => return None,
        };
        let mut has_failed = false;
        for location in report.errors().filter_map(|error| error.location.as_ref()) {
            let line = Some(location.line as usize).filter(|_| location.file == APPENDED)?;
            verdicts[*open.get(line.checked_sub(first_line)?)?] = false;
            has_failed = true;
        }
        if !has_failed {
            return None;
        }
        // Clang reports every line, unless it gives up.
        let mut logs = report.logs.iter().filter_map(|log| log.raw.as_ref().ok());
        let gave_up = logs.any(|log| log.contains("too many errors"));
        open.retain(|index| gave_up && verdicts[*index]);
    }
    Some(verdicts)
}

/// The value of each expression after its declarations, on each device. A kernel of ours computes them.
pub(super) fn evaluate(
    recipe: &Recipe,
    context: &Context,
    expressions: &[(&str, String)],
) -> Result<Vec<Vec<u32>>> {
    let line = |(index, (declarations, expression)): (usize, &(&str, String))| {
        format!("{declarations} clrt_values[{index}] = {expression};")
    };
    let lines = Vec::from_iter(expressions.iter().enumerate().map(line));
    let lines = lines.iter().map(String::as_str);
    let (name, text) = function(recipe, "__kernel", "__global unsigned *clrt_values", lines);
    let kernel = recipe.build_with(context, &text)?.kernel(&name)?;
    let on_device = |device: &Device| {
        let queue = Queue::new(context, device, CommandQueueProperties::empty())?;
        let values =
            Buffer::from_slice(context, MemFlags::READ_WRITE, &vec![0; expressions.len()])?;
        // SAFETY: the kernel takes this one buffer, and its one work-item writes a number for each expression.
        unsafe {
            kernel.set_arg(0, &values)?;
            queue.launch(&kernel, (), 1)?;
        }
        queue.read_all(&values)
    };
    recipe.devices.iter().map(on_device).collect()
}
