//! The types that can stand in a signature.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

use cl_query::Status;

use super::check::{Declared, Element, Expected, Kind, Qualifier, without_modules};
use crate::command::launch::Held;
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::CallError;
use crate::ffi::lock::Lock;
use crate::object::arguments::sealed::Argument as _;
use crate::object::arguments::{AsKernelArg, Local};
use crate::object::buffer::Buffer;
use crate::object::driver::Use;
use crate::object::handle::Handle;
use crate::object::image::Image;
use crate::object::kernel::Kernel;
use crate::object::memory::MemState;
use crate::object::pipe::Pipe;
use crate::object::queue::Queue;
use crate::object::sampler::Sampler;
use crate::object::shared::SharedBuffer;
use crate::sync::backend::Access;

/// A type in a [`Signature`](crate::typed::Signature). [The module](crate::typed) lists them.
pub trait Parameter: sealed::Parameter {}

impl<P: sealed::Parameter> Parameter for P {}

/// In a signature: the kernel must declare `P` as `const`, `constant` or `read_only`.
#[derive(Debug)]
pub struct ReadOnly<P>(PhantomData<P>);

/// In a signature: the kernel must declare an image or a pipe as `write_only`, and a pointer as writable.
#[derive(Debug)]
pub struct WriteOnly<P>(PhantomData<P>);

mod sealed {
    use super::{Access, Error, Expected, Held, Result, Slot, Use};

    pub trait Parameter: 'static {
        type Argument<'a>: Copy;

        fn expected() -> Expected;

        /// # Safety
        ///
        /// The kernel declares what is expected, and no other thread uses it.
        unsafe fn set(slot: Slot<'_>, argument: Self::Argument<'_>) -> Result<(), Box<Error>>;

        #[inline(always)]
        fn local_bytes(_: Self::Argument<'_>) -> usize {
            0
        }

        /// The memory that the argument names. `declared` returns the most that the kernel can do with it.
        #[inline(always)]
        fn used<'a>(_: Self::Argument<'a>, _declared: Access) -> Option<Use<'a>> {
            None
        }

        fn held(_: Self::Argument<'_>) -> Option<Held> {
            None
        }

        /// The size of a buffer, and otherwise 0.
        fn buffer_bytes(_: Self::Argument<'_>) -> usize {
            0
        }
    }
}

/// One argument of one kernel.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) declared: &'a [Declared],
    pub(super) index: u32,
    /// The kernel's own.
    pub(super) lock: Lock,
}

impl Slot<'_> {
    /// # Safety
    ///
    /// The kernel declares this kind of argument, an object is of its context, and no other thread uses the kernel.
    #[inline(always)]
    unsafe fn pass<P>(self, argument: &impl AsKernelArg) -> Result<(), Box<Error>> {
        // SAFETY: the argument is of the declared kind, and only this thread uses the kernel.
        match unsafe { self.kernel.set_value(self.lock, self.index, argument.value()) } {
            Ok(()) => Ok(()),
            Err(error) => {
                Err(explain(self.kernel, self.declared, self.index, error, type_name::<P>()))
            }
        }
    }

    /// # Safety
    ///
    /// The kernel declares this kind of argument, and no other thread uses the kernel.
    #[inline(always)]
    unsafe fn pass_object<P, S>(
        self,
        object: &Handle<S>,
        argument: &impl AsKernelArg,
    ) -> Result<(), Box<Error>> {
        if !object.shares_context_with(&self.kernel.handle) {
            let problem = "another context owns this";
            return Err(self.refuse(Status::InvalidContext, problem, type_name::<P>()));
        }
        // SAFETY: the object is of the declared kind and of the kernel's context, and only this thread uses the kernel.
        unsafe { self.pass::<P>(argument) }
    }

    #[inline(always)]
    fn refuse(self, status: Status, problem: &str, rust: &str) -> Box<Error> {
        refusal(self.kernel, &self.declared[self.index as usize], self.index, status, problem, rust)
    }
}

// These take a slot's parts, since the whole would have to be in memory for every launch.
#[cold]
fn explain(
    kernel: &Kernel,
    declared: &[Declared],
    index: u32,
    error: CallError,
    rust: &str,
) -> Box<Error> {
    match error.into() {
        Error::Call { status, .. } => refusal(
            kernel,
            &declared[index as usize],
            index,
            status,
            "the driver refuses this",
            rust,
        ),
        other => other.into(),
    }
}

#[cold]
fn refusal(
    kernel: &Kernel,
    declared: &Declared,
    index: u32,
    status: Status,
    problem: &str,
    rust: &str,
) -> Box<Error> {
    let reason = format!("{declared}, but {problem} `{}`", without_modules(rust));
    kernel.error(Some(index), status, reason).into()
}

#[inline(always)]
fn used_object(state: &MemState, declared: Access) -> Option<Use<'_>> {
    Some(state.view.used_by_kernel(declared.min(state.kernel_access)))
}

impl<T: Plain> sealed::Parameter for T {
    type Argument<'a> = T;

