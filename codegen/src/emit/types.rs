//! The typedefs, structs and unions.

use std::ops::RangeInclusive;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, docs, ident, tokens};
use crate::resolve::api::Home;
use crate::resolve::api::{Layer, RustField, RustRecord, Shape};

impl Emitter<'_> {
    pub(super) fn types_file(&self, layers: RangeInclusive<Layer>) -> Source {
        let mut source = Source::default();
        source.add(quote!(#![allow(non_camel_case_types, non_snake_case)]));
        source.add(match self.home {
            Home::Extension => quote! { #[allow(unused_imports)] use super::*; },
            _ => quote! { use core::ffi::c_void; },
        });
        for (name, item) in self.api.types.iter().filter(|(_, item)| layers.contains(&item.layer)) {
            let doc = self.type_doc(name, &item.origin);
            let status = self.status(&item.origin, false);
            let gate = (item.layer == Layer::Extensions).then(|| self.features.gate("extensions"));
            let declaration = match &item.shape {
                Shape::Alias(target) => {
                    let (name, target) = (ident(name), tokens(target));
                    quote!(pub type #name = #target;)
                }
                Shape::Record(record) => self.record(name, record),
            };
            source.add(quote!(#doc #gate #status #declaration));
            if let Shape::Record(RustRecord { default: Some(fields), .. }) = &item.shape {
                let fields = fields.iter().map(|(name, zero)| {
                    let (name, zero) = (ident(name), tokens(zero));
                    quote!(#name: #zero)
                });
                let (name, beta) = (ident(name), self.gate(item.origin.beta));
                source.add(quote! {
                    #gate #beta
                    impl Default for #name { #[inline] fn default() -> Self { Self { #(#fields),* } } }
                });
            }
        }
        source
    }

    fn record(&self, name: &str, record: &RustRecord) -> TokenStream {
        let fields = record.fields.iter().map(|RustField { name, ty, c_name }| {
            let described = c_name.as_ref().map(|c_name| format!("The C field `{c_name}`."));
            let doc = docs::doc(&[described.as_deref().unwrap_or("For alignment only.")]);
            let (name, ty) = (ident(name), tokens(ty));
            quote!(#doc pub #name: #ty)
        });
        let (name, repr) = (ident(name), tokens(&record.repr));
        let derives = record.derives.iter().map(|name| ident(name));
        let decodes = record.is_plain && self.has_accessors && self.home == Home::StandAlone;
        let decodes = decodes.then(|| quote!(#[derive(cl_query::FromInfo)]));
        let may_grow = record.may_grow.then(|| quote!(#[non_exhaustive]));
        // The headers do not align their vectors under MSVC.
        let aligned = record.vector_align.map(Literal::usize_unsuffixed).into_iter();
        let keyword = if record.is_union { quote!(union) } else { quote!(struct) };
        quote! {
            #[derive(#(#derives),*)]
            #decodes
            #may_grow
            #[repr(#repr)]
            #(#[cfg_attr(not(target_env = "msvc"), repr(align(#aligned)))])*
            pub #keyword #name { #(#fields),* }
        }
    }
}
