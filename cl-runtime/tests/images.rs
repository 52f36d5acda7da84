//! Images of every shape, with pixels in and out. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use cl_mock::{Recorded, Script};
use cl_runtime::command::Region;
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, if_supported, refused, skip, skip_for};
use mock::plain_mock;

type Pixel = [u8; 4];

const RGBA: ImageFormat =
    ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
const FLAGS: MemFlags = MemFlags::READ_WRITE;
const NO_IMAGES: &str = "the device has no images";

/// `None` where the device has no images, after checking that it says so.
fn rig() -> Option<Rig> {
    let rig = Rig::new();
    let made = if_supported(Image::new(&rig.context, FLAGS, RGBA, ImageShape::Plane(1, 1)));
    assert_eq!(made.unwrap().is_some(), rig.device.image_support().unwrap());
    rig.device.image_support().unwrap().then_some(rig)
}

fn pixels(queue: &Queue, image: &Image) -> Result<Vec<Pixel>> {
    queue.read_image_all(image)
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
    assert_eq!(rig.device.has_image_feature(ImageFeature::OffsetCopies), Some(skip == 1));
    queue.write_image(&source, first, &other[..1])?;
    let lacks_packed_copies = rig.device.has_image_feature(ImageFeature::LineArrayCopies)
        == Some(false)
        && matches!(shape, ImageShape::LineArray(..));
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
            6 => new = queue.read_image_async(&image, region, new)?.wait()?,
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
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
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

/// Returns the size of a pixel. `None` for a vendor's format.
fn keep_bytes(rig: &Rig, format: ImageFormat) -> Result<Option<usize>> {
    let shape = ImageShape::Plane(4, 2);
    let image = Image::new(&rig.context, FLAGS, format, shape)?;
    let bytes: Vec<u8> = (1..).take(8 * image.element_size()?).collect();
    if format.channel_order.raw() > ChannelOrder::Abgr.raw()
        || format.channel_order == ChannelOrder::DepthStencil
    {
        refused(rig.queue.write_image(&image, image.region()?, &bytes), "is not known");
        return Ok(None);
    }
    assert_eq!(rig.queue.read_image_all::<u8>(&image)?, vec![0; bytes.len()], "{format:?}");
    rig.queue.write_image(&image, image.region()?, &bytes)?;
    for image in [image, Image::from_slice(&rig.context, FLAGS, format, shape, &bytes)?] {
        assert_eq!(rig.queue.read_image_all::<u8>(&image)?, bytes, "{format:?}");
    }
    Ok(Some(bytes.len() / 8))
}

#[test]
fn every_format_keeps_its_bytes() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let mut checked = 0;
    for format in Image::supported_formats(&rig.context, FLAGS, MemObjectType::Image2d)? {
        checked += usize::from(keep_bytes(&rig, format)?.is_some());
    }
    assert!(checked >= 10, "OpenCL requires more than {checked} formats");
    Ok(())
}

#[test]
fn orders_with_three_or_unused_channels_work_on_the_mock() -> Result<(), cl_mock::Error> {
    use ChannelOrder::*;
    let formats = [Rx, Rgx, Srgb, Srgbx, Rgb]
        .map(|channel_order| ImageFormat { channel_order, channel_type: ChannelType::UnormInt8 });
    let script = plain_mock().image_formats(formats);
    script.run(|| {
        let sizes = formats.map(|format| keep_bytes(&Rig::new(), format).unwrap());
        assert_eq!(sizes, [2, 3, 3, 4, 3].map(Some));
    })?;
    script.answer(ImageInfo::ElementSize, Recorded::Sizes(vec![1])).run(|| {
        let shape = ImageShape::Line(1);
        refused(
            Image::from_slice(&Rig::new().context, FLAGS, formats[2], shape, &[0_u8]),
            "is not known",
        );
    })
}

/// The indices of a box's bytes in a slice with these pitches.
fn padded_indices([width, height, depth]: [usize; 3], [row, slice]: [usize; 2]) -> Vec<usize> {
    let starts = (0..depth).flat_map(|z| (0..height).map(move |y| z * slice + y * row));
    starts.flat_map(|start| start..start + size_of::<Pixel>() * width).collect()
}

