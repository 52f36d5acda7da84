//! `#[derive(FromInfo)]`. Values are built field by field from bytes, so no layout is ever assumed.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Ident, LitInt, Result, Type};

use crate::attributes::{read_settings, set_once, support_path};

const INTEGERS: [&str; 10] =
    ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

/// The parts of an expansion that differ between the kinds of type.
struct Parts {
    size: TokenStream,
    decode: TokenStream,
    to_value: TokenStream,
    /// The expression for the layout, and the condition on which the type has one.
    layout: TokenStream,
    layout_bound: TokenStream,
}

/// How C lays out a struct, where its fields do not say.
#[derive(Default)]
struct Shape {
    packed: Option<Alignment>,
    align: Option<Alignment>,
    is_union: bool,
}

#[derive(Clone, Copy)]
struct Alignment(usize);

impl Parse for Alignment {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let literal: LitInt = input.parse()?;
        let number = literal
            .base10_parse()
            .ok()
            .filter(|number: &usize| number.is_power_of_two() && *number < 1 << 29);
        number.map(Self).ok_or_else(|| Error::new(literal.span(), "an alignment is a power of two"))
    }
}

fn is_newtype(fields: &Fields) -> bool {
    matches!(fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1)
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let mut krate = None;
    let (mut uses_display, mut shape) = (false, Shape::default());
    let is_struct = matches!(&input.data, Data::Struct(data) if !is_newtype(&data.fields));
    let known = &["display", "crate", "packed", "align", "union"][..if is_struct { 5 } else { 2 }];
    read_settings(&input.attrs, known, &mut |name, setting| {
        match name {
            "crate" => set_once(&mut krate, setting)?,
            "packed" => set_once(&mut shape.packed, setting)?,
            "align" => set_once(&mut shape.align, setting)?,
            "union" => shape.is_union = true,
            _ => uses_display = true,
        }
        Ok(())
    })?;
    let (name, support) = (&input.ident, support_path(krate));
    let Parts { size, decode, mut to_value, layout, layout_bound } = match &input.data {
        Data::Struct(data) if is_struct => c_struct(input, &data.fields, &shape, &support)?,
        Data::Struct(data) => {
            let fields = data.fields.iter().collect::<Vec<_>>();
            read_settings(&fields[0].attrs, &[], &mut |_, _| Ok(()))?;
            newtype(&fields[0].ty, &support)
        }
        Data::Enum(data) => integer_enum(input, data, &support)?,
        Data::Union(data) => {
            let message = "a union cannot be read safely; declare a struct with `#[cl(union)]`";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    if uses_display {
        to_value = quote!(#support::displayed(self, #to_value));
    }
    Ok(quote! {
        impl #support::FromInfo for #name {
            const SIZE: #support::Size = #size;

            #[inline]
            fn from_info(__answer: #support::Answer<'_>) -> ::core::result::Result<Self, #support::DecodeError> {
                #decode
            }
        }

        impl #support::FixedSize for #name #layout_bound {
            const LAYOUT: #support::Layout = #layout;
        }

        impl #support::ToValue for #name {
            #[inline]
            fn to_value(&self) -> #support::Value {
                #to_value
            }
        }
    })
}

