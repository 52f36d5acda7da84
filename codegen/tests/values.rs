//! Holds the generated crates against independent sources: the system's C compiler, cl-sys and ocl-core.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::*;

const DEBIAN: &str = "/usr/include";

fn c_values<'a>(
    scratch: &Scratch,
    headers: &Path,
    prelude: &str,
    names: impl Iterator<Item = &'a str>,
) -> BTreeMap<String, i128> {
    let prints: String = names.map(|name| format!("printf({name} < 0 ? \"{name} %lld\\n\" : \"{name} %llu\\n\", (long long)({name}));\n")).collect();
    cc(
        scratch,
        headers,
        &format!("{prelude}#include <stdio.h>\nint main(void) {{\n{prints}}}"),
        &["-o", "values"],
    );
    let printed = succeeds(Command::new(scratch.path("values")).output().unwrap());
    printed
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .map(|(name, value)| (name.to_owned(), value.parse().unwrap()))
        .collect()
}

/// Each C name of a generated folder with its Rust path, such as `DeviceInfo::Type`.
fn rust_items(generated: &Path) -> Vec<(String, String)> {
    let mut items = Vec::new();
    for (_, text) in
        contents(generated).into_iter().filter(|(path, _)| !path.starts_with("accessors"))
    {
        let word = |text: &str| {
            text.split(|character: char| !character.is_alphanumeric() && character != '_')
                .next()
                .unwrap()
                .to_owned()
        };
        let (mut owner, mut c_name) = (String::new(), None);
        for line in text.lines().map(str::trim) {
            if let Some(rest) = line.strip_prefix("pub enum ").or(line.strip_prefix("pub struct "))
            {
                owner = word(rest);
            } else if let Some(rest) =
                line.trim_start_matches("#[doc(").strip_prefix("alias = \"CL_")
            {
                c_name = Some(format!("CL_{}", word(rest)));
            } else if let Some(c_name) = c_name.take_if(|_| !line.starts_with(['#', ')'])) {
                items.push((
                    c_name,
                    format!("{owner}::{}", word(line.trim_start_matches("pub const "))),
                ));
            } else if let Some(rest) = line.strip_prefix("pub const CL_") {
                items.push((format!("CL_{}", word(rest)), format!("CL_{}", word(rest))));
            }
        }
    }
    items
}

