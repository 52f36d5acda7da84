//! Generated bindings on the first device: each value must arrive where the kernel reads it.

#[path = "../../../cl-runtime/tests/common/skipping.rs"]
mod skipping;

use cl_runtime::cache::Cache;
use cl_runtime::command::WorkSize;
use cl_runtime::data::{Float3, Half, Int2, Long2};
use cl_runtime::prelude::*;
use cl_runtime::typed::{KernelSet, Local};
use cl_runtime::{
    AddressingMode, ChannelOrder, ChannelType, FilterMode, Image, ImageFormat, ImageShape, Sampler,
};
use cl_runtime::{
    Buffer, Context, Device, MemFlags, OpenclVersion, Pipe, Plain, Program, ProgramBuilder, Queue,
    Result, Selector,
};
use example_kernel_types::{arguments, halves, images, pipes, scale_double, scale_float, structs};
use skipping::{if_supported, is_mock, skip, skip_for};

struct Setup {
    device: Device,
    context: Context,
    queue: Queue,
}

impl Setup {
    fn new() -> Result<Self> {
        let device = Selector::new().first()?;
        let context = Context::new([&device])?;
        let queue = Queue::new(&context, &device, Default::default())?;
        Ok(Self { device, context, queue })
    }

    fn buffer<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::from_slice(&self.context, MemFlags::READ_WRITE, values)
    }

    /// The value is the second element, so that a wrong size shows too.
    fn second<T: Plain + Default>(&self, value: T) -> Result<Buffer<T>> {
        self.buffer(&[T::default(), value])
    }

    /// OpenCL 1.1 has no argument info to check against.
    fn assert_all_checked(&self, kernels: &impl KernelSet) -> Result<()> {
        if self.context.platform_version()? >= OpenclVersion::new(1, 2) {
            assert!(kernels.unchecked().is_empty(), "{:?}", kernels.unchecked());
        }
        Ok(())
    }

    /// Scales the number 1 by a line with the slope 3 and the offset 4.
    fn scale(&self, builder: ProgramBuilder) -> Result<(f32, bool)> {
        let (kernels, report) = scale_float::Kernels::build_with(builder, &self.context)?;
        self.assert_all_checked(&kernels)?;
        let x = self.buffer(&[1.0])?;
        let line = scale_float::Line { slope: 3.0, offset: 4.0 };
        // SAFETY: the count is the buffer's length.
        unsafe {
            self.queue.launch(&kernels.scale, scale_float::ScaleArgs { x: &x, line, count: 1 }, 1)
        }?;
        Ok((self.queue.read_all(&x)?[0], report.is_cache_hit))
    }
}

/// With the constants of the included files.
const SCALED: f32 = (3.0 + 4.0 + 100.0 + 1000.0) * 2.0;

#[test]
fn two_programs_share_a_struct() -> Result<()> {
    use example_kernel_types::structs_again::{Kernels, ReadGapsArgs};
    let setup = Setup::new()?;
    let kernels = Kernels::build(&setup.context)?;
    setup.assert_all_checked(&kernels)?;
    let by_value = structs::Gaps { id: 9, type_: 5, ..Default::default() };
    let (input, out) = (setup.second(by_value)?, setup.buffer(&[0; 6])?);
    let arguments = ReadGapsArgs { in_: &input, by_value, out: &out };
    // SAFETY: the one work-item reads the second struct, and writes six numbers.
    unsafe { setup.queue.launch(&kernels.read_gaps, arguments, 1) }?;
    assert_eq!(setup.queue.read_all(&out)?, [0, 0, 0, 9, 5, 5]);
    Ok(())
}

