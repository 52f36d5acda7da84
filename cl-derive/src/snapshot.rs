//! `#[derive(ClInfo)]` on a struct: several queries, made at once.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{DeriveInput, Field, Fields, GenericArgument, Path, PathArguments, Type};

use crate::attributes::{Mistakes, set, set_once};
use crate::crate_path;
use crate::names::accessor_name;

pub(crate) fn derive(input: &DeriveInput, fields: &Fields, mistakes: &mut Mistakes) -> TokenStream {
    let mut keys: Vec<Path> = Vec::new();
    let mut krate = None;
    mistakes.read_settings(&input.attrs, &["key", "crate"], &mut |name, setting| match name {
        "key" => setting.value()?.parse().map(|key| keys.push(key)),
        _ => set_once(&mut krate, setting),
    });
    let (name, visibility, support) = (&input.ident, &input.vis, crate_path::support(krate));
    if keys.is_empty() {
        mistakes.at(name.span(), "name the key type, as in `#[cl(key = DeviceInfo)]`");
    }
    if !matches!(fields, Fields::Named(_)) {
        mistakes.at(name.span(), "a snapshot needs named fields, each named after its query");
    }
    // A conversion function of the user's may be called `object` too.
    let object = Ident::new("object", Span::mixed_site());
    let initialiser = |field| initialiser(field, &object, keys.first()?, &support, mistakes);
    let fields: Vec<_> = fields.iter().filter_map(initialiser).collect();
    let body = mistakes.or_never(quote!(::core::result::Result::Ok(Self { #(#fields),* })));
    quote! {
        #[allow(dead_code)]
        impl #name {
            /// Queries `object` for every field.
            #visibility fn query(
                #object: &(impl #(#support::InfoSource<<#keys as #support::InfoKey>::Group> +)* ?::core::marker::Sized),
            ) -> #support::QueryResult<Self> {
                #body
            }
        }
    }
}

fn initialiser(
    field: &Field,
    object: &Ident,
    key: &Path,
    support: &TokenStream,
    mistakes: &mut Mistakes,
) -> Option<TokenStream> {
    let (mut query, mut with): (Option<Ident>, Option<Path>) = (None, None);
    let mut is_nested = false;
    mistakes.read_settings(&field.attrs, &["query", "with", "nested"], &mut |name, setting| {
        match name {
            "query" => set_once(&mut query, setting),
            "with" => set_once(&mut with, setting),
            _ => set(&mut is_nested),
        }
    });
    let name = field.ident.as_ref()?;
    if is_nested && (query.is_some() || with.is_some()) {
        mistakes.at(
            name.span(),
            "a nested snapshot chooses its own queries, so it takes no `query` or `with`",
        );
    }

    let optional = inside_option(&field.ty);
    let ty = optional.unwrap_or(&field.ty);
    let mut answer = if is_nested {
        quote!(<#ty>::query(#object))
    } else {
        let accessor = accessor_name(query.as_ref().unwrap_or(name), key);
        quote!(#object.#accessor())
    };
    if let Some(with) = with {
        answer = quote!(#answer.map(#with));
    }
    let read = if optional.is_some() { quote!(optional) } else { quote!(required) };
    Some(quote!(#name: #support::Field(#answer).#read::<#ty>()?))
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let last = match ty {
        Type::Group(group) => return inside_option(&group.elem),
        Type::Path(path) => path.path.segments.last().filter(|last| last.ident == "Option")?,
        _ => return None,
    };
    match &last.arguments {
        PathArguments::AngleBracketed(generics) => match generics.args.first()? {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        },
        _ => None,
    }
}
