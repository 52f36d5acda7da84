//! Images of every shape, with pixels in and out. `scripts/drivers` runs this on each driver.

mod common;

use cl_mock::Script;
use cl_runtime::command::Region;
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, if_supported, refused};

type Pixel = [u8; 4];

const RGBA: ImageFormat =
    ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
const FLAGS: MemFlags = MemFlags::READ_WRITE;

/// `None` where the device has no images, after checking that it says so.
fn rig() -> Option<Rig> {
    let rig = Rig::new();
    let made = if_supported(Image::new(&rig.context, FLAGS, RGBA, ImageShape::Plane(1, 1)));
    assert_eq!(made.unwrap().is_some(), rig.device.image_support().unwrap());
    rig.device.image_support().unwrap().then_some(rig)
}

fn pixels(queue: &Queue, image: &Image) -> Result<Vec<Pixel>> {
    let region = image.region()?;
    Ok(queue.read_image_async(image, region, vec![[0; 4]; region.size.iter().product()])?.wait()?)
}

/// The indices of a region's pixels in an image of this size.
fn indices(region: Region, [width, height, depth]: [usize; 3]) -> Vec<usize> {
    let is_inside = |index: &usize| {
        let at = [index % width, index / width % height, index / width / height];
        (0..3).all(|axis| {
            (region.origin[axis]..region.origin[axis] + region.size[axis]).contains(&at[axis])
        })
    };
    (0..width * height * depth).filter(is_inside).collect()
}

fn follow_the_model(rig: &Rig, shape: ImageShape) -> Result<()> {
    let (queue, mut random) = (&rig.queue, fastrand::Rng::with_seed(13));
    let image = Image::new(&rig.context, FLAGS, RGBA, shape)?;
    let whole = image.region()?.size;
    let mut model = vec![[0; 4]; whole.iter().product()];
    let other: Vec<Pixel> = (0..model.len() as u8).map(|index| [index, 1, 2, 3]).collect();
    let (source, staged) =
        (Image::from_slice(&rig.context, FLAGS, RGBA, shape, &other)?, rig.buffer(&other));
    assert_eq!(pixels(queue, &image)?, model);
    let first = Region::new([0], [1]);
    let skip = usize::from(
        if_supported(queue.copy_buffer_to_image(&staged, 1, &source, first))?.is_some(),
    );
    assert_eq!(skip == 0, rig.is("Clover"));
    queue.write_image(&source, first, &other[..1])?;
    let lacks_packed_copies = rig.is("NVIDIA") && matches!(shape, ImageShape::LineArray(..));
    for step in 0..45 {
        let size = whole.map(|most| random.usize(1..=most));
        let mut random_region =
            || Region::new([0, 1, 2].map(|axis| random.usize(..=whole[axis] - size[axis])), size);
        let (region, from) = (random_region(), random_region());
        let at = indices(region, whole);
        let old: Vec<Pixel> = at.iter().map(|index| model[*index]).collect();
        let mut new: Vec<Pixel> = indices(from, whole).iter().map(|index| other[*index]).collect();
        match step % 9 {
            4 | 8 if lacks_packed_copies && region.origin[1] + size[1] > 1 => {
                assert!(
                    if_supported(queue.copy_buffer_to_image(&staged, 0, &image, region))?.is_none()
                );
                continue;
            }
            0 => _ = queue.write_image(&image, region, new.as_flattened())?,
            1 => _ = queue.write_image_async(&image, region, new.clone())?,
            2 => _ = queue.copy_image(&source, from, &image, region.origin)?,
            3 => {
                let mut mapped = queue.map_image_mut::<Pixel>(&image, region)?;
                mapped
                    .rows_mut()
                    .zip(new.chunks(size[0]))
                    .for_each(|(row, new)| row.copy_from_slice(new));
            }
            4 => {
                let offset = (other.len() - new.len()) * skip;
                queue.copy_buffer_to_image(&staged, offset, &image, region)?;
                new = other[offset..][..new.len()].to_vec();
            }
            5 if rig.is_before([1, 2]) => continue,
            5 => {
                queue.fill_image(&image, region, [u32::from(step), 7, 8, 9])?;
                new.fill([step, 7, 8, 9]);
            }
            6 => _ = queue.read_image(&image, region, &mut new)?,
            7 => new = queue.map_image(&image, region)?.rows().flatten().copied().collect(),
            _ => {
                let target = rig.buffer(&vec![[0; 4]; new.len() + 1]);
                queue.copy_image_to_buffer(&image, region, &target, skip)?;
                queue.read(&target, skip, &mut new)?;
            }
        }
        assert!(step % 9 < 6 || new == old, "{shape:?}, step {step}");
        at.iter().zip(new).for_each(|(index, pixel)| model[*index] = pixel);
        assert!(pixels(queue, &image)? == model, "{shape:?}, step {step}");
    }
    Ok(())
}

