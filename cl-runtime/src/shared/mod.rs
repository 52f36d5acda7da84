//! Memory at one address for the host and the devices: SVM, and Intel's USM.
//!
//! ```
//! # use cl_runtime::{*, shared::{SharedBuffer, Sharing}};
//! # let device = Selector::new().first()?;
//! # let context = Context::new([&device])?;
//! # let queue = Queue::new(&context, &device, Default::default())?;
//! let numbers = SharedBuffer::from_slice(&context, Sharing::CoarseSvm, &[1, 2, 3])?;
//! queue.map_shared_mut(&numbers, ..)?.reverse();
//! assert_eq!(*queue.map_shared(&numbers, ..)?, [3, 2, 1]);
//! # Ok::<(), Error>(())
//! ```

mod allocation;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub(crate) use self::allocation::Allocation;
use crate::{Context, Event, Plain, Queue, Result, limits};

/// A kind of shared memory. Every device of the context must support it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing<'a> {
    /// Coarse-grained SVM, which the driver copies when it is mapped and unmapped.
    CoarseSvm,
    /// Fine-grained SVM, which the host and the devices use in place.
    FineSvm,
    /// Fine-grained SVM with atomics.
    AtomicSvm,
    /// Fine-grained system SVM: memory from Rust's allocator.
    SystemSvm,
    /// USM that stays on the host. Like the next two it needs the feature `extensions`, and
    /// `cl_intel_unified_shared_memory`.
    HostUsm,
    /// USM on one device, for that device only. It cannot be mapped.
    DeviceUsm(&'a crate::Device),
    /// USM that migrates between the host and one device.
    SharedUsm(&'a crate::Device),
}

/// Elements of `T` in shared memory, for the commands that end in `_shared` and as a kernel's argument.
///
/// Dropping it waits for the commands and typed launches that use it.
pub struct SharedBuffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl<T: Plain> SharedBuffer<T> {
    /// `len` elements whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// A device lacks this kind of memory, or the size is 0 or too large.
    pub fn zeroed(context: &Context, sharing: Sharing<'_>, len: usize) -> Result<Self> {
        Self::initialized(context, sharing, len, |queue, shared| {
            let (allocation, len) = (Arc::clone(&shared.allocation), len * size_of::<T>());
            queue.fill_shared(&SharedBuffer::<u8> { allocation, len, elements: PhantomData }, .., 0)
        })
    }

    /// A copy of `data`. It fails as [`zeroed`](Self::zeroed) does.
    pub fn from_slice(context: &Context, sharing: Sharing<'_>, data: &[T]) -> Result<Self> {
        Self::initialized(context, sharing, data.len(), |queue, shared| {
            queue.write_shared(shared, 0, data)
        })
    }

    fn initialized(
        context: &Context,
        sharing: Sharing<'_>,
        len: usize,
        fill: impl FnOnce(&Queue, &Self) -> Result<Event>,
    ) -> Result<Self> {
        let size = limits::buffer_size(context, len, size_of::<T>())?;
        let allocation = Arc::new(Allocation::new(context, sharing, size, align_of::<T>())?);
        let queue = match sharing {
            Sharing::DeviceUsm(device) | Sharing::SharedUsm(device) => {
                Queue::new(context, device, Default::default())
            }
            _ => context.private_queue(),
        }?;
        let shared = Self { allocation, len, elements: PhantomData };
        fill(&queue, &shared)?.wait()?;
        shared.allocation.extent.settle().map(|()| shared)
    }
}

impl<T> SharedBuffer<T> {
    /// The number of elements, which is never 0.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The address of the first element, as kernels see it too.
    pub fn as_ptr(&self) -> *mut T {
        self.allocation.at(0).cast()
    }

    /// The context that the memory belongs to.
    pub fn context(&self) -> Context {
        self.allocation.context.clone()
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.allocation
    }

    /// `None` if a mapping or a command buffer holds the memory too.
    pub(crate) fn into_allocation(self) -> Option<Allocation> {
        Arc::into_inner(self.allocation)
    }
}

impl<T> fmt::Debug for SharedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedBuffer").field(&self.as_ptr()).field(&self.len).finish()
    }
}

// SAFETY: the call goes to `clGetMemAllocInfoINTEL`.
#[cfg(feature = "extensions")]
unsafe impl<T> crate::InfoSource<crate::MemInfoIntel> for SharedBuffer<T> {
    fn get_info(&self, call: &mut crate::Call<'_>) -> crate::cl_int {
        let (context, start) = (self.allocation.context.as_ptr(), self.allocation.at(0));
        // SAFETY: the context and the memory are live, and a `Call` is valid.
        self.allocation.usm().map_or(crate::Status::InvalidValue.raw(), |usm| unsafe {
            usm.clGetMemAllocInfoINTEL(
                context,
                start,
                call.key(),
                call.size(),
                call.value(),
                call.size_ret(),
            )
        })
    }
}

/// A [`SharedBuffer`] of any element type.
pub trait AsShared: sealed::AsShared {}

impl<T> AsShared for SharedBuffer<T> {}

mod sealed {
    pub trait AsShared {
        fn allocation(&self) -> &super::Allocation;
    }
}

impl<T> sealed::AsShared for SharedBuffer<T> {
    fn allocation(&self) -> &Allocation {
        &self.allocation
    }
}
