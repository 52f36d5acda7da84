//! Choosing among devices, on recordings of real ones.

use cl_mock::{Recording, Script};
use cl_runtime::prelude::*;
use cl_runtime::*;

fn recording(answers: &str) -> Recording {
    let devices = format!(r#"[{{ "answers": {{ {answers} }} }}]"#);
    format!(r#"{{ "format": "cl-recording", "version": 1, "platforms": [{{ "answers": {{}}, "devices": {devices} }}] }}"#).parse().unwrap()
}

/// The names of the shipped recordings that match, offered in both orders.
fn matches(selector: &str) -> Vec<&'static str> {
    let scripts: Vec<_> =
        Script::shipped_names().map(|name| (Script::shipped(name).unwrap(), name)).collect();
    let devices =
        scripts.iter().map(|(script, name)| (script.recording().devices().next().unwrap(), *name));
    let selector: Selector = selector.parse().unwrap();
    assert_eq!(selector.to_string().parse::<Selector>().unwrap(), selector);
    assert_eq!(selector.filter_with(devices.clone()), selector.filter_with(devices.clone().rev()));
    selector.filter_with(devices)
}

#[test]
fn each_term_chooses_and_the_order_is_fixed() {
    assert_eq!(matches("")[..2], ["nvidia-h100", "oclgrind"]);
    assert_eq!(matches("gpu, 1"), ["oclgrind"]);
    assert_eq!(matches("type=accelerator|custom"), ["oclgrind"]);
    assert_eq!(matches("Intel"), ["intel-cpu"]);
    assert_eq!(matches("name=LLVMpipe, version>=1.2"), ["rusticl"]);
    assert_eq!(matches("version>=3.1"), ["intel-cpu"]);
    for selector in [
        "H100",
        "vendor=nvidia",
        "memory>=64GiB",
        "memory >= 0.06 TB",
        "extension=cl_nv_pragma_unroll",
    ] {
        assert_eq!(matches(selector), ["nvidia-h100"], "{selector}");
    }
    assert_eq!(matches("extension=cl_nv_pragma"), [""; 0]);
}

#[test]
fn a_device_is_found_by_its_uuid_and_by_its_address() {
    let script = Script::shipped("nvidia-h100").unwrap();
    let device = script.recording().devices().next().unwrap();
    let identity = device.identity().unwrap();
    assert_eq!(identity.to_string(), "00000000-0000-0000-0000-000000000001");
    assert_eq!(matches(&format!("gpu,id=GPU-{identity}")), ["nvidia-h100"]);
    assert_eq!(matches(&device.pci_address().unwrap().to_string()), ["nvidia-h100"]);
}

#[test]
fn amd_devices_go_by_their_board_and_topology() {
    let recording = recording(
        r#""CL_DEVICE_NAME": {"text": "gfx1100"}, "CL_DEVICE_BOARD_NAME_AMD": {"text": " Radeon RX "},
           "CL_DEVICE_VENDOR": {"text": "Advanced Micro Devices, Inc."}, "CL_DEVICE_UUID": {"hex": "00000000000000000000000000000000"},
           "CL_DEVICE_TOPOLOGY_AMD": {"hex": "010000000000000000000000000000000000000000c30201"}"#,
    );
    let device = recording.devices().next().unwrap();
    assert_eq!(
        (device.display_name().unwrap().as_str(), device.known_vendor()),
        ("Radeon RX", Ok(Vendor::Amd))
    );
    assert_eq!(device.identity(), "c3:02.1".parse().ok());
    assert_eq!(Selector::new().name("gfx11").filter([device]).len(), 1);
    assert_eq!(Vendor::from_name("Some Corporation"), Vendor::Other);
}

#[test]
fn a_wrong_term_is_named() {
    for term in [
        "type=dsp",
        "memory>=lots",
        "memory>=99999999TiB",
        "version=1.2",
        "version>1.2",
        "colour=red",
        "name=",
        "index=-1",
    ] {
        let error = format!("gpu,{term}").parse::<Selector>().unwrap_err().to_string();
        assert!(error.contains(&format!("`{term}`")), "{error}");
    }
    assert!("vendor=acme".parse::<Selector>().unwrap_err().to_string().contains("NVIDIA"));
    assert!("id=+0:+0.0".parse::<Selector>().is_err());
}

#[test]
fn whatever_parses_prints_as_the_same_selector() {
    let pieces = [
        "gpu", "type", "name", "memory", "version", "id", "=", ">=", ",", "|", "1", ".", ":",
        "0x4", "GiB", "É", " ",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let text: String =
            (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(selector) = text.parse::<Selector>() {
            assert_eq!(selector.to_string().parse::<Selector>().ok(), Some(selector), "{text}");
        }
    }
}
