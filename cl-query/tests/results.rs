//! Every key's type and every decoder.

mod common;

use std::collections::BTreeSet;
use std::fmt::Debug;

use cl_query::*;
use common::{Fake, answering};

/// Feeds arbitrary bytes and sizes to every key of a group, and returns the group's name.
fn exercise<V, K>() -> &'static str
where
    V: InfoValue<Key = K> + Debug + std::fmt::Display,
    K: Enumeration + InfoGroup + InfoKey<Group = K>,
{
    let mut random = fastrand::Rng::with_seed(11);
    for &key in K::ALL {
        let c_type = key.names()[0].c_type.unwrap_or_default();
        let fitting = match V::size(key) {
            Size::Exact(size) | Size::Multiple(size) => size,
            Size::Any => 1,
        };
        let mut has_value = false;
        for round in 0..60 {
            let length =
                if round % 2 == 0 { fitting * random.usize(..4) } else { random.usize(..160) };
            // The contract of `InfoSource` covers what pointers lead to.
            let spread = if c_type.contains("char*") { 0 } else { [0, 1, 255][round % 3] };
            let bytes: Vec<u8> = (0..length).map(|_| random.u8(..=spread)).collect();
            let claim = (round % 7 == 6)
                .then(|| random.usize(..) >> random.u32(..usize::BITS))
                .filter(|claim| !(4096..=MAX_ANSWER_BYTES).contains(claim));
            let object = Fake(|call: &mut Call<'_>| match (call.reply(&bytes), claim) {
                (0, Some(claim)) => call.report_size(claim),
                (status, _) => status,
            });
            match V::query(&object, key) {
                Ok(value) => {
                    assert!(
                        !format!("{value:?}").starts_with("Unknown("),
                        "{key} lacks an accessor"
                    );
                    assert!(!value.to_string().contains(char::is_control), "{value:?}");
                    has_value = true;
                }
                Err(QueryError::Refused { .. }) if K::C_TYPE == KernelSubGroupInfo::C_TYPE => {
                    has_value = true
                }
                Err(error) => assert!(error.to_string().starts_with(&key.to_string()), "{error}"),
            }
        }
        assert!(has_value, "{key} never returned a value");
        assert!(
            V::size(key) != Size::Multiple(1) || ["", "char[]"].contains(&c_type),
            "{key} is bytes, though its type is known"
        );
    }
    K::C_TYPE
}

#[test]
fn every_key_has_an_accessor_that_survives_any_answer() {
    macro_rules! groups {
        ($($value:ident)*) => { [$(exercise::<$value, _>()),*] };
    }
    let mut exercised = BTreeSet::from(groups!(
        AcceleratorValueIntel CommandQueueValue ContextValue DeviceValue EventValue GlContextValue GlTextureValue IcdlValue
        ImageValue ImagePitchValueQcom ImageRequirementsValueExt KernelArgValue KernelValue KernelSubGroupValue
        KernelWorkGroupValue LayerValue MemValue MemValueIntel PipeValue PlatformValue ProfilingValue ProgramBuildValue
        ProgramValue SamplerValue SemaphoreValueKhr
    ));
    #[cfg(feature = "beta")]
    exercised.extend(groups!(CommandBufferValueKhr MutableCommandValueKhr SvmPointerValueKhr));
    #[cfg(not(feature = "beta"))]
    exercised.extend([
        "cl_command_buffer_info_khr",
        "cl_mutable_command_info_khr",
        "cl_svm_pointer_info_khr",
    ]);

    let lock = include_str!("../../codegen/data/published.toml");
    let published = lock
        .split("[groups.\"")
        .filter_map(|group| group.split_once("\"]\nkind = \"query\""))
        .map(|(name, _)| name);
    assert_eq!(exercised, published.collect());
}

fn read<T: FromInfo>(bytes: &[u8]) -> Result<T, DecodeError> {
    T::from_info(Answer::new(bytes))
}

