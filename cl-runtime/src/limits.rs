//! Checks arguments against the devices' limits, which not every driver does before it acts on them.
//!
//! As in the specification, a size is refused only if it is too large for all of a context's devices. A
//! limit that a device does not report is left to the driver.

use crate::{
    ChannelOrder, ChannelType, CommandQueueProperties, Context, Device, DeviceInfo, DeviceQueries,
    Error, ImageFormat, ImageShape, InfoKey, Partition, Result, Status, workarounds,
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

#[inline]
pub(crate) fn check_buffer(context: &Context, bytes: usize) -> Result<()> {
    check_allocation(
        context,
        "the buffer's size in bytes",
        bytes as u128,
        Status::InvalidBufferSize,
    )
}

#[inline]
pub(crate) fn check_image(context: &Context, format: ImageFormat, shape: ImageShape) -> Result<()> {
    use DeviceInfo::{Image2dMaxHeight, Image2dMaxWidth, ImageMaxArraySize};
    use DeviceInfo::{Image3dMaxDepth, Image3dMaxHeight, Image3dMaxWidth};
    let extents: &[(usize, DeviceInfo)] = match shape {
        ImageShape::Line(width) => &[(width, Image2dMaxWidth)],
        ImageShape::LineArray(width, count) => {
            &[(width, Image2dMaxWidth), (count, ImageMaxArraySize)]
        }
        ImageShape::Plane(width, height) => &[(width, Image2dMaxWidth), (height, Image2dMaxHeight)],
        ImageShape::PlaneArray(width, height, count) => {
            &[(width, Image2dMaxWidth), (height, Image2dMaxHeight), (count, ImageMaxArraySize)]
        }
        ImageShape::Volume(width, height, depth) => {
            &[(width, Image3dMaxWidth), (height, Image3dMaxHeight), (depth, Image3dMaxDepth)]
        }
    };
    let (status, mut bytes) = (Status::InvalidImageSize, least_pixel_size(format));
    for &(extent, key) in extents {
        let limit = |device: &Device| key.query::<usize>(device).ok().map(|limit| limit as u64);
        let limit = highest(&context.facts()?.devices, limit);
        check("an extent of the image", extent as u128, key, limit, status)?;
        bytes = bytes.saturating_mul(extent as u128);
    }
    check_allocation(context, "the image's size in bytes", bytes, status)
}

/// Exact for the common formats. For the others it is too low, so that nothing valid is refused.
#[inline]
fn least_pixel_size(format: ImageFormat) -> u128 {
    let channels = match format.channel_order {
        ChannelOrder::Rgba | ChannelOrder::Bgra | ChannelOrder::Argb | ChannelOrder::Abgr => 4,
        ChannelOrder::Rg | ChannelOrder::Ra => 2,
        _ => 1,
    };
    match format.channel_type {
        ChannelType::Float | ChannelType::SignedInt32 | ChannelType::UnsignedInt32 => 4 * channels,
        ChannelType::HalfFloat
        | ChannelType::SignedInt16
        | ChannelType::UnsignedInt16
        | ChannelType::SnormInt16
        | ChannelType::UnormInt16 => 2 * channels,
        _ => channels,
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
