//! `cl_version`.

use core::fmt;

use crate::prelude::*;
use crate::{
    CL_VERSION_MINOR_BITS, CL_VERSION_MINOR_MASK, CL_VERSION_PATCH_BITS, CL_VERSION_PATCH_MASK,
    OpenclVersion, cl_version,
};

/// A version of three numbers, packed into a `cl_version`. Versions are ordered, and print as `1.2.0`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, FromInfo)]
#[cl(display)]
pub struct Version(cl_version);

impl Version {
    /// The version `major.minor.patch`. As in C, the numbers are cut to 10, 10 and 12 bits.
    pub const fn new(major: u16, minor: u16, patch: u16) -> Self {
        let major_and_minor =
            (major as u32) << CL_VERSION_MINOR_BITS | minor as u32 & CL_VERSION_MINOR_MASK;
        Self(major_and_minor << CL_VERSION_PATCH_BITS | patch as u32 & CL_VERSION_PATCH_MASK)
    }

    /// The version that C packs as `raw`.
    pub const fn from_raw(raw: cl_version) -> Self {
        Self(raw)
    }

    /// The packed C value.
    pub const fn raw(self) -> cl_version {
        self.0
    }

    /// The first number.
    pub const fn major(self) -> u16 {
        (self.0 >> (CL_VERSION_MINOR_BITS + CL_VERSION_PATCH_BITS)) as u16
    }

    /// The second number.
    pub const fn minor(self) -> u16 {
        (self.0 >> CL_VERSION_PATCH_BITS & CL_VERSION_MINOR_MASK) as u16
    }

    /// The third number.
    pub const fn patch(self) -> u16 {
        (self.0 & CL_VERSION_PATCH_MASK) as u16
    }
}

impl From<Version> for OpenclVersion {
    fn from(version: Version) -> Self {
        Self::new(version.major(), version.minor())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major(), self.minor(), self.patch())
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
