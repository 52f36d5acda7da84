//! Enqueues commands, and notes what they use.

use std::sync::Arc;

use super::backend::Backend;
use super::hazards::{Use, View};
use super::sequence::{Contention, Ordering, Position, Record, Sequence};
use super::tracker::Tracker;

/// What the enqueue call may assume.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conditions {
    /// No lock is held and no user event is in the way, so the call may block.
    Unrecorded,
    /// Likewise, and the request is simple.
    Simple,
    Runnable,
    HeldBack,
}

/// What the driver returns for a command without a record: its event, or nothing.
pub(crate) trait MaybeEvent<B: Backend>: Sized {
    fn into_event(self) -> Result<B::NewEvent, Self>;
}

impl<B: Backend> MaybeEvent<B> for () {
    fn into_event(self) -> Result<B::NewEvent, Self> {
        Err(())
    }
}

/// A command that has been enqueued.
pub(crate) enum Submitted<B: Backend, E = <B as Backend>::NewEvent> {
    /// With the position that the event covers.
    Unrecorded(E, Position),
    Recorded(Arc<Record<B>>),
    /// It has been waited for.
    Complete(E),
}

impl<B: Backend, E> Submitted<B, E> {
    /// Copies what a function has returned in memory. Else the compiler puts the fast path's result there too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn in_registers(self) -> Result<Self, B::Error> {
        match self {
            Self::Unrecorded(event, covers) => Ok(Self::Unrecorded(event, covers)),
            Self::Recorded(record) => Ok(Self::Recorded(record)),
            Self::Complete(event) => Ok(Self::Complete(event)),
        }
    }
}

/// The queue and the wait list that the driver is given for a command.
pub(crate) struct Route<'a, B: Backend> {
    pub queue: &'a B::Queue,
    pub wait_list: &'a [Arc<Record<B>>],
}

/// A command to enqueue.
pub(crate) trait Request<B: Backend> {
    type Unrecorded: MaybeEvent<B>;

    /// A type that all commands share, so that the slow path is compiled only once.
    type Erased<'a>: Request<B, Unrecorded = Self::Unrecorded>;

    fn erased<T>(self, submit: impl FnOnce(Self::Erased<'_>) -> T) -> T;

    /// Whether it has no wait list, and needs no record.
    fn is_simple(&self) -> bool;

    /// Waits for what must come first, unless the request is simple and its queue is in order.
    fn prepare(&self) -> Result<(), B::Error>;

    /// Whether it must be recorded on any queue, as when its wait list has an event from elsewhere.
    fn needs_record(&self) -> bool;

    fn wait_list(&self) -> Result<Vec<Arc<Record<B>>>, B::Error>;

    fn ordering(&self) -> Ordering;

    fn enqueue_unrecorded(self, conditions: Conditions) -> Result<Self::Unrecorded, B::Error>;

    /// The route replaces the command's own queue and wait list.
    fn enqueue(self, conditions: Conditions, route: Route<'_, B>) -> Result<B::NewEvent, B::Error>;
}

/// The objects that a command uses.
pub(crate) trait Uses<'a, B: Backend>: AsRef<[Option<Use<'a, B>>]> + Copy {
    /// A copy to pass to a slow path, which needs it in memory. The original then stays in registers.
    fn spilled(self) -> Self;
}

impl<'a, B: Backend> Uses<'a, B> for &[Option<Use<'a, B>>] {
    fn spilled(self) -> Self {
        self
    }
}

impl<'a, B: Backend, const N: usize> Uses<'a, B> for [Option<Use<'a, B>>; N] {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spilled(self) -> Self {
        let mut copy = [None; N];
        for (index, used) in self.iter().enumerate() {
            copy[index] = used.map(Use::rebuilt);
        }
        copy
    }
}

/// Unlike `flatten`, this is a loop that the compiler unrolls.
#[cfg_attr(not(debug_assertions), inline(always))]
fn for_each<'a, B: Backend>(uses: &[Option<Use<'a, B>>], mut visit: impl FnMut(Use<'a, B>)) {
    uses.iter().for_each(
        #[inline(always)]
        |used| {
            if let Some(used) = used {
                visit(*used)
            }
        },
    );
}

