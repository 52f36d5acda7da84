//! Each constant under its C name, with the type that its use needs.

use std::collections::BTreeMap;

use super::api::{CConstant, Layer};
use crate::error::{Error, Result};
use crate::group::model::{Constant, Group, Macro, Model, Origin};
use crate::read::repr::{Repr, Value};
use crate::read::tables::{Kind, Tables};
use crate::text::integer_literal;

pub(super) fn resolve(model: &Model, tables: &Tables) -> Result<Vec<CConstant>> {
    // A name of several groups is a query's key if it can be: a property list takes that with `into`.
    let mut chosen: BTreeMap<&str, (&Group, &Constant)> = BTreeMap::new();
    let rank = |(group, constant): (&Group, &Constant)| {
        (!group.has_as_plain(constant), group.kind != Kind::Query, constant.origin.since.is_none())
    };
    for (group, constant) in model.constants() {
        let best = chosen.entry(&constant.name).or_insert((group, constant));
        if rank((group, constant)) < rank(*best) {
            *best = (group, constant);
        }
    }
    let grouped = chosen.into_values().map(|(group, constant)| {
        let layer = if group.has_as_plain(constant) { Layer::Enums } else { Layer::Functions };
        let repr = group.repr.unwrap_or(Repr::fitting(constant.value));
        // The enums' crate has published its plain constants with the group's own type or a bare integer.
        let aliases =
            [Some(&group.name), group.row.repr.as_ref().filter(|_| layer != Layer::Enums)];
        let is_usable = |alias: &&String| {
            model
                .type_origins
                .get(*alias)
                .is_some_and(|origin| !origin.beta || constant.origin.beta && layer != Layer::Enums)
        };
        let alias = aliases
            .into_iter()
            .flatten()
            .find(is_usable)
            .filter(|alias| Repr::of(alias, &model.types) == Some(repr));
        let typed = stated_type(&constant.name, model, tables)?
            .unwrap_or((repr, alias.map_or(repr.name(), String::as_str)));
        Ok(integer(&constant.name, constant.value, typed, &constant.origin, layer, model, tables))
    });
    let macros = model.macros.iter().map(|(name, item)| from_macro(name, item, model, tables));
    let mut constants = grouped.chain(macros).collect::<Result<Vec<_>>>()?;
    constants.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(constants)
}

/// The type that a table sets for the constant.
fn stated_type(name: &str, model: &Model, tables: &Tables) -> Result<Option<(Repr, &'static str)>> {
    let Some((c_type, location)) = tables.constants.get(name) else { return Ok(None) };
    let repr = Repr::of(c_type, &model.types);
    let repr =
        repr.ok_or_else(|| Error::at(location, format_args!("`{c_type}` is not an integer type")))?;
    Ok(Some((repr, repr.name())))
}

fn integer(
    name: &str,
    value: i128,
    (repr, ty): (Repr, &str),
    origin: &Origin,
    layer: Layer,
    model: &Model,
    tables: &Tables,
) -> CConstant {
    let repr = match (repr, model.types.model.pointer_size) {
        (Repr::Usize, 4) => Repr::U32,
        (Repr::Isize, 4) => Repr::I32,
        _ => repr,
    };
    let value = repr.convert(value);
    let is_all_ones = repr == Repr::Usize && value == u64::MAX.into();
    let literal_32 = tables.values_32.get(name).and_then(|&value| match repr {
        Repr::Usize => Some(integer_literal(Repr::U32.convert(value))),
        Repr::Isize => Some(integer_literal(Repr::I32.convert(value))),
        _ => None,
    });
    CConstant {
        name: name.to_owned(),
        ty: ty.to_owned(),
        literal: if is_all_ones { "usize::MAX".to_owned() } else { integer_literal(value) },
        needs_64_bits: matches!(repr, Repr::Usize | Repr::Isize)
            && !is_all_ones
            && literal_32.is_none()
            && i32::try_from(value).is_err(),
        literal_32,
        origin: origin.clone(),
        layer,
    }
}

fn from_macro(name: &str, item: &Macro, model: &Model, tables: &Tables) -> Result<CConstant> {
    let layer = if item.is_vendor_s { Layer::Enums } else { Layer::Functions };
    let (ty, literal) = match &item.value {
        Value::Integer(value, repr) => {
            let repr = if name.ends_with("_EXTENSION_VERSION") { Repr::U32 } else { *repr };
            let typed = stated_type(name, model, tables)?.unwrap_or((repr, repr.name()));
            return Ok(integer(name, *value, typed, &item.origin, layer, model, tables));
        }
        Value::Float(value) => ("f32", float_literal(format!("{value:?}"), "f32")),
        Value::Double(value) => ("f64", float_literal(format!("{value:?}"), "f64")),
        Value::Text(text) => ("&str", format!("{text:?}")),
    };
    let (name, ty, origin) = (name.to_owned(), ty.to_owned(), item.origin.clone());
    Ok(CConstant { name, ty, literal, literal_32: None, needs_64_bits: false, origin, layer })
}

fn float_literal(printed: String, ty: &str) -> String {
    match printed.as_str() {
        "inf" => format!("{ty}::INFINITY"),
        "-inf" => format!("{ty}::NEG_INFINITY"),
        "NaN" => format!("{ty}::NAN"),
        _ => printed,
    }
}
