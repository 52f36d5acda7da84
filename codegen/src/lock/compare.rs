//! How the items that two locks both have differ.

use std::collections::BTreeMap;

use super::restore::Released;
use super::{Entry, Lock, PublishedGroup, PublishedName};
use crate::read::c_type::{CType, Scalar};
use crate::read::declarations::{DISPATCH_TABLE, Definition, Field, Record, Types};
use crate::read::headers::is_about_an_extension;
use crate::read::repr::Value;
use crate::text::{is_word_character, number};

pub(crate) struct Difference {
    pub name: String,
    /// A constant's group, or `type`, `function` or `macro`.
    pub group: String,
    /// What has changed, such as `value` or `result`.
    pub aspect: &'static str,
    pub old: String,
    pub new: String,
    /// Whether the item was promised, and code written against its old form breaks.
    pub breaks: bool,
}

/// The differences of one item.
struct Notes<'a> {
    found: &'a mut Vec<Difference>,
    name: &'a str,
    group: &'a str,
    is_promised: bool,
}

impl Notes<'_> {
    fn add(&mut self, aspect: &'static str, [old, new]: [String; 2], matters: bool) {
        if old != new {
            let (name, group) = (self.name.to_owned(), self.group.to_owned());
            let breaks = matters && self.is_promised;
            self.found.push(Difference { name, group, aspect, old, new, breaks });
        }
    }

    /// `both` gives the old and the new form, with its types in a given spelling. Another spelling of the same
    /// type is no change, and other names for the parameters break nothing.
    fn add_declared(
        &mut self,
        aspect: &'static str,
        types: &Types,
        both: impl Fn(&dyn Fn(&CType) -> String) -> [String; 2],
    ) {
        let differs = |[old, new]: &[String; 2]| old != new;
        let named = both(&|ty| spelled_out(ty, types, true));
        if differs(&named) {
            let shown = Some(both(&CType::to_string)).filter(differs).unwrap_or(named);
            self.add(aspect, shown, differs(&both(&|ty| spelled_out(ty, types, false))));
        }
    }
}

impl Lock {
    /// What `new` breaks, apart from the names that are `accepted`.
    pub(crate) fn breaks(&self, new: &Self, accepted: &Released) -> Vec<Difference> {
        let mut differences = self.differences(new);
        differences.retain(|Difference { name, group, breaks, .. }| {
            *breaks && !accepted.contains(name) && !accepted.contains(group)
        });
        differences
    }

    pub(crate) fn differences(&self, new: &Self) -> Vec<Difference> {
        // A type that changes is reported itself, and not again with everything that uses it.
        let named = self.definitions().chain(new.definitions()).collect();
        let types = Types { named, ..Types::default() };
        let mut found = Vec::new();
        compare(&self.types, &new.types, "type", &mut found, |notes, pair| {
            let (name, pair) = (notes.name, pair.map(|entry| &entry.item));
            if pair[0] != pair[1] {
                notes.add_declared("definition", &types, |spell| unequal_parts(name, pair, spell));
            }
        });
        compare(&self.functions, &new.functions, "function", &mut found, |notes, pair| {
            notes
                .add_declared("signature", &types, |spell| pair.map(|entry| spell(&entry.item.ty)));
            let home = |from: Option<String>| {
                from.filter(|from| !from.contains('.')).unwrap_or_else(|| "core".to_owned())
            };
            notes.add("extension", pair.map(|entry| home(entry.from.clone())), true);
        });
        compare(&self.macros, &new.macros, "macro", &mut found, |notes, pair| {
            notes.add("type", pair.map(|entry| without_aliases(&entry.item.ty, &types)), true);
            // An extension's version is meant to move.
            if !is_about_an_extension(notes.name) {
                notes.add("value", pair.map(|entry| shown(&entry.item.value)), true);
            }
        });
        for (name, pair) in common(&self.results, &new.results) {
            let mut notes = Notes { found: &mut found, name, group: "type", is_promised: true };
            notes.add("definition", pair.map(String::clone), true);
        }
        for (group, [old, new]) in common(&self.groups, &new.groups) {
            let kind = |group: &PublishedGroup| {
                format!("{:?} of {}", group.kind, group.repr.map_or("any type", |repr| repr.name()))
                    .to_lowercase()
            };
            let is_promised = old.is_promised();
            let mut notes = Notes { found: &mut found, name: group, group, is_promised };
            notes.add("kind", [old, new].map(kind), true);
            compare(&old.names, &new.names, group, &mut found, |notes, pair| {
                let value = |value| number(old.repr.map_or(value, |repr| repr.convert(value)));
                notes.add("value", pair.map(|entry| value(entry.item.value)), true);
                compare_forms(notes, pair.map(|entry| &entry.item), &types);
            });
        }
        found
    }
}

