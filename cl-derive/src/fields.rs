//! The fields of the structs that stand for something in a kernel.

use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, LitStr, Result};

use crate::attributes::{Mistakes, set_once};

pub(crate) fn named_fields<'a>(
    input: &'a DeriveInput,
    derive: &str,
) -> Result<impl Iterator<Item = (&'a Ident, &'a Field)>> {
    match &input.data {
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
            Ok(data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field))))
        }
        _ => Err(Error::new(
            input.ident.span(),
            format_args!("only a struct with named fields can derive `{derive}`"),
        )),
    }
}

/// Reads `#[cl(name = "…")]`, where that is the field's only setting.
pub(crate) fn read_name(field: &Field, mistakes: &mut Mistakes) -> Option<LitStr> {
    let mut name = None;
    mistakes.read_settings(&field.attrs, &["name"], &mut |_, setting| set_once(&mut name, setting));
    name
}

/// The name in OpenCL C.
pub(crate) fn c_name(member: &Ident, given: Option<LitStr>) -> String {
    given.map_or_else(|| member.unraw().to_string(), |name| name.value())
}
