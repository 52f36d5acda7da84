//! The typedefs, enums, structs and unions that kernels' arguments use.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::{described, settings};
use crate::emit::layout::Source;
use crate::emit::{docs, ident, tokens};
use crate::resolve::kernels::bindings::{
    Accessor, Constant, Field, Member, Repr, Struct, TypeItem, TypeShape,
};

pub(super) fn add(source: &mut Source, item: &TypeItem) {
    let name = ident(&item.name.rust);
    let doc = |role| described(&item.doc, role, &item.name);
    if let Some(path) = &item.existing {
        let (doc, path) = (doc("type"), tokens(path));
        source.add(quote!(#doc pub type #name = #path;));
        source.add(same_shape(&name, &item.shape));
        return;
    }
    match &item.shape {
        TypeShape::Alias(target) => {
            let (doc, target) = (doc("typedef"), tokens(target));
            source.add(quote!(#doc pub type #name = #target;));
        }
        TypeShape::Enum(integer, constants) => {
            let (doc, integer) = (doc("enum"), tokens(integer));
            let value_doc = docs::doc(&["The number, which need not be an enumerator's."]);
            // A tuple struct is also a value, so `enum state` would break each variable `state` in the derives.
            source.add(quote! {
                #doc
                #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, cl_runtime::Plain)]
                #[repr(transparent)]
                pub struct #name { #value_doc pub value: #integer }
            });
            let constants = constants.iter().map(constant);
            source.add(quote!(impl #name { #(#constants)* }));
        }
        TypeShape::Struct(record) => {
            let doc = doc(if record.is_union { "union" } else { "struct" });
            let declaration = declaration(&name, record);
            source.add(quote!(#doc #declaration));
            for part in [assertions, default, equality, accessors] {
                source.add(part(&name, record));
            }
        }
    }
}

/// Compiles only if an existing type has the fields, members or enumerators that a new one would have.
fn same_shape(name: &Ident, shape: &TypeShape) -> TokenStream {
    match shape {
        TypeShape::Alias(_) => TokenStream::new(),
        TypeShape::Enum(_, constants) => {
            let names = constants.iter().map(|constant| ident(&constant.name.rust));
            let values = constants.iter().map(|constant| tokens(&constant.value.to_string()));
            quote!(const _: () = { #(assert!(#name::#names.value == #values);)* };)
        }
        TypeShape::Struct(record) => {
            let layout = assertions(name, record);
            if record.accessors.is_empty() {
                return layout;
            }
            let getters = record.accessors.iter().map(|Accessor { member, .. }| {
                let (getter, ty) = (ident(&member.name.rust), tokens(&member.ty));
                quote!(const _: fn(&#name) -> #ty = #name::#getter;)
            });
            quote!(#layout #(#getters)*)
        }
    }
}

fn constant(Constant { name, doc, value }: &Constant) -> TokenStream {
    let doc = described(doc, "enumerator", name);
    let (name, value) = (ident(&name.rust), tokens(&value.to_string()));
    quote!(#doc pub const #name: Self = Self { value: #value };)
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn members(record: &Struct) -> impl Iterator<Item = &Member> {
    record.fields.iter().filter_map(|field| match field {
        Field::Member(member) => Some(member),
        Field::Padding { .. } => None,
    })
}

fn declaration(name: &Ident, record: &Struct) -> TokenStream {
    let padding = if record.accessors.is_empty() {
        "Padding."
    } else {
        "Padding, or bytes of the members that have methods."
    };
    let fields = record.fields.iter().map(|field| match field {
        Field::Member(Member { name, doc, ty, .. }) => {
            let (doc, settings) = (described(doc, "field", name), settings(name, &[]));
            let (name, ty) = (ident(&name.rust), tokens(ty));
            quote!(#doc #settings pub #name: #ty)
        }
        Field::Padding { name, size } => {
            let (doc, name, size) = (docs::doc(&[padding]), ident(name), number(*size));
            quote!(#doc pub #name: [u8; #size])
        }
    });
    let default = record.derives_default.then(|| quote!(Default,));
    let equality = record.derives_equality.then(|| quote!(PartialEq,));
    let align = number(record.layout.align);
    let repr = match record.repr {
        Repr::Natural => quote!(C),
        Repr::Aligned => quote!(C, align(#align)),
        Repr::Packed => quote!(C, packed(#align)),
    };
    quote! {
        #[derive(Clone, Copy, Debug, #default #equality cl_runtime::Plain)]
        #[repr(#repr)]
        pub struct #name { #(#fields),* }
    }
}

fn assertions(name: &Ident, record: &Struct) -> TokenStream {
    let (size, align) = (number(record.layout.size), number(record.layout.align));
    let offsets = members(record).map(|member| {
        let (field, offset) = (ident(&member.name.rust), number(member.offset));
        quote!(assert!(::core::mem::offset_of!(#name, #field) == #offset);)
    });
    quote! {
        const _: () = {
            assert!(::core::mem::size_of::<#name>() == #size);
            assert!(::core::mem::align_of::<#name>() == #align);
            #(#offsets)*
        };
    }
}

fn default(name: &Ident, record: &Struct) -> TokenStream {
    if record.derives_default {
        return TokenStream::new();
    }
    quote! {
        impl Default for #name {
            fn default() -> Self {
                #[safety = "every bit pattern is a value of a `Plain` type."]
                unsafe { ::core::mem::zeroed() }
            }
        }
    }
}

fn equality(name: &Ident, record: &Struct) -> TokenStream {
    if record.derives_equality {
        return TokenStream::new();
    }
    let fields =
        members(record).map(|member| ident(&member.name.rust)).map(|field| match record.repr {
            // The blocks copy the fields, which cannot be borrowed.
            Repr::Packed => quote!(({ self.#field } == { other.#field })),
            _ => quote!(self.#field == other.#field),
        });
    let getters = record.accessors.iter().map(|accessor| ident(&accessor.member.name.rust));
    let tests = fields.chain(getters.map(|getter| quote!(self.#getter() == other.#getter())));
    quote! {
        impl PartialEq for #name {
            fn eq(&self, other: &Self) -> bool { #(#tests)&&* }
        }
    }
}

fn accessors(name: &Ident, record: &Struct) -> TokenStream {
    if record.accessors.is_empty() {
        return TokenStream::new();
    }
    let methods = record.accessors.iter().map(|Accessor { member, setter }| {
        let getter_doc = described(&member.doc, "member", &member.name);
        let setter_doc = docs::doc(&[&format!("Sets [`{0}`](Self::{0}()).", member.name.rust)]);
        let (getter, setter, ty) = (ident(&member.name.rust), ident(setter), tokens(&member.ty));
        let offset = Some(member.offset).filter(|offset| *offset > 0).map(number);
        let offset = offset.map(|offset| quote!(.byte_add(#offset)));
        let safety =
            quote!(#[safety = "the member lies inside `self`, and both types are `Plain`."]);
        quote! {
            #getter_doc
            pub fn #getter(&self) -> #ty {
                #safety
                unsafe { (&raw const *self) #offset .cast::<#ty>().read_unaligned() }
            }

            #setter_doc
            pub fn #setter(&mut self, value: #ty) {
                #safety
                unsafe { (&raw mut *self) #offset .cast::<#ty>().write_unaligned(value) }
            }
        }
    });
    // The members have C's names, whatever those mean in Rust.
    quote! {
        #[allow(clippy::len_without_is_empty, clippy::new_ret_no_self, clippy::should_implement_trait, clippy::wrong_self_convention)]
        impl #name { #(#methods)* }
    }
}
