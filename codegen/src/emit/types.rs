//! The `cl_*` aliases and the plain structs.

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, docs, ident};
use crate::model::Repr;
use crate::read::Headers;
use crate::read::declarations::{CType, Declarations, Signature};

/// The typedefs that have a Rust form. Vectors, unions and function types have none.
pub(crate) struct Types<'a> {
    headers: &'a Headers,
    /// Whether each is provisional.
    emitted: BTreeMap<&'a str, bool>,
}

impl<'a> Types<'a> {
    pub(crate) fn new(headers: &'a Headers, beta: bool) -> Self {
        let declarations = &headers.declarations;
        let mut types = Self { headers, emitted: BTreeMap::new() };
        let mut waiting: Vec<(&str, bool)> =
            (declarations.typedefs.keys().chain(declarations.structs.keys()))
                .filter(|name| {
                    name.starts_with("cl_") && !name.starts_with("cl_api_") && !name.contains("__")
                })
                .map(|name| (name.as_str(), headers.guard_of(name).beta))
                .filter(|(_, is_beta)| beta || !is_beta)
                .collect();
        // A type has a Rust form once all that it is made of has.
        loop {
            let (ready, rest): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|(name, _)| types.is_expressible(name));
            if ready.is_empty() {
                return types;
            }
            types.emitted.extend(ready);
            waiting = rest;
        }
    }

    pub(crate) fn declarations(&self) -> &'a Declarations {
        &self.headers.declarations
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.emitted.contains_key(name)
    }

    pub(crate) fn is_handle(&self, name: &str) -> bool {
        let target = self
            .declarations()
            .chain(name)
            .last()
            .and_then(|last| self.declarations().typedefs.get(last));
        self.contains(name) && matches!(target, Some(CType::Pointer { .. }))
    }

    pub(crate) fn is_struct(&self, name: &str) -> bool {
        self.contains(name)
            && self
                .declarations()
                .chain(name)
                .any(|link| self.declarations().structs.contains_key(link))
    }

    /// The aliases that are not provisional, with their targets.
    pub(crate) fn stable_aliases(&self) -> impl Iterator<Item = (&'a str, &'a CType)> {
        let stable = self.emitted.iter().filter(|(_, is_beta)| !**is_beta);
        stable
            .filter_map(|(name, _)| Some((*name, self.declarations().typedefs.get(*name)?)))
            .filter(|(_, target)| matches!(target, CType::Named(_) | CType::Pointer { .. }))
    }

    fn is_expressible(&self, name: &str) -> bool {
        let is_data = |ty: &CType| !matches!(ty, CType::Function(_)) && self.rust(ty).is_some();
        match self.declarations().structs.get(name) {
            Some(body) => body.is_plain && body.fields.iter().all(|(_, ty)| is_data(ty)),
            None => self.declarations().typedefs.get(name).is_some_and(is_data),
        }
    }

    /// The Rust form of a type. A pointer to what has none becomes a pointer to `c_void`.
    pub(crate) fn rust(&self, ty: &CType) -> Option<TokenStream> {
        Some(match ty {
            CType::Void => return None,
            CType::Named(name) => match name.as_str() {
                "c_char" | "c_long" | "c_ulong" => {
                    let name = ident(name);
                    quote!(core::ffi::#name)
                }
                _ if self.contains(name) || matches!(name.as_str(), "f32" | "f64") => {
                    let name = ident(name);
                    quote!(#name)
                }
                _ if name.starts_with("cl_") => return None,
                _ => {
                    let name = ident(Repr::of(name, self.declarations())?.name());
                    quote!(#name)
                }
            },
            CType::Pointer { to, is_const } => {
                let to = self.rust(to).unwrap_or(quote!(c_void));
                if *is_const { quote!(*const #to) } else { quote!(*mut #to) }
            }
            CType::Array(element, length) => {
                let (element, length) = (self.rust(element)?, Literal::usize_unsuffixed(*length));
                quote!([#element; #length])
            }
            CType::Function(signature) => {
                let function = self.function(signature)?;
                quote!(Option<#function>)
            }
        })
    }

    /// `system` is the convention that `CL_API_CALL` and `CL_CALLBACK` stand for on every target.
    pub(crate) fn function(&self, signature: &Signature) -> Option<TokenStream> {
        let parameters = signature.parameters.iter().map(|(name, ty)| {
            let (name, ty) = ((!name.is_empty()).then(|| ident(name)).into_iter(), self.rust(ty)?);
            Some(quote!(#(#name:)* #ty))
        });
        let parameters: Vec<_> = parameters.collect::<Option<_>>()?;
        let result = self.rust(&signature.result).into_iter();
        Some(quote!(unsafe extern "system" fn(#(#parameters),*) #(-> #result)*))
    }
}

impl Emitter<'_> {
    pub(super) fn types_file(&self) -> Source {
        let declarations = self.types.declarations();
        let mut source = Source::default();
        source.add(quote!(#![allow(non_camel_case_types, non_snake_case)])).add(quote!(
            use core::ffi::c_void;
        ));
        for (&c_name, &is_beta) in &self.types.emitted {
            let (doc, gate, name) = (docs::same_name(c_name), self.gate(is_beta), ident(c_name));
            if let Some(body) = declarations.structs.get(c_name) {
                let fields = body.fields.iter().map(|(name, ty)| {
                    let doc =
                        docs::doc(&[&format!("The C field `{}`.", name.trim_end_matches('_'))]);
                    let (name, ty) = (ident(name), self.types.rust(ty));
                    quote!(#doc pub #name: #ty)
                });
                let decodes = self
                    .structs_decode
                    .then(|| quote!(#[derive(cl_query::FromInfo)] #[cl(crate = cl_query)]));
                source.add(quote! {
                    #doc #gate
                    #[derive(Clone, Copy, Debug, PartialEq)]
                    #decodes
                    #[repr(C)]
                    pub struct #name { #(#fields),* }
                });
            } else {
                let target =
                    declarations.typedefs.get(c_name).and_then(|target| self.types.rust(target));
                source.add(quote!(#doc #gate pub type #name = #target;));
            }
        }
        source
    }
}
