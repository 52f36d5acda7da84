//! `#[derive(Kernels)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Result};

use crate::attributes::{Mistakes, at};
use crate::crate_path;
use crate::fields::{c_name, named_fields, read_name};

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let mut mistakes = Mistakes::default();
    let krate = crate_path::runtime_in(&input.attrs, &mut mistakes);
    let (mut members, mut names, mut types) = (Vec::new(), Vec::new(), Vec::new());
    for (member, field) in named_fields(input, "Kernels")? {
        let ty = &field.ty;
        let as_member = at(ty.span(), &quote!(#krate::typed::Member));
        members.push(member);
        names.push(c_name(member, read_name(field, &mut mistakes)));
        types.push(quote_spanned!(ty.span()=> <#ty as #as_member>));
    }
    let (name, mistakes) = (&input.ident, mistakes.into_tokens());
    let (generics, own, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #mistakes
        #[automatically_derived]
        impl #generics #krate::typed::KernelSet for #name #own #bounds {
            fn unchecked(&self) -> ::std::vec::Vec<#krate::typed::Unchecked> {
                <[&[#krate::typed::Unchecked]]>::concat(&[#(#types::unchecked(&self.#members)),*])
            }

            fn wanted() -> ::std::vec::Vec<#krate::typed::Wanted<'static>> {
                ::std::vec![#(#types::wanted(#names)),*]
            }

            #[allow(unused_variables)]
            fn from_program(program: &#krate::Program) -> #krate::Result<Self> {
                ::core::result::Result::Ok(Self { #(#members: #types::from_program(program, #names)?),* })
            }
        }
    })
}
