//! Turns tokens into source text that is laid out as a person would.

use proc_macro2::TokenStream;

use crate::error::{Error, Result};

/// A source file, built from paragraphs that blank lines separate.
#[derive(Default)]
pub(crate) struct Source {
    paragraphs: Vec<(Option<&'static str>, TokenStream)>,
}

impl Source {
    pub(crate) fn add(&mut self, items: TokenStream) -> &mut Self {
        self.paragraphs.extend((!items.is_empty()).then_some((None, items)));
        self
    }

    /// Adds `macro_name! { items }`. The formatter leaves macros alone, so it gets the items only.
    pub(crate) fn add_in_macro(
        &mut self,
        macro_name: &'static str,
        items: TokenStream,
    ) -> &mut Self {
        self.paragraphs.push((Some(macro_name), items));
        self
    }

    pub(crate) fn text(&self) -> Result<String> {
        let mut paragraphs = Vec::new();
        for (macro_name, items) in &self.paragraphs {
            let text = format(items)?;
            paragraphs.push(match macro_name {
                None => text,
                Some(name) => format!("{name}! {{\n{}}}\n", indented(&text)),
            });
        }
        Ok(paragraphs.join("\n"))
    }
}

pub(super) fn indented(text: &str) -> String {
    let indent =
        |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") };
    text.lines().map(indent).collect()
}

/// Tokens cannot hold a comment, so `#[safety = "…"]` stands for `// SAFETY: …`.
fn format(items: &TokenStream) -> Result<String> {
    let file = syn::parse2(items.clone()).map_err(|cause| {
        Error::new(format_args!("the generated code is not valid Rust: {cause}"))
    })?;
    let mut text = String::new();
    let mut previous = "";
    for line in prettyplease::unparse(&file).lines() {
        let code = line.trim_start();
        let starts_item =
            code.starts_with("///") || code.starts_with("impl ") || code.starts_with("#[exported");
        if starts_item && !previous.starts_with("///") && previous.ends_with([',', ';', '}']) {
            text.push('\n');
        }
        match code.strip_prefix("#[safety = \"").and_then(|rest| rest.strip_suffix("\"]")) {
            Some(reason) => text += &line.replace(code, &format!("// SAFETY: {reason}")),
            None => text += line,
        }
        text.push('\n');
        previous = code;
    }
    Ok(text)
}
