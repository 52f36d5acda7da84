//! `#[derive(Plain)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Member, Result};

use crate::attributes::Mistakes;
use crate::crate_path;
use crate::fields::{c_name, read_name};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return Err(Error::new(name.span(), "only a struct can derive `Plain`"));
    };
    if let Some(parameter) = input.generics.params.first() {
        return Err(Error::new_spanned(
            parameter,
            "the padding of a generic struct cannot be checked",
        ));
    }
    if !has_c_layout(input) {
        return Err(Error::new(name.span(), "a kernel needs C's layout: add `#[repr(C)]`"));
    }
    let mut mistakes = Mistakes::default();
    let krate = crate_path::runtime_in(&input.attrs, &mut mistakes);
    let describe = |(member, field): (Member, &Field)| {
        let given = read_name(field, &mut mistakes);
        let c_name = match &member {
            Member::Named(ident) => c_name(ident, given),
            Member::Unnamed(index) => given.map_or(index.index.to_string(), |name| name.value()),
        };
        let ty = &field.ty;
        quote!(#krate::data::Field {
            name: #c_name,
            offset: ::core::mem::offset_of!(#name, #member),
            layout: #krate::data::TypeLayout::new::<#ty>(),
        })
    };
    let fields: Vec<_> = data.fields.members().zip(&data.fields).map(describe).collect();
    let mistakes = mistakes.into_tokens();

    let (members, types) = (data.fields.members(), data.fields.iter().map(|field| &field.ty));
    let values: Vec<_> =
        (0..data.fields.len()).map(|index| format_ident!("field{index}")).collect();
    let opencl_type = match types.clone().collect::<Vec<_>>()[..] {
        [only] if is_transparent(input) => quote!(<#only as #krate::Plain>::OPENCL_TYPE),
        _ => quote!(#krate::data::OpenClType::Struct(&[#(#fields),*])),
    };
    let checks = types
        .clone()
        .zip(&values)
        .map(|(ty, value)| quote_spanned!(ty.span()=> is_plain::<#ty>(#value);));
    let padded =
        format!("`{name}` has padding: reorder its fields, or add fields that fill the gaps");
    // The pattern proves that these are the fields, whatever an attribute macro does to the struct later.
    Ok(quote! {
        #mistakes
        const _: fn(#name) = |#name { #(#members: #values),* }| {
            fn is_plain<T: #krate::Plain>(_: T) {}
            #(#checks)*
        };
        const _: () = ::core::assert!(
            ::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*,
            #padded
        );
        #[automatically_derived]
        unsafe impl #krate::Plain for #name {
            const OPENCL_TYPE: #krate::data::OpenClType = #opencl_type;
        }
    })
}

fn has_c_layout(input: &DeriveInput) -> bool {
    has_repr(input, "C") || is_transparent(input)
}

fn is_transparent(input: &DeriveInput) -> bool {
    has_repr(input, "transparent")
}

fn has_repr(input: &DeriveInput, word: &str) -> bool {
    let reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let lists = reprs.filter_map(|attribute| attribute.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.clone()).any(|token| token.to_string() == word)
}
