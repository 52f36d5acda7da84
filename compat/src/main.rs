//! Fails if a library has lost or changed something public: `cl-compat RELEASED CURRENT`, two checkouts.
//!
//! The crate `public-api` lists every item with its signature and its auto traits, from rustdoc's JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Listing = BTreeSet<String>;

/// Features that stay off: `beta` promises nothing, `cli` adds only a program, and `default` only names others.
const UNLISTED: [&str; 3] = ["beta", "cli", "default"];

struct Library {
    /// Each feature, with those of the same library that it turns on.
    features: BTreeMap<String, Vec<String>>,
}

fn main() -> Result<ExitCode> {
    let [_, released, current] = &std::env::args_os().map(PathBuf::from).collect::<Vec<_>>()[..]
    else {
        return Err("usage: cl-compat RELEASED CURRENT".into());
    };
    let (old, new) = (libraries(released)?, libraries(current)?);
    let mut breaks = Listing::new();
    breaks.extend(
        old.keys()
            .filter(|name| !new.contains_key(*name))
            .map(|name| format!("gone: the crate {name}")),
    );
    for (name, library) in old.iter().filter(|(name, _)| new.contains_key(*name)) {
        let lost = library
            .feature_listing(name)
            .into_iter()
            .filter(|line| !new[name].feature_listing(name).contains(line));
        breaks.extend(lost.map(|line| format!("gone: {line}")));
    }
    let stable: Vec<String> =
        old.iter().flat_map(|(name, library)| library.stable_features(name)).collect();
    // Without the run with no feature, an item that has moved behind one would be missed.
    let configurable = old.keys().filter(|name| {
        new.get(*name).is_some_and(|library| library.stable_features(name).next().is_some())
    });
    let runs: [(Vec<&String>, String); 2] =
        [(configurable.collect(), String::new()), (old.keys().collect(), stable.join(","))];
    for (names, features) in runs.iter().filter(|_| breaks.is_empty()).collect::<Vec<_>>() {
        let (before, after) = (items(released, names, features)?, items(current, names, features)?);
        breaks.extend(before.difference(&after).map(|item| format!("gone or changed: {item}")));
        let closed = closed_types(&before);
        let widening = after
            .difference(&before)
            .filter(|item| owner(item).is_some_and(|owner| closed.contains(owner)));
        breaks.extend(widening.map(|item| format!("added to an exhaustive type: {item}")));
        println!("{} released items, with the features [{features}]", before.len());
    }
    breaks.iter().for_each(|line| eprintln!("{line}"));
    Ok(if breaks.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn cargo(checkout: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut cargo = Command::new("cargo");
    cargo.env("RUSTDOC", concat!(env!("CARGO_MANIFEST_DIR"), "/rustdoc-json"));
    let output = cargo.current_dir(checkout).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(output.stdout)
}

fn metadata(checkout: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&cargo(checkout, &["metadata", "--no-deps", "--format-version=1"])?)?)
}

/// The published packages that have a library.
fn libraries(checkout: &Path) -> Result<BTreeMap<String, Library>> {
    let mut libraries = BTreeMap::new();
    for package in metadata(checkout)?["packages"].as_array().into_iter().flatten() {
        let mut targets = package["targets"].as_array().into_iter().flatten();
        if package["publish"].is_null()
            && targets.any(|target| target["doctest"] == true || target["kind"][0] == "cdylib")
        {
            let features = serde_json::from_value(package["features"].clone())?;
            libraries
                .insert(serde_json::from_value(package["name"].clone())?, Library { features });
        }
    }
    Ok(libraries)
}

impl Library {
    fn stable_features(&self, name: &str) -> impl Iterator<Item = String> {
        let features = self.features.keys().filter(|feature| !UNLISTED.contains(&feature.as_str()));
        features.map(move |feature| format!("{name}/{feature}"))
    }

    fn feature_listing(&self, name: &str) -> Listing {
        let mut lines = Listing::new();
        for (feature, implied) in &self.features {
            lines.insert(format!("the feature {name}/{feature}"));
            let implied = implied.iter().filter(|other| !other.starts_with("dep:"));
            lines.extend(implied.map(|other| format!("{name}/{feature} turns on {other}")));
        }
        lines
    }
}

