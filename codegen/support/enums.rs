//! Everything that the generated enums have in common.

use core::fmt;
use core::marker::PhantomData;

use super::Enumeration;

/// A value that has no name in the enum `E`.
///
/// Only `E::from_raw` makes one, so each raw value has exactly one form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unnamed<E, R = u32>(pub(super) R, pub(super) PhantomData<fn() -> E>);

impl<E, R: Copy> Unnamed<E, R> {
    /// The value.
    pub const fn raw(self) -> R {
        self.0
    }
}

impl<E, R: fmt::Debug> fmt::Debug for Unnamed<E, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `variants` has the Rust name of each of `E::ALL`.
pub(super) fn debug<E: Enumeration>(
    value: &E,
    variants: &[&str],
    raw: &dyn fmt::Debug,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match E::ALL.iter().zip(variants).find(|(named, _)| *named == value) {
        Some((_, variant)) => f.write_str(variant),
        None => f.debug_tuple("Unknown").field(raw).finish(),
    }
}

/// Declares an enum whose discriminants are the C values. Its module holds the table `NAMES`.
macro_rules! c_enum {
    (
        $(#[doc $($enum_doc:tt)*])*
        #[repr($raw:ident)]
        pub enum $name:ident {
            $(
                $(#[doc $($doc:tt)*])+
                $(#[cfg($cfg:meta)])?
                $(#[deprecated = $note:literal])?
                $variant:ident = $value:literal,
            )*
            Unknown($unnamed:ty) = $unused:literal,
        }
    ) => {
        $(#[doc $($enum_doc)*])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr($raw)]
        pub enum $name {
            $(
                $(#[doc $($doc)*])+
                $(#[cfg($cfg)])?
                $(#[deprecated = $note])?
                $variant = $value,
            )*
            /// A value that these headers do not name.
            Unknown($unnamed) = $unused,
        }

        impl $name {
            /// Every named value, once.
            pub const ALL: &'static [Self] = &[$($(#[cfg($cfg)])? Self::$variant),*];

            /// The value that C calls `raw`. Nothing is lost, whether it has a name or not.
            #[inline]
            pub const fn from_raw(raw: $raw) -> Self {
                match raw {
                    $($(#[cfg($cfg)])? $value => Self::$variant,)*
                    _ => Self::Unknown(Unnamed(raw, core::marker::PhantomData)),
                }
            }

            /// The C value.
            // Only when inlined does the optimiser see that the `match` is the identity.
            #[inline(always)]
            pub const fn raw(self) -> $raw {
                match self {
                    $($(#[cfg($cfg)])? Self::$variant => $value,)*
                    Self::Unknown(unnamed) => unnamed.0,
                }
            }

            /// The C name that the value prints as.
            #[inline]
            pub fn c_name(self) -> Option<&'static str> {
                Some(self.names().first()?.c_name)
            }
        }

        impl Enumeration for $name {
            const ALL: &'static [Self] = Self::ALL;

            #[inline]
            fn names(self) -> &'static [Name] {
                Name::of_value(NAMES, self.raw() as i64)
            }
        }

        impl From<$raw> for $name {
            #[inline]
            fn from(raw: $raw) -> Self {
                Self::from_raw(raw)
            }
        }

        impl From<$name> for $raw {
            #[inline]
            fn from(value: $name) -> Self {
                value.raw()
            }
        }

        impl From<&$name> for $raw {
            #[inline]
            fn from(value: &$name) -> Self {
                value.raw()
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> core::cmp::Ordering {
                self.raw().cmp(&other.raw())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        // What the derive would print, from a table: its `match` costs a tenth of the crate's build time.
        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                const VARIANTS: &[&str] = &[$($(#[cfg($cfg)])? stringify!($variant)),*];
                enums::debug(self, VARIANTS, &self.raw(), f)
            }
        }

        impl core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                Name::write(self.names(), self.raw() as i128, f)
            }
        }

        impl core::str::FromStr for $name {
            type Err = ParseError;

            #[inline]
            fn from_str(text: &str) -> Result<Self, ParseError> {
                match Name::parse(NAMES, text).map(<$raw as core::convert::TryFrom<i128>>::try_from) {
                    Some(Ok(raw)) => Ok(Self::from_raw(raw)),
                    _ => Err(ParseError::new(concat!("a name or number of ", stringify!($name)))),
                }
            }
        }
    };
}

#[allow(unused_macros)]
macro_rules! from_primitive {
    ($name:ident, $raw:ident) => {
        impl ::num_traits::FromPrimitive for $name {
            #[inline]
            fn from_i64(number: i64) -> Option<Self> {
                let value = Self::from_raw(<$raw as ::num_traits::NumCast>::from(number)?);
                value.c_name().map(|_| value)
            }

            #[inline]
            fn from_u64(number: u64) -> Option<Self> {
                Self::from_i64(core::convert::TryFrom::try_from(number).ok()?)
            }
        }
    };
}

/// Implements for an enum of keys what its names say about each query.
macro_rules! key_facts {
    ($name:ident) => {
        impl $name {
            /// The first core version that has the key. `None` if only an extension has it.
            #[inline]
            pub fn since(self) -> Option<OpenclVersion> {
                self.names().iter().filter_map(|name| name.since).min()
            }

            /// The core version that deprecated the key's name.
            #[inline]
            pub fn deprecated(self) -> Option<OpenclVersion> {
                self.names().first()?.deprecated
            }

            /// The extension that has the key, also where a later core version has it too.
            #[inline]
            pub fn extension(self) -> Option<&'static str> {
                self.names().iter().find_map(|name| name.extension)
            }

            /// The C type of the key's value, such as `cl_uint` or `char[]`.
            #[inline]
            pub fn c_type(self) -> Option<&'static str> {
                self.names().first()?.c_type
            }
        }
    };
}
