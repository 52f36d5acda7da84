//! The enums as users meet them. `codegen/tests/values.rs` holds every value against a C compiler.

use cl_enums::*;

#[test]
fn the_fixed_names_have_their_values() {
    use ProfilingInfo::*;
    use ProgramInfo::*;
    let program = [
        ReferenceCount,
        Context,
        NumDevices,
        Devices,
        Source,
        BinarySizes,
        Binaries,
        NumKernels,
        KernelNames,
    ];
    assert_eq!(program.map(cl_program_info::from).to_vec(), (0x1160..=0x1168).collect::<Vec<_>>());
    assert_eq!(
        [Queued, Submit, Start, End, Complete].each_ref().map(cl_profiling_info::from),
        [0x1280, 0x1281, 0x1282, 0x1283, 0x1284]
    );
}

#[test]
fn an_alias_is_a_pattern_parses_and_prints_as_the_oldest_core_name() {
    assert!(matches!(DeviceInfo::from(0x106A), DeviceInfo::UuidKhr));
    for (alias, printed) in [
        ("CL_DEVICE_UUID_KHR", "CL_DEVICE_UUID"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZES", "CL_DEVICE_MAX_WORK_ITEM_SIZES"),
        ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "CL_DEVICE_QUEUE_PROPERTIES"),
        ("0x4F00", "0x4F00"),
    ] {
        assert_eq!(alias.parse::<DeviceInfo>().unwrap().to_string(), printed);
    }
    assert_ne!(DeviceInfo::ParentDevice, DeviceInfo::ParentDeviceExt);
    assert_eq!(Status::InvalidDx9DeviceIntel, Status::InvalidDx9MediaAdapterKhr);
    for text in ["CL_PLATFORM_NAME", "", "-1", "0x100000000"] {
        assert!(text.parse::<DeviceInfo>().is_err(), "{text}");
    }
}

#[test]
fn keys_tell_their_version_extension_and_type() {
    let facts = |key: DeviceInfo| (key.since(), key.deprecated(), key.extension(), key.c_type());
    let version = |major, minor| Some(OpenclVersion::new(major, minor));
    assert_eq!(
        facts(DeviceInfo::OpenclCVersion),
        (version(1, 1), version(3, 0), None, Some("char[]"))
    );
    assert_eq!(
        facts(DeviceInfo::Uuid),
        (version(3, 1), None, Some("cl_khr_device_uuid"), Some("cl_uchar[16]"))
    );
    assert_eq!(
        facts(DeviceInfo::PciBusIdNv),
        (None, None, Some("cl_nv_device_attribute_query"), Some("cl_uint"))
    );
    assert_eq!(facts(DeviceInfo::from(7)), (None, None, None, None));
    assert_eq!(
        (ImageInfo::RowPitch.c_type(), ImagePitchInfoQcom::RowPitch.c_type()),
        (Some("size_t"), Some("cl_uint"))
    );
}

#[test]
fn debug_gives_the_variant() {
    let values = (DeviceInfo::UuidKhr, DeviceInfo::FeatureCapabilitiesIntel, Status::from(-9999));
    assert_eq!(format!("{values:?}"), "(Uuid, FeatureCapabilitiesIntel, Unknown(-9999))");
}

#[test]
fn order_follows_the_raw_value() {
    assert!(DeviceInfo::from(1) < DeviceInfo::Type && DeviceInfo::Type < DeviceInfo::from(0x4F00));
    assert!(Status::InvalidValue < Status::Success);
}

