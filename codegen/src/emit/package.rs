//! The manifest and root of a stand-alone crate.

use std::path::Path;

use quote::quote;

use super::Files;
use super::layout::Source;
use crate::error::{Error, Result};

/// What a generated crate needs.
pub(crate) struct Package<'a> {
    pub name: &'a str,
    pub accessors: bool,
    pub functions: bool,
    /// The folder of `cl-query`, if not the registry's.
    pub cl_query: Option<&'a Path>,
}

pub(crate) fn package_files(package: &Package<'_>) -> Result<Files> {
    let &Package { name, accessors, functions, cl_query } = package;
    let is_name = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !name.chars().all(is_name) {
        return Err(Error::new(format_args!(
            "`{name}` is not a crate name: use letters, digits, `-` and `_`"
        )));
    }
    let mut manifest = toml::toml! {
        [package]
        name = name
        version = "0.1.0"
        edition = "2024"

        [features]
        default = ["num-traits"]
        num-traits = ["dep:num-traits"]
        serde = ["dep:serde"]

        [dependencies]
        bitflags = "2.9"
        num-traits = { version = "0.2", default-features = false, optional = true }
        serde = { version = "1", default-features = false, optional = true }
    };
    if accessors {
        let mut dependency =
            toml::Table::from_iter([("version".to_owned(), env!("CARGO_PKG_VERSION").into())]);
        if let Some(folder) = cl_query {
            let manifest = std::path::absolute(folder.join("Cargo.toml"))
                .ok()
                .filter(|manifest| manifest.is_file());
            let path = manifest.as_deref().and_then(Path::parent).and_then(Path::to_str);
            let path = path.ok_or_else(|| {
                Error::new(format_args!("{} does not hold the crate cl-query", folder.display()))
            })?;
            dependency.insert("path".to_owned(), path.into());
        }
        if let Some(dependencies) = manifest["dependencies"].as_table_mut() {
            dependencies.insert("cl-query".to_owned(), dependency.into());
        }
        manifest["features"]["serde"] = vec!["dep:serde", "cl-query/serde"].into();
    }
    if functions {
        let added = toml::toml! {
            [features]
            default = ["num-traits", "std"]
            extensions = []
            link = ["std"]
            std = ["dep:libloading"]

            [dependencies]
            libloading = { version = "0.9", optional = true }
        };
        for (section, entries) in added {
            if let (Some(own), toml::Value::Table(entries)) =
                (manifest[&section].as_table_mut(), entries)
            {
                own.extend(entries);
            }
        }
    }

    let mut root = Source::default();
    let doc = " OpenCL's info keys, value enums, flags and status codes, from one set of headers.";
    root.add(quote!(#![doc = #doc]));
    root.add(quote!(#![no_std]));
    if !functions {
        root.add(quote!(#![forbid(unsafe_code)]));
    }
    // Names that the headers have dropped stay, deprecated, and the tables still list them.
    let unformatted = quote!(#[allow(deprecated)] #[rustfmt::skip]);
    root.add(quote!(#unformatted mod generated;)).add(quote!(
        pub use generated::*;
    ));
    // The package comes first, as in a manifest written by hand.
    let package = toml::Table::from_iter(manifest.remove_entry("package"));
    Ok(Files::from([
        ("Cargo.toml".to_owned(), format!("{package}\n{manifest}")),
        ("src/lib.rs".to_owned(), root.text()?),
    ]))
}

/// A module cannot have features of its own. It gets those of the C API that ask nothing of the linker.
pub(crate) fn without_features(mut files: Files) -> Files {
    for text in files.values_mut() {
        for (feature, is_on) in [("extensions", true), ("link", false), ("std", true)] {
            *text = text.replace(&format!("(feature = \"{feature}\")"), &format!("({is_on})"));
        }
    }
    files
}
