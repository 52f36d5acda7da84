//! Makes objects of every type, drops them in a random order, and uses those that are left after each drop.
//! `scripts/drivers` runs this on each driver, and `scripts/valgrind` on two.

mod common;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::rc::Rc;

use cl_mock::{Recorded, Script};
use cl_runtime::host::{Mapped, MappedImage, Pinned, Transfer};
use cl_runtime::prelude::*;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::timeline::Timeline;
use cl_runtime::typed::TypedKernel;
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
    TypedKernel(Rc<TypedKernel<(Buffer<i32>,)>>),
    Transfer(Rc<Transfer<Pinned<i32>>>),
    Mapped(Rc<Mapped<i32>>),
    MappedImage(Rc<MappedImage<u32>>),
    Shared(Rc<SharedBuffer<i32>>),
    Timeline(Timeline),
    #[cfg(feature = "extensions")]
    Semaphore(ext::Semaphore),
    #[cfg(all(feature = "extensions", feature = "beta"))]
    CommandBuffer(Rc<ext::CommandBuffer>),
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
    let launch = unsafe { kernel.set_arg(0, &buffer).and_then(|()| queue.launch(&kernel, (), 4)) }?;
    let user_event = UserEvent::new(&context)?;
    user_event.set_complete()?;

    let format =
        ImageFormat { channel_order: ChannelOrder::Rgba, channel_type: ChannelType::UnormInt8 };
    let image = || Image::new(&context, MemFlags::READ_ONLY, format, ImageShape::Plane(4, 4));
    let sampler = Sampler::new(&context, false, AddressingMode::Clamp, FilterMode::Nearest);
    let mut objects = vec![
        Object::Event(launch),
        Object::Event(queue.write(&buffer, 0, &[7])?),
        Object::Event(queue.marker()?),
        Object::Buffer(buffer.sub_buffer(0..16)?),
        Object::Kernel(program.kernels()?.remove(0)),
        Object::UserEvent(user_event),
    ];
    objects.extend(if_supported(image())?.map(Object::Image));
    if let Some(image) = if_supported(image())? {
        objects.extend(
            if_supported(queue.map_image(&image, image.region()?))?
                .map(Rc::new)
                .map(Object::MappedImage),
        );
    }
    objects.extend(users_of(&queue, &program)?);
    objects.extend(if_supported(sampler)?.map(Object::Sampler));
    objects.extend(if_supported(Pipe::new(&context, 4, 4))?.map(Object::Pipe));
    objects.extend([Object::Kernel(kernel), Object::Program(program), Object::Buffer(buffer)]);
    objects.extend([Object::Queue(queue), Object::Context(context)]);
    objects.extend(devices.into_iter().map(Object::Device));
    objects.into_iter().map(|object| object.through_raw(random)).collect()
}

/// The objects that alone hold some of their parents.
fn users_of(queue: &Queue, program: &Program) -> Result<Vec<Object>> {
    let (context, device, mut timeline) = (queue.context()?, queue.device()?, Timeline::new());
    let buffer = || Buffer::from_vec(&context, MemFlags::READ_WRITE, vec![3; 8]);
    let transfer = queue.read_async(&buffer()?, 0, Pinned::zeroed(&context, 8)?)?;
    timeline.record("read", transfer.event());
    let mut objects = vec![
        Object::TypedKernel(program.typed_kernel("one")?.into()),
        Object::Mapped(queue.map(&buffer()?, ..)?.into()),
        Object::Transfer(transfer.into()),
        Object::Timeline(timeline),
    ];
    for sharing in [Sharing::CoarseSvm, Sharing::SharedUsm(&device)] {
        if let Some(shared) = if_supported(SharedBuffer::from_slice(&context, sharing, &[3; 8]))? {
            objects.push(Object::Mapped(queue.map_shared(&shared, ..)?.into()));
            objects.push(Object::Shared(shared.into()));
        }
    }
    #[cfg(feature = "extensions")]
    objects.extend(if_supported(ext::Semaphore::new(&context, &device))?.map(Object::Semaphore));
    #[cfg(all(feature = "extensions", feature = "beta"))]
    if let Some(mut recorder) = if_supported(ext::CommandBuffer::record(queue))? {
        // SAFETY: the buffer has an element for each work-item, and is never mapped.
        unsafe {
            recorder.launch(&program.typed_kernel::<(Buffer<i32>,)>("one")?, (&buffer()?,), 8)?;
            let commands = recorder.finish()?;
            objects.push(Object::Event(queue.replay(&commands)?));
            objects.push(Object::CommandBuffer(commands.into()));
        }
    }
    Ok(objects)
}

