//! `#[derive(Arguments)]`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, GenericParam, Lifetime, LitStr, Result};

use crate::attributes::{Mistakes, set, set_once};
use crate::crate_path;
use crate::fields::{c_name, named_fields};

/// Nested pairs. They are balanced, so that a long list stays inside the compiler's recursion limit.
fn pairs(items: &[TokenStream]) -> TokenStream {
    match items {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let (first, second) = items.split_at(items.len() / 2);
            let (first, second) = (pairs(first), pairs(second));
            quote!((#first, #second))
        }
    }
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let fields = named_fields(input, "Arguments")?;
    if let Some(second) = input.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(second, "all of a launch's arguments share one lifetime"));
    }
    let mut mistakes = Mistakes::default();
    let krate = crate_path::runtime_in(&input.attrs, &mut mistakes);

    let (mut parameters, mut names, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (member, field) in fields {
        let (mut name, mut c_type): (Option<LitStr>, Option<LitStr>) = (None, None);
        let (mut is_read_only, mut is_write_only) = (false, false);
        let known = ["name", "c_type", "read_only", "write_only"];
        mistakes.read_settings(&field.attrs, &known, &mut |key, setting| match key {
            "name" => set_once(&mut name, setting),
            "c_type" => set_once(&mut c_type, setting),
            _ if is_read_only || is_write_only => Err(setting.error("an argument has one access")),
            "read_only" => set(&mut is_read_only),
            _ => set(&mut is_write_only),
        });
        let ty = &field.ty;
        let passed = crate::attributes::at(ty.span(), &quote!(#krate::typed::Passed));
        let parameter = quote_spanned!(ty.span()=> <#ty as #passed>::Parameter);
        parameters.push(match (is_read_only, is_write_only) {
            (true, _) => quote!(#krate::typed::ReadOnly<#parameter>),
            (_, true) => quote!(#krate::typed::WriteOnly<#parameter>),
            _ => parameter,
        });
        let name = c_name(member, name);
        names.push(match c_type {
            Some(c_type) => quote!((#name, ::core::option::Option::Some(#c_type))),
            None => quote!((#name, ::core::option::Option::None)),
        });
        values.push(quote!(arguments.#member));
    }

    let launch = Lifetime::new("'__launch", Span::call_site());
    let arguments = input.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(_) => quote!(#launch),
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
    });
    let (name, len, mistakes) = (&input.ident, names.len(), mistakes.into_tokens());
    let (parameters, values) = (pairs(&parameters), pairs(&values));
    let (generics, own, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #mistakes
        #[automatically_derived]
        impl #generics #krate::typed::Signature for #name #own #bounds {
            type Arguments<#launch> = #name<#(#arguments),*>;
            type List = #krate::typed::List<#parameters, #len>;
            const NAMES: &'static [(&'static str, ::core::option::Option<&'static str>)] = &[#(#names),*];

            #[inline(always)]
            #[allow(unused_variables)]
            fn list(arguments: Self::Arguments<'_>) -> #krate::typed::Values<'_, Self> {
                #values
            }
        }
    })
}
