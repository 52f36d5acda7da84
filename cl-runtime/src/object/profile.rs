//! The time stamps of a command, and the durations between them.

use std::time::Duration;

use cl_query::{InfoKey, ProfilingInfo, Status};

use super::event::Event;
use crate::error::kinds::{Error, Result};

const UNAVAILABLE: Error =
    Error::ProfilingUnavailable { status: Status::ProfilingInfoNotAvailable };

/// A command's time stamps: nanoseconds on the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Profile {
    /// When the host enqueued the command.
    pub queued: u64,
    /// When it went to the device.
    pub submit: u64,
    /// When it began.
    pub start: u64,
    /// When it finished.
    pub end: u64,
    /// When its child commands had finished too. Drivers before OpenCL 2.0 do not say.
    pub complete: Option<u64>,
}

impl Profile {
    /// Returns how long the command ran: from `start` to `end`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::StampsOutOfOrder`] if the driver's stamps would make the duration negative.
    pub fn duration(&self) -> Result<Duration> {
        check_written((ProfilingInfo::Start, self.start), self.queued, self.submit)?;
        between((ProfilingInfo::Start, self.start), (ProfilingInfo::End, self.end))
    }

    /// Returns how long the command waited on the host: from `queued` to `submit`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::StampsOutOfOrder`] if the driver's stamps would make the duration negative.
    pub fn queue_delay(&self) -> Result<Duration> {
        between((ProfilingInfo::Queued, self.queued), (ProfilingInfo::Submit, self.submit))
    }

    /// Returns how long the command waited on the device: from `submit` to `start`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::StampsOutOfOrder`] if the driver's stamps would make the duration negative.
    pub fn launch_delay(&self) -> Result<Duration> {
        check_written((ProfilingInfo::Submit, self.submit), self.queued, 0)?;
        between((ProfilingInfo::Submit, self.submit), (ProfilingInfo::Start, self.start))
    }

    /// Returns how long the command took in all: from `queued` to `end`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::StampsOutOfOrder`] if the driver's stamps would make the duration negative.
    pub fn total(&self) -> Result<Duration> {
        between((ProfilingInfo::Queued, self.queued), (ProfilingInfo::End, self.end))
    }
}

/// A stamp of 0 after a higher one was never written, and would yield the clock's reading as a duration.
fn check_written(stamp: (ProfilingInfo, u64), queued: u64, submit: u64) -> Result<()> {
    if stamp.1 == 0 {
        between((ProfilingInfo::Submit, submit), stamp)?;
        between((ProfilingInfo::Queued, queued), stamp)?;
    }
    Ok(())
}

fn between(first: (ProfilingInfo, u64), second: (ProfilingInfo, u64)) -> Result<Duration> {
    second
        .1
        .checked_sub(first.1)
        .map(Duration::from_nanos)
        .ok_or(Error::StampsOutOfOrder { first, second })
}

impl Event {
    /// Returns the time stamps of a complete command, whose queue has `PROFILING_ENABLE`.
    ///
    #[doc = spec!(clGetEventProfilingInfo)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ProfilingUnavailable`] if the queue does not profile, the command is not complete, or the
    /// driver measures no time.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
    /// let filled = queue.fill(&buffer, .., 7)?;
    /// filled.wait()?;
    /// let profile = filled.profile()?;
    /// assert!(profile.duration()? <= profile.total()?);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn profile(&self) -> Result<Profile> {
        self.check_measured()?;
        Ok(Profile {
            queued: self.stamp(ProfilingInfo::Queued)?,
            submit: self.stamp(ProfilingInfo::Submit)?,
            start: self.stamp(ProfilingInfo::Start)?,
            end: self.stamp(ProfilingInfo::End)?,
            complete: match self.stamp(ProfilingInfo::Complete) {
                Err(Error::ProfilingUnavailable { .. }) => None,
                stamp => Some(stamp?),
            },
        })
    }

    /// Returns how long the command ran. This usually needs only two queries, so it is cheaper than
    /// [`profile`](Self::profile).
    ///
    #[doc = spec!(clGetEventProfilingInfo)]
    ///
    /// # Errors
    ///
    /// It fails as [`profile`](Self::profile) does, or with [`Error::StampsOutOfOrder`] if the driver's stamps would
    /// make the duration negative.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 2)?;
    /// let untimed = queue.write(&buffer, 0, &[1, 2])?;
    /// assert!(matches!(untimed.duration(), Err(Error::ProfilingUnavailable { .. })));
    ///
    /// let queue = Queue::new(&context, &device, CommandQueueProperties::PROFILING_ENABLE)?;
    /// let timed = queue.write(&buffer, 0, &[1, 2])?;
    /// assert_eq!(timed.duration()?, timed.profile()?.duration()?);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetEventProfilingInfo")]
    pub fn duration(&self) -> Result<Duration> {
        self.check_measured()?;
        let start = (ProfilingInfo::Start, self.stamp(ProfilingInfo::Start)?);
        if start.1 == 0 {
            let earlier = |key| self.stamp(key).unwrap_or(0);
            check_written(start, earlier(ProfilingInfo::Queued), earlier(ProfilingInfo::Submit))?;
        }
        between(start, (ProfilingInfo::End, self.stamp(ProfilingInfo::End)?))
    }

    fn check_measured(&self) -> Result<()> {
        use ProfilingInfo::{End, Queued, Start, Submit};
        let is_invented =
            |(key, invented): (ProfilingInfo, u64)| key.query::<u64>(self) == Ok(invented);
        if self.held_context().quirks().programs.may_invent_stamps
            && [Queued, Submit, Start, End].into_iter().zip(0..).all(is_invented)
        {
            return Err(UNAVAILABLE);
        }
        Ok(())
    }

    fn stamp(&self, key: ProfilingInfo) -> Result<u64> {
        let stamp = key.query(self).map_err(|error| match error.status() {
            Some(status @ (Status::ProfilingInfoNotAvailable | Status::InvalidValue)) => {
                Error::ProfilingUnavailable { status }
            }
            _ => error.into(),
        })?;
        // Oclgrind answers 0 for what a command has not reached yet.
        if stamp == 0 && self.outcome().is_none() {
            return Err(UNAVAILABLE);
        }
        Ok(stamp)
    }
}
