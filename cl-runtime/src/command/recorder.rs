//! Records the commands of a command buffer.

use std::ops::RangeBounds;
use std::ptr;

use super::command_buffer::CommandBuffer;
use super::image_operations::Color;
use super::launch::{Held, Launch};
use super::operation::{Kind, Operation, dispatch};
use super::region::{Rect, Region};
use super::work_size::WorkSize;
use crate::data::plain::Plain;
use crate::error::kinds::Result;
use crate::ffi::call::call;
use crate::object::buffer::Buffer;
use crate::object::driver::Use;
use crate::object::image::Image;
use crate::object::queue::Queue;
use crate::sync::hazards::LastingUse;

/// A [`CommandBuffer`] that is being recorded. Its commands will run in order.
///
/// Each method checks its arguments, and fails, as the method of the same name in
/// [`Commands`](crate::command::Commands) does. [`CommandBuffer::record`] has an example.
#[derive(Debug)]
pub struct Recorder {
    commands: CommandBuffer,
    /// The sync point of the last command.
    last: Option<u32>,
}

impl CommandBuffer {
    /// Starts to record commands for this queue.
    ///
    #[doc = spec!(clCreateCommandBufferKHR)]
    ///
    /// # Errors
    ///
    /// It fails with an error that [`is_unsupported`](crate::Error::is_unsupported) if the device lacks the extension,
    /// or has a version of it with other functions.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(on "pocl-7.1")]
    /// use cl_runtime::ext::CommandBuffer;
    ///
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
    /// let mut recorder = CommandBuffer::record(&queue)?;
    /// recorder.fill(&buffer, ..2, 7)?.copy(&buffer, ..1, &buffer, 3)?;
    /// let commands = recorder.finish()?;
    ///
    /// // SAFETY: no launch was recorded.
    /// unsafe { queue.replay(&commands) }?;
    /// assert_eq!(queue.read_all(&buffer)?, [7, 7, 0, 7]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "clCreateCommandBufferKHR")]
    pub fn record(queue: &Queue) -> Result<Recorder> {
        Ok(Recorder { commands: Self::new(queue)?, last: None })
    }
}

/// Records a command after the last one. It needs an `unsafe` block.
macro_rules! record {
    ($recorder:ident, $function:ident($($argument:expr),*)) => {{
        let table = $recorder.commands.table;
        let (count, list) = $recorder.last.as_ref().map_or((0, ptr::null()), |last| (1, ptr::from_ref(last)));
        let mut point = 0;
        call!($recorder.commands.queue.handle.lock(); table.$function(
            $recorder.commands.as_ptr(), ptr::null_mut(), ptr::null(), $($argument,)* count, list, &raw mut point, ptr::null_mut()
        ))
        .map(|()| $recorder.last = Some(point))
    }};
}

impl Recorder {
    /// Records [`launch`](crate::command::Commands::launch), with the values that the arguments have now.
    ///
    #[doc = spec!(clCommandNDRangeKernelKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    ///
    /// # Safety
    ///
    /// Unchecked arguments must have the declared types. Every argument of an untyped `Kernel` must be set, and must
    /// outlive the command buffer.
    #[doc(alias = "clCommandNDRangeKernelKHR")]
    pub unsafe fn launch<K: Launch, const N: usize>(
        &mut self,
        kernel: &K,
        arguments: K::Arguments<'_>,
        size: impl Into<WorkSize<N>>,
    ) -> Result<&mut Self> {
        let size = size.into();
        let untyped = kernel.untyped();
        let values = kernel.check(arguments).map_err(|error| *error)?;
        let Some(size) = untyped.plan_launch(&self.commands.queue, size, K::local_bytes(values))?
        else {
            return Ok(self);
        };
        // SAFETY: the values are checked, unchecked ones have the declared types, and this is the kernel's lock.
        let turn = unsafe { kernel.set(untyped.handle.lock(), values) }.map_err(|error| *error)?;
        let recorded = size.with_pointers(|[offset, global, local]| {
            // SAFETY: the kernel is of the queue's context, and the lists have `N` entries.
            unsafe {
                record!(
                    self,
                    clCommandNDRangeKernelKHR(untyped.as_ptr(), N as u32, offset, global, local)
                )
            }
        });
        drop(turn);
        recorded.map_err(|error| {
            untyped.explain_launch(
                &self.commands.queue,
                size.any(),
                &kernel.sizes(values),
                error.into(),
            )
        })?;
        self.note_uses(kernel.uses(values).as_ref());
        self.commands.held.extend(K::held(values));
        self.commands.held.push(Held::Object(untyped.handle.owned()));
        Ok(self)
    }

    /// Records [`copy`](crate::command::Commands::copy).
    ///
    #[doc = spec!(clCommandCopyBufferKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    #[doc(alias = "clCommandCopyBufferKHR")]
    pub fn copy<T: Plain>(
        &mut self,
        source: &Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &Buffer<T>,
        offset: usize,
    ) -> Result<&mut Self> {
        self.record(Operation::copy(&self.commands.queue, source, range, target, offset)?)
    }

