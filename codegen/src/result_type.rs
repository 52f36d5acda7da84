//! The fourth pass: the Rust type of each query's answer.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::emit::{ident, types::Types};
use crate::error::{Error, Result};
use crate::model::{Constant, Kind, Model, Repr};
use crate::name::{Api, Member};
use crate::table::{Form, QueryRow, Tables};

/// A result type, and the decoder to go through where the type alone does not choose one.
#[derive(Clone)]
pub(crate) struct ResultType {
    pub ty: TokenStream,
    pub via: Option<TokenStream>,
}

impl ResultType {
    fn direct(ty: TokenStream) -> Self {
        Self { ty, via: None }
    }

    fn via(decoder: TokenStream, ty: TokenStream) -> Self {
        Self { ty, via: Some(decoder) }
    }

    fn bytes() -> Self {
        Self::direct(quote!(Vec<u8>))
    }
}

/// One message for each readable query that has no type, with the table line that gives it one.
pub(crate) fn untyped_queries(model: &Model) -> Vec<String> {
    let untyped = |constant: &Constant| {
        constant.row.c_type.is_none() && constant.row.form != Some(Form::Bytes)
    };
    model
        .constants()
        .filter(|(group, constant)| group.kind == Kind::Query && !constant.is_terminator() && untyped(constant))
        .map(|(group, Constant { place, name, .. })| {
            format!(
                "{place}: {name} has no known type, so it gives bytes; add its row to a table:\n    \
                 [queries.{}]\n    {name} = {{ type = \"cl_uint\", doc = \"What it tells.\" }}",
                group.name
            )
        })
        .collect()
}

pub(crate) struct Resolver<'a> {
    pub api: &'a Api<'a>,
    pub types: &'a Types<'a>,
    pub tables: &'a Tables,
    /// Whether the generated structs can be answers. `cl-enums` cannot derive that, as it has no macros.
    pub structs_decode: bool,
}

impl Resolver<'_> {
    pub(crate) fn result(&self, member: &Member<'_>) -> Result<ResultType> {
        let row = &member.constant.row;
        let Some(c_type) = row.c_type.as_deref().filter(|_| row.form != Some(Form::Bytes)) else {
            return Ok(ResultType::bytes());
        };
        match self.resolve(c_type.trim(), row) {
            Ok(result) => Ok(result),
            // Headers that were edited, or that predate a typedef, still give a crate.
            Err(_) if row.is_built_in => Ok(ResultType::bytes()),
            Err(problem) => {
                Err(Error::at(&row.place, format_args!("{}: {problem}", member.constant.name)))
            }
        }
    }

    /// The type of the value that the query takes, if it takes one.
    pub(crate) fn input(&self, row: &QueryRow) -> Result<Option<TokenStream>> {
        match row.input.as_deref() {
            None => Ok(None),
            Some("size_t") => Ok(Some(quote!(usize))),
            Some("size_t[]") => Ok(Some(quote!(&[usize]))),
            Some(other) => Err(Error::at(
                &row.place,
                format_args!("`input` is `size_t` or `size_t[]`, not `{other}`"),
            )),
        }
    }

    fn resolve(&self, c_type: &str, row: &QueryRow) -> std::result::Result<ResultType, String> {
        let text = quote!(Vec<String>);
        let (element, length) =
            match c_type.strip_suffix(']').and_then(|array| array.split_once('[')) {
                Some((element, length)) => (element.trim(), Some(length.trim())),
                None => (c_type, None),
            };
        let (element_type, is_property) =
            match (element.replace(" *", "*").as_str(), length, row.form) {
                ("char", Some(""), None) => return Ok(ResultType::direct(quote!(String))),
                ("char", Some(""), Some(Form::Extensions)) => {
                    return Ok(ResultType::direct(quote!(Extensions)));
                }
                ("char", Some(""), Some(Form::SpaceSeparated)) => {
                    return Ok(ResultType::via(quote!(SpaceSeparated), text));
                }
                ("char", Some(""), Some(Form::SemicolonSeparated)) => {
                    return Ok(ResultType::via(quote!(SemicolonSeparated), text));
                }
                ("const char*", Some(""), None) => {
                    return Ok(ResultType::via(quote!(StringPointers), text));
                }
                ("unsigned char*", Some(""), None) => {
                    return Ok(ResultType::via(quote!(Binaries), quote!(Vec<Option<Vec<u8>>>)));
                }
                _ => self.element(row.values.as_deref().unwrap_or(element))?,
            };
        match (length, row.form) {
            (None, None) => Ok(ResultType::direct(element_type)),
            (None, Some(Form::Nullable)) if self.is_pointer(element) => {
                Ok(ResultType::direct(quote!(Option<#element_type>)))
            }
            (Some(""), None) if !is_property => Ok(ResultType::direct(quote!(Vec<#element_type>))),
            (Some(""), None | Some(Form::Properties)) => {
                Ok(ResultType::direct(quote!(PropertyList<#element_type>)))
            }
            (Some(""), Some(Form::ZeroTerminated)) => Ok(ResultType::via(
                quote!(ZeroTerminated<#element_type>),
                quote!(Vec<#element_type>),
            )),
            (Some(length), None) => {
                let length = length.parse().ok().filter(|length| (1..=4096).contains(length));
                let length = Literal::usize_unsuffixed(
                    length.ok_or(format!("`{c_type}` needs a length from 1 to 4096"))?,
                );
                Ok(ResultType::direct(quote!([#element_type; #length])))
            }
            _ => Err(format!("its `form` does not suit the type `{c_type}`")),
        }
    }

    fn unalias<'n>(&'n self, c_type: &'n str) -> &'n str {
        self.tables.types.get(c_type).map_or(c_type, String::as_str)
    }

    fn is_pointer(&self, c_type: &str) -> bool {
        let c_type = self.unalias(c_type);
        c_type.ends_with('*') || self.types.is_handle(c_type)
    }

    /// The Rust type of one C value, and whether a list of it is a property list.
    fn element(&self, c_type: &str) -> std::result::Result<(TokenStream, bool), String> {
        let c_type = self.unalias(c_type);
        let declarations = self.types.declarations();
        if let Some(family) = self.api.family_of(c_type) {
            let name = ident(&family.rust);
            return Ok((quote!(#name), family.group.kind == Kind::Property));
        }
        let name = if let Some(rich) =
            declarations.chain(c_type).find_map(|link| self.tables.results.get(link))
        {
            rich.as_str()
        } else if c_type.ends_with('*') {
            return Ok((quote!(*mut c_void), false));
        } else if self.types.is_handle(c_type)
            || self.structs_decode && self.types.is_struct(c_type)
        {
            c_type
        } else if let Some(repr) = Repr::of(c_type, declarations) {
            let name = ident(repr.name());
            return Ok((quote!(#name), c_type.contains("_properties")));
        } else {
            match declarations.chain(c_type).last() {
                Some(float @ ("f32" | "f64")) => float,
                _ if c_type == "char" => "u8",
                _ => {
                    return Err(format!(
                        "the type `{c_type}` is neither in the headers nor under `[types]`"
                    ));
                }
            }
        };
        let name = ident(name);
        Ok((quote!(#name), false))
    }
}
