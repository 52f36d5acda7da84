//! What a header release declares, with its constants sorted into groups.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Location;
use crate::read::c_type::Signature;
use crate::read::declarations::Types;
use crate::read::repr::{Repr, Value};
use crate::read::tables::{GroupRow, Kind, QueryRow};
use crate::version::{Revision, Version};

/// The group of status codes.
pub(crate) const STATUS_GROUP: &str = "error";
/// The group of constants that belong to no other.
pub(crate) const PLAIN_GROUP: &str = "constant";
pub(crate) const NOT_CHOSEN: &str = "provisional, or newer than the chosen version";

/// Where a name comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    /// The core version that introduced it.
    pub since: Option<Version>,
    pub extension: Option<String>,
    pub beta: bool,
    /// Published, but provisional in these headers.
    pub demoted: bool,
    /// Published, but no longer in the headers.
    pub removed: bool,
    /// Whether the built-in crates have it, in a run that extends them.
    pub is_built_in: bool,
    pub location: Location,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Constant {
    pub name: String,
    /// What a C compiler computes for the macro or enumerator.
    pub value: i128,
    pub origin: Origin,
    pub row: QueryRow,
    pub published: Option<Published>,
}

/// What an earlier run has promised about a constant.
#[derive(Clone, Debug)]
pub(crate) struct Published {
    pub rust: Option<String>,
    pub is_alias: bool,
    /// The result type of its accessor, unless that may change.
    pub result: Option<String>,
}

impl Constant {
    pub(crate) fn is_terminator(&self) -> bool {
        self.name.contains("_LIST_END")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: String,
    pub kind: Kind,
    /// Plain constants may have no common type.
    pub repr: Option<Repr>,
    pub row: GroupRow,
    pub constants: Vec<Constant>,
    /// Its Rust name from an earlier run.
    pub published: Option<String>,
    pub is_built_in: bool,
}

impl Group {
    /// Whether the constant belongs to no enum or flag set.
    pub(crate) fn has_as_plain(&self, constant: &Constant) -> bool {
        self.kind == Kind::Constants || constant.is_terminator()
    }
}

/// A constant of no group: a numeric limit, a floating-point number, an extension's name, and so on.
#[derive(Clone, Debug)]
pub(crate) struct Macro {
    pub value: Value,
    pub origin: Origin,
    /// Whether a crate without the C API has it too.
    pub is_vendor_s: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub signature: Signature,
    pub deprecated: Option<Version>,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Extension {
    pub revision: Option<Revision>,
    pub beta: bool,
}

/// A name of the headers that is not generated.
#[derive(Clone, Debug)]
pub(crate) struct Skipped {
    pub reason: String,
    pub loss: Loss,
}

/// What the user misses through a skipped name.
#[derive(Clone, Debug)]
pub(crate) enum Loss {
    Nothing,
    /// A type or a macro.
    Name(Location),
    Function(Location),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub groups: BTreeMap<String, Group>,
    pub macros: BTreeMap<String, Macro>,
    pub types: Types,
    /// Has an entry for each of `types`.
    pub type_origins: BTreeMap<String, Origin>,
    pub functions: BTreeMap<String, Function>,
    pub extensions: BTreeMap<String, Extension>,
    pub skipped: BTreeMap<String, Skipped>,
    pub warnings: Vec<String>,
}

impl Model {
    pub(crate) fn constants(&self) -> impl Iterator<Item = (&Group, &Constant)> {
        self.groups
            .values()
            .flat_map(|group| group.constants.iter().map(move |constant| (group, constant)))
    }

    /// Every constant, type and function.
    pub(crate) fn origins(&self) -> impl Iterator<Item = (&String, &Origin)> {
        let constants = self.constants().map(|(_, constant)| (&constant.name, &constant.origin));
        let macros = self.macros.iter().map(|(name, item)| (name, &item.origin));
        let functions = self.functions.iter().map(|(name, function)| (name, &function.origin));
        constants.chain(macros).chain(functions).chain(&self.type_origins)
    }

    pub(crate) fn origins_mut(&mut self) -> impl Iterator<Item = (&String, &mut Origin)> {
        let constants = self.groups.values_mut().flat_map(|group| &mut group.constants);
        let constants = constants.map(|constant| (&constant.name, &mut constant.origin));
        let macros = self.macros.iter_mut().map(|(name, item)| (name, &mut item.origin));
        let functions = self.functions.iter_mut().map(|(name, it)| (name, &mut it.origin));
        constants.chain(macros).chain(functions).chain(&mut self.type_origins)
    }

    pub(crate) fn skip(&mut self, name: &str, reason: impl Into<String>, loss: Loss) {
        self.skipped.insert(name.to_owned(), Skipped { reason: reason.into(), loss });
    }

    /// Leaves out the provisional names unless `beta`, and the core names newer than `limit`.
    /// Types stay whatever their version, as extensions use them.
    pub(crate) fn choose(&mut self, limit: Option<Version>, beta: bool) {
        let mut dropped = Vec::new();
        let mut keep = |name: &String, origin: &Origin, limit: Option<Version>| {
            let is_too_new = origin.extension.is_none() && limit.is_some() && origin.since > limit;
            let is_kept = !is_too_new && (beta || !origin.beta);
            dropped.extend((!is_kept).then(|| name.clone()));
            is_kept
        };
        self.groups.retain(|_, group| {
            group.constants.retain(|constant| keep(&constant.name, &constant.origin, limit));
            !group.constants.is_empty()
        });
        self.macros.retain(|name, item| keep(name, &item.origin, limit));
        self.functions.retain(|name, function| keep(name, &function.origin, limit));
        self.type_origins.retain(|name, origin| keep(name, origin, None));
        self.types.named.retain(|name, _| self.type_origins.contains_key(name));
        self.extensions.retain(|_, extension| beta || !extension.beta);
        // A name of two groups may be too new in only one of them.
        let kept: BTreeSet<&String> = self.constants().map(|(_, it)| &it.name).collect();
        dropped.retain(|name| !kept.contains(name));
        for name in dropped {
            self.skip(&name, NOT_CHOSEN, Loss::Nothing);
        }
    }
}
