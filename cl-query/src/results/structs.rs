//! The C structs that queries return, with typed fields.

use core::ffi::c_void;
use core::fmt;

use super::{FixedText, Version};
use crate::prelude::*;
use crate::{
    CL_NAME_VERSION_MAX_NAME_SIZE, CL_QUEUE_FAMILY_MAX_NAME_SIZE_INTEL, ChannelOrder, ChannelType,
    CommandQueueCapabilitiesIntel, CommandQueueProperties, UnifiedSharedMemoryTypeIntel,
    cl_image_format,
};

/// An extension, language or kernel with its version: `cl_name_version`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, FromInfo)]
#[cl(display)]
pub struct NameVersion {
    /// The version.
    pub version: Version,
    /// The name.
    pub name: FixedText<CL_NAME_VERSION_MAX_NAME_SIZE>,
}

impl fmt::Display for NameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

/// How an image stores a pixel: `cl_image_format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct ImageFormat {
    /// The channels, in memory order.
    pub channel_order: ChannelOrder,
    /// How each channel is stored.
    pub channel_type: ChannelType,
}

impl From<cl_image_format> for ImageFormat {
    #[inline]
    fn from(raw: cl_image_format) -> Self {
        Self {
            channel_order: raw.image_channel_order.into(),
            channel_type: raw.image_channel_data_type.into(),
        }
    }
}

impl From<ImageFormat> for cl_image_format {
    #[inline]
    fn from(format: ImageFormat) -> Self {
        Self {
            image_channel_order: format.channel_order.raw(),
            image_channel_data_type: format.channel_type.raw(),
        }
    }
}

/// A PCI address: `cl_device_pci_bus_info_khr`. It prints as `0000:3b:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, FromInfo)]
#[cl(display)]
pub struct PciAddress {
    /// The domain, also called the segment.
    pub domain: u32,
    /// The bus in the domain.
    pub bus: u32,
    /// The device on the bus.
    pub device: u32,
    /// The function of the device.
    pub function: u32,
}

impl fmt::Display for PciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04x}:{:02x}:{:02x}.{:x}", self.domain, self.bus, self.device, self.function)
    }
}

/// Where an AMD device is attached: `cl_device_topology_amd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct TopologyAmd {
    kind: u32,
    _reserved: [u8; 17],
    bus: u8,
    device: u8,
    function: u8,
}

impl TopologyAmd {
    /// The device's address, if it is on PCIe. AMD does not return the domain, so that is 0.
    pub fn pci_address(self) -> Option<PciAddress> {
        const PCIE: u32 = 1;
        let address = PciAddress {
            domain: 0,
            bus: self.bus.into(),
            device: self.device.into(),
            function: self.function.into(),
        };
        (self.kind == PCIE).then_some(address)
    }
}

/// Which integer dot products are accelerated: `cl_device_integer_dot_product_acceleration_properties`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct DotProductAcceleration {
    /// Of two signed vectors.
    pub signed: bool,
    /// Of two unsigned vectors.
    pub unsigned: bool,
    /// Of one of each.
    pub mixed_signedness: bool,
    /// Of two signed vectors, added to a saturating sum.
    pub accumulating_saturating_signed: bool,
    /// Of two unsigned vectors, added to a saturating sum.
    pub accumulating_saturating_unsigned: bool,
    /// Of one of each, added to a saturating sum.
    pub accumulating_saturating_mixed_signedness: bool,
}

/// A kind of queue on an Intel device: `cl_queue_family_properties_intel`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct QueueFamilyIntel {
    /// The modes that its queues may have.
    pub properties: CommandQueueProperties,
    /// The commands that its queues accept; empty means all.
    pub capabilities: CommandQueueCapabilitiesIntel,
    /// How many queues it has.
    pub count: u32,
    /// Its name.
    pub name: FixedText<CL_QUEUE_FAMILY_MAX_NAME_SIZE_INTEL>,
}

/// Memory that a kernel uses: `cl_kernel_allocation_info_intel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct KernelAllocationIntel {
    /// Where it starts.
    pub base: *mut c_void,
    /// Its size in bytes.
    pub size: usize,
    /// Whether it is host, device or shared memory.
    pub memory_type: UnifiedSharedMemoryTypeIntel,
    /// The argument that it is passed as, or -1.
    pub arg_index: i32,
}

// SAFETY: `base` is only an address, which this type never follows. `KernelWorkGroupValue` needs both traits.
unsafe impl Send for KernelAllocationIntel {}
// SAFETY: the struct has no interior mutability, and never follows `base`.
unsafe impl Sync for KernelAllocationIntel {}

/// The Direct3D 9 surface behind a memory object: `cl_dx9_surface_info_khr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromInfo)]
pub struct Dx9SurfaceInfo {
    /// The `IDirect3DSurface9`.
    pub resource: *mut c_void,
    /// Its shared handle, if it has one.
    pub shared_handle: Option<*mut c_void>,
}
