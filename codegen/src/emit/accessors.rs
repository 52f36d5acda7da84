//! The `#[derive(ClInfo)]` declarations of the queries, and the ties between enums and `cl-query`.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, Files, docs, ident, integer, tokens};
use crate::error::Result;
use crate::group::model::Origin;
use crate::lock::Lock;
use crate::read::tables::Kind;
use crate::resolve::api::Home;
use crate::resolve::api::{Accessor, Family, Member, ResultField, ResultStruct};
use crate::resolve::identifiers::snake_case;

impl Emitter<'_> {
    /// Keys of the groups that `built_in` has go to the objects that `cl-query` knows.
    pub(crate) fn accessor_files(&self, built_in: &Lock) -> Result<Files> {
        let groups: Vec<&Family> =
            self.api.families.iter().filter(|family| family.kind == Kind::Query).collect();
        let mut files = Files::new();
        let mut root = Source::default();
        let modules =
            groups.iter().map(|family| (self.gate(family.is_beta()), ident(&family.module())));
        let (gates, modules): (Vec<_>, Vec<_>) = modules.unzip();
        let traits = groups.iter().map(|family| ident(&family.with_role("Queries")));
        let values = groups.iter().map(|family| ident(&family.with_role("Value")));
        let enums = match self.home {
            Home::Workspace => quote!(
                use cl_enums::*;
            ),
            _ => quote!(
                use super::*;
            ),
        };
        root.add(quote!(#enums use cl_query::codegen::*;));
        root.add(quote!(mod results; #(#gates mod #modules;)*));
        let structs = self
            .api
            .results
            .iter()
            .map(|(name, result)| (self.gate(result.origin.beta), ident(name)));
        root.add(structs.map(|(gate, name)| quote!(#gate pub use self::results::#name;)).collect());
        root.add(quote! {
            /// The accessor traits, one for each info group.
            pub mod queries { #(#gates pub use super::#modules::#traits;)* }
            /// The answers to keys that are chosen at run time, with one enum for each info group.
            pub mod values { #(#gates pub use super::#modules::#values;)* }
            #[doc(no_inline)]
            pub use self::{queries::*, values::*};
        });
        if self.home == Home::Workspace {
            let keys = groups.iter().map(|family| ident(&family.rust));
            root.add(quote!(pub(crate) mod keys { #(#gates pub use cl_enums::#keys;)* }));
        }
        files.insert("mod.rs".into(), root.text()?);
        files.insert("results.rs".into(), self.results_file().text()?);
        for family in groups {
            files.insert(
                format!("{}.rs", family.module()),
                self.declaration_file(family, built_in).text()?,
            );
        }
        Ok(files)
    }

    pub(super) fn results_file(&self) -> Source {
        let ties = self
            .api
            .families
            .iter()
            .filter(|family| !family.kind.is_key() && !family.is_built_in)
            .map(|family| {
                let (gate, name, raw) =
                    (self.gate(family.is_beta()), ident(&family.rust), ident(family.repr.name()));
                let tie =
                    ident(if family.kind == Kind::Flags { "flags_result" } else { "enum_result" });
                quote!(#gate #tie!(#name, #raw);)
            });
        let mut source = Source::default();
        source
            .add(quote!(
                use super::*;
            ))
            .add(quote!(#(#ties)*));
        for (name, result) in &self.api.results {
            source.add(self.result_struct(name, result));
        }
        source
    }

    pub(super) fn declaration_file(&self, family: &Family, built_in: &Lock) -> Source {
        let key = ident(&family.rust);
        let (accessors, value) = (family.with_role("Queries"), ident(&family.with_role("Value")));
        let function =
            family.row.function.as_ref().map(|function| format!(" They go to `{function}`."));
        let doc = docs::doc(&[
            &format!("The answer to a [`{key}`] key that is chosen at run time."),
            &format!(
                "[`{accessors}`] has one accessor for each key.{}",
                function.unwrap_or_default()
            ),
        ]);
        let accessors = ident(&accessors);
        let alias = docs::function_alias(family);
        let variants = family.values().filter_map(|names| self.variant(family, names));
        let shared = built_in.groups.get(&family.group).filter(|group| group.is_promised());
        let shared = shared.and_then(|group| group.rust.as_deref());
        let (shared, c_type) =
            (shared.filter(|_| self.home != Home::Workspace).map(ident), &family.group);

        let mut source = Source::default();
        source.add(quote!(
            use super::*;
        ));
        source.add(match shared {
            _ if family.is_built_in => quote!(),
            Some(shared) => quote!(info_key!(#key, cl_query::#shared);),
            None => quote!(info_group!(#key, #c_type, #value);),
        });
        source.add(quote! {
            #doc #alias
            #[derive(Clone, Debug, PartialEq, ClInfo)]
            #[cl(key = #key, accessors = #accessors, serialize)]
            #[non_exhaustive]
            pub enum #value {
                #(#variants,)*
                /// The bytes of an answer to any other key.
                #[cl(unknown)]
                Unknown(Vec<u8>),
            }
        });
        source
    }

    fn result_struct(&self, name: &str, result: &ResultStruct) -> TokenStream {
        let setting = |name: &str, value: Option<usize>| {
            let (name, value) = (ident(name), Literal::usize_unsuffixed(value?));
            Some(quote!(#[cl(#name = #value)]))
        };
        let fields = result.fields.iter().map(|ResultField { name, ty, align }| {
            let doc = docs::doc(&[&format!("The C field `{}`.", name.trim_end_matches('_'))]);
            let (name, ty, align) = (ident(name), tokens(ty), setting("align", *align));
            quote!(#doc #align pub #name: #ty)
        });
        let union = if result.is_union {
            "Each field is the same bytes, read as that member of the union."
        } else {
            ""
        };
        let doc = docs::doc(&[&format!("A `{}` with typed fields.", result.c_name), union]);
        let (gate, union) =
            (self.gate(result.origin.beta), result.is_union.then(|| quote!(#[cl(union)])));
        let (name, packed, align) =
            (ident(name), setting("packed", result.packed), setting("align", result.align));
        quote! {
            #doc #gate
            #[allow(non_snake_case)]
            #[derive(Clone, Debug, PartialEq, cl_query::FromInfo)]
            #union #packed #align
            pub struct #name { #(#fields),* }
        }
    }

    fn variant(&self, family: &Family, names: &[Member]) -> Option<TokenStream> {
        let (member, aliases) = names.split_first()?;
        let Accessor { name, result, via, input, .. } = member.accessor.as_ref()?;
        let (variant, id, ty) = (ident(&member.rust), integer(member.value), tokens(result));
        let name = (*name != snake_case(&member.rust)).then(|| ident(name)).into_iter();
        let (via, input) = (via.as_deref().map(tokens).into_iter(), input.map(tokens).into_iter());

        let mut other_names = Vec::new();
        for own in aliases.iter().filter_map(|alias| alias.accessor.as_ref()) {
            // Where Khronos has reused a value, each name keeps its own type.
            let differs = own.via.is_none() && own.result != *result;
            let (name, own_type) =
                (ident(&own.name), differs.then(|| tokens(&own.result)).into_iter());
            other_names.push(quote!(#name #(as #own_type)*));
        }
        let nicknames = names.iter().filter_map(|member| member.constant.row.alias.as_deref());
        other_names.extend(
            nicknames.map(|nickname| ident(&snake_case(nickname))).map(|name| quote!(#name)),
        );

        // Only a query that is gone under all its names is deprecated.
        let removed = names.iter().all(|member| member.constant.origin.removed);
        let status =
            self.status(&Origin { removed, ..member.constant.origin.clone() }, family.is_beta());
        let doc = self.renamed_doc(&member.constant, "");
        let other_c_names: BTreeSet<_> = aliases
            .iter()
            .map(|alias| &alias.constant.name)
            .filter(|name| **name != member.constant.name)
            .collect();
        // The derive does not see the variant's `cfg`, so it cannot show that on the accessor.
        let badge = self
            .gate(member.constant.origin.beta && !family.is_beta())
            .map(|_| quote!(#[cfg_attr(docsrs, doc(cfg(feature = "beta")))]));
        Some(quote! {
            #doc #(#[doc(alias = #other_c_names)])* #badge #status
            #[cl(id = #id #(, name = #name)*)]
            #(#[cl(via = #via)])*
            #(#[cl(input = #input)])*
            #(#[cl(alias = #other_names)])*
            #variant(#ty)
        })
    }
}
