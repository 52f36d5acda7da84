//! Typed kernels, and the data that they take. `scripts/drivers` runs this on each driver.

mod common;

use cl_runtime::command::WorkSize;
use cl_runtime::data::*;
use cl_runtime::prelude::*;
use cl_runtime::typed::{Local, ReadOnly, Signature, WriteOnly};
use cl_runtime::*;
use common::{Rig, if_supported, refused, skip};

const SOURCE: &str = r#"
typedef float real;
typedef struct { float3 position; uchar4 color; int id; float2 size; } particle;

kernel void saxpy(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] += x ? a * x[i] : a;
}
kernel void reverse(global unsigned int *x, local uint *scratch) {
    size_t i = get_local_id(0);
    scratch[i] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}
kernel void ids(global uint2 *x) {
    size_t i = get_global_id(0), j = get_global_id(1);
    x[(j - get_global_offset(1)) * get_global_size(0) + i - get_global_offset(0)] = (uint2)(i, j);
}
kernel void step_all(global particle *all, float3 by, real scale) {
    global particle *one = all + get_global_id(0);
    one->position += by * scale;
    one->id += one->color.w + one->size.y;
}
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pairs(constant int *x) {}
"#;

type Saxpy = (Option<Buffer<f32>>, Buffer<f32>, f32);

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
struct Particle {
    position: Float3,
    color: Uchar4,
    id: i32,
    size: Float2,
}

#[test]
fn a_launch_is_one_expression() -> Result<()> {
    let rig = Rig::new();
    let (queue, program) = (&rig.queue, rig.build(SOURCE));
    let (x, y) = (rig.buffer(&[1.0, 2.0]), rig.buffer(&[10.0, 20.0]));
    let saxpy = program.typed_kernel::<Saxpy>("saxpy")?;
    assert_eq!(saxpy.unchecked().len(), if rig.is_before([1, 2]) { 3 } else { 0 });
    // SAFETY: each work-item has an element of both buffers.
    unsafe {
        let first = queue.launch(&saxpy, (Some(&x), &y, 3.0), 2)?;
        rig.another_queue().after([&first]).launch(&saxpy, (None, &y, 0.5), 2)?.wait()?;
        queue.launch(&saxpy.clone(), (None, &y, 0.5), 1)?;
    }
    assert_eq!(queue.read_all(&y)?, [14.0, 26.5]);

    let (reverse, x) =
        (program.typed_kernel::<(Buffer<u32>, Local<u32>)>("reverse")?, rig.buffer(&[1, 2, 3, 4]));
    // SAFETY: each work-item has an element of both kinds of memory.
    unsafe { queue.launch(&reverse, (&x, Local::new(2)), WorkSize::new([4]).local([2])) }?;
    assert_eq!(queue.read_all(&x)?, [2, 1, 4, 3]);

    let (ids, x) = (program.typed_kernel::<(Buffer<[u32; 2]>,)>("ids")?, rig.buffer(&[[0; 2]; 4]));
    // SAFETY: each work-item has an element.
    unsafe { queue.launch(&ids, (&x,), WorkSize::new([2, 2]).offset([5, 7])) }?;
    assert_eq!(queue.read_all(&x)?, [[5, 7], [6, 7], [5, 8], [6, 8]]);
    Ok(())
}

#[test]
fn structs_and_vectors_have_the_layout_of_the_kernel() -> Result<()> {
    let rig = Rig::new();
    let step = rig.build(SOURCE).typed_kernel::<(Buffer<Particle>, Float3, f32)>("step_all")?;
    assert_eq!(step.unchecked().len(), if rig.is_before([1, 2]) { 3 } else { 0 });
    let particle = Particle {
        position: Float3::splat(1.0),
        color: [1, 2, 3, 4].into(),
        id: 10,
        size: [0.0, 100.0].into(),
    };
    let (all, by) = (rig.buffer(&[particle; 2]), Float3::new([1.0, 2.0, 3.0]));
    // SAFETY: each work-item has an element.
    unsafe { rig.queue.launch(&step, (&all, by, 2.0), 2) }?;
    let position = particle.position + by * Float3::splat(2.0);
    assert_eq!(rig.queue.read_all(&all)?, [Particle { position, id: 114, ..particle }; 2]);
    Ok(())
}

