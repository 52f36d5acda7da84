//! Paints a square into an image, mirrors the image with a kernel, and reads the pixels back.

mod common;

use cl_runtime::command::Region;
use cl_runtime::typed::{ReadOnly, WriteOnly};
use cl_runtime::{
    AddressingMode, ChannelOrder, ChannelType, Context, Device, FilterMode, Image, ImageFormat,
    ImageShape, MemFlags, Program, Queue, Sampler,
};
use common::{Outcome, verify};

const SOURCE: &str = "
kernel void mirror(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int x = get_global_id(0), y = get_global_id(1), last = get_global_size(0) - 1;
    write_imageui(to, (int2)(x, y), read_imageui(from, sampler, (int2)(last - x, y)));
}";
const WIDTH: usize = 64;
const HEIGHT: usize = 48;
const SQUARE: usize = 8;
const RED: [u8; 4] = [255, 0, 0, 255];

fn main() -> std::process::ExitCode {
    common::run(images)
}

fn gradient(x: usize, y: usize) -> [u8; 4] {
    [x as u8, y as u8, 0, 255]
}

fn images(device: &Device) -> Outcome {
    let context = Context::new([device])?;
    let queue = Queue::new(&context, device, Default::default())?;
    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
    let shape = ImageShape::Plane(WIDTH, HEIGHT);
    let mut pixels: Vec<_> =
        (0..WIDTH * HEIGHT).map(|index| gradient(index % WIDTH, index / WIDTH)).collect();
    let from = Image::from_slice(&context, MemFlags::READ_ONLY, format, shape, &pixels)?;
    let to = Image::new(&context, MemFlags::WRITE_ONLY, format, shape)?;
    queue.fill_image(&from, Region::new([0, 0], [SQUARE, SQUARE]), RED.map(u32::from))?;

    let (program, _) = Program::builder().source("mirror.cl", SOURCE).build(&context)?;
    let mirror = program.typed_kernel::<(ReadOnly<Image>, Sampler, WriteOnly<Image>)>("mirror")?;
    let sampler = Sampler::new(&context, false, AddressingMode::ClampToEdge, FilterMode::Nearest)?;
    // SAFETY: each work-item writes its own pixel.
    unsafe { queue.launch(&mirror, (&from, &sampler, &to), [WIDTH, HEIGHT]) }?;

    queue.read_image(&to, to.region()?, &mut pixels)?;
    verify(&pixels, |index| match (WIDTH - 1 - index % WIDTH, index / WIDTH) {
        (..SQUARE, ..SQUARE) => RED,
        (x, y) => gradient(x, y),
    })?;
    println!("verified {WIDTH} by {HEIGHT} pixels");
    Ok(())
}
