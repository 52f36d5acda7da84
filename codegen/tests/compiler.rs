//! A header means what it means to a C compiler, on each target.

mod common;

use std::fmt::Write;
use std::process::Command;

use common::*;

const TARGETS: [&str; 6] = [
    "x86_64-unknown-linux-gnu",
    "i686-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "i686-pc-windows-msvc",
];

/// The code that is generated for the header, which must cause no shortfall.
fn generated(scratch: &Scratch, header: &str, options: &str) -> String {
    let _ = std::fs::remove_dir_all(scratch.path("out"));
    scratch.write("kit/v.h", header);
    let inputs = "--headers . --vendor-header kit/v.h --extend --functions --strict";
    succeeds(scratch.run(&format!("generate {inputs} --out out{options}")));
    contents(&scratch.path("out/src")).into_values().collect()
}

#[track_caller]
fn assert_has(code: &str, parts: &[&str]) {
    for part in parts {
        assert!(code.contains(part), "{part}\n{code}");
    }
}

#[test]
fn a_flag_in_the_sign_bit_is_one_bit() {
    let header = "/* cl_mem_flags - bitfield */\n#define CL_MEM_A (1 << 31)\n#define CL_MEM_B (CL_MEM_A | 1)\n\
                  #define CL_MEM_C (~CL_MEM_READ_ONLY)\n/* Error codes */\n#define CL_D (1 << 31)";
    let code = generated(&Scratch::new(), header, "");
    let flags =
        ["A: cl_mem_flags = 0x80000000;", "B: cl_mem_flags = 0x80000001;", "= 0xFFFFFFFFFFFFFFFB;"];
    assert_has(&code, &flags);
    assert_has(&code, &["CL_D: cl_int = -2147483648;"]);
}

#[test]
fn the_target_chooses_branches_sizes_and_calling_conventions() {
    let header = "#include <limits.h>\n#include <stdint.h>\n#define cl_acme 1\n\
        #if UINTPTR_MAX == UINT64_MAX\ntypedef cl_ulong cl_address;\n#else\ntypedef cl_uint cl_address;\n#endif\n\
        #ifdef _WIN32\ncl_int CL_API_CALL clWindows(cl_int);\n#endif\n\
        cl_int clPlain(void (*done)(void));\n#define ACME_ANY UINT_MAX\n#define ACME_LONG LONG_MAX\n\
        typedef struct { cl_uint n; cl_float4 v; cl_ulong at; } cl_import;\n\
        #define ACME_SIZE ((int)sizeof(cl_import))";
    let scratch = Scratch::new();
    let linux = generated(&scratch, header, "");
    assert_has(
        &linux,
        &[
            "cl_address = cl_ulong;",
            "ACME_ANY: u32 = 0xFFFFFFFF;",
            "ACME_LONG: i64",
            "SIZE: i32 = 48;",
        ],
    );
    assert!(!linux.contains("clWindows") && !linux.contains("extern \"C\""));
    let windows = generated(&scratch, header, " --target i686-pc-windows-msvc");
    assert_has(&windows, &["cl_address = cl_uint;", "ACME_LONG: i32", "SIZE: i32 = 32;"]);
    assert_has(
        &windows,
        &["clWindows", "extern \"C\" {", "done: Option<unsafe extern \"C\" fn()>"],
    );
    assert!(!windows.contains("Align"));
    succeeds(scratch.run("check --out out"));
    let (query, api) = (root().join("cl-query"), root().join("cl-api"));
    scratch.write(
        "out/Cargo.toml",
        &scratch
            .read("out/Cargo.toml")
            .replace("cl-query = {", &format!("cl-query = {{ path = {query:?},"))
            .replace("cl-api = {", &format!("cl-api = {{ path = {api:?},")),
    );
    let source = "fn _plain(it: opencl_enums::ext::cl_acme::Functions) -> \
        Option<unsafe extern \"C\" fn(Option<unsafe extern \"C\" fn()>) -> i32> { it.clPlain }\nfn main() {}";
    scratch.run_program("opencl-enums.path = \"../out\"", source);
}

