//! Commands that map images for the host.

use cl_query::{CL_FALSE, MemObjectType};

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
    /// Maps a region of the image for reading.
    pub fn map_image<T: Plain>(&self, image: &Image, region: Region) -> Result<MappedImage<T>> {
        self.map_pixels(Access::Read, image, region)
    }

    /// Maps a region of the image for reading and writing.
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
        let Region { mut origin, mut size, .. } = region;
        let starts_at_first = layout.kind == MemObjectType::Image1dArray
            && self.handle.context.quirks().images.maps_from_first_line;
        let skipped = if starts_at_first { std::mem::take(&mut origin[1]) } else { 0 };
        size[1] += skipped;
        let part = Part::Pixels([0, 1, 2].map(|axis| origin[axis]..origin[axis] + size[axis]));
        let mut pitches = [0; 2];
        let mapping = self.create_mapping(Memory::Object(image.as_ref().clone()), part, access, |at| {
            let [row_pitch, slice_pitch] = &mut pitches;
            // SAFETY: the objects are live and of one context, and the region is inside the image.
            Ok(unsafe {
                create!(at.lock; clEnqueueMapImage(
                    self.raw(), image.as_ptr(), CL_FALSE, map_flags(access), origin.as_ptr(), size.as_ptr(),
                    row_pitch, slice_pitch, at.count, at.list, at.event
                ))
            }?)
        })?;
        let rows = Rows::new::<T>(layout, size, skipped, pitches)?;
        // SAFETY: the driver has mapped the region with these pitches, and the mapping's reservation keeps
        // conflicting uses away.
        unsafe { MappedImage::new(mapping, rows) }
    }
}