#[test]
fn structs_have_the_compiler_s_layout() -> Result<()> {
    use structs::*;
    let setup = Setup::new()?;
    let queue = &setup.queue;
    let (kernels, report) = Kernels::build_with(Program::builder(), &setup.context)?;
    assert_eq!(report.to_string(), "");
    setup.assert_all_checked(&kernels)?;
    // After a failed check, the runtime would have built the program again without them.
    assert!(kernels.read_gaps.program()?.source()?.contains("cl_runtime_checks"));
    let out = &setup.buffer(&[0; 6])?;

    let at = Float3::new([0.0, 0.0, 2.0]);
    let gaps = Gaps { tag: -1, at, count: 3, id: 4 << 32, type_: 5, ..Default::default() };
    let by_value = Gaps { type_: 6, ..gaps };
    // SAFETY: each kernel reads the second element of its inputs, and writes at most six numbers.
    unsafe {
        queue.launch(
            &kernels.read_gaps,
            ReadGapsArgs { in_: &setup.second(gaps)?, by_value, out },
            1,
        )
    }?;
    assert_eq!(queue.read_all(out)?, [-1, 2, 3, 4 << 32, 5, 6]);
    assert_eq!(gaps, Gaps { _rust_padding0: [1; 15], ..gaps });
    assert_ne!(gaps, by_value);

    let mut value = nested { d: 9, gaps: [Gaps::default(), gaps], ..Default::default() };
    value.rows[1][2] = 7;
    value.inner.b = 8;
    value.many[39] = 10;
    // SAFETY: as above.
    unsafe {
        queue.launch(&kernels.read_nested, ReadNestedArgs { in_: &setup.second(value)?, out }, 1)
    }?;
    assert_eq!(queue.read_all(out)?[..5], [7, 8, 9, 4 << 32, 10]);

    let mut both = Both::default();
    both.set_b(14);
    let mut mixed = AlignedInPacked::default();
    mixed.set_b(Aligned { a: 15, ..Default::default() });
    let arguments = ReadAttributesArgs {
        packed: &setup.second(Packed { a: 0, b: 11, c: Int2::new([0, 12]) })?,
        aligned: &setup.second(Aligned { b: 13, ..Default::default() })?,
        both: &setup.second(both)?,
        mixed: &setup.second(mixed)?,
        four: &setup.second(Four { x: [0, 0, 0, 16] })?,
        out,
    };
    // SAFETY: as above.
    unsafe { queue.launch(&kernels.read_attributes, arguments, 1) }?;
    assert_eq!(queue.read_all(out)?, [11, 12, 13, 14, 15, 16]);
    Ok(())
}

#[test]
fn unions_enums_and_rust_s_own_names_work() -> Result<()> {
    use structs::{Bits, ChangeUnionsArgs, Kernels, Kernels_, Kind, MatchArgs, Tagged, step};
    let setup = Setup::new()?;
    let queue = &setup.queue;
    let kernels = Kernels::build(&setup.context)?;

    let mut bits = Bits::default();
    bits.set_value(1.5);
    let mut tagged = Tagged { kind: Kind::kindPair, count: 0 };
    tagged.set_low(1);
    tagged.set_high(2);
    let bits = &setup.second(bits)?;
    let tagged = &setup.second(tagged)?;
    // SAFETY: the kernel changes the second element of each buffer.
    unsafe {
        queue.launch(
            &kernels.change_unions,
            ChangeUnionsArgs { bits, tagged, step_size: step::STEP_LARGE },
            1,
        )
    }?;
    assert_eq!(queue.read_all(bits)?[1].bits(), 3.0_f32.to_bits());
    let tagged = queue.read_all(tagged)?[1];
    assert_eq!((tagged.low(), tagged.high(), Kind::KIND_NONE.value), (1, 12, -1));

    let result = &setup.buffer(&[structs::Result::default()])?;
    // SAFETY: the kernel writes one element.
    unsafe {
        queue.launch(
            &kernels.match_,
            MatchArgs { ref_: result, in_: Kernels_ { n: 1, n_2: 2 }, impl_: 300 },
            1,
        )
    }?;
    let result = queue.read_all(result)?[0];
    assert_eq!((result.self_, result.self_2, result.fn_), (1, 2, 300));
    Ok(())
}

