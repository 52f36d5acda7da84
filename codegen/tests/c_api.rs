//! The C compiler is the oracle for the C API: every value, size, alignment, offset and prototype.
//!
//! A Rust program prints what it sees of each generated item as a C assertion, which must then compile.

mod common;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use common::*;
use syn::{ForeignItem, Item, Type};

/// What the Rust program needs to describe a constant or a type.
const HELPERS: &str = r#"
    trait Value { fn equals(&self, name: &str) -> String; }
    macro_rules! values { ($($($ty:ty),+ => |$it:ident, $name:ident| $text:expr;)*) => {$($(
        impl Value for $ty { fn equals(&self, $name: &str) -> String { let $it = *self; $text } }
    )+)*} }
    values! {
        // The second part fails if the Rust type has lost bits of the value.
        u8, u16, u32, u64, usize => |it, name| format!("((unsigned long long)({name}) == {it}ULL || ({name}) < 0 && ({name}) == {}LL)", it as i64);
        i8, i16, i32, i64, isize => |it, name| format!("(long long)({name}) == (long long){}ULL", it as i64 as u64);
        f32, f64 => |it, name| format!("sizeof({name}) == {} && {}", size_of_val(&it), match it {
            _ if it.is_nan() => format!("__builtin_isnan({name})"),
            _ if it.is_infinite() => format!("__builtin_isinf({name}) > 0"),
            _ => format!("({name}) == {:e}", it as f64),
        });
        &str => |it, name| format!("!__builtin_strcmp({name}, {it:?})");
    }
    fn holds(condition: String) { println!("_Static_assert({condition}, \"\");"); }
    fn layout<T>(name: &str) { holds(format!("sizeof({name}) == {} && _Alignof({name}) == {}", size_of::<T>(), align_of::<T>())) }
"#;

