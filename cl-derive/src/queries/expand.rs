//! Writes the accessor trait, and the code for a key chosen at run time.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, LitStr, Meta, Type};

use super::{Declarations, Query};

pub(super) fn expand(declarations: &Declarations<'_>) -> TokenStream {
    let Declarations { input, support, key, accessors, serializes, displays, queries, unknown } =
        declarations;
    let (name, visibility) = (&input.ident, &input.vis);
    let mut methods = TokenStream::new();
    let mut visits = TokenStream::new();
    let mut values = TokenStream::new();
    for query in queries {
        let Query { variant, ty, id, via, .. } = query;
        let (variant, raw) = (&variant.ident, &id.raw);
        let codec = codec(support, ty, via.as_ref());
        let label = label(declarations, query);
        add_methods(&mut methods, support, query, &codec, &label);
        let pattern =
            if id.literal.is_some() { quote!(#raw) } else { quote!(__key if __key == #raw) };
        visits.extend(quote!(#pattern => __visitor.visit(#codec, #label, Self::#variant),));
        values.extend(quote!(Self::#variant(ref __answer) => #codec().to_value(__answer),));
    }
    let other_keys = match unknown {
        Some((variant, ty)) => {
            let codec = codec(support, ty, None);
            values.extend(quote!(Self::#variant(ref __answer) => #codec().to_value(__answer),));
            quote!(__visitor.visit(#codec, "", Self::#variant))
        }
        None => quote!(__visitor.undeclared()),
    };
    let source = quote!(#support::InfoSource<<#key as #support::InfoKey>::Group>);
    let doc = format!(
        " One typed accessor for each query of [`{name}`], on any object that answers their group."
    );
    let serialize = serializes.then(|| quote!(#support::serialize_as_value!(#name);));
    let display = displays.then(|| {
        quote! {
            impl ::core::fmt::Display for #name {
                #[inline]
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Display::fmt(&#support::ToValue::to_value(self), f)
                }
            }
        }
    });
    let distinct_ids = distinct_ids(queries);

    quote! {
        #[doc = #doc]
        #[allow(dead_code, deprecated, non_snake_case)]
        #visibility trait #accessors: #source { #methods }

        impl<__Object: #source + ?::core::marker::Sized> #accessors for __Object {}

        #[allow(dead_code)]
        impl #name {
            /// Queries `object` for a key that is chosen at run time.
            #visibility fn query(
                object: &(impl #source + ?::core::marker::Sized),
                key: #key,
            ) -> #support::Result<Self> {
                <Self as #support::InfoValue>::query(object, key)
            }
        }

        #[allow(deprecated)]
        impl #support::InfoValue for #name {
            type Key = #key;

            fn visit<__Visitor: #support::Visitor<Self>>(__key: u32, __visitor: __Visitor) -> __Visitor::Output {
                match __key { #visits _ => #other_keys }
            }
        }

        #[allow(deprecated)]
        impl #support::ToValue for #name {
            #[inline]
            fn to_value(&self) -> #support::Value {
                match *self { #values }
            }
        }

        #display
        #serialize
        #distinct_ids
    }
}

/// The function that returns the type's codec. Nothing else needs the type to be a result type, so a wrong
/// one causes one error, at the type.
fn codec(support: &TokenStream, ty: &Type, via: Option<&Type>) -> TokenStream {
    match via {
        Some(via) => quote!(#support::codec_via::<#via, #ty>),
        None => quote!(#support::codec::<#ty>),
    }
}

fn add_methods(
    methods: &mut TokenStream,
    support: &TokenStream,
    query: &Query<'_>,
    own_codec: &TokenStream,
    label: &str,
) {
    let Query { variant, ty, id, accessor, aliases, input, .. } = query;
    let raw = &id.raw;
    let (parameter, words) = match input {
        Some(input) => {
            (quote!(, input: #input), quote!(<#input as #support::Input>::words(&input)))
        }
        None => (quote!(), quote!(&[])),
    };
    let mut add = |attributes: TokenStream, name, ty, codec: &TokenStream| {
        methods.extend(quote! {
            #attributes
            #[inline]
            fn #name(&self #parameter) -> #support::Result<#ty> {
                #support::run_query(self, #raw, #label, #words, #codec)
            }
        });
    };

    let carried =
        |name| variant.attrs.iter().filter(move |attribute| attribute.path().is_ident(name));
    let (docs, deprecated): (Vec<_>, Vec<_>) =
        (carried("doc").collect(), carried("deprecated").collect());
    let fallback = docs.is_empty().then(|| format!(" Queries `{label}`.")).into_iter();
    add(quote!(#(#docs)* #(#[doc = #fallback])* #(#deprecated)*), accessor, *ty, own_codec);
    for (alias, alias_type) in aliases {
        let doc = format!(" The query of [`Self::{accessor}`], under another name.");
        let attributes = quote!(#[doc = #doc] #(#deprecated)*);
        match alias_type {
            Some(alias_type) => {
                add(attributes, alias, alias_type, &codec(support, alias_type, None))
            }
            None => add(attributes, alias, ty, own_codec),
        }
    }
}

/// What errors call a query that its group has no name for: its search alias, else its variant.
fn label(declarations: &Declarations<'_>, query: &Query<'_>) -> String {
    let alias = query.variant.attrs.iter().find_map(search_alias);
    alias.unwrap_or_else(|| format!("{}::{}", declarations.input.ident, query.variant.ident))
}

fn search_alias(attribute: &Attribute) -> Option<String> {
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

/// Only the compiler knows the values of named ids. As discriminants, it rejects two that are equal.
fn distinct_ids(queries: &[Query<'_>]) -> Option<TokenStream> {
    if queries.iter().all(|query| query.id.literal.is_some()) {
        return None;
    }
    let variants = queries.iter().map(|Query { variant, id, .. }| {
        let (name, raw) = (&variant.ident, &id.raw);
        quote_spanned!(id.written.span()=> #name = #raw)
    });
    Some(quote! {
        const _: () = {
            #[allow(dead_code, deprecated)]
            #[repr(u32)]
            enum QueryIdsMustDiffer { #(#variants),* }
        };
    })
}
