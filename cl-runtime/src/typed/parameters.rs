//! The types that can stand in a signature.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::marker::PhantomData;
use std::sync::Arc;

use cl_query::{MemObjectType, MemQueries, Status};

use super::declared::{Declared, Expected, Kind, Qualifier};
use crate::command::launch::Held;
use crate::data::plain::{Plain, TypeLayout};
use crate::error::kinds::{Error, Result};
use crate::object::arguments::sealed::Argument;
use crate::object::arguments::{ArgumentValue, Local};
use crate::object::buffer::Buffer;
use crate::object::driver::Use;
use crate::object::handle::Handle;
use crate::object::image::Image;
use crate::object::kernel::Kernel;
use crate::object::memory::{Mem, MemState};
use crate::object::pipe::Pipe;
use crate::object::queue::Queue;
use crate::object::sampler::Sampler;
use crate::object::shared::SharedBuffer;
use crate::sync::backend::Access;

/// A type in a tuple that is a [`Signature`](crate::typed::Signature). [The module](crate::typed) lists them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand in a kernel's signature",
    note = "a tuple has `Buffer<T>` without `&`, and a struct of your own must derive `Plain`"
)]
pub trait Parameter: sealed::Parameter {}

impl<P: sealed::Parameter> Parameter for P {}

/// The type of a field of a struct that derives [`Arguments`](crate::Arguments).
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "a field holds what a launch passes, such as `&Buffer<T>`, and a struct of your own must derive `Plain`"
)]
pub trait Passed {
    type Parameter: Parameter;
}

/// In a signature, this requires that the kernel declares `P` as `const`, `constant` or `read_only`.
#[derive(Debug)]
pub struct ReadOnly<P>(PhantomData<P>);

/// In a signature, this requires that the kernel declares an image or a pipe as `write_only`, or a pointer as writable.
#[derive(Debug)]
pub struct WriteOnly<P>(PhantomData<P>);

mod sealed {
    use super::{Access, ArgumentValue, Error, Expected, Held, Result, Slot, Use};

    pub trait Parameter: 'static {
        type Argument<'a>: Copy;

        fn expected() -> Expected;

        /// Fails unless an object is of the kernel's context, and suits what the kernel declares.
        #[inline(always)]
        fn check(_: Slot<'_>, _: Self::Argument<'_>) -> Result<(), Box<Error>> {
            Ok(())
        }

        fn value<'v>(argument: &'v Self::Argument<'_>) -> ArgumentValue<'v>;

        #[inline(always)]
        fn local_bytes(_: Self::Argument<'_>) -> usize {
            0
        }

        /// The memory that the argument names. `declared` is the most that the kernel can do with it.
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
    pub(super) declared: &'a Declared,
}

impl Slot<'_> {
    #[inline(always)]
    fn check_context<S>(self, object: &Handle<S>) -> Result<(), Box<Error>> {
        if object.shares_context_with(&self.kernel.handle) { Ok(()) } else { Err(self.foreign()) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_memory(self, state: &Handle<MemState>) -> Result<(), Box<Error>> {
        self.check_context(state)?;
        if state.flags.intersects(self.declared.forbidden) {
            Err(self.forbidden(state))
        } else {
            Ok(())
        }
    }

    fn check_image(self, image: &Image) -> Result<(), Box<Error>> {
        match self.declared.wrong_shape(image)? {
            Some(kind) => Err(self.is_given(&kind)),
            None => self.check_memory(image.state()),
        }
    }

    /// A driver would take an image or a pipe for a buffer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_buffer(self, mem: &Mem) -> Result<(), Box<Error>> {
        if mem.state().size == 0 {
            self.check_type(mem)?;
        }
        self.check_memory(mem.state())
    }

    #[cold]
    fn check_type(self, mem: &Mem) -> Result<(), Box<Error>> {
        match mem.mem_type().map_err(Error::from)? {
            MemObjectType::Buffer => Ok(()),
            kind => Err(self.is_given(&kind)),
        }
    }

    #[cold]
    fn foreign(self) -> Box<Error> {
        self.refuse(Status::InvalidContext, "another context owns this")
    }

    #[cold]
    fn forbidden(self, state: &MemState) -> Box<Error> {
        self.is_given(&(state.flags & self.declared.forbidden))
    }

    fn is_given(self, what: &dyn std::fmt::Display) -> Box<Error> {
        self.refuse(Status::InvalidArgValue, &format!("it is given a {what}"))
    }

    fn refuse(self, status: Status, problem: &str) -> Box<Error> {
        let declared = self.declared;
        let reason = format!("{declared}, but {problem} `{}`", declared.rust());
        self.kernel.error(Some(declared.index), status, reason).into()
    }
}

#[inline(always)]
fn used_object(state: &MemState, declared: Access) -> Option<Use<'_>> {
    Some(state.view.used_by_kernel(declared.min(state.kernel_access)))
}

impl<T: Plain> Passed for T {
    type Parameter = Self;
}

impl<T: Plain> sealed::Parameter for T {
    type Argument<'a> = T;

    fn expected() -> Expected {
        Expected::new::<Self>(Kind::Value(TypeLayout::new::<T>()))
    }

