//! Each mistake with an image, a sampler or a pipe gets a message. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use cl_mock::Recorded;
use cl_runtime::ChannelOrder::{Bgra, R, Rgb, Rgba, Srgb};
use cl_runtime::ChannelType::{Float, SnormInt8, UnormInt8, UnormShort565, UnsignedInt8};
use cl_runtime::ImageShape::{Line, Plane, PlaneArray, Volume};
use cl_runtime::command::Region;
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, if_supported, skip, skip_for};
use mock::plain_mock;

const FLAGS: MemFlags = MemFlags::READ_WRITE;
const NO_IMAGES: &str = "the device has no images";
const RGBA: ImageFormat = format(Rgba, UnormInt8);

const fn format(channel_order: ChannelOrder, channel_type: ChannelType) -> ImageFormat {
    ImageFormat { channel_order, channel_type }
}

/// Each row is a call, and the texts that its error must hold.
macro_rules! refusals {
    ($($call:expr => $($text:expr),+;)*) => {{
        let failures = [$(check(stringify!($call), $call.map(drop), &[$(&*$text.to_string()),+])),*];
        let failures = Vec::from_iter(failures.into_iter().flatten());
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }};
}

fn check(call: &str, outcome: Result<()>, texts: &[&str]) -> Option<String> {
    match outcome {
        Ok(()) => Some(format!("{call} is accepted")),
        Err(error @ Error::Call { .. }) => Some(format!("{call} ends as a bare status: {error}")),
        Err(error) => (texts.iter().find(|text| !error.to_string().contains(**text)))
            .map(|text| format!("{call}: `{error}` lacks `{text}`")),
    }
}

/// `None` where the device has no images, after checking that it says so.
fn rig() -> Option<Rig> {
    let rig = Rig::new();
    if rig.device.has_images() == Some(true) {
        return Some(rig);
    }
    refusals! {
        Image::new(&rig.context, FLAGS, RGBA, Plane(1, 1)) => "does not support images";
        Sampler::new(&rig.context, true, AddressingMode::Clamp, FilterMode::Linear) => "does not support images";
    }
    None
}

#[test]
fn mistakes_in_a_new_image_are_explained() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let context = &rig.context;
    let new = |format, shape| Image::new(context, FLAGS, format, shape);
    let from_bytes = |shape: Pitched<ImageShape>, len| {
        Image::from_slice(context, FLAGS, RGBA, shape, &vec![0_u8; len])
    };
    let width = rig.device.image2d_max_width()?;
    let depth = rig.device.image3d_max_depth()?;
    refusals! {
        new(RGBA, Plane(0, 4)) => "Plane(0, 4)", "at least one pixel";
        new(RGBA, Plane(usize::MAX, 2)) => usize::MAX, "address space";
        new(RGBA, Plane(width + 1, 1)) => format!("image's width is {}", width + 1), format!("allows {width}");
        new(RGBA, Volume(1, 1, depth + 1)) => "image's depth", "CL_DEVICE_IMAGE3D_MAX_DEPTH", depth;
        new(format(Rgb, UnormInt8), Plane(2, 2))
            => "CL_RGB and CL_UNORM_INT8 is unsupported", "nearest supported format is CL_RGBA and CL_UNORM_INT8";
        Image::from_slice(context, FLAGS, format(Rgb, UnsignedInt8), Plane(1, 1), &[[0_u8; 3]])
            => "is unsupported", "nearest supported format is CL_RGBA and CL_UNSIGNED_INT8";
        new(format(ChannelOrder::from(77), Float), Plane(2, 2)) => "is unsupported";
        new(format(R, ChannelType::from(77)), Plane(2, 2)) => "is unsupported";
        Image::new(context, MemFlags::USE_HOST_PTR, RGBA, Plane(2, 2)) => "CL_MEM_USE_HOST_PTR";
        from_bytes(Plane(4, 4).into(), 63) => "64 bytes, but the data has 63";
        from_bytes(Plane(4, 4).into(), 65) => "64 bytes, but the data has 65";
        from_bytes(Plane(4, 4).with_row_pitch(15), 64) => "row pitch is 15 elements", "takes 16";
        from_bytes(Plane(4, 4).with_row_pitch(20), 75) => "76 bytes, but the data has 75";
        from_bytes(Plane(4, 4).with_row_pitch(usize::MAX), 64) => "but the data has 64";
        from_bytes(Volume(1, 2, 2).with_row_pitch(4).with_slice_pitch(7), 64) => "slice pitch is 7", "takes 8";
        Image::from_slice(context, FLAGS, RGBA, Plane(1, 1), &[0.0_f32]) => "no elements of `f32`";
        Image::supported_formats(context, FLAGS, MemObjectType::Buffer) => "CL_MEM_OBJECT_BUFFER is no kind of image";
    }
    // Oclgrind accepts formats that it does not list, and NVIDIA has floats in any order.
    if !rig.is("Oclgrind") && !rig.is("NVIDIA") {
        refusals! {
            new(format(Rgba, UnormShort565), Plane(2, 2)) => "CL_RGBA and CL_UNORM_SHORT_565 is unsupported";
            new(format(Bgra, Float), Plane(2, 2)) => "nearest supported format is CL_RGBA and CL_FLOAT";
        }
    }
    if rig.is_before([1, 2]) {
        refusals! { new(RGBA, Line(4)) => "OpenCL 1.2 is needed"; }
    } else {
        let count = rig.device.image_max_array_size()?;
        refusals! { new(RGBA, PlaneArray(1, 1, count + 1)) => "number of images", format!("allows {count}"); }
    }
    Ok(())
}