    /// Records [`copy_rect`](crate::command::Commands::copy_rect).
    ///
    #[doc = spec!(clCommandCopyBufferRectKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    #[doc(alias = "clCommandCopyBufferRectKHR")]
    pub fn copy_rect<T: Plain>(
        &mut self,
        source: &Buffer<T>,
        from: Rect,
        target: &Buffer<T>,
        to: Rect,
    ) -> Result<&mut Self> {
        self.record(Operation::copy_rect(&self.commands.queue, source, from, target, to)?)
    }

    /// Records [`fill`](crate::command::Commands::fill).
    ///
    #[doc = spec!(clCommandFillBufferKHR)]
    ///
    /// # Errors
    ///
    /// Unlike a queue's `fill`, this fails if the bytes of `value` are not a repetition of a pattern whose size is a
    /// power of two up to 128 bytes.
    #[doc(alias = "clCommandFillBufferKHR")]
    pub fn fill<T: Plain>(
        &mut self,
        buffer: &Buffer<T>,
        range: impl RangeBounds<usize>,
        value: T,
    ) -> Result<&mut Self> {
        self.record(Operation::fill(&self.commands.queue, buffer, range, &value)?)
    }

    /// Records [`copy_image`](crate::command::Commands::copy_image).
    ///
    #[doc = spec!(clCommandCopyImageKHR)]
    #[doc(alias = "clCommandCopyImageKHR")]
    pub fn copy_image<const N: usize>(
        &mut self,
        source: &Image,
        region: Region,
        target: &Image,
        origin: [usize; N],
    ) -> Result<&mut Self> {
        self.record(Operation::copy_image(&self.commands.queue, source, region, target, origin)?)
    }

    /// Records [`copy_buffer_to_image`](crate::command::Commands::copy_buffer_to_image).
    ///
    #[doc = spec!(clCommandCopyBufferToImageKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    #[doc(alias = "clCommandCopyBufferToImageKHR")]
    pub fn copy_buffer_to_image<T: Plain>(
        &mut self,
        buffer: &Buffer<T>,
        offset: usize,
        image: &Image,
        region: Region,
    ) -> Result<&mut Self> {
        self.record(Operation::copy_buffer_to_image(
            &self.commands.queue,
            buffer,
            offset,
            image,
            region,
        )?)
    }

    /// Records [`copy_image_to_buffer`](crate::command::Commands::copy_image_to_buffer).
    ///
    #[doc = spec!(clCommandCopyImageToBufferKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    #[doc(alias = "clCommandCopyImageToBufferKHR")]
    pub fn copy_image_to_buffer<T: Plain>(
        &mut self,
        image: &Image,
        region: Region,
        buffer: &Buffer<T>,
        offset: usize,
    ) -> Result<&mut Self> {
        self.record(Operation::copy_image_to_buffer(
            &self.commands.queue,
            image,
            region,
            buffer,
            offset,
        )?)
    }

    /// Records [`fill_image`](crate::command::Commands::fill_image).
    ///
    #[doc = spec!(clCommandFillImageKHR)]
    ///
    /// # Errors
    ///
    /// It fails as that method does, or if the driver refuses to record the command.
    #[doc(alias = "clCommandFillImageKHR")]
    pub fn fill_image(
        &mut self,
        image: &Image,
        region: Region,
        color: impl Into<Color>,
    ) -> Result<&mut Self> {
        self.record(Operation::fill_image(&self.commands.queue, image, region, color.into())?)
    }

    /// Ends the recording, and returns the command buffer.
    ///
    #[doc = spec!(clFinalizeCommandBufferKHR)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`](crate::Error::Call) if the driver refuses to finalize it.
    #[doc(alias = "clFinalizeCommandBufferKHR")]
    pub fn finish(self) -> Result<CommandBuffer> {
        let table = self.commands.table;
        // SAFETY: the command buffer is live.
        unsafe {
            call!(self.commands.queue.handle.lock(); table.clFinalizeCommandBufferKHR(self.commands.as_ptr()))
        }?;
        Ok(self.commands)
    }

    fn record(&mut self, operation: Operation<'_>) -> Result<&mut Self> {
        if operation.kind.is_empty() {
            return Ok(self);
        }
        let recorder = &mut *self;
        macro_rules! record_call {
            ($enqueuing:ident, $($call:tt)+) => {
                // SAFETY: an `Operation` is checked for the command buffer's queue, and a fill's call copies its pattern.
                unsafe { record!(recorder, $($call)+) }
            };
        }
        dispatch!(operation, record_call)
            .map_err(|error| self.commands.queue.explain_operation(operation, error.into()))?;
        self.note_uses(&operation.uses());
        let objects = operation.source.into_iter().chain([operation.target]);
        self.commands.held.extend(objects.map(|object| Held::Object(object.handle.owned())));
        Ok(self)
    }

    fn note_uses(&mut self, uses: &[Option<Use<'_>>]) {
        self.commands.uses.extend(uses.iter().flatten().copied().map(LastingUse::new));
    }
}
