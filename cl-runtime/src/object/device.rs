//! Devices and sub-devices.

use std::ptr;

use cl_api::Function;
use cl_query::{
    DeviceAffinityDomain, DeviceInfo, DevicePartitionProperty, DeviceQueries, OpenclVersion,
    Optional, PlatformQueries, Status, cl_device_id, cl_device_partition_property,
};

use super::handle::{Ownership, adoptable};
use super::limits::check_limit;
use super::platform::{PlatformId, parse_version};
use super::spare_devices::recycled;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{Supported, call, list};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::quirks::Quirks;

/// Each level of partitioning needs a compute unit of its own, or repeats the level above.
const MAX_DEPTH: usize = 256;

adoptable!(Device, cl_device_id, as_ptr);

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
    /// # Safety
    ///
    /// `raw` is null, or a live device whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_device_id, ownership: Ownership) -> Result<Self> {
        // SAFETY: the device is live during this call, and is returned like this only if it is a root.
        let mut device = unsafe { Self::root(raw) }?;
        let mut descendants = Vec::new();
        while let Some(parent) = DeviceQueries::parent_device(&device).optional()?.flatten() {
            if descendants.len() > MAX_DEPTH {
                return Err(Error::InvalidAnswer {
                    reason: "the device's chain of parents has no end".to_owned(),
                });
            }
            descendants.push(device.as_ptr());
            // SAFETY: the device's parents are live.
            device = unsafe { Self::root(parent) }?;
        }
        for sub_device in descendants.into_iter().rev() {
            let supported = check_sub_device_counting(device.platform()?.version()?)?;
            if sub_device != raw || ownership == Ownership::Retain {
                // SAFETY: the sub-device is live.
                unsafe { call!(Lock::NONE; supported => clRetainDevice(sub_device)) }?;
            }
            // SAFETY: the reference is the caller's or the one just taken, and the platform counts sub-devices.
            device = unsafe { Self::sub_device(sub_device, device) }?;
        }
        Ok(device)
    }

    /// # Safety
    ///
    /// Each handle is null, or a live device whose parents are live.
    pub(crate) unsafe fn retain_all(raw: Vec<cl_device_id>) -> Result<Vec<Self>> {
        // SAFETY: the device and its parents are live.
        raw.into_iter().map(|raw| unsafe { Self::retain(raw) }).collect()
    }

    /// Returns the raw handle with one reference, which the caller must release.
    ///
    /// This drops the references to a sub-device's parents. Some drivers then free them, so keep them alive yourself.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Call`] if the driver refuses to retain the sub-device.
    pub fn into_raw(self) -> Result<cl_device_id> {
        if self.held_parent().is_some() {
            // SAFETY: `self` keeps the sub-device alive, and its platform counts sub-devices.
            unsafe {
                call!(Lock::NONE; Supported::BY_THE_OBJECT => clRetainDevice(self.as_ptr()))
            }?;
        }
        Ok(self.as_ptr())
    }

    /// Called before a context or a queue is created for the device.
    pub(crate) fn prepare_for_commands(&self, quirks: Quirks) {
        if quirks.outlives_sub_devices {
            self.keep_for_good();
        }
    }

    /// Returns the platform that the device belongs to.
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the query.
    pub fn platform(&self) -> Result<PlatformId> {
        // SAFETY: the driver has named its own platform.
        Ok(unsafe { PlatformId::from_raw(DeviceQueries::platform(self)?) })
    }

    /// Returns the OpenCL version that the device supports.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Query`] if the query fails, and with [`Error::InvalidVersion`] if its text holds no
    /// version.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// assert!(device.version()? >= OpenclVersion::from([1, 1]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn version(&self) -> Result<OpenclVersion> {
        parse_version(DeviceQueries::version(self)?)
    }

    /// Returns the device that this one was split from, or `None` for a root device.
    ///
    /// # Errors
    ///
    /// It fails if the driver refuses the query, which needs OpenCL 1.2.
    pub fn parent_device(&self) -> Result<Option<Self>> {
        if let Some(parent) = self.held_parent() {
            return Ok(Some(parent.clone()));
        }
        // SAFETY: a platform lists this device, so it and any parent live as long as the process.
        DeviceQueries::parent_device(self)?.map(|raw| unsafe { Self::retain(raw) }).transpose()
    }

    /// Splits the device into sub-devices. This needs OpenCL 1.2.
    ///
    #[doc = spec!(clCreateSubDevices)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::MissingFeature`] if the device lacks this way of partitioning, and with
    /// [`Error::Rejected`] if it has too few compute units.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let parts = device.partition(Partition::Equally(1))?;
    /// assert_eq!(parts[0].max_compute_units()?, 1);
    /// assert_eq!(parts[0].parent_device()?, Some(device));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateSubDevices")]
    pub fn partition(&self, partition: Partition<'_>) -> Result<Vec<Self>> {
        let platform = self.platform()?;
        let version = platform.version()?;
        let must_recycle = platform.quirks()?.outlives_sub_devices;
        let supported = Supported::check(Function::clCreateSubDevices, version)?;
        check_sub_device_counting(version)?;
        let (kind, properties) = partition.properties()?;
        // A driver that cannot split devices may have left the function out.
        if !self.partition_properties()?.contains(&kind) {
            return Err(Error::MissingFeature { feature: "this way of partitioning" });
        }
        partition.check_units(self)?;
        // SAFETY: the properties end in zero, and `list!` passes a list of the stated capacity.
        let created = unsafe {
            list!(Lock::NONE; supported => clCreateSubDevices(self.as_ptr(), properties.as_ptr()), ptr::null_mut())
        }?;
        // SAFETY: each new sub-device comes with one reference, and the platform counts them.
        let own = |(index, raw)| unsafe {
            if must_recycle {
                recycled(raw, self, &properties, index)
            } else {
                Ok(Self::sub_device(raw, self.clone())?)
            }
        };
        created.into_iter().enumerate().map(own).collect()
    }

    /// Reads the host's clock, in nanoseconds.
    ///
    #[doc = spec!(clGetHostTimer)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] before OpenCL 2.1, and with [`Error::MissingFeature`] if the platform does not
    /// synchronise timers.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!()]
    /// let before = device.host_timer()?;
    /// queue.finish()?;
    /// assert!(device.host_timer()? >= before);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetHostTimer")]
    pub fn host_timer(&self) -> Result<u64> {
        let supported = self.timers(Function::clGetHostTimer)?;
        let mut host = 0;
        // SAFETY: the device is live.
        unsafe { call!(Lock::NONE; supported => clGetHostTimer(self.as_ptr(), &raw mut host)) }?;
        Ok(host)
    }

    /// Reads the device's clock and the [host's](Self::host_timer) at the same moment, in nanoseconds. Profiling uses
    /// the device's clock.
    ///
    #[doc = spec!(clGetDeviceAndHostTimer)]
    ///
    /// # Errors
    ///
    /// It fails as [`host_timer`](Self::host_timer) does.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!()]
    /// let (_on_device, on_host) = device.device_and_host_timer()?;
    /// assert!(device.host_timer()? >= on_host);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetDeviceAndHostTimer")]
    pub fn device_and_host_timer(&self) -> Result<(u64, u64)> {
        let supported = self.timers(Function::clGetDeviceAndHostTimer)?;
        let mut device = 0;
        let mut host = 0;
        // SAFETY: the device is live.
        unsafe {
            call!(Lock::NONE; supported => clGetDeviceAndHostTimer(self.as_ptr(), &raw mut device, &raw mut host))
        }?;
        Ok((device, host))
    }

    fn timers(&self, function: Function) -> Result<Supported> {
        let platform = self.platform()?;
        let supported = Supported::check(function, platform.version()?)?;
        match PlatformQueries::host_timer_resolution(&platform)? {
            0 => Err(Error::MissingFeature { feature: "synchronised timers" }),
            _ => Ok(supported),
        }
    }

    /// A driver takes any handle for one of its own, so it must never be given another driver's.
    pub(crate) fn check_platform(&self, platform: PlatformId) -> Result<()> {
        if self.platform()? == platform {
            Ok(())
        } else {
            Err(Error::ForeignObject { reason: "the device belongs to another platform" })
        }
    }
}

fn check_sub_device_counting(platform: OpenclVersion) -> Result<Supported> {
    Supported::check(Function::clReleaseDevice, platform)?;
    Ok(Supported::check(Function::clRetainDevice, platform)?)
}

/// The specification ignores a device that a list repeats, but Clover aborts and NVIDIA fails.
pub(crate) fn without_duplicates<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Vec<Device> {
    let mut distinct = Vec::new();
    for device in devices {
        if !distinct.contains(device) {
            distinct.push(device.clone());
        }
    }
    distinct
}

impl Partition<'_> {
    fn check_units(self, device: &Device) -> Result<()> {
        let (units, status) = match self {
            Self::Equally(units) => (units.into(), Status::InvalidValue),
            Self::ByCounts(counts) => {
                (counts.iter().copied().map(u128::from).sum(), Status::InvalidDevicePartitionCount)
            }
            Self::ByAffinityDomain(_) => return Ok(()),
        };
        let limit = device.max_compute_units().ok().map(u64::from);
        check_limit(
            "the number of compute units",
            units,
            DeviceInfo::MaxComputeUnits,
            limit,
            status,
        )
    }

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
