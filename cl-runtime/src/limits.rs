//! Checks arguments against the devices' limits, which not every driver does before it acts on them.
//!
//! As in the specification, a size is refused only if it is too large for all of a context's devices. A
//! limit that a device does not report is left to the driver.

use crate::memory::Layout;
use crate::{
    CommandQueueProperties, Context, Device, DeviceInfo, DeviceQueries, Error, ImageShape, InfoKey,
    MemObjectType, Partition, Result, Status, workarounds,
};

/// The highest of the devices' limits; `None` if one of them is unknown.
pub(crate) fn highest(devices: &[Device], limit: impl Fn(&Device) -> Option<u64>) -> Option<u64> {
    devices.iter().try_fold(0, |highest, device| Some(limit(device)?.max(highest)))
}

#[inline]
fn check(
    what: &str,
    value: u128,
    key: DeviceInfo,
    limit: Option<u64>,
    status: Status,
) -> Result<()> {
    match limit {
        Some(limit) if value > limit.into() => {
            Err(Error::rejected(status, format!("{what} is {value}, but {key} allows {limit}")))
        }
        _ => Ok(()),
    }
}

#[inline]
fn check_allocation(context: &Context, what: &str, bytes: u128, status: Status) -> Result<()> {
    let limit = context.facts().ok().and_then(|facts| facts.largest_allocation);
    check(what, bytes, DeviceInfo::MaxMemAllocSize, limit, status)
}

/// The size in bytes of a buffer of `len` elements.
#[inline]
pub(crate) fn buffer_size(context: &Context, len: usize, element_size: usize) -> Result<usize> {
    let size = len.checked_mul(element_size).filter(|size| *size > 0).ok_or_else(|| {
        Error::invalid(format!("OpenCL has no buffer of {len} elements of {element_size} bytes"))
    })?;
    check_allocation(
        context,
        "the buffer's size in bytes",
        size as u128,
        Status::InvalidBufferSize,
    )?;
    Ok(size)
}

#[inline]
pub(crate) fn check_sub_buffer(context: &Context, origin: usize) -> Result<()> {
    let bytes = |device: &Device| device.mem_base_addr_align().map_or(1, |bits| (bits / 8).max(1));
    match context.facts().ok().and_then(|facts| facts.devices.iter().map(bytes).min()) {
        Some(alignment) if !origin.is_multiple_of(alignment as usize) => {
            let key = DeviceInfo::MemBaseAddrAlign;
            let reason = format!(
                "the sub-buffer starts at byte {origin}, but {key} requires a multiple of {alignment} bytes"
            );
            Err(Error::rejected(Status::MisalignedSubBufferOffset, reason))
        }
        _ => Ok(()),
    }
}

#[inline]
pub(crate) fn check_image(context: &Context, layout: &Layout) -> Result<()> {
    use DeviceInfo::{Image2dMaxHeight, Image2dMaxWidth, ImageMaxArraySize, ImageMaxBufferSize};
    use DeviceInfo::{Image3dMaxDepth, Image3dMaxHeight, Image3dMaxWidth};
    let keys: &[DeviceInfo] = match layout.kind {
        MemObjectType::Image1dBuffer => &[ImageMaxBufferSize],
        MemObjectType::Image1dArray => &[Image2dMaxWidth, ImageMaxArraySize],
        MemObjectType::Image2d => &[Image2dMaxWidth, Image2dMaxHeight],
        MemObjectType::Image2dArray => &[Image2dMaxWidth, Image2dMaxHeight, ImageMaxArraySize],
        MemObjectType::Image3d => &[Image3dMaxWidth, Image3dMaxHeight, Image3dMaxDepth],
        _ => &[Image2dMaxWidth],
    };
    let (status, mut bytes) = (Status::InvalidImageSize, layout.pixel_size.unwrap_or(1) as u128);
    for (extent, &key) in layout.size.into_iter().zip(keys) {
        let limit = |device: &Device| key.query::<usize>(device).ok().map(|limit| limit as u64);
        let limit = highest(&context.facts()?.devices, limit);
        check("an extent of the image", extent as u128, key, limit, status)?;
        bytes = bytes.saturating_mul(extent as u128);
    }
    check_allocation(context, "the image's size in bytes", bytes, status)
}

#[inline]
pub(crate) fn check_image_from_buffer(context: &Context, shape: ImageShape) -> Result<()> {
    let width = match shape {
        ImageShape::Line(_) => return Ok(()),
        ImageShape::Plane(width, _) => width,
        _ => return Err(Error::invalid("only a `Line` or a `Plane` can be made from a buffer")),
    };
    context.require("2D images from buffers", |device| Ok(device.image_pitch_alignment()? > 0))?;
    let alignment = |device: &Device| Some(device.image_pitch_alignment().unwrap_or(0).into());
    match highest(&context.facts()?.devices, alignment) {
        Some(alignment @ 1..) if !(width as u64).is_multiple_of(alignment) => {
            let reason = format!(
                "the width is {width}, but {} is {alignment}",
                DeviceInfo::ImagePitchAlignment
            );
            Err(Error::rejected(Status::InvalidImageDescriptor, reason))
        }
        _ => Ok(()),
    }
}

