//! One flag set.

use proc_macro2::Literal;
use quote::quote;

use super::layout::Source;
use super::{Emitter, ident, integer};
use crate::resolve::api::Family;

impl Emitter<'_> {
    pub(super) fn flags_file(&self, family: &Family) -> Source {
        let name = ident(&family.rust);
        let raw = ident(&family.raw);
        let doc = self.family_doc(family);
        let flags = family.items().map(|member| {
            let attributes = self.member_attributes(family, member, "");
            let flag = ident(&member.rust);
            let value = if member.value > 0 && member.value.count_ones() == 1 {
                let bit = Literal::u32_unsuffixed(member.value.trailing_zeros());
                quote!(1 << #bit)
            } else {
                integer(member.value)
            };
            quote!(#attributes pub const #flag: Self = Self(#value);)
        });
        let mut source = Source::default();
        source.add(quote!(
            use super::*;
        ));
        source.add_in_macro(
            "c_flags",
            quote!(#doc pub struct #name(#raw); impl #name { #(#flags)* }),
        );
        source
    }
}
