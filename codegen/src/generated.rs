//! Generated code, and the forms in which it is written: a module, a crate, or this project's workspace.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::emit::features::Features;
use crate::emit::package::Package;
use crate::emit::{Emitter, Files, under};
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::job::Job;
use crate::lock::Lock;
use crate::lock::compare::Difference;
use crate::pipeline::{self, Inputs, Options, Resolved};
use crate::read::target::DEFAULT_TARGET;
use crate::settings::{self, Settings, normalized};
use crate::text::is_generated;
use crate::write::Output;

const ORIGIN: &str = "the OpenCL headers";
pub(crate) const MODULE: &str = "src/generated";
const WORKSPACE_MODULES: [&str; 4] = [
    "cl-enums/src/generated",
    "cl-api/src/generated",
    "cl-query/src/generated",
    "cl-mock/src/generated",
];

/// Generated code, ready to be written.
///
/// Writing replaces or deletes only files that the generator wrote, and only those that change.
#[derive(Clone)]
pub struct Generated(pub(crate) Arc<Run>);

pub(crate) struct Run {
    job: Job,
    pub inputs: Inputs,
    resolved: Resolved,
    pub old_lock: Lock,
    pub new_lock: Lock,
    paths: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl Generated {
    /// The name of the lock in a generated crate's folder.
    pub const LOCK_FILE: &str = "published.toml";

    pub(crate) fn new(job: Job) -> Result<Self> {
        let Settings { lock, target: stated_target, .. } = &job.settings;
        let lock_file = lock.as_deref().map(TextFile::read_if_present).transpose()?.flatten();
        let old_lock = lock_file.as_ref().map(Lock::parse).transpose()?.unwrap_or_default();
        let (target, options) = (job.target(), job.options());
        let inputs = job.read(target.as_deref())?;
        let mut paths = read_paths(&job, &inputs);

        // A build script's lock must not depend on what is being built for.
        let is_other_target = lock.is_some()
            && stated_target.is_none()
            && target.is_some_and(|target| target != DEFAULT_TARGET);
        let (resolved, new_lock) = if is_other_target {
            let usual = job.read(None)?;
            paths.extend(read_paths(&job, &usual));
            let new_lock = pipeline::run(&usual, &old_lock, &options)?.lock;
            (pipeline::run(&inputs, &new_lock, &Options { is_other_target, ..options })?, new_lock)
        } else {
            let mut resolved = pipeline::run(&inputs, &old_lock, &options)?;
            let new_lock = std::mem::take(&mut resolved.lock);
            (resolved, new_lock)
        };
        let (paths, warnings) = (Vec::from_iter(paths), resolved.warnings());
        Ok(Self(Arc::new(Run { job, inputs, resolved, old_lock, new_lock, paths, warnings })))
    }

    /// Fails at a published item that has changed, and at a shortfall if the run is strict.
    pub(crate) fn verify(&self) -> Result<()> {
        let Run { job, resolved, old_lock, new_lock, .. } = &*self.0;
        let breaks = old_lock.breaks(new_lock, &job.accepted);
        if breaks.is_empty() {
            return if job.settings.strict { resolved.check_strictly() } else { Ok(()) };
        }
        let line = |Difference { name, aspect, old, new, .. }: &Difference| {
            format!("the {aspect} of {name} was {old} and is now {new}\n")
        };
        let option = |Difference { name, .. }: &Difference| {
            job.interface.choose(format!(" --accept {name}"), format!(" .accept({name:?})"))
        };
        let lines: BTreeSet<String> = breaks.iter().map(line).collect();
        let options: BTreeSet<String> = breaks.iter().map(option).collect();
        Err(Error::new(format_args!(
            "published items have changed, which breaks their users:\n{}to go on, generate once with{}",
            String::from_iter(lines),
            String::from_iter(options)
        )))
    }

    /// What the user should know, such as queries that have no type yet.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Every file that the code depends on: the headers and their includes, the tables, the options and the lock.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.0.paths
    }

    /// Writes a module, whose root is `folder/mod.rs`.
    ///
    /// Its crate needs `bitflags`, and `cl-query` for accessors. For functions it needs `libloading`, or
    /// with [`extend`](crate::Generator::extend) `cl-api` with the feature `extensions`.
    ///
    /// # Errors
    ///
    /// A file cannot be written, or one without the generator's banner is in the way. All new text is on disk
    /// before the first file is replaced.
    pub fn write_module(&self, folder: impl AsRef<Path>) -> Result<()> {
        let Settings { serde, num_traits, .. } = self.0.job.settings;
        let features = Features {
            serde: Some(serde),
            num_traits: Some(num_traits),
            c_api_has_features: false,
        };
        let module = self.emitter(features).module(&self.0.inputs.built_in)?;
        self.with_lock(Output::new(module, ORIGIN, &["."]))?.write(folder.as_ref()).map(drop)
    }

