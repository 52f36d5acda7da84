//! Devices and sub-devices.

use std::ptr;

use cl_api::Function;

use crate::call::Supported;
use crate::handle::{Counting, Handle};
use crate::versions::parse_version;
use crate::{
    DeviceAffinityDomain, DevicePartitionProperty, DeviceQueries, Error, OpenclVersion, PlatformId,
    PlatformQueries, Result, cl_device_id, cl_device_partition_property,
};

/// A device or a sub-device. It has the accessors of [`DeviceQueries`].
///
/// Only sub-devices have a reference count, so only they are retained and released.
#[derive(Clone)]
pub struct Device {
    handle: Handle,
}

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
    /// Takes over one reference to a raw handle: a sub-device is released on drop. Null is an error.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live device from the library that this crate loads, and the caller gives up a
    /// reference that it owns.
    #[inline]
    pub unsafe fn adopt(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        unsafe { Handle::adopt(raw, "cl_device_id", Self::root(raw)?.counting()?) }
            .map(|handle| Self { handle })
    }

    /// Takes a new reference to a raw handle, so the caller keeps its own. Null is an error.
    ///
    /// # Safety
    ///
    /// `raw` is null or a live device from the library that this crate loads.
    #[inline]
    pub unsafe fn retain(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        unsafe { Handle::retain(raw, "cl_device_id", Self::root(raw)?.counting()?) }
            .map(|handle| Self { handle })
    }

    /// # Safety
    ///
    /// `raw` is null, or a device that outlives the result.
    #[inline]
    pub(crate) unsafe fn root(raw: cl_device_id) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        unsafe { Handle::adopt(raw, "cl_device_id", None) }.map(|handle| Self { handle })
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
    fn counting(&self) -> Result<Option<Counting>> {
        match DeviceQueries::parent_device(self) {
            Ok(Some(_)) => sub_device_counting(self.platform()?.version()?).map(Some),
            Err(error) if !error.is_unsupported() => Err(error.into()),
            _ => Ok(None),
        }
    }

    /// The platform that the device belongs to.
    #[inline]
    pub fn platform(&self) -> Result<PlatformId> {
        // SAFETY: the driver has named its own platform.
        Ok(unsafe { PlatformId::from_raw(DeviceQueries::platform(self)?) })
    }

    /// The OpenCL version that the device supports.
    #[inline]
    pub fn version(&self) -> Result<OpenclVersion> {
        parse_version(DeviceQueries::version(self)?)
    }

    /// The device that this one was split from; `None` for a root device.
    #[inline]
    pub fn parent_device(&self) -> Result<Option<Self>> {
        // SAFETY: a sub-device keeps its parent alive.
        DeviceQueries::parent_device(self)?.map(|raw| unsafe { Self::retain(raw) }).transpose()
    }

    /// Splits the device into sub-devices. This needs OpenCL 1.2.
    #[inline]
    pub fn partition(&self, partition: Partition<'_>) -> Result<Vec<Self>> {
        let version = self.platform()?.version()?;
        let (supported, counting) = (
            Supported::check(Function::clCreateSubDevices, version)?,
            sub_device_counting(version)?,
        );
        let (kind, properties) = partition.properties()?;
        // A driver that cannot split devices may have left the function out.
        if !self.partition_properties()?.contains(&kind) {
            return Err(Error::MissingFeature { feature: "this way of partitioning" });
        }
        // SAFETY: the properties end in zero, and `list!` passes a list of the stated capacity.
        let created = unsafe {
            list!(supported => clCreateSubDevices(self.as_ptr(), properties.as_ptr()), ptr::null_mut())
        }?;
        let adopt = |raw| {
            // SAFETY: each new sub-device comes with one reference.
            unsafe { Handle::adopt(raw, "cl_device_id", Some(counting)) }
                .map(|handle| Self { handle })
        };
        created.into_iter().map(adopt).collect()
    }

    /// Checks a device that a context or queue is about to be made for.
    ///
    /// OpenCL has those keep their sub-device alive. PoCL does not, and commands can outlive every handle
    /// of ours, so there such a sub-device is never released.
    #[inline]
    pub(crate) fn attach(&self, platform: PlatformId) -> Result<()> {
        self.check_platform(platform)?;
        if self.handle.is_counted()
            && PlatformQueries::name(&platform)? == "Portable Computing Language"
        {
            self.handle.leak();
        }
        Ok(())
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
fn sub_device_counting(platform: OpenclVersion) -> Result<Counting> {
    Supported::check(Function::clRetainDevice, platform)?;
    Supported::check(Function::clReleaseDevice, platform)?;
    Ok(Counting {
        // SAFETY: the closures are `unsafe fn`s whose caller promises a live sub-device.
        retain: |raw| unsafe { call!(Supported::BY_THE_OBJECT => clRetainDevice(raw)) },
        // SAFETY: as above, with a reference to give up.
        release: |raw| unsafe { call!(Supported::BY_THE_OBJECT => clReleaseDevice(raw)) },
    })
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
