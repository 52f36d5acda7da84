//! What the headers define, as a C compiler sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::declarations::{Declarations, Site};
use super::expansion::Expander;
use super::header::{Header, Origin};
use super::libclang::with_large_stack;
use super::probe::{self, Compiled, MissingInclude, Outcome, Probe};
use super::repr::Value;
use super::scan::{self, Define};
use super::sources::{self, Sources};
use crate::error::{Error, Location, Result};
use crate::version::Version;

/// Every macro that looks like a constant is in `values` or in `skipped`.
#[derive(Default)]
pub(crate) struct Headers {
    pub files: Vec<Header>,
    pub declarations: Declarations,
    pub values: BTreeMap<String, Value>,
    /// The macros that are written with a `-` or a `~`.
    pub negated: BTreeSet<String>,
    pub skipped: BTreeMap<String, SkippedMacro>,
    pub missing_includes: Vec<MissingInclude>,
    /// The files that were read and are not in `files`.
    pub other_files: Vec<PathBuf>,
}

pub(crate) struct SkippedMacro {
    pub reason: String,
    /// Set if it is a name of the user's that they may expect to find.
    pub lost_at: Option<Location>,
}

impl Headers {
    /// Reads every header in `folder` (or in its `CL`), then the vendor headers in order.
    pub(crate) fn read(folder: &Path, sources: Sources<'_>) -> Result<Self> {
        let files = sources::read_all(folder, sources)?;
        with_large_stack(|| Self::evaluate(files, sources))
    }

    pub(crate) fn location(&self, site: Site) -> Location {
        self.files[site.header].location(site.line)
    }

    /// Identifies Khronos's headers, however they were saved.
    pub(crate) fn digest(&self) -> String {
        let mut hasher = twox_hash::XxHash3_128::new();
        for header in self.files.iter().filter(|header| header.origin == Origin::Khronos) {
            hasher.write(header.file_name().as_bytes());
            hasher.write(
                scan::with_unix_line_ends(&String::from_utf8_lossy(&header.bytes)).as_bytes(),
            );
        }
        format!("{:032x}", hasher.finish_128())
    }

    fn evaluate(files: Vec<Header>, sources: Sources<'_>) -> Result<Self> {
        let mut headers = Self::default();
        let (probes, sites) = headers.choose_probes(&files, sources)?;
        let Compiled { declarations, outcomes, missing_includes, other_files } =
            probe::compile(&files, &probes, sources)?;
        if declarations.types.get("cl_device_info").is_none() {
            let problem = "this is not OpenCL's cl.h: it lacks cl_device_info";
            return Err(Error::at(&files[0].location(1), problem));
        }
        let mut first_sites: BTreeMap<&str, Location> = BTreeMap::new();
        for ((Probe { define, .. }, outcome), header) in probes.iter().zip(outcomes).zip(sites) {
            let Define { name, body, line, .. } = define;
            let location = header.location(*line);
            let is_opencl = name.starts_with("CL_");
            match outcome {
                Outcome::Value(value) => {
                    let earlier = headers.values.entry(name.clone()).or_insert(value.clone());
                    let first = first_sites.entry(name).or_insert(location.clone());
                    if let (Value::Integer(earlier, _), Value::Integer(value, _)) = (earlier, value)
                        && *earlier != value
                        && is_opencl
                        && !is_about_an_extension(name)
                    {
                        let message =
                            format!("{name} is {value:#X} here, but {earlier:#X} at {first}");
                        return Err(Error::at(&location, message));
                    }
                }
                Outcome::Undefined => headers.skip(define, "hidden by a guard", None),
                Outcome::NotAConstant(_) if is_opencl && is_a_damaged_integer(body) => {
                    let problem = format!("{name} has the invalid value `{body}`");
                    return Err(Error::at(&location, problem));
                }
                Outcome::NotAConstant(cause) => {
                    headers.skip(define, &format!("it is not a constant: {cause}"), Some(header));
                }
            }
        }
        headers.skipped.retain(|name, _| !headers.values.contains_key(name));
        Ok(Self { files, declarations, missing_includes, other_files, ..headers })
    }

