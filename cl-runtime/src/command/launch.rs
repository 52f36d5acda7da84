//! Launching kernels.

// The sealed methods name private types, so that no other crate can call them.
#![allow(private_interfaces, private_bounds)]

use std::sync::{Arc, MutexGuard};

use super::enqueue::{Blocking, Enqueue};
use super::outcome::{Outcome, Returned};
use super::work_size::WorkSize;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::ffi::lock::Lock;
use crate::ffi::owned::Owned;
use crate::object::allocation::Allocation;
use crate::object::driver::Driver;
use crate::object::event::Event;
use crate::object::kernel::Kernel;
use crate::object::queue::Commands;
use crate::sync::submit::{Submitted, Uses};

/// What can be launched: a [`TypedKernel`](crate::typed::TypedKernel) with its arguments, or a [`Kernel`] with `()`.
///
/// Other crates cannot reach the runtime's state through its methods:
///
/// ```compile_fail
/// fn misuse<K: cl_runtime::typed::Launch>(kernel: &K, arguments: K::Values<'_>) {
///     let _memory = kernel.uses(arguments).as_ref().first();
/// }
/// ```
pub trait Launch: sealed::Launch {}

impl<K: sealed::Launch> Launch for K {}

/// Keeps a recorded launch's argument alive.
#[allow(dead_code, reason = "it is only held")]
pub(crate) enum Held {
    Object(Arc<Owned>),
    Shared(Arc<Allocation>),
}

pub(crate) mod sealed {
    use super::{Driver, Error, Held, Kernel, Lock, MutexGuard, Result, Uses};

    pub trait Launch {
        type Arguments<'a>;
        /// The arguments, once they have been checked.
        type Values<'a>: Copy;

        fn untyped(&self) -> &Kernel;

        // With a boxed error, the compiler sees that a failure is no success, and needs no second check.
        fn check<'a>(&self, arguments: Self::Arguments<'a>)
        -> Result<Self::Values<'a>, Box<Error>>;

        /// No other thread changes the arguments while the guard lives.
        ///
        /// # Safety
        ///
        /// `check` has returned the values, unchecked arguments have the declared types, and `lock` is the kernel's own.
        unsafe fn set(
            &self,
            lock: Lock,
            values: Self::Values<'_>,
        ) -> Result<Option<MutexGuard<'_, ()>>, Box<Error>>;

        fn local_bytes(values: Self::Values<'_>) -> usize;

        /// The memory that the arguments name.
        fn uses<'a>(&self, values: Self::Values<'a>) -> impl Uses<'a, Driver>;

        fn held(values: Self::Values<'_>) -> Vec<Held>;

        /// The size of each argument's buffer, or else 0; `None` if it is not set.
        fn sizes(&self, values: Self::Values<'_>) -> Vec<Option<usize>>;
    }
}

impl sealed::Launch for Kernel {
    type Arguments<'a> = ();
    type Values<'a> = ();

    #[inline(always)]
    fn untyped(&self) -> &Kernel {
        self
    }

    #[inline(always)]
    fn check<'a>(&self, (): Self::Arguments<'a>) -> Result<Self::Values<'a>, Box<Error>> {
        Ok(())
    }

    #[inline(always)]
    unsafe fn set(&self, _: Lock, (): ()) -> Result<Option<MutexGuard<'_, ()>>, Box<Error>> {
        Ok(None)
    }

    #[inline(always)]
    fn local_bytes((): ()) -> usize {
        0
    }

    #[inline(always)]
    fn uses<'a>(&self, (): Self::Values<'a>) -> impl Uses<'a, Driver> {
        [None; 0]
    }

    fn held((): ()) -> Vec<Held> {
        Vec::new()
    }

    fn sizes(&self, (): ()) -> Vec<Option<usize>> {
        self.handle.arguments.sizes()
    }
}

