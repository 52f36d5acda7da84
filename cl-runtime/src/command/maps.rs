//! Commands that map memory for the host.

use std::ops::RangeBounds;
use std::sync::Arc;

use cl_query::{CL_FALSE, MapFlags, MemFlags};

use super::enqueue::command;
use super::mapped::{Mapped, MappedMut};
use super::mapping::Memory;
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::ffi::call::create;
use crate::object::buffer::Buffer;
use crate::object::memory_flags::check_host_access;
use crate::object::queue::{Commands, Queue};
use crate::object::ranges::{bounded, byte_range};
use crate::object::shared::SharedBuffer;
use crate::sync::backend::Access;
use crate::sync::hazards::Part;

/// # Mappings
///
/// A mapping first waits for the unfinished commands that conflict with it, on any queue. While it lives, conflicting
/// commands and mappings are refused. Two readers do not conflict, and neither do sub-buffers or mappings that do not
/// overlap.
///
/// A mapping waits for typed launches too. But only a mapping for writing refuses a typed launch, since a kernel need
/// not write to every buffer that it could. The contract of [`launch`](Self::launch) forbids a kernel to write to
/// memory that is mapped for reading.
impl Commands<'_> {
    /// Maps a range of the buffer for reading. Dropping the result unmaps it.
    ///
    #[doc = spec!(clEnqueueMapBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Mapped`](crate::Error::Mapped) if a part of the range is mapped for writing. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// let mapped = queue.map(&buffer, 1..)?;
    /// assert_eq!(*mapped, [2, 3]);
    /// assert!(matches!(queue.fill(&buffer, .., 0), Err(Error::Mapped { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMapBuffer")]
    pub fn map<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        self.map_buffer(Access::Read, buffer, range)
    }

    /// Maps a range of the buffer for reading and writing. Dropping the result unmaps it.
    ///
    #[doc = spec!(clEnqueueMapBuffer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Mapped`](crate::Error::Mapped) if a part of the range is mapped already. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[3, 1, 2])?;
    /// let mut mapped = queue.map_mut(&buffer, ..)?;
    /// mapped.sort();
    /// mapped.unmap()?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMapBuffer")]
    pub fn map_mut<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<MappedMut<T>> {
        self.map_buffer(Access::Write, buffer, range).map(MappedMut)
    }

    /// Maps a range of shared memory for reading.
    ///
    /// Only coarse-grained SVM needs the driver to map it. For the other kinds, this only waits for the commands that
    /// use the memory.
    ///
    #[doc = spec!(clEnqueueSVMMap)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the memory is device USM, which the
    /// host cannot reach. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// assert_eq!(*queue.map_shared(&shared, ..2)?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMap")]
    pub fn map_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        self.map_allocation(Access::Read, shared, range)
    }

    /// Maps a range of shared memory for reading and writing.
    ///
    #[doc = spec!(clEnqueueSVMMap)]
    ///
    /// # Errors
    ///
    /// It fails as [`map_shared`](Self::map_shared) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.map_shared_mut(&shared, ..)?.reverse();
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [4, 3, 2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMap")]
    pub fn map_shared_mut<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<MappedMut<T>> {
        self.map_allocation(Access::Write, shared, range).map(MappedMut)
    }

    fn map_buffer<T: Plain>(
        &self,
        access: Access,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        self.view_of(buffer)?;
        let (start, size) = byte_range::<T>(range, buffer.len())?;
        if size == 0 {
            return self.map_nothing();
        }
        let flags = map_flags(buffer.state().flags, access)?;
        let memory = Memory::Object(buffer.as_ref().clone());
        let mapping = self.create_mapping(memory, Part::Bytes(start..start + size), access, |at| {
            // SAFETY: the objects are live and of one context, and the range is inside the buffer.
            Ok(unsafe {
                create!(at.lock; clEnqueueMapBuffer(
                    at.queue, buffer.raw(), CL_FALSE, flags, start, size, at.count, at.list, at.event
                ))
            }?)
        });
        let written = (access == Access::Write).then_some(buffer.as_ref());
        let mapping = mapping
            .map_err(|error| self.explain_buffer_command(error, Some(buffer.as_ref()), written))?;
        // SAFETY: the driver has mapped `size` bytes, and the mapping's reservation keeps conflicting uses away.
        unsafe { Mapped::new(mapping, size / size_of::<T>()) }
    }

    fn map_nothing<T: Plain>(&self) -> Result<Mapped<T>> {
        // SAFETY: there is no element.
        unsafe { Mapped::new(self.empty_mapping::<T>()?, 0) }
    }

    fn map_allocation<T: Plain>(
        &self,
        access: Access,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        let allocation = Arc::clone(self.allocation_of(shared)?);
        let is_coarse = allocation.needs_mapping()?;
        let range = bounded(range, shared.len());
        let (start, size) = byte_range::<T>(range.clone(), shared.len())?;
        if size == 0 {
            return self.map_nothing();
        }
        if !is_coarse && !self.handle.sequence.is_in_order() {
            // On this queue, the marker below would also follow the commands that are held back.
            self.wait_for_turn()?;
            let device = self.handle.device.as_ref().ok();
            return Queue::internal(&self.handle.context, device)?
                .map_allocation(access, shared, range);
        }
        let flags = map_flags(MemFlags::READ_WRITE, access)?;
        let pointer = allocation.at(start);
        let memory =
            if is_coarse { Memory::CoarseSvm(allocation) } else { Memory::InPlace(allocation) };
        // A platform with shared memory has the functions of OpenCL 1.2, and with SVM those of 2.0.
        let supported = self.supports(cl_api::Function::clEnqueueMarkerWithWaitList)?;
        let mapping =
            self.create_mapping(memory, Part::Bytes(start..start + size), access, |at| {
                let enqueued: Result<()> = if is_coarse {
                    // SAFETY: the range is inside a live allocation of the queue's context.
                    unsafe {
                        command!(supported => clEnqueueSVMMap(CL_FALSE, flags, pointer, size))(at)
                    }
                } else {
                    // SAFETY: the queue is live.
                    unsafe { command!(supported => clEnqueueMarkerWithWaitList())(at) }
                };
                enqueued.map(|()| pointer)
            })?;
        // SAFETY: the host may use these `size` bytes now, and the mapping's reservation keeps conflicting uses away.
        unsafe { Mapped::new(mapping, size / size_of::<T>()) }
    }
}

/// Fails if the object's flags forbid the access.
pub(super) fn map_flags(flags: MemFlags, access: Access) -> Result<u64> {
    check_host_access(flags, access)?;
    Ok(match access {
        Access::Read => MapFlags::READ.raw(),
        // The specification promises the latest contents for this flag too, so the slice is initialised.
        Access::Write if flags.contains(MemFlags::HOST_WRITE_ONLY) => MapFlags::WRITE.raw(),
        Access::Write => (MapFlags::READ | MapFlags::WRITE).raw(),
    })
}
