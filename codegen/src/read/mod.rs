//! The first stage: headers and tables in, macro values and declarations out.

pub(crate) mod c_type;
pub(crate) mod declarations;
mod libclang;
mod probe;
pub(crate) mod repr;
pub(crate) mod scan;
mod syntax;
pub(crate) mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use self::declarations::{Declarations, Site};
use self::probe::{Outcome, Probe};
use self::repr::Repr;
use self::scan::{Define, Scan};
use crate::Version;
use crate::error::{Error, Location, Result};
use crate::input::{MAX_INPUT_BYTES, TextFile};

/// What a C compiler computes for a macro.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Value {
    Integer(#[serde(with = "crate::text::as_number")] i128, Repr),
    Float(f32),
    Double(f64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Khronos,
    Vendor,
}

pub(crate) struct Header {
    pub file: TextFile,
    pub origin: Origin,
    pub scan: Scan,
}

impl Header {
    pub(crate) fn new(file: TextFile, origin: Origin) -> Self {
        Self { scan: scan::scan(&file.text), file, origin }
    }

    pub(crate) fn is_core(&self) -> bool {
        self.is_khronos("cl.h")
    }

    /// Whether the header describes the OpenCL C language and not the API.
    pub(crate) fn is_about_numbers(&self) -> bool {
        self.is_khronos("cl_platform.h") || self.is_khronos("cl_half.h")
    }

    /// Khronos's constants start with `CL_`. A vendor's may start with any word in capitals.
    pub(crate) fn may_be_constant(&self, name: &str) -> bool {
        let first_word = name.split('_').next().unwrap_or_default();
        let is_capital = |letter: char| letter.is_ascii_uppercase();
        let is_vendor_s =
            first_word.starts_with(is_capital) && !first_word.contains(char::is_lowercase);
        name.starts_with("CL_") || self.origin == Origin::Vendor && is_vendor_s
    }

    fn is_khronos(&self, name: &str) -> bool {
        self.origin == Origin::Khronos && self.file.file_name() == name
    }
}

/// What the headers define. Every macro that looks like a constant is in `values` or in `skipped`.
#[derive(Default)]
pub(crate) struct Headers {
    pub files: Vec<Header>,
    pub declarations: Declarations,
    pub values: BTreeMap<String, Value>,
    /// Each macro that is no constant, with the reason.
    pub skipped: BTreeMap<String, String>,
}

impl Headers {
    /// Reads every header in `folder` (or in its `CL`), then the vendor headers in order.
    pub(crate) fn read(
        folder: &Path,
        vendor: &[PathBuf],
        extras: Option<TextFile>,
    ) -> Result<Self> {
        let mut budget = MAX_INPUT_BYTES;
        let khronos = header_paths(folder)?;
        let mut files = Vec::new();
        for (paths, origin) in [(khronos.as_slice(), Origin::Khronos), (vendor, Origin::Vendor)] {
            for path in paths {
                let file = TextFile::read_within(path, &mut budget)?;
                if origin == Origin::Khronos && file.text.trim().is_empty() {
                    return Err(Error::at(&file.location(1), "the header is empty"));
                }
                files.push(Header::new(file, origin));
            }
        }
        files.extend(extras.map(|file| Header::new(file, Origin::Vendor)));
        Self::evaluate(files, khronos.len() - 1)
    }

    pub(crate) fn location(&self, site: Site) -> Location {
        self.files[site.header].file.location(site.line)
    }

    fn evaluate(files: Vec<Header>, last_khronos: usize) -> Result<Self> {
        let mut skipped = BTreeMap::new();
        let mut probes = Vec::new();
        let mut locations = Vec::new();
        let mut probed = BTreeSet::new();
        for (index, header) in files.iter().enumerate() {
            // Khronos headers include each other, so their macros have one value: the one at the end.
            let after = index.max(last_khronos);
            for define in
                header.scan.defines().filter(|define| header.may_be_constant(&define.name))
            {
                if let Some(reason) = reason_to_skip(define, header) {
                    skipped.insert(define.name.clone(), reason.to_owned());
                } else if probed.insert((after, &define.name)) {
                    probes.push(Probe { define, after });
                    locations.push(header.file.location(define.line));
                }
            }
        }

        let (declarations, outcomes) = probe::compile(&files, &probes)?;
        if declarations.types.get("cl_device_info").is_none() {
            return Err(Error::at(
                &files[0].file.location(1),
                "this is not OpenCL's cl.h: it lacks cl_device_info",
            ));
        }
        let mut found: BTreeMap<String, (Value, &Location)> = BTreeMap::new();
        for ((Probe { define, .. }, outcome), location) in
            probes.iter().zip(outcomes).zip(&locations)
        {
            let (name, body, is_opencl) =
                (&define.name, &define.body, define.name.starts_with("CL_"));
            let reason = match outcome {
                Outcome::Value(value) => {
                    let (earlier, first) =
                        found.entry(name.clone()).or_insert((value.clone(), location));
                    if let (Value::Integer(earlier, _), Value::Integer(value, _)) =
                        (&*earlier, value)
                        && *earlier != value
                        && is_opencl
                        && !is_about_an_extension(name)
                    {
                        let message =
                            format!("{name} is {value:#X} here, but {earlier:#X} at {first}");
                        return Err(Error::at(location, message));
                    }
                    continue;
                }
                Outcome::Undefined => "hidden by a guard",
                Outcome::NotAConstant if is_opencl && looks_like_an_integer(body) => {
                    return Err(Error::at(
                        location,
                        format_args!("{name} has the invalid value `{body}`"),
                    ));
                }
                Outcome::NotAConstant => "not a constant",
            };
            skipped.insert(name.clone(), reason.to_owned());
        }
        let values: BTreeMap<String, Value> =
            found.into_iter().map(|(name, (value, _))| (name, value)).collect();
        skipped.retain(|name, _| !values.contains_key(name));
        Ok(Self { files, declarations, values, skipped })
    }
}

/// The headers of a release, `cl.h` first.
fn header_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let nested = folder.join("CL");
    let folder = if nested.is_dir() { &nested } else { folder };
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
        })
        .map_err(|cause| Error::io("read the header folder", folder, cause))?;
    // Archives made on macOS carry a hidden `._name.h` beside each file.
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    paths.retain(|path| {
        path.extension().is_some_and(|end| end == "h") && !is_hidden(path) && path.is_file()
    });
    paths.sort_by_key(|path| (!path.ends_with("cl.h"), path.clone()));
    match paths.first() {
        Some(first) if first.ends_with("cl.h") => Ok(paths),
        _ => Err(Error::new(format_args!(
            "{} holds no OpenCL headers: it has neither CL/cl.h nor cl.h",
            folder.display()
        ))),
    }
}

