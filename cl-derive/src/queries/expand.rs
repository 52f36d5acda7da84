//! Writes the accessor trait, and the code for a key chosen at run time.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::parse::search_alias;
use super::{Declarations, Query};
use crate::attributes::Mistakes;
use crate::printing::if_printable;

pub(super) fn expand(declarations: &Declarations<'_>, mistakes: &Mistakes) -> TokenStream {
    let Declarations { input, support, key, .. } = declarations;
    let (name, visibility) = (&input.ident, &input.vis);
    let group = quote!(<#key as #support::InfoKey>::Group);
    let source = key.as_ref().map(|_| quote!(#support::InfoSource<#group> +));
    let key = key.as_ref().map_or(quote!(impl ::core::marker::Sized), ToTokens::to_token_stream);
    let query = mistakes.or_never(quote!(<Self as #support::InfoValue>::query(object, key)));
    let mut expansion = quote! {
        #[allow(dead_code, unused_variables)]
        impl #name {
            /// Queries `object` for a key that is chosen at run time. It fails as that key's accessor does.
            #visibility fn query(
                object: &(impl #source ?::core::marker::Sized),
                key: #key,
            ) -> #support::QueryResult<Self> {
                #query
            }
        }
    };
    if let Some(accessors) = &declarations.accessors {
        let methods =
            declarations.queries.iter().map(|query| methods(declarations, query, mistakes));
        let doc = format!(
            " One typed accessor for each query of [`{name}`].\n\n \
             Every `InfoSource` of their group implements this trait.\n\n \
             # Errors\n\n \
             An accessor fails if the driver does not support the query, reports a failure, or returns an \
             answer that does not fit the result type."
        );
        let aliases =
            input.attrs.iter().filter_map(search_alias).filter(|alias| accessors != alias);
        expansion.extend(quote! {
            #[doc = #doc]
            #(#[doc(alias = #aliases)])*
            #[allow(dead_code, deprecated, non_snake_case, unused_variables)]
            #visibility trait #accessors: #source { #(#methods)* }

            impl<__Object: #source ?::core::marker::Sized> #accessors for __Object {}
        });
    }
    if declarations.key.is_some() {
        expansion.extend(info_value(declarations, mistakes));
    }
    expansion.extend(printing(declarations, mistakes));
    if !mistakes.any() {
        expansion.extend(
            [distinct_ids(&declarations.queries), Some(type_checks(declarations, &group))]
                .into_iter()
                .flatten(),
        );
    }
    expansion
}

/// The types that a query's answer is decoded as: its own, and those of its other accessors.
fn decoded_types(query: &Query<'_>) -> impl Iterator<Item = TokenStream> {
    let own = query.conversion.via.as_ref().map_or(query.ty.clone(), ToTokens::to_token_stream);
    let others = query.aliases.iter().filter_map(|(_, ty)| Some(ty.as_ref()?.to_token_stream()));
    [own].into_iter().chain(others)
}

fn info_value(declarations: &Declarations<'_>, mistakes: &Mistakes) -> TokenStream {
    let Declarations { input, support, key, queries, unknown, .. } = declarations;
    let mut visits = TokenStream::new();
    let mut shapes = TokenStream::new();
    for query in queries.iter().filter(|_| !mistakes.any()) {
        let (variant, raw, label) =
            (&query.variant.ident, &query.id.raw, label(declarations, query));
        let codec = query.conversion.codec(&query.ty, support);
        let pattern =
            if query.id.literal.is_some() { quote!(#raw) } else { quote!(__key if __key == #raw) };
        visits.extend(quote!(#pattern => __visitor.visit(#codec, #label, Self::#variant),));
        for ty in decoded_types(query).filter(|_| query.is_definition()) {
            shapes.extend(quote!((#raw, <#ty as #support::FromInfo>::SHAPE),));
        }
    }
    let name = &input.ident;
    let other_keys = mistakes.or_never(match unknown {
        Some((variant, ty)) => quote!(__visitor.visit(#support::codec::<#ty>, "", Self::#variant)),
        None => quote!(__visitor.undeclared(::core::stringify!(#name))),
    });
    quote! {
        #[allow(deprecated)]
        impl #support::InfoValue for #name {
            type Key = #key;

            const SHAPES: &'static [(u32, #support::Shape)] = &[#shapes];

            fn visit<__Visitor: #support::Visitor<Self>>(__key: u32, __visitor: __Visitor) -> __Visitor::Output {
                match __key { #visits _ => #other_keys }
            }
        }
    }
}

fn printing(declarations: &Declarations<'_>, mistakes: &Mistakes) -> TokenStream {
    let Declarations { input, support, serializes, displays, queries, unknown, .. } = declarations;
    let name = &input.ident;
    let variants = queries.iter().map(|query| (&query.variant.ident, &query.ty));
    let (variants, types): (Vec<_>, Vec<_>) =
        variants.chain(unknown.as_ref().map(|(variant, ty)| (*variant, ty))).unzip();
    // An enum that is to be serialised must be printable, and the error is then at the type that is not.
    let condition = (!serializes && !mistakes.any()).then(|| if_printable(&types, support));
    let to_value = types.iter().map(|ty| quote!(<#ty as #support::ToValue>::to_value));
    let value = mistakes.or_never(
        quote!(match *self { #(Self::#variants(ref __answer) => #to_value(__answer),)* }),
    );
    let serialize = serializes.then(|| quote!(#support::serialize_as_value!(#name);));
    let display = displays.then(|| {
        quote! {
            impl ::core::fmt::Display for #name #condition {
                #[inline]
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Display::fmt(&#support::ToValue::to_value(self), f)
                }
            }
        }
    });
    quote! {
        #[allow(deprecated)]
        impl #support::ToValue for #name #condition {
            #[inline]
            fn to_value(&self) -> #support::Value {
                #value
            }
        }

        #display
        #serialize
    }
}

fn methods(declarations: &Declarations<'_>, query: &Query<'_>, mistakes: &Mistakes) -> TokenStream {
    let Query { variant, ty, id, accessor, aliases, conversion, input, .. } = query;
    let (support, raw, label) = (&declarations.support, &id.raw, label(declarations, query));
    let (parameter, words) = match input {
        Some(input) => {
            (quote!(, input: #input), quote!(<#input as #support::Input>::words(&input)))
        }
        None => (quote!(), quote!(&[])),
    };
    let mut methods = TokenStream::new();
    let mut add = |attributes: TokenStream, name, ty: &TokenStream, codec: &TokenStream| {
        let body =
            mistakes.or_never(quote!(#support::run_query(self, #raw, #label, #words, #codec)));
        methods.extend(quote! {
            #attributes
            #[inline]
            fn #name(&self #parameter) -> #support::QueryResult<#ty> {
                #body
            }
        });
    };

    let carried =
        |name| variant.attrs.iter().filter(move |attribute| attribute.path().is_ident(name));
    let (docs, deprecated): (Vec<_>, Vec<_>) =
        (carried("doc").collect(), carried("deprecated").collect());
    let fallback = docs.is_empty().then(|| format!(" Queries `{label}`.")).into_iter();
    let own_codec = conversion.codec(ty, support);
    add(quote!(#(#docs)* #(#[doc = #fallback])* #(#deprecated)*), accessor, ty, &own_codec);
    for (alias, alias_type) in aliases {
        let doc = format!(" The query of [`{accessor}`](Self::{accessor}), under another name.");
        let attributes = quote!(#[doc = #doc] #(#deprecated)*);
        match alias_type {
            Some(ty) => add(attributes, alias, &quote!(#ty), &quote!(#support::codec::<#ty>)),
            None => add(attributes, alias, ty, &own_codec),
        }
    }
    methods
}

/// What errors call a query that its group has no name for: its search alias, else its variant.
fn label(declarations: &Declarations<'_>, query: &Query<'_>) -> String {
    let in_rust = || format!("{}::{}", declarations.input.ident, query.variant.ident);
    query.c_name.clone().unwrap_or_else(in_rust)
}

/// Holds each type to the C type of its key, where the group knows that.
fn type_checks(declarations: &Declarations<'_>, group: &TokenStream) -> TokenStream {
    let support = &declarations.support;
    let mut checks = TokenStream::new();
    for query in declarations.queries.iter().filter(|query| !query.is_definition()) {
        for ty in decoded_types(query) {
            let (raw, written) = (&query.id.raw, &query.id.written);
            let message = format!(
                "`{}` contradicts the C type of the query `{}`; use the type of its built-in accessor, or bytes",
                ty.to_string()
                    .replace(' ', "")
                    .replace("*mut", "*mut ")
                    .replace("*const", "*const "),
                written.to_string().replace(' ', "")
            );
            let fits = quote!(#support::codec::<#ty>().shape().fits::<#group>(#raw));
            checks.extend(quote_spanned! {ty.span()=>
                #[allow(deprecated)]
                const _: () = ::core::assert!(#fits, "{}", #message);
            });
        }
    }
    checks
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
