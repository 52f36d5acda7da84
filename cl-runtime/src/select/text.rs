//! Selectors as text.

use std::fmt;
use std::str::FromStr;

use cl_query::{DeviceType, OpenclVersion, Printable};

use super::selector::Selector;
use super::term::Term;
use crate::error::kinds::{Error, Result};

const TYPES: [(&str, DeviceType); 4] = [
    ("gpu", DeviceType::GPU),
    ("cpu", DeviceType::CPU),
    ("accelerator", DeviceType::ACCELERATOR),
    ("custom", DeviceType::CUSTOM),
];

const UNITS: [(&str, u64); 14] = [
    ("", 1),
    ("b", 1),
    ("k", 1 << 10),
    ("m", 1 << 20),
    ("g", 1 << 30),
    ("t", 1 << 40),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("tib", 1 << 40),
    ("kb", 1_000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("tb", 1_000_000_000_000),
];

/// A bare number from here on is more likely a model's.
const LEAST_MODEL_NUMBER: usize = 100;
/// A size without a unit below this was more likely meant in GiB or MiB.
const LEAST_PLAIN_BYTES: u64 = 1 << 20;

/// One alternative of a term.
enum Choice {
    Term(Term),
    Index(usize),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',')
            .map(str::trim)
            .filter(|term| !term.is_empty())
            .try_fold(Self::new(), with_term)
    }
}

fn with_term(selector: Selector, term: &str) -> Result<Selector> {
    let wrong = |problem: &str| Error::InvalidSelector {
        reason: format!("the selector's term `{term}` is wrong: {problem}"),
    };
    if term.eq_ignore_ascii_case("unique") {
        return Ok(selector.unique());
    }
    let is_unequal = term
        .split_once('=')
        .is_some_and(|(key, _)| key.len() > 1 && key.ends_with('!') && !key.contains('|'));
    let (is_negated, text) = match term.strip_prefix('!') {
        Some(rest) => (true, rest.to_owned()),
        None => (is_unequal, term.replacen("!=", "=", is_unequal.into())),
    };
    // An alternative without a key has that of the one before it.
    let mut key = String::new();
    let mut terms = Vec::new();
    let mut indices = Vec::new();
    for alternative in text.split('|').map(str::trim) {
        let mut value = alternative;
        if let Some(operator) = alternative.find(['=', '<', '>']) {
            let (name, rest) = alternative.split_at(operator);
            value = rest
                .strip_prefix(">=")
                .or(rest.strip_prefix('='))
                .ok_or_else(|| wrong("expected `=`, `!=` or `>=`"))?;
            key = name.trim().to_ascii_lowercase() + &rest[..rest.len() - value.len()];
        }
        match (choice(&key, value.trim()).map_err(|problem| wrong(&problem))?, terms.last_mut()) {
            (Choice::Index(index), _) => indices.push(index),
            (Choice::Term(Term::Type(more)), Some(Term::Type(types))) => *types |= more,
            (Choice::Term(term), _) => terms.push(term),
        }
    }
    if indices.is_empty() {
        let term = if terms.len() == 1 { terms.remove(0) } else { Term::Any(terms) };
        return Ok(selector.and(if is_negated { Term::Not(Box::new(term)) } else { term }));
    }
    if is_negated || !terms.is_empty() {
        return Err(wrong("an index cannot be negated, and its alternatives must be indices"));
    }
    if !selector.indices.is_empty() {
        return Err(wrong("no device has two indices; for several devices, write `0|1`"));
    }
    Ok(Selector { indices, ..selector })
}

/// `key` includes its operator. The error says what is wrong.
fn choice(key: &str, value: &str) -> Result<Choice, String> {
    let expected = |what: &str| format!("expected {what}");
    Ok(Choice::Term(match key {
        _ if value.is_empty() => return Err(expected("a value")),
        "" => return bare(value),
        "type=" => Term::Type(
            device_types(value).ok_or_else(|| expected("gpu, cpu, accelerator or custom"))?,
        ),
        "vendor=" => Term::Vendor(value.parse().map_err(|cause: Error| cause.to_string())?),
        "name=" => Term::Name(value.to_lowercase()),
        "platform=" => Term::Platform(value.to_lowercase()),
        "extension=" => Term::Extension(value.to_owned()),
        "id=" => Term::Identity(value.parse().map_err(|cause: Error| cause.to_string())?),
        "index=" => {
            return value.parse().map(Choice::Index).map_err(|_| expected("a number from 0"));
        }
        "version>=" => {
            let version = value.parse().or_else(|_| format!("{value}.0").parse::<OpenclVersion>());
            Term::Version(version.map_err(|_| expected("a version such as 1.2"))?)
        }
        "memory>=" => match bytes(value).ok_or_else(|| expected("a size such as 8GiB"))? {
            1..LEAST_PLAIN_BYTES if !value.ends_with(char::is_alphabetic) => {
                return Err(format!("add a unit, as in `{value}GiB`, `{value}MiB` or `{value}B`"));
            }
            bytes => Term::Memory(bytes),
        },
        _ => {
            return Err(expected(
                "type=, vendor=, name=, platform=, extension=, id=, index=, version>= or memory>=",
            ));
        }
    }))
}

