//! Reads `clinfo --json`.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Fields, Platform};

/// Unlike `serde_json::Value`, it keeps a repeated key, as clinfo writes for each version of OpenCL C.
enum Json {
    Scalar(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

/// The text from the opening brace on, past any prompt.
pub(super) fn start(text: &str) -> Option<&str> {
    text[..text.find("\"platforms\"")?].rfind('{').map(|start| &text[start..])
}

pub(super) fn platforms(text: &str) -> serde_json::Result<Vec<Platform>> {
    let root = Json::deserialize(&mut serde_json::Deserializer::from_str(text))?;
    let platform = |(index, platform): (usize, &Json)| {
        let devices =
            root.list("devices").get(index).map_or(&[][..], |devices| devices.list("online"));
        Platform { fields: platform.fields(), devices: devices.iter().map(Json::fields).collect() }
    };
    let has_queries =
        |platform: &Platform| platform.fields.iter().any(|(name, _)| name.starts_with("CL_"));
    let platforms: Vec<_> = root.list("platforms").iter().enumerate().map(platform).collect();
    Ok(if platforms.iter().any(has_queries) { platforms } else { Vec::new() })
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

    fn fields(&self) -> Fields {
        self.entries().iter().map(|(name, value)| (name.clone(), value.as_raw())).collect()
    }

    /// The value as `--raw` would print it.
    fn as_raw(&self) -> String {
        match (self, self.get("raw")) {
            (_, Some(number)) => number.as_raw(),
            (Self::Scalar(text), _) => text.clone(),
            (Self::List(items), _) => items.iter().map(Self::as_raw).collect::<Vec<_>>().join(" "),
            (Self::Object(entries), _) => entries
                .iter()
                .map(|(name, version)| format!("{name}:{} ", version.as_raw()))
                .collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyJson)
    }
}

struct AnyJson;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Json, E> {
            Ok(Json::Scalar(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyJson {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of clinfo's")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Scalar("null".to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Json::Object)
    }
}
