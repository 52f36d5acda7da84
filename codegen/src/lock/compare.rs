//! How the items that two locks both have differ.

use std::collections::{BTreeMap, BTreeSet};

use super::{Lock, PublishedGroup, PublishedName};
use crate::error::{Error, Result};
use crate::read::c_type::{CType, Scalar};
use crate::read::declarations::{DISPATCH_TABLE, Definition, Record, Types};
use crate::read::{Value, is_about_an_extension};
use crate::text::{is_word_character, number};

/// A change that breaks code written against the old form.
pub(crate) struct Difference {
    pub name: String,
    /// A constant's group, or `type`, `function` or `macro`.
    pub group: String,
    /// What has changed, such as `value` or `result`.
    pub aspect: &'static str,
    pub old: String,
    pub new: String,
}

impl Lock {
    /// Fails if `new` changes a published item that is not `accepted`.
    pub(crate) fn verify(&self, new: &Self, accepted: &[String]) -> Result<()> {
        let mut differences = self.differences(new);
        differences.retain(|Difference { name, group, .. }| {
            !accepted.contains(name) && !accepted.contains(group)
        });
        if differences.is_empty() {
            return Ok(());
        }
        let line = |Difference { name, aspect, old, new, .. }: &Difference| {
            format!("the {aspect} of {name} was {old} and is now {new}\n")
        };
        let lines: BTreeSet<String> = differences.iter().map(line).collect();
        let flags: BTreeSet<String> =
            differences.iter().map(|each| format!(" --accept {}", each.name)).collect();
        Err(Error::new(format_args!(
            "published items have changed, which breaks their users:\n{}to go on, run again with{}",
            String::from_iter(lines),
            String::from_iter(flags)
        )))
    }

    pub(crate) fn differences(&self, new: &Self) -> Vec<Difference> {
        // A type that changes is reported itself, and not again with everything that uses it.
        let mut types = Types(self.types.clone());
        types.0.extend(new.types.clone());
        let mut found = Vec::new();
        let mut note = |name: &str, group: &str, aspect, old: String, new: String| {
            if old != new {
                found.push(Difference {
                    name: name.to_owned(),
                    group: group.to_owned(),
                    aspect,
                    old,
                    new,
                });
            }
        };
        for (name, old, new) in common(&self.types, &new.types) {
            let (old, new) = unequal_parts(name, old, new, &types);
            note(name, "type", "definition", old, new);
        }
        for (name, old, new) in common(&self.functions, &new.functions) {
            note(name, "function", "signature", plain(&old.ty, &types), plain(&new.ty, &types));
            let home =
                |extension: &Option<String>| extension.clone().unwrap_or_else(|| "core".to_owned());
            note(name, "function", "extension", home(&old.extension), home(&new.extension));
        }
        for (name, old, new) in common(&self.macros, &new.macros) {
            note(
                name,
                "macro",
                "type",
                without_aliases(&old.ty, &types),
                without_aliases(&new.ty, &types),
            );
            // An extension's version is meant to move.
            if !is_about_an_extension(name) {
                note(name, "macro", "value", shown(&old.value), shown(&new.value));
            }
        }
        for (name, old, new) in common(&self.results, &new.results) {
            note(name, "type", "definition", old.clone(), new.clone());
        }
        for (group, old, new) in common(&self.groups, &new.groups) {
            let kind = |group: &PublishedGroup| {
                format!("{:?} of {}", group.kind, group.repr.map_or("any type", |repr| repr.name()))
                    .to_lowercase()
            };
            if !self.is_inferred {
                note(group, group, "kind", kind(old), kind(new));
            }
            let value = |name: &PublishedName| {
                number(old.repr.map_or(name.value, |repr| repr.convert(name.value)))
            };
            for (name, old, new) in common(&old.names, &new.names) {
                note(name, group, "value", value(old), value(new));
                for ((aspect, old), (_, new)) in
                    aspects(old, &types).into_iter().zip(aspects(new, &types))
                {
                    if let (Some(old), Some(new)) = (old, new) {
                        note(name, group, aspect, old, new);
                    }
                }
                if let (Some(result), Some(_), None) = (&old.result, &new.accessor, &new.result) {
                    note(name, group, "result", result.clone(), "bytes".into());
                }
                // The enum of answers has no aliases, so it loses the variant.
                if old.accessor.is_some() && !old.alias && new.alias {
                    note(name, group, "form", "variant".into(), "alias".into());
                }
            }
        }
        found
    }
}

