//! Records the machine through worker processes, so that a driver which crashes or hangs costs only its own part.

mod drivers;
mod protocol;
mod server;
mod worker;

use std::time::Duration;

use cl_recording::{Answers, Fault, Handle, ListingFailure, PlatformAnswers, Recorded, Recording};
use cl_runtime::{DeviceInfo, PlatformInfo, Status};
use serde::de::IgnoredAny;

use self::drivers::Driver;
use self::protocol::Request;
pub(crate) use self::protocol::WORKER_ARGUMENT;
pub(crate) use self::server::serve;
use self::worker::{Death, Worker};
use crate::Result;
use crate::fault::{self, DriverFault, LIST_DEVICES};
use crate::group::Group;

const LIST_PLATFORMS: &str = "clGetPlatformIDs";
/// After this many crashes, or after a hang, an object is asked nothing more.
const MOST_CRASHES: usize = 3;
/// For a fault in a process with several drivers, outside the calls to any one of them.
const UNKNOWN_DRIVER: &str = "(not identified)";
/// What `list` shows is asked first, so that a later fault leaves it.
const FIRST_PLATFORM_KEYS: [PlatformInfo; 1] = [PlatformInfo::Name];
const FIRST_DEVICE_KEYS: [DeviceInfo; 6] = [
    DeviceInfo::Name,
    DeviceInfo::Type,
    DeviceInfo::Vendor,
    DeviceInfo::Version,
    DeviceInfo::DriverVersion,
    DeviceInfo::GlobalMemSize,
];

/// Channel orders with channel types, or why they could not be listed.
pub(crate) type ImageFormats = std::result::Result<Vec<[u32; 2]>, String>;

/// Where a platform is.
struct Place {
    worker: usize,
    /// Among that worker's platforms.
    index: u16,
    /// What faults call the driver.
    driver: String,
}

pub(crate) struct Probe {
    timeout: Duration,
    workers: Vec<Worker>,
    places: Vec<Place>,
    faults: Vec<DriverFault>,
    /// How loading all drivers together has failed.
    joint_death: Option<Death>,
    /// How the ICD loader describes itself.
    pub loader: Option<String>,
}

impl Probe {
    /// Loads the drivers. `timeout` is for each call.
    pub(crate) fn start(timeout: Duration) -> Result<Self> {
        let mut probe = Self {
            timeout,
            workers: Vec::new(),
            places: Vec::new(),
            faults: Vec::new(),
            joint_death: None,
            loader: None,
        };
        if let Some(death) = probe.load(None)? {
            probe.joint_death = Some(death);
            probe.load_singly()?;
        }
        if let Some(worker) = probe.workers.first_mut() {
            probe.loader = worker.ask(&Request::DescribeLoader)?.unwrap_or(None);
        }
        Ok(probe)
    }

    /// Starts a worker and adds its platforms, unless it dies.
    fn load(&mut self, driver: Option<Driver>) -> Result<Option<Death>> {
        let mut worker = Worker::new(driver, self.timeout);
        let count =
            match worker.ask::<std::result::Result<u16, String>>(&Request::CountPlatforms)? {
                Ok(count) => count?,
                Err(death) => return Ok(Some(death)),
            };
        let place = |index| Place { worker: self.workers.len(), index, driver: String::new() };
        self.places.extend((0..count).map(place));
        self.workers.push(worker);
        Ok(None)
    }

    /// A loader starts all drivers in one call, so only a process for each can tell which one died in it.
    fn load_singly(&mut self) -> Result<()> {
        let no_folder = |cause| {
            format!(
                "a driver died as it was loaded, and to find it needs a temporary folder: {cause}"
            )
        };
        // A library that is no ICD loader ignores the variables, and would pass for each driver in turn.
        if self.load(Some(Driver::none().map_err(no_folder)?))?.is_none() && self.places.is_empty()
        {
            for driver in Driver::installed().map_err(no_folder)? {
                let name = driver.name().unwrap_or_default();
                let death = self.load(Some(driver))?;
                self.faults
                    .extend(death.map(|death| driver_fault(&name, LIST_PLATFORMS, None, death)));
            }
        }
        Ok(())
    }

    /// Makes every known query, and for each device also those of `more_keys`.
    pub(crate) fn record(&mut self, more_keys: &[DeviceInfo]) -> Result<Recording> {
        let device_keys = in_order(&FIRST_DEVICE_KEYS, more_keys);
        let platforms = (0..=u16::MAX).take(self.places.len());
        let platforms = platforms.map(|position| self.platform(position, &device_keys));
        Ok(Recording::from_answers(platforms.collect::<Result<Vec<_>>>()?)?)
    }

