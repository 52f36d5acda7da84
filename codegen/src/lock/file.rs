//! The lock as a TOML file.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Lock;
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::read::c_type::CType;
use crate::read::declarations::Definition;
use crate::text::is_word_character;

const FORMAT_VERSION: u32 = 2;

impl Lock {
    /// The path of this project's own lock in its checkout.
    pub(crate) const BUILT_IN_PATH: &str = "codegen/data/published.toml";

    /// The lock of the crates that this generator was released with.
    pub(crate) fn built_in() -> Result<Self> {
        Self::parse(&TextFile::new(Self::BUILT_IN_PATH, include_str!("../../data/published.toml")))
    }

    pub(crate) fn parse(file: &TextFile) -> Result<Self> {
        let mut lock: Self = file.parse_toml(FORMAT_VERSION)?;
        for (name, target) in std::mem::take(&mut lock.aliases) {
            let target =
                c_spelling(&target).parse().map_err(|cause| Error::io("use", &file.path, cause))?;
            lock.types.insert(name, Definition::Alias(target));
        }
        let constants =
            lock.groups.values().flat_map(|group| group.names.keys()).chain(lock.macros.keys());
        let extensions = lock.functions.values().filter_map(|function| function.extension.as_ref());
        let is_name = |name: &&String| {
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(is_word_character)
        };
        let problem = match constants.chain(extensions).find(|name| !is_name(name)) {
            Some(name) => format!("`{name}` is not a C name"),
            None => match lock.types.keys().find(|name| lock.is_endless(name, &mut Vec::new())) {
                Some(name) => format!("the type `{name}` contains itself"),
                None => return Ok(lock),
            },
        };
        Err(Error::io("use", &file.path, problem))
    }

    /// Only a struct or a union may refer to itself, and only through a pointer.
    fn is_endless<'a>(&'a self, name: &'a str, path: &mut Vec<&'a str>) -> bool {
        let Some(definition) = self.types.get(name) else { return false };
        if path.contains(&name) {
            return true;
        }
        let is_record = |name: &str| {
            matches!(self.types.get(name), Some(Definition::Struct(_) | Definition::Union(_)))
        };
        let held = |mut ty: &'a CType| {
            while let CType::Array(element, _) = ty {
                ty = element;
            }
            let is_direct = matches!(ty, CType::Named(_));
            ty.names().into_iter().filter(move |name| is_direct || !is_record(name))
        };
        path.push(name);
        let is_endless =
            definition.parts().into_iter().flat_map(held).any(|part| self.is_endless(part, path));
        path.pop();
        is_endless
    }

    /// One line for each name, so that a change is one line of a diff.
    pub(crate) fn text(&self) -> Result<String> {
        let mut text = format!("version = {FORMAT_VERSION}\n");
        if !self.provisional.is_empty() {
            let names: String =
                self.provisional.iter().map(|name| format!("    \"{name}\",\n")).collect();
            text += &format!("\nprovisional = [\n{names}]\n");
        }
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
