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

/// Conditions on a device, all of which must hold.
///
/// A selector prints and parses as one line of text:
///
/// ```
/// use cl_runtime::{DeviceType, Selector, Vendor};
///
/// let built = Selector::new()
///     .device_type(DeviceType::GPU)
///     .vendor(Vendor::Nvidia)
///     .min_memory(8 << 30);
/// assert_eq!("gpu, vendor=nvidia, memory>=8GiB".parse::<Selector>()?, built);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
///
/// | Term | A device matches if |
/// |---|---|
/// | `type=gpu`, `type=cpu\|accelerator` | it is of any of the types: `gpu`, `cpu`, `accelerator`, `custom` |
/// | `vendor=nvidia` | it has this [`Vendor`] |
/// | `name=adreno 750` | its name holds the text or its words, in any case and spacing, without `(TM)` and `(R)` |
/// | `platform=pocl` | its platform's name holds the text, in the same way |
/// | `extension=cl_khr_fp64` | it has the extension |
/// | `version>=2.0` | it has this OpenCL version or a later one |
/// | `memory>=8GiB` | it has this much global memory: `B`, `K` to `T`, `KiB` to `TiB`, or `kB` to `TB` |
/// | `id=0000:3b:00.0` | it has this PCI address or UUID |
/// | `unique` | no earlier match is the same hardware under another driver |
/// | `index=1` | it has this index, from 0, among those that match the other terms |
/// | `nvidia\|amd`, `0\|1` | one of the alternatives holds |
/// | `!cpu`, `vendor!=intel` | the term does not hold |
///
/// A type, an identity or an index may be written without its key, as in `gpu`. Any other text without a key matches a
/// vendor, a name or a platform.
///
/// The order of the matches does not depend on the loader's order. These rules decide it, one after another:
///
/// 1. Hardware comes before software renderers and emulators.
/// 2. GPUs come before accelerators and CPUs.
/// 3. Native drivers come before translation layers.
/// 4. Discrete GPUs come before integrated ones.
///
/// A driver that offers less than half of a GPU's memory comes after one that offers all of it. The remaining ties are
/// broken by the vendor, the newer driver, the name and the identity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Selector {
    pub(super) terms: Vec<Term>,
    pub(super) is_unique: bool,
    /// Empty means all.
    pub(super) indices: Vec<usize>,
}

