//! Runs bindgen over the headers, and has the C compiler evaluate every macro.
//!
//! bindgen's own macro evaluator drops casts and loses width and sign. So each macro initialises two
//! variables instead, its bits and whether it is negative, and bindgen reports what clang made of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Component, Path};

use super::declarations::{Declarations, integer};
use super::scan::Define;
use super::{Header, Origin};
use crate::Version;
use crate::error::{Error, Result};

const SYSTEM_HEADER: &str = include_str!("../../data/system.h");
const PROBE_FILE: &str = "probes.h";

/// A macro to evaluate once `headers[after]` has been included.
pub(crate) struct Probe<'a> {
    pub define: &'a Define,
    pub after: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Integer(i128),
    NotAnInteger,
    /// A guard hides the definition.
    Undefined,
}

/// Gives the declarations, and one outcome per probe.
pub(crate) fn compile(
    headers: &[Header],
    probes: &[Probe<'_>],
) -> Result<(Declarations, Vec<Outcome>)> {
    load_libclang()?;
    let folder = tempfile::tempdir()
        .map_err(|cause| Error::io("make a folder in", &std::env::temp_dir(), cause))?;
    let unit = Unit { folder: folder.path(), headers };
    unit.stage()?;

    // Whether a macro is an integer expression is also the compiler's call: drop those it rejects.
    let mut rejected = BTreeSet::new();
    let bindings = loop {
        let (source, probe_of_line) = unit.probe_source(probes, &rejected);
        unit.write(PROBE_FILE, &source)?;
        let diagnostics = match unit.bindgen().generate() {
            Ok(bindings) => break bindings.to_string(),
            Err(bindgen::BindgenError::ClangDiagnostic(diagnostics)) => diagnostics,
            Err(other) => return Err(Error::new(format_args!("bindgen failed: {other}"))),
        };
        let first = diagnostics.lines().next().unwrap_or_default();
        let probe_of = |diagnostic: &str| {
            let line = diagnostic.split_once(PROBE_FILE)?.1.split(':').nth(1)?;
            probe_of_line.get(&line.parse().ok()?).copied()
        };
        if probe_of(first).is_none() {
            return Err(unit.explain(first));
        }
        rejected.extend(diagnostics.lines().filter_map(probe_of));
    };

    let file = syn::parse_file(&bindings)
        .map_err(|cause| Error::new(format_args!("bindgen's output is not Rust: {cause}")))?;
    let values: BTreeMap<String, i128> = file
        .items
        .iter()
        .filter_map(|item| match item {
            syn::Item::Const(item) => Some((item.ident.to_string(), integer(&item.expr)?)),
            _ => None,
        })
        .collect();
    let outcome = |index| match (
        values.get(&format!("bits_{index}")),
        values.get(&format!("negative_{index}")),
    ) {
        (Some(&bits), Some(0)) => Outcome::Integer(i128::from(bits as u64)),
        (Some(&bits), Some(_)) => Outcome::Integer(bits),
        (None, None) if !rejected.contains(&index) => Outcome::Undefined,
        _ => Outcome::NotAnInteger,
    };
    Ok((Declarations::parse(&file.items), (0..probes.len()).map(outcome).collect()))
}

/// bindgen panics where libclang is missing, so look for it first.
fn load_libclang() -> Result<()> {
    if clang_sys::is_loaded() {
        return Ok(());
    }
    clang_sys::load().map_err(|cause| {
        Error::new(format_args!(
            "cannot load libclang: install it (`libclang-dev` on Debian and Ubuntu) or set \
             LIBCLANG_PATH to its folder ({cause})"
        ))
    })
}

/// Copies of the headers in a scratch folder, as one translation unit that needs nothing else.
struct Unit<'a> {
    folder: &'a Path,
    headers: &'a [Header],
}

