//! Separate compilation, libraries, built-in kernels and intermediate code. `scripts/drivers` runs this on
//! each driver.

mod common;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, if_supported, kernel_names, refused, skip, skip_for};

const NO_IL: &str = "the device takes no intermediate code";

/// What the program's kernel `k` writes.
fn run(rig: &Rig, program: &Program) -> Result<u32> {
    let (kernel, found) = (program.typed_kernel::<(Buffer<u32>,)>("k")?, rig.buffer(&[0]));
    // SAFETY: every `k` here writes one element.
    unsafe { rig.queue.launch(&kernel, (&found,), 1) }?;
    Ok(rig.queue.read_all(&found)?[0])
}

#[test]
fn objects_and_libraries_link() -> Result<()> {
    let rig = Rig::new();
    let compile = |text: &str| {
        Program::builder()
            .source("a.cl", text)
            .header("f.h", "uint one(void), two(void);")
            .compile(&rig.context)
    };
    let Some((main, _)) = if_supported(compile(
        "#include \"f.h\"\nkernel void k(global uint *x) { *x = one() + two(); }",
    ))?
    else {
        assert!(rig.is_before([1, 2]));
        return skip("the platform is older than OpenCL 1.2");
    };
    let ((one, _), (two, _)) =
        (compile("uint one(void) { return 1; }")?, compile("uint two(void) { return 20; }")?);
    let (library, _) = Program::builder().object(&one).object(&two).build_library(&rig.context)?;
    let link = |objects: &[&Program]| {
        objects.iter().fold(Program::builder(), |all, one| all.object(one)).build(&rig.context)
    };
    let (program, _) = link(&[&main, &library])?;
    assert_eq!((run(&rig, &program)?, run(&rig, &link(&[&main, &one, &two])?.0)?), (21, 21));

    let binary = two.binaries()?.remove(0).1.unwrap();
    // SAFETY: the binary comes from this driver.
    let (loaded, _) =
        unsafe { Program::builder().binary(&rig.device, binary) }.compile(&rig.context)?;
    assert_eq!(run(&rig, &link(&[&main, &one, &loaded])?.0)?, 21);

    refused(main.kernel("k"), "until it is linked");
    refused(library.kernels(), "until it is linked");
    refused(link(&[&main, &program]), "object 1 is no compiled object");
    refused(Program::builder().object(&main).build(&Rig::new().context), "another context");
    refused(
        Program::builder().source("a.cl", "").build_library(&rig.context),
        "from compiled objects",
    );
    refused(compile("\nint broken"), "a.cl:2");
    Ok(())
}

#[test]
fn a_failed_link_is_a_build_error() -> Result<()> {
    let rig = Rig::new();
    if rig.is("Oclgrind") || rig.is("rusticl") {
        return skip("Oclgrind exits the process, and rusticl takes either function");
    }
    let compile =
        |text| if_supported(Program::builder().source("a.cl", text).compile(&rig.context));
    let Some((first, _)) =
        compile("int f(void) { return 1; }\nkernel void k(global int *x) { *x = f(); }")?
    else {
        return skip("the platform is older than OpenCL 1.2");
    };
    let (second, _) = compile("int f(void) { return 2; }")?.unwrap();
    let linked = Program::builder().object(&first).object(&second).build(&rig.context);
    assert!(matches!(linked, Err(Error::Build { .. })), "{linked:?}");
    Ok(())
}

#[test]
fn built_in_kernels_are_those_that_the_device_lists() -> Result<()> {
    let rig = Rig::new();
    let build = |name: &str| Program::builder().built_in_kernel(name).build(&rig.context);
    refused(
        build("no.such"),
        if rig.is_before([1, 2]) { "OpenCL 1.2" } else { "no built-in kernel `no.such`" },
    );
    // PoCL's packages list some, but lack their source.
    if let Some(name) = rig.device.built_in_kernels().unwrap_or_default().first() {
        match build(name) {
            Err(Error::Build { .. }) if rig.is("Portable") => {}
            built => assert_eq!(&kernel_names(&built?.0), name),
        }
    }
    Ok(())
}

#[test]
fn built_in_kernels_need_no_build_on_the_mock() -> Result<(), cl_mock::Error> {
    let script =
        cl_mock::Script::shipped("intel-cpu")?.fail("clBuildProgram", Status::InvalidOperation);
    script
        .answer(DeviceInfo::BuiltInKernels, cl_mock::Recorded::Text("blur;scale;warp".into()))
        .run(|| {
            let built = Program::builder()
                .built_in_kernel("warp")
                .built_in_kernel("blur")
                .build(&Rig::new().context);
            assert_eq!(kernel_names(&built.unwrap().0), "blur warp");
        })
}