fn transfer_padded_rows() -> Result<()> {
    use ImageShape::*;
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let queue = &rig.queue;
    let shapes = [Line(5), Plane(5, 4), Volume(5, 4, 3), LineArray(5, 4), PlaneArray(5, 4, 3)];
    for &shape in if rig.is_before([1, 2]) { &shapes[1..3] } else { &shapes } {
        for pitches @ [row, slice] in [[20, 80], [28, 140], [24, 100], [23, 97]] {
            let case = format!("{shape:?}, {pitches:?}");
            let size = Image::new(&rig.context, FLAGS, RGBA, shape)?.region()?.size;
            let at = padded_indices(size, pitches);
            let data: Vec<u8> = (0..=at[at.len() - 1]).map(|index| (index % 251) as u8).collect();
            let packed: Vec<u8> = at.iter().map(|index| data[*index]).collect();
            let padded = shape.with_row_pitch(row).with_slice_pitch(slice);
            let image = Image::from_slice(&rig.context, FLAGS, RGBA, padded, &data)?;
            assert_eq!(queue.read_image_all::<u8>(&image)?, packed, "{case}");

            let origin = size.map(|extent| usize::from(extent > 1));
            let part = Region::new(origin, size.map(|extent| (extent - 1).max(1)));
            for region in [part, image.region()?] {
                let at = padded_indices(region.size, pitches);
                let padded = region.with_row_pitch(row).with_slice_pitch(slice);
                let written = queue.write_image(&image, padded, &data[..=at[at.len() - 1]]);
                if rig.is("NVIDIA") && region.size[2] > 1 && slice % row != 0 {
                    refused(written, "a multiple of the row pitch");
                    continue;
                }
                written?;
                let found = queue.read_image_async(&image, region, vec![0_u8; at.len()])?.wait()?;
                assert_eq!(found, Vec::from_iter(at.iter().map(|index| data[*index])), "{case}");

                let mut expected = vec![255_u8; data.len() + 64];
                let found = queue.read_image_async(&image, padded, expected.clone())?.wait()?;
                at.iter().for_each(|index| expected[*index] = data[*index]);
                assert_eq!(found, expected, "{case}");
            }
        }
    }
    Ok(())
}

#[test]
fn slices_may_be_padded_while_rows_are_packed() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let shape = Pitched::from(ImageShape::Volume(2, 1, 2)).with_slice_pitch(4);
    let image = Image::from_slice(&rig.context, FLAGS, RGBA, shape, &[1_u32, 2, 0, 0, 3, 4])?;
    let mut found = [9_u32; 6];
    rig.queue.read_image(&image, Pitched::from(image.region()?).with_slice_pitch(4), &mut found)?;
    assert_eq!(found, [1, 2, 9, 9, 3, 4]);
    Ok(())
}

#[test]
fn host_rows_may_be_padded() -> Result<()> {
    transfer_padded_rows()
}

#[test]
fn host_rows_may_be_padded_on_the_mock() -> Result<(), cl_mock::Error> {
    mock::run_late(&[transfer_padded_rows, view_a_buffer_with_padded_rows])
}

fn view_a_buffer_with_padded_rows() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let alignment = rig.device.image_pitch_alignment().unwrap_or(0) as usize;
    let pitch = 4 * alignment.max(1);
    let data: Vec<u32> = (0..2 * pitch as u32).collect();
    let buffer = rig.buffer(&data);
    let shape = ImageShape::Plane(3, 2).with_row_pitch(pitch);
    let image = if_supported(Image::from_buffer(&buffer, RGBA, shape))?;
    assert_eq!(image.is_some(), alignment > 0);
    let Some(image) = image else {
        return skip_for(
            host_rows_may_be_padded_on_the_mock,
            "the device has no 2D images of buffers",
        );
    };
    assert_eq!(
        rig.queue.read_image_all::<u32>(&image)?,
        [&data[..3], &data[pitch..][..3]].concat()
    );
    rig.queue.write_image(&image, Region::new([2, 1], [1, 1]), &[u32::MAX])?;
    assert_eq!(
        rig.queue.read_all(&buffer)?[pitch + 1..][..3],
        [data[pitch + 1], u32::MAX, data[pitch + 3]]
    );
    Ok(())
}