#[test]
fn every_vector_has_the_size_of_the_compiler() -> Result<()> {
    macro_rules! sizes {
        ($($scalar:ty),*) => {
            [$(sizes!($scalar: 2 3 4 8 16)),*].concat()
        };
        ($scalar:ty: $($lanes:literal)*) => {
            [$((Vector::<$scalar, $lanes>::OPENCL_TYPE, size_of::<Vector<$scalar, $lanes>>(), align_of::<Vector<$scalar, $lanes>>())),*]
        };
    }
    let rig = Rig::new();
    let (mut body, mut expected) = (String::new(), Vec::new());
    for (name, size, alignment) in sizes!(i8, u8, i16, u16, i32, u32, i64, u64, f32) {
        let OpenClType::Numbers(scalar, lanes) = name else { panic!("{name:?} is no vector") };
        body += &format!("*x++ = sizeof({scalar}{lanes}); *x++ = __alignof__({scalar}{lanes});");
        expected.extend([size as u32, alignment as u32]);
    }
    let program = rig.build(&format!("kernel void sizes(global uint *x) {{ {body} }}"));
    let found = rig.buffer(&vec![0; expected.len()]);
    // SAFETY: one work-item fills the buffer.
    unsafe { rig.queue.launch(&program.typed_kernel::<(Buffer<u32>,)>("sizes")?, (&found,), 1) }?;
    assert_eq!(rig.queue.read_all(&found)?, expected);
    assert_eq!((size_of::<Double3>(), align_of::<Double16>()), (32, 128));
    Ok(())
}

#[cfg(all(feature = "half", feature = "bytemuck"))]
#[test]
fn halves_and_bytemuck_types_reach_a_kernel() -> Result<()> {
    let rig = Rig::new();
    if rig.is("Clover") {
        return skip("Clover's compiler aborts");
    }
    let program = rig.build(
        "kernel void widen(global const half *x, global float *y) { *y = vload_half(1, x); }",
    );
    let widen = program.typed_kernel::<(Buffer<Half>, Buffer<Pod<f32>>)>("widen")?;
    let (x, y) = (rig.buffer(&[0.0, 1.5].map(Half::from_f32)), rig.buffer(Pod::slice(&[0.0])));
    // SAFETY: one work-item stays inside both buffers.
    unsafe { rig.queue.launch(&widen, (&x, &y), 1) }?;
    assert_eq!((rig.queue.read_all(&y)?, size_of::<Half3>()), (vec![Pod(1.5)], 8));
    Ok(())
}

#[test]
fn a_wrong_signature_names_both_types() -> Result<()> {
    #[track_caller]
    fn differs<S: Signature>(program: &Program, name: &str, text: &str) {
        refused(program.typed_kernel::<S>(name), text);
    }
    type Floats = Buffer<f32>;
    let rig = Rig::new();
    let program = &rig.build(SOURCE);
    differs::<(Floats, Floats)>(
        program,
        "saxpy",
        "kernel `saxpy`: it has 3 arguments, but the signature has 2",
    );
    if rig.is_before([1, 2]) {
        return skip("OpenCL 1.1 has no argument info");
    }
    differs::<(Floats, Floats, i32)>(
        program,
        "saxpy",
        "argument 2 (`a`) is `float`, but the signature has `i32`",
    );
    differs::<(Floats, Floats, f64)>(program, "saxpy", "`f64`");
    differs::<(Floats, Floats, Floats)>(program, "saxpy", "argument 2");
    differs::<(Floats, u64, f32)>(
        program,
        "saxpy",
        "is `global float*`, but the signature has `u64`",
    );
    differs::<(Buffer<Float4>, Floats, f32)>(program, "saxpy", "is `global const float*`, but");
    differs::<(Image, Floats, f32)>(program, "saxpy", "argument 0");
    differs::<(Floats, ReadOnly<Floats>, f32)>(program, "saxpy", "`ReadOnly<Buffer<f32>>`");
    differs::<(WriteOnly<Floats>, Floats, f32)>(program, "saxpy", "argument 0");
    differs::<(Buffer<u32>, Buffer<u32>)>(program, "reverse", "is `local uint*`");
    differs::<(Local<u32>, Local<u32>)>(program, "reverse", "is `global uint*`");
    differs::<(Buffer<Particle>, [f32; 3], f32)>(program, "step_all", "is `float3`");
    program.typed_kernel::<(ReadOnly<Floats>, WriteOnly<Floats>, f32)>("saxpy")?;
    program.typed_kernel::<(ReadOnly<Buffer<i32>>,)>("pairs").map(drop)
}