#[test]
fn includes_are_found_as_in_c() {
    let scratch = Scratch::new();
    scratch.write(
        "include/ids.h",
        "#define BASE 0x7000\n/* cl_mem_flags */\n#define CL_MEM_INNER (1ULL << 40)",
    );
    scratch.write("include/stdint.h", "#error the machine's own");
    scratch.write("kit/near.h", "#define NEAR 2");
    let header = "#include <ids.h>\n#include \"near.h\"\n#include \"stdint.h\"\n#include \"EGL/egl.h\"\n\
                  #ifdef V2\n#define ACME_ID (BASE + NEAR + MORE)\n#endif\ntypedef EGLint cl_egl_count;";
    let code = generated(&scratch, header, " -I include -D V2 -DMORE=1");
    assert_has(&code, &["ACME_ID: i32 = 0x7003;", "const INNER: MemFlags", "cl_egl_count = i32;"]);

    scratch.write("kit/v.h", "#include <kit.h>\nkit_size clSize(void);");
    let output = scratch.run("export --headers . --vendor-header kit/v.h");
    fails(
        output,
        &["kit/v.h:2:1: unknown type name 'kit_size'", "kit/v.h:1: `kit.h` was not found"],
    );
}

#[test]
fn what_vendors_really_write_generates() {
    let scratch = Scratch::new();
    let old = "#ifndef __CL_EXT_H\n#define __CL_EXT_H\n#include <CL/cl.h>\n#define cl_acme_old 1\n\
               cl_int clOld(cl_context) CL_EXT_SUFFIX__VERSION_1_1;\n#endif";
    scratch.write("kit/CL/cl_ext.h", old);
    let header = "#include \"CL/cl_ext.h\"\n#define cl_acme 1\n\
        typedef struct { bool is_on; wchar_t name[4]; DWORD flags; } cl_pump;\n\
        extern CL_API_ENTRY CL_EXT_PREFIX__VERSION_1_1_DEPRECATED cl_int CL_API_CALL\n\
        clStart(cl_device_id) CL_EXT_SUFFIX__VERSION_1_2;";
    let code = generated(&scratch, header, "");
    assert_has(&code, &["is_on: bool", "name: [i32; 4]", "flags: u32", "fn clStart(", "fn clOld("]);

    scratch.write(
        "kit/CL/cl_ext.h",
        &old.replace("cl_int clOld", "typedef float cl_semaphore_khr; cl_int clOld"),
    );
    fails(scratch.run("generate --out out"), &["kit/CL/cl_ext.h:5:", "redefinition"]);

    std::fs::write(
        scratch.path("kit/v.h"),
        b"/* \xA9 Acme */\r\n#define ACME_A 1\r\n#define ACME_B \"\xFC\"",
    )
    .unwrap();
    let output = scratch.run("generate --out out --without strict");
    assert!(
        errors(&output)
            .contains("ACME_B is skipped, because it is not a constant: its text is not UTF-8")
    );
    assert!(scratch.read("out/src/generated/constants.rs").contains("ACME_A: i32 = 1;"));
}

