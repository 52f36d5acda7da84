//! An application's whole set-up, on the mock.

mod common;

use cl_mock::{Recorded, Script};
use cl_runtime::command::WorkSize;
use cl_runtime::prelude::*;
use cl_runtime::typed::{Local, ReadOnly};
use cl_runtime::*;
use common::{Rig, refused};

const SOURCE: &str = "
// This kernel is void of meaning.
kernel void blur(__global const unsigned int *restrict x, local float4 *y, image2d_t image, /* , */ real z, GLOBAL int *w) {}
__attribute__((reqd_work_group_size(8, 4, 1))) kernel void tiled(void) {}";

type Blur = (ReadOnly<Buffer<u32>>, Local<data::Float4>, ReadOnly<Image>, f32, Buffer<i32>);

#[test]
fn kernels_have_argument_and_work_group_info() -> Result<(), cl_mock::Error> {
    let script = Script::shipped("nvidia-h100")?;
    script.run(|| {
        let rig = Rig::new();
        let program = rig.build(SOURCE);
        assert_eq!(program.kernel_names().unwrap(), ["blur", "tiled"]);
        let blur = program.typed_kernel::<Blur>("blur").unwrap();
        assert_eq!(
            blur.unchecked().iter().map(|argument| argument.index).collect::<Vec<_>>(),
            [3, 4]
        );
        let (tiled, on) = (program.kernel("tiled").unwrap(), blur.work_group(&rig.device).unwrap());
        assert_eq!(
            (on.work_group_size(), on.preferred_work_group_size_multiple()),
            (Ok(1024), Ok(32))
        );
        assert_eq!(tiled.work_group(&rig.device).unwrap().compile_work_group_size(), Ok([8, 4, 1]));
    })?;
    let script =
        script.kernel_answer("blur", KernelWorkGroupInfo::WorkGroupSize, Recorded::Sizes(vec![96]));
    script.argument_answer("blur", 3, KernelArgInfo::TypeName, Recorded::Text("double".into())).run(
        || {
            let rig = Rig::new();
            let program = rig.build(SOURCE);
            let most = |name| {
                program.kernel(name).unwrap().work_group(&rig.device).unwrap().work_group_size()
            };
            assert_eq!((most("blur"), most("tiled")), (Ok(96), Ok(1024)));
            refused(program.typed_kernel::<Blur>("blur"), "argument 3 (`z`) is `double`");
        },
    )
}

#[test]
fn calls_options_and_launches_are_logged() -> Result<(), cl_mock::Error> {
    Script::shipped("nvidia-h100")?.run(|| {
        let rig = Rig::new();
        let (program, _) =
            Program::builder().source("k.cl", SOURCE).options("-w").build(&rig.context).unwrap();
        // SAFETY: the mock runs no kernel.
        let _event = unsafe {
            rig.queue.launch(
                &program.kernel("tiled").unwrap(),
                (),
                WorkSize::new([16, 4]).local([8, 4]),
            )
        };
        let usage = cl_mock::usage().unwrap();
        let launch = &usage.launches[0];
        assert_eq!(
            (launch.kernel.as_str(), &launch.global, &launch.local),
            ("tiled", &vec![16, 4], &Some(vec![8, 4]))
        );
        assert_eq!(usage.build_options, ["-cl-kernel-arg-info -w"]);
        let steps = usage.log.iter().filter(|name| {
            !name.starts_with("clGet")
                && !name.ends_with("Device")
                && !name.starts_with("clRelease")
        });
        assert_eq!(
            steps.skip(2).collect::<Vec<_>>(),
            [
                "clCreateProgramWithSource",
                "clBuildProgram",
                "clCreateKernel",
                "clEnqueueNDRangeKernel"
            ]
        );
    })
}

#[test]
fn image_formats_can_be_scripted() -> Result<(), cl_mock::Error> {
    let [listed, other] = [ChannelType::Float, ChannelType::UnormInt8]
        .map(|channel_type| ImageFormat { channel_order: ChannelOrder::R, channel_type });
    let formats = |context: &Context| {
        Image::supported_formats(context, MemFlags::READ_ONLY, MemObjectType::Image2d).unwrap()
    };
    let script = Script::shipped("nvidia-h100")?;
    script.run(|| assert!(formats(&Rig::new().context).contains(&other)))?;
    script.image_formats([listed]).run(|| {
        let context = Rig::new().context;
        assert_eq!(formats(&context), [listed]);
        refused(
            Image::new(&context, MemFlags::READ_ONLY, other, ImageShape::Line(1)),
            "CL_IMAGE_FORMAT_NOT_SUPPORTED",
        );
    })
}

#[test]
fn a_script_s_recording_has_its_answers() -> Result<(), cl_mock::Error> {
    let script =
        Script::shipped("nvidia-h100")?.answer(DeviceInfo::MaxComputeUnits, Recorded::U32(2));
    let script = script.answer(DeviceInfo::SpirvExtensions, Recorded::U64(8));
    let device = script.recording().devices().next().unwrap();
    assert_eq!(device.max_compute_units(), Ok(2));
    assert!(device.spirv_extensions().unwrap_err().is_unsupported() && script.launcher().is_err());
    Ok(())
}

#[test]
fn temporary_files_are_made_only_for_includes_and_removed() -> Result<(), cl_mock::Error> {
    Script::shipped("nvidia-h100")?.run(|| {
        let (context, folder) = (Rig::new().context, tempfile::tempdir().unwrap());
        let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
        // SAFETY: this process has no other thread that reads the environment.
        let use_as_temporary =
            |path: &std::path::Path| unsafe { std::env::set_var(variable, path) };
        let main_file = |text: &str| Program::builder().source("main.cl", text);
        let (plain, including) = (
            main_file("kernel void k() {}").header("a.h", "").include_dir("a b"),
            main_file("#include \"a.h\"").header("a.h", ""),
        );
        use_as_temporary(&folder.path().join("absent"));
        plain.build(&context).unwrap();
        refused(including.build(&context), "cannot write the includes to a temporary folder");

        use_as_temporary(folder.path());
        let source = including.build(&context).unwrap().0.source().unwrap();
        assert!(
            source.replace('\\', "/").contains(&folder.path().to_str().unwrap().replace('\\', "/"))
                && folder.path().read_dir().unwrap().count() == 0
        );
        // Someone else's folder of the same name is neither used nor removed.
        let name = source.split(['/', '\\']).find(|part| part.starts_with("cl-runtime-")).unwrap();
        std::fs::create_dir(folder.path().join(name)).unwrap();
        assert!(!including.build(&context).unwrap().0.source().unwrap().contains(name));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    })
}
