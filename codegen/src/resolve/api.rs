//! The Rust API as plain data. The lock, `diff`, `export` and the emitters all read this.

use std::collections::BTreeMap;

use super::identifiers::snake_case;
use crate::group::model::{Constant, Model, Origin};
use crate::read::repr::Repr;
use crate::read::tables::{GroupRow, Kind};
use crate::version::Revision;

/// Where the generated code goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    /// This project's crates.
    Workspace,
    /// One crate or module that has all that the headers declare.
    StandAlone,
    /// A crate or module that has only what the built-in crates lack.
    Extension,
}

pub(crate) struct Api {
    /// What the Rust items stand for. Its `skipped` is complete.
    pub model: Model,
    pub families: Vec<Family>,
    /// Every constant under its C name.
    pub constants: Vec<CConstant>,
    pub types: BTreeMap<String, TypeItem>,
    /// The structs that accessors return, by Rust name.
    pub results: BTreeMap<String, ResultStruct>,
    pub core_functions: Vec<Function>,
    pub tables: Vec<FunctionTable>,
    /// Whether an addition to the built-in crates holds a type that only `cl-api` has, such as a vector.
    pub needs_c_api: bool,
    /// The specification of each vendor's extension that has a known one.
    pub links: BTreeMap<String, String>,
    /// What is generated less well than the user would expect. `--strict` makes these errors.
    pub shortfalls: Vec<String>,
}

/// The crate or feature that has an item. Each layer builds on those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    Enums,
    Functions,
    Extensions,
}

/// An enum or a flag set. It has several groups where core and an extension name the same thing.
pub(crate) struct Family {
    pub rust: String,
    /// The first of its groups, whose kind and row follow.
    pub group: String,
    pub kind: Kind,
    pub row: GroupRow,
    pub repr: Repr,
    /// The group's own `cl_*` alias where it has one that is never hidden, else its integer type.
    pub raw: String,
    /// Whether the built-in crates have the type, so that `members` are additions to it.
    pub is_built_in: bool,
    /// For an enum, the discriminant of `Unknown`.
    pub unused: i128,
    /// By value; among the names of one value, the variant comes first.
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub rust: String,
    /// The constant's value in the family's integer type.
    pub value: i128,
    /// For an alias, the variant that it stands for.
    pub variant: Option<String>,
    /// Whether an earlier member has this name and value, as after some renames. It then has no item of its own.
    pub is_repeat: bool,
    pub group: String,
    pub constant: Constant,
    /// For a query that can be made safely.
    pub accessor: Option<Accessor>,
}

#[derive(Clone, Debug)]
pub(crate) struct Accessor {
    pub name: String,
    pub result: String,
    /// The decoder to go through, where the result type alone does not choose one.
    pub via: Option<String>,
    pub input: Option<&'static str>,
    /// Whether it returns bytes only until a table sets its type.
    pub is_untyped: bool,
}

pub(crate) struct CConstant {
    pub name: String,
    pub ty: String,
    pub literal: String,
    /// The value on a 32-bit target, where it has another.
    pub literal_32: Option<String>,
    /// Whether a 32-bit target lacks the constant, as the value is too large for its `usize`.
    pub needs_64_bits: bool,
    pub origin: Origin,
    pub layer: Layer,
}

pub(crate) struct TypeItem {
    pub shape: Shape,
    pub origin: Origin,
    pub layer: Layer,
}

pub(crate) enum Shape {
    Alias(String),
    Record(RustRecord),
}

pub(crate) struct RustRecord {
    pub is_union: bool,
    /// What goes into `#[repr(…)]`.
    pub repr: String,
    /// The alignment of a vector, which it has on every target but MSVC's.
    pub vector_align: Option<usize>,
    pub derives: Vec<&'static str>,
    /// Where `Default` cannot be derived: the fields that it sets, each with its expression.
    pub default: Option<Vec<(String, String)>>,
    /// Whether later releases may add fields.
    pub may_grow: bool,
    /// Whether `FromInfo` reads it correctly without being told of its layout.
    pub is_plain: bool,
    pub fields: Vec<RustField>,
}

pub(crate) struct RustField {
    pub name: String,
    pub ty: String,
    /// `None` for a field without size, which only aligns the next one.
    pub c_name: Option<String>,
}

pub(crate) struct ResultStruct {
    pub c_name: String,
    /// Each field of a union is read from the same bytes.
    pub is_union: bool,
    pub packed: Option<usize>,
    pub align: Option<usize>,
    pub fields: Vec<ResultField>,
    pub origin: Origin,
}

pub(crate) struct ResultField {
    pub name: String,
    pub ty: String,
    pub align: Option<usize>,
}

pub(crate) struct Function {
    pub name: String,
    pub parameters: Vec<(String, String)>,
    pub result: Option<String>,
    /// The calling convention, as `extern` names it.
    pub abi: &'static str,
    pub failure: Failure,
    pub origin: Origin,
    pub deprecated: Option<crate::version::Version>,
}

/// How a function reports that it has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    ReturnsStatus,
    /// It stores a status in `errcode_ret`, and returns null.
    StoresStatus,
    /// It returns null, zero or nothing.
    Silent,
}

/// The functions of one extension.
pub(crate) struct FunctionTable {
    pub extension: String,
    /// Whether it holds the core functions that are newer than the built-in ones, and is no extension.
    pub is_core: bool,
    pub beta: bool,
    /// Whether platforms or devices list the extension. They do not list the loader's.
    pub is_listed: bool,
    /// The first version with these signatures. `None` where any version will do.
    pub oldest: Option<Revision>,
    /// The last version that is known to have them, for an extension that may still change.
    pub newest: Option<Revision>,
    pub functions: Vec<Function>,
}

impl Api {
    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> {
        self.core_functions.iter().chain(self.tables.iter().flat_map(|table| &table.functions))
    }
}

impl Family {
    pub(crate) fn is_beta(&self) -> bool {
        self.members.iter().all(|member| member.constant.origin.beta)
    }

    /// The members that have a Rust item.
    pub(crate) fn items(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.is_repeat)
    }

    /// The names of each value.
    pub(crate) fn values(&self) -> impl Iterator<Item = &[Member]> {
        self.members.chunk_by(|left, right| left.value == right.value)
    }

    pub(crate) fn module(&self) -> String {
        let name = snake_case(&self.rust);
        // Without the prefix `cl_`, that is the typedef's own name.
        if name == self.group { name + "_names" } else { name }
    }

    /// With `Queries`, `DeviceInfo` becomes `DeviceQueries`, and `SemaphoreInfoKhr` becomes `SemaphoreQueriesKhr`.
    /// Additions to a built-in group become `ExtraDeviceQueries`.
    pub(crate) fn with_role(&self, role: &str) -> String {
        let (object, vendor) = self.rust.rsplit_once("Info").unwrap_or((&self.rust, ""));
        format!(
            "{}{object}{role}{vendor}",
            if self.is_built_in && !role.is_empty() { "Extra" } else { "" }
        )
    }
}