    fn expected() -> Expected {
        Expected::new::<Self>(Kind::Value(Element::new::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, value: T) -> Result<(), Box<Error>> {
        // SAFETY: the trait requires that the kernel declares such a value, and that only this thread uses it.
        unsafe { slot.pass::<Self>(&value) }
    }
}

impl<T: Plain> sealed::Parameter for Local<T> {
    type Argument<'a> = Self;

    fn expected() -> Expected {
        Expected::new::<Self>(Kind::Local(Element::new::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, local: Self) -> Result<(), Box<Error>> {
        // SAFETY: the trait requires that the kernel declares local memory, and that only this thread uses it.
        unsafe { slot.pass::<Self>(&local) }
    }

    #[inline(always)]
    fn local_bytes(local: Self) -> usize {
        local.bytes()
    }
}

impl<T: Plain> sealed::Parameter for Option<Buffer<T>> {
    type Argument<'a> = Option<&'a Buffer<T>>;

    fn expected() -> Expected {
        Expected::new::<Self>(Kind::Global(Element::new::<T>()))
    }

    #[inline(always)]
    unsafe fn set(slot: Slot<'_>, buffer: Option<&Buffer<T>>) -> Result<(), Box<Error>> {
        // SAFETY: the trait requires that the kernel declares a global pointer, and that only this thread uses it.
        unsafe {
            match buffer {
                Some(buffer) => slot.pass_object::<Self, _>(buffer.state(), buffer),
                None => slot.pass::<Self>(&buffer),
            }
        }
    }

    #[inline(always)]
    fn used<'a>(buffer: Self::Argument<'a>, declared: Access) -> Option<Use<'a>> {
        Buffer::used(buffer?, declared)
    }

    fn held(buffer: Option<&Buffer<T>>) -> Option<Held> {
        Buffer::held(buffer?)
    }

    fn buffer_bytes(buffer: Option<&Buffer<T>>) -> usize {
        buffer.memory_bytes()
    }
}

/// `$handle` checks the object and yields a handle of its context. `$used` and `$held` are the bodies of those methods.
macro_rules! objects {
    ($($name:ident $(<$element:ident>)?: $kind:expr, |$slot:pat_param, $object:ident, $declared:pat_param| $handle:expr, $used:expr, $held:expr;)*) => {$(
        impl$(<$element: Plain>)? sealed::Parameter for $name$(<$element>)? {
            type Argument<'a> = &'a Self;

            fn expected() -> Expected {
                Expected::new::<Self>($kind)
            }

            #[inline(always)]
            unsafe fn set(slot: Slot<'_>, $object: &Self) -> Result<(), Box<Error>> {
                let $slot = slot;
                let handle = $handle;
                // SAFETY: the trait requires that the kernel declares this kind of object, and that only this thread uses it.
                unsafe { slot.pass_object::<Self, _>(handle, $object) }
            }

            #[inline(always)]
            #[allow(unused_variables)]
            fn used<'a>($object: Self::Argument<'a>, $declared: Access) -> Option<Use<'a>> {
                $used
            }

            fn held($object: &Self) -> Option<Held> {
                Some($held)
            }

            fn buffer_bytes(object: &Self) -> usize {
                object.memory_bytes()
            }
        }
    )*};
}

objects! {
    Buffer<T>: Kind::Global(Element::new::<T>()), |_, buffer, declared|
        buffer.state(), used_object(buffer.state(), declared), Held::Object(buffer.state().owned());
    SharedBuffer<T>: Kind::Global(Element::new::<T>()), |_, shared, declared|
        &shared.allocation().context.handle,
        Some(shared.allocation().view.used_by_kernel(declared)),
        Held::Shared(Arc::clone(shared.allocation()));
    Image: Kind::Image, |slot, image, declared|
        suitable_image(slot, image)?, used_object(image.state(), declared), Held::Object(image.state().owned());
    Pipe: Kind::Pipe, |_, pipe, _| pipe.state(), None, Held::Object(pipe.state().owned());
    Sampler: Kind::Sampler, |_, sampler, _| &sampler.handle, None, Held::Object(sampler.handle.owned());
    Queue: Kind::Queue, |_, queue, _| &queue.handle, None, Held::Object(queue.handle.owned());
}

fn suitable_image<'i>(
    slot: Slot<'_>,
    image: &'i Image,
) -> Result<&'i Handle<MemState>, Box<Error>> {
    match slot.declared[slot.index as usize].objection_to(image)? {
        Some(problem) => Err(slot.refuse(Status::InvalidArgValue, &problem, type_name::<Image>())),
        None => Ok(image.state()),
    }
}

macro_rules! with_access {
    ($($name:ident),*) => {$(
        impl<P: Parameter> sealed::Parameter for $name<P> {
            type Argument<'a> = P::Argument<'a>;

            fn expected() -> Expected {
                Expected { access: Some(Qualifier::$name), ..Expected::new::<Self>(P::expected().kind) }
            }

            #[inline(always)]
            unsafe fn set(slot: Slot<'_>, argument: P::Argument<'_>) -> Result<(), Box<Error>> {
                // SAFETY: a kernel that declares `P` with this access declares `P`, and only this thread uses it.
                unsafe { P::set(slot, argument) }
            }

            #[inline(always)]
            fn local_bytes(argument: P::Argument<'_>) -> usize {
                P::local_bytes(argument)
            }

            #[inline(always)]
            fn used<'a>(argument: Self::Argument<'a>, declared: Access) -> Option<Use<'a>> {
                P::used(argument, declared)
            }

            fn held(argument: P::Argument<'_>) -> Option<Held> {
                P::held(argument)
            }

            fn buffer_bytes(argument: P::Argument<'_>) -> usize {
                P::buffer_bytes(argument)
            }
        }
    )*};
}

with_access!(ReadOnly, WriteOnly);
