//! Queries every object of every installed device for every key. `scripts/drivers` runs this on each driver.

mod common;

use std::cell::Cell;
use std::process::Command;

use cl_runtime::prelude::*;
use cl_runtime::*;
use common::if_supported;

const SOURCE: &str = "kernel void add(global int *x, int y, local int *z) { z[0] = y; x[get_global_id(0)] += z[0]; }";

/// An empty kernel `k` in SPIR-V 1.0, one instruction on each line after the header.
const SPIRV: [&[u32]; 11] = [
    &[0x0723_0203, 0x1_0000, 0, 5, 0],
    &[0x2_0011, 4],                 // Capability Addresses
    &[0x2_0011, 6],                 // Capability Kernel
    &[0x3_000E, 2, 2],              // MemoryModel Physical64 OpenCL
    &[0x4_000F, 6, 3, b'k' as u32], // EntryPoint Kernel %3 "k"
    &[0x2_0013, 1],                 // %1 = TypeVoid
    &[0x3_0021, 2, 1],              // %2 = TypeFunction %1
    &[0x5_0036, 1, 3, 0, 2],        // %3 = Function %1 None %2
    &[0x2_00F8, 4],                 // %4 = Label
    &[0x1_00FD],                    // Return
    &[0x1_0038],                    // FunctionEnd
];

/// Bugs that are the drivers' own: the start of the platform's name, and the query.
const DRIVER_FAULTS: &[(&str, &str)] = &[
    // Success without a size (7.1).
    ("Portable", "CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR"),
    // 14 bytes of text for an integer.
    ("NVIDIA", "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR"),
];

/// Keys whose answers change by themselves. A LUID that is not valid is undefined, and NVIDIA's is random.
fn may_change(name: &str) -> bool {
    ["REFERENCE_COUNT", "CLOCK_FREQUENCY", "FREE_MEMORY", "LUID", "LUID_KHR"]
        .iter()
        .any(|end| name.trim_end_matches("_AMD").ends_with(end))
}

/// Rejects the first buffer, so that the answer has to come by querying its size first.
struct SizeFirst<'a, G>(&'a dyn InfoSource<G>, Cell<bool>);

// SAFETY: every call that is not rejected goes to an object that makes the same promise.
unsafe impl<G: InfoGroup> InfoSource<G> for SizeFirst<'_, G> {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        let is_first_buffer = self.1.replace(false) && !call.value().is_null();
        if is_first_buffer { Status::InvalidValue.raw() } else { self.0.get_info(call) }
    }
}

#[derive(Default)]
struct Sweep {
    platform: String,
    values: usize,
    unsupported: usize,
    bugs: Vec<String>,
    unexpected: Vec<String>,
}

impl Sweep {
    fn group<V, K>(&mut self, object: &dyn InfoSource<K>)
    where
        V: InfoValue<Key = K> + ToValue,
        K: Enumeration + InfoGroup + InfoKey<Group = K>,
    {
        for &key in K::ALL {
            let answer = V::query(object, key).map(|value| value.to_value());
            // These take an input, and are queried through their accessors.
            if matches!(answer, Err(QueryError::Refused { .. }))
                && K::C_TYPE == KernelSubGroupInfo::C_TYPE
            {
                continue;
            }
            let other_way =
                V::query(&SizeFirst(object, Cell::new(true)), key).map(|value| value.to_value());
            if answer != other_way && !may_change(&key.to_string()) {
                self.unexpected
                    .push(format!("{key} is {answer:?} on the stack, but {other_way:?} by size"));
            }
            self.count(answer);
        }
    }

    fn count<T>(&mut self, answer: Result<T, QueryError>) {
        let is_known = |error: &QueryError| {
            DRIVER_FAULTS.iter().any(|(platform, query)| {
                self.platform.starts_with(platform) && error.query().name() == Some(query)
            })
        };
        match answer {
            Ok(_) => self.values += 1,
            Err(QueryError::Unsupported { .. }) => self.unsupported += 1,
            Err(error) if is_known(&error) => self.bugs.push(error.to_string()),
            Err(error) => self.unexpected.push(error.to_string()),
        }
    }

