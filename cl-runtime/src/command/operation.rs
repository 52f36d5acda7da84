//! Checked copies and fills, which a queue enqueues and a command buffer records.

use std::ops::RangeBounds;

use cl_query::Status;

use super::enqueue::{Blocking, Enqueue};
use super::outcome::Outcome;
use super::refusals::explain_rect;
use super::region::{ByteRect, Rect, Region};
use crate::data::plain::{Plain, bytes_of};
use crate::data::vector::Uint4;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{Supported, call};
use crate::object::buffer::Buffer;
use crate::object::driver::Use;
use crate::object::memory::Mem;
use crate::object::queue::Commands;
use crate::object::ranges::{byte_range, no_bytes};
use crate::sync::backend::Access;

/// Its objects are live and of the queue's context, and its ranges are inside them.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    /// `None` for a fill.
    pub source: Option<&'a Mem>,
    pub target: &'a Mem,
    pub kind: Kind<'a>,
}

/// Offsets and sizes of buffers are in bytes.
#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Copy { from: usize, to: usize, size: usize },
    CopyRect { from: ByteRect, to: ByteRect },
    Fill { pattern: &'a [u8], start: usize, size: usize },
    CopyImage { from: Region, to: [usize; 3] },
    BufferToImage { start: usize, region: Region },
    ImageToBuffer { region: Region, start: usize },
    FillImage { color: Uint4, region: Region },
    FillPixels { pixel: [u8; 16], pixel_size: usize, start: usize, size: usize },
}

impl Kind<'_> {
    pub(super) fn is_empty(self) -> bool {
        match self {
            Self::Copy { size, .. } | Self::Fill { size, .. } | Self::FillPixels { size, .. } => {
                size == 0
            }
            Self::CopyRect { from, .. } => from.size.contains(&0),
            Self::CopyImage { from: region, .. }
            | Self::BufferToImage { region, .. }
            | Self::ImageToBuffer { region, .. }
            | Self::FillImage { region, .. } => region.is_empty(),
        }
    }
}

/// Passes the function that enqueues an operation, the one that records it, and their common arguments to `$then`.
macro_rules! dispatch {
    ($operation:expr, $then:ident) => {{
        let Operation { source, target, kind } = $operation;
        let source = source.unwrap_or(target).raw();
        let target = target.raw();
        match kind {
            Kind::Copy { from, to, size } => {
                $then!(clEnqueueCopyBuffer, clCommandCopyBufferKHR(source, target, from, to, size))
            }
            Kind::CopyRect { from, to } => $then!(
                clEnqueueCopyBufferRect,
                clCommandCopyBufferRectKHR(
                    source,
                    target,
                    from.origin.as_ptr(),
                    to.origin.as_ptr(),
                    from.size.as_ptr(),
                    from.row_pitch,
                    from.slice_pitch,
                    to.row_pitch,
                    to.slice_pitch
                )
            ),
            Kind::Fill { pattern, start, size } => $then!(
                clEnqueueFillBuffer,
                clCommandFillBufferKHR(target, pattern.as_ptr().cast(), pattern.len(), start, size)
            ),
            Kind::CopyImage { from, to } => $then!(
                clEnqueueCopyImage,
                clCommandCopyImageKHR(
                    source,
                    target,
                    from.origin.as_ptr(),
                    to.as_ptr(),
                    from.size.as_ptr()
                )
            ),
            Kind::BufferToImage { start, region } => $then!(
                clEnqueueCopyBufferToImage,
                clCommandCopyBufferToImageKHR(
                    source,
                    target,
                    start,
                    region.origin.as_ptr(),
                    region.size.as_ptr()
                )
            ),
            Kind::ImageToBuffer { region, start } => $then!(
                clEnqueueCopyImageToBuffer,
                clCommandCopyImageToBufferKHR(
                    source,
                    target,
                    region.origin.as_ptr(),
                    region.size.as_ptr(),
                    start
                )
            ),
            Kind::FillPixels { pixel, pixel_size, start, size } => $then!(
                clEnqueueFillBuffer,
                clCommandFillBufferKHR(target, pixel.as_ptr().cast(), pixel_size, start, size)
            ),
            Kind::FillImage { color, region } => $then!(
                clEnqueueFillImage,
                clCommandFillImageKHR(
                    target,
                    color.as_ptr().cast(),
                    region.origin.as_ptr(),
                    region.size.as_ptr()
                )
            ),
        }
    }};
}

