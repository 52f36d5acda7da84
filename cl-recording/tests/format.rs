//! The file format.

use cl_query::prelude::*;
use cl_recording::{Answers, Fault, Handle, ListingFailure, Recorded, Recorder, Recording};

/// Every form of format version 1. Later releases must read this text as it is.
const VERSION_1: &str = include_str!("formats/recording-1.json");
/// What version 2 has added.
const VERSION_2: &str = include_str!("formats/recording-2.json");

fn recorder(recording: &Recording) -> Recorder<'_> {
    let mut recorder = Recorder::new();
    for platform in recording.platforms() {
        let devices = platform
            .devices()
            .map(|devices| devices.iter().map(|device| (device as _, device.as_ptr())).collect());
        recorder.add(platform, platform.as_ptr(), devices);
    }
    recorder
}

fn recorded_again(recording: &Recording) -> Recording {
    recorder(recording).record()
}

#[test]
fn version_1_reads_prints_and_records_as_the_same_text() {
    let recording: Recording = VERSION_1.parse().unwrap();
    let text = VERSION_1.replace("\"version\": 1", "\"version\": 2");
    assert_eq!(recording.to_string(), text);
    // A 32-bit driver cannot claim as much.
    let claim = usize::try_from(1_u64 << 40).unwrap_or(usize::MAX).to_string();
    assert_eq!(recorded_again(&recording).to_string(), text.replace("1099511627776", &claim));
    let device = recording.devices().next().unwrap();
    assert_eq!(
        (device.platform(), device.parent_device_ext()),
        (Ok(recording.platforms()[1].as_ptr()), Ok(Some(device.as_ptr())))
    );
    assert_eq!(
        (device.spirv_extensions().unwrap(), device.max_work_item_sizes().unwrap()),
        (vec!["SPV_a".to_owned()], vec![8, 4])
    );
    assert_eq!(
        format!("\u{FEFF}{}", VERSION_1.replace('\n', "\r\n")).parse(),
        Ok(recording.clone())
    );
    assert_eq!(
        VERSION_1.replace("CL_DEVICE_TYPE", "CL_A_NAME_THAT_IS_GONE").parse(),
        Ok(recording)
    );
}

#[test]
fn version_2_tells_unknown_from_unsupported_and_keeps_faults() {
    let recording: Recording = VERSION_2.parse().unwrap();
    assert_eq!(recording.to_string(), VERSION_2);
    assert_eq!(
        recording.platforms()[0].listing_failure(),
        Some(ListingFailure::Fault(Fault::Hang))
    );
    let device = recording.devices().next().unwrap();
    let keys = [DeviceInfo::Vendor, DeviceInfo::MaxComputeUnits];
    assert_eq!(keys.map(|key| device.answers().is_unknown(key)), [true, false]);
    assert!(!device.name().unwrap_err().is_unsupported());
    let old: Recording = VERSION_1.parse().unwrap();
    assert!(!old.devices().next().unwrap().answers().is_unknown(DeviceInfo::WarpSizeNv));
}

#[test]
fn answers_that_are_put_together_cannot_forge_a_pointer() {
    let mut device = Answers::default();
    assert!(device.insert(DeviceInfo::SpirvExtensions, Recorded::U64(8)).is_err());
    device.insert(DeviceInfo::Platform, Recorded::Handles(vec![Handle::Platform(1)])).unwrap();
    let recording = |device| Recording::from_answers([(Answers::default(), Ok(vec![device]))]);
    assert!(recording(device.clone()).unwrap_err().to_string().contains("names platform 1"));
    let device = device.map_handles(|_| Handle::Device(0, 0));
    assert_eq!(device.get(DeviceInfo::Platform), Some(&Recorded::Handles(vec![Handle::Null])));
}

#[test]
fn a_recorder_replaces_identifiers_and_keeps_their_order_and_equality() {
    let device = |byte| {
        let mut answers = Answers::default();
        answers.insert(DeviceInfo::Uuid, Recorded::Bytes(vec![byte; 16])).unwrap();
        answers
    };
    let real = Recording::from_answers([(Answers::default(), Ok([9, 0, 5, 9].map(device).into()))])
        .unwrap();
    let uuids = |recording: &Recording| -> Vec<_> {
        recording.devices().map(|device| u128::from_be_bytes(device.uuid().unwrap())).collect()
    };
    assert_eq!(uuids(&recorded_again(&real)), [2, 0, 1, 2]);
    let mut keeper = recorder(&real);
    keeper.keep_identifiers();
    assert_eq!(keeper.record(), real);
}

#[test]
fn damage_is_named_and_no_file_can_forge_a_pointer() {
    for (old, new, message) in [
        (
            r#"{"strings":["SPV_a"]}"#,
            r#"{"hex":"4141414141414141"}"#,
            "CL_DEVICE_SPIRV_EXTENSIONS holds pointers",
        ),
        (r#"{"strings":["SPV_a"]}"#, r#"{"handles":[{"platform":1}]}"#, "holds pointers"),
        (r#"{"handles":[{"platform":1}]}"#, r#"{"u64":64}"#, "CL_DEVICE_PLATFORM holds handles"),
        (r#"{"platform":1}"#, r#"{"device":[1,0]}"#, "`handles` of its kind"),
        ("[1,0]", "[1,1]", "it names device 1 of platform 1"),
        ("0x1002", "0x1000", "CL_DEVICE_TYPE is answered twice at line"),
        ("0x1002", "CL_PLATFORM_NAME", "is no key of this kind"),
        ("41ff0000", "41f", "two hexadecimal digits"),
        (":-5", ":0", "status 0"),
        ("\"version\": 1", "\"version\": 3", "format version 3"),
        ("-6", "-6, \"devices_fault\": \"hang\"", "only one of"),
        ("-6", "0", "with the status 0"),
        ("cl-recording", "other", "not a recording"),
        ("devices_status", "\\u001b[2J", "unknown field `\\u{1b}[2J`"),
        ("  ]\n}", "", "EOF while parsing"),
    ] {
        let error = VERSION_1.replacen(old, new, 1).parse::<Recording>().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(Recording::load("/dev/zero").unwrap_err().to_string().contains("limit of 16 MiB"));
}

#[test]
fn whatever_opens_can_be_asked_everything_and_saved_again() {
    let mut random = fastrand::Rng::with_seed(9);
    let mut opened = 0;
    for _ in 0..1500 {
        let mut bytes = VERSION_1.as_bytes().to_vec();
        let index = random.usize(..bytes.len());
        bytes[index] = *random.choice(b"0129ABf\"-").unwrap();
        if let Ok(recording) = String::from_utf8_lossy(&bytes).parse::<Recording>() {
            assert_eq!(recording.to_string().parse().as_ref(), Ok(&recording));
            assert!(recorded_again(&recording).to_string().parse::<Recording>().is_ok());
            opened += 1;
        }
    }
    assert!(opened > 100);
}
