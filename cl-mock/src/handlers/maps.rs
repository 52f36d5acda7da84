//! Mappings. Each is a copy, as on a discrete GPU, and those of images have gaps between their rows.

use std::collections::BTreeMap;
use std::sync::Mutex;

use cl_query::{CommandType, MapFlags, MemObjectType, Status};

use super::commands::Call;
use super::images::pixels;
use super::memory::{buffer, storage};
use crate::area::Area;
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Storage, Type};
use crate::outcome::{Outcome, lock};
use crate::pointers::{Raw, store};
use crate::work::{Mapping, Step, Work};

const ROW_ALIGNMENT: usize = 64;

/// By the host's address.
static MAPPINGS: Mutex<BTreeMap<usize, &'static Object>> = Mutex::new(BTreeMap::new());

pub(super) fn add(on: &mut Handlers) {
    on.clEnqueueMapBuffer =
        Some(|driver, queue, object, blocking, flags, start, size, count, after, event| {
            let source = buffer(Type::QUEUE.find(queue)?, object)?.range(start, size)?;
            let mapping = with_copy(source, flags)?;
            let call = Call::new(driver, "clEnqueueMapBuffer", queue, CommandType::MapBuffer);
            // SAFETY: the last arguments are those of every command.
            unsafe {
                call.blocking(blocking).enqueue((count, after, event), |_| map(object, mapping))
            }?;
            Ok(mapping.copy.as_ptr())
        });

    on.clEnqueueMapImage = Some(
        |driver, queue, image, blocking, flags, origin, size, row, slice, count, after, event| {
            let user = Type::QUEUE.find(queue)?;
            // SAFETY: the lists have three numbers.
            let mapping = with_copy(unsafe { pixels(user, image, origin, size) }?, flags)?;
            let call = Call::new(driver, "clEnqueueMapImage", queue, CommandType::MapImage);
            // SAFETY: the last arguments are those of every command.
            unsafe {
                call.blocking(blocking).enqueue((count, after, event), |_| map(image, mapping))
            }?;
            let is_line_array = matches!(
                storage(user, image)?,
                Storage::Image { kind: MemObjectType::Image1dArray, .. }
            );
            // SAFETY: the pointers to the pitches are null or writable.
            unsafe {
                store(row, mapping.copy.pitches[0]);
                store(slice, mapping.copy.pitches[usize::from(!is_line_array)]);
            }
            Ok(mapping.copy.as_ptr())
        },
    );

    commands! { on;
        clEnqueueUnmapMemObject, UnmapMemObject: (object, pointer) queue => unmap(queue, object, pointer);
    }
}

pub(super) fn in_place(source: Area, flags: u64) -> Mapping {
    Mapping { source, copy: source, is_written: flags != MapFlags::READ.raw() }
}

fn with_copy(source: Area, flags: u64) -> Outcome<Mapping> {
    let [bytes, rows, slices] = source.size;
    let padded = Area::allocate([bytes.next_multiple_of(ROW_ALIGNMENT), rows, slices]);
    let copy = padded.ok_or(Status::MapFailure)?.part([0; 3], source.size)?;
    Ok(Mapping { copy, ..in_place(source, flags) })
}

fn map(object: Raw, mapping: Mapping) -> Outcome<Work> {
    let counted = Type::MEM.find(object)?.child_object(Kind::Mapping);
    lock(&MAPPINGS).insert(mapping.copy.as_ptr::<u8>().addr(), counted);
    Ok(vec![Step::Map(mapping, Some(counted))])
}

fn unmap(queue: &'static Object, object: Raw, pointer: Raw) -> Outcome<Work> {
    storage(queue, object)?;
    let mapping = lock(&MAPPINGS).get(&pointer.addr()).copied();
    let mapping = mapping.filter(|mapping| mapping.parent.map(Object::as_ptr) == Some(object));
    Type::MAPPING.find(mapping.ok_or(Status::InvalidValue)?.as_ptr())?.release();
    Ok(vec![Step::Unmap(pointer.addr())])
}
