//! We build what the driver builds from the same file. `scripts/drivers` runs this on each driver.

mod common;
mod mock;

use std::ffi::CString;
use std::fs;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{Rig, folder_with, kernel_names, refused};

/// Each case has the text of `m.cl`, that of `a.h`, and the kernels.
const CASES: [(&[u8], &[u8], &str); 20] = [
    (b"#if __has_include(\"a.h\")\nkernel void there() {}\n#endif\n#if !__has_include(\"b.h\")\nkernel void absent() {}\n#endif", b"", "absent there"),
    (b"#define K one\n#include \"a.h\"\n#undef K\n#define K two\n#include \"a.h\"", b"#if 0\n#pragma once\n#endif\nkernel void K() {}", "one two"),
    (b"// old Mac\r#include \"a.h\"\rkernel void K() {}\r", b"#define K cr\r", "cr"),
    (b"#line 50 \"made.py\"\n#include \"a.h\"\n#if __LINE__ == 51\nkernel void counted() {}\n#endif", b"\n\n", "counted"),
    (b"#define NAME \"a.h\"\n#include NAME", b"kernel void quoted() {}", "quoted"),
    (b"#define TEXT(x) #x\n#include TEXT(a.h)", b"kernel void made() {}", "made"),
    (b"// caf\xE9\nkernel void latin(global char *x) { *x = '\xE9'; }", b"", "latin"),
    (b"// \xE9\n#include \"a.h\"", b"kernel void latin(global char *x) { *x = '\xE9'; }", "latin"),
    (b"#include \"a.h\"\n#include \"a.h\"", b"_Pragma(\"once\")\nkernel void once() {}", "once"),
    (b"#include \"a.h\"\n#include \"./a.h\"\n#include <a.h>", b"#pragma once\nkernel void once() {}", "once"),
    (b"#include \"a.h\"", b"#if __INCLUDE_LEVEL__ < 9\n#include \"a.h\"\n#else\nkernel void deep() {}\n#endif", "deep"),
    (b"#if 0\n#include \"a.h\"\n#endif\nkernel void skipped() {}", b"\xFF\xFE/\0/\0\n\0", "skipped"),
    (b"#inc\\\nlude \\\r\n \"a.h\"", b"kernel void spliced() {}", "spliced"),
    (b"/* c */ # /* c\n */ include /* c */ \"a.h\" // c", b"kernel void commented() {}", "commented"),
    (b"%:include \"a.h\"", b"kernel void digraph() {}", "digraph"),
    (b"#import \"a.h\"\n#import \"a.h\"", b"kernel void imported() {}", "imported"),
    (b"#include <a.h>\r\nkernel void K() {}\r\n", b"\xEF\xBB\xBF#define K marked\r\n", "marked"),
    (b"#ifndef AGAIN\n#define AGAIN\n#include \"m.cl\"\n#else\nkernel void itself() {}\n#endif", b"", "itself"),
    (b"kernel void\n#include \"a.h\"\n() {}", b"midway", "midway"),
    (b"#define G\n#include \"a.h\"\n#undef G\n#include \"a.h\"", b"#ifndef G\n#define G\nkernel void reopened() {}\n#endif", "reopened"),
];

/// The working directory has files of the same names, which must not be used.
fn rig() -> Rig {
    static DECOYS: LazyLock<()> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("decoys");
        fs::create_dir_all(&folder).unwrap();
        ["a.h", "m.cl"]
            .iter()
            .for_each(|name| fs::write(folder.join(name), "#error decoy").unwrap());
        std::env::set_current_dir(folder).unwrap();
    });
    LazyLock::force(&DECOYS);
    Rig::new()
}

/// As a C program would, with the text of the file and `-I`.
fn built_directly(rig: &Rig, folder: &Path) -> Option<String> {
    let text = fs::read(folder.join("m.cl")).unwrap();
    let (mut start, options) =
        (text.as_ptr().cast(), CString::new(format!("-I {}", folder.display())).unwrap());
    // SAFETY: the context is live, the text has this length, and the new program is adopted.
    unsafe {
        let raw = cl_api::clCreateProgramWithSource(
            rig.context.as_ptr(),
            1,
            &raw mut start,
            &text.len(),
            null_mut(),
        );
        let program = Program::adopt(raw).unwrap();
        (cl_api::clBuildProgram(raw, 0, null(), options.as_ptr(), None, null_mut()) == 0)
            .then(|| kernel_names(&program))
    }
}

