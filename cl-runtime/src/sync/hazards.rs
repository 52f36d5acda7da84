//! Keeps the commands and the mappings of one allocation apart.
//!
//! A mapping is a Rust slice, so nothing else may change its memory. But objects are cloned, sub-buffers share
//! memory, and commands outlive their calls, so this is checked at run time.
//!
//! A command claims a lane of each object while it is enqueued, and leaves a ticket there. A mapping closes the
//! lanes that conflict with it, waits for their claims, and then for their tickets.

use std::ops::Range;
use std::sync::{Arc, Weak};

use super::backend::{Access, Backend, Refusal};
use super::intervals::{Intervals, overlap};
use super::map_calls::MapCalls;
use super::primitives::atomic::Ordering::{AcqRel, Acquire, Release};
use super::primitives::atomic::{AtomicU64, AtomicUsize};
use super::primitives::{Condvar, Mutex, lock, wait};
use super::sequence::{Position, Sequence, Ticket};

/// In `Lane::claims`: a mapping may be in the way, so a command must ask under the allocation's lock.
const CLOSED: usize = 1;
const ONE_CLAIM: usize = 2;

struct Allocation<B: Backend> {
    state: Mutex<State<B>>,
    unclaimed: Condvar,
    map_calls: MapCalls,
}

struct State<B: Backend> {
    views: Intervals<Arc<[Lane<B>; 2]>>,
    /// The tickets of views that are gone, with their bytes.
    orphans: Vec<(Range<usize>, Access, Ticket<B>)>,
    /// For each access, the bytes of the mapped objects. Against a command, a mapping covers its whole object.
    mapped_objects: [Intervals<()>; 2],
    /// For each access, the bytes of the mappings themselves.
    mappings: [Intervals<(usize, Option<Pixels>)>; 2],
    last_mapping: usize,
    /// Objects that the driver may still take for mapped, and why.
    failed_unmaps: Vec<(Range<usize>, B::Error)>,
    /// While there is one, every lane stays closed.
    initialization: Option<Initialization<B>>,
}

/// A command that the user has no event of, and that each later one must follow.
struct Initialization<B: Backend> {
    ticket: Ticket<B>,
    queue: Weak<Sequence<B>>,
}

/// The commands that use one object in one direction.
struct Lane<B: Backend> {
    claims: AtomicUsize,
    /// The address of the sequence that last has `home_position`. Most objects are used by one queue, which so
    /// leaves its tickets without a lock.
    home: AtomicUsize,
    home_position: AtomicU64,
    others: Mutex<Others<B>>,
}

struct Others<B: Backend> {
    /// One for each queue. The first is the home's, whose position is not kept here.
    queues: Vec<Ticket<B>>,
    commands: Vec<Ticket<B>>,
}

/// One object's part of an allocation.
pub(crate) struct View<B: Backend> {
    allocation: Arc<Allocation<B>>,
    bytes: Range<usize>,
    lanes: Arc<[Lane<B>; 2]>,
}

/// A box of an image.
pub(crate) type Pixels = [Range<usize>; 3];

/// What a mapping gives the host.
#[derive(Clone)]
pub(crate) enum Part {
    /// Counted from the start of the object.
    Bytes(Range<usize>),
    Pixels(Pixels),
}

/// A command's use of an object.
pub(crate) struct Use<'a, B: Backend> {
    view: &'a View<B>,
    claimed: &'a Lane<B>,
    ticketed: &'a Lane<B>,
}

impl<B: Backend> Clone for Use<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Backend> Copy for Use<'_, B> {}

/// A use that a command buffer repeats. It has a view of its own, so it borrows nothing.
#[cfg(all(feature = "extensions", feature = "beta"))]
pub(crate) struct LastingUse<B: Backend> {
    view: View<B>,
    claimed: Access,
    ticketed: Access,
}

#[cfg(all(feature = "extensions", feature = "beta"))]
impl<B: Backend> LastingUse<B> {
    pub(crate) fn new(used: Use<'_, B>) -> Self {
        let view = used.view;
        Self {
            view: view.narrow(None),
            claimed: view.access_of(used.claimed),
            ticketed: view.access_of(used.ticketed),
        }
    }

    pub(crate) fn as_use(&self) -> Use<'_, B> {
        Use {
            ticketed: &self.view.lanes[self.ticketed as usize],
            ..self.view.used_for(self.claimed)
        }
    }
}

/// The directions that conflict with this one.
fn conflicting(access: Access) -> &'static [Access] {
    match access {
        Access::Read => &[Access::Write],
        Access::Write => &[Access::Write, Access::Read],
    }
}

/// Pushes in amortised constant time, and keeps the list within twice the number of wanted items.
fn push_pruning<T>(list: &mut Vec<T>, item: T, is_wanted: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_wanted);
        list.reserve(list.len());
    }
    list.push(item);
}