/// The C type that a Rust type stands for.
fn c_type(ty: &Type) -> String {
    match ty {
        Type::Ptr(pointer) => {
            let is_const = matches!(pointer.mutability, syn::PointerMutability::Const(_));
            format!(
                "__typeof__({} {}*)",
                c_type(&pointer.elem),
                if is_const { "const" } else { "" }
            )
        }
        Type::Array(array) => {
            let length = &array.len;
            format!("__typeof__({}[{}])", c_type(&array.elem), quote::quote!(#length))
        }
        Type::FnPtr(function) => {
            c_function(function.inputs.iter().map(|input| &input.ty), &function.output)
        }
        Type::Path(path) => {
            let last = path.path.segments.last().unwrap();
            if let syn::PathArguments::AngleBracketed(option) = &last.arguments {
                let syn::GenericArgument::Type(function) = &option.args[0] else { panic!() };
                return format!("__typeof__({}*)", c_type(function));
            }
            match last.ident.to_string().as_str() {
                "usize" => "size_t".into(),
                "isize" => "intptr_t".into(),
                "f32" => "float".into(),
                "f64" => "double".into(),
                bits @ ("u8" | "u16" | "u32" | "u64") => format!("uint{}_t", &bits[1..]),
                bits @ ("i8" | "i16" | "i32" | "i64") => format!("int{}_t", &bits[1..]),
                name => name.strip_prefix("c_").unwrap_or(name).into(),
            }
        }
        _ => panic!("not a C type"),
    }
}

fn c_function<'a>(parameters: impl Iterator<Item = &'a Type>, result: &syn::ReturnType) -> String {
    let parameters = parameters.map(c_type).reduce(|all, next| format!("{all}, {next}"));
    let result = if let syn::ReturnType::Type(_, ty) = result { c_type(ty) } else { "void".into() };
    format!("__typeof__({result}({}))", parameters.unwrap_or("void".into()))
}

/// The checks for a set of generated files.
#[derive(Default)]
struct Checks {
    rust: String,
    c: String,
    /// Typedefs for the structs that have no name in C.
    unnamed: String,
    names: BTreeSet<String>,
    functions: BTreeSet<String>,
}

impl Checks {
    fn same_type(&mut self, left: &str, right: &str) {
        writeln!(
            self.c,
            "_Static_assert(__builtin_types_compatible_p(__typeof__({left}), {right}), {left:?});"
        )
        .unwrap();
    }

    fn add(&mut self, item: &Item, prototypes: &BTreeSet<&str>) {
        match item {
            Item::Const(item) if item.ident != "_" => {
                let name = item.ident.to_string();
                writeln!(self.rust, "holds({name}.equals(\"{name}\"));").unwrap();
                self.names.insert(name);
            }
            Item::Type(item) => {
                let (name, target) = (item.ident.to_string(), c_type(&item.ty));
                if !matches!(*item.ty, Type::FnPtr(_)) {
                    writeln!(self.rust, "layout::<{name}>(\"{name}\");").unwrap();
                }
                if target == "__typeof__(void *)" {
                    // A handle points to a struct in C.
                    writeln!(
                        self.c,
                        "_Static_assert(__builtin_classify_type(({name})0) == 5, \"{name}\");"
                    )
                    .unwrap();
                } else {
                    self.same_type(&name, &target);
                }
                self.names.insert(name);
            }
            Item::Struct(item) => self.add_record(item.ident.to_string(), item.fields.iter()),
            Item::Union(item) => self.add_record(item.ident.to_string(), item.fields.named.iter()),
            Item::Macro(item) => {
                let blocks = item.mac.parse_body::<syn::File>().unwrap().items.into_iter();
                let blocks = blocks.filter_map(|item| {
                    if let Item::ForeignMod(block) = item { Some(block) } else { None }
                });
                for function in blocks.flat_map(|block| block.items) {
                    let ForeignItem::Fn(syn::ForeignItemFn { sig, .. }) = function else {
                        panic!()
                    };
                    let types = sig.inputs.iter().map(|input| {
                        if let syn::FnArg::Typed(input) = input { &*input.ty } else { panic!() }
                    });
                    // Some functions have a pointer type and no prototype.
                    let name = sig.ident.to_string();
                    let declared = if prototypes.contains(&*name) {
                        name.clone()
                    } else {
                        format!("*({name}_fn)0")
                    };
                    self.same_type(&declared, &c_function(types, &sig.output));
                    self.functions.insert(name);
                }
            }
            _ => {}
        }
    }

    fn add_record<'a>(&mut self, name: String, fields: impl Iterator<Item = &'a syn::Field>) {
        writeln!(self.rust, "layout::<{name}>(\"{name}\");").unwrap();
        writeln!(self.rust, "let _ = {name}::default();").unwrap();
        for field in fields {
            let rust = field.ident.as_ref().unwrap().to_string();
            let c = rust.trim_end_matches('_');
            let offset = format!("core::mem::offset_of!({name}, {rust})");
            writeln!(self.rust, "holds(format!(\"offsetof({name}, {c}) == {{}}\", {offset}));")
                .unwrap();
            if c_type(&field.ty) == format!("{name}_{c}") {
                writeln!(self.unnamed, "typedef __typeof__((({name}*)0)->{c}) {name}_{c};")
                    .unwrap();
            }
            // Outside Windows, C has `void*` in these slots.
            if !(name == "cl_icd_dispatch" && ["D3D", "DX9"].iter().any(|kit| c.contains(kit))) {
                self.same_type(&format!("(({name}*)0)->{c}"), &c_type(&field.ty));
            }
        }
        self.names.insert(name);
    }
}

