//! Documentation for generated items.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use crate::error::printable;
use crate::group::model::{Constant, Origin};
use crate::read::tables::QueryRow;
use crate::resolve::api::{Family, Function, FunctionTable};
use crate::version::Version;

const SPECIFICATION: &str =
    "https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html";
const VENDOR_SPECIFICATIONS: &str = "https://registry.khronos.org/OpenCL/extensions";
pub(crate) const PROVISIONAL: &str = "Provisional: it may change or go.";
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

/// A paragraph of a user's comment, as for [`plain`]. Its start opens no list, and no underscore is emphasis.
pub(super) fn plain_paragraph(text: &str) -> String {
    let text = plain(&printable(Vec::from_iter(text.split_whitespace()).join(" ")));
    let marker = text.find(|character: char| !character.is_ascii_digit());
    let mut escaped = String::new();
    let mut in_span = false;
    let mut previous = ' ';
    for (index, character) in text.char_indices() {
        in_span ^= character == '`' && previous != '\\';
        let opens_list = Some(index) == marker && "-+.)".contains(character);
        if opens_list || character == '_' && !in_span && !previous.is_alphanumeric() {
            escaped.push('\\');
        }
        escaped.push(character);
        previous = character;
    }
    escaped
}

/// Makes the C function that takes a group's keys a search alias.
pub(super) fn function_alias(family: &Family) -> Option<TokenStream> {
    // Rustdoc rejects an alias that is the item's own name.
    let function =
        family.row.function.as_ref().filter(|name| name.starts_with(char::is_lowercase))?;
    Some(quote!(#[doc(alias = #function)]))
}

impl Emitter<'_> {
    /// The documentation of a constant whose Rust name differs: its C name is a search alias.
    pub(super) fn renamed_doc(
        &self,
        Constant { name, origin, row, .. }: &Constant,
        lead: &str,
    ) -> TokenStream {
        let doc = self.constant_doc(name, origin, row, lead);
        quote!(#doc #[doc(alias = #name)])
    }

    pub(super) fn constant_doc(
        &self,
        name: &str,
        origin: &Origin,
        row: &QueryRow,
        lead: &str,
    ) -> TokenStream {
        let mut description = row.doc.as_deref().map(plain).unwrap_or_default();
        if let Some(unit) = &row.unit {
            description += &format!(" In {}.", plain(unit));
        }
        let subject = match &row.c_type {
            Some(c_type) => format!("`{name}`, of type `{}`.", c_type.replace('`', "")),
            None => format!("`{name}`."),
        };
        let facts = self.facts(name, origin, row.deprecated);
        doc(&[format!("{lead} {description}").trim(), &format!("{subject} {facts}")])
    }

    pub(super) fn family_doc(&self, Family { group, row, .. }: &Family) -> TokenStream {
        let description = row.doc.as_deref().map(plain).unwrap_or_default();
        let c_name = if group.contains('_') { group } else { row.repr.as_ref().unwrap_or(group) };
        let origin = self.api.model.type_origins.get(group);
        // Khronos's specification says nothing about a group from a user's header.
        let link = origin
            .and_then(|origin| self.link(group, origin))
            .or_else(|| row.is_built_in.then(|| SPECIFICATION.to_owned()))
            .map(|link| format!("[Specification]({link})"));
        let doc = doc(&[&description, &format!("`{c_name}` in C. {}", link.unwrap_or_default())]);
        quote!(#doc #[doc(alias = #c_name)])
    }

    pub(super) fn type_doc(&self, name: &str, origin: &Origin) -> TokenStream {
        let is_c = self.api.model.types.get(name).is_some();
        let subject =
            if is_c { format!("The C type `{name}`.") } else { "Aligns a field.".to_owned() };
        doc(&[&format!("{subject} {}", self.facts(name, origin, None))])
    }

    pub(super) fn function_doc(
        &self,
        Function { name, origin, deprecated, .. }: &Function,
    ) -> TokenStream {
        doc(&[&format!("`{name}`. {}", self.facts(name, origin, *deprecated))])
    }

    pub(super) fn extension_doc(&self, table: &FunctionTable) -> TokenStream {
        if table.is_core {
            return doc(&[
                "The core functions that `cl-api` lacks. Use `Functions::load_with(cl_api::library::symbol)`.",
            ]);
        }
        let revision = self.api.model.extensions.get(&table.extension).and_then(|it| it.revision);
        let version = revision.map(|revision| format!(" {revision}")).unwrap_or_default();
        let provisional = if table.beta { PROVISIONAL } else { "" };
        let origin = Origin { extension: Some(table.extension.clone()), ..Origin::default() };
        let link =
            self.link(&table.extension, &origin).map(|link| format!("[Specification]({link})"));
        doc(&[&format!(
            "`{}`{version}. {provisional} {}",
            table.extension,
            link.unwrap_or_default()
        )])
    }

    /// The version or extension of an item, and its link.
    fn facts(&self, name: &str, origin: &Origin, deprecated: Option<Version>) -> String {
        let source = match (origin.since, &origin.extension) {
            (Some(since), Some(extension)) => {
                Some(format!("Since OpenCL {since}, or with `{extension}`."))
            }
            (Some(since), None) => Some(format!("Since OpenCL {since}.")),
            (None, Some(extension)) => Some(format!("With `{extension}`.")),
            (None, None) => None,
        };
        let sentences = [
            source,
            deprecated.map(|version| format!("Deprecated by OpenCL {version}.")),
            origin.beta.then(|| PROVISIONAL.to_owned()),
            self.link(name, origin).map(|link| format!("[Specification]({link})")),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn link(&self, name: &str, origin: &Origin) -> Option<String> {
        let extension = origin.extension.as_deref().filter(|_| origin.since.is_none());
        match extension.and_then(|extension| self.api.links.get(extension)) {
            Some(url) if url.contains("://") => Some(url.clone()),
            Some(path) => Some(format!("{VENDOR_SPECIFICATIONS}/{path}")),
            None => {
                let is_khronos =
                    |name: &str| name.starts_with("cl_khr_") || name.starts_with("cl_ext_");
                // The specification has no anchor for a function's pointer type, or an extension's macros.
                let anchor = match extension {
                    Some(extension) if crate::read::headers::is_about_an_extension(name) => {
                        extension
                    }
                    _ if name.starts_with("cl_") => name,
                    _ => name.trim_end_matches("_fn").trim_end_matches("_t"),
                };
                (origin.since.is_some() || extension.is_some_and(is_khronos))
                    .then(|| format!("{SPECIFICATION}#{anchor}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_keeps_code_spans_and_loses_all_other_markup() {
        assert_eq!(super::plain("A `x[0]` <b>[link]"), r"A `x[0]` \<b\>\[link\]");
        assert_eq!(super::plain("```rust"), r"\`\`\`rust");
    }
}
