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

/// Device memory that holds elements of `T`.
///
/// It has the accessors of [`MemQueries`](crate::MemQueries).
///
/// [`Queue::read`](crate::command::Commands::read) and [`Queue::write`](crate::command::Commands::write) copy slices out and in.
///
/// | To create a buffer | Use |
/// |---|---|
/// | with a copy of your data | [`from_slice`](Self::from_slice) |
/// | of zeros | [`zeroed`](Self::zeroed), or a [`Pool`](crate::pool::Pool) for temporary ones |
/// | in a vector's own memory | [`from_vec`](Self::from_vec) |
/// | without contents | [`uninitialized`](Self::uninitialized), [`with_properties`](Self::with_properties) |
/// | from a part of another | [`sub_buffer`](Self::sub_buffer) |
///
#[doc = spec!(clGetMemObjectInfo, clRetainMemObject, clReleaseMemObject)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3, 4])?;
/// queue.write(&buffer, 2, &[30, 40])?;
/// assert_eq!(queue.read_all(&buffer)?, [1, 2, 30, 40]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "clGetMemObjectInfo", alias = "clRetainMemObject", alias = "clReleaseMemObject")]
#[doc(alias = "cl_mem")]
#[derive(Clone)]
pub struct Buffer<T> {
    mem: Mem,
    elements: PhantomData<T>,
}

memory_object!(
    Buffer<T>,
    self.mem,
    "Its contents must be initialised before they are read, and host memory behind it must outlive it."
);

impl<T> Buffer<T> {
    /// # Safety
    ///
    /// `raw` is null, or a live buffer whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the buffer and its parents are live, and with `Adopt` it has a reference to give up.
        Ok(Self { mem: unsafe { Mem::acquire(raw, ownership) }?, elements: PhantomData })
    }

    /// Returns the number of elements.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::<f32>::zeroed(&context, MemFlags::READ_WRITE, 10)?;
    /// assert_eq!(buffer.len(), 10);
    /// assert_eq!(buffer.size()?, 40); // the driver counts bytes
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.state().size.checked_div(size_of::<T>()).unwrap_or(0)
    }

    /// Returns whether there is no element. OpenCL has no empty buffer, so the driver then reports a size of 1 byte.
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

    /// Views the same buffer as one with elements of another type. Bytes after the last whole element are left out.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let floats = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1.0_f32])?;
    /// assert_eq!(queue.read_all(&floats.cast::<u32>())?, [1.0_f32.to_bits()]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cast<U: Plain>(&self) -> Buffer<U> {
        Buffer { mem: self.mem.clone(), elements: PhantomData }
    }

    /// Creates a buffer that shares this range of elements. Its start must be aligned to the device's
    /// `mem_base_addr_align`.
    ///
    /// OpenCL does not nest sub-buffers, so a sub-buffer of a sub-buffer has the whole buffer as its parent.
    ///
    #[doc = spec!(clCreateSubBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::OutOfBounds`] if the range is not inside the buffer, and with [`Error::Rejected`] if its
    /// start is not aligned.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let step = device.mem_base_addr_align()? as usize / 8; // the device counts bits
    /// let whole = Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 2 * step)?;
    /// let second_half = whole.sub_buffer(step..2 * step)?;
    /// queue.fill(&second_half, .., 7)?;
    /// assert_eq!(queue.read_all(&whole)?[step - 1..=step], [0, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateSubBuffer")]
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