fn reason_to_skip(define: &Define, header: &Header) -> Option<&'static str> {
    let name = define.name.as_str();
    Some(if define.takes_arguments {
        "takes arguments"
    } else if define.body.is_empty()
        || name == "CL_TARGET_OPENCL_VERSION"
        || Version::of_macro(name).is_some()
    {
        "a preprocessor switch"
    } else if ["CL_API_", "CL_EXT_PREFIX", "CL_EXT_SUFFIX", "CL_CALLBACK", "CL_HAS_"]
        .iter()
        .any(|start| name.starts_with(start))
        && header.origin == Origin::Khronos
    {
        "a compiler setting"
    } else if ["__FILE__", "__LINE__", "__DATE__", "__TIME"]
        .iter()
        .any(|word| define.body.contains(word))
    {
        "depends on where and when it is used"
    } else {
        return None;
    })
}

pub(crate) fn is_about_an_extension(name: &str) -> bool {
    name.ends_with("_EXTENSION_NAME") || name.ends_with("_EXTENSION_VERSION")
}

/// Tells a damaged constant from a macro that was never meant to be an integer.
fn looks_like_an_integer(body: &str) -> bool {
    let start = body.trim_start_matches(['(', '-', '~', ' ']);
    start.starts_with(|first: char| first.is_ascii_digit()) && !body.contains('.')
}
