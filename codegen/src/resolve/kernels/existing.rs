//! Types that the user's crate already has, which a module uses instead of declaring its own.

use std::collections::HashMap;

use quote::ToTokens;

use crate::error::{Error, Result, printable};
use crate::read::kernels::model::{Data, Declaration, Shape};

/// The Rust path for the index of each such declaration. `uses` have the form `NAME=PATH`.
pub(super) fn existing_types(
    uses: &[String],
    declarations: &[Declaration],
) -> Result<HashMap<usize, String>> {
    let find = |text: &String| {
        let refuse = |reason: &str| {
            Error::new(printable(format_args!("cannot use the type `{text}`: {reason}")))
        };
        let (name, path) = text.split_once('=').ok_or_else(|| refuse("write NAME=PATH"))?;
        let path = absolute_path(path).ok_or_else(|| {
            refuse("the path must start with `crate` or a crate's name, as in `crate::nbody::Body`")
        })?;
        let index = underlying(name.trim(), declarations).ok_or_else(|| {
            refuse("no kernel's argument uses a struct, union or enum of this name")
        })?;
        Ok((index, path))
    };
    uses.iter().map(find).collect()
}

/// The generated items are in an inner module, where a relative path would mean something else.
fn absolute_path(text: &str) -> Option<String> {
    let path = syn::parse::Parser::parse_str(syn::Path::parse_mod_style, text).ok()?;
    let first = &path.segments.first()?.ident;
    let is_absolute = path.segments.len() > 1 && first != "self" && first != "super";
    is_absolute.then(|| path.to_token_stream().to_string())
}

/// The struct, union or enum with this name, or behind this typedef.
fn underlying(name: &str, declarations: &[Declaration]) -> Option<usize> {
    let mut index = declarations.iter().position(|declaration| declaration.name == name)?;
    loop {
        match &declarations[index].shape {
            Shape::Alias(Data::Declared(target, _)) => index = *target,
            Shape::Alias(_) => return None,
            Shape::Enum(..) | Shape::Record { .. } => return Some(index),
        }
    }
}
