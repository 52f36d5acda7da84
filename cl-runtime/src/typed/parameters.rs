//! The types that can stand in a signature.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

use super::Held;
use super::check::{Access, Declared, Element, Expected, Kind};
use crate::reference::RawHandle;
use crate::shared::{Allocation, SharedBuffer};
use crate::{
    AsKernelArg, Buffer, Context, Error, Image, Kernel, LocalMemory, Pipe, Plain, Queue, Result,
    Sampler, Status,
};

/// A type in a [`Signature`](super::Signature). [The module](super) lists them.
pub trait Parameter: sealed::Parameter {}

impl<P: sealed::Parameter> Parameter for P {}

/// Elements of `T` in local memory, for each work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local<T> {
    len: usize,
    elements: PhantomData<T>,
}

impl<T> Local<T> {
    /// This many elements.
    pub const fn new(len: usize) -> Self {
        Self { len, elements: PhantomData }
    }
}

/// In a signature: the kernel must declare `P` as `const`, `constant` or `read_only`.
#[derive(Debug)]
pub struct ReadOnly<P>(PhantomData<P>);

/// In a signature: the kernel must declare an image or a pipe as `write_only`, and a pointer as writable.
#[derive(Debug)]
pub struct WriteOnly<P>(PhantomData<P>);

mod sealed {
    use super::{Allocation, Expected, Held, Result, Slot};

    pub trait Parameter: 'static {
        type Argument<'a>: Copy;

        fn expected() -> Expected;

        /// # Safety
        ///
        /// The kernel declares what is expected, and no other thread uses it.
        unsafe fn set(slot: Slot<'_>, argument: Self::Argument<'_>) -> Result<()>;

        #[inline(always)]
        fn local_bytes(_: Self::Argument<'_>) -> usize {
            0
        }

        #[inline(always)]
        fn shared<'a>(_: Self::Argument<'a>) -> Option<&'a Allocation> {
            None
        }

        #[inline]
        fn held(_: Self::Argument<'_>) -> Option<Held> {
            None
        }
    }
}

/// One argument of one kernel.
#[derive(Clone, Copy)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub struct Slot<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) context: RawHandle,
    pub(super) declared: &'a [Declared],
    pub(super) index: u32,
}

impl Slot<'_> {
    /// # Safety
    ///
    /// As for [`Kernel::set_arg`].
    #[inline(always)]
    unsafe fn pass<P>(self, argument: &impl AsKernelArg) -> Result<()> {
        // SAFETY: the contract is the caller's.
        if let Err(error) = unsafe { self.kernel.set_arg(self.index, argument) } {
            let Error::Call { status, .. } = error else { return Err(error) };
            return Err(self.refuse::<P>(status, "the driver refuses this"));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`pass`](Self::pass), if `context` is the kernel's.
    #[inline(always)]
    unsafe fn pass_object<P>(self, context: RawHandle, argument: &impl AsKernelArg) -> Result<()> {
        if context != self.context {
            return Err(self.refuse::<P>(Status::InvalidContext, "another context owns this"));
        }
        // SAFETY: the contract is the caller's.
        unsafe { self.pass::<P>(argument) }
    }

    #[inline(always)]
    fn refuse<P>(self, status: Status, problem: &str) -> Error {
        refusal(self.kernel, self.declared, self.index, status, problem, type_name::<P>())
    }
}

#[cold]
#[inline(never)]
fn refusal(
    kernel: &Kernel,
    declared: &[Declared],
    index: u32,
    status: Status,
    problem: &str,
    rust: &str,
) -> Error {
    let rust = super::check::without_modules(rust);
    kernel.error(
        Some(index),
        status,
        format!("{}, but {problem} `{rust}`", declared[index as usize]),
    )
}

#[inline]
fn raw(context: Result<&Context>) -> Result<RawHandle> {
    context.map(|context| RawHandle(context.as_ptr()))
}

impl<T: Plain> sealed::Parameter for T {
    type Argument<'a> = T;

    fn expected() -> Expected {
        Expected::of::<Self>(Kind::Value(Element::of::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, value: T) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { slot.pass::<Self>(&value) }
    }
}

impl<T: Plain> sealed::Parameter for Local<T> {
    type Argument<'a> = Self;