fn queue_in(context: &Context) -> Result<Queue> {
    Queue::new(context, &use_context(context)?, Default::default())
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

thread_local! {
    /// Every object leads to the same devices and context, whose full description is read once after each drop.
    static QUERIED: RefCell<BTreeSet<*mut c_void>> = RefCell::default();
}

fn is_first_use<T>(handle: *mut T) -> bool {
    QUERIED.with_borrow_mut(|queried| queried.insert(handle.cast()))
}

fn use_device(device: &Device) -> Result<()> {
    if is_first_use(device.as_ptr()) {
        query_all::<DeviceValue, _>(device);
    }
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
    if is_first_use(context.as_ptr()) {
        context.describe(&device, &[])?;
    }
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
                    // PoCL would name another device for an adopted context, and the rest cannot be adopted.
                    _ => self,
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
                let read = queue_in(&image.context()?)?.read_image_async(
                    image,
                    image.region()?,
                    vec![1_u32; 16],
                );
                if let Some(read) = if_supported(read)? {
                    assert_eq!(read.wait()?, [0; 16]);
                }
                if_supported(queue_in(&image.context()?)?.migrate(image, Default::default()))?
                    .iter()
                    .try_for_each(Event::wait)?;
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
            Self::TypedKernel(kernel) => {
                let (context, queue) = (kernel.context()?, queue_in(&kernel.context()?)?);
                let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 4)?;
                // SAFETY: the buffer has an element for each work-item.
                unsafe { queue.launch(&**kernel, (&buffer,), 4) }?.wait()?;
            }
            Self::Transfer(transfer) => use_event(transfer.event())?,
            Self::Mapped(mapped) => {
                assert_eq!(use_event(mapped.event()).map(|()| &mapped[..])?, [3; 8])
            }
            Self::MappedImage(mapped) => assert!(mapped.rows().eq([[0; 4]; 4])),
            Self::Shared(shared) => {
                assert_eq!(*queue_in(&shared.context())?.map_shared(shared, ..)?, [3; 8])
            }
            Self::Timeline(timeline) => match timeline.summary() {
                Err(Error::Labelled { cause, .. }) => {
                    assert!(matches!(*cause, Error::ProfilingUnavailable { .. }))
                }
                #[cfg(feature = "trace")]
                Ok(_) => assert!(timeline.trace()?.contains("read")),
                summary => assert_eq!(summary?.rows[0].label, "read"),
            },
            #[cfg(feature = "extensions")]
            Self::Semaphore(semaphore) => {
                query_all::<SemaphoreValueKhr, _>(semaphore);
                let queue = queue_in(&semaphore.context())?;
                queue
                    .signal_semaphore(semaphore)
                    .and_then(|_| queue.wait_semaphore(semaphore))?
                    .wait()?;
            }
            #[cfg(all(feature = "extensions", feature = "beta"))]
            Self::CommandBuffer(commands) => query_all::<CommandBufferValueKhr, _>(&**commands),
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
            QUERIED.take();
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
    // Between them, these have every kind of object. The mock's devices have no sub-groups to query.
    let extensions = usize::from(cfg!(feature = "extensions"));
    let command_buffers = extensions * usize::from(cfg!(feature = "beta"));
    for (name, kinds) in
        [("intel-cpu", 10), ("nvidia-h100", 9 + extensions), ("pocl-7.1", 10 + command_buffers)]
    {
        let script = Script::shipped(name)?
            .answer(PlatformInfo::Version, Recorded::Text("OpenCL 2.0".into()))
            // PoCL's sub-devices are leaked on purpose.
            .answer(PlatformInfo::Name, Recorded::Text("mock".into()));
        script.run(|| {
            let objects = graph(first_device(), &mut fastrand::Rng::with_seed(0)).unwrap();
            let unreleased = cl_mock::usage().unwrap().unreleased;
            assert_eq!(unreleased.len(), kinds, "a kind of object is missing: {unreleased:?}");
            drop(objects);
            drop_in_random_orders(0..4).unwrap();
            assert_eq!(cl_mock::usage().unwrap().unreleased, [].into());
        })?;
    }
    Ok(())
}

#[test]
fn overlapping_sub_buffers_are_dropped_in_any_order() -> Result<()> {
    let rig = common::Rig::new();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let whole = rig.buffer::<u32>(&[0; 4096]);
        let mut parts = Vec::new();
        for value in 0..12 {
            let start = 1024 * random.usize(..4);
            let part = whole.sub_buffer(start..4096.min(start + 1024 * random.usize(1..=2)))?;
            rig.queue.fill(&part, .., value)?;
            assert_eq!(rig.queue.read_all(&whole)?[start], value);
            parts.push(part);
            rig.queue.fill(random.choice(&parts).unwrap(), .., 0)?.wait()?;
            parts.retain(|_| random.u8(..4) > 0);
        }
    }
    Ok(())
}

#[test]
fn nvidia_releases_the_newer_of_two_overlapping_sub_buffers_first_on_the_mock()
-> Result<(), cl_mock::Error> {
    cl_mock::Script::shipped("nvidia-h100")?.run(|| {
        let whole = common::Rig::new().buffer::<u32>(&[0; 4096]);
        let [older, newer, apart] =
            [0..2048, 1024..2048, 2048..4096].map(|range| whole.sub_buffer(range).unwrap());
        let live = || cl_mock::usage().unwrap().unreleased["cl_mem"];
        drop(older);
        assert_eq!(live(), 4);
        drop(apart);
        assert_eq!(live(), 3);
        drop(newer);
        assert_eq!(live(), 1);

        let mut window = whole.sub_buffer(0..2048).unwrap();
        for start in [1024, 2048, 1024, 0].repeat(50) {
            window = whole.sub_buffer(start..start + 2048).unwrap();
        }
        assert_eq!(live(), 3);
        drop(window);
        assert_eq!(live(), 1);
    })
}