/// Checks the generated files in `folders` against the headers, and returns the functions that they have.
fn agree(
    scratch: &Scratch,
    headers: &Path,
    more_c: &str,
    folders: &[&Path],
    dependency: &str,
) -> BTreeSet<String> {
    let prelude = format!("#include <stddef.h>\n{}{more_c}", c_prelude(scratch));
    let code = cc(scratch, headers, &prelude, &["-E", "-P"]);
    let code: String =
        code.lines().filter(|line| !line.starts_with('#')).flat_map(|line| [line, " "]).collect();
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let in_c: BTreeSet<&str> = code.split(is_separator).collect();
    let prototypes: BTreeSet<&str> = code
        .split('(')
        .filter_map(|before| before.trim_end().rsplit(is_separator).next())
        .collect();
    let mut checks = Checks::default();
    for (path, text) in folders.iter().flat_map(|folder| contents(folder)) {
        let is_declarations =
            ["constants.rs", "types.rs", "functions.rs"].iter().any(|name| path.ends_with(name));
        if is_declarations || path.parent().unwrap().ends_with("ext") {
            syn::parse_file(&text)
                .unwrap()
                .items
                .iter()
                .for_each(|item| checks.add(item, &prototypes));
        }
    }
    let program = format!(
        "#![allow(deprecated)]\nuse cl_api::*;\n{HELPERS}\nfn main() {{\n{}}}",
        checks.rust
    );
    let printed = scratch.run_program(dependency, &program);
    let assertions: Vec<_> =
        printed.lines().filter(|line| line.starts_with("_Static_assert")).collect();
    assert!(assertions.len() > 1400 && !printed.contains("-lOpenCL"), "{}", assertions.len());
    // One release ends two constants with a semicolon, which no C expression can hold.
    let macros = cc(scratch, headers, &prelude, &["-E", "-dM"]);
    let mended: String = macros
        .lines()
        .filter_map(|line| line.strip_prefix("#define ")?.strip_suffix(';')?.split_once(' '))
        .map(|(name, body)| format!("\n#undef {name}\n#define {name} {body}\n"))
        .collect();
    cc(
        scratch,
        headers,
        &format!("{prelude}{mended}{}{}\n{}", checks.unnamed, assertions.join("\n"), checks.c),
        &["-fsyntax-only"],
    );

    // What the C compiler sees is generated, or is no constant, type or exported function.
    let macros = macros.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    let constants = macros
        .filter(|(name, body)| name.starts_with("CL_") && !name.contains('(') && !body.is_empty());
    let settings = [
        "CL_API_",
        "CL_EXT_SUFFIX",
        "CL_EXT_PREFIX",
        "CL_VERSION_1",
        "CL_VERSION_2",
        "CL_VERSION_3",
        "CL_HAS_",
        "CL_TARGET_",
    ];
    let constants = constants
        .map(|(name, _)| name)
        .filter(|name| !settings.iter().any(|start| name.starts_with(start)));
    let is_declared = |word: &&str| {
        ["cl_", "CL_", "CLegl", "pfn_cl"].iter().any(|start| word.starts_with(start))
            && !word.starts_with("cl_half_")
            || word.starts_with("cl") && word[2..].starts_with(char::is_uppercase)
    };
    let missing: Vec<&str> = (constants.chain(in_c.iter().copied().filter(is_declared)))
        .filter(|name| !name.ends_with("_icd2_tag"))
        .filter(|name| !checks.names.contains(*name) && !checks.functions.contains(*name))
        .collect();
    assert_eq!(missing, ["CL_PROGRAM_STRING_DEBUG_INFO"], "{}", headers.display());
    checks.functions
}

fn stand_alone_agrees(headers: &Path, options: &str) -> BTreeSet<String> {
    let scratch = Scratch::new();
    let output = scratch.run(&format!(
        "generate --headers {} --out out --functions --beta --strict{options}",
        headers.display()
    ));
    assert_eq!((errors(&output).as_str(), output.status.success()), ("", true));
    let dependency =
        r#"cl-api = { path = "../out", package = "opencl-enums", features = ["extensions"] }"#;
    agree(&scratch, headers, "", &[&scratch.path("out/src/generated")], dependency)
}

