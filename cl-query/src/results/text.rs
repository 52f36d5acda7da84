//! Text.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use crate::shape::Shape;
use crate::{Answer, DecodeError, FixedSize, FromInfo, Layout, Printable, Size, ToValue, Value};

/// All of the text, with or without its terminator, and with bytes that are not UTF-8 replaced.
///
/// It never holds a NUL. One inside the text becomes a line break, as it stands between messages in
/// build logs.
impl FromInfo for String {
    const SIZE: Size = Size::Any;
    const SHAPE: Shape = Shape::TEXT;

    #[inline]
    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        Ok(text(answer.bytes()))
    }
}

#[inline]
fn text(bytes: &[u8]) -> String {
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if is_plain_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        return unsafe { String::from_utf8_unchecked(bytes.to_vec()) };
    }
    mended_text(bytes)
}

#[cold]
fn mended_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for part in bytes.split(|&byte| byte == 0).filter(|part| !part.is_empty()) {
        if !text.is_empty() && !text.ends_with('\n') && part[0] != b'\n' {
            text.push('\n');
        }
        text += &String::from_utf8_lossy(part);
    }
    text
}

/// Looks for NULs and for bytes beyond ASCII in one pass, a word at a time.
#[inline]
fn is_plain_ascii(bytes: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // A byte's top bit ends up set if it was set, or if the byte was zero.
    let flaws =
        |word: &[u8; 8]| u64::from_ne_bytes(*word) | u64::from_ne_bytes(*word).wrapping_sub(ONES);
    match bytes.last_chunk() {
        // The last word overlaps the others, which saves a loop over the rest.
        Some(last) => {
            bytes.as_chunks().0.iter().fold(flaws(last), |all, word| all | flaws(word))
                & (ONES << 7)
                == 0
        }
        None => bytes.iter().all(|byte| (1..0x80).contains(byte)),
    }
}

impl ToValue for String {
    #[inline]
    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }
}

/// A `char[N]` in a struct: the text before the first NUL.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FixedText<const N: usize>(pub String);

impl<const N: usize> FromInfo for FixedText<N> {
    const SIZE: Size = Size::Exact(N);
    const SHAPE: Shape = Shape::TEXT.array(N);

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let bytes =
            Some(answer.bytes()).filter(|bytes| bytes.len() == N).ok_or(DecodeError::WrongSize)?;
        Ok(Self(text(bytes.split(|&byte| byte == 0).next().unwrap_or_default())))
    }
}

impl<const N: usize> FixedSize for FixedText<N> {
    const LAYOUT: Layout = Layout::of::<[u8; N]>();
}

impl<const N: usize> ToValue for FixedText<N> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<const N: usize> Deref for FixedText<N> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const N: usize> PartialEq<&str> for FixedText<N> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl<const N: usize> fmt::Display for FixedText<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Printable(self.trim()))
    }
}

/// Text split at `SEPARATOR` into trimmed items, none of them empty. It converts into `Vec<String>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Separated<const SEPARATOR: char>(pub Vec<String>);

/// Text split at spaces.
pub type SpaceSeparated = Separated<' '>;
/// Text split at semicolons.
pub type SemicolonSeparated = Separated<';'>;

impl<const SEPARATOR: char> FromInfo for Separated<SEPARATOR> {
    const SIZE: Size = Size::Any;
    const SHAPE: Shape = Shape::TEXT;

    fn from_info(answer: Answer<'_>) -> Result<Self, DecodeError> {
        let text = text(answer.bytes());
        let items = text.split([SEPARATOR, '\n']).map(str::trim).filter(|item| !item.is_empty());
        Ok(Self(items.map(String::from).collect()))
    }
}

impl<const SEPARATOR: char> ToValue for Separated<SEPARATOR> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<const SEPARATOR: char> From<Separated<SEPARATOR>> for Vec<String> {
    fn from(items: Separated<SEPARATOR>) -> Self {
        items.0
    }
}
