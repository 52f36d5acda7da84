//! Buffers of typed elements.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use cl_query::{BufferCreateType, DeviceInfo, Status, cl_buffer_region, cl_mem};

use super::context::Context;
use super::handle::{Handle, Ownership};
use super::limits::base_alignment;
use super::memory::{Loan, Mem, MemState, memory_object};
use super::memory_flags::ACCESS_FLAGS;
use super::ranges::{byte_range, byte_span};
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;

/// Device memory that holds elements of `T`. It has the accessors of [`MemQueries`](crate::MemQueries).
///
/// [`Queue::read`](crate::command::Commands::read) and [`Queue::write`](crate::command::Commands::write) copy slices out and in.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
/// queue.write(&buffer, 2, &[30, 40])?;
/// assert_eq!(queue.read_all(&buffer)?, [1, 2, 30, 40]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer<T> {
    mem: Mem,
    elements: PhantomData<T>,
}

memory_object!(
    Buffer<T>,
    self.mem,
    "Its contents are initialised before they are read, and host memory behind it outlives it."
);

impl<T> Buffer<T> {
    /// # Safety
    ///
    /// `raw` is null, or a live buffer whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the buffer and its parents are live, and with `Adopt` it has a reference to give up.
        Ok(Self { mem: unsafe { Mem::acquire(raw, ownership) }?, elements: PhantomData })
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.state().size.checked_div(size_of::<T>()).unwrap_or(0)
    }

    /// Whether there is no element. OpenCL has no empty buffer, so the driver still reports a size of 1 byte.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Buffer<u8> {
    pub(crate) fn into_elements<T: Plain>(self) -> Buffer<T> {
        Buffer { mem: self.mem, elements: PhantomData }
    }

    /// The first `size` bytes as a buffer of their own, with the same handle.
    pub(crate) fn lend<T>(&self, size: usize, loan: Arc<dyn Loan>) -> Buffer<T> {
        let whole = self.state();
        let state = MemState {
            size: size.min(whole.size),
            loan: Some(loan),
            ..MemState::with_view(&whole.context, whole.flags, whole.view.narrow(None))
        };
        let handle = Handle::new(whole.owned(), whole.tracker(), state);
        Buffer { mem: Mem { handle }, elements: PhantomData }
    }
}

impl<T: Plain> Buffer<T> {
    /// # Safety
    ///
    /// `raw` is null, or a new buffer that `state` describes, with its one reference.
    pub(super) unsafe fn created(raw: cl_mem, state: MemState) -> Result<Self> {
        // SAFETY: the state describes the buffer, whose reference the caller gives up.
        Ok(Self { mem: unsafe { Mem::wrap(raw, Ownership::Adopt, state) }?, elements: PhantomData })
    }

    /// The same buffer, with elements of another type. Bytes after the last whole element are left out.
    pub fn cast<U: Plain>(&self) -> Buffer<U> {
        Buffer { mem: self.mem.clone(), elements: PhantomData }
    }

    /// A buffer that shares these elements. Its start must be aligned to the device's `mem_base_addr_align`.
    ///
    /// A sub-buffer of a sub-buffer has the whole buffer as its parent, since OpenCL nests none.
    ///
    /// # Errors
    ///
    /// The range is out of bounds or misaligned.
    pub fn sub_buffer(&self, elements: Range<usize>) -> Result<Self> {
        let (start, size) = byte_range::<T>(elements, self.len())?;
        let flags = self.state().flags;
        if size == 0 {
            return Self::empty(&self.state().context, flags);
        }
        let (root, offset) = self.mem.root();
        let parent = root.state();
        let origin = offset.saturating_add(start);
        check_alignment(&parent.context, origin)?;
        let region = cl_buffer_region { origin, size };
        let kind = BufferCreateType::Region.raw();
        // An adopted sub-buffer may allow less than its parent.
        let narrower = (flags & ACCESS_FLAGS) - parent.flags;
        // SAFETY: the buffer is live, and `region` is what this type of creation reads.
        let create = || unsafe {
            create!(parent.lock(); clCreateSubBuffer(root.raw(), narrower.raw(), kind, (&raw const region).cast()))
        };
        let bytes = origin..origin.saturating_add(size);
        let state = MemState {
            size,
            offset: Some(origin),
            flags,
            kernel_access: self.state().kernel_access,
            ..MemState::inside(root, Some(bytes.clone()))
        };
        if !parent.context.quirks().releases_sub_buffers_in_order {
            // SAFETY: the driver has just created a buffer of these bytes.
            return unsafe { Self::created(create()?, state) };
        }
        let siblings = parent.sub_buffers.get_or_init(Default::default);
        // SAFETY: `create` makes a sub-buffer of these bytes and flags, of the buffer that is its parent.
        let owned = unsafe {
            siblings.own(parent.driver(), (bytes, narrower), vec![parent.owned()], create)
        }?;
        let handle = Handle::new(owned.into(), parent.tracker(), state);
        Ok(Self { mem: Mem { handle }, elements: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn byte_span(&self, offset: usize, count: usize) -> Result<(usize, usize)> {
        byte_span::<T>(offset, count, self.len())
    }
}

fn check_alignment(context: &Context, origin: usize) -> Result<()> {
    match context.held_devices().ok().and_then(|devices| devices.iter().map(base_alignment).min()) {
        Some(alignment) if !origin.is_multiple_of(alignment) => {
            let key = DeviceInfo::MemBaseAddrAlign;
            let reason = format!(
                "the sub-buffer starts at byte {origin}, but {key} requires a multiple of {alignment} bytes"
            );
            Err(Error::rejected(Status::MisalignedSubBufferOffset, reason))
        }
        _ => Ok(()),
    }
}
