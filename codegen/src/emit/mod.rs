//! The last pass: Rust source, with one emitter for each kind of item.

pub(crate) mod accessors;
mod constants;
mod docs;
mod enums;
mod flags;
mod functions;
mod layout;
pub(crate) mod package;
pub(crate) mod types;

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use self::layout::Source;
use self::types::Types;
use crate::error::{Error, Result};
use crate::lock::number;
use crate::model::{Constant, Group, Kind, Repr};
use crate::name::{Api, Family, Member};
use crate::table::Tables;

/// File contents by relative path.
pub(crate) type Files = BTreeMap<String, String>;

/// Hand-written code that every enum crate carries.
const SUPPORT: [(&str, &str); 5] = [
    ("enums.rs", include_str!("../../support/enums.rs")),
    ("flags.rs", include_str!("../../support/flags.rs")),
    ("name.rs", include_str!("../../support/name.rs")),
    ("serde_text.rs", include_str!("../../support/serde_text.rs")),
    ("version.rs", include_str!("../../support/version.rs")),
];

pub(crate) struct Emitter<'a> {
    pub api: &'a Api<'a>,
    pub types: &'a Types<'a>,
    pub tables: &'a Tables,
    /// Whether provisional items go behind the feature `beta`.
    pub gates_beta: bool,
    /// Whether the enums and the accessors share a crate, so that its structs can derive `FromInfo`.
    pub structs_decode: bool,
}

impl Emitter<'_> {
    /// The module of enums. Its `mod.rs` has no inner attributes, so a build script can `include!` it.
    pub(crate) fn enum_files(&self) -> Result<Files> {
        let mut files: Files =
            SUPPORT.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect();
        files.insert("constants.rs".into(), self.constants_file()?.text()?);
        files.insert("types.rs".into(), self.types_file().text()?);
        files.insert("mod.rs".into(), self.module_root().text()?);
        for family in &self.api.families {
            let source = if family.group.kind == Kind::Flags {
                self.flags_file(family)
            } else {
                self.enum_file(family)?
            };
            if files.insert(format!("{}.rs", family.module()), source.text()?).is_some()
                || family.module() == "accessors"
            {
                let message = format!(
                    "{} cannot be called `{}`; give the group a `rust` name in a table",
                    family.group.name, family.rust
                );
                return Err(Error::at(&family.members[0].constant.place, message));
            }
        }
        Ok(files)
    }

    fn module_root(&self) -> Source {
        let families = &self.api.families;
        let gates: Vec<_> = families.iter().map(|family| self.gate(family.is_beta())).collect();
        let modules: Vec<_> = families.iter().map(|family| ident(&family.module())).collect();
        let names = families.iter().map(|family| ident(&family.rust));
        let mut source = Source::default();
        source.add(quote! {
            #[macro_use] mod serde_text;
            #[macro_use] mod enums;
            #[macro_use] mod flags;
            mod constants;
            mod name;
            mod types;
            mod version;
        });
        source.add(quote!(#(#gates mod #modules;)*));
        source.add(quote! {
            pub use bitflags::Flags;
            pub use constants::*;
            pub use enums::Unnamed;
            pub use name::{Enumeration, Name, ParseError};
            pub use types::*;
            pub use version::OpenclVersion;
        });
        source.add(quote!(#(#gates pub use self::#modules::#names;)*));
        if self.structs_decode {
            source.add(quote!(
                mod accessors;
                pub use accessors::{queries::*, *};
            ));
        }
        source
    }

    fn gate(&self, is_beta: bool) -> Option<TokenStream> {
        (is_beta && self.gates_beta).then(|| quote!(#[cfg(feature = "beta")]))
    }

    /// The attributes that hide a provisional constant and mark a removed one.
    fn status(&self, constant: &Constant, is_gated_already: bool) -> TokenStream {
        let gate = self.gate(constant.beta && !is_gated_already);
        let removed =
            constant.removed.then(|| quote!(#[deprecated = "Khronos has removed this name"]));
        quote!(#gate #removed)
    }

    fn member_attributes(
        &self,
        family: &Family<'_>,
        member: &Member<'_>,
        lead: &str,
    ) -> TokenStream {
        let (doc, status) =
            (docs::renamed(member.constant, lead), self.status(member.constant, family.is_beta()));
        quote!(#doc #status)
    }

    fn family_doc(&self, family: &Family<'_>) -> TokenStream {
        let Group { name, row, .. } = family.group;
        let description = row.doc.as_deref().map(docs::plain).unwrap_or_default();
        let c_name = if name.starts_with("cl_") { name } else { row.repr.as_ref().unwrap_or(name) };
        docs::c_type(&description, c_name)
    }

    /// The group's own `cl_*` alias where it has one that is never hidden, else its integer type.
    fn raw_type(&self, group: &Group, repr: Repr) -> Ident {
        let is_stable = self.types.stable_aliases().any(|(name, _)| name == group.name);
        ident(if is_stable { &group.name } else { repr.name() })
    }
}

/// The earlier passes have checked every name that reaches this.
pub(crate) fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// Small numbers in decimal, the others as the headers have them.
fn integer(value: i128) -> TokenStream {
    let text = if value <= 64 { value.to_string() } else { number(value) };
    text.parse().unwrap_or_default()
}

/// Puts the files into a folder.
pub(crate) fn under(folder: &str, files: Files) -> impl Iterator<Item = (String, String)> {
    files.into_iter().map(move |(name, text)| (format!("{folder}/{name}"), text))
}
