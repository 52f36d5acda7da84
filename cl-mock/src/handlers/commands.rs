//! Commands and events. A command is complete as soon as it is enqueued.

use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering};

use cl_query::{CommandExecutionStatus, CommandType, Status};

use super::memory::with_bytes;
use crate::generated::Handlers;
use crate::objects::{Kind, Object, Outcome, Type};
use crate::pointers::{Raw, store, take_list};

const SUBMITTED: i32 = CommandExecutionStatus::Submitted.raw();

pub(super) fn add(on: &mut Handlers) {
    on.clEnqueueMarker = Some(|_, queue, event| {
        // SAFETY: `event` is null or writable.
        unsafe { enqueue(queue, CommandType::Marker, (0, ptr::null(), event), |_| Ok(())) }
    });

    on.clEnqueueMarkerWithWaitList = Some(|driver, queue, count, after, event| {
        driver.find(Type::QUEUE, queue, "clEnqueueMarkerWithWaitList", [1, 2])?;
        // SAFETY: the last arguments are those of every command.
        unsafe { enqueue(queue, CommandType::Marker, (count, after, event), |_| Ok(())) }
    });

    on.clEnqueueNDRangeKernel = Some(|_, queue, kernel, _, _, _, _, count, after, event| {
        let run = |queue| Type::KERNEL.find(kernel)?.check_context(queue);
        // SAFETY: the last arguments are those of every command.
        unsafe { enqueue(queue, CommandType::NdrangeKernel, (count, after, event), run) }
    });

    on.clEnqueueCopyBuffer =
        Some(|_, queue, source, target, from, to, size, count, after, event| {
            let copy = |queue| {
                let bytes = with_bytes(buffer(queue, source)?, from, size, |bytes| bytes.to_vec())?;
                with_bytes(buffer(queue, target)?, to, size, |target| {
                    target.copy_from_slice(&bytes)
                })
            };
            // SAFETY: the last arguments are those of every command.
            unsafe { enqueue(queue, CommandType::CopyBuffer, (count, after, event), copy) }
        });

    on.clEnqueueReadBuffer = Some(|_, queue, source, _, from, size, host, count, after, event| {
        // SAFETY: `host` has `size` bytes.
        let copy = |bytes: &mut [u8]| unsafe { ptr::copy(bytes.as_ptr(), host.cast(), size) };
        let read = |queue| with_bytes(buffer(queue, source)?, from, size, copy);
        // SAFETY: the last arguments are those of every command.
        unsafe { enqueue(queue, CommandType::ReadBuffer, (count, after, event), read) }
    });

    on.clEnqueueWriteBuffer = Some(|_, queue, target, _, to, size, host, count, after, event| {
        // SAFETY: `host` has `size` bytes.
        let copy = |bytes: &mut [u8]| unsafe { ptr::copy(host.cast(), bytes.as_mut_ptr(), size) };
        let write = |queue| with_bytes(buffer(queue, target)?, to, size, copy);
        // SAFETY: the last arguments are those of every command.
        unsafe { enqueue(queue, CommandType::WriteBuffer, (count, after, event), write) }
    });

    on.clCreateUserEvent = Some(|_, context| {
        let (command, status) = (CommandType::User, AtomicI32::new(SUBMITTED));
        Ok(Type::CONTEXT.find(context)?.child(Kind::Event { command, status }))
    });

    on.clSetUserEventStatus = Some(|_, event, new| match &Type::EVENT.find(event)?.kind {
        Kind::Event { command: CommandType::User, .. } if new > 0 => Err(Status::InvalidValue),
        Kind::Event { command: CommandType::User, status } => status
            .compare_exchange(SUBMITTED, new, Ordering::SeqCst, Ordering::SeqCst)
            .map(drop)
            .map_err(|_| Status::InvalidOperation),
        _ => Err(Status::InvalidEvent),
    });

    // SAFETY: `events` has `count` handles.
    on.clWaitForEvents =
        Some(|_, count, events| unsafe { take_list(events, count, Type::EVENT) }.map(drop));
    on.clFlush = Some(|_, queue| Type::QUEUE.find(queue).map(drop));
    on.clFinish = on.clFlush;
}

fn buffer(queue: &'static Object, raw: Raw) -> Outcome<&'static Object> {
    Type::MEM.find(raw).and_then(|buffer| buffer.check_context(queue).map(|()| buffer))
}

/// # Safety
///
/// `after` is null or has `count` handles, and `event` is null or writable.
unsafe fn enqueue(
    queue: Raw,
    command: CommandType,
    (count, after, event): (u32, *const Raw, *mut Raw),
    execute: impl FnOnce(&'static Object) -> Outcome,
) -> Outcome {
    let queue = Type::QUEUE.find(queue)?;
    // SAFETY: the contract is the caller's.
    let after = unsafe { take_list(after, count, Type::EVENT) }.map_err(|status| match status {
        Status::InvalidEvent => Status::InvalidEventWaitList,
        other => other,
    })?;
    after.into_iter().try_for_each(|event| event.check_context(queue))?;
    execute(queue)?;
    if !event.is_null() {
        let status = AtomicI32::new(CommandExecutionStatus::Complete.raw());
        // SAFETY: the contract is the caller's.
        unsafe { store(event, queue.child(Kind::Event { command, status })) };
    }
    Ok(())
}
