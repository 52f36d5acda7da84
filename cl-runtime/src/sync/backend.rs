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
    /// It can terminate only commands of in-order queues, each for one cause. The others take a `detour`.
    pub terminates_only_chains: bool,
    /// It may start a command that it is terminating, if the last of the command's other events completes then.
    pub termination_races: bool,
    /// On an out-of-order queue, some commands follow the last barrier only if their wait list names it.
    pub commands_pass_barriers: bool,
    /// On an out-of-order queue, a marker or a barrier follows only its wait list, even if that is empty.
    pub markers_follow_nothing: bool,
    /// An out-of-order queue must be finished before its release, and be kept for a moment after its commands' end.
    pub needs_finish_before_release: bool,
    /// A wait for an out-of-order queue can deadlock if other threads wait too.
    pub out_of_order_waits_deadlock: bool,
    /// It may report a command as pending after a later one of an in-order queue has ended.
    pub updates_status_late: bool,
}

impl Behavior {
    pub(super) fn uses_permits(self) -> bool {
        self.terminates_only_chains || self.termination_races
    }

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

    /// Likewise, and keeps the queue alive for as long as the event.
    fn own_with_queue(&self, event: Self::NewEvent, queue: &Self::Queue) -> Self::Event;

    /// The number by which the driver's callback names the event.
    fn address(event: &Self::Event) -> usize;

    fn status(&self, event: &Self::Event) -> Result<i32, Self::Error>;

    /// Flushes the event's queue, and waits. Returns [`COMPLETE`] or [`TERMINATED`].
    fn wait(&self, event: &Self::Event) -> Result<i32, Self::Error>;

    /// Asks the driver to call `Tracker::notify` once the event has this status. It may never do so.
    fn request_notification(&self, event: &Self::Event, status: i32);

    fn marker(
        &self,
        queue: &Self::Queue,
        wait_list: &[&Self::Event],
    ) -> Result<Self::NewEvent, Self::Error>;

    fn barrier(
        &self,
        queue: &Self::Queue,
        wait_list: &[&Self::Event],
    ) -> Result<Self::NewEvent, Self::Error>;

    /// Creates an in-order queue that takes the same commands as this one.
    fn private_queue(&self, like: &Self::Queue) -> Result<Self::Queue, Self::Error>;

    /// Creates a user event in this queue's context.
    fn user_event(&self, queue: &Self::Queue) -> Result<Self::NewEvent, Self::Error>;

    fn set_status(&self, user_event: &Self::Event, status: i32) -> Result<(), Self::Error>;

    fn flush(&self, queue: &Self::Queue) -> Result<(), Self::Error>;

    fn finish(&self, queue: &Self::Queue) -> Result<(), Self::Error>;

    /// Called before a thread of ours starts.
    fn prepare_thread(&self);

    /// The error for the next command, after a failure that had no caller to go to.
    fn failure_in_drop(cause: Self::Error) -> Self::Error;
}