#[test]
fn every_format_works_or_is_unsupported() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let listed = Image::supported_formats(&rig.context, FLAGS, MemObjectType::Image2d)?;
    for order in ChannelOrder::R.raw()..=ChannelOrder::Abgr.raw() {
        for channels in SnormInt8.raw()..=ChannelType::UnormInt14x2Ext.raw() {
            let format = format(order.into(), channels.into());
            let made = match Image::new(&rig.context, FLAGS, format, Plane(3, 2)) {
                Err(error) if error.is_unsupported() => None,
                made => Some(made?),
            };
            assert!(made.is_some() || !listed.contains(&format), "{format:?}");
        }
    }
    Ok(())
}

#[test]
fn mistakes_in_an_image_of_a_buffer_are_explained() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    if rig.is_before([1, 2]) {
        return skip("the platform is older than OpenCL 1.2");
    }
    let buffer = rig.buffer(&[0_u8; 1 << 16]);
    let most = rig.device.image_max_buffer_size()?;
    refusals! {
        Image::from_buffer(&rig.buffer(&[0_u8; 7]), RGBA, Line(2)) => "takes 8 bytes", "a buffer of 7 bytes";
        Image::from_buffer(&buffer, RGBA, Line(most + 1)) => "CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", most;
        Image::from_buffer(&buffer.cast::<f32>(), RGBA, Line(2)) => "no elements of `f32`";
        Image::from_buffer(&buffer, format(Rgb, UnormInt8), Line(2)) => "is unsupported", "CL_RGBA";
    }
    if !rig.device.extensions()?.contains("cl_ext_image_from_buffer") {
        refusals! { Image::from_buffer(&buffer, RGBA, Volume(2, 2, 2)) => "does not support 3D images"; }
    }
    match rig.device.image_pitch_alignment().unwrap_or(0) as usize {
        0 => {
            refusals! { Image::from_buffer(&buffer, RGBA, Plane(2, 2)) => "2D images from buffers"; }
        }
        1 => {}
        pixels => refusals! {
            Image::from_buffer(&buffer, RGBA, Plane(pixels + 1, 2))
                => format!("row pitch is {} pixels", pixels + 1), format!("a multiple of {pixels}");
            Image::from_buffer(&buffer, RGBA, Plane(1, 2).with_row_pitch(4 * pixels + 4)) => "IMAGE_PITCH_ALIGNMENT";
            Image::from_buffer(&buffer, RGBA, Plane(1, 2).with_row_pitch(6)) => "6 bytes", "a pixel's 4";
            Image::from_buffer(&buffer, RGBA, Plane(1, 2).with_row_pitch(1 << 16)) => "takes 131072 bytes";
        },
    }
    Ok(())
}

