//! One condition on a device.

use cl_query::{DeviceType, OpenclVersion};

use super::candidate::Candidate;
use super::identity::DeviceIdentity;
use super::names::{Words, matches};
use super::vendor::Vendor;

/// Texts are in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Type(DeviceType),
    Vendor(Vendor),
    Name(String),
    Platform(String),
    /// A vendor, or a part of the device's or the platform's name.
    Bare(String),
    Extension(String),
    Version(OpenclVersion),
    Memory(u64),
    Identity(DeviceIdentity),
    Any(Vec<Term>),
    Not(Box<Term>),
}

impl Term {
    pub(super) fn holds_for(&self, device: &Candidate) -> bool {
        let platform = match device.platform_name.as_str() {
            "Portable Computing Language" => "Portable Computing Language (PoCL)",
            name => name,
        };
        let names = [&device.name, &device.display_name, platform];
        match self {
            Self::Type(types) => device.types.intersects(*types),
            Self::Vendor(vendor) => device.vendor == Some(*vendor),
            Self::Name(part) => names[..2].iter().any(|name| matches(name, part)),
            Self::Platform(part) => matches(platform, part),
            Self::Bare(text) => match text.parse() {
                Ok(vendor) => {
                    device.vendor == Some(vendor)
                        || names.iter().any(|name| Words::new(name).has_phrase(text))
                }
                Err(_) => names.iter().any(|name| matches(name, text)),
            },
            Self::Extension(name) => device.extensions.contains(name),
            Self::Version(least) => device.opencl_version() >= Some(*least),
            Self::Memory(least) => device.memory >= Some(*least),
            Self::Identity(identity) => device.has_identity(*identity),
            Self::Any(terms) => terms.iter().any(|term| term.holds_for(device)),
            Self::Not(term) => !term.holds_for(device),
        }
    }

    /// The identities that the term requires.
    pub(super) fn identities(&self) -> Vec<DeviceIdentity> {
        match self {
            Self::Identity(identity) => vec![*identity],
            Self::Any(terms) => terms.iter().flat_map(Self::identities).collect(),
            _ => Vec::new(),
        }
    }
}
