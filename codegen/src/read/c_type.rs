//! C types, and the text that the lock and the JSON spell them in.

use std::fmt;
use std::str::FromStr;

use crate::text::is_word_character;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CType {
    Void,
    /// A [`Scalar`], or a type that the headers declare.
    Named(String),
    Pointer {
        to: Box<CType>,
        is_const: bool,
    },
    Array(Box<CType>, usize),
    /// A function itself. Parameters and fields hold pointers to one.
    Function(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    /// A name may be empty.
    pub parameters: Vec<(String, CType)>,
    pub result: CType,
    /// Whether it has C's calling convention, on a target where `CL_API_CALL` stands for another.
    pub is_cdecl: bool,
}

/// A type of the C language or its standard library.
#[derive(Debug)]
pub(crate) struct Scalar {
    pub c: &'static str,
    pub rust: &'static str,
    /// On x86-64 Linux.
    pub size: usize,
}

macro_rules! scalars {
    ($($rust:literal, $size:literal: $($c:literal)|+;)*) => {
        &[$($(Scalar { c: $c, rust: $rust, size: $size }),+),*]
    };
}

const SCALARS: &[Scalar] = scalars! {
    "bool", 1: "_Bool";
    "core::ffi::c_char", 1: "char";
    "core::ffi::c_long", 8: "long";
    "core::ffi::c_ulong", 8: "unsigned long";
    "f32", 4: "float";
    "f64", 8: "double";
    "i8", 1: "int8_t" | "signed char";
    "i16", 2: "int16_t" | "short";
    "i32", 4: "int32_t" | "int";
    "i64", 8: "int64_t" | "long long";
    "isize", 8: "intptr_t" | "ptrdiff_t";
    "u8", 1: "uint8_t" | "unsigned char";
    "u16", 2: "uint16_t" | "unsigned short";
    "u32", 4: "uint32_t" | "unsigned int";
    "u64", 8: "uint64_t" | "unsigned long long";
    "usize", 8: "size_t" | "uintptr_t";
};

impl Scalar {
    /// Tables may also use the Rust name.
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        SCALARS.iter().find(|scalar| scalar.c == name || scalar.rust == name)
    }

    pub(crate) fn is_float(&self) -> bool {
        self.rust.starts_with('f')
    }

    pub(crate) fn is_signed(&self) -> bool {
        self.rust.starts_with('i') || matches!(self.c, "char" | "long")
    }
}

impl CType {
    pub(crate) fn pointer(self, is_const: bool) -> Self {
        Self::Pointer { to: Box::new(self), is_const }
    }

    /// Every type name in this type, also behind pointers.
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Self::Void => Vec::new(),
            Self::Named(name) => vec![name],
            Self::Pointer { to: inner, .. } | Self::Array(inner, _) => inner.names(),
            Self::Function(signature) => signature.types().flat_map(Self::names).collect(),
        }
    }
}

impl Signature {
    pub(crate) fn types(&self) -> impl Iterator<Item = &CType> {
        self.parameters.iter().map(|(_, ty)| ty).chain([&self.result])
    }
}

/// C's spelling, except that a pointer to a function or an array is that type followed by `*`.
impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Named(name) => f.write_str(name),
            Self::Pointer { to, is_const: false } => write!(f, "{to}*"),
            Self::Pointer { to, .. } if matches!(**to, Self::Void | Self::Named(_)) => {
                write!(f, "const {to}*")
            }
            Self::Pointer { to, .. } => write!(f, "{to} const*"),
            Self::Array(..) => {
                let (mut element, mut lengths) = (self, String::new());
                while let Self::Array(inner, length) = element {
                    (element, lengths) = (inner, format!("{lengths}[{length}]"));
                }
                write!(f, "{element}{lengths}")
            }
            Self::Function(signature) => signature.fmt(f),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameter = |(name, ty): &(String, CType)| format!("{ty} {name}").trim_end().to_owned();
        let parameters: Vec<String> = self.parameters.iter().map(parameter).collect();
        let convention = if self.is_cdecl { " __cdecl" } else { "" };
        write!(f, "{}{convention}({})", self.result, parameters.join(", "))
    }
}

impl FromStr for CType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, budget: MAX_PARTS };
        let parsed = parser.c_type().filter(|_| parser.rest.trim().is_empty());
        parsed.ok_or_else(|| format!("`{text}` is not a C type"))
    }
}

/// Keeps a damaged lock from overflowing the stack. The longest real prototype has about 40 parts.
const MAX_PARTS: usize = 500;

struct Parser<'a> {
    rest: &'a str,
    budget: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) =
            text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()));
        word
    }

    fn base(&mut self) -> Option<CType> {
        let mut name = self.word().to_owned();
        loop {
            let before = self.rest;
            let longer = format!("{name} {}", self.word());
            if Scalar::named(&longer).is_none() {
                self.rest = before;
                break;
            }
            name = longer;
        }
        match name.as_str() {
            "" => None,
            "void" => Some(CType::Void),
            _ => Some(CType::Named(name)),
        }
    }

    /// Continues after `[`. The first length is the outermost.
    fn array(&mut self, element: CType) -> Option<CType> {
        self.budget = self.budget.checked_sub(1)?;
        // A table's `char[]` has no length.
        let length = format!("0{}", self.word()).parse().ok().filter(|_| self.eat("]"))?;
        let element = if self.eat("[") { self.array(element)? } else { element };
        Some(CType::Array(Box::new(element), length))
    }

    fn c_type(&mut self) -> Option<CType> {
        let mut is_const = self.eat("const ");
        let mut ty = self.base()?;
        loop {
            self.budget = self.budget.checked_sub(1)?;
            let is_cdecl = self.eat("__cdecl");
            ty = if self.eat("const*") {
                ty.pointer(true)
            } else if self.eat("*") {
                ty.pointer(std::mem::take(&mut is_const))
            } else if self.eat("[") {
                self.array(ty)?
            } else if self.eat("(") {
                let mut parameters = Vec::new();
                while !self.eat(")") {
                    let ty = self.c_type()?;
                    parameters.push((self.word().to_owned(), ty));
                    self.eat(",");
                }
                CType::Function(Box::new(Signature { parameters, result: ty, is_cdecl }))
            } else {
                return Some(ty);
            };
        }
    }
}

impl serde::Serialize for CType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for CType {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_parses_from_what_it_prints() {
        for text in [
            "unsigned long long",
            "const unsigned char**",
            "void* const*",
            "cl_uint[3][2]",
            "cl_int()",
            "cl_int __cdecl(void __cdecl(int)* done)",
            "cl_int(long, long count, void(const char* text, size_t)* notify, void* constant)",
        ] {
            assert_eq!(text.parse::<CType>().unwrap().to_string(), text);
        }
        for text in ["", "*", "int[", "int(", "int x", &"a(".repeat(100_000)] {
            assert!(text.parse::<CType>().is_err());
        }
    }
}
