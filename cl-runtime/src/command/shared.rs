//! Commands on shared memory.

use std::ffi::c_void;
use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use cl_api::Function;
use cl_query::MemMigrationFlags;

use super::buffers::STAGED_BYTES;
use super::enqueue::{Blocking, Command, Enqueue, Traits, command};
use super::markers::keeping_contents;
use super::operation::{overlapping_ranges, pattern_of};
use super::outcome::Outcome;
use super::transfer::{Source, Target, Transfer, TransferError};
use crate::data::plain::Plain;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::Supported;
use crate::object::allocation::Allocation;
use crate::object::event::Event;
use crate::object::queue::Commands;
use crate::object::ranges::{byte_range, byte_span};
use crate::object::shared::SharedBuffer;
use crate::sync::backend::Access;

/// # Shared memory
impl Commands<'_> {
    /// Reads `data.len()` elements of shared memory into `data`, starting at the element `offset`, and waits for them.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`] if the queue's device cannot use this memory. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// let mut pair = [0; 2];
    /// queue.read_shared(&shared, 2, &mut pair)?;
    /// assert_eq!(pair, [3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
    pub fn read_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: &mut [T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.read_shared_into(Blocking::Yes, shared, offset, data) }
    }

    /// Starts a [`read_shared`](Self::read_shared) without waiting for it. The transfer owns `data` until it has ended.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails as [`read_shared`](Self::read_shared) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// let transfer = queue.read_shared_async(&shared, 1, vec![0; 2])?;
    /// assert_eq!(transfer.wait()?, [2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
    pub fn read_shared_async<T: Plain, H: Target<T>>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::filling(data, |data| unsafe {
            self.read_shared_into(Blocking::No, shared, offset, data)
        })
    }

    /// Writes `data` into shared memory, starting at the element `offset`, and waits for that.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`] if the queue's device cannot use this memory. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.write_shared(&shared, 1, &[8, 9])?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [1, 8, 9, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
    pub fn write_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: &[T],
    ) -> Result<Event> {
        // SAFETY: the command ends before the borrow does.
        unsafe { self.write_shared_from(Blocking::Yes, shared, offset, data) }
    }

    /// Starts a [`write_shared`](Self::write_shared) without waiting for it. The transfer owns `data` until it has
    /// ended.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails as [`write_shared`](Self::write_shared) does, and the error gives `data` back.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.write_shared_async(&shared, 0, vec![8, 9])?.wait()?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [8, 9, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
    pub fn write_shared_async<T: Plain, H: Source<T>>(
        &self,
        shared: &SharedBuffer<T>,
        offset: usize,
        data: H,
    ) -> Result<Transfer<H>, TransferError<H>> {
        // SAFETY: the transfer keeps the memory until the command ends.
        Transfer::reading(data, |data| unsafe {
            self.write_shared_from(Blocking::No, shared, offset, data)
        })
    }

    /// Copies a range of `source` into `target`, starting at the element `offset` of `target`.
    ///
    /// Both must be SVM, or both USM. One of the two may be the USM of another device.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails if the ranges overlap, if only one of the two is USM, or if the queue's device cannot use the memory.
    /// The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.copy_shared(&shared, ..2, &shared, 2)?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [1, 2, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
    pub fn copy_shared<T: Plain>(
        &self,
        source: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        target: &SharedBuffer<T>,
        offset: usize,
    ) -> Result<Event> {
        self.copy_shared_as(source, range, target, offset)
    }

    pub(super) fn copy_shared_as<T: Plain, O: Outcome>(
        &self,
        source: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        target: &SharedBuffer<T>,
        offset: usize,
    ) -> Result<O> {
        let (from, size) = byte_range::<T>(range, source.len())?;
        let (to, _) = byte_span::<T>(offset, size / size_of::<T>(), target.len())?;
        let source = self.allocation_in_context(source)?;
        let target = self.allocation_in_context(target)?;
        let device = &self.handle.device;
        match [source, target].map(|side| side.check_device(device)) {
            [Ok(()), _] | [_, Ok(())] if source.is_usm() => {}
            [first, second] => first.and(second)?,
        }
        if size == 0 {
            return self.do_nothing(Blocking::No);
        }
        if source.view.overlaps_at(from..from + size, &target.view, to..to + size) {
            return Err(overlapping_ranges::<T>(from, to, size));
        }
        if source.is_usm() != target.is_usm() {
            return Err(Error::invalid("OpenCL has no copy between SVM and USM"));
        }
        // SAFETY: the ranges are apart, and inside allocations that outlive their commands.
        let copy = unsafe { self.memcpy(source, target.at(to), source.at(from), size) };
        self.enqueue_as(
            [Some(source.view.used_for(Access::Read)), Some(target.view.used_for(Access::Write))],
            copy,
        )
    }

    /// Sets each element of a range to `value`.
    ///
    /// The driver can do this in one command if the size of `T` is a power of two up to 128 bytes. Otherwise this
    /// enqueues several writes, and returns a marker that follows them.
    ///
    #[doc = spec!(clEnqueueSVMMemFill; usm: clEnqueueMemFillINTEL)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`] if the queue's device cannot use this memory. The
    /// [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.fill_shared(&shared, 2.., 0)?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [1, 2, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMemFill", alias = "clEnqueueMemFillINTEL")]
    pub fn fill_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<Event> {
        self.fill_shared_as(shared, range, value)
    }

    pub(super) fn fill_shared_as<T: Plain, O: Outcome>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<O> {
        let (start, size) = byte_range::<T>(range, shared.len())?;
        let allocation = self.allocation_of(shared)?;
        let target = allocation.at(start);
        if size == 0 {
            return self.do_nothing(Blocking::No);
        }
        let is_system = !allocation.is_svm_buffer() && !allocation.is_usm();
        let would_crash = is_system && allocation.context.quirks().cannot_fill_system_svm;
        let Some(pattern) = pattern_of(&value).ok().filter(|_| !would_crash) else {
            let elements = start / size_of::<T>()..(start + size) / size_of::<T>();
            return Ok(O::from_event(self, &self.fill_by_writes(shared, elements, value)?));
        };
        let uses = [Some(allocation.view.used_for(Access::Write))];
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm() {
            // SAFETY: the range is inside the allocation and a multiple of the pattern, which the call copies.
            return self.enqueue_as(uses, unsafe {
                command!(usm.clEnqueueMemFillINTEL(
                    target,
                    pattern.as_ptr().cast(),
                    pattern.len(),
                    size
                ))
            });
        }
        let supported = Supported::BY_THE_OBJECT;
        // SAFETY: the range is inside the allocation and a multiple of the pattern, which the call copies.
        self.enqueue_as(uses, unsafe {
            command!(supported => clEnqueueSVMMemFill(target, pattern.as_ptr().cast(), pattern.len(), size))
        })
    }

    fn fill_by_writes<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        elements: Range<usize>,
        value: T,
    ) -> Result<Event> {
        let step = elements.len().min(STAGED_BYTES.div_ceil(size_of::<T>()));
        let repeated = |count| Arc::<[T]>::from_iter(std::iter::repeat_n(value, count));
        let whole_step = repeated(step);
        let write = |start| {
            let left = elements.end - start;
            let values = if left < step { repeated(left) } else { Arc::clone(&whole_step) };
            Ok(self.write_shared_async(shared, start, values)?.event().clone())
        };
        let writes = elements.clone().step_by(step).map(write).collect::<Result<Vec<_>>>()?;
        self.also_after(&writes).marker()
    }

    /// Moves shared memory to the queue's device, or to the host if `flags` has `HOST`. For SVM this needs OpenCL 2.1.
    ///
    /// It does nothing for memory that cannot move: system SVM, host USM and device USM. Shared USM moves to a device
    /// only from version 1.2.0 of its extension on.
    ///
    #[doc = spec!(clEnqueueSVMMigrateMem; usm: clEnqueueMigrateMemINTEL)]
    ///
    /// # Errors
    ///
    /// It fails as [`migrate`](Self::migrate) does, or if the queue's device cannot use this memory.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// queue.migrate_shared(&shared, MemMigrationFlags::HOST)?;
    /// assert_eq!(*queue.map_shared(&shared, ..)?, [1, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMMigrateMem", alias = "clEnqueueMigrateMemINTEL")]
    pub fn migrate_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        flags: MemMigrationFlags,
    ) -> Result<Event> {
        let allocation = self.allocation_of(shared)?;
        let flags = keeping_contents(flags)?;
        let pointer = allocation.at(0).cast_const();
        let size = shared.len() * size_of::<T>();
        let uses = [Some(allocation.view.used_for(Access::Write))];
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm().filter(|_| {
            allocation.is_shared_usm() && size > 0 && (flags != 0 || self.migrates_usm_to_device())
        }) {
            // SAFETY: this is a whole live allocation of the queue's context.
            return self.enqueue(uses, unsafe {
                command!(usm.clEnqueueMigrateMemINTEL(pointer, size, flags))
            });
        }
        if !allocation.is_svm_buffer() || size == 0 {
            return self.do_nothing(Blocking::No);
        }
        let supported = self.supports(Function::clEnqueueSVMMigrateMem)?;
        // SAFETY: the lists hold one whole live allocation of the queue's context.
        self.enqueue(uses, unsafe {
            command!(supported => clEnqueueSVMMigrateMem(1, [pointer].as_mut_ptr(), &size, flags))
        })
    }

    #[cfg(feature = "extensions")]
    fn migrates_usm_to_device(&self) -> bool {
        use cl_query::{DeviceQueries, Version};
        let listed = self
            .handle
            .device
            .as_ref()
            .ok()
            .and_then(|device| device.extensions_with_version().ok());
        listed.into_iter().flatten().any(|it| {
            it.name == "cl_intel_unified_shared_memory" && it.version >= Version::new(1, 2, 0)
        })
    }

    /// Drops shared memory without blocking, and returns a [marker](Self::marker).
    ///
    /// The memory is freed once its commands, its mappings and that marker have ended. This takes the place of
    /// [`clEnqueueSVMFree`](https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html#clEnqueueSVMFree).
    ///
    /// # Errors
    ///
    /// The [checks of every command](Commands#errors) apply. After an error, the memory is dropped in the usual way,
    /// which may block.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(shared)]
    /// let filled = queue.fill_shared(&shared, .., 0)?;
    /// queue.free_shared(shared)?.wait()?;
    /// assert!(filled.outcome().is_some());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueSVMFree")]
    pub fn free_shared<T: Plain>(&self, shared: SharedBuffer<T>) -> Result<Event> {
        let allocation = self.allocation_in_context(&shared)?;
        let marker = self.marker_with(Traits { needs_record: true, ..Traits::default() })?;
        allocation.freed_after.get_or_init(|| marker.record().ticket());
        Ok(marker)
    }

    pub(super) fn allocation_of<'s, T>(
        &self,
        shared: &'s SharedBuffer<T>,
    ) -> Result<&'s Arc<Allocation>> {
        let allocation = self.allocation_in_context(shared)?;
        allocation.check_device(&self.handle.device).map(|()| allocation)
    }

    fn allocation_in_context<'s, T>(
        &self,
        shared: &'s SharedBuffer<T>,
    ) -> Result<&'s Arc<Allocation>> {
        let allocation = shared.allocation();
        self.check_context(
            &allocation.context.handle,
            "the shared buffer belongs to another context than the queue",
        )?;
        Ok(allocation)
    }

    /// # Safety
    ///
    /// Both pointers have `size` bytes until the command ends, and are the host's or of `allocation`'s kind.
    #[cfg_attr(not(feature = "extensions"), allow(unused_variables))]
    unsafe fn memcpy(
        &self,
        allocation: &Allocation,
        target: *mut c_void,
        source: *const c_void,
        size: usize,
    ) -> impl Command {
        move |at: Enqueue| {
            #[cfg(feature = "extensions")]
            if let Some(usm) = allocation.usm() {
                // SAFETY: both pointers have `size` bytes until the command ends, and are the host's or USM.
                let copy = unsafe {
                    command!(|at| usm.clEnqueueMemcpyINTEL(at.blocking, target, source, size))
                };
                return copy(at);
            }
            let supported = Supported::BY_THE_OBJECT;
            // SAFETY: both pointers have `size` bytes until the command ends, and are the host's or SVM.
            let copy = unsafe {
                command!(|at| supported => clEnqueueSVMMemcpy(at.blocking, target, source, size))
            };
            copy(at)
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
        let (start, size) = byte_span::<T>(offset, data.len(), shared.len())?;
        if size == 0 {
            return self.do_nothing(blocking);
        }
        // SAFETY: the range is inside both, and `data` stays valid until the command ends.
        let copy = unsafe { self.memcpy(allocation, data.cast(), allocation.at(start), size) };
        self.transfer(blocking, allocation.view.used_for(Access::Read), copy)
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
        let (start, size) = byte_span::<T>(offset, data.len(), shared.len())?;
        if size == 0 {
            return self.do_nothing(blocking);
        }
        // SAFETY: the range is inside both, and `data` stays valid until the command ends.
        let copy = unsafe { self.memcpy(allocation, allocation.at(start), data.cast(), size) };
        self.transfer(blocking, allocation.view.used_for(Access::Write), copy)
    }
}
