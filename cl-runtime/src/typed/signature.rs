//! Lists of parameters: tuples, and the structs that derive `Arguments`.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::marker::PhantomData;

use super::declared::{Declared, Expected};
use super::parameters::{Parameter, Slot};
use crate::command::launch::Held;
use crate::error::kinds::{Error, Result};
use crate::ffi::lock::Lock;
use crate::object::driver::{Driver, Use};
use crate::object::kernel::Kernel;
use crate::sync::submit::Uses;

/// A kernel's arguments: a tuple of up to 24 [`Parameter`]s, or a struct of any length that derives
/// [`Arguments`](crate::Arguments).
pub trait Signature {
    /// What a launch passes.
    type Arguments<'a>;

    #[doc(hidden)]
    type List: sealed::List;

    /// The name of each parameter, with its type in OpenCL C where that is given.
    #[doc(hidden)]
    const NAMES: &'static [(&'static str, Option<&'static str>)] = &[];

    #[doc(hidden)]
    fn list(arguments: Self::Arguments<'_>) -> Values<'_, Self>;
}

/// A signature's arguments as nested pairs.
#[doc(hidden)]
pub type Values<'a, S> =
    <<<S as Signature>::List as sealed::List>::Tree as sealed::Tree>::Values<'a>;

/// `N` parameters, as the nested pairs `T`.
#[doc(hidden)]
#[derive(Debug)]
pub struct List<T, const N: usize>(PhantomData<T>);

pub(super) fn expected<S: Signature>() -> Vec<Expected> {
    let mut all = Vec::new();
    <<S::List as sealed::List>::Tree as sealed::Tree>::add_expected(&mut all);
    for (expected, (name, c_type)) in all.iter_mut().zip(S::NAMES) {
        expected.name = Some(name);
        expected.c_type = *c_type;
    }
    all
}

pub(super) mod sealed {
    use super::{Declared, Driver, Error, Expected, Held, Kernel, Lock, Result, Use, Uses};

    pub trait List {
        type Tree: Tree;

        fn uses<'a>(
            declared: &[Declared],
            values: <Self::Tree as Tree>::Values<'a>,
        ) -> impl Uses<'a, Driver>;
    }

    /// No parameter, one, or a pair of trees. `declared` has an entry for each, from the kernel's argument `index`
    /// on. The methods are those of `Parameter`.
    pub trait Tree {
        const LEN: usize;

        type Values<'a>: Copy;

        fn add_expected(all: &mut Vec<Expected>);

        fn check(
            kernel: &Kernel,
            declared: &[Declared],
            values: Self::Values<'_>,
        ) -> Result<(), Box<Error>>;

        /// # Safety
        ///
        /// The kernel and the values have passed the checks, and no other thread uses the kernel. `lock` is its own.
        unsafe fn set(
            kernel: &Kernel,
            lock: Lock,
            index: usize,
            values: Self::Values<'_>,
        ) -> Result<(), Box<Error>>;

        fn local_bytes(values: Self::Values<'_>) -> usize;

        fn note_uses<'a>(
            declared: &[Declared],
            values: Self::Values<'a>,
            uses: &mut [Option<Use<'a>>],
        );

        fn add_held(values: Self::Values<'_>, all: &mut Vec<Held>);

        fn add_sizes(values: Self::Values<'_>, all: &mut Vec<Option<usize>>);
    }
}

impl<T: sealed::Tree, const N: usize> sealed::List for List<T, N> {
    type Tree = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn uses<'a>(declared: &[Declared], values: T::Values<'a>) -> impl Uses<'a, Driver> {
        const { assert!(T::LEN == N, "the list has another length than it states") };
        let mut uses = [None; N];
        T::note_uses(declared, values, &mut uses);
        uses
    }
}

impl sealed::Tree for () {
    const LEN: usize = 0;

    type Values<'a> = ();

    fn add_expected(_: &mut Vec<Expected>) {}

    #[inline(always)]
    fn check(_: &Kernel, _: &[Declared], (): ()) -> Result<(), Box<Error>> {
        Ok(())
    }

    #[inline(always)]
    unsafe fn set(_: &Kernel, _: Lock, _: usize, (): ()) -> Result<(), Box<Error>> {
        Ok(())
    }

    #[inline(always)]
    fn local_bytes((): ()) -> usize {
        0
    }

    #[inline(always)]
    fn note_uses<'a>(_: &[Declared], (): Self::Values<'a>, _: &mut [Option<Use<'a>>]) {}

    fn add_held((): (), _: &mut Vec<Held>) {}

    fn add_sizes((): (), _: &mut Vec<Option<usize>>) {}
}

impl<P: Parameter> sealed::Tree for P {
    const LEN: usize = 1;

