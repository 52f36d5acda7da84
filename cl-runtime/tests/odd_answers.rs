//! What buggy drivers do, played by cl-mock. This also runs under a memory cap, and in `scripts/valgrind`.

use cl_mock::{Recorded, Recording, Script};
use cl_runtime::prelude::*;
use cl_runtime::*;

type Outcome = Result<(), cl_mock::Error>;

fn pocl() -> Script {
    Script::shipped("pocl-3.1").unwrap()
}

fn text(text: &str) -> Recorded {
    Recorded::Text(text.to_owned())
}

fn bytes(bytes: &[u8]) -> Recorded {
    Recorded::Bytes(bytes.to_vec())
}

/// A recording of these platforms. In them, `DEVICE` stands for a device of OpenCL 3.0.
fn machine(platforms: &[&str]) -> Script {
    let platforms: Vec<_> = platforms
        .iter()
        .map(|rest| {
            format!(r#"{{"answers": {{"CL_PLATFORM_VERSION": {{"text": "OpenCL 3.0"}}}}, {rest}}}"#)
        })
        .collect();
    let platforms = platforms
        .join(",")
        .replace("DEVICE", r#"{"answers": {"0x102B": {"text": "Fine"}, "0x1000": {"u64": 4}}}"#);
    Script::new(
        format!(r#"{{"format": "cl-recording", "version": 1, "platforms": [{platforms}]}}"#)
            .parse::<Recording>()
            .unwrap(),
    )
}

fn device() -> Device {
    platforms().unwrap()[0].devices().unwrap().remove(0)
}

fn queue() -> Queue {
    Queue::new(
        &Context::new([&device()]).unwrap(),
        &device(),
        CommandQueueProperties::PROFILING_ENABLE,
    )
    .unwrap()
}

fn build() -> Result<(Program, BuildReport)> {
    Program::builder()
        .source("k.cl", "a\nb\nkernel void k() {}")
        .build(&Context::new(&platforms()?[0].devices()?)?)
}

#[test]
fn four_bytes_for_eight_are_widened() -> Outcome {
    let script = pocl()
        .answer(DeviceInfo::DeviceEnqueueCapabilities, Recorded::U32(3))
        .answer(DeviceInfo::GlobalMemSize, Recorded::U32(u32::MAX))
        .answer(ProgramInfo::NumKernels, Recorded::U32(2))
        .answer(ProgramBuildInfo::BuildGlobalVariableTotalSize, Recorded::U32(7));
    script.run(|| {
        let (device, (program, _)) = (device(), build().unwrap());
        assert_eq!(device.device_enqueue_capabilities().unwrap().raw(), 3);
        assert_eq!((device.global_mem_size(), program.num_kernels()), (Ok(u32::MAX.into()), Ok(2)));
        assert_eq!(program.build_info(&device).unwrap().build_global_variable_total_size(), Ok(7));
    })
}

#[test]
fn a_short_null_handle_is_none_and_half_an_address_is_an_error() -> Outcome {
    const HALF: usize = size_of::<usize>() / 2;
    for answer in [Recorded::U32(0), bytes(&[])] {
        pocl()
            .answer(CommandQueueInfo::DeviceDefault, answer)
            .run(|| assert_eq!(queue().device_default().unwrap(), None))?;
    }
    pocl()
        .answer(CommandQueueInfo::DeviceDefault, bytes(&[64; HALF]))
        .answer(CommandQueueInfo::Context, Recorded::Sizes(vec![0]))
        .run(|| {
            assert!(matches!(
                queue().device_default(),
                Err(Error::Query(QueryError::WrongSize { actual: HALF, .. }))
            ));
            // SAFETY: the handle comes with a reference, and the mock frees nothing.
            let adopted = unsafe { Queue::adopt(queue().into_raw().unwrap()) }.unwrap();
            assert!(matches!(adopted.context(), Err(Error::NullHandle { .. })));
        })
}

#[test]
fn text_for_an_integer_is_a_size_error_and_not_unsupported() -> Outcome {
    let script = pocl().answer(DeviceInfo::OpenclCNumericVersionKhr, text("OpenCL C 1.2 "));
    for script in [script.clone(), script.cut_answers()] {
        script.run(|| {
            let error = device().opencl_c_numeric_version_khr().unwrap_err();
            assert!(matches!(error, QueryError::WrongSize { expected: Size::Exact(4), actual: 14, .. }));
            assert_eq!(error.to_string(), "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR has the wrong size: 14 bytes, expected 4 bytes");
            assert!(device().warp_size_nv().unwrap_err().is_unsupported());
        })?;
    }
    Ok(())
}

#[test]
fn no_partition_type_is_an_empty_list() -> Outcome {
    [bytes(&[]), Recorded::Sizes(vec![0])].into_iter().try_for_each(|answer| {
        pocl()
            .answer(DeviceInfo::PartitionType, answer.clone())
            .answer(DeviceInfo::PartitionProperties, answer)
            .run(|| {
                assert!(
                    device().partition_type().unwrap().is_empty()
                        && device().partition_properties().unwrap().is_empty()
                );
            })
    })
}

#[test]
fn the_khronos_pci_address_wins_over_nvidia_s() -> Outcome {
    let script = pocl()
        .answer(DeviceInfo::PciBusIdNv, Recorded::U32(9))
        .answer(DeviceInfo::PciSlotIdNv, Recorded::U32(6));
    script.run(|| assert_eq!(device().identity().unwrap().to_string(), "0000:09:06.0"))?;
    let khronos = Recorded::Bytes([1u32, 2, 6, 3].map(u32::to_ne_bytes).concat());
    script
        .answer(DeviceInfo::PciBusInfoKhr, khronos)
        .run(|| assert_eq!(device().identity().unwrap().to_string(), "0001:02:06.3"))
}

#[test]
fn a_source_that_the_log_calls_2_is_the_user_s_file() -> Outcome {
    pocl().answer(ProgramBuildInfo::BuildLog, text("2:3:10: warning: hm")).run(|| {
        assert_eq!(
            build().unwrap().1.warnings().next().unwrap().location.as_ref().unwrap().to_string(),
            "k.cl:3:10"
        );
    })
}

#[test]
fn a_compiler_that_ignores_line_directives_is_mapped_back() -> Outcome {
    let builder = || Program::builder().source("a.cl", "\r\nsecond").source("b.cl", "\n\nthird");
    pocl()
        .answer(
            ProgramBuildInfo::BuildLog,
            text("<kernel>:8:1: warning: a\n<kernel>:3:1: warning: b"),
        )
        .run(|| {
            let (program, report) = builder().build(&Context::new([&device()]).unwrap()).unwrap();
            let sent = program.source().unwrap();
            assert_eq!((sent.lines().nth(7), sent.lines().nth(2)), (Some("third"), Some("second")));
            let locations =
                report.warnings().map(|warning| warning.location.as_ref().unwrap().to_string());
            assert_eq!(locations.collect::<Vec<_>>(), ["b.cl:3:1", "a.cl:2:1"]);
        })
}

#[test]
fn no_platform_or_no_device_is_an_empty_list() -> Outcome {
    pocl()
        .fail("clGetPlatformIDs", Status::PlatformNotFoundKhr)
        .run(|| assert_eq!(platforms().unwrap(), []))?;
    pocl().fail("clGetDeviceIDs", Status::DeviceNotFound).run(|| {
        assert_eq!(platforms().unwrap()[0].devices().unwrap(), []);
        assert_eq!(Selector::new().first().unwrap_err().to_string(), "there is no OpenCL device");
    })
}

#[test]
fn a_failing_platform_hides_no_other_and_platforms_are_never_mixed() -> Outcome {
    machine(&[r#""devices_status": -6"#, r#""devices": [DEVICE]"#, r#""devices": [DEVICE]"#]).run(
        || {
            let Selection { devices, failures, .. } = Selector::new().select().unwrap();
            assert_eq!((devices.len(), failures[0].status()), (2, Some(Status::OutOfHostMemory)));
            assert!(
                Selector::new()
                    .name("other")
                    .first()
                    .unwrap_err()
                    .to_string()
                    .contains("CL_OUT_OF_HOST_MEMORY")
            );
            assert!(Context::new(&devices).unwrap_err().to_string().contains("another platform"));
            let queue = Queue::new(
                &Context::new([&devices[0]]).unwrap(),
                &devices[1],
                CommandQueueProperties::empty(),
            );
            assert!(queue.unwrap_err().to_string().contains("another platform"));
        },
    )
}

#[test]
fn an_old_driver_gets_only_old_calls() -> Outcome {
    // The mock aborts at any call that is newer than its platform.
    Script::shipped("clover")?.answer(DeviceInfo::NumericVersion, Recorded::U32(5)).run(|| {
        let queue = queue();
        assert_eq!(queue.device().unwrap().clone(), device());
        queue.marker().unwrap().wait().unwrap();
        let error = device().partition(Partition::Equally(1)).unwrap_err();
        assert_eq!(error.to_string(), "clCreateSubDevices: OpenCL 1.2 is needed, but this is 1.1");
        assert!(matches!(Pipe::new(&queue.context().unwrap(), 4, 4), Err(Error::TooOld { .. })));
        assert_eq!(
            device().numeric_version(),
            Ok(Version::from_raw(5)),
            "queries always go to the driver"
        );
    })
}

#[test]
fn a_missing_entry_point_is_an_error() -> Outcome {
    Script::shipped("intel-cpu")?.run(|| {
        // A copy of the mock in which two functions have other names.
        let mut library = std::fs::read(cl_mock::library_path().unwrap()).unwrap();
        // ELF lists its exports near the start, and searching the rest is slow under valgrind.
        let searched = if cfg!(target_os = "linux") { 1 << 16 } else { library.len() };
        for name in ["\0clCreatePipe\0", "\0clCreateKernel\0"] {
            while let Some(start) =
                library[..searched].windows(name.len()).position(|bytes| bytes == name.as_bytes())
            {
                // Windows searches sorted names, so the change keeps their order.
                library[start + name.len() - 2] -= 1;
            }
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("older.so"), library).unwrap();
        // SAFETY: the scenario is alone in its process.
        unsafe { std::env::set_var("CL_RUNTIME_LIBRARY", folder.path().join("older.so")) };

        let context = Context::new([&device()]).unwrap();
        assert!(matches!(
            Pipe::new(&context, 4, 4),
            Err(Error::MissingFunction { function: "clCreatePipe" })
        ));
        assert_eq!(
            build().unwrap().0.kernel("k").unwrap_err().to_string(),
            "the OpenCL library lacks clCreateKernel"
        );
    })
}

#[test]
fn text_loses_its_nuls_and_nothing_else() -> Outcome {
    let script = pocl()
        .answer(DeviceInfo::Name, bytes(b"  Padded GPU  \0\0\0"))
        .answer(DeviceInfo::Vendor, bytes(b"no terminator"))
        .answer(DeviceInfo::Profile, bytes(b"caf\xE9 \x1b[0m\0"))
        .answer(
            ProgramBuildInfo::BuildLog,
            bytes(b"input.cl:1:1: warning: one\0input.cl:2:1: warning: two\0"),
        );
    script.run(|| {
        assert_eq!(
            (device().name().unwrap(), device().display_name().unwrap()),
            ("  Padded GPU  ".into(), "Padded GPU".into())
        );
        assert_eq!("name= padded gpu".parse::<Selector>().unwrap().first().unwrap(), device());
        assert_eq!(
            (device().vendor().unwrap(), device().profile().unwrap()),
            ("no terminator".into(), "caf\u{FFFD} \x1b[0m".into())
        );
        assert_eq!(
            DeviceValue::query(&device(), DeviceInfo::Profile).unwrap().to_string(),
            "caf\u{FFFD} \\u{1b}[0m"
        );
        let (_, report) = build().unwrap();
        assert_eq!(
            report.warnings().map(|warning| warning.message.as_str()).collect::<Vec<_>>(),
            ["one", "two"]
        );
    })
}

#[test]
fn versions_are_read_in_the_specified_form_only() -> Outcome {
    let versions = ["OpenCL 1.0", "OpenCL 2.0 AMD-APP (2431.0)", "3.0 beta"];
    pocl().answer_in_turn(DeviceInfo::Version, versions.map(text)).run(|| {
        assert_eq!(
            [(); 2].map(|()| device().version().unwrap()),
            [OpenclVersion::new(1, 0), OpenclVersion::new(2, 0)]
        );
        assert!(
            matches!(device().version(), Err(Error::InvalidVersion { text }) if text == "3.0 beta")
        );
    })
}

#[test]
fn unknown_values_are_kept_and_printed() -> Outcome {
    let script = pocl()
        .answer(DeviceInfo::Type, Recorded::U64(3))
        .answer(DeviceInfo::LocalMemType, Recorded::U32(0x1000_0006))
        .answer(DeviceInfo::Name, Recorded::Status(-9999))
        .answer(EventInfo::CommandExecutionStatus, Recorded::U32(-1234_i32 as u32));
    script.run(|| {
        assert_eq!(
            device().device_type().unwrap().to_string(),
            "CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU"
        );
        assert_eq!(
            DeviceInfo::LocalMemType.query::<ChannelOrder>(&device()).unwrap().to_string(),
            "0x10000006"
        );
        assert_eq!(
            device().name().unwrap_err().to_string(),
            "CL_DEVICE_NAME failed with status -9999"
        );
        assert_eq!(
            queue()
                .marker()
                .unwrap()
                .command_execution_status()
                .unwrap()
                .error()
                .unwrap()
                .to_string(),
            "-1234"
        );
    })
}

#[test]
fn a_log_neither_invents_warnings_nor_hides_a_failure() -> Outcome {
    // The mock rejects an empty device list that is not null, so this also shows that null is passed.
    pocl()
        .answer(ProgramBuildInfo::BuildLog, text("\n"))
        .run(|| assert_eq!(build().unwrap().1.to_string(), ""))?;
    let failing = pocl().fail("clBuildProgram", Status::OutOfResources);
    for (log, shown) in [
        (text("too many \x07registers"), "too many \\u{7}registers"),
        (Recorded::Status(-6), "CL_OUT_OF_HOST_MEMORY"),
    ] {
        failing.clone().answer(ProgramBuildInfo::BuildLog, log).run(|| {
            let error = build().unwrap_err();
            assert!(
                matches!(error, Error::Build { status: Status::OutOfResources, .. })
                    && error.to_string().contains(shown),
                "{error}"
            );
        })?;
    }
    Ok(())
}

#[test]
fn each_device_is_paired_with_its_binary_if_it_has_one() -> Outcome {
    machine(&[r#""devices": [DEVICE, DEVICE]"#])
        .answer(ProgramInfo::BinarySizes, Recorded::Sizes(vec![0, 200]))
        .run(|| {
            let (program, _) = build().unwrap();
            let devices = program.devices().unwrap();
            assert_eq!(
                program.binaries().unwrap(),
                [(devices[0].clone(), None), (devices[1].clone(), Some(vec![2; 200]))]
            );
        })
}

#[test]
fn stamps_that_are_backwards_or_absent_are_errors() -> Outcome {
    pocl()
        .answer(ProfilingInfo::Start, Recorded::U64(500))
        .answer(ProfilingInfo::End, Recorded::U64(20))
        .run(|| {
            let error = queue().marker().unwrap().duration().unwrap_err();
            assert_eq!(
                error.to_string(),
                "CL_PROFILING_COMMAND_END (20 ns) is before CL_PROFILING_COMMAND_START (500 ns)"
            );
        })?;
    [Status::ProfilingInfoNotAvailable, Status::InvalidValue].into_iter().try_for_each(|answer| {
        pocl().fail("clGetEventProfilingInfo", answer).run(|| {
            assert!(matches!(queue().marker().unwrap().profile(), Err(Error::ProfilingUnavailable { status }) if status == answer));
        })
    })
}

#[test]
fn a_stamp_that_was_left_0_is_an_error() -> Outcome {
    use ProfilingInfo::{End, Queued, Start, Submit};
    let stamps =
        [(Queued, 732_000_000_000), (Submit, 732_000_000_100), (Start, 0), (End, 732_000_000_900)];
    let script = stamps
        .into_iter()
        .fold(pocl(), |script, (key, stamp)| script.answer(key, Recorded::U64(stamp)));
    script.run(|| {
        let event = queue().marker().unwrap();
        for duration in [event.duration(), event.profile().unwrap().duration()] {
            assert!(matches!(duration, Err(Error::StampsOutOfOrder { second: (Start, 0), .. })));
        }
    })
}

#[test]
fn a_device_that_is_its_own_parent_has_no_endless_chain() -> Outcome {
    let itself = Recorded::Handles(vec![cl_recording::Handle::Device(0, 0)]);
    pocl().answer(DeviceInfo::ParentDevice, itself).run(|| {
        let chain = std::iter::successors(Some(device()), |device| device.parent_device().ok()?);
        assert!(chain.take(1000).count() < 1000);
    })
}

#[test]
fn binaries_that_grow_stay_inside_the_sizes_that_were_reported() -> Outcome {
    let sizes = [8, 8, 1 << 20].map(|size| Recorded::Sizes(vec![size]));
    pocl().answer_in_turn(ProgramInfo::BinarySizes, sizes).run(|| {
        let binary = build().unwrap().0.binaries().unwrap().remove(0).1.unwrap();
        assert!(binary.iter().all(|byte| *byte == 1));
    })
}

#[test]
fn enumeration_is_serialised() -> Outcome {
    pocl().race_in_enumeration().run(|| {
        let count = || platforms().unwrap()[0].devices().unwrap().len();
        let counts = std::thread::scope(|scope| {
            [(); 16].map(|()| scope.spawn(count)).map(|thread| thread.join().unwrap())
        });
        assert_eq!(counts, [1; 16]);
    })
}

#[test]
fn sizes_that_fit_no_value_are_errors() -> Outcome {
    const WORD: usize = size_of::<usize>();
    let script = pocl()
        .answer(DeviceInfo::MaxComputeUnits, bytes(&[]))
        .answer(DeviceInfo::MaxWorkItemSizes, bytes(&[1; 22]))
        .answer(DeviceInfo::Name, Recorded::Nothing);
    script.run(|| {
        assert!(matches!(
            device().max_compute_units(),
            Err(QueryError::WrongSize { actual: 0, .. })
        ));
        assert!(matches!(
            device().max_work_item_sizes(),
            Err(QueryError::WrongSize { expected: Size::Multiple(WORD), actual: 22, .. })
        ));
        assert!(matches!(device().name(), Err(QueryError::Invalid { .. })));
    })
}

#[test]
fn an_answer_that_changes_size_comes_whole_or_not_at_all() -> Outcome {
    let long = |length| text(&"x".repeat(length));
    let script = pocl()
        .answer_in_turn(DeviceInfo::Name, [2000, 2000, 3000].map(long))
        .answer_in_turn(DeviceInfo::Vendor, [2000, 2000, 5].map(long))
        .answer_in_turn(DeviceInfo::Profile, (2000..2020).map(long))
        .answer(DeviceInfo::Version, Recorded::Unstable)
        .answer(DeviceInfo::MaxWorkItemSizes, Recorded::Claims(4096));
    [script.clone(), script.cut_answers()].iter().try_for_each(|script| {
        script.run(|| {
            assert_eq!(
                (device().name().unwrap().len(), device().vendor().unwrap().len()),
                (3000, 5)
            );
            assert!(matches!(device().profile(), Err(QueryError::Unstable { .. })));
            assert!(matches!(device().version(), Err(Error::Query(QueryError::Unstable { .. }))));
            assert_eq!(
                device().max_work_item_sizes().unwrap(),
                [0; 4096 / size_of::<usize>()],
                "bytes that the driver never wrote are zeros"
            );
        })
    })
}

#[test]
fn a_huge_size_is_refused() -> Outcome {
    let huge = usize::try_from(1_u64 << 40).unwrap_or(usize::MAX / 2);
    let script = pocl()
        .answer(DeviceInfo::Name, Recorded::Claims(huge as u64))
        .answer(ProgramInfo::BinarySizes, Recorded::Sizes(vec![huge as u64]));
    script.run(|| {
        assert!(matches!(device().name(), Err(QueryError::TooLarge { size, .. }) if size == huge));
        assert!(matches!(
            build().unwrap().0.binaries(),
            Err(Error::Query(QueryError::TooLarge { .. }))
        ));
    })
}

#[test]
fn a_refused_retain_never_becomes_an_extra_release() -> Outcome {
    // The mock aborts when an object is used after its last release.
    pocl().fail("clRetainContext", Status::OutOfHostMemory).run(|| {
        let context = Context::new([&device()]).unwrap();
        let clone = context.clone();
        assert!(clone.clone().into_raw().is_err());
        drop(context);
        assert_eq!(clone.reference_count(), Ok(1));
    })
}

#[test]
fn nvidia_s_failure_at_argument_info_is_tried_again_without_it() -> Outcome {
    let log = text(
        "ptxas application ptx input, line 27; fatal   : Parsing error near '}': syntax error",
    );
    let script = Script::shipped("nvidia-h100")?.answer(ProgramBuildInfo::BuildLog, log);
    script.fail("clBuildProgram", Status::BuildProgramFailure).run(|| {
        assert!(build().is_err());
        assert_eq!(cl_mock::usage().unwrap().calls["clBuildProgram"], 2);
    })
}
