//! Drivers' bugs with images.

#[derive(Clone, Copy, Default)]
pub(crate) struct ImageQuirks {
    /// Clover takes the buffer's offset in a copy between a buffer and an image for a number of pixels.
    /// Test: `images.rs`.
    pub misreads_packed_offset: bool,
    /// NVIDIA refuses a copy between a buffer and a 1D image array, but for its first image. Test: `images.rs`.
    pub packs_only_first_line: bool,
    /// rusticl maps a 1D image array from its first image, whatever the origin. Test: `images.rs`.
    pub maps_from_first_line: bool,
    /// PoCL crashes at commands on images on a sub-device. Test: `drop_order.rs`.
    pub lacks_images_on_sub_devices: bool,
}

impl ImageQuirks {
    pub(super) fn for_platform(name: &str) -> Self {
        let none = Self::default();
        match name {
            "Clover" => Self { misreads_packed_offset: true, ..none },
            "NVIDIA CUDA" => Self { packs_only_first_line: true, ..none },
            "Portable Computing Language" => Self { lacks_images_on_sub_devices: true, ..none },
            "rusticl" => Self { maps_from_first_line: true, ..none },
            _ => none,
        }
    }
}