    type Values<'a> = P::Argument<'a>;

    fn add_expected(all: &mut Vec<Expected>) {
        all.push(P::expected());
    }

    #[inline(always)]
    fn check(
        kernel: &Kernel,
        declared: &[Declared],
        value: P::Argument<'_>,
    ) -> Result<(), Box<Error>> {
        P::check(Slot { kernel, declared: &declared[0] }, value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn set(
        kernel: &Kernel,
        lock: Lock,
        index: usize,
        value: P::Argument<'_>,
    ) -> Result<(), Box<Error>> {
        let value = P::value(&value);
        // SAFETY: the checks have shown that the value is of the declared kind and of the kernel's context.
        match unsafe { kernel.set_value(lock, index as u32, value) } {
            Ok(()) => Ok(()),
            Err(error) => Err(kernel.explain_argument(index as u32, value.size(), error)),
        }
    }

    #[inline(always)]
    fn local_bytes(value: P::Argument<'_>) -> usize {
        P::local_bytes(value)
    }

    #[inline(always)]
    fn note_uses<'a>(declared: &[Declared], value: Self::Values<'a>, uses: &mut [Option<Use<'a>>]) {
        uses[0] = P::used(value, declared[0].access);
    }

    fn add_held(value: P::Argument<'_>, all: &mut Vec<Held>) {
        all.extend(P::held(value));
    }

    #[inline(always)]
    fn add_sizes(value: P::Argument<'_>, all: &mut Vec<Option<usize>>) {
        all.push(Some(P::buffer_bytes(value)));
    }
}

impl<A: sealed::Tree, B: sealed::Tree> sealed::Tree for (A, B) {
    const LEN: usize = A::LEN + B::LEN;

    type Values<'a> = (A::Values<'a>, B::Values<'a>);

    fn add_expected(all: &mut Vec<Expected>) {
        A::add_expected(all);
        B::add_expected(all);
    }

    #[inline(always)]
    fn check(
        kernel: &Kernel,
        declared: &[Declared],
        values: Self::Values<'_>,
    ) -> Result<(), Box<Error>> {
        A::check(kernel, declared, values.0)?;
        B::check(kernel, &declared[A::LEN..], values.1)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn set(
        kernel: &Kernel,
        lock: Lock,
        index: usize,
        values: Self::Values<'_>,
    ) -> Result<(), Box<Error>> {
        // SAFETY: both halves have passed the checks at these indices, and only this thread uses the kernel.
        unsafe {
            A::set(kernel, lock, index, values.0)?;
            B::set(kernel, lock, index + A::LEN, values.1)
        }
    }

    #[inline(always)]
    fn local_bytes(values: Self::Values<'_>) -> usize {
        A::local_bytes(values.0).saturating_add(B::local_bytes(values.1))
    }

    #[inline(always)]
    fn note_uses<'a>(
        declared: &[Declared],
        values: Self::Values<'a>,
        uses: &mut [Option<Use<'a>>],
    ) {
        A::note_uses(declared, values.0, uses);
        B::note_uses(&declared[A::LEN..], values.1, &mut uses[A::LEN..]);
    }

    fn add_held(values: Self::Values<'_>, all: &mut Vec<Held>) {
        A::add_held(values.0, all);
        B::add_held(values.1, all);
    }

    #[inline(always)]
    fn add_sizes(values: Self::Values<'_>, all: &mut Vec<Option<usize>>) {
        A::add_sizes(values.0, all);
        B::add_sizes(values.1, all);
    }
}

/// Turns `a b` into `(a, (b, ()))`.
macro_rules! pairs {
    () => { () };
    ($first:tt $($rest:tt)*) => { ($first, pairs!($($rest)*)) };
}

macro_rules! tuples {
    ([$($name:ident $value:ident)*] $len:expr; $($next:ident $next_value:ident $($rest:tt)*)?) => {
        impl<$($name: Parameter),*> Signature for ($($name,)*) {
            type Arguments<'a> = ($($name::Argument<'a>,)*);
            type List = List<pairs!($($name)*), { $len }>;

            #[inline(always)]
            fn list(($($value,)*): Self::Arguments<'_>) -> Values<'_, Self> {
                pairs!($($value)*)
            }
        }

        tuples!(@next [$($name $value)*] $len; $($next $next_value $($rest)*)?);
    };
    (@next $done:tt $len:expr;) => {};
    (@next [$($done:tt)*] $len:expr; $name:ident $value:ident $($rest:tt)*) => {
        tuples!([$($done)* $name $value] $len + 1; $($rest)*);
    };
}

tuples!([] 0; A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p Q q R r S s T t U u V v W w X x);