fn words(words: &[i64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

#[test]
fn accessors_have_precise_types() {
    let name_version =
        [&Version::new(1, 2, 3).raw().to_ne_bytes()[..], b"cl_khr_x\0junk", &[0; 51]].concat();
    let device = answering::<DeviceInfo>(&[
        (DeviceInfo::Available.raw(), &2_u32.to_ne_bytes()),
        (DeviceInfo::Uuid.raw(), &[7; 16]),
        (DeviceInfo::Extensions.raw(), b"cl_khr_fp64  cl_khr_icd \0"),
        (DeviceInfo::BuiltInKernels.raw(), b"a; b c;\0"),
        (DeviceInfo::IlVersion.raw(), b"SPIR-V_1.0 SPIR-V_1.2 \0"),
        (DeviceInfo::ExtensionsWithVersion.raw(), &name_version),
        (DeviceInfo::ParentDevice.raw(), &0_usize.to_ne_bytes()),
        (
            DeviceInfo::PartitionProperties.raw(),
            &[0x1086, 0x1087, 0].map(isize::to_ne_bytes).concat(),
        ),
    ]);
    assert_eq!(
        (device.available(), device.uuid_khr(), device.parent_device()),
        (Ok(true), Ok([7_u8; 16]), Ok(None))
    );
    let extensions = device.extensions().unwrap();
    assert!(
        extensions.contains("cl_khr_icd")
            && !extensions.contains("cl_khr_fp")
            && !extensions.contains("")
            && extensions.len() == 2
    );
    assert_eq!(
        [device.built_in_kernels().unwrap(), device.il_version().unwrap()],
        [["a", "b c"], ["SPIR-V_1.0", "SPIR-V_1.2"]]
    );
    assert_eq!(device.extensions_with_version().unwrap()[0].to_string(), "cl_khr_x 1.2.3");
    assert_eq!(
        device.partition_properties().unwrap(),
        [DevicePartitionProperty::Equally, DevicePartitionProperty::ByCounts]
    );
    let _: (Result<usize, _>, Result<u64, _>) =
        (device.max_work_group_size(), device.global_mem_size());
    assert_eq!(
        answering::<ProgramInfo>(&[(0x1169, b"\x03\0\x23\0")]).il().unwrap(),
        b"\x03\0\x23\0"
    );
}

#[test]
fn property_lists_know_which_keys_take_lists() {
    let shown = |list: &[i64]| {
        read::<PropertyList<MemProperty>>(&words(list)).map(|list| list.to_value().to_string())
    };
    assert_eq!(
        shown(&[0x2051, 8, 9, 0, 0x7777, 0, 0]).unwrap(),
        "CL_MEM_DEVICE_HANDLE_LIST_KHR = 8, 9, 0x7777 = 0"
    );
    assert_eq!(shown(&[0x4052, 0, 1, -1]).unwrap(), "0x4052 = 0, 1");
    assert_eq!(
        shown(&[0x7777]),
        Err(DecodeError::Invalid("the property 0x7777 has no value".into()))
    );
}

#[test]
fn the_typed_structs_have_the_sizes_of_the_c_ones() {
    fn same<Typed: FixedSize, C>() {
        assert_eq!(Typed::LAYOUT, Layout::of::<C>(), "{}", std::any::type_name::<C>());
    }
    same::<NameVersion, cl_name_version>();
    same::<ImageFormat, cl_image_format>();
    same::<PciAddress, cl_device_pci_bus_info_khr>();
    same::<TopologyAmd, cl_device_topology_amd>();
    same::<DotProductAcceleration, cl_device_integer_dot_product_acceleration_properties>();
    same::<QueueFamilyIntel, cl_queue_family_properties_intel>();
    same::<Dx9SurfaceInfo, cl_dx9_surface_info_khr>();
    let allocation = read::<KernelAllocationIntel>(
        &[[64, 9].map(usize::to_ne_bytes).concat(), [0x4198, -1].map(i32::to_ne_bytes).concat()]
            .concat(),
    )
    .unwrap();
    assert_eq!(
        (allocation.size, allocation.memory_type, allocation.arg_index),
        (9, UnifiedSharedMemoryTypeIntel::DeviceIntel, -1)
    );
}

#[test]
fn a_key_chosen_at_run_time_gives_a_typed_value_and_an_unknown_one_bytes() {
    let device = answering::<DeviceInfo>(&[
        (0x1000, &6_u64.to_ne_bytes()),
        (0x4F00, &[1, 0xAB]),
        (0x410F, &[1; 16]),
    ]);
    let values =
        [0x1000, 0x4F00, 0x410F].map(|key| DeviceValue::query(&device, key.into()).unwrap());
    assert_eq!(
        values[..2],
        [DeviceValue::Type(DeviceType::CPU | DeviceType::GPU), DeviceValue::Unknown(vec![1, 0xAB])]
    );
    assert_eq!(
        [values[0].to_string(), values[1].to_string()],
        ["CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU", "01ab"]
    );
    assert_eq!(
        DeviceValue::query(&device, 0x4F01.into()).unwrap_err().query().to_string(),
        "cl_device_info 0x4F01"
    );
    #[cfg(feature = "serde")]
    {
        let part = 0x0101_0101;
        let address =
            serde_json::json!({"domain": part, "bus": part, "device": part, "function": part});
        assert_eq!(
            serde_json::json!(values),
            serde_json::json!([["CL_DEVICE_TYPE_CPU", "CL_DEVICE_TYPE_GPU"], "01ab", address])
        );
    }
}

#[test]
fn every_c_name_of_a_device_query_is_a_search_alias() {
    let source = include_str!("../src/generated/device_info.rs");
    let names = DeviceInfo::ALL.iter().flat_map(|key| key.names()).map(|name| name.c_name);
    let missing = Vec::from_iter(
        names
            .chain(["clGetDeviceInfo"])
            .filter(|name| !source.contains(&format!("alias = \"{name}\""))),
    );
    assert!(missing.is_empty(), "{missing:?}");
}
