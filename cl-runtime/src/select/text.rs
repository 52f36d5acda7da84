//! Selectors as text.

use std::fmt;
use std::str::FromStr;

use super::selector::{Selector, Term};
use crate::{DeviceType, Error, Printable, Result};

const TYPES: [(&str, DeviceType); 4] = [
    ("gpu", DeviceType::GPU),
    ("cpu", DeviceType::CPU),
    ("accelerator", DeviceType::ACCELERATOR),
    ("custom", DeviceType::CUSTOM),
];

const UNITS: [(&str, u64); 10] = [
    ("", 1),
    ("b", 1),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("tib", 1 << 40),
    ("kb", 1_000),
    ("mb", 1_000_000),
    ("gb", 1_000_000_000),
    ("tb", 1_000_000_000_000),
];

impl FromStr for Selector {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        text.split(',')
            .map(str::trim)
            .filter(|term| !term.is_empty())
            .try_fold(Self::new(), with_term)
    }
}

#[inline]
fn with_term(selector: Selector, term: &str) -> Result<Selector> {
    let expected = |what: &str| {
        Error::invalid(format!("the selector's term `{term}` is wrong: expected {what}"))
    };
    let Some(operator) = term.find(['=', '<', '>']) else {
        let known = device_types(term).map(Term::Type);
        let known = known
            .or_else(|| term.parse().ok().map(Term::Vendor))
            .or_else(|| term.parse().ok().map(Term::Identity));
        return Ok(match (known, term.parse()) {
            (Some(known), _) => selector.and(known),
            (None, Ok(index)) => selector.index(index),
            (None, Err(_)) => selector.name(term),
        });
    };
    let (key, rest) = (term[..operator].trim().to_ascii_lowercase(), &term[operator..]);
    let (is_bound, value) = match (rest.strip_prefix(">="), rest.strip_prefix('=')) {
        (Some(value), _) => (true, value.trim()),
        (_, Some(value)) => (false, value.trim()),
        _ => return Err(expected("`=` or `>=`")),
    };
    Ok(match (key.as_str(), is_bound) {
        _ if value.is_empty() => return Err(expected("a value")),
        ("type", false) => selector.device_type(
            device_types(value).ok_or_else(|| expected("gpu, cpu, accelerator or custom"))?,
        ),
        ("vendor", false) => selector.vendor(value.parse()?),
        ("name", false) => selector.name(value),
        ("extension", false) => selector.extension(value),
        ("id", false) => selector.identity(value.parse()?),
        ("index", false) => selector.index(value.parse().map_err(|_| expected("a number from 0"))?),
        ("version", true) => {
            selector.min_version(value.parse().map_err(|_| expected("a version such as 1.2"))?)
        }
        ("memory", true) => {
            selector.min_memory(bytes(value).ok_or_else(|| expected("a size such as 8GiB"))?)
        }
        _ => {
            return Err(expected(
                "type=, vendor=, name=, extension=, id=, index=, version>= or memory>=",
            ));
        }
    })
}

#[inline]
fn device_types(text: &str) -> Option<DeviceType> {
    text.split('|').map(str::trim).try_fold(DeviceType::empty(), |types, word| {
        let short =
            TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|known| known.1);
        Some(types | short.or_else(|| word.parse().ok().filter(|_| word.starts_with("0x")))?)
    })
}

#[inline]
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

impl fmt::Display for Selector {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.terms.iter().map(|term| match term {
            Term::Type(types) => {
                let names: Vec<&str> = TYPES
                    .iter()
                    .filter(|known| types.contains(known.1))
                    .map(|known| known.0)
                    .collect();
                let names =
                    Some(names.join("|")).filter(|names| device_types(names) == Some(*types));
                format!("type={}", names.unwrap_or_else(|| format!("{:#x}", types.raw())))
            }
            Term::Vendor(vendor) => format!("vendor={vendor}"),
            Term::Name(part) => format!("name={part}"),
            Term::Extension(name) => format!("extension={name}"),
            Term::Version(version) => format!("version>={version}"),
            Term::Memory(bytes) => format!("memory>={bytes}"),
            Term::Identity(identity) => format!("id={identity}"),
        });
        let terms: Vec<String> =
            terms.chain(self.index.map(|index| format!("index={index}"))).collect();
        Printable(&terms.join(",")).fmt(f)
    }
}