/// Lists the devices of all platforms, in the order of a [`Selector`].
///
/// A platform that fails is skipped, and [`Selector::select`] says why.
///
#[doc = spec!(clGetDeviceIDs)]
///
/// # Errors
///
/// It fails with [`Error::NoLibrary`] if OpenCL is not installed.
///
/// # Examples
///
/// ```
/// let devices = cl_runtime::devices()?;
/// assert_eq!(devices[0], cl_runtime::Selector::new().first()?);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[doc(alias = "clGetDeviceIDs")]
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
    /// Creates a selector that matches every device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Parses the selector in the environment variable `CL_RUNTIME_DEVICE`. If that is not set, every device matches.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidSelector`] if the variable's text is not a selector.
    ///
    /// # Examples
    ///
    /// ```
    /// // With CL_RUNTIME_DEVICE=gpu,index=1, this is the second GPU.
    /// let device = cl_runtime::Selector::from_env()?.first()?;
    /// assert!(cl_runtime::devices()?.contains(&device));
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    #[doc(alias = "CL_RUNTIME_DEVICE")]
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

    /// Requires that the device has any of these types.
    pub fn device_type(self, types: DeviceType) -> Self {
        self.and(Term::Type(types))
    }

    /// Requires that the device has this vendor.
    pub fn vendor(self, vendor: Vendor) -> Self {
        self.and(Term::Vendor(vendor))
    }

    /// Requires that the device's name or display name holds this text or its words, in any case and spacing.
    pub fn name(self, part: &str) -> Self {
        self.and(Term::Name(part.trim().to_lowercase()))
    }

    /// Requires that the platform's name holds this text, which is compared as in [`name`](Self::name). `pocl` matches
    /// PoCL.
    pub fn platform(self, part: &str) -> Self {
        self.and(Term::Platform(part.trim().to_lowercase()))
    }

    /// Lists each physical device only once. If several drivers offer it, the one that comes first in the selector's
    /// order is kept.
    pub fn unique(self) -> Self {
        Self { is_unique: true, ..self }
    }

    /// Requires that the device has this extension.
    pub fn extension(self, name: &str) -> Self {
        self.and(Term::Extension(name.to_owned()))
    }

    /// Requires that the device has this OpenCL version or a later one.
    pub fn min_version(self, version: OpenclVersion) -> Self {
        self.and(Term::Version(version))
    }

    /// Requires that the device has at least this many bytes of global memory.
    pub fn min_memory(self, bytes: u64) -> Self {
        self.and(Term::Memory(bytes))
    }

    /// Requires that the device has this UUID or PCI address.
    pub fn identity(self, identity: DeviceIdentity) -> Self {
        self.and(Term::Identity(identity))
    }

    /// Keeps only the match with this index, counted from 0.
    pub fn index(self, index: usize) -> Self {
        Self { indices: vec![index], ..self }
    }

    /// Searches every platform, and returns the matches together with the reasons against the other devices. If one
    /// platform fails, the others are still searched.
    ///
    #[doc = spec!(clGetDeviceIDs)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NoLibrary`] if OpenCL is not installed. It fails with [`Error::InvalidSelector`] if a
    /// driver reports the wanted identity for several devices.
    ///
    /// # Examples
    ///
    /// ```
    /// let selection = cl_runtime::Selector::new().extension("cl_acme_magic").select()?;
    /// assert!(selection.devices.is_empty());
    /// assert_eq!(selection.rejections[0].term, "extension=cl_acme_magic");
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    #[doc(alias = "clGetDeviceIDs")]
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

    /// Returns the first match on any platform.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NoDevice`] if nothing matches. It lists the devices that exist, and the errors of the
    /// platforms that could not be searched.
    ///
    /// # Examples
    ///
    /// ```
    /// use cl_runtime::{Error, Selector, prelude::*};
    ///
    /// let device = Selector::new().min_memory(64 << 20).first()?;
    /// assert!(device.global_mem_size()? >= 64 << 20);
    ///
    /// let none = Selector::new().name("abacus").first();
    /// assert!(matches!(none, Err(Error::NoDevice { .. })));
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    pub fn first(&self) -> Result<Device> {
        let Selection { devices, rejections, failures } = self.select()?;
        devices.into_iter().next().ok_or_else(|| Error::NoDevice {
            selector: self.to_string(),
            rejections,
            failures,
        })
    }

    /// Selects among devices that you supply, such as recorded ones or those of another binding.
    ///
    /// Each item holds a platform, a device of that platform, and a value of yours. This returns the values of the
    /// matches, in the selector's order.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::InvalidSelector`] if a driver reports the wanted identity for several devices, and no
    /// index chooses among them.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let platform = device.platform()?;
    /// let chosen = Selector::new().choose([(&platform, &device, "my label")])?;
    /// assert_eq!(chosen, ["my label"]);
    /// # Ok::<(), Error>(())
    /// ```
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

    /// Selects as [`choose`](Self::choose) does, and also returns why each other device was not chosen.
    ///
    /// # Errors
    ///
    /// It fails as [`choose`](Self::choose) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let platform = device.platform()?;
    /// let selector = Selector::new().name("abacus");
    /// let (chosen, rejections) = selector.partition([(&platform, &device, ())])?;
    /// assert!(chosen.is_empty());
    /// assert_eq!(rejections[0].term, "name=abacus");
    /// # Ok::<(), Error>(())
    /// ```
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
