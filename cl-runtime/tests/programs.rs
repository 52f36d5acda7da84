//! Building programs on PoCL.

mod common;

use std::fs;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::pocl;

const KERNEL: &str = "kernel void k(global int *x) { x[0] = VALUE; }\n";

/// What the program's kernel `k` writes.
fn run(context: &Context, program: &Program) -> Result<i32> {
    let queue = Queue::new(context, &context.devices()?[0], CommandQueueProperties::empty())?;
    let (kernel, buffer) =
        (program.kernel("k")?, Buffer::<i32>::zeroed(context, MemFlags::READ_WRITE, 1)?);
    // SAFETY: every `k` here takes one buffer, and writes its first element.
    unsafe { kernel.set_arg(0, &buffer).and_then(|()| queue.launch(&kernel, (), 1)) }?.wait()?;
    Ok(queue.read_all(&buffer)?[0])
}

fn value_of(builder: ProgramBuilder) -> Result<i32> {
    let (_, context) = pocl();
    run(&context, &builder.build(&context)?.0)
}

fn main_file(text: &str) -> ProgramBuilder {
    Program::builder().source("main.cl", format!("{text}\n{KERNEL}"))
}

fn errors(builder: ProgramBuilder) -> Vec<(String, String)> {
    let Err(Error::Build { report, .. }) = builder.build(&pocl().1) else {
        panic!("the build should fail in the compiler")
    };
    report
        .errors()
        .map(|error| (error.location.as_ref().unwrap().to_string(), error.message.clone()))
        .collect()
}

#[test]
fn binaries_round_trip() -> Result<()> {
    let (device, context) = pocl();
    let (program, _) = Program::builder()
        .source("k.cl", KERNEL)
        .options("-D VALUE=41")
        .device(&device)
        .build(&context)?;
    assert_eq!(
        (program.source()?, program.kernel_names()?),
        (KERNEL.to_owned(), vec!["k".to_owned()])
    );
    let [(owner, Some(binary))] = &program.binaries()?[..] else {
        panic!("there should be one binary")
    };
    assert_eq!((owner, vec![binary.len()]), (&device, program.binary_sizes()?));
    // SAFETY: the binary comes from this driver.
    let (loaded, _) =
        unsafe { Program::builder().binary(owner, binary.as_slice()) }.build(&context)?;
    assert_eq!(run(&context, &loaded)?, 41);
    assert_eq!(
        loaded.kernel("j").unwrap_err().to_string(),
        "the program has no kernel `j`; it has `k`"
    );
    Ok(())
}

#[test]
fn an_error_in_an_included_file_is_placed_in_that_file() {
    let folder = tempfile::Builder::new().prefix("café: \"noyaux\" ").tempdir().unwrap();
    let (main, header) = (folder.path().join("main.cl"), folder.path().join("sub/bad.h"));
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(
        &main,
        "\u{FEFF}// main\r\n#include \"sub/outer.h\"\r\nint b(void) { return absent; }",
    )
    .unwrap();
    fs::write(
        folder.path().join("sub/outer.h"),
        "#include \"bad.h\" /* a comment\nof two lines */",
    )
    .unwrap();
    fs::write(&header, "\r\n\r\n\tint a(void) { return missing; }\r\n").unwrap();
    let builder = Program::builder().file(&main);
    let locations: Vec<_> =
        errors(builder.clone()).into_iter().map(|(location, _)| location).collect();
    assert_eq!(
        locations,
        [format!("{}:3:23", header.display()), format!("{}:3:22", main.display())]
    );
    let shown = builder.build(&pocl().1).unwrap_err().to_string();
    assert!(
        shown.contains(
            "  |\n3 |     int a(void) { return missing; }\n  |                          ^\n"
        ),
        "{shown}"
    );
}

#[test]
fn a_build_returns_its_warnings_on_success() -> Result<()> {
    let (_, report) = main_file("#define VALUE 1.5f").build(&pocl().1)?;
    let [warning] = &report.warnings().collect::<Vec<_>>()[..] else { panic!("{report:?}") };
    assert_eq!(warning.location.as_ref().unwrap().to_string(), "main.cl:2:39");
    assert!(
        report.logs[0].raw.as_ref().unwrap().contains(&warning.message)
            && warning.message.starts_with("implicit conversion")
    );
    Ok(())
}

