//! The constants under their C names.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use quote::quote;

use super::layout::Source;
use super::{Emitter, ident, tokens};
use crate::read::tables::QueryRow;
use crate::resolve::api::Layer;

impl Emitter<'_> {
    pub(super) fn constants_file(&self, layers: RangeInclusive<Layer>) -> Source {
        let mut rows: BTreeMap<&str, &QueryRow> = BTreeMap::new();
        for (_, constant) in
            self.api.model.constants().filter(|(_, constant)| constant.row.doc.is_some())
        {
            rows.entry(&constant.name).or_insert(&constant.row);
        }
        let mut source = Source::default();
        source.add(quote!(#![allow(non_upper_case_globals, clippy::approx_constant)]));
        source.add(quote! { #[allow(unused_imports)] use super::*; });
        let no_row = QueryRow::default();
        let constants =
            self.api.constants.iter().filter(|constant| layers.contains(&constant.layer)).map(
                |constant| {
                    let row = rows.get(constant.name.as_str()).copied().unwrap_or(&no_row);
                    let doc = self.constant_doc(&constant.name, &constant.origin, row, "");
                    let status = self.status(&constant.origin, false);
                    let target = (constant.needs_64_bits || constant.literal_32.is_some())
                        .then(|| quote!(#[cfg(target_pointer_width = "64")]));
                    let (name, ty, literal) =
                        (ident(&constant.name), tokens(&constant.ty), tokens(&constant.literal));
                    let narrow = constant.literal_32.as_deref().map(tokens).map(|literal| {
                        let target = quote!(#[cfg(target_pointer_width = "32")]);
                        quote!(#doc #status #target pub const #name: #ty = #literal;)
                    });
                    quote!(#doc #status #target pub const #name: #ty = #literal; #narrow)
                },
            );
        source.add(constants.collect());
        source
    }
}
