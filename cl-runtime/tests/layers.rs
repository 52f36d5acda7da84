//! The crate's files import one another in layers, by their own paths, and in no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each imports only those before it.
const LAYERS: [&str; 12] = [
    "ffi", "quirks", "sync", "error", "data", "object", "command", "select", "program", "pool",
    "timeline", "typed",
];
/// These only give public paths to items.
const FACADES: [&str; 5] = ["lib", "builder", "ext", "host", "shared"];

/// The code of each file, without comments, by its module's path.
fn read_modules(folder: &Path, prefix: &str, modules: &mut BTreeMap<String, String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = format!("{prefix}{}", path.file_stem().unwrap().to_str().unwrap());
        if path.is_dir() {
            read_modules(&path, &format!("{name}::"), modules);
        } else if !FACADES.contains(&name.as_str()) {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            modules.insert(
                name.trim_end_matches("::mod").to_owned(),
                Vec::from_iter(lines).join("\n"),
            );
        }
    }
}

/// The other modules that each one names.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut modules);
    let resolve = |from: &str, written: &str| {
        let mut segments = written.split("::").peekable();
        let mut path = Vec::from_iter(from.split("::"));
        if segments.next_if_eq(&"crate").is_some() {
            path.clear();
        }
        segments.next_if_eq(&"self");
        while segments.next_if_eq(&"super").is_some() {
            path.pop();
        }
        path.extend(segments);
        let mut prefixes = (1..=path.len()).rev().map(|len| path[..len].join("::"));
        let found = prefixes.find(|prefix| modules.contains_key(prefix));
        found.unwrap_or_else(|| panic!("{from} imports {written} through the crate's root"))
    };
    let named = |(name, code): (&String, &String)| {
        // In an inline module, `super` is the file itself.
        let is_in_file = |line: &&str| !line.starts_with(' ') || line.contains("crate::");
        let words = code.lines().filter(is_in_file).flat_map(|line| {
            line.split(|character: char| !character.is_alphanumeric() && !"_:$".contains(character))
        });
        let paths = words.filter(|word| {
            ["crate::", "super::", "self::"].iter().any(|start| word.starts_with(start))
        });
        (
            name.clone(),
            paths.map(|path| resolve(name, path)).filter(|other| other != name).collect(),
        )
    };
    modules.iter().map(named).collect()
}

#[test]
fn each_layer_imports_only_those_before_it() {
    let rank = |module: &str| {
        let rank = LAYERS.iter().position(|layer| module.split("::").next() == Some(layer));
        rank.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let imports = imports();
    assert!(imports["object::queue"].contains("sync::sequence"));
    for (module, others) in &imports {
        for other in others {
            assert!(rank(other) <= rank(module), "{module} imports {other}");
        }
    }
}

#[test]
fn no_files_import_one_another() {
    let mut left = imports();
    loop {
        let is_leaf =
            |others: &BTreeSet<String>| others.iter().all(|other| !left.contains_key(other));
        let is_imported = |module: &String| left.values().any(|others| others.contains(module));
        let outside_cycles =
            left.iter().find(|(module, others)| is_leaf(others) || !is_imported(module));
        let Some(module) = outside_cycles.map(|(module, _)| module.clone()) else { break };
        left.remove(&module);
    }
    assert!(left.is_empty(), "these are in cycles: {:?}", left.keys());
}
