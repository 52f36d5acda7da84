//! Each mistake in a build is explained. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use cl_mock::{Recorded, Script};
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, first_device, if_supported, skip};
use mock::plain_mock;

const KERNEL: &str = "kernel void k(global int *x) { *x = 7; }";
const UNDEFINED: &str = "int absent(void);\nkernel void k(global int *x) { *x = absent(); }";

fn source(text: &str) -> ProgramBuilder {
    Program::builder().source("k.cl", text)
}

fn failure<T>(outcome: Result<T>) -> Option<Error> {
    outcome.err()
}

/// Each row has a mistake's error, and the texts that it must hold.
#[track_caller]
fn check(table: &[(Option<Error>, &[&str])]) {
    for (error, texts) in table {
        let error = error.as_ref().unwrap_or_else(|| panic!("this should fail with {texts:?}"));
        assert!(!matches!(error, Error::Call { .. } | Error::Query(_)), "{error}");
        assert!(texts.iter().all(|text| error.to_string().contains(text)), "{error}\n{texts:?}");
    }
}

/// What `k` writes on the device.
fn run(context: &Context, program: &Program, device: &Device) -> Result<i32> {
    let queue = Queue::new(context, device, CommandQueueProperties::empty())?;
    let (kernel, found) =
        (program.kernel("k")?, Buffer::from_slice(context, MemFlags::READ_WRITE, &[0])?);
    // SAFETY: the kernel takes one buffer, and writes its one element.
    unsafe { kernel.set_arg(0, &found).and_then(|()| queue.launch(&kernel, (), 1)) }?.wait()?;
    Ok(queue.read_all(&found)?[0])
}

#[test]
fn wrong_inputs_are_explained() -> Result<()> {
    let rig = Rig::new();
    let build = |builder: ProgramBuilder| failure(builder.build(&rig.context));
    let name = rig.device.name()?;
    let name = name.trim();
    let binary = rig.build(KERNEL).binaries()?.remove(0).1.unwrap();
    // SAFETY: the binary comes from this driver, and an empty one does not reach it.
    let (twice, empty) = unsafe {
        let once = Program::builder().binary(&rig.device, &binary[..]);
        (once.binary(&rig.device, binary), Program::builder().binary(&rig.device, []))
    };
    check(&[
        (build(Program::builder()), &["needs source"]),
        (build(source(KERNEL).built_in_kernel("k")), &["only one of these"]),
        (build(source("\nint \0 x;")), &["k.cl:2", "NUL"]),
        (build(source("\nint broken")), &["k.cl:2"]),
        (build(source(KERNEL).options("-cl-nonsense")), &["-cl-nonsense"]),
        (build(source(KERNEL).options("-cl-std=CL9.9")), &["CL9.9"]),
        (build(source(KERNEL).options("-D")), &["`-D`", "needs a value"]),
        (build(source(KERNEL).options("-w\0")), &["options", "NUL"]),
        (build(twice), &[name, "two binaries"]),
        (build(empty), &[name, "empty"]),
    ]);
    let Some((object, _)) = if_supported(source(KERNEL).compile(&rig.context))? else {
        assert!(rig.is_before([1, 2]));
        return skip("the platform is older than OpenCL 1.2");
    };
    let link = || Program::builder().object(&object);
    check(&[
        (failure(source(KERNEL).options("-cl-nonsense").compile(&rig.context)), &["-cl-nonsense"]),
        (build(link().object(&rig.build(KERNEL))), &["object 1", "no compiled object", name]),
        (failure(link().build(&Rig::new().context)), &["object 0", "another context"]),
        (failure(link().compile(&rig.context)), &["only source and intermediate code"]),
        (build(Program::builder().built_in_kernel("no.such")), &["`no.such`", name]),
    ]);
    // Some linkers ignore an option that they do not know.
    if let Some(error) = build(link().options("-cl-nonsense")) {
        check(&[(Some(error), &["-cl-nonsense"])]);
    }
    Ok(())
}