#[inline]
pub(crate) fn check_pipe(context: &Context, packet_size: u32, max_packets: u32) -> Result<()> {
    let (status, key) = (Status::InvalidPipeSize, DeviceInfo::PipeMaxPacketSize);
    let limit = |device: &Device| device.pipe_max_packet_size().ok().map(u64::from);
    let limit = highest(&context.facts()?.devices, limit);
    check("the packet size", packet_size.into(), key, limit, status)?;
    let bytes = u64::from(packet_size) * u64::from(max_packets);
    if !(1..=workarounds::MAX_PIPE_BYTES).contains(&bytes) {
        let most = workarounds::MAX_PIPE_BYTES;
        let reason = format!("the pipe's size in bytes is {bytes}, but must be from 1 to {most}");
        return Err(Error::rejected(status, reason));
    }
    check_allocation(context, "the pipe's size in bytes", bytes.into(), status)
}

#[inline]
pub(crate) fn check_partition(device: &Device, partition: Partition<'_>) -> Result<()> {
    let (units, status) = match partition {
        Partition::Equally(units) => (units.into(), Status::InvalidValue),
        Partition::ByCounts(counts) => {
            (counts.iter().copied().map(u128::from).sum(), Status::InvalidDevicePartitionCount)
        }
        Partition::ByAffinityDomain(_) => return Ok(()),
    };
    let limit = device.max_compute_units().ok().map(u64::from);
    check("the number of compute units", units, DeviceInfo::MaxComputeUnits, limit, status)
}

/// Flags that only an extension defines are left to the driver: devices do not report them.
#[inline]
pub(crate) fn check_queue_properties(
    device: &Device,
    wanted: CommandQueueProperties,
) -> Result<()> {
    use CommandQueueProperties as Flags;
    let on_device = Flags::ON_DEVICE | Flags::ON_DEVICE_DEFAULT;
    let modes = Flags::OUT_OF_ORDER_EXEC_MODE_ENABLE | Flags::PROFILING_ENABLE;
    let offered = if wanted.intersects(on_device) {
        let offered = device.queue_on_device_properties().unwrap_or_default();
        if offered.is_empty() { wanted - on_device } else { offered | on_device }
    } else {
        device.queue_on_host_properties().unwrap_or(modes)
    };
    match (wanted & (modes | on_device)) - offered {
        lacking if lacking.is_empty() => Ok(()),
        lacking => {
            let reason = format!("the device does not support {lacking}");
            Err(Error::rejected(Status::InvalidQueueProperties, reason))
        }
    }
}

#[inline]
pub(crate) fn check_queue_size(
    device: &Device,
    flags: CommandQueueProperties,
    bytes: u64,
) -> Result<()> {
    if !flags.contains(CommandQueueProperties::ON_DEVICE) || bytes == 0 {
        return Err(Error::rejected(
            Status::InvalidValue,
            "a size must not be 0, and needs CL_QUEUE_ON_DEVICE",
        ));
    }
    let limit = device.queue_on_device_max_size().ok().map(u64::from);
    check(
        "the queue's size",
        bytes.into(),
        DeviceInfo::QueueOnDeviceMaxSize,
        limit,
        Status::InvalidValue,
    )
}

/// A device's limits on a launch. One that it does not report is as high as can be.
pub(crate) struct DeviceLimits {
    pub global_size: usize,
    pub work_group_size: usize,
    pub work_item_sizes: [usize; 3],
    pub local_mem_size: u64,
    pub has_non_uniform_work_groups: bool,
}

impl DeviceLimits {
    #[inline]
    pub(crate) fn of(device: Option<&Device>) -> Self {
        let sizes = device.and_then(|device| device.max_work_item_sizes().ok()).unwrap_or_default();
        let is_before_2 =
            |device: &Device| device.version().is_ok_and(|version| version.major() < 2);
        let is_uniform = |device: &Device| {
            device.non_uniform_work_group_support().map_or_else(|_| is_before_2(device), |has| !has)
        };
        Self {
            global_size: match device.map(DeviceQueries::address_bits) {
                Some(Ok(32)) => u32::MAX as usize,
                _ => usize::MAX,
            },
            work_group_size: device
                .and_then(|device| device.max_work_group_size().ok())
                .unwrap_or(usize::MAX),
            work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(usize::MAX)),
            local_mem_size: device
                .and_then(|device| device.local_mem_size().ok())
                .unwrap_or(u64::MAX),
            has_non_uniform_work_groups: !device.is_some_and(is_uniform),
        }
    }
}
