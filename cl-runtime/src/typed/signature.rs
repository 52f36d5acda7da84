//! Tuples of parameters.

use super::check::{Declared, Expected};
use super::parameters::Slot;
use super::{Held, Parameter};
use crate::memory::access::{self, Use};
use crate::shared::Allocation;
use crate::{Event, Kernel, Result};

/// A tuple of up to 24 [`Parameter`]s.
pub trait Signature: sealed::Signature {}

impl<S: sealed::Signature> Signature for S {}

mod sealed {
    use super::{Declared, Event, Expected, Held, Kernel, Result};

    /// The methods are those of `Launch`.
    pub trait Signature {
        type Arguments<'a>: Copy;

        fn expected() -> Vec<Expected>;

        /// # Safety
        ///
        /// The kernel has passed the check, and unchecked arguments have the declared types.
        unsafe fn set(
            kernel: &Kernel,
            declared: &[Declared],
            arguments: Self::Arguments<'_>,
        ) -> Result<()>;

        fn local_bytes(arguments: Self::Arguments<'_>) -> usize;

        fn while_using(
            arguments: Self::Arguments<'_>,
            enqueue: impl FnOnce() -> Result<Event>,
        ) -> Result<Event>;

        fn held(arguments: Self::Arguments<'_>) -> Vec<Held>;
    }
}

// These two stay outside the macro, where each of the 25 tuples would have its own copy to check.
#[inline(always)]
fn while_reading(
    shared: &[Option<&Allocation>],
    enqueue: impl FnOnce() -> Result<Event>,
) -> Result<Event> {
    if shared.iter().all(Option::is_none) {
        return enqueue();
    }
    access::with_pending(
        shared.iter().flatten().map(|allocation| (&allocation.extent, Use::Read)),
        enqueue,
    )
}

fn present<const N: usize>(held: [Option<Held>; N]) -> Vec<Held> {
    held.into_iter().flatten().collect()
}

macro_rules! signatures {
    ([$($name:ident $index:tt)*] $($next:ident $next_index:tt $($rest:tt)*)?) => {
        // The empty tuple leaves some of this unused.
        #[allow(unused, clippy::unused_unit)]
        impl<$($name: Parameter),*> sealed::Signature for ($($name,)*) {
            type Arguments<'a> = ($($name::Argument<'a>,)*);

            #[inline]
            fn expected() -> Vec<Expected> {
                vec![$($name::expected()),*]
            }

            #[inline(always)]
            unsafe fn set(kernel: &Kernel, declared: &[Declared], arguments: Self::Arguments<'_>) -> Result<()> {
                let context = kernel.raw_context;
                // SAFETY: the contract is the caller's.
                $(unsafe { $name::set(Slot { kernel, context, declared, index: $index }, arguments.$index) }?;)*
                Ok(())
            }

            #[inline(always)]
            fn local_bytes(arguments: Self::Arguments<'_>) -> usize {
                0_usize $(.saturating_add($name::local_bytes(arguments.$index)))*
            }

            #[inline(always)]
            fn while_using(arguments: Self::Arguments<'_>, enqueue: impl FnOnce() -> Result<Event>) -> Result<Event> {
                while_reading(&[$($name::shared(arguments.$index)),*], enqueue)
            }

            #[inline]
            fn held(arguments: Self::Arguments<'_>) -> Vec<Held> {
                present([$($name::held(arguments.$index)),*])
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
