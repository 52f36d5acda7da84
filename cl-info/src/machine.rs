//! The platforms and devices that a command works on.

use std::collections::{HashMap, HashSet};

use cl_recording::{Answers, Handle, ListingFailure, RecordedDevice, RecordedPlatform, Recording};
use cl_runtime::{DeviceInfo, Error, InfoSource, PlatformInfo, Rejection, Selector, Status};

use crate::Result;
use crate::fault::{self, DriverFault, LIST_DEVICES};
use crate::probe::ImageFormats;

pub(crate) const NO_PLATFORM: &str = "there is no OpenCL platform: install your GPU vendor's driver, or one for the CPU such as PoCL (`pocl-opencl-icd`)";

pub(crate) struct Object<G> {
    pub source: Box<dyn InfoSource<G>>,
    /// What `source` answers from. It also says why an answer is absent.
    pub answers: Answers<G>,
    pub handle: Handle,
    /// For a device of a driver, if the command has asked for them.
    pub image_formats: Option<ImageFormats>,
}

pub(crate) struct Platform {
    pub object: Object<PlatformInfo>,
    pub devices: std::result::Result<Vec<Object<DeviceInfo>>, ListingFailure>,
    /// Whether the recording ends before the platform's devices.
    pub has_unknown_devices: bool,
}

impl Platform {
    fn new(index: u16, platform: &RecordedPlatform) -> Self {
        let device = |(number, device): (u16, &RecordedDevice)| Object {
            source: Box::new(device.clone()),
            answers: device.answers().clone(),
            handle: Handle::Device(index, number),
            image_formats: None,
        };
        let devices = match platform.listing_failure() {
            None | Some(ListingFailure::Status(Status::DeviceNotFound)) => {
                Ok((0..=u16::MAX).zip(platform.devices().unwrap_or_default()).map(device).collect())
            }
            Some(failure) => Err(failure),
        };
        let object = Object {
            source: Box::new(platform.clone()),
            answers: platform.answers().clone(),
            handle: Handle::Platform(index),
            image_formats: None,
        };
        let has_unknown_devices =
            platform.answers().is_partial() && platform.devices().is_ok_and(<[_]>::is_empty);
        Self { object, devices, has_unknown_devices }
    }

    pub(crate) fn devices(&self) -> &[Object<DeviceInfo>] {
        self.devices.as_deref().unwrap_or_default()
    }

    /// Why a platform shows no device.
    pub(crate) fn emptiness(&self) -> &'static str {
        match self.devices {
            Err(_) => "failed",
            Ok(_) if self.has_unknown_devices => "devices unknown",
            Ok(_) => "no device",
        }
    }

    /// The error, if listing the devices has returned one.
    pub(crate) fn listing_error(&self) -> Option<Error> {
        let Err(ListingFailure::Status(status)) = self.devices else { return None };
        Some(Error::Call { function: LIST_DEVICES, status })
    }

    /// Why the devices could not be listed: an error or a fault.
    pub(crate) fn listing_problem(&self) -> Option<String> {
        match self.devices {
            Err(ListingFailure::Fault(fault)) => {
                Some(format!("the driver {} in {LIST_DEVICES}", fault::verb(fault)))
            }
            _ => self.listing_error().map(|error| error.to_string()),
        }
    }
}

pub(crate) struct Machine {
    pub platforms: Vec<Platform>,
    /// What the report says of the loader. A recording has none.
    pub loader: Option<String>,
    pub faults: Vec<DriverFault>,
    /// What each address that an accessor returns stands for.
    pub handles: HashMap<usize, Handle>,
    /// Each device's place in the selector's order. `--device N` chooses by it.
    indices: HashMap<Handle, usize>,
    /// The devices that the selector has left, in its order.
    chosen: Vec<Handle>,
}

impl Machine {
    pub(crate) fn new(recording: &Recording) -> Result<Self> {
        let mut platforms = Vec::new();
        let mut handles = HashMap::new();
        for (index, platform) in (0..=u16::MAX).zip(recording.platforms()) {
            for (number, device) in (0..=u16::MAX).zip(platform.devices().unwrap_or_default()) {
                handles.insert(device.as_ptr().addr(), Handle::Device(index, number));
            }
            handles.insert(platform.as_ptr().addr(), Handle::Platform(index));
            platforms.push(Platform::new(index, platform));
        }
        let (order, _) = partition(&platforms, &Selector::new())?;
        let chosen: Vec<_> = order.iter().map(|device| device.handle).collect();
        let indices = chosen.iter().copied().zip(0..).collect();
        Ok(Self { platforms, loader: None, faults: Vec::new(), handles, indices, chosen })
    }

    /// Keeps the devices that match, and their platforms.
    pub(crate) fn keep(&mut self, selector: Option<&Selector>) -> Result<()> {
        let Some(selector) = selector else { return Ok(()) };
        self.chosen = self.matches(selector)?.iter().map(|device| device.handle).collect();
        let chosen: HashSet<_> = self.chosen.iter().collect();
        for devices in self.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
            devices.retain(|device| chosen.contains(&device.handle));
        }
        self.platforms.retain(|platform| !platform.devices().is_empty());
        Ok(())
    }

    /// The devices that match, of which there is at least one.
    pub(crate) fn matches(&self, selector: &Selector) -> Result<Vec<&Object<DeviceInfo>>> {
        self.require_a_platform()?;
        let (devices, rejections) = partition(&self.platforms, selector)?;
        if devices.is_empty() {
            Err(self.no_device(selector, rejections).into())
        } else {
            Ok(devices)
        }
    }

    pub(crate) fn require_a_platform(&self) -> Result<()> {
        match (&self.platforms[..], &self.faults[..]) {
            ([], []) => Err(NO_PLATFORM.into()),
            ([], _) => Err("no OpenCL platform could be loaded".into()),
            _ => Ok(()),
        }
    }

    /// Fails if there is neither a platform nor a fault.
    pub(crate) fn with_something_to_show(self) -> Result<Self> {
        if self.faults.is_empty() {
            self.require_a_platform()?;
        }
        Ok(self)
    }

    /// The devices in the selector's order, each with its platform.
    pub(crate) fn devices(&self) -> impl Iterator<Item = (&Platform, &Object<DeviceInfo>)> {
        let all = self.platforms.iter().flat_map(|platform| {
            platform.devices().iter().map(move |device| (device.handle, (platform, device)))
        });
        let by_handle: HashMap<_, _> = all.collect();
        self.chosen.iter().filter_map(move |handle| by_handle.get(handle).copied())
    }

    /// What `--device` takes to choose this device.
    pub(crate) fn index_of(&self, device: &Object<DeviceInfo>) -> usize {
        self.indices.get(&device.handle).copied().unwrap_or_default()
    }

    pub(crate) fn first_device(&self) -> Result<&Object<DeviceInfo>> {
        Ok(self.devices().next().ok_or_else(|| self.no_device(&Selector::new(), Vec::new()))?.1)
    }

    fn no_device(&self, selector: &Selector, rejections: Vec<Rejection>) -> Error {
        let failures = self.platforms.iter().filter_map(Platform::listing_error).collect();
        Error::NoDevice { selector: selector.to_string(), rejections, failures }
    }
}

fn partition<'a>(
    platforms: &'a [Platform],
    selector: &Selector,
) -> Result<(Vec<&'a Object<DeviceInfo>>, Vec<Rejection>)> {
    let devices = platforms.iter().flat_map(|platform| {
        platform.devices().iter().map(|device| (&*platform.object.source, &*device.source, device))
    });
    Ok(selector.partition(devices)?)
}
