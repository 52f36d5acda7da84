//! The crate that a command is about, and its options.

use std::fs;
use std::path::{Path, PathBuf};

use super::flags::CrateFlags;
use crate::emit::docs::PROVISIONAL;
use crate::error::{Error, Interface, Result};
use crate::generated::{Generated, MODULE};
use crate::input::TextFile;
use crate::job::Job;
use crate::settings::{FILE_NAME, Settings};

pub(super) struct Project {
    pub folder: PathBuf,
    pub job: Job,
}

impl Project {
    pub(super) fn open(flags: &CrateFlags) -> Result<Self> {
        let folder =
            flags.out.clone().or_else(|| folders_with_settings().next()).ok_or_else(|| {
                Error::new(format_args!(
                    "no {FILE_NAME} is in this folder or above; name a crate with --out"
                ))
            })?;
        let file = TextFile::read_if_present(&folder.join(FILE_NAME))?;
        let mut settings = file.as_ref().map_or_else(|| Ok(parts_in(&folder)), Settings::parse)?;
        flags.apply(&mut settings)?;
        settings.lock.get_or_insert(folder.join(Generated::LOCK_FILE));
        let is_new = !folder.join(MODULE).exists();
        if settings.headers.is_none() && !is_new {
            let problem = "has no saved options yet; pass --headers, and the other flags that it was made with";
            return Err(Error::new(format_args!("{} {problem}", folder.display())));
        }
        use_pinned_headers_by_default(&mut settings)?;
        let job = Job {
            settings_file: file.map(|file| file.path),
            ..Job::new(settings, Interface::Command)
        };
        Ok(Self { folder, job })
    }

    /// The folder of `cl-query`, if a new dependency on it is to be by path.
    pub(super) fn cl_query(&self) -> Option<PathBuf> {
        self.job.settings.cl_query.clone().or_else(|| Some(checkout()?.0.join("cl-query")))
    }
}

pub(super) fn use_pinned_headers_by_default(settings: &mut Settings) -> Result<()> {
    let is_pinned = settings.workspace || settings.headers.is_none();
    settings.headers = settings.headers.take().or_else(|| checkout()?.1.headers);
    match &settings.headers {
        None => Err(Error::new("name the folder of the OpenCL headers with --headers")),
        Some(pin) if is_pinned && pin.join("RELEASE").exists() && !pin.join("CL").is_dir() => Err(
            Error::new(format_args!("{} is not filled yet: run scripts/headers", pin.display())),
        ),
        Some(_) => Ok(()),
    }
}

/// From the working directory upwards.
fn folders_with_settings() -> impl Iterator<Item = PathBuf> {
    let depth = std::env::current_dir().map_or(0, |here| here.ancestors().count());
    let folders =
        (0..depth).map(|up| if up == 0 { ".".into() } else { PathBuf::from_iter(vec![".."; up]) });
    folders.filter(|folder| folder.join(FILE_NAME).is_file())
}

/// The checkout of this project that the command runs in.
fn checkout() -> Option<(PathBuf, Settings)> {
    folders_with_settings().find_map(|folder| {
        let folder = fs::canonicalize(folder).ok()?;
        let settings = Settings::parse(&TextFile::read(&folder.join(FILE_NAME)).ok()?).ok()?;
        settings.workspace.then_some((folder, settings))
    })
}

/// The parts that a crate without saved options has. They go only at the user's word, too.
fn parts_in(folder: &Path) -> Settings {
    let module = folder.join(MODULE);
    let has = |name: &str| module.join(name).exists();
    let files = fs::read_dir(&module).into_iter().flatten().flatten();
    let mut texts = files.filter_map(|file| TextFile::read(&file.path()).ok());
    Settings {
        accessors: has("accessors/mod.rs"),
        functions: has("api/mod.rs") || has("ext/mod.rs"),
        extend: has("mod.rs") && !has("support/name.rs"),
        beta: texts.any(|file| file.text.contains(PROVISIONAL)),
        ..Settings::default()
    }
}
