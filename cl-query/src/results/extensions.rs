//! The extensions of a platform or a device.

use alloc::string::String;
use core::fmt;
use core::str::SplitAsciiWhitespace;

use crate::shape::Shape;
use crate::{Answer, DecodeError, FromInfo, Size, ToValue, Value};

/// A set of extension names. It matches whole names, so `cl_khr_fp` is not found in `cl_khr_fp64`.
///
/// ```
/// let extensions = cl_query::Extensions::from("cl_khr_fp64 cl_khr_icd".to_owned());
/// assert!(extensions.contains("cl_khr_fp64"));
/// assert!(!extensions.contains("cl_khr_fp"));
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Extensions(String);

impl Extensions {
    /// Whether the set has exactly this name.
    pub fn contains(&self, name: &str) -> bool {
        self.iter().any(|extension| extension == name)
    }

    /// The names, in the driver's order.
    pub fn iter(&self) -> SplitAsciiWhitespace<'_> {
        self.0.split_ascii_whitespace()
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.iter().count()
    }

    /// Whether there is no name.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// The text as the driver returned it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Names separated by spaces.
impl From<String> for Extensions {
    #[inline]
    fn from(names: String) -> Self {
        Self(names)
    }
}

impl<'a> IntoIterator for &'a Extensions {
    type Item = &'a str;
    type IntoIter = SplitAsciiWhitespace<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl FromInfo for Extensions {
    const SIZE: Size = Size::Any;
    const SHAPE: Shape = Shape::TEXT;
    const IS_LONG: bool = true;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        String::from_info(answer).map(Self)
    }
}

impl ToValue for Extensions {
    #[inline]
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(|name| Value::Text(name.into())).collect())
    }
}

impl fmt::Debug for Extensions {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

impl fmt::Display for Extensions {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}
