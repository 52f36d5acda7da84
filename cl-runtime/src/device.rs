//! Devices and sub-devices.

use std::ptr;

use cl_api::Function;

use crate::call::Supported;
use crate::handle::{Handle, known};
use crate::reference::{Counted, RawHandle};
use crate::versions::parse_version;
use crate::{
    DeviceAffinityDomain, DevicePartitionProperty, DeviceQueries, Error, OpenclVersion, PlatformId,
    Result, cl_device_id, cl_device_partition_property,
};

/// A device or a sub-device. It has the accessors of [`DeviceQueries`].
///
/// Only sub-devices have a reference count, so only they are retained and released.
///
/// ```
/// use cl_runtime::prelude::*;
///
/// for device in cl_runtime::devices()? {
///     println!("{}: OpenCL {}, {} bytes", device.name()?, device.version()?, device.global_mem_size()?);
/// }
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    handle: DeviceHandle,
}

/// Each level of partitioning needs a compute unit of its own, or repeats the level above.
const MAX_DEPTH: usize = 256;

#[derive(Clone)]
struct DeviceHandle {
    raw: RawHandle,
    sub_device: Option<Handle<SubDevice>>,
}

impl DeviceHandle {
    #[inline]
    fn raw(&self) -> cl_device_id {
        self.raw.0
    }

    #[inline]
    fn take(&mut self) -> Result<cl_device_id> {
        self.sub_device.as_mut().map_or(Ok(self.raw.0), Handle::take)
    }
}

struct SubDevice {
    parent: Result<Device>,
}

counted!(SubDevice, cl_device_id, Supported::BY_THE_OBJECT => [clRetainDevice, clReleaseDevice]);
object!(Device, cl_device_id);
answers!(DeviceInfo for Device, clGetDeviceInfo, |device| device.as_ptr());

/// A way to split a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Partition<'a> {
    /// Into as many sub-devices as there can be with this many compute units each.
    Equally(u32),
    /// Into one sub-device for each of these numbers of compute units.
    ByCounts(&'a [u32]),
    /// Along a cache or NUMA level.
    ByAffinityDomain(DeviceAffinityDomain),
}

impl Device {
    /// Takes over one reference to a raw handle, and retains its parents. Null is an error.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live device from the library that this crate loads, and the caller gives up a
    /// reference that it owns. The driver has not freed its parents.
    #[inline]
    pub unsafe fn adopt(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        unsafe { Self::acquire(raw, |_| Ok(()), 0) }
    }

    /// As [`adopt`](Self::adopt), but takes a new reference, so the caller keeps its own.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live device from the library that this crate loads. The driver has not freed
    /// its parents.
    #[inline]
    pub unsafe fn retain(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        unsafe { Self::acquire(raw, SubDevice::retain, 0) }
    }

    /// # Safety
    ///
    /// As for [`retain`](Self::retain). After `retain`, a sub-device has a reference to give up.
    #[inline]
    unsafe fn acquire(
        raw: cl_device_id,
        retain: unsafe fn(cl_device_id) -> Result<()>,
        depth: usize,
    ) -> Result<Self> {
        // SAFETY: the device is live during this call, and is returned like this only if it is a root.
        let device = unsafe { Self::root(raw) }?;
        let parent = match DeviceQueries::parent_device(&device) {
            Ok(Some(parent)) => parent,
            Err(error) if !error.is_unsupported() => return Err(error.into()),
            _ => return Ok(device),
        };
        if depth > MAX_DEPTH {
            return Err(Error::invalid("the device's chain of parents has no end"));
        }
        check_sub_device_counting(device.platform()?.version()?)?;
        // SAFETY: the caller promises live devices, and the platform counts sub-devices.
        unsafe {
            retain(raw)?;
            Self::sub_device(raw, Self::acquire(parent, SubDevice::retain, depth + 1))
        }
    }

