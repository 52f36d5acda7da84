//! Looks a build up in the cache, and stores it there.

use std::path::Path;

use cl_query::{DeviceInfo, InfoKey, PlatformInfo};
use sha2::{Digest, Sha256};

use super::entry::{Entry, VERSION};
use super::fingerprint::Fingerprint;
use super::folder::Cache;
use crate::error::kinds::Result;
use crate::error::report::BuildReport;
use crate::object::context::Context;
use crate::object::lineage::lineage;
use crate::object::program::{Program, ProgramState};
use crate::program::build::{Build, Goal};
use crate::program::builder::ProgramBuilder;
use crate::program::create::from_binaries;
use crate::program::names::Names;
use crate::program::revision::Revision;
use crate::program::sources::Sources;

impl Fingerprint {
    fn from_build(build: &Build<'_>) -> Result<Option<Self>> {
        let sources = &build.sources;
        let il = build.builder.il.as_deref();
        if sources.scan.is_incomplete || sources.compiled == 0 && il.is_none() {
            return Ok(None);
        }
        let mut hasher = Sha256::new_with_prefix(VERSION.to_le_bytes());
        let mut feed = |bytes: &[u8]| {
            hasher.update((bytes.len() as u64).to_le_bytes());
            hasher.update(bytes);
        };
        sources.describe(&mut feed);
        feed(il.unwrap_or_default());
        for (id, value) in &build.builder.constants {
            feed(&[&id.to_le_bytes(), &value[..]].concat());
        }
        feed(&[]);
        for key in [PlatformInfo::Name, PlatformInfo::Version] {
            feed(key.query::<String>(&build.context.platform()?)?.as_bytes());
        }
        for device in &build.devices {
            use DeviceInfo::{DriverVersion, Extensions, Name, Vendor, Version};
            for key in [Name, Vendor, Version, DriverVersion, Extensions] {
                feed(key.query::<String>(device)?.as_bytes());
            }
        }
        for (name, value) in &sources.environment.variables {
            feed(&[name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat());
        }
        Ok(Some(Self(hasher.finalize().into())))
    }
}

impl Cache {
    pub(in crate::program) fn build(&self, build: &Build<'_>) -> Result<(Program, BuildReport)> {
        let key = Fingerprint::from_build(build).ok().flatten();
        let keep_verdicts = |program: &Program, key| {
            if let Some(recipe) = program.own_recipe() {
                recipe.cached.get_or_init(|| (self.clone(), key));
            }
        };
        if let Some((key, hit)) = key.and_then(|key| Some((key, self.load(build, key)?))) {
            keep_verdicts(&hit.0, key);
            return Ok(hit);
        }
        let before = key.and_then(|_| revisions(&build.sources));
        let (program, report, root) = build.run()?;
        // The files have the key's contents now, and have not changed since before the compiler ran.
        let is_current = |key: &Fingerprint| {
            build.builder.fingerprint(build.context).ok() == Some(Some(*key))
                && before.is_some()
                && before == revisions(&build.sources)
        };
        if let Some(key) = key.filter(is_current) {
            self.store(key, &program, &report, &root);
            keep_verdicts(&program, key);
        }
        Ok((program, report))
    }

    fn load(&self, build: &Build<'_>, key: Fingerprint) -> Option<(Program, BuildReport)> {
        let bytes = self.read(key)?;
        let devices = &build.devices;
        let entry =
            Entry::decode(&bytes, key).filter(|entry| entry.devices.len() == devices.len())?;
        let binaries: Vec<_> = devices
            .iter()
            .zip(&entry.devices)
            .map(|(device, (_, binary))| (device, *binary))
            .collect();
        let state = ProgramState {
            argument_info: entry.argument_info.into(),
            ..ProgramState::new(build.context)
        };
        // SAFETY: the checksum and the key show that this driver has made the binaries for such devices.
        let program =
            unsafe { build.wrap(from_binaries(build.context, &binaries).ok()?, state) }.ok()?;
        build.translate(&program, &build.sources.options).ok()?;
        let logs = devices
            .iter()
            .zip(&entry.devices)
            .map(|(device, (log, _))| (device.clone(), Ok((*log).to_owned())));
        let report = BuildReport::from_logs(
            logs.collect(),
            &Names::new(&build.sources, entry.root.as_ref()),
        );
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
            argument_info: program.all_argument_info().ok()?,
        };
        for log in &report.logs {
            // A sub-device runs its parent's binary, and PoCL lists only that.
            let binary = lineage(&log.device).find_map(|device| {
                binaries.iter().find(|(owner, _)| owner == device)?.1.as_deref()
            })?;
            entry.devices.push((log.raw.as_deref().ok()?, binary));
        }
        self.write(key, &entry.encode(key)).ok()
    }
}

/// Those of every place where the compiler may look for a file. `None` if they could miss a change.
fn revisions(sources: &Sources) -> Option<Vec<Revision>> {
    let paths = sources.paths_on_disk().chain(sources.scan.tried_paths());
    let revisions = paths.flat_map(|path| Revision::along(path));
    revisions.map(|revision| (!revision.is_ambiguous()).then_some(revision)).collect()
}

/// # The binary cache
impl ProgramBuilder {
    /// Makes [`build`](Self::build) look in the cache first, and store what it builds. [The module](crate::cache) has
    /// an example.
    pub fn cache(self, cache: &Cache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    /// Returns the key that this build has in a cache.
    ///
    /// It is `None` if the build cannot be cached: the program is not from source or intermediate code, or its result
    /// may depend on something that this crate cannot track.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Source`](crate::Error::Source) if a source cannot be read. It also fails if the inputs or
    /// the options are wrong.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let builder = Program::builder().source("idle.cl", "kernel void idle() {}");
    /// let plain = builder.fingerprint(&context)?;
    /// assert_ne!(builder.define("TILE", 8).fingerprint(&context)?, plain);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn fingerprint(&self, context: &Context) -> Result<Option<Fingerprint>> {
        Fingerprint::from_build(&Build::new(self, context, Goal::Executable)?)
    }
}
