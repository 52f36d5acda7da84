//! `cl-codegen kernels`, without a driver. `examples/kernel-types` compiles and runs its output.

mod common;

use std::fs;
use std::process::Command;

use cl_codegen::KernelGenerator;
use common::*;

const SCALE: &str = "scale.cl -I include -D REAL=float -D COUNT=int";

/// A copy of the example's kernels.
fn with_examples() -> Scratch {
    let scratch = Scratch::empty();
    scratch.copy(&root().join("examples/kernel-types/kernels"), "");
    scratch
}

/// The module of one file, without its sources, and the warnings.
fn generate(source: &str, options: &str) -> (String, String) {
    let scratch = Scratch::empty();
    scratch.write("k.cl", source);
    let output = scratch.run(format!("kernels k.cl --out k.rs {options}").trim_end());
    let warnings = errors(&output);
    succeeds(output);
    let module = scratch.read("k.rs");
    (module.split("const SOURCES").next().unwrap().to_owned(), warnings)
}

/// Generates once, then returns a function that expects a failure with this source and no change.
fn after_one_run(scratch: &Scratch) -> impl Fn(&str, &str, &[&str]) {
    scratch.write("k.cl", "kernel void k(void) {}");
    succeeds(scratch.run("kernels k.cl --out k.rs"));
    let before = scratch.read("k.rs");
    move |source, options, parts| {
        scratch.write("k.cl", source);
        fails(scratch.run(format!("kernels k.cl --out k.rs {options}").trim_end()), parts);
        assert!(scratch.read("k.rs") == before);
    }
}

/// The lines of the doc comment before the line that holds `item`.
fn doc_of(module: &str, item: &str) -> String {
    let before = &module[..module.find(item).expect(item)];
    let lines =
        before.lines().rev().skip(1).map(str::trim).skip_while(|line| line.starts_with("#["));
    let mut lines: Vec<&str> =
        lines.map_while(|line| line.strip_prefix("///")).map(str::trim).collect();
    lines.reverse();
    lines.join("\n")
}