    /// Checks the limits. Returns the macros to evaluate, and the header of each.
    pub(crate) fn choose_probes<'a>(
        &mut self,
        files: &'a [Header],
        sources: Sources<'_>,
    ) -> Result<(Vec<Probe<'a>>, Vec<&'a Header>)> {
        let given = scan::definitions(sources.defines);
        let mut expander = Expander::for_files(&given, files)?;

        let (mut probes, mut sites) = (Vec::new(), Vec::new());
        let mut probed = BTreeSet::new();
        // Khronos headers include each other, so their macros have one value: the one at the end.
        let mut after = files.iter().rposition(|it| it.origin == Origin::Khronos).unwrap_or(0);
        for (index, header) in files.iter().enumerate() {
            if header.origin == Origin::Vendor {
                after = index;
            }
            expander.measure_code(header, &mut |_| Ok(()))?;
            for define in header.scan.defines() {
                if let Some((reason, is_lost)) = reason_to_skip(define, header) {
                    if is_lost || header.may_be_constant(&define.name) {
                        self.skip(define, reason, is_lost.then_some(header));
                    }
                    continue;
                }
                let shape = expander.measure(&define.name);
                let shape = shape.map_err(|limit| {
                    Error::at(
                        &header.location(define.line),
                        format_args!("{} {limit}", define.name),
                    )
                })?;
                self.negated.extend(shape.has_negation.then(|| define.name.clone()));
                if !shape.may_be_expression() && !is_a_damaged_integer(&define.body) {
                    self.skip(define, "it is not a constant", Some(header));
                } else if probed.insert((after, &define.name)) {
                    probes.push(Probe { define, after });
                    sites.push(header);
                }
            }
        }
        Ok((probes, sites))
    }

    /// `lost_from` is the header, if the macro is more than a help to the compiler.
    fn skip(&mut self, define: &Define, reason: &str, lost_from: Option<&Header>) {
        let header = lost_from.filter(|header| header.origin != Origin::Khronos);
        let lost_at = header.map(|header| header.location(define.line));
        // A copy of a Khronos header in a vendor's kit repeats names that are no loss.
        let skipped = SkippedMacro { reason: reason.to_owned(), lost_at };
        self.skipped.entry(define.name.clone()).or_insert(skipped);
    }
}

/// Why a macro is not evaluated, and whether a user would miss it.
fn reason_to_skip(define: &Define, header: &Header) -> Option<(&'static str, bool)> {
    let Define { name, body, takes_arguments, .. } = define;
    let is_setting = ["CL_API_", "CL_EXT_PREFIX", "CL_EXT_SUFFIX", "CL_CALLBACK", "CL_HAS_"]
        .iter()
        .any(|start| name.starts_with(start));
    Some(
        if !takes_arguments && body.is_empty()
            || name == "CL_TARGET_OPENCL_VERSION"
            || name.starts_with('_')
            || name.starts_with("cl_") && body == "1"
            || Version::of_macro(name).is_some()
        {
            ("a preprocessor switch", false)
        } else if is_setting && header.origin != Origin::Vendor {
            ("a compiler setting", false)
        } else if !header.may_be_constant(name) {
            ("its name does not start with a word in capitals", header.origin == Origin::Vendor)
        } else if *takes_arguments {
            ("it takes arguments", true)
        } else if ["__FILE__", "__LINE__", "__DATE__", "__TIME"]
            .iter()
            .any(|word| body.contains(word))
        {
            ("it depends on where and when it is used", true)
        } else {
            return None;
        },
    )
}

pub(crate) fn is_about_an_extension(name: &str) -> bool {
    name.ends_with("_EXTENSION_NAME") || name.ends_with("_EXTENSION_VERSION")
}

/// Tells a damaged constant from a macro that was never meant to be an integer, or that names another.
fn is_a_damaged_integer(body: &str) -> bool {
    let is_number = |word: &str| word.starts_with(|first: char| first.is_ascii_digit());
    let mut words = body.split(|c| !crate::text::is_word_character(c)).filter(|it| !it.is_empty());
    words.next().is_some_and(is_number)
        && words.all(is_number)
        && !body.contains(['.', '"', '{', ','])
}