/// Raises `ticket` to `later` if both are for all commands of one queue.
fn merge<B: Backend>(ticket: &mut Ticket<B>, later: &Ticket<B>) -> bool {
    match (ticket, later) {
        (Ticket::Through(own, position), Ticket::Through(other, later)) if own.ptr_eq(other) => {
            *position = (*position).max(*later);
            true
        }
        _ => false,
    }
}

impl<B: Backend> Lane<B> {
    fn new() -> Self {
        Self {
            claims: AtomicUsize::new(CLOSED),
            home: AtomicUsize::new(0),
            home_position: AtomicU64::new(0),
            others: Mutex::new(Others { queues: Vec::new(), commands: Vec::new() }),
        }
    }

    #[cold]
    fn note_elsewhere(&self, sequence: &Arc<Sequence<B>>, position: Position) {
        let queues = &mut lock(&self.others).queues;
        let ticket = Ticket::Through(Arc::downgrade(sequence), position);
        // A sequence that is gone leaves no more tickets, so its place can be taken.
        if !queues.first().is_some_and(Ticket::may_be_pending) {
            self.home_position.store(position.raw(), Release);
            self.home.store(Arc::as_ptr(sequence).addr(), Release);
            queues.splice(..queues.len().min(1), [ticket]);
        } else if !queues[1..].iter_mut().any(|own| merge(own, &ticket)) {
            queues.extract_if(1.., |own| !own.may_be_pending()).for_each(drop);
            queues.push(ticket);
        }
    }

    fn for_each_ticket(&self, mut visit: impl FnMut(Ticket<B>)) {
        let mut others = lock(&self.others);
        others.commands.retain(Ticket::may_be_pending);
        let mut queues = others.queues.iter();
        if let Some(Ticket::Through(home, _)) = queues.next() {
            let position = Position::from_raw(self.home_position.load(Acquire));
            visit(Ticket::Through(Weak::clone(home), position));
        }
        queues.chain(&others.commands).cloned().for_each(visit);
    }
}

impl<B: Backend> State<B> {
    fn check_unmaps(&self, bytes: &Range<usize>) -> Result<(), B::Error> {
        let failed = self.failed_unmaps.iter().find(|(object, _)| overlap(object, bytes));
        failed.map_or(Ok(()), |(_, cause)| Err(cause.clone()))
    }

    /// The lanes of all objects that overlap these bytes, and that conflict with this access.
    fn lanes(&self, bytes: &Range<usize>, access: Access) -> impl Iterator<Item = &Lane<B>> {
        let views = self.views.overlapping(bytes);
        views.flat_map(move |lanes| conflicting(access).iter().map(|other| &lanes[*other as usize]))
    }

    fn close_lanes(&self, bytes: &Range<usize>, access: Access) {
        self.lanes(bytes, access).for_each(|lane| _ = lane.claims.fetch_or(CLOSED, AcqRel));
    }
}

impl<B: Backend> View<B> {
    /// All of a new allocation.
    pub(crate) fn new() -> Self {
        let state = State {
            views: Intervals::default(),
            orphans: Vec::new(),
            mapped_objects: [Intervals::default(), Intervals::default()],
            mappings: [Intervals::default(), Intervals::default()],
            last_mapping: 0,
            failed_unmaps: Vec::new(),
            initialization: None,
        };
        let allocation = Allocation {
            state: Mutex::new(state),
            unclaimed: Condvar::new(),
            map_calls: MapCalls::default(),
        };
        Self::register(Arc::new(allocation), 0..usize::MAX)
    }

    /// The view of an object that is made from these bytes of this one, or without them from all.
    pub(crate) fn narrow(&self, bytes: Option<Range<usize>>) -> Self {
        let bytes = bytes.map_or(self.bytes.clone(), |bytes| self.absolute(bytes));
        Self::register(Arc::clone(&self.allocation), bytes)
    }

    fn register(allocation: Arc<Allocation<B>>, bytes: Range<usize>) -> Self {
        let view = Self { allocation, bytes, lanes: Arc::new([Lane::new(), Lane::new()]) };
        lock(&view.allocation.state).views.insert(&view.bytes, view.id(), Arc::clone(&view.lanes));
        view
    }

    fn id(&self) -> usize {
        Arc::as_ptr(&self.lanes).addr()
    }

    fn access_of(&self, lane: &Lane<B>) -> Access {
        if std::ptr::eq(lane, &self.lanes[Access::Read as usize]) {
            Access::Read
        } else {
            Access::Write
        }
    }