#[test]
fn mistakes_in_a_command_are_explained() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let queue = &rig.queue;
    let image = Image::new(&rig.context, FLAGS, RGBA, Plane(4, 4))?;
    let floats = Image::new(&rig.context, FLAGS, format(Rgba, Float), Plane(4, 4))?;
    let corner = Region::new([0, 0], [2, 2]);
    let write = |region: Region| queue.write_image(&image, region, &[0_u8; 16]);
    let color =
        if rig.is_before([1, 2]) { "OpenCL 1.2 is needed" } else { "needs a `Color::Float`" };
    refusals! {
        queue.read_image(&image, corner, &mut [[0.0_f32; 4]])
            => "CL_RGBA and CL_UNORM_INT8 has no elements of `[f32; 4]`", "use `[u8; 4]`, `u8`, `u32` or a struct of 4";
        queue.read_image_all::<[u8; 4]>(&floats) => "use `[f32; 4]`, `f32`, `u8` or a struct of 16 bytes";
        queue.read_image_all::<u32>(&floats) => "no elements of `u32`";
        queue.read_image_all::<i8>(&image) => "no elements of `i8`";
        queue.read_image_all::<[u8; 0]>(&image) => "no elements of `[u8; 0]`";
        queue.write_image(&image, corner, &[0_u16; 8]) => "no elements of `u16`";
        queue.map_image::<[u8; 3]>(&image, corner) => "no elements of `[u8; 3]`";
        queue.copy_image_to_buffer(&image, corner, &rig.buffer(&[0.0_f32; 4]), 0) => "no elements of `f32`";
        queue.read_image(&image, corner, &mut [0_u8; 15]) => "16 bytes, but the data has 15";
        queue.read_image(&image, corner.with_row_pitch(3), &mut [0_u32; 4]) => "20 bytes, but the data has 16";
        queue.read_image(&image, corner.with_row_pitch(1), &mut [0_u32; 4]) => "row pitch is 1", "takes 2";
        write(Region::new([3, 0], [2, 2])) => "[3, 0, 0]", "out of bounds for [4, 4, 1]";
        write(Region::new([0, 0, 1], [2, 2, 1])) => "out of bounds for [4, 4, 1]";
        queue.copy_image(&image, corner, &image, [1, 1]) => "overlap", "[1, 1, 0]";
        queue.copy_image(&image, corner, &image, [usize::MAX, 0]) => "out of bounds";
        queue.copy_image(&image, corner, &floats, [0]) => "CL_UNORM_INT8 cannot be copied", "CL_FLOAT";
        queue.copy_image_to_buffer(&image, corner, &rig.buffer(&[0_u32; 4]), 1) => "1..5", "4 elements";
        queue.copy_buffer_to_image(&rig.buffer(&[0_u32; 3]), 0, &image, corner) => "0..4", "3 elements";
        queue.fill_image(&image, corner, [1_u32; 4]) => color;
        Rig::new().queue.map_image::<u8>(&image, corner) => "context";
    }
    Ok(())
}

#[test]
fn mistakes_in_a_sampler_are_explained() -> Result<()> {
    use AddressingMode::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let new =
        |normalized, addressing, filter| Sampler::new(&rig.context, normalized, addressing, filter);
    refusals! {
        new(false, Repeat, FilterMode::Nearest) => "CL_ADDRESS_REPEAT needs normalized coordinates";
        new(false, MirroredRepeat, FilterMode::Linear) => "CL_ADDRESS_MIRRORED_REPEAT needs normalized";
        new(true, 77.into(), FilterMode::Linear) => "addressing mode", AddressingMode::from(77);
        new(true, Clamp, 77.into()) => "filter mode", FilterMode::from(77);
    }
    for addressing in [AddressingMode::None, Clamp, ClampToEdge, Repeat, MirroredRepeat] {
        assert_eq!(new(true, addressing, FilterMode::Linear)?.addressing_mode()?, addressing);
    }
    Ok(())
}