#[test]
fn a_file_builds_as_it_does_on_the_driver() {
    let rig = rig();
    for (main, header, expected) in CASES {
        let case = String::from_utf8_lossy(main);
        let odd = folder_with("a b é", &[("m.cl", main), ("a.h", header)]);
        let built = Program::builder()
            .file(odd.path().join("m.cl"))
            .include_dir(odd.path())
            .build(&rig.context);
        assert_eq!(
            kernel_names(&built.unwrap_or_else(|error| panic!("{case}\n{error}")).0),
            expected,
            "{case}"
        );

        // Other names, or the driver would take the decoys.
        let rename = |text: &[u8]| {
            let (mut text, names) = (text.to_vec(), [b"a.h", b"m.c"]);
            (0..text.len()).for_each(|at| {
                if names.iter().any(|name| text[at..].starts_with(*name)) {
                    text[at] = b'z'
                }
            });
            text
        };
        let (main, header) = (rename(main), rename(header));
        let plain = folder_with("plain", &[("m.cl", &main), ("z.cl", &main), ("z.h", &header)]);
        assert_eq!(built_directly(&rig, plain.path()).as_deref(), Some(expected), "{case}");
    }
}

#[test]
fn folders_are_searched_in_order_however_they_are_given() -> Result<()> {
    let rig = rig();
    let header = |name: &str| format!("kernel void {name}() {{}}");
    let [beside, first, second] = ["beside", "first", "second"]
        .map(|name| folder_with("\"é\" 'x' \\", &[("a.h", header(name).as_bytes())]));
    let spaced =
        folder_with("a b", &[("a.h", header("option").as_bytes()), ("m.cl", b"#include <a.h>")]);
    fs::write(beside.path().join("m.cl"), "#include \"a.h\"").unwrap();
    let in_memory = || Program::builder().source("m.cl", "#include \"a.h\"");
    for option in [
        format!("-I \"{}\"", spaced.path().display()),
        format!("-DA -I\"{}\" -D B", spaced.path().display()),
    ] {
        let mut builder = in_memory().options(&option);
        assert_eq!(kernel_names(&builder.build(&rig.context)?.0), "option");
        builder = builder
            .include_dir("/no/such/folder")
            .include_dir(first.path())
            .include_dir(second.path());
        assert_eq!(kernel_names(&builder.build(&rig.context)?.0), "first");
        assert_eq!(
            kernel_names(&builder.header("a.h", header("memory")).build(&rig.context)?.0),
            "memory"
        );
    }
    let on_disk =
        Program::builder().file(beside.path().join("m.cl")).header("a.h", header("memory"));
    assert_eq!(kernel_names(&on_disk.build(&rig.context)?.0), "beside");
    let absolute =
        Program::builder().source("m.cl", "#include \"/virtual/a.h\"\n#include \"../../b.h\"");
    let absolute =
        absolute.header("/virtual/a.h", header("rooted")).header("../../b.h", header("above"));
    assert_eq!(kernel_names(&absolute.build(&rig.context)?.0), "above rooted");
    Ok(())
}

