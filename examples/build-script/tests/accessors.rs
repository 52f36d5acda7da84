//! The generated module, on a recording.

use example_build_script::opencl::{DeviceInfo, DeviceQueries};

#[test]
fn the_vendor_s_query_has_an_accessor_and_newer_keys_have_no_name() {
    let answers = r#"{"answers": {}, "devices": [{"answers": {"0x4F00": {"u32": 900}}}]}"#;
    let text = format!(r#"{{"format": "cl-recording", "version": 1, "platforms": [{answers}]}}"#);
    let recording: cl_recording::Recording = text.parse().unwrap();
    assert_eq!(recording.devices().next().unwrap().core_clock_acme(), Ok(900));
    assert_eq!(DeviceInfo::CoreClockAcme.extension(), Some("cl_acme_core_clock"));
    assert_eq!(DeviceInfo::from(0x1053).c_name(), None);
}
