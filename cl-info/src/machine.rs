//! The platforms and devices that a command works on, live or recorded.

use std::collections::HashMap;
use std::ffi::c_void;
use std::path::Path;

use cl_recording::{Handle, Recording};
use cl_runtime::{
    Device, DeviceInfo, Error, InfoGroup, InfoSource, PlatformInfo, Selector, Status,
};

use crate::Result;

pub(crate) struct Object<G> {
    pub source: Box<dyn InfoSource<G>>,
    pub raw: *mut c_void,
    /// For a device of a driver.
    pub live: Option<Device>,
}

impl<G: InfoGroup> Object<G> {
    fn new(raw: *mut c_void, source: impl InfoSource<G> + 'static) -> Self {
        Self { source: Box::new(source), raw, live: None }
    }
}

pub(crate) struct Platform {
    pub object: Object<PlatformInfo>,
    pub devices: std::result::Result<Vec<Object<DeviceInfo>>, Error>,
}

impl Platform {
    pub(crate) fn devices(&self) -> &[Object<DeviceInfo>] {
        self.devices.as_deref().unwrap_or_default()
    }
}

pub(crate) struct Machine {
    pub platforms: Vec<Platform>,
    pub is_live: bool,
    /// What each address stands for. Addresses differ from run to run, so none is ever shown.
    pub handles: HashMap<usize, Handle>,
    /// The addresses of all devices, in the selector's order. `--device N` chooses among them.
    order: Vec<usize>,
    /// Those of them that the selector has left.
    chosen: Vec<usize>,
}

impl Machine {
    pub(crate) fn open(recording: Option<&Path>) -> Result<Self> {
        let platforms = match recording {
            Some(path) => Recording::load(path)?.platforms().iter().map(recorded).collect(),
            None => cl_runtime::platforms()?.into_iter().map(live).collect::<Vec<_>>(),
        };
        let mut handles = HashMap::new();
        for (index, platform) in (0..=u16::MAX).zip(&platforms) {
            let devices = (0..=u16::MAX).zip(platform.devices());
            handles.extend(
                devices.map(|(device, object)| (object.raw.addr(), Handle::Device(index, device))),
            );
            handles.insert(platform.object.raw.addr(), Handle::Platform(index));
        }
        let order = matching(&platforms, &Selector::new())?;
        Ok(Self { is_live: recording.is_none(), platforms, handles, chosen: order.clone(), order })
    }

    /// Keeps the devices that match, and their platforms.
    pub(crate) fn only(mut self, selector: Option<&Selector>) -> Result<Self> {
        let Some(selector) = selector else { return Ok(self) };
        self.chosen = matching(&self.platforms, selector)?;
        if self.chosen.is_empty() {
            return Err(self.with_a_platform()?.no_device(selector).into());
        }
        for devices in
            self.platforms.iter_mut().filter_map(|platform| platform.devices.as_mut().ok())
        {
            devices.retain(|device| self.chosen.contains(&device.raw.addr()));
        }
        self.platforms.retain(|platform| !platform.devices().is_empty());
        Ok(self)
    }

    pub(crate) fn with_a_platform(self) -> Result<Self> {
        if self.platforms.is_empty() { Err(NO_PLATFORM.into()) } else { Ok(self) }
    }

    /// The devices in the selector's order, each with its platform.
    pub(crate) fn devices(&self) -> impl Iterator<Item = (&Platform, &Object<DeviceInfo>)> {
        let all = self.platforms.iter().flat_map(|platform| {
            platform.devices().iter().map(move |device| (device.raw.addr(), (platform, device)))
        });
        let by_address: HashMap<_, _> = all.collect();
        self.chosen.iter().filter_map(move |address| by_address.get(address).copied())
    }

    /// What `--device` takes to choose this device.
    pub(crate) fn index_of(&self, device: &Object<DeviceInfo>) -> usize {
        self.order.iter().position(|address| *address == device.raw.addr()).unwrap_or_default()
    }

    pub(crate) fn first_device(&self) -> Result<&Object<DeviceInfo>> {
        Ok(self.devices().next().ok_or_else(|| self.no_device(&Selector::new()))?.1)
    }

    fn no_device(&self, selector: &Selector) -> Error {
        let failures =
            self.platforms.iter().filter_map(|platform| platform.devices.as_ref().err().cloned());
        Error::NoDevice { selector: selector.to_string(), failures: failures.collect() }
    }
}

pub(crate) const NO_PLATFORM: &str = "there is no OpenCL platform: install your GPU vendor's driver, or one for the CPU such as PoCL (`pocl-opencl-icd`)";

fn live(platform: cl_runtime::PlatformId) -> Platform {
    let devices = platform.devices().map(|devices| {
        devices
            .into_iter()
            .map(|device| Object {
                live: Some(device.clone()),
                ..Object::new(device.as_ptr(), device)
            })
            .collect()
    });
    Platform { object: Object::new(platform.as_ptr(), platform), devices }
}

fn recorded(platform: &cl_recording::RecordedPlatform) -> Platform {
    let devices = match platform.devices() {
        Ok(devices) => {
            Ok(devices.iter().map(|device| Object::new(device.as_ptr(), device.clone())).collect())
        }
        Err(Status::DeviceNotFound) => Ok(Vec::new()),
        Err(status) => Err(Error::Call { function: "clGetDeviceIDs", status }),
    };
    Platform { object: Object::new(platform.as_ptr(), platform.clone()), devices }
}

fn matching(platforms: &[Platform], selector: &Selector) -> Result<Vec<usize>> {
    let devices = platforms.iter().flat_map(|platform| {
        platform
            .devices()
            .iter()
            .map(|device| (&*platform.object.source, &*device.source, device.raw.addr()))
    });
    Ok(selector.choose(devices)?)
}
