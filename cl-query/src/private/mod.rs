//! What expansions use. Nothing here is unsafe to misuse, and nothing is stable.

mod codec;
mod convert;
mod macros;

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{Display, LowerHex};

#[cfg(feature = "serde")]
pub use serde;

pub use self::codec::{
    Codec, FieldReader, aligned_layout, codec, field_codec, realigned, union_layout,
};
pub use self::convert::{convert, convert_each, try_into};
pub use crate::__cl_serialize_as_value as serialize_as_value;
use crate::QueryError;
pub use crate::dynamic::Visitor;
pub use crate::protocol::content::Content;
pub use crate::protocol::run_query;
pub use crate::shape::Shape;
pub use crate::{
    Answer, DecodeError, FixedSize, Flags, FromInfo, InfoGroup, InfoKey, InfoSource, InfoValue,
    Layout, QueryResult, Size, ToValue, Value,
};

#[diagnostic::on_unimplemented(message = "a query's input is `usize` or `&[usize]`, not `{Self}`")]
pub trait Input {
    fn words(&self) -> &[usize];
}

impl Input for usize {
    fn words(&self) -> &[usize] {
        core::slice::from_ref(self)
    }
}

impl Input for &[usize] {
    fn words(&self) -> &[usize] {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "this field is `{Self}`, but its query returns `{T}`",
    label = "expected `{T}`",
    note = "change the field's type, or convert with `#[cl(with = function)]`; an outer `Option` only means \"unsupported\""
)]
pub trait Holds<T> {
    fn hold(answer: T) -> Self;
}

impl<T> Holds<T> for T {
    fn hold(answer: T) -> T {
        answer
    }
}

/// The answer for a snapshot's field. As a receiver, its type is settled before `Holds` is checked.
pub struct Field<T>(pub QueryResult<T>);

impl<T> Field<T> {
    pub fn required<F: Holds<T>>(self) -> QueryResult<F> {
        self.0.map(F::hold)
    }

    pub fn optional<F: Holds<T>>(self) -> QueryResult<Option<F>> {
        match self.0 {
            Err(QueryError::Unsupported { .. }) => Ok(None),
            _ => self.required().map(Some),
        }
    }
}

pub fn named(name: impl Display) -> Value {
    Value::Name(name.to_string())
}

pub fn flag_names<F: Flags + Display>(flags: &F) -> Value {
    let text = flags.to_string();
    Value::Flags(text.split(" | ").filter(|_| !flags.is_empty()).map(Into::into).collect())
}

/// The names of the flags that are set, then any unknown bits.
pub fn bit_names<F: Flags<Bits: LowerHex>>(flags: &F) -> Value {
    let mut named = flags.iter_names();
    let mut names: Vec<String> = named.by_ref().map(|(name, _)| name.into()).collect();
    names.extend(
        (!named.remaining().is_empty()).then(|| format!("{:#x}", named.remaining().bits())),
    );
    Value::Flags(names)
}

pub fn record<const N: usize>(fields: [(&'static str, Value); N]) -> Value {
    Value::Record { fields: fields.into(), text: None }
}

pub fn displayed(value: &dyn Display, plain: Value) -> Value {
    match plain {
        Value::Record { fields, .. } => Value::Record { fields, text: Some(value.to_string()) },
        _ => named(value),
    }
}

pub fn no_variant(type_name: &str, raw: i128) -> DecodeError {
    DecodeError::Invalid(format!("{type_name} has no variant for {raw}"))
}
