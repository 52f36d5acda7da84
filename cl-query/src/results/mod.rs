//! The types that queries return, beyond numbers, enums and flags, and the decoders for `#[cl(via = …)]`.

mod extensions;
mod lists;
mod pointers;
mod properties;
mod structs;
mod text;
mod version;

pub use self::extensions::Extensions;
pub use self::lists::ZeroTerminated;
pub use self::pointers::{Binaries, StringPointers};
pub use self::properties::{Property, PropertyList};
pub use self::structs::{
    DotProductAcceleration, Dx9SurfaceInfo, ImageFormat, KernelAllocationIntel, NameVersion,
    PciAddress, QueueFamilyIntel, TopologyAmd,
};
pub use self::text::{FixedText, SemicolonSeparated, Separated, SpaceSeparated};
pub use self::version::Version;

/// Lets `#[cl(each)]` convert the elements of these lists.
macro_rules! iterable {
    ($([$($generics:tt)*] $list:ty => $item:ty,)*) => {$(
        impl<$($generics)*> IntoIterator for $list {
            type Item = $item;
            type IntoIter = alloc::vec::IntoIter<$item>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.0.into_iter()
            }
        }
    )*};
}

iterable! {
    [] Binaries => Option<alloc::vec::Vec<u8>>,
    [] StringPointers => alloc::string::String,
    [const SEPARATOR: char] Separated<SEPARATOR> => alloc::string::String,
    [T] ZeroTerminated<T> => T,
}
