//! A module of kernels: declarations under `cl-runtime`'s derives, and the sources.

mod types;

use proc_macro2::TokenStream;
use quote::quote;

use super::layout::{Source, indented};
use super::{docs, ident, tokens};
use crate::error::{Result, printable};
use crate::read::kernels::model::{Doc, Text};
use crate::resolve::kernels::bindings::{Argument, Bindings, KernelItem, Name};

/// An inner module takes the attributes, because `include!` accepts no inner ones. They keep a user's
/// `cargo fmt` from changing the file, and allow C's names and items that a program does not use.
const OPENING: &str = "#[allow(unused_imports, unreachable_pub)]
pub use self::cl_bindings::*;

#[rustfmt::skip]
#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unreachable_pub)]
#[allow(clippy::upper_case_acronyms)]
mod cl_bindings {
";

pub(crate) fn module(bindings: &Bindings) -> Result<String> {
    let mut source = Source::default();
    for item in &bindings.types {
        types::add(&mut source, item);
    }
    for kernel in &bindings.kernels {
        source.add(arguments(kernel));
    }
    source.add(kernel_set(&bindings.kernels));
    source.add(constructors(bindings));
    let headers = (!bindings.headers.is_empty()).then(|| texts("HEADERS", &bindings.headers));
    let items =
        source.text()? + &texts("SOURCES", &bindings.sources) + &headers.unwrap_or_default();
    Ok(format!("{OPENING}{}}}\n", indented(&items)))
}

/// The comment as text, or else `fallback`, which is Markdown.
fn doc(comment: &Doc, fallback: &str) -> TokenStream {
    let paragraphs: Vec<String> = comment.iter().map(|text| docs::plain_paragraph(text)).collect();
    let paragraphs = Vec::from_iter(paragraphs.iter().map(String::as_str));
    docs::doc(if paragraphs.is_empty() { std::slice::from_ref(&fallback) } else { &paragraphs })
}

/// "The field `x`.", for the role "field".
fn described(comment: &Doc, role: &str, name: &Name) -> TokenStream {
    match name.c.as_str() {
        "" => doc(comment, &format!("The {role} without a name.")),
        c => doc(comment, &format!("The {role} `{}`.", printable(c))),
    }
}

/// `#[cl(…)]` with the C name where Rust's differs, and with the other settings.
fn settings(Name { rust, c }: &Name, others: &[Option<TokenStream>]) -> Option<TokenStream> {
    let name = (rust != c).then(|| quote!(name = #c));
    let all: Vec<&TokenStream> = name.iter().chain(others.iter().flatten()).collect();
    (!all.is_empty()).then(|| quote!(#[cl(#(#all),*)]))
}

fn arguments(kernel: &KernelItem) -> TokenStream {
    let fields = kernel.arguments.iter().map(|Argument { name, doc, ty, c_type, access }| {
        let doc = described(doc, "argument", name);
        let c_type = c_type.as_ref().map(|c_type| quote!(c_type = #c_type));
        let settings = settings(name, &[c_type, access.map(tokens)]);
        let (name, ty) = (ident(&name.rust), tokens(ty));
        quote!(#doc #settings pub #name: #ty)
    });
    let doc = docs::doc(&[&format!(
        "The arguments of [`Kernels::{}`](field@Kernels::{0}).",
        kernel.name.rust
    )]);
    let name = ident(&kernel.arguments_type);
    let lifetime = kernel.borrows().then(|| quote!(<'a>));
    quote! {
        #doc
        #[derive(Clone, Copy, Debug, cl_runtime::Arguments)]
        pub struct #name #lifetime { #(#fields),* }
    }
}

fn kernel_set(kernels: &[KernelItem]) -> TokenStream {
    let fields = kernels.iter().map(|kernel| {
        let doc = described(&kernel.doc, "kernel", &kernel.name);
        let settings = settings(&kernel.name, &[]);
        let (name, arguments) = (ident(&kernel.name.rust), ident(&kernel.arguments_type));
        let lifetime = kernel.borrows().then(|| quote!(<'static>));
        quote!(#doc #settings pub #name: cl_runtime::typed::TypedKernel<#arguments #lifetime>)
    });
    let doc = docs::doc(&["All kernels of the program."]);
    quote! {
        #doc
        #[derive(Clone, Debug, cl_runtime::Kernels)]
        pub struct Kernels { #(#fields),* }
    }
}

fn constructors(bindings: &Bindings) -> TokenStream {
    let errors = "The driver refuses the sources, or a kernel's signature or a type's layout differs from this module's.";
    let build = docs::doc(&[
        "Builds the sources, which are inside this module, for all devices of the context.",
        "# Errors",
        errors,
    ]);
    let build_with = docs::doc(&[
        "Adds the sources to `builder`, which may have a cache, options and macros, and builds them. \
         Its macros replace those that the module was generated with.",
        "# Errors",
        errors,
    ]);
    let headers = (!bindings.headers.is_empty()).then(|| {
        quote!(for &(name, text) in HEADERS {
            builder = builder.header(name, text);
        })
    });
    let options = bindings.options.iter();
    quote! {
        impl Kernels {
            #build
            pub fn build(context: &cl_runtime::Context) -> ::core::result::Result<Self, cl_runtime::Error> {
                Self::build_with(cl_runtime::Program::builder(), context).map(|(kernels, _)| kernels)
            }

            #build_with
            pub fn build_with(
                mut builder: cl_runtime::ProgramBuilder,
                context: &cl_runtime::Context,
            ) -> ::core::result::Result<(Self, cl_runtime::BuildReport), cl_runtime::Error> {
                for &(name, text) in SOURCES { builder = builder.source(name, text); }
                #headers
                builder #(.options(#options))* .argument_info(true).build_kernels(context)
            }
        }
    }
}

/// A constant with one literal for each line, which keeps a change's diff small.
fn texts(constant: &str, texts: &[Text]) -> String {
    let entry = |Text { name, text }: &Text| {
        if text.lines().nth(1).is_none() {
            return format!("    ({}, {}),\n", literal(name), literal(text));
        }
        let lines = text.split_inclusive('\n').map(|line| format!("        {},\n", literal(line)));
        format!("    ({}, concat!(\n{}    )),\n", literal(name), String::from_iter(lines))
    };
    format!(
        "\nconst {constant}: &[(&str, &str)] = &[\n{}];\n",
        String::from_iter(texts.iter().map(entry))
    )
}

/// In ASCII, so that it depends on no version of Unicode, and no editor acts on a character of it.
fn literal(text: &str) -> String {
    let escaped = text
        .chars()
        .flat_map(|character| character.escape_default().skip(usize::from(character == '\'')));
    format!("\"{}\"", String::from_iter(escaped))
}
