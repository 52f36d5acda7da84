//! What a result type takes its bytes for, so that one that contradicts a key's C type is an error.

use crate::{InfoGroup, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// A hand-written decoder, or a union.
    Unknown,
    Text,
    /// Also booleans, enums, flags and pointers. Those of one byte are bytes.
    Integer,
    Float,
    /// A struct whose fields differ.
    Mixed,
    Binaries,
}

/// The kind of an answer, or of the answers that a type reads.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    kind: Kind,
    /// The size of one number.
    scalar: usize,
    /// The size of one element of a list, or else of the whole.
    unit: usize,
    is_list: bool,
}

impl Shape {
    pub(crate) const UNKNOWN: Self = Self::new(Kind::Unknown, 0);
    pub(crate) const TEXT: Self = Self::new(Kind::Text, 1).list();
    pub(crate) const BINARIES: Self = Self::new(Kind::Binaries, 0);

    const fn new(kind: Kind, size: usize) -> Self {
        Self { kind, scalar: size, unit: size, is_list: false }
    }

    pub(crate) const fn integer(size: usize) -> Self {
        Self::new(Kind::Integer, size)
    }

    pub(crate) const fn float(size: usize) -> Self {
        Self::new(Kind::Float, size)
    }

    pub(crate) const fn list(self) -> Self {
        Self { is_list: true, ..self }
    }

    pub(crate) const fn array(self, length: usize) -> Self {
        Self { unit: self.unit * length, is_list: false, ..self }
    }

    /// A struct of equal numbers is as good as an array of them.
    pub const fn of_struct(fields: &[Self], layout: Layout) -> Self {
        let [first, ..] = fields else { return Self::UNKNOWN };
        let mut whole = Self { unit: layout.size(), is_list: false, ..*first };
        let mut rest = fields;
        while let [field, others @ ..] = rest {
            if field.is(Kind::Unknown) {
                return Self::UNKNOWN;
            }
            if !field.is(first.kind) || field.scalar != first.scalar {
                (whole.kind, whole.scalar) = (Kind::Mixed, 0);
            }
            rest = others;
        }
        whole
    }

    /// Whether a type of this shape can read the key's answer. One of an unknown key can have any.
    pub const fn fits<G: InfoGroup>(self, key: u32) -> bool {
        let mut is_known = false;
        let mut rest = G::SHAPES;
        // Where Khronos has reused a number, it has several.
        while let [(own, answer), others @ ..] = rest {
            if *own == key && self.reads(*answer) {
                return true;
            }
            is_known |= *own == key;
            rest = others;
        }
        !is_known
    }

    pub(crate) const fn may_read_binaries(self) -> bool {
        self.reads(Self::BINARIES)
    }

    const fn reads(self, answer: Self) -> bool {
        match (self.kind, answer.kind) {
            (Kind::Unknown, _) | (_, Kind::Unknown) => true,
            (Kind::Binaries, _) | (_, Kind::Binaries) => self.is(answer.kind),
            // An answer of any number of bytes has no stated type.
            _ if self.is_bytes() || answer.is_bytes() && answer.is_list => true,
            (Kind::Text, _) | (_, Kind::Text) => self.is(answer.kind),
            _ if answer.is_bytes() => self.unit == answer.unit,
            (Kind::Mixed, _) | (_, Kind::Mixed) => {
                self.unit == answer.unit && self.unit != self.scalar && answer.unit != answer.scalar
            }
            // A single number may be read into a wider one.
            (Kind::Integer, Kind::Integer) if self.is_single() && answer.is_single() => {
                self.scalar == answer.scalar || self.scalar == 8 && answer.scalar == 4
            }
            _ => self.is(answer.kind) && self.scalar == answer.scalar,
        }
    }

    const fn is(self, kind: Kind) -> bool {
        self.kind as u8 == kind as u8
    }

    const fn is_bytes(self) -> bool {
        self.is(Kind::Integer) && self.scalar == 1
    }

    const fn is_single(self) -> bool {
        !self.is_list && self.unit == self.scalar
    }
}
