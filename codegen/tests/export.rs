//! The JSON is enough to decode every answer.

mod common;

use std::collections::BTreeMap;
use std::process::Command;

use common::*;

#[test]
fn every_type_that_is_mentioned_is_defined() {
    for options in ["--headers . --beta", "--headers . --opencl 1.2", "--headers /usr/include"] {
        let export = Scratch::new().export(options);
        let list = |name: &str| export[name].as_array().unwrap().iter();
        let types: BTreeMap<_, _> =
            list("types").map(|ty| (ty["name"].as_str().unwrap(), ty)).collect();
        let members = |key| {
            move |owner: &serde_json::Value| owner[key].as_array().cloned().unwrap_or_default()
        };
        let parts = list("types")
            .flat_map(members("fields"))
            .chain(list("functions").flat_map(members("parameters")));
        let mentioned = (list("queries").flat_map(|query| [&query["c_type"], &query["input"]]))
            .chain(list("functions").map(|function| &function["result"]))
            .chain(list("types").map(|ty| &ty["type"]))
            .cloned()
            .chain(parts.map(|part| part["type"].clone()));
        for text in mentioned.filter_map(|ty| ty.as_str().map(str::to_owned)) {
            let name = text.trim_start_matches("const ").split(['*', '[', '(']).next().unwrap();
            let ty = types.get(name).unwrap_or_else(|| panic!("{text} with {options}"));
            assert!(ty["size"].is_u64() || text.contains(['*', '(']) || text == "void", "{text}");
        }
        assert_eq!(
            (&types["cl_name_version"]["size"], &types["cl_float3"]["align"]),
            (&68.into(), &16.into())
        );
    }
}

#[test]
fn a_python_script_decodes_a_device_s_answers() {
    let scratch = Scratch::new();
    scratch.write("opencl.json", &succeeds(scratch.run("export --headers .")));
    let mut python = Command::new("python3");
    python.arg(root().join("examples/device_info.py")).arg(scratch.path("opencl.json"));
    let printed =
        succeeds(python.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd").output().unwrap());
    for line in [
        "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS = 3",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES = [4096, 4096, 4096]",
        "CL_DEVICE_PROFILE = 'FULL_PROFILE'",
        "CL_DEVICE_OPENCL_C_ALL_VERSIONS = [{'version': 4194304, 'name': 'OpenCL C'}, ",
    ] {
        assert!(printed.contains(line), "{line}\n{printed}");
    }
}
