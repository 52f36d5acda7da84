//! How time and memory grow with ten times the job, through raw C and through us: `scaling [SELECTOR]`.

use std::collections::VecDeque;
use std::error::Error;
use std::ffi::c_void;
use std::pin::Pin;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Wake, Waker};
use std::time::{Duration, Instant};

use cl_api::*;
use cl_runtime::prelude::*;
use cl_runtime::{
    Buffer, CommandExecutionStatus, CommandQueueProperties, Context, MemFlags, Queue, Selector,
    UserEvent,
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Job = fn(&Objects, usize) -> Result;

const ROUNDS: usize = 9;
/// No round starts after this. Raw C takes seconds where a driver's time is quadratic.
const MOST_TIME: Duration = Duration::from_secs(10);
const COMPLETE: CommandExecutionStatus = CommandExecutionStatus::Complete;

struct Objects {
    context: Context,
    queue: Queue,
    out_of_order: Queue,
    buffer: Buffer<u32>,
}

static CALLBACKS: AtomicUsize = AtomicUsize::new(0);

extern "system" fn count_raw(_: cl_event, _: cl_int, _: *mut c_void) {
    CALLBACKS.fetch_add(1, Ordering::Relaxed);
}

fn count(_: cl_runtime::Result<()>) {
    CALLBACKS.fetch_add(1, Ordering::Relaxed);
}

fn wait_for_callbacks(expected: usize) -> Result {
    while CALLBACKS.compare_exchange(expected, 0, Ordering::Relaxed, Ordering::Relaxed).is_err() {
        std::thread::sleep(Duration::from_micros(50));
    }
    Ok(())
}

fn user_events(objects: &Objects, len: usize) -> Result {
    let gates = (0..len).map(|_| UserEvent::new(&objects.context));
    let gates = gates.collect::<cl_runtime::Result<Vec<_>>>()?;
    gates.iter().try_for_each(|gate| gate.on_status(COMPLETE, count))?;
    gates.iter().try_for_each(UserEvent::set_complete)?;
    wait_for_callbacks(len)
}

fn raw_user_events(objects: &Objects, len: usize) -> Result {
    // SAFETY: the context is live, and each event is used only before its one release.
    unsafe {
        let gates = Vec::from_iter(
            (0..len).map(|_| clCreateUserEvent(objects.context.as_ptr(), null_mut())),
        );
        gates.iter().for_each(|gate| {
            _ = clSetEventCallback(*gate, CL_COMPLETE, Some(count_raw), null_mut())
        });
        gates.iter().for_each(|gate| _ = clSetUserEventStatus(*gate, CL_COMPLETE));
        wait_for_callbacks(len).map(|()| gates.iter().for_each(|gate| _ = clReleaseEvent(*gate)))
    }
}

/// # Safety
///
/// The events are live and of the objects' context.
unsafe fn raw_fill(objects: &Objects, queue: &Queue, after: &[cl_event]) -> cl_event {
    let list = after.first().map_or(null(), std::ptr::from_ref);
    let pattern = std::ptr::from_ref(&1_u32).cast();
    let mut event = null_mut();
    // SAFETY: the objects and the events are live, and the buffer has four bytes.
    let status = unsafe {
        clEnqueueFillBuffer(
            queue.as_ptr(),
            objects.buffer.as_ptr(),
            pattern,
            4,
            0,
            4,
            after.len() as u32,
            list,
            &raw mut event,
        )
    };
    assert_eq!(status, 0);
    event
}

fn callbacks(objects: &Objects, len: usize) -> Result {
    let gate = UserEvent::new(&objects.context)?;
    objects.queue.after([&*gate]).fill(&objects.buffer, .., 1)?;
    for _ in 0..len {
        objects.queue.fill(&objects.buffer, .., 1)?.on_status(COMPLETE, count)?;
    }
    gate.set_complete()?;
    wait_for_callbacks(len)
}

fn raw_callbacks(objects: &Objects, len: usize) -> Result {
    // SAFETY: the objects are live, and each event is used only before its one release.
    unsafe {
        let gate = clCreateUserEvent(objects.context.as_ptr(), null_mut());
        let mut events = vec![gate, raw_fill(objects, &objects.queue, &[gate])];
        for _ in 0..len {
            let event = raw_fill(objects, &objects.queue, &[]);
            clSetEventCallback(event, CL_COMPLETE, Some(count_raw), null_mut());
            events.push(event);
        }
        clSetUserEventStatus(gate, CL_COMPLETE);
        clFlush(objects.queue.as_ptr());
        wait_for_callbacks(len).map(|()| events.iter().for_each(|event| _ = clReleaseEvent(*event)))
    }
}

fn wakers(objects: &Objects, len: usize) -> Result {
    struct Task;
    impl Wake for Task {
        fn wake(self: Arc<Self>) {}
    }
    let gate = UserEvent::new(&objects.context)?;
    let pending = objects.queue.after([&*gate]).fill(&objects.buffer, .., 1)?;
    let mut futures = vec![pending; len];
    for future in &mut futures {
        let waker = Waker::from(Arc::new(Task));
        assert!(Pin::new(future).poll(&mut std::task::Context::from_waker(&waker)).is_pending());
    }
    drop(futures);
    Ok(gate.set_complete().and_then(|()| objects.queue.finish())?)
}

/// C has no way to cancel a callback, so these run.
fn raw_wakers(objects: &Objects, len: usize) -> Result {
    // SAFETY: the objects are live, and each event is used only before its one release.
    unsafe {
        let gate = clCreateUserEvent(objects.context.as_ptr(), null_mut());
        let pending = raw_fill(objects, &objects.queue, &[gate]);
        (0..len).for_each(|_| {
            _ = clSetEventCallback(pending, CL_COMPLETE, Some(count_raw), null_mut())
        });
        clSetUserEventStatus(gate, CL_COMPLETE);
        clFinish(objects.queue.as_ptr());
        wait_for_callbacks(len).map(|()| _ = [gate, pending].map(|event| clReleaseEvent(event)))
    }
}

fn pending_commands(Objects { out_of_order, buffer, .. }: &Objects, len: usize) -> Result {
    (0..len).try_for_each(|_| out_of_order.fill(buffer, .., 1).map(drop))?;
    Ok(out_of_order.map(buffer, ..)?.unmap()?)
}

fn raw_pending_commands(objects: &Objects, len: usize) -> Result {
    let queue = objects.out_of_order.as_ptr();
    let buffer = objects.buffer.as_ptr();
    // SAFETY: the objects are live, each event is released once, and the mapping is not used.
    unsafe {
        (0..len).for_each(|_| _ = clReleaseEvent(raw_fill(objects, &objects.out_of_order, &[])));
        clFinish(queue);
        let mapped = clEnqueueMapBuffer(
            queue,
            buffer,
            CL_TRUE,
            CL_MAP_READ,
            0,
            4,
            0,
            null(),
            null_mut(),
            null_mut(),
        );
        clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null(), null_mut());
        assert_eq!(clFinish(queue), 0);
    }
    Ok(())
}