    fn platform(&mut self, position: u16, device_keys: &[DeviceInfo]) -> Result<PlatformAnswers> {
        let place = &mut self.places[usize::from(position)];
        let worker = &mut self.workers[place.worker];
        let platform = place.index;
        let request = |key| Request::QueryPlatform { platform, key };
        let (answers, deaths) = query(worker, &in_order(&FIRST_PLATFORM_KEYS, &[]), request)?;
        place.driver = fault::driver_name(&answers, position);
        if let Some(file) = worker.driver.as_ref().and_then(Driver::name) {
            place.driver += &format!(" ({file})");
        }
        let fault = |call: &dyn ToString, device, death| {
            driver_fault(&place.driver, &call.to_string(), device, death)
        };
        self.faults.extend(deaths.into_iter().map(|(key, death)| fault(&key, None, death)));

        let count = match worker
            .ask::<std::result::Result<u16, i32>>(&Request::CountDevices { platform })?
        {
            // In a partial recording, an empty list would say that the devices are unknown.
            Ok(Ok(0)) if answers.is_partial() => {
                return Ok((answers, Err(ListingFailure::Status(Status::DeviceNotFound))));
            }
            Ok(Ok(count)) => count,
            Ok(Err(status)) => {
                return Ok((answers, Err(ListingFailure::Status(Status::from_raw(status)))));
            }
            Err(death) => {
                let failure = ListingFailure::Fault(death.fault);
                self.faults.push(fault(&LIST_DEVICES, None, death));
                return Ok((answers, Err(failure)));
            }
        };
        let mut devices = Vec::new();
        for device in 0..count {
            let request = |key| Request::QueryDevice { platform, device, key };
            let (answers, deaths) = query(worker, device_keys, request)?;
            let name = fault::device_name(&answers, device);
            let faults =
                deaths.into_iter().map(|(key, death)| fault(&key, Some(name.clone()), death));
            self.faults.extend(faults);
            // A worker counts only its own platforms.
            let offset = position - platform;
            devices.push(answers.map_handles(|handle| match handle {
                Handle::Platform(index) => Handle::Platform(index.saturating_add(offset)),
                Handle::Device(_, index) => Handle::Device(position, index),
                other => other,
            }));
        }
        Ok((answers, Ok(devices)))
    }

    /// The indices and the answers are those of a device of the recording.
    pub(crate) fn image_formats(
        &mut self,
        (platform, device): (u16, u16),
        answers: &Answers<DeviceInfo>,
    ) -> Result<ImageFormats> {
        let place = &self.places[usize::from(platform)];
        let request = Request::ListImageFormats { platform: place.index, device };
        Ok(self.workers[place.worker].ask(&request)?.unwrap_or_else(|death| {
            let call = "clCreateContext or clGetSupportedImageFormats";
            let message = format!("the driver {} in {call}", fault::verb(death.fault));
            let name = fault::device_name(answers, device);
            self.faults.push(driver_fault(&place.driver, call, Some(name), death));
            Err(message)
        }))
    }

    /// Ends the workers, and returns all faults.
    pub(crate) fn finish(mut self) -> Vec<DriverFault> {
        for worker in &mut self.workers {
            let Some(death) = worker.finish() else { continue };
            let driver = match &worker.driver {
                Some(driver) => driver.name(),
                None => driver_that_dies_at_exit(self.timeout),
            };
            let driver = driver.as_deref().unwrap_or(UNKNOWN_DRIVER);
            self.faults.push(driver_fault(driver, "exit", None, death));
        }
        // The loader makes calls of its own, so any other fault may be the same one, found again.
        if let Some(death) = self.joint_death.filter(|_| self.faults.is_empty()) {
            self.faults.push(driver_fault(UNKNOWN_DRIVER, LIST_PLATFORMS, None, death));
        }
        self.faults
    }
}

/// Starts and ends each driver alone.
fn driver_that_dies_at_exit(timeout: Duration) -> Option<String> {
    let dies = |driver| {
        let mut worker = Worker::new(Some(driver), timeout);
        let count = worker.ask::<std::result::Result<u16, String>>(&Request::CountPlatforms);
        for platform in 0..count.ok()?.ok()?.ok()? {
            worker.ask::<IgnoredAny>(&Request::CountDevices { platform }).ok()?.ok()?;
        }
        worker.finish().and(worker.driver).map(|driver| driver.name())
    };
    // A library that is no ICD loader would pass for the first driver.
    if dies(Driver::none().ok()?).is_some() {
        return None;
    }
    Driver::installed().ok()?.into_iter().find_map(dies)?
}

fn driver_fault(driver: &str, call: &str, device: Option<String>, death: Death) -> DriverFault {
    DriverFault {
        driver: driver.to_owned(),
        call: call.to_owned(),
        device,
        fault: death.fault,
        detail: Some(death.detail),
    }
}

/// Each of `first`, the known keys and `last` once.
fn in_order<K: Group>(first: &[K], last: &[K]) -> Vec<K> {
    let mut seen = std::collections::HashSet::new();
    let all = first.iter().chain(K::ALL).chain(last).copied();
    all.filter(|key| seen.insert(key.raw())).collect()
}

/// One object's answers, and the keys that its driver died in.
type Queried<K> = (Answers<K>, Vec<(K, Death)>);

fn query<K: Group>(
    worker: &mut Worker,
    keys: &[K],
    request: impl Fn(u32) -> Request,
) -> Result<Queried<K>> {
    let mut answers = Answers::default();
    let mut deaths = Vec::new();
    let mut unsupported = Vec::new();
    for &key in keys {
        match worker.ask(&request(key.raw()))? {
            Ok(Some(answer)) => answers.insert(key, answer)?,
            Ok(None) => unsupported.push(key),
            Err(death) => {
                answers.insert(key, Recorded::Fault(death.fault))?;
                let gives_up = death.fault == Fault::Hang || deaths.len() + 1 == MOST_CRASHES;
                deaths.push((key, death));
                if gives_up {
                    for key in unsupported {
                        answers.insert(key, Recorded::Status(Status::InvalidValue.raw()))?;
                    }
                    return Ok((answers.partial(true), deaths));
                }
            }
        }
    }
    Ok((answers, deaths))
}
