//! `cl-info import` on the outputs of made-up machines, as people paste them.

mod common;

use cl_mock::{Recording, Script};
use cl_runtime::prelude::*;
use cl_runtime::{Buffer, Context, MemFlags, Queue, Selector};
use common::{Printed, cl_info, finish, has_line, on_recording, with_input};
use serde_json::{Value, json};

const PLAIN: &str = include_str!("outputs/plain.txt");
const OLD: &str = include_str!("outputs/old.txt");
const AMD: &str = include_str!("outputs/amd.txt");
const RAW: &str = include_str!("outputs/raw.txt");
const JSON: &str = include_str!("outputs/json.txt");

fn import(text: impl AsRef<[u8]>) -> Printed {
    with_input(&["import"], text)
}

/// The recording of an output that imports without a warning.
fn whole(text: &str) -> String {
    let Printed { out, err, is_success } = import(text);
    assert!(is_success && err.is_empty(), "{err}");
    out
}

fn report(recording: &str) -> Value {
    serde_json::from_str(&on_recording(recording, &["--json"]).out).unwrap()
}

/// `expected` has names without `CL_DEVICE_`, and `null` for a query without a value.
#[track_caller]
fn assert_device(report: &Value, [platform, device]: [usize; 2], expected: Value) {
    let info = &report["platforms"][platform]["devices"][device]["info"];
    assert!(info.is_object(), "{report:#}");
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&info[format!("CL_DEVICE_{name}")], value, "{name}");
    }
}

fn names(recording: &str) -> String {
    on_recording(recording, &["get", "name", "platform_name", "--all"]).out
}

#[test]
fn plain_clinfo_has_its_devices_and_values() {
    let recording = whole(PLAIN);
    assert_eq!(
        names(&recording),
        "Acme G2\tAcme Graphics\nAcme G1\tAcme Graphics\nAcme C4\tAcme Soft\n"
    );
    let report = report(&recording);
    assert_eq!(report["platforms"].as_array().unwrap().len(), 3);
    assert_eq!(report["platforms"][2]["info"]["CL_PLATFORM_HOST_TIMER_RESOLUTION"], 25);
    let cpu = json!({
        "PARTITION_PROPERTIES": ["CL_DEVICE_PARTITION_EQUALLY", "CL_DEVICE_PARTITION_BY_COUNTS"],
        "HALF_FP_CONFIG": null,
        "QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "BUILT_IN_KERNELS": [],
    });
    assert_device(&report, [0, 0], cpu);
    let gpu = json!({
        "VENDOR_ID": 0x1234,
        "LATEST_CONFORMANCE_VERSION_PASSED": "v2030-01-02-00",
        "COMPUTE_UNITS_BITFIELD_ARM": 0x1_0007,
        "MAX_CLOCK_FREQUENCY": 1350,
        "GFXIP_MINOR_AMD": 3,
        "MAX_WORK_ITEM_SIZES": [512, 256, 64],
        "SUB_GROUP_SIZES_INTEL": [8, 16],
        "PREFERRED_VECTOR_WIDTH_HALF": 8,
        "NATIVE_VECTOR_WIDTH_HALF": 2,
        "SINGLE_FP_CONFIG": ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_FMA", "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT"],
        "ENDIAN_LITTLE": true,
        "GLOBAL_FREE_MEMORY_AMD": [4_000_000, 3_000_000],
        "MEM_BASE_ADDR_ALIGN": 1024,
        "PREFERRED_GLOBAL_ATOMIC_ALIGNMENT": 32,
        "SINGLE_FP_ATOMIC_CAPABILITIES_EXT": ["CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT", "CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT"],
        "IMAGE3D_MAX_HEIGHT": 1024,
        "DEVICE_ENQUEUE_CAPABILITIES": [],
        "SPIRV_EXTENSIONS": ["SPV_ACME_one", "SPV_ACME_two"],
        "SPIRV_CAPABILITIES": [4, 6],
    });
    assert_device(&report, [2, 0], gpu);
    let get = |name, selector| on_recording(&recording, &["get", name, "-d", selector]).out;
    assert_eq!(get("opencl_c_all_versions", "g1"), "OpenCL C 1.2.0\nOpenCL C 3.0.0\n");
    assert_eq!([get("name", "id=83:00.1"), get("pci_slot_id_nv", "g2")], ["Acme G1\n", "10\n"]);
    let failure = &report["platforms"][2]["devices"][1]["errors"]["CL_DEVICE_LOCAL_MEM_SIZE"];
    assert!(failure.as_str().unwrap().contains("CL_OUT_OF_RESOURCES"));
}

