//! The devices' limits on images, and what they lack.

use cl_query::{Capabilities, DeviceInfo, InfoKey, MemObjectType, Status};

use super::format::Layout;
use super::limits::{check_limit, highest_limit};
use crate::error::kinds::Result;
use crate::ffi::device::Device;

/// A use of images that OpenCL requires, and that some drivers lack. See [`Device::has_image_feature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageFeature {
    /// A copy between a buffer and an image, with an offset into the buffer.
    OffsetCopies,
    /// A copy between a buffer and a `LineArray`, beyond the array's first image.
    LineArrayCopies,
    /// An image that is made from a sub-buffer.
    FromSubBuffer,
}

impl Device {
    /// Returns whether images can be used on the device, or `None` if the driver does not say.
    ///
    /// [`Capabilities::has_images`] repeats the driver's claim. This method also returns false where this crate refuses
    /// commands on images because the driver would crash.
    pub fn has_images(&self) -> Option<bool> {
        let has_them = Capabilities::has_images(self)?;
        Some(
            has_them
                && !(self.held_parent().is_some()
                    && self.platform().ok()?.quirks().ok()?.images.lacks_images_on_sub_devices),
        )
    }

    /// Returns whether the device has images and its driver supports this use of them, or `None` if the driver does not
    /// say. Where it is false, that use is refused as unsupported.
    pub fn has_image_feature(&self, feature: ImageFeature) -> Option<bool> {
        let quirks = self.platform().ok()?.quirks().ok()?.images;
        let is_before_1_2 = || Some(self.platform().ok()?.version().ok()? < [1, 2].into());
        let lacks_it = match feature {
            ImageFeature::OffsetCopies => quirks.misreads_packed_offset,
            ImageFeature::LineArrayCopies => quirks.packs_only_first_line || is_before_1_2()?,
            ImageFeature::FromSubBuffer => quirks.refuses_sub_buffers || is_before_1_2()?,
        };
        Some(self.has_images()? && !lacks_it)
    }
}

/// Fails if an extent of the image is too large for all of these devices.
pub(crate) fn check_extents(devices: &[Device], layout: &Layout) -> Result<()> {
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
    let names = ["the image's width", "the image's height", "the image's depth"];
    for ((extent, name), &key) in layout.size.into_iter().zip(names).zip(keys) {
        let name =
            if key == ImageMaxArraySize { "the number of images in the array" } else { name };
        let limit = |device: &Device| key.query::<usize>(device).ok().map(|limit| limit as u64);
        let limit = highest_limit(devices, limit);
        check_limit(name, extent as u128, key, limit, Status::InvalidImageSize)?;
    }
    Ok(())
}