impl Unit<'_> {
    fn staged_name(&self, index: usize) -> String {
        let header = &self.headers[index];
        match header.origin {
            Origin::Khronos => format!("CL/{}", header.file.file_name()),
            Origin::Vendor => format!("vendor{index}/{}", header.file.file_name()),
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|cause| Error::io("write", &path, cause))
    }

    fn stage(&self) -> Result<()> {
        self.write("system.h", SYSTEM_HEADER)?;
        for (index, header) in self.headers.iter().enumerate() {
            self.write(&self.staged_name(index), &header.file.text)?;
            for include in &header.scan.includes {
                let stays_inside = Path::new(include)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_)));
                if stays_inside && include.ends_with(".h") && !include.starts_with("CL/") {
                    self.write(&format!("system/{include}"), "")?;
                }
            }
        }
        Ok(())
    }

    /// The main file, and which probe stands on which of its lines.
    fn probe_source(
        &self,
        probes: &[Probe<'_>],
        rejected: &BTreeSet<usize>,
    ) -> (String, BTreeMap<usize, usize>) {
        let mut lines = vec![r#"#include "system.h""#.to_owned()];
        let mut probe_of_line = BTreeMap::new();
        let mut probes =
            probes.iter().enumerate().filter(|(index, _)| !rejected.contains(index)).peekable();
        for header in 0..self.headers.len() {
            lines.push(format!(r#"#include "{}""#, self.staged_name(header)));
            // Fails if the header stops in the middle of a declaration.
            lines.push(format!("_Static_assert(1, \"\"); /* {header} */"));
            while let Some((index, Probe { define, .. })) =
                probes.next_if(|(_, probe)| probe.after == header)
            {
                // v2020.03.13 ends two macros with a semicolon.
                let value = define.body.strip_suffix(';').unwrap_or(&define.name);
                let mut line = String::new();
                let _ = write!(line, "static const long long bits_{index} = ({value}) | 0; ");
                let _ = write!(line, "static const int negative_{index} = ({value}) < 0;");
                lines.extend([format!("#ifdef {}", define.name), line]);
                probe_of_line.insert(lines.len(), index);
                lines.push("#endif".to_owned());
            }
        }
        (lines.join("\n") + "\n", probe_of_line)
    }

    fn bindgen(&self) -> bindgen::Builder {
        let path = |name: &str| self.folder.join(name).to_string_lossy().into_owned();
        let mut arguments: Vec<String> = [
            "--target=x86_64-unknown-linux-gnu",
            "-xc",
            "-std=gnu11",
            "-nostdinc",
            // Without these, cl_platform.h wants the compiler's own vector headers.
            "-U__SSE__",
            "-U__SSE2__",
            "-U__MMX__",
            "-w",
            "-ferror-limit=0",
            "-DCL_ENABLE_BETA_EXTENSIONS",
        ]
        .map(str::to_owned)
        .into();
        arguments.extend(
            self.newest_version()
                .map(|v| format!("-DCL_TARGET_OPENCL_VERSION={}{}0", v.major, v.minor)),
        );
        arguments.push(format!("-I{}", path("")));
        for (index, header) in
            self.headers.iter().enumerate().filter(|(_, h)| h.origin == Origin::Vendor)
        {
            arguments.push(format!("-I{}", path(&format!("vendor{index}"))));
            let neighbours = std::path::absolute(&header.file.path).unwrap_or_default();
            arguments
                .extend(neighbours.parent().map(|folder| format!("-iquote{}", folder.display())));
        }
        arguments.push(format!("-I{}", path("system")));
        bindgen::builder()
            .header(path(PROBE_FILE))
            .clang_args(arguments)
            .detect_include_paths(false)
            .parse_callbacks(Box::new(IgnoreMacros))
            .formatter(bindgen::Formatter::None)
            .generate_comments(false)
            .layout_tests(false)
    }

    fn newest_version(&self) -> Option<Version> {
        let defines = self.headers.iter().flat_map(|header| header.scan.defines());
        defines.filter_map(|define| Version::of_macro(&define.name)).max()
    }

    /// Rewrites clang's message to name the user's file instead of its copy.
    fn explain(&self, diagnostic: &str) -> Error {
        let plain = |text: &str| text.replacen(" fatal error:", "", 1).replacen(" error:", "", 1);
        if let Some((_, position)) = diagnostic.split_once(PROBE_FILE) {
            let line = position.split(':').nth(1).and_then(|line| line.parse().ok()).unwrap_or(0);
            let source = fs::read_to_string(self.folder.join(PROBE_FILE)).unwrap_or_default();
            let included =
                source.lines().take(line).filter(|line| line.starts_with("#include")).count();
            if let Some(header) = included.checked_sub(2).and_then(|index| self.headers.get(index))
            {
                let end = header.file.place(header.file.text.lines().count());
                return Error::at(&end, "the header ends in the middle of a declaration");
            }
        }
        let renamed = self.headers.iter().enumerate().find_map(|(index, header)| {
            let (_, rest) = diagnostic.split_once(&format!("{}:", self.staged_name(index)))?;
            Some(format!("{}:{}", header.file.path.display(), plain(rest)))
        });
        Error::new(renamed.unwrap_or_else(|| plain(diagnostic)))
    }
}

#[derive(Debug)]
struct IgnoreMacros;

impl bindgen::callbacks::ParseCallbacks for IgnoreMacros {
    fn will_parse_macro(&self, _name: &str) -> bindgen::callbacks::MacroParsingBehavior {
        bindgen::callbacks::MacroParsingBehavior::Ignore
    }
}
