//! What a driver says of a kernel's argument.

use cl_query::{
    InfoSource, KernelArgAccessQualifier, KernelArgAddressQualifier, KernelArgInfo,
    KernelArgQueries, KernelArgTypeQualifier,
};

use crate::error::kinds::Result;

#[derive(Clone)]
pub(crate) struct ArgumentInfo {
    pub name: String,
    /// Without qualifiers, and with `uint` for `unsigned int`.
    pub type_name: String,
    pub address: KernelArgAddressQualifier,
    pub access: KernelArgAccessQualifier,
    pub qualifiers: KernelArgTypeQualifier,
}

impl ArgumentInfo {
    pub(crate) fn read(argument: &impl InfoSource<KernelArgInfo>) -> Result<Self> {
        Ok(Self {
            type_name: plain_spelling(&argument.type_name()?),
            name: argument.name().unwrap_or_default(),
            address: argument.address_qualifier()?,
            access: argument.access_qualifier()?,
            qualifiers: argument.type_qualifier()?,
        })
    }

    /// PoCL adds a prefix to each name that a built-in function has too, such as `step`.
    pub(crate) fn name_in_source(&self) -> &str {
        self.name.strip_prefix("_cl_").unwrap_or(&self.name)
    }

    pub(crate) fn may_be_named(&self, name: &str) -> bool {
        self.name.is_empty() || self.name == name || self.name_in_source() == name
    }
}

/// Drivers differ in the spaces and qualifiers that they leave in a type's name.
fn plain_spelling(name: &str) -> String {
    const QUALIFIERS: [&str; 11] = [
        "const",
        "volatile",
        "restrict",
        "global",
        "constant",
        "local",
        "private",
        "read_only",
        "write_only",
        "read_write",
        "signed",
    ];
    let spaced = name.replace('*', " * ").replace('[', " [");
    let words = spaced
        .split_whitespace()
        .filter(|word| !QUALIFIERS.contains(&word.trim_start_matches("__")));
    words
        .collect::<Vec<_>>()
        .join(" ")
        .replace(" *", "*")
        .replace(" [", "[")
        .replace("unsigned ", "u")
}