#[cfg(all(feature = "extensions", feature = "beta"))]
pub(super) use dispatch;

impl<'a> Operation<'a> {
    pub(super) fn copy<T: Plain>(
        queue: &Commands<'_>,
        source: &'a Buffer<T>,
        range: impl RangeBounds<usize>,
        target: &'a Buffer<T>,
        offset: usize,
    ) -> Result<Self> {
        let views = [queue.view_of(source)?, queue.view_of(target)?];
        let (from, size) = byte_range::<T>(range, source.len())?;
        let (to, _) = target.byte_span(offset, size / size_of::<T>())?;
        if size > 0 && views[0].overlaps_at(from..from + size, views[1], to..to + size) {
            return Err(overlapping_ranges::<T>(from, to, size));
        }
        Ok(Self::between(source, target, Kind::Copy { from, to, size }))
    }

    pub(super) fn copy_rect<T: Plain>(
        queue: &Commands<'_>,
        source: &'a Buffer<T>,
        from: Rect,
        target: &'a Buffer<T>,
        to: Rect,
    ) -> Result<Self> {
        let views = [queue.view_of(source)?, queue.view_of(target)?];
        let rects = matching::<T>([(from, source.len()), (to, target.len())])?;
        if !rects[0].size.contains(&0) && views[0].overlaps(views[1]) {
            let [mut read, mut written] = [0, 1].map(|side| {
                let row = move |start| views[side].absolute(start..start + rects[side].size[0]);
                rects[side].rows().map(row).peekable()
            });
            while let (Some(one), Some(other)) = (read.peek(), written.peek()) {
                match (one.end <= other.start, other.end <= one.start) {
                    (true, _) => read.next(),
                    (_, true) => written.next(),
                    _ => {
                        let reason =
                            format!("the source {from} and the target {to} of a copy overlap");
                        return Err(Error::rejected(Status::MemCopyOverlap, reason));
                    }
                };
            }
        }
        Ok(Self::between(source, target, Kind::CopyRect { from: rects[0], to: rects[1] }))
    }

    pub(super) fn fill<T: Plain>(
        queue: &Commands<'_>,
        buffer: &'a Buffer<T>,
        range: impl RangeBounds<usize>,
        value: &'a T,
    ) -> Result<Self> {
        queue.supports(cl_api::Function::clEnqueueFillBuffer)?;
        queue.view_of(buffer)?;
        let (start, size) = byte_range::<T>(range, buffer.len())?;
        let kind = Kind::Fill { pattern: pattern_of(value)?, start, size };
        Ok(Self { source: None, target: buffer.as_ref(), kind })
    }

    pub(super) fn between(
        source: &'a impl AsRef<Mem>,
        target: &'a impl AsRef<Mem>,
        kind: Kind<'a>,
    ) -> Self {
        Self { source: Some(source.as_ref()), target: target.as_ref(), kind }
    }

    /// The same operation, with a sub-buffer's parent in its place where drivers mishandle one.
    fn on_roots(self) -> Self {
        let (source, source_offset) = self.source.unwrap_or(self.target).root();
        let (target, target_offset) = self.target.root();
        let kind = match self.kind {
            Kind::CopyRect { mut from, mut to } => {
                from.origin[0] += source_offset;
                to.origin[0] += target_offset;
                Kind::CopyRect { from, to }
            }
            Kind::BufferToImage { start, region } => {
                Kind::BufferToImage { start: start + source_offset, region }
            }
            Kind::ImageToBuffer { region, start } => {
                Kind::ImageToBuffer { region, start: start + target_offset }
            }
            _ => return self,
        };
        Self::between(source, target, kind)
    }

