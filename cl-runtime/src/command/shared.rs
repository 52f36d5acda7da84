//! Commands on shared memory.

use std::ffi::c_void;
use std::ops::RangeBounds;
use std::ptr;
use std::sync::Arc;

use cl_api::Function;

use super::buffers::pattern_of;
use super::region::byte_range;
use super::{Blocking, Command, Commands, keeping_contents};
use crate::call::Supported;
use crate::host::{Source, Target, Transfer};
use crate::memory::access::Use;
use crate::memory::bytes_of;
use crate::shared::{Allocation, SharedBuffer};
use crate::{Error, Event, MemMigrationFlags, Plain, Result, cl_event, workarounds};

/// # Shared memory
impl Commands<'_> {
    /// Fills `data` from shared memory, from the element `offset` on.
    pub fn read_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_shared_into(Blocking::Yes, shared, offset, data) }
    }

    /// Starts [`read_shared`](Self::read_shared). The transfer owns `data` until it has ended.
    pub fn read_shared_async<T: Plain, H: Target<T>>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_shared_into(Blocking::No, shared, offset, data)
        })
    }

    /// Copies `data` into shared memory, from the element `offset` on.
    pub fn write_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: &[T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_shared_from(Blocking::Yes, shared, offset, data) }
    }

    /// Starts [`write_shared`](Self::write_shared). The transfer owns `data` until it has ended.
    pub fn write_shared_async<T: Plain, H: Source<T>>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_shared_from(Blocking::No, shared, offset, data)
        })
    }

    /// Copies a range of `source` into `target`, from the element `offset` on. They must not overlap, and
    /// be both SVM or both USM.
    pub fn copy_shared<T: Plain>(
        &self,
        source: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        target: &SharedBuffer<T>,
        offset: usize,
    ) -> Result<Event> {
        let (from, size) = byte_range::<T>(range, source.len())?;
        let (to, _) = bytes_of::<T>(offset, size / size_of::<T>(), target.len())?;
        let (source, target) = (self.allocation_of(source)?, self.allocation_of(target)?);
        if source.extent.part(from, size).overlaps(&target.extent.part(to, size)) {
            return Err(super::overlap());
        }
        if source.is_usm() != target.is_usm() {
            return Err(Error::invalid("OpenCL has no copy between SVM and USM"));
        }
        // SAFETY: the ranges are apart, and inside allocations that outlive their commands.
        let copy =
            unsafe { self.memcpy(source, Blocking::No, target.at(to), source.at(from), size) };
        self.enqueue_on(&[(&source.extent, Use::Read), (&target.extent, Use::Write)], copy)
    }

    /// Sets each element of a range to `value`, whose size must be a power of two up to 128 bytes.
    pub fn fill_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<Event> {
        let (start, size) = byte_range::<T>(range, shared.len())?;
        let (allocation, supported) = (self.allocation_of(shared)?, Supported::BY_THE_OBJECT);
        let (target, (pattern, period)) = (allocation.at(start), pattern_of(&value)?);
        let uses = [(&allocation.extent, Use::Write)];
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm() {
            // SAFETY: as for SVM.
            return self.enqueue_on(&uses, unsafe {
                command!(usm.clEnqueueMemFillINTEL(self.raw(), target, pattern, period, size))
            });
        }
        if !allocation.is_svm_buffer() && workarounds::cannot_fill_system_svm(&allocation.context) {
            let values = vec![value; size / size_of::<T>()];
            return Ok(self
                .write_shared_async(shared, start / size_of::<T>(), values)?
                .event()
                .clone());
        }
        // SAFETY: the range is inside the allocation and a multiple of the pattern, which the call copies.
        self.enqueue_on(&uses, unsafe {
            command!(supported => clEnqueueSVMMemFill(self.raw(), target, pattern, period, size))
        })
    }

    /// As [`migrate`](Self::migrate), for shared memory. For SVM this needs OpenCL 2.1.
    pub fn migrate_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        flags: MemMigrationFlags,
    ) -> Result<Event> {
        let (allocation, flags) = (self.allocation_of(shared)?, keeping_contents(flags)?);
        let (mut pointer, size) = (allocation.at(0).cast_const(), shared.len() * size_of::<T>());
        let uses = [(&allocation.extent, Use::Write)];
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm().filter(|_| flags != 0) {
            // SAFETY: this is a whole live allocation of the queue's context.
            return self.enqueue_on(&uses, unsafe {
                command!(usm.clEnqueueMigrateMemINTEL(self.raw(), pointer, size, flags))
            });
        }
        // USM has no call to move memory to a device, and SVM's takes only what `clSVMAlloc` has returned.
        if !allocation.is_svm_buffer() {
            return self.marker();
        }
        let supported = self.supports(Function::clEnqueueSVMMigrateMem)?;
        // SAFETY: the lists hold one whole live allocation of the queue's context.
        self.enqueue_on(&uses, unsafe {
            command!(supported => clEnqueueSVMMigrateMem(self.raw(), 1, &raw mut pointer, &size, flags))
        })
    }

    /// Frees an SVM buffer once its commands have ended, where dropping it would block until then. Other
    /// memory, and memory that is mapped, is dropped.
    pub fn free_shared<T: Plain>(&self, shared: SharedBuffer<T>) -> Result<Event> {
        self.allocation_of(&shared)?;
        let Some(mut allocation) = shared.into_allocation().filter(Allocation::is_svm_buffer)
        else {
            return self.marker();
        };
        let pending = allocation.extent.pending();
        pending.iter().try_for_each(Event::flush)?;
        let (mut pointer, supported) = (allocation.at(0), Supported::BY_THE_OBJECT);
        self.also_after(&pending).enqueue(|count, list, event| {
            let none = ptr::null_mut();
            // SAFETY: the allocation is of the queue's context, its commands are in the wait list, and
            // nothing frees it again.
            unsafe { call!(supported => clEnqueueSVMFree(self.raw(), 1, &raw mut pointer, None, none, count, list, event)) }
                .map(|()| allocation.disown())
        })
    }

    #[inline]
    pub(crate) fn allocation_of<'s, T>(
        &self,
        shared: &'s SharedBuffer<T>,
    ) -> Result<&'s Arc<Allocation>> {
        let allocation = shared.allocation();
        self.check_context(allocation.raw_context(), "shared buffer")?;
        allocation.check_device(&self.handle.facts().device).map(|()| allocation)
    }

    /// # Safety
    ///
    /// Both pointers have `size` bytes until the command ends, and are the host's or of `allocation`'s kind.
    #[inline]
    #[cfg_attr(not(feature = "extensions"), allow(unused_variables))]
    unsafe fn memcpy(
        &self,
        allocation: &Allocation,
        blocking: Blocking,
        target: *mut c_void,
        source: *const c_void,
        size: usize,
    ) -> impl Command {
        move |count: u32, list: *const cl_event, event: *mut cl_event| {
            let (queue, blocking, supported) =
                (self.raw(), blocking as u32, Supported::BY_THE_OBJECT);
            #[cfg(feature = "extensions")]
            if let Some(usm) = allocation.usm() {
                // SAFETY: the contract is the caller's.
                return unsafe {
                    call!(usm.clEnqueueMemcpyINTEL(
                        queue, blocking, target, source, size, count, list, event
                    ))
                };
            }
            // SAFETY: the contract is the caller's.
            unsafe {
                call!(supported => clEnqueueSVMMemcpy(queue, blocking, target, source, size, count, list, event))
            }
        }
    }

    /// # Safety
    ///
    /// `data` stays valid and untouched until the command ends.
    unsafe fn read_shared_into<T: Plain>(
        &self,
        blocking: Blocking,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: *mut [T],
    ) -> Result<Event> {
        let allocation = self.allocation_of(shared)?;
        let (start, size) = bytes_of::<T>(offset, data.len(), shared.len())?;
        // SAFETY: the range is inside both, and the caller vouches for `data`.
        let copy =
            unsafe { self.memcpy(allocation, blocking, data.cast(), allocation.at(start), size) };
        self.transfer(blocking, (&allocation.extent, Use::Read), copy)
    }

    /// # Safety
    ///
    /// `data` stays valid and unchanged until the command ends.
    unsafe fn write_shared_from<T: Plain>(
        &self,
        blocking: Blocking,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: *const [T],
    ) -> Result<Event> {
        let allocation = self.allocation_of(shared)?;
        let (start, size) = bytes_of::<T>(offset, data.len(), shared.len())?;
        // SAFETY: the range is inside both, and the caller vouches for `data`.
        let copy =
            unsafe { self.memcpy(allocation, blocking, allocation.at(start), data.cast(), size) };
        self.transfer(blocking, (&allocation.extent, Use::Write), copy)
    }
}
