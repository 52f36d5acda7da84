//! Keeps the commands and the mappings of one allocation apart.
//!
//! A mapping is a Rust slice, so nothing else may change its memory. But objects are cloned, sub-buffers
//! share memory, and commands outlive their calls, so this is checked at run time.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use crate::{Error, Event, Result, Status};

/// Finished commands are looked for only once this many are listed.
const FEW_EVENTS: usize = 8;

const MAPPED: usize = 1;
const CLAIMED: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
}

struct Allocation {
    /// Commands hold this for reading until they are in `pending`, or counted in `state`.
    mappings: RwLock<Vec<Mapping>>,
    /// [`MAPPED`] if there is a mapping, plus [`CLAIMED`] for each blocking transfer. It spares those the lock.
    state: AtomicUsize,
    /// The commands that may not have ended: of an in-order queue, only the last.
    pending: Mutex<Vec<Event>>,
}

#[derive(Clone, PartialEq, Eq)]
struct Mapping {
    /// For OpenCL, the whole object is mapped.
    object: Range<usize>,
    bytes: Range<usize>,
    usage: Use,
}

/// An object's part of an allocation.
#[derive(Clone)]
pub(crate) struct Extent {
    allocation: Arc<Allocation>,
    bytes: Range<usize>,
}

/// Some bytes of an allocation.
pub(crate) struct Part {
    allocation: *const Allocation,
    pub bytes: Range<usize>,
}

impl Part {
    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        ptr::eq(self.allocation, other.allocation) && intersect(&self.bytes, &other.bytes)
    }
}

#[inline]
fn intersect(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Extent {
    /// All of a new allocation.
    #[inline]
    pub(crate) fn new() -> Self {
        let pending = Mutex::new(Vec::with_capacity(FEW_EVENTS));
        Self {
            allocation: Arc::new(Allocation {
                mappings: RwLock::default(),
                state: AtomicUsize::new(0),
                pending,
            }),
            bytes: 0..usize::MAX,
        }
    }

    /// The extent of an object that is made from these bytes of this one.
    #[inline]
    pub(crate) fn narrow(&self, start: usize, size: usize) -> Self {
        Self { allocation: Arc::clone(&self.allocation), bytes: self.part(start, size).bytes }
    }

    #[inline]
    pub(crate) fn part(&self, start: usize, size: usize) -> Part {
        let start = self.bytes.start.saturating_add(start);
        Part { allocation: Arc::as_ptr(&self.allocation), bytes: start..start.saturating_add(size) }
    }

    #[inline]
    pub(crate) fn whole(&self) -> Part {
        self.part(0, self.bytes.len())
    }

    /// Fails if a mapping is in the way. No new one is made while the result lives.
    #[inline(always)]
    pub(crate) fn claim(&self, usage: Use) -> Result<Claim<'_>> {
        let state = &self.allocation.state;
        if state.fetch_add(CLAIMED, Ordering::Acquire) & MAPPED != 0 {
            self.claim_beside_mappings(usage)?;
        }
        Ok(Claim(state))
    }

    /// Takes the count back, since `reserve` may be waiting for it with the lock held.
    #[cold]
    #[inline]
    fn claim_beside_mappings(&self, usage: Use) -> Result<()> {
        self.allocation.state.fetch_sub(CLAIMED, Ordering::Release);
        let mappings = self.mappings();
        self.check_unmapped(&mappings, usage)?;
        self.allocation.state.fetch_add(CLAIMED, Ordering::Acquire);
        Ok(())
    }

    #[inline]
    fn mappings(&self) -> RwLockReadGuard<'_, Vec<Mapping>> {
        self.allocation.mappings.read().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn events(&self) -> MutexGuard<'_, Vec<Event>> {
        self.allocation.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn check_unmapped(&self, mappings: &[Mapping], usage: Use) -> Result<()> {
        refuse_conflict(mappings, usage, |mapping| intersect(&mapping.object, &self.bytes))
    }

    /// Reserves some bytes, or else all, for a mapping, and waits for the commands that may use them.
    #[inline]
    pub(crate) fn reserve(&self, bytes: Option<(usize, usize)>, usage: Use) -> Result<Reservation> {
        let bytes = bytes.map_or(self.whole(), |(start, size)| self.part(start, size)).bytes;
        let mapping = Mapping { object: self.bytes.clone(), bytes, usage };
        let mut mappings = self.allocation.mappings.write().unwrap_or_else(PoisonError::into_inner);
        refuse_conflict(&mappings, usage, |other| intersect(&other.bytes, &mapping.bytes))?;
        mappings.push(mapping.clone());
        self.allocation.state.fetch_or(MAPPED, Ordering::AcqRel);
        // These are other threads' transfers.
        while self.allocation.state.load(Ordering::Acquire) != MAPPED {
            std::thread::sleep(Duration::from_micros(50));
        }
        drop(mappings);
        let reservation = Reservation { allocation: Arc::clone(&self.allocation), mapping };
        self.settle().map(|()| reservation)
    }

    /// The commands that may still use the allocation.
    #[inline]
    pub(crate) fn pending(&self) -> Vec<Event> {
        self.events().clone()
    }

    /// Waits until those commands have ended.
    #[inline]
    pub(crate) fn settle(&self) -> Result<()> {
        for event in self.pending() {
            // A command can be terminated before those that precede it have ended.
            event
                .wait()
                .or_else(|_| event.command_queue()?.map_or(Ok(()), |queue| queue.finish()))?;
            self.events().retain(|other| *other != event);
        }
        Ok(())
    }
}