    #[inline(always)]
    fn value<'v>(value: &'v Self::Argument<'_>) -> ArgumentValue<'v> {
        Argument::value(value)
    }
}

impl<T: Plain> Passed for Local<T> {
    type Parameter = Self;
}

impl<T: Plain> sealed::Parameter for Local<T> {
    type Argument<'a> = Self;

    fn expected() -> Expected {
        Expected::new::<Self>(Kind::Local(TypeLayout::new::<T>()))
    }

    #[inline(always)]
    fn value<'v>(local: &'v Self::Argument<'_>) -> ArgumentValue<'v> {
        Argument::value(local)
    }

    #[inline(always)]
    fn local_bytes(local: Self) -> usize {
        local.bytes()
    }
}

/// The expressions are the bodies of `check`, `used` and `held`.
macro_rules! objects {
    ($($name:ident $(<$element:ident>)?: $kind:expr, |$slot:ident, $object:ident, $declared:pat_param| $check:expr, $used:expr, $held:expr;)*) => {$(
        impl$(<$element: Plain>)? Passed for &$name$(<$element>)? {
            type Parameter = $name$(<$element>)?;
        }

        impl$(<$element: Plain>)? sealed::Parameter for $name$(<$element>)? {
            type Argument<'a> = &'a Self;

            fn expected() -> Expected {
                Expected::new::<Self>($kind)
            }

            #[inline(always)]
            fn check($slot: Slot<'_>, $object: &Self) -> Result<(), Box<Error>> {
                $check
            }

            #[inline(always)]
            fn value<'v>(object: &'v Self::Argument<'_>) -> ArgumentValue<'v> {
                Argument::value(*object)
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
    Buffer<T>: Kind::Global(TypeLayout::new::<T>()), |slot, buffer, declared|
        slot.check_memory(buffer.state()), used_object(buffer.state(), declared), Held::Object(buffer.state().owned());
    Mem: Kind::Bytes, |slot, mem, declared|
        slot.check_buffer(mem), used_object(mem.state(), declared), Held::Object(mem.state().owned());
    SharedBuffer<T>: Kind::Global(TypeLayout::new::<T>()), |slot, shared, declared|
        slot.check_context(&shared.allocation().context.handle),
        Some(shared.allocation().view.used_by_kernel(declared)),
        Held::Shared(Arc::clone(shared.allocation()));
    Image: Kind::Image, |slot, image, declared|
        slot.check_image(image), used_object(image.state(), declared), Held::Object(image.state().owned());
    Pipe: Kind::Pipe, |slot, pipe, _| slot.check_context(pipe.state()), None, Held::Object(pipe.state().owned());
    Sampler: Kind::Sampler, |slot, sampler, _| slot.check_context(&sampler.handle), None, Held::Object(sampler.handle.owned());
    Queue: Kind::Queue, |slot, queue, _| slot.check_context(&queue.handle), None, Held::Object(queue.handle.owned());
}

macro_rules! nullable {
    ($($name:ident $(<$element:ident>)?),*) => {$(
        impl$(<$element: Plain>)? Passed for Option<&$name$(<$element>)?> {
            type Parameter = Option<$name$(<$element>)?>;
        }

        impl$(<$element: Plain>)? sealed::Parameter for Option<$name$(<$element>)?> {
            type Argument<'a> = Option<&'a $name$(<$element>)?>;

            fn expected() -> Expected {
                Expected::new::<Self>(<$name$(<$element>)?>::expected().kind)
            }

            #[inline(always)]
            fn check(slot: Slot<'_>, buffer: Self::Argument<'_>) -> Result<(), Box<Error>> {
                buffer.map_or(Ok(()), |buffer| $name::check(slot, buffer))
            }

            #[inline(always)]
            fn value<'v>(buffer: &'v Self::Argument<'_>) -> ArgumentValue<'v> {
                buffer.map_or(ArgumentValue::NO_BUFFER, Argument::value)
            }

            #[inline(always)]
            fn used<'a>(buffer: Self::Argument<'a>, declared: Access) -> Option<Use<'a>> {
                $name::used(buffer?, declared)
            }

            fn held(buffer: Self::Argument<'_>) -> Option<Held> {
                $name::held(buffer?)
            }

            fn buffer_bytes(buffer: Self::Argument<'_>) -> usize {
                buffer.map_or(0, Argument::memory_bytes)
            }
        }
    )*};
}

nullable!(Buffer<T>, Mem);

macro_rules! with_access {
    ($($name:ident),*) => {$(
        impl<P: Parameter> sealed::Parameter for $name<P> {
            type Argument<'a> = P::Argument<'a>;

            fn expected() -> Expected {
                Expected { access: Some(Qualifier::$name), ..Expected::new::<Self>(P::expected().kind) }
            }

            #[inline(always)]
            fn check(slot: Slot<'_>, argument: P::Argument<'_>) -> Result<(), Box<Error>> {
                P::check(slot, argument)
            }

            #[inline(always)]
            fn value<'v>(argument: &'v Self::Argument<'_>) -> ArgumentValue<'v> {
                P::value(argument)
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
