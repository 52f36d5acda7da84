//! What comes from the prototypes: `cl-runtime`'s function table and `cl-mock`'s dispatch table.

use proc_macro2::Literal;
use quote::quote;

use super::layout::Source;
use super::{Emitter, ident};
use crate::Version;
use crate::error::{Error, Result};
use crate::read::Headers;
use crate::read::declarations::CType;

const RUNTIME_FUNCTIONS: &str = include_str!("../../data/functions.txt");
/// `cl-runtime` serves no older driver, so what this version has needs no check.
const OLDEST_DRIVER: Version = Version::new(1, 1);

impl Emitter<'_> {
    pub(crate) fn function_table(&self, headers: &Headers) -> Result<Source> {
        let mut source = Source::default();
        source.add(quote!(#![allow(non_upper_case_globals, clippy::type_complexity)]));
        source.add(quote!(
            use core::ffi::c_void;
        ));
        source.add(quote!(
            use cl_query::*;
        ));
        source.add(quote!(
            use crate::loader::{Entry, NewerEntry, linked};
        ));
        for c_name in RUNTIME_FUNCTIONS.lines().filter(|line| !line.starts_with('#')) {
            let signature = headers.declarations.functions.get(c_name);
            let ty = signature.and_then(|signature| self.types.function(signature));
            let ty = ty.ok_or_else(|| {
                Error::new(format_args!("the headers have no usable prototype of {c_name}"))
            })?;
            let name = ident(c_name);
            source.add(match headers.guard_of(c_name).since.filter(|since| *since > OLDEST_DRIVER) {
                None => quote!(pub(crate) static #name: Entry<#ty> = Entry::new(#c_name, linked!(#name));),
                Some(since) => {
                    let [major, minor] = [since.major, since.minor].map(Literal::u8_unsuffixed);
                    quote! {
                        pub(crate) static #name: NewerEntry<#ty> =
                            NewerEntry::new(#c_name, linked!(#name, #major), OpenclVersion::new(#major, #minor));
                    }
                }
            });
        }
        Ok(source)
    }

    /// The slots of `cl_icd_dispatch` in order, each with a function of its signature that refuses.
    pub(crate) fn dispatch_table(&self, headers: &Headers) -> Result<Source> {
        let declarations = &headers.declarations;
        let dispatch = declarations.structs.get("cl_icd_dispatch");
        let dispatch =
            dispatch.ok_or_else(|| Error::new("the headers do not declare cl_icd_dispatch"))?;
        let mut slots = Vec::new();
        let mut refusals = Vec::new();
        for (c_name, _) in &dispatch.fields {
            let name = ident(c_name);
            let refusal = declarations.functions.get(c_name).and_then(|signature| {
                let parameters = signature.parameters.iter().map(|(name, ty)| {
                    let (name, ty) = (
                        ident(if name == "errcode_ret" { name } else { "_" }),
                        self.types.rust(ty)?,
                    );
                    Some(quote!(#name: #ty))
                });
                let parameters: Vec<_> = parameters.collect::<Option<_>>()?;
                let body = match &signature.result {
                    CType::Void => quote!(),
                    _ if signature.parameters.iter().any(|(name, _)| name == "errcode_ret") => {
                        quote!(no_object(errcode_ret))
                    }
                    CType::Named(name) if name == "cl_int" => quote!(REFUSED),
                    _ => quote!(core::ptr::null_mut()),
                };
                let result = self.types.rust(&signature.result).into_iter();
                Some(quote!(extern "system" fn #name(#(#parameters),*) #(-> #result)* { #body }))
            });
            let address = if refusal.is_some() {
                quote!(#name as *const ())
            } else {
                quote!(core::ptr::null())
            };
            slots.push(quote!((#c_name, #address)));
            refusals.extend(refusal);
        }
        let mut source = Source::default();
        source
            .add(quote!(#![allow(non_snake_case)]))
            .add(quote!(
                use core::ffi::c_void;
            ))
            .add(quote!(
                use cl_query::*;
            ));
        source.add(quote!(
            use crate::dispatch::{REFUSED, no_object};
        ));
        source.add(quote!(pub(crate) const SLOTS: &[(&str, *const ())] = &[#(#slots),*];));
        for refusal in refusals {
            source.add(refusal);
        }
        Ok(source)
    }
}
