//! The arguments that only the driver's compiler can judge, named arguments and sets of kernels.
//! `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use cl_runtime::data::{Float3, Float4};
use cl_runtime::typed::{KernelSet, Local, ReadOnly, Signature, TypedKernel, WriteOnly};
use cl_runtime::*;
use common::{Rig, if_supported, refused, skip};

const NO_ARGUMENT_INFO: &str = "OpenCL 1.1 has no argument info";

const SOURCE: &str = r#"
typedef float real;
typedef float4 quad;
typedef global real *reals;
typedef enum { OFF, ON } power;
enum sign { BELOW = -1, ABOVE = 1 };
typedef struct { float3 at; float mass; } Body;
struct params { int steps; float dt; };
typedef struct { uchar kind; struct params runs[2]; power state; float grid[2][2]; } Plan;
typedef union { int whole; float part; } Either;
typedef struct __attribute__((packed)) { uchar tag; uint load; } Packet;

kernel void scale(global real *x, real by) { x[get_global_id(0)] *= by; }
kernel void bodies(global Body *all) { all[1].mass = all[0].at.z; }
kernel void run(struct params params, global float *out) { *out = params.steps * params.dt; }
kernel void plan(global const Plan *plan, global float *out) { *out = plan->runs[1].dt + plan->grid[1][0] + plan->state; }
kernel void flags(global bool *flags) { flags[get_global_id(0)] = true; }
kernel void sizes(global size_t *sizes) { sizes[1] = 7; }
kernel void pick(global const uchar (*tiles)[5], global int *out) { *out = tiles[1][2]; }
kernel void modes(power power, enum sign sign) {}
kernel void quads(global quad *x, local real *scratch, reals hidden) {}
kernel void odd(global Either *either, global Packet *packet) {}
kernel void bytes(global void *any, global const char *text, global float *out) {
    *out = ((global const float *)text)[1] + (any ? *(global int *)any : 0);
}
kernel void copy(global const int *from, global int *to) { *to = *from; }
// NVIDIA builds no program with argument info that has such a kernel.
kernel void idle(void) {}
"#;

