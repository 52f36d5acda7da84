//! Turns commands on a `Line` that is made from a buffer into commands on that buffer, where the driver needs it.

use cl_query::{MemFlags, MemObjectType};

use super::operation::{Kind, Operation};
use super::region::Region;
use crate::data::vector::Uint4;
use crate::error::kinds::Result;
use crate::object::image::{Image, ImageShape};
use crate::object::memory::Mem;
use crate::object::queue::{Commands, Queue};

/// The bytes of a buffer that hold a region of its image.
#[derive(Clone, Copy)]
pub(super) struct BufferLine<'a> {
    pub buffer: &'a Mem,
    pub start: usize,
    pub size: usize,
}

impl<'a> BufferLine<'a> {
    /// `None` if the driver can be given the image itself. The region is inside the image.
    pub(super) fn new(image: &'a Image, region: Region) -> Option<Self> {
        let state = image.state();
        let layout = state.layout.as_ref().ok().filter(|layout| {
            layout.kind == MemObjectType::Image1dBuffer
                && state.context.quirks().images.mishandles_buffer_lines
        })?;
        let pixel_size = layout.pixel_size?;
        let buffer = state.parent.as_ref().ok()?.as_ref()?;
        let start = region.origin[0].checked_mul(pixel_size)?;
        let size = region.size[0].checked_mul(pixel_size)?;
        // An adopted image's width is only the driver's claim.
        (start.checked_add(size)? <= buffer.state().size).then_some(Self { buffer, start, size })
    }

    /// The driver converts the colour, in an ordinary image of one pixel.
    pub(super) fn fill(
        self,
        queue: &Commands<'_>,
        image: &Image,
        color: Uint4,
    ) -> Result<Operation<'a>> {
        let context = &queue.handle.context;
        let layout = image.layout()?;
        let sample = Image::new(context, MemFlags::READ_ONLY, layout.format, ImageShape::Line(1))?;
        let region = sample.region()?;
        let own_queue = Queue::internal(context, queue.handle.device.as_ref().ok())?;
        let kind = Kind::FillImage { color, region };
        own_queue.enqueue_operation::<()>(Operation {
            source: None,
            target: sample.as_ref(),
            kind,
        })?;
        let pixel_size = layout.pixel_size()?;
        let mut pixel = [0_u8; 16];
        own_queue.read_image(&sample, region, &mut pixel[..pixel_size])?;
        let kind = Kind::FillPixels { pixel, pixel_size, start: self.start, size: self.size };
        Ok(Operation { source: None, target: self.buffer, kind })
    }
}