#[test]
fn cl_api_is_what_the_c_compiler_sees() {
    let (scratch, root) = (Scratch::new(), root());
    let extras = format!("#include {:?}\n", root.join("codegen/data/extras.h"));
    let dependency = format!(
        "cl-api = {{ path = {:?}, features = [\"beta\", \"extensions\"] }}",
        root.join("cl-api")
    );
    let folders = [&*root.join("cl-api/src/generated"), &root.join("cl-enums/src/generated")];
    scratch.complete_dispatch_table();
    let functions = agree(&scratch, &scratch.path(""), &extras, &folders, &dependency);
    assert!(functions.contains("clGetKernelSuggestedLocalWorkSize"));

    let export = scratch.export("--headers . --beta");
    let exported = export["functions"].as_array().unwrap();
    let core = exported.iter().filter(|function| function["extension"].is_null());
    // These are the counts of v2025.06.13, and a later release has more.
    assert!(exported.len() >= 243 && core.count() >= 114);
    assert!(exported.iter().all(|function| functions.contains(function["name"].as_str().unwrap())));
}

#[test]
fn debian_s_headers_give_what_the_c_compiler_sees() {
    assert!(stand_alone_agrees("/usr/include".as_ref(), "").contains("clCreateFromD3D10BufferKHR"));
}

#[test]
#[ignore = "needs OPENCL_RELEASES: a folder with one folder for each header release"]
fn every_release_gives_what_the_c_compiler_sees() {
    let releases = std::fs::read_dir(std::env::var_os("OPENCL_RELEASES").unwrap()).unwrap();
    let counts: Vec<_> =
        releases.map(|release| stand_alone_agrees(&release.unwrap().path(), "").len()).collect();
    assert!(!counts.is_empty() && counts.iter().all(|count| *count >= 180), "{counts:?}");
}

#[test]
fn an_opencl_level_with_a_vendor_s_header_gives_a_crate_that_calls_the_driver() {
    let scratch = Scratch::new();
    scratch.write(
        "acme.h",
        "#define cl_acme_fans 1\ncl_int clSpinACME(cl_device_id, const size_t sizes[3], void done(void *), int type);\n",
    );
    succeeds(scratch.run(
        "generate --headers . --vendor-header acme.h --opencl 1.1 --functions --strict --out out",
    ));
    let source = r#"use opencl_enums::*;
        fn _signature(fans: ext::cl_acme_fans::Functions) -> Option<unsafe extern "system" fn(
            cl_device_id, *const usize, Option<unsafe extern "system" fn(*mut std::ffi::c_void)>, i32) -> cl_int> { fans.clSpinACME }
        fn main() {
            let mut platform = std::ptr::null_mut();
            assert_eq!(unsafe { clGetPlatformIDs(1, &mut platform, std::ptr::null_mut()) }, CL_SUCCESS);
            assert!(unsafe { ext::cl_khr_icd::Functions::load(platform) }.is_ok());
            let newest = Function::ALL.iter().map(|function| function.since()).max().unwrap();
            println!("{newest}: {}", unsafe { ext::cl_acme_fans::Functions::load(platform) }.unwrap_err());
        }"#;
    for features in [r#"["extensions"]"#, r#"["extensions", "link"]"#] {
        let printed = scratch.run_program(
            &format!("opencl-enums = {{ path = \"../out\", features = {features} }}"),
            source,
        );
        assert!(
            printed.ends_with("1.1: the platform does not support cl_acme_fans\n"),
            "{printed}"
        );
        assert_eq!(printed.contains("-lOpenCL"), features.contains("link"));
    }
}

#[test]
fn older_releases_put_each_function_in_the_same_extension() {
    let extensions = |headers: &str| {
        let export = Scratch::new().export(&format!("--headers {headers} --beta"));
        let functions = export["functions"].as_array().unwrap().iter();
        functions
            .map(|it| {
                (it["name"].to_string(), it["extension"].to_string(), it["since"].to_string())
            })
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(extensions("/usr/include").difference(&extensions(".")).next(), None);
}