/// Statements that check each item's value and name, and each type's round trips.
fn checks(items: &[(String, String)], values: &BTreeMap<String, i128>) -> String {
    let mut source = String::from(
        "#![allow(deprecated)]\nuse cl_enums::*;\nfn main() {\nlet mut random = fastrand::Rng::with_seed(1);\n",
    );
    for (c_name, rust) in items {
        let value = values[c_name];
        let _ = match rust.split_once("::") {
            Some((owner, _)) => writeln!(
                source,
                "named({rust}, {owner}::from_raw({value}_i128 as _), \"{c_name}\");"
            ),
            None => writeln!(source, "assert_eq!({rust} as i128, {value}, \"{c_name}\");"),
        };
    }
    let owners: BTreeSet<_> = items
        .iter()
        .filter_map(|(_, rust)| rust.split_once("::"))
        .map(|(owner, _)| owner)
        .collect();
    for owner in owners {
        let _ = writeln!(source, "round_trips(&mut random, |bits| bits as _, {owner}::raw);");
    }
    source
        + "}
        fn named<E: Copy + PartialEq + std::str::FromStr>(item: E, from_c: E, name: &str) {
            assert!(item == from_c && name.parse().ok() == Some(item), \"{name}\");
        }
        fn round_trips<R, E>(random: &mut fastrand::Rng, cut: fn(u64) -> R, raw_of: fn(E) -> R)
        where R: Copy + PartialEq + From<E>, E: Copy + PartialEq + From<R> + std::fmt::Display + std::str::FromStr {
            for _ in 0..2000 {
                let raw = cut(random.u64(..) >> random.u32(..64));
                let value = E::from(raw);
                assert!(raw_of(value) == raw && R::from(value) == raw && value.to_string().parse().ok() == Some(value), \"{value}\");
            }
        }"
}

fn package_source(name: &str) -> PathBuf {
    let metadata = Command::new(env!("CARGO"))
        .current_dir(root())
        .args(["metadata", "--format-version=1", "--all-features"])
        .output();
    let metadata: serde_json::Value = serde_json::from_str(&succeeds(metadata.unwrap())).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == name)
        .unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/lib.rs")
}

fn cl_enums() -> String {
    format!("cl-enums = {{ path = {:?}, features = [\"beta\"] }}\n", root().join("cl-enums"))
}

#[test]
fn cl_enums_has_the_c_compiler_s_values_and_links_no_opencl() {
    let scratch = Scratch::new();
    let mut items = rust_items(&root().join("cl-enums/src/generated"));
    let prelude =
        format!("{}#include {:?}\n", c_prelude(&scratch), root().join("codegen/data/extras.h"));
    // Names that Khronos has removed stay in the crate, and have no value in C.
    let macros = cc(&scratch, &pinned(), &prelude, &["-E", "-dM"]);
    items.retain(|(name, _)| macros.contains(&format!("#define {name} ")));
    let values =
        c_values(&scratch, &pinned(), &prelude, items.iter().map(|(name, _)| name.as_str()));

    let export = scratch.export("--headers . --beta");
    assert_eq!(
        entries(&export).find(|entry| !values.contains_key(entry["name"].as_str().unwrap())),
        None,
        "cl-enums lacks it"
    );
    let printed = scratch.run_program(&(cl_enums() + "fastrand = \"2\""), &checks(&items, &values));
    assert!(printed.contains("libcl_enums") && !printed.contains("-lOpenCL"), "{printed}");
}

#[test]
fn debian_s_headers_give_a_crate_with_the_c_compiler_s_values() {
    let scratch = Scratch::new();
    let output = scratch.run(&format!("generate --headers {DEBIAN} --out out --beta --strict"));
    assert_eq!((errors(&output).as_str(), output.status.success()), ("", true));
    let items = rust_items(&scratch.path("out/src/generated"));
    let values = c_values(
        &scratch,
        DEBIAN.as_ref(),
        &c_prelude(&scratch),
        items.iter().map(|(name, _)| name.as_str()),
    );
    assert!(values.len() > 1000);
    let dependencies = "cl-enums = { path = \"../out\", package = \"opencl-enums\", features = [\"serde\"] }\nfastrand = \"2\"";
    scratch.run_program(dependencies, &checks(&items, &values));
}

#[test]
fn the_export_accounts_for_every_macro_with_the_c_compiler_s_value() {
    for headers in [pinned(), DEBIAN.into()] {
        let scratch = Scratch::new();
        let export = scratch.export(&format!("--headers {} --beta", headers.display()));
        let name = |entry: &serde_json::Value| entry["name"].as_str().unwrap().to_owned();
        let exported: BTreeMap<_, i128> = entries(&export)
            .map(|entry| (name(entry), entry["value"].to_string().parse().unwrap()))
            .collect();
        assert_eq!(
            exported,
            c_values(&scratch, &headers, &c_prelude(&scratch), exported.keys().map(String::as_str))
        );

        let skipped: BTreeSet<_> = export["skipped"].as_array().unwrap().iter().map(name).collect();
        let macros = cc(&scratch, &headers, &c_prelude(&scratch), &["-E", "-dM"]);
        let names = macros
            .lines()
            .filter_map(|line| line.split([' ', '(']).nth(1))
            .filter(|name| name.starts_with("CL_") && !name.starts_with("CL_USE_DEPRECATED"));
        let lost: BTreeSet<_> = names
            .filter(|name| !exported.contains_key(*name) && !skipped.contains(*name))
            .collect();
        assert_eq!(
            Vec::from_iter(lost),
            ["CL_ENABLE_BETA_EXTENSIONS"],
            "only the test's own macro is unknown"
        );
    }
}

#[test]
fn what_cl_sys_shares_agrees_with_it() {
    let theirs = std::fs::read_to_string(package_source("cl-sys")).unwrap();
    let theirs: BTreeSet<&str> =
        theirs.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
    let generated = root().join("cl-enums/src/generated");
    let mut source = String::from("#![allow(deprecated)]\nuse std::any::TypeId;\nfn main() {\n");
    let mut shared = 0;
    for (c_name, rust) in
        rust_items(&generated).iter().filter(|(name, _)| theirs.contains(name.as_str()))
    {
        let raw = if rust.contains("::") { ".raw()" } else { "" };
        let _ = writeln!(
            source,
            "if cl_enums::{rust}{raw} as i128 != cl_sys::{c_name} as i128 {{ println!(\"differs: {c_name}\"); }}"
        );
        shared += 1;
    }
    let types = std::fs::read_to_string(generated.join("types.rs")).unwrap();
    for name in types
        .lines()
        .filter_map(|line| line.strip_prefix("pub type ")?.split(' ').next())
        .filter(|name| theirs.contains(name))
    {
        let _ = writeln!(
            source,
            "if TypeId::of::<cl_enums::{name}>() != TypeId::of::<cl_sys::{name}>() {{ println!(\"differs: {name}\"); }}"
        );
        shared += 1;
    }
    let printed = Scratch::new().run_program(&(cl_enums() + "cl-sys = \"0.4.3\""), &(source + "}"));
    let differences: Vec<_> =
        printed.lines().filter_map(|line| line.strip_prefix("differs: ")).collect();
    assert_eq!(differences, ["cl_kernel_arg_type_qualifier"]);
    assert!(shared > 500, "{shared}");
}

#[test]
fn the_variants_of_ocl_core_s_info_enums_work_too() {
    let theirs = std::fs::read_to_string(package_source("ocl-core")).unwrap();
    let mut source = String::from("use cl_sys as ffi;\nfn main() {\n");
    for declaration in theirs.split("pub enum ").skip(1) {
        let (name, body) = declaration.split_once(" {").unwrap();
        let variants =
            body.split_once('}').unwrap().0.lines().filter_map(|line| line.trim().split_once(" ="));
        for (variant, value) in
            variants.filter(|(variant, _)| name.ends_with("Info") && !variant.starts_with("//"))
        {
            // Each value is an expression in cl-sys, which compiles much faster than ocl-core.
            let value = value.split(',').next().unwrap();
            let _ = writeln!(
                source,
                "assert_eq!(cl_enums::{name}::{variant}.raw(), ({value}) as u32);"
            );
        }
    }
    assert!(source.lines().count() > 150);
    Scratch::new().run_program(&(cl_enums() + "cl-sys = \"0.4.3\""), &(source + "}"));
}

#[test]
fn every_flag_and_enum_value_has_a_description() {
    let (mut described, mut bare) = (0, Vec::new());
    for text in contents(&root().join("cl-enums/src/generated")).into_values() {
        let mut doc = String::new();
        for line in text.lines().map(str::trim) {
            if let Some(line) = line.strip_prefix("///") {
                doc += line;
                continue;
            }
            // A long alias stands on a line of its own.
            if line == "#[doc(" {
                continue;
            }
            if let Some(name) = line.trim_start_matches("#[doc(").strip_prefix("alias = \"CL_") {
                // The description stands between an alias's first sentence and the C name.
                let own = doc.split_once("`].").map_or(&*doc, |(_, rest)| rest).trim();
                if own.starts_with("`CL_") { bare.push(name.to_owned()) } else { described += 1 }
            }
            doc.clear();
        }
    }
    assert!(bare.is_empty() && described > 1000, "{described} have one, but not {bare:?}");
}