#[test]
fn an_image_of_a_buffer_may_have_padded_rows() -> Result<()> {
    view_a_buffer_with_padded_rows()
}

#[test]
fn a_volume_can_be_made_from_a_buffer_on_the_mock() -> Result<(), cl_mock::Error> {
    let extension = Recorded::Text("cl_ext_image_from_buffer".into());
    plain_mock().answer(DeviceInfo::Extensions, extension).run(|| {
        let rig = Rig::new();
        let buffer = rig.buffer(&Vec::from_iter(0..384_u32));
        let shape = ImageShape::Volume(1, 2, 2).with_row_pitch(64).with_slice_pitch(192);
        let image = Image::from_buffer(&buffer, RGBA, shape).unwrap();
        assert_eq!(rig.queue.read_image_all::<u32>(&image).unwrap(), [0, 64, 192, 256]);
    })
}

#[test]
fn elements_are_bytes_channels_or_pixels() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Plain)]
    #[repr(C)]
    struct Channels(u8, u8, u8, u8);

    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let queue = &rig.queue;
    let shape = ImageShape::Plane(1, 1);
    let image = Image::from_slice(&rig.context, FLAGS, RGBA, shape, &[Channels(1, 2, 3, 4)])?;
    assert_eq!(queue.read_image_all::<u8>(&image)?, [1, 2, 3, 4]);
    assert_eq!(queue.read_image_all::<u32>(&image)?, [u32::from_ne_bytes([1, 2, 3, 4])]);
    assert_eq!(*queue.read_image_all::<data::Uchar4>(&image)?[0], [1, 2, 3, 4]);

    let halves = ImageFormat { channel_type: ChannelType::HalfFloat, ..RGBA };
    let image = Image::from_slice(&rig.context, FLAGS, halves, shape, &[0x3c00_u16; 4])?;
    assert_eq!(queue.read_image_all::<[u16; 4]>(&image)?, [[0x3c00; 4]]);
    #[cfg(feature = "half")]
    assert_eq!(queue.read_image_all::<data::Half>(&image)?, [data::Half::ONE; 4]);
    Ok(())
}

#[test]
fn an_image_that_the_host_only_writes_can_be_mapped() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    if rig.is_before([1, 2]) {
        return skip("the platform is older than OpenCL 1.2");
    }
    let flags = FLAGS | MemFlags::HOST_WRITE_ONLY;
    let old: [Pixel; 2] = [[1; 4], [2; 4]];
    let plane = Image::from_slice(&rig.context, flags, RGBA, ImageShape::Plane(2, 1), &old)?;
    let buffer = Buffer::from_slice(&rig.context, flags, &old)?;
    for image in [plane, Image::from_buffer(&buffer, RGBA, ImageShape::Line(2))?] {
        let mut mapped = rig.queue.map_image_mut::<Pixel>(&image, image.region()?)?;
        mapped.rows_mut().for_each(|row| row[1] = [3; 4]);
        drop(mapped);
        let copy = rig.buffer(&[[0_u8; 4]; 2]);
        rig.queue.copy_image_to_buffer(&image, image.region()?, &copy, 0)?;
        assert_eq!(rig.queue.read_all(&copy)?, [[1; 4], [3; 4]]);
    }
    Ok(())
}

/// A buffer of eight pixels that count from `first`, and its image.
fn line(rig: &Rig, first: u8) -> Result<(Buffer<Pixel>, Image)> {
    let buffer = rig.buffer(&Vec::from_iter((first..first + 8).map(|value| [value; 4])));
    Image::from_buffer(&buffer, RGBA, ImageShape::Line(8)).map(|image| (buffer, image))
}

fn gray<const N: usize>(values: [u8; N]) -> [Pixel; N] {
    values.map(|value| [value; 4])
}