#[test]
fn flags_keep_unknown_bits_and_parse_what_they_print() {
    let flags = DeviceType::GPU | DeviceType::CPU | DeviceType::from(1 << 40);
    assert_eq!(flags.to_string(), "CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | 0x10000000000");
    assert_eq!(
        ((flags - DeviceType::CPU).raw(), flags & DeviceType::GPU),
        (1 << 40 | 4, DeviceType::GPU)
    );
    assert_eq!(
        (DeviceType::ALL.to_string().as_str(), MemFlags::PROTECTED_ALLOC_ARM.raw()),
        ("CL_DEVICE_TYPE_ALL", 1 << 36)
    );
    assert_eq!(KernelArgTypeQualifier::empty().to_string(), "CL_KERNEL_ARG_TYPE_NONE");
    assert_eq!(flags.to_string().parse(), Ok(flags));
}

#[test]
fn a_status_is_an_error() {
    let error: Box<dyn std::error::Error> = Status::from(-11).into_result().unwrap_err().into();
    assert_eq!(
        (error.to_string().as_str(), Status::from(0).into_result()),
        ("CL_BUILD_PROGRAM_FAILURE", Ok(()))
    );
}

#[test]
fn versions_parse_in_a_driver_s_form_and_as_they_print() {
    for text in ["1.2", "OpenCL 1.2", "OpenCL 1.2 CUDA 4.2.1", "OpenCL C 1.2 ", " OpenCL  1.2\t"] {
        assert_eq!(text.parse(), Ok(OpenclVersion::new(1, 2)), "{text}");
    }
    for text in ["", "1", "1.2.3", "+1.2", "OpenCL", "OpenCL 1.x", "OpenGL 1.2", "OpenCL 70000.0"] {
        assert!(text.parse::<OpenclVersion>().is_err(), "{text}");
    }
    assert!(
        OpenclVersion::new(1, 10) > OpenclVersion::new(1, 2)
            && OpenclVersion::from_driver_text("1.2").is_none()
    );
}

#[test]
#[cfg(feature = "num-traits")]
fn from_primitive_gives_named_values_only() {
    use num_traits::FromPrimitive;
    assert_eq!(
        (DeviceInfo::from_u32(0x1000), Status::from_i64(-30)),
        (Some(DeviceInfo::Type), Some(Status::InvalidValue))
    );
    assert_eq!(
        [DeviceInfo::from_u32(7), DeviceInfo::from_i32(-1), DeviceInfo::from_u64(1 << 32 | 0x1000)],
        [None; 3]
    );
}

#[test]
#[cfg(feature = "serde")]
fn serde_stores_names_and_keeps_unknown_values() {
    let values =
        (DeviceInfo::Name, Status::from(-9999), DeviceType::from(0x104), OpenclVersion::new(3, 0));
    let json = serde_json::to_string(&values).unwrap();
    assert_eq!(json, r#"["CL_DEVICE_NAME","-9999","CL_DEVICE_TYPE_GPU | 0x100","3.0"]"#);
    assert_eq!(serde_json::from_str(&json).ok(), Some(values));
}

#[test]
#[cfg(feature = "cl-sys")]
fn structs_convert_to_and_from_cl_sys() {
    let ours = cl_image_format { image_channel_order: 1, image_channel_data_type: 2 };
    let theirs = cl_sys::cl_image_format::from(ours);
    assert_eq!((theirs.image_channel_data_type, cl_image_format::from(theirs)), (2, ours));
}

#[test]
fn flags_do_what_users_of_bitflags_expect() {
    use cl_enums::MapFlags;
    const BITS: u64 = MapFlags::WRITE.bits();
    let mut flags = MapFlags::READ | MapFlags::from(0x100);
    assert_eq!(((!flags).raw(), BITS), (!0x101, 2));
    assert_eq!(flags & !MapFlags::READ, MapFlags::from(0x100));
    flags ^= MapFlags::READ ^ MapFlags::WRITE;
    assert_eq!(Vec::from_iter(flags), [MapFlags::WRITE, MapFlags::from(0x100)]);
    flags.extend([MapFlags::READ]);
    assert_eq!(flags.into_iter().collect::<MapFlags>(), flags);
    assert_eq!(format!("{flags:#x} {flags:X} {flags:o} {flags:#b}"), "0x103 103 403 0b100000011");
}
