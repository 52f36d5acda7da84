//! Chooses devices across platforms.

use super::{DeviceIdentity, Identify, Vendor};
use crate::{
    Device, DeviceInfo, DeviceQueries, DeviceType, Error, InfoSource, OpenclVersion, Result,
};

/// Conditions on a device, all of which must hold. It prints and parses as one line of text:
///
/// ```
/// use cl_runtime::{DeviceType, Selector, Vendor};
///
/// let built = Selector::new().device_type(DeviceType::GPU).vendor(Vendor::Nvidia).min_memory(8 << 30);
/// assert_eq!("gpu, vendor=nvidia, memory>=8GiB".parse::<Selector>()?, built);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
///
/// | Term | A device matches if |
/// |---|---|
/// | `type=gpu`, `type=cpu\|accelerator` | it is of any of the types: `gpu`, `cpu`, `accelerator`, `custom` |
/// | `vendor=nvidia` | it has this [`Vendor`] |
/// | `name=h100` | its name holds the text, in any case |
/// | `extension=cl_khr_fp64` | it has the extension |
/// | `version>=2.0` | it has this OpenCL version or a later one |
/// | `memory>=8GiB` | it has this much global memory: bytes, or `KiB` to `TiB`, or `kB` to `TB` |
/// | `id=0000:3b:00.0` | it has this PCI address or UUID |
/// | `index=1` | it has this place, from 0, among those that match the other terms |
///
/// A type, vendor, identity or index may stand alone; any other bare text is a name.
///
/// Matches come in an order that does not depend on the loader's: GPUs, accelerators, CPUs, then the
/// rest; within a type by vendor, name, identity and versions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Selector {
    pub(super) terms: Vec<Term>,
    pub(super) index: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Type(DeviceType),
    Vendor(Vendor),
    Name(String),
    Extension(String),
    Version(OpenclVersion),
    Memory(u64),
    Identity(DeviceIdentity),
}

/// The devices of all platforms, in the [`Selector`]'s order. A platform that fails is skipped;
/// [`Selector::select`] says why.
#[inline]
pub fn devices() -> Result<Vec<Device>> {
    Ok(Selector::new().select()?.devices)
}

/// The devices that a selector found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The matches, in the selector's order.
    pub devices: Vec<Device>,
    /// Why some platforms could not be searched.
    pub failures: Vec<Error>,
}

impl Selector {
    /// A selector that matches every device.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    pub(super) fn and(mut self, term: Term) -> Self {
        self.terms.push(term);
        self
    }

    /// The device is of any of these types.
    #[inline]
    pub fn device_type(self, types: DeviceType) -> Self {
        self.and(Term::Type(types))
    }

    /// The device has this vendor.
    #[inline]
    pub fn vendor(self, vendor: Vendor) -> Self {
        self.and(Term::Vendor(vendor))
    }

    /// The device's name or display name holds this text, in any case.
    #[inline]
    pub fn name(self, part: &str) -> Self {
        self.and(Term::Name(part.trim().to_lowercase()))
    }

    /// The device has this extension.
    #[inline]
    pub fn extension(self, name: &str) -> Self {
        self.and(Term::Extension(name.to_owned()))
    }

    /// The device has this OpenCL version or a later one.
    #[inline]
    pub fn min_version(self, version: OpenclVersion) -> Self {
        self.and(Term::Version(version))
    }

    /// The device has at least this many bytes of global memory.
    #[inline]
    pub fn min_memory(self, bytes: u64) -> Self {
        self.and(Term::Memory(bytes))
    }

    /// The device has this UUID or PCI address.
    #[inline]
    pub fn identity(self, identity: DeviceIdentity) -> Self {
        self.and(Term::Identity(identity))
    }

    /// Only the match in this place, from 0.
    #[inline]
    pub fn index(self, index: usize) -> Self {
        Self { index: Some(index), ..self }
    }

    /// Searches every platform. One that fails hides no other.
    #[inline]
    pub fn select(&self) -> Result<Selection> {
        let (mut devices, mut failures) = (Vec::new(), Vec::new());
        for platform in crate::platforms()? {
            match platform.devices() {
                Ok(found) => devices.extend(found),
                Err(error) => failures.push(error),
            }
        }
        Ok(Selection { devices: self.filter(&devices).into_iter().cloned().collect(), failures })
    }

    /// The first match on any platform, or [`Error::NoDevice`].
    #[inline]
    pub fn first(&self) -> Result<Device> {
        let Selection { devices, failures } = self.select()?;
        devices
            .into_iter()
            .next()
            .ok_or_else(|| Error::NoDevice { selector: self.to_string(), failures })
    }

    /// The matches among any devices, such as recorded ones. A device that cannot answer a term does not match.
    pub fn filter<'a, D: InfoSource<DeviceInfo> + ?Sized>(
        &self,
        devices: impl IntoIterator<Item = &'a D>,
    ) -> Vec<&'a D> {
        self.filter_with(devices.into_iter().map(|device| (device, device)))
    }

    /// Like [`filter`](Self::filter), for devices that each come with something of yours, which it returns.
    pub fn filter_with<'a, D: InfoSource<DeviceInfo> + ?Sized + 'a, T>(
        &self,
        devices: impl IntoIterator<Item = (&'a D, T)>,
    ) -> Vec<T> {
        let holds = |(device, _): &(&D, T)| self.terms.iter().all(|term| term.holds_for(*device));
        let mut matches: Vec<_> = devices.into_iter().filter(holds).collect();
        matches.sort_by_cached_key(|(device, _)| {
            let types = device.device_type().unwrap_or_default();
            let ranks = [DeviceType::GPU, DeviceType::ACCELERATOR, DeviceType::CPU];
            let rank = ranks.iter().position(|rank| types.contains(*rank)).unwrap_or(ranks.len());
            let vendor = device.known_vendor().unwrap_or(Vendor::Other);
            let versions = [device.driver_version().ok(), device.version().ok()];
            (rank, vendor, device.display_name().ok(), device.identity(), versions)
        });
        let (skipped, taken) = self.index.map_or((0, usize::MAX), |index| (index, 1));
        matches.into_iter().skip(skipped).take(taken).map(|(_, item)| item).collect()
    }
}

impl Term {
    fn holds_for(&self, device: &(impl InfoSource<DeviceInfo> + ?Sized)) -> bool {
        match self {
            Self::Type(types) => device.device_type().is_ok_and(|own| own.intersects(*types)),
            Self::Vendor(vendor) => device.known_vendor() == Ok(*vendor),
            Self::Name(part) => [device.name(), device.display_name()]
                .iter()
                .flatten()
                .any(|name| name.to_lowercase().contains(part)),
            Self::Extension(name) => {
                device.extensions().is_ok_and(|extensions| extensions.contains(name))
            }
            Self::Version(least) => device
                .version()
                .is_ok_and(|text| OpenclVersion::from_driver_text(&text) >= Some(*least)),
            Self::Memory(least) => device.global_mem_size().is_ok_and(|bytes| bytes >= *least),
            Self::Identity(DeviceIdentity::Pci(address)) => device.pci_address() == Some(*address),
            Self::Identity(identity) => device.identity() == Some(*identity),
        }
    }
}
