//! Reads, writes, copies and fills of buffers and images.

use cl_query::Status;

use super::images::{self, pixels};
use super::memory::buffer;
use crate::area::Area;
use crate::generated::handlers::Handlers;
use crate::outcome::Outcome;
use crate::pointers::{take_pattern, take_three};
use crate::work::Work;

pub(super) fn add(on: &mut Handlers) {
    commands! { on;
        clEnqueueReadBuffer, ReadBuffer: (source, blocking, from, size, data) queue blocks if blocking =>
            buffer(queue, source)?.range(from, size)?.copy_to(host(data)?.range(0, size)?);
        clEnqueueWriteBuffer, WriteBuffer: (target, blocking, to, size, data) queue blocks if blocking =>
            host(data)?.range(0, size)?.copy_to(buffer(queue, target)?.range(to, size)?);
        clEnqueueCopyBuffer or clCommandCopyBufferKHR, CopyBuffer: (source, target, from, to, size) queue =>
            buffer(queue, source)?.range(from, size)?.copy_to(buffer(queue, target)?.range(to, size)?);
        clEnqueueFillBuffer since [1, 2] or clCommandFillBufferKHR, FillBuffer: (target, pattern, period, to, size) queue =>
            buffer(queue, target)?.range(to, size)?.fill(take_pattern(pattern, period)?);

        clEnqueueReadBufferRect, ReadBufferRect: (source, blocking, from, to, size, row, slice, to_row, to_slice, data) queue blocks if blocking =>
            copy_rect(size, (buffer(queue, source)?, from, [row, slice]), (host(data)?, to, [to_row, to_slice]));
        clEnqueueWriteBufferRect, WriteBufferRect: (target, blocking, to, from, size, to_row, to_slice, row, slice, data) queue blocks if blocking =>
            copy_rect(size, (host(data)?, from, [row, slice]), (buffer(queue, target)?, to, [to_row, to_slice]));
        clEnqueueCopyBufferRect or clCommandCopyBufferRectKHR, CopyBufferRect:
            (source, target, from, to, size, row, slice, to_row, to_slice) queue =>
            copy_rect(size, (buffer(queue, source)?, from, [row, slice]), (buffer(queue, target)?, to, [to_row, to_slice]));

        clEnqueueReadImage, ReadImage: (image, blocking, from, size, row, slice, data) queue blocks if blocking =>
            pixels(queue, image, from, size).and_then(|own| own.copy_to(host(data)?.rect([0; 3], own.size, images::host_pitches(queue, image, [row, slice])?)?));
        clEnqueueWriteImage, WriteImage: (image, blocking, to, size, row, slice, data) queue blocks if blocking =>
            pixels(queue, image, to, size).and_then(|own| host(data)?.rect([0; 3], own.size, images::host_pitches(queue, image, [row, slice])?)?.copy_to(own));
        clEnqueueCopyImage or clCommandCopyImageKHR, CopyImage: (source, target, from, to, size) queue =>
            pixels(queue, source, from, size)?.copy_to(pixels(queue, target, to, size)?);
        clEnqueueCopyImageToBuffer or clCommandCopyImageToBufferKHR, CopyImageToBuffer: (image, target, from, size, to) queue =>
            pixels(queue, image, from, size).and_then(|own| own.copy_to(buffer(queue, target)?.rect([to, 0, 0], own.size, [0; 2])?));
        clEnqueueCopyBufferToImage or clCommandCopyBufferToImageKHR, CopyBufferToImage: (source, image, from, to, size) queue =>
            pixels(queue, image, to, size).and_then(|own| buffer(queue, source)?.rect([from, 0, 0], own.size, [0; 2])?.copy_to(own));
        clEnqueueFillImage since [1, 2] or clCommandFillImageKHR, FillImage: (image, color, to, size) queue =>
            images::fill(queue, image, color, pixels(queue, image, to, size)?);
    }
}

/// All that may follow a pointer of the host's.
///
/// # Safety
///
/// `data` is null, or has the bytes that the area is narrowed to.
pub(super) unsafe fn host(data: *const std::ffi::c_void) -> Outcome<Area> {
    // SAFETY: the pointer has the bytes that the area is narrowed to, and no others are used.
    (!data.is_null())
        .then(|| unsafe { Area::host(data, [usize::MAX - data.addr(), 1, 1]) })
        .ok_or(Status::InvalidValue)
}

/// Memory, an origin in it, and its pitches.
type Side = (Area, *const usize, [usize; 2]);

/// # Safety
///
/// Each pointer is null, or has three numbers.
unsafe fn copy_rect(size: *const usize, source: Side, target: Side) -> Outcome<Work> {
    // SAFETY: `origin` and `size` are null or have three numbers.
    let rect = |(area, origin, pitches): Side| unsafe {
        area.rect(take_three(origin)?, take_three(size)?, pitches)
    };
    rect(source)?.copy_to(rect(target)?)
}
