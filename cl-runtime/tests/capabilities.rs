//! Each capability that a device claims is tried with a kernel that needs it. `scripts/drivers` runs this on
//! each driver.

mod common;

use cl_mock::{Recording, Script};
use cl_runtime::prelude::*;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::*;
use common::{Rig, if_supported};

/// A feature, the declarations and the statements that need it.
const FEATURES: [(&str, &str, &str); 9] = [
    ("int64", "", "*x = (long)*x * *x >> 33;"),
    ("fp64", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable", "*x = sqrt((double)*x);"),
    (
        "images",
        "kernel void i(read_only image2d_t i, global int *x) { *x = get_image_width(i); }",
        "",
    ),
    ("read_write_images", "kernel void i(read_write image2d_t i) {}", ""),
    ("generic_address_space", "", "int *any = x; *any = 1;"),
    ("program_scope_global_variables", "global int counter = 1;", "*x = counter++;"),
    ("work_group_collective_functions", "", "*x = work_group_reduce_add(*x);"),
    ("pipes", "kernel void p(read_only pipe int from, global int *x) { read_pipe(from, x); }", ""),
    (
        "atomic_order_seq_cst",
        "",
        "atomic_fetch_add_explicit((global atomic_int *)x, 1, memory_order_seq_cst, memory_scope_work_group);",
    ),
];

fn build(rig: &Rig, declarations: &str, statements: &str) -> Result<Program> {
    let source = format!("{declarations}\nkernel void k(global int *x) {{ {statements} }}");
    let standard = format!("-cl-std=CL{}", rig.device.newest_cl_std().unwrap());
    Ok(Program::builder().source("k.cl", source).options(&standard).build(&rig.context)?.0)
}

/// What the statements leave in `x[0]`, when 32 work-items run them.
fn run(rig: &Rig, statements: &str) -> Result<i32> {
    let (kernel, x) =
        (build(rig, "", statements)?.typed_kernel::<(Buffer<i32>,)>("k")?, rig.buffer(&[0]));
    let size = command::WorkSize::new([32]).local([32]);
    // SAFETY: in each kernel here, only the first work-item writes, to the one element.
    unsafe { rig.queue.launch(&kernel, (&x,), size) }?;
    Ok(rig.queue.read_all(&x)?[0])
}

#[test]
fn what_is_claimed_builds() -> Result<()> {
    let rig = Rig::new();
    let (device, standard) = (&rig.device, rig.device.newest_cl_std().unwrap());
    let first = |expression: &str| {
        run(&rig, &format!("int found = {expression}; if (get_global_id(0) == 0) *x = found;"))
    };
    assert_eq!(
        first("__OPENCL_C_VERSION__")?,
        i32::from(100 * standard.major() + 10 * standard.minor())
    );
    // Clover's compiler aborts at an image.
    for (name, declarations, statements) in
        FEATURES.into_iter().filter(|(name, ..)| !rig.is("Clover") || !name.contains("image"))
    {
        if device.has_opencl_c_feature(name).unwrap() {
            build(&rig, declarations, statements)?;
        }
    }
    assert_eq!(
        [device.has_doubles(), device.has_images()],
        ["fp64", "__opencl_c_images"].map(|name| device.has_opencl_c_feature(name))
    );
    if device.has_halves().unwrap() {
        build(&rig, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable", "half h = *x; *x = h * h;")?;
    }
    if device.has_integer_dot_product().unwrap() {
        assert_eq!(first("dot_4x8packed_uu_uint(0x01020304u, 0x01010101u)")?, 10);
    }
    let sizes = device.sub_group_sizes().unwrap();
    assert_eq!(device.has_sub_groups(), Some(!sizes.is_empty()));
    if !sizes.is_empty() {
        assert!(sizes.contains(&(first("get_max_sub_group_size()")? as usize)));
    }
    let has_svm =
        if_supported(SharedBuffer::<u8>::zeroed(&rig.context, Sharing::CoarseSvm, 1))?.is_some();
    assert_eq!(device.svm_support().map(|kinds| !kinds.is_empty()), Some(has_svm));
    if rig.is("NVIDIA") {
        let warp = r#"int size; asm("mov.u32 %0, WARP_SZ;" : "=r"(size)); if (get_global_id(0) == 0) *x = size;"#;
        assert_eq!(Some(run(&rig, warp)? as u32), device.simd_width());
        let ptx = build(&rig, "", "")?.binaries()?.remove(0).1.unwrap();
        assert!(
            String::from_utf8_lossy(&ptx)
                .contains(&format!(".target {}", device.architecture().unwrap()))
        );
    }
    Ok(())
}

#[test]
fn the_recorded_devices_have_these_capabilities() {
    let expected = [
        ("clover", "1.1 doubles halves"),
        ("intel-cpu", "3.1 doubles halves sub-groups dot SVM"),
        ("nvidia-h100", "3.0 doubles SVM discrete sm_90"),
        ("oclgrind", "1.2 doubles"),
        ("pocl-3.1", "3.0 doubles SVM"),
        ("pocl-7.1", "3.0 doubles sub-groups SVM"),
        ("rusticl", "3.0"),
    ];
    for (name, expected) in expected {
        let script = Script::shipped(name).unwrap();
        let device = script.recording().devices().next().unwrap();
        let claims = [
            (device.has_doubles(), "doubles"),
            (device.has_halves(), "halves"),
            (device.has_sub_groups(), "sub-groups"),
            (device.has_integer_dot_product(), "dot"),
            (device.svm_support().map(|kinds| !kinds.is_empty()), "SVM"),
            (Some(device.is_integrated() == Some(false)), "discrete"),
        ];
        let mut found = vec![device.newest_cl_std().unwrap().to_string()];
        found.extend(
            claims.into_iter().filter(|(claim, _)| claim.unwrap()).map(|(_, word)| word.to_owned()),
        );
        found.extend(device.architecture());
        assert_eq!(found.join(" "), expected, "{name}");
    }
}

#[test]
fn vendors_queries_are_used_and_nothing_is_guessed() {
    let recording = |answers: &str| -> Recording {
        format!(r#"{{"format": "cl-recording", "version": 1, "platforms": [{{"answers": {{}}, "devices": [{{"answers": {{{answers}}}}}]}}]}}"#).parse().unwrap()
    };
    let amd = recording(
        r#""CL_DEVICE_NAME": {"text": "gfx90a:sramecc+:xnack-"}, "CL_DEVICE_VERSION": {"text": "OpenCL 2.0 "},
           "CL_DEVICE_OPENCL_C_VERSION": {"text": "OpenCL C 2.0 "}, "CL_DEVICE_EXTENSIONS": {"text": "cl_khr_subgroups"},
           "CL_DEVICE_WAVEFRONT_WIDTH_AMD": {"u32": 64}, "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD": {"sizes": [2048, 1024]},
           "CL_DEVICE_MAX_SAMPLERS": {"status": -5}"#,
    );
    let device = amd.devices().next().unwrap();
    assert_eq!(
        (device.architecture().as_deref(), device.simd_width(), device.free_memory()),
        (Some("gfx90a"), Some(64), Some(2 << 20))
    );
    assert_eq!(
        (
            device.sub_group_sizes(),
            device.has_opencl_c_feature("pipes"),
            device.has_opencl_c_feature("new")
        ),
        (Some(vec![64]), Some(true), None)
    );
    assert_eq!(
        (device.wavefront_width_amd().optional(), device.warp_size_nv().optional()),
        (Ok(Some(64)), Ok(None))
    );
    assert!(device.max_samplers().optional().is_err());

    let silent = recording("");
    let device = silent.devices().next().unwrap();
    assert_eq!(
        [
            device.has_doubles(),
            device.has_halves(),
            device.has_images(),
            device.has_sub_groups(),
            device.is_integrated()
        ],
        [None; 5]
    );
    assert_eq!(
        (device.newest_cl_std(), device.svm_support(), device.simd_width(), device.architecture()),
        (None, None, None, None)
    );
}