    /// Writes a crate called `name`, with its [lock](crate::Generator::lock) and its `cl-codegen.toml`. With
    /// accessors it depends on `cl-query`: on the one in the folder `cl_query` if that is given, else on the
    /// registry's.
    ///
    /// An existing `Cargo.toml` is kept, and gains only the dependencies that it lacks. A `src/lib.rs`
    /// without the generator's banner is kept too.
    ///
    /// ```
    /// # let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/../vendor/OpenCL-Headers");
    /// # let scratch = tempfile::tempdir()?;
    /// # let out = scratch.path();
    /// let generator = cl_codegen::Generator::new(headers).lock(out.join("published.toml"));
    /// generator.generate()?.write_crate(out, "opencl-enums", None)?;
    /// assert!(out.join("Cargo.toml").is_file());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        let folder = folder.as_ref();
        let mut locked = self.clone();
        if self.0.job.settings.lock.is_none() {
            let mut job = self.0.job.clone();
            job.settings.lock = Some(folder.join(Self::LOCK_FILE));
            locked = Self::new(job)?;
            locked.verify()?;
        }
        let mut output = locked.crate_output(folder, name, cl_query)?;
        locked.add_settings(&mut output, folder)?;
        output.write(folder).map(drop)
    }

    pub(crate) fn crate_output(
        &self,
        folder: &Path,
        name: &str,
        cl_query: Option<&Path>,
    ) -> Result<Output> {
        let Run { job, inputs, resolved, .. } = &*self.0;
        if job.settings.workspace {
            return self.workspace_output();
        }
        let Options { accessors, functions, beta, .. } = job.options();
        let package = Package {
            name,
            extends: job.settings.extend,
            accessors,
            functions,
            needs_c_api: resolved.api.needs_c_api,
            beta,
            cl_query: cl_query.or(job.settings.cl_query.as_deref()),
        };
        let existing = |name: &str| TextFile::read_if_present(&folder.join(name));
        let (manifest, root) = (existing("Cargo.toml")?, existing("src/lib.rs")?);
        let witnesses = [existing(&format!("{MODULE}/mod.rs"))?, existing(Self::LOCK_FILE)?];
        let is_ours = witnesses.iter().flatten().any(|file| is_generated(&file.text));
        if manifest.is_some() && !is_ours {
            return Err(Error::not_ours(&folder.join("Cargo.toml")));
        }

        let features = Features { c_api_has_features: !package.extends, ..Features::OF_A_CRATE };
        let mut files: Files =
            under(MODULE, self.emitter(features).module(&inputs.built_in)?).collect();
        if !is_ours || root.is_none_or(|root| is_generated(&root.text)) {
            files.insert("src/lib.rs".to_owned(), package.root()?);
        }
        let mut output = self.with_lock(Output::new(files, ORIGIN, &[MODULE]))?;
        output.add_users_file("Cargo.toml", package.manifest(manifest.as_ref())?);
        Ok(output)
    }

    fn workspace_output(&self) -> Result<Output> {
        let emitter = Emitter {
            has_accessors: false,
            has_functions: false,
            ..self.emitter(Features::OF_A_CRATE)
        };
        let [enums, c_api, query, mock] = WORKSPACE_MODULES;
        let mut files = Files::from_iter(under(mock, emitter.mock_files()?));
        files.extend(under(enums, emitter.enum_files()?));
        files.extend(under(c_api, emitter.c_api_files()?));
        files.extend(under(query, emitter.accessor_files(&self.0.new_lock)?));
        let pin = self.0.job.settings.headers.clone().unwrap_or_default().join("RELEASE");
        let origin = TextFile::read_if_present(&pin)?.map_or(ORIGIN.to_owned(), |release| {
            let release: String = release.text.chars().filter(char::is_ascii_graphic).collect();
            format!("OpenCL-Headers {release}")
        });
        self.with_lock(Output::new(files, &origin, &WORKSPACE_MODULES))
    }

    /// Has `output` save the options in the crate's folder.
    pub(crate) fn add_settings(&self, output: &mut Output, folder: &Path) -> Result<()> {
        let mut settings = self.0.job.settings.clone();
        settings.headers_digest = Some(self.0.inputs.headers.digest());
        settings.lock.take_if(|lock| normalized(lock) == normalized(&folder.join(Self::LOCK_FILE)));
        let path = folder.join(settings::FILE_NAME);
        let text = settings.text(&path, TextFile::read_if_present(&path)?.as_ref())?;
        output.add_users_file(settings::FILE_NAME, text);
        Ok(())
    }

    fn emitter(&self, features: Features) -> Emitter<'_> {
        let Options { home, accessors, functions, .. } = self.0.job.options();
        let api = &self.0.resolved.api;
        Emitter { api, home, features, has_accessors: accessors, has_functions: functions }
    }

    fn with_lock(&self, mut output: Output) -> Result<Output> {
        if let Some(path) = &self.0.job.settings.lock {
            let text = self.0.new_lock.readable_text(path)?;
            output.add_first(normalized(path), &text);
        }
        Ok(output)
    }
}

impl fmt::Debug for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generated")
            .field("inputs", &self.0.paths)
            .field("warnings", &self.0.warnings)
            .finish_non_exhaustive()
    }
}

fn read_paths(job: &Job, inputs: &Inputs) -> BTreeSet<PathBuf> {
    let headers = inputs.headers.files.iter().map(|header| &header.path);
    // A header may be added to this folder. A folder of any other name may hold the build's own output.
    let folder =
        headers.clone().next().and_then(|core| core.parent()).filter(|it| it.ends_with("CL"));
    let Settings { tables, lock, .. } = &job.settings;
    let others =
        inputs.headers.other_files.iter().chain(tables).chain(lock).chain(&job.settings_file);
    headers.chain(others).cloned().chain(folder.map(Path::to_owned)).collect()
}