fn items(checkout: &Path, names: &[&String], features: &str) -> Result<Listing> {
    let metadata = metadata(checkout)?;
    let target =
        Path::new(metadata["target_directory"].as_str().ok_or("Cargo names no target folder")?);
    let mut arguments =
        vec!["doc", "-q", "--lib", "--no-deps", "--no-default-features", "--features", features];
    arguments.extend(names.iter().flat_map(|name| ["-p", name.as_str()]));
    cargo(checkout, &arguments)?;
    let mut items = Listing::new();
    for name in names {
        let own = name.replace('-', "_");
        let json = target.join(format!("doc/{own}.json"));
        let api = public_api::Builder::from_rustdoc_json(&json).omit_blanket_impls(true).build()?;
        // The checkouts may share the folder, and one's listing must never pass for the other's.
        std::fs::remove_file(json)?;
        items.extend(api.items().map(|item| without_foreign_modules(&item.to_string(), &own)));
    }
    // Gaining an auto trait breaks nobody.
    items.retain(|item| !item.contains(" !core::"));
    // Only unstable Rust can name these auto traits.
    items.retain(|item| {
        !["Freeze for", "UnsafeUnpin for"].iter().any(|unstable| item.contains(unstable))
    });
    Ok(without_aliases(&items))
}

/// A C typedef and the type that it stands for are one type, however a signature spells it.
fn without_aliases(items: &Listing) -> Listing {
    let declared =
        items.iter().filter_map(|item| item.strip_prefix("pub type ")?.split_once(" = "));
    let aliases: BTreeMap<&str, &str> =
        declared.filter(|(path, _)| path.contains("::cl_")).collect();
    let spell_out = |item: &String| match item.split_once(" = ") {
        Some((left, right)) if item.starts_with("pub type ") => {
            format!("{left} = {}", expand(right, &aliases))
        }
        _ if item.starts_with("pub use ") => item.clone(),
        _ => expand(item, &aliases),
    };
    items.iter().map(spell_out).collect()
}

fn expand(text: &str, aliases: &BTreeMap<&str, &str>) -> String {
    let expand_piece = |piece: &str| {
        let (path, end) = piece.split_at(piece.trim_end_matches(|last| !is_in_path(last)).len());
        // The path may go on to a function of the type.
        let mut ends = path.match_indices("::").map(|(index, _)| index).chain([path.len()]);
        let found = ends.find_map(|index| Some((aliases.get(&path[..index])?, &path[index..])));
        found.map_or(piece.to_owned(), |(target, rest)| expand(target, aliases) + rest + end)
    };
    text.split_inclusive(|character| !is_in_path(character)).map(expand_piece).collect()
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "_:".contains(character)
}

/// Items of this project's other crates are listed by the private module that defines them, which may move.
fn without_foreign_modules(item: &str, own_crate: &str) -> String {
    let shorten = |piece: &str| match (piece.split_once("::"), piece.rsplit_once("::")) {
        // The derives reach their support module by a path of their own choice.
        (_, Some((module, last))) if module.ends_with("__private") => format!("__private::{last}"),
        // No user can name a sealed trait.
        (_, Some((module, last))) if module.ends_with("::sealed") => format!("sealed::{last}"),
        (Some((first, _)), Some((_, last))) if first.starts_with("cl_") && first != own_crate => {
            format!("{first}::{last}")
        }
        _ => piece.to_owned(),
    };
    item.split_inclusive(|character| !is_in_path(character)).map(shorten).collect()
}

/// The type that a line declares a variant or a field of.
fn owner(item: &str) -> Option<&str> {
    let path = item.strip_prefix("pub ")?.split([' ', '(']).next()?;
    Some(path.trim_end_matches(':').rsplit_once("::")?.0)
}

/// The enums, and the structs with public fields, that users may match or build in full.
fn closed_types(items: &Listing) -> BTreeSet<&str> {
    let owners: BTreeSet<&str> = items.iter().filter_map(|item| owner(item)).collect();
    let exhaustive = items.iter().filter(|item| !item.contains("#[non_exhaustive]"));
    let declared = exhaustive
        .filter_map(|item| item.split_once("pub enum ").or(item.split_once("pub struct ")));
    let paths = declared.filter_map(|(_, rest)| rest.split(['<', '(', ' ']).next());
    paths.filter(|path| owners.contains(path)).collect()
}
