//! Reads `#[cl(…)]`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, Error, Result, Token};

/// A derive goes on after a mistake, and declares its items all the same. So their users add no errors.
#[derive(Default)]
pub(crate) struct Mistakes(Option<Error>);

impl Mistakes {
    /// Only the first is kept, since a later one may follow from it.
    pub(crate) fn add(&mut self, error: Error) {
        self.0.get_or_insert(error);
    }

    pub(crate) fn at(&mut self, span: Span, message: &str) {
        self.add(Error::new(span, message));
    }

    pub(crate) fn any(&self) -> bool {
        self.0.is_some()
    }

    /// `body`, or after a mistake an expression of any type.
    pub(crate) fn or_never(&self, body: TokenStream) -> TokenStream {
        if self.any() { quote::quote!(loop {}) } else { body }
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        self.0.map(Error::into_compile_error).unwrap_or_default()
    }

    /// Calls `read` with the name of each setting. A name outside `known` is a mistake.
    pub(crate) fn read_settings(
        &mut self,
        attributes: &[Attribute],
        known: &[&str],
        read: &mut dyn FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
    ) {
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("cl")) {
            let parsed = attribute.parse_nested_meta(|setting| {
                let name = setting.path.get_ident().map(ToString::to_string).unwrap_or_default();
                let outcome = match known {
                    _ if known.contains(&name.as_str()) => read(&name, &setting),
                    [] => Err(setting.error("no `cl` attribute applies here")),
                    _ => Err(setting.error(format_args!(
                        "unknown attribute; expected one of `{}`",
                        known.join("`, `")
                    ))),
                };
                if let Err(error) = outcome {
                    self.add(error);
                    while !setting.input.peek(Token![,])
                        && setting.input.parse::<TokenTree>().is_ok()
                    {}
                }
                Ok(())
            });
            parsed.unwrap_or_else(|error| self.add(error));
        }
    }
}

/// Reads `name = value`, which may be given once.
pub(crate) fn set_once<T: Parse>(
    slot: &mut Option<T>,
    setting: &ParseNestedMeta<'_>,
) -> Result<()> {
    if slot.is_some() {
        return Err(setting.error("this attribute is given twice"));
    }
    *slot = Some(setting.value()?.parse()?);
    Ok(())
}

/// Reads a setting that has no value.
pub(crate) fn set(flag: &mut bool) -> Result<()> {
    *flag = true;
    Ok(())
}

/// Moves generated tokens to the user's span, so that an error in them points there.
pub(crate) fn at(span: Span, tokens: &impl ToTokens) -> TokenStream {
    let respan = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.to_token_stream().into_iter().map(respan).collect()
}
