//! Documentation for generated items.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Constant;

const SPECIFICATION: &str =
    "https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html";
const VENDOR_SPECIFICATIONS: &str = "https://registry.khronos.org/OpenCL/extensions";
const REGISTERED_VENDORS: [&str; 7] = ["amd", "arm", "img", "intel", "nv", "pocl", "qcom"];
const LINE_WIDTH: usize = 88;

/// Doc attributes for some paragraphs, wrapped.
pub(crate) fn doc(paragraphs: &[&str]) -> TokenStream {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in paragraphs.iter().filter(|paragraph| !paragraph.is_empty()) {
        lines.extend((!lines.is_empty()).then(String::new));
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            // A line that starts with punctuation could open a list or a quotation.
            let may_start_line =
                word.starts_with(|first: char| first.is_alphabetic() || "`[".contains(first));
            if !line.is_empty() && line.len() + word.len() >= LINE_WIDTH && may_start_line {
                lines.push(std::mem::take(&mut line));
            }
            line += " ";
            line += word;
        }
        lines.push(line);
    }
    quote!(#(#[doc = #lines])*)
}

/// A table's text as Markdown that shows just that text. Code spans are the only markup kept.
pub(crate) fn plain(text: &str) -> String {
    let has_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut in_span = false;
    let mut escaped = String::new();
    for character in text.chars() {
        if character == '`' && has_spans {
            in_span = !in_span;
        } else if !in_span && "\\`*[]<>#~&|".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped.replace("://", "\\://")
}

/// The documentation of a constant whose Rust name differs: its C name is a search alias.
pub(crate) fn renamed(constant: &Constant, lead: &str) -> TokenStream {
    let (doc, name) = (self::constant(constant, lead), &constant.name);
    quote!(#doc #[doc(alias = #name)])
}

/// The description, the facts and the link of a constant.
pub(crate) fn constant(constant: &Constant, lead: &str) -> TokenStream {
    let Constant { name, row, .. } = constant;
    let mut description = row.doc.as_deref().map(plain).unwrap_or_default();
    if let Some(unit) = &row.unit {
        description += &format!(" In {}.", plain(unit));
    }
    let mut facts = match &row.c_type {
        Some(c_type) => format!("`{name}`, of type `{}`.", c_type.replace('`', "")),
        None => format!("`{name}`."),
    };
    match (constant.since, &constant.extension) {
        (Some(since), Some(extension)) => {
            facts += &format!(" Since OpenCL {since}, or with `{extension}`.")
        }
        (Some(since), None) => facts += &format!(" Since OpenCL {since}."),
        (None, Some(extension)) => facts += &format!(" With `{extension}`."),
        (None, None) => {}
    }
    if let Some(version) = row.deprecated {
        facts += &format!(" Deprecated by OpenCL {version}.");
    }
    if constant.beta {
        facts += " Provisional: it may change or go.";
    }
    if let Some(link) = link(constant) {
        facts += &format!(" [Specification]({link})");
    }
    doc(&[format!("{lead} {description}").trim(), &facts])
}

fn link(constant: &Constant) -> Option<String> {
    let vendor = constant.extension.as_deref().and_then(|extension| extension.split('_').nth(1));
    match vendor.filter(|_| constant.since.is_none()) {
        Some(vendor) if REGISTERED_VENDORS.contains(&vendor) => {
            Some(format!("{VENDOR_SPECIFICATIONS}/{vendor}/"))
        }
        Some("loader") => Some(format!("{VENDOR_SPECIFICATIONS}/")),
        Some("khr" | "ext") => Some(format!("{SPECIFICATION}#{}", constant.name)),
        _ => constant.since.map(|_| format!("{SPECIFICATION}#{}", constant.name)),
    }
}

/// The documentation of a type whose C name is `c_name`.
pub(crate) fn c_type(description: &str, c_name: &str) -> TokenStream {
    let doc = doc(&[description, &format!("`{c_name}` in C. [Specification]({SPECIFICATION})")]);
    quote!(#doc #[doc(alias = #c_name)])
}

/// The documentation of an item that has its C name in Rust too.
pub(crate) fn same_name(c_name: &str) -> TokenStream {
    doc(&[&format!("The C type `{c_name}`. [Specification]({SPECIFICATION})")])
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_keeps_code_spans_and_loses_all_other_markup() {
        assert_eq!(super::plain("A `x[0]` <b>[link]"), r"A `x[0]` \<b\>\[link\]");
        assert_eq!(super::plain("```rust"), r"\`\`\`rust");
    }
}
