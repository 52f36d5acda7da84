//! One name and one identity for the devices of every vendor.

use std::fmt;
use std::str::FromStr;

use cl_query::{DeviceInfo, DeviceQueries, InfoSource, PciAddress, Printable, QueryError};

use super::names::Words;
use super::vendor::Vendor;
use crate::error::kinds::{Error, Result};

/// What tells one device from an identical one beside it, across processes.
///
/// It prints and parses as `3f0a5c1e-0000-4000-8000-00c04f79efc3` or `0000:3b:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceIdentity {
    /// The device's UUID.
    Uuid([u8; 16]),
    /// The device's PCI address.
    Pci(PciAddress),
}

/// Names and identities, for a device of any binding, live or recorded.
///
/// Each method tries several vendors' queries in turn, and treats one that fails as having no answer.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let name = device.display_name()?;
/// assert_eq!(name, name.trim());
/// if let Some(identity) = device.identity() {
///     assert_eq!(Selector::new().identity(identity).first()?.identity(), Some(identity));
/// }
/// # Ok::<(), Error>(())
/// ```
pub trait Identify: InfoSource<DeviceInfo> {
    /// Returns the device's vendor. The vendor's name is tried before its ID, since PoCL reports Intel's ID for AMD's
    /// processors.
    ///
    /// # Errors
    ///
    /// It fails if the driver answers neither query.
    fn known_vendor(&self) -> Result<Vendor, QueryError> {
        match self.vendor().map(|text| Vendor::from_name(&text)) {
            by_name @ (Ok(Vendor::Other) | Err(_)) => {
                self.vendor_id().map(Vendor::from_id).or(by_name)
            }
            known => known,
        }
    }

    /// Returns a name to show to people, trimmed and without control codes.
    ///
    /// For AMD it is the name of the board instead of the chip, if the driver knows the board. If only the version text
    /// names the model, as on Adreno, the model is appended.
    ///
    /// # Errors
    ///
    /// It fails if the driver reports no name.
    fn display_name(&self) -> Result<String, QueryError> {
        let board = self.board_name_amd().ok().filter(|name| !is_placeholder(name.trim()));
        let mut name = board.map_or_else(|| self.name(), Ok)?.trim().to_owned();
        if let Some(model) = model_in_version(&name, &self.version().unwrap_or_default()) {
            name.extend([" ", model]);
        }
        Ok(Printable(&name).to_string())
    }

    /// Returns the device's PCI address. It tries the Khronos query, then AMD's, and then NVIDIA's.
    fn pci_address(&self) -> Option<PciAddress> {
        let nvidia = || {
            let bus = self.pci_bus_id_nv().ok()?;
            let slot = self.pci_slot_id_nv().ok()?;
            // Where the driver has both queries, its slot equals the device number. A number too high
            // for that can only be a device and a function, packed as PCI packs them.
            let (device, function) = if slot < 32 { (slot, 0) } else { (slot >> 3, slot & 7) };
            Some(PciAddress { domain: self.pci_domain_id_nv().unwrap_or(0), bus, device, function })
        };
        self.pci_bus_info_khr()
            .ok()
            .or_else(|| self.topology_amd().ok()?.pci_address())
            .or_else(nvidia)
            // That is the host bridge's, and PoCL's answer for a CPU.
            .filter(|address| {
                [address.domain, address.bus, address.device, address.function] != [0; 4]
            })
    }

    /// Returns the device's UUID, or its PCI address if it has no UUID. Most CPU drivers have neither.
    ///
    /// A driver may report one address for several devices. A [`Selector`](crate::Selector) then refuses to choose by
    /// it.
    fn identity(&self) -> Option<DeviceIdentity> {
        let uuid = self.uuid().ok().filter(|uuid| *uuid != [0; 16]);
        uuid.map(DeviceIdentity::Uuid).or_else(|| self.pci_address().map(DeviceIdentity::Pci))
    }
}

/// For a board that it does not know, AMD's driver says so, or returns PCI IDs: `687F:C3`, `Device 738c`.
fn is_placeholder(board: &str) -> bool {
    let Words(words) = Words::new(board);
    let names_no_board = |word: &String| {
        let digits = word.trim_start_matches("0x");
        ["device", "rev", "n", "a"].contains(&word.as_str())
            || [2, 4].contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    words.first().is_some_and(|word| word == "unknown") || words.iter().all(names_no_board)
}

/// The `505` of `OpenCL 2.0 Adreno(TM) 505`, for a name that ends in `Adreno(TM)`.
fn model_in_version<'a>(name: &str, version: &'a str) -> Option<&'a str> {
    let family = Words::new(name).0.pop()?;
    let mut words = version.split_whitespace().skip(2);
    let is_family = Words::new(words.next()?).0 == [family];
    let model = words.find(|word| !Words::new(word).0.is_empty())?;
    // With a dot, it is the driver's version.
    let is_model = model.bytes().any(|byte| byte.is_ascii_digit()) && !model.contains('.');
    (is_family && is_model).then_some(model)
}

impl<T: InfoSource<DeviceInfo> + ?Sized> Identify for T {}

impl fmt::Display for DeviceIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uuid(bytes) => {
                let hex = format!("{:032x}", u128::from_be_bytes(*bytes));
                write!(
                    f,
                    "{}-{}-{}-{}-{}",
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..16],
                    &hex[16..20],
                    &hex[20..]
                )
            }
            Self::Pci(address) => address.fmt(f),
        }
    }
}

/// Also reads a UUID without hyphens or after `GPU-`, as `nvidia-smi` has it, and an address without a domain.
impl FromStr for DeviceIdentity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_hex = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| is_hex(digits));
        let uuid = || {
            let digits = text.strip_prefix("GPU-").unwrap_or(text).replace('-', "");
            u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 32 && is_hex(&digits))
        };
        let address = || {
            let (rest, function) = text.rsplit_once('.')?;
            let (rest, device) = rest.rsplit_once(':')?;
            let (domain, bus) = rest.split_once(':').unwrap_or(("0", rest));
            Some(PciAddress {
                domain: number(domain)?,
                bus: number(bus)?,
                device: number(device)?,
                function: number(function)?,
            })
        };
        let identity =
            uuid().map(|uuid| Self::Uuid(uuid.to_be_bytes())).or_else(|| address().map(Self::Pci));
        identity.ok_or_else(|| Error::InvalidSelector {
            reason: format!("`{text}` is neither a UUID nor a PCI address such as 0000:3b:00.0"),
        })
    }
}