fn bare(text: &str) -> Result<Choice, String> {
    let known =
        device_types(text).map(Term::Type).or_else(|| text.parse().ok().map(Term::Identity));
    match (known, text.parse()) {
        (Some(term), _) => Ok(Choice::Term(term)),
        (_, Ok(index @ ..LEAST_MODEL_NUMBER)) => Ok(Choice::Index(index)),
        (_, Ok(_)) => {
            Err(format!("for a model write `name={text}`, and for an index `index={text}`"))
        }
        _ if text.starts_with('!') || text.eq_ignore_ascii_case("unique") => {
            Err("`!` and `unique` go with a whole term".to_owned())
        }
        _ => Ok(Choice::Term(Term::Bare(text.to_lowercase()))),
    }
}

fn device_types(text: &str) -> Option<DeviceType> {
    text.to_ascii_lowercase().split('|').map(str::trim).try_fold(
        DeviceType::empty(),
        |types, word| {
            let short = TYPES.iter().find(|(name, _)| *name == word).map(|known| known.1);
            Some(types | short.or_else(|| word.parse().ok().filter(|_| word.starts_with("0x")))?)
        },
    )
}

fn bytes(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let (_, unit) =
        UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text[number.len()..]))?;
    match number.trim().parse::<u64>() {
        Ok(whole) => whole.checked_mul(*unit),
        Err(_) => {
            let bytes = number.trim().parse::<f64>().ok()? * *unit as f64;
            (0.0..u64::MAX as f64).contains(&bytes).then_some(bytes as u64)
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(types) => {
                let names: Vec<&str> = TYPES
                    .iter()
                    .filter(|known| types.contains(known.1))
                    .map(|known| known.0)
                    .collect();
                let names =
                    Some(names.join("|")).filter(|names| device_types(names) == Some(*types));
                write!(f, "type={}", names.unwrap_or_else(|| format!("{:#x}", types.raw())))
            }
            Self::Vendor(vendor) => write!(f, "vendor={vendor}"),
            Self::Name(part) => write!(f, "name={part}"),
            Self::Platform(part) => write!(f, "platform={part}"),
            Self::Bare(text) => f.write_str(text),
            Self::Extension(name) => write!(f, "extension={name}"),
            Self::Version(version) => write!(f, "version>={version}"),
            Self::Memory(bytes @ 1..LEAST_PLAIN_BYTES) => write!(f, "memory>={bytes}B"),
            Self::Memory(0) => f.write_str("memory>=0"),
            Self::Memory(bytes) => match bytes.trailing_zeros() {
                30.. => write!(f, "memory>={}GiB", bytes >> 30),
                20.. => write!(f, "memory>={}MiB", bytes >> 20),
                _ => write!(f, "memory>={bytes}"),
            },
            Self::Identity(identity) => write!(f, "id={identity}"),
            Self::Not(term) => write!(f, "!{term}"),
            Self::Any(terms) => {
                // Bare text would take over the key of an alternative before it.
                let last_bare = terms.iter().rposition(|term| matches!(term, Self::Bare(_)));
                let text = |(index, term): (usize, &Self)| match term.to_string() {
                    text if Some(index) < last_bare => {
                        text.rsplit('=').next().unwrap_or_default().to_owned()
                    }
                    text => text,
                };
                f.write_str(&terms.iter().enumerate().map(text).collect::<Vec<_>>().join("|"))
            }
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms: Vec<String> = self.terms.iter().map(Term::to_string).collect();
        terms.extend(self.is_unique.then(|| "unique".to_owned()));
        let indices: Vec<String> = self.indices.iter().map(usize::to_string).collect();
        terms.extend((!indices.is_empty()).then(|| format!("index={}", indices.join("|"))));
        Printable(&terms.join(",")).fmt(f)
    }
}
