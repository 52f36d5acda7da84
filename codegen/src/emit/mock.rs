//! The prototypes from which `cl-mock` makes its entry points.

use quote::quote;

use super::layout::Source;
use super::{Emitter, ident, tokens};
use crate::error::Result;
use crate::read::declarations::DISPATCH_TABLE;
use crate::resolve::api::{Failure, Shape};

impl Emitter<'_> {
    pub(crate) fn mock_file(&self) -> Result<String> {
        let functions: Vec<_> = self.api.functions().collect();
        let prototypes = functions.iter().map(|function| {
            let (name, is_core) = (ident(&function.name), function.origin.since.is_some());
            let result = function.result.as_deref().map(tokens);
            let value = result.clone().unwrap_or(quote!(()));
            let (finish, parameters) = match (function.failure, function.parameters.split_last()) {
                (Failure::ReturnsStatus, _) => (quote!(returns, ()), &function.parameters[..]),
                (Failure::StoresStatus, Some((_, others))) => (quote!(stores, #value, errcode_ret), others),
                _ => (quote!(silent, #value), &function.parameters[..]),
            };
            let (names, types): (Vec<_>, Vec<_>) = parameters.iter().map(|(name, ty)| (ident(name), tokens(ty))).unzip();
            let result = result.into_iter();
            quote!(#[exported(#is_core)] #[finish(#finish)] fn #name(#(#names: #types),*) #(-> #result)*;)
        });
        let slots = match self.api.types.get(DISPATCH_TABLE).map(|item| &item.shape) {
            Some(Shape::Record(table)) => table.fields.iter().map(|slot| &slot.name).collect(),
            _ => Vec::new(),
        };
        let slots = slots
            .into_iter()
            .filter(|slot| functions.iter().any(|function| function.name == **slot));
        let slots = slots.map(|slot| ident(slot));

        let mut source = Source::default();
        source.add(quote! { use core::ffi::c_void; }).add(quote! { use cl_api::*; });
        // Turning `beta` on for these would change the enums of every program that is tested with the mock.
        for (name, item) in self.api.types.iter().filter(|(_, item)| item.origin.beta) {
            let mut types = functions.iter().flat_map(|function| &function.parameters);
            if let (Shape::Alias(target), true) =
                (&item.shape, types.any(|(_, ty)| ty.ends_with(name)))
            {
                let (name, target) = (ident(name), tokens(target));
                source.add(quote!(type #name = #target;));
            }
        }
        source.add_in_macro("entry_points", quote!(extern "system" { #(#prototypes)* }));
        source.add(quote! {
            pub(crate) fn dispatch_table() -> cl_icd_dispatch {
                let mut table = cl_icd_dispatch::default();
                #(table.#slots = Some(#slots);)*
                table
            }
        });
        source.text()
    }
}
