//! The headers' macros for `cl_version`, which has 10, 10 and 12 bits.

#![allow(non_snake_case)]

/// Packs a `cl_version`.
#[inline]
pub const fn CL_MAKE_VERSION(major: u32, minor: u32, patch: u32) -> u32 {
    (major & 0x3FF) << 22 | (minor & 0x3FF) << 12 | patch & 0xFFF
}

/// The first number of a `cl_version`.
#[inline]
pub const fn CL_VERSION_MAJOR(version: u32) -> u32 {
    version >> 22
}

/// The second number of a `cl_version`.
#[inline]
pub const fn CL_VERSION_MINOR(version: u32) -> u32 {
    version >> 12 & 0x3FF
}

/// The third number of a `cl_version`.
#[inline]
pub const fn CL_VERSION_PATCH(version: u32) -> u32 {
    version & 0xFFF
}
