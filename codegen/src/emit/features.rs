//! Settles the `cfg(feature = …)` of generated code that has no such features of its own.

use toml_edit::{DocumentMut, Item};

use super::Files;

/// The crates whose traits the generated types implement under a feature of the same name.
const OPTIONAL_CRATES: [&str; 2] = ["num-traits", "serde"];

/// The C API gets all that needs nothing from the linker.
pub(crate) fn settle_c_api(files: &mut Files) {
    for (feature, is_on) in [("extensions", true), ("link", false), ("std", true)] {
        settle(files, feature, is_on);
    }
}

/// A host crate's feature counts only if it brings in the crate of its name: it may mean anything else.
pub(crate) fn settle_optional_crates(files: &mut Files, host_manifest: &str) {
    let manifest: DocumentMut = host_manifest.parse().unwrap_or_default();
    for name in OPTIONAL_CRATES.into_iter().filter(|name| !brings_in(&manifest, name)) {
        settle(files, name, false);
    }
}

fn brings_in(manifest: &DocumentMut, name: &str) -> bool {
    let section = |section: &str| manifest.get(section).and_then(|section| section.get(name));
    let Some(dependency) = section("dependencies") else { return false };
    let is_optional = dependency.get("optional").and_then(Item::as_bool) == Some(true);
    let turns_it_on =
        |entry: &str| entry == format!("dep:{name}") || entry.starts_with(&format!("{name}/"));
    match section("features").and_then(Item::as_array) {
        Some(list) => {
            !is_optional || list.iter().filter_map(|entry| entry.as_str()).any(turns_it_on)
        }
        // An optional dependency is a feature by itself, unless `dep:` names it.
        None => is_optional && !manifest.to_string().contains(&format!("dep:{name}")),
    }
}

fn settle(files: &mut Files, feature: &str, is_on: bool) {
    for text in files.values_mut() {
        *text = text.replace(&format!("(feature = \"{feature}\")"), &format!("({is_on})"));
    }
}
