//! Loads a PNG, doubles its size with a linear sampler, and saves the result as a PNG.
//!
//! The arguments are a device selector, the file to load and the file to save. Without files, it enlarges a gradient
//! in a temporary folder.

mod common;

use std::path::PathBuf;

use cl_runtime::typed::{ReadOnly, WriteOnly};
use cl_runtime::{
    AddressingMode, ChannelOrder, ChannelType, ClVersions, Context, Device, FilterMode, Image,
    ImageFormat, ImageShape, MemFlags, Program, Queue, Sampler,
};
use common::Outcome;
use image::{Rgba, RgbaImage, imageops};

const SOURCE: &str = "
kernel void resize(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 center = (convert_float2(at) + 0.5f) / (float2)(get_global_size(0), get_global_size(1));
    write_imagef(to, at, read_imagef(from, sampler, center));
}";
const FORMAT: ImageFormat =
    ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
/// OpenCL leaves the precision of linear filtering to the device.
const TOLERANCE: u8 = 2;

fn main() -> std::process::ExitCode {
    common::run(images)
}

fn images(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let mut paths = std::env::args_os().skip(2).map(PathBuf::from);
    let input = match paths.next() {
        Some(path) => path,
        None => {
            let path = folder.path().join("gradient.png");
            let gradient = |x, y| Rgba([4 * x as u8, 5 * y as u8, 255 * (x / 8 % 2) as u8, 255]);
            RgbaImage::from_fn(64, 48, gradient).save(&path)?;
            path
        }
    };
    let output = paths.next().unwrap_or_else(|| folder.path().join("doubled.png"));

    let picture = image::open(input)?.into_rgba8();
    let (width, height) = (2 * picture.width(), 2 * picture.height());
    let pixels = resize(device, &picture, [width as usize, height as usize])?;
    image::save_buffer(&output, &pixels, width, height, image::ColorType::Rgba8)?;

    let saved = image::open(&output)?.into_rgba8();
    let expected = imageops::resize(&picture, width, height, imageops::FilterType::Triangle);
    let differences = saved.iter().zip(&*expected).map(|(one, other)| one.abs_diff(*other));
    let differences: Vec<_> = differences.map(|found| found.saturating_sub(TOLERANCE)).collect();
    common::verify(&differences, |_| 0)?;
    println!("saved and verified {width} by {height} pixels");
    Ok(())
}

fn resize(device: &Device, picture: &RgbaImage, size: [usize; 2]) -> cl_runtime::Result<Vec<u8>> {
    let context = Context::new([device])?;
    // Clover, a driver of OpenCL 1.1, aborts at a kernel with an image.
    context.verify_platform_version([1, 2])?;
    let queue = Queue::new(&context, device, Default::default())?;
    let shape = ImageShape::Plane(picture.width() as usize, picture.height() as usize);
    let from = Image::from_slice(&context, MemFlags::READ_ONLY, FORMAT, shape, picture.as_raw())?;
    let to =
        Image::new(&context, MemFlags::WRITE_ONLY, FORMAT, ImageShape::Plane(size[0], size[1]))?;
    let sampler = Sampler::new(&context, true, AddressingMode::ClampToEdge, FilterMode::Linear)?;

    let (program, _) = Program::builder().source("resize.cl", SOURCE).build(&context)?;
    let resize = program.typed_kernel::<(ReadOnly<Image>, Sampler, WriteOnly<Image>)>("resize")?;
    // SAFETY: each work-item writes its own pixel, and the sampler clamps.
    unsafe { queue.launch(&resize, (&from, &sampler, &to), size) }?;
    queue.read_image_all(&to)
}
