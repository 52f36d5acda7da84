//! `#[derive(FromInfo)]`. Values are built field by field from bytes, so no layout is ever assumed.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Ident, LitInt, Result, Type, TypePath};

use crate::attributes::{Mistakes, set, set_once};
use crate::conversion::Conversion;
use crate::crate_path;
use crate::printing::if_printable;

const INTEGERS: [&str; 10] =
    ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

/// The parts of an expansion that differ between the kinds of type.
struct Parts {
    /// What is known of the answers before one is read.
    constants: TokenStream,
    decode: TokenStream,
    /// The expression for the value, and the condition on which the type has one.
    to_value: Option<(TokenStream, TokenStream)>,
    /// Likewise for the layout.
    layout: (TokenStream, TokenStream),
}

impl Parts {
    /// For a type that is read as `inner` is.
    fn like(inner: &TokenStream, decode: TokenStream, support: &TokenStream) -> Self {
        let codec = quote!(#support::codec::<#inner>());
        Self {
            constants: quote! {
                const SIZE: #support::Size = #codec.size();
                const IS_LONG: bool = #codec.is_long();
                const SHAPE: #support::Shape = #codec.shape();
            },
            decode,
            to_value: None,
            // With the binder, a bound that does not hold leaves the impl unused instead of being an error.
            layout: (
                quote!(<#inner as #support::FixedSize>::LAYOUT),
                quote!(where for<'__a> #inner: #support::FixedSize),
            ),
        }
    }
}

/// How C lays out a struct, where its fields do not say.
#[derive(Default)]
struct Arrangement {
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

pub(crate) fn derive(input: &DeriveInput, mistakes: &mut Mistakes) -> TokenStream {
    let mut krate = None;
    let mut uses_display = false;
    let mut arrangement = Arrangement::default();
    let mut conversion = Conversion::default();
    let is_newtype =
        |fields: &Fields| matches!(fields, Fields::Unnamed(it) if it.unnamed.len() == 1);
    let is_struct = matches!(&input.data, Data::Struct(data) if !is_newtype(&data.fields));
    let known = ["display", "via", "with", "each", "crate", "packed", "align", "union"];
    mistakes.read_settings(
        &input.attrs,
        &known[..if is_struct { 8 } else { 5 }],
        &mut |name, setting| match name {
            "crate" => set_once(&mut krate, setting),
            "packed" => set_once(&mut arrangement.packed, setting),
            "align" => set_once(&mut arrangement.align, setting),
            "union" => set(&mut arrangement.is_union),
            "display" => set(&mut uses_display),
            _ => conversion.read(name, setting),
        },
    );
    let (name, support) = (&input.ident, crate_path::support(krate));
    conversion.check(name.span(), mistakes);
    let parts = match (&conversion.via, &input.data) {
        (Some(via), _) => {
            let codec = conversion.codec(&quote!(Self), &support);
            Ok(Parts::like(&quote!(#via), quote!(#codec().decode(__answer)), &support))
        }
        (None, Data::Struct(data)) if is_struct => {
            c_struct(input, &data.fields, &arrangement, &support, mistakes)
        }
        (None, Data::Struct(data)) => Ok(newtype(name, &data.fields, &support, mistakes)),
        (None, Data::Enum(data)) => integer_enum(input, data, &support, mistakes),
        (None, Data::Union(data)) => {
            let message = "a union cannot be read safely; declare a struct with `#[cl(union)]`";
            Err(Error::new(data.union_token.span, message))
        }
    };
    let parts = parts.map_err(|error| mistakes.add(error)).ok().filter(|_| !mistakes.any());
    let Parts { constants, decode, mut to_value, layout: (layout, has_layout) } = parts
        .unwrap_or_else(|| {
            let to_value = Some((quote!(loop {}), quote!()));
            Parts { to_value, ..Parts::like(&quote!(u8), quote!(loop {}), &support) }
        });
    if uses_display {
        // A struct keeps its fields, for serde.
        to_value = Some(match to_value.filter(|_| is_struct) {
            Some((plain, condition)) => (quote!(#support::displayed(self, #plain)), condition),
            None => (quote!(#support::named(self)), quote!()),
        });
    }
    let printing = to_value.map(|(value, condition)| {
        quote! {
            impl #support::ToValue for #name #condition {
                #[inline]
                fn to_value(&self) -> #support::Value {
                    #value
                }
            }
        }
    });
    quote! {
        impl #support::FromInfo for #name {
            #constants

            #[inline]
            fn from_info(__answer: #support::Answer<'_>) -> ::core::result::Result<Self, #support::DecodeError> {
                #decode
            }
        }

        impl #support::FixedSize for #name #has_layout {
            const LAYOUT: #support::Layout = #layout;
        }

        #printing
    }
}

fn newtype(name: &Ident, fields: &Fields, support: &TokenStream, mistakes: &mut Mistakes) -> Parts {
    let mut inner = TokenStream::new();
    for field in fields {
        mistakes.read_settings(&field.attrs, &[], &mut |_, _| Ok(()));
        // `bitflags!` hides the bits in a type that it names through the flag set itself.
        let own = |path: &TypePath| {
            path.qself.as_ref().is_some_and(|it| *name == it.ty.to_token_stream().to_string())
        };
        if matches!(&field.ty, Type::Path(path) if own(path)) {
            let bits = quote!(<#name as #support::Flags>::Bits);
            let decode = quote!(#support::codec::<#bits>().decode(__answer).map(#support::Flags::from_bits_retain));
            let to_value = Some((quote!(#support::bit_names(self)), quote!()));
            return Parts { to_value, ..Parts::like(&bits, decode, support) };
        }
        inner = field.ty.to_token_stream();
    }
    let to_value = (
        quote!(<#inner as #support::ToValue>::to_value(&self.0)),
        if_printable(&[&inner], support),
    );
    let decode = quote!(#support::codec::<#inner>().decode(__answer).map(Self));
    Parts { to_value: Some(to_value), ..Parts::like(&inner, decode, support) }
}

fn c_struct(
    input: &DeriveInput,
    fields: &Fields,
    shape: &Arrangement,
    support: &TokenStream,
    mistakes: &mut Mistakes,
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
        mistakes.read_settings(attrs, &["align"], &mut |_, setting| set_once(&mut align, setting));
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
    let (mut shown, mut shown_types) = (Vec::new(), Vec::new());
    for (syn::Field { ident, ty, .. }, member) in fields.iter().zip(&members) {
        let name = ident
            .as_ref()
            .map_or_else(|| member.to_token_stream().to_string(), |it| it.unraw().to_string());
        if !name.starts_with('_') {
            shown.push(quote!((#name, <#ty as #support::ToValue>::to_value(&self.#member))));
            shown_types.push(quote!(#ty));
        }
    }
    let layout = quote!(<Self as #support::FixedSize>::LAYOUT);
    // The members of a union need not be what C calls the answer.
    let of_fields = (!shape.is_union).then(|| {
        quote!(const SHAPE: #support::Shape = #support::Shape::of_struct(&[#(#codecs.0.shape()),*], #layout);)
    });
    Ok(Parts {
        constants: quote!(const SIZE: #support::Size = #support::Size::Exact(#layout.size()); #of_fields),
        decode: quote! {
            let mut __fields = #support::FieldReader::new(__answer, #layout)?;
            ::core::result::Result::Ok(Self { #(#members: __fields.#read(#codecs)?),* })
        },
        to_value: Some((
            quote!(#support::record([#(#shown),*])),
            if_printable(&Vec::from_iter(&shown_types), support),
        )),
        layout: match shape.align {
            Some(Alignment(align)) => (quote!(#support::aligned_layout(#whole, #align)), quote!()),
            None => (whole, quote!()),
        },
    })
}

fn integer_enum(
    input: &DeriveInput,
    data: &DataEnum,
    support: &TokenStream,
    mistakes: &mut Mistakes,
) -> Result<Parts> {
    let repr = repr_hints(input).find(|hint| INTEGERS.iter().any(|integer| hint == integer));
    let repr = repr.map_or(quote!(u32), |repr| repr.to_token_stream());
    let (mut arms, mut values) = (Vec::new(), Vec::new());
    let mut unknown = None;
    let (mut base, mut offset) = (quote!(0), 0u64);
    for variant in &data.variants {
        let mut is_unknown = false;
        mistakes.read_settings(&variant.attrs, &["unknown"], &mut |_, _| set(&mut is_unknown));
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
    let decode = quote! {
        ::core::result::Result::Ok(match <#repr as #support::FromInfo>::from_info(__answer)? {
            #(#arms,)*
            __raw => #unknown,
        })
    };
    let to_value = Some((quote!(match *self { #(#values),* }), quote!()));
    Ok(Parts { to_value, ..Parts::like(&repr, decode, support) })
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
