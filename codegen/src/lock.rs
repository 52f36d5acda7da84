//! The published names: a lock that keeps regeneration from breaking users.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::group::{share_rows_between_aliases, with_row};
use crate::input::TextFile;
use crate::model::{Constant, Group, Kind, Model, Repr};
use crate::name::Api;
use crate::read::declarations::{CType, Declarations};
use crate::table::{Tables, is_identifier};

const FORMAT_VERSION: u32 = 1;
pub(crate) const PATH: &str = "codegen/data/published.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Lock {
    version: u32,
    /// Each `cl_*` alias, with the Rust type that it stands for.
    aliases: BTreeMap<String, String>,
    groups: BTreeMap<String, PublishedGroup>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedGroup {
    kind: Kind,
    repr: Option<Repr>,
    pub rust: Option<String>,
    names: BTreeMap<String, PublishedName>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublishedName {
    /// Text, because TOML's integers end at 2^63.
    #[serde(deserialize_with = "parse_value")]
    value: i128,
    pub rust: Option<String>,
    #[serde(default)]
    pub alias: bool,
}

fn parse_value<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<i128, D::Error> {
    let text = String::deserialize(deserializer)?;
    let value = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    value.map_err(serde::de::Error::custom)
}

/// Negative numbers in decimal and the others in hexadecimal, as the headers have them.
pub(crate) fn number(value: i128) -> String {
    if value < 0 { value.to_string() } else { format!("{value:#X}") }
}

impl Lock {
    pub(crate) fn parse(file: &TextFile) -> Result<Self> {
        let lock: Self = file.parse_toml(FORMAT_VERSION)?;
        let names = lock.groups.values().flat_map(|group| group.names.keys());
        match names.chain(lock.aliases.keys()).find(|name| !is_identifier(name)) {
            Some(name) => {
                Err(Error::io("use", &file.path, format_args!("`{name}` is not a C name")))
            }
            None => Ok(lock),
        }
    }

    /// The lock of the `cl-enums` release that this generator belongs to.
    pub(crate) fn released() -> Result<Self> {
        Self::parse(&TextFile::new(PATH, include_str!("../data/published.toml")))
    }

    pub(crate) fn group(&self, group: &str) -> Option<&PublishedGroup> {
        self.groups.get(group)
    }

    pub(crate) fn name(&self, group: &str, name: &str) -> Option<&PublishedName> {
        self.group(group)?.names.get(name)
    }

    /// Puts back what the headers have dropped, and stops at a value that changed unless it is `accepted`.
    pub(crate) fn restore(
        &self,
        model: &mut Model,
        tables: &Tables,
        accepted: &[String],
    ) -> Result<()> {
        let mut changes = BTreeMap::new();
        for (name, published) in &self.groups {
            let group = model.groups.entry(name.clone()).or_insert_with(|| Group {
                name: name.clone(),
                kind: published.kind,
                repr: published.repr,
                row: tables.groups.get(name).cloned().unwrap_or_default(),
                constants: Vec::new(),
            });
            if (group.kind, group.repr) != (published.kind, published.repr) {
                return Err(Error::new(format_args!(
                    "{name} has changed its kind or its integer type, which breaks its users; to accept that, \
                     change its entry in {PATH}"
                )));
            }
            let mut missing: BTreeSet<&String> = published.names.keys().collect();
            for constant in &mut group.constants {
                let Some(PublishedName { value, .. }) = published.names.get(&constant.name) else {
                    continue;
                };
                missing.remove(&constant.name);
                constant.beta = false;
                if *value != constant.value && !accepted.contains(&constant.name) {
                    let change =
                        format!("was {} and is now {}", number(*value), number(constant.value));
                    changes.insert(
                        constant.name.clone(),
                        format!("{}: {} {change}", constant.place, constant.name),
                    );
                }
            }
            group.constants.extend(missing.into_iter().map(|missing| {
                let value = published.names[missing].value;
                with_row(
                    Constant { name: missing.clone(), value, removed: true, ..Constant::default() },
                    name,
                    tables,
                )
            }));
            share_rows_between_aliases(group);
        }
        if changes.is_empty() {
            return Ok(());
        }
        let flags: String = changes.keys().map(|name| format!(" --accept {name}")).collect();
        let list = changes.into_values().collect::<Vec<_>>().join("\n");
        Err(Error::new(format_args!(
            "a published value has changed:\n{list}\nto go on, run again with{flags}"
        )))
    }

    /// Puts back the aliases that the headers have dropped.
    pub(crate) fn restore_aliases(&self, declarations: &mut Declarations) {
        for (name, target) in
            self.aliases.iter().filter(|(name, _)| !declarations.structs.contains_key(*name))
        {
            let target = match target.as_str() {
                "handle" => CType::Pointer { to: Box::new(CType::Void), is_const: false },
                _ => CType::Named(target.clone()),
            };
            declarations.typedefs.entry(name.clone()).or_insert(target);
        }
    }

    /// The lock's text once `api` is published. Provisional names stay out.
    pub(crate) fn text_for<'a>(
        api: &Api<'_>,
        aliases: impl Iterator<Item = (&'a str, &'a CType)>,
    ) -> String {
        let mut text = format!("version = {FORMAT_VERSION}\n\n[aliases]\n");
        for (name, target) in aliases {
            let target = if let CType::Named(target) = target { target } else { "handle" };
            let _ = writeln!(text, "{name} = \"{target}\"");
        }
        let mut groups: BTreeMap<&str, (String, BTreeMap<&str, String>)> = BTreeMap::new();
        let members = api.families.iter().flat_map(|family| {
            family.members.iter().map(move |member| {
                let alias = if member.variant.is_some() { ", alias = true" } else { "" };
                (member.group, member.constant, format!(", rust = \"{}\"{alias}", member.rust))
            })
        });
        let plain = api.plain.iter().map(|plain| (plain.group, plain.constant, String::new()));
        for (group, constant, rest) in
            members.chain(plain).filter(|(_, constant, _)| !constant.beta)
        {
            let (_, names) = groups
                .entry(&group.name)
                .or_insert_with(|| (group_header(group, api), BTreeMap::new()));
            names.insert(
                &constant.name,
                format!("{{ value = \"{}\"{rest} }}", number(constant.value)),
            );
        }
        for (header, names) in groups.into_values() {
            text += &header;
            for (name, entry) in names {
                let _ = writeln!(text, "names.{name} = {entry}");
            }
        }
        text
    }
}

fn group_header(group: &Group, api: &Api<'_>) -> String {
    let kind = format!("{:?}", group.kind).to_lowercase();
    let mut text = format!("\n[groups.\"{}\"]\nkind = \"{kind}\"\n", group.name);
    if let Some(repr) = group.repr {
        let _ = writeln!(text, "repr = \"{}\"", repr.name());
    }
    if let Some(family) = api.family_of(&group.name) {
        let _ = writeln!(text, "rust = \"{}\"", family.rust);
    }
    text
}