/// `kernel void k(global uint *x) { *x = constant 7; }`, whose default is 1.
fn module() -> Vec<u8> {
    let instructions: [(u32, &[u32]); 15] = [
        (17, &[4]),                 // Capability Addresses
        (17, &[6]),                 // Capability Kernel
        (14, &[2, 2]),              // MemoryModel Physical64 OpenCL
        (15, &[6, 1, b'k' as u32]), // EntryPoint Kernel %1 "k"
        (71, &[2, 1, 7]),           // Decorate %2 SpecId 7
        (21, &[3, 32, 0]),          // %3 = TypeInt 32
        (50, &[3, 2, 1]),           // %2 = SpecConstant %3 1
        (19, &[4]),                 // %4 = TypeVoid
        (32, &[5, 5, 3]),           // %5 = TypePointer CrossWorkgroup %3
        (33, &[6, 4, 5]),           // %6 = TypeFunction %4 %5
        (54, &[4, 1, 0, 6]),        // %1 = Function %4 None %6
        (55, &[5, 7]),              // %7 = FunctionParameter %5
        (248, &[8]),                // %8 = Label
        (62, &[7, 2]),              // Store %7 %2
        (253, &[]),                 // Return
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, 9, 0];
    for (opcode, operands) in instructions.into_iter().chain([(56, &[][..])]) {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn intermediate_code_has_integers_without_a_sign() -> Result<()> {
    let rig = Rig::new();
    // SAFETY: the module is valid.
    let builder = unsafe { Program::builder().il(module()) };
    let options = if rig.is_before([1, 2]) { "" } else { "-cl-kernel-arg-info" };
    let Some((program, _)) = if_supported(builder.options(options).build(&rig.context))? else {
        return skip_for(intermediate_code_and_its_constants_reach_the_driver_on_the_mock, NO_IL);
    };
    let signed = program.typed_kernel::<(Buffer<i32>,)>("k")?;
    let unsigned = program.typed_kernel::<(Buffer<u32>,)>("k")?;
    assert_eq!(unsigned.unchecked().len(), signed.unchecked().len());
    if signed.unchecked().is_empty() {
        refused(program.typed_kernel::<(Buffer<f32>,)>("k"), "is `global int*`");
    }
    Ok(())
}

#[test]
fn intermediate_code_takes_specialization_constants() -> Result<()> {
    let rig = Rig::new();
    // SAFETY: the module is valid, and its constant has 32 bits.
    let (plain, special) = unsafe {
        (Program::builder().il(module()), Program::builder().il(module()).specialization(7, 42_u32))
    };
    let Some((program, _)) = if_supported(plain.build(&rig.context))? else {
        assert!(rig.is_before([1, 2]) || rig.device.il_version().unwrap_or_default().is_empty());
        return skip_for(intermediate_code_and_its_constants_reach_the_driver_on_the_mock, NO_IL);
    };
    assert_eq!(run(&rig, &program)?, 1);
    if rig.is_before([2, 2]) {
        refused(special.build(&rig.context), "OpenCL 2.2 is needed");
        return skip_for(
            intermediate_code_and_its_constants_reach_the_driver_on_the_mock,
            "the platform is older than OpenCL 2.2",
        );
    }
    assert_eq!(run(&rig, &special.build(&rig.context)?.0)?, 42);
    // SAFETY: the specification has an error for each of these constants.
    let (unknown, wide) =
        unsafe { (plain.clone().specialization(8, 1_u32), plain.clone().specialization(7, 1_u64)) };
    refused(unknown.build(&rig.context), "no specialization constant 8");
    refused(wide.build(&rig.context), "constant 7 is not of 8 bytes");
    #[cfg(feature = "cache")]
    assert_ne!(plain.fingerprint(&rig.context)?, special.fingerprint(&rig.context)?);
    Ok(())
}

#[test]
fn intermediate_code_and_its_constants_reach_the_driver_on_the_mock() -> Result<(), cl_mock::Error>
{
    cl_mock::Script::shipped("intel-cpu")?.run(|| {
        let context = Rig::new().context;
        // SAFETY: the module is valid.
        let builder = || unsafe { Program::builder().il(module()) };
        builder().build(&context).unwrap();
        let calls = cl_mock::usage().unwrap().calls;
        assert_eq!([calls["clCreateProgramWithIL"], calls["clBuildProgram"]], [1, 1]);
        // SAFETY: the module's constant has 32 bits.
        let special = unsafe { builder().specialization(7, 42_u32) };
        // The mock has no constants, so a call that reaches it fails.
        refused(special.build(&context), "clSetProgramSpecializationConstant failed");
    })
}