/// Runs each copy and fill on a queue or a recorder, and then `$run`.
macro_rules! change_a_line {
    ($rig:ident, $commands:expr, $run:expr) => {{
        let pixel = |x| Region::new([x], [1]);
        let (buffer, image) = line(&$rig, 0)?;
        let (other_buffer, other) = line(&$rig, 10)?;
        let plane = Image::from_slice(
            &$rig.context,
            FLAGS,
            RGBA,
            ImageShape::Plane(2, 1),
            &gray([20, 21]),
        )?;
        let packed = $rig.buffer(&gray([30, 31, 32]));
        $commands.fill_image(&image, Region::new([1], [2]), [300_u32; 4])?;
        $commands.copy_image(&other, pixel(5), &image, [3])?;
        $commands.copy_image(&plane, pixel(1), &image, [4])?;
        $commands.copy_buffer_to_image(&packed, 2, &image, pixel(5))?;
        $commands.copy_image(&image, pixel(6), &plane, [1])?;
        $commands.copy_image(&image, pixel(6), &image, [0])?;
        $commands.copy_image_to_buffer(&image, pixel(7), &packed, 1)?;
        drop((other_buffer, other));
        $run;
        assert_eq!(pixels(&$rig.queue, &image)?, gray([6, 255, 255, 15, 21, 32, 6, 7]));
        assert_eq!($rig.queue.read_all(&buffer)?, gray([6, 255, 255, 15, 21, 32, 6, 7]));
        assert_eq!(pixels(&$rig.queue, &plane)?, gray([20, 6]));
        assert_eq!($rig.queue.read_all(&packed)?, gray([30, 7, 32]));
    }};
}

#[test]
fn commands_on_a_line_reach_its_buffer() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    if rig.is_before([1, 2]) {
        return skip("the platform is older than OpenCL 1.2");
    }
    let queue = &rig.queue;
    change_a_line!(rig, queue, queue.finish()?);

    let (buffer, image) = line(&rig, 0)?;
    queue.write(&buffer, 3, &gray([30]))?;
    queue.write_image(&image, Region::new([1], [1]), &gray([10]))?;
    let mut mapped = queue.map_image_mut::<Pixel>(&image, Region::new([2], [3]))?;
    assert_eq!(Vec::from_iter(mapped.rows()), [gray([2, 30, 4])]);
    mapped.rows_mut().for_each(|row| row[2] = [40; 4]);
    refused(queue.read_all(&buffer), "mapped for writing");
    refused(pixels(queue, &image), "mapped for writing");
    drop(mapped);
    assert_eq!(queue.read_all(&buffer)?, gray([0, 10, 2, 30, 40, 5, 6, 7]));
    assert_eq!(pixels(queue, &image)?, gray([0, 10, 2, 30, 40, 5, 6, 7]));

    let bgra =
        ImageFormat { channel_order: ChannelOrder::Bgra, channel_type: ChannelType::UnormInt8 };
    let image = Image::from_buffer(&buffer, bgra, ImageShape::Line(8))?;
    let gate = rig.gate();
    queue.after([&*gate]).fill_image(&image, Region::new([7], [1]), [1.0, 0.2, 0.0, 1.0])?;
    gate.set_complete()?;
    assert_eq!(queue.read_all(&buffer)?[6..], [[6; 4], [0, 51, 255, 255]]);
    Ok(())
}

#[test]
#[cfg(all(feature = "extensions", feature = "beta"))]
#[allow(unsafe_code)]
fn recorded_commands_on_a_line_reach_its_buffer() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let queue = Queue::new(&rig.context, &rig.device, Default::default())?;
    let Some(mut recorder) = if_supported(ext::CommandBuffer::record(&queue))? else {
        return skip_for(
            recorded_commands_on_a_line_reach_its_buffer_on_the_mock,
            "the device has no command buffers",
        );
    };
    // SAFETY: the command buffer launches no kernel.
    let replay = |recorder: ext::Recorder| unsafe { queue.replay(&recorder.finish()?) }?.wait();
    change_a_line!(rig, recorder, replay(recorder)?);
    Ok(())
}

#[test]
#[cfg(all(feature = "extensions", feature = "beta"))]
fn recorded_commands_on_a_line_reach_its_buffer_on_the_mock() -> Result<(), cl_mock::Error> {
    Script::shipped("pocl-7.1")?.run(|| recorded_commands_on_a_line_reach_its_buffer().unwrap())
}

