//! Makes objects of every type, drops them in a random order, and uses those that are left after each drop.
//! `scripts/drivers` runs this on each driver, and under valgrind.

mod common;

use cl_mock::{Recorded, Script};
use cl_runtime::prelude::*;
use cl_runtime::*;
use common::{first_device, if_supported};

const SOURCE: &str = "kernel void one(global int *x) { x[get_global_id(0)] = 1; }";

#[derive(Clone)]
enum Object {
    Device(Device),
    Context(Context),
    Queue(Queue),
    Buffer(Buffer<i32>),
    Image(Image),
    Pipe(Pipe),
    Sampler(Sampler),
    Program(Program),
    Kernel(Kernel),
    Event(Event),
    UserEvent(UserEvent),
}

/// Splits the device twice where it can, so that a sub-device has a parent that can be dropped.
fn devices(root: Device) -> Vec<Device> {
    let mut devices = vec![root];
    for units in [2, 1] {
        let parts = devices[devices.len() - 1].partition(Partition::ByCounts(&[units]));
        devices.extend(parts.unwrap_or_default());
    }
    devices
}

fn graph(root: Device, random: &mut fastrand::Rng) -> Result<Vec<Object>> {
    let devices = devices(root);
    let device = &devices[random.usize(..devices.len())];
    let context = Context::new([device])?;
    let queue = Queue::new(&context, device, CommandQueueProperties::PROFILING_ENABLE)?;
    let buffer = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[0; 64])?;
    let builder = Program::builder().source("one.cl", SOURCE);
    let (program, _) = builder.build(&context)?;
    let kernel = program.kernel("one")?;
    // SAFETY: the kernel takes one buffer of `int`, which has an element for each work-item.
    let launch =
        unsafe { kernel.set_arg(0, &buffer).and_then(|()| queue.run(&kernel, &[4], None, &[])) }?;
    let user_event = UserEvent::new(&context)?;
    user_event.set_complete()?;

    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
    let image = Image::new(&context, MemFlags::READ_ONLY, format, ImageShape::Plane(4, 4));
    let sampler = Sampler::new(&context, false, AddressingMode::Clamp, FilterMode::Nearest);
    let mut objects = vec![
        Object::Event(launch),
        Object::Event(queue.write(&buffer, 0, &[7])?),
        Object::Event(queue.marker()?),
        Object::Buffer(buffer.sub_buffer(0..16)?),
        Object::Kernel(program.kernels()?.remove(0)),
        Object::UserEvent(user_event),
    ];
    objects.extend(if_supported(image)?.map(Object::Image));
    objects.extend(if_supported(sampler)?.map(Object::Sampler));
    objects.extend(if_supported(Pipe::new(&context, 4, 4))?.map(Object::Pipe));
    objects.extend([Object::Kernel(kernel), Object::Program(program), Object::Buffer(buffer)]);
    objects.extend([Object::Queue(queue), Object::Context(context)]);
    objects.extend(devices.into_iter().map(Object::Device));
    objects.into_iter().map(|object| object.through_raw(random)).collect()
}

/// Queries every key. A driver may lack one or answer it badly, but it must know the object.
fn query_all<V: InfoValue<Key = K>, K: Enumeration + InfoGroup + InfoKey<Group = K>>(
    object: &impl InfoSource<K>,
) {
    for key in K::ALL {
        if let Err(QueryError::Driver { status, query }) = V::query(object, *key) {
            let is_absent = [Status::ProfilingInfoNotAvailable, Status::KernelArgInfoNotAvailable];
            assert!(is_absent.contains(&status), "{query:?}: {status}");
        }
    }
}

fn use_device(device: &Device) -> Result<()> {
    query_all::<DeviceValue, _>(device);
    device.device_versions()?;
    match device.parent_device() {
        Ok(Some(parent)) => use_device(&parent),
        Err(Error::Query(error)) if error.is_unsupported() => Ok(()),
        root => root.map(drop),
    }
}

fn use_context(context: &Context) -> Result<Device> {
    query_all::<ContextValue, _>(context);
    assert_eq!(context.platform()?.version()?, context.platform_version()?);
    let device = context.devices()?.remove(0);
    context.describe(&device, &[])?;
    use_device(&device).map(|()| device)
}

fn use_queue(queue: &Queue) -> Result<()> {
    query_all::<CommandQueueValue, _>(queue);
    use_context(&queue.context()?)?;
    use_device(&queue.device()?)?;
    queue.marker()?;
    queue.flush().and_then(|()| queue.finish())
}

