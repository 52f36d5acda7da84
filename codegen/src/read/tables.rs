//! The tables: what the headers do not say. `docs/tables.md` describes the format.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::declarations::Types;
use crate::error::{Error, Location, Result, is_control};
use crate::input::TextFile;
use crate::text::is_identifier;
use crate::version::{Revision, Version};

const FORMAT_VERSION: u32 = 2;
const BUILT_IN: [(&str, &str); 5] = [
    ("codegen/data/values.toml", include_str!("../../data/values.toml")),
    ("codegen/data/statuses.toml", include_str!("../../data/statuses.toml")),
    ("codegen/data/extensions.toml", include_str!("../../data/extensions.toml")),
    ("codegen/data/groups.toml", include_str!("../../data/groups.toml")),
    ("codegen/data/queries.toml", include_str!("../../data/queries.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// Keys of a `clGet*Info` function.
    Query,
    /// Keys that are set, never read.
    Setting,
    Enum,
    /// Keys of a property list.
    Property,
    Flags,
    Status,
    Constants,
}

impl Kind {
    pub(crate) fn is_key(self) -> bool {
        matches!(self, Self::Query | Self::Setting)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct GroupRow {
    pub doc: Option<String>,
    pub kind: Option<Kind>,
    pub rust: Option<String>,
    pub repr: Option<String>,
    pub function: Option<String>,
    pub object: Option<String>,
    pub prefixes: Vec<String>,
    pub headings: Vec<String>,
    pub members: Vec<String>,
    #[serde(skip)]
    pub location: Location,
    #[serde(skip)]
    pub is_built_in: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ExtensionRow {
    /// A URL, or a path in the Khronos registry's folder of extensions.
    pub specification: Option<String>,
    pub functions: Vec<String>,
    /// The first and last of each run of revisions whose functions have the same signatures.
    pub signatures: Vec<[Revision; 2]>,
    pub unlisted: bool,
    /// Whether its names may change until the headers state a version of 1.0.0 or later.
    pub provisional: Option<bool>,
}

/// How to read an answer, where its C type leaves that open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    Bytes,
    Extensions,
    Nullable,
    Properties,
    SemicolonSeparated,
    SpaceSeparated,
    ZeroTerminated,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct QueryRow {
    #[serde(rename = "type")]
    pub c_type: Option<String>,
    pub form: Option<Form>,
    pub values: Option<String>,
    pub input: Option<String>,
    pub unit: Option<String>,
    pub since: Option<Version>,
    pub deprecated: Option<Version>,
    pub extension: Option<String>,
    pub extension_version: Option<[u16; 3]>,
    pub optional: bool,
    pub topic: Option<String>,
    pub accessor: Option<String>,
    pub alias: Option<String>,
    pub doc: Option<String>,
    #[serde(skip)]
    pub location: Location,
    /// Our rows serve every release, so they may name what the headers at hand lack. A user's may not.
    #[serde(skip)]
    pub is_built_in: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct TableFile {
    ignore: Vec<String>,
    types: BTreeMap<String, String>,
    results: BTreeMap<String, Spanned<String>>,
    constants: BTreeMap<String, Spanned<String>>,
    values_32: BTreeMap<String, Spanned<i64>>,
    slots: BTreeMap<String, usize>,
    descriptions: BTreeMap<String, Spanned<String>>,
    extensions: BTreeMap<Spanned<String>, ExtensionRow>,
    groups: BTreeMap<Spanned<String>, GroupRow>,
    queries: BTreeMap<String, BTreeMap<Spanned<String>, QueryRow>>,
}

/// Our tables with the user's laid over them.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    /// Each with whether it is ours.
    types: BTreeMap<String, (String, bool)>,
    pub results: BTreeMap<String, String>,
    pub constants: BTreeMap<String, (String, Location)>,
    /// The values of pointer-sized constants on a 32-bit target.
    pub values_32: BTreeMap<String, i128>,
    /// The index of each function that the headers' dispatch table may be too old to have.
    pub slots: BTreeMap<String, usize>,
    pub descriptions: BTreeMap<String, String>,
    /// The names under a user's `[constants]` and `[descriptions]`, which the headers should define.
    pub mentioned: Vec<(String, Location)>,
    /// The patterns of the names that are skipped without a warning.
    pub ignored: Vec<String>,
    pub extensions: BTreeMap<String, ExtensionRow>,
    pub groups: BTreeMap<String, GroupRow>,
    /// By group, then by name.
    pub queries: BTreeMap<String, BTreeMap<String, QueryRow>>,
}

impl Tables {
    pub(crate) fn load(user_tables: &[PathBuf]) -> Result<Self> {
        let mut tables = Self::default();
        for (path, text) in BUILT_IN {
            tables.add(&TextFile::new(path, text), true)?;
        }
        for path in user_tables {
            tables.add(&TextFile::read(path)?, false)?;
        }
        Ok(tables)
    }

    /// What `[types]` substitutes for a type. Ours yield to the headers' own definitions.
    pub(crate) fn stand_in<'a>(&'a self, c_type: &'a str, declared: &Types) -> &'a str {
        match self.types.get(c_type) {
            Some((target, is_built_in)) if !is_built_in || declared.get(c_type).is_none() => target,
            _ => c_type,
        }
    }

    pub(crate) fn add(&mut self, file: &TextFile, is_built_in: bool) -> Result<()> {
        let table: TableFile = file.parse_toml(FORMAT_VERSION)?;
        let locate = file.locator();
        self.ignored.extend(table.ignore);
        let named = table.constants.iter().chain(&table.descriptions).filter(|_| !is_built_in);
        self.mentioned
            .extend(named.map(|(name, value)| (name.clone(), locate(value.span().start))));
        self.types
            .extend(table.types.into_iter().map(|(name, target)| (name, (target, is_built_in))));
        for (name, rust) in table.results {
            check_identifiers(&locate(rust.span().start), [Some(rust.as_ref())])?;
            self.results.insert(name, rust.into_inner());
        }
        for (name, c_type) in table.constants {
            let location = locate(c_type.span().start);
            self.constants.insert(name, (c_type.into_inner(), location));
        }
        for (name, value) in table.values_32 {
            let location = locate(value.span().start);
            let value = i128::from(value.into_inner());
            if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) {
                return Err(Error::at(&location, format_args!("{value} does not fit in 32 bits")));
            }
            self.values_32.insert(name, value);
        }
        self.slots.extend(table.slots);
        for (name, text) in table.descriptions {
            check_text(&locate(text.span().start), [&Some(text.as_ref().clone())])?;
            self.descriptions.insert(name, text.into_inner());
        }
        for (name, row) in table.extensions {
            let location = locate(name.span().start);
            check_identifiers(&location, [Some(name.as_ref())])?;
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "#%&+-./:=?_~".contains(c);
            if let Some(link) =
                row.specification.as_ref().filter(|link| !link.chars().all(is_plain))
            {
                return Err(Error::at(&location, format_args!("{link:?} is not a URL")));
            }
            let earlier = self.extensions.get(name.as_ref());
            let provisional = row.provisional.or(earlier.and_then(|row| row.provisional));
            self.extensions.insert(name.into_inner(), ExtensionRow { provisional, ..row });
        }
        for (name, mut row) in table.groups {
            (row.location, row.is_built_in) = (locate(name.span().start), is_built_in);
            check_identifiers(
                &row.location,
                [Some(&name.as_ref().replace('.', "_")), row.rust.as_ref(), row.function.as_ref()],
            )?;
            check_text(&row.location, [&row.doc])?;
            self.groups.entry(name.into_inner()).or_default().overlay(row);
        }
        for (group, rows) in table.queries {
            for (name, mut row) in rows {
                row.location = locate(name.span().start);
                row.is_built_in = is_built_in;
                check_identifiers(
                    &row.location,
                    [&row.accessor, &row.alias, &row.extension].map(Option::as_ref),
                )?;
                check_text(&row.location, [&row.doc, &row.unit, &row.topic, &row.c_type])?;
                self.queries.entry(group.clone()).or_default().insert(name.into_inner(), row);
            }
        }
        Ok(())
    }
}

impl GroupRow {
    /// A later table adds to a group's lists and replaces the rest of what it states.
    fn overlay(&mut self, later: Self) {
        let earlier = std::mem::take(self);
        *self = Self {
            doc: later.doc.or(earlier.doc),
            kind: later.kind.or(earlier.kind),
            rust: later.rust.or(earlier.rust),
            repr: later.repr.or(earlier.repr),
            function: later.function.or(earlier.function),
            object: later.object.or(earlier.object),
            prefixes: [later.prefixes, earlier.prefixes].concat(),
            headings: [later.headings, earlier.headings].concat(),
            members: [later.members, earlier.members].concat(),
            location: later.location,
            is_built_in: later.is_built_in || earlier.is_built_in,
        };
    }
}

fn check_identifiers<const N: usize>(
    location: &Location,
    names: [Option<&String>; N],
) -> Result<()> {
    match names.into_iter().flatten().find(|name| !is_identifier(name)) {
        Some(name) => Err(Error::at(location, format_args!("`{name}` cannot be a name in Rust"))),
        None => Ok(()),
    }
}

fn check_text<const N: usize>(location: &Location, texts: [&Option<String>; N]) -> Result<()> {
    match texts.into_iter().flatten().find(|text| text.contains(is_control)) {
        Some(text) => {
            Err(Error::at(location, format_args!("{text:?} must be one line of plain text")))
        }
        None => Ok(()),
    }
}