macro_rules! plain {
    ($($(#[$repr:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Copy, Default, Plain)]
        #[repr(C)]
        $(#[$repr])*
        struct $name { $($(#[$attribute])* $field: $type),* }
    )*};
}

plain! {
    Body { at: Float3, mass: f32, _padding: [f32; 3] }
    BodyWithGap { at: Float3, mass: f32, unused: [f32; 3] }
    ShortBody { at: [f32; 3], mass: f32 }
    LooseBody { at: [f32; 4], mass: f32, _padding: [f32; 3] }
    Params { steps: i32, dt: f32 }
    Swapped { dt: f32, steps: i32 }
    Retyped { steps: f32, dt: f32 }
    Foreign { first: i32, second: f32 }
    HalfForeign { steps: i32, second: f32 }
    Renamed { #[cl(name = "steps")] count: i32, dt: f32 }
    LongForeign { first: i32, second: f32, third: f32 }
    Plan { kind: u8, _padding: [u8; 3], runs: [Params; 2], state: i32, grid: [f32; 4] }
    WrongPlan { kind: u8, _padding: [u8; 3], runs: [Swapped; 2], state: u32, grid: [[f32; 2]; 2] }
    Either { whole: i32 }
    #[repr(packed)] Packet { tag: u8, load: u32 }
}

type Floats = Buffer<f32>;

/// `None` on a driver without argument info.
fn built() -> Option<(Rig, Program)> {
    let rig = Rig::new();
    let program = rig.build(SOURCE);
    if rig.is_before([1, 2]) {
        assert_eq!(program.typed_kernel::<(Floats, f32)>("scale").unwrap().unchecked().len(), 2);
        return None;
    }
    Some((rig, program))
}

#[track_caller]
fn checked<S: Signature>(program: &Program, name: &str) -> TypedKernel<S> {
    let kernel = program.typed_kernel(name).unwrap();
    assert_eq!(kernel.unchecked(), []);
    kernel
}

#[track_caller]
fn differs<S: Signature>(program: &Program, name: &str, text: &str) {
    refused(program.typed_kernel::<S>(name), text);
}

#[track_caller]
fn is_partly_checked<S: Signature>(program: &Program, name: &str) {
    let kernel = program.typed_kernel::<S>(name).unwrap();
    assert!(
        matches!(kernel.unchecked(), [only] if only.is_partly_checked),
        "{:?}",
        kernel.unchecked()
    );
}

#[test]
fn the_compiler_sees_through_typedefs() -> Result<()> {
    let Some((rig, program)) = &built() else { return skip(NO_ARGUMENT_INFO) };
    let x = rig.buffer(&[2.0_f32]);
    // SAFETY: one work-item touches the one element.
    unsafe { rig.queue.launch(&checked::<(Floats, f32)>(program, "scale"), (&x, 7.0), 1) }?;
    assert_eq!(rig.queue.read_all(&x)?, [14.0]);
    differs::<(Floats, i32)>(
        program,
        "scale",
        "argument 1 (`by`) is `real`, but the signature has `i32`. The kernel has `float` of 4 bytes. Rust has `int` of 4 bytes",
    );
    differs::<(Buffer<f64>, f32)>(program, "scale", "argument 0");

    checked::<(Buffer<Float4>, Local<f32>, Floats)>(program, "quads");
    checked::<(Buffer<[f32; 4]>, Local<[f32; 3]>, Floats)>(program, "quads");
    differs::<(Floats, Local<f32>, Floats)>(
        program,
        "quads",
        "The kernel has `float4` of 16 bytes",
    );
    differs::<(Buffer<Float4>, Local<f32>, Buffer<i32>)>(program, "quads", "argument 2");

    checked::<(i32, u32)>(program, "modes");
    checked::<(u32, i32)>(program, "modes");
    differs::<(f32, i32)>(program, "modes", "The kernel has `enum` of 4 bytes");
    differs::<(u32, u8)>(program, "modes", "argument 1");
    Ok(())
}

#[test]
fn bool_size_t_and_arrays_have_the_device_s_sizes() -> Result<()> {
    let Some((rig, program)) = &built() else { return skip(NO_ARGUMENT_INFO) };
    differs::<(Buffer<u32>,)>(program, "flags", "The kernel has `bool` of 1 byte");
    assert_eq!(rig.device.address_bits()?, 64);
    differs::<(Buffer<u32>,)>(program, "sizes", "The kernel has `ulong` of 8 bytes");
    differs::<(Buffer<f64>, Buffer<i32>)>(program, "pick", "The kernel has `uchar[5]` of 5 bytes");
    differs::<(Buffer<[u8; 4]>, Buffer<i32>)>(program, "pick", "is `global const uchar[5]*`");
    checked::<(Buffer<u8>, Buffer<i32>)>(program, "pick");

    let (flags, sizes, out) = (rig.buffer(&[0; 4]), rig.buffer(&[0; 2]), rig.buffer(&[0]));
    let tiles = rig.buffer(&[[1, 2, 3, 4, 5], [6, 7, 8, 9, 10]]);
    // SAFETY: each buffer has the elements that its kernel touches.
    unsafe {
        rig.queue.launch(&checked::<(Buffer<u8>,)>(program, "flags"), (&flags,), 4)?;
        rig.queue.launch(&checked::<(Buffer<u64>,)>(program, "sizes"), (&sizes,), 1)?;
        let pick = checked::<(Buffer<[u8; 5]>, Buffer<i32>)>(program, "pick");
        rig.queue.launch(&pick, (&tiles, &out), 1)?;
    }
    assert_eq!(rig.queue.read_all(&flags)?, [1; 4]);
    assert_eq!(rig.queue.read_all(&sizes)?, [0, 7]);
    assert_eq!(rig.queue.read_all(&out)?, [8]);
    Ok(())
}

#[test]
fn a_struct_that_differs_shows_both_layouts() {
    let Some((_, program)) = &built() else { return skip(NO_ARGUMENT_INFO).unwrap() };
    differs::<(Buffer<ShortBody>,)>(
        program,
        "bodies",
        "argument 0 (`all`) is `global Body*`, but the signature has `Buffer<ShortBody>`, whose field `at` differs. \
        The kernel has `{ at: float3 @ 0, mass: float @ 16 }` of 32 bytes, aligned to 16. \
        Rust has `{ at: float[3] @ 0, mass: float @ 12 }` of 16 bytes, aligned to 4",
    );
    differs::<(Buffer<LooseBody>,)>(program, "bodies", "of 32 bytes, aligned to 4");
    differs::<(Swapped, Floats)>(program, "run", "field `dt` differs");
    differs::<(Retyped, Floats)>(program, "run", "field `steps` differs");
    differs::<(LongForeign, Floats)>(program, "run", "The kernel has 8 bytes, aligned to 4");
    differs::<(f64, Floats)>(program, "run", "is `struct params`, but the signature has `f64`");
    differs::<(Buffer<WrongPlan>, Floats)>(program, "plan", "field `runs.dt` differs");
    differs::<(Buffer<Params>, f32)>(program, "scale", "argument 0");
}

#[test]
fn a_struct_that_fits_arrives_whole() -> Result<()> {
    let Some((rig, program)) = &built() else { return skip(NO_ARGUMENT_INFO) };
    checked::<(Buffer<BodyWithGap>,)>(program, "bodies");
    checked::<(Renamed, Floats)>(program, "run");
    checked::<(Buffer<Either>, Buffer<Packet>)>(program, "odd");
    is_partly_checked::<(Foreign, Floats)>(program, "run");
    is_partly_checked::<(HalfForeign, Floats)>(program, "run");
    is_partly_checked::<([u32; 2], Floats)>(program, "run");

    let params = Params { steps: 3, dt: 0.5 };
    let plan = Plan { runs: [params; 2], state: 1, grid: [0.0, 0.0, 10.0, 0.0], ..Plan::default() };
    let bodies = rig.buffer(&[Body { at: Float3::new([1.0, 2.0, 3.0]), ..Body::default() }; 2]);
    let (plan, first, second) = (rig.buffer(&[plan]), rig.buffer(&[0.0]), rig.buffer(&[0.0]));
    // SAFETY: each buffer has the elements that its kernel touches.
    unsafe {
        rig.queue.launch(&checked::<(Buffer<Body>,)>(program, "bodies"), (&bodies,), 1)?;
        rig.queue.launch(&checked::<(Params, Floats)>(program, "run"), (params, &first), 1)?;
        rig.queue.launch(
            &checked::<(Buffer<Plan>, Floats)>(program, "plan"),
            (&plan, &second),
            1,
        )?;
    }
    assert_eq!(rig.queue.read_all(&bodies)?[1].mass, 3.0);
    assert_eq!((rig.queue.read_all(&first)?[0], rig.queue.read_all(&second)?[0]), (1.5, 11.5));
    Ok(())
}

#[test]
fn more_mistakes_than_a_compiler_reports_at_once_are_all_found() {
    macro_rules! many {
        ($($field:ident)*) => {{
            plain!(Many { $($field: i32,)* last: f32 });
            let names = [$(stringify!($field)),*].join(", ");
            let source = format!("int others(void) {{ int {names}; return 0; }} typedef struct {{ int all[30]; int last; }} Many;
                kernel void many(global Many *many) {{}}");
            differs::<(Buffer<Many>,)>(&Rig::new().build(&source), "many", "field `last` differs");
        }};
    }
    if built().is_some() {
        many!(a b c d e f g h i j k l m n o p q r s t u v w x y z aa ab ac ad);
    }
}

#[test]
fn atomics_and_pointers_in_fields_are_their_bits() -> Result<()> {
    plain!(Node { count: u32, limit: i32, next: u64 });
    let rig = Rig::new();
    let source =
        "typedef struct Node { atomic_uint count; int limit; global struct Node *next; } Node;
        kernel void walk(global Node *node, global atomic_int *total) {}";
    let Some(standard) = ["3.0", "2.0"]
        .into_iter()
        .find(|version| rig.device.version().unwrap().to_string().contains(version))
    else {
        return skip("the device has neither OpenCL 2.0 nor 3.0");
    };
    let builder =
        Program::builder().source("a.cl", source).options(&format!("-cl-std=CL{standard}"));
    let (program, _) = builder.build(&rig.context)?;
    // A compiler before Clang 7 cannot tell a pointer from a struct of its size.
    let walk = program.typed_kernel::<(Buffer<Node>, Buffer<i32>)>("walk")?;
    assert!(
        walk.unchecked()
            .iter()
            .all(|one| one.index == 0 && one.is_partly_checked && rig.is("NVIDIA"))
    );
    differs::<(Buffer<Node>, Floats)>(&program, "walk", "argument 1");
    Ok(())
}

#[test]
fn includes_macros_and_links_are_judged_as_they_were_built() -> Result<()> {
    if built().is_none() {
        return skip(NO_ARGUMENT_INFO);
    }
    let rig = Rig::new();
    let folder = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
    let header = folder.path().join("real.h");
    std::fs::write(&header, "\u{FEFF}typedef REAL real;\r\n").unwrap();
    let source = "#include \"real.h\"\nkernel void one(real a) {}\nkernel void two(global real *a) {} // no line end";
    let builder =
        Program::builder().source("a.cl", source).include_dir(folder.path()).options("-Werror");
    let (program, _) = builder.clone().define("REAL", "short").build(&rig.context)?;
    checked::<(i16,)>(&program, "one");
    differs::<(u16,)>(&program, "one", "The kernel has `short`");

    let (own, _) = builder.define("REAL", "int").compile(&rig.context)?;
    let other =
        Program::builder().source("b.cl", "typedef float real; kernel void three(real a) {}");
    let objects = Program::builder().object(&own).object(&other.compile(&rig.context)?.0);
    let (linked, _) = objects.build(&rig.context)?;
    // OpenCL promises no argument info after a link.
    if linked.kernel("one")?.arg(0)?.type_name().is_ok() {
        checked::<(i32,)>(&linked, "one");
        checked::<(f32,)>(&linked, "three");
        differs::<(f32,)>(&linked, "one", "argument 0");
    }

    std::fs::write(&header, "typedef float real;").unwrap();
    assert_eq!(program.typed_kernel::<(Buffer<i16>,)>("two")?.unchecked().len(), 1);
    Ok(())
}

#[test]
fn untyped_pointers_take_any_buffer() -> Result<()> {
    let rig = Rig::new();
    let program = rig.build(SOURCE);
    let bytes = program.typed_kernel::<(Option<Mem>, Mem, Floats)>("bytes")?;
    let (number, data, out) = (rig.buffer(&[3]), rig.buffer(&[1.0_f32, 2.5]), rig.buffer(&[0.0]));
    // SAFETY: the kernel reads one `int` and two floats, and writes one.
    let launch = |any| unsafe { rig.queue.launch(&bytes, (any, data.as_ref(), &out), 1) };
    launch(Some(number.as_ref()))?;
    assert_eq!(rig.queue.read_all(&out)?, [5.5]);
    launch(None)?;
    assert_eq!(rig.queue.read_all(&out)?, [2.5]);

    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    let image = Image::from_slice(
        &rig.context,
        MemFlags::READ_WRITE,
        format,
        ImageShape::Plane(1, 1),
        &[0.0_f32; 4],
    );
    if let Some(image) = &if_supported(image)? {
        refused(launch(Some(image.as_ref())), "it is given a CL_MEM_OBJECT_IMAGE2D");
    }
    if !rig.is_before([1, 2]) {
        assert_eq!(bytes.unchecked(), []);
        checked::<(Buffer<Body>, Buffer<i8>, Floats)>(&program, "bytes");
        differs::<(Mem, Floats, Floats)>(&program, "bytes", "is `global const char*`");
        differs::<(Mem, Mem, Mem)>(&program, "bytes", "is `global float*`");
    }
    Ok(())
}

#[test]
fn a_buffer_s_flags_must_allow_the_declared_access() -> Result<()> {
    type Ints = Buffer<i32>;
    let rig = Rig::new();
    let program = rig.build(SOURCE);
    let input = Buffer::from_slice(&rig.context, MemFlags::READ_ONLY, &[5])?;
    let output = Buffer::from_slice(&rig.context, MemFlags::WRITE_ONLY, &[0])?;
    let plain = program.typed_kernel::<(Ints, Ints)>("copy")?;
    let declared = program.typed_kernel::<(ReadOnly<Ints>, WriteOnly<Ints>)>("copy")?;
    // SAFETY: each buffer has one element.
    unsafe {
        rig.queue.launch(&declared, (&input, &output), 1)?;
        refused(rig.queue.launch(&declared, (&input, &input), 1), "it is given a CL_MEM_READ_ONLY");
        refused(
            rig.queue.launch(&declared, (&output, &output), 1),
            "it is given a CL_MEM_WRITE_ONLY",
        );
        if !rig.is_before([1, 2]) {
            refused(
                rig.queue.launch(&plain, (&output, &output), 1),
                "argument 0 (`from`) is `global const int*`, but it is given a CL_MEM_WRITE_ONLY `Buffer<i32>`",
            );
        }
    }
    assert_eq!(rig.queue.read_all(&output)?, [5]);
    Ok(())
}

#[derive(Arguments)]
struct ScaleArgs<'a, T: Plain> {
    #[cl(c_type = "real")]
    x: &'a Buffer<T>,
    #[cl(name = "by", c_type = "real")]
    factor: T,
}

#[derive(Arguments)]
struct RunArgs<'a> {
    #[cl(c_type = "struct params")]
    params: Params,
    #[cl(write_only)]
    out: &'a Floats,
}

#[derive(Debug, Kernels)]
struct Set<T: Plain> {
    scale: TypedKernel<ScaleArgs<'static, T>>,
    #[cl(name = "run")]
    advance: TypedKernel<RunArgs<'static>>,
}

#[test]
fn a_set_with_named_arguments_is_built_in_one_call() -> Result<()> {
    let rig = Rig::new();
    let builder = Program::builder().source("a.cl", SOURCE);
    let (set, report) = builder.build_kernels::<Set<f32>>(&rig.context)?;
    assert!(!report.to_string().contains("<checks>"), "{report}");
    assert_eq!(set.unchecked().len(), if rig.is_before([1, 2]) { 4 } else { 0 });
    let x = rig.buffer(&[0.0]);
    // SAFETY: one work-item touches the one element.
    unsafe {
        rig.queue.launch(
            &set.advance,
            RunArgs { params: Params { steps: 3, dt: 0.5 }, out: &x },
            1,
        )?;
        rig.queue.launch(&set.scale, ScaleArgs { x: &x, factor: 4.0 }, 1)?;
    }
    assert_eq!(rig.queue.read_all(&x)?, [6.0]);

    // The types' names let even a driver without argument info find this.
    let Err(Error::Signatures { mistakes }) = builder.build_kernels::<Set<i32>>(&rig.context)
    else {
        panic!("`real` is no `int`");
    };
    assert_eq!(mistakes.len(), 2);
    let broken = Program::builder().source("a.cl", "kernel void scale(real x) {}");
    refused(broken.build_kernels::<Set<f32>>(&rig.context), "a.cl:1");
    Ok(())
}

#[test]
fn a_set_reports_all_mistakes_together() {
    #[derive(Arguments)]
    struct Backwards<'a> {
        to: &'a Buffer<i32>,
        from: &'a Buffer<i32>,
    }
    #[derive(Debug, Kernels)]
    struct Wrong {
        missing: TypedKernel<()>,
        flags: TypedKernel<()>,
        scale: TypedKernel<(Floats, f32)>,
        copy: TypedKernel<Backwards<'static>>,
        run: TypedKernel<(Swapped, Floats)>,
    }
    let Some((_, program)) = built() else { return skip(NO_ARGUMENT_INFO).unwrap() };
    let message = program.typed_kernels::<Wrong>().unwrap_err().to_string();
    let expected = [
        "the kernels do not have these signatures:",
        "- the program has no kernel `missing`",
        "- kernel `flags`: it has 1 arguments",
        "- kernel `copy`: argument 0 (`from`) is `global const int*`, but the signature has `to` there",
        "- kernel `copy`: argument 1 (`to`)",
        "- kernel `run`: argument 0 (`params`)",
    ];
    assert_eq!(message.lines().count(), expected.len(), "{message}");
    message
        .lines()
        .zip(expected)
        .for_each(|(line, start)| assert!(line.starts_with(start), "{line}"));
}

#[test]
fn a_struct_has_any_number_of_arguments() -> Result<()> {
    macro_rules! wide {
        ($($name:ident)*) => {{
            #[derive(Arguments)]
            struct Wide<'a> { $($name: i32,)* out: &'a Buffer<i32> }
            let rig = Rig::new();
            let names = [$(stringify!($name)),*];
            let source = format!("kernel void wide(int {}, global int *out) {{ *out = {}; }}", names.join(", int "), names.join(" + 2 * "));
            let (wide, out) = (rig.build(&source).typed_kernel::<Wide<'_>>("wide")?, rig.buffer(&[0]));
            let mut numbers = 1..;
            // SAFETY: the kernel writes the one element.
            unsafe { rig.queue.launch(&wide, Wide { $($name: numbers.next().unwrap(),)* out: &out }, 1) }?;
            assert_eq!(rig.queue.map(&out, ..)?[..], [70 * 71 - 1]);
        }};
    }
    wide!(a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9
        e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9);
    Ok(())
}

/// A compilation for a cached program leaves its verdicts in a new file.
#[cfg(all(feature = "cache", unix))]
#[test]
fn a_cache_hit_compiles_nothing() -> Result<()> {
    use std::collections::BTreeSet;
    use std::os::unix::fs::DirEntryExt;
    let Some((rig, _)) = built() else { return skip(NO_ARGUMENT_INFO) };
    let folder = tempfile::tempdir().unwrap();
    let files =
        || BTreeSet::from_iter(folder.path().read_dir().unwrap().map(|file| file.unwrap().ino()));
    // SAFETY: only this test writes to the folder.
    let builder = Program::builder()
        .source("a.cl", SOURCE)
        .cache(&unsafe { cache::Cache::new(folder.path()) });
    assert_eq!(builder.build_kernels::<Set<f32>>(&rig.context)?.0.unchecked(), []);
    assert_eq!(files().len(), 1);

    assert_eq!(builder.build(&rig.context)?.0.typed_kernels::<Set<f32>>()?.unchecked(), []);
    let before = files();
    assert_eq!(before.len(), 3);
    let (program, report) = builder.build(&rig.context)?;
    assert_eq!(program.typed_kernels::<Set<f32>>()?.unchecked(), []);
    assert!(report.is_cache_hit && builder.build_kernels::<Set<f32>>(&rig.context)?.1.is_cache_hit);
    assert_eq!(files(), before);
    differs::<(Floats, i32)>(&program, "scale", "The kernel has `float`");
    Ok(())
}

#[test]
fn built_in_types_need_no_compilation_and_a_set_needs_one_on_the_mock() -> Result<(), cl_mock::Error>
{
    mock::plain_mock().run(|| {
        let sources = || cl_mock::usage().unwrap().calls["clCreateProgramWithSource"];
        let program = Rig::new().build(SOURCE);
        checked::<(Buffer<i32>, Buffer<i32>)>(&program, "copy");
        assert_eq!(sources(), 1);
        let unchecked = program.typed_kernels::<Set<f32>>().unwrap().unchecked();
        // Like Wine, the mock refuses every call of `clCompileProgram`, so a build takes its place.
        assert_eq!((sources(), cl_mock::usage().unwrap().calls["clBuildProgram"]), (3, 2));
        assert_eq!(
            unchecked[2].to_string(),
            "argument 0 is `struct params`, which is taken for `Params`"
        );
        assert_eq!(unchecked[2].kernel, "run");
    })
}

#[test]
fn includes_are_followed_on_the_mock() -> Result<(), cl_mock::Error> {
    mock::plain_mock().run(|| {
        let folder = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
        std::fs::write(folder.path().join("all.cl"), format!("#include \"all.cl\"\r\n{SOURCE}"))
            .unwrap();
        let builder = Program::builder()
            .source("a.cl", "#include \"own.h\"\n#include <missing.h>\n// #include \"unused.h\"")
            .header("own.h", "#include <all.cl>\nkernel void own(int a) {}")
            .header("unused.h", "kernel void unused() {}")
            .include_dir(folder.path());
        let (set, _) = builder.build_kernels::<Set<f32>>(&Rig::new().context).unwrap();
        assert_eq!(set.unchecked().len(), 3);
        let program = set.scale.program().unwrap();
        assert_eq!(program.kernel_names().unwrap()[11..], ["copy", "idle", "own"]);
        assert_eq!(program.kernel("pick").unwrap().num_args().unwrap(), 2);
        differs::<(f32,)>(&program, "own", "is `int`");
    })
}