    fn device(&mut self, device: &Device) -> Result<()> {
        self.group::<PlatformValue, _>(&device.platform()?);
        self.group::<DeviceValue, _>(device);
        let context = Context::new([device])?;
        self.group::<ContextValue, _>(&context);
        let queue = Queue::new(&context, device, CommandQueueProperties::PROFILING_ENABLE)?;
        self.group::<CommandQueueValue, _>(&queue);
        let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1; 64])?;
        self.group::<MemValue, _>(&buffer);
        self.optional_objects(&context)?;

        let has_arg_info = context.platform_version()? >= OpenclVersion::new(1, 2);
        let options = if has_arg_info { "-cl-kernel-arg-info" } else { "" };
        let (program, _) =
            Program::builder().source("add.cl", SOURCE).options(options).build(&context)?;
        self.group::<ProgramValue, _>(&program);
        self.group::<ProgramBuildValue, _>(&program.build_info(device)?);
        check_diagnostics(&context);
        let kernel = program.kernel("add")?;
        self.kernel(&kernel, device)?;

        // SAFETY: the arguments are those of the source, and one work-item touches one element.
        let event = unsafe {
            kernel.set_arg(0, &buffer)?;
            kernel.set_arg(1, &2)?;
            kernel.set_arg(2, &typed::Local::<u8>::new(4))?;
            queue.launch(&kernel, (), command::WorkSize::new([1]).local([1]))?
        };
        event.wait()?;
        queue.finish()?;
        self.group::<EventValue, _>(&event);
        self.group::<ProfilingValue, _>(&event);
        let mut sums = [0; 2];
        queue.read(&buffer, 0, &mut sums)?;
        assert_eq!(sums, [3, 1]);
        assert_eq!(queue.marker()?.command_type()?, CommandType::Marker);
        Ok(())
    }

    fn optional_objects(&mut self, context: &Context) -> Result<()> {
        let format =
            ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
        if let Some(image) = if_supported(Image::new(
            context,
            MemFlags::READ_ONLY,
            format,
            ImageShape::Plane(16, 8),
        ))? {
            self.group::<MemValue, _>(&image);
            self.group::<ImageValue, _>(&image);
            assert_eq!((image.width()?, image.height()?, image.format()?), (16, 8, format));
        }
        if let Some(sampler) =
            if_supported(Sampler::new(context, true, AddressingMode::Repeat, FilterMode::Linear))?
        {
            self.group::<SamplerValue, _>(&sampler);
            assert_eq!(sampler.addressing_mode()?, AddressingMode::Repeat);
        }
        let il: Vec<u8> = SPIRV.concat().into_iter().flat_map(u32::to_le_bytes).collect();
        // SAFETY: the module is valid.
        let builder = unsafe { Program::builder().il(il.as_slice()) };
        if let Some((program, _)) = if_supported(builder.build(context))? {
            assert_eq!((program.il()?, program.kernel("k")?.num_args()?), (il, 0));
            println!("built a program from SPIR-V");
        }
        if let Some(pipe) = if_supported(Pipe::new(context, 4, 16))? {
            self.group::<MemValue, _>(&pipe);
            self.group::<PipeValue, _>(&pipe);
            assert_eq!((pipe.packet_size()?, pipe.max_packets()?), (4, 16));
        }
        Ok(())
    }

    fn kernel(&mut self, kernel: &Kernel, device: &Device) -> Result<()> {
        self.group::<KernelValue, _>(kernel);
        self.group::<KernelWorkGroupValue, _>(&kernel.work_group(device)?);
        if let Some(argument) = if_supported(kernel.arg(0))? {
            self.group::<KernelArgValue, _>(&argument);
            assert_eq!(argument.name()?, "x");
        }
        if let Some(sub_group) = if_supported(kernel.sub_group(device))? {
            self.group::<KernelSubGroupValue, _>(&sub_group);
            self.count(sub_group.local_size_for_sub_group_count(1));
            self.count(sub_group.max_sub_group_size_for_ndrange(&[8]));
            self.count(sub_group.sub_group_count_for_ndrange(&[8, 1]));
        }
        Ok(())
    }
}

/// Compilers differ in how they name files, and in whether they heed `#line`.
fn check_diagnostics(context: &Context) {
    let main = "#if 0\n#include \"a.h\"\n#endif\n#include \"a.h\"\nkernel void k() { absent; }";
    let builder =
        Program::builder().source("main.cl", main).header("a.h", "\n\nvoid f(void) { wanting; }");
    let Err(Error::Build { report, .. }) = builder.build(context) else {
        panic!("the source has errors")
    };
    let locations: Vec<_> =
        report.errors().filter_map(|error| Some(error.location.as_ref()?.to_string())).collect();
    assert_eq!(locations, ["a.h:3:16", "main.cl:5:19"]);
}

