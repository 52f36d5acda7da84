//! Chooses devices across platforms.

use cl_query::{DeviceInfo, DeviceType, InfoSource, OpenclVersion, PlatformInfo, PlatformQueries};

use super::candidate::Candidate;
use super::identity::DeviceIdentity;
use super::term::Term;
use super::vendor::Vendor;
use super::views;
use crate::error::kinds::{Error, Result};
use crate::error::rejection::Rejection;
use crate::ffi::device::Device;
use crate::object::platform::platforms;

const VARIABLE: &str = "CL_RUNTIME_DEVICE";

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
/// | `name=adreno 750` | its name holds the text or its words, in any case and spacing, without `(TM)` and `(R)` |
/// | `platform=pocl` | its platform's name does |
/// | `extension=cl_khr_fp64` | it has the extension |
/// | `version>=2.0` | it has this OpenCL version or a later one |
/// | `memory>=8GiB` | it has this much global memory: `B`, `K` to `T`, `KiB` to `TiB`, or `kB` to `TB` |
/// | `id=0000:3b:00.0` | it has this PCI address or UUID |
/// | `unique` | no earlier match is the same hardware under another driver |
/// | `index=1` | it has this index, from 0, among those that match the other terms |
/// | `nvidia\|amd`, `0\|1` | one of the alternatives holds |
/// | `!cpu`, `vendor!=intel` | the term does not hold |
///
/// A type, an identity or an index may stand alone. Other bare text is a vendor, a name or a platform.
///
/// The order of the matches does not depend on the loader's. Hardware comes before software renderers and
/// emulators; then GPUs before accelerators and CPUs, native drivers before translation layers, and discrete
/// before integrated GPUs. A driver that offers less than half of a GPU's memory comes after one that offers all
/// of it. The rest goes by vendor, the newer driver, name and identity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Selector {
    pub(super) terms: Vec<Term>,
    pub(super) is_unique: bool,
    /// Empty means all.
    pub(super) indices: Vec<usize>,
}

/// The devices of all platforms, in the [`Selector`]'s order. A platform that fails is skipped;
/// [`Selector::select`] says why.
///
/// # Errors
///
/// [`Error::NoLibrary`] if OpenCL is not installed.
pub fn devices() -> Result<Vec<Device>> {
    Ok(Selector::new().select()?.devices)
}

/// The devices that a selector found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The matches, in the selector's order.
    pub devices: Vec<Device>,
    /// The other devices, each with the term that it fails.
    pub rejections: Vec<Rejection>,
    /// Why some platforms could not be searched.
    pub failures: Vec<Error>,
}

impl Selector {
    /// A selector that matches every device.
    pub fn new() -> Self {
        Self::default()
    }

    /// The selector in the environment variable `CL_RUNTIME_DEVICE`. If that is not set, every device matches.
    ///
    /// # Errors
    ///
    /// The variable's text is no selector.
    pub fn from_env() -> Result<Self> {
        let text = std::env::var_os(VARIABLE).unwrap_or_default();
        text.to_string_lossy()
            .parse()
            .map_err(|cause| Error::InvalidSelector { reason: format!("{VARIABLE}: {cause}") })
    }

    pub(super) fn and(mut self, term: Term) -> Self {
        self.terms.push(term);
        self
    }

    /// The device is of any of these types.
    pub fn device_type(self, types: DeviceType) -> Self {
        self.and(Term::Type(types))
    }

    /// The device has this vendor.
    pub fn vendor(self, vendor: Vendor) -> Self {
        self.and(Term::Vendor(vendor))
    }

    /// The device's name or display name holds this text or its words, in any case and spacing.
    pub fn name(self, part: &str) -> Self {
        self.and(Term::Name(part.trim().to_lowercase()))
    }

    /// The platform's name holds this text, as for [`name`](Self::name). `pocl` matches PoCL.
    pub fn platform(self, part: &str) -> Self {
        self.and(Term::Platform(part.trim().to_lowercase()))
    }

    /// Lists each physical device once, under the driver that comes first.
    pub fn unique(self) -> Self {
        Self { is_unique: true, ..self }
    }

    /// The device has this extension.
    pub fn extension(self, name: &str) -> Self {
        self.and(Term::Extension(name.to_owned()))
    }

    /// The device has this OpenCL version or a later one.
    pub fn min_version(self, version: OpenclVersion) -> Self {
        self.and(Term::Version(version))
    }

    /// The device has at least this many bytes of global memory.
    pub fn min_memory(self, bytes: u64) -> Self {
        self.and(Term::Memory(bytes))
    }

    /// The device has this UUID or PCI address.
    pub fn identity(self, identity: DeviceIdentity) -> Self {
        self.and(Term::Identity(identity))
    }

    /// Only the match with this index, from 0.
    pub fn index(self, index: usize) -> Self {
        Self { indices: vec![index], ..self }
    }

