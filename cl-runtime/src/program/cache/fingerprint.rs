//! The key of a build.

use std::fmt;

use sha2::{Digest, Sha256};

use super::entry::VERSION;
use crate::program::build::Build;
use crate::{DeviceInfo, InfoKey, PlatformInfo, Result};

/// Drivers take further options from variables whose names start like this.
const VARIABLES: [&str; 9] = [
    "POCL_",
    "AMD_OCL_",
    "OCLGRIND_",
    "CLOVER_",
    "RUSTICL_",
    "CL_CONFIG_",
    "IGC_",
    "CPATH",
    "C_INCLUDE_PATH",
];

/// A SHA-256 digest of all that a build depends on. It prints as 64 hexadecimal digits.
///
/// It covers the sources, every file that they may include, the options, the drivers' environment variables,
/// the devices, and the versions of the platform and the driver.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// The digest.
    #[inline]
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    pub(super) fn of(build: &Build<'_>) -> Result<Option<Self>> {
        let (sources, il) = (&build.sources, build.builder.il.as_deref());
        if sources.scan.is_incomplete || sources.compiled == 0 && il.is_none() {
            return Ok(None);
        }
        let mut hasher = Sha256::new_with_prefix(VERSION.to_le_bytes());
        let mut feed = |bytes: &[u8]| {
            hasher.update((bytes.len() as u64).to_le_bytes());
            hasher.update(bytes);
        };
        sources.describe(&mut feed);
        feed(il.unwrap_or_default());
        for (id, value) in &build.builder.constants {
            feed(&[&id.to_le_bytes(), &value[..]].concat());
        }
        feed(&[]);
        for key in [PlatformInfo::Name, PlatformInfo::Version] {
            feed(key.query::<String>(&build.context.platform()?)?.as_bytes());
        }
        for device in build.devices()? {
            use DeviceInfo::{DriverVersion, Extensions, Name, Vendor, Version};
            for key in [Name, Vendor, Version, DriverVersion, Extensions] {
                feed(key.query::<String>(device)?.as_bytes());
            }
        }
        let is_drivers =
            |name: &[u8]| VARIABLES.iter().any(|start| name.starts_with(start.as_bytes()));
        let mut variables: Vec<_> =
            std::env::vars_os().filter(|(name, _)| is_drivers(name.as_encoded_bytes())).collect();
        variables.sort();
        for (name, value) in variables {
            feed(&[name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat());
        }
        Ok(Some(Self(hasher.finalize().into())))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}
