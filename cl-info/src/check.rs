//! Where a driver departs from the specification.

use std::fmt::Write;

use cl_runtime::prelude::*;
use cl_runtime::{Extensions, InfoValue, OpenclVersion, Printable, QueryError};
use serde_json::json;

use crate::Outcome;
use crate::answers::Group;
use crate::machine::{Machine, Object};
use crate::show::{PROBLEM, TITLE, name_or_unknown};

struct Finding {
    query: String,
    kind: &'static str,
    message: String,
}

impl Finding {
    fn new(query: impl ToString, kind: &'static str, message: String) -> Self {
        Self { query: query.to_string(), kind, message }
    }
}

pub(crate) fn check(machine: &Machine, as_json: bool) -> Outcome {
    let mut objects = Vec::new();
    for platform in &machine.platforms {
        let source = &platform.object.source;
        let mut found = findings(
            machine,
            &platform.object,
            (PlatformInfo::Version, source.version()),
            source.extensions(),
        );
        found.extend(
            platform
                .devices
                .as_ref()
                .err()
                .map(|error| Finding::new("clGetDeviceIDs", "failure", error.to_string())),
        );
        objects.push(("platform", name_or_unknown(source.name()), found));
        for device in platform.devices() {
            let source = &device.source;
            let found = findings(
                machine,
                device,
                (DeviceInfo::Version, source.version()),
                source.extensions(),
            );
            objects.push(("device", name_or_unknown(source.display_name()), found));
        }
    }

    let is_success = objects.iter().all(|(.., found)| found.is_empty());
    if as_json {
        let entries = objects.iter().flat_map(|(object, name, found)| {
            found.iter().map(move |Finding { query, kind, message }| {
                json!({ "object": object, "name": name, "query": query, "kind": kind, "message": message })
            })
        });
        return Outcome {
            text: crate::json::text(&json!({ "findings": entries.collect::<Vec<_>>() })),
            is_success,
        };
    }
    let mut text = String::new();
    for (object, name, found) in objects {
        let _ = writeln!(
            text,
            "{TITLE}{object} {name}{TITLE:#}{}",
            if found.is_empty() { ": no findings" } else { "" }
        );
        for Finding { kind, message, .. } in found {
            let _ = writeln!(text, "  {PROBLEM}{kind}{PROBLEM:#}: {message}");
        }
    }
    Outcome { text, is_success }
}

fn findings<K: Group>(
    machine: &Machine,
    object: &Object<K>,
    (version_key, version_text): (K, Result<String, QueryError>),
    extensions: Result<Extensions, QueryError>,
) -> Vec<Finding> {
    let version = version_text.as_deref().ok().map(OpenclVersion::from_driver_text);
    let mut found = Vec::new();
    if let (Ok(text), Some(None)) = (&version_text, version) {
        let message =
            format!("{version_key} is \"{}\", which is not `OpenCL major.minor`", Printable(text));
        found.push(Finding::new(version_key, "invalid", message));
    }
    let version = version.flatten().unwrap_or(OpenclVersion::new(1, 0));
    let extensions = extensions.unwrap_or_default();
    found.extend(K::ALL.iter().filter_map(|&key| {
        // Accessors forgive some wrong sizes, so look at the bytes first.
        let expected = K::Typed::size(key);
        let answer = key.query::<Vec<u8>>(&*object.source).map(|bytes| bytes.len());
        match answer {
            Ok(actual) if !expected.allows(actual) => Some(Finding::new(
                key,
                "wrong size",
                format!("{key} gives {actual} bytes, expected {expected}"),
            )),
            Ok(_) => machine
                .answer(object, key)
                .err()
                .map(|error| Finding::new(key, "invalid", error.to_string())),
            Err(QueryError::Unsupported { .. }) => missing(key, version, &extensions),
            Err(error) => Some(Finding::new(key, "failure", error.to_string())),
        }
    }));
    found
}

fn missing<K: Group>(key: K, version: OpenclVersion, extensions: &Extensions) -> Option<Finding> {
    key.names().iter().filter(|name| !name.is_optional).find_map(|name| {
        let by_version =
            name.since.filter(|since| *since <= version).map(|since| format!("OpenCL {since}"));
        let by_extension =
            name.extension.filter(|extension| extensions.contains(extension)).map(str::to_owned);
        let message = format!(
            "{} is unsupported, but {} requires it",
            name.c_name,
            by_version.or(by_extension)?
        );
        Some(Finding::new(name.c_name, "missing", message))
    })
}