/// The median times of the job and of ten times the job, and their ratio.
fn growth(objects: &Objects, job: Job, len: usize) -> Result<String> {
    let mut millis = [Vec::new(), Vec::new()];
    let first_start = Instant::now();
    while millis[0].len() < ROUNDS && first_start.elapsed() < MOST_TIME {
        for (millis, len) in millis.iter_mut().zip([len, 10 * len]) {
            let start = Instant::now();
            job(objects, len)?;
            millis.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [small, large] = millis.map(|mut millis| {
        millis.sort_by(f64::total_cmp);
        millis[millis.len() / 2]
    });
    Ok(format!("{small:.1} ms, {large:.0} ms: {:.1}", large / small))
}

/// The resident memory in MiB after so many frames of 4 MiB. Each is enqueued before the last one may run.
fn pipeline(Objects { context, queue, .. }: &Objects, frames: u32) -> Result<f64> {
    let mut in_flight = VecDeque::new();
    for frame in 0..frames {
        let gate = UserEvent::new(context)?;
        let buffer = Buffer::zeroed(context, MemFlags::READ_WRITE, 1 << 20)?;
        in_flight.push_back((queue.after([&*gate]).fill(&buffer, .., frame)?, gate));
        if let Some((filled, gate)) = (frame > 0).then(|| in_flight.pop_front()).flatten() {
            gate.set_complete().and_then(|()| filled.wait())?;
        }
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    in_flight.iter().try_for_each(|(_, gate)| gate.set_complete())?;
    let resident = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1);
    Ok(resident.ok_or("the system does not state VmRSS")?.parse::<f64>()? / 1024.0)
}

fn main() -> Result {
    let device = std::env::args().nth(1).unwrap_or_default().parse::<Selector>()?.first()?;
    let context = Context::new([&device])?;
    let out_of_order = CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let objects = Objects {
        queue: Queue::new(&context, &device, Default::default())?,
        out_of_order: Queue::new(&context, &device, out_of_order)?,
        buffer: Buffer::zeroed(&context, MemFlags::READ_WRITE, 1)?,
        context,
    };
    println!("{}\n", device.display_name()?);
    let [short, long] = [pipeline(&objects, 300)?, pipeline(&objects, 3000)?];
    println!(
        "The pipeline has {short:.0} MiB after 300 frames, and {long:.0} MiB after 3,000 more.\n"
    );
    println!("| Job | Size | Raw C | Ours |\n|---|---|---|---|");
    let jobs: [(&str, usize, Job, Job); 4] = [
        ("User events, each with a callback", 2000, raw_user_events, user_events),
        ("Commands with callbacks behind one user event", 2000, raw_callbacks, callbacks),
        ("Tasks that poll one event, and are cancelled", 4000, raw_wakers, wakers),
        (
            "Fills on an out-of-order queue, then a map",
            10_000,
            raw_pending_commands,
            pending_commands,
        ),
    ];
    for (title, len, raw, ours) in jobs {
        println!(
            "| {title} | {len} | {} | {} |",
            growth(&objects, raw, len)?,
            growth(&objects, ours, len)?
        );
    }
    Ok(())
}
