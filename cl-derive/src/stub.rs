//! What a derive still declares after an error, so that the type's users add no errors of their own.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parse;
use syn::{Attribute, Data, DeriveInput, Fields, Ident, Path, Type};

use crate::attributes::support_path;
use crate::names::accessor_name;

/// The value of each `name = value` that makes sense, whatever else the attributes hold.
fn values<T: Parse>(attributes: &[Attribute], name: &str) -> Vec<T> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("cl"));
    let mut found = Vec::new();
    for list in lists.filter_map(|attribute| attribute.meta.require_list().ok()) {
        let tokens: Vec<TokenTree> = list.tokens.clone().into_iter().collect();
        for setting in tokens.split(|token| token.to_string() == ",") {
            if let [own, _, value @ ..] = setting
                && own.to_string() == name
            {
                let value = value.iter().take_while(|token| token.to_string() != "as");
                found.extend(syn::parse2(value.cloned().collect()));
            }
        }
    }
    found
}

fn support(input: &DeriveInput) -> TokenStream {
    support_path(values(&input.attrs, "crate").pop())
}

pub(crate) fn cl_info(input: &DeriveInput) -> TokenStream {
    let (name, visibility, support) = (&input.ident, &input.vis, support(input));
    let Data::Enum(data) = &input.data else {
        return quote!(#[allow(dead_code)] impl #name {
            #visibility fn query<O: ?Sized>(_: &O) -> #support::Result<Self> { loop {} }
        });
    };
    let key = values::<Path>(&input.attrs, "key").pop().unwrap_or_else(|| name.clone().into());
    let (mut methods, mut taken) = (TokenStream::new(), Vec::new());
    for variant in &data.variants {
        let ty = match &variant.fields {
            Fields::Unnamed(fields) => fields.unnamed.first().map(|field| &field.ty),
            _ => None,
        };
        let (ty, input) =
            (ty.map_or(quote!(()), |ty| quote!(#ty)), values::<Type>(&variant.attrs, "input"));
        let own = values(&variant.attrs, "name")
            .pop()
            .unwrap_or_else(|| accessor_name(&variant.ident, &key));
        for method in values::<Ident>(&variant.attrs, "alias").into_iter().chain([own]) {
            if !taken.contains(&method) {
                methods.extend(
                    quote!(fn #method(&self #(, _: #input)*) -> #support::Result<#ty> { loop {} }),
                );
                taken.push(method);
            }
        }
    }
    let accessors = values::<Ident>(&input.attrs, "accessors").pop().into_iter();
    let has_own_display = quote!(#input).to_string().contains("no_display");
    let display = (!has_own_display).then(|| {
        quote!(impl ::core::fmt::Display for #name {
            fn fmt(&self, _: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { loop {} }
        })
    });
    quote! {
        #(#[allow(dead_code, missing_docs)] #visibility trait #accessors { #methods } impl<O: ?Sized> #accessors for O {})*
        #[allow(dead_code)]
        impl #name {
            #visibility fn query<O: ?Sized, K>(_: &O, _: K) -> #support::Result<Self> { loop {} }
        }
        impl #support::ToValue for #name { fn to_value(&self) -> #support::Value { loop {} } }
        #display
    }
}

pub(crate) fn from_info(input: &DeriveInput) -> TokenStream {
    let (name, support) = (&input.ident, support(input));
    quote! {
        impl #support::FromInfo for #name {
            const SIZE: #support::Size = #support::Size::Any;
            fn from_info(_: #support::Answer<'_>) -> ::core::result::Result<Self, #support::DecodeError> { loop {} }
        }
        impl #support::FixedSize for #name { const LAYOUT: #support::Layout = #support::Layout::of::<u8>(); }
        impl #support::ToValue for #name { fn to_value(&self) -> #support::Value { loop {} } }
    }
}

pub(crate) fn info_key(input: &DeriveInput) -> TokenStream {
    let (name, visibility, support) = (&input.ident, &input.vis, support(input));
    let group =
        values::<Path>(&input.attrs, "group").pop().map_or(quote!(Self), |group| quote!(#group));
    quote! {
        #[allow(dead_code)]
        impl #name { #visibility const fn raw(self) -> u32 { 0 } }
        impl #support::InfoKey for #name { type Group = #group; fn raw(self) -> u32 { loop {} } }
        impl #support::InfoGroup for #name { const C_TYPE: &'static str = ""; }
    }
}