#[test]
fn includes_come_from_memory_and_from_folders() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("disk.h"), "#define DISK 30").unwrap();
    let builder = main_file("#include <disk.h>\n # include \"lib/a.h\"\n#define VALUE (DISK + A)")
        .header("lib/a.h", "#include \"b.h\"\n#include \"../c.h\"\n#define A (B + C)")
        .header("lib/b.h", "#define B 2")
        .header("./c.h", "#define C 100")
        .include_dir(folder.path());
    assert_eq!(value_of(builder)?, 132);
    Ok(())
}

#[test]
fn guards_and_pragma_once_end_cycles() -> Result<()> {
    let builder = main_file("#ifdef NEVER\n#include \"b.h\"\n#endif\n#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n#define VALUE (a + b + c)")
        .header("a.h", "// guarded\n#ifndef A_H\n#define A_H\n#include \"b.h\"\nconstant int a = 1;\n#endif")
        .header("b.h", "#pragma once\n#include \"a.h\"\n#include \"c.h\"\nconstant int b = 2;")
        .header("c.h", "#if !C_SEEN\n#define C_SEEN 1\n#include \"c.h\"\nconstant int c = 4;\n#endif");
    assert_eq!(value_of(builder)?, 7);
    Ok(())
}

#[test]
fn a_guard_that_is_set_or_cleared_elsewhere_is_honoured() -> Result<()> {
    let outer = "#ifndef OUTER\n#define OUTER\n#include \"inner.h\"\n#endif";
    let inner = "#ifndef INNER\n#define INNER\n#define VALUE 5\n#endif";
    let with = |text| main_file(text).header("outer.h", outer).header("inner.h", inner);
    assert_eq!(value_of(with("#define OUTER\n#include \"outer.h\"\n#include \"inner.h\""))?, 5);
    assert_eq!(
        value_of(with("#include \"inner.h\"\n#undef VALUE\n#undef INNER\n#include \"inner.h\""))?,
        5
    );
    Ok(())
}

#[test]
fn a_dense_graph_of_guarded_headers_stays_small() -> Result<()> {
    let header = |level: u32| {
        format!(
            "#ifndef H{level}\n#define H{level}\n#include \"{0}.h\"\n#include \"{0}.h\"\n#endif",
            level + 1
        )
    };
    let builder = (0..60).fold(main_file("#include \"0.h\""), |builder, level| {
        builder.header(format!("{level}.h"), header(level))
    });
    assert_eq!(value_of(builder.header("60.h", "#define VALUE 60"))?, 60);
    Ok(())
}

#[test]
fn includes_in_comments_and_skipped_branches_do_not_count() {
    let text = "/*\n#include \"no.h\"\n*/\n// #include \"no.h\"\n#if 0\n#include \"no.h\"\n#include \"long.h\"\n#endif";
    let found = errors(main_file(text).header("long.h", "\n".repeat(50)));
    assert_eq!(
        found,
        [("main.cl:9:39".to_owned(), "use of undeclared identifier 'VALUE'".to_owned())]
    );
}

#[test]
fn missing_and_endless_includes_are_clear_errors() {
    let failure = |builder: ProgramBuilder| builder.build(&pocl().1).unwrap_err().to_string();
    let (location, message) = errors(main_file("\n#include \"no.h\"")).remove(0);
    assert!(location.starts_with("main.cl:2:") && message.contains("'no.h' file not found"));
    let endless = main_file("#include \"a.h\"")
        .header("a.h", "#include \"b.h\"")
        .header("b.h", "\n#include \"a.h\"");
    assert!(failure(endless).contains("#include nested too deeply"));
    assert!(failure(Program::builder().file("/no/such.cl")).starts_with("cannot read /no/such.cl"));
    assert!(failure(Program::builder().file("/dev/zero")).contains("limit of 64 MiB"));
    assert!(failure(Program::builder()).contains("needs source"));

    let (location, message) =
        errors(main_file("#define VALUE 1\n#if 1\n#include \"no.h\"\n#endif")).remove(0);
    assert!(
        location.starts_with("main.cl:3:") && message.contains("'no.h' file not found"),
        "{location} {message}"
    );
    assert!(errors(main_file("#include <no.h>"))[0].1.contains("'no.h' file not found"));
}

#[test]
fn several_sources_keep_their_own_names() {
    let builder = Program::builder()
        .source("first.cl", "int a(void) { return 1; }")
        .source("second.cl", KERNEL);
    assert_eq!(errors(builder)[0].0, "second.cl:1:39");
}

#[test]
fn an_error_has_its_source() {
    let error = main_file("").build(&pocl().1).unwrap_err();
    let cause = std::error::Error::source(&error).unwrap().downcast_ref::<Diagnostic>().unwrap();
    assert_eq!(cause.message, "use of undeclared identifier 'VALUE'");
}
