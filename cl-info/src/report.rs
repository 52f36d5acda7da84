//! The full report.

use cl_runtime::Value;
use cl_runtime::prelude::*;

use crate::answers::Answer;
use crate::group::Group;
use crate::machine::{Machine, Object, Platform};
use crate::show::{self, PROBLEM, TITLE, TOPIC, WIDTH, name_or_unknown};

/// The order of the topics that the keys name. Any other comes last.
const TOPICS: [&str; 10] = [
    "identity",
    "execution",
    "memory",
    "arithmetic",
    "images",
    "queues",
    "compiler",
    "partitioning",
    "interop",
    "extensions",
];
const LABEL_INDENT: usize = 4;
/// Most labels fit before it, and most values after it.
const VALUE_COLUMN: usize = 40;
/// For a value that is too long to stand beside its label.
const BLOCK_INDENT: usize = 8;

/// Lists of names, each with the query that has the same names with their versions.
const WITHOUT_VERSIONS: [(&str, &str); 3] = [
    ("extensions", "extensions with version"),
    ("il version", "ils with version"),
    ("built in kernels", "built in kernels with version"),
];

pub(crate) fn report(machine: &Machine) -> String {
    let mut lines = Vec::new();
    for platform in &machine.platforms {
        lines.push(format!(
            "{TITLE}Platform: {}{TITLE:#}",
            name_or_unknown(platform.object.source.name())
        ));
        lines.extend(sections(machine, &platform.object, devices_repeat_extensions(platform)));
        for device in platform.devices() {
            let (index, name) =
                (machine.index_of(device), name_or_unknown(device.source.display_name()));
            lines.push(format!("\n{TITLE}Device {index}: {name}{TITLE:#}"));
            lines.extend(sections(machine, device, false));
        }
        lines.push(match platform.listing_problem() {
            Some(problem) => format!("\n  {PROBLEM}error{PROBLEM:#}: {problem}\n"),
            None if platform.has_unknown_devices => "\n  Its devices are unknown.\n".to_owned(),
            None if platform.devices().is_empty() => "\n  The platform has no device.\n".to_owned(),
            None => String::new(),
        });
    }
    crate::list::summary(machine) + lines.join("\n").trim_end() + "\n"
}

fn devices_repeat_extensions(platform: &Platform) -> bool {
    let Ok(own) = platform.object.source.extensions() else { return false };
    let has_all = |device: &Object<DeviceInfo>| {
        device.source.extensions().is_ok_and(|theirs| own.iter().all(|name| theirs.contains(name)))
    };
    !platform.devices().is_empty() && platform.devices().iter().all(has_all)
}

fn sections<K: Group>(
    machine: &Machine,
    object: &Object<K>,
    skips_extensions: bool,
) -> Vec<String> {
    let topic = |key: K| key.names().first().and_then(|name| name.topic).unwrap_or("other");
    let mut answers: Vec<_> = machine.answers(object).collect();
    answers.retain(|(key, answer)| {
        !(skips_extensions && answer.is_ok() && show::label(*key).starts_with("extensions"))
    });
    merge_versions(&mut answers);
    answers.sort_by_key(|(key, _)| {
        (TOPICS.iter().position(|known| *known == topic(*key)).unwrap_or(TOPICS.len()), topic(*key))
    });
    let mut lines = Vec::new();
    for section in answers.chunk_by(|left, right| topic(left.0) == topic(right.0)) {
        let (initial, rest) = topic(section[0].0).split_at_checked(1).unwrap_or_default();
        lines.push(format!("  {TOPIC}{}{rest}{TOPIC:#}", initial.to_uppercase()));
        lines.extend(section.iter().flat_map(|(key, answer)| entry(*key, answer)));
        if let Some(formats) =
            object.image_formats.as_ref().filter(|_| topic(section[0].0) == "images")
        {
            lines.push(format!("{:LABEL_INDENT$}formats of 2D images, to read", ""));
            lines.extend(match formats {
                Ok(formats) => crate::formats::lines(formats, BLOCK_INDENT),
                Err(problem) => failure(problem),
            });
        }
    }
    lines
}

/// Keeps one list where two have the same names. A name that only one has stays.
fn merge_versions<K: Group>(answers: &mut Vec<(K, Answer)>) {
    for labels in WITHOUT_VERSIONS {
        let find = |label| {
            answers.iter().position(|(key, answer)| {
                show::label(*key) == label && matches!(answer, Ok(Value::List(_)))
            })
        };
        let Some((plain, versioned)) = find(labels.0).zip(find(labels.1)) else { continue };
        let (Ok(Value::List(names)), Ok(Value::List(entries))) =
            (&answers[plain].1, &answers[versioned].1)
        else {
            continue;
        };
        let texts: Vec<_> = entries.iter().map(ToString::to_string).collect();
        // An IL is `SPIR-V_1.2` in one list, and `SPIR-V 1.2.0` in the other.
        let is_listed = |name: &str| {
            texts.iter().any(|text| {
                text.starts_with(&format!("{name} "))
                    || text.replace(' ', "_").starts_with(&format!("{name}."))
            })
        };
        let merged = entries
            .iter()
            .chain(names.iter().filter(|name| !is_listed(&name.to_string())))
            .cloned()
            .collect();
        answers[plain].1 = Ok(Value::List(merged));
        drop(answers.remove(versioned));
    }
}

fn failure(error: &dyn std::fmt::Display) -> Vec<String> {
    let words: Vec<_> = format!("error: {error}").split(' ').map(str::to_owned).collect();
    let mut lines = show::wrapped(&words, "", BLOCK_INDENT);
    lines[0] = lines[0].replacen("error", &format!("{PROBLEM}error{PROBLEM:#}"), 1);
    lines
}

fn entry<K: Group>(key: K, answer: &Answer) -> Vec<String> {
    let label = format!("{:LABEL_INDENT$}{}", "", show::label(key));
    let (items, separator) = match answer {
        Err(error) => return [vec![label], failure(error)].concat(),
        Ok(value @ Value::Text(_)) => {
            (value.to_string().split(' ').map(str::to_owned).collect(), "")
        }
        Ok(value) => (show::compact(key, value), ","),
    };
    let mut beside = show::wrapped(&items, separator, VALUE_COLUMN);
    let below = show::wrapped(&items, separator, BLOCK_INDENT);
    let fits =
        beside.iter().all(|line| line.chars().count() <= WIDTH) && beside.len() <= below.len() + 1;
    match beside.first_mut().filter(|_| fits) {
        Some(first) if label.len() + 2 <= VALUE_COLUMN => {
            *first =
                (label.clone() + first.get(label.len()..).unwrap_or_default()).trim_end().to_owned()
        }
        Some(first)
            if items.len() == 1 && label.len() + 2 + first.trim().chars().count() <= WIDTH =>
        {
            *first = format!("{label}  {}", first.trim())
        }
        _ => return [vec![label], below].concat(),
    }
    beside
}
