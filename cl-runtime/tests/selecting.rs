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
    let platforms =
        scripts.iter().map(|(script, name)| (&script.recording().platforms()[0], *name));
    let devices =
        platforms.map(|(platform, name)| (platform, &platform.devices().unwrap()[0], name));
    let selector: Selector = selector.parse().unwrap();
    assert_eq!(selector.to_string().parse::<Selector>().unwrap(), selector);
    assert_eq!(
        selector.choose(devices.clone()).unwrap(),
        selector.choose(devices.clone().rev()).unwrap()
    );
    selector.choose(devices).unwrap()
}

/// A device of a made-up machine, on a platform of this name. `more` holds further answers.
fn device(platform: &str, name: &str, vendor: &str, types: u64, more: &str) -> (String, String) {
    let text = |key: &str, value: &str| format!(r#""CL_DEVICE_{key}": {{"text": "{value}"}}"#);
    let answers = [
        text("NAME", name),
        text("VENDOR", vendor),
        format!(r#""CL_DEVICE_TYPE": {{"u64": {types}}}"#),
        more.to_owned(),
    ];
    (
        platform.to_owned(),
        format!(r#"{{"answers": {{{}}}}}"#, answers.join(",").trim_end_matches(',')),
    )
}

/// The indices of the devices that match, which are offered in both orders.
fn choose(devices: &[(String, String)], selector: &str) -> Result<Vec<usize>> {
    Ok(partition(devices, selector)?.0)
}

fn partition(devices: &[(String, String)], selector: &str) -> Result<(Vec<usize>, Vec<Rejection>)> {
    let platforms = devices.chunk_by(|one, other| one.0 == other.0).map(|own| {
        let devices: Vec<_> = own.iter().map(|(_, device)| device.as_str()).collect();
        format!(
            r#"{{"answers": {{"CL_PLATFORM_NAME": {{"text": "{}"}}}}, "devices": [{}]}}"#,
            own[0].0,
            devices.join(",")
        )
    });
    let platforms = platforms.collect::<Vec<_>>().join(",");
    let recording: Recording =
        format!(r#"{{"format": "cl-recording", "version": 1, "platforms": [{platforms}]}}"#)
            .parse()
            .unwrap();
    let all = recording.platforms().iter().flat_map(|platform| {
        platform.devices().unwrap().iter().map(move |device| (platform, device))
    });
    selector
        .parse::<Selector>()?
        .partition(all.zip(0..).map(|((platform, device), index)| (platform, device, index)))
}

fn at_bus(bus: u8) -> String {
    format!(r#""CL_DEVICE_TOPOLOGY_AMD": {{"hex": "01{}{bus:02x}0000"}}"#, "00".repeat(20))
}

const CPU: u64 = 2;
const GPU: u64 = 4;
const AMD: &str = "Advanced Micro Devices, Inc.";
const INTEL: &str = "Intel(R) Corporation";

#[test]
fn the_first_device_is_the_one_that_a_user_would_want() -> Result<()> {
    let unified = |answer: u32| format!(r#""CL_DEVICE_HOST_UNIFIED_MEMORY": {{"u32": {answer}}}"#);
    let layer = r#""CL_DEVICE_VERSION": {"text": "OpenCL 3.0 D3D12 Implementation"}"#;
    let machine = [
        device("OpenCLOn12", "Microsoft Basic Render Driver", "Microsoft", CPU, layer),
        device("OpenCLOn12", "NVIDIA GeForce GTX 1660", "Microsoft", GPU, layer),
        device("FPGA", "Intel(R) FPGA Emulation Device", INTEL, 8, ""),
        device("CPU", "AMD Ryzen 7 5800H", INTEL, CPU, ""),
        device("Graphics", "Intel(R) Iris(R) Xe Graphics", INTEL, GPU, &unified(1)),
        device("CUDA", "NVIDIA GeForce GTX 1660", "NVIDIA Corporation", GPU, &unified(0)),
    ];
    assert_eq!(choose(&machine, "")?, [5, 4, 1, 3, 0, 2]);
    assert_eq!(choose(&machine, "unique")?, [5, 4, 3, 2]);
    for (selector, expected) in [
        ("amd", &[3][..]),
        ("nvidia|amd", &[5, 1, 3]),
        ("0|2", &[5, 1]),
        ("gpu, !platform=on12|cuda", &[4]),
        ("vendor!=intel, !cpu", &[5, 1]),
        ("iris xe|gtx1660, platform!=cuda", &[4, 1]),
        ("geforce 1660, unique", &[5]),
        ("accelerator|name=5800", &[3, 2]),
    ] {
        assert_eq!(choose(&machine, selector)?, expected, "{selector}");
    }
    Ok(())
}

#[test]
fn the_newer_driver_is_first_and_a_card_can_be_listed_once() -> Result<()> {
    let card = |platform, bus, driver| {
        device(
            platform,
            "gfx1101",
            AMD,
            GPU,
            &format!(r#"{}, "CL_DRIVER_VERSION": {{"text": "{driver}"}}"#, at_bus(bus)),
        )
    };
    let machine = [card("old", 3, "999.10"), card("old", 4, "999.10"), card("new", 4, "3602.0")];
    assert_eq!(
        [choose(&machine, "")?, choose(&machine, "unique")?, choose(&machine, "id=04:00.0")?],
        [vec![2, 0, 1], vec![2, 0], vec![2, 1]]
    );
    Ok(())
}

#[test]
fn a_gpu_is_integrated_if_any_driver_says_so_and_its_whole_memory_is_first() -> Result<()> {
    let view = |platform, bus, driver, is_unified: u32, gib: u64| {
        let more = format!(
            r#"{}, "CL_DRIVER_VERSION": {{"text": "{driver}"}}, "CL_DEVICE_HOST_UNIFIED_MEMORY": {{"u32": {is_unified}}},
            "CL_DEVICE_GLOBAL_MEM_SIZE": {{"u64": {}}}"#,
            at_bus(bus),
            gib << 30
        );
        device(platform, "gfx000", AMD, GPU, &more)
    };
    // The driver with less memory has the higher version, and calls both GPUs discrete.
    let machine = [
        view("Mesa", 1, "26.0", 0, 1),
        view("Mesa", 2, "26.0", 0, 8),
        view("Own", 1, "7.0", 1, 32),
    ];
    assert_eq!([choose(&machine, "")?, choose(&machine, "unique")?], [vec![1, 2, 0], vec![1, 2]]);
    assert_eq!(choose(&machine, "platform=mesa")?, [1, 0]);
    // An address that one driver gives to two devices says nothing about either.
    assert_eq!(choose(&[view("Own", 1, "7.0", 1, 32), view("Own", 1, "7.0", 0, 8)], "")?, [1, 0]);
    Ok(())
}

#[test]
fn a_model_in_the_version_text_is_part_of_the_name() -> Result<()> {
    for (name, version, shown) in [
        ("QUALCOMM Adreno(TM)", "OpenCL 2.0 Adreno(TM) 618", "QUALCOMM Adreno(TM) 618"),
        ("QUALCOMM Adreno (TM)", "OpenCL 2.0 Adreno (TM) 618", "QUALCOMM Adreno (TM) 618"),
        ("QUALCOMM Adreno(TM) 735", "OpenCL 3.0 Adreno(TM) 735", "QUALCOMM Adreno(TM) 735"),
        ("Acme Soft", "OpenCL 3.0 Soft 6.18", "Acme Soft"),
        ("Acme G1", "OpenCL 3.0 Build 618", "Acme G1"),
    ] {
        let version = format!(r#""CL_DEVICE_VERSION": {{"text": "{version}"}}"#);
        let machine = [device("Acme", name, "Acme", GPU, &version)];
        assert_eq!(partition(&machine, "cpu")?.1[0].device, shown);
        assert_eq!(choose(&machine, "name=618")?.len(), usize::from(shown.ends_with("618")));
    }
    Ok(())
}

#[test]
fn each_device_that_is_left_out_has_the_term_that_it_fails()
-> Result<(), Box<dyn std::error::Error>> {
    let card = |platform, bus| device(platform, "gfx000", AMD, GPU, &at_bus(bus));
    let machine = [card("A", 1), card("B", 1), device("C", "Soft", INTEL, CPU, "")];
    let terms = |selector| -> Result<Vec<_>> {
        Ok(partition(&machine, selector)?.1.into_iter().map(|rejection| rejection.term).collect())
    };
    assert_eq!(terms("gpu, unique, 1")?, ["index=1", "unique", "type=gpu"]);
    assert_eq!(terms("!amd, memory>=8G")?, ["!amd", "!amd", "memory>=8GiB"]);
    Ok(Script::shipped("nvidia-h100")?.run(|| {
        let error = "gpu, amd".parse::<Selector>().unwrap().first().unwrap_err().to_string();
        assert!(
            error.ends_with("`type=gpu,amd`\n  NVIDIA H100 80GB HBM3 on NVIDIA CUDA fails `amd`"),
            "{error}"
        );
    })?)
}

#[test]
fn cards_with_one_address_stay_apart_and_no_identity_picks_one() -> Result<()> {
    let machine = [(); 4].map(|()| device("ROCm", "gfx90a", AMD, GPU, &at_bus(7)));
    assert_eq!(choose(&machine, "unique")?, [0, 1, 2, 3]);
    assert!(
        choose(&machine, "id=07:00.0")
            .unwrap_err()
            .to_string()
            .contains("reports 4 devices with the identity 0000:07:00.0")
    );
    assert_eq!(choose(&machine, "id=07:00.0, 2")?, [2]);
    assert_eq!(
        Script::shipped("pocl-7.1").unwrap().recording().devices().next().unwrap().identity(),
        None
    );
    Ok(())
}

#[test]
fn names_match_as_people_type_them() -> Result<()> {
    let machine = [device("Snapdragon(TM)", "QUALCOMM Adreno(TM) 740", "QUALCOMM", GPU, "")];
    for (selector, count) in [
        ("adreno 740", 1),
        ("Adreno740", 1),
        ("adreno(tm) 740", 1),
        ("snapdragon", 1),
        ("adreno 640", 0),
        ("arm", 0),
    ] {
        assert_eq!(choose(&machine, selector)?.len(), count, "{selector}");
    }
    for board in [
        "Unknown AMD GPU",
        "73BF:C1",
        " ",
        "Device 15d8",
        "0x15D8",
        "Device [1002:15d8] (rev c2)",
        "N/A",
    ] {
        let recording = recording(&format!(
            r#""CL_DEVICE_NAME": {{"text": "gfx902"}}, "CL_DEVICE_BOARD_NAME_AMD": {{"text": "{board}"}}"#
        ));
        assert_eq!(recording.devices().next().unwrap().display_name()?, "gfx902");
    }
    let vendors = [
        Vendor::from_name("Vivante Corporation"),
        Vendor::from_id(0x14E4),
        Vendor::from_name("Xilinx"),
        Vendor::from_id(0x10004),
    ];
    assert_eq!(vendors, [Vendor::Vivante, Vendor::Broadcom, Vendor::Xilinx, Vendor::Codeplay]);
    Ok(())
}

#[test]
fn each_term_chooses_and_the_order_is_fixed() {
    assert_eq!(
        matches(""),
        ["nvidia-h100", "pocl-7.1", "pocl-3.1", "intel-cpu", "rusticl", "clover", "oclgrind"]
    );
    assert_eq!(
        [matches("pocl"), matches("rusticl"), matches("cpu,unique")],
        [&["pocl-7.1", "pocl-3.1"][..], &["rusticl"], &["pocl-7.1", "oclgrind"]]
    );
    assert_eq!(matches("version>=3").len(), 5);
    assert_eq!(matches("gpu, 1"), ["oclgrind"]);
    assert_eq!(matches("type=accelerator|custom"), ["oclgrind"]);
    assert_eq!(matches("Intel"), ["intel-cpu"]);
    assert_eq!(matches("name=LLVMpipe, version>=1.2"), ["rusticl"]);
    assert_eq!(matches("version>=3.1"), ["intel-cpu"]);
    for selector in [
        "H100",
        "vendor=nvidia",
        "memory>=64GiB",
        "memory>=64G",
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
    let platform = &recording.platforms()[0];
    assert_eq!(Selector::new().name("gfx11").choose([(platform, device, 7)]).unwrap(), [7]);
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
        "!0",
        "0|gpu",
        "gpu|",
        "a|!b",
        "vendor=acme",
    ] {
        let error = format!("gpu,{term}").parse::<Selector>().unwrap_err().to_string();
        assert!(error.contains(&format!("`{term}`")), "{error}");
    }
    assert!("vendor=acme".parse::<Selector>().unwrap_err().to_string().contains("NVIDIA"));
    for (selector, hint) in
        [("0,1", "write `0|1`"), ("memory>=8", "`8GiB`"), ("4090", "`name=4090`")]
    {
        assert!(selector.parse::<Selector>().unwrap_err().to_string().contains(hint), "{selector}");
    }
    assert!("id=+0:+0.0".parse::<Selector>().is_err());
}

#[test]
fn whatever_parses_prints_as_the_same_selector() {
    assert_eq!("0X4".parse::<Selector>().unwrap(), "gpu".parse().unwrap());
    let pieces = [
        "gpu", "type", "name", "memory", "version", "id", "=", ">=", ",", "|", "1", ".", ":",
        "0x4", "GiB", "É", " ", "!", "unique", "amd", "platform",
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