#[test]
fn the_output_depends_on_no_path_line_end_or_byte_order_mark() {
    let scratch = with_examples();
    succeeds(scratch.run(&format!("kernels {SCALE} --out plain.rs")));
    for (name, text) in contents(&root().join("examples/kernel-types/kernels")) {
        let name = name.to_str().unwrap().replace("include", "en tête");
        scratch.write(&format!("é b/{name}"), &format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
    }
    let generator =
        KernelGenerator::new(scratch.path("é b/scale.cl")).include_dir(scratch.path("é b/en tête"));
    let generated = generator.define("REAL", "float").define("COUNT", "int").generate().unwrap();
    generated.write(scratch.path("é b/new/other.rs")).unwrap();
    assert_eq!(scratch.read("é b/new/other.rs"), scratch.read("plain.rs"));

    assert_eq!(generated.inputs().len(), 7, "{generated:?}");
    assert!(generated.inputs().iter().all(|path| path.is_file()));
}

#[test]
fn rustfmt_leaves_the_output_as_it_is() {
    let scratch = with_examples();
    succeeds(scratch.run("kernels structs.cl arguments.cl --out both.rs"));
    for width in ["max_width=100", "max_width=70"] {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt
            .args(["--check", "--edition", "2024", "--config", width])
            .arg(scratch.path("both.rs"));
        assert_eq!(succeeds(rustfmt.output().unwrap()), "");
    }
}

#[test]
fn check_finds_any_change_and_writes_nothing() {
    let scratch = with_examples();
    let check = |more: &str| scratch.run(&format!("check {SCALE} --out scale.rs{more}"));
    assert!(finds(check("")).contains("scale.rs would change"));
    assert!(!scratch.path("scale.rs").exists());

    succeeds(scratch.run(&format!("kernels {SCALE} --out scale.rs")));
    let committed = scratch.read("scale.rs").replace('\n', "\r\n");
    scratch.write("scale.rs", &committed);
    assert!(succeeds(check("")).contains("up to date"));
    finds(check(" -D REAL=double"));
    finds(check(" --std CL2.0"));
    // No condition selects this file yet, but a macro at run time can.
    scratch.write("include/negate.h", "#define SIGN -2\n");
    finds(check(""));
    assert!(scratch.read("scale.rs") == committed);
    fails(scratch.run("check --out scale.rs"), &["pass the arguments of `cl-codegen kernels`"]);
}

#[test]
fn a_mistake_is_reported_at_its_place_and_keeps_the_old_output() {
    let scratch = Scratch::empty();
    let refuses = after_one_run(&scratch);
    refuses(
        "kernel void k(global int *x) {\n    x[0] = missing;\n}",
        "",
        &["k.cl:2:12", "'missing'"],
    );
    refuses("\nkernel void k(global flaot4 *x) {}", "", &["k.cl:2:22", "'flaot4'"]);
    refuses("kernel void k(void) {\n\n", "", &["k.cl:2", "expected '}'"]);
    refuses("#error \x1b[2J\n", "", &["k.cl:1:"]);
    refuses("#include <absent.h>\n", "", &["k.cl:1:", "'absent.h' file not found", "`-I`"]);
    scratch.write("lib/a.h", "\n\nthis is not C;\n");
    refuses("#include <a.h>\n", "-I lib", &["lib/a.h:3:1", "unknown type name"]);
    refuses("int helper(void) { return 1; }", "", &["no kernel to generate in k.cl"]);
    refuses("kernel void k(pipe int p) {}", "--std CL1.2", &["k.cl:1:"]);
    refuses("kernel void k(pipe int p) {\n  missing();\n}", "", &["error: k.cl:2:3"]);
    refuses("k\0e\0r\0", "", &["k.cl", "UTF-16"]);
    refuses("", "absent.cl", &["cannot read absent.cl"]);
    refuses("", "-I absent", &["absent: the include folder does not exist"]);
    refuses("", "-D 1x", &["\"1x\" defines no macro"]);
    refuses("", "-D X=/*", &["a definition: unterminated"]);
    let absolute = format!("#define FILE {:?}\n#include FILE\n", scratch.path("lib/a.h"));
    refuses(&absolute, "", &["a.h", "absolute path"]);

    fs::write(
        scratch.path("k.cl"),
        b"// caf\xE9\nkernel void k(void) {\n  printf(\"caf\xE9\");\n}",
    )
    .unwrap();
    fails(scratch.run("kernels k.cl --out k.rs"), &["k.cl:2", "not UTF-8"]);
    fs::write(scratch.path("k.cl"), b"// caf\xE9\nkernel void k(void) {}").unwrap();
    succeeds(scratch.run("kernels k.cl --out k.rs"));

    scratch.write("own.rs", "fn main() {}");
    fails(scratch.run("kernels k.cl --out own.rs"), &["cl-codegen did not write it"]);
    fails(scratch.run("kernels k.cl --out lib"), &["ends in `.rs`"]);
    assert_eq!(scratch.read("own.rs"), "fn main() {}");
}

#[test]
fn input_past_a_limit_is_refused() {
    let scratch = Scratch::empty();
    let refuses = after_one_run(&scratch);
    let chain = |count, link: &dyn Fn(usize, usize) -> String| -> String {
        (1..count).map(|next| link(next - 1, next)).collect()
    };
    let in_kernel = |body: String| format!("kernel void k(int x) {{ {body}; }}");
    refuses("", "/dev/zero", &["limit of 16 MiB"]);
    refuses("#include \"k.cl\"\n", "", &["limit of 200"]);
    refuses(
        &in_kernel("x".to_owned() + &"+x".repeat(100_000)),
        "",
        &["k.cl:1", "limit of 1500 tokens"],
    );
    for link in ["if (x); else ", "for (;;) ", "x = 1, "] {
        refuses(&in_kernel(link.repeat(50_000) + "x"), "", &["k.cl:1", "limit of 8000 tokens"]);
    }
    let macros = chain(40, &|last, next| format!("#define M{next} M{last}; M{last}\n"));
    refuses(&(macros + &in_kernel("M39".into())), "", &["limit of 2000000 tokens"]);
    let doubling =
        chain(40, &|last, next| format!("typedef struct {{ T{last} a, b; }} T{next};\n"));
    refuses(
        &format!("typedef char T0;\n{doubling}kernel void k(global T39 *x) {{}}"),
        "",
        &["more parts than the limit"],
    );
    let aliases = chain(5000, &|last, next| format!("typedef T{last} T{next};\n"));
    refuses(
        &format!("typedef char T0;\n{aliases}kernel void k(T4999 x) {{}}"),
        "",
        &["limit of 100"],
    );

    let table = format!("constant int table[] = {{ {} }};", "1, ".repeat(20_000));
    generate(&(table + &in_kernel("if (x) { x++; } ".repeat(5000))), "");
}

#[test]
fn without_the_built_in_types_nothing_is_generated() {
    let scratch = Scratch::empty();
    scratch.write("k.cl", "kernel void k(global float4 *x) {}");
    scratch.write("empty/opencl-c-base.h", "");
    scratch.write("wrong/opencl-c-base.h", "typedef int float4, ulong3;");
    for folder in ["absent", "empty", "wrong"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cl-codegen"));
        command.current_dir(scratch.path("")).env("CL_CODEGEN_CLANG_INCLUDE", folder);
        let output = command.args(["kernels", "k.cl", "--out", "k.rs"]).output().unwrap();
        fails(output, &["lacks OpenCL C's built-in types", folder]);
        assert!(!scratch.path("k.rs").exists());
    }
}

#[test]
fn what_rust_cannot_express_is_named() {
    let source = "typedef struct { size_t length; global int *next; } List;
        kernel void walk(global List *list) {}
        struct Opaque;
        kernel void hidden(global struct Opaque *handle) {}";
    let (module, warnings) = generate(source, "");
    let expected = [
        "k.cl:1: the field `length` of `List` uses `size_t`, whose width depends on the device",
        "k.cl:1: the field `next` of `List` uses a pointer",
        "k.cl:4: the kernel `hidden` is skipped, because Rust has no type for `struct Opaque`",
    ];
    assert!(expected.iter().all(|line| warnings.contains(line)), "{warnings}");
    assert!(module.contains("pub length: u64") && !module.contains("hidden"), "{module}");
    after_one_run(&Scratch::empty())(source, "--strict", &expected);
}

#[test]
fn only_defined_kernels_and_their_types_are_generated() {
    let source = "typedef struct { int a; } OfHelper;
        void helper(OfHelper value) {}
        kernel void elsewhere(int a);
        #if 0
        kernel void disabled(void) {}
        #endif
        kernel void real(global int *old_name);
        kernel void real(global int *new_name) { *new_name = intel_sub_group_shuffle(1, 0); }";
    let (module, _) = generate(source, "");
    for absent in ["OfHelper", "helper", "elsewhere", "disabled", "old_name", "cl-std"] {
        assert!(!module.contains(absent), "{absent} is in {module}");
    }
    assert!(module.contains("pub new_name"), "{module}");
}

#[test]
fn a_newer_standard_is_passed_on_to_the_driver() {
    let source = "kernel void k(queue_t queue, read_write image2d_t image) {}";
    for (options, expected) in [("", "-cl-std=CL2.0"), ("--std CL3.0", "-cl-std=CL3.0")] {
        let (module, _) = generate(source, options);
        assert!(module.contains(expected) && module.contains("cl_runtime::Queue"), "{module}");
        assert!(!module.contains("read_only") && !module.contains("write_only"), "{module}");
    }
}

#[test]
fn doc_comments_reach_their_own_items_as_text() {
    let source = "// A licence.
        kernel void plain(int bare) {}
        /** <i>One</i>\x1b[2J
         * 1. two
         * @param a _first_ */
        __attribute__((reqd_work_group_size(8, 1, 1)))
        kernel void documented(int a, /**< Of a. */ int b,
                               /// Of c.
                               int c) { printf(\"/** No comment.\"); }
        #define DECLARE(name) kernel void name(int inner) {}
        /// Of first.
        DECLARE(first)
        DECLARE(second)
        /// Of a prototype.
        kernel void late(void);
        kernel void late(void) {}";
    let (module, _) = generate(source, "");
    for (item, doc) in [
        ("pub plain", "The kernel `plain`."),
        ("pub documented", "\\<i\\>One\\</i\\>\\\\u{1b}\\[2J 1. two\n\n@param a \\_first_"),
        ("pub a:", "Of a."),
        ("pub b:", "The argument `b`."),
        ("pub c:", "Of c."),
        ("pub first", "Of first."),
        ("pub inner", "The argument `inner`."),
        ("pub second", "The kernel `second`."),
        ("pub late", "Of a prototype."),
    ] {
        assert_eq!(doc_of(&module, item), doc, "{item}");
    }
}

#[test]
fn includes_are_found_as_a_compiler_finds_them() {
    let scratch = Scratch::empty();
    scratch.write("src/same.h", "typedef char Beside;");
    scratch.write("one/same.h", "typedef short First;");
    scratch.write("two/same.h", "typedef int Second;");
    scratch.write("two/only.h", "#include \"same.h\"");
    scratch.write("above.h", "typedef long Above;");
    scratch.write("one/deep/named.h", "typedef float Named;");
    scratch.write("src/shared.cl", "#pragma once\nkernel void shared(void) {}");
    scratch.write(
        "src/k.cl",
        "#include \"same.h\"\n#include <same.h>\n#include \"only.h\"\n#include \"../above.h\"\n#include \"shared.cl\"
        #if __has_include(<deep/named.h>)\n#define FILE \"./deep/../deep/named.h\"\n#include FILE\n#endif
        kernel void k(Beside a, First b, Second c, Above d, Named e) {}",
    );
    succeeds(scratch.run("kernels src/k.cl src/shared.cl -I one -I two --out k.rs"));
    let module = scratch.read("k.rs");
    for alias in
        ["Beside = i8", "First = i16", "Second = i32", "Above = i64", "Named = f32", "pub shared:"]
    {
        assert!(module.contains(alias), "{alias} is not in {module}");
    }
}

#[test]
fn an_existing_type_replaces_a_declaration_and_is_checked() {
    let source =
        "typedef struct pair { int a; float b; } Pair; typedef int count; enum side { LEFT = 3 };
        kernel void k(global Pair *x, count n, enum side s) {}";
    let (module, _) =
        generate(source, "--use-type Pair=crate::a::Pair --use-type side=other::side");
    for part in
        ["pub type pair = crate::a::Pair;", "offset_of!(pair, b) == 4", "side::LEFT.value == 3"]
    {
        assert!(module.contains(part), "{module} lacks {part}");
    }
    assert!(!module.contains("pub struct pair") && !module.contains("pub struct side"));

    let scratch = Scratch::empty();
    let refuses = after_one_run(&scratch);
    refuses(source, "--use-type Pair", &["NAME=PATH"]);
    for name in ["Other", "count"] {
        refuses(source, &format!("--use-type {name}=crate::T"), &[name, "no kernel's argument"]);
    }
    for path in ["Pair", "super::Pair", "crate::Pair;fn", "crate::Pair<u8>", ""] {
        refuses(source, &format!("--use-type Pair={path}"), &["must start with `crate`"]);
    }
    succeeds(scratch.run("kernels k.cl --out k.rs --use-type Pair=crate::Pair"));
    succeeds(scratch.run("check k.cl --out k.rs --use-type Pair=crate::Pair"));
}
