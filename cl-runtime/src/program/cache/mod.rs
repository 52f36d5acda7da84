//! A cache of program binaries, for builds from source or intermediate code.
//!
//! ```
//! # use cl_runtime::{*, cache::Cache};
//! # let context = Context::new([&Selector::new().first()?])?;
//! # let folder = tempfile::tempdir().unwrap();
//! // SAFETY: only this program writes to the folder.
//! let cache = unsafe { Cache::new(folder.path()) };
//! let builder = Program::builder().source("k.cl", "kernel void k() {}").cache(&cache);
//! assert!(!builder.build(&context)?.1.is_cache_hit);
//! assert!(builder.build(&context)?.1.is_cache_hit);
//! # Ok::<(), Error>(())
//! ```

mod entry;
mod fingerprint;
mod folder;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::entry::Entry;
pub use self::fingerprint::Fingerprint;
use super::build::{Build, Goal};
use super::names::Names;
use super::{BuildReport, Facts, Program, ProgramBuilder, create};
use crate::typed::ArgumentInfo;
use crate::{Context, KernelQueries, Result};

const DEFAULT_MAX_BYTES: u64 = 512 << 20;

/// A folder of binaries, which many processes can share.
///
/// Trouble with it costs only time: a damaged or rejected entry is rebuilt, and an unwritable folder stays empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// A cache of at most 512 MiB. The folder is made when the first entry is stored.
    ///
    /// # Safety
    ///
    /// No one writes a forged entry to the folder. A checksum catches damage, but not forgery, and drivers
    /// for CPUs run a binary as machine code. So do not use a folder that other users can write to.
    pub unsafe fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: DEFAULT_MAX_BYTES }
    }

    /// Sets the size above which the entries that were used longest ago are removed.
    #[inline]
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    pub(super) fn build(&self, build: &Build<'_>) -> Result<(Program, BuildReport)> {
        let key = Fingerprint::of(build).ok().flatten();
        if let Some(hit) = key.and_then(|key| self.load(build, key)) {
            return Ok(hit);
        }
        let (program, report, root) = build.run()?;
        // A file may have been edited while the compiler ran.
        let is_current =
            |key: &Fingerprint| build.builder.fingerprint(build.context).ok() == Some(Some(*key));
        if let Some(key) = key.filter(is_current) {
            self.store(key, &program, &report, &root);
        }
        Ok((program, report))
    }

    fn load(&self, build: &Build<'_>, key: Fingerprint) -> Option<(Program, BuildReport)> {
        let (bytes, devices) = (self.read(key)?, build.devices().ok()?);
        let entry =
            Entry::decode(&bytes, key).filter(|entry| entry.devices.len() == devices.len())?;
        let binaries: Vec<_> = devices
            .iter()
            .zip(&entry.devices)
            .map(|(device, (_, binary))| (device, *binary))
            .collect();
        let facts =
            Facts { argument_info: entry.argument_info, ..Facts::of(Ok(build.context.share())) };
        // SAFETY: the checksum and the key show that this driver has made the binaries for such devices.
        let program =
            unsafe { build.wrap(create::from_binaries(build.context, &binaries).ok()?, facts) }
                .ok()?;
        build.translate(&program, &build.sources.options).ok()?;
        let logs = devices
            .iter()
            .zip(&entry.devices)
            .map(|(device, (log, _))| (device.share(), Ok((*log).to_owned())));
        let report =
            BuildReport::of(logs.collect(), &Names::of(&build.sources, entry.root.as_ref()));
        Some((program, BuildReport { is_cache_hit: true, ..report }))
    }

    fn store(
        &self,
        key: Fingerprint,
        program: &Program,
        report: &BuildReport,
        root: &Path,
    ) -> Option<()> {
        let binaries = program.binaries().ok()?;
        let mut entry = Entry {
            root: root.to_str()?,
            devices: Vec::new(),
            argument_info: argument_info(program).ok()?,
        };
        for log in &report.logs {
            let (_, binary) = binaries.iter().find(|(device, _)| *device == log.device)?;
            entry.devices.push((log.raw.as_deref().ok()?, binary.as_deref()?));
        }
        self.write(key, &entry.encode(key)).ok()
    }
}

/// Empty for a kernel of which the driver has none.
fn argument_info(program: &Program) -> Result<BTreeMap<String, Vec<ArgumentInfo>>> {
    let mut all = BTreeMap::new();
    for kernel in program.kernels()? {
        let arguments = (0..kernel.num_args()?).map(|index| ArgumentInfo::read(&kernel, index));
        all.insert(kernel.function_name()?, arguments.collect::<Result<_>>().unwrap_or_default());
    }
    Ok(all)
}

/// # The binary cache
impl ProgramBuilder {
    /// Makes [`build`](Self::build) look in the cache first, and store what it builds.
    #[inline]
    pub fn cache(self, cache: &Cache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    /// The key of the build in a cache. It is `None`, and nothing is cached, if the result may depend on
    /// something that cannot be followed, or if the program is not from source or intermediate code.
    ///
    /// # Errors
    ///
    /// A source cannot be read, or the inputs or the options are wrong.
    pub fn fingerprint(&self, context: &Context) -> Result<Option<Fingerprint>> {
        Fingerprint::of(&Build::of(self, context, Goal::Executable)?)
    }
}
