//! Records the commands of a command buffer.

use std::ops::RangeBounds;
use std::ptr;

use super::CommandBuffer;
use crate::command::{
    Color, Rect, Region, WorkSize, buffer_copy, byte_range, image_copy, packed_copy, pattern_of,
    rect_copy,
};
use crate::typed::Launch;
use crate::{Buffer, Image, Mem, Plain, Result};

/// A [`CommandBuffer`] that is being recorded. Its commands run in order, and are checked as
/// [a queue's](crate::command::Commands#errors) are.
#[derive(Debug)]
pub struct Recorder {
    commands: CommandBuffer,
    /// The sync point of the last command.
    last: Option<u32>,
}

/// Records a command after the last one. It needs an `unsafe` block.
macro_rules! record {
    ($recorder:ident, $function:ident($($argument:expr),*)) => {{
        let (table, mut point) = ($recorder.commands.table, 0);
        let (count, list) = $recorder.last.as_ref().map_or((0, ptr::null()), |last| (1, ptr::from_ref(last)));
        let (commands, none) = ($recorder.commands.as_ptr(), ptr::null_mut());
        call!(table.$function(commands, none, ptr::null(), $($argument,)* count, list, &raw mut point, ptr::null_mut()))
            .map(|()| $recorder.last = Some(point))
    }};
}

impl Recorder {
    pub(super) fn of(commands: CommandBuffer) -> Self {
        Self { commands, last: None }
    }

    /// Records [`launch`](crate::command::Commands::launch), with the values that the arguments have now.
    ///
    /// # Safety
    ///
    /// Unchecked arguments have the declared types. Those of a `Kernel` are all set, and outlive the command buffer.
    pub unsafe fn launch<K: Launch, const N: usize>(
        &mut self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: impl Into<WorkSize<N>>,
    ) -> Result<&mut Self> {
        let (size, untyped) = (size.into(), kernel.untyped());
        // SAFETY: the contract is the caller's.
        let raw = unsafe { self.commands.queue.prepare(kernel, arguments, size) }?;
        let recorded = size.with_pointers(|[offset, global, local]| {
            // SAFETY: the kernel is of the queue's context, and the lists have `N` entries.
            unsafe {
                record!(self, clCommandNDRangeKernelKHR(raw, N as u32, offset, global, local))
            }
        });
        recorded.map_err(|error| {
            untyped.explain_launch(&self.commands.queue, size.in_three_dimensions(), N, error)
        })?;
        self.commands.held.extend(K::held(arguments));
        self.commands.held.push(untyped.held());
        Ok(self)
    }