fn compare_forms(notes: &mut Notes<'_>, [old, new]: [&PublishedName; 2], types: &Types) {
    for ((aspect, old), (_, new)) in aspects(old, types).into_iter().zip(aspects(new, types)) {
        if let (Some(old), Some(new)) = (old, new) {
            notes.add(aspect, [old, new], true);
        }
    }
    if old.accessor.is_some()
        && new.accessor.is_some()
        && old.result.is_some() != new.result.is_some()
    {
        // A query that returns bytes for want of a type may gain one.
        let results = [old, new].map(|name| name.result.clone().unwrap_or("bytes".into()));
        notes.add("result", results, old.result.is_some());
    }
    // The enum of answers has no aliases, so it loses the variant.
    if old.accessor.is_some() && !old.alias && new.alias {
        notes.add("form", ["variant", "alias"].map(str::to_owned), true);
    }
}

fn compare<T>(
    old: &BTreeMap<String, Entry<T>>,
    new: &BTreeMap<String, Entry<T>>,
    group: &str,
    found: &mut Vec<Difference>,
    compare: impl Fn(&mut Notes<'_>, [&Entry<T>; 2]),
) {
    for (name, pair) in common(old, new) {
        compare(&mut Notes { found, name, group, is_promised: pair[0].is_promised() }, pair);
    }
}

fn common<'a, T>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a String, [&'a T; 2])> {
    old.iter().filter_map(|(name, old)| Some((name, [old, new.get(name)?])))
}

fn aspects(name: &PublishedName, types: &Types) -> [(&'static str, Option<String>); 4] {
    let plain = |rust: &String| without_aliases(rust, types);
    [
        ("type", name.ty.as_ref().map(plain)),
        ("Rust name", name.rust.clone()),
        ("accessor", name.accessor.clone()),
        ("result", name.result.as_ref().map(plain)),
    ]
}

/// A Rust type in which each alias is replaced by what it stands for.
fn without_aliases(rust: &str, types: &Types) -> String {
    let is_separator = |character| !is_word_character(character);
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        let base =
            types.get(word).map(|_| spelled_out(&CType::Named(word.to_owned()), types, false));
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

/// The type as Rust sees it: without aliases.
fn spelled_out(ty: &CType, types: &Types, has_parameter_names: bool) -> String {
    let plain = |ty: &CType| spelled_out(ty, types, has_parameter_names);
    match types.unalias(ty) {
        CType::Void => "void".to_owned(),
        CType::Named(name) => Scalar::named(&name).map_or(name, |scalar| scalar.rust.to_owned()),
        CType::Pointer { to, is_const } => {
            format!("{}{}*", plain(&to), if is_const { " const" } else { "" })
        }
        CType::Array(element, length) => format!("{}[{length}]", plain(&element)),
        CType::Function(signature) => {
            let parameter = |(name, ty): &(String, CType)| match has_parameter_names {
                true => format!("{} {name}", plain(ty)),
                false => plain(ty),
            };
            let parameters: Vec<_> = signature.parameters.iter().map(parameter).collect();
            let convention = if signature.is_cdecl { " __cdecl" } else { "" };
            format!("{}{convention}({})", plain(&signature.result), parameters.join(", "))
        }
    }
}

/// The two definitions as text. The dispatch table may grow, and shows only its first changed slot.
fn unequal_parts(
    name: &str,
    pair: [&Definition; 2],
    spell: &dyn Fn(&CType) -> String,
) -> [String; 2] {
    let field = |Field { name, ty, align }: &Field| {
        let aligned = align.map(|align| format!(" aligned to {align}")).unwrap_or_default();
        format!("{} {name}{aligned};", spell(ty))
    };
    let fields = |record: &Record| Vec::from_iter(record.fields.iter().map(field));
    if let (DISPATCH_TABLE, [Definition::Struct(old), Definition::Struct(new)]) = (name, pair) {
        let new = fields(new).into_iter().chain(["nothing".to_owned()]);
        let changed = fields(old).into_iter().zip(new).find(|(old, new)| old != new);
        return changed.unwrap_or_default().into();
    }
    let text = |definition: &Definition| {
        let (keyword, record) = match definition {
            Definition::Alias(ty) => return spell(ty),
            Definition::Vector(ty) => return format!("vector {}", spell(ty)),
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
    pair.map(text)
}
