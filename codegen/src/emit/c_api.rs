//! The C API: constants and types under their C names, the core functions, and the extensions' tables.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::layout::Source;
use super::{Emitter, Files, c_name_modules, docs, ident, support, tokens};
use crate::error::Result;
use crate::resolve::api::Home;
use crate::resolve::api::{Failure, Function, FunctionTable, Layer};
use crate::version::Revision;

impl Emitter<'_> {
    pub(crate) fn c_api_files(&self) -> Result<Files> {
        let mut files = support!("api/":
            "error.rs", "extension.rs", "free_functions.rs", "library.rs", "missing.rs", "packed_versions.rs", "tables.rs"
        );
        files.insert("mod.rs".into(), self.c_api_root().text()?);
        files.insert("functions.rs".into(), self.core_functions_file().text()?);
        files.extend(self.extension_files()?);
        if self.home == Home::Workspace {
            files.extend(self.c_name_files()?);
        }
        Ok(files)
    }

    fn c_api_root(&self) -> Source {
        let [extensions, std] = ["extensions", "std"].map(|name| self.features.gate(name));
        let mut source = Source::default();
        source.add(quote! { use core::ffi::c_void; });
        source.add(match self.home {
            Home::Workspace => {
                let modules = c_name_modules();
                quote! { use cl_enums::{OpenclVersion, Status}; #modules }
            }
            _ => quote! { use super::*; },
        });
        source.add(quote! {
            #[macro_use] #[path = "support/tables.rs"] mod tables;
            #[macro_use] #[path = "support/free_functions.rs"] mod free_functions;
            #[path = "support/error.rs"] mod error;
            #extensions #std #[allow(unreachable_pub)]
            #[path = "support/extension.rs"] pub(crate) mod extension;
            #std #[path = "support/library.rs"] pub mod library;
            #[allow(unreachable_pub)] #[path = "support/missing.rs"] pub(crate) mod missing;
            #[path = "support/packed_versions.rs"] mod packed_versions;
        });
        source.add(quote! {
            #extensions pub mod ext;
            mod functions;
        });
        source.add(quote! {
            #extensions #std use self::extension::Extension;
            pub use self::error::LoadError;
            pub use self::functions::*;
            pub use self::packed_versions::*;
        });
        source
    }

    /// The constants and types of `cl-api`, with those that `cl-enums` has already.
    fn c_name_files(&self) -> Result<Files> {
        let layers = Layer::Functions..=Layer::Extensions;
        let mut constants = self.constants_file(layers.clone());
        let shared = self.api.constants.iter().filter(|it| it.layer == Layer::Enums);
        let shared = shared.map(|it| (&it.name, it.origin.beta, it.needs_64_bits));
        self.export_from_enums(&mut constants, &Vec::from_iter(shared));

        let mut types = self.types_file(layers);
        let shared = self.api.types.iter().filter(|(_, item)| item.layer == Layer::Enums);
        let shared = shared.map(|(name, item)| (name, item.origin.beta, false));
        self.export_from_enums(&mut types, &Vec::from_iter(shared));
        Ok(Files::from([
            ("constants.rs".into(), constants.text()?),
            ("types.rs".into(), types.text()?),
        ]))
    }

    /// Each name comes with whether it is provisional, and whether it needs a 64-bit target.
    fn export_from_enums(&self, source: &mut Source, shared: &[(&String, bool, bool)]) {
        for (beta, wide) in [(false, false), (false, true), (true, false), (true, true)] {
            let names: Vec<_> = shared
                .iter()
                .filter(|it| (it.1, it.2) == (beta, wide))
                .map(|it| ident(it.0))
                .collect();
            let (gate, target) =
                (self.gate(beta), wide.then(|| quote!(#[cfg(target_pointer_width = "64")])));
            if !names.is_empty() {
                source.add(quote!(#gate #target #[doc(inline)] pub use cl_enums::{#(#names),*};));
            }
        }
    }

    fn core_functions_file(&self) -> Source {
        let prototypes = self.api.core_functions.iter().map(|function| {
            let since = function.origin.since.into_iter().map(|since| {
                let [major, minor] = [since.major, since.minor].map(Literal::u8_unsuffixed);
                quote!(#[since(#major, #minor)])
            });
            self.prototype(function, true, since.collect())
        });
        let mut source = Source::default();
        source.add(quote! {
            #![allow(missing_docs, non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]
        });
        source.add(quote! { use super::*; });
        let [std, link] = ["std", "link"].map(|name| self.features.predicate(name));
        source.add_in_macro(
            "core_functions",
            quote!(#[free(#std)] #[linked(#link)] extern "system" { #(#prototypes)* }),
        );
        source
    }

    pub(super) fn extension_files(&self) -> Result<Files> {
        let mut files = Files::new();
        let mut root = Source::default();
        let doc = " A table of functions for each extension that has any. Load it once for each platform.";
        root.add(quote!(#![doc = #doc]))
            .add(quote!(#![allow(non_snake_case)]))
            .add(quote! { use super::*; });
        for table in &self.api.tables {
            let (doc, gate) = (self.extension_doc(table), self.gate(table.beta));
            let name = ident(&table.extension);
            root.add(quote!(#doc #gate pub mod #name;));
            files.insert(format!("ext/{name}.rs"), self.table_file(table).text()?);
        }
        files.insert("ext/mod.rs".into(), root.text()?);
        Ok(files)
    }

    fn table_file(&self, table: &FunctionTable) -> Source {
        let doc = docs::doc(&[&format!("The functions of `{}` on one platform.", table.extension)]);
        let blocks = table.functions.chunk_by(|left, right| left.abi == right.abi).map(|block| {
            let abi = block[0].abi;
            let prototypes = block.iter().map(|it| self.prototype(it, table.beta, quote!()));
            quote!(extern #abi { #(#prototypes)* })
        });
        let bound = |setter: &str, revision: Option<Revision>| {
            let (setter, numbers) = (ident(setter), revision?.0.map(Literal::u32_unsuffixed));
            Some(quote!(.#setter(#(#numbers),*)))
        };
        let (name, oldest, newest) =
            (&table.extension, bound("oldest", table.oldest), bound("newest", table.newest));
        let unlisted = (!table.is_listed).then(|| quote!(.unlisted()));
        let mut source = Source::default();
        source.add(quote! { use super::*; });
        // This comes first so that the table's page starts with `load`.
        if !table.is_core {
            let call = quote!(load_for_platform!(Extension::new(#name) #unlisted #oldest #newest););
            source.add(self.features.gated_call("std", call));
        }
        source.add_in_macro("function_table", quote!(#doc pub struct Functions; #(#blocks)*));
        source
    }

    fn prototype(
        &self,
        function: &Function,
        is_gated_already: bool,
        attributes: TokenStream,
    ) -> TokenStream {
        let (doc, status) =
            (self.function_doc(function), self.status(&function.origin, is_gated_already));
        let missing = match function.failure {
            Failure::ReturnsStatus => quote!(returns),
            Failure::StoresStatus => quote!(stores, errcode_ret),
            Failure::Silent => quote!(silent),
        };
        let (name, result) =
            (ident(&function.name), function.result.as_deref().map(tokens).into_iter());
        let (names, types): (Vec<_>, Vec<_>) =
            function.parameters.iter().map(|(name, ty)| (ident(name), tokens(ty))).unzip();
        quote!(#doc #status #attributes #[missing(#missing)] pub fn #name(#(#names: #types),*) #(-> #result)*;)
    }
}
