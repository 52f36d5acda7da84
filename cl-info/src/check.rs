//! Where a driver departs from the specification.

use std::collections::HashMap;
use std::fmt::Write;

use cl_runtime::prelude::*;
use cl_runtime::{
    DeviceIdentity, Extensions, InfoValue, NameVersion, OpenclVersion, Printable, QueryError,
    Version,
};
use serde_json::json;

use crate::Outcome;
use crate::answers::NoAnswer;
use crate::fault::LIST_DEVICES;
use crate::group::Group;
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

/// An object's extensions.
struct Offered(Extensions, Vec<NameVersion>);

impl Offered {
    fn of(
        names: Result<Extensions, QueryError>,
        versions: Result<Vec<NameVersion>, QueryError>,
    ) -> Self {
        Self(names.unwrap_or_default(), versions.unwrap_or_default())
    }

    /// A version that the driver does not state is taken for too old.
    fn has(&self, extension: &str, least: Option<[u16; 3]>) -> bool {
        let is_new_enough = |[major, minor, patch]: [u16; 3]| {
            self.1.iter().any(|entry| {
                entry.name == extension && entry.version >= Version::new(major, minor, patch)
            })
        };
        self.0.contains(extension) && least.is_none_or(is_new_enough)
    }
}

fn identities(device: &Object<DeviceInfo>) -> [Option<DeviceIdentity>; 2] {
    let uuid =
        device.source.identity().filter(|identity| matches!(identity, DeviceIdentity::Uuid(_)));
    [uuid, device.source.pci_address().map(DeviceIdentity::Pci)]
}

/// The identities that the device shares with others. `holders` counts those of its platform.
fn clashes(device: &Object<DeviceInfo>, holders: &HashMap<DeviceIdentity, usize>) -> Vec<Finding> {
    let address_keys = [DeviceInfo::PciBusInfoKhr, DeviceInfo::TopologyAmd];
    let address_key =
        address_keys.into_iter().find(|key| key.query::<Vec<u8>>(&*device.source).is_ok());
    let keys = [DeviceInfo::Uuid, address_key.unwrap_or(DeviceInfo::PciBusIdNv)];
    let clash = |(key, identity): (DeviceInfo, Option<DeviceIdentity>)| {
        let identity = identity?;
        let count = *holders.get(&identity)?;
        (count > 1).then(|| {
            Finding::new(
                key,
                "clash",
                format!("{count} devices of the platform have the identity {identity}"),
            )
        })
    };
    keys.into_iter().zip(identities(device)).filter_map(clash).collect()
}

pub(crate) fn check(machine: &Machine, as_json: bool) -> Outcome {
    let mut objects = Vec::new();
    for platform in &machine.platforms {
        let source = &platform.object.source;
        let mut found = findings(
            machine,
            &platform.object,
            (PlatformInfo::Version, source.version()),
            Offered::of(source.extensions(), source.extensions_with_version()),
        );
        let failure = platform.listing_error();
        found.extend(failure.map(|error| Finding::new(LIST_DEVICES, "failure", error.to_string())));
        objects.push(("platform", name_or_unknown(source.name()), found));
        let mut holders = HashMap::new();
        for identity in platform.devices().iter().flat_map(identities).flatten() {
            *holders.entry(identity).or_default() += 1;
        }
        for device in platform.devices() {
            let source = &device.source;
            let mut found = findings(
                machine,
                device,
                (DeviceInfo::Version, source.version()),
                Offered::of(source.extensions(), source.extensions_with_version()),
            );
            found.extend(clashes(device, &holders));
            objects.push(("device", name_or_unknown(source.display_name()), found));
        }
    }
    for faults in machine.faults.chunk_by(|one, other| one.driver == other.driver) {
        let found = faults.iter().map(|own| Finding::new(&own.call, own.kind(), own.to_string()));
        objects.push(("driver", Printable(&faults[0].driver).to_string(), found.collect()));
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
    extensions: Offered,
) -> Vec<Finding> {
    let version = version_text.as_deref().ok().map(OpenclVersion::from_driver_text);
    let mut found = Vec::new();
    if let (Ok(text), Some(None)) = (&version_text, version) {
        let message =
            format!("{version_key} is \"{}\", which is not `OpenCL major.minor`", Printable(text));
        found.push(Finding::new(version_key, "invalid", message));
    }
    let version = version.flatten().unwrap_or(OpenclVersion::new(1, 0));
    found.extend(K::ALL.iter().filter_map(|&key| {
        let value = machine.answer(object, key);
        // Faults are listed under their driver.
        if matches!(value, Err(NoAnswer::Unknown(_) | NoAnswer::Fault(..))) {
            return None;
        }
        // Accessors forgive some wrong sizes, so look at the bytes first.
        let expected = K::Typed::size(key);
        let answer = key.query::<Vec<u8>>(&*object.source).map(|bytes| bytes.len());
        match answer {
            Ok(actual) if !expected.allows(actual) => Some(Finding::new(
                key,
                "wrong size",
                format!("{key} returns {actual} bytes, expected {expected}"),
            )),
            Ok(_) => value.err().map(|error| Finding::new(key, "invalid", error.to_string())),
            Err(QueryError::Unsupported { .. }) => missing(key, version, &extensions),
            Err(error) => Some(Finding::new(key, "failure", error.to_string())),
        }
    }));
    found
}

fn missing<K: Group>(key: K, version: OpenclVersion, extensions: &Offered) -> Option<Finding> {
    key.names().iter().filter(|name| !name.is_optional).find_map(|name| {
        let by_version =
            name.since.filter(|since| *since <= version).map(|since| format!("OpenCL {since}"));
        let by_extension = name
            .extension
            .filter(|extension| extensions.has(extension, name.extension_version))
            .map(str::to_owned);
        let message = format!(
            "{} is unsupported, but {} requires it",
            name.c_name,
            by_version.or(by_extension)?
        );
        Some(Finding::new(name.c_name, "missing", message))
    })
}
