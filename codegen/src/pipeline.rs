//! The one path from headers to a resolved API, which every command takes.

use crate::Version;
use crate::error::{Error, Result, printable};
use crate::group::model::{Loss, Model};
use crate::lock::{Lock, Scope};
use crate::read::Headers;
use crate::read::tables::Tables;
use crate::resolve::Home;
use crate::resolve::api::{Api, Layer};

/// What the first stage has read.
#[derive(Default)]
pub(crate) struct Inputs {
    pub headers: Headers,
    pub tables: Tables,
    /// The lock of this project's own crates.
    pub built_in: Lock,
}

/// The choices that the stages after reading depend on.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub home: Home,
    pub opencl: Option<Version>,
    pub beta: bool,
    pub accessors: bool,
    pub functions: bool,
    pub strict: bool,
    /// The published names that may change or go.
    pub accepted: Vec<String>,
}

pub(crate) struct Resolved {
    pub api: Api,
    /// What is published once this is written.
    pub lock: Lock,
    pub warnings: Vec<String>,
}

impl Options {
    /// Every name, and everything for it.
    pub(crate) fn complete(home: Home) -> Self {
        Self {
            home,
            opencl: None,
            beta: true,
            accessors: true,
            functions: true,
            strict: false,
            accepted: Vec::new(),
        }
    }
}

pub(crate) fn run(inputs: &Inputs, published: &Lock, options: &Options) -> Result<Resolved> {
    let Inputs { headers, tables, built_in } = inputs;
    let mut model = crate::group::group(headers, tables)?;
    check_version(&model, headers, options.opencl)?;
    published.restore(&mut model, tables, &options.accepted);
    if options.home == Home::Extension {
        built_in.mark_as_built_in(&mut model, tables);
    }
    crate::group::spelling::add_warnings(&mut model, tables);
    model.choose(options.opencl, options.beta);
    let api = crate::resolve::resolve(model, tables, options.home)?;

    let layer = if options.functions { Layer::Extensions } else { Layer::Enums };
    let lock = Lock::of(&api, Scope { layer, accessors: options.accessors, beta: false });
    published.verify(&lock, &options.accepted)?;
    let warnings = warnings(&api, options)?;
    Ok(Resolved { api, lock, warnings })
}

fn check_version(model: &Model, headers: &Headers, wanted: Option<Version>) -> Result<()> {
    match wanted {
        Some(version) if model.constants().all(|(_, constant)| constant.origin.since != wanted) => {
            let folder = headers.files.first().and_then(|header| header.file.path.parent());
            let folder = folder.unwrap_or(".".as_ref()).display();
            Err(Error::new(format_args!("the headers in {folder} have no OpenCL {version}")))
        }
        _ => Ok(()),
    }
}

fn warnings(api: &Api, options: &Options) -> Result<Vec<String>> {
    let lost = api.model.skipped.iter().filter_map(|(name, skipped)| {
        let location = match &skipped.loss {
            Loss::Type(location) => location,
            Loss::Function(location) if options.functions => location,
            _ => return None,
        };
        Some(format!("{location}: {name} is skipped, because {}", skipped.reason))
    });
    let shortfalls: Vec<String> = lost.chain(api.shortfalls.iter().cloned()).collect();
    if options.strict && !shortfalls.is_empty() {
        return Err(Error::new(shortfalls.join("\n")));
    }
    Ok(api.model.warnings.iter().chain(&shortfalls).map(printable).collect())
}
