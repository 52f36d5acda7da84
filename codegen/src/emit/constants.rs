//! The constants that belong to no enum or flag set. They keep their C names.

use quote::quote;

use super::layout::Source;
use super::{Emitter, docs, ident, integer};
use crate::error::{Error, Result};
use crate::model::Repr;
use crate::name::Plain;

impl Emitter<'_> {
    pub(super) fn constants_file(&self) -> Result<Source> {
        let mut source = Source::default();
        source.add(quote!(#![allow(non_upper_case_globals)])).add(quote!(
            use super::*;
        ));
        for Plain { group, constant } in &self.api.plain {
            let (repr, ty) = match (self.tables.constants.get(&constant.name), group.repr) {
                (None, Some(repr)) => (repr, self.raw_type(group, repr)),
                (None, None) => with_type(Repr::fitting(constant.value)),
                (Some((c_type, place)), _) => {
                    with_type(Repr::of(c_type, self.types.declarations()).ok_or_else(|| {
                        Error::at(place, format_args!("`{c_type}` is not an integer type"))
                    })?)
                }
            };
            let value = repr.convert(constant.value);
            let (literal, target) = match repr {
                Repr::Usize if value == u64::MAX.into() => (quote!(usize::MAX), None),
                Repr::Usize | Repr::Isize if i32::try_from(value).is_err() => {
                    (integer(value), Some(quote!(#[cfg(target_pointer_width = "64")])))
                }
                _ => (integer(value), None),
            };
            let (doc, status) = (docs::constant(constant, ""), self.status(constant, false));
            let name = ident(&constant.name);
            source.add(quote!(#doc #status #target pub const #name: #ty = #literal;));
        }
        Ok(source)
    }
}

fn with_type(repr: Repr) -> (Repr, proc_macro2::Ident) {
    (repr, ident(repr.name()))
}
