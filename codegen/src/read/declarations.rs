//! The types, structs and prototypes in bindgen's output.

use std::collections::BTreeMap;

use syn::punctuated::Punctuated;
use syn::{Expr, Item, Lit, Type};

/// A C type. Scalars go by their Rust names (`u32`, `c_char`), everything else by its C name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CType {
    Void,
    Named(String),
    Pointer { to: Box<CType>, is_const: bool },
    Array(Box<CType>, usize),
    Function(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub parameters: Vec<(String, CType)>,
    pub result: CType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Struct {
    pub fields: Vec<(String, CType)>,
    /// Whether the fields alone give the C layout: no packing, bit fields or mixed unions.
    pub is_plain: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Declarations {
    pub typedefs: BTreeMap<String, CType>,
    /// Keyed by the first typedef of each struct, where it has one.
    pub structs: BTreeMap<String, Struct>,
    pub functions: BTreeMap<String, Signature>,
}

impl Declarations {
    pub(crate) fn parse(items: &[Item]) -> Self {
        let unions: BTreeMap<String, Vec<(String, CType)>> = items
            .iter()
            .filter_map(|item| match item {
                Item::Union(item) => Some((item.ident.to_string(), fields(&item.fields.named))),
                _ => None,
            })
            .collect();
        let mut found = Self::default();
        for item in items {
            match item {
                Item::Type(item) => found.add_typedef(item.ident.to_string(), c_type(&item.ty)),
                Item::Struct(item) => found.add_struct(item, &unions),
                Item::ForeignMod(block) => found.add_functions(block),
                _ => {}
            }
        }
        found
    }

    /// The chain of typedefs from `name` down, starting with `name`.
    pub(crate) fn chain<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let next = |name: &&'a str| match self.typedefs.get(*name)? {
            CType::Named(target) => Some(target.as_str()),
            _ => None,
        };
        std::iter::successors(Some(name), next).take(self.typedefs.len() + 1)
    }

    fn add_typedef(&mut self, name: String, target: CType) {
        // `typedef struct _cl_x { … } cl_x;` declares the struct `cl_x`.
        if let CType::Named(tag) = &target
            && !tag.starts_with("cl_")
            && let Some(body) = self.structs.remove(tag)
        {
            self.structs.insert(name, body);
        } else {
            self.typedefs.insert(name, target);
        }
    }

    fn add_struct(
        &mut self,
        item: &syn::ItemStruct,
        unions: &BTreeMap<String, Vec<(String, CType)>>,
    ) {
        let syn::Fields::Named(named) = &item.fields else { return };
        let mut is_plain = item.attrs.iter().all(|attribute| match &attribute.meta {
            syn::Meta::List(list) if list.path.is_ident("repr") => list.tokens.to_string() == "C",
            _ => true,
        });
        let mut fields = fields(&named.named);
        for field in &mut fields {
            // An anonymous union is read as its first member.
            if let CType::Named(name) = &field.1
                && field.0.starts_with("__bindgen_anon")
                && let Some([first, others @ ..]) = unions.get(name).map(Vec::as_slice)
            {
                is_plain &= others.iter().all(|other| other.1 == first.1);
                *field = first.clone();
            }
        }
        // bindgen marks opaque structs, bit fields and padding with a leading underscore.
        is_plain &= !fields.is_empty() && fields.iter().all(|(name, _)| !name.starts_with('_'));
        self.structs.insert(item.ident.to_string(), Struct { fields, is_plain });
    }

    fn add_functions(&mut self, block: &syn::ItemForeignMod) {
        for item in &block.items {
            let syn::ForeignItem::Fn(function) = item else { continue };
            let parameters = function.sig.inputs.iter().filter_map(|input| match input {
                syn::FnArg::Typed(input) => {
                    let syn::Pat::Ident(name) = &*input.pat else { return None };
                    Some((name.ident.to_string(), c_type(&input.ty)))
                }
                syn::FnArg::Receiver(_) => None,
            });
            let signature = Signature {
                parameters: parameters.collect(),
                result: result(&function.sig.output),
            };
            self.functions.insert(function.sig.ident.to_string(), signature);
        }
    }
}

fn fields<P>(fields: &Punctuated<syn::Field, P>) -> Vec<(String, CType)> {
    let named = |field: &syn::Field| Some((field.ident.as_ref()?.to_string(), c_type(&field.ty)));
    fields.iter().filter_map(named).collect()
}

fn result(output: &syn::ReturnType) -> CType {
    match output {
        syn::ReturnType::Default => CType::Void,
        syn::ReturnType::Type(_, ty) => c_type(ty),
    }
}

fn c_type(ty: &Type) -> CType {
    match ty {
        Type::Ptr(pointer) => CType::Pointer {
            to: Box::new(c_type(&pointer.elem)),
            is_const: matches!(pointer.mutability, syn::PointerMutability::Const(_)),
        },
        Type::Array(array) => match integer(&array.len).map(usize::try_from) {
            Some(Ok(length)) => CType::Array(Box::new(c_type(&array.elem)), length),
            _ => CType::Void,
        },
        Type::FnPtr(function) => CType::Function(Box::new(Signature {
            parameters: function
                .inputs
                .iter()
                .map(|input| (String::new(), c_type(&input.ty)))
                .collect(),
            result: result(&function.output),
        })),
        Type::Path(path) => path.path.segments.last().map_or(CType::Void, path_type),
        _ => CType::Void,
    }
}

fn path_type(segment: &syn::PathSegment) -> CType {
    let name = segment.ident.to_string();
    if let ("Option", syn::PathArguments::AngleBracketed(generic)) =
        (name.as_str(), &segment.arguments)
        && let Some(syn::GenericArgument::Type(function)) = generic.args.first()
    {
        return c_type(function);
    }
    let name = match name.as_str() {
        "c_void" => return CType::Void,
        "c_schar" => "i8",
        "c_uchar" => "u8",
        "c_short" => "i16",
        "c_ushort" => "u16",
        "c_int" => "i32",
        "c_uint" => "u32",
        "c_longlong" => "i64",
        "c_ulonglong" => "u64",
        other => other,
    };
    CType::Named(name.to_owned())
}

/// The value of an integer literal, which may be negated.
pub(crate) fn integer(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => literal.base10_parse().ok(),
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => Some(-integer(expr)?),
        _ => None,
    }
}