    /// # Safety
    ///
    /// `raw` is null, or a device that outlives the result.
    #[inline]
    pub(crate) unsafe fn root(raw: cl_device_id) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::NullHandle { kind: SubDevice::C_TYPE });
        }
        Ok(Self { handle: DeviceHandle { raw: RawHandle(raw), sub_device: None } })
    }

    /// # Safety
    ///
    /// `raw` is null, or a live sub-device whose reference the caller gives up. Its platform counts them.
    #[inline]
    unsafe fn sub_device(raw: cl_device_id, parent: Result<Self>) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        let sub_device = Some(unsafe { Handle::new(raw, SubDevice { parent }) }?);
        Ok(Self { handle: DeviceHandle { raw: RawHandle(raw), sub_device } })
    }

    /// # Safety
    ///
    /// As for [`retain`](Self::retain), for each handle.
    #[inline]
    pub(crate) unsafe fn retain_all(raw: Vec<cl_device_id>) -> Result<Vec<Self>> {
        // SAFETY: the contract is the caller's.
        raw.into_iter().map(|raw| unsafe { Self::retain(raw) }).collect()
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        let sub_device = self.handle.sub_device.as_ref().map(Handle::share);
        Self { handle: DeviceHandle { raw: self.handle.raw, sub_device } }
    }

    /// The platform that the device belongs to.
    #[inline]
    pub fn platform(&self) -> Result<PlatformId> {
        // SAFETY: the driver has named its own platform.
        Ok(unsafe { PlatformId::from_raw(DeviceQueries::platform(self)?) })
    }

    /// The OpenCL version that the device supports.
    ///
    /// # Errors
    ///
    /// The query fails, or with [`Error::InvalidVersion`] its text holds no version.
    #[inline]
    pub fn version(&self) -> Result<OpenclVersion> {
        parse_version(DeviceQueries::version(self)?)
    }

    /// The device that this one was split from; `None` for a root device.
    #[inline]
    pub fn parent_device(&self) -> Result<Option<Self>> {
        if let Some(sub_device) = &self.handle.sub_device {
            return known(&sub_device.facts().parent).cloned().map(Some);
        }
        // SAFETY: a platform lists this device, so it and any parent live as long as the process.
        DeviceQueries::parent_device(self)?.map(|raw| unsafe { Self::retain(raw) }).transpose()
    }

    /// Splits the device into sub-devices. This needs OpenCL 1.2.
    ///
    /// # Errors
    ///
    /// [`Error::MissingFeature`] if the device lacks this way of partitioning, and [`Error::Rejected`] if it has
    /// too few compute units.
    #[inline]
    pub fn partition(&self, partition: Partition<'_>) -> Result<Vec<Self>> {
        let version = self.platform()?.version()?;
        let supported = Supported::check(Function::clCreateSubDevices, version)?;
        check_sub_device_counting(version)?;
        let (kind, properties) = partition.properties()?;
        // A driver that cannot split devices may have left the function out.
        if !self.partition_properties()?.contains(&kind) {
            return Err(Error::MissingFeature { feature: "this way of partitioning" });
        }
        crate::limits::check_partition(self, partition)?;
        // SAFETY: the properties end in zero, and `list!` passes a list of the stated capacity.
        let created = unsafe {
            list!(supported => clCreateSubDevices(self.as_ptr(), properties.as_ptr()), ptr::null_mut())
        }?;
        // SAFETY: each new sub-device comes with one reference.
        created.into_iter().map(|raw| unsafe { Self::sub_device(raw, Ok(self.share())) }).collect()
    }

    /// The host's clock in nanoseconds. This needs OpenCL 2.1 and a platform that synchronises timers.
    #[inline]
    pub fn host_timer(&self) -> Result<u64> {
        let (supported, mut host) = (self.timers(Function::clGetHostTimer)?, 0);
        // SAFETY: the device is live.
        unsafe { call!(supported => clGetHostTimer(self.as_ptr(), &raw mut host)) }.map(|()| host)
    }

    /// The device's clock, which profiling uses, and the [host's](Self::host_timer) at the same moment.
    #[inline]
    pub fn device_and_host_timer(&self) -> Result<(u64, u64)> {
        let (supported, mut device, mut host) =
            (self.timers(Function::clGetDeviceAndHostTimer)?, 0, 0);
        // SAFETY: the device is live.
        unsafe {
            call!(supported => clGetDeviceAndHostTimer(self.as_ptr(), &raw mut device, &raw mut host))
        }?;
        Ok((device, host))
    }

    #[inline]
    fn timers(&self, function: Function) -> Result<Supported> {
        let platform = self.platform()?;
        let supported = Supported::check(function, platform.version()?)?;
        match crate::PlatformQueries::host_timer_resolution(&platform)? {
            0 => Err(Error::MissingFeature { feature: "synchronised timers" }),
            _ => Ok(supported),
        }
    }

    /// A driver takes any handle for one of its own, so it must never be given another driver's.
    #[inline]
    pub(crate) fn check_platform(&self, platform: PlatformId) -> Result<()> {
        if self.platform()? == platform {
            Ok(())
        } else {
            Err(Error::invalid("the device belongs to another platform"))
        }
    }
}

#[inline]
fn check_sub_device_counting(platform: OpenclVersion) -> Result<()> {
    Supported::check(Function::clRetainDevice, platform)?;
    Supported::check(Function::clReleaseDevice, platform).map(drop)
}

/// The specification ignores a device that a list repeats, but Clover aborts and NVIDIA fails.
pub(crate) fn without_duplicates<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Vec<Device> {
    let mut distinct = Vec::new();
    for device in devices {
        if !distinct.contains(device) {
            distinct.push(device.share());
        }
    }
    distinct
}

impl Partition<'_> {
    #[inline]
    fn properties(self) -> Result<(DevicePartitionProperty, Vec<cl_device_partition_property>)> {
        let (kind, values) = match self {
            Self::Equally(units) => (DevicePartitionProperty::Equally, vec![units as isize]),
            Self::ByCounts(counts) => (
                DevicePartitionProperty::ByCounts,
                counts.iter().map(|&count| count as isize).collect(),
            ),
            Self::ByAffinityDomain(domain) => {
                (DevicePartitionProperty::ByAffinityDomain, vec![domain.raw() as isize])
            }
        };
        // A zero would end the list early.
        if values.is_empty() || values.contains(&0) {
            return Err(Error::invalid("a partition needs values, and none may be zero"));
        }
        Ok((kind, [&[kind.raw()], values.as_slice(), &[0, 0]].concat()))
    }
}