#[test]
fn an_undefined_function_is_the_cause() -> Result<()> {
    let rig = Rig::new();
    let kernel = |builder: ProgramBuilder| {
        failure(builder.build(&rig.context).and_then(|(program, _)| program.kernel("k")))
    };
    let mut errors = vec![kernel(source(UNDEFINED))];
    if let Some((object, _)) = if_supported(source(UNDEFINED).compile(&rig.context))? {
        errors.push(kernel(Program::builder().object(&object)));
    }
    for error in errors {
        let text = error.expect("the function is undefined").to_string();
        // Oclgrind does not name the function, nor does PoCL's linker.
        assert!(
            ["absent", "not defined", "undefined"].iter().any(|it| text.contains(it)),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn events_without_stamps_are_explained() -> Result<()> {
    let rig = Rig::new();
    let (gate, buffer) = (rig.gate(), rig.buffer(&[0]));
    let plain = Queue::new(&rig.context, &rig.device, CommandQueueProperties::empty())?;
    let unprofiled = plain.write(&buffer, 0, &[1])?;
    let held_back = rig.queue.after([&*gate]).marker()?;
    let unprofiled = unprofiled.duration();
    let early = failure(held_back.duration());
    gate.set_complete()?;
    check(&[(early, &["complete command"]), (failure(gate.profile()), &["command of a queue"])]);
    // Some drivers measure on every queue.
    if unprofiled.is_err() {
        check(&[(failure(unprofiled), &["PROFILING_ENABLE"])]);
    }
    held_back.wait()
}

#[test]
fn a_sub_device_outside_the_context_is_named_or_built_for() -> Result<()> {
    let rig = Rig::new();
    let Some(parts) = if_supported(rig.device.partition(Partition::ByCounts(&[1])))? else {
        assert!(!rig.is("Portable") && !rig.is("Intel"));
        return skip("the device cannot be partitioned");
    };
    let built = source(KERNEL).device(&parts[0]).build(&rig.context);
    if rig.is("Portable") {
        return built.map(drop);
    }
    check(&[
        (failure(built), &["the sub-device", "not one of the context's"]),
        (failure(rig.build(KERNEL).build_info(&parts[0])), &["not one of the program's"]),
    ]);
    Ok(())
}

fn check_foreign_device(own: &Device, other: &Device) -> Result<()> {
    let context = Context::new([own])?;
    let (program, _) = source(KERNEL).build(&context)?;
    let [own_at, other_at] = [own, other].map(|device| format!("{:p}", device.as_ptr()));
    let texts = [&*other_at, "not one of the context's", &*own_at];
    let binary = program.binaries()?.remove(0).1.unwrap();
    // SAFETY: the binary comes from this driver.
    let loaded = |device| unsafe { Program::builder().binary(device, &binary[..]) };
    let (object, _) = source(KERNEL).compile(&context)?;
    check(&[
        (failure(source(KERNEL).device(other).build(&context)), &texts),
        (failure(source(KERNEL).device(other).compile(&context)), &texts),
        (failure(loaded(other).build(&context)), &texts),
        (failure(Program::builder().object(&object).device(other).build(&context)), &texts),
        (failure(program.build_info(other)), &[&other_at, "not one of the program's", &own_at]),
        (
            failure(loaded(own).device(other).build(&Context::new([own, other])?)),
            &["no binary was given", &other_at],
        ),
    ]);
    Ok(())
}

/// On PoCL, this runs again in a process with two devices.
#[test]
fn programs_are_built_for_some_of_two_devices() -> Result<()> {
    let platform = first_device().platform()?;
    let devices = platform.devices()?;
    if devices.len() == 1 && platform.name()?.contains("Portable") {
        let is_old = PlatformQueries::version(&platform)?.contains("PoCL 3");
        let two = if is_old { "pthread pthread" } else { "cpu cpu" };
        assert_ne!(std::env::var("POCL_DEVICES").as_deref(), Ok(two));
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "programs_are_built_for_some_of_two_devices"])
            .env("POCL_DEVICES", two)
            .output()
            .unwrap();
        assert!(child.status.success(), "{child:?}");
        return Ok(());
    }
    let first = &devices[0];
    let last = &devices[devices.len() - 1];
    let context = Context::new([first, last])?;
    let compile = |builder: ProgramBuilder| builder.compile(&context).map(|(object, _)| object);
    let Some(for_all) = if_supported(compile(source(KERNEL)))? else {
        assert!(context.verify_platform_version([1, 2]).is_err());
        return skip("the platform is older than OpenCL 1.2");
    };
    let for_last = compile(source(KERNEL).device(last))?;
    let link = |object| Program::builder().object(object);
    for builder in [link(&for_last), link(&for_last).device(last), link(&for_all).device(last)] {
        assert_eq!(run(&context, &builder.build(&context)?.0, last)?, 7);
    }
    if first == last {
        return skip("the platform has one device");
    }
    check_foreign_device(first, last)?;
    let first_at = format!("{:p}", first.as_ptr());
    let partial = source(KERNEL).device(last).build(&context)?.0;
    assert_eq!(partial.kernels()?.len(), 1);
    common::refused(run(&context, &partial, first), "was not built for");
    let helper = compile(source("int one(void) { return 1; }"))?;
    check(&[
        (failure(link(&for_last).device(first).build(&context)), &["object 0", &first_at]),
        (failure(link(&helper).object(&for_last).build(&context)), &["object 1", &first_at]),
    ]);
    let mixed = link(&helper).object(&for_last).device(last).build(&context);
    if let Some((program, _)) = if_supported(mixed)? {
        assert_eq!(run(&context, &program, last)?, 7);
    }
    // PoCL 3.1 does not tell which devices an adopted program was built for.
    if !PlatformQueries::version(&platform)?.contains("PoCL 3") {
        // SAFETY: the program is live, and nobody builds it again.
        let adopted = unsafe { Program::retain(for_last.as_ptr()) }?;
        assert_eq!(run(&context, &link(&adopted).build(&context)?.0, last)?, 7);
        check(&[(failure(link(&adopted).device(first).build(&context)), &[&first_at])]);
    }
    Ok(())
}

#[test]
fn a_drivers_statuses_are_explained_on_the_mock() -> Result<(), cl_mock::Error> {
    type Inputs = fn(&Device) -> ProgramBuilder;
    // SAFETY: the mock reads no binary.
    let binary: Inputs = |device| unsafe { Program::builder().binary(device, [1; 12]) };
    // SAFETY: the mock reads no module.
    let il: Inputs = |_| unsafe { Program::builder().il([1; 20]) };
    let text: Inputs = |_| source(KERNEL).options("-odd");
    let built_in: Inputs = |_| Program::builder().built_in_kernel("blur");
    let table: [(&str, Status, Inputs, &[&str]); 7] = [
        ("clCreateProgramWithBinary", Status::InvalidBinary, binary, &["12 bytes", "the device `"]),
        ("clBuildProgram", Status::InvalidBinary, binary, &["12 bytes", "the device `"]),
        ("clCreateProgramWithIL", Status::InvalidValue, il, &["20 bytes", "SPIR-V_1.0"]),
        ("clBuildProgram", Status::InvalidBuildOptions, text, &["`-odd`"]),
        ("clBuildProgram", Status::BuildProgramFailure, text, &["`-odd`"]),
        ("clBuildProgram", Status::CompilerNotAvailable, text, &["has no compiler"]),
        ("clCreateProgramWithBuiltInKernels", Status::InvalidValue, built_in, &["[blur;warp]"]),
    ];
    for (function, status, inputs, texts) in table {
        let offered = Recorded::Text("blur;warp".into());
        let script: Script = plain_mock().answer(DeviceInfo::BuiltInKernels, offered);
        script.fail(function, status).run(|| {
            let rig = Rig::new();
            let error = failure(inputs(&rig.device).build(&rig.context));
            assert_eq!(error.as_ref().and_then(Error::status), Some(status));
            check(&[(error, texts)]);
        })?;
    }
    Ok(())
}
