//! Reads `clinfo --json`.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::entry::Entry;
use super::paste::Paste;

const FIRST_KEY: &str = "\"platforms\"";

/// Unlike `serde_json::Value`, it keeps a repeated key, as clinfo writes for each version of OpenCL C. It is
/// filled in place, so it also keeps what came before an error.
enum Json {
    Missing,
    Scalar(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

pub(super) fn entries(paste: &Paste) -> Vec<Entry> {
    let text = paste.text();
    let Some(start) = text.find(FIRST_KEY).and_then(|key| text[..key].rfind('{')) else {
        return Vec::new();
    };
    let mut root = Json::Missing;
    let outcome = root.deserialize(&mut serde_json::Deserializer::from_str(&text[start..]));
    let platforms = root.list("platforms");
    let count = (!platforms.is_empty()).then(|| Entry::PlatformCount(platforms.len().to_string()));
    let answers = platforms.iter().flat_map(Json::answers);
    let mut entries: Vec<_> = count.into_iter().chain(answers).collect();
    for (index, devices) in root.list("devices").iter().enumerate() {
        entries.push(Entry::Listing(Some(index)));
        if outcome.is_ok() {
            entries.push(Entry::DeviceCount(devices.list("online").len().to_string()));
        }
        for device in devices.list("online") {
            entries.push(Entry::NewDevice);
            entries.extend(device.answers());
        }
    }
    if let Err(cause) = outcome {
        // The last value may be the start of a number or of a list.
        let last = entries.iter().rposition(|entry| matches!(entry, Entry::Answer(..)));
        entries.truncate(last.unwrap_or(0));
        let hint = if cause.is_eof() { "" } else { " (damaged; clinfo --raw may work)" };
        entries.push(Entry::Incomplete(format!("the rest of the JSON{hint}")));
    }
    entries.extend(text.matches(FIRST_KEY).nth(1).map(|_| Entry::SecondOutput));
    entries
}

impl Json {
    fn entries(&self) -> &[(String, Self)] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(own, _)| own.trim() == key).map(|(_, value)| value)
    }

    fn list(&self, key: &str) -> &[Self] {
        if let Some(Self::List(items)) = self.get(key) { items } else { &[] }
    }

    fn answers(&self) -> impl Iterator<Item = Entry> {
        let queries = self.entries().iter().filter(|(name, _)| name.starts_with("CL_"));
        queries.map(|(name, value)| Entry::answer(name, value.as_raw().trim()))
    }

    /// The value as `--raw` would print it.
    fn as_raw(&self) -> String {
        match (self, self.get("raw")) {
            (_, Some(number)) => number.as_raw(),
            (Self::Missing, _) => String::new(),
            (Self::Scalar(text), _) => text.clone(),
            (Self::List(items), _) => items.iter().map(Self::as_raw).collect::<Vec<_>>().join(" "),
            (Self::Object(entries), _) => entries
                .iter()
                .map(|(name, version)| format!("{name}:{} ", version.as_raw()))
                .collect(),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Json {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            *self = Json::Scalar(value.to_string());
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Json {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of clinfo's")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<(), E> {
        *self = Json::Scalar("null".to_owned());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        let outcome = loop {
            let mut item = Json::Missing;
            let next = source.next_element_seed(&mut item);
            items.extend((!matches!(item, Json::Missing)).then_some(item));
            if !matches!(next, Ok(Some(()))) {
                break next.map(drop);
            }
        };
        *self = Json::List(items);
        outcome
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let mut entries = Vec::new();
        let mut fill = || {
            while let Some(key) = source.next_key()? {
                let mut value = Json::Missing;
                let outcome = source.next_value_seed(&mut value);
                entries.push((key, value));
                outcome?;
            }
            Ok(())
        };
        let outcome = fill();
        *self = Json::Object(entries);
        outcome
    }
}
