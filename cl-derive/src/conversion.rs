//! `via`, `with` and `each`: how an answer becomes a type of the user's.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Result, Token, Type};

use crate::attributes::{Mistakes, set, set_once};

#[derive(Default)]
pub(crate) struct Conversion {
    pub via: Option<Type>,
    with: Option<TokenStream>,
    each: bool,
}

impl Conversion {
    pub(crate) fn read(&mut self, name: &str, setting: &ParseNestedMeta<'_>) -> Result<()> {
        match name {
            "via" => set_once(&mut self.via, setting),
            "each" => set(&mut self.each),
            // A path or a closure. The compiler parses it, so this crate needs no parser of all Rust.
            _ => {
                let (value, mut function) = (setting.value()?, TokenStream::new());
                while !value.is_empty() && !value.peek(Token![,]) {
                    function.extend([value.parse::<proc_macro2::TokenTree>()?]);
                }
                self.with = Some(function);
                Ok(())
            }
        }
    }

    pub(crate) fn check(&self, owner: Span, mistakes: &mut Mistakes) {
        if self.via.is_none() && (self.with.is_some() || self.each) {
            mistakes.at(owner, "name the type to convert from, as in `#[cl(via = Vec<u32>)]`");
        }
    }

    /// A function that returns the codec of `ty`. Nothing else needs a type to be a result type, so a wrong
    /// one causes one error, at the type.
    pub(crate) fn codec(&self, ty: &TokenStream, support: &TokenStream) -> TokenStream {
        let Some(via) = &self.via else { return quote!(#support::codec::<#ty>) };
        let convert = if self.each { quote!(convert_each) } else { quote!(convert) };
        let try_into = crate::attributes::at(via.span(), &quote!(#support::try_into));
        let function = self.with.as_ref().unwrap_or(&try_into);
        let decode = quote_spanned!(via.span()=> |__answer| {
            #support::#convert::<_, #ty, _>(#support::codec::<#via>().decode(__answer), #function)
        });
        quote!((|| #support::codec::<#via>().with_decoder::<#ty>(#decode)))
    }
}
