//! How commands are enqueued and recorded, and those that move no data. A command is complete as soon as it
//! is enqueued.

use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering};

use cl_query::{CommandExecutionStatus, CommandType, Status};

use crate::area::Work;
use crate::generated::handlers::Handlers;
use crate::inspect::{LOG, Launch};
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock};
use crate::pointers::{Raw, store, take_list};

/// Adds commands. Each has its function, the version that this needs, the function that records it, its
/// type, its own parameters, and an expression that checks them and yields its [`Work`].
macro_rules! commands {
    ($on:ident; $($enqueue:ident $(since $version:tt)? $(or $record:ident)?, $type:ident: $parameters:tt $queue:ident => $work:expr;)*) => {$(
        commands!(@enqueue $on $enqueue [$($version)?] $type $parameters $queue $work);
        $(commands!(@record $on $record $parameters $queue $work);)?
    )*};
    (@enqueue $on:ident $function:ident [$($version:tt)?] $type:ident ($($parameter:pat_param),*) $queue:ident $work:expr) => {
        $on.$function = Some(|_driver, queue, $($parameter,)* count, after, event| {
            $(_driver.find(crate::objects::Type::QUEUE, queue, stringify!($function), $version)?;)?
            // SAFETY: each pointer is as the specification requires for this function.
            unsafe { super::commands::enqueue(queue, cl_query::CommandType::$type, (count, after, event), |$queue| $work) }
        });
    };
    (@record $on:ident $function:ident ($($parameter:pat_param),*) $queue:ident $work:expr) => {
        $on.$function = Some(|_, commands, _, _, $($parameter,)* count, after, point, _| {
            // SAFETY: each pointer is as the specification requires for this function.
            unsafe { super::commands::record(commands, (count, after, point), |$queue| $work) }
        });
    };
}

pub(super) fn add(on: &mut Handlers) {
    on.clEnqueueMarker = Some(|_, queue, event| {
        // SAFETY: `event` is null or writable.
        unsafe { enqueue(queue, CommandType::Marker, (0, ptr::null(), event), |_| nothing(())) }
    });

    on.clEnqueueWaitForEvents = Some(|_, queue, count, after| {
        // SAFETY: `after` has `count` handles.
        unsafe {
            enqueue(queue, CommandType::Barrier, (count, after, ptr::null_mut()), |_| nothing(()))
        }
    });

    commands! { on;
        clEnqueueMarkerWithWaitList since [1, 2], Marker: () _queue => nothing(());
        clEnqueueBarrierWithWaitList since [1, 2], Barrier: () _queue => nothing(());
        clEnqueueNDRangeKernel or clCommandNDRangeKernelKHR, NdrangeKernel: (kernel, dimensions, _, global, local) queue =>
            launch(queue, kernel, dimensions, [global, local]);
        clEnqueueMigrateMemObjects since [1, 2], MigrateMemObjects: (count, objects, _) queue =>
            nothing(take_list(objects, count, Type::MEM)?.into_iter().try_for_each(|one| one.check_context(queue))?);
    }

    on.clFlush = Some(|_, queue| Type::QUEUE.find(queue).map(drop));
    (on.clFinish, on.clEnqueueBarrier) = (on.clFlush, on.clFlush);
}

/// # Safety
///
/// The global and the local size are null, or have a number for each dimension.
unsafe fn launch(
    queue: &'static Object,
    kernel: Raw,
    dimensions: u32,
    sizes: [*const usize; 2],
) -> Outcome<Work> {
    let kernel = Type::KERNEL.find(kernel)?;
    kernel.check_context(queue)?;
    let [global, local] = sizes.map(|sizes| {
        // SAFETY: the contract is the caller's.
        (!sizes.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(sizes, dimensions as usize) }.to_vec())
    });
    let Kind::Kernel(declared) = &kernel.kind else { return Err(Status::InvalidKernel) };
    lock(&LOG).launches.push(Launch {
        kernel: declared.name.clone(),
        global: global.unwrap_or_default(),
        local,
    });
    nothing(())
}

/// The work of a command that is only checked.
pub(super) fn nothing<T>(_checked: T) -> Outcome<Work> {
    Ok(Box::new(|| ()))
}

/// # Safety
///
/// `after` is null or has `count` handles, and `event` is null or writable.
pub(super) unsafe fn enqueue(
    queue: Raw,
    command: CommandType,
    (count, after, event): (u32, *const Raw, *mut Raw),
    check: impl FnOnce(&'static Object) -> Outcome<Work>,
) -> Outcome {
    let queue = Type::QUEUE.find(queue)?;
    // SAFETY: the contract is the caller's.
    let after = unsafe { take_list(after, count, Type::EVENT) }.map_err(|status| match status {
        Status::InvalidEvent => Status::InvalidEventWaitList,
        other => other,
    })?;
    after.into_iter().try_for_each(|event| event.check_context(queue))?;
    check(queue)?();
    if !event.is_null() {
        let status = AtomicI32::new(CommandExecutionStatus::Complete.raw());
        // SAFETY: the contract is the caller's.
        unsafe { store(event, queue.child(Kind::Event { command, status })) };
    }
    Ok(())
}

/// A command's sync point is its index.
///
/// # Safety
///
/// `after` has `count` numbers, and `point` is null or writable.
pub(super) unsafe fn record(
    buffer: Raw,
    (count, after, point): (u32, *const u32, *mut u32),
    check: impl FnOnce(&'static Object) -> Outcome<Work>,
) -> Outcome {
    let buffer = Type::COMMAND_BUFFER.find(buffer)?;
    let Kind::CommandBuffer { commands, is_final } = &buffer.kind else {
        return Err(Status::InvalidValue);
    };
    let (work, mut commands) = (check(buffer)?, lock(commands));
    // SAFETY: the contract is the caller's.
    let is_earlier = |index: usize| unsafe { *after.add(index) } < commands.len() as u32;
    if is_final.load(Ordering::SeqCst)
        || after.is_null() != (count == 0)
        || !(0..count as usize).all(is_earlier)
    {
        return Err(Status::InvalidOperation);
    }
    // SAFETY: the contract is the caller's.
    unsafe { store(point, commands.len() as u32) };
    commands.push(work);
    Ok(())
}