    /// Searches every platform. One that fails hides no other.
    ///
    /// # Errors
    ///
    /// OpenCL cannot be loaded, or a driver reports the wanted identity for several devices.
    pub fn select(&self) -> Result<Selection> {
        let platforms = platforms()?;
        let mut devices = Vec::new();
        let mut failures = Vec::new();
        for platform in &platforms {
            match platform.devices() {
                Ok(found) => devices.extend(found.into_iter().map(|device| (platform, device))),
                Err(error) => failures.push(error),
            }
        }
        let (chosen, rejections) =
            self.partition(devices.iter().map(|(platform, device)| (*platform, device, device)))?;
        Ok(Selection { devices: chosen.into_iter().cloned().collect(), rejections, failures })
    }

    /// The first match on any platform.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if nothing matches. It lists the devices that exist, and the errors of the platforms
    /// that could not be searched.
    pub fn first(&self) -> Result<Device> {
        let Selection { devices, rejections, failures } = self.select()?;
        devices.into_iter().next().ok_or_else(|| Error::NoDevice {
            selector: self.to_string(),
            rejections,
            failures,
        })
    }

    /// As [`select`](Self::select), among any devices, such as recorded ones. Each comes after its platform, and before something
    /// of yours, which this returns.
    ///
    /// # Errors
    ///
    /// A driver reports the wanted identity for several devices, and no index chooses among them.
    pub fn choose<'a, P, D, T>(
        &self,
        devices: impl IntoIterator<Item = (&'a P, &'a D, T)>,
    ) -> Result<Vec<T>>
    where
        P: InfoSource<PlatformInfo> + ?Sized + 'a,
        D: InfoSource<DeviceInfo> + ?Sized + 'a,
    {
        Ok(self.partition(devices)?.0)
    }

    /// As [`choose`](Self::choose), and also returns why each other device was not chosen.
    ///
    /// # Errors
    ///
    /// A driver reports the wanted identity for several devices, and no index chooses among them.
    pub fn partition<'a, P, D, T>(
        &self,
        devices: impl IntoIterator<Item = (&'a P, &'a D, T)>,
    ) -> Result<(Vec<T>, Vec<Rejection>)>
    where
        P: InfoSource<PlatformInfo> + ?Sized + 'a,
        D: InfoSource<DeviceInfo> + ?Sized + 'a,
    {
        let candidate = |(platform, device, item): (&P, &D, T)| {
            let platform =
                (std::ptr::from_ref(platform).addr(), platform.name().unwrap_or_default());
            (Candidate::new(device, platform), item)
        };
        let (mut candidates, items): (Vec<_>, Vec<_>) = devices.into_iter().map(candidate).unzip();
        self.check_identities(&candidates)?;
        views::compare(&mut candidates);
        Ok(self.matches(candidates.into_iter().zip(items).collect()))
    }

    fn check_identities(&self, candidates: &[Candidate]) -> Result<()> {
        for identity in
            self.terms.iter().flat_map(Term::identities).filter(|_| self.indices.is_empty())
        {
            let holders: Vec<_> =
                candidates.iter().filter(|candidate| candidate.has_identity(identity)).collect();
            let siblings = |one: &&Candidate| {
                holders.iter().filter(|other| one.shares_driver_with(other)).count()
            };
            if let Some(count @ 2..) = holders.iter().map(siblings).max() {
                return Err(Error::InvalidSelector {
                    reason: format!(
                        "the driver reports {count} devices with the identity {identity}: add an index, as in `id={identity},index=0`"
                    ),
                });
            }
        }
        Ok(())
    }

    fn matches<T>(&self, mut devices: Vec<(Candidate, T)>) -> (Vec<T>, Vec<Rejection>) {
        devices.sort_by_cached_key(|(candidate, _)| candidate.rank());
        // Each piece of hardware, as the devices that stand for it.
        let mut hardware: Vec<Vec<Candidate>> = Vec::new();
        let mut chosen = Vec::new();
        let mut rejections = Vec::new();
        for (candidate, item) in devices {
            if let Some(term) = self.terms.iter().find(|term| !term.holds_for(&candidate)) {
                rejections.push(candidate.rejection(term));
                continue;
            }
            let is_it = |drivers: &&mut Vec<Candidate>| {
                drivers[0].may_be(&candidate)
                    && !drivers.iter().any(|other| other.shares_driver_with(&candidate))
            };
            if let Some(drivers) = self.is_unique.then(|| hardware.iter_mut().find(is_it)).flatten()
            {
                rejections.push(candidate.rejection("unique"));
                drivers.push(candidate);
                continue;
            }
            if self.indices.is_empty() || self.indices.contains(&hardware.len()) {
                chosen.push(item);
            } else {
                let indices = Self { indices: self.indices.clone(), ..Self::new() };
                rejections.push(candidate.rejection(indices));
            }
            hardware.push(vec![candidate]);
        }
        (chosen, rejections)
    }
}
