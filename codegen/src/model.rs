//! The constants of a header release, sorted into groups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Version;
use crate::error::Place;
use crate::read::declarations::Declarations;
use crate::table::{GroupRow, QueryRow};

/// The group of status codes.
pub(crate) const STATUS_GROUP: &str = "error";
/// The group of constants that belong to no other.
pub(crate) const PLAIN_GROUP: &str = "constant";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// Keys of a `clGet*Info` function.
    Query,
    /// Keys that are set, never read.
    Setting,
    Enum,
    /// Keys of a property list.
    Property,
    Flags,
    Status,
    Constants,
}

impl Kind {
    pub(crate) fn is_key(self) -> bool {
        matches!(self, Self::Query | Self::Setting)
    }
}

/// The integer types that a group can be made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Repr {
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
}

impl Repr {
    const NAMES: [(Self, &str); 10] = [
        (Self::U8, "u8"),
        (Self::U16, "u16"),
        (Self::U32, "u32"),
        (Self::U64, "u64"),
        (Self::Usize, "usize"),
        (Self::I8, "i8"),
        (Self::I16, "i16"),
        (Self::I32, "i32"),
        (Self::I64, "i64"),
        (Self::Isize, "isize"),
    ];

    /// The integer type behind a C type name.
    pub(crate) fn of(c_type: &str, declarations: &Declarations) -> Option<Self> {
        let rust = match c_type {
            "size_t" | "uintptr_t" => "usize",
            "intptr_t" => "isize",
            "int" => "i32",
            _ => declarations.chain(c_type).last()?,
        };
        Self::NAMES.into_iter().find(|(_, name)| *name == rust).map(|(repr, _)| repr)
    }

    /// The usual type for a value that no typedef describes.
    pub(crate) fn fitting(value: i128) -> Self {
        [Self::U32, Self::I32, Self::U64]
            .into_iter()
            .find(|repr| repr.convert(value) == value)
            .unwrap_or(Self::I64)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub(crate) fn bits(self) -> u32 {
        self.name()[1..].parse().unwrap_or(64)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.name().starts_with('i')
    }

    /// What C makes of `value` when it is assigned to this type.
    pub(crate) fn convert(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        let high = value << unused;
        if self.is_signed() { high >> unused } else { (high as u128 >> unused) as i128 }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Constant {
    pub name: String,
    /// What a C compiler computes for the macro.
    pub value: i128,
    /// The core version that introduced it.
    pub since: Option<Version>,
    pub extension: Option<String>,
    pub beta: bool,
    /// Published, but no longer in the headers.
    pub removed: bool,
    pub place: Place,
    pub row: QueryRow,
}

impl Constant {
    pub(crate) fn is_terminator(&self) -> bool {
        self.name.contains("_LIST_END")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: String,
    pub kind: Kind,
    /// Plain constants may have no common type.
    pub repr: Option<Repr>,
    pub row: GroupRow,
    pub constants: Vec<Constant>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub groups: BTreeMap<String, Group>,
    pub warnings: Vec<String>,
}

impl Model {
    pub(crate) fn constants(&self) -> impl Iterator<Item = (&Group, &Constant)> {
        self.groups
            .values()
            .flat_map(|group| group.constants.iter().map(move |constant| (group, constant)))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Constant) -> bool) {
        self.groups.retain(|_, group| {
            group.constants.retain(&keep);
            !group.constants.is_empty()
        });
    }
}
