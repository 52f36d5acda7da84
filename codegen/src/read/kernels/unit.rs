//! Compiles a bundle as OpenCL C, for a device that has Khronos's common extensions and no vendor's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clang_sys::CXCursor_FunctionDecl;

use super::built_ins;
use super::bundle::{Bundle, joined};
use super::model::Standard;
use crate::error::{Error, Location, Result};
use crate::input::TextFile;
use crate::read::libclang::{self, Bodies, Cursor, Diagnostic};
use crate::read::probe::quoted;
use crate::read::unit::IMAGINARY_FOLDER;

/// With this target, a kernel has another calling convention than a helper.
const FIXED_ARGUMENTS: &str = "--target=x86_64-unknown-unknown -xcl -nostdinc -Wno-everything -ferror-limit=50 \
    -fno-spell-checking -Xclang -finclude-default-header -Xclang -fdeclare-opencl-builtins -D__IMAGE_SUPPORT__=1 \
    -U__x86_64__ -U__x86_64 -U__amd64__ -U__amd64 -U__SSE__ -U__SSE2__ -U__MMX__ -U__ELF__";

/// These are listed so that every release of libclang defines the same macros.
const EXTENSIONS: &str = "cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_depth_images \
    cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_mipmap_image_writes cl_khr_subgroups \
    __opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device __opencl_c_device_enqueue __opencl_c_fp64 \
    __opencl_c_generic_address_space __opencl_c_images __opencl_c_pipes __opencl_c_program_scope_global_variables \
    __opencl_c_read_write_images __opencl_c_subgroups __opencl_c_work_group_collective_functions";

/// Older releases of Clang leave these to their header, which defines them only for other targets.
const HEADER_ONLY_FEATURES: [&str; 3] = [
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_work_group_collective_functions",
];

/// Functions of extensions, which only a driver can judge.
const EXTENSION_PREFIXES: [&str; 7] =
    ["amd_", "arm_", "img_", "intel_", "qcom_", "sub_group_", "get_sub_group_"];

/// Proves that the built-in types are there, and that kernels can be told from helpers.
const PRELUDE: &str =
    "typedef char cl_codegen_types[sizeof(float4) == 16 && sizeof(ulong3) == 32 ? 1 : -1];
kernel void cl_codegen_kernel(void);
void cl_codegen_helper(void);
";

pub(super) struct Unit {
    pub parsed: libclang::Unit,
    pub standard: Standard,
    pub errors: Vec<Diagnostic>,
    folder: PathBuf,
}

impl Unit {
    pub(super) fn parse(bundle: &Bundle, built_ins: &TextFile, standard: Standard) -> Result<Self> {
        let folder = std::path::absolute(IMAGINARY_FOLDER).map_err(Error::new)?;
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let mut files = BTreeMap::new();
        for text in bundle.sources.iter().chain(&bundle.headers).chain(&bundle.respelled) {
            files.insert(path(&format!("bundle/{}", text.name)), text.text.clone().into_bytes());
        }
        let includes =
            bundle.sources.iter().map(|text| format!("#include \"bundle/{}\"\n", text.name));
        files.insert(path("main.cl"), (PRELUDE.to_owned() + &String::from_iter(includes)).into());
        files.insert(
            path(&format!("system/{}", built_ins::FILE_NAME)),
            built_ins.text.clone().into(),
        );

        let mut arguments: Vec<String> =
            FIXED_ARGUMENTS.split_whitespace().map(str::to_owned).collect();
        let extensions: String =
            EXTENSIONS.split_whitespace().map(|name| format!(",+{name}")).collect();
        let version = standard.to_string().replace(|it: char| !it.is_ascii_digit(), "");
        arguments.extend([
            format!("-cl-std={standard}"),
            format!("-D__OPENCL_VERSION__={version}0"),
            "-Xclang".to_owned(),
            format!("-cl-ext=-all{extensions}"),
            // The header of the built-in types is looked for here first.
            "-Xclang".to_owned(),
            format!("-working-directory={}", path("system")),
            format!("-I{}", path("system")),
            format!("-I{}", path("bundle")),
            path("main.cl"),
        ]);
        if standard == Standard::Cl3_0 {
            arguments.extend(HEADER_ONLY_FEATURES.map(|name| format!("-D{name}=1")));
        }
        let parsed = libclang::Unit::parse(&arguments, &files, Bodies::Read)?;
        let parsed = parsed.ok_or_else(|| {
            Error::new(format_args!("libclang cannot read the sources as {standard}"))
        })?;
        let mut errors = parsed.errors();
        errors.retain(|error| !is_about_an_extension(&error.message));
        let unit = Self { parsed, standard, errors, folder };
        match unit.errors.first() {
            Some(error) if unit.is_before_the_sources(error) => Err(built_ins::missing(
                format_args!("{}: {}", built_ins.path.display(), error.message),
            )),
            _ => Ok(unit),
        }
    }

    fn is_before_the_sources(&self, error: &Diagnostic) -> bool {
        let is_in_prelude =
            error.file.ends_with("main.cl") && error.line <= PRELUDE.lines().count();
        self.name(&error.file).is_none()
            && (is_in_prelude || error.file.ends_with(built_ins::FILE_NAME))
    }

    /// A file that libclang has read from the disk.
    pub(super) fn outside_file(&self) -> Option<String> {
        self.parsed.files().into_iter().find(|file| !Path::new(file).starts_with(&self.folder))
    }

    /// The bundle's name for a file that libclang names.
    pub(super) fn name(&self, file: &str) -> Option<String> {
        let inner = file.strip_prefix(self.folder.to_str()?)?;
        joined("", inner).strip_prefix("bundle/").map(str::to_owned)
    }

    /// The place in the user's own file.
    pub(super) fn locate(&self, bundle: &Bundle, file: &str, line: usize) -> Option<Location> {
        Some(Location { file: bundle.paths.get(&self.name(file)?)?.clone(), line })
    }

    /// The definitions of the kernels, in order.
    pub(super) fn kernels(&self) -> Result<Vec<Cursor<'_>>> {
        let mut functions = self.parsed.declarations();
        functions.retain(|cursor| cursor.kind() == CXCursor_FunctionDecl);
        let convention = |name: &str| {
            functions.iter().find(|function| function.name() == name).map(|it| it.ty().convention())
        };
        let of_kernels = convention("cl_codegen_kernel");
        if of_kernels == convention("cl_codegen_helper") {
            return Err(Error::new(
                "this release of libclang does not tell kernels from other functions",
            ));
        }
        functions.retain(|it| it.is_definition() && Some(it.ty().convention()) == of_kernels);
        Ok(functions)
    }
}

fn is_about_an_extension(message: &str) -> bool {
    let starts = ["use of undeclared identifier ", "implicit declaration of function "];
    let name = starts.iter().find_map(|start| quoted(message, start, ""));
    name.is_some_and(|name| EXTENSION_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}