fn newtype(inner: &Type, support: &TokenStream) -> Parts {
    let codec = quote!(#support::codec::<#inner>());
    Parts {
        size: quote!(#codec.size()),
        decode: quote!(#codec.decode(__answer).map(Self)),
        to_value: quote!(#codec.to_value(&self.0)),
        layout: quote!(<#inner as #support::FixedSize>::LAYOUT),
        // With the binder, a bound that does not hold leaves the impl unused instead of being an error.
        layout_bound: quote!(where for<'__a> #inner: #support::FixedSize),
    }
}

fn c_struct(
    input: &DeriveInput,
    fields: &Fields,
    shape: &Shape,
    support: &TokenStream,
) -> Result<Parts> {
    if fields.is_empty() {
        return Err(Error::new(input.ident.span(), "a result type needs at least one field"));
    }
    if let Some(hint) = repr_hints(input).find(|hint| hint == "packed" || hint == "align") {
        return Err(Error::new(
            hint.span(),
            "`repr` does not say how the answer is laid out; use `#[cl(packed = 1)]` or `#[cl(align = 16)]`",
        ));
    }
    let members: Vec<_> = fields.members().collect();
    let mut codecs = Vec::new();
    for syn::Field { attrs, ty, .. } in fields {
        let mut align = None;
        read_settings(attrs, &["align"], &mut |_, setting| set_once(&mut align, setting))?;
        let codec = quote!(#support::field_codec::<#ty>());
        codecs.push(match (align, shape.packed) {
            (None, None) => codec,
            _ => {
                let (least, most) = (
                    align.map_or(1, |Alignment(least)| least),
                    shape.packed.map_or(1 << 29, |most| most.0),
                );
                quote!(#support::realigned(#codec, #least, #most))
            }
        });
    }
    let (arrange, read) = if shape.is_union {
        (quote!(union_layout), quote!(read_first))
    } else {
        (quote!(Layout::of_struct), quote!(read))
    };
    let whole = quote!(#support::#arrange(&[#(#codecs.1),*]));
    let shown = fields.iter().zip(&members).zip(&codecs).filter_map(|((field, member), codec)| {
        let name = field
            .ident
            .as_ref()
            .map_or_else(|| member.to_token_stream().to_string(), |name| name.unraw().to_string());
        (!name.starts_with('_')).then(|| quote!((#name, #codec.0.to_value(&self.#member))))
    });
    let layout = quote!(<Self as #support::FixedSize>::LAYOUT);
    Ok(Parts {
        size: quote!(#support::Size::Exact(#layout.size())),
        decode: quote! {
            let mut __fields = #support::FieldReader::new(__answer, #layout)?;
            ::core::result::Result::Ok(Self { #(#members: __fields.#read(#codecs)?),* })
        },
        to_value: quote!(#support::record([#(#shown),*])),
        layout: match shape.align {
            Some(Alignment(align)) => quote!(#support::aligned_layout(#whole, #align)),
            None => whole,
        },
        layout_bound: quote!(),
    })
}

fn integer_enum(input: &DeriveInput, data: &DataEnum, support: &TokenStream) -> Result<Parts> {
    let repr = repr_hints(input).find(|hint| INTEGERS.iter().any(|integer| hint == integer));
    let repr = repr.map_or(quote!(u32), |repr| repr.to_token_stream());
    let (mut arms, mut values) = (Vec::new(), Vec::new());
    let mut unknown = None;
    let (mut base, mut offset) = (quote!(0), 0u64);
    for variant in &data.variants {
        let mut is_unknown = false;
        read_settings(&variant.attrs, &["unknown"], &mut |_, _| {
            is_unknown = true;
            Ok(())
        })?;
        if let Some((_, value)) = &variant.discriminant {
            (base, offset) = (value.to_token_stream(), 0);
        }
        let name = &variant.ident;
        match &variant.fields {
            Fields::Unit if !is_unknown => {
                let (text, offset) =
                    (name.unraw().to_string(), proc_macro2::Literal::u64_unsuffixed(offset));
                arms.push(quote!(__raw if __raw == ((#base) as #repr).wrapping_add(#offset) => Self::#name));
                values.push(quote!(Self::#name => #support::named(#text)));
            }
            Fields::Unnamed(fields)
                if is_unknown && fields.unnamed.len() == 1 && unknown.is_none() =>
            {
                unknown = Some(quote!(Self::#name(__raw)));
                values.push(quote!(Self::#name(ref __raw) => #support::ToValue::to_value(__raw)));
            }
            _ => {
                let message = format!(
                    "an integer enum has no fields, apart from one `#[cl(unknown)] Other({repr})`"
                );
                return Err(Error::new(name.span(), message));
            }
        }
        offset += 1;
    }
    if data.variants.is_empty() {
        return Err(Error::new(input.ident.span(), "a result type needs at least one variant"));
    }
    let type_name = input.ident.to_string();
    let unknown = unknown.unwrap_or(
        quote!(return ::core::result::Result::Err(#support::no_variant(#type_name, __raw as i128))),
    );
    Ok(Parts {
        size: quote!(<#repr as #support::FromInfo>::SIZE),
        decode: quote! {
            ::core::result::Result::Ok(match <#repr as #support::FromInfo>::from_info(__answer)? {
                #(#arms,)*
                __raw => #unknown,
            })
        },
        to_value: quote!(match *self { #(#values),* }),
        layout: quote!(<#repr as #support::FixedSize>::LAYOUT),
        layout_bound: quote!(),
    })
}

/// The words in the type's `#[repr(…)]` attributes.
fn repr_hints(input: &DeriveInput) -> impl Iterator<Item = Ident> {
    let lists = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let tokens = lists
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    tokens.filter_map(|token| match token {
        proc_macro2::TokenTree::Ident(hint) => Some(hint),
        _ => None,
    })
}