    /// Counts some of the object's bytes from the start of the allocation.
    pub(crate) fn absolute(&self, bytes: Range<usize>) -> Range<usize> {
        self.bytes.start.saturating_add(bytes.start)..self.bytes.start.saturating_add(bytes.end)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation) && overlap(&self.bytes, &other.bytes)
    }

    /// Whether some bytes of this object and some of the other are the same memory.
    pub(crate) fn overlaps_at(
        &self,
        own: Range<usize>,
        other: &Self,
        others: Range<usize>,
    ) -> bool {
        self.overlaps(other) && overlap(&self.absolute(own), &other.absolute(others))
    }

    #[inline(always)]
    pub(crate) fn used_for(&self, access: Access) -> Use<'_, B> {
        let lane = &self.lanes[access as usize];
        Use { view: self, claimed: lane, ticketed: lane }
    }

    /// A kernel that may write need not do so. It can run beside a mapping for reading, but a later one waits.
    #[inline(always)]
    pub(crate) fn used_by_kernel(&self, declared: Access) -> Use<'_, B> {
        Use { ticketed: &self.lanes[declared as usize], ..self.used_for(Access::Read) }
    }

    pub(crate) fn map_calls(&self) -> &MapCalls {
        &self.allocation.map_calls
    }

    pub(crate) fn has_failed_unmap(&self) -> bool {
        lock(&self.allocation.state).check_unmaps(&self.bytes).is_err()
    }

    /// Makes each later command on the allocation follow the ticket's, which is on this queue.
    pub(crate) fn set_initialization(&self, ticket: Ticket<B>, queue: &Arc<Sequence<B>>) {
        let mut state = lock(&self.allocation.state);
        state.close_lanes(&self.bytes, Access::Write);
        state.initialization = Some(Initialization { ticket, queue: Arc::downgrade(queue) });
    }

    pub(super) fn initialization(&self) -> Option<Ticket<B>> {
        Some(lock(&self.allocation.state).initialization.as_ref()?.ticket.clone())
    }

    pub(super) fn clear_initialization(&self) {
        lock(&self.allocation.state).initialization = None;
    }

    /// The commands that conflict with this access to the object.
    pub(crate) fn tickets(&self, access: Access) -> Vec<Ticket<B>> {
        let state = lock(&self.allocation.state);
        let orphans = state.orphans.iter().filter(|(bytes, other, _)| {
            overlap(bytes, &self.bytes) && conflicting(access).contains(other)
        });
        let mut tickets = Vec::new();
        let lanes = state.lanes(&self.bytes, access);
        lanes.for_each(|lane| lane.for_each_ticket(|ticket| tickets.push(ticket)));
        orphans.for_each(|(.., ticket)| tickets.push(ticket.clone()));
        tickets
    }

    /// Keeps conflicting commands and mappings away, and waits for those that other threads are enqueuing.
    pub(super) fn reserve(&self, part: Part, access: Access) -> Result<Reservation<B>, B::Error> {
        let (bytes, pixels) = match part {
            Part::Bytes(bytes) => (self.absolute(bytes), None),
            Part::Pixels(pixels) => (self.bytes.clone(), Some(pixels)),
        };
        let is_apart = |(view, others): &(usize, Option<Pixels>)| match (&pixels, others) {
            (Some(own), Some(others)) if *view == self.id() => {
                own.iter().zip(others).any(|(own, others)| !overlap(own, others))
            }
            _ => false,
        };
        let mut state = lock(&self.allocation.state);
        state.check_unmaps(&self.bytes)?;
        for &other in conflicting(access) {
            if !state.mappings[other as usize].overlapping(&bytes).all(is_apart) {
                return Err(Refusal::Mapped(other).into());
            }
        }
        state.last_mapping = state.last_mapping.wrapping_add(1);
        let id = state.last_mapping;
        state.mappings[access as usize].insert(&bytes, id, (self.id(), pixels));
        state.mapped_objects[access as usize].insert(&self.bytes, id, ());
        state.close_lanes(&self.bytes, access);
        while state.lanes(&self.bytes, access).any(|lane| lane.claims.load(Acquire) != CLOSED) {
            state = wait(&self.allocation.unclaimed, state);
        }
        let allocation = Arc::clone(&self.allocation);
        Ok(Reservation { allocation, id, access, object: self.bytes.clone(), bytes })
    }
}

impl<B: Backend> Drop for View<B> {
    fn drop(&mut self) {
        let mut state = lock(&self.allocation.state);
        state.views.remove(&self.bytes, self.id());
        if Arc::strong_count(&self.allocation) == 1 {
            return;
        }
        for access in [Access::Read, Access::Write] {
            self.lanes[access as usize].for_each_ticket(|ticket| {
                // No user event holds such commands back, so waiting for too many of them costs only time.
                let is_for_queue = matches!(ticket, Ticket::Through(..));
                let bytes = if is_for_queue { 0..usize::MAX } else { self.bytes.clone() };
                let mut alike = state.orphans.iter_mut().filter(|(_, own, _)| *own == access);
                if !is_for_queue || !alike.any(|(.., own)| merge(own, &ticket)) {
                    let orphan = (bytes, access, ticket);
                    push_pruning(&mut state.orphans, orphan, |(.., own)| own.may_be_pending());
                }
            });
        }
    }
}

