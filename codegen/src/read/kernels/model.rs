//! What a program of OpenCL C declares, as far as a host needs to know.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::error::Error;
use crate::read::declarations::Layout;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standard {
    /// OpenCL C 1.2, or the newest 1.x that the device has. It needs no build option.
    Cl1_2,
    /// OpenCL C 2.0.
    Cl2_0,
    /// OpenCL C 3.0.
    Cl3_0,
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cl1_2 => "CL1.2",
            Self::Cl2_0 => "CL2.0",
            Self::Cl3_0 => "CL3.0",
        })
    }
}

/// Parses the value of `-cl-std`, such as `CL2.0`.
impl FromStr for Standard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut all = [Self::Cl1_2, Self::Cl2_0, Self::Cl3_0].into_iter();
        all.find(|standard| standard.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| Error::new(format_args!("{text:?} is not CL1.2, CL2.0 or CL3.0")))
    }
}

pub(crate) struct Program {
    /// The texts that are compiled, in order.
    pub sources: Vec<Text>,
    /// The texts that those may include.
    pub headers: Vec<Text>,
    /// The files that were read.
    pub paths: Vec<PathBuf>,
    /// The names that the texts define, under any condition.
    pub macros: HashSet<String>,
    pub standard: Standard,
    pub kernels: Vec<Kernel>,
    /// Each comes after those that it holds.
    pub types: Vec<Declaration>,
    /// What Rust cannot express.
    pub shortfalls: Vec<String>,
}

/// A text, under the name that the driver's compiler knows it by.
#[derive(Clone)]
pub(crate) struct Text {
    pub name: String,
    pub text: String,
}

/// The paragraphs of a doc comment.
pub(crate) type Doc = Vec<String>;

pub(crate) struct Kernel {
    pub name: String,
    pub doc: Doc,
    pub parameters: Vec<Parameter>,
}

pub(crate) struct Parameter {
    /// It may be empty.
    pub name: String,
    pub doc: Doc,
    pub kind: ParameterKind,
}

pub(crate) enum ParameterKind {
    Value(Data),
    Pointer(Pointer),
    /// With the type's name, such as `image2d_t`.
    Image(Access, String),
    /// With the type of a packet, if that has a name.
    Pipe(Access, Option<Data>),
    Sampler,
    Queue,
}

pub(crate) struct Pointer {
    pub space: AddressSpace,
    pub is_const: bool,
    pub is_volatile: bool,
    /// `None` for `void`.
    pub to: Option<Data>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddressSpace {
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl Access {
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

/// The type of a value in memory.
#[derive(Clone)]
pub(crate) enum Data {
    Number(Number),
    /// A built-in type that a host holds as a number, such as `bool`, `size_t` or `atomic_int`.
    HeldAs(Number, String),
    /// A pointer, which has 64 bits here.
    Address,
    /// An index into [`Program::types`], and the spelling that was used. A type without a name has none.
    Declared(usize, Option<String>),
    Array(Box<Data>, usize),
}

impl Data {
    /// The type as C spells it, around a declarator such as `(*)`.
    pub(crate) fn spelling(&self, declarator: &str) -> Option<String> {
        match self {
            Self::Number(number) => Some(format!("{number}{declarator}")),
            Self::HeldAs(_, name) | Self::Declared(_, Some(name)) => {
                Some(format!("{name}{declarator}"))
            }
            Self::Address | Self::Declared(_, None) => None,
            Self::Array(element, length) => element.spelling(&format!("{declarator}[{length}]")),
        }
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Number {
    /// OpenCL C's name, such as `uint`.
    pub scalar: &'static str,
    pub scalar_size: usize,
    pub lanes: usize,
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar)?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

pub(crate) struct Declaration {
    /// The tag or the typedef's name. A type that has neither is called after its first use.
    pub name: String,
    pub doc: Doc,
    pub shape: Shape,
}

pub(crate) enum Shape {
    Alias(Data),
    Enum(Number, Vec<Enumerator>),
    /// A struct or a union. The members of its anonymous members count as its own.
    Record {
        layout: Layout,
        members: Vec<Member>,
        is_union: bool,
    },
}

pub(crate) struct Enumerator {
    pub name: String,
    pub doc: Doc,
    pub value: i128,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub name: String,
    pub doc: Doc,
    pub data: Data,
    pub offset: usize,
}
