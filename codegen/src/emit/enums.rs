//! One enum: its variants, its aliases and its table of names.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, ident, integer};
use crate::read::repr::Repr;
use crate::read::tables::Kind;
use crate::resolve::api::{Family, Member};
use crate::version::Version;

impl Emitter<'_> {
    pub(super) fn enum_file(&self, family: &Family) -> Source {
        let name = ident(&family.rust);
        let repr = ident(family.repr.name());
        let doc = self.family_doc(family);
        let variants =
            family.members.iter().filter(|member| member.variant.is_none()).map(|member| {
                let attributes = self.member_attributes(family, member, "");
                let (variant, value) = (ident(&member.rust), integer(member.value));
                quote!(#attributes #variant = #value)
            });
        let payload = if family.repr == Repr::U32 {
            quote!(Unnamed<#name>)
        } else {
            quote!(Unnamed<#name, #repr>)
        };
        let unused = integer(family.unused);
        let aliases: Vec<_> =
            family.items().flat_map(|member| self.aliases(family, member)).collect();

        let mut source = Source::default();
        source.add(quote!(
            use super::*;
        ));
        source.add_in_macro(
            "c_enum",
            quote! {
                #doc
                #[repr(#repr)]
                pub enum #name { #(#variants,)* Unknown(#payload) = #unused }
            },
        );
        if !aliases.is_empty() {
            source.add(quote!(#[allow(non_upper_case_globals)] impl #name { #(#aliases)* }));
        }
        match family.kind {
            Kind::Query | Kind::Setting => source.add(quote!(key_facts!(#name);)),
            Kind::Status => source.add(quote!(impl core::error::Error for #name {})),
            _ => &mut source,
        };
        source.add(self.features.gated_call("num-traits", quote!(from_primitive!(#name, #repr);)));
        source.add(self.name_table(family));
        source
    }

    fn aliases(&self, family: &Family, member: &Member) -> Vec<TokenStream> {
        let variant = member.variant.as_ref().unwrap_or(&member.rust);
        let attributes = self.member_attributes(
            family,
            member,
            &format!("Another name for [`Self::{variant}`]."),
        );
        let variant = ident(variant);
        let names = member
            .variant
            .as_ref()
            .map(|_| &member.rust)
            .into_iter()
            .chain(&member.constant.row.alias);
        names
            .map(|name| ident(name))
            .map(|name| quote!(#attributes pub const #name: Self = Self::#variant;))
            .collect()
    }

    /// Sorted by value for a binary search. A value prints as its first name, so removed ones go last.
    fn name_table(&self, family: &Family) -> TokenStream {
        let mut members: Vec<_> = family.members.iter().collect();
        members.sort_by_key(|member| (member.value, member.constant.origin.removed));
        let rows = members.into_iter().map(|member| {
            let (constant, row) = (&member.constant, &member.constant.row);
            let (name, value) = (&constant.name, integer(member.value));
            let text = |setter: &str, text: &Option<String>| {
                let setter = ident(setter);
                text.as_ref().map(|text| quote!(.#setter(#text)))
            };
            let version = |setter: &str, version: Option<Version>| {
                let setter = ident(setter);
                let numbers = version
                    .map(|version| [version.major, version.minor].map(Literal::u8_unsuffixed));
                numbers.map(|[major, minor]| quote!(.#setter(#major, #minor)))
            };
            let facts = [
                text("returns", &row.c_type),
                version("since", constant.origin.since),
                version("deprecated", row.deprecated),
                text("extension", &constant.origin.extension),
                row.extension_version.map(|numbers| {
                    let [major, minor, patch] = numbers.map(Literal::u16_unsuffixed);
                    quote!(.extension_version(#major, #minor, #patch))
                }),
                text("unit", &row.unit),
                text("topic", &row.topic),
                // Drivers implement different revisions of a provisional extension.
                (row.optional || constant.origin.beta && family.kind.is_key())
                    .then(|| quote!(.optional())),
            ];
            let gate = self.gate(constant.origin.beta && !family.is_beta());
            quote!(#gate Name::new(#name, #value) #(#facts)*)
        });
        quote!(const NAMES: &[Name] = &[#(#rows),*];)
    }
}
