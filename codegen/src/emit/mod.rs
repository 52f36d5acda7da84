//! The fifth stage: Rust source, with one emitter for each kind of item. Emitters decide nothing.

pub(crate) mod accessors;
mod c_api;
mod constants;
pub(crate) mod docs;
mod enums;
mod extension;
pub(crate) mod features;
mod flags;
pub(crate) mod kernels;
mod layout;
mod mock;
pub(crate) mod package;
mod types;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use self::features::Features;
use self::layout::Source;
use crate::error::Result;
use crate::group::model::Origin;
use crate::lock::Lock;
use crate::read::tables::Kind;
use crate::resolve::api::Home;
use crate::resolve::api::{Api, Family, Layer, Member};
use crate::text::integer_literal;

/// File contents by relative path.
pub(crate) type Files = BTreeMap<String, String>;

/// Hand-written files from `codegen/support`. They go into a folder `support`, apart from generated code.
macro_rules! support {
    ($folder:literal: $($name:literal),*) => {
        Files::from([$((
            concat!("support/", $name).to_owned(),
            include_str!(concat!("../../support/", $folder, $name)).to_owned(),
        )),*])
    };
}
use support;

pub(crate) struct Emitter<'a> {
    pub api: &'a Api,
    pub home: Home,
    pub features: Features,
    /// Whether the accessors and the C API are in the module of the enums.
    pub has_accessors: bool,
    pub has_functions: bool,
}

impl Emitter<'_> {
    /// The whole of a user's module.
    pub(crate) fn module(&self, built_in: &Lock) -> Result<Files> {
        if self.home == Home::Extension {
            return self.extension_module(built_in);
        }
        let mut files = self.enum_files()?;
        if self.has_accessors {
            files.extend(under("accessors", self.accessor_files(built_in)?));
        }
        if self.has_functions {
            files.extend(under("api", self.c_api_files()?));
        }
        Ok(files)
    }

    /// The module of enums. Its `mod.rs` has no inner attributes, so a build script can `include!` it.
    pub(crate) fn enum_files(&self) -> Result<Files> {
        let mut files =
            support!("": "enums.rs", "flags.rs", "name.rs", "serde_text.rs", "version.rs");
        files.insert("constants.rs".into(), self.constants_file(self.layers()).text()?);
        files.insert("types.rs".into(), self.types_file(self.layers()).text()?);
        files.insert("mod.rs".into(), self.module_root().text()?);
        for family in &self.api.families {
            files.insert(format!("{}.rs", family.module()), self.family_file(family).text()?);
        }
        Ok(files)
    }

    /// The layers whose constants and types stand beside the enums.
    fn layers(&self) -> RangeInclusive<Layer> {
        Layer::Enums..=if self.has_functions { Layer::Extensions } else { Layer::Enums }
    }

    fn family_file(&self, family: &Family) -> Source {
        let name = ident(&family.rust);
        let mut source = if family.kind == Kind::Flags {
            self.flags_file(family)
        } else {
            self.enum_file(family)
        };
        source.add(self.features.gated_call("serde", quote!(serde_as_text!(#name);)));
        source
    }

    fn module_root(&self) -> Source {
        let families = &self.api.families;
        let gates: Vec<_> = families.iter().map(|family| self.gate(family.is_beta())).collect();
        let modules: Vec<_> = families.iter().map(|family| ident(&family.module())).collect();
        let names = families.iter().map(|family| ident(&family.rust));
        let serde = self.features.gate("serde");
        let mut source = Source::default();
        source.add(quote! {
            #serde #[macro_use] #[path = "support/serde_text.rs"] mod serde_text;
            #[macro_use] #[path = "support/enums.rs"] mod enums;
            #[macro_use] #[path = "support/flags.rs"] mod flags;
            #[path = "support/name.rs"] mod name;
            #[path = "support/version.rs"] mod version;
        });
        source.add(c_name_modules());
        source.add(quote!(#(#gates mod #modules;)*));
        source.add(self.features.gated_call("serde", quote!(serde_as_text!(OpenclVersion);)));
        source.add(quote! {
            pub use bitflags::Flags;
            pub use enums::Unnamed;
            pub use name::{Enumeration, Name, ParseError};
            pub use version::OpenclVersion;
        });
        source.add(quote!(#(#gates pub use self::#modules::#names;)*));
        if self.has_accessors {
            source.add(quote! { mod accessors; pub use accessors::*; });
        }
        if self.has_functions {
            source.add(quote! { mod api; pub use api::*; });
        }
        source
    }

    /// Only this project's crates have the feature. Elsewhere `--beta` has chosen already.
    fn gate(&self, is_beta: bool) -> Option<TokenStream> {
        (is_beta && self.home == Home::Workspace).then(|| quote!(#[cfg(feature = "beta")]))
    }

    /// The attributes that hide a provisional item and mark a removed one.
    fn status(&self, origin: &Origin, is_gated_already: bool) -> TokenStream {
        let gate = self.gate(origin.beta && !is_gated_already);
        let removed =
            origin.removed.then(|| quote!(#[deprecated = "the headers no longer have this name"]));
        quote!(#gate #removed)
    }

    fn member_attributes(&self, family: &Family, member: &Member, lead: &str) -> TokenStream {
        let doc = self.renamed_doc(&member.constant, lead);
        let status = self.status(&member.constant.origin, family.is_beta());
        quote!(#doc #status)
    }
}

/// The names of C. They are so many that they would bury all else on the front page, which only links to them.
fn c_name_modules() -> TokenStream {
    quote! {
        /// Constants under their C names.
        pub mod constants;
        /// Typedefs, structs and unions under their C names.
        pub mod types;
        #[doc(no_inline)]
        pub use self::{constants::*, types::*};
    }
}

/// The earlier stages have checked every name that reaches this.
fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// A type or a literal that `resolve` has spelled. Formatting fails if it is not Rust.
fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap_or_default()
}

fn integer(value: i128) -> TokenStream {
    tokens(&integer_literal(value))
}

/// Puts the files into a folder.
pub(crate) fn under(folder: &str, files: Files) -> impl Iterator<Item = (String, String)> {
    files.into_iter().map(move |(name, text)| (format!("{folder}/{name}"), text))
}