#[test]
fn old_clinfo_and_amd_s_program_have_their_devices_and_values() {
    let old = json!({
        "PCI_BUS_ID_NV": 4,
        "PCI_DOMAIN_ID_NV": null,
        "COMPUTE_CAPABILITY_MAJOR_NV": 2,
        "MAX_WORK_ITEM_SIZES": [1024, 512, 64],
        "WARP_SIZE_NV": 32,
        "GLOBAL_MEM_CACHELINE_SIZE": 128,
        "IMAGE_PITCH_ALIGNMENT": 32,
        "LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD": 65536,
        "ME_VERSION_INTEL": 2,
    });
    assert_device(&report(&whole(OLD)), [0, 0], old);

    let recording = whole(AMD);
    assert_eq!(names(&recording), "gfx000\tAcme Compute\nAcme C4\tAcme Soft\n");
    let list = on_recording(&recording, &["list"]).out;
    assert!(
        has_line(&list, "0 Acme Board 9 GPU OpenCL 2.0 3 GiB Acme Compute 0000:83:0a.1"),
        "{list}"
    );
    let gpu = json!({
        "VENDOR_ID": 0x1A2B,
        "MAX_WORK_ITEM_SIZES": [1024, 512, 128],
        "SINGLE_FP_CONFIG": ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_FMA"],
        "LOCAL_MEM_TYPE": "CL_LOCAL",
        "ERROR_CORRECTION_SUPPORT": false,
        "QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "EXTENSIONS": ["cl_khr_fp64", "cl_acme_lanes"],
    });
    assert_device(&report(&recording), [0, 0], gpu);
}

#[test]
fn raw_and_json_have_their_devices_and_values() {
    for text in [RAW, JSON] {
        let recording = whole(text);
        assert_eq!(names(&recording), "Acme G1\tAcme Graphics\nAcme G2\tAcme Graphics\n");
        assert_device(
            &report(&recording),
            [1, 0],
            json!({ "MAX_WORK_ITEM_SIZES": [512, 512, 64] }),
        );
    }
    let atomics = ["CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT", "CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT"];
    assert_device(
        &report(&whole(RAW)),
        [1, 0],
        json!({ "SINGLE_FP_ATOMIC_CAPABILITIES_EXT": atomics }),
    );
}

#[test]
fn a_paste_is_the_same_recording_however_it_was_saved() {
    for text in [PLAIN, OLD, AMD, RAW, JSON] {
        let each_line = |change: &dyn Fn(&str) -> String| -> String {
            text.lines().map(|line| change(line) + "\n").collect()
        };
        let windows = format!("\u{FEFF}C:\\> clinfo\n{text}").replace('\n', "\r\n");
        let texts = [
            format!(
                "Hello,\nDevice Name is wrong.\n```console\nme@box:~$ clinfo\n{text}```\nVersion: 3 fails too.\nThanks"
            ),
            format!("```{}```", text.trim_end()),
            each_line(&|line| format!("> {line}")),
            each_line(&|line| format!(">> > {line}   ")),
            each_line(&|line| format!("\t{line}\n")),
            each_line(&|line| format!("\x1b[1;32m{line}\x1b[0m\x1b[K")),
            each_line(&|line| line.split_whitespace().collect::<Vec<_>>().join(" ")),
            text.replace('\n', "\r"),
            text.replace('\n', "\r\r\n"),
            text.replace('\t', " "),
            text.replace("    ", "\t"),
            text.replace(' ', "\u{A0}"),
            windows.clone(),
        ];
        let utf_16 = [u16::to_le_bytes, u16::to_be_bytes]
            .map(|bytes| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>());
        let clean = whole(text);
        for (index, bytes) in texts.map(String::into_bytes).into_iter().chain(utf_16).enumerate() {
            let Printed { out, err, .. } = import(bytes);
            // Without columns, a driver's message looks like a label.
            let is_quiet = err.is_empty() || err.ends_with("query: `acme: firmware 7 is loaded`\n");
            assert!(out == clean && is_quiet, "form {index} of {}: {err}", &text[..99]);
        }
    }
}

