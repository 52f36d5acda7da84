//! Reads one answer from the text that clinfo prints for it.

use std::ffi::CString;

use cl_recording::Recorded;
use cl_runtime::*;

use crate::group::Group;

/// Queries that clinfo makes and Khronos's headers lack: each name, number and C type.
const UNREGISTERED: [(&str, u32, &str); 6] = [
    ("CL_PLATFORM_MAX_KEYS_AMD", 0x403C, "size_t"),
    ("CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT", 0x4032, "cl_uint"),
    ("CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", 0x404D, "cl_uint"),
    ("CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD", 0x404E, "cl_uint"),
    ("CL_DEVICE_NUM_P2P_DEVICES_AMD", 0x4088, "cl_uint"),
    ("CL_DEVICE_CORE_TEMPERATURE_ALTERA", 0x40F3, "cl_uint"),
];

pub(super) struct Query<K> {
    pub key: K,
    c_type: &'static str,
    size: Size,
}

impl<K: Group> Query<K> {
    pub(super) fn named(c_name: &str) -> Option<Self> {
        if let Ok(key) = c_name.parse::<K>() {
            let c_type = key.names().iter().find_map(|name| name.c_type)?;
            return Some(Self { key, c_type, size: K::Typed::size(key) });
        }
        let mut own = UNREGISTERED.into_iter().filter(|(name, ..)| name.starts_with(K::PREFIX));
        let (_, number, c_type) = own.find(|(name, ..)| *name == c_name)?;
        let size = if c_type == "size_t" { size_of::<usize>() } else { size_of::<u32>() };
        Some(Self { key: K::from(number), c_type, size: Size::Exact(size) })
    }
}

/// Reads a C name as a value of the types of answers. No name has two values.
macro_rules! constant {
    ($name:expr; flags: $($flags:ident),*; enums: $($values:ident),*) => {
        None
            $(.or_else(|| $name.parse::<$flags>().ok().map(|flags| u64::from(flags.raw()))))*
            $(.or_else(|| $name.parse::<$values>().ok().and_then(|value| u64::try_from(value.raw()).ok())))*
    };
}

pub(super) fn number(word: &str) -> Option<u64> {
    match word {
        "CL_FALSE" | "false" | "CL_NONE" => Some(0),
        // Later revisions of the extension have dropped it.
        "CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR" => Some(1 << 3),
        "CL_TRUE" | "true" => Some(1),
        // clinfo 3.0.25 leaves out `DEVICE_`, and runs the next names into the third.
        _ if word.starts_with("CL_GLOBAL_FP_") || word.starts_with("CL_LOCAL_FP_") => {
            let (flag, _) = word["CL_".len()..].split_once("_EXT")?;
            number(&format!("CL_DEVICE_{flag}_EXT"))
        }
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
    let message = text.strip_prefix('<')?.strip_suffix('>')?;
    message.rsplit_once(" error ")?.1.parse().ok().filter(|status| *status < 0)
}

/// Whether the driver gave the size of a list or a text, and then refused the value, as NVIDIA's does with an empty
/// list. It knows the query, then. A failure of the first call reads `get number of CL_NAME` or `get CL_NAME size`.
pub(super) fn has_only_a_size<K>(query: &Query<K>, text: &str) -> bool {
    !matches!(query.size, Size::Exact(_))
        && failure(text) == Some(Status::InvalidValue.raw())
        && text.contains(": get CL_")
        && !text.contains(" size : ")
}

/// Whether clinfo has printed a message in place of a value.
pub(super) fn is_message(text: &str) -> bool {
    text.starts_with('<') && text.ends_with('>')
}

pub(super) fn answer<K: Group>(query: &Query<K>, text: &str) -> Option<Recorded> {
    let Query { c_type, size, .. } = *query;
    if is_message(text) {
        return failure(text).map(Recorded::Status);
    }
    // It was shortened, or had bytes that are no text.
    if text.ends_with("...") || text.contains(['…', char::REPLACEMENT_CHARACTER]) {
        return None;
    }
    if c_type != "cl_bool" && c_type != "char[]" && ["CL_TRUE", "CL_FALSE"].contains(&text) {
        return None;
    }
    let narrow = |numbers: Vec<u64>| {
        numbers.into_iter().map(|number| u32::try_from(number).ok()).collect::<Option<Vec<_>>>()
    };
    let bytes = |numbers: Vec<u32>| {
        Recorded::Bytes(numbers.into_iter().flat_map(u32::to_ne_bytes).collect())
    };
    // Flags are joined, and no flag is an empty text.
    let one = || {
        numbers(text).filter(|all| {
            all.len() == 1 || is_flags(c_type) && (text.contains("CL_") || text.is_empty())
        })
    };
    let one = || one().map(|all| all.into_iter().fold(0, |all, flag| all | flag));
    Some(match (c_type, size) {
        ("char[]", _) => Recorded::Text(text.to_owned()),
        ("const char*[]", _) => {
            let is_name = |name: &str| name.starts_with(char::is_alphabetic) && !name.contains(',');
            let name = |name| CString::new(name).ok().filter(|_| is_name(name));
            Recorded::Strings(text.split_whitespace().map(name).collect::<Option<_>>()?)
        }
        ("size_t", _) => Recorded::Sizes(vec![one()?]),
        ("size_t[]" | "cl_device_partition_property[]", _) => Recorded::Sizes(numbers(text)?),
        ("cl_name_version[]" | "cl_name_version_khr[]", _) => {
            Recorded::NameVersions(name_versions(text)?)
        }
        ("cl_device_pci_bus_info_khr", _) => bytes(pci_address(text)?.into()),
        // Type 0, which a CPU has, prints as nothing.
        ("cl_device_topology_amd", Size::Exact(size)) if text.is_empty() => {
            Recorded::Bytes(vec![0; size])
        }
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
            let value = u128::from_str_radix(&digits, 16)
                .ok()
                .filter(|_| digits.len() == 2 * size && size <= 16)?;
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
        && !c_type.ends_with("_mem_type")
        && !c_type.ends_with("_cache_type")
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
pub(super) fn pci_address(text: &str) -> Option<[u32; 4]> {
    let DeviceIdentity::Pci(address) = text.trim_start_matches("PCI-E, ").parse().ok()? else {
        return None;
    };
    Some([address.domain, address.bus & 0xFF, address.device, address.function])
}
