//! Makes the map and unmap calls on one allocation take turns. PoCL crashes unless they do.

use std::collections::HashMap;

use super::primitives::{Condvar, Mutex, lock, wait};

#[derive(Default)]
pub(crate) struct MapCalls {
    state: Mutex<State>,
    map_ended: Condvar,
}

#[derive(Default)]
struct State {
    /// How many mappings the driver has at each address.
    counts: HashMap<usize, usize>,
    /// The address and the number of each map command that may not have ended. A thread has at most one.
    pending: Vec<(usize, u64)>,
    last_number: u64,
}

/// Lives until its map command has ended.
pub(crate) struct PendingMap<'a> {
    calls: &'a MapCalls,
    key: (usize, u64),
}

impl MapCalls {
    /// `enqueue` returns the host's address.
    pub(crate) fn map<T, E>(
        &self,
        enqueue: impl FnOnce() -> Result<*mut T, E>,
    ) -> Result<(*mut T, PendingMap<'_>), E> {
        let mut state = lock(&self.state);
        let start = enqueue()?;
        state.last_number += 1;
        let key = (start.addr(), state.last_number);
        state.pending.push(key);
        *state.counts.entry(start.addr()).or_default() += 1;
        Ok((start, PendingMap { calls: self, key }))
    }

    /// Comes before an unmap. The driver knows a mapping only by its address, so it may end another thread's.
    pub(crate) fn wait_for_maps(&self, address: usize) {
        let mut state = lock(&self.state);
        let earlier = (address, 0)..=(address, state.last_number);
        while state.pending.iter().any(|key| earlier.contains(key)) {
            state = wait(&self.map_ended, state);
        }
    }

    /// `enqueue` learns whether this is the last mapping at the address.
    pub(crate) fn unmap<R>(&self, address: usize, enqueue: impl FnOnce(bool) -> R) -> R {
        let mut state = lock(&self.state);
        let others = state.counts.remove(&address).unwrap_or(1) - 1;
        if others > 0 {
            state.counts.insert(address, others);
        }
        enqueue(others == 0)
    }
}

impl Drop for PendingMap<'_> {
    fn drop(&mut self) {
        lock(&self.calls.state).pending.retain(|key| *key != self.key);
        self.calls.map_ended.notify_all();
    }
}
