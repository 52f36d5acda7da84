//! Reads one answer from the text that clinfo prints for it.

use cl_recording::Recorded;
use cl_runtime::*;

use crate::group::Group;

/// Reads a C name as a value of the types of answers. No name has two values.
macro_rules! constant {
    ($name:expr; flags: $($flags:ident),*; enums: $($values:ident),*) => {
        None
            $(.or_else(|| $name.parse::<$flags>().ok().map(|flags| u64::from(flags.raw()))))*
            $(.or_else(|| $name.parse::<$values>().ok().and_then(|value| u64::try_from(value.raw()).ok())))*
    };
}

fn number(word: &str) -> Option<u64> {
    match word {
        "CL_FALSE" | "false" | "CL_NONE" => Some(0),
        // Later revisions of the extension have dropped it.
        "CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR" => Some(1 << 3),
        "CL_TRUE" | "true" => Some(1),
        _ if word.starts_with("0x") => u64::from_str_radix(&word[2..], 16).ok(),
        _ if !word.starts_with("CL_") => word.parse().ok(),
        _ => constant!(word;
            flags: CommandQueueProperties, DeviceAffinityDomain, DeviceAtomicCapabilities, DeviceCommandBufferCapabilitiesKhr,
                DeviceControlledTerminationCapabilitiesArm, DeviceDeviceEnqueueCapabilities, DeviceExecCapabilities,
                DeviceFeatureCapabilitiesIntel, DeviceFpAtomicCapabilitiesExt, DeviceFpConfig, DeviceIntegerDotProductCapabilities,
                DeviceKernelClockCapabilitiesKhr, DeviceSchedulingControlsCapabilitiesArm, DeviceSvmCapabilities,
                DeviceSvmCapabilitiesArm, DeviceTerminateCapabilityKhr, DeviceType, DeviceUnifiedSharedMemoryCapabilitiesIntel,
                MutableDispatchFieldsKhr, PlatformCommandBufferCapabilitiesKhr;
            enums: AffinityDomainExt, DeviceLocalMemType, DeviceMemCacheType, DevicePartitionProperty, DevicePartitionPropertyExt,
                ExternalMemoryHandleTypeKhr, ExternalSemaphoreHandleTypeKhr, SemaphoreTypeKhr
        ),
    }
}

fn numbers(text: &str) -> Option<Vec<u64>> {
    let words = text.split([' ', '|', ',']).filter(|word| !word.is_empty());
    // Older versions print sizes as `1024x1024x64`.
    words
        .flat_map(|word| {
            word.split(move |letter| {
                letter == 'x' && word.starts_with(|first| ('1'..='9').contains(&first))
            })
        })
        .map(number)
        .collect()
}

/// Reads the status from `<printDeviceInfo:56: get CL_DEVICE_NAME : error -30>`.
pub(super) fn failure(text: &str) -> Option<i32> {
    let message = text.trim().strip_prefix('<')?.strip_suffix('>')?;
    message.rsplit_once(": error ")?.1.parse().ok().filter(|status| *status < 0)
}

pub(super) fn answer<K: Group>(key: K, text: &str) -> Option<Recorded> {
    if text.trim().starts_with('<') && text.trim().ends_with('>') {
        return failure(text).map(Recorded::Status);
    }
    let c_type = key.names().iter().find_map(|name| name.c_type)?;
    let narrow = |numbers: Vec<u64>| {
        numbers.into_iter().map(|number| u32::try_from(number).ok()).collect::<Option<Vec<_>>>()
    };
    let bytes = |numbers: Vec<u32>| {
        Recorded::Bytes(numbers.into_iter().flat_map(u32::to_ne_bytes).collect())
    };
    // Flags are joined, and no flag is an empty text.
    let one = || {
        numbers(text).filter(|all| {
            all.len() == 1 || text.contains("CL_") || text.trim().is_empty() && is_flags(c_type)
        })
    };
    let one = || one().map(|all| all.into_iter().fold(0, |all, flag| all | flag));
    Some(match (c_type, K::Typed::size(key)) {
        ("char[]", _) => Recorded::Text(text.to_owned()),
        ("size_t", _) => Recorded::Sizes(vec![one()?]),
        ("size_t[]" | "cl_device_partition_property[]", _) => Recorded::Sizes(numbers(text)?),
        ("cl_name_version[]" | "cl_name_version_khr[]", _) => {
            Recorded::NameVersions(name_versions(text)?)
        }
        ("cl_device_pci_bus_info_khr", _) => bytes(pci_address(text)?.into()),
        ("cl_device_topology_amd", _) => {
            let [_, bus, device, function] = pci_address(text)?;
            Recorded::Bytes(
                [
                    &1_u32.to_ne_bytes()[..],
                    &[0; 17],
                    &[bus, device, function].map(|number| number as u8),
                ]
                .concat(),
            )
        }
        (_, Size::Exact(size)) if c_type.starts_with("cl_uchar[") => {
            let digits = text.trim().replace('-', "");
            let value =
                u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 2 * size)?;
            Recorded::Bytes(value.to_be_bytes()[16 - size..].to_vec())
        }
        _ if c_type.contains('*') || c_type.contains("_id") => return None,
        (_, Size::Exact(4)) => Recorded::U32(one()?.try_into().ok()?),
        (_, Size::Exact(8)) => Recorded::U64(one()?),
        (_, Size::Multiple(4)) => bytes(narrow(numbers(text)?)?),
        (_, Size::Multiple(8)) => {
            Recorded::Bytes(numbers(text)?.into_iter().flat_map(u64::to_ne_bytes).collect())
        }
        _ => return None,
    })
}

fn is_flags(c_type: &str) -> bool {
    !["cl_bool", "cl_uint", "cl_ulong", "size_t"].contains(&c_type)
        && !c_type.starts_with("cl_version")
}

/// Reads `OpenCL C:0x400000 OpenCL C:0x401000`.
fn name_versions(mut text: &str) -> Option<Vec<(String, u32)>> {
    let mut entries = Vec::new();
    while !text.trim().is_empty() {
        let (name, rest) = text.split_once(':')?;
        let (version, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let name = Some(name.trim()).filter(|name| name.len() < CL_NAME_VERSION_MAX_NAME_SIZE)?;
        entries.push((name.to_owned(), number(version)?.try_into().ok()?));
        text = rest;
    }
    Some(entries)
}

/// Reads `PCI-E, 0000:3b:00.0`. clinfo prints a bus above 0x7F as a negative number.
fn pci_address(text: &str) -> Option<[u32; 4]> {
    let DeviceIdentity::Pci(address) = text.trim().strip_prefix("PCI-E, ")?.parse().ok()? else {
        return None;
    };
    Some([address.domain, address.bus & 0xFF, address.device, address.function])
}