fn follow_the_model_in_every_shape() -> Result<()> {
    use ImageShape::*;
    let Some(rig) = rig() else { return Ok(()) };
    let shapes = [Line(7), Plane(7, 5), Volume(7, 5, 3), LineArray(7, 5), PlaneArray(7, 5, 3)];
    let shapes = if rig.is_before([1, 2]) { &shapes[1..3] } else { &shapes };
    shapes
        .iter()
        .inspect(|shape| println!("{shape:?}"))
        .try_for_each(|shape| follow_the_model(&rig, *shape))
}

#[test]
fn commands_follow_the_model() -> Result<()> {
    follow_the_model_in_every_shape()
}

#[test]
fn commands_follow_the_model_on_the_mock() -> Result<(), cl_mock::Error> {
    Script::shipped("nvidia-h100")?.run(|| follow_the_model_in_every_shape().unwrap())
}

#[test]
fn every_format_keeps_its_bytes() -> Result<()> {
    let Some(rig) = rig() else { return Ok(()) };
    let mut checked = 0;
    for format in Image::supported_formats(&rig.context, FLAGS, MemObjectType::Image2d)? {
        let image = Image::new(&rig.context, FLAGS, format, ImageShape::Plane(4, 2))?;
        let bytes: Vec<u8> = (1..).take(8 * image.element_size()?).collect();
        match rig.queue.write_image(&image, image.region()?, &bytes) {
            Err(error) => {
                assert!(error.to_string().contains("is not known"), "{format:?}: {error}")
            }
            Ok(_) => {
                let read =
                    rig.queue.read_image_async(&image, image.region()?, vec![0; bytes.len()]);
                assert_eq!(read?.wait()?, bytes, "{format:?}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 10, "OpenCL requires more than {checked} formats");
    Ok(())
}

#[test]
fn an_image_shares_its_buffer() -> Result<()> {
    let Some(rig) = rig() else { return Ok(()) };
    let width = rig.device.image_pitch_alignment().unwrap_or(0).max(16) as usize;
    let data: Vec<Pixel> = (0..2 * width).map(|index| [index as u8; 4]).collect();
    for shape in [ImageShape::Line(2 * width), ImageShape::Plane(width, 2)] {
        let buffer = rig.buffer(&data);
        let Some(image) = if_supported(Image::from_buffer(&buffer, RGBA, shape))? else {
            assert!(rig.is_before([1, 2]) || shape != ImageShape::Line(2 * width));
            continue;
        };
        assert_eq!(image.buffer()?.as_ref(), Some(buffer.as_ref()));
        let mapped = rig.queue.map_mut(&buffer, ..)?;
        refused(pixels(&rig.queue, &image), "mapped for writing");
        drop((mapped, buffer));
        assert_eq!(pixels(&rig.queue, &image)?, data);
    }
    refused(
        Image::from_buffer(&rig.buffer(&[0_u8; 7]), RGBA, ImageShape::Line(2)),
        "out of bounds",
    );
    Ok(())
}

#[test]
fn wrong_regions_and_data_are_refused() -> Result<()> {
    let Some(rig) = rig() else { return Ok(()) };
    let (queue, shape) = (&rig.queue, ImageShape::Plane(4, 4));
    let (image, corner) =
        (Image::new(&rig.context, FLAGS, RGBA, shape)?, Region::new([0, 0], [2, 2]));
    refused(
        Image::from_slice(&rig.context, FLAGS, RGBA, shape, &[0_u8; 63]),
        "64 bytes, but the data has 63",
    );
    refused(queue.read_image(&image, corner, &mut [0_u8; 15]), "16 bytes, but the data has 15");
    for region in
        [Region::new([3, 0], [2, 2]), Region::new([0, 0, 1], [2, 2, 1]), Region::new([0], [0])]
    {
        refused(queue.write_image(&image, region, &[0_u8; 16]), "out of bounds for [4, 4, 1]");
    }
    refused(queue.copy_image(&image, corner, &image, [1, 1]), "overlap");
    refused(queue.copy_image(&image, corner, &image, [usize::MAX, 0]), "out of bounds");
    refused(
        queue.copy_image_to_buffer(&image, corner, &rig.buffer(&[0_u32; 4]), 1),
        "out of bounds",
    );
    let problem =
        if rig.is_before([1, 2]) { "OpenCL 1.2 is needed" } else { "needs a `Color::Unsigned`" };
    refused(queue.fill_image(&image, corner, [1.0; 4]), problem);
    refused(queue.map_image::<[u8; 3]>(&image, corner), "no whole number");
    let floats = ImageFormat { channel_type: ChannelType::Float, ..RGBA };
    refused(
        queue.copy_image(&image, corner, &Image::new(&rig.context, FLAGS, floats, shape)?, [0]),
        "cannot be copied",
    );
    refused(Rig::new().queue.map_image::<u8>(&image, corner), "context");
    Ok(())
}
