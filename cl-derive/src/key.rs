//! `#[derive(InfoKey)]`: key types of the user's own.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Data, DeriveInput, Fields, LitStr, Path, Result};

use crate::attributes::{Mistakes, set_once};
use crate::crate_path;

enum Group {
    Existing(Path),
    /// The C type of a new group's keys.
    New(LitStr),
}

impl Parse for Group {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(LitStr) {
            input.parse().map(Self::New)
        } else {
            input.parse().map(Self::Existing)
        }
    }
}

pub(crate) fn derive(input: &DeriveInput, mistakes: &mut Mistakes) -> TokenStream {
    let (mut group, mut krate) = (None, None);
    mistakes.read_settings(&input.attrs, &["group", "crate"], &mut |name, setting| match name {
        "group" => set_once(&mut group, setting),
        _ => set_once(&mut krate, setting),
    });
    let (name, visibility, support) = (&input.ident, &input.vis, crate_path::support(krate));
    let raw = match &input.data {
        Data::Enum(data)
            if data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit)) =>
        {
            quote!(self as u32)
        }
        Data::Struct(data) if matches!(&data.fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1) =>
        {
            quote!(self.0)
        }
        _ => {
            mistakes
                .at(name.span(), "a key type is an enum without fields, or a newtype around `u32`");
            quote!(0)
        }
    };
    let group = group.unwrap_or_else(|| {
        let message = "name the group, as in `#[cl(group = DeviceInfo)]` or `#[cl(group = \"cl_widget_info\")]`";
        mistakes.at(name.span(), message);
        Group::New(LitStr::new("", name.span()))
    });
    let (group, own_group) = match group {
        Group::Existing(group) => (quote!(#group), None),
        Group::New(c_type) => (
            quote!(Self),
            Some(
                quote!(impl #support::InfoGroup for #name { const C_TYPE: &'static str = #c_type; }),
            ),
        ),
    };
    quote! {
        impl #name {
            /// The key's number.
            #visibility const fn raw(self) -> u32 {
                #raw
            }
        }

        impl #support::InfoKey for #name {
            type Group = #group;

            fn raw(self) -> u32 {
                Self::raw(self)
            }
        }

        #own_group
    }
}
