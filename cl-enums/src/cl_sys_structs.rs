//! Conversions for the structs that cl-sys declares too. The aliases need none: they are the same types.

macro_rules! convert_both_ways {
    ($name:ident { $($field:ident),* }) => {
        impl From<cl_sys::$name> for crate::$name {
            fn from(value: cl_sys::$name) -> Self {
                Self { $($field: value.$field),* }
            }
        }

        impl From<crate::$name> for cl_sys::$name {
            fn from(value: crate::$name) -> Self {
                Self { $($field: value.$field),* }
            }
        }
    };
}

convert_both_ways!(cl_buffer_region { origin, size });
convert_both_ways!(cl_image_format { image_channel_order, image_channel_data_type });
convert_both_ways!(cl_image_desc {
    image_type,
    image_width,
    image_height,
    image_depth,
    image_array_size,
    image_row_pitch,
    image_slice_pitch,
    num_mip_levels,
    num_samples,
    buffer
});
