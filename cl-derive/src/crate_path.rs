//! How an expansion names this project's crates.
//!
//! `cl-query` and `cl-runtime` export the same derives, so that both can be imported with `*`. A derive is not told
//! through which of them it was called, but the compiler's arguments say which the user's crate has, and under
//! which name. An editor passes no such arguments, so both preludes also export the name `cl_query`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Ident, Path};

use crate::attributes::{Mistakes, set_once};

/// The path of `cl-query`'s support for expansions. `stated` is the user's `#[cl(crate = path)]`.
pub(crate) fn support(stated: Option<Path>) -> TokenStream {
    let krate = find(stated, &["cl_query", "cl_runtime"]).unwrap_or(quote!(cl_query));
    quote!(#krate::__private)
}

/// The path of `cl-runtime`, for an item whose only setting is `crate`.
pub(crate) fn runtime_in(attributes: &[Attribute], mistakes: &mut Mistakes) -> TokenStream {
    let mut stated: Option<Path> = None;
    mistakes
        .read_settings(attributes, &["crate"], &mut |_, setting| set_once(&mut stated, setting));
    find(stated, &["cl_runtime"]).unwrap_or(quote!(::cl_runtime))
}

fn find(stated: Option<Path>, libraries: &[&str]) -> Option<TokenStream> {
    if let Some(path) = stated {
        return Some(quote!(#path));
    }
    let mut arguments = String::new();
    for argument in std::env::args_os().filter_map(|argument| argument.into_string().ok()) {
        // rustdoc passes the arguments of a test in a file, one on each line.
        let listed = argument.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok());
        arguments.extend([listed.as_deref().unwrap_or(&argument), "\n"]);
    }
    let name =
        libraries.iter().find_map(|it| arguments.lines().find_map(|line| extern_name(line, it)))?;
    Some(quote!(::#name))
}

/// The name in the value of `--extern`, such as `cl=deps/libcl_query-0123.rlib`, if it is of this library.
fn extern_name(argument: &str, library: &str) -> Option<Ident> {
    let (name, path) = argument.trim_start_matches("--extern=").split_once('=')?;
    let file = path.rsplit(['/', '\\']).next()?.strip_prefix("lib")?;
    let is_it = file.split(['-', '.']).next() == Some(library) && file.contains(".r");
    syn::parse_str(name.rsplit(':').next().filter(|_| is_it)?).ok()
}