#[test]
fn the_stand_ins_agree_with_this_system_s_headers() {
    let stand_ins = include_str!("../data/system.h");
    let stand_ins = &stand_ins
        [stand_ins.find("//: stddef.h").unwrap()..stand_ins.find("//: windows.h").unwrap()];
    let names = stand_ins
        .lines()
        .filter_map(|line| line.strip_prefix("//: "))
        .flat_map(|line| line.split(' '));
    let mut header = String::from_iter(names.map(|name| format!("#include <{name}>\n")));
    let macros =
        stand_ins.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
    let is_integer = |name: &&str| {
        ["_MIN", "_MAX", "_DIG", "_EXP", "_BIT"].iter().any(|end| name.ends_with(end))
            && !["FLT_M", "DBL_M", "LDBL_M"]
                .iter()
                .any(|start| name.starts_with(start) && name.len() < 9)
    };
    let mut values = Vec::from_iter(macros.filter(is_integer).map(str::to_owned));
    let types =
        "int_fast16_t uint_fast32_t intmax_t wchar_t wint_t time_t clock_t off_t ssize_t ldiv_t"
            .split(' ');
    values.extend(types.map(|name| format!("sizeof({name})")));
    values
        .iter()
        .enumerate()
        .for_each(|(index, value)| writeln!(header, "#define V{index} ({value})").unwrap());

    let scratch = Scratch::new();
    scratch.write("v.h", &header);
    let export = scratch.export("--headers . --vendor-header v.h --strict");
    let macros = export["macros"].as_array().unwrap();
    for (index, value) in values.iter().enumerate() {
        let ours = &macros.iter().find(|it| it["name"] == format!("V{index}")).unwrap()["value"];
        let suffix = if ours.as_i64().is_some() { "" } else { "U" };
        writeln!(header, "_Static_assert((__int128){value} == {ours}{suffix}, {value:?});")
            .unwrap();
    }
    assert!(values.len() > 90);
    cc(&scratch, &pinned(), &header, &["-fsyntax-only"]);
}