#[allow(unsafe_code)]
fn read_by_kernel(rig: &Rig, line: &Image) -> Result<Vec<u32>> {
    let program = rig.build(
        "kernel void read_line(read_only image1d_buffer_t line, global uint *pixels) {
            int x = get_global_id(0);
            pixels[x] = as_uint(convert_uchar4(read_imageui(line, x)));
        }",
    );
    let kernel = program.typed_kernel::<(Image, Buffer<u32>)>("read_line")?;
    let pixels = Buffer::zeroed(&rig.context, FLAGS, line.width()?)?;
    // SAFETY: each work-item has a pixel and an element.
    unsafe { rig.queue.launch(&kernel, (line, &pixels), pixels.len()) }?;
    rig.queue.read_all(&pixels)
}

#[test]
fn a_kernel_reads_a_line_from_its_buffer() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    if rig.is_before([1, 2]) {
        return skip("the platform is older than OpenCL 1.2");
    }
    let (_, image) = line(&rig, 0)?;
    rig.queue.write_image(&image, Region::new([1], [1]), &gray([10]))?;
    assert_eq!(
        read_by_kernel(&rig, &image)?,
        gray([0, 10, 2, 3, 4, 5, 6, 7]).map(u32::from_ne_bytes)
    );
    Ok(())
}

#[test]
fn an_image_of_a_sub_buffer_works_or_is_unsupported() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    let start = rig.device.mem_base_addr_align()? as usize / 32;
    let data = Vec::from_iter(0..start as u32 + 4);
    let part = rig.buffer::<u32>(&data).sub_buffer(start..start + 4)?;
    let image = if_supported(Image::from_buffer(&part, RGBA, ImageShape::Line(4)))?;
    if let Some(image) = &image {
        assert_eq!(rig.queue.read_image_all::<u32>(image)?, data[start..]);
        assert_eq!(read_by_kernel(&rig, image)?, data[start..]);
    }
    assert_eq!(Some(image.is_some()), rig.device.has_image_feature(ImageFeature::FromSubBuffer));
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn a_sampler_can_be_dropped_after_its_launch() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    if rig.is("Clover") {
        return skip("Clover's compiler aborts");
    }
    let program = rig.build(
        "kernel void sample(read_only image2d_t from, sampler_t by, global uint *to) {
            *to = read_imageui(from, by, (float2)(1.25f, 0.5f)).x;
        }",
    );
    let kernel = program.typed_kernel::<(Image, Sampler, Buffer<u32>)>("sample")?;
    let image =
        Image::from_slice(&rig.context, FLAGS, RGBA, ImageShape::Plane(2, 1), &gray([1, 2]))?;
    let busy = Buffer::zeroed(&rig.context, FLAGS, rig.large_len())?;
    let mut results = Vec::new();
    for addressing in [AddressingMode::Repeat, AddressingMode::ClampToEdge, AddressingMode::Clamp] {
        let result = rig.buffer(&[9]);
        let sampler = Sampler::new(&rig.context, true, addressing, FilterMode::Nearest)?;
        rig.queue.fill(&busy, .., 1_u32)?;
        // SAFETY: the one work-item writes the one element, and each sampler handles any coordinates.
        unsafe { rig.queue.launch(&kernel, (&image, &sampler, &result), 1) }?;
        results.push(result);
    }
    let found =
        results.iter().map(|result| rig.queue.read_all(result)).collect::<Result<Vec<_>>>()?;
    assert_eq!(found.concat(), [1, 2, 0]);
    Ok(())
}

#[test]
fn a_sub_device_says_whether_it_has_images() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
    assert_eq!(rig.device.has_images(), Some(true));
    let Some(parts) = if_supported(rig.device.partition(Partition::ByCounts(&[1])))? else {
        return skip("the device cannot be partitioned");
    };
    let context = Context::new(&parts)?;
    let queue = Queue::new(&context, &parts[0], Default::default())?;
    let image = Image::new(&context, FLAGS, RGBA, ImageShape::Plane(1, 1))?;
    let works = Some(if_supported(pixels(&queue, &image))?.is_some());
    assert_eq!(parts[0].has_images(), works);
    assert_eq!(parts[0].has_image_feature(ImageFeature::OffsetCopies), works);
    Ok(())
}

#[test]
fn an_image_shares_its_buffer() -> Result<()> {
    let Some(rig) = rig() else { return skip(NO_IMAGES) };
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
    Ok(())
}
