//! The Rust items of a module of kernels, as plain data.

use crate::read::declarations::Layout;
use crate::read::kernels::model::{Doc, Text};

pub(crate) struct Bindings {
    pub types: Vec<TypeItem>,
    pub kernels: Vec<KernelItem>,
    pub sources: Vec<Text>,
    pub headers: Vec<Text>,
    /// The build options that the sources need.
    pub options: Option<String>,
}

pub(crate) struct Name {
    pub rust: String,
    pub c: String,
}

impl Name {
    pub(crate) fn new(rust: String, c: &str) -> Self {
        Self { rust, c: c.to_owned() }
    }
}

pub(crate) struct TypeItem {
    pub name: Name,
    pub doc: Doc,
    pub shape: TypeShape,
    /// The path of a type that must have this shape, and is used instead of a new one.
    pub existing: Option<String>,
}

pub(crate) enum TypeShape {
    Alias(String),
    /// With the integer type.
    Enum(String, Vec<Constant>),
    Struct(Struct),
}

pub(crate) struct Constant {
    pub name: Name,
    pub doc: Doc,
    pub value: i128,
}

pub(crate) struct Struct {
    pub is_union: bool,
    pub layout: Layout,
    pub repr: Repr,
    /// They cover every byte, in order.
    pub fields: Vec<Field>,
    /// The members that overlap a field, or that Rust cannot place at their offset.
    pub accessors: Vec<Accessor>,
    pub derives_default: bool,
    /// Otherwise the members are compared, since a kernel may leave anything in the padding.
    pub derives_equality: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repr {
    Natural,
    Aligned,
    Packed,
}

pub(crate) enum Field {
    Member(Member),
    Padding { name: String, size: usize },
}

pub(crate) struct Member {
    pub name: Name,
    pub doc: Doc,
    pub ty: String,
    pub offset: usize,
}

/// The getter has the member's name.
pub(crate) struct Accessor {
    pub member: Member,
    pub setter: String,
}

pub(crate) struct KernelItem {
    /// Of its field in `Kernels`.
    pub name: Name,
    pub doc: Doc,
    pub arguments_type: String,
    pub arguments: Vec<Argument>,
}

pub(crate) struct Argument {
    pub name: Name,
    pub doc: Doc,
    pub ty: String,
    /// The C spelling of the value or the pointee, unless it is a scalar or a vector.
    pub c_type: Option<String>,
    /// `read_only` or `write_only`.
    pub access: Option<&'static str>,
}

impl KernelItem {
    pub(crate) fn borrows(&self) -> bool {
        self.arguments.iter().any(|argument| argument.ty.starts_with('&'))
    }
}
