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
        "/tmp/ACME_7_1/t_7_3.cl:2:12: error: no: really\n1 error generated.",
        "C:\\Users\\A B\\AppData\\Local\\Temp\\acme-1\\x.cl:2:12: error: no: really",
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
fn a_file_that_the_source_includes_is_no_copy_of_the_source() {
    let source = "#include \"lib/shared.cl\"\n";
    for file in ["/tmp/build/lib/shared.cl", "/usr/lib/acme/builtins.cl", "tmp/other.cl"] {
        let diagnostics = Diagnostic::parse_log(&format!("{file}:1:2: error: no"), "k.cl", source);
        assert_eq!(diagnostics[0].location.as_ref().unwrap().file, file);
    }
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

#[test]
fn other_compilers_dialects_are_read() {
    let quotation = "      x[0] = missing;\n             ^\n";
    let edg = format!(
        "\"C:\\Users\\A B\\OCL77T2.cl\", line 2: error: identifier\n          \"missing\" is undefined\n{quotation}\n\
         \"/tmp/OCLA0.tmp.cl\", line 2: warning #177-D:\n          never used\n{quotation}\n1 error detected."
    );
    let cases: [(&str, &[&str]); 5] = [
        (&edg, &["error k.cl:2 identifier \"missing\" is undefined", "warning k.cl:2 never used"]),
        ("Compilation failed: \n\nprogram_source:2:12: error: no\n", &["error k.cl:2:12 no"]),
        (
            ":2:12: error: no\n<scratch space>:9:1: note: from:\nf\n^",
            &["error k.cl:2:12 no", "note <scratch space>:9:1 from:"],
        ),
        ("(2:0) : error : syntax error", &["error k.cl:2 syntax error"]),
        (
            "ptxas application ptx input, line 40; error   : too old\nptxas fatal   : aborted",
            &["error ptx input:40 too old", "error - aborted"],
        ),
    ];
    for (log, expected) in cases {
        assert_eq!(parsed(log), expected);
    }
}

#[test]
fn an_error_in_a_macro_names_the_macro_s_line_too() {
    let log = "error: /cache/tempfile_K8ERQo.cl:2:12 <Spelling=lib/common.h:2:34>: no";
    let diagnostic = Diagnostic::parse_log(log, "k.cl", SOURCE).remove(0);
    assert_eq!(diagnostic.details, ["Expanded from a macro at lib/common.h:2:34"]);
}

#[test]
fn no_line_is_lost() {
    let log = "Started\nerror: undefined reference to `a'\nundefined reference to `b'\n\nremark: fast\nand `c'\n\
               In file included from input.cl:1:\nother.h:4:1: error: no\nquoted text\n^~~\n\
               input.cl:2:12: error: no\n    x[0] = missing;\n           ^\n           fix_it\nlld: error: failed";
    let shown: Vec<_> =
        Diagnostic::parse_log(log, "k.cl", SOURCE).iter().map(ToString::to_string).collect();
    let expected = [
        "error: undefined reference to `a'\n  = Started\n  = undefined reference to `b'\n  = and `c'",
        "remark: fast",
        "error: no\n --> other.h:4:1\n  = In file included from k.cl:1\n  = quoted text\n  = ^~~",
        "error: no\n --> k.cl:2:12\n  |\n2 |     x[0] = missing;\n  |            ^\n  =            fix_it",
        "error: lld: failed",
    ];
    assert_eq!(shown, expected);
}

#[test]
fn a_long_line_is_shown_through_a_window() {
    let source = "é; ".repeat(20_000);
    let log: String =
        (0..4000).map(|index| format!("input.cl:1:{}: warning: odd\n", 20 * index + 3)).collect();
    let diagnostics = Diagnostic::parse_log(&log, "k.cl", &source);
    assert!(diagnostics.iter().map(|one| one.to_string().len()).sum::<usize>() < 20 * log.len());
    let (shown, location) =
        (diagnostics[2000].to_string(), diagnostics[2000].location.as_ref().unwrap());
    let [line, caret] = [3, 4].map(|index| shown.lines().nth(index).unwrap());
    assert!(
        line.starts_with("1 | ...")
            && line.ends_with("...")
            && line.chars().nth(caret.len() - 1) == Some(';')
    );
    assert!(source[location.source_offset..].starts_with(location.source_line.as_ref().unwrap()));
}
