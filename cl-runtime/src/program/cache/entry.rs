//! The format of an entry, which `docs/programs.md` describes.

use std::collections::HashMap;

use twox_hash::XxHash3_128;

use super::fingerprint::Fingerprint;
use crate::object::argument_info::ArgumentInfo;

const MAGIC: &[u8] = b"cl-runtime cache\n";
pub(super) const VERSION: u64 = 1;

pub(super) struct Entry<'a> {
    /// The temporary folder that the logs may name.
    pub root: &'a str,
    /// Each device's log and binary.
    pub devices: Vec<(&'a str, &'a [u8])>,
    pub argument_info: HashMap<String, Vec<ArgumentInfo>>,
}

impl<'a> Entry<'a> {
    pub(super) fn encode(&self, key: Fingerprint) -> Vec<u8> {
        let mut out = Writer(MAGIC.to_vec());
        out.number(VERSION)
            .bytes(key.as_bytes())
            .bytes(self.root.as_bytes())
            .number(self.devices.len() as u64);
        for (log, binary) in &self.devices {
            out.bytes(log.as_bytes()).bytes(binary);
        }
        out.number(self.argument_info.len() as u64);
        for (kernel, arguments) in &self.argument_info {
            out.bytes(kernel.as_bytes()).number(arguments.len() as u64);
            for ArgumentInfo { name, type_name, address, access, qualifiers } in arguments {
                out.bytes(name.as_bytes()).bytes(type_name.as_bytes());
                out.number(address.raw().into())
                    .number(access.raw().into())
                    .number(qualifiers.raw());
            }
        }
        out.0.extend(checksum(&out.0));
        out.0
    }

    /// `None` unless the bytes are a whole entry of this version for this key.
    pub(super) fn decode(bytes: &'a [u8], key: Fingerprint) -> Option<Self> {
        let (body, stored) = bytes.split_last_chunk()?;
        let mut input = Reader(body.strip_prefix(MAGIC)?);
        if input.number()? != VERSION
            || input.bytes()? != key.as_bytes()
            || checksum(body) != *stored
        {
            return None;
        }
        let root = input.text()?;
        let devices = input.list(|input| input.text().zip(input.bytes()))?;
        let argument = |input: &mut Reader<'a>| {
            Some(ArgumentInfo {
                name: input.text()?.to_owned(),
                type_name: input.text()?.to_owned(),
                address: u32::try_from(input.number()?).ok()?.into(),
                access: u32::try_from(input.number()?).ok()?.into(),
                qualifiers: input.number()?.into(),
            })
        };
        let argument_info =
            input.list(|input| Some((input.text()?.to_owned(), input.list(argument)?)))?;
        Some(Self { root, devices, argument_info: argument_info.into_iter().collect() })
    }
}

/// It only has to catch damage. SHA-256 would take longer than some drivers take to load the binary.
pub(super) fn checksum(bytes: &[u8]) -> [u8; 16] {
    XxHash3_128::oneshot(bytes).to_be_bytes()
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) -> &mut Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).0.extend(bytes);
        self
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u64> {
        self.0.split_off(..8)?.try_into().ok().map(u64::from_le_bytes)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.number()?.try_into().ok()?;
        self.0.split_off(..len)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn list<T>(&mut self, element: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| element(self)).collect()
    }
}
