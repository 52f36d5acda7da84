//! How commands are enqueued and recorded, and those that move no data.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;

use cl_query::{CommandExecutionStatus, CommandType, Status};

use crate::driver::Driver;
use crate::execution::{Command, Ordering};
use crate::generated::handlers::Handlers;
use crate::inspect::{LOG, Launch};
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock};
use crate::pointers::{Raw, store, take_list};
use crate::work::{Step, Work};

/// Adds commands. Each has its function, the version that this needs, the function that records it, its
/// type, its own parameters, the one among them that makes it block, and an expression that checks them and
/// yields its [`Work`].
macro_rules! commands {
    ($on:ident; $(
        $enqueue:ident $(since $version:tt)? $(or $record:ident)?, $type:ident:
        $parameters:tt $queue:ident $(blocks if $blocks:ident)? => $work:expr;
    )*) => {$(
        commands!(@enqueue $on $enqueue [$($version)?] $type $parameters $queue [$($blocks)?] $work);
        $(commands!(@record $on $record $parameters $queue $work);)?
    )*};
    (@enqueue $on:ident $function:ident [$($version:tt)?] $type:ident ($($parameter:pat_param),*) $queue:ident [$($blocks:ident)?] $work:expr) => {
        $on.$function = Some(|driver, queue, $($parameter,)* count, after, event| {
            $(driver.find(crate::objects::Type::QUEUE, queue, stringify!($function), $version)?;)?
            let call = super::commands::Call::new(driver, stringify!($function), queue, cl_query::CommandType::$type);
            // SAFETY: each pointer is as the specification requires for this function.
            unsafe { call$(.blocking($blocks))?.enqueue((count, after, event), |$queue| $work) }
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
    on.clEnqueueMarker = Some(|driver, queue, event| {
        let call = Call::new(driver, "clEnqueueMarker", queue, CommandType::Marker);
        // SAFETY: `event` is null or writable.
        unsafe { call.enqueue((0, ptr::null(), event), nothing) }
    });

    on.clEnqueueBarrier = Some(|driver, queue| {
        let call = Call::new(driver, "clEnqueueBarrier", queue, CommandType::Barrier);
        // SAFETY: the pointers are null.
        unsafe { call.enqueue((0, ptr::null(), ptr::null_mut()), nothing) }
    });

    on.clEnqueueWaitForEvents = Some(|driver, queue, count, after| {
        let call = Call::new(driver, "clEnqueueWaitForEvents", queue, CommandType::Barrier);
        // SAFETY: `after` has `count` handles.
        unsafe { call.enqueue((count, after, ptr::null_mut()), nothing) }
    });

    commands! { on;
        clEnqueueMarkerWithWaitList since [1, 2], Marker: () _queue => nothing(());
        clEnqueueBarrierWithWaitList since [1, 2], Barrier: () _queue => nothing(());
        clEnqueueNDRangeKernel or clCommandNDRangeKernelKHR, NdrangeKernel: (kernel, dimensions, _, global, local) queue =>
            launch(queue, kernel, dimensions, [global, local]);
        clEnqueueMigrateMemObjects since [1, 2], MigrateMemObjects: (count, objects, _) queue =>
            nothing(take_list(objects, count, Type::MEM)?.into_iter().try_for_each(|one| one.check_context(queue))?);
    }

    on.clFlush = Some(|driver, queue| Type::QUEUE.find(queue).map(|it| driver.executor.flush(it)));
    on.clFinish =
        Some(|driver, queue| Type::QUEUE.find(queue).map(|it| driver.executor.finish(it)));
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
        // SAFETY: a list that is not null has a number for each dimension.
        (!sizes.is_null())
            .then(|| unsafe { std::slice::from_raw_parts(sizes, dimensions as usize) }.to_vec())
    });
    let Kind::Kernel(declared, memory) = &kernel.kind else { return Err(Status::InvalidKernel) };
    lock(&LOG).launches.push(Launch {
        kernel: declared.name.clone(),
        global: global.unwrap_or_default(),
        local,
    });
    Ok(lock(memory).values().copied().map(Step::Need).collect())
}

/// The work of a command that is only checked.
pub(super) fn nothing<T>(_checked: T) -> Outcome<Work> {
    Ok(Work::new())
}

/// A call that enqueues a command.
pub(super) struct Call {
    driver: &'static Driver,
    function: &'static str,
    queue: Raw,
    command: CommandType,
    blocks: bool,
}

impl Call {
    pub(super) fn new(
        driver: &'static Driver,
        function: &'static str,
        queue: Raw,
        command: CommandType,
    ) -> Self {
        Self { driver, function, queue, command, blocks: false }
    }

    pub(super) fn blocking(self, flag: u32) -> Self {
        Self { blocks: flag != 0, ..self }
    }

    /// # Safety
    ///
    /// `after` is null or has `count` handles, and `event_ret` is null or writable.
    pub(super) unsafe fn enqueue(
        self,
        (count, after, event_ret): (u32, *const Raw, *mut Raw),
        check: impl FnOnce(&'static Object) -> Outcome<Work>,
    ) -> Outcome {
        let Self { driver, function, queue, command, blocks } = self;
        let queue = Type::QUEUE.find(queue)?;
        // SAFETY: `after` is null or has `count` handles.
        let after = unsafe { take_list(after, count, Type::EVENT) };
        let after = after.map_err(|status| match status {
            Status::InvalidEvent => Status::InvalidEventWaitList,
            other => other,
        })?;
        after.iter().try_for_each(|event| event.check_context(queue))?;
        let work = check(queue)?;
        let blocks_later = command == CommandType::Barrier;
        let follows_earlier = after.is_empty() && (blocks_later || command == CommandType::Marker);
        let ordering = Ordering { follows_earlier, blocks_later };
        let event = queue.child_object(Kind::event(command, CommandExecutionStatus::Queued));
        driver.executor.enqueue(Command { function, queue, event, ordering, work }, &after);
        let outcome = if blocks { driver.executor.wait(&[event]) } else { Ok(()) };
        if outcome.is_err() || event_ret.is_null() {
            event.release();
        } else {
            // SAFETY: `event_ret` is not null, so it is writable.
            unsafe { store(event_ret, event.as_ptr()) };
        }
        outcome
    }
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
    let work = check(buffer)?;
    let mut commands = lock(commands);
    // SAFETY: the index is below `count`, and a null list with a count is refused first.
    let is_earlier = |index: usize| unsafe { *after.add(index) } < commands.len() as u32;
    if is_final.load(SeqCst)
        || after.is_null() != (count == 0)
        || !(0..count as usize).all(is_earlier)
    {
        return Err(Status::InvalidOperation);
    }
    // SAFETY: `point` is null or writable.
    unsafe { store(point, commands.len() as u32) };
    commands.push(work);
    Ok(())
}
