//! `#[derive(ClInfo)]` on an enum: parse, validate, expand.

mod expand;
mod parse;

use proc_macro2::TokenStream;
use syn::{DataEnum, DeriveInput, Error, Ident, Path, Type, Variant};

use crate::attributes::Mistakes;
use crate::conversion::Conversion;

struct Declarations<'a> {
    input: &'a DeriveInput,
    support: TokenStream,
    /// `None` only after a mistake.
    key: Option<Path>,
    accessors: Option<Ident>,
    /// On request only: turning a feature on must not clash with the user's own `Serialize`.
    serializes: bool,
    displays: bool,
    queries: Vec<Query<'a>>,
    /// The variant for undeclared keys, and its type.
    unknown: Option<(&'a Ident, TokenStream)>,
}

struct Query<'a> {
    variant: &'a Variant,
    ty: TokenStream,
    id: Id,
    /// Its `doc(alias)`.
    c_name: Option<String>,
    accessor: Ident,
    aliases: Vec<(Ident, Option<Type>)>,
    conversion: Conversion,
    input: Option<Type>,
}

struct Id {
    /// As the user wrote it.
    written: TokenStream,
    /// A constant expression of type `u32`.
    raw: TokenStream,
    literal: Option<u32>,
}

impl Query<'_> {
    /// With a number and a C name, it states what that name returns. Vendors have reused numbers, so it is not
    /// held to a known key's type.
    fn is_definition(&self) -> bool {
        self.id.literal.is_some() && self.c_name.is_some()
    }
}

pub(crate) fn derive(input: &DeriveInput, data: &DataEnum, mistakes: &mut Mistakes) -> TokenStream {
    let mut declarations = parse::parse(input, data, mistakes);
    validate(&mut declarations, mistakes);
    expand::expand(&declarations, mistakes)
}

/// Takes out the accessors whose names are taken.
fn validate(declarations: &mut Declarations<'_>, mistakes: &mut Mistakes) {
    // Lists are short, and a map would add to the time that every dependent spends compiling this crate.
    let (mut ids, mut methods) = (Vec::new(), Vec::new());
    let has_accessors = declarations.accessors.is_some();
    declarations.queries.retain_mut(|Query { variant, id, accessor, aliases, .. }| {
        let text = id.literal.map_or_else(|| id.raw.to_string(), |number| number.to_string());
        if let Some(first) = claim(&mut ids, text, &variant.ident) {
            let message =
                format!("`{first}` has this id already; for a second accessor, add `alias = …`");
            mistakes.add(Error::new_spanned(&id.written, message));
        }
        let mut is_free = |method: &Ident| {
            let first =
                claim(&mut methods, method.to_string(), &variant.ident).filter(|_| has_accessors);
            let message = |first| {
                format!(
                    "`{first}` has the accessor `{method}` already; choose another with `name = …`"
                )
            };
            first.map(|first| mistakes.at(method.span(), &message(first))).is_none()
        };
        let is_kept = is_free(accessor);
        aliases.retain(|(alias, _)| is_free(alias));
        is_kept
    });
}

/// Takes `name` for the variant, and returns the one that had taken it before, if any.
fn claim<'a>(
    taken: &mut Vec<(String, &'a Ident)>,
    name: String,
    variant: &'a Ident,
) -> Option<&'a Ident> {
    let first = taken.iter().find(|(other, _)| *other == name).map(|(_, variant)| *variant);
    taken.push((name, variant));
    first
}
