//! A live context as plain data.

use cl_query::prelude::*;
use cl_query::{DeviceInfo, DeviceType, Extensions};

use super::context::Context;
use super::queue::Queue;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;

/// A description of a live context. Its handles are numbers, and keep nothing alive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenClContext {
    /// The address of the `cl_context`.
    pub context_handle: u64,
    /// What the described device can do.
    pub device_properties: OpenClDeviceProperties,
    /// The address of each `cl_command_queue`.
    pub command_queues: Vec<u64>,
}

/// What a program most often needs to know about a device.
#[derive(Clone, Debug, PartialEq, Eq, ClInfo)]
#[cl(key = DeviceInfo)]
pub struct OpenClDeviceProperties {
    /// What kind of processor the device is.
    pub device_type: DeviceType,
    /// Who makes the device, in the driver's words.
    pub vendor: String,
    /// How many compute units run work-groups side by side.
    pub max_compute_units: u32,
    /// The most work-items in one work-group.
    pub max_work_group_size: usize,
    /// How many dimensions an index space may have.
    pub max_work_item_dimensions: u32,
    /// The most work-items along each dimension of a work-group.
    pub max_work_item_sizes: Vec<usize>,
    /// The capacity of global memory, in bytes.
    #[cl(query = GlobalMemSize)]
    pub global_memory_size: u64,
    /// The local memory that a work-group can use, in bytes.
    #[cl(query = LocalMemSize)]
    pub local_memory_size: u64,
    /// Preferred vector width for `float`.
    pub preferred_vector_width_float: u32,
    /// The extensions that the device supports.
    pub extensions: Extensions,
}

impl Context {
    /// Describes the context with one of its devices and some of its queues.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ForeignObject`] if the device or a queue does not belong to this context, and with
    /// [`Error::Query`] if a query fails.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let description = context.describe(&device, &[&queue])?;
    /// assert_eq!(description.command_queues.len(), 1);
    /// assert_eq!(description.device_properties.max_compute_units, device.max_compute_units()?);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn describe(&self, device: &Device, queues: &[&Queue]) -> Result<OpenClContext> {
        let mut devices = self.devices()?;
        for queue in queues {
            if !queue.handle.shares_context_with(&self.handle) {
                return Err(Error::ForeignObject {
                    reason: "the queue does not belong to this context",
                });
            }
            devices.push(queue.device()?);
        }
        if !devices.contains(device) {
            return Err(Error::ForeignObject { reason: "the device is not one of this context's" });
        }
        Ok(OpenClContext {
            context_handle: self.as_ptr().addr() as u64,
            command_queues: queues.iter().map(|queue| queue.as_ptr().addr() as u64).collect(),
            device_properties: OpenClDeviceProperties::query(device)?,
        })
    }
}
