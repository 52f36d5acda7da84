//! Tuples of parameters.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use super::check::{Declared, Expected};
use super::parameters::{Parameter, Slot};
use crate::command::launch::Held;
use crate::error::kinds::{Error, Result};
use crate::ffi::lock::Lock;
use crate::object::driver::Driver;
use crate::object::kernel::Kernel;
use crate::sync::backend::Access;
use crate::sync::submit::Uses;

/// A tuple of up to 24 [`Parameter`]s.
pub trait Signature: sealed::Signature {}

impl<S: sealed::Signature> Signature for S {}

mod sealed {
    use super::{Declared, Driver, Error, Expected, Held, Kernel, Lock, Result, Uses};

    /// The methods are those of `Launch`.
    pub trait Signature {
        type Arguments<'a>: Copy;

        fn expected() -> Vec<Expected>;

        /// # Safety
        ///
        /// The kernel has passed the check, and unchecked arguments have the declared types.
        unsafe fn set(
            kernel: &Kernel,
            lock: Lock,
            declared: &[Declared],
            arguments: Self::Arguments<'_>,
        ) -> Result<(), Box<Error>>;

        fn local_bytes(arguments: Self::Arguments<'_>) -> usize;

        fn uses<'a>(writable: u64, arguments: Self::Arguments<'a>) -> impl Uses<'a, Driver>;

        fn held(arguments: Self::Arguments<'_>) -> Vec<Held>;

        fn sizes(arguments: Self::Arguments<'_>) -> Vec<Option<usize>>;
    }
}

// This stays outside the macro, where each of the 25 tuples would have its own copy to check.
fn present<const N: usize>(held: [Option<Held>; N]) -> Vec<Held> {
    held.into_iter().flatten().collect()
}

#[inline(always)]
fn access_of(writable: u64, index: u32) -> Access {
    if writable >> index & 1 == 1 { Access::Write } else { Access::Read }
}

macro_rules! signatures {
    ([$($name:ident $index:tt)*] $($next:ident $next_index:tt $($rest:tt)*)?) => {
        // The empty tuple leaves some of this unused.
        #[allow(unused, clippy::unused_unit)]
        impl<$($name: Parameter),*> sealed::Signature for ($($name,)*) {
            type Arguments<'a> = ($($name::Argument<'a>,)*);

            fn expected() -> Vec<Expected> {
                vec![$($name::expected()),*]
            }

            #[inline(always)]
            unsafe fn set(kernel: &Kernel, lock: Lock, declared: &[Declared], arguments: Self::Arguments<'_>) -> Result<(), Box<Error>> {
                // SAFETY: the kernel has passed the check for this parameter, and a `Kernel` is not `Sync`.
                $(unsafe { $name::set(Slot { kernel, declared, index: $index, lock }, arguments.$index) }?;)*
                Ok(())
            }

            #[inline(always)]
            fn local_bytes(arguments: Self::Arguments<'_>) -> usize {
                0_usize $(.saturating_add($name::local_bytes(arguments.$index)))*
            }

            #[inline(always)]
            fn uses<'a>(writable: u64, arguments: Self::Arguments<'a>) -> impl Uses<'a, Driver> {
                [$($name::used(arguments.$index, access_of(writable, $index))),*]
            }

            fn held(arguments: Self::Arguments<'_>) -> Vec<Held> {
                present([$($name::held(arguments.$index)),*])
            }

            fn sizes(arguments: Self::Arguments<'_>) -> Vec<Option<usize>> {
                vec![$(Some($name::buffer_bytes(arguments.$index))),*]
            }
        }

        signatures!(@next [$($name $index)*] $($next $next_index $($rest)*)?);
    };
    (@next $done:tt) => {};
    (@next [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        signatures!([$($done)* $name $index] $($rest)*);
    };
}

signatures!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15 Q 16 R 17 S 18 T 19 U 20 V 21 W 22 X 23);
