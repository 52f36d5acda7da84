//! Finding the library, its functions and a platform's extensions. Each scenario has a process of its own.

#![cfg(all(feature = "std", feature = "extensions", not(feature = "link")))]
#![allow(clippy::undocumented_unsafe_blocks)]

use std::ptr::{null, null_mut};

use cl_api::*;
use cl_mock::{Recorded, Script};
use cl_query::{DeviceInfo, PlatformInfo, Status};

type Outcome = Result<(), cl_mock::Error>;

fn with_library(name: &str, scenario: impl FnOnce()) -> Outcome {
    Script::shipped("clover")?.run(|| {
        unsafe { std::env::set_var("CL_RUNTIME_LIBRARY", name) };
        scenario();
    })
}

fn platform() -> cl_platform_id {
    let mut platform = null_mut();
    assert_eq!(unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) }, CL_SUCCESS);
    platform
}

/// Calls a function of each shape.
fn every_call_reports(expected: cl_int) {
    let mut status = CL_SUCCESS;
    unsafe {
        assert_eq!(clFlush(null_mut()), expected);
        assert_eq!((clCreateUserEvent(null_mut(), &mut status), status), (null_mut(), expected));
        assert!(clCreateUserEvent(null_mut(), null_mut()).is_null());
        assert!(clSVMAlloc(null_mut(), 0, 1, 0).is_null());
        clSVMFree(null_mut(), null_mut());
    }
}

/// The first device lists just this extension, with this version if any.
fn listing(name: &str, version: Option<[u32; 3]>) -> Script {
    let entry = version.map_or(Recorded::Status(CL_INVALID_VALUE), |[major, minor, patch]| {
        Recorded::NameVersions(vec![(name.into(), CL_MAKE_VERSION(major, minor, patch))])
    });
    let script = Script::shipped("rusticl").unwrap();
    script
        .answer(DeviceInfo::Extensions, Recorded::Text(name.into()))
        .answer(DeviceInfo::ExtensionsWithVersion, entry)
}

#[test]
fn a_missing_library_is_a_status_with_a_cause() -> Outcome {
    with_library("/no/\x1b[2J.so", || {
        every_call_reports(CL_PLATFORM_NOT_FOUND_KHR);
        let error = library::load().unwrap_err();
        let (text, cause) = (
            error.to_string(),
            if cfg!(windows) {
                "(os error 126)"
            } else {
                r"/no/\u{1b}[2J.so (/no/\u{1b}[2J.so: cannot open"
            },
        );
        assert!(text.contains(r"/no/\u{1b}[2J.so (") && text.contains(cause), "{error}");
        assert!(!text.contains('\x1b'));
        assert_eq!(Function::clFlush.address(), Err(error));
        assert_eq!(unsafe { ext::cl_khr_icd::Functions::load(null_mut()) }.err(), Some(error));
    })
}

#[test]
fn a_missing_function_is_a_status_with_a_cause() -> Outcome {
    with_library(if cfg!(windows) { "kernel32.dll" } else { "libm.so.6" }, || {
        every_call_reports(CL_INVALID_OPERATION);
        assert_eq!(library::load(), Ok(()));
        assert_eq!(
            Function::clFlush.address().unwrap_err().to_string(),
            "the OpenCL library lacks clFlush"
        );
    })
}

#[test]
fn a_table_calls_what_the_closure_finds() {
    unsafe extern "system" fn flush(queue: cl_command_queue) -> cl_int {
        queue.addr() as cl_int
    }
    let table = unsafe {
        Functions::load_with(|name| if name == c"clFlush" { flush as *mut _ } else { null_mut() })
    };
    let (queue, mut status) = (std::ptr::without_provenance_mut(7), CL_SUCCESS);
    assert_eq!(unsafe { (table.clFlush(queue), table.clFinish(queue)) }, (7, CL_INVALID_OPERATION));
    assert!(unsafe { table.clCreateKernel(null_mut(), null(), &mut status) }.is_null());
    assert!(status == CL_INVALID_OPERATION && table.clFinish.is_none());
}

#[test]
fn an_address_without_the_extension_is_not_enough() -> Outcome {
    listing("cl_khr_subgroups_and_more", None).run(|| {
        let name = c"clGetKernelSubGroupInfoKHR".as_ptr();
        assert!(!unsafe { clGetExtensionFunctionAddressForPlatform(platform(), name) }.is_null());
        let error = unsafe { ext::cl_khr_subgroups::Functions::load(platform()) }.unwrap_err();
        assert_eq!(error.to_string(), "the platform does not support cl_khr_subgroups");
        let error = unsafe { ext::cl_khr_icd::Functions::load(null_mut()) }.unwrap_err();
        assert!(matches!(error, LoadError::Query { status: Status::InvalidPlatform, .. }));
    })
}

#[test]
fn an_opencl_1_1_platform_gets_the_older_lookup() -> Outcome {
    // The mock aborts at a call that is newer than its platform.
    Script::shipped("clover")?.run(|| {
        let icd = unsafe { ext::cl_khr_icd::Functions::load(platform()) }.unwrap();
        let mut count = 0;
        assert_eq!(
            (unsafe { icd.clIcdGetPlatformIDsKHR(0, null_mut(), &mut count) }, count),
            (CL_SUCCESS, 1)
        );
    })
}

