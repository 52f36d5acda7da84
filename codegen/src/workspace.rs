//! The generated files of this project's own workspace.

use std::path::{Path, PathBuf};

use crate::emit::{Emitter, Files, under};
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options, Resolved};
use crate::read::Headers;
use crate::read::tables::Tables;
use crate::resolve::Home;
use crate::write::Output;

const PIN: &str = "vendor/OpenCL-Headers";
const FOLDERS: [&str; 4] = [
    "cl-enums/src/generated",
    "cl-api/src/generated",
    "cl-query/src/generated",
    "cl-mock/src/generated",
];

/// A checkout of this project.
#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
}

/// What a workspace's generated files should hold.
pub struct Regenerated {
    root: PathBuf,
    output: Output,
    warnings: Vec<String>,
}

impl Workspace {
    /// The checkout that `folder` is in.
    pub fn around(folder: &Path) -> Result<Self> {
        let root = folder.ancestors().find(|root| root.join(PIN).join("RELEASE").is_file());
        root.map(|root| Self { root: root.to_owned() }).ok_or_else(|| {
            Error::new(format_args!(
                "{} is not in a checkout of this project; to generate a crate of your own, pass --headers and --out",
                folder.display()
            ))
        })
    }

    /// The folder of the pinned headers.
    pub fn headers(&self) -> Result<PathBuf> {
        let folder = self.root.join(PIN);
        if !folder.join("CL").is_dir() {
            return Err(Error::new(format_args!(
                "{} is not filled yet: run scripts/headers",
                folder.display()
            )));
        }
        Ok(folder)
    }

    /// The folder of the crate `cl-query`.
    pub fn cl_query(&self) -> PathBuf {
        self.root.join("cl-query")
    }

    /// Generates from the pinned headers. `accepted` lists the published names that may change or go.
    pub fn regenerate(&self, accepted: &[String], strict: bool) -> Result<Regenerated> {
        let release = TextFile::read(&self.root.join(PIN).join("RELEASE"))?;
        let release: String = release.text.chars().filter(char::is_ascii_graphic).collect();
        let extras = TextFile::new("codegen/data/extras.h", include_str!("../data/extras.h"));
        let published = Lock::parse(&TextFile::read(&self.root.join(Lock::BUILT_IN_PATH))?)?;
        let headers = Headers::read(&self.headers()?, &[], Some(extras))?;
        let home = Home::Workspace;
        let options = Options { strict, accepted: accepted.to_vec(), ..Options::complete(home) };
        let inputs = Inputs { headers, tables: Tables::load(&[])?, built_in: Lock::default() };
        let Resolved { api, mut lock, warnings } = pipeline::run(&inputs, &published, &options)?;
        lock.list_provisional(&api.model);

        let emitter = Emitter { api: &api, home, has_accessors: false, has_functions: false };
        let [enums, c_api, query, mock] = FOLDERS;
        let mut files = Files::from([(Lock::BUILT_IN_PATH.to_owned(), lock.text()?)]);
        files.extend(under(mock, emitter.mock_files()?));
        files.extend(under(enums, emitter.enum_files()?));
        files.extend(under(c_api, emitter.c_api_files()?));
        files.extend(under(query, emitter.accessor_files(&lock)?));
        let output = Output::new(files, &format!("OpenCL-Headers {release}"), &FOLDERS);
        Ok(Regenerated { root: self.root.clone(), output, warnings })
    }
}

impl Regenerated {
    /// What the user should know, such as queries that have no type yet.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Rewrites the files that differ, and counts them.
    pub fn write(&self) -> Result<usize> {
        self.output.write(&self.root)
    }

    /// Fails if any file differs.
    pub fn check(&self) -> Result<()> {
        let changes = self.output.changes(&self.root)?;
        if changes.is_empty() {
            return Ok(());
        }
        let list: String =
            changes.iter().map(|change| format!("    {}\n", change.path().display())).collect();
        Err(Error::new(format_args!(
            "these generated files are out of date:\n{list}run `cargo run -p cl-codegen -- generate`"
        )))
    }
}
