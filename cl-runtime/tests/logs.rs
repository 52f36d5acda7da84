//! The dialects of build log.

use cl_runtime::{Diagnostic, Severity};

const SOURCE: &str = "kernel void k(global int *x) {\n    x[0] = missing;\n}\n";

fn parsed(log: &str) -> Vec<String> {
    let brief = |Diagnostic { severity, message, location, .. }| {
        format!(
            "{severity} {} {message}",
            location.map_or("-".to_owned(), |location| location.to_string())
        )
    };
    Diagnostic::parse_log(log, "k.cl", SOURCE).into_iter().map(brief).collect()
}

#[test]
fn every_driver_s_name_for_the_source_becomes_the_user_s() {
    let logs = [
        "input.cl:2:12: error: no: really\nError executing LLVM compilation action.",
        "<kernel>:2:12: error: no: really\n    x[0] = missing;\n           ^~~~~~~\n",
        "Compilation started\n2:2:12: error: no: really\n    2 |     x[0] = missing;\n      |            ^~~~~~~\nCompilation failed",
        "error: /a cache/tempfile_K8ERQo.cl:2:12: no: really\nDevice cpu failed to build the program",
        "error: /cache/tempfile_K8ERQo.cl:2:12 <Spelling=/cache/tempfile_K8ERQo.cl:1:9>: no: really",
        "C:\\Temp\\OCL123T1.cl:2:12: fatal error: no: really\r\n",
    ];
    for log in logs {
        assert_eq!(parsed(log), ["error k.cl:2:12 no: really"], "{log}");
    }
}

#[test]
fn other_files_and_messages_without_a_place_are_kept_apart() {
    let log = "/sdk/opencl-c.h:10741:23: note: declared here\ncl_kernel.h:7152:22: note: and here\n\
               remark: <unknown>:0:0: 9 instructions in function\n(): Warning: Function k is a kernel\n\
               ptxas fatal   : Unresolved extern function 'f'\nOptions used by backend compiler: \n";
    let expected = [
        "note /sdk/opencl-c.h:10741:23 declared here",
        "note cl_kernel.h:7152:22 and here",
        "remark - 9 instructions in function",
        "warning - Function k is a kernel",
        "error - Unresolved extern function 'f'",
    ];
    assert_eq!(parsed(log), expected);
}

#[test]
fn quoted_source_is_no_diagnostic() {
    let log = "input.cl:2:1: warning: odd\n  // a.cl:1:1: error: no\n  ^\n    7 | f(); // b.cl:1:1: error: no\n      | ^\n";
    assert_eq!(parsed(log), ["warning k.cl:2:1 odd"]);
}

#[test]
fn a_diagnostic_shows_its_line_and_no_control_codes() {
    let diagnostic =
        Diagnostic::parse_log("input.cl:2:12: error: bad \x1b[2J", "k.cl", SOURCE).remove(0);
    assert_eq!(diagnostic.severity, Severity::Error);
    assert_eq!(
        diagnostic.to_string(),
        "error: bad \\u{1b}[2J\n --> k.cl:2:12\n  |\n2 |     x[0] = missing;\n  |            ^"
    );
}

#[test]
fn arbitrary_logs_print_without_control_codes() {
    let pieces = [
        "error",
        "note",
        ": ",
        ":",
        "0",
        "2",
        "4294967295",
        "input.cl",
        "\n",
        "é",
        "^",
        "|",
        " <Spelling=",
        "\x1b",
        "\r",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut found = 0;
    for _ in 0..20_000 {
        let log: String = (0..14).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for diagnostic in Diagnostic::parse_log(&log, "k.cl", "éé\n\té\x07") {
            assert!(
                !diagnostic
                    .to_string()
                    .contains(|character: char| character.is_control() && character != '\n'),
                "{log:?}"
            );
            found += 1;
        }
    }
    assert!(found > 100);
}
