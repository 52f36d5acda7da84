//! Rustdoc's search finds each wrapper by its C function.

use std::collections::BTreeSet;
use std::path::Path;

fn read_sources(folder: &Path, sources: &mut Vec<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_sources(&path, sources);
        } else {
            sources.push(std::fs::read_to_string(path).unwrap());
        }
    }
}

/// The words that look like `clFinish`.
fn functions(text: &str) -> impl Iterator<Item = &str> {
    let is_function = |word: &&str| {
        word.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    text.split(|character: char| !character.is_alphanumeric()).filter(is_function)
}

/// The functions in the lines that start with `prefix`.
fn named_in<'a>(text: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    text.lines().filter(|line| line.trim_start().starts_with(prefix)).flat_map(functions).collect()
}

#[test]
fn each_wrapped_function_is_an_alias() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut sources = Vec::new();
    read_sources(&root.join("src"), &mut sources);
    let mut aliases = BTreeSet::new();
    for item in sources.iter().flat_map(|source| source.split("\n\n")) {
        let own = named_in(item, "#[doc(alias");
        let linked = named_in(item, "#[doc = spec!");
        assert!(linked.is_subset(&own), "a linked function is not an alias of this item:\n{item}");
        aliases.extend(own);
    }

    let page = std::fs::read_to_string(root.join("../docs/c-functions.md")).unwrap();
    let (tables, _) = page.split_once("## Only in `cl-api`").unwrap();
    let wrapped = named_in(tables, "|");
    assert!(wrapped.contains("clFinish"));
    let missing = Vec::from_iter(wrapped.difference(&aliases));
    assert!(missing.is_empty(), "no item has these aliases: {missing:?}");
}
