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
    /// On a 1D image that is made from a buffer, PoCL 3.1 crashes at a fill and refuses a copy, PoCL 7.1 frees a
    /// recorded command twice, and rusticl takes a write's origin for bytes and loses what is written to a mapping.
    /// So such commands go to the buffer.
    /// Test: `commands_on_a_line_reach_its_buffer`.
    pub mishandles_buffer_lines: bool,
    /// PoCL refuses to make an image from a sub-buffer, and rusticl to launch a kernel with one.
    /// Test: `an_image_of_a_sub_buffer_works_or_is_unsupported`.
    pub refuses_sub_buffers: bool,
    /// PoCL and Clover accept any number as a sampler's mode, and NVIDIA crashes at it.
    /// Test: `mistakes_in_a_sampler_are_explained`.
    pub accepts_unknown_sampler_modes: bool,
    /// PoCL's launches do not keep their samplers alive, and read them when the kernel starts.
    /// Test: `a_sampler_can_be_dropped_after_its_launch`.
    pub frees_samplers_in_use: bool,
}

impl ImageQuirks {
    pub(super) fn for_platform(name: &str) -> Self {
        let none = Self::default();
        match name {
            "Clover" => {
                Self { misreads_packed_offset: true, accepts_unknown_sampler_modes: true, ..none }
            }
            "NVIDIA CUDA" => {
                Self { packs_only_first_line: true, accepts_unknown_sampler_modes: true, ..none }
            }
            "Portable Computing Language" => Self {
                lacks_images_on_sub_devices: true,
                frees_samplers_in_use: true,
                accepts_unknown_sampler_modes: true,
                mishandles_buffer_lines: true,
                refuses_sub_buffers: true,
                ..none
            },
            "rusticl" => Self {
                maps_from_first_line: true,
                mishandles_buffer_lines: true,
                refuses_sub_buffers: true,
                ..none
            },
            _ => none,
        }
    }
}