    fn expected() -> Expected {
        Expected::of::<Self>(Kind::Local(Element::of::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, local: Self) -> Result<()> {
        match Self::local_bytes(local) {
            0 => Err(slot.refuse::<Self>(Status::InvalidArgSize, "there is no element in this")),
            // SAFETY: the contract is the caller's.
            bytes => unsafe { slot.pass::<Self>(&LocalMemory(bytes)) },
        }
    }

    #[inline(always)]
    fn local_bytes(local: Self) -> usize {
        local.len.saturating_mul(size_of::<T>())
    }
}

impl<T: Plain> sealed::Parameter for Option<Buffer<T>> {
    type Argument<'a> = Option<&'a Buffer<T>>;

    fn expected() -> Expected {
        Expected::of::<Self>(Kind::Global(Element::of::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, buffer: Option<&Buffer<T>>) -> Result<()> {
        let context = buffer.map_or(slot.context, |buffer| buffer.as_ref().raw_context);
        // SAFETY: the contract is the caller's.
        unsafe { slot.pass_object::<Self>(context, &buffer) }
    }

    fn held(buffer: Option<&Buffer<T>>) -> Option<Held> {
        Buffer::held(buffer?)
    }
}

impl<T: Plain> sealed::Parameter for SharedBuffer<T> {
    type Argument<'a> = &'a Self;

    fn expected() -> Expected {
        Expected::of::<Self>(Kind::Global(Element::of::<T>()))
    }

    unsafe fn set(slot: Slot<'_>, shared: &Self) -> Result<()> {
        // SAFETY: the contract is the caller's.
        unsafe { slot.pass_object::<Self>(shared.allocation().raw_context(), shared) }
    }

    fn shared<'a>(shared: Self::Argument<'a>) -> Option<&'a Allocation> {
        Some(shared.allocation())
    }

    fn held(shared: &Self) -> Option<Held> {
        Some(Box::new(Arc::clone(shared.allocation())))
    }
}

/// `$context` checks the object, and yields its context.
macro_rules! objects {
    ($($name:ident $(<$element:ident>)?: $kind:expr, |$slot:ident, $object:ident| $context:expr;)*) => {$(
        impl$(<$element: Plain>)? sealed::Parameter for $name$(<$element>)? {
            type Argument<'a> = &'a Self;

            #[inline]
            fn expected() -> Expected {
                Expected::of::<Self>($kind)
            }

            #[inline(always)]
            unsafe fn set($slot: Slot<'_>, $object: &Self) -> Result<()> {
                let context = $context;
                // SAFETY: the contract is the caller's.
                unsafe { $slot.pass_object::<Self>(context, $object) }
            }

            #[inline]
            fn held(object: &Self) -> Option<Held> {
                Some(Box::new(object.clone()))
            }
        }
    )*};
}

objects! {
    Buffer<T>: Kind::Global(Element::of::<T>()), |slot, buffer| buffer.as_ref().raw_context;
    Pipe: Kind::Pipe, |slot, pipe| pipe.as_ref().raw_context;
    Sampler: Kind::Sampler, |slot, sampler| raw(sampler.held_context())?;
    Queue: Kind::Queue, |slot, queue| queue.handle.facts().raw_context;
    Image: Kind::Image, |slot, image| {
        if let Some(problem) = slot.declared[slot.index as usize].objection_to(image)? {
            return Err(slot.refuse::<Self>(Status::InvalidArgValue, &problem));
        }
        image.as_ref().raw_context
    };
}

macro_rules! with_access {
    ($($name:ident),*) => {$(
        impl<P: Parameter> sealed::Parameter for $name<P> {
            type Argument<'a> = P::Argument<'a>;

            #[inline]
            fn expected() -> Expected {
                Expected { access: Some(Access::$name), ..Expected::of::<Self>(P::expected().kind) }
            }

            #[inline(always)]
            unsafe fn set(slot: Slot<'_>, argument: P::Argument<'_>) -> Result<()> {
                // SAFETY: the contract is the caller's.
                unsafe { P::set(slot, argument) }
            }

            #[inline(always)]
            fn local_bytes(argument: P::Argument<'_>) -> usize {
                P::local_bytes(argument)
            }

            #[inline(always)]
            fn shared<'a>(argument: Self::Argument<'a>) -> Option<&'a Allocation> {
                P::shared(argument)
            }

            #[inline]
            fn held(argument: P::Argument<'_>) -> Option<Held> {
                P::held(argument)
            }
        }
    )*};
}

with_access!(ReadOnly, WriteOnly);
