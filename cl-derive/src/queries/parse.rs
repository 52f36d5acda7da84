//! Reads an enum of query declarations.

use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{DataEnum, DeriveInput, Error, Expr, Fields, Lit, Path, Result, Token, Type, Variant};

use super::{Declarations, Id, Query};
use crate::attributes::{at, read_settings, set_once, support_path};
use crate::names::accessor_name;

pub(super) fn parse<'a>(input: &'a DeriveInput, data: &'a DataEnum) -> Result<Declarations<'a>> {
    let (mut key, mut accessors, mut krate) = (None, None, None);
    let (mut serializes, mut displays) = (false, true);
    read_settings(
        &input.attrs,
        &["key", "accessors", "serialize", "no_display", "crate"],
        &mut |name, setting| match name {
            "serialize" => {
                serializes = true;
                Ok(())
            }
            "no_display" => {
                displays = false;
                Ok(())
            }
            "key" => set_once(&mut key, setting),
            "accessors" => set_once(&mut accessors, setting),
            _ => set_once(&mut krate, setting),
        },
    )?;
    let missing = |message| Error::new(input.ident.span(), message);
    let mut declarations = Declarations {
        input,
        support: support_path(krate),
        key: key.ok_or_else(|| missing("name the key type, as in `#[cl(key = DeviceInfo)]`"))?,
        accessors: accessors.ok_or_else(|| {
            missing("name the trait to generate, as in `#[cl(accessors = AcmeDevice)]`")
        })?,
        serializes,
        displays,
        queries: Vec::new(),
        unknown: None,
    };
    for variant in &data.variants {
        add_variant(&mut declarations, variant)?;
    }
    Ok(declarations)
}

fn add_variant<'a>(declarations: &mut Declarations<'a>, variant: &'a Variant) -> Result<()> {
    let (mut id, mut accessor, mut via, mut input) = (None, None, None, None);
    let mut aliases = Vec::new();
    let mut is_unknown = false;
    let known = ["id", "name", "alias", "via", "input", "unknown"];
    read_settings(&variant.attrs, &known, &mut |name, setting| match name {
        "id" => set_once(&mut id, setting),
        "name" => set_once(&mut accessor, setting),
        "via" => set_once(&mut via, setting),
        "input" => set_once(&mut input, setting),
        "alias" => {
            let value = setting.value()?;
            let name = value.parse()?;
            let own_type =
                value.parse::<Option<Token![as]>>()?.map(|_| value.parse()).transpose()?;
            aliases.push((name, own_type));
            Ok(())
        }
        _ => {
            is_unknown = true;
            Ok(())
        }
    })?;

    let ty = result_type(variant)?;
    let at_variant = |message| Err(Error::new(variant.ident.span(), message));
    if is_unknown {
        if id.is_some()
            || accessor.is_some()
            || via.is_some()
            || input.is_some()
            || !aliases.is_empty()
        {
            return at_variant("the `unknown` variant is no query, so it takes no other attribute");
        }
        return match declarations.unknown.replace((&variant.ident, ty)) {
            Some(_) => at_variant("only one variant can be `unknown`"),
            None => Ok(()),
        };
    }
    let Some(id) = id else {
        return at_variant("set the query's number or key, as in `#[cl(id = 0x4F00)]`");
    };
    let id = parse_id(&id, &declarations.key)?;
    let accessor = accessor.unwrap_or_else(|| accessor_name(&variant.ident, &declarations.key));
    declarations.queries.push(Query { variant, ty, id, accessor, aliases, via, input });
    Ok(())
}

fn result_type(variant: &Variant) -> Result<&Type> {
    let name = &variant.ident;
    if let Some((_, value)) = &variant.discriminant {
        return Err(Error::new_spanned(value, "a query's number goes in `#[cl(id = …)]`"));
    }
    match &variant.fields {
        Fields::Unnamed(fields) if fields.unnamed.len() == 1 => Ok(&fields.unnamed[0].ty),
        _ => Err(Error::new(
            name.span(),
            format!("a query holds exactly its result type, as in `{name}(u32)`"),
        )),
    }
}

/// By Rust's naming rules, a name in capitals is a `u32` constant and any other name is a key.
fn parse_id(id: &Expr, key: &Path) -> Result<Id> {
    let written = id.to_token_stream();
    let is_key = |path: &Path| {
        path.segments.last().is_some_and(|last| last.ident.to_string().contains(char::is_lowercase))
    };
    let (raw, literal) = match id {
        Expr::Group(group) => return parse_id(&group.expr, key),
        Expr::Lit(literal) => {
            let number =
                if let Lit::Int(number) = &literal.lit { number.base10_parse().ok() } else { None };
            let number = number.ok_or_else(|| {
                Error::new_spanned(id, "an id is a `u32` or a key, without quotes")
            })?;
            (written.clone(), Some(number))
        }
        Expr::Path(path) if is_key(&path.path) && path.path.get_ident().is_some() => {
            (at(id.span(), &quote!(#key::#path.raw())), None)
        }
        Expr::Path(path) if is_key(&path.path) => (at(id.span(), &quote!(#key::raw(#path))), None),
        _ => (written.clone(), None),
    };
    Ok(Id { written, raw, literal })
}