    /// Records [`copy`](crate::command::Commands::copy).
    pub fn copy<T: Plain>(
        &mut self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<&mut Self> {
        let [from, to, size] = buffer_copy(&self.commands.queue, source, range, target, offset)?;
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        unsafe {
            record!(self, clCommandCopyBufferKHR(source.as_ptr(), target.as_ptr(), from, to, size))
        }?;
        Ok(self.holding([source.as_ref(), target.as_ref()]))
    }

    /// Records [`copy_rect`](crate::command::Commands::copy_rect).
    pub fn copy_rect<T: Plain>(
        &mut self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<&mut Self> {
        let [from, to] = rect_copy(&self.commands.queue, source, from, target, to)?;
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        unsafe {
            record!(
                self,
                clCommandCopyBufferRectKHR(
                    source.as_ptr(),
                    target.as_ptr(),
                    from.origin.as_ptr(),
                    to.origin.as_ptr(),
                    from.size.as_ptr(),
                    from.row_pitch,
                    from.slice_pitch,
                    to.row_pitch,
                    to.slice_pitch
                )
            )
        }?;
        Ok(self.holding([source.as_ref(), target.as_ref()]))
    }

    /// Records [`fill`](crate::command::Commands::fill).
    pub fn fill<T: Plain>(
        &mut self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<&mut Self> {
        self.commands.queue.extent_of(buffer.as_ref())?;
        let ((start, size), (pattern, period)) =
            (byte_range::<T>(range, buffer.element_count()?)?, pattern_of(&value)?);
        // SAFETY: the range is inside the buffer and a multiple of the pattern, which the call copies.
        unsafe {
            record!(self, clCommandFillBufferKHR(buffer.as_ptr(), pattern, period, start, size))
        }?;
        Ok(self.holding([buffer.as_ref()]))
    }

    /// Records [`copy_image`](crate::command::Commands::copy_image).
    pub fn copy_image<const N: usize>(
        &mut self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<&mut Self> {
        let (to, Region { origin: from, size, .. }) =
            (image_copy(&self.commands.queue, source, region, target, origin)?, region);
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        unsafe {
            record!(
                self,
                clCommandCopyImageKHR(
                    source.as_ptr(),
                    target.as_ptr(),
                    from.as_ptr(),
                    to.as_ptr(),
                    size.as_ptr()
                )
            )
        }?;
        Ok(self.holding([source.as_ref(), target.as_ref()]))
    }

    /// Records [`copy_buffer_to_image`](crate::command::Commands::copy_buffer_to_image).
    pub fn copy_buffer_to_image<T: Plain>(
        &mut self,
        buffer: &Buffer<T>,
        offset: usize,
        image: &Image,
        region: Region,
    ) -> Result<&mut Self> {
        let (start, Region { origin, size, .. }) =
            (packed_copy(&self.commands.queue, image, region, buffer, offset)?, region);
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        unsafe {
            record!(
                self,
                clCommandCopyBufferToImageKHR(
                    buffer.as_ptr(),
                    image.as_ptr(),
                    start,
                    origin.as_ptr(),
                    size.as_ptr()
                )
            )
        }?;
        Ok(self.holding([buffer.as_ref(), image.as_ref()]))
    }

    /// Records [`copy_image_to_buffer`](crate::command::Commands::copy_image_to_buffer).
    pub fn copy_image_to_buffer<T: Plain>(
        &mut self,
        image: &Image,
        region: Region,
        buffer: &Buffer<T>,
        offset: usize,
    ) -> Result<&mut Self> {
        let (start, Region { origin, size, .. }) =
            (packed_copy(&self.commands.queue, image, region, buffer, offset)?, region);
        // SAFETY: the objects are live and of one context, and the ranges are inside them.
        unsafe {
            record!(
                self,
                clCommandCopyImageToBufferKHR(
                    image.as_ptr(),
                    buffer.as_ptr(),
                    origin.as_ptr(),
                    size.as_ptr(),
                    start
                )
            )
        }?;
        Ok(self.holding([image.as_ref(), buffer.as_ref()]))
    }

    /// Records [`fill_image`](crate::command::Commands::fill_image).
    pub fn fill_image(
        &mut self,
        image: &Image,
        region: Region,
        color: impl Into<Color>,
    ) -> Result<&mut Self> {
        let (_, layout, _) = self.commands.queue.image_region(image, region)?;
        let (color, Region { origin, size, .. }) = (color.into().bits_for(layout)?, region);
        // SAFETY: the region is inside the image, and the call copies the colour, which suits the format.
        unsafe {
            record!(
                self,
                clCommandFillImageKHR(
                    image.as_ptr(),
                    color.as_ptr().cast(),
                    origin.as_ptr(),
                    size.as_ptr()
                )
            )
        }?;
        Ok(self.holding([image.as_ref()]))
    }

    /// Ends the recording.
    pub fn finish(self) -> Result<CommandBuffer> {
        let table = self.commands.table;
        // SAFETY: the command buffer is live.
        unsafe { call!(table.clFinalizeCommandBufferKHR(self.commands.as_ptr())) }
            .map(|()| self.commands)
    }

    fn holding<const N: usize>(&mut self, objects: [&Mem; N]) -> &mut Self {
        self.commands.held.extend(objects.map(|object| Box::new(object.share()) as _));
        self
    }
}
