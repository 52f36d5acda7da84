//! The one path from headers to a resolved API, which every command takes.

use std::collections::BTreeSet;

use crate::error::{Error, Interface, Result, printable};
use crate::group::model::{Loss, Model, NOT_CHOSEN};
use crate::lock::restore::Released;
use crate::lock::{Lock, Scope, State};
use crate::read::headers::Headers;
use crate::read::tables::Tables;
use crate::resolve::api::{Api, Home, Layer};
use crate::text::matches_pattern;
use crate::version::Version;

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
    /// The published names that may change or go.
    pub accepted: Released,
    /// Whether the lock is of another target, so that a name is not removed just because this one lacks it.
    pub is_other_target: bool,
    pub interface: Interface,
}

pub(crate) struct Resolved {
    pub api: Api,
    /// What is published once this is written.
    pub lock: Lock,
    /// What may be a mistake.
    pub notes: Vec<String>,
    /// What is generated less well than the user would expect, or not at all.
    pub shortfalls: Vec<String>,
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
            accepted: Released::new(),
            is_other_target: false,
            interface: Interface::Library,
        }
    }
}

impl Resolved {
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.notes.iter().chain(&self.shortfalls).map(printable).collect()
    }

    pub(crate) fn check_strictly(&self) -> Result<()> {
        if self.shortfalls.is_empty() {
            Ok(())
        } else {
            Err(Error::new(self.shortfalls.join("\n")))
        }
    }
}

pub(crate) fn run(inputs: &Inputs, published: &Lock, options: &Options) -> Result<Resolved> {
    let Inputs { headers, tables, built_in } = inputs;
    let mut model = crate::group::group(headers, tables)?;
    check_version(&model, headers, options.opencl)?;
    let mut released = options.accepted.clone();
    if options.is_other_target {
        let present: BTreeSet<&String> = model.origins().map(|(name, _)| name).collect();
        let absent =
            published.standings().filter(|it| it.2 != State::Removed && !present.contains(it.0));
        released.extend(absent.map(|(name, ..)| name.clone()));
    }
    published.restore(&mut model, tables, &released);
    if options.home == Home::Extension {
        built_in.mark_as_built_in(&mut model, tables);
    }
    crate::group::spelling::add_warnings(&mut model, tables);
    model.choose(options.opencl, options.beta);
    let api = crate::resolve::resolve(model, tables, options.home)?;

    let scope = Scope {
        layer: if options.functions { Layer::Extensions } else { Layer::Enums },
        accessors: options.accessors,
        has_all_extensions: options.home != Home::Extension,
    };
    let (lock, notes) = (Lock::new(&api, scope), api.model.warnings.clone());
    Ok(Resolved { shortfalls: shortfalls(inputs, &api, options), api, lock, notes })
}

fn check_version(model: &Model, headers: &Headers, wanted: Option<Version>) -> Result<()> {
    match wanted {
        Some(version) if model.constants().all(|(_, constant)| constant.origin.since != wanted) => {
            let folder = headers.files.first().and_then(|header| header.path.parent());
            let folder = folder.unwrap_or(".".as_ref()).display();
            Err(Error::new(format_args!("the headers in {folder} have no OpenCL {version}")))
        }
        _ => Ok(()),
    }
}

fn shortfalls(inputs: &Inputs, api: &Api, options: &Options) -> Vec<String> {
    let is_ignored =
        |name: &str| inputs.tables.ignored.iter().any(|pattern| matches_pattern(name, pattern));
    let missing =
        inputs.headers.missing_includes.iter().filter(|it| !is_ignored(&it.name)).map(|it| {
            let option = options.interface.choose("`-I`", "`Generator::include_dir`");
            format!(
                "{}: `{}` is in no include folder; name its folder with {option}",
                it.location, it.name
            )
        });
    let skipped = &api.model.skipped;
    let lost = skipped.iter().filter(|(name, _)| !is_ignored(name)).filter_map(|(name, own)| {
        let location = match &own.loss {
            Loss::Name(location) => location,
            Loss::Function(location) if options.functions => location,
            _ => return None,
        };
        let is_unchosen = |name: &str| skipped.get(name).is_some_and(|it| it.reason == NOT_CHOSEN);
        let hint = options.interface.choose(" without `--beta`", " without `Generator::beta`");
        let hint = if own.reason.split('`').any(is_unchosen) { hint } else { "" };
        Some(format!("{location}: {name} is skipped, because {}{hint}", own.reason))
    });
    missing.chain(lost).chain(api.shortfalls.iter().cloned()).collect()
}
