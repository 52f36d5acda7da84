//! A driver's crash or hang, as the tool reports it.

use std::fmt;

use cl_recording::{Answers, Fault, ListingFailure, Recorded, Recording};
use cl_runtime::{DeviceInfo, PlatformInfo, Printable};
use serde_json::{Value, json};

use crate::group::Group;

pub(crate) const LIST_DEVICES: &str = "clGetDeviceIDs";

pub(crate) struct DriverFault {
    /// Its platform's name, its file, or both.
    pub driver: String,
    /// The query or the function.
    pub call: String,
    pub device: Option<String>,
    pub fault: Fault,
    /// The signal or the time limit, which a recording does not keep.
    pub detail: Option<String>,
}

impl DriverFault {
    pub(crate) fn kind(&self) -> &'static str {
        match self.fault {
            Fault::Crash => "crash",
            Fault::Hang => "hang",
        }
    }

    pub(crate) fn json(&self) -> Value {
        json!({ "driver": self.driver, "query": self.call, "kind": self.kind(), "message": self.to_string() })
    }
}

impl fmt::Display for DriverFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the driver {} {} in {}", Printable(&self.driver), verb(self.fault), self.call)?;
        if let Some(device) = &self.device {
            write!(f, " for {}", Printable(device))?;
        }
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

pub(crate) fn verb(fault: Fault) -> &'static str {
    match fault {
        Fault::Crash => "crashed",
        Fault::Hang => "hung",
    }
}

pub(crate) fn driver_name(platform: &Answers<PlatformInfo>, index: u16) -> String {
    match platform.get(PlatformInfo::Name) {
        Some(Recorded::Text(name)) => name.trim().to_owned(),
        _ => format!("(platform {index})"),
    }
}

pub(crate) fn device_name(device: &Answers<DeviceInfo>, index: u16) -> String {
    match device.get(DeviceInfo::Name) {
        Some(Recorded::Text(name)) => name.trim().to_owned(),
        _ => format!("its device {index}"),
    }
}

/// The faults that were met while the recording was made.
pub(crate) fn recorded(recording: &Recording) -> Vec<DriverFault> {
    let mut faults = Vec::new();
    for (index, platform) in (0..=u16::MAX).zip(recording.platforms()) {
        let mut add = |(call, fault), device| {
            let driver = driver_name(platform.answers(), index);
            faults.push(DriverFault { driver, call, device, fault, detail: None });
        };
        fatal_queries(platform.answers()).for_each(|query| add(query, None));
        if let Some(ListingFailure::Fault(fault)) = platform.listing_failure() {
            add((LIST_DEVICES.to_owned(), fault), None);
        }
        for (index, device) in (0..=u16::MAX).zip(platform.devices().unwrap_or_default()) {
            let name = || Some(device_name(device.answers(), index));
            fatal_queries(device.answers()).for_each(|query| add(query, name()));
        }
    }
    faults
}

fn fatal_queries<K: Group>(answers: &Answers<K>) -> impl Iterator<Item = (String, Fault)> {
    answers.iter().filter_map(|(key, answer)| match answer {
        Recorded::Fault(fault) => Some((key.to_string(), *fault)),
        _ => None,
    })
}