/// The built-in types as a crate that needs no standard library, so that rustc lays them out for any target.
fn bare_types() -> String {
    let mut source = String::from(
        r#"#![feature(no_core, lang_items)] #![no_core] #![allow(warnings)]
        #[lang = "pointee_sized"] trait PointeeSized {}
        #[lang = "meta_sized"] trait MetaSized: PointeeSized {}
        #[lang = "sized"] trait Sized: MetaSized {}
        #[lang = "copy"] trait Copy {}
        #[lang = "drop_in_place"] unsafe fn drop_in_place<T: ?Sized>(_: *mut T) {}
        pub enum Option<T> { None, Some(T) } pub enum c_void {} mod core { pub mod ffi { pub type c_char = i8; } }
        "#,
    );
    for folder in ["cl-enums", "cl-api"] {
        let text =
            std::fs::read_to_string(root().join(folder).join("src/generated/types.rs")).unwrap();
        for mut item in syn::parse_file(&text).unwrap().items {
            let (attributes, name) = match &mut item {
                syn::Item::Struct(item) => (&mut item.attrs, item.ident.to_string()),
                syn::Item::Type(item) => (&mut item.attrs, item.ident.to_string()),
                syn::Item::Use(_) | syn::Item::Impl(_) => continue,
                _ => panic!("a new kind of item needs a case here"),
            };
            attributes.retain(|it| it.path().is_ident("repr") || it.path().is_ident("cfg_attr"));
            writeln!(source, "{}\npub struct alias_{name}({name});", quote::quote!(#item)).unwrap();
            writeln!(source, "#[no_mangle] pub fn use_{name}(_: &alias_{name}, _: {name}) {{}}")
                .unwrap();
        }
    }
    source
}

#[test]
fn the_built_in_types_have_clang_s_layout_on_each_target() {
    let scratch = Scratch::new();
    scratch.complete_dispatch_table();
    scratch.write("types.rs", &bare_types());
    scratch.write("extras.h", include_str!("../data/extras.h"));
    for target in TARGETS {
        let mut rustc = Command::new("rustc");
        rustc.args([
            "types.rs",
            "--crate-type=lib",
            "--emit=llvm-ir",
            "-Zprint-type-sizes",
            "--target",
            target,
        ]);
        let printed = succeeds(
            rustc.env("RUSTC_BOOTSTRAP", "1").current_dir(scratch.path("")).output().unwrap(),
        );
        let (mut checks, mut owner, mut offset) = (String::new(), "", 0);
        for line in printed.lines().map(|line| line.trim_start_matches("print-type-size").trim()) {
            let name = line.split('`').nth(1).unwrap_or_default();
            let numbers =
                line.rsplit('`').next().unwrap().split(' ').filter_map(|word| word.parse().ok());
            let condition =
                match (line.split(' ').next().unwrap(), &Vec::<usize>::from_iter(numbers)[..]) {
                    ("type:", &[size, align]) => {
                        (owner, offset) = (if name.starts_with("cl_") { name } else { "" }, 0);
                        // In C, these stand for a function and not for a pointer to one.
                        let is_function =
                            |name: &&str| !name.starts_with("cl_") && name.ends_with("_t");
                        let name = name.strip_prefix("alias_").filter(|name| !is_function(name));
                        name.map(|name| {
                            format!("sizeof({name}) == {size} && _Alignof({name}) == {align}")
                        })
                    }
                    (kind @ ("field" | "padding:"), &[size, ..]) if !owner.is_empty() => {
                        offset += size;
                        let field = name.trim_start_matches('.').trim_end_matches('_');
                        (kind == "field")
                            .then(|| format!("offsetof({owner}, {field}) == {}", offset - size))
                    }
                    _ => None,
                };
            checks.extend(condition.map(|it| format!("_Static_assert({it}, {it:?});\n")));
        }
        let counts = ["sizeof", "offsetof"].map(|word| checks.matches(word).count() / 2);
        assert!(counts[0] > 450 && counts[1] > 250, "{counts:?}");
        scratch.write("checks.h", &checks);
        scratch.export(&format!(
            "--headers . --vendor-header extras.h --vendor-header checks.h --target {target}"
        ));
    }
}

#[test]
fn the_icd_tag_has_clang_s_value_for_each_pointer_width() {
    let text = std::fs::read_to_string(root().join("cl-enums/src/generated/constants.rs")).unwrap();
    let scratch = Scratch::new();
    for (width, target) in [("64", TARGETS[0]), ("32", TARGETS[1])] {
        let start =
            format!("target_pointer_width = \"{width}\")]\npub const CL_ICD2_TAG_KHR: isize = ");
        let value = text.split_once(&start).unwrap().1.split_once(';').unwrap().0;
        scratch.write("checks.h", &format!("_Static_assert(CL_ICD2_TAG_KHR == {value}, \"\");"));
        scratch.export(&format!("--headers . --vendor-header checks.h --target {target}"));
    }
}

#[test]
fn every_record_has_a_default_of_zeros() {
    let header = "typedef cl_uchar cl_key[40];\n\
        typedef union { cl_uchar small; cl_key large; } cl_either;\n\
        typedef struct { cl_key keys[2]; _Alignas(32) void *type; void (*done)(void); cl_either either; } cl_ring;";
    let scratch = Scratch::new();
    scratch.write("v.h", header);
    succeeds(scratch.run("generate --headers . --vendor-header v.h --strict --out out"));
    let source = "fn main() {
        let ring = opencl_enums::cl_ring::default();
        assert!(ring.keys == [[0; 40]; 2] && ring.type_.is_null() && ring.done.is_none());
        assert_eq!(unsafe { ring.either.large }, [0; 40]);
    }";
    scratch.run_program("opencl-enums.path = \"../out\"", source);
}

#[test]
fn a_table_adds_a_dispatch_slot_only_where_it_follows_the_last() {
    let scratch = Scratch::new();
    scratch.complete_dispatch_table();
    scratch.write("v.h", "typedef cl_int clNext_t(void);\ntypedef cl_int clLater_t(void);");
    scratch.write("t.toml", "version = 2\n[slots]\nclNext = 150\nclLater = 152");
    succeeds(
        scratch
            .run("generate --headers . --vendor-header v.h --table t.toml --functions --out out"),
    );
    let code: String = contents(&scratch.path("out/src")).into_values().collect();
    assert!(code.contains("pub clNext: Option<clNext_t>") && !code.contains("pub clLater:"));
}
