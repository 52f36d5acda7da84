//! A module that adds to the built-in crates, on their types.

use quote::quote;

use super::layout::Source;
use super::{Emitter, Files, docs, ident, integer, support};
use crate::error::Result;
use crate::lock::Lock;
use crate::read::tables::Kind;
use crate::resolve::api::Family;

impl Emitter<'_> {
    pub(super) fn extension_module(&self, built_in: &Lock) -> Result<Files> {
        let (api, mut files, mut root) = (self.api, Files::new(), Source::default());
        root.add(quote! {
            #[allow(unused_imports)] use cl_query::{codegen::*, *};
        });
        if self.has_functions || api.needs_c_api {
            root.add(quote! { #[allow(unused_imports)] use cl_api::{codegen::*, *}; });
        }
        let support = self.extension_support();
        let declarations = support.iter().map(|(path, _)| {
            let name = ident(path.trim_start_matches("support/").trim_end_matches(".rs"));
            let gate = (name == "serde_text").then(|| self.features.gate("serde"));
            quote!(#gate #[macro_use] #[allow(dead_code, unused_macros)] #[path = #path] mod #name;)
        });
        root.add(declarations.collect());
        files.extend(support);

        // Each export is by name, so that it wins over a name that the built-in crates gain later.
        let mut modules: Vec<(String, Source, Vec<String>)> = Vec::new();
        let layers = self.layers();
        let constants: Vec<String> = api
            .constants
            .iter()
            .filter(|it| layers.contains(&it.layer) && !it.needs_64_bits)
            .map(|it| it.name.clone())
            .collect();
        let types = api
            .types
            .iter()
            .filter(|(_, item)| layers.contains(&item.layer))
            .map(|(name, _)| name.clone());
        let mut prelude: Vec<_> =
            constants.iter().map(|name| ident(name)).map(|name| quote!(#name)).collect();
        modules.push(("constants".into(), self.constants_file(layers.clone()), constants));
        modules.push(("types".into(), self.types_file(layers.clone()), types.collect()));
        modules.push((
            "results".into(),
            self.results_file(),
            api.results.keys().cloned().collect(),
        ));
        for family in &api.families {
            let source = if family.is_built_in {
                self.extra_constants_file(family)
            } else {
                self.family_file(family)
            };
            let name = format!("{}{}", if family.is_built_in { "Extra" } else { "" }, family.rust);
            let exported = ident(&name);
            prelude.extend(match family.is_built_in {
                true => Some(quote!(#exported as _)),
                false => family.kind.is_key().then(|| quote!(#exported)),
            });
            modules.push((family.module(), source, vec![name]));
            if family.kind == Kind::Query {
                let [queries, value] = ["Queries", "Value"].map(|role| family.with_role(role));
                let exported = ident(&queries);
                prelude.push(quote!(#exported as _));
                modules.push((
                    format!("{}_queries", family.module()),
                    self.declaration_file(family, built_in),
                    vec![queries, value],
                ));
            }
        }
        let has_new_values =
            api.families.iter().any(|family| !family.is_built_in && !family.kind.is_key());
        let has_constants = api.constants.iter().any(|it| layers.contains(&it.layer));
        modules.retain(|(name, _, exports)| match name.as_str() {
            "constants" => has_constants,
            "results" => has_new_values || !exports.is_empty(),
            _ => !exports.is_empty(),
        });

        let names = modules.iter().map(|(name, ..)| ident(name));
        root.add(quote!(#(mod #names;)*));
        let mut exports = quote!();
        for (name, source, items) in &modules {
            let (module, items) =
                (ident(name), items.iter().map(|item| ident(item)).collect::<Vec<_>>());
            exports
                .extend((!items.is_empty()).then(|| quote!(pub use self::#module::{#(#items),*};)));
            files.insert(format!("{name}.rs"), source.text()?);
        }
        let wide = api
            .constants
            .iter()
            .filter(|it| layers.contains(&it.layer) && it.needs_64_bits)
            .map(|it| ident(&it.name));
        exports.extend(
            quote!(#(#[cfg(target_pointer_width = "64")] pub use self::constants::#wide;)*),
        );
        exports.extend(files.contains_key("support/enums.rs").then(|| {
            quote!(
                pub use self::enums::Unnamed;
            )
        }));
        root.add(exports);
        if self.has_functions && !api.tables.is_empty() {
            root.add(quote!(
                pub mod ext;
            ));
            files.extend(self.extension_files()?);
        }
        let prelude = (!prelude.is_empty())
            .then(|| quote!(#[doc(no_inline)] pub use super::{#(#prelude),*};));
        root.add(quote! {
            /// The accessors and the constants.
            pub mod prelude { #prelude }
        });
        files.insert("mod.rs".into(), root.text()?);
        Ok(files)
    }

    /// The macros that the new groups and tables need, in the order in which they use each other.
    fn extension_support(&self) -> Vec<(String, String)> {
        let new = || self.api.families.iter().filter(|family| !family.is_built_in);
        let wanted = [
            (support!("": "serde_text.rs"), new().next().is_some()),
            (support!("": "enums.rs"), new().any(|family| family.kind != Kind::Flags)),
            (support!("": "flags.rs"), new().any(|family| family.kind == Kind::Flags)),
            (support!("api/": "tables.rs"), self.has_functions && !self.api.tables.is_empty()),
        ];
        wanted
            .into_iter()
            .filter(|(_, is_wanted)| *is_wanted)
            .flat_map(|(files, _)| files)
            .collect()
    }

    /// New names of a built-in enum or flag set, as the constants of a trait.
    fn extra_constants_file(&self, family: &Family) -> Source {
        let (ty, name) = (ident(&family.rust), ident(&format!("Extra{}", family.rust)));
        let doc = docs::doc(&[&format!(
            "More constants of [`{ty}`]. With this trait in scope, they are used like its own."
        )]);
        let constants = family.members.iter().flat_map(|member| {
            let (attributes, value, ty) =
                (self.member_attributes(family, member, ""), integer(member.value), &ty);
            let names = [&member.rust]
                .into_iter()
                .chain(&member.constant.row.alias)
                .map(|name| ident(name));
            names.map(move |name| quote!(#attributes const #name: #ty = #ty::from_raw(#value);))
        });
        let mut source = Source::default();
        source.add(quote! { use super::*; });
        source
            .add(quote!(#doc #[allow(non_upper_case_globals)] pub trait #name { #(#constants)* }));
        source.add(quote!(impl #name for #ty {}));
        source
    }
}
