//! The third stage: chooses every Rust name and type, and refuses collisions.

mod accessors;
pub(crate) mod api;
mod constants;
mod functions;
pub(crate) mod identifiers;
pub(crate) mod kernels;
mod names;
mod results;
mod types;

use self::api::{Api, Home, Layer, TypeItem};
use crate::error::Result;
use crate::group::model::Model;
use crate::read::tables::Tables;

pub(crate) fn resolve(mut model: Model, tables: &Tables, home: Home) -> Result<Api> {
    let mut families = names::families(&model)?;
    let types = types::resolve(&mut model, &families);
    let (core_functions, function_tables) = functions::resolve(&mut model, tables);
    let constants = constants::resolve(&model, tables)?;
    let (results, shortfalls) = accessors::add(&mut families, &model, &types, tables, home)?;
    let rows = tables.extensions.iter();
    let links = rows.filter_map(|(name, row)| Some((name.clone(), row.specification.clone()?)));
    let mut api = Api {
        model,
        families,
        constants,
        types,
        results,
        core_functions,
        tables: function_tables,
        needs_c_api: false,
        links: links.collect(),
        shortfalls,
    };
    if home == Home::Extension {
        keep_additions(&mut api);
    }
    Ok(api)
}

/// The built-in items have been resolved too, so that no addition collides with one.
fn keep_additions(api: &mut Api) {
    for family in &mut api.families {
        family.members.retain(|member| !member.constant.origin.is_built_in && !member.is_repeat);
        names::choose_variants(family);
    }
    api.families.retain(|family| !family.members.is_empty());
    api.constants.retain(|constant| !constant.origin.is_built_in);
    let is_borrowed = |(name, item): (&String, &TypeItem)| {
        item.origin.is_built_in
            && item.layer == Layer::Enums
            && types::own_layer(name, &api.model) != Layer::Enums
    };
    api.needs_c_api = api.types.iter().any(is_borrowed);
    api.types.retain(|_, item| !item.origin.is_built_in);
    api.tables.push(functions::newer_core(std::mem::take(&mut api.core_functions)));
    for table in &mut api.tables {
        table.functions.retain(|function| !function.origin.is_built_in);
    }
    api.tables.retain(|table| !table.functions.is_empty());
}
