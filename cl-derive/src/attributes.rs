//! Reads `#[cl(…)]`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, Path, Result};

/// Calls `read` with the name of each setting. A name outside `known` is an error.
pub(crate) fn read_settings(
    attributes: &[Attribute],
    known: &[&str],
    read: &mut dyn FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("cl")) {
        attribute.parse_nested_meta(|setting| {
            let name = setting.path.get_ident().map(ToString::to_string).unwrap_or_default();
            if known.contains(&name.as_str()) {
                return read(&name, &setting);
            }
            Err(setting.error(match known {
                [] => "no `cl` attribute applies here".to_owned(),
                _ => format!("unknown attribute; expected one of `{}`", known.join("`, `")),
            }))
        })?;
    }
    Ok(())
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

/// The path of `cl-query`'s support for expansions.
pub(crate) fn support_path(krate: Option<Path>) -> TokenStream {
    match krate {
        Some(krate) => quote!(#krate::__private),
        // Both preludes export this name. Without one, the compiler's error is the hint.
        None => quote!(import_the_prelude_of_cl_query_or_cl_runtime::__private),
    }
}

/// Moves generated tokens to the user's span, so that an error in them points there.
pub(crate) fn at(span: Span, tokens: &impl ToTokens) -> TokenStream {
    let respan = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.to_token_stream().into_iter().map(respan).collect()
}
