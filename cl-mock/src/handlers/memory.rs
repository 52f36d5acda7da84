//! Buffers, pipes and samplers.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use cl_query::{DeviceQueries, Status, cl_buffer_region};

use crate::area::Area;
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Moment, Object, Storage, Type};
use crate::outcome::Outcome;
use crate::pointers::Raw;
use crate::script::Script;

pub(super) fn add(on: &mut Handlers) {
    on.clCreateBuffer = Some(|driver, context, flags, size, host| {
        let context = Type::CONTEXT.find(context)?;
        // SAFETY: a host pointer has `size` bytes.
        let bytes = unsafe { filled([size, 1, 1], host) }.ok_or(Status::InvalidBufferSize)?;
        let give_back = reserve(driver.script, size as u64)?;
        let buffer = context.child_object(Kind::Mem { flags, storage: Storage::Buffer(bytes) });
        buffer.add_callback(Moment::Release, Box::new(move |_| give_back()));
        Ok(buffer.as_ptr())
    });

    on.clCreateSubBuffer = Some(|_, raw, flags, _, region| {
        let parent = Type::MEM.find(raw)?;
        if parent.parent.is_some_and(|above| above.c_type() == Type::MEM) {
            return Err(Status::InvalidMemObject);
        }
        // SAFETY: the only type of creation passes a region, if anything.
        let region = unsafe { region.cast::<cl_buffer_region>().as_ref() };
        let &cl_buffer_region { origin, size } = region.ok_or(Status::InvalidValue)?;
        let storage = Storage::Buffer(buffer(parent, raw)?.range(origin, size)?);
        Ok(parent.child(Kind::Mem { flags, storage }))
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

/// Counts a buffer against the global memory of all devices together. The result undoes that.
fn reserve(script: &Script, size: u64) -> Outcome<impl Fn() + use<>> {
    static IN_USE: AtomicU64 = AtomicU64::new(0);
    let sizes =
        script.recording().devices().map(|device| device.global_mem_size().unwrap_or(u64::MAX));
    let capacity = sizes.fold(0, u64::saturating_add);
    let add = |in_use: u64| in_use.checked_add(size).filter(|total| *total <= capacity);
    IN_USE.fetch_update(SeqCst, SeqCst, add).or(Err(Status::MemObjectAllocationFailure))?;
    Ok(move || _ = IN_USE.fetch_sub(size, SeqCst))
}

/// New memory, with a copy of the host's if there is any.
///
/// # Safety
///
/// `host` is null, or has these bytes.
pub(super) unsafe fn filled(size: [usize; 3], host: Raw) -> Option<Area> {
    let area = Area::allocate(size)?;
    if !host.is_null() {
        // SAFETY: `host` is not null, so it has these bytes during the copy.
        unsafe { Area::host(host, size) }.copy_now(area);
    }
    Some(area)
}

/// The storage of a memory object that has the same context as `user`.
pub(super) fn storage(user: &'static Object, raw: Raw) -> Outcome<&'static Storage> {
    let object = Type::MEM.find(raw)?;
    object.check_context(user)?;
    if let Kind::Mem { storage, .. } = &object.kind {
        Ok(storage)
    } else {
        Err(Status::InvalidMemObject)
    }
}

pub(super) fn buffer(user: &'static Object, raw: Raw) -> Outcome<Area> {
    if let Storage::Buffer(bytes) = storage(user, raw)? {
        Ok(*bytes)
    } else {
        Err(Status::InvalidMemObject)
    }
}
