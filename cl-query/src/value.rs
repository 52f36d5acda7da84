//! Any answer in one shape, for printing and serialising.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::Printable;

/// An answer without its Rust type.
///
/// It prints on one line, with text trimmed and control characters escaped. With the feature `serde`,
/// numbers, booleans, text, lists and records serialise as themselves, flags as a list of names, and the
/// rest as the text that they print as.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A null handle, or something else that is absent.
    None,
    /// A `cl_bool`.
    Bool(bool),
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// A floating-point number.
    Float(f64),
    /// Text, as the driver returned it.
    Text(String),
    /// An enum's value by name, a version, or the like.
    Name(String),
    /// The names of the flags that are set, then any unknown bits as a number.
    Flags(Vec<String>),
    /// Bytes without a known meaning, or an identifier such as a UUID. They print in hexadecimal.
    Bytes(Vec<u8>),
    /// The address in a handle or pointer.
    Handle(usize),
    /// A list.
    List(Vec<Value>),
    /// A struct.
    Record {
        /// The fields by name.
        fields: Vec<(&'static str, Value)>,
        /// How the struct prints, if not field by field.
        text: Option<String>,
    },
}

/// A type that can be shown as a [`Value`].
///
/// ```
/// use cl_query::ToValue;
///
/// assert_eq!(" Acme GPU ".to_owned().to_value().to_string(), "Acme GPU");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be printed as an answer",
    note = "for a type with `Display`, add `#[cl(display)]` to its `#[derive(FromInfo)]`; or implement `ToValue`"
)]
pub trait ToValue {
    /// The value without its type.
    fn to_value(&self) -> Value;

    /// Lets bytes make [`Value::Bytes`] where other elements make a list.
    #[doc(hidden)]
    fn list_to_value(list: &[Self]) -> Value
    where
        Self: Sized,
    {
        Value::List(list.iter().map(Self::to_value).collect())
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(number) => number.fmt(f),
            Self::Signed(number) => number.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Text(text) | Self::Name(text) | Self::Record { text: Some(text), .. } => {
                write!(f, "{}", Printable(text.trim()))
            }
            Self::Flags(names) if names.is_empty() => f.write_str("none"),
            Self::Flags(names) => f.write_str(&names.join(" | ")),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::Handle(address) => write!(f, "{address:#x}"),
            Self::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    let separator = if index > 0 { ", " } else { "" };
                    match item {
                        Self::List(_) | Self::Record { text: None, .. } => {
                            write!(f, "{separator}({item})")?
                        }
                        _ => write!(f, "{separator}{item}")?,
                    }
                }
                Ok(())
            }
            Self::Record { fields, text: None } => {
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", if index > 0 { ", " } else { "" })?;
                }
                Ok(())
            }
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_none(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Unsigned(number) => serializer.serialize_u64(*number),
            Self::Signed(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) | Self::Name(text) => serializer.serialize_str(text),
            Self::Flags(names) => serializer.collect_seq(names.iter().map(String::as_str)),
            Self::Bytes(_) | Self::Handle(_) => serializer.serialize_str(&alloc::format!("{self}")),
            Self::List(items) => serializer.collect_seq(items),
            Self::Record { fields, .. } => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
        }
    }
}
