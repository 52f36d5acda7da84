//! Runs the three examples.

use std::process::Command;

#[test]
fn each_binding_gives_pocl_s_typed_answers() {
    let printed = [
        env!("CARGO_BIN_EXE_on_cl_sys"),
        env!("CARGO_BIN_EXE_on_opencl3"),
        env!("CARGO_BIN_EXE_on_ocl_core"),
    ]
    .map(|example| {
        let output = Command::new(example).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    });
    assert!(
        printed[0].contains("Portable Computing Language: CL_DEVICE_TYPE_CPU ["),
        "{printed:?}"
    );
    assert!(printed.iter().all(|text| *text == printed[0]), "{printed:?}");
}
