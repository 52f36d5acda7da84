//! The accessor of each query: its name and its result type.

use std::collections::BTreeMap;

use super::Home;
use super::api::{Accessor, Family, Member, ResultStruct, Shape, TypeItem};
use super::names::snake_case;
use crate::error::{Error, Result};
use crate::group::model::{Constant, Model};
use crate::read::c_type::{CType, Scalar};
use crate::read::repr::Repr;
use crate::read::tables::{Form, Kind, QueryRow, Tables};
use crate::text::is_identifier;

const BYTES: &str = "Vec<u8>";
/// The decoders that follow pointers, each with the only groups and keys that `cl-query` allows it for.
const POINTER_DECODERS: [(&str, &[(&str, i128)]); 2] = [
    ("Binaries", &[("cl_program_info", 0x1166)]),
    ("StringPointers", &[("cl_device_info", 0x12B9), ("cl_device_info", 0x12BA)]),
];

/// A result type, and the decoder to go through.
type Resolved = (String, Option<String>);

/// Returns the structs that the accessors need, and a message for each query whose accessor is less than it should be.
pub(super) fn add_accessors(
    families: &mut [Family],
    model: &Model,
    types: &BTreeMap<String, TypeItem>,
    tables: &Tables,
    home: Home,
) -> Result<(BTreeMap<String, ResultStruct>, Vec<String>)> {
    let by_group = families.iter().flat_map(|family| {
        family
            .members
            .iter()
            .map(|member| (member.group.clone(), (family.rust.clone(), family.kind)))
    });
    let mut resolver = Resolver {
        families: by_group.collect(),
        model,
        types,
        tables,
        home,
        structs: BTreeMap::new(),
        shortfalls: Vec::new(),
    };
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
                member.accessor = resolver.accessor(member, method)?;
            }
        }
    }
    Ok((resolver.structs, resolver.shortfalls))
}

pub(super) struct Resolver<'a> {
    /// The Rust name and kind of each group.
    pub families: BTreeMap<String, (String, Kind)>,
    pub model: &'a Model,
    types: &'a BTreeMap<String, TypeItem>,
    tables: &'a Tables,
    home: Home,
    pub structs: BTreeMap<String, ResultStruct>,
    shortfalls: Vec<String>,
}