#[test]
fn without_argument_info_the_count_is_still_checked() -> Result<()> {
    let rig = Rig::new();
    let (program, _) =
        Program::builder().source("a.cl", SOURCE).argument_info(false).build(&rig.context)?;
    assert!(
        !program.build_info(&rig.device)?.build_options()?.contains("-cl-kernel-arg-info")
            || rig.is("Intel")
    );
    refused(program.typed_kernel::<()>("saxpy"), "it has 3 arguments");
    let saxpy = program.typed_kernel::<Saxpy>("saxpy")?;
    let has_info = saxpy.arg(0).is_ok_and(|argument| argument.type_name().is_ok());
    assert_eq!(
        saxpy.unchecked().iter().filter(|one| one.declared.is_none()).count(),
        if has_info { 0 } else { 3 }
    );
    Ok(())
}

#[test]
fn images_and_samplers_are_arguments() -> Result<()> {
    let rig = Rig::new();
    if rig.is("Clover") {
        return skip("Clover's compiler aborts");
    }
    let program = rig.build(
        "kernel void shift(read_only image2d_t from, sampler_t by, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(to, at, read_imagef(from, by, at + (int2)(1, 0)));
        }",
    );
    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    let pixels = [1.0, 2.0].map(Float4::splat);
    let image = |flags, shape| Image::from_slice(&rig.context, flags, format, shape, &pixels);
    let (from, to) = (
        image(MemFlags::READ_ONLY, ImageShape::Plane(2, 1))?,
        image(MemFlags::WRITE_ONLY, ImageShape::Plane(2, 1))?,
    );
    let by = Sampler::new(&rig.context, false, AddressingMode::ClampToEdge, FilterMode::Nearest)?;
    let shift = program.typed_kernel::<(ReadOnly<Image>, Sampler, WriteOnly<Image>)>("shift")?;
    // SAFETY: each work-item writes one pixel, and the sampler clamps.
    let launch = |from, to| unsafe { rig.queue.launch(&shift, (from, &by, to), 2) };
    launch(&from, &to)?;
    assert_eq!(
        rig.queue.read_image_async(&to, to.region()?, pixels.to_vec())?.wait()?,
        [pixels[1]; 2]
    );
    if let Some(line) = &if_supported(image(MemFlags::READ_ONLY, ImageShape::Line(2)))? {
        assert_eq!(shift.unchecked(), []);
        refused(
            launch(line, &to),
            "is `read_only image2d_t`, but it is given a CL_MEM_OBJECT_IMAGE1D",
        );
        refused(launch(&to, &to), "it is given a CL_MEM_WRITE_ONLY");
        refused(program.typed_kernel::<(WriteOnly<Image>, Sampler, Image)>("shift"), "argument 0");
        refused(program.typed_kernel::<(Image, u64, Image)>("shift"), "is `sampler_t`");
    }
    Ok(())
}

