//! OpenCL C's built-in types, and which of them a Rust type suits.

use std::fmt;

use crate::data::plain::{OpenClType, TypeLayout};

/// Each with its size. `judge.h` numbers them from 1, and goes on with `OTHERS`.
const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];
const OTHERS: [&str; 3] = ["bool", "enum", "pointer"];
const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// A scalar or a vector, or else one of `OTHERS`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    scalar: &'static str,
    lanes: usize,
}

fn scalars() -> impl Iterator<Item = &'static str> {
    SCALARS.into_iter().map(|(name, _)| name).chain(OTHERS)
}

impl Number {
    fn new(scalar: &str, lanes: usize) -> Option<Self> {
        let (scalar, _) = SCALARS.into_iter().find(|(name, _)| *name == scalar)?;
        LANES.contains(&lanes).then_some(Self { scalar, lanes })
    }

    /// A name such as `float4`.
    pub(super) fn parse(name: &str) -> Option<Self> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        match &name[stem.len()..] {
            "" => Self::new(stem, 1),
            digits => {
                Self::new(stem, digits.parse().ok()?).filter(|number| number.to_string() == name)
            }
        }
    }

    /// The type itself, or the innermost element of an array.
    pub(super) fn inside(layout: &TypeLayout) -> Option<Self> {
        match layout.innermost().kind {
            OpenClType::Numbers(scalar, lanes) => Self::new(scalar, lanes),
            _ => None,
        }
    }

    pub(super) fn from_code(code: u32) -> Option<Self> {
        let scalar = scalars().nth((code as usize / 32).checked_sub(1)?)?;
        Some(Self { scalar, lanes: code as usize % 32 })
    }

    pub(super) fn code(self) -> usize {
        scalars()
            .position(|name| name == self.scalar)
            .map_or(0, |index| (index + 1) * 32 + self.lanes)
    }

    pub(super) fn size(self) -> usize {
        let scalar = SCALARS.iter().find(|(name, _)| *name == self.scalar);
        scalar.map_or(0, |(_, size)| size * self.lanes.next_power_of_two())
    }

    pub(super) fn is_unsigned_scalar(self) -> bool {
        self.lanes == 1 && self.scalar.starts_with('u')
    }

    pub(super) fn is_byte(self) -> bool {
        self.size() == 1
    }

    /// The unsigned type of a signed one.
    pub(super) fn unsigned(self) -> Option<Self> {
        Self::new(&format!("u{}", self.scalar), self.lanes)
    }

    /// The kernel's types that a Rust value of this type stands for, if their size is its own.
    fn stands_for(self) -> impl Iterator<Item = Self> {
        let others: &[&str] = match (self.scalar, self.lanes) {
            // As `cl_half` is.
            ("ushort", _) => &["half"],
            ("char" | "uchar", 1) => &["bool"],
            ("int", 1) => &["bool", "enum"],
            ("uint", 1) => &["bool", "enum", "pointer"],
            ("ulong", 1) => &["pointer"],
            _ => &[],
        };
        [self].into_iter().chain(others.iter().map(move |scalar| Self { scalar, ..self }))
    }

    fn with_lanes(self, lanes: usize) -> impl Iterator<Item = Self> {
        Self { lanes, ..self }.stands_for()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scalar)?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// The built-in types that suit a Rust number, vector or array, by themselves or as the elements of an array.
pub(super) struct Suitable {
    /// These have the Rust type's own elements. So behind a pointer, either side may be an array of the other.
    pub elements: Vec<Number>,
    /// These group its scalars otherwise, and suit only if the whole has its size.
    pub regroupings: Vec<Number>,
}

impl Suitable {
    pub(super) fn new(layout: &TypeLayout) -> Option<Self> {
        let own = Number::inside(layout)?;
        let is_array = matches!(layout.kind, OpenClType::Array(_));
        let scalars = own.with_lanes(1).filter(|_| is_array && own.lanes > 1);
        let lanes = if is_array { &LANES[..] } else { &LANES[..1] };
        Some(Self {
            elements: own.stands_for().chain(scalars).collect(),
            regroupings: lanes.iter().flat_map(|lanes| own.with_lanes(*lanes)).collect(),
        })
    }

    /// Whether a Rust type of `size` bytes suits this type, or a pointer to it.
    pub(super) fn has(&self, declared: Number, size: usize, is_pointee: bool) -> bool {
        let is_whole = declared.size() == size;
        self.elements.contains(&declared) && (is_whole || is_pointee)
            || self.regroupings.contains(&declared) && is_whole
    }
}
