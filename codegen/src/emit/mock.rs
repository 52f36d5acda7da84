//! The prototypes from which `cl-mock` makes its handlers and entry points.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, Files, ident, tokens};
use crate::error::Result;
use crate::read::declarations::DISPATCH_TABLE;
use crate::resolve::api::{Failure, Function, Shape};

/// Without `errcode_ret`, which the entry point fills from the handler's outcome.
fn handler_parameters(function: &Function) -> (Vec<Ident>, Vec<TokenStream>) {
    let parameters = match (function.failure, function.parameters.split_last()) {
        (Failure::StoresStatus, Some((_, others))) => others,
        _ => &function.parameters[..],
    };
    parameters.iter().map(|(name, ty)| (ident(name), tokens(ty))).unzip()
}

impl Emitter<'_> {
    pub(crate) fn mock_files(&self) -> Result<Files> {
        Ok(Files::from([
            ("mod.rs".into(), self.mock_root().text()?),
            ("handlers.rs".into(), self.mock_handlers().text()?),
            ("entry_points.rs".into(), self.mock_entry_points().text()?),
        ]))
    }

    fn mock_root(&self) -> Source {
        let mut source = Source::default();
        source.add(quote! { mod entry_points; pub(crate) mod handlers; });
        source.add(quote! { use core::ffi::c_void; }).add(quote! { use cl_api::*; });
        // Turning `beta` on for these would change the enums of every program that is tested with the mock.
        for (name, item) in self.api.types.iter().filter(|(_, item)| item.origin.beta) {
            let mut types = self.api.functions().flat_map(|function| &function.parameters);
            if let (Shape::Alias(target), true) =
                (&item.shape, types.any(|(_, ty)| ty.ends_with(name)))
            {
                let (name, target) = (ident(name), tokens(target));
                source.add(quote!(type #name = #target;));
            }
        }
        source
    }

    fn mock_handlers(&self) -> Source {
        let fields = self.api.functions().map(|function| {
            let (name, (_, types)) = (ident(&function.name), handler_parameters(function));
            let value = function.result.as_deref().filter(|_| function.failure != Failure::ReturnsStatus);
            let value = value.map(tokens).into_iter();
            quote!(pub #name: Option<unsafe fn(&'static Driver #(, #types)*) -> Outcome #(<#value>)*>)
        });
        let (texts, names): (Vec<_>, Vec<_>) =
            self.api.functions().map(|function| (&function.name, ident(&function.name))).unzip();
        let mut source = Source::default();
        source
            .add(quote! { use super::*; use crate::driver::Driver; use crate::outcome::Outcome; });
        source.add(quote! {
            /// What each function does. A handler may trust its pointers as far as the specification lets a driver.
            #[derive(Default)]
            pub(crate) struct Handlers { #(#fields),* }
        });
        source.add(quote! {
            impl Handlers {
                pub(crate) fn has(&self, name: &str) -> bool {
                    match name { #(#texts => self.#names.is_some(),)* _ => false }
                }
            }
        });
        source
    }

    fn mock_entry_points(&self) -> Source {
        let prototypes = self.api.functions().map(|function| {
            let (name, is_core) = (ident(&function.name), function.origin.since.is_some());
            let finish = match function.failure {
                Failure::ReturnsStatus => quote!(returns),
                Failure::StoresStatus => quote!(stores, errcode_ret),
                _ => quote!(silent),
            };
            let (names, types) = handler_parameters(function);
            let result = function.result.as_deref().map(tokens).into_iter();
            quote!(#[exported(#is_core)] #[finish(#finish)] fn #name(#(#names: #types),*) #(-> #result)*;)
        });
        let slots = match self.api.types.get(DISPATCH_TABLE).map(|item| &item.shape) {
            Some(Shape::Record(table)) => table.fields.iter().map(|slot| &slot.name).collect(),
            _ => Vec::new(),
        };
        let slots = slots
            .into_iter()
            .filter(|slot| self.api.functions().any(|function| function.name == **slot));
        let slots = slots.map(|slot| ident(slot));

        let mut source = Source::default();
        source.add(quote! { use super::*; });
        source.add_in_macro("entry_points", quote!(extern "system" { #(#prototypes)* }));
        source.add(quote! {
            fn dispatch_table() -> cl_icd_dispatch {
                let mut table = cl_icd_dispatch::default();
                #(table.#slots = Some(#slots);)*
                table
            }
        });
        source
    }
}