/// # Kernels
impl Commands<'_> {
    /// Sets the arguments of a [`TypedKernel`](crate::typed::TypedKernel), and enqueues it.
    ///
    /// An untyped [`Kernel`] takes `()` as `arguments`, and runs with those that [`set_arg`](Kernel::set_arg) has set.
    ///
    /// If `size` has no local size, a kernel with `reqd_work_group_size` gets the one that it requires. An empty global
    /// size runs nothing.
    ///
    #[doc = spec!(clEnqueueNDRangeKernel)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Kernel`] if an object belongs to another context or does not suit its argument, or if the
    /// work size or the local memory breaks a limit. The error names the kernel, and the argument or the limit. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Safety
    ///
    /// - With these arguments and sizes, the kernel must stay inside its memory. It must have no data race, whether
    ///   between its work-items, with other commands or with mappings. On a CPU device it runs in this process.
    /// - Arguments that are [unchecked](crate::typed::TypedKernel::unchecked) must have the declared types.
    /// - Every argument of an untyped `Kernel` must be set. Its buffers must be alive at the call, and its shared
    ///   memory until the kernel ends.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
    /// let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// // SAFETY: each of the three work-items touches its own element.
    /// unsafe { queue.launch(&add, (&x, 10), 3) }?;
    /// assert_eq!(queue.read_all(&x)?, [11, 12, 13]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueNDRangeKernel")]
    #[inline(always)]
    pub unsafe fn launch<K: Launch, const N: usize>(
        &self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: impl Into<WorkSize<N>>,
    ) -> Result<Event> {
        // SAFETY: the kernel stays inside its memory, has no data race, and has all of its arguments.
        unsafe { self.launch_as(kernel, arguments, size.into()) }
    }

    /// # Safety
    ///
    /// With these arguments and sizes, the kernel keeps the contract of [`launch`](Self::launch).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn launch_as<K: Launch, const N: usize, O: Outcome>(
        &self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: WorkSize<N>,
    ) -> Result<O> {
        let untyped = kernel.untyped();
        self.check_context(
            &untyped.handle,
            "the kernel belongs to another context than the queue",
        )?;
        let values = kernel.check(arguments).map_err(|error| *error)?;
        if !untyped.needs_no_plan(self, size, K::local_bytes(values)) {
            // SAFETY: the values are checked, and with them and these sizes the kernel is sound.
            let submitted = unsafe { self.launch_planned(kernel, values, size) };
            return Ok(O::new(self, submitted?.in_registers()?));
        }
        // The arguments are set only inside, so that no thread waits for its queue while it has the kernel's turn.
        let enqueued = self.enqueue_as(
            kernel.uses(values),
            #[inline(always)]
            move |at: Enqueue| {
                // SAFETY: the values are checked, unchecked ones have the declared types, and the kernel needs no lock.
                let _turn = unsafe { kernel.set(Lock::NONE, values) }.map_err(|error| *error)?;
                // SAFETY: the arguments are set and alive, and with them and these sizes the kernel is sound.
                unsafe { self.enqueue_kernel(untyped, size, at) }
            },
        );
        match enqueued {
            Ok(outcome) => Ok(outcome),
            Err(error) => Err(self.explain_refused_launch(kernel, values, size, error)),
        }
    }

    /// For a launch whose sizes depend on the device, or whose driver is not thread-safe.
    ///
    /// # Safety
    ///
    /// `check` has returned the values, and with them and these sizes the kernel is sound.
    #[inline(never)]
    unsafe fn launch_planned<K: Launch, const N: usize, E: Returned>(
        &self,
        kernel: &K,
        values: K::Values<'_>,
        size: WorkSize<N>,
    ) -> Result<Submitted<Driver, E>> {
        let untyped = kernel.untyped();
        let Some(size) = untyped.plan_launch(self, size, K::local_bytes(values))? else {
            return self.do_nothing(Blocking::No);
        };
        // It is dropped only once its command is known to be held back, so its release waits too.
        let mut copy = None;
        let enqueued = self.enqueue_as(kernel.uses(values), |at: Enqueue| {
            // SAFETY: the values are checked, unchecked ones have the declared types, and this is the kernel's lock.
            let _turn =
                unsafe { kernel.set(untyped.handle.lock(), values) }.map_err(|error| *error)?;
            if at.is_held_back && self.handle.context.quirks().reads_arguments_late {
                // SAFETY: the objects among the arguments are alive.
                copy = unsafe { untyped.frozen_copy() }?;
            }
            // SAFETY: a copy has the same arguments, with which and these sizes the kernel is sound.
            unsafe { self.enqueue_kernel(copy.as_ref().unwrap_or(untyped), size, at) }
        });
        enqueued.map_err(|error| self.explain_refused_launch(kernel, values, size, error))
    }

    #[inline(always)]
    fn explain_refused_launch<K: Launch, const N: usize>(
        &self,
        kernel: &K,
        values: K::Values<'_>,
        size: WorkSize<N>,
        error: Error,
    ) -> Error {
        kernel.untyped().explain_launch(self, size.any(), &kernel.sizes(values), error)
    }

    /// # Safety
    ///
    /// The kernel's arguments are set and alive, and with them and these sizes it is sound.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn enqueue_kernel<const N: usize>(
        &self,
        kernel: &Kernel,
        size: WorkSize<N>,
        at: Enqueue,
    ) -> Result<()> {
        size.with_pointers(#[inline(always)] |[offset, global, local]| {
        // SAFETY: the objects are live and of one context, the lists have `N` entries, and the kernel is sound.
        Ok(unsafe {
            call!(at.lock; clEnqueueNDRangeKernel(
                at.queue, kernel.as_ptr(), N as u32, offset, global, local, at.count, at.list, at.event
            ))
        }?)
})
    }
}
