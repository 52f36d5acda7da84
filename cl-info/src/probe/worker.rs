//! Runs a worker process, notices when it dies or hangs, and starts the next one.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use cl_recording::Fault;
use cl_runtime::Printable;
use serde::de::DeserializeOwned;

use super::drivers::Driver;
use super::protocol::{REPLY_MARK, Request, WORKER_ARGUMENT};
use crate::Result;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// A process that is stuck in the kernel survives being killed, so the wait for its end is short.
const KILL_WAIT: Duration = Duration::from_secs(1);

/// How a call failed to return.
pub(super) struct Death {
    pub fault: Fault,
    /// The signal, the exit status or the time limit.
    pub detail: String,
}

pub(super) struct Worker {
    /// The only driver that the loader is shown. Without one, it loads them all.
    pub driver: Option<Driver>,
    timeout: Duration,
    process: Option<Process>,
}

impl Worker {
    pub(super) fn new(driver: Option<Driver>, timeout: Duration) -> Self {
        Self { driver, timeout, process: None }
    }

    /// The outer error is the tool's own, and the inner one a driver's.
    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
    ) -> Result<std::result::Result<T, Death>> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(self.driver.as_ref())
                .map_err(|cause| format!("cannot start a process for the drivers: {cause}"))?,
        };
        Ok(match process.exchange(request, self.timeout) {
            Ok(reply) => {
                self.process = Some(process);
                Ok(serde_json::from_str(&reply)?)
            }
            Err(status) => Err(self.death(status)),
        })
    }

    /// Lets the process end as any program does, which calls the drivers once more.
    pub(super) fn finish(&mut self) -> Option<Death> {
        let status = self.process.take()?.exchange(&Request::Exit, self.timeout).err()?;
        (!status.is_some_and(|status| status.success())).then(|| self.death(status))
    }

    fn death(&self, status: Option<ExitStatus>) -> Death {
        match status {
            Some(status) => Death { fault: Fault::Crash, detail: status.to_string() },
            None => Death {
                fault: Fault::Hang,
                detail: format!("no answer in {} s; --timeout allows more", self.timeout.as_secs()),
            },
        }
    }
}

struct Process {
    child: Child,
    replies: Receiver<String>,
}

impl Process {
    fn start(driver: Option<&Driver>) -> io::Result<Self> {
        // With one pipe for both streams, a driver's last words arrive before the news of its death.
        let (output, writer) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(WORKER_ARGUMENT).stdin(Stdio::piped());
        command.stdout(writer.try_clone()?).stderr(writer);
        if let Some(driver) = driver {
            driver.isolate(&mut command);
        }
        let (sender, replies) = mpsc::channel();
        let process = Self { child: command.spawn()?, replies };
        std::thread::Builder::new().spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.strip_prefix(REPLY_MARK) {
                    Some(reply) => drop(sender.send(reply.to_owned())),
                    None if line.trim().is_empty() => {}
                    None => crate::note(&format!("{:#}\n", Printable(line.trim_end()))),
                }
            }
        })?;
        Ok(process)
    }

    /// Returns the reply, or else how the process has ended, if it has.
    fn exchange(
        &mut self,
        request: &Request,
        timeout: Duration,
    ) -> std::result::Result<String, Option<ExitStatus>> {
        if let Some(input) = &mut self.child.stdin {
            // This fails only if the process has ended, which the wait below reports.
            let _ = input.write_all(format!("{}\n", serde_json::json!(request)).as_bytes());
        }
        self.replies.recv_timeout(timeout).map_err(|failure| match failure {
            RecvTimeoutError::Disconnected => self.wait(timeout),
            // A process that a driver has started can keep the pipe open after a crash.
            RecvTimeoutError::Timeout => self.wait(Duration::ZERO),
        })
    }

    fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().ok()?;
            if status.is_some() || start.elapsed() >= limit {
                return status;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        self.wait(KILL_WAIT);
    }
}
