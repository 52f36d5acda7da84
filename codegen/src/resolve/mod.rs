//! The third stage: chooses every Rust name and type, and refuses collisions.

pub(crate) mod api;
mod constants;
mod functions;
pub(crate) mod names;
mod results;
mod types;

use self::api::Api;
use crate::error::Result;
use crate::group::model::Model;
use crate::read::tables::Tables;

/// Where the generated code goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    /// This project's crates.
    Workspace,
    /// One crate or module that has all that the headers declare.
    StandAlone,
}

pub(crate) fn resolve(mut model: Model, tables: &Tables, home: Home) -> Result<Api> {
    let mut families = names::families(&model)?;
    let types = types::resolve(&mut model, &families);
    let (core_functions, function_tables) = functions::resolve(&mut model, tables);
    let constants = constants::resolve(&model, tables)?;
    let shortfalls = results::add_accessors(&mut families, &model, &types, tables, home)?;
    let rows = tables.extensions.iter();
    let links = rows.filter_map(|(name, row)| Some((name.clone(), row.specification.clone()?)));
    Ok(Api {
        model,
        families,
        constants,
        types,
        core_functions,
        tables: function_tables,
        links: links.collect(),
        shortfalls,
    })
}
