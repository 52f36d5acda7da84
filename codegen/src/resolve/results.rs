//! The Rust type of a query's answer.

use std::collections::BTreeMap;

use super::api::{Family, Home, ResultField, ResultStruct, Shape, TypeItem};
use super::identifiers::{lower_case_name, type_name};
use super::names::is_taken_at_root;
use crate::group::model::Model;
use crate::read::c_type::{CType, Scalar};
use crate::read::declarations::Definition;
use crate::read::repr::Repr;
use crate::read::tables::{Form, Kind, QueryRow, Tables};
use crate::text::is_identifier;

/// A result type, and the decoder to go through.
type Resolved = (String, Option<String>);

pub(super) struct ResultTypes<'a> {
    /// The Rust name and kind of each group.
    families: BTreeMap<String, (String, Kind)>,
    pub model: &'a Model,
    types: &'a BTreeMap<String, TypeItem>,
    tables: &'a Tables,
    home: Home,
    /// Whether an integer with named values becomes their enum or flag set.
    uses_families: bool,
    /// The structs that the results so far need.
    pub structs: BTreeMap<String, ResultStruct>,
}

impl<'a> ResultTypes<'a> {
    pub(super) fn new(
        families: &[Family],
        model: &'a Model,
        types: &'a BTreeMap<String, TypeItem>,
        tables: &'a Tables,
        home: Home,
    ) -> Self {
        let by_group = families.iter().flat_map(|family| {
            family
                .members
                .iter()
                .map(|member| (member.group.clone(), (family.rust.clone(), family.kind)))
        });
        Self {
            families: by_group.collect(),
            model,
            types,
            tables,
            home,
            uses_families: true,
            structs: BTreeMap::new(),
        }
    }

    /// A `published` integer stays one when a later release names its values.
    pub(super) fn result(
        &mut self,
        c_type: &str,
        row: &QueryRow,
        published: Option<&str>,
    ) -> Result<Resolved, String> {
        let best = self.spell(c_type, row)?;
        if published.is_none_or(|published| published == best.0) {
            return Ok(best);
        }
        self.uses_families = false;
        let plain = self.spell(c_type, row);
        self.uses_families = true;
        Ok(plain.ok().filter(|(plain, _)| Some(plain.as_str()) == published).unwrap_or(best))
    }

    fn spell(&mut self, c_type: &str, row: &QueryRow) -> Result<Resolved, String> {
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
    fn element(&mut self, c_type: &str) -> Result<(String, bool), String> {
        let (types, tables) = (&self.model.types, self.tables);
        let family = |name: &str| {
            self.families
                .get(name)
                .filter(|(_, kind)| self.uses_families && !kind.is_key())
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

    /// The Rust type for the vector, struct or union `c_name`, or `None` if it is none of these.
    fn aggregate(&mut self, c_name: &str) -> Result<Option<String>, String> {
        let model = self.model;
        let (record, is_union) = match model.types.get(c_name) {
            Some(Definition::Struct(record)) => (record, false),
            Some(Definition::Union(record)) => (record, true),
            Some(Definition::Vector(array) | Definition::Alias(array @ CType::Array(..))) => {
                return self.field_type(array).map(Some);
            }
            _ => return Ok(None),
        };
        let name = type_name(c_name);
        if self.structs.get(&name).is_some_and(|known| known.c_name == c_name) {
            return Ok(Some(name));
        }
        let is_taken = self.structs.contains_key(&name)
            || self.families.values().any(|(family, _)| *family == name)
            || model.types.get(&name).is_some();
        if is_taken || !is_identifier(&name) || is_taken_at_root(&name, &[]) {
            return Err(format!(
                "`{c_name}` cannot be called `{name}`; set `form = \"bytes\"` for the query"
            ));
        }
        let mut fields = Vec::new();
        for field in &record.fields {
            // A vector becomes an array, which has lost its alignment.
            let mut element = model.types.unalias(&field.ty);
            while let CType::Array(inner, _) = element {
                element = model.types.unalias(&inner);
            }
            let is_vector = matches!(&element, CType::Named(name) if matches!(model.types.get(name), Some(Definition::Vector(_))));
            let own = model.types.layout(&element).filter(|_| is_vector).map(|layout| layout.align);
            let (name, ty) = (lower_case_name(&field.name), self.field_type(&field.ty)?);
            fields.push(ResultField { name, ty, align: field.align.or(own) });
        }
        let origin = model.type_origins.get(c_name).cloned().unwrap_or_default();
        let (c_name, packed, align) = (c_name.to_owned(), record.packed, record.align);
        self.structs
            .insert(name.clone(), ResultStruct { c_name, is_union, packed, align, fields, origin });
        Ok(Some(name))
    }

    fn field_type(&mut self, ty: &CType) -> Result<String, String> {
        Ok(match ty {
            CType::Array(element, length) if **element == CType::Named("char".to_owned()) => {
                format!("FixedText<{length}>")
            }
            CType::Array(element, length) => format!("[{}; {length}]", self.field_type(element)?),
            CType::Named(name) if !self.model.types.is_function_pointer(ty) => {
                self.element(name)?.0
            }
            _ => "*mut c_void".to_owned(),
        })
    }
}
