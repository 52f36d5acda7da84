//! Vendors' headers: what they add to the built-in crates, and the C that they are written in.

mod common;

use common::*;

/// Writes the header and its table, and generates the crate `name` from them.
fn generate(
    scratch: &Scratch,
    name: &str,
    header: &str,
    table: &str,
    options: &str,
) -> std::process::Output {
    scratch.write(&format!("{name}.h"), header);
    scratch.write(&format!("{name}.toml"), &format!("version = 1\n{table}"));
    let inputs = format!("--vendor-header {name}.h --table {name}.toml --name {name} --out {name}");
    let headers = if options.contains("--headers") { "" } else { " --headers ." };
    scratch.run(&format!(
        "generate {inputs} {options}{headers} --cl-query {}",
        root().join("cl-query").display()
    ))
}

fn runtime_and(crates: &[&str]) -> String {
    let own: String = crates.iter().map(|name| format!("{name}.path = \"../{name}\"\n")).collect();
    format!(
        "{own}cl-runtime.path = {:?}\ncl-api.path = {:?}",
        root().join("cl-runtime"),
        root().join("cl-api")
    )
}

/// Lets a program answer every device query with given bytes.
const ANSWERING: &str = "
    fn device(bytes: &[u8]) -> impl cl_runtime::InfoSource<cl_runtime::DeviceInfo> {
        unsafe { cl_runtime::FnSource::new(move |call| call.reply(bytes)) }
    }
    fn bytes_of<T>(value: &T) -> &[u8] { unsafe { std::slice::from_raw_parts((value as *const T).cast(), size_of::<T>()) } }
";

#[test]
fn two_vendors_and_the_runtime_work_in_one_program() {
    let scratch = Scratch::new();
    let acme = "/* cl_device_info */\n#define CL_DEVICE_DIMENSIONS_ACME 0x1003\n\n/* cl_mem_flags */\n#define CL_MEM_WIDGET_ACME (1ULL << 40)\n";
    let table = "[queries.cl_device_info]\nCL_DEVICE_DIMENSIONS_ACME = { type = 'cl_uint' }";
    for options in ["--extend --strict --headers /usr/include", "--extend --strict"] {
        let _ = std::fs::remove_dir_all(scratch.path("acme"));
        succeeds(generate(&scratch, "acme", acme, table, options));
        let lines: usize =
            contents(&scratch.path("acme/src")).values().map(|text| text.lines().count()).sum();
        assert!(lines < 300, "{lines} with {options}");
    }
    let zenith = "/* cl_device_info */\n#define CL_DEVICE_KIND_ZENITH 0x1000\n\n/* Error codes */\n#define CL_TOO_HOT_ZENITH -1901\n\n\
                  /* cl_command_type */\n#define CL_COMMAND_COOL_ZENITH 0x4F30\n";
    let table = "[queries.cl_device_info]\nCL_DEVICE_KIND_ZENITH = { type = 'cl_device_type' }";
    succeeds(generate(&scratch, "zenith", zenith, table, "--extend --strict --accessors"));
    let source = r#"use acme::prelude::*; use zenith::prelude::*; use cl_runtime::prelude::*; use cl_runtime::*;
        fn main() {
            let device = "name=pthread".parse::<Selector>().unwrap().first().unwrap();
            assert_eq!((device.dimensions_acme(), device.kind_zenith()), (Ok(3), Ok(DeviceType::CPU)));
            assert_eq!(acme::ExtraDeviceValue::query(&device, DeviceInfo::DimensionsAcme), Ok(acme::ExtraDeviceValue::DimensionsAcme(3)));
            assert!(matches!(Status::from(-1901), Status::TooHotZenith) && CommandType::CoolZenith.raw() == 0x4F30);
            println!("{}", Buffer::from_slice(&Context::new([&device]).unwrap(), MemFlags::WIDGET_ACME, &[1]).unwrap_err());
        }"#;
    let printed = scratch.run_program(&runtime_and(&["acme", "zenith"]), source);
    assert!(printed.ends_with("the flags 0x10000000000 (CL_INVALID_VALUE)\n"), "{printed}");
}

