//! Starting without OpenCL, or with a library that is not OpenCL. A process loads once, so each case has its own.

use std::process::Command;

const PRINTS_OUTCOME: &str = "CL_RUNTIME_TEST_CHILD";

/// Starts this test again with the variable set, and returns what it prints.
fn outcome(test: &str, variable: &str, value: &std::path::Path) -> String {
    if std::env::var_os(PRINTS_OUTCOME).is_some() {
        println!("{:?}", cl_runtime::platforms());
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .args([test, "--exact", "--nocapture"])
        .env(PRINTS_OUTCOME, "1")
        .env(variable, value)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_missing_library_is_named() {
    let printed =
        outcome("a_missing_library_is_named", "CL_RUNTIME_LIBRARY", "/no/libOpenCL.so".as_ref());
    let cause = if cfg!(windows) {
        "(os error 126)"
    } else {
        "/no/libOpenCL.so (/no/libOpenCL.so: cannot open"
    };
    assert!(
        printed.contains("cannot load OpenCL")
            && printed.contains("/no/libOpenCL.so (")
            && printed.contains(cause),
        "{printed}"
    );
}

#[test]
fn a_library_without_opencl_lacks_the_entry_point() {
    let printed = outcome(
        "a_library_without_opencl_lacks_the_entry_point",
        "CL_RUNTIME_LIBRARY",
        if cfg!(windows) { "kernel32.dll" } else { "libm.so.6" }.as_ref(),
    );
    assert!(printed.contains("the OpenCL library lacks clGetPlatformIDs"), "{printed}");
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "link")))]
fn every_name_that_was_tried_is_listed() {
    // Damaged files that come first in the search path hide the system's loader.
    let folder = tempfile::tempdir().unwrap();
    for name in ["libOpenCL.so.1", "libOpenCL.so"] {
        std::fs::write(folder.path().join(name), "no library").unwrap();
    }
    let printed = outcome("every_name_that_was_tried_is_listed", "LD_LIBRARY_PATH", folder.path());
    assert!(
        printed.contains("\n  libOpenCL.so.1 (") && printed.contains("\n  libOpenCL.so ("),
        "{printed}"
    );
}

#[test]
fn the_program_needs_the_loader_only_with_the_feature_link() {
    assert!(!cl_runtime::platforms().unwrap().is_empty());
    let libraries =
        Command::new("ldd").arg(std::env::current_exe().unwrap()).output().unwrap().stdout;
    assert_eq!(String::from_utf8(libraries).unwrap().contains("libOpenCL"), cfg!(feature = "link"));
}
