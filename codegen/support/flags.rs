//! Everything that the generated flag sets have in common.

use core::fmt;

use bitflags::Flags;
use bitflags::parser::WriteHex;

/// Declares a flag set that keeps unknown bits. [`bitflags::Flags`] knows each flag by its C name.
///
/// `bitflags!` would do as well, but its expansion takes several times as long to compile.
macro_rules! c_flags {
    (
        $(#[doc $($set_doc:tt)*])*
        pub struct $name:ident($raw:ty $(,)?);

        impl $same_name:ident {
            $(
                $(#[doc = $doc:literal])*
                #[doc(alias = $c_name:literal)]
                $(#[cfg($cfg:meta)])?
                $(#[deprecated = $note:literal])?
                pub const $flag:ident: Self = $value:expr;
            )*
        }
    ) => {
        $(#[doc $($set_doc)*])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name($raw);

        impl $name {
            $(
                $(#[doc = $doc])*
                #[doc(alias = $c_name)]
                $(#[cfg($cfg)])?
                $(#[deprecated = $note])?
                pub const $flag: Self = $value;
            )*

            /// No flag.
            #[inline]
            pub const fn empty() -> Self {
                Self(0)
            }

            /// The set that C calls `raw`, unknown bits included.
            #[inline]
            pub const fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// The C value.
            #[inline]
            pub const fn raw(self) -> $raw {
                self.0
            }

            /// The C value, as `bitflags!` calls it.
            #[inline]
            pub const fn bits(&self) -> $raw {
                self.0
            }

            /// Whether no bit is set.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The bits of both: `|` for constants.
            #[inline]
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl Flags for $name {
            type Bits = $raw;

            const FLAGS: &'static [::bitflags::Flag<Self>] =
                &[$($(#[cfg($cfg)])? ::bitflags::Flag::new($c_name, Self::$flag)),*];

            #[inline]
            fn bits(&self) -> $raw {
                self.0
            }

            #[inline]
            fn from_bits_retain(bits: $raw) -> Self {
                Self(bits)
            }
        }

        flag_operator!($name, BitOr::bitor, BitOrAssign::bitor_assign, |);
        flag_operator!($name, BitAnd::bitand, BitAndAssign::bitand_assign, &);
        flag_operator!($name, BitXor::bitxor, BitXorAssign::bitxor_assign, ^);
        flag_operator!($name, Sub::sub, SubAssign::sub_assign, &!);

        flag_formats!($name: Binary, LowerHex, Octal, UpperHex);

        /// Every bit that is not set, named or not, so that `flags & !other` keeps unknown bits.
        impl core::ops::Not for $name {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }

        /// Each named flag that is set, then any unknown bits together.
        impl IntoIterator for $name {
            type Item = Self;
            type IntoIter = ::bitflags::iter::Iter<Self>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                Flags::iter(&self)
            }
        }

        impl core::iter::FromIterator<$name> for $name {
            fn from_iter<I: IntoIterator<Item = Self>>(flags: I) -> Self {
                flags.into_iter().fold(Self(0), Self::union)
            }
        }

        impl Extend<$name> for $name {
            fn extend<I: IntoIterator<Item = Self>>(&mut self, flags: I) {
                *self = flags.into_iter().fold(*self, Self::union);
            }
        }

        impl From<$raw> for $name {
            #[inline]
            fn from(raw: $raw) -> Self {
                Self(raw)
            }
        }

        impl From<$name> for $raw {
            #[inline]
            fn from(flags: $name) -> Self {
                flags.0
            }
        }

        impl From<&$name> for $raw {
            #[inline]
            fn from(flags: &$name) -> Self {
                flags.0
            }
        }

        impl core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                flags::write(self, f)
            }
        }

        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                flags::write(self, f)
            }
        }

        impl core::str::FromStr for $name {
            type Err = ParseError;

            #[inline]
            fn from_str(text: &str) -> Result<Self, ParseError> {
                let expected = concat!("a set of ", stringify!($name), " flags");
                ::bitflags::parser::from_str(text).or(Err(ParseError::new(expected)))
            }
        }
    };
}

macro_rules! flag_formats {
    ($name:ident: $($format:ident),*) => {$(
        impl core::fmt::$format for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::$format::fmt(&self.0, f)
            }
        }
    )*};
}

macro_rules! flag_operator {
    ($name:ident, $op:ident::$method:ident, $assign:ident::$assign_method:ident, $($symbol:tt)+) => {
        impl core::ops::$op for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0 $($symbol)+ other.0)
            }
        }

        impl core::ops::$assign for $name {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = core::ops::$op::$method(*self, other);
            }
        }
    };
}

/// Writes the set's own name if it has one, else its flags and any unknown bits, joined by `|`.
pub(super) fn write<F: Flags<Bits: WriteHex>>(
    flags: &F,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match F::FLAGS.iter().find(|flag| flag.value().bits() == flags.bits()) {
        Some(flag) => f.pad(flag.name()),
        None if flags.is_empty() => f.pad("0x0"),
        None => bitflags::parser::to_writer(flags, f),
    }
}