#[test]
fn a_newer_khronos_release_extends_the_built_in_crates() {
    let scratch = Scratch::new();
    scratch.redefine(
        "CL/cl.h",
        "CL_DEVICE_PIPE_SUPPORT",
        "$LINE\n#define CL_DEVICE_NEW_THING 0x1003\ncl_int clNewThing(cl_context);",
    );
    let table = "[queries.cl_device_info]\nCL_DEVICE_NEW_THING = { type = 'cl_uint' }";
    succeeds(generate(&scratch, "newer", "", table, "--extend --strict --functions --beta"));
    let source = r#"use newer::prelude::*;
        fn main() {
            let functions = unsafe { newer::ext::newer_core::Functions::load_with(cl_api::library::symbol) };
            let device = cl_runtime::Selector::new().first().unwrap();
            println!("{:?} {} {CL_DEVICE_NEW_THING}", device.new_thing(), unsafe { functions.clNewThing(std::ptr::null_mut()) });
        }"#;
    assert!(scratch.run_program(&runtime_and(&["newer"]), source).ends_with("Ok(3) -59 4099\n"));
}

#[test]
fn the_derives_work_by_path_and_by_name_with_the_runtime_alone() {
    let source = r#"
        mod by_path {
            #[derive(Debug, rt::FromInfo)] pub struct Dimensions(pub u32);
            #[derive(Clone, Copy, rt::InfoKey)] #[cl(group = rt::DeviceInfo)] pub enum Key { Count = 0x1003 }
            #[derive(Clone, Copy, rt::Plain)] #[repr(C)] pub struct _Pair(u32, u32);
        }
        mod by_name {
            use rt::ClInfo;
            #[derive(Debug, ClInfo)] #[cl(key = crate::by_path::Key)] pub enum Answer { Count(crate::by_path::Dimensions) }
        }
        fn main() {
            let device = rt::Selector::new().first().unwrap();
            print!("{}", by_name::Answer::query(&device, by_path::Key::Count).unwrap());
        }"#;
    let dependency =
        format!("rt = {{ package = \"cl-runtime\", path = {:?} }}", root().join("cl-runtime"));
    assert!(Scratch::new().run_program(&dependency, source).ends_with("\n3"));
}

const SHAPES: &str = r#"
using cl_mood_acme = cl_uint;
typedef enum { CL_FAN_OFF_ACME = 0, CL_FAN_ON_ACME = 1 } cl_fan_acme;
#pragma pack(push, 1)
typedef struct _cl_tight_acme { cl_uchar a; cl_ulong b; } cl_tight_acme;
#pragma pack(pop)
typedef struct { cl_uint tag; union { cl_uint small; cl_ulong big; }; } cl_either_acme;
typedef struct { cl_uint a; cl_uint b __attribute__((aligned(16))); cl_uchar c; cl_float4 d; } cl_spaced_acme;
typedef struct { cl_uint type; cl_uint match; cl_uint self; cl_uint grid[2][3]; cl_uint big[40]; cl_image_format f; } cl_words_acme;
typedef cl_uint xcl_unit_info;
#define XCL_SCALE 1.5f

/* cl_device_info */
#define CL_DEVICE_FAN_ACME 0x4F00
#define CL_DEVICE_TIGHT_ACME 0x4F01
#define CL_DEVICE_EITHER_ACME 0x4F02
#define CL_DEVICE_SPACED_ACME 0x4F03
#define CL_DEVICE_WORDS_ACME 0x4F04
#define CL_DEVICE_VECTOR_ACME 0x4F05

/* xcl_unit_info */
#define XCL_UNIT_NAME 0x1320
"#;

