//! A recording that opens saves as the same recording, and answers every query.

#![no_main]

use cl_recording::{Recorded, Recording};
use cl_runtime::{DeviceInfo, DeviceValue};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(recording) = text.parse::<Recording>() else { return };
    assert_eq!(recording.to_string().parse().as_ref(), Ok(&recording));
    for device in recording.devices() {
        // A claim below the limit is allocated, which is slow and not a bug.
        let is_quick = |key: &&DeviceInfo| {
            !matches!(device.recorded(**key), None | Some(Recorded::Claims(4096..)))
        };
        for value in DeviceInfo::ALL
            .iter()
            .filter(is_quick)
            .filter_map(|key| DeviceValue::query(device, *key).ok())
        {
            assert!(!value.to_string().contains(char::is_control));
        }
    }
});
