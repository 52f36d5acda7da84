//! What the tracker needs from a driver.

/// An event's status once its command has succeeded. A higher one is on the way, and a lower one is an error code.
pub(crate) const COMPLETE: i32 = 0;

/// `CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST`, for a termination whose own code is not known.
pub(crate) const TERMINATED: i32 = -14;

/// How a command or a mapping uses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Why the tracker cannot do what it was asked.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// With the status of the command that was terminated.
    Terminated(i32),
    /// With the access of the mapping that is in the way.
    Mapped(Access),
    StatusIsSet,
    Thread(std::io::Error),
}

/// The ways in which a driver departs from the specification, as far as they concern the tracker.
#[derive(Clone, Copy, Default)]
pub(crate) struct Behavior {
    /// It is called under one lock, so no call may block on a user event. Its callbacks are not used.
    pub is_serialized: bool,
    /// A flush waits for the queue's commands.
    pub flush_blocks: bool,
    /// It uses a terminated command's event until all that the command waited for has ended.
    pub uses_terminated_events: bool,
    /// It can terminate only commands of in-order queues that wait for one event. While another kind is held back,
    /// it is not told that a user event has failed. The commands behind that never run, which is as good as a
    /// termination. But their queues take no more commands, and are never released.
    pub terminates_only_chains: bool,
    /// An out-of-order queue must be finished before its release, even if its commands have ended.
    pub needs_finish_before_release: bool,
    /// A wait for an out-of-order queue can deadlock if other threads wait too.
    pub out_of_order_waits_deadlock: bool,
    /// It may report a command as pending after a later one of an in-order queue has ended.
    pub updates_status_late: bool,
}

impl Behavior {
    /// Whether the tracker must decide on each wait in the driver. Each command then has a record.
    pub(super) fn needs_records(self) -> bool {
        self.is_serialized || self.terminates_only_chains || self.out_of_order_waits_deadlock
    }
}

/// The driver of one context.
pub(crate) trait Backend: Send + Sync + Sized + 'static {
    /// Owns a reference to a queue.
    type Queue: Send + Sync;
    /// Owns a reference to an event.
    type Event: Send + Sync;
    /// The reference that an enqueue call returns, before anything owns it.
    type NewEvent;
    type Error: From<Refusal> + Clone + Send + Sync;

    fn behavior(&self) -> Behavior;

    fn own(&self, event: Self::NewEvent) -> Self::Event;

    /// The number by which the driver's callback names the event.
    fn address(event: &Self::Event) -> usize;

    fn status(&self, event: &Self::Event) -> Result<i32, Self::Error>;

    /// Flushes the event's queue, and waits. Returns [`COMPLETE`] or [`TERMINATED`].
    fn wait(&self, event: &Self::Event) -> Result<i32, Self::Error>;

    /// Asks the driver to call `Tracker::notify` once the event has this status. It may never do so.
    fn request_notification(&self, event: &Self::Event, status: i32);

    /// Enqueues a marker without a wait list.
    fn marker(&self, queue: &Self::Queue) -> Result<Self::NewEvent, Self::Error>;

    fn flush(&self, queue: &Self::Queue) -> Result<(), Self::Error>;

    fn finish(&self, queue: &Self::Queue) -> Result<(), Self::Error>;

    /// Called before a thread of ours starts.
    fn prepare_thread(&self);

    /// The error for the next command, after a failure that had no caller to go to.
    fn failure_in_drop(cause: Self::Error) -> Self::Error;
}