#[test]
fn enums_unions_packing_alignment_vectors_and_other_prefixes_work() {
    let table = "[queries.cl_device_info]
        CL_DEVICE_FAN_ACME = { type = 'cl_fan_acme' }
        CL_DEVICE_TIGHT_ACME = { type = 'cl_tight_acme[]' }
        CL_DEVICE_EITHER_ACME = { type = 'cl_either_acme' }
        CL_DEVICE_SPACED_ACME = { type = 'cl_spaced_acme' }
        CL_DEVICE_WORDS_ACME = { type = 'cl_words_acme' }
        CL_DEVICE_VECTOR_ACME = { type = 'cl_uint4' }
        [queries.xcl_unit_info]
        XCL_UNIT_NAME = { type = 'char[]' }";
    let main = r#"use shapes::*;
        fn _named(unit: &impl XclUnitQueries) -> Option<String> { unit.name().ok() }
        fn main() {
            assert_eq!((device(&1_u32.to_ne_bytes()).fan_acme(), XCL_SCALE), (Ok(FanAcme::OnAcme), 1.5));
            assert_eq!(device(bytes_of(&[1_u32, 2, 3, 4])).vector_acme(), Ok([1, 2, 3, 4]));
            let tight = [cl_tight_acme { a: 1, b: 2 }, cl_tight_acme { a: 3, b: 4 }];
            assert_eq!(device(bytes_of(&tight)).tight_acme(), Ok(vec![TightAcme { a: 1, b: 2 }, TightAcme { a: 3, b: 4 }]));

            let counting: Vec<u8> = (0..52_u32).flat_map(u32::to_ne_bytes).collect();
            let either = device(&counting[..16]).either_acme().unwrap();
            assert_eq!((either.tag, either.anonymous1.small, either.anonymous1.big), (0, 2, 3 << 32 | 2));
            let spaced = device(&counting[..48]).spaced_acme().unwrap();
            assert_eq!((spaced.a, spaced.b, spaced.c, spaced.d[0].to_bits()), (0, 4, 5, 8));
            let words = device(&counting[..204]).words_acme().unwrap();
            assert_eq!((words.type_, words.match_, words.self_, words.grid[1][0], words.big[39]), (0, 1, 2, 6, 48));
            print!("\n{} {} {} ", size_of::<cl_tight_acme>(), size_of::<cl_either_acme>(), size_of::<cl_spaced_acme>());
            print!("{} {}", std::mem::offset_of!(cl_spaced_acme, b), std::mem::offset_of!(cl_spaced_acme, d));
        }"#;
    let scratch = Scratch::new();
    let c = "#include <stdio.h>\nint main(void) { printf(\"\\n%zu %zu %zu %zu %zu\", sizeof(cl_tight_acme), sizeof(cl_either_acme), \
             sizeof(cl_spaced_acme), offsetof(cl_spaced_acme, b), offsetof(cl_spaced_acme, d)); }";
    let header = SHAPES.replace("using cl_mood_acme = cl_uint;", "");
    cc(&scratch, &pinned(), &format!("#include <CL/cl.h>\n{header}{c}"), &["-o", "layouts"]);
    let layouts = succeeds(std::process::Command::new(scratch.path("layouts")).output().unwrap());
    for options in ["--extend --strict", "--accessors --strict"] {
        let _ = std::fs::remove_dir_all(scratch.path("shapes"));
        let output = generate(&scratch, "shapes", SHAPES, table, options);
        assert_eq!((errors(&output).as_str(), output.status.success()), ("", true));
        assert!(
            scratch
                .run_program(&runtime_and(&["shapes"]), &format!("{main}{ANSWERING}"))
                .ends_with(&layouts)
        );
    }
}