fn devices() -> Vec<Device> {
    let devices: Vec<_> =
        platforms().unwrap().iter().flat_map(|platform| platform.devices().unwrap()).collect();
    assert!(!devices.is_empty(), "the sweep needs a device");
    devices
}

#[test]
fn every_query_gives_a_value_or_unsupported_or_a_known_fault() -> Result<()> {
    for device in devices() {
        let mut sweep = Sweep { platform: device.platform()?.name()?, ..Sweep::default() };
        sweep.device(&device)?;
        let Sweep { platform, values, unsupported, bugs, unexpected } = sweep;
        println!("{platform}: {values} values, {unsupported} unsupported, driver bugs: {bugs:#?}");
        assert!(unexpected.is_empty(), "{unexpected:#?}");
        assert!(values > 100);
    }
    Ok(())
}

/// The words of a value, with clinfo's and our spellings made alike.
fn words(text: &str) -> Vec<String> {
    let word = |word: &str| match (
        word,
        word.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16)),
    ) {
        (_, Some(Ok(number))) => number.to_string(),
        ("CL_TRUE", _) => "true".to_owned(),
        ("CL_FALSE", _) => "false".to_owned(),
        _ => word.replace('-', ""),
    };
    let is_empty = |word: &&str| ["", "none", "CL_NONE", "PCI-E"].contains(word);
    text.split([' ', '|', ',', ';', ':']).filter(|word| !is_empty(word)).map(word).collect()
}

/// The value as `clinfo --raw` has it: versions as their packed numbers.
fn as_clinfo(value: &Value) -> String {
    match value {
        Value::List(items) => items.iter().map(as_clinfo).collect::<Vec<_>>().join(" "),
        Value::Record { fields, text: Some(_) } if fields[0].0 == "version" => {
            format!("{} {}", fields[1].1, as_clinfo(&fields[0].1))
        }
        Value::Name(name) => {
            match name.split('.').map(str::parse).collect::<Result<Vec<u16>, _>>().as_deref() {
                Ok(&[major, minor, patch]) => Version::new(major, minor, patch).raw().to_string(),
                _ => name.clone(),
            }
        }
        other => other.to_string(),
    }
}

#[test]
fn platform_and_device_values_agree_with_clinfo() {
    let (mut compared, mut different) = (0, Vec::new());
    for (platform_index, platform) in platforms().unwrap().iter().enumerate() {
        for (index, device) in platform.devices().unwrap().iter().enumerate() {
            let arguments = ["--raw", "--device", &format!("{platform_index}:{index}")];
            let output =
                Command::new("clinfo").args(arguments).output().expect("the test needs clinfo");
            for line in String::from_utf8_lossy(&output.stdout).lines() {
                let line = line
                    .strip_prefix('[')
                    .and_then(|line| line.split_once(']'))
                    .map_or(line, |(_, rest)| rest)
                    .trim();
                let (name, theirs) = line.split_once(' ').unwrap_or((line, ""));
                let ours = match (name.parse(), name.parse()) {
                    (Ok(key), _) => DeviceValue::query(device, key).map(|value| value.to_value()),
                    (_, Ok(key)) => {
                        PlatformValue::query(platform, key).map(|value| value.to_value())
                    }
                    _ => continue,
                };
                // Each header release names the provisional command-buffer bits
                // differently, and clinfo puts errors in angle brackets.
                if may_change(name)
                    || name.contains("COMMAND_BUFFER_CAPABILITIES")
                    || theirs.trim().starts_with('<')
                {
                    continue;
                }
                let (mut ours, mut theirs) = (
                    words(&ours.map_or_else(|error| error.to_string(), |ours| as_clinfo(&ours))),
                    words(theirs),
                );
                // clinfo looks at this bit for single precision only.
                if name != "CL_DEVICE_SINGLE_FP_CONFIG" {
                    ours.retain(|word| word != "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
                }
                if theirs.iter().all(|word| word.starts_with("CL_")) {
                    [&mut ours, &mut theirs].into_iter().for_each(|flags| flags.sort());
                }
                different.extend(
                    (ours != theirs)
                        .then(|| format!("{name}: we have {ours:?}, clinfo {theirs:?}")),
                );
                compared += 1;
            }
        }
    }
    assert!(different.is_empty(), "{different:#?}");
    println!("{compared} values agree with clinfo");
    assert!(compared > 50);
}
