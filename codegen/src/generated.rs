//! Generated code, and the two forms in which it is written.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Generator;
use crate::emit::package::Package;
use crate::emit::{self, Emitter, Files, features};
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options, Resolved};
use crate::resolve::Home;
use crate::text::is_generated;
use crate::write::Output;

const ORIGIN: &str = "the OpenCL headers";
const MODULE: &str = "src/generated";

/// Generated code, ready to be written.
///
/// Writing replaces or deletes only files that the generator wrote, and only those that change.
#[derive(Clone)]
pub struct Generated {
    module: Files,
    /// The path of the lock, and its new text.
    lock: Option<(PathBuf, String)>,
    needs_c_api: bool,
    paths: Vec<PathBuf>,
    warnings: Vec<String>,
    /// To generate again, with the lock that [`write_crate`](Self::write_crate) finds.
    source: (Generator, Arc<Inputs>),
}

impl Generated {
    /// The name of the lock in a generated crate's folder.
    pub const LOCK_FILE: &str = "published.toml";

    pub(crate) fn new(generator: Generator, inputs: Arc<Inputs>) -> Result<Self> {
        let built_in = &inputs.built_in;
        let published = match &generator.lock {
            Some(path) if path.exists() => Lock::parse(&TextFile::read(path)?)?,
            Some(path) => Lock::from_sources(&path.with_file_name(MODULE), built_in)?,
            None => Lock::default(),
        };
        let options = generator.options();
        let Resolved { api, lock, warnings } = pipeline::run(&inputs, &published, &options)?;
        let Options { home, accessors, functions, .. } = options;
        let emitter =
            Emitter { api: &api, home, has_accessors: accessors, has_functions: functions };
        let module = emitter.module(built_in)?;

        let headers = inputs.headers.files.iter().map(|header| header.file.path.clone());
        let paths = headers.chain(generator.tables.clone()).collect();
        let lock = generator.lock.clone().map(|path| Ok((path, lock.text()?))).transpose()?;
        Ok(Self {
            module,
            lock,
            needs_c_api: api.needs_c_api,
            paths,
            warnings,
            source: (generator, inputs),
        })
    }

    /// What the user should know, such as queries that have no type yet.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every header and table that was read, for `cargo::rerun-if-changed`.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Writes a module, whose root is `folder/mod.rs`.
    ///
    /// Its crate needs `bitflags`, and `cl-query` for accessors. For functions it needs `libloading`, or
    /// with [`extend`](Generator::extend) `cl-api` with the feature `extensions`.
    ///
    /// # Errors
    ///
    /// A file cannot be written, or one without the generator's banner is in the way. All new text is on disk
    /// before the first file is replaced.
    pub fn write_module(&self, folder: impl AsRef<Path>) -> Result<()> {
        let (folder, mut module) = (folder.as_ref(), self.module.clone());
        features::settle_c_api(&mut module);
        features::settle_optional_crates(&mut module, &host_manifest(folder));
        self.with_lock(Output::new(module, ORIGIN, &["."]))?.write(folder).map(drop)
    }

    /// Writes a crate called `name`, with its [lock](Generator::lock). With accessors it depends on
    /// `cl-query`: on the one in the folder `cl_query` if that is given, else on the registry's.
    ///
    /// An existing `Cargo.toml` is kept, and gains only the dependencies that it lacks. A `src/lib.rs`
    /// without the generator's banner is kept too.
    ///
    /// # Errors
    ///
    /// As for [`write_module`](Self::write_module), or the name or the existing manifest is invalid.
    pub fn write_crate(
        &self,
        folder: impl AsRef<Path>,
        name: &str,
        cl_query: Option<&Path>,
    ) -> Result<()> {
        let (folder, (generator, inputs)) = (folder.as_ref(), &self.source);
        if self.lock.is_none() {
            let generator = generator.clone().lock(folder.join(Self::LOCK_FILE));
            return Self::new(generator, inputs.clone())?.write_crate(folder, name, cl_query);
        }
        let Options { home, accessors, functions, beta, .. } = generator.options();
        let package = Package {
            name,
            extends: home == Home::Extension,
            accessors,
            functions,
            needs_c_api: self.needs_c_api,
            beta,
            cl_query,
        };
        let existing = |name: &str| {
            let path = folder.join(name);
            path.exists().then(|| TextFile::read(&path).map(|file| file.text)).transpose()
        };
        let (manifest, root) = (existing("Cargo.toml")?, existing("src/lib.rs")?);
        let witnesses =
            [existing(&format!("{MODULE}/mod.rs"))?, existing(Self::LOCK_FILE)?, manifest.clone()];
        let is_ours = witnesses.iter().flatten().any(|text| is_generated(text));
        if manifest.is_some() && !is_ours {
            return Err(Error::not_ours(&folder.join("Cargo.toml")));
        }

        let mut module = self.module.clone();
        if package.extends {
            features::settle_c_api(&mut module);
        }
        let mut files: Files = emit::under(MODULE, module).collect();
        if !is_ours || root.is_none_or(|root| is_generated(&root)) {
            files.insert("src/lib.rs".to_owned(), package.root()?);
        }
        let mut output = self.with_lock(Output::new(files, ORIGIN, &[MODULE]))?;
        let text = package.manifest(manifest.as_deref())?;
        if manifest.is_none_or(|old| old != text) {
            output.add_users_file("Cargo.toml", text);
        }
        output.write(folder).map(drop)
    }

    fn with_lock(&self, mut output: Output) -> Result<Output> {
        if let Some((path, text)) = &self.lock {
            let path =
                std::path::absolute(path).map_err(|cause| Error::io("write", path, cause))?;
            output.add_first(path, text);
        }
        Ok(output)
    }
}

impl fmt::Debug for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generated")
            .field("files", &self.module.keys())
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}

/// The manifest of the crate that a module in `folder` will be part of. Empty if there is none.
fn host_manifest(folder: &Path) -> String {
    let is_in_out_dir = std::env::var_os("OUT_DIR").is_some_and(|out| folder.starts_with(out));
    let host = std::env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_in_out_dir).map(PathBuf::from);
    let host = host.or_else(|| std::path::absolute(folder).ok()).unwrap_or_default();
    let manifest =
        host.ancestors().find_map(|folder| TextFile::read(&folder.join("Cargo.toml")).ok());
    manifest.map(|file| file.text).unwrap_or_default()
}