fn use_program(program: &Program) -> Result<()> {
    query_all::<ProgramValue, _>(program);
    use_context(&program.context()?)?;
    query_all::<ProgramBuildValue, _>(&program.build_info(&program.devices()?[0])?);
    assert_eq!(program.binaries()?.len(), program.devices()?.len());
    program.kernel("one").map(drop)
}

fn use_event(event: &Event) -> Result<()> {
    event.wait()?;
    query_all::<EventValue, _>(event);
    query_all::<ProfilingValue, _>(event);
    if let Ok(profile) = event.profile() {
        assert_eq!(event.duration().ok(), profile.duration().ok());
    }
    use_context(&event.context()?)?;
    event.command_queue()?.iter().try_for_each(use_queue)
}

macro_rules! use_mem {
    ($mem:expr) => {{
        query_all::<MemValue, _>($mem);
        $mem.associated_memobject()?.iter().for_each(query_all::<MemValue, _>);
        use_context(&$mem.context()?)?
    }};
}

impl Object {
    /// Some objects are replaced by adopted ones, which must acquire their parents.
    fn through_raw(self, random: &mut fastrand::Rng) -> Result<Self> {
        macro_rules! adopted {
            ($($kind:ident),*) => {
                match &self {
                    // SAFETY: the handle comes with a reference, and `self` keeps its parents alive.
                    $(Self::$kind(object) => Self::$kind(unsafe { $kind::adopt(object.clone().into_raw()?) }?),)*
                    // PoCL would name another device for an adopted context.
                    Self::Context(_) | Self::UserEvent(_) => self,
                }
            };
        }
        if random.u8(..4) > 0 {
            return Ok(self);
        }
        Ok(adopted!(Device, Queue, Buffer, Image, Pipe, Sampler, Program, Kernel, Event))
    }

    fn use_all(&self) -> Result<()> {
        match &self.clone() {
            Self::Device(device) => use_device(device)?,
            Self::Context(context) => drop(use_context(context)?),
            Self::Queue(queue) => use_queue(queue)?,
            Self::Buffer(buffer) => {
                let queue = Queue::new(&buffer.context()?, &use_mem!(buffer), Default::default())?;
                queue.write(buffer, 1, &[8])?;
                assert_eq!(queue.read_all(buffer)?[1], 8);
            }
            Self::Image(image) => {
                query_all::<ImageValue, _>(image);
                assert!(!matches!(image.buffer(), Ok(Some(_))));
                use_mem!(image);
            }
            Self::Pipe(pipe) => {
                query_all::<PipeValue, _>(pipe);
                use_mem!(pipe);
            }
            Self::Sampler(sampler) => {
                query_all::<SamplerValue, _>(sampler);
                use_context(&sampler.context()?)?;
            }
            Self::Program(program) => use_program(program)?,
            Self::Kernel(kernel) => {
                query_all::<KernelValue, _>(kernel);
                let device = use_context(&kernel.context()?)?;
                query_all::<KernelWorkGroupValue, _>(&kernel.work_group(&device)?);
                if_supported(kernel.arg(0))?.iter().for_each(query_all::<KernelArgValue, _>);
                if_supported(kernel.sub_group(&device))?
                    .iter()
                    .for_each(query_all::<KernelSubGroupValue, _>);
                use_program(&kernel.program()?)?;
            }
            Self::Event(event) => use_event(event)?,
            Self::UserEvent(event) => use_event(event)?,
        }
        Ok(())
    }
}

fn drop_in_random_orders(seeds: std::ops::Range<u64>) -> Result<()> {
    for seed in seeds {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut objects = graph(first_device(), &mut random)?;
        random.shuffle(&mut objects);
        while objects.pop().is_some() {
            objects.iter().try_for_each(Object::use_all)?;
        }
    }
    Ok(())
}

#[test]
fn on_the_driver() -> Result<()> {
    let seeds = std::env::var("DROP_ORDER_SEEDS").map_or(12, |count| count.parse().unwrap());
    drop_in_random_orders(0..seeds)
}

#[test]
fn on_the_mock_and_nothing_leaks() -> Result<(), cl_mock::Error> {
    // Intel's device has every kind of object. The mock's devices have no sub-groups to query.
    let script = Script::shipped("intel-cpu")?
        .answer(PlatformInfo::Version, Recorded::Text("OpenCL 2.0".into()));
    script.run(|| {
        let objects = graph(first_device(), &mut fastrand::Rng::with_seed(0)).unwrap();
        assert_eq!(cl_mock::usage().unwrap().unreleased.len(), 8, "a kind of object is missing");
        drop(objects);
        drop_in_random_orders(0..12).unwrap();
        assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
    })
}
