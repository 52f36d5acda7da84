//! The values of constants, and their integer types.

use serde::{Deserialize, Serialize};

use super::c_type::Scalar;
use super::declarations::Types;

/// What a C compiler computes for a macro.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Value {
    Integer(#[serde(with = "crate::text::as_number")] i128, Repr),
    Float(f32),
    Double(f64),
    Text(String),
}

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
    pub(crate) fn of(c_type: &str, types: &Types) -> Option<Self> {
        let rust = Scalar::named(types.base(c_type))?.rust;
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
