//! The lock as a TOML file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Entry, Lock, State};
use crate::error::{Error, Result};
use crate::input::{MAX_INPUT_BYTES, TextFile};
use crate::read::c_type::CType;
use crate::read::declarations::{Definition, Types};
use crate::read::weight::Scales;
use crate::text::is_word_character;
use crate::version::Version;

const FORMAT_VERSION: u32 = 3;

impl Lock {
    /// The lock of the crates that this generator was released with.
    pub(crate) fn built_in() -> Result<Self> {
        let text = include_str!("../../data/published.toml");
        Self::parse(&TextFile::new("codegen/data/published.toml", text))
    }

    pub(crate) fn parse(file: &TextFile) -> Result<Self> {
        let mut lock: Self = file.parse_toml(FORMAT_VERSION)?;
        let unusable = |problem: String| Error::io("use", &file.path, problem);
        for (name, target) in std::mem::take(&mut lock.aliases) {
            let item = Definition::Alias(c_spelling(&target).parse().map_err(unusable)?);
            lock.types.insert(name, Entry { item, from: None, state: State::Final });
        }
        for Entry { item, from, .. } in lock.functions.values_mut() {
            let since = item.since.map(|since| since.to_string());
            *from = from.take().or(item.extension.take()).or(since);
        }
        lock.check().map_err(unusable)?;
        Ok(lock)
    }

    /// Its names go into code, and its types are walked by recursion.
    fn check(&self) -> std::result::Result<(), String> {
        let sources = self.standings().filter_map(|(_, from, _)| from);
        let extensions = sources.filter(|from| from.parse::<Version>().is_err());
        let constants =
            self.groups.values().flat_map(|group| group.names.keys()).chain(self.macros.keys());
        let is_name = |name: &&String| {
            !name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(is_word_character)
                && name.contains(|character| character != '_')
        };
        if let Some(name) = constants.chain(extensions).find(|name| !is_name(name)) {
            return Err(format!("`{name}` is not a C name"));
        }
        let types = Types { named: self.definitions().collect(), ..Types::default() };
        let mut scales = Scales::default();
        let definitions = types.named.iter().map(|(name, it)| ("type", name, it.parts()));
        let functions =
            self.functions.iter().map(|(name, it)| ("function", name, vec![&it.item.ty]));
        definitions.chain(functions).try_for_each(|(kind, name, parts): (_, _, Vec<&CType>)| {
            scales.check(&parts, &types).map_err(|limit| format!("the {kind} `{name}` {limit}"))
        })
    }

    /// The text of the file, once it is certain that a later run can read it.
    pub(crate) fn readable_text(&self, path: &Path) -> Result<String> {
        let text = self.text()?;
        // A banner is added to it, and a checkout may add a byte to each line.
        if text.len() + text.lines().count() + 1000 > MAX_INPUT_BYTES as usize {
            let limit = MAX_INPUT_BYTES >> 20;
            return Err(Error::io(
                "write",
                path,
                format_args!("it would pass the limit of {limit} MiB"),
            ));
        }
        let file = TextFile::new(path, text);
        let unreadable =
            |cause| Error::io("write", path, format_args!("no run could read it: {cause}"));
        Self::parse(&file).map(|_| file.text).map_err(unreadable)
    }

    /// One line for each name, so that a change is one line of a diff.
    fn text(&self) -> Result<String> {
        let mut text = format!("version = {FORMAT_VERSION}\n");
        text += &section("extensions", &self.extensions)?;
        text += &section("types", &self.types)?;
        text += &section("functions", &self.functions)?;
        text += &section("macros", &self.macros)?;
        text += &section("results", &self.results)?;
        for (name, group) in &self.groups {
            let header = toml::to_string(group).map_err(Error::new)?;
            text += &format!("\n[groups.\"{name}\"]\n{header}{}", lines("names.", &group.names)?);
        }
        Ok(text)
    }
}

/// Format version 1 spells the target of an alias as Rust does.
fn c_spelling(target: &str) -> String {
    match (target, target.split_at_checked(1)) {
        ("handle", _) => "void*".to_owned(),
        ("isize", _) => "intptr_t".to_owned(),
        ("f32", _) => "float".to_owned(),
        ("f64", _) => "double".to_owned(),
        (_, Some(("i", bits))) => format!("int{bits}_t"),
        (_, Some(("u", bits))) => format!("uint{bits}_t"),
        _ => target.to_owned(),
    }
}

fn section(title: &str, entries: &BTreeMap<String, impl Serialize>) -> Result<String> {
    Ok(if entries.is_empty() {
        String::new()
    } else {
        format!("\n[{title}]\n{}", lines("", entries)?)
    })
}

fn lines(prefix: &str, entries: &BTreeMap<String, impl Serialize>) -> Result<String> {
    let line = |(name, entry)| {
        let mut line = format!("{prefix}{name} = ");
        Serialize::serialize(entry, toml::ser::ValueSerializer::new(&mut line))
            .map_err(Error::new)?;
        Ok(line + "\n")
    };
    entries.iter().map(line).collect()
}
