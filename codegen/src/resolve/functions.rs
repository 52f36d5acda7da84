//! The Rust form of each function, and the table that it goes into.

use std::collections::BTreeMap;

use super::api::{Failure, Function, FunctionTable};
use super::types::{abi, spell_signature};
use crate::group::model::{self, Loss, Model};
use crate::read::c_type::CType;
use crate::read::declarations::Types;
use crate::read::tables::Tables;
use crate::text::is_identifier;
use crate::version::Revision;

/// The core functions and the extensions' tables. The others leave the model, and are listed as skipped.
pub(super) fn resolve(model: &mut Model, tables: &Tables) -> (Vec<Function>, Vec<FunctionTable>) {
    let mut by_extension: BTreeMap<Option<String>, Vec<Function>> = BTreeMap::new();
    for (name, declared) in model.functions.clone() {
        match function(&name, &declared, &model.types) {
            Ok(function) => {
                by_extension.entry(declared.origin.extension).or_default().push(function)
            }
            Err(reason) => {
                model.functions.remove(&name);
                model.skip(&name, reason, Loss::Function(declared.origin.location));
            }
        }
    }
    let core = by_extension.remove(&None).unwrap_or_default();
    let table = |(extension, functions): (Option<String>, _)| {
        Some(table(extension?, functions, model, tables))
    };
    (core, by_extension.into_iter().filter_map(table).collect())
}

fn function(name: &str, declared: &model::Function, types: &Types) -> Result<Function, String> {
    let model::Function { signature, deprecated, origin } = declared;
    if !is_identifier(name) || matches!(name, "load" | "load_with") {
        return Err("its name is taken in Rust".to_owned());
    }
    if origin.since.is_none() && origin.extension.is_none() {
        return Err(
            "it belongs to no extension; list it under `functions` of an extension in a table"
                .to_owned(),
        );
    }
    let (parameters, result) = spell_signature(signature, types)?;
    let is_status =
        |ty: &CType| matches!(ty, CType::Named(name) if name == "cl_int" || name == "int");
    let stores_status = signature.parameters.iter().any(|(name, ty)| {
        name == "errcode_ret"
            && matches!(ty, CType::Pointer { to, is_const: false } if is_status(to))
    });
    let failure = match (stores_status, is_status(&signature.result)) {
        (true, _) => Failure::StoresStatus,
        (false, true) => Failure::ReturnsStatus,
        (false, false) => Failure::Silent,
    };
    let (name, origin, deprecated) = (name.to_owned(), origin.clone(), *deprecated);
    Ok(Function { name, parameters, result, abi: abi(signature), failure, origin, deprecated })
}

fn table(
    extension: String,
    functions: Vec<Function>,
    model: &Model,
    tables: &Tables,
) -> FunctionTable {
    let row = tables.extensions.get(&extension).cloned().unwrap_or_default();
    let revision = model.extensions.get(&extension).and_then(|extension| extension.revision);
    // Headers that state no version predate every change of a signature.
    let has_it =
        |[first, last]: &[_; 2]| revision.is_none_or(|own| (*first..=*last).contains(&own));
    let run = row.signatures.iter().copied().find(has_it);
    let [first, last] = run
        .or(revision.map(|own| [own.min(Revision::FIRST_FINAL), own]))
        .map_or([None; 2], |run| run.map(Some));
    // A final extension keeps its signatures in all later versions.
    let (oldest, newest) = (first, last.filter(|last| *last < Revision::FIRST_FINAL));
    let beta = functions.iter().all(|function| function.origin.beta);
    FunctionTable {
        extension,
        is_core: false,
        beta,
        is_listed: !row.unlisted,
        oldest,
        newest,
        functions,
    }
}

pub(super) fn newer_core(functions: Vec<Function>) -> FunctionTable {
    let extension = "newer_core".to_owned();
    FunctionTable {
        extension,
        is_core: true,
        beta: false,
        is_listed: false,
        oldest: None,
        newest: None,
        functions,
    }
}