#[test]
fn newer_kernel_functions_work_or_say_what_they_need() -> Result<()> {
    let rig = Rig::new();
    let saxpy = rig.build(SOURCE).kernel("saxpy")?;
    let (x, y) = (rig.buffer(&[1.0_f32; 64]), rig.buffer(&[0.0_f32; 64]));
    // SAFETY: each work-item has an element, and the buffers outlive both kernels.
    let copy = unsafe {
        saxpy.set_arg(0, &x)?;
        saxpy.set_arg(1, &y)?;
        saxpy.set_arg(2, &1.0_f32)?;
        rig.queue.launch(&saxpy, (), 64)?;
        if_supported(saxpy.duplicate())?.map(|copy| rig.queue.launch(&copy, (), 64)).transpose()?
    };
    assert_eq!(copy.is_none(), rig.is_before([2, 1]));
    assert_eq!(rig.queue.read_all(&y)?, [if copy.is_some() { 2.0 } else { 1.0 }; 64]);
    if let Some([local]) = if_supported(saxpy.suggested_local_size(&rig.queue, 64))? {
        assert_eq!(64 % local, 0);
    } else {
        assert!(rig.is_before([3, 1]));
    }
    Ok(())
}

#[test]
fn threads_launch_one_kernel_with_their_own_arguments() -> Result<()> {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let rig = Rig::new();
    let saxpy = shared(rig.build(SOURCE).typed_kernel::<Saxpy>("saxpy")?);
    let work = |number: u8| {
        let queue = if number.is_multiple_of(2) { rig.queue.clone() } else { rig.another_queue() };
        let y = rig.buffer(&[0.0]);
        for _ in 0..300 {
            // SAFETY: the one work-item has an element.
            unsafe { queue.launch(&saxpy, (None, &y, f32::from(number)), 1) }.unwrap();
        }
        assert_eq!(queue.read_all(&y).unwrap(), [300.0 * f32::from(number)]);
    };
    std::thread::scope(|scope| (1..=4).for_each(|number| _ = scope.spawn(move || work(number))));
    Ok(())
}

#[test]
fn a_cover_reaches_every_item_in_groups_that_the_kernel_allows() -> Result<()> {
    let rig = Rig::new();
    let source = "kernel void mark(global uint *x, uint4 n, global uint *group) {
        uint i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
        if (i < n.x && j < n.y && k < n.z) x[(k * n.y + j) * n.x + i] += 1;
        if (i + j + k == 0) *group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    }";
    let mark = rig.build(source).typed_kernel::<(Buffer<u32>, [u32; 4], Buffer<u32>)>("mark")?;
    fn group_for<const N: usize>(
        rig: &Rig,
        mark: &typed::TypedKernel<(Buffer<u32>, [u32; 4], Buffer<u32>)>,
        extent: [usize; N],
    ) -> Result<u32> {
        let ends = std::array::from_fn(|axis| extent.get(axis).map_or(1, |end| *end as u32));
        let (x, group) = (rig.buffer(&vec![0; extent.iter().product()]), rig.buffer(&[0]));
        // SAFETY: the work-items past the extent touch nothing.
        unsafe { rig.queue.launch(mark, (&x, ends, &group), mark.cover(&rig.queue, extent)?) }?;
        assert!(rig.queue.read_all(&x)?.iter().all(|count| *count == 1));
        Ok(rig.queue.read_all(&group)?[0])
    }
    // These sizes are prime, so a driver left to itself would make groups of 1.
    assert!(group_for(&rig, &mark, [10_007])? >= 32);
    assert!(group_for(&rig, &mark, [101, 103])? >= 32);
    assert!(group_for(&rig, &mark, [1, 103, 101])? >= 32);
    assert_eq!((group_for(&rig, &mark, [1])?, group_for(&rig, &mark, [0, 5])?), (1, 0));

    let pairs = rig.build(SOURCE).kernel("pairs")?;
    // Clover does not tell the size that a kernel requires.
    if pairs.work_group(&rig.device)?.compile_work_group_size()? != [0; 3] {
        assert_eq!(pairs.cover(&rig.queue, 5)?, WorkSize::new([6]).local([2]));
    }
    let given = WorkSize::new([5]).local([4]).offset([3]);
    assert_eq!(mark.cover(&rig.queue, given)?, WorkSize::new([8]).local([4]).offset([3]));
    refused(mark.cover(&rig.queue, usize::MAX), "kernel `mark`");
    Ok(())
}