#[test]
fn vectors_pointers_and_local_memory_arrive() -> Result<()> {
    use arguments::*;
    let setup = Setup::new()?;
    let queue = &setup.queue;
    let kernels = Kernels::build(&setup.context)?;
    setup.assert_all_checked(&kernels)?;

    let longs = &setup.buffer(&[Long2::splat(0); 2])?;
    let floats = &setup.buffer(&[Float3::splat(0.0); 2])?;
    let numbers = &setup.buffer(&[1, 2, 3, 4])?;
    let out = &setup.buffer(&[0; 5])?;
    let any = setup.second(1_i32)?;
    let pointers = PointersArgs {
        any: any.as_ref(),
        rows: &setup.second([0, 0, 0, 0, 2])?,
        flags: &setup.buffer(&[0, 0, 1, 0])?,
        aliased: &setup.second(4.0)?,
        array: &setup.second(4)?,
        out,
    };
    let reverse = ReverseArgs { x: numbers, copy: Local::new(4), untyped: Local::new(16) };
    // SAFETY: each buffer has the elements that its kernel uses.
    unsafe {
        queue.launch(&kernels.nothing, NothingArgs {}, 1)?;
        queue.launch(
            &kernels.fill_long2,
            FillLong2Args { out: longs, value: [1, -1 << 40].into() },
            2,
        )?;
        queue.launch(
            &kernels.fill_float3,
            FillFloat3Args { out: floats, value: [1.0, 2.0, 3.0].into() },
            2,
        )?;
        queue.launch(&kernels.pointers, pointers, 1)?;
        queue.launch(&kernels.reverse, reverse, WorkSize::new([4]).local([4]))?;
    }
    assert_eq!(*queue.read_all(longs)?[1], [1, -1 << 40]);
    assert_eq!(*queue.read_all(floats)?[1], [1.0, 2.0, 3.0]);
    assert_eq!(queue.read_all(out)?, [1, 2, 1, 4, 5]);
    assert_eq!(queue.read_all(numbers)?, [40, 30, 20, 10]);
    Ok(())
}

#[test]
fn includes_are_inside_and_macros_at_run_time_replace_the_generator_s() -> Result<()> {
    let setup = Setup::new()?;
    assert_eq!(setup.scale(Program::builder())?.0, SCALED);
    assert_eq!(setup.scale(Program::builder().define("NEGATE", 1))?.0, -SCALED);
    assert_eq!(setup.scale(Program::builder().options("-D NEGATE -D COUNT=int"))?.0, -SCALED);
    Ok(())
}