#[test]
fn diagnostics_name_the_users_files() {
    let rig = rig();
    let beside = folder_with("a b é", &[("m.cl", b"#include \"a.h\"\r\n#include \"lib/mem.h\"\r\n#include <far.h>\nint m() { return in_main; }"), ("a.h", b"\xEF\xBB\xBF\n/* \xE9 */ int a() { return in_a; }")]);
    let far = folder_with("c d", &[("far.h", b"\r\rint f() { return in_far; }")]);
    let builder = Program::builder()
        .define("ONE", "in_define")
        .source("first.cl", "\n\nint g() { return in_first; }");
    let builder = builder
        .file(beside.path().join("m.cl"))
        .include_dir(far.path())
        .header("lib/mem.h", "\nint h() { return in_header; }");
    let builder = builder
        .source("dir/next.cl", "#include \"none.h\"\nint n() { return in_next; }")
        .header("dir/none.h", "");
    let Err(Error::Build { report, .. }) =
        builder.source("last.cl", "int l() { return in_last; }").build(&rig.context)
    else {
        panic!("the sources have errors")
    };
    let path = |folder: &tempfile::TempDir, name| folder.path().join(name).display().to_string();
    let expected = [
        ("first.cl".to_owned(), 3, "in_first"),
        (path(&beside, "a.h"), 2, "in_a"),
        ("lib/mem.h".to_owned(), 2, "in_header"),
        (path(&far, "far.h"), 3, "in_far"),
        (path(&beside, "m.cl"), 4, "in_main"),
        ("dir/next.cl".to_owned(), 2, "in_next"),
        ("last.cl".to_owned(), 1, "in_last"),
    ];
    assert_eq!(report.errors().count(), expected.len(), "{report}");
    for (error, (file, line, word)) in report.errors().zip(expected) {
        let (location, shown) = (error.location.as_ref().unwrap(), error.to_string());
        assert_eq!((&location.file, location.line), (&file, line), "{report}");
        let [source, caret] = [3, 4].map(|index| shown.lines().nth(index).unwrap());
        assert!(
            source.chars().skip(caret.len() - 1).collect::<String>().starts_with(word),
            "{shown}"
        );
    }
    assert!(
        !report.to_string().contains("cl-runtime-") && !report.to_string().contains("<sources>"),
        "{report}"
    );
}

#[test]
fn a_missing_include_is_located() {
    let (rig, folder) = (
        rig(),
        folder_with("a b", &[("m.cl", b"#ifndef M\n#define M\n#include \"no.h\"\n#endif")]),
    );
    let Err(Error::Build { report, .. }) =
        Program::builder().file(folder.path().join("m.cl")).build(&rig.context)
    else {
        panic!("the include is missing")
    };
    let error = report.errors().next().unwrap();
    let location = error.location.as_ref().unwrap();
    assert!(
        location.file.ends_with("/m.cl") && location.line == 3 && error.message.contains("no.h"),
        "{report}"
    );
}

#[test]
fn an_edited_include_changes_the_text_that_drivers_cache_by() -> Result<()> {
    let rig = rig();
    for main in ["#include \"a.h\"", "#define A \"a.h\"\n#include A"] {
        let folder =
            folder_with("edited", &[("m.cl", main.as_bytes()), ("a.h", b"#include \"b.h\"")]);
        let edit = |name: &str| {
            fs::write(folder.path().join("b.h"), format!("kernel void {name}() {{}}")).unwrap()
        };
        let build = |name: &str| {
            let (program, _) =
                Program::builder().file(folder.path().join("m.cl")).build(&rig.context)?;
            assert_eq!(kernel_names(&program), name);
            Ok::<_, Error>(program.source()?)
        };
        edit("old");
        let old = build("old")?;
        edit("new");
        let (new, again) = (build("new")?, build("new")?);
        assert!(
            old != new && (new == again) == main.starts_with("#include"),
            "{old:?}, {new:?}, {again:?}"
        );
    }
    Ok(())
}

#[test]
fn many_guarded_headers_build() -> Result<()> {
    let includes =
        |count| (0..count).map(|index| format!("#include \"{index}.h\"\n")).collect::<String>();
    let main = format!("#ifdef __OPENCL_VERSION__\n{}#endif\nkernel void k() {{}}", includes(24));
    let builder = (0..24).fold(Program::builder().source("m.cl", main), |builder, index| {
        builder.header(
            format!("{index}.h"),
            format!("#ifndef H{index}\n#define H{index}\n{}#endif", includes(index)),
        )
    });
    assert_eq!(kernel_names(&builder.build(&rig().context)?.0), "k");
    Ok(())
}

