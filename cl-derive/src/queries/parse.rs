//! Reads an enum of query declarations.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, DataEnum, DeriveInput, Error, Expr, Fields, Lit, LitStr, Meta, Path, Token, Variant,
};

use super::{Declarations, Id, Query};
use crate::attributes::{Mistakes, at, set, set_once};
use crate::conversion::Conversion;
use crate::crate_path;
use crate::names::accessor_name;

pub(super) fn parse<'a>(
    input: &'a DeriveInput,
    data: &'a DataEnum,
    mistakes: &mut Mistakes,
) -> Declarations<'a> {
    let (mut key, mut accessors, mut krate) = (None, None, None);
    let (mut serializes, mut no_display) = (false, false);
    let known = ["key", "accessors", "serialize", "no_display", "crate"];
    mistakes.read_settings(&input.attrs, &known, &mut |name, setting| match name {
        "serialize" => set(&mut serializes),
        "no_display" => set(&mut no_display),
        "key" => set_once(&mut key, setting),
        "accessors" => set_once(&mut accessors, setting),
        _ => set_once(&mut krate, setting),
    });
    if key.is_none() {
        mistakes.at(input.ident.span(), "name the key type, as in `#[cl(key = DeviceInfo)]`");
    }
    let mut declarations = Declarations {
        input,
        support: crate_path::support(krate),
        key,
        accessors,
        serializes,
        displays: !no_display,
        queries: Vec::new(),
        unknown: None,
    };
    for variant in &data.variants {
        add_variant(&mut declarations, variant, mistakes);
    }
    declarations
}

fn add_variant<'a>(
    declarations: &mut Declarations<'a>,
    variant: &'a Variant,
    mistakes: &mut Mistakes,
) {
    let (mut id, mut accessor, mut input) = (None, None, None);
    let mut conversion = Conversion::default();
    let mut aliases = Vec::new();
    let mut is_unknown = false;
    let mut count = 0;
    let known = ["id", "name", "alias", "via", "with", "each", "input", "unknown"];
    mistakes.read_settings(&variant.attrs, &known, &mut |name, setting| {
        count += 1;
        match name {
            "id" => set_once(&mut id, setting),
            "name" => set_once(&mut accessor, setting),
            "input" => set_once(&mut input, setting),
            "unknown" => set(&mut is_unknown),
            "alias" => {
                let value = setting.value()?;
                let name = value.parse()?;
                let own_type =
                    value.parse::<Option<Token![as]>>()?.map(|_| value.parse()).transpose()?;
                aliases.push((name, own_type));
                Ok(())
            }
            _ => conversion.read(name, setting),
        }
    });

    let (name, ty) = (&variant.ident, result_type(variant, mistakes));
    if is_unknown {
        if count > 1 {
            mistakes.at(
                name.span(),
                "the `unknown` variant is no query, so it takes no other attribute",
            );
        }
        if declarations.unknown.replace((name, ty)).is_some() {
            mistakes.at(name.span(), "only one variant can be `unknown`");
        }
        return;
    }
    conversion.check(name.span(), mistakes);
    if declarations.accessors.is_none()
        && (accessor.is_some() || input.is_some() || !aliases.is_empty())
    {
        mistakes.at(
            name.span(),
            "this is about an accessor, so name their trait, as in `#[cl(accessors = AcmeDevice)]`",
        );
    }
    let stand_in = declarations.input.ident.clone().into();
    let key = declarations.key.as_ref().unwrap_or(&stand_in);
    let id = match id {
        Some(id) => parse_id(&id, key, mistakes),
        None => Id {
            written: quote!(#name),
            raw: at(name.span(), &quote!(#key::#name.raw())),
            literal: None,
        },
    };
    let accessor = accessor.unwrap_or_else(|| accessor_name(name, key));
    let c_name = variant.attrs.iter().find_map(search_alias);
    declarations.queries.push(Query {
        variant,
        ty,
        id,
        c_name,
        accessor,
        aliases,
        conversion,
        input,
    });
}

fn result_type(variant: &Variant, mistakes: &mut Mistakes) -> TokenStream {
    let name = &variant.ident;
    if let Some((_, value)) = &variant.discriminant {
        mistakes.add(Error::new_spanned(value, "a query's number goes in `#[cl(id = …)]`"));
    }
    if !matches!(&variant.fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1) {
        mistakes.at(
            name.span(),
            &format!("a query holds exactly its result type, as in `{name}(u32)`"),
        );
    }
    variant.fields.iter().next().map_or(quote!(()), |field| field.ty.to_token_stream())
}

/// By Rust's naming rules, a name in capitals is a `u32` constant and any other name is a key.
fn parse_id(id: &Expr, key: &Path, mistakes: &mut Mistakes) -> Id {
    let written = id.to_token_stream();
    let is_key = |path: &Path| {
        path.segments.last().is_some_and(|last| last.ident.to_string().contains(char::is_lowercase))
    };
    let (raw, literal) = match id {
        Expr::Group(group) => return parse_id(&group.expr, key, mistakes),
        Expr::Lit(literal) => {
            let number =
                if let Lit::Int(number) = &literal.lit { number.base10_parse().ok() } else { None };
            if number.is_none() {
                mistakes.add(Error::new_spanned(id, "an id is a `u32` or a key, without quotes"));
            }
            (written.clone(), number)
        }
        Expr::Path(path) if is_key(&path.path) && path.path.get_ident().is_some() => {
            (at(id.span(), &quote!(#key::#path.raw())), None)
        }
        Expr::Path(path) if is_key(&path.path) => (at(id.span(), &quote!(#key::raw(#path))), None),
        _ => (written.clone(), None),
    };
    Id { written, raw, literal }
}

pub(super) fn search_alias(attribute: &Attribute) -> Option<String> {
    let Meta::List(list) = &attribute.meta else { return None };
    let mut alias = None;
    if list.path.is_ident("doc") {
        // Other forms of `doc(…)` are rustdoc's business.
        let _ = list.parse_nested_meta(|setting| {
            let text: LitStr = setting.value()?.parse()?;
            alias = setting.path.is_ident("alias").then(|| text.value());
            Ok(())
        });
    }
    alias
}
