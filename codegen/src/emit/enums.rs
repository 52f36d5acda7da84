//! One enum: its variants, its aliases and its table of names.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, ident, integer};
use crate::Version;
use crate::error::{Error, Result};
use crate::model::{Kind, Repr};
use crate::name::{Family, Member};

impl Emitter<'_> {
    pub(super) fn enum_file(&self, family: &Family<'_>) -> Result<Source> {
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
        let unused = integer(unused_discriminant(family)?);
        let aliases: Vec<_> =
            family.members.iter().flat_map(|member| self.aliases(family, member)).collect();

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
        match family.group.kind {
            Kind::Query | Kind::Setting => source.add(quote!(key_facts!(#name);)),
            Kind::Status => source.add(quote!(impl core::error::Error for #name {})),
            _ => &mut source,
        };
        source.add(self.name_table(family));
        Ok(source)
    }

    fn aliases(&self, family: &Family<'_>, member: &Member<'_>) -> Vec<TokenStream> {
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
    fn name_table(&self, family: &Family<'_>) -> TokenStream {
        let mut members: Vec<_> = family.members.iter().collect();
        members.sort_by_key(|member| (member.value, member.constant.removed));
        let rows = members.into_iter().map(|member| {
            let (constant, row) = (member.constant, &member.constant.row);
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
                version("since", constant.since),
                version("deprecated", row.deprecated),
                text("extension", &constant.extension),
                text("unit", &row.unit),
                text("topic", &row.topic),
                // Drivers implement different revisions of a provisional extension.
                (row.optional || constant.beta && family.group.kind.is_key())
                    .then(|| quote!(.optional())),
            ];
            let gate = self.gate(constant.beta && !family.is_beta());
            quote!(#gate Name::new(#name, #value) #(#facts)*)
        });
        quote!(const NAMES: &[Name] = &[#(#rows),*];)
    }
}

/// The highest value that the family does not name, among those that fit on every target.
fn unused_discriminant(family: &Family<'_>) -> Result<i128> {
    if let Some(Member { constant, .. }) =
        family.members.iter().find(|member| i64::try_from(member.value).is_err())
    {
        let message = format!(
            "{} is too large for an enum; make its group `kind = \"constants\"` in a table",
            constant.name
        );
        return Err(Error::at(&constant.place, message));
    }
    let taken: BTreeSet<i128> = family.members.iter().map(|member| member.value).collect();
    let highest = (1 << (family.repr.bits().min(32) - 1)) - 1;
    let unused = (0..=highest).rev().find(|value| !taken.contains(value));
    unused.ok_or_else(|| {
        Error::new(format_args!("{} leaves no value for `Unknown`", family.group.name))
    })
}