#[test]
fn mistakes_in_a_pipe_are_explained() -> Result<()> {
    let rig = Rig::new();
    let new = |size, count| Pipe::new(&rig.context, size, count);
    if if_supported(new(4, 4))?.is_none() {
        assert_eq!(rig.device.max_pipe_args().unwrap_or(0), 0);
        return skip_for(mistakes_in_a_pipe_are_explained_on_the_mock, "the device has no pipes");
    }
    let most = rig.device.pipe_max_packet_size()?;
    refusals! {
        new(0, 4) => "4 packets of 0 bytes", "at least 1";
        new(4, 0) => "0 packets of 4 bytes", "at least 1";
        new(most + 1, 1) => format!("packet size is {}", most + 1), format!("allows {most}");
        new(most, u32::MAX) => "the pipe's size in bytes", u64::from(most) * u64::from(u32::MAX);
    }
    Ok(())
}

#[test]
fn mistakes_in_a_pipe_are_explained_on_the_mock() -> Result<(), cl_mock::Error> {
    cl_mock::Script::shipped("intel-cpu")?.run(|| mistakes_in_a_pipe_are_explained().unwrap())
}

#[test]
fn the_nearest_format_holds_the_pixels_on_the_mock() -> Result<(), cl_mock::Error> {
    let listed = [
        format(R, Float),
        format(Bgra, UnormInt8),
        RGBA,
        format(Rgba, Float),
        format(ChannelOrder::Srgba, UnormInt8),
    ];
    plain_mock().image_formats(listed).run(|| {
        let new = |format| Image::new(&Rig::new().context, FLAGS, format, Plane(1, 1));
        refusals! {
            new(format(Srgb, UnormInt8)) => "is CL_sRGBA and CL_UNORM_INT8";
            new(format(Rgb, UnormInt8)) => "is CL_RGBA and CL_UNORM_INT8";
            new(format(Rgba, SnormInt8)) => "is CL_RGBA and CL_FLOAT";
            new(format(R, ChannelType::HalfFloat)) => "is CL_R and CL_FLOAT";
        }
    })
}

#[test]
fn a_driver_s_refusals_are_explained_on_the_mock() -> Result<(), cl_mock::Error> {
    let new =
        |rig: &Rig, flags| Image::from_slice(&rig.context, flags, RGBA, Plane(2, 1), &[0_u32; 2]);
    plain_mock().fail("clCreateImage", Status::MemObjectAllocationFailure).run(|| {
        refusals! { new(&Rig::new(), FLAGS) => "no room for an image of [2, 1, 1] pixels"; }
    })?;
    plain_mock().fail("clCreateImage", Status::InvalidImageSize).run(|| {
        refusals! { Image::new(&Rig::new().context, FLAGS, RGBA, Volume(2, 2, 1)) => "depth is 1", "at least 2"; }
    })?;
    plain_mock().fail("clCreatePipe", Status::InvalidPipeSize).run(|| {
        refusals! { Pipe::new(&Rig::new().context, 0, 1) => "1 packets of 0 bytes"; }
    })?;
    // As if only another device of the context supported the image.
    let widths = [Recorded::Sizes(vec![2]), Recorded::Sizes(vec![1])];
    let script = plain_mock()
        .answer_in_turn(DeviceInfo::Image2dMaxWidth, widths)
        .fail("clEnqueueReadImage", Status::InvalidImageSize)
        .fail("clEnqueueMapImage", Status::ImageFormatNotSupported);
    script.run(|| {
        let rig = Rig::new();
        let image = new(&rig, FLAGS).unwrap();
        refusals! {
            rig.queue.read_image_all::<u8>(&image) => "width is 2, but CL_DEVICE_IMAGE2D_MAX_WIDTH allows 1";
            rig.queue.map_image::<u8>(&image, Region::new([0], [1])) => "unsupported on the queue's device";
        }
    })?;
    plain_mock().fail("clEnqueueWriteImage", Status::InvalidOperation).run(|| {
        let rig = Rig::new();
        let image = new(&rig, MemFlags::IMMUTABLE_EXT).unwrap();
        refusals! { rig.queue.write_image(&image, Region::new([0], [1]), &[0_u32]) => "CL_MEM_IMMUTABLE_EXT"; }
    })
}
