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

/// A queue's launches, copies and fills, in a form that returns no event.
///
/// Each method checks its arguments, and fails, as the method of the same name in [`Commands`] does.
///
/// On an in-order queue, the driver is asked for an event only if one is needed to keep memory safe. That saves about a
/// quarter of a launch's time on NVIDIA's driver.
///
/// ```
#[doc = setup!()]
/// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
/// queue.without_event().fill(&buffer, ..2, 7)?;
/// queue.without_event().copy(&buffer, ..1, &buffer, 3)?;
/// assert_eq!(queue.read_all(&buffer)?, [7, 7, 0, 7]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WithoutEvent<'a>(&'a Commands<'a>);

/// # Commands without an event
impl Commands<'_> {
    /// Returns the commands in a faster form that yields `()` instead of an event. They keep this wait list.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// queue.without_event().fill(&buffer, .., 7)?;
    /// assert_eq!(queue.read_all(&buffer)?, [7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn without_event(&self) -> WithoutEvent<'_> {
        WithoutEvent(self)
    }
}

impl WithoutEvent<'_> {
    /// Enqueues a kernel as [`Commands::launch`] does.
    ///
    #[doc = spec!(clEnqueueNDRangeKernel)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    ///
    /// # Safety
    ///
    /// With these arguments and sizes, the kernel must meet the contract of [`Commands::launch`].
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
    /// let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, 3)?;
    /// for _ in 0..100 {
    ///     // SAFETY: each of the three work-items touches its own element.
    ///     unsafe { queue.without_event().launch(&add, (&x, 1), 3) }?;
    /// }
    /// assert_eq!(queue.read_all(&x)?, [100, 100, 100]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clEnqueueNDRangeKernel")]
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

    /// Fills a range of a buffer as [`Commands::fill`] does.
    ///
    #[doc = spec!(clEnqueueFillBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueFillBuffer")]
    pub fn fill<T: Plain>(
        &self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<()> {
        self.0.fill_as(buffer, range, value)
    }

    /// Copies a range of a buffer as [`Commands::copy`] does.
    ///
    #[doc = spec!(clEnqueueCopyBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueCopyBuffer")]
    pub fn copy<T: Plain>(
        &self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy(self.0, source, range, target, offset)?)
    }

    /// Copies a rectangle of a buffer as [`Commands::copy_rect`] does.
    ///
    #[doc = spec!(clEnqueueCopyBufferRect)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn copy_rect<T: Plain>(
        &self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<()> {
        self.0.copy_rect_as(source, from, target, to)
    }

    /// Fills a region of an image as [`Commands::fill_image`] does.
    ///
    #[doc = spec!(clEnqueueFillImage)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueFillImage")]
    pub fn fill_image(&self, image: &Image, region: Region, color: impl Into<Color>) -> Result<()> {
        self.0.enqueue_operation(Operation::fill_image(self.0, image, region, color.into())?)
    }

    /// Copies a region of an image as [`Commands::copy_image`] does.
    ///
    #[doc = spec!(clEnqueueCopyImage)]
    #[doc(alias = "clEnqueueCopyImage")]
    pub fn copy_image<const N: usize>(
        &self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<()> {
        self.0.enqueue_operation(Operation::copy_image(self.0, source, region, target, origin)?)
    }

    /// Copies pixels into an image as [`Commands::copy_buffer_to_image`] does.
    ///
    #[doc = spec!(clEnqueueCopyBufferToImage)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueCopyBufferToImage")]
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

    /// Copies pixels into a buffer as [`Commands::copy_image_to_buffer`] does.
    ///
    #[doc = spec!(clEnqueueCopyImageToBuffer)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueCopyImageToBuffer")]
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

    /// Fills a range of shared memory as [`Commands::fill_shared`] does.
    ///
    #[doc = spec!(clEnqueueSVMMemFill; usm: clEnqueueMemFillINTEL)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueSVMMemFill", alias = "clEnqueueMemFillINTEL")]
    pub fn fill_shared<T: Plain>(
        &self,
        shared: &SharedBuffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<()> {
        self.0.fill_shared_as(shared, range, value)
    }

    /// Copies a range of shared memory as [`Commands::copy_shared`] does.
    ///
    #[doc = spec!(clEnqueueSVMMemcpy; usm: clEnqueueMemcpyINTEL)]
    ///
    /// # Errors
    ///
    /// It fails as that method does.
    #[doc(alias = "clEnqueueSVMMemcpy", alias = "clEnqueueMemcpyINTEL")]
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