/// Breaks each line at a column, as a terminal does.
fn wrap_at_column(line: &str, width: usize) -> Vec<String> {
    line.as_bytes().chunks(width).map(|part| String::from_utf8_lossy(part).into()).collect()
}

/// Breaks each line between words, as a mail program does.
fn wrap_between_words(line: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in line.split_inclusive(' ') {
        match lines.last_mut().unwrap() {
            last if word == " " || last.len() + word.trim_end().len() <= width => *last += word,
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

#[test]
fn a_wrapped_value_is_joined_again_or_left_unknown() {
    let name = "Acme G1 Max with Lane Technology for Laptops (revision 12, 128 lanes, 1.35GHz)";
    let extensions: Vec<_> =
        (0..40).map(|index| format!("cl_acme_lanes_{}", 1_u64 << index)).collect();
    let flags = ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_FMA"];
    for (text, platform) in [(PLAIN, 2), (RAW, 1), (AMD, 0)] {
        let text = text
            .replace("Acme G1", name)
            .replace("gfx000", name)
            .replace("Acme Graphics", "Acme Accelerated Parallel Graphics Platform")
            .replace("CL_FP_INF_NAN | CL_FP_FMA", &flags.join(" | "))
            .replace("cl_acme_lanes\n", &format!("{}\n", extensions.join(" ")))
            .replace("cl_acme_lanes \n", &format!("{}\n", extensions.join(" ")))
            .replace("\t\t\t\t", "        ");
        let clean = report(&whole(&text));
        let shape = |report: &Value| {
            let platforms = report["platforms"].as_array().unwrap().iter();
            platforms.map(|own| own["devices"].as_array().unwrap().len()).collect::<Vec<_>>()
        };
        let forms = [(80, "", "\n"), (76, "> ", "\r\n"), (100, "    ", "\n")];
        for wrap in [wrap_at_column, wrap_between_words] {
            for (width, start, end) in forms {
                let lines = text.split_inclusive('\n').flat_map(|line| match line.trim_end() {
                    "" => vec![String::new()],
                    line => wrap(line, width),
                });
                let wrapped: String =
                    lines.map(|line| [start, line.trim_end(), end].concat()).collect();
                let report = report(&import(&wrapped).out);
                assert_eq!(shape(&report), shape(&clean), "{wrapped}");
                assert_device(&report, [platform, 0], json!({ "NAME": name }));
                let pointer = format!("/platforms/{platform}/devices/0/info");
                let [values, right] = [&report, &clean].map(|own| own.pointer(&pointer).unwrap());
                assert!(values["CL_DEVICE_EXTENSIONS"].as_array().unwrap().len() > 40, "{wrapped}");
                for (key, value) in values.as_object().unwrap() {
                    assert_eq!(value, &right[key], "{key} in {wrapped}");
                }
            }
        }
    }

    // Without a list of extensions, nothing shows whether a space was lost at the line's end.
    let lines =
        [format!("Device Name    Acme\nDevice Vendor  {name}"), format!("Driver Version  {name}")];
    let lines = lines.iter().flat_map(|own| own.lines()).flat_map(|line| wrap_at_column(line, 60));
    let Printed { out, err, .. } = import(lines.map(|line| line + "\n").collect::<String>());
    assert!(
        err.contains("wrapped") && err.contains("`CL_DEVICE_VENDOR`, `CL_DRIVER_VERSION`"),
        "{err}"
    );
    assert_device(&report(&out), [0, 0], json!({ "NAME": "Acme", "VENDOR": null }));
}

#[test]
fn a_value_is_unknown_if_the_next_line_may_be_its_rest() {
    let collapsed = |text: &str| -> String {
        text.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect()
    };
    for (text, name, platform) in [(PLAIN, "Acme G1", 2), (RAW, "Acme G1", 1), (AMD, "gfx000", 0)] {
        for wrapped in ["Acme\nG1 Max", "Acme\n  G1", "Acme\nG1     @ 2.4GHz", "\nAcme G1"] {
            let text = text.replace(name, wrapped);
            for text in [collapsed(&text), text.replace('\n', "\r\n"), text] {
                let Printed { out, err, .. } = import(&text);
                assert!(err.contains("wrapped") && err.contains("`CL_DEVICE_NAME`"), "{err}{text}");
                assert_device(&report(&out), [platform, 0], json!({ "NAME": null }));
            }
        }
        // After a blank line, a fence or an ellipsis, it is prose.
        for end in ["\n", "```\n", "[…]\n"] {
            let prose = text.replace(name, &format!("{name}\n{end}Why is that?"));
            assert_eq!(import(prose).out, whole(text));
        }
    }
    // The next platform's name does not fill the gap.
    let platforms =
        report(&import(PLAIN.replace("Acme Soft", "Acme\nSoft")).out)["platforms"].take();
    let names = [0, 1].map(|index| &platforms[index]["info"]["CL_PLATFORM_NAME"]);
    assert_eq!(json!(names), json!([null, "Acme Idle"]));
    let flags = import(RAW.replace(" | CL_FP_FMA", "\n| CL_FP_FMA")).out;
    assert_device(&report(&flags), [1, 0], json!({ "SINGLE_FP_CONFIG": null }));
}

#[test]
fn two_outputs_never_merge_in_silence() {
    let from = |text: &'static str, start: &str| &text[text.find(start).unwrap()..];
    let devices = |printed: &Printed| printed.out.parse::<Recording>().unwrap().devices().count();
    for (first, second) in [(PLAIN, OLD), (OLD, PLAIN), (OLD, OLD), (AMD, AMD), (RAW, RAW)] {
        let heading = if first == RAW { "[A/*]" } else { "\n\n  Platform Name" };
        let listing = &second[second.rfind(heading).unwrap()..];
        let pairs = [
            [from(first, "\n"), from(second, "\n")],
            [first, from(second, "\n")],
            [first, listing],
        ];
        for [first, second] in pairs {
            let both = import(format!("{first}\nAnd the other machine:\n\n{second}"));
            assert!(both.out == import(first).out, "{first}{second}");
            assert!(both.err.contains("a second output"), "{}{first}{second}", both.err);
        }
    }

    for [kept, other] in [[JSON, JSON], [PLAIN, RAW], [PLAIN, JSON], [AMD, OLD]] {
        let both = import(format!("{other}\n{kept}"));
        assert!(both.out == whole(kept) && both.err.contains("a second output"), "{}", both.err);
    }

    // These may as well be one machine with two platforms, or with two devices.
    for start in ["\n\n  Platform Name", "  Device Name"] {
        let part = from(OLD, start);
        assert_eq!(import(part).err, "");
        let both = import(format!("{part}\n{part}"));
        assert!(devices(&both) == 2 && both.err.contains("one machine"), "{}", both.err);
    }
    let quoted =
        import(format!("{}\n{AMD}", from(AMD, "  Device Type:").split("\n\n").next().unwrap()));
    assert!(devices(&quoted) == 2 && quoted.err.contains("the devices before"), "{}", quoted.err);
}

#[test]
fn a_recording_opens_as_powershell_saves_it() {
    let recording = whole(PLAIN);
    let text = format!("\u{FEFF}{}", recording.replace('\n', "\r\n"));
    let file = tempfile::NamedTempFile::new().unwrap();
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file, &bytes).unwrap();
    assert_eq!(finish(cl_info(&["record", "-r"]).arg(file.path())).out, recording);
    std::fs::write(&file, &bytes[..bytes.len() - 1]).unwrap();
    assert!(finish(cl_info(&["list", "-r"]).arg(file.path())).err.contains("not UTF-8"));
}

#[test]
fn a_file_is_read_as_standard_input_is() {
    let folder = tempfile::Builder::new().prefix("collé ici").tempdir().unwrap();
    let file = folder.path().join("mon clinfo.txt");
    assert!(finish(cl_info(&["import"]).arg(&file)).err.contains("cannot read"));
    std::fs::write(&file, PLAIN).unwrap();
    assert_eq!(
        finish(cl_info(&["import"]).arg(&file)).out,
        with_input(&["import", "-"], PLAIN).out
    );
}

#[test]
fn what_cannot_be_read_is_summed_up_and_left_unknown() {
    let new_labels: String =
        (0..20).map(|index| format!("  Acme feature {index:<35}Yes\n")).collect();
    let changed = PLAIN
        .replace("  Device Vendor  ", &format!("{new_labels}  Device Vendor Family   Lane\n  Device Vendor  "))
        .replace("1350MHz", "1.35GHz")
        .replace("relaxed, work-group scope", "relaxed, lane scope")
        .replace("cl_khr_device_uuid cl_acme_lanes", "cl_khr_dev\nice_uuid cl_acme_lanes")
        .replace("    Round to zero ", "    Round to one ")
        .replace("  Device enqueue", "  Device queue families   ccs   (2)\n   Queue properties   Profiling\n   Capabilities   map buffer\n  Device enqueue");
    let Printed { out, err, is_success } = import(changed);
    let expected = [
        "`Acme feature 11`, and 11 more",
        "`1.35GHz` for Max clock frequency, `relaxed, lane scope` for Atomic memory capabilities",
        "`Single-precision Floating-point support`, `CL_DEVICE_EXTENSIONS`",
    ];
    assert!(is_success && err.lines().count() == expected.len(), "{err}");
    assert!(err.lines().zip(expected).all(|(line, end)| line.ends_with(end)), "{err}");
    let left = json!({
        "VENDOR": "Acme",
        "MAX_CLOCK_FREQUENCY": null,
        "ATOMIC_MEMORY_CAPABILITIES": null,
        "EXTENSIONS": null,
        "SINGLE_FP_CONFIG": null,
        "QUEUE_PROPERTIES": null,
    });
    assert_device(&report(&out), [2, 0], left);

    assert_eq!(
        whole(&PLAIN.replace("cl_khr_fp16 cl_khr_dev", "cl_khr_fp16\ncl_khr_dev")),
        whole(PLAIN)
    );
    let raw =
        RAW.replace("CL_DEVICE_VERSION", "CL_DEVICE_ACME").replace("512x512x64", "\x1b[2J\u{202e}");
    let err = import(raw).err;
    assert!(
        err.contains("`CL_DEVICE_ACME`")
            && err.contains("`\\u{202e}` for")
            && !err.contains('\x1b'),
        "{err}"
    );
}

#[test]
fn lines_of_no_device_never_change_one() {
    let lost_name =
        import(PLAIN.replace("  Device Name                                     Acme G2\n", ""));
    assert_device(
        &report(&lost_name.out),
        [2, 0],
        json!({ "GLOBAL_MEM_SIZE": 4_u64 << 30, "PCI_BUS_ID_NV": null }),
    );
    assert!(lost_name.err.contains("1 of the 2 devices of platform 2"), "{}", lost_name.err);

    let twice =
        import(format!("Before:\nNumber of platforms   0\nAfter:\n{PLAIN}Elsewhere:\n{OLD}"));
    assert!(twice.out == whole(PLAIN) && twice.err.contains("a second output"), "{}", twice.err);

    let rocminfo =
        "Agent 1\n  Name:     gfx000\n  Profile:     BASE_PROFILE\n  Device Type:     GPU\n";
    assert_eq!(import(format!("{rocminfo}{AMD}\n{rocminfo}")).out, whole(AMD));
    assert!(import(rocminfo).err.contains("holds no platform"));
    let agents = rocminfo.repeat(20);
    assert_eq!(import(format!("{agents}{OLD}")).out, whole(OLD));
    let none = import(format!("{agents}Number of platforms   0\n"));
    assert!(none.is_success && none.err.contains("found no platform"), "{}", none.err);

    let filtered: String = PLAIN
        .lines()
        .filter(|line| line.contains(" Name "))
        .map(|line| format!("{line}\n"))
        .collect();
    assert_eq!(import(filtered).out.matches("Acme C4").count(), 1);
}

#[test]
fn a_refusal_names_its_cause() {
    let refusal = |bytes: &[u8]| {
        let Printed { out, err, is_success } = import(bytes);
        assert!(out.is_empty() && !is_success);
        err
    };
    assert!(refusal(b"").contains("standard input: it holds no platform"));
    assert!(refusal(br#"{"platforms": [{"info": {}}]}"#).contains("holds no platform"));
    assert!(refusal("Device Name  a\n".repeat(70_000).as_bytes()).contains("more than 65536"));
    assert!(refusal(&vec![b'\n'; (16 << 20) + 1]).contains("limit of 16 MiB"));
    // Windows-1252, with spaces that do not break.
    let legacy: Vec<u8> = OLD.bytes().map(|byte| if byte == b' ' { 0xA0 } else { byte }).collect();
    assert!(refusal(&legacy).contains("not UTF-8"));

    let Printed { out, err, .. } = import(b"Device Name  Caf\xE9\nMax compute units  2\n");
    assert!(err.contains("not UTF-8"), "{err}");
    assert_device(&report(&out), [0, 0], json!({ "NAME": null, "MAX_COMPUTE_UNITS": 2 }));
    let none = import("Number of platforms   0\n");
    assert!(none.err.contains("found no platform") && none.out.parse() == Ok(Recording::default()));
}

#[test]
fn a_query_that_clinfo_does_not_make_is_unknown() {
    let recording = whole(PLAIN);
    let findings: Value =
        serde_json::from_str(&on_recording(&recording, &["check", "--json"]).out).unwrap();
    let findings = findings["findings"].as_array().unwrap().iter();
    let findings: Vec<_> =
        findings.map(|finding| json!([finding["kind"], finding["query"]])).collect();
    let expected =
        json!([["missing", "CL_DEVICE_ILS_WITH_VERSION"], ["failure", "CL_DEVICE_LOCAL_MEM_SIZE"]]);
    assert_eq!(json!(findings), expected);
    assert!(on_recording(&recording, &["get", "max_samplers"]).err.contains("is unknown"));
    assert_eq!(on_recording(&recording, &["record"]).out, recording);

    let cut = import(
        &PLAIN[..PLAIN.find("Number of devices                                 2").unwrap()],
    )
    .out;
    let list = on_recording(&cut, &["list"]).out;
    assert!(
        has_line(&list, "- (no device) Acme Idle")
            && has_line(&list, "- (devices unknown) Acme Graphics"),
        "{list}"
    );

    let diff = on_recording(&recording, &["diff", "g1", "g2"]).out;
    assert!(
        has_line(&diff, "host unified memory true false") && !diff.contains("max compute units"),
        "{diff}"
    );
    assert!(diff.contains("Not compared"), "{diff}");
    let diff = on_recording(&recording, &["diff", "g1", "g2", "--all"]).out;
    assert!(has_line(&diff, "max compute units 12 unknown"), "{diff}");
}

#[test]
fn identifiers_are_replaced_unless_they_are_asked_for() {
    let kept = with_input(&["import", "--keep-identifiers"], PLAIN).out;
    let holds = |recording: &str| ["fedcba98", "a1b2c3d4"].map(|start| recording.contains(start));
    assert_eq!(holds(&kept), [true; 2]);
    assert_eq!(on_recording(&kept, &["record", "--keep-identifiers"]).out, kept);
    for recording in [whole(PLAIN), on_recording(&kept, &["record"]).out] {
        assert_eq!(holds(&recording), [false; 2]);
        let uuids = on_recording(&recording, &["get", "uuid", "--all", "-d", "gpu"]).out;
        assert_eq!(uuids, format!("{:032}\n{:032}\n", 1, 2));
    }
}

#[test]
fn an_imported_machine_runs_a_program_on_the_mock() -> Result<(), cl_mock::Error> {
    for (text, name) in [(PLAIN, "Acme G2"), (AMD, "gfx000"), (OLD, "Acme G0")] {
        Script::new(whole(text).parse().unwrap()).run(|| {
            let device = Selector::new().first().unwrap();
            assert_eq!(device.name().unwrap(), name);
            let context = Context::new([&device]).unwrap();
            let queue = Queue::new(&context, &device, Default::default()).unwrap();
            let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2]).unwrap();
            assert_eq!(queue.read_all(&buffer).unwrap(), [1, 2]);
        })?;
    }
    Ok(())
}

#[test]
fn a_list_is_unknown_if_only_the_call_after_its_size_fails() {
    let findings = |text: &str| on_recording(&whole(text), &["check"]).out;
    assert!(findings(PLAIN).contains("CL_DEVICE_ILS_WITH_VERSION"));
    let with_size = PLAIN.replace("get number of CL_DEVICE_ILS", "get CL_DEVICE_ILS");
    assert!(!findings(&with_size).contains("CL_DEVICE_ILS_WITH_VERSION"));
}