impl<B: Backend> Tracker<B> {
    /// Enqueues a command unless a mapping is in the way, and leaves its ticket with each object that it uses.
    ///
    /// For a command without a record, `wait` may wait for it. It returns whether the command is complete.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn submit<'a, R: Request<B>>(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        uses: impl Uses<'a, B>,
        request: R,
        wait: impl Fn(&R::Unrecorded) -> bool,
    ) -> Result<Submitted<B, R::Unrecorded>, B::Error> {
        if request.is_simple()
            && let Some(start) = sequence.start_unrecorded()
            && try_claim(uses)
        {
            return self.submit_unrecorded(
                sequence,
                uses,
                start,
                request.enqueue_unrecorded(Conditions::Simple),
                wait,
            );
        }
        // These are copies, so that the fast path keeps the originals in registers.
        let uses = uses.spilled();
        let wait = &{ wait };
        request
            .erased(
                #[inline(always)]
                |request| self.submit_slowly(sequence, uses.as_ref(), request, wait),
            )?
            .in_registers()
    }

    #[cold]
    #[inline(never)]
    fn submit_slowly<R: Request<B>>(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        uses: &[Option<Use<'_, B>>],
        request: R,
        wait: &dyn Fn(&R::Unrecorded) -> bool,
    ) -> Result<Submitted<B, R::Unrecorded>, B::Error> {
        request.prepare()?;
        let uninitialized = claim(uses, sequence)?;
        let further = self.initializations(&uninitialized).inspect_err(|_| unclaim(uses))?;
        let needs_record = request.needs_record() || !further.is_empty();
        if let Some(start) = sequence.start_unrecorded().filter(|_| !needs_record) {
            return self.submit_unrecorded(
                sequence,
                uses,
                start,
                request.enqueue_unrecorded(Conditions::Unrecorded),
                wait,
            );
        }
        let record =
            self.submit_request(sequence, request, &further).inspect_err(|_| unclaim(uses))?;
        Ok(leave_record(uses, record))
    }

    fn initializations(
        self: &Arc<Self>,
        views: &[&View<B>],
    ) -> Result<Vec<Arc<Record<B>>>, B::Error> {
        views.iter().filter_map(|view| self.event_after_initialization(view).transpose()).collect()
    }

    /// Follows the enqueue call, for which `uses` were claimed when the queue was at `start`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn submit_unrecorded<'a, E: MaybeEvent<B>>(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        uses: impl Uses<'a, B>,
        start: Position,
        enqueued: Result<E, B::Error>,
        wait: impl FnOnce(&E) -> bool,
    ) -> Result<Submitted<B, E>, B::Error> {
        let event = match enqueued {
            Ok(event) => event,
            Err(error) => {
                give_up_claims(uses.spilled());
                return Err(error);
            }
        };
        // A command that ends while it has its claims needs neither a position nor a ticket.
        if wait(&event) {
            sequence.note_recently_covered(start);
            unclaim(uses.as_ref());
            return Ok(Submitted::Complete(event));
        }
        match sequence.place_unrecorded(start) {
            Ok(position) => {
                leave_position(uses.as_ref(), sequence, position);
                Ok(Submitted::Unrecorded(event, position))
            }
            Err(contention) => {
                self.place_contended(sequence, uses.spilled(), event, contention).in_registers()
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn place_contended<'a, E: MaybeEvent<B>>(
        self: &Arc<Self>,
        sequence: &Arc<Sequence<B>>,
        uses: impl Uses<'a, B>,
        mut event: E,
        Contention { position, may_be_held_back }: Contention,
    ) -> Submitted<B, E> {
        if may_be_held_back {
            event = match event.into_event() {
                Ok(event) => {
                    return leave_record(
                        uses.as_ref(),
                        self.record_raced(sequence, position, event),
                    );
                }
                Err(none) => none,
            };
            // The position keeps the memory safe. The marker only lets a mapping see that it may wait for a user event.
            if let Ok(marker) = self.submit_marker(sequence) {
                uses.as_ref().iter().flatten().for_each(|used| used.note_command(marker.ticket()));
            }
        }
        leave_position(uses.as_ref(), sequence, position);
        // The driver may have got the other thread's command after this one.
        Submitted::Unrecorded(event, Position::default())
    }
}

/// False means that a mapping may be in the way, and that nothing is claimed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn try_claim<'a, B: Backend>(uses: impl Uses<'a, B>) -> bool {
    let mut is_open = true;
    for_each(
        uses.as_ref(),
        #[inline(always)]
        |used| is_open &= used.try_claim(),
    );
    if !is_open {
        give_up_claims(uses.spilled());
    }
    is_open
}

/// Returns the views whose initialisation the command must be made to follow.
fn claim<'a, B: Backend>(
    uses: &[Option<Use<'a, B>>],
    sequence: &Arc<Sequence<B>>,
) -> Result<Vec<&'a View<B>>, B::Error> {
    let mut uninitialized = Vec::new();
    for (index, used) in uses.iter().enumerate() {
        if let Some(used) = used.filter(|used| !used.try_claim()) {
            uninitialized
                .extend(used.claim_closed(sequence).inspect_err(|_| unclaim(&uses[..index]))?);
        }
    }
    Ok(uninitialized)
}

#[inline(always)]
fn unclaim<B: Backend>(uses: &[Option<Use<'_, B>>]) {
    for_each(uses, Use::unclaim);
}

#[cold]
#[inline(never)]
fn give_up_claims<'a, B: Backend>(uses: impl Uses<'a, B>) {
    unclaim(uses.as_ref());
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn leave_position<B: Backend>(
    uses: &[Option<Use<'_, B>>],
    sequence: &Arc<Sequence<B>>,
    position: Position,
) {
    for_each(
        uses,
        #[inline(always)]
        |used| {
            used.note_position(sequence, position);
            used.unclaim();
        },
    );
}

fn leave_record<B: Backend, E>(
    uses: &[Option<Use<'_, B>>],
    record: Arc<Record<B>>,
) -> Submitted<B, E> {
    uses.iter().flatten().for_each(|used| used.note_command(record.ticket()));
    unclaim(uses);
    Submitted::Recorded(record)
}
