//! Events that the host completes.

use std::ops::Deref;
use std::sync::Arc;

use cl_query::Status;

use super::context::Context;
use super::driver::NewEvent;
use super::event::Event;
use super::stack::on_new_stack;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::create;
use crate::sync::backend::{Backend, COMPLETE, TERMINATED};
use crate::sync::sequence::Origin;

/// Any thread has the stack to terminate this many commands.
const FEW_COMMANDS: usize = 256;

/// PoCL 3.1 and 7.1 take about 150.
const STACK_BYTES_PER_COMMAND: usize = 1024;

/// An event that the host completes, to hold commands back. It dereferences to [`Event`].
///
/// Dropping its last clone while it is incomplete makes it fail, since nothing could complete it any more.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
/// let gate = UserEvent::new(&context)?;
/// let filled = queue.after([&*gate]).fill(&buffer, .., 7)?;
/// assert!(filled.outcome().is_none());
///
/// gate.set_complete()?; // only now can the fill run
/// assert_eq!(queue.read_all(&buffer)?, [7, 7]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UserEvent(Arc<FailOnDrop>);

#[derive(PartialEq, Eq, Hash)]
struct FailOnDrop(Event);

impl std::fmt::Debug for FailOnDrop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl Drop for FailOnDrop {
    fn drop(&mut self) {
        // Other code may have set the status through the raw handle.
        if self.0.outcome().is_none() {
            set_status(&self.0, TERMINATED)
                .unwrap_or_else(|cause| self.0.tracker().report_stuck(cause));
        }
    }
}

fn set_status(event: &Event, status: i32) -> Result<()> {
    let context = event.held_context();
    let set = || context.driver().set_status(&event.record().event, status);
    event.tracker().set_user_event_status(event.record(), status, |terminated| {
        if context.quirks().terminates_by_recursion && terminated > FEW_COMMANDS {
            on_new_stack(terminated.saturating_mul(STACK_BYTES_PER_COMMAND), set)
        } else {
            set()
        }
    })
}

impl UserEvent {
    /// Creates an event that is not complete yet.
    ///
    #[doc = spec!(clCreateUserEvent)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`] if the driver runs out of resources.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let gate = UserEvent::new(&context)?;
    /// assert_eq!(gate.command_execution_status()?, CommandExecutionStatus::Submitted);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateUserEvent")]
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is live, and a new object comes with one reference.
        let raw = unsafe {
            NewEvent::new(create!(context.lock(); clCreateUserEvent(context.as_ptr()))?)
        }?;
        Ok(Self(Arc::new(FailOnDrop(Event::without_queue(
            raw,
            context.clone(),
            Origin::UserEvent,
            None,
        )))))
    }

    /// Completes the event, which lets the commands that wait for it run.
    ///
    #[doc = spec!(clSetUserEventStatus)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`] if the status has been set already.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let gate = UserEvent::new(&context)?;
    /// gate.set_complete()?;
    /// gate.wait()?;
    /// assert!(gate.set_complete().is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetUserEventStatus")]
    pub fn set_complete(&self) -> Result<()> {
        set_status(self, COMPLETE)
    }

    /// Makes the event fail with an error code, which terminates the commands that wait for it. OpenCL then no
    /// longer promises the order of the context's queues.
    ///
    #[doc = spec!(clSetUserEventStatus)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidArgument`] if `status` is not negative, and with [`Error::Rejected`] if the status
    /// has been set already.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let gate = UserEvent::new(&context)?;
    /// gate.set_failed(Status::OutOfResources)?;
    /// assert!(matches!(gate.wait(), Err(Error::Terminated { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetUserEventStatus")]
    pub fn set_failed(&self, status: Status) -> Result<()> {
        if status.raw() >= COMPLETE {
            return Err(Error::invalid(format!("{status} is no error code")));
        }
        set_status(self, status.raw())
    }
}

impl Deref for UserEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.0.0
    }
}
