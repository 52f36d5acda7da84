//! Opens a machine from a recording, or from the drivers.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use cl_recording::{Handle, Recording};
use cl_runtime::Selector;
use cl_runtime::prelude::*;

use crate::Result;
use crate::machine::Machine;
use crate::probe::Probe;
use crate::show::PROBLEM;

/// What a command needs of a machine.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request<'a> {
    /// Without one, the drivers are asked.
    pub recording: Option<&'a Path>,
    pub selector: Option<&'a Selector>,
    /// Queries to make beside the known ones.
    pub more_keys: &'a [DeviceInfo],
    pub wants_image_formats: bool,
}

pub(crate) struct Source {
    timeout: Duration,
    has_met_a_fault: Cell<bool>,
}

impl Source {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { timeout, has_met_a_fault: Cell::new(false) }
    }

    /// Whether a driver has crashed or hung in this run. Each fault has been printed.
    pub(crate) fn has_met_a_fault(&self) -> bool {
        self.has_met_a_fault.get()
    }

    pub(crate) fn open(&self, request: Request<'_>) -> Result<Machine> {
        let Some(path) = request.recording else { return self.open_drivers(request) };
        let recording = Recording::load(path)?;
        let mut machine = Machine::new(&recording)?;
        machine.faults = crate::fault::recorded(&recording);
        machine.keep(request.selector)?;
        Ok(machine)
    }

    fn open_drivers(&self, request: Request<'_>) -> Result<Machine> {
        let mut probe = Probe::start(self.timeout)?;
        let mut machine = Machine::new(&probe.record(request.more_keys)?)?;
        let loader = probe.loader.take();
        machine.loader = loader.or(Some("The OpenCL library does not describe itself.".to_owned()));
        // A fault may be why no device matches, so it is printed before that error.
        let selection = machine.keep(request.selector);
        if request.wants_image_formats && selection.is_ok() {
            let platforms = machine.platforms.iter_mut();
            for device in platforms.flat_map(|platform| platform.devices.iter_mut().flatten()) {
                // A driver that was given up on is not asked again.
                if let Handle::Device(platform, index) = device.handle
                    && device.source.image_support() == Ok(true)
                    && !device.answers.is_partial()
                {
                    let formats = probe.image_formats((platform, index), &device.answers)?;
                    device.image_formats = Some(formats);
                }
            }
        }
        machine.faults = probe.finish();
        for fault in &machine.faults {
            crate::note(&format!("{PROBLEM}error{PROBLEM:#}: {fault}\n"));
            self.has_met_a_fault.set(true);
        }
        selection.map(|()| machine)
    }
}