fn refuse_conflict(
    mappings: &[Mapping],
    usage: Use,
    touches: impl Fn(&Mapping) -> bool,
) -> Result<()> {
    let conflicts =
        |mapping: &&Mapping| (usage, mapping.usage) != (Use::Read, Use::Read) && touches(mapping);
    mappings.iter().find(conflicts).map_or(Ok(()), |mapping| {
        let purpose = if mapping.usage == Use::Read { "reading" } else { "writing" };
        let reason = format!("the memory is mapped for {purpose}: drop the mapping first");
        Err(Error::rejected(Status::InvalidOperation, reason))
    })
}

/// Keeps new mappings away while it lives.
pub(crate) struct Claim<'a>(&'a AtomicUsize);

impl Drop for Claim<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.fetch_sub(CLAIMED, Ordering::Release);
    }
}

/// Keeps conflicting commands and mappings away while it lives.
pub(crate) struct Reservation {
    allocation: Arc<Allocation>,
    mapping: Mapping,
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        let mut mappings = self.allocation.mappings.write().unwrap_or_else(PoisonError::into_inner);
        let index = mappings.iter().position(|mapping| *mapping == self.mapping);
        index.map(|index| mappings.swap_remove(index));
        if mappings.is_empty() {
            self.allocation.state.fetch_and(!MAPPED, Ordering::Release);
        }
    }
}

/// Calls `enqueue` unless a mapping is in the way, and notes the command with each allocation.
pub(crate) fn with_pending<'a>(
    uses: impl Iterator<Item = (&'a Extent, Use)> + Clone,
    enqueue: impl FnOnce() -> Result<Event>,
) -> Result<Event> {
    lock_from(ptr::null(), uses, enqueue)
}

/// Locks each allocation once, in the order of their addresses, so that threads cannot deadlock.
fn lock_from<'a>(
    locked: *const Allocation,
    uses: impl Iterator<Item = (&'a Extent, Use)> + Clone,
    enqueue: impl FnOnce() -> Result<Event>,
) -> Result<Event> {
    let address = |extent: &Extent| Arc::as_ptr(&extent.allocation);
    let later = uses.clone().map(|(extent, _)| extent).filter(|extent| address(extent) > locked);
    let Some(next) = later.min_by_key(|extent| address(extent)) else { return enqueue() };
    let (mappings, mut events) = (next.mappings(), next.events());
    let mut own = uses.clone().filter(|(extent, _)| address(extent) == address(next));
    own.try_for_each(|(extent, usage)| extent.check_unmapped(&mappings, usage))?;
    lock_from(address(next), uses, enqueue).inspect(|event| note(&mut events, event))
}

#[inline]
fn note(events: &mut Vec<Event>, event: &Event) {
    events.retain(|earlier| !event.follows(earlier));
    if events.len() == events.capacity() {
        events.retain(|earlier| !matches!(earlier.outcome(), Some(Ok(()))));
        events.reserve(events.len());
    }
    events.push(event.clone());
}