impl<'a, B: Backend> Use<'a, B> {
    /// A copy that the compiler does not take for the original's memory.
    #[inline(always)]
    pub(super) fn rebuilt(self) -> Self {
        Self { view: self.view, claimed: self.claimed, ticketed: self.ticketed }
    }

    /// Keeps new mappings away until [`unclaim`](Self::unclaim). False means that [`claim_closed`](Self::claim_closed)
    /// must decide.
    #[inline(always)]
    pub(super) fn try_claim(self) -> bool {
        self.claimed.claims.fetch_add(ONE_CLAIM, AcqRel) & CLOSED == 0
    }

    /// Confirms a claim that found its lane closed, or takes it back. Returns the view if the tracker must look at
    /// its initialisation, for a command of this queue.
    #[cold]
    pub(super) fn claim_closed(
        self,
        sequence: &Arc<Sequence<B>>,
    ) -> Result<Option<&'a View<B>>, B::Error> {
        let View { allocation, bytes, .. } = self.view;
        let access = self.view.access_of(self.claimed);
        let state = lock(&allocation.state);
        let is_mapped = |other: &&Access| {
            state.mapped_objects[**other as usize].overlapping(bytes).next().is_some()
        };
        let verdict = match conflicting(access).iter().find(is_mapped) {
            Some(other) => Err(Refusal::Mapped(*other).into()),
            None => state.check_unmaps(bytes),
        };
        if let Err(refusal) = verdict {
            self.claimed.claims.fetch_sub(ONE_CLAIM, AcqRel);
            allocation.unclaimed.notify_all();
            return Err(refusal);
        }
        let Some(initialization) = &state.initialization else {
            self.claimed.claims.fetch_and(!CLOSED, AcqRel);
            return Ok(None);
        };
        let follows =
            sequence.is_in_order() && initialization.queue.as_ptr() == Arc::as_ptr(sequence);
        // Once it is seen to have ended, the lanes can open.
        let may_have_ended = matches!(initialization.ticket, Ticket::Through(_, position) if position <= sequence.covered().max(sequence.ended()));
        Ok(Some(self.view).filter(|_| !follows || may_have_ended))
    }

    #[inline(always)]
    pub(super) fn unclaim(self) {
        if self.claimed.claims.fetch_sub(ONE_CLAIM, AcqRel) == CLOSED + ONE_CLAIM {
            self.view.allocation.notify_unclaimed();
        }
    }

    /// Leaves the ticket of a command without a record.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn note_position(self, sequence: &Arc<Sequence<B>>, position: Position) {
        if self.ticketed.home.load(Acquire) == Arc::as_ptr(sequence).addr() {
            self.ticketed.home_position.fetch_max(position.raw(), AcqRel);
        } else {
            self.ticketed.note_elsewhere(sequence, position);
        }
    }

    pub(super) fn note_command(self, ticket: Ticket<B>) {
        push_pruning(&mut lock(&self.ticketed.others).commands, ticket, Ticket::may_be_pending);
    }
}

impl<B: Backend> Allocation<B> {
    #[cold]
    fn notify_unclaimed(&self) {
        // A notification is a system call, and only a thread that has reserved a mapping waits for one.
        let state = lock(&self.state);
        if !state.mapped_objects.iter().all(Intervals::is_empty) {
            self.unclaimed.notify_all();
        }
    }
}

/// Keeps conflicting commands and mappings away while it lives.
pub(crate) struct Reservation<B: Backend> {
    allocation: Arc<Allocation<B>>,
    id: usize,
    access: Access,
    object: Range<usize>,
    bytes: Range<usize>,
}

impl<B: Backend> Reservation<B> {
    /// Ends the reservation of a mapping that the driver did not unmap. Each later use of the object gets `cause`.
    pub(crate) fn fail(self, cause: B::Error) {
        let mut state = lock(&self.allocation.state);
        state.close_lanes(&self.object, Access::Write);
        state.failed_unmaps.push((self.object.clone(), cause));
    }
}

impl<B: Backend> Drop for Reservation<B> {
    fn drop(&mut self) {
        let mut state = lock(&self.allocation.state);
        state.mappings[self.access as usize].remove(&self.bytes, self.id);
        state.mapped_objects[self.access as usize].remove(&self.object, self.id);
    }
}
