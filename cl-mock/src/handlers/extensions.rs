//! Semaphores, command buffers, and the objects of other APIs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use cl_query::{CommandType, Status};

use super::commands::Call;
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock, stop};
use crate::pointers::take_list;
use crate::work::{Step, Work};

/// It has a name only with the feature `beta`.
const COMMAND_BUFFER: CommandType = CommandType::from_raw(0x12A8);

pub(super) fn add(on: &mut Handlers) {
    on.clCreateSemaphoreWithPropertiesKHR = Some(|_, context, _| {
        Ok(Type::CONTEXT
            .find(context)?
            .child(Kind::Semaphore { is_signalled: AtomicBool::new(false) }))
    });

    commands! { on;
        clEnqueueSignalSemaphoresKHR, SemaphoreSignalKhr: (count, list, _) queue =>
            switch(queue, take_list(list, count, Type::SEMAPHORE)?, true);
        clEnqueueWaitSemaphoresKHR, SemaphoreWaitKhr: (count, list, _) queue =>
            switch(queue, take_list(list, count, Type::SEMAPHORE)?, false);
        clEnqueueAcquireGLObjects, AcquireGlObjects: (count, list) queue => hand_over(queue, take_list(list, count, Type::MEM)?);
        clEnqueueReleaseGLObjects, ReleaseGlObjects: (count, list) queue => hand_over(queue, take_list(list, count, Type::MEM)?);
        clEnqueueAcquireExternalMemObjectsKHR, AcquireExternalMemObjectsKhr: (count, list) queue =>
            hand_over(queue, take_list(list, count, Type::MEM)?);
        clEnqueueReleaseExternalMemObjectsKHR, ReleaseExternalMemObjectsKhr: (count, list) queue =>
            hand_over(queue, take_list(list, count, Type::MEM)?);
    }

    on.clCreateCommandBufferKHR = Some(|_, count, queues, _| {
        // SAFETY: `queues` has `count` handles.
        let [queue] = unsafe { take_list(queues, count, Type::QUEUE) }?[..] else {
            return Err(Status::InvalidValue);
        };
        Ok(queue.child(Kind::CommandBuffer {
            commands: Mutex::default(),
            is_final: AtomicBool::new(false),
        }))
    });

    on.clFinalizeCommandBufferKHR =
        Some(|_, buffer| match &Type::COMMAND_BUFFER.find(buffer)?.kind {
            Kind::CommandBuffer { is_final, .. } if !is_final.swap(true, Ordering::SeqCst) => {
                Ok(())
            }
            _ => Err(Status::InvalidOperation),
        });

    on.clEnqueueCommandBufferKHR = Some(|driver, _, _, buffer, count, after, event| {
        let buffer = Type::COMMAND_BUFFER.find(buffer)?;
        let replay = |_| match &buffer.kind {
            Kind::CommandBuffer { commands, is_final } if is_final.load(Ordering::SeqCst) => {
                Ok(lock(commands).concat())
            }
            _ => Err(Status::InvalidOperation),
        };
        let queue = buffer.parent.ok_or(Status::InvalidCommandQueue)?.as_ptr();
        let call = Call::new(driver, "clEnqueueCommandBufferKHR", queue, COMMAND_BUFFER);
        // SAFETY: the last arguments are those of every command.
        unsafe { call.enqueue((count, after, event), replay) }
    });
}

/// Any memory object counts as one of the other API.
fn hand_over(queue: &'static Object, objects: Vec<&'static Object>) -> Outcome<Work> {
    objects.iter().try_for_each(|object| object.check_context(queue))?;
    Ok(objects.into_iter().filter_map(Object::area).map(Step::Need).collect())
}

fn switch(
    queue: &'static Object,
    semaphores: Vec<&'static Object>,
    signals: bool,
) -> Outcome<Work> {
    for semaphore in &semaphores {
        semaphore.check_context(queue)?;
        if matches!(&semaphore.kind, Kind::Semaphore { is_signalled } if is_signalled.swap(signals, Ordering::SeqCst) == signals)
        {
            stop("a semaphore's signals and waits do not alternate");
        }
    }
    Ok(semaphores.into_iter().map(Step::TakeTurn).collect())
}
