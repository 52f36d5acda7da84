//! `#[derive(ClInfo)]` on a struct: several queries, made at once.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{
    DataStruct, DeriveInput, Error, Field, Fields, GenericArgument, Path, PathArguments, Result,
    Type,
};

use crate::attributes::{read_settings, set_once, support_path};
use crate::names::accessor_name;

pub(crate) fn derive(input: &DeriveInput, data: &DataStruct) -> Result<TokenStream> {
    let mut keys: Vec<Path> = Vec::new();
    let mut krate = None;
    read_settings(&input.attrs, &["key", "crate"], &mut |name, setting| match name {
        "key" => setting.value()?.parse().map(|key| keys.push(key)),
        _ => set_once(&mut krate, setting),
    })?;
    // The compiler prints the signature in errors, where the default path would read as a hint.
    let (name, visibility, path, support) =
        (&input.ident, &input.vis, support_path(krate), quote!(__cl_query));
    let Some(first_key) = keys.first() else {
        return Err(Error::new(name.span(), "name the key type, as in `#[cl(key = DeviceInfo)]`"));
    };
    let Fields::Named(fields) = &data.fields else {
        return Err(Error::new(
            name.span(),
            "a snapshot needs named fields, each named after its query",
        ));
    };
    // A conversion function of the user's may be called `object` too.
    let object = Ident::new("object", Span::mixed_site());
    let fields = fields.named.iter().map(|field| initialiser(field, &object, first_key, &support));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let implementation = quote! {
        #[allow(dead_code)]
        impl #name {
            /// Queries `object` for every field.
            #visibility fn query(
                #object: &(impl #(#support::InfoSource<<#keys as #support::InfoKey>::Group> +)* ?::core::marker::Sized),
            ) -> #support::Result<Self> {
                ::core::result::Result::Ok(Self { #(#fields),* })
            }
        }
    };
    Ok(quote!(const _: () = { use #path as #support; #implementation };))
}

fn initialiser(
    field: &Field,
    object: &Ident,
    key: &Path,
    support: &TokenStream,
) -> Result<TokenStream> {
    let (mut query, mut with): (Option<Ident>, Option<Path>) = (None, None);
    let mut is_nested = false;
    read_settings(&field.attrs, &["query", "with", "nested"], &mut |name, setting| match name {
        "query" => set_once(&mut query, setting),
        "with" => set_once(&mut with, setting),
        _ => {
            is_nested = true;
            Ok(())
        }
    })?;
    let name =
        field.ident.as_ref().ok_or_else(|| Error::new_spanned(field, "the field needs a name"))?;
    if is_nested && (query.is_some() || with.is_some()) {
        return Err(Error::new(
            name.span(),
            "a nested snapshot chooses its own queries, so it takes no `query` or `with`",
        ));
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
    Ok(quote!(#name: #support::Field(#answer).#read::<#ty>()?))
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
