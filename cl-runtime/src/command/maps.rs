//! Commands that map memory for the host.

use std::ffi::c_void;
use std::ops::RangeBounds;
use std::ptr;

use cl_api::Function;

use super::region::byte_range;
use super::{Commands, Region};
use crate::call::{Supported, created};
use crate::host::{Mapped, MappedImage, MappedImageMut, MappedMut, Mapping, Rows};
use crate::memory::access::{Reservation, Use};
use crate::shared::SharedBuffer;
use crate::{
    Buffer, CL_TRUE, Error, Event, Image, MapFlags, Mem, Plain, Result, cl_event, cl_uint,
    workarounds,
};

/// # Mappings
///
/// A mapping first waits for the unfinished transfers, copies and fills that use the object, on any queue.
/// While it lives, those that conflict with it are refused, as are mappings that do. Keeping kernels away
/// from it is part of the contract of [`launch`](Self::launch).
impl Commands<'_> {
    /// Maps a range of the buffer for reading.
    pub fn map<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        self.map_buffer(Use::Read, buffer, range)
    }

    /// Maps a range of the buffer for reading and writing.
    pub fn map_mut<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<MappedMut<T>> {
        self.map_buffer(Use::Write, buffer, range).map(MappedMut)
    }

    /// Maps a region of the image for reading.
    pub fn map_image<T: Plain>(&self, image: &Image, region: Region) -> Result<MappedImage<T>> {
        self.map_pixels(Use::Read, image, region)
    }

    /// Maps a region of the image for reading and writing.
    pub fn map_image_mut<T: Plain>(
        &self,
        image: &Image,
        region: Region,
    ) -> Result<MappedImageMut<T>> {
        self.map_pixels(Use::Write, image, region).map(MappedImageMut)
    }

    /// Maps a range of shared memory for reading. For all but coarse-grained SVM, this only synchronises.
    ///
    /// # Errors
    ///
    /// The memory is device USM, or a [check of all commands](Commands#errors) fails.
    pub fn map_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        self.map_allocation(Use::Read, shared, range)
    }

    /// Maps a range of shared memory for reading and writing.
    ///
    /// # Errors
    ///
    /// As for [`map_shared`](Self::map_shared).
    pub fn map_shared_mut<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<MappedMut<T>> {
        self.map_allocation(Use::Write, shared, range).map(MappedMut)
    }

    fn map_buffer<T: Plain>(
        &self,
        usage: Use,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        let (start, size) = byte_range::<T>(range, buffer.element_count()?)?;
        let reservation = self.extent_of(buffer.as_ref())?.reserve(Some((start, size)), usage)?;
        // SAFETY: the objects are live and of one context, and the range is inside the buffer.
        let mapping = self.map_object(
            buffer.as_ref(),
            reservation,
            Function::clEnqueueMapBuffer,
            |count, list, event, status| unsafe {
                raw_call!(clEnqueueMapBuffer(
                    self.raw(),
                    buffer.as_ptr(),
                    CL_TRUE,
                    flags(usage),
                    start,
                    size,
                    count,
                    list,
                    event,
                    status
                ))
            },
        )?;
        // SAFETY: the driver has mapped `size` bytes, and the reservation keeps conflicting uses away.
        unsafe { Mapped::new(mapping, size / size_of::<T>()) }
    }

    fn map_pixels<T: Plain>(
        &self,
        usage: Use,
        image: &Image,
        mut region: Region,
    ) -> Result<MappedImage<T>> {
        let (extent, layout, _) = self.image_region(image, region)?;
        let skipped = workarounds::from_first_line(layout.kind, &mut region);
        let (Region { origin, size, .. }, mut row_pitch, mut slice_pitch) = (region, 0, 0);
        // SAFETY: the objects are live and of one context, and the region is inside the image.
        let mapping = self.map_object(
            image.as_ref(),
            extent.reserve(None, usage)?,
            Function::clEnqueueMapImage,
            |count, list, event, status| unsafe {
                raw_call!(clEnqueueMapImage(
                    self.raw(),
                    image.as_ptr(),
                    CL_TRUE,
                    flags(usage),
                    origin.as_ptr(),
                    size.as_ptr(),
                    &raw mut row_pitch,
                    &raw mut slice_pitch,
                    count,
                    list,
                    event,
                    status
                ))
            },
        )?;
        // SAFETY: the driver has mapped the region with these pitches, and the reservation keeps
        // conflicting uses away.
        unsafe {
            MappedImage::new(
                mapping,
                Rows::of::<T>(layout, size, skipped, [row_pitch, slice_pitch])?,
            )
        }
    }

    fn map_object(
        &self,
        object: &Mem,
        reservation: Reservation,
        function: Function,
        call: impl FnOnce(cl_uint, *const cl_event, *mut cl_event, *mut i32) -> *mut c_void,
    ) -> Result<Mapping> {
        let mut pointer = ptr::null_mut();
        let mapped = self.block_on(Use::Read, |count, list, event| {
            created(function, |status| call(count, list, event, status))
                .map(|found| pointer = found)
        });
        let (queue, object) = (Commands::of(self.handle.share()), object.share());
        let address = pointer.expose_provenance();
        let unmap = move || {
            let pointer = ptr::with_exposed_provenance_mut(address);
            let (raw, object) = (queue.raw(), object.as_ptr());
            // SAFETY: the objects are live, and this is the one unmapping of the driver's pointer.
            queue
                .enqueue(unsafe { command!(clEnqueueUnmapMemObject(raw, object, pointer)) })
                .map(Some)
        };
        mapped.map(|event| Mapping::new(pointer, event, reservation, unmap))
    }

    fn map_allocation<T: Plain>(
        &self,
        usage: Use,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<Mapped<T>> {
        let (start, size) = byte_range::<T>(range, shared.len())?;
        let allocation = std::sync::Arc::clone(self.allocation_of(shared)?);
        let needs_mapping = allocation.needs_mapping()?;
        let (pointer, supported) = (allocation.at(start), Supported::BY_THE_OBJECT);
        let reservation = allocation.extent.reserve(Some((start, size)), usage)?;
        let event: Event = if needs_mapping {
            // SAFETY: the range is inside a live allocation of the queue's context.
            self.block_on(Use::Read, unsafe {
                command!(supported => clEnqueueSVMMap(self.raw(), CL_TRUE, flags(usage), pointer, size))
            })?
        } else {
            self.marker().and_then(|marker| marker.wait().map(|()| marker))?
        };
        let queue = Commands::of(self.handle.share());
        let unmap = move || -> Result<Option<Event>, Error> {
            let (raw, pointer) = (queue.raw(), allocation.at(start));
            // SAFETY: the objects are live, and this is the one unmapping of the range.
            let unmap = unsafe { command!(supported => clEnqueueSVMUnmap(raw, pointer)) };
            needs_mapping.then(|| queue.enqueue(unmap)).transpose()
        };
        // SAFETY: the host may use these `size` bytes now, and the reservation keeps conflicting uses away.
        unsafe {
            Mapped::new(Mapping::new(pointer, event, reservation, unmap), size / size_of::<T>())
        }
    }
}

#[inline]
fn flags(usage: Use) -> u64 {
    match usage {
        Use::Read => MapFlags::READ.raw(),
        Use::Write => (MapFlags::READ | MapFlags::WRITE).raw(),
    }
}
