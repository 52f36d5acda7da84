//! The struct that an accessor returns for a C struct or union, with typed fields.

use super::api::{ResultField, ResultStruct};
use super::names::{is_taken_at_root, lower_case_name, type_name};
use super::results::Resolver;
use crate::read::c_type::CType;
use crate::read::declarations::Definition;
use crate::text::is_identifier;

impl Resolver<'_> {
    /// The Rust type for the vector, struct or union `c_name`, or `None` if it is none of these.
    pub(super) fn aggregate(&mut self, c_name: &str) -> Result<Option<String>, String> {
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
