//! `#[derive(ClInfo)]` on an enum: parse, validate, expand.

mod expand;
mod parse;

use proc_macro2::TokenStream;
use syn::{DataEnum, DeriveInput, Error, Ident, Path, Result, Type, Variant};

struct Declarations<'a> {
    input: &'a DeriveInput,
    support: TokenStream,
    key: Path,
    accessors: Ident,
    /// On request only: turning a feature on must not clash with the user's own `Serialize`.
    serializes: bool,
    displays: bool,
    queries: Vec<Query<'a>>,
    /// The variant for undeclared keys, and its type.
    unknown: Option<(&'a Ident, &'a Type)>,
}

struct Query<'a> {
    variant: &'a Variant,
    ty: &'a Type,
    id: Id,
    accessor: Ident,
    aliases: Vec<(Ident, Option<Type>)>,
    via: Option<Type>,
    input: Option<Type>,
}

struct Id {
    /// As the user wrote it.
    written: TokenStream,
    /// A constant expression of type `u32`.
    raw: TokenStream,
    literal: Option<u32>,
}

pub(crate) fn derive(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let declarations = parse::parse(input, data)?;
    validate(&declarations)?;
    Ok(expand::expand(&declarations))
}

fn validate(declarations: &Declarations<'_>) -> Result<()> {
    // Lists are short, and a map would add to the time that every dependent spends compiling this crate.
    let (mut ids, mut methods) = (Vec::new(), Vec::new());
    for query in &declarations.queries {
        let id =
            query.id.literal.map_or_else(|| query.id.raw.to_string(), |number| number.to_string());
        if let Some(first) = claim(&mut ids, id, query) {
            let message =
                format!("`{first}` has this id already; for a second accessor, add `alias = …`");
            return Err(Error::new_spanned(&query.id.written, message));
        }
        for method in
            std::iter::once(&query.accessor).chain(query.aliases.iter().map(|(name, _)| name))
        {
            if let Some(first) = claim(&mut methods, method.to_string(), query) {
                let message = format!(
                    "`{first}` has the accessor `{method}` already; choose another with `name = …`"
                );
                return Err(Error::new(method.span(), message));
            }
        }
    }
    Ok(())
}

/// Takes `name` for the query, and returns the variant that had taken it before, if any.
fn claim<'a>(
    taken: &mut Vec<(String, &'a Ident)>,
    name: String,
    query: &Query<'a>,
) -> Option<&'a Ident> {
    let first = taken.iter().find(|(other, _)| *other == name).map(|(_, variant)| *variant);
    taken.push((name, &query.variant.ident));
    first
}
