//! The manifest and root of a generated crate.

use std::path::Path;

use quote::quote;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, Value};

use super::layout::Source;
use crate::error::{Error, Result};
use crate::input::TextFile;

const FIRST_MANIFEST: &str = r#"[package]
name = ""
version = "0.1.0"
edition = "2024"

[package.metadata.docs.rs]
all-features = true
rustdoc-args = ["--cfg", "docsrs"]

[features]
num-traits = ["dep:num-traits"]
serde = ["dep:serde"]

[dependencies]
num-traits = { version = "0.2", default-features = false, optional = true }
serde = { version = "1", default-features = false, optional = true }
"#;

/// What a generated crate needs.
pub(crate) struct Package<'a> {
    pub name: &'a str,
    pub extends: bool,
    pub accessors: bool,
    pub functions: bool,
    pub needs_c_api: bool,
    pub beta: bool,
    /// The folder of `cl-query`, which `cl-api` stands beside, if not the registry's.
    pub cl_query: Option<&'a Path>,
}

impl Package<'_> {
    /// The manifest is the user's once it exists: it only gains what the code cannot do without.
    /// `None` if it stays as it is.
    pub(crate) fn manifest(&self, existing: Option<&TextFile>) -> Result<Option<String>> {
        let name = self.checked_name()?;
        existing.unwrap_or(&TextFile::new("Cargo.toml", FIRST_MANIFEST)).edit_toml(|manifest| {
            if existing.is_none() {
                manifest["package"]["name"] = toml_edit::value(name);
                if !self.extends {
                    enable(manifest, "default", &["num-traits"]);
                }
            }
            self.add_dependencies(manifest)
        })
    }

    fn add_dependencies(&self, manifest: &mut DocumentMut) -> Result<()> {
        depend(manifest, "bitflags", || Ok("2.9".into()))?;
        if self.accessors
            && depend(manifest, "cl-query", || self.built_in("cl-query", &[]))?
            && has(manifest, "features", "serde")
        {
            enable(manifest, "serde", &["cl-query/serde"]);
        }
        let optional = |version: &str| {
            InlineTable::from_iter([("version", Value::from(version)), ("optional", true.into())])
        };
        let on_c_api = self.extends && (self.functions || self.needs_c_api);
        if on_c_api {
            depend(manifest, "cl-api", || self.built_in("cl-api", &["extensions"]))?;
        } else if self.functions && depend(manifest, "libloading", || Ok(optional("0.9").into()))? {
            enable(manifest, "default", &["std"]);
            enable(manifest, "extensions", &[]);
            enable(manifest, "link", &["std"]);
            enable(manifest, "std", &["dep:libloading"]);
        }
        if self.extends && self.beta && !has(manifest, "features", "beta") {
            enable(manifest, "default", &["beta"]);
            enable(
                manifest,
                "beta",
                &["cl-query/beta", "cl-api/beta"][..1 + usize::from(on_c_api)],
            );
        }
        Ok(())
    }

    pub(crate) fn root(&self) -> Result<String> {
        let doc = if self.extends {
            " What one set of headers adds to OpenCL, on the types of `cl-query` and `cl-runtime`."
        } else {
            " OpenCL's info keys, value enums, flags and status codes, from one set of headers."
        };
        let mut lines = vec![doc, "", " Search for a C name to find its item.", ""];
        if self.extends {
            lines.push(" Import all of [`prelude`] to use the accessors and the constants.");
        } else {
            lines.extend([
                " - [`DeviceInfo`] and the other enums that end in `Info` are the keys of queries.",
                " - [`Status`] has the error codes, and [`Enumeration`] the C names of any enum.",
                " - The root also exports all of [`constants`] and [`types`].",
            ]);
            lines.extend(
                self.accessors.then_some(" - The traits in [`queries`] have the accessors."),
            );
            lines.extend(self.functions.then_some(
                " - [`Function`] lists the core functions, and [`Functions`] is a table of them.",
            ));
        }
        let mut root = Source::default();
        root.add(quote!(#(#![doc = #lines])*));
        root.add(quote!(#![no_std] #![cfg_attr(docsrs, feature(doc_cfg))]));
        if !self.functions {
            root.add(quote!(#![forbid(unsafe_code)]));
        }
        // Names that the headers have dropped stay, deprecated, and the tables still list them.
        let unformatted = quote!(#[allow(deprecated)] #[rustfmt::skip]);
        root.add(quote!(#unformatted mod generated;)).add(quote! { pub use generated::*; });
        root.text()
    }

    fn checked_name(&self) -> Result<&str> {
        let is_name =
            |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        let name = self.name;
        if !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || !name.chars().all(is_name)
        {
            return Err(Error::new(format_args!(
                "`{name}` is not a crate name: use letters, digits, `-` and `_`"
            )));
        }
        Ok(name)
    }

    /// A dependency on one of this project's crates.
    fn built_in(&self, name: &str, features: &[&str]) -> Result<Value> {
        let mut dependency = InlineTable::from_iter([("version", env!("CARGO_PKG_VERSION"))]);
        if let Some(cl_query) = self.cl_query {
            let folder = std::path::absolute(cl_query).unwrap_or_default();
            let folder = if name == "cl-query" { folder } else { folder.with_file_name(name) };
            let path = folder.to_str().filter(|_| folder.join("Cargo.toml").is_file());
            let missing =
                || Error::new(format_args!("{} does not hold the crate {name}", folder.display()));
            dependency.insert("path", path.ok_or_else(missing)?.into());
        }
        if !features.is_empty() {
            dependency.insert("features", Array::from_iter(features.iter().copied()).into());
        }
        Ok(dependency.into())
    }
}

fn has(manifest: &DocumentMut, section: &str, key: &str) -> bool {
    manifest.get(section).and_then(|section| section.get(key)).is_some()
}

fn entry<'a>(manifest: &'a mut DocumentMut, section: &str, key: &str) -> Option<&'a mut Item> {
    manifest.entry(section).or_insert(Table::new().into()).get_mut(key)
}

/// Adds the dependency unless it is there, and says whether it was new.
fn depend(
    manifest: &mut DocumentMut,
    name: &str,
    value: impl FnOnce() -> Result<Value>,
) -> Result<bool> {
    let is_new = !has(manifest, "dependencies", name);
    if is_new && let Some(entry) = entry(manifest, "dependencies", name) {
        *entry = value()?.into();
    }
    Ok(is_new)
}

/// Makes `feature` turn these on too.
fn enable(manifest: &mut DocumentMut, feature: &str, others: &[&str]) {
    let entry = entry(manifest, "features", feature)
        .map(|entry| entry.or_insert(toml_edit::value(Array::new())));
    if let Some(list) = entry.and_then(Item::as_array_mut) {
        let new: Vec<_> = others
            .iter()
            .filter(|other| list.iter().all(|own| own.as_str() != Some(other)))
            .collect();
        list.extend(new.into_iter().copied());
    }
}
