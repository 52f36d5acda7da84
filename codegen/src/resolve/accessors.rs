//! The accessor of each query.

use std::collections::BTreeMap;

use super::api::{Accessor, Family, Home, Member, ResultStruct, TypeItem};
use super::identifiers::snake_case;
use super::results::ResultTypes;
use crate::error::{Error, Result};
use crate::group::model::{Constant, Model};
use crate::read::tables::{Form, Kind, QueryRow, Tables};
use crate::text::is_identifier;

const BYTES: &str = "Vec<u8>";
/// The decoders that follow pointers, each with the only groups and keys that `cl-query` allows it for.
const POINTER_DECODERS: [(&str, &[(&str, i128)]); 2] = [
    ("Binaries", &[("cl_program_info", 0x1166)]),
    ("StringPointers", &[("cl_device_info", 0x12B9), ("cl_device_info", 0x12BA)]),
];

/// Returns the structs that the accessors need, and a message for each query whose accessor is less than it should be.
pub(super) fn add(
    families: &mut [Family],
    model: &Model,
    types: &BTreeMap<String, TypeItem>,
    tables: &Tables,
    home: Home,
) -> Result<(BTreeMap<String, ResultStruct>, Vec<String>)> {
    let mut results = ResultTypes::new(families, model, types, tables, home);
    let mut shortfalls = Vec::new();
    let mut methods = BTreeMap::new();
    for family in families.iter_mut().filter(|family| family.kind == Kind::Query) {
        let object = family.row.object.clone().unwrap_or_else(|| family.group.clone());
        let prefix = snake_case(&family.with_role(""));
        for member in family.members.iter_mut().filter(|member| !member.is_repeat) {
            let Constant { name, origin, row, .. } = &member.constant;
            // A name that Rust reserves takes its object's name first: `Type` becomes `device_type`.
            let method = row.accessor.clone().unwrap_or_else(|| snake_case(&member.rust));
            let method = if is_identifier(&method) { method } else { format!("{prefix}_{method}") };
            // A method that two traits add to one object could not be called.
            if let Some(other) = methods.insert((object.clone(), method.clone()), name.clone()) {
                let message = format!(
                    "{name} and {other} would both have the method `{method}`; set `accessor` for one in a table"
                );
                return Err(Error::at(&origin.location, message));
            }
            if !origin.is_built_in {
                member.accessor = accessor(member, method, &mut results, &mut shortfalls)?;
            }
        }
    }
    Ok((results.structs, shortfalls))
}

fn accessor(
    member: &Member,
    method: String,
    results: &mut ResultTypes<'_>,
    shortfalls: &mut Vec<String>,
) -> Result<Option<Accessor>> {
    let Constant { name, origin, row, .. } = &member.constant;
    let location = &origin.location;
    let published = member.constant.published.as_ref().and_then(|it| it.result.as_deref());
    let resolved =
        match row.c_type.as_deref().map(|c_type| results.result(c_type.trim(), row, published)) {
            _ if row.form == Some(Form::Bytes) => Some((BYTES.to_owned(), None)),
            Some(Ok(resolved)) => Some(resolved),
            // Our rows serve every release, and headers that were edited still yield a crate.
            Some(Err(problem)) if row.is_built_in => {
                shortfalls.push(format!("{location}: {name} returns bytes, because {problem}"));
                None
            }
            Some(Err(problem)) => {
                return Err(Error::at(&row.location, format_args!("{name}: {problem}")));
            }
            None => {
                shortfalls.push(row_to_add(member, results.model));
                None
            }
        };
    if let Some((_, Some(decoder))) = &resolved
        && let Some((_, keys)) = POINTER_DECODERS.iter().find(|(own, _)| own == decoder)
        && !keys.contains(&(&member.group, member.value))
    {
        shortfalls.push(format!(
                "{location}: the accessor of {name} is skipped, because its answer is reached through pointers, which \
                 cl-query follows only for the queries whose rules it knows"
            ));
        return Ok(None);
    }
    let is_untyped = resolved.is_none();
    let (result, via) = resolved.unwrap_or((BYTES.to_owned(), None));
    Ok(Some(Accessor { name: method, result, via, input: input(row)?, is_untyped }))
}

/// The lock keeps whatever type a row states. So a row can be pasted only if the headers suggest its type.
fn row_to_add(Member { constant, group, .. }: &Member, model: &Model) -> String {
    let Constant { name, origin, .. } = constant;
    let own = name.to_lowercase();
    let (advice, c_type) = match model.types.get(&own) {
        Some(_) => (
            format!("if it returns one `{own}` and no array, add this row to a table"),
            format!("{own:?}"),
        ),
        None => (
            "add this row to a table, with the type that its specification states".to_owned(),
            "<TYPE>".to_owned(),
        ),
    };
    format!(
        "{}: {name} has no known type, so it returns bytes; {advice}:\n    [queries.{group}]\n    \
         {name} = {{ type = {c_type} }}",
        origin.location
    )
}

/// The type of the value that the query takes, if it takes one.
fn input(row: &QueryRow) -> Result<Option<&'static str>> {
    match row.input.as_deref() {
        None => Ok(None),
        Some("size_t") => Ok(Some("usize")),
        Some("size_t[]") => Ok(Some("&[usize]")),
        Some(other) => Err(Error::at(
            &row.location,
            format_args!("`input` is `size_t` or `size_t[]`, not `{other}`"),
        )),
    }
}