    pub(super) fn uses(&self) -> [Option<Use<'a>>; 2] {
        let read = self.source.map(|source| source.state().view.used_for(Access::Read));
        [read, Some(self.target.state().view.used_for(Access::Write))]
    }
}

impl Commands<'_> {
    pub(super) fn enqueue_operation<O: Outcome>(&self, operation: Operation<'_>) -> Result<O> {
        if operation.kind.is_empty() {
            return self.do_nothing(Blocking::No);
        }
        let needs_roots = self.handle.context.quirks().copies_only_whole_buffers;
        let enqueued = self.enqueue_as(operation.uses(), |at: Enqueue| {
            // The constructors of the two fills have checked for their functions.
            let supported = Supported::BY_THE_OBJECT;
            macro_rules! enqueue {
                ($function:ident, $recording:ident($($argument:expr),*)) => {
                    // SAFETY: an `Operation` is checked for this queue, and a fill's call copies its pattern.
                    unsafe { call!(at.lock; supported => $function(at.queue, $($argument,)* at.count, at.list, at.event)) }
                };
            }
            Ok(dispatch!(if needs_roots { operation.on_roots() } else { operation }, enqueue)?)
        });
        enqueued.map_err(|error| self.explain_operation(operation, error))
    }

    #[cold]
    pub(super) fn explain_operation(&self, operation: Operation<'_>, error: Error) -> Error {
        let Operation { source, target, kind } = operation;
        let mut error = self.explain_image_command(error, source, Some(target));
        if let (Kind::CopyRect { from, to }, Some(source)) = (kind, source) {
            error = explain_rect(explain_rect(error, from, source), to, target);
        }
        self.explain_buffer_command(error, source, Some(target)).explained(|status| match (status, kind) {
            (Status::InvalidValue, Kind::CopyRect { from, to }) if source == Some(target) => Some(format!(
                "a copy inside one buffer needs matrices of one shape, but their rows have {} and {} bytes, and their slices {} and {}",
                from.row_pitch, to.row_pitch, from.slice_pitch, to.slice_pitch
            )),
            (Status::MemCopyOverlap, _) => Some("the driver refuses a copy between two buffers that share memory".to_owned()),
            _ => None,
        })
    }
}

/// Checks two rectangles, each with the length of its memory.
pub(super) fn matching<T>([first, second]: [(Rect, usize); 2]) -> Result<[ByteRect; 2]> {
    let [one, other] = [first, second].map(|(rect, len)| rect.in_bytes(size_of::<T>(), len));
    match [one?, other?] {
        [one, other] if one.size == other.size => Ok([one, other]),
        _ => Err(Error::invalid(format!(
            "the rectangles {} and {} differ in size",
            first.0, second.0
        ))),
    }
}

/// The longest pattern that OpenCL takes and whose repetition is `value`.
pub(super) fn pattern_of<T: Plain>(value: &T) -> Result<&[u8]> {
    let bytes = bytes_of(value);
    if bytes.is_empty() {
        return Err(no_bytes());
    }
    let period = 1 << bytes.len().trailing_zeros().min(7);
    if bytes.chunks(period).all(|chunk| chunk == &bytes[..period]) {
        return Ok(&bytes[..period]);
    }
    let reason =
        format!("a pattern's size must be a power of two up to 128 bytes, not {}", bytes.len());
    Err(Error::rejected(Status::InvalidValue, reason))
}

/// The arguments are in bytes.
pub(super) fn overlapping_ranges<T>(from: usize, to: usize, size: usize) -> Error {
    let [from, to] =
        [from, to].map(|start| start / size_of::<T>()..(start + size) / size_of::<T>());
    let reason = format!("the source {from:?} and the target {to:?} of a copy overlap");
    Error::rejected(Status::MemCopyOverlap, reason)
}
