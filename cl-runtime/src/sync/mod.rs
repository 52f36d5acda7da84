//! Knows which commands may still use which memory, and what waits for them.
//!
//! Each context has one [`Tracker`](tracker::Tracker). This module reaches the driver only through a
//! [`Backend`](backend::Backend), so `tests/loom` can check it on a simulated one.
//!
//! Most commands take no lock and keep no event: on an in-order queue they get a position, and a later event
//! covers it. A command gets a [`Record`](sequence::Record) with its own event if it waits for another queue or
//! for a user event, if its queue is out of order, or if a command of the context has been terminated.
//!
//! # The order of the locks
//!
//! A thread may take a lock only while it holds none that comes later in this list.
//!
//! 1. A semaphore's or a command buffer's last command.
//! 2. `Sequence::turn`, while a recorded command is enqueued.
//! 3. `Tracker::failing`, which keeps a user event or a permit from failing meanwhile.
//! 4. An allocation's map and unmap calls, a buffer's sub-buffers, or a kernel's turn and then its saved arguments.
//! 5. `Tracker::state`, or `Allocation::state`.
//! 6. `Sequence::log`, or `Lane::others`.
//! 7. The lock of a driver that is not thread-safe.
//! 8. `Tracker::watches`, a pool's shelf, and the tables that a driver's callback reads.
//!
//! Nothing waits for a command while it holds one of them, except inside a driver that is not thread-safe.
//! The lock in `waiters` is held during a wait, but is only ever tried.
//! No driver is called under 5, 6 or 8, and no code of the user's runs under any.

pub(crate) mod backend;
pub(crate) mod callbacks;
pub(crate) mod deferred;
mod detour;
pub(crate) mod hazards;
mod holds;
pub(crate) mod intervals;
pub(crate) mod map_calls;
mod permits;
pub(crate) mod primitives;
mod recorded;
mod reuse;
mod schedule;
pub(crate) mod sequence;
mod settle;
pub(crate) mod submit;
pub(crate) mod tracker;
mod user_events;
mod waiters;
pub(crate) mod watch;
