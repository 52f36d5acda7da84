//! Turns a value of one line into what `clinfo --raw` would have printed.

use super::entry::Entry;
use super::table::{Form, NOTHING, Row, Table};
use super::values::pci_address;

/// How clinfo prints an empty value.
pub(super) const EMPTY: &str = "(n/a)";

/// Whether the value would look different if it had been cut.
pub(super) fn shows_its_end(form: Form, value: &str) -> bool {
    matches!(form, Form::Pattern(_)) && (value.ends_with(')') || ["Yes", "No"].contains(&value))
}

pub(super) fn answers(table: &Table, row: &Row, value: &str) -> Option<Vec<Entry>> {
    let value = if value == EMPTY { "" } else { value };
    let texts = match row.form {
        Form::Text => vec![value.to_owned()],
        Form::Numbers => vec![without_remarks(value)?],
        Form::Pattern(patterns) => {
            let value = without_remarks(value)?;
            let texts = patterns.split(" or ").find_map(|pattern| holes(pattern, &value))?;
            let boolean =
                |text: String| table.constant("boolean", &text).map_or(text, str::to_owned);
            texts.into_iter().map(boolean).collect()
        }
        Form::Words(set) => {
            let words = value.split(',').filter(|_| !value.is_empty());
            let constants = words.map(|word| constant_or_number(table, set, word.trim()));
            vec![constants.collect::<Option<Vec<_>>>()?.join(" ")]
        }
        Form::BitNumbers => vec![bits(value)?.to_string()],
        Form::NvidiaPci => {
            let [domain, bus, device, function] = pci_address(value)?;
            let slot = device.checked_mul(8).filter(|_| function < 8)? | function;
            // clinfo also prints domain 0 for a driver that lacks the query.
            let numbers = [bus, slot].into_iter().chain((domain != 0).then_some(domain));
            numbers.map(|number| number.to_string()).collect()
        }
        Form::AmdPci => {
            // A bus above 127 may be printed as a negative number.
            let byte = |text: &String| {
                text.parse::<u8>().ok().or(text.parse().ok().map(i8::cast_unsigned))
            };
            let numbers = holes("PCI[ B#{}, D#{}, F#{} ]", &without_remarks(value)?)?;
            let [bus, device, function] = numbers.iter().map(byte).collect::<Option<Vec<_>>>()?[..]
            else {
                return None;
            };
            vec![format!("PCI-E, {bus:x}:{device:x}.{function:x}")]
        }
        _ => return None,
    };
    let answers = row.queries.iter().zip(texts).filter(|(query, _)| **query != NOTHING);
    Some(answers.map(|(query, text)| Entry::answer(query, text)).collect())
}

/// clinfo prints what it has no word for as `0x10`, or as `by <unknown> (0x10)`.
fn constant_or_number(table: &Table, set: &str, word: &str) -> Option<String> {
    let unknown = word.trim_start_matches("by ").strip_prefix("<unknown> (");
    let number = unknown.map_or(Some(word), |rest| rest.strip_suffix(')')).filter(|number| {
        number.strip_prefix("0x").is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok())
    });
    table.constant(set, word).or(number).map(str::to_owned)
}

/// Leaves out what is in parentheses, as in `2048 (2KiB)`, and single spaces between the words.
///
/// A value does not start with a parenthesis: that is the rest of a longer label.
fn without_remarks(value: &str) -> Option<String> {
    let mut parts = value.split('(');
    let mut kept = parts.next().filter(|first| !first.is_empty() || value.is_empty())?.to_owned();
    for part in parts {
        kept.extend([" ", part.split_once(')')?.1]);
    }
    Some(kept.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// What the value has where the pattern has `{}`, or with `0x` before it where the pattern has `{x}`.
fn holes(pattern: &str, value: &str) -> Option<Vec<String>> {
    let mut parts = pattern.split('{');
    let mut rest = value.strip_prefix(parts.next()?)?;
    let mut texts = Vec::new();
    for part in parts {
        let (radix, after) = part.split_once('}')?;
        let text;
        (text, rest) = if after.is_empty() { (rest, "") } else { rest.split_once(after)? };
        texts.push(if radix == "x" { format!("0x{text}") } else { text.to_owned() });
    }
    rest.is_empty().then_some(texts)
}

/// Reads `0-3, 16`.
fn bits(value: &str) -> Option<u64> {
    value.split(',').filter(|_| !value.is_empty()).try_fold(0, |bits, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let bit = |text: &str| text.trim().parse::<u32>().ok().filter(|bit| *bit < u64::BITS);
        let range = bit(first)?..=bit(last)?;
        (!range.is_empty()).then(|| range.fold(bits, |bits, bit| bits | 1 << bit))
    })
}