#[test]
fn a_macro_that_changes_a_signature_is_an_error() -> Result<()> {
    let setup = Setup::new()?;
    for (name, value, cause) in
        [("REAL", "int", "real"), ("SWAP", "1", "Line"), ("COUNT", "float", "scale")]
    {
        let builder = Program::builder().define(name, value).argument_info(false);
        let error = scale_float::Kernels::build_with(builder, &setup.context).expect_err(name);
        assert!(error.to_string().contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn a_macro_that_changes_an_enum_a_union_or_a_field_s_name_is_an_error() -> Result<()> {
    let setup = Setup::new()?;
    for (name, value, cause) in
        [("LARGE", "20", "STEP_LARGE == 10"), ("FLOATING", "int", "value"), ("RENAME", "1", "'d'")]
    {
        let builder = Program::builder().define(name, value);
        let error = structs::Kernels::build_with(builder, &setup.context).expect_err(name);
        assert!(error.to_string().contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn halves_images_and_samplers_arrive() -> Result<()> {
    let setup = Setup::new()?;
    let Setup { device, context, queue } = &setup;
    if device.platform()?.name()? == "Clover" {
        return skip("Clover's compiler aborts");
    }
    let kernels = halves::Kernels::build(context)?;
    setup.assert_all_checked(&kernels)?;
    let out = &setup.buffer(&[0.0])?;
    let arguments = halves::WidenArgs { in_: &setup.second(Half::from_f32(0.5))?, out };
    // SAFETY: the kernel reads the second element, and writes the first.
    unsafe { queue.launch(&kernels.widen, arguments, 1) }?;
    assert_eq!(queue.read_all(out)?, [0.5]);

    let kernels = images::Kernels::build(context)?;
    setup.assert_all_checked(&kernels)?;
    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnsignedInt8 };
    let shape = ImageShape::Plane(3, 1);
    let in_ = &Image::from_slice(context, MemFlags::READ_ONLY, format, shape, &[1_u32, 2, 3])?;
    let out = &Image::new(context, MemFlags::READ_WRITE, format, shape)?;
    let sampler = &Sampler::new(context, false, AddressingMode::ClampToEdge, FilterMode::Nearest)?;
    // SAFETY: each work-item writes its own pixel, and the sampler clamps.
    unsafe { queue.launch(&kernels.shift, images::ShiftArgs { in_, sampler, out }, 3) }?;
    assert_eq!(queue.read_image_all::<u32>(out)?, [2, 3, 3]);
    Ok(())
}

#[test]
fn pipes_and_atomics_arrive() -> Result<()> {
    use pipes::{ConsumeArgs, Kernels, Packet, ProduceArgs};
    let setup = Setup::new()?;
    let Some(pipe) = if_supported(Pipe::new(&setup.context, size_of::<Packet>() as u32, 8))? else {
        return skip_for(pipes_are_arguments_on_the_mock, "the device has no pipes");
    };
    let kernels = Kernels::build(&setup.context)?;
    let sum = &setup.buffer(&[0.0])?;
    // SAFETY: each buffer has the one element that its kernel uses.
    unsafe {
        setup.queue.launch(
            &kernels.produce,
            ProduceArgs { out: &pipe, count: &setup.buffer(&[0])? },
            4,
        )?;
        setup.queue.launch(&kernels.consume, ConsumeArgs { in_: &pipe, sum }, 1)?;
    }
    // The mock has no compiler, and runs no kernel.
    if !is_mock() {
        setup.assert_all_checked(&kernels)?;
        assert_eq!(setup.queue.read_all(sum)?, [8.0]);
    }
    Ok(())
}

#[test]
fn pipes_are_arguments_on_the_mock() -> Result<(), cl_mock::Error> {
    cl_mock::Script::shipped("intel-cpu")?.run(|| {
        pipes_and_atomics_arrive().unwrap();
        let launches = cl_mock::usage().unwrap().launches;
        let kernels = Vec::from_iter(launches.iter().map(|launch| &launch.kernel));
        assert_eq!(kernels, ["produce", "consume"]);
    })
}

#[test]
fn a_cached_build_keeps_its_checks() -> Result<()> {
    let setup = Setup::new()?;
    let folder = tempfile::tempdir().unwrap();
    // SAFETY: only this test knows the folder.
    let cache = unsafe { Cache::new(folder.path()) };
    let build = || structs::Kernels::build_with(Program::builder().cache(&cache), &setup.context);
    assert!(!build()?.1.is_cache_hit);
    let (kernels, report) = build()?;
    assert!(report.is_cache_hit);
    setup.assert_all_checked(&kernels)
}

#[test]
fn one_file_makes_a_module_for_double_too() -> Result<()> {
    use scale_double::{Kernels, Line, ScaleArgs};
    let setup = Setup::new()?;
    let kernels = Kernels::build(&setup.context);
    if setup.device.preferred_vector_width_double()? == 0 {
        assert!(kernels.is_err());
        return skip("the device has no doubles");
    }
    let x = setup.buffer(&[1.0 + 1e-10])?;
    let line = Line { slope: 1.0, offset: -1101.0 };
    // SAFETY: the count is the buffer's length.
    unsafe { setup.queue.launch(&kernels?.scale, ScaleArgs { x: &x, line, count: 1 }, 1) }?;
    assert!((setup.queue.read_all(&x)?[0] - 2e-10).abs() < 1e-12);
    Ok(())
}