#[test]
fn a_define_takes_any_value() -> Result<()> {
    let rig = rig();
    let source = "kernel void k(global T *x) { x[0] = sizeof(TEXT); x[1] = SUM; x[2] = TWICE(N); x[3] = __LINE__; }";
    let builder = Program::builder()
        .source("k.cl", source)
        .define("T", "unsigned int")
        .define("N", 1)
        .define("N", 21);
    let builder = builder
        .define("TEXT", r#""a \"b\" // /* 'é'""#)
        .define("SUM", "1 // one\r\n + 2 /* \n */ \\\n + '\"'");
    let builder = builder
        .define("TWICE(x)", "(2 * x)")
        .define("UNUSED", "\n#error \"open \\")
        .define("EMPTY", "");
    let (kernel, found) =
        (builder.build(&rig.context)?.0.typed_kernel::<(Buffer<u32>,)>("k")?, rig.buffer(&[0; 4]));
    // SAFETY: one work-item fills the buffer.
    unsafe { rig.queue.launch(&kernel, (&found,), 1) }?;
    assert_eq!(rig.queue.read_all(&found)?, [17, 3 + 34, 42, 1]);
    for name in ["", "1A", "A B", "A=1", "A(\n)"] {
        refused(builder.clone().define(name, 1).build(&rig.context), "is not the name of a macro");
    }
    refused(builder.clone().define("A", "/*").build(&rig.context), "leaves a comment open");
    refused(builder.define("A", "\0").build(&rig.context), "NUL");
    Ok(())
}

#[test]
fn a_number_keeps_its_type_and_sign() -> Result<()> {
    let rig = rig();
    let one = |value: &dyn Fn(ProgramBuilder) -> ProgramBuilder, test: &'static str| {
        (value(Program::builder()), test)
    };
    let mut cases = vec![
        one(&|all| all.define("N", 2.0), "1 / N == 0.5f"),
        one(&|all| all.define("N", 2.0_f32), "1 / N == 0.5f && sizeof(N) == 4"),
        one(&|all| all.define("N", [0.1_f32].first().unwrap()), "as_uint(N) == 0x3DCCCCCD"),
        one(&|all| all.define("N", f32::MAX), "N == FLT_MAX"),
        one(&|all| all.define("N", f32::MIN_POSITIVE), "N == FLT_MIN"),
        one(&|all| all.define("N", -0.0_f32), "as_uint(N) == 0x80000000"),
        one(&|all| all.define("N", f32::INFINITY), "as_uint(N) == 0x7F800000"),
        one(&|all| all.define("N", f32::NEG_INFINITY), "as_uint(N) == 0xFF800000"),
        one(&|all| all.define("N", f64::NEG_INFINITY), "N < -FLT_MAX && sizeof(N) == sizeof(1.0)"),
        one(&|all| all.define("N", f32::NAN), "isnan(N) && sizeof(N) == 4"),
        one(&|all| all.define("N", -3), "1-N == 4 && sizeof N == 4"),
        one(&|all| all.define("N", i32::MIN), "N == INT_MIN && sizeof(N) == 4"),
        one(&|all| all.define("N", u32::MAX), "N + 1 == 0"),
        one(&|all| all.define("N", 1_i64), "(N << 40) == 0x10000000000 && -N < 0"),
        one(&|all| all.define("N", i64::MIN), "N < 0 && N == LONG_MIN && sizeof(N) == 8"),
        one(&|all| all.define("N", 1_u64), "-N == ULONG_MAX && sizeof(N) == 8"),
        one(&|all| all.define("N", 4_usize), "sizeof(PASTE(float, N)) == 16"),
        one(&|all| all.define("N", "2"), "1 / N == 0"),
        one(&|all| all.define("N", format_args!("{} + 1", 2.0)), "2 * N == 5"),
    ];
    if rig.device.extensions()?.contains("cl_khr_fp64") && !rig.is_before([1, 2]) {
        cases.push(one(&|all| all.define("N", 0.1), "as_ulong(N) == 0x3FB999999999999A"));
        cases.push(one(&|all| all.define("N", 1e300), "N == 1e300"));
    }
    #[cfg(feature = "half")]
    cases.push(one(&|all| all.define("N", half::f16::from_f32(2.0)), "1 / N == 0.5f"));
    let found = rig.buffer(&[0]);
    for (builder, test) in cases {
        let source = format!(
            "#define GLUE(a, b) a##b\n#define PASTE(a, b) GLUE(a, b)\nkernel void k(global int *x) {{ *x = ({test}) ? 1 : 2; }}"
        );
        let (program, _) = builder.source("k.cl", source).build(&rig.context)?;
        // SAFETY: one work-item writes one element.
        unsafe { rig.queue.launch(&program.typed_kernel::<(Buffer<i32>,)>("k")?, (&found,), 1) }?;
        assert_eq!(rig.queue.read_all(&found)?, [1], "{test}");
    }
    let conditional =
        Program::builder().define("A", i64::MIN).define("B", u64::MAX).define("C", -1);
    let conditional = conditional.source("k.cl", "#if A < C && B > 0\nkernel void k() {}\n#endif");
    assert_eq!(kernel_names(&conditional.build(&rig.context)?.0), "k");
    Ok(())
}

