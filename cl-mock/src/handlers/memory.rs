//! Memory objects and samplers. Only buffers hold data.

use std::slice;
use std::sync::Mutex;

use cl_query::{ImageFormat, MemObjectType, Status, cl_buffer_region, cl_image_format};

use crate::generated::Handlers;
use crate::objects::{Kind, Object, Outcome, Storage, Type, lock};
use crate::pointers::Raw;

pub(super) fn add(on: &mut Handlers) {
    on.clCreateBuffer = Some(|_, context, flags, size, host| {
        let (context, mut bytes) = (Type::CONTEXT.find(context)?, Vec::new());
        if size == 0 || bytes.try_reserve_exact(size).is_err() {
            return Err(Status::InvalidBufferSize);
        }
        if !host.is_null() {
            // SAFETY: a host pointer has `size` bytes.
            bytes.extend_from_slice(unsafe { slice::from_raw_parts(host.cast(), size) });
        }
        bytes.resize(size, 0);
        Ok(context.child(Kind::Mem { flags, storage: Storage::Buffer(Mutex::new(bytes)) }))
    });

    on.clCreateSubBuffer = Some(|_, buffer, flags, _, region| {
        let buffer = Type::MEM.find(buffer)?;
        let Kind::Mem { storage: Storage::Buffer(_), .. } = buffer.kind else {
            return Err(Status::InvalidMemObject);
        };
        // SAFETY: the only type of creation passes a region, if anything.
        let region = unsafe { region.cast::<cl_buffer_region>().as_ref() };
        let &cl_buffer_region { origin, size } = region.ok_or(Status::InvalidValue)?;
        with_bytes(buffer, origin, size, |_| ())?;
        Ok(buffer.child(Kind::Mem { flags, storage: Storage::SubBuffer { origin, size } }))
    });

    on.clCreateImage = Some(|driver, context, flags, format, description, _| {
        let context = driver.find(Type::CONTEXT, context, "clCreateImage", [1, 2])?;
        // SAFETY: each pointer is null, or points to its struct.
        let (format, description) = unsafe { (format.as_ref(), description.as_ref()) };
        let kind = description.ok_or(Status::InvalidImageDescriptor)?.image_type.into();
        new_image(context, flags, kind, format)
    });

    on.clCreateImage2D = Some(|_, context, flags, format, _, _, _, _| {
        // SAFETY: the pointer is null, or points to a format.
        let format = unsafe { format.as_ref() };
        new_image(Type::CONTEXT.find(context)?, flags, MemObjectType::Image2d, format)
    });

    on.clCreatePipe = Some(|driver, context, flags, packet_size, max_packets, _| {
        let context = driver.find(Type::CONTEXT, context, "clCreatePipe", [2, 0])?;
        Ok(context.child(Kind::Mem { flags, storage: Storage::Pipe { packet_size, max_packets } }))
    });

    on.clCreateSampler =
        Some(|_, context, _, _, _| Ok(Type::CONTEXT.find(context)?.child(Kind::Sampler)));

    on.clCreateSamplerWithProperties = Some(|driver, context, _| {
        let context =
            driver.find(Type::CONTEXT, context, "clCreateSamplerWithProperties", [2, 0])?;
        Ok(context.child(Kind::Sampler))
    });
}

fn new_image(
    context: &'static Object,
    flags: u64,
    kind: MemObjectType,
    format: Option<&cl_image_format>,
) -> Outcome<Raw> {
    let format = ImageFormat::from(*format.ok_or(Status::InvalidImageFormatDescriptor)?);
    Ok(context.child(Kind::Mem { flags, storage: Storage::Image { kind, format } }))
}

/// Visits a range of a buffer or a sub-buffer.
pub(super) fn with_bytes<T>(
    buffer: &Object,
    start: usize,
    size: usize,
    visit: impl FnOnce(&mut [u8]) -> T,
) -> Outcome<T> {
    let end = start.checked_add(size).ok_or(Status::InvalidValue)?;
    match (&buffer.kind, buffer.parent) {
        (Kind::Mem { storage: Storage::Buffer(bytes), .. }, _) => {
            lock(bytes).get_mut(start..end).map(visit).ok_or(Status::InvalidValue)
        }
        (Kind::Mem { storage: Storage::SubBuffer { origin, size: own }, .. }, Some(parent)) => {
            if end > *own {
                return Err(Status::InvalidValue);
            }
            with_bytes(parent, origin + start, size, visit)
        }
        _ => Err(Status::InvalidMemObject),
    }
}
