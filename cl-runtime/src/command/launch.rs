//! Launching kernels.

use std::ptr;

use super::Commands;
use super::region::padded;
use crate::call::list_argument;
use crate::typed::Launch;
use crate::{Error, Event, Kernel, Queue, Result};

/// The global size of a launch, with its optional local size and global offset.
///
/// A number or an array converts into it: `1024`, `[640, 480]` or `WorkSize::new([640, 480]).local([16, 16])`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkSize<const N: usize> {
    pub(crate) global: [usize; N],
    pub(crate) local: Option<[usize; N]>,
    pub(crate) offset: Option<[usize; N]>,
}

impl<const N: usize> WorkSize<N> {
    /// This many work-items in each of one to three dimensions, in work-groups of the driver's choice.
    #[inline]
    pub fn new(global: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "OpenCL has one to three dimensions") };
        Self { global, local: None, offset: None }
    }

    /// Sets the size of a work-group.
    #[inline]
    #[must_use]
    pub fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Sets the first global ID.
    #[inline]
    #[must_use]
    pub fn offset(self, offset: [usize; N]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Calls `call` with the offset, the global size and the local size, as OpenCL takes them.
    #[inline(always)]
    pub(crate) fn with_pointers<R>(self, call: impl FnOnce([*const usize; 3]) -> R) -> R {
        // With only these in memory, the compiler sees which are absent.
        let (offset, global, local) =
            (self.offset.unwrap_or([0; N]), self.global, self.local.unwrap_or([0; N]));
        let optional = |is_given: bool, sizes: &[usize; N]| {
            if is_given { sizes.as_ptr() } else { ptr::null() }
        };
        call([
            optional(self.offset.is_some(), &offset),
            global.as_ptr(),
            optional(self.local.is_some(), &local),
        ])
    }

    #[inline]
    pub(crate) fn in_three_dimensions(self) -> WorkSize<3> {
        let local = self.local.map(|local| padded(local, 1));
        WorkSize {
            global: padded(self.global, 1),
            local,
            offset: self.offset.map(|offset| padded(offset, 0)),
        }
    }
}

impl From<usize> for WorkSize<1> {
    #[inline]
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for WorkSize<N> {
    #[inline]
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}

/// # Kernels
impl Commands<'_> {
    /// Sets a [`TypedKernel`](crate::typed::TypedKernel)'s arguments, and enqueues it. A [`Kernel`] takes
    /// `()`, and runs with the arguments of [`set_arg`](Kernel::set_arg).
    ///
    /// # Errors
    ///
    /// An object is of another context or does not suit its argument, or the work size or the local memory
    /// breaks a limit. The error names the kernel, and the argument or the limit.
    ///
    /// # Safety
    ///
    /// - With these arguments and sizes, the kernel stays inside its memory and has no data race, also with
    ///   other commands and with mappings. On a CPU device it runs in this process.
    /// - Arguments that are [unchecked](crate::typed::TypedKernel::unchecked) have the declared types, a struct
    ///   with the same size and fields. Those of a `Kernel` are all set and still alive, shared memory
    ///   until the kernel has ended.
    #[inline(always)]
    pub unsafe fn launch<K: Launch, const N: usize>(
        &self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: impl Into<WorkSize<N>>,
    ) -> Result<Event> {
        let size = size.into();
        // SAFETY: the contract is the caller's.
        let raw = unsafe { self.prepare(kernel, arguments, size) }?;
        let command = |count, list, event| {
            size.with_pointers(|[offset, global, local]| {
                // SAFETY: the lists have `N` entries, and the caller vouches for the kernel.
                unsafe {
                    call!(clEnqueueNDRangeKernel(
                        self.raw(),
                        raw,
                        N as u32,
                        offset,
                        global,
                        local,
                        count,
                        list,
                        event
                    ))
                }
            })
        };
        match K::while_using(arguments, || self.enqueue(command)) {
            Ok(event) => Ok(event),
            Err(error) => {
                Err(kernel.untyped().explain_launch(self, size.in_three_dimensions(), N, error))
            }
        }
    }

    /// Checks a launch, and sets the arguments.
    ///
    /// # Safety
    ///
    /// Unchecked arguments have the declared types.
    #[inline(always)]
    pub(crate) unsafe fn prepare<K: Launch, const N: usize>(
        &self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: WorkSize<N>,
    ) -> Result<crate::cl_kernel> {
        kernel.untyped().check_launch(self, size, K::local_bytes(arguments))?;
        // SAFETY: the contract is the caller's.
        unsafe { kernel.set(arguments) }.map(|()| kernel.untyped().as_ptr())
    }
}

impl Queue {
    /// Enqueues the kernel over `global` work-items, in work-groups of `local`, after the events in `after`.
    /// [`launch`](Commands::launch) does the same, and checks more.
    ///
    /// # Errors
    ///
    /// `global` is empty, `local` has another number of dimensions, or the driver refuses the launch.
    ///
    /// # Safety
    ///
    /// - The kernel and the events belong to this queue's platform.
    /// - The kernel's arguments are all set, and the objects among them are still alive.
    /// - With these arguments and sizes, the kernel stays inside its memory and has no data race, also
    ///   with other commands and with mappings. On a CPU device it runs in this process.
    /// - If `after` holds a user event, no OpenCL object but an event is released until that is complete,
    ///   and it is not made to fail. Dropping an object releases it, and also its parents if nothing else holds them.
    #[inline]
    pub unsafe fn run(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
        after: &[&Event],
    ) -> Result<Event> {
        if global.is_empty() || local.is_some_and(|local| local.len() != global.len()) {
            return Err(Error::invalid(
                "the global size needs a dimension, and the local size as many as it",
            ));
        }
        let (dimensions, global) = list_argument(global)?;
        let (offset, local) = (ptr::null(), local.map_or(ptr::null(), <[usize]>::as_ptr));
        // SAFETY: the lists have the stated lengths, and the caller vouches for the kernel.
        let command = unsafe {
            command!(clEnqueueNDRangeKernel(
                self.as_ptr(),
                kernel.as_ptr(),
                dimensions,
                offset,
                global,
                local
            ))
        };
        if after.is_empty() {
            return self.enqueue(command);
        }
        self.also_after(after.iter().copied()).enqueue(command)
    }
}
