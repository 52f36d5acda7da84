//! The commands that return no event.

use std::ops::RangeBounds;

use super::image_operations::Color;
use super::launch::Launch;
use super::operation::Operation;
use super::region::{Rect, Region};
use super::work_size::WorkSize;
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::image::Image;
use crate::object::queue::Commands;
use crate::object::shared::SharedBuffer;

/// A queue's launches, copies and fills, which return `()`. Each is checked, and fails, as the same method of
/// [`Commands`] does.
///
/// On an in-order queue, the driver is asked for no event where none is needed to keep the memory safe. That saves
/// about a quarter of a launch's time on NVIDIA's driver.
///
/// ```
/// # use cl_runtime::*;
/// # let device = Selector::new().first()?;
/// # let context = Context::new([&device])?;
/// # let queue = Queue::new(&context, &device, Default::default())?;
/// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// queue.without_event().fill(&buffer, ..2, 7)?;
/// queue.without_event().copy(&buffer, ..1, &buffer, 3)?;
/// assert_eq!(queue.read_all(&buffer)?, [7, 7, 0, 7]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WithoutEvent<'a>(&'a Commands<'a>);

impl Commands<'_> {
    /// The commands that return `()` instead of an event, which is faster. They keep this wait list.
    #[inline]
    pub fn without_event(&self) -> WithoutEvent<'_> {
        WithoutEvent(self)
    }
}

impl WithoutEvent<'_> {
    /// As [`Commands::launch`].
    ///
    /// # Safety
    ///
    /// With these arguments and sizes, the kernel keeps the contract of [`Commands::launch`].
    #[inline(always)]
    pub unsafe fn launch<K: Launch, const N: usize>(
        &self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: impl Into<WorkSize<N>>,
    ) -> Result<()> {
        // SAFETY: the kernel stays inside its memory, has no data race, and has all of its arguments.
        unsafe { self.0.launch_as(kernel, arguments, size.into()) }
    }

    /// As [`Commands::fill`].
    pub fn fill<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<()> {
        self.0.fill_as(buffer, range, value)
    }

    /// As [`Commands::copy`].
    pub fn copy<T: Plain>(
        &self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy(self.0, source, range, target, offset)?)
    }

    /// As [`Commands::copy_rect`].
    pub fn copy_rect<T: Plain>(
        &self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<()> {
        self.0.copy_rect_as(source, from, target, to)
    }

    /// As [`Commands::fill_image`].
    pub fn fill_image(&self, image: &Image, region: Region, color: impl Into<Color>) -> Result<()> {
        self.0.enqueue_operation(Operation::fill_image(self.0, image, region, color.into())?)
    }

    /// As [`Commands::copy_image`].
    pub fn copy_image<const N: usize>(
        &self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy_image(self.0, source, region, target, origin)?)
    }

    /// As [`Commands::copy_buffer_to_image`].
    pub fn copy_buffer_to_image<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        offset: usize,
        image: &Image,
        region: Region,
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy_buffer_to_image(
            self.0, buffer, offset, image, region,
        )?)
    }

    /// As [`Commands::copy_image_to_buffer`].
    pub fn copy_image_to_buffer<T: Plain>(
        &self,
        image: &Image,
        region: Region,
        buffer: &Buffer<T>,
        offset: usize,
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy_image_to_buffer(
            self.0, image, region, buffer, offset,
        )?)
    }

    /// As [`Commands::fill_shared`].
    pub fn fill_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<()> {
        self.0.fill_shared_as(shared, range, value)
    }

    /// As [`Commands::copy_shared`].
    pub fn copy_shared<T: Plain>(
        &self,
        source: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        target: &SharedBuffer<T>,
        offset: usize,
    ) -> Result<()> {
        self.0.copy_shared_as(source, range, target, offset)
    }
}