fn common<'a, T>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a String, &'a T, &'a T)> {
    old.iter().filter_map(|(name, old)| Some((name, old, new.get(name)?)))
}

fn aspects(name: &PublishedName, types: &Types) -> [(&'static str, Option<String>); 4] {
    let spelled_out = |rust: &String| without_aliases(rust, types);
    [
        ("type", name.ty.as_ref().map(spelled_out)),
        ("Rust name", name.rust.clone()),
        ("accessor", name.accessor.clone()),
        ("result", name.result.as_ref().map(spelled_out)),
    ]
}

/// A Rust type in which each alias is replaced by what it stands for.
fn without_aliases(rust: &str, types: &Types) -> String {
    let is_separator = |character| !is_word_character(character);
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        let base = types.get(word).map(|_| plain(&CType::Named(word.to_owned()), types));
        base.unwrap_or_else(|| word.to_owned()) + &piece[word.len()..]
    };
    rust.split_inclusive(is_separator)
        .map(replace)
        .collect::<String>()
        .replace("*mut c_void", "void*")
}

fn shown(value: &Value) -> String {
    match value {
        Value::Integer(value, _) => number(*value),
        Value::Float(value) => value.to_string(),
        Value::Double(value) => value.to_string(),
        Value::Text(text) => format!("{text:?}"),
    }
}

/// The type as Rust sees it: without aliases or the names of parameters.
fn plain(ty: &CType, types: &Types) -> String {
    match types.unalias(ty) {
        CType::Void => "void".to_owned(),
        CType::Named(name) => Scalar::named(&name).map_or(name, |scalar| scalar.rust.to_owned()),
        CType::Pointer { to, is_const } => {
            format!("{}{}*", plain(&to, types), if is_const { " const" } else { "" })
        }
        CType::Array(element, length) => format!("{}[{length}]", plain(&element, types)),
        CType::Function(signature) => {
            let parameters: Vec<_> =
                signature.parameters.iter().map(|(_, ty)| plain(ty, types)).collect();
            format!("{}({})", plain(&signature.result, types), parameters.join(", "))
        }
    }
}

/// The two definitions as text. The dispatch table may grow, and shows only its first changed slot.
fn unequal_parts(
    name: &str,
    old: &Definition,
    new: &Definition,
    types: &Types,
) -> (String, String) {
    let fields = |record: &Record| -> Vec<String> {
        let aligned = |align: Option<usize>| {
            align.map(|align| format!(" aligned to {align}")).unwrap_or_default()
        };
        record
            .fields
            .iter()
            .map(|field| {
                format!("{} {}{};", plain(&field.ty, types), field.name, aligned(field.align))
            })
            .collect()
    };
    if let (DISPATCH_TABLE, Definition::Struct(old), Definition::Struct(new)) = (name, old, new) {
        let new = fields(new).into_iter().chain(["nothing".to_owned()]);
        return fields(old).into_iter().zip(new).find(|(old, new)| old != new).unwrap_or_default();
    }
    let text = |definition: &Definition| {
        let (keyword, record) = match definition {
            Definition::Alias(ty) => return plain(ty, types),
            Definition::Vector(ty) => return format!("vector {}", plain(ty, types)),
            Definition::Struct(record) => ("struct", record),
            Definition::Union(record) => ("union", record),
        };
        let layout = [("packed", record.packed), ("aligned", record.align)];
        let layout: String = layout
            .into_iter()
            .filter_map(|(word, to)| Some(format!(" {word} to {}", to?)))
            .collect();
        format!("{keyword} {{ {} }}{layout}", fields(record).join(" "))
    };
    (text(old), text(new))
}