#[test]
fn what_cannot_be_supported_is_skipped_with_its_reason_and_fails_strict() {
    let scratch = Scratch::new();
    let pointers =
        "[queries.cl_program_info]\nCL_PROGRAM_DEBUG_INFO_ACME = { type = 'unsigned char*[]' }";
    for (header, table, reason) in [
        (
            "typedef struct { cl_uint a:4; } cl_bits_acme;",
            "",
            "v.h:1: cl_bits_acme is skipped, because it has a bit-field",
        ),
        (
            "typedef long double cl_wide_acme;",
            "",
            "cl_wide_acme is skipped, because Rust has no type for `long double`",
        ),
        (
            "#define cl_acme_log 1\nint clLogACME(const char *, ...);",
            "",
            "v.h:2: clLogACME is skipped, because it takes a variable number",
        ),
        (
            "#define CL_B (CL_TYPO - 1)",
            "",
            "v.h:1: CL_B is skipped, because it is not a constant: use of undeclared identifier 'CL_TYPO'",
        ),
        ("#define CL_PACK_ACME(x) x", "", "CL_PACK_ACME is skipped, because it takes arguments"),
        ("#define acmeLimit 3", "", "acmeLimit is skipped, because its name"),
        (
            "#include <absent.h>",
            "",
            "v.h:1: `absent.h` is in no include folder; name its folder with `-I`",
        ),
        (
            "int clLooseACME(void);",
            "",
            "clLooseACME is skipped, because it belongs to no extension",
        ),
        (
            "#define cl_acme_x 1\nint clXACME(cl_command_buffer_khr);",
            "",
            "`cl_command_buffer_khr`, which is skipped without `--beta`",
        ),
        (
            "/* cl_program_info */\n#define CL_PROGRAM_DEBUG_INFO_ACME 0x4100",
            pointers,
            "the accessor of CL_PROGRAM_DEBUG_INFO_ACME is skipped",
        ),
    ] {
        let _ = std::fs::remove_dir_all(scratch.path("v"));
        let output = generate(&scratch, "v", header, table, "--extend --functions");
        assert!(output.status.success() && errors(&output).contains(reason), "{}", errors(&output));
        assert!(contents(&scratch.path("v")).values().all(|text| !text.contains("Binaries")));
        fails(generate(&scratch, "v", header, table, "--extend --functions --strict"), &[reason]);
    }
    scratch.write("v.h", "typedef struct { cl_uint a:4; } cl_bits_acme;");
    let export = scratch.export("--headers . --vendor-header v.h");
    assert!(
        export["skipped"].as_array().unwrap().iter().any(|entry| entry["name"] == "cl_bits_acme")
    );
}

#[test]
fn a_query_without_a_type_is_offered_its_own_typedef_or_a_row_to_complete() {
    let scratch = Scratch::new();
    let header = "typedef cl_bitfield cl_device_mood_acme;\n/* cl_device_info */\n\
                  #define CL_DEVICE_MOOD_ACME 0x4F00\n#define CL_DEVICE_AGE_ACME 0x4F01";
    let warnings = errors(&generate(&scratch, "v", header, "", "--extend"));
    let rows: Vec<&str> = warnings.lines().filter(|line| line.starts_with("    CL_")).collect();
    let table = |row| format!("[queries.cl_device_info]\n{row}");
    succeeds(generate(&scratch, "v", header, &table(rows[0]), "--extend"));
    assert!(scratch.read("v/src/generated/device_info_queries.rs").contains("MoodAcme(u64)"));
    fails(generate(&scratch, "v", header, &table(rows[1]), "--extend"), &["v.toml:3"]);
}

#[test]
fn misspelt_names_get_a_suggestion() {
    let scratch = Scratch::new();
    let header = "/* cl_device_info */\n#define CL_DEVICE_FOO_ACME 0x4F00\n";
    for table in
        ["[groups.cl_devcie_info]\nmembers = ['CL_NOPE']", "[queries.cl_devcie_info]\nCL_NOPE = {}"]
    {
        fails(
            generate(&scratch, "v", header, table, "--extend"),
            &["v.toml:", "`cl_devcie_info`; did you mean `cl_device_info`?"],
        );
    }
    let output = generate(
        &scratch,
        "v",
        header,
        "[queries.cl_device_info]\nCL_DEVICE_FOOO_ACME = {}",
        "--extend",
    );
    assert!(errors(&output).contains("no effect; did you mean `CL_DEVICE_FOO_ACME`?"));
    let output =
        generate(&scratch, "v", header, "[descriptions]\nCL_DEVICE_FO_ACME = 'Foo.'", "--extend");
    assert!(errors(&output).contains("v.toml:3: the headers define no constant CL_DEVICE_FO_ACME"));
    let output =
        generate(&scratch, "w", &header.replace("device_info", "devcie_info"), "", "--extend");
    assert!(errors(&output).contains(
        "the heading `cl_devcie_info` starts a new group; did you mean `cl_device_info`?"
    ));
}