#[test]
fn an_extension_without_functions_or_with_a_huge_list_is_an_error() -> Outcome {
    let script = listing("cl_khr_semaphore", None);
    let load =
        || unsafe { ext::cl_khr_semaphore::Functions::load(platform()) }.unwrap_err().to_string();
    script.clone().fail("clGetExtensionFunctionAddressForPlatform", Status::InvalidValue).run(
        || {
            assert_eq!(
                load(),
                "the platform lists cl_khr_semaphore, but has none of its functions"
            );
        },
    )?;
    script.answer(PlatformInfo::Extensions, Recorded::Claims(1 << 40)).run(|| {
        assert_eq!(load(), "clGetPlatformInfo failed with status CL_OUT_OF_HOST_MEMORY");
    })
}

#[test]
fn a_final_extension_loads_from_the_version_that_fixed_its_signatures() -> Outcome {
    for (version, loads) in
        [(Some([1, 0, 1]), false), (Some([1, 0, 2]), true), (Some([2, 0, 0]), true), (None, true)]
    {
        listing("cl_ext_buffer_device_address", version).run(|| {
            assert_eq!(
                unsafe { ext::cl_ext_buffer_device_address::Functions::load(platform()) }.is_ok(),
                loads
            );
        })?;
    }
    Ok(())
}

#[test]
#[cfg(feature = "beta")]
fn a_provisional_extension_loads_only_in_versions_with_these_signatures() -> Outcome {
    let load = || {
        unsafe { ext::cl_khr_command_buffer::Functions::load(platform()) }
            .map_err(|error| error.to_string())
    };
    Script::shipped("pocl-3.1")?.run(|| {
        let expected = "the platform has cl_khr_command_buffer 0.9.0, and these signatures are those of 0.9.5 to 0.9.8";
        assert_eq!(load().unwrap_err(), expected);
    })?;
    Script::shipped("intel-cpu")?.run(|| assert!(load().unwrap_err().contains(" 1.0.0, ")))?;
    listing("cl_khr_command_buffer", None)
        .run(|| assert!(load().unwrap_err().contains("reports no version")))?;
    Script::shipped("pocl-7.1")?.run(|| assert_eq!(load().err(), None))
}

#[test]
fn a_device_s_version_counts_before_its_platform_s() -> Outcome {
    let load = || unsafe { ext::cl_ext_buffer_device_address::Functions::load(platform()) };
    let name = "cl_ext_buffer_device_address";
    for (of_platform, of_device, loads) in [(0, 1, true), (1, 0, false)] {
        let version = CL_MAKE_VERSION(of_platform, 0, 2);
        listing(name, Some([of_device, 0, 2]))
            .answer(PlatformInfo::Extensions, Recorded::Text(name.into()))
            .answer(
                PlatformInfo::ExtensionsWithVersion,
                Recorded::NameVersions(vec![(name.into(), version)]),
            )
            .run(|| assert_eq!(load().is_ok(), loads))?;
    }
    Script::shipped("pocl-7.1")?.run(|| assert_eq!(load().err(), None))
}

#[test]
fn only_the_loader_s_extensions_fall_back_to_the_look_up_without_a_platform() -> Outcome {
    listing("cl_khr_semaphore", None)
        .fail("clGetExtensionFunctionAddressForPlatform", Status::InvalidValue)
        .run(|| unsafe {
            assert_eq!(ext::cl_loader_info::Functions::load(platform()).err(), None);
            assert!(ext::cl_khr_semaphore::Functions::load(platform()).is_err());
        })
}

#[test]
fn of_the_opencl_1_1_platforms_only_clover_gets_the_newer_look_up() -> Outcome {
    let load = || unsafe { ext::cl_khr_il_program::Functions::load(platform()) }.err();
    let clover =
        Script::shipped("clover")?.fail("clGetExtensionFunctionAddress", Status::InvalidValue);
    clover.run(|| assert_eq!(load(), None))?;
    clover
        .answer(PlatformInfo::Version, Recorded::Text("OpenCL 1.1 Acme".into()))
        .run(|| assert!(matches!(load(), Some(LoadError::EmptyExtension { .. }))))
}

#[test]
#[cfg(target_os = "linux")]
fn a_set_group_id_process_ignores_the_variable() -> std::io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::process::Command;

    const NAME: &str = "a_set_group_id_process_ignores_the_variable";
    if std::env::var_os(NAME).is_some() {
        println!("obeyed: {}", format!("{:?}", library::load()).contains("/no/such.so"));
        return Ok(());
    }
    let copy = format!("{}/{NAME}-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    // A file that this process wrote could still be open in a child that another test forks.
    assert!(Command::new("cp").arg(std::env::current_exe()?).arg(&copy).status()?.success());
    let own = std::fs::metadata(&copy)?.gid();
    let groups = String::from_utf8(Command::new("id").arg("-G").output()?.stdout).unwrap();
    let mut groups = groups.split_whitespace().flat_map(str::parse).chain([65534]);
    let has_other = groups.any(|group| group != own && chown(&copy, None, Some(group)).is_ok());
    let printed = [0o710, 0o2710].map(|mode| {
        std::fs::set_permissions(&copy, PermissionsExt::from_mode(mode))?;
        let mut child = Command::new(&copy);
        child.args(["--exact", NAME, "--nocapture"]).env(NAME, "1");
        child.env("CL_RUNTIME_LIBRARY", "/no/such.so").output()
    });
    std::fs::remove_file(&copy)?;
    assert!(has_other, "the test needs root, or a user with a second group");
    for (output, expected) in printed.into_iter().zip(["obeyed: true", "obeyed: false"]) {
        let printed = String::from_utf8(output?.stdout).unwrap();
        assert!(printed.contains(expected), "{printed}");
    }
    Ok(())
}
