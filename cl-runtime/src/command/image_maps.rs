//! Commands that map images for the host.

use cl_query::{CL_FALSE, MemObjectType};

use super::buffer_lines::BufferLine;
use super::mapped_image::{MappedImage, MappedImageMut, Rows};
use super::mapping::Memory;
use super::maps::map_flags;
use super::region::Region;
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::ffi::call::create;
use crate::object::image::Image;
use crate::object::queue::Commands;
use crate::sync::backend::Access;
use crate::sync::hazards::Part;

/// # Mappings of images
impl Commands<'_> {
    /// Maps a region of the image for reading. Dropping the result unmaps it.
    ///
    #[doc = spec!(clEnqueueMapImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, and with [`Error::Mapped`](crate::Error::Mapped) if the region is
    /// mapped for writing. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let mapped = queue.map_image::<u8>(&image, image.region()?)?;
    /// assert_eq!(Vec::from_iter(mapped.rows()), [[1, 2], [3, 4]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMapImage")]
    pub fn map_image<T: Plain>(&self, image: &Image, region: Region) -> Result<MappedImage<T>> {
        self.map_pixels(Access::Read, image, region)
    }

    /// Maps a region of the image for reading and writing. Dropping the result unmaps it.
    ///
    #[doc = spec!(clEnqueueMapImage)]
    ///
    /// # Errors
    ///
    /// It fails if `T` does not suit the format, and with [`Error::Mapped`](crate::Error::Mapped) if the region is
    /// mapped already. The [checks of every command](Commands#errors) apply too.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(image)]
    /// let mut mapped = queue.map_image_mut::<u8>(&image, image.region()?)?;
    /// mapped.rows_mut().for_each(|row| row.reverse());
    /// drop(mapped);
    /// assert_eq!(queue.read_image_all::<u8>(&image)?, [2, 1, 4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueMapImage")]
    pub fn map_image_mut<T: Plain>(
        &self,
        image: &Image,
        region: Region,
    ) -> Result<MappedImageMut<T>> {
        self.map_pixels(Access::Write, image, region).map(MappedImageMut)
    }

    fn map_pixels<T: Plain>(
        &self,
        access: Access,
        image: &Image,
        region: Region,
    ) -> Result<MappedImage<T>> {
        let (_, layout, _) = self.image_region(image, region)?;
        layout.check_element::<T>()?;
        if region.is_empty() {
            // SAFETY: there is no row.
            return unsafe { MappedImage::new(self.empty_mapping::<T>()?, Rows::NONE) };
        }
        let flags = map_flags(image.state().flags, access)?;
        let line = BufferLine::new(image, region);
        let object = line.map_or(image.as_ref(), |line| line.buffer);
        let Region { mut origin, mut size, .. } = region;
        let starts_at_first = layout.kind == MemObjectType::Image1dArray
            && self.handle.context.quirks().images.maps_from_first_line;
        let skipped = if starts_at_first { std::mem::take(&mut origin[1]) } else { 0 };
        size[1] += skipped;
        let part = match line {
            Some(line) => Part::Bytes(line.start..line.start + line.size),
            None => Part::Pixels([0, 1, 2].map(|axis| origin[axis]..origin[axis] + size[axis])),
        };
        let mut pitches = [0; 2];
        let mapping = self.create_mapping(Memory::Object(object.clone()), part, access, |at| {
            let [row_pitch, slice_pitch] = &mut pitches;
            Ok(match line {
                // SAFETY: the objects are live and of one context, and the line is inside its buffer.
                Some(line) => unsafe {
                    create!(at.lock; clEnqueueMapBuffer(
                        at.queue, object.raw(), CL_FALSE, flags, line.start, line.size, at.count, at.list, at.event
                    ))
                },
                // SAFETY: the objects are live and of one context, and the region is inside the image.
                None => unsafe {
                    create!(at.lock; clEnqueueMapImage(
                        at.queue, object.raw(), CL_FALSE, flags, origin.as_ptr(), size.as_ptr(),
                        row_pitch, slice_pitch, at.count, at.list, at.event
                    ))
                },
            }?)
        });
        let written = (access == Access::Write).then_some(image.as_ref());
        let mapping = mapping
            .map_err(|error| self.explain_image_command(error, Some(image.as_ref()), written))?;
        let rows = Rows::new::<T>(layout, size, skipped, pitches)?;
        // SAFETY: the driver has mapped the region with these pitches, and the mapping's reservation keeps
        // conflicting uses away.
        unsafe { MappedImage::new(mapping, rows) }
    }
}
