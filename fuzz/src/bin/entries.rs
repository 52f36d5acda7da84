//! A cache entry with a correct checksum is refused, or saves as the same entry.

#![no_main]

#[path = "../../../cl-runtime/src/program/cache/entry.rs"]
mod entry;

use crate::entry::Entry;
use crate::fingerprint::Fingerprint;

/// The library's own types have no public constructors.
mod object {
    pub(crate) mod argument_info {
        pub(crate) struct ArgumentInfo {
            pub name: String,
            pub type_name: String,
            pub address: cl_runtime::KernelArgAddressQualifier,
            pub access: cl_runtime::KernelArgAccessQualifier,
            pub qualifiers: cl_runtime::KernelArgTypeQualifier,
        }
    }
}

mod fingerprint {
    pub(crate) struct Fingerprint;

    impl Fingerprint {
        pub(crate) fn as_bytes(&self) -> &[u8] {
            &[]
        }
    }
}

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    let version = entry::VERSION.to_le_bytes();
    let mut bytes = [b"cl-runtime cache\n", &version[..], &[0; 8], fields].concat();
    bytes.extend(entry::checksum(&bytes));
    let Some(saved) = Entry::decode(&bytes, Fingerprint).map(|entry| entry.encode(Fingerprint))
    else {
        // Zeros are an empty entry, so the heading above is still the right one.
        return assert!(!fields.starts_with(&[0; 24]));
    };
    assert_eq!(Entry::decode(&saved, Fingerprint).unwrap().encode(Fingerprint), saved);
});
