//! Lets memory be used again while commands are still on their way: the old ones, or the one that initialises it.

use std::sync::Arc;

use super::backend::{Access, Backend, Refusal, TERMINATED};
use super::hazards::View;
use super::sequence::{Record, Sequence, Ticket};
use super::settle::Obstacle;
use super::tracker::Tracker;

impl<B: Backend> Tracker<B> {
    /// Whether each command on the memory has ended, or comes before the next command of `follower`. It does not wait.
    pub(crate) fn is_free(
        self: &Arc<Self>,
        view: &View<B>,
        follower: Option<&Arc<Sequence<B>>>,
    ) -> bool {
        let follower = follower.filter(|own| own.is_in_order() && self.termination().is_none());
        let is_followed = |ticket: &Ticket<B>| follower.is_some_and(|own| ticket.is_on(own));
        let tickets = view.tickets(Access::Write);
        tickets
            .iter()
            .all(|ticket| is_followed(ticket) || matches!(self.obstacle(ticket), Ok(None)))
    }

    /// Waits for the command that initialises the memory, if there is one.
    pub(crate) fn wait_for_initialization(
        self: &Arc<Self>,
        view: &View<B>,
    ) -> Result<(), B::Error> {
        let Some(ticket) = view.initialization() else { return Ok(()) };
        if !self.settle(&ticket)? {
            return Err(Refusal::Terminated(self.termination().unwrap_or(TERMINATED)).into());
        }
        view.clear_initialization();
        Ok(())
    }

    /// An event that completes only after the memory's initialisation; `None` if that has ended.
    pub(super) fn event_after_initialization(
        self: &Arc<Self>,
        view: &View<B>,
    ) -> Result<Option<Arc<Record<B>>>, B::Error> {
        let Some(ticket) = view.initialization() else { return Ok(None) };
        loop {
            let pending = match self.obstacle(&ticket)? {
                Some(Obstacle::Pending(record)) if self.termination().is_none() => record,
                // It has ended, or else no event says anything about an earlier command any more.
                _ => return self.wait_for_initialization(view).map(|()| None),
            };
            let Ticket::Through(sequence, position) = &ticket else { return Ok(Some(pending)) };
            let Some(sequence) = sequence.upgrade() else { continue };
            // What is pending may be an earlier command.
            match sequence.covering(*position) {
                Some(record) => return Ok(Some(record)),
                None => return self.submit_marker(&sequence).map(Some),
            }
        }
    }
}
