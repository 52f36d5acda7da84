//! Device vendors.

use std::fmt;
use std::str::FromStr;

use crate::error::kinds::{Error, Result};

/// A device's vendor. For a CPU, drivers name either its manufacturer or themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Vendor {
    /// AMD, and ATI before it.
    Amd,
    /// Apple.
    Apple,
    /// Arm.
    Arm,
    /// Imagination Technologies.
    Imagination,
    /// Intel.
    Intel,
    /// Mesa's software devices.
    Mesa,
    /// Microsoft.
    Microsoft,
    /// NVIDIA.
    Nvidia,
    /// PoCL, where it does not name the processor's manufacturer.
    Pocl,
    /// Qualcomm.
    Qualcomm,
    /// Any other.
    Other,
    /// Broadcom.
    Broadcom,
    /// Codeplay.
    Codeplay,
    /// Kazan, a software renderer.
    Kazan,
    /// Mobileye.
    Mobileye,
    /// Samsung.
    Samsung,
    /// Vivante, and VeriSilicon, which has bought it.
    Vivante,
    /// Xilinx.
    Xilinx,
}

/// Each vendor's name, its PCI or Khronos IDs, and other words that drivers call it by.
const KNOWN: [(Vendor, &str, &[u32], &[&str]); 17] = [
    (Vendor::Amd, "AMD", &[0x1002, 0x1022], &["advanced", "ati", "authenticamd"]),
    (Vendor::Apple, "Apple", &[0x106B], &[]),
    (Vendor::Arm, "Arm", &[0x13B5], &[]),
    (Vendor::Imagination, "Imagination", &[0x1010], &["img"]),
    (Vendor::Intel, "Intel", &[0x8086], &["genuineintel"]),
    (Vendor::Mesa, "Mesa", &[0x10005], &[]),
    (Vendor::Microsoft, "Microsoft", &[0x1414], &[]),
    (Vendor::Nvidia, "NVIDIA", &[0x10DE], &[]),
    (Vendor::Pocl, "PoCL", &[0x10006], &[]),
    (Vendor::Qualcomm, "Qualcomm", &[0x5143], &["qcom"]),
    (Vendor::Broadcom, "Broadcom", &[0x14E4], &[]),
    (Vendor::Codeplay, "Codeplay", &[0x10004], &[]),
    (Vendor::Kazan, "Kazan", &[0x10003], &[]),
    (Vendor::Mobileye, "Mobileye", &[0x10007], &[]),
    (Vendor::Samsung, "Samsung", &[0x144D], &[]),
    (Vendor::Vivante, "Vivante", &[0x10001, 0x10002, 0x56_4956], &["verisilicon"]),
    (Vendor::Xilinx, "Xilinx", &[0x10EE], &[]),
];

impl Vendor {
    /// Returns the vendor that has this `CL_DEVICE_VENDOR_ID`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use cl_runtime::Vendor;
    /// assert_eq!(Vendor::from_id(0x10DE), Vendor::Nvidia);
    /// ```
    pub fn from_id(id: u32) -> Self {
        KNOWN.iter().find(|known| known.2.contains(&id)).map_or(Self::Other, |known| known.0)
    }

    /// Returns the vendor whose `CL_DEVICE_VENDOR` is this text. The first word decides.
    ///
    /// # Examples
    ///
    /// ```
    /// # use cl_runtime::Vendor;
    /// assert_eq!(Vendor::from_name("Advanced Micro Devices, Inc."), Vendor::Amd);
    /// ```
    pub fn from_name(text: &str) -> Self {
        let word = text
            .trim()
            .split(|character: char| !character.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default();
        let is_word = |name: &&str| name.eq_ignore_ascii_case(word);
        KNOWN
            .iter()
            .find(|known| is_word(&known.1) || known.3.iter().any(is_word))
            .map_or(Self::Other, |known| known.0)
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(KNOWN.iter().find(|known| known.0 == *self).map_or("other", |known| known.1))
    }
}

/// Reads what `Display` writes, in any case.
impl FromStr for Vendor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut vendors = KNOWN.iter().map(|known| known.0).chain([Self::Other]);
        vendors.find(|vendor| vendor.to_string().eq_ignore_ascii_case(text)).ok_or_else(|| {
            Error::InvalidSelector {
                reason: format!(
                    "`{text}` is no vendor; the vendors are {} and other",
                    KNOWN.map(|known| known.1).join(", ")
                ),
            }
        })
    }
}
