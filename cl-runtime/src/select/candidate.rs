//! What selection knows about a device, and how it orders and compares devices.

use std::cmp::Reverse;

use cl_query::{
    Capabilities, DeviceInfo, DeviceQueries, DeviceType, Extensions, InfoSource, OpenclVersion,
    PciAddress,
};

use super::identity::{DeviceIdentity, Identify};
use super::names::Words;
use super::vendor::Vendor;
use crate::error::rejection::Rejection;

/// Words in the names of devices that are no hardware.
const SOFTWARE: [&str; 8] = [
    "llvmpipe",
    "softpipe",
    "lavapipe",
    "swiftshader",
    "basic render",
    "simulator",
    "emulator",
    "emulation",
];
/// Words in the names or versions of drivers that translate to another API.
const LAYERS: [&str; 5] = ["d3d12", "clvk", "zink", "virgl", "angle"];

pub(super) struct Candidate {
    /// Tells platforms apart.
    pub platform: usize,
    pub platform_name: String,
    pub types: DeviceType,
    pub vendor: Option<Vendor>,
    pub name: String,
    pub display_name: String,
    pub version: String,
    pub driver_version: String,
    pub extensions: Extensions,
    pub memory: Option<u64>,
    pub identity: Option<DeviceIdentity>,
    pub address: Option<PciAddress>,
    pub is_integrated: Option<bool>,
    /// Whether another driver offers more than twice the memory on the same hardware.
    pub lacks_memory: bool,
}

impl Candidate {
    pub(super) fn new(
        device: &(impl InfoSource<DeviceInfo> + ?Sized),
        (platform, platform_name): (usize, String),
    ) -> Self {
        Self {
            platform,
            platform_name,
            types: device.device_type().unwrap_or_default(),
            vendor: device.known_vendor().ok(),
            name: device.name().unwrap_or_default(),
            display_name: device.display_name().unwrap_or_default(),
            version: device.version().unwrap_or_default(),
            driver_version: device.driver_version().unwrap_or_default(),
            extensions: device.extensions().unwrap_or_default(),
            memory: device.global_mem_size().ok(),
            identity: device.identity(),
            address: device.pci_address(),
            is_integrated: device.is_integrated(),
            lacks_memory: false,
        }
    }

    pub(super) fn opencl_version(&self) -> Option<OpenclVersion> {
        OpenclVersion::from_driver_text(&self.version)
    }

    /// The lowest comes first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let name = Words::new(&self.name);
        let version = Words::new(&self.version);
        let is_software = SOFTWARE.iter().any(|words| name.has_phrase(words));
        let is_layer = LAYERS.iter().any(|word| name.has_phrase(word) || version.has_phrase(word));
        let types = [DeviceType::GPU, DeviceType::ACCELERATOR, DeviceType::CPU];
        let kind = types.iter().position(|kind| self.types.contains(*kind)).unwrap_or(types.len());
        let memory = [Some(false), None, Some(true)]
            .iter()
            .position(|is_integrated| *is_integrated == self.is_integrated);
        let vendor = self
            .vendor
            .filter(|vendor| *vendor != Vendor::Other)
            .map(|vendor| vendor.to_string().to_lowercase());
        // A software renderer is a real driver, and a simulator claims every type.
        let is_simulator = is_software && kind < 2;
        (
            (is_software, is_simulator, kind, is_layer, memory, self.lacks_memory),
            (vendor.is_none(), vendor),
            Reverse([numbers(&self.driver_version), numbers(&self.version)]),
            (
                self.display_name.clone(),
                self.identity,
                [self.driver_version.clone(), self.version.clone()],
            ),
        )
    }

    pub(super) fn has_identity(&self, identity: DeviceIdentity) -> bool {
        self.identity == Some(identity) || self.address.map(DeviceIdentity::Pci) == Some(identity)
    }

    pub(super) fn rejection(&self, term: impl ToString) -> Rejection {
        Rejection {
            device: self.display_name.clone(),
            platform: self.platform_name.trim().to_owned(),
            term: term.to_string(),
        }
    }

    /// Tells drivers apart. One platform may have several.
    pub(super) fn driver(&self) -> (usize, &str) {
        (self.platform, &self.driver_version)
    }

    /// Whether one driver has listed both, so that they are different devices.
    pub(super) fn shares_driver_with(&self, other: &Self) -> bool {
        self.driver() == other.driver()
    }

    /// Whether the devices of two drivers can be the same hardware.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        let is_cpu = |candidate: &Self| candidate.types - DeviceType::DEFAULT == DeviceType::CPU;
        match (self.address.zip(other.address), self.identity.zip(other.identity)) {
            _ if is_cpu(self) && is_cpu(other) => true,
            (Some((own, others)), _) => own == others,
            (_, Some((DeviceIdentity::Uuid(own), DeviceIdentity::Uuid(others)))) => own == others,
            _ => {
                !self.name.is_empty()
                    && Words::new(&self.display_name) == Words::new(&other.display_name)
            }
        }
    }
}

/// So that 3584.0 comes after 999.10.
fn numbers(text: &str) -> Vec<u64> {
    text.split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}