#[test]
fn an_include_that_a_macro_names_finds_the_users_header() -> Result<()> {
    let rig = rig();
    let header = "kernel void users() {}";
    let folder = folder_with("own", &[("a.h", header.as_bytes())]);
    let named = || Program::builder().source("m.cl", "#include NAME");
    let built_up = "#define TEXT(x) #x\n#define FILE(x) TEXT(x)\n#define SAME(x) x\n#include FILE(SAME(a).SAME(h))";
    for builder in [
        named().define("NAME", "\"a.h\""),
        named().define("NAME", "<a.h>"),
        named().options("-D NAME=<a.h>"),
        Program::builder().source("m.cl", built_up),
        // With this option, a mere chance does not move the build to another working directory.
        Program::builder().source("m.cl", built_up).options("-D UNUSED=__DATE__"),
    ] {
        for builder in [builder.clone().header("a.h", header), builder.include_dir(folder.path())] {
            assert_eq!(kernel_names(&builder.build(&rig.context)?.0), "users");
        }
    }
    Ok(())
}

#[test]
fn a_source_may_end_in_a_nul() -> Result<()> {
    let rig = rig();
    let folder = folder_with(
        "nul",
        &[
            ("plain.cl", b"kernel void k() {}\n\0"),
            ("m.cl", b"#include \"a.h\"\n\0\0\n"),
            ("a.h", b"kernel void k() {}\0"),
        ],
    );
    for builder in [
        Program::builder().file(folder.path().join("plain.cl")),
        Program::builder().file(folder.path().join("m.cl")),
        Program::builder().source("a.cl", "// first\0").source("b.cl", "kernel void k() {}\0"),
        Program::builder().source("m.cl", "#include <b.h>\0").header("b.h", "kernel void k() {}\0"),
    ] {
        assert_eq!(kernel_names(&builder.build(&rig.context)?.0), "k");
    }
    Ok(())
}

#[test]
fn a_path_may_hold_trigraphs() -> Result<()> {
    let rig = rig();
    for name in ["tri??)x", "a???=b??"] {
        let parent = folder_with("tri", &[]);
        let folder = parent.path().join(name);
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("m.cl"), "#include \"a.h\"").unwrap();
        fs::write(folder.join("a.h"), "kernel void k() {}").unwrap();
        let on_disk = Program::builder().file(folder.join("m.cl"));
        let in_memory = Program::builder().source(format!("{name}/m.cl"), "#include \"a.h\"");
        for builder in [on_disk, in_memory.include_dir(&folder)] {
            assert_eq!(kernel_names(&builder.build(&rig.context)?.0), "k");
            let broken = builder.source(format!("{name}/b.cl"), "\nint b() { return absent; }");
            refused(broken.build(&rig.context), &format!("{name}/b.cl:2:"));
        }
    }
    Ok(())
}

#[test]
fn the_temporary_folder_is_removed_or_explained_on_the_mock() -> Result<(), cl_mock::Error> {
    mock::plain_mock().run(|| {
        let rig = Rig::new();
        let [plain, spaced] = ["plain", "a b"].map(|name| folder_with(name, &[]));
        let build = |parent: &Path| {
            // SAFETY: the scenario's process has no other thread that reads the environment.
            unsafe { std::env::set_var("TMPDIR", parent) };
            Program::builder()
                .source("m.cl", "#include <a.h>")
                .header("a.h", "")
                .build(&rig.context)
        };
        let (program, _) = build(plain.path()).unwrap();
        let options = program.build_info(&rig.device).unwrap().build_options().unwrap();
        assert!(options.contains(plain.path().to_str().unwrap()), "{options}");
        refused(build(spaced.path()), "set TMPDIR");
        refused(build(&plain.path().join("absent")), "temporary folder in");
        assert!(
            [plain, spaced].iter().all(|parent| parent.path().read_dir().unwrap().count() == 0)
        );
    })
}