impl Resolver<'_> {
    fn accessor(&mut self, member: &Member, method: String) -> Result<Option<Accessor>> {
        let Constant { name, origin, row, .. } = &member.constant;
        let location = &origin.location;
        let resolved = match row.c_type.as_deref().map(|c_type| self.result(c_type.trim(), row)) {
            _ if row.form == Some(Form::Bytes) => Some((BYTES.to_owned(), None)),
            Some(Ok(resolved)) => Some(resolved),
            // Our rows serve every release, and headers that were edited still yield a crate.
            Some(Err(problem)) if row.is_built_in => {
                self.shortfalls
                    .push(format!("{location}: {name} returns bytes, because {problem}"));
                None
            }
            Some(Err(problem)) => {
                return Err(Error::at(&row.location, format_args!("{name}: {problem}")));
            }
            None => {
                self.shortfalls.push(format!(
                    "{location}: {name} has no known type, so it returns bytes; add its row to a table:\n    \
                     [queries.{}]\n    {name} = {{ type = \"cl_uint\", doc = \"What it returns.\" }}",
                    member.group
                ));
                None
            }
        };
        if let Some((_, Some(decoder))) = &resolved
            && let Some((_, keys)) = POINTER_DECODERS.iter().find(|(own, _)| own == decoder)
            && !keys.contains(&(&member.group, member.value))
        {
            self.shortfalls.push(format!(
                "{location}: the accessor of {name} is skipped, because its answer is reached through pointers, which \
                 cl-query follows only for the queries whose rules it knows"
            ));
            return Ok(None);
        }
        let is_untyped = resolved.is_none();
        let (result, via) = resolved.unwrap_or((BYTES.to_owned(), None));
        Ok(Some(Accessor { name: method, result, via, input: input(row)?, is_untyped }))
    }

    fn result(&mut self, c_type: &str, row: &QueryRow) -> std::result::Result<Resolved, String> {
        let direct = |result: &str| Ok((result.to_owned(), None));
        let via = |decoder: &str, result: &str| Ok((result.to_owned(), Some(decoder.to_owned())));
        let (element, length) =
            match c_type.strip_suffix(']').and_then(|array| array.split_once('[')) {
                Some((element, length)) => (element.trim(), Some(length.trim())),
                None => (c_type, None),
            };
        let (rust, is_property) = match (element.replace(" *", "*").as_str(), length, row.form) {
            ("char", Some(""), None) => return direct("String"),
            ("char", Some(""), Some(Form::Extensions)) => return direct("Extensions"),
            ("char", Some(""), Some(Form::SpaceSeparated)) => {
                return via("SpaceSeparated", "Vec<String>");
            }
            ("char", Some(""), Some(Form::SemicolonSeparated)) => {
                return via("SemicolonSeparated", "Vec<String>");
            }
            ("const char*", Some(""), None) => return via("StringPointers", "Vec<String>"),
            ("unsigned char*", Some(""), None) => return via("Binaries", "Vec<Option<Vec<u8>>>"),
            _ => self.element(row.values.as_deref().unwrap_or(element))?,
        };
        match (length, row.form) {
            (None, None) => direct(&rust),
            (None, Some(Form::Nullable)) if self.is_pointer(element) => {
                direct(&format!("Option<{rust}>"))
            }
            (Some(""), None) if !is_property => direct(&format!("Vec<{rust}>")),
            (Some(""), None | Some(Form::Properties)) => direct(&format!("PropertyList<{rust}>")),
            (Some(""), Some(Form::ZeroTerminated)) => {
                via(&format!("ZeroTerminated<{rust}>"), &format!("Vec<{rust}>"))
            }
            (Some(length), None) => {
                let length =
                    length.parse::<usize>().ok().filter(|length| (1..=4096).contains(length));
                let length = length.ok_or(format!("`{c_type}` needs a length from 1 to 4096"))?;
                direct(&format!("[{rust}; {length}]"))
            }
            _ => Err(format!("its `form` does not suit the type `{c_type}`")),
        }
    }

    fn is_pointer(&self, c_type: &str) -> bool {
        let c_type = self.tables.stand_in(c_type, &self.model.types);
        c_type.ends_with('*') || self.is_handle(c_type)
    }

    fn is_handle(&self, name: &str) -> bool {
        let (types, ty) = (&self.model.types, CType::Named(name.to_owned()));
        matches!(types.unalias(&ty), CType::Pointer { .. }) && !types.is_function_pointer(&ty)
    }

    /// The Rust type of one C value, and whether a list of it is a property list.
    pub(super) fn element(&mut self, c_type: &str) -> std::result::Result<(String, bool), String> {
        let (types, tables) = (&self.model.types, self.tables);
        let family = |name: &str| {
            self.families
                .get(name)
                .filter(|(_, kind)| !kind.is_key())
                .map(|(rust, kind)| (rust.clone(), *kind == Kind::Property))
        };
        let stand_in = tables.stand_in(c_type, types);
        if let Some(family) = family(c_type).or_else(|| family(stand_in)) {
            return Ok(family);
        }
        let base = types.base(stand_in);
        // Programs rely on a stand-alone crate returning a plain C struct as it is.
        let is_plain_struct = matches!(self.types.get(base), Some(TypeItem { shape: Shape::Record(record), .. }) if record.is_plain);
        let rust =
            if let Some(rich) = types.chain(stand_in).find_map(|link| tables.results.get(link)) {
                rich
            } else if stand_in.ends_with('*') {
                "*mut c_void"
            } else if self.is_handle(stand_in) || is_plain_struct && self.home == Home::StandAlone {
                stand_in
            } else if let Some(repr) = Repr::of(stand_in, types) {
                return Ok((repr.name().to_owned(), c_type.contains("_properties")));
            } else if let Some(aggregate) = self.aggregate(base)? {
                return Ok((aggregate, false));
            } else {
                match Scalar::named(base) {
                    Some(Scalar { c: "char" | "_Bool", .. }) => "u8",
                    Some(scalar) => scalar.rust,
                    _ if types.get(base).is_some() => {
                        return Err(format!("the type `{c_type}` cannot be a result"));
                    }
                    _ => {
                        return Err(format!(
                            "the type `{c_type}` is neither in the headers nor under `[types]`"
                        ));
                    }
                }
            };
        Ok((rust.to_owned(), false))
    }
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
