//! Mappings. Each is a copy, as on a discrete GPU, and those of images have gaps between their rows.

use cl_query::{CommandType, MapFlags, MemObjectType, Status};

use super::commands::{enqueue, nothing};
use super::images::pixels;
use super::memory::{buffer, storage};
use crate::area::{Area, Work};
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Storage, Type, search};
use crate::outcome::Outcome;
use crate::pointers::{Raw, store};

const ROW_ALIGNMENT: usize = 64;

pub(super) fn add(on: &mut Handlers) {
    on.clEnqueueMapBuffer = Some(|_, queue, object, _, flags, start, size, count, after, event| {
        let source = buffer(Type::QUEUE.find(queue)?, object)?.range(start, size)?;
        // SAFETY: the last arguments are those of every command.
        unsafe { enqueue(queue, CommandType::MapBuffer, (count, after, event), nothing) }?;
        map(object, source, flags).map(Area::as_ptr)
    });

    on.clEnqueueMapImage = Some(
        |_, queue, image, _, flags, origin, size, row_pitch, slice_pitch, count, after, event| {
            let user = Type::QUEUE.find(queue)?;
            // SAFETY: the lists have three numbers, and the last arguments are those of every command.
            let source = unsafe {
                let source = pixels(user, image, origin, size)?;
                enqueue(queue, CommandType::MapImage, (count, after, event), nothing)
                    .map(|()| source)
            }?;
            let copy = map(image, source, flags)?;
            let is_line_array = matches!(
                storage(user, image)?,
                Storage::Image { kind: MemObjectType::Image1dArray, .. }
            );
            // SAFETY: the pointers are null or writable.
            unsafe {
                store(row_pitch, copy.pitches[0]);
                store(slice_pitch, copy.pitches[usize::from(!is_line_array)]);
            }
            Ok(copy.as_ptr())
        },
    );

    commands! { on;
        clEnqueueUnmapMemObject, UnmapMemObject: (object, pointer) queue => unmap(queue, object, pointer);
    }
}

fn map(object: Raw, source: Area, flags: u64) -> Outcome<Area> {
    let [bytes, rows, slices] = source.size;
    let padded = Area::allocate([bytes.next_multiple_of(ROW_ALIGNMENT), rows, slices]);
    let copy = padded.ok_or(Status::MapFailure)?.part([0; 3], source.size)?;
    source.copy_to(copy)?();
    let is_written = flags != MapFlags::READ.raw();
    Type::MEM.find(object)?.child(Kind::Mapping { copy, source, is_written });
    Ok(copy)
}

/// Afterwards the copy holds junk, so that a use of it shows.
fn unmap(queue: &'static Object, object: Raw, pointer: Raw) -> Outcome<Work> {
    storage(queue, object)?;
    let is_it = |one: &Object| {
        matches!(one.kind, Kind::Mapping { copy, .. } if copy.as_ptr() == pointer)
            && one.parent.map(Object::as_ptr) == Some(object)
    };
    let mapping = Type::MAPPING.find(search(is_it).ok_or(Status::InvalidValue)?.as_ptr())?;
    if let Kind::Mapping { copy, source, is_written } = mapping.kind {
        if is_written {
            copy.copy_to(source)?();
        }
        copy.fill(vec![0xDD])?();
    }
    mapping.release();
    nothing(())
}
