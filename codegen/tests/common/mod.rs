//! What the generator's tests share: edited copies of the headers, the command, and scratch crates.

#![allow(dead_code)] // Each test file uses its own part.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

pub(crate) fn pinned() -> PathBuf {
    let folder = root().join("vendor/OpenCL-Headers");
    assert!(
        folder.join("CL/cl.h").is_file(),
        "the tests need the pinned headers: run scripts/headers"
    );
    folder
}

/// Every file under the folder, by relative path.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = PathBuf::from(path.file_name().unwrap());
        if path.is_dir() {
            files.extend(contents(&path).into_iter().map(|(inner, text)| (name.join(inner), text)));
        } else {
            files.insert(name, String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned());
        }
    }
    files
}

/// A scratch folder, with a copy of the pinned headers in `CL`.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self::empty();
        scratch.copy(&pinned().join("CL"), "CL");
        scratch
    }

    /// Without the headers.
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn copy(&self, from: &Path, to: &str) {
        for (name, text) in contents(from) {
            self.write(Path::new(to).join(name).to_str().unwrap(), &text);
        }
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Replaces the definition of a macro with `lines`, in which `$LINE` stands for the old one.
    pub(crate) fn redefine(&self, file: &str, name: &str, lines: &str) {
        let text = self.read(file);
        let old =
            text.lines().find(|line| line.starts_with(&format!("#define {name} "))).expect(name);
        self.write(file, &text.replacen(old, &lines.replace("$LINE", old), 1));
    }

    /// Gives the copy of the pinned headers the dispatch slot of OpenCL 3.1, which extras.h cannot add.
    pub(crate) fn complete_dispatch_table(&self) {
        let (text, end) = (self.read("CL/cl_icd.h"), "} cl_icd_dispatch;");
        let slot = "cl_int (CL_API_CALL *clGetKernelSuggestedLocalWorkSize)(\
                    cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, size_t *);";
        if !text.contains("clGetKernelSuggestedLocalWorkSize;") {
            self.write("CL/cl_icd.h", &text.replace(end, &format!("{slot}{end}")));
        }
    }

    /// Runs `cl-codegen` in the folder. The arguments are separated by spaces.
    pub(crate) fn run(&self, arguments: &str) -> Output {
        codegen(self.0.path(), arguments.split(' '))
    }

    pub(crate) fn export(&self, options: &str) -> Value {
        serde_json::from_str(&succeeds(self.run(&format!("export {options}")))).unwrap()
    }

    /// Builds and runs a program, with warnings denied, and returns what it and the linker print.
    pub(crate) fn run_program(&self, dependencies: &str, source: &str) -> String {
        let name = format!(
            "program{}",
            self.0.path().file_name().unwrap().to_str().unwrap().replace('.', "-").to_lowercase()
        );
        let package =
            format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2024\"\n");
        self.write(
            "program/Cargo.toml",
            &format!("{package}[workspace]\n[dependencies]\n{dependencies}"),
        );
        self.write("program/Cargo.lock", &fs::read_to_string(root().join("Cargo.lock")).unwrap());
        self.write("program/src/main.rs", source);
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(self.path("program"))
            .env("CARGO_TARGET_DIR", &target)
            .env("RUSTFLAGS", "-D warnings -C debuginfo=0")
            .env("CARGO_INCREMENTAL", "0");
        let linker = succeeds(
            cargo
                .args(["rustc", "-q", "--offline", "--", "--print", "link-args"])
                .output()
                .unwrap(),
        );
        linker + &succeeds(Command::new(target.join("debug").join(name)).output().unwrap())
    }
}

pub(crate) fn codegen(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Output {
    Command::new(env!("CARGO_BIN_EXE_cl-codegen"))
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

#[track_caller]
pub(crate) fn succeeds(output: Output) -> String {
    assert!(output.status.success(), "{:.3000}", errors(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// What a `check` prints when it finds a change.
#[track_caller]
pub(crate) fn finds(output: Output) -> String {
    assert!(
        output.status.code() == Some(1) && !errors(&output).contains("error: "),
        "{}",
        errors(&output)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Asserts one clear message that holds all the parts, and no panic.
#[track_caller]
pub(crate) fn fails(output: Output, parts: &[&str]) {
    let message = errors(&output);
    assert_eq!(
        (output.status.code(), message.matches("error: ").count()),
        (Some(1), 1),
        "{message}"
    );
    assert!(
        parts.iter().all(|part| message.contains(part)) && !message.contains('\x1b'),
        "{message}"
    );
}

pub(crate) fn entries(export: &Value) -> impl Iterator<Item = &Value> {
    ["queries", "constants"].into_iter().flat_map(|list| export[list].as_array().unwrap())
}

pub(crate) fn groups_of<'a>(export: &'a Value, name: &str) -> Vec<&'a str> {
    entries(export)
        .filter(|entry| entry["name"] == name)
        .map(|entry| entry["group"].as_str().unwrap())
        .collect()
}

/// Only some releases have these, or need them included.
const OPTIONAL_HEADERS: [&str; 4] =
    ["cl_half", "cl_layer", "cl_ext_intel", "cl_dx9_media_sharing_intel"];

/// Includes every header that defines constants, with stand-ins for the Direct3D and VA-API kits.
pub(crate) fn c_prelude(scratch: &Scratch) -> String {
    for name in ["d3d9.h", "d3d10.h", "d3d11.h", "va/va.h", "dxvahd.h", "wtypes.h", "d3d9types.h"] {
        scratch.write(&format!("kits/{name}"), "");
    }
    let types = "typedef unsigned int UINT, VASurfaceID, DXGI_FORMAT, D3DFORMAT; typedef void *HANDLE, VAImageFormat, \
                 ID3D10Buffer, ID3D10Texture2D, ID3D10Texture3D, ID3D11Buffer, ID3D11Texture2D, ID3D11Texture3D, \
                 IDirect3DSurface9;";
    let headers = [
        "opencl",
        "cl_egl",
        "cl_d3d10",
        "cl_d3d11",
        "cl_dx9_media_sharing",
        "cl_va_api_media_sharing_intel",
        "cl_icd",
    ];
    let optional = OPTIONAL_HEADERS
        .map(|name| format!("#ifdef HAS_{name}\n#include <CL/{name}.h>\n#endif\n"))
        .concat();
    format!(
        "#define CL_ENABLE_BETA_EXTENSIONS\n#define CL_USE_DEPRECATED_OPENCL_1_0_APIS\n{types}\n{}{optional}",
        headers.map(|name| format!("#include <CL/{name}.h>\n")).concat()
    )
}

pub(crate) fn cc(scratch: &Scratch, headers: &Path, source: &str, options: &[&str]) -> String {
    scratch.write("main.c", source);
    // One release has OpenCL 3.0, but defaults to 2.2.
    let versions = fs::read_to_string(headers.join("CL/cl_version.h")).unwrap();
    let newest =
        versions.split("#define CL_VERSION_").skip(1).map(|rest| rest[..3].replace('_', "")).max();
    let mut cc = Command::new("cc");
    let present =
        OPTIONAL_HEADERS.iter().filter(|name| headers.join(format!("CL/{name}.h")).exists());
    cc.args(present.map(|name| format!("-DHAS_{name}")));
    cc.arg(format!("-DCL_TARGET_OPENCL_VERSION={}0", newest.unwrap()));
    succeeds(
        cc.current_dir(scratch.path(""))
            .args(["-w", "-Ikits", "main.c", "-I"])
            .arg(headers)
            .args(options)
            .output()
            .unwrap(),
    )
}
