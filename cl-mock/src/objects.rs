//! The driver's objects, and their reference counts.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use cl_query::{CommandExecutionStatus, CommandType, ImageFormat, MemObjectType, Status};
use cl_recording::{RecordedDevice, RecordedPlatform};

use crate::area::Area;
use crate::declarations;
use crate::outcome::{Outcome, lock, stop};
use crate::work::Work;

/// Objects are never freed, so that a use after the last release can be caught.
#[repr(C)]
pub(crate) struct Object {
    /// An ICD loader reads this field.
    dispatch: usize,
    /// The application's references. A child holds none.
    references: AtomicU32,
    /// What the object was made from.
    pub parent: Option<&'static Object>,
    pub kind: Kind,
    callbacks: Mutex<Vec<(Moment, Callback)>>,
}

/// Takes an event's status.
pub(crate) type Callback = Box<dyn FnOnce(i32) + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Completion,
    Release,
}

pub(crate) enum Kind {
    Platform(&'static RecordedPlatform),
    Device(&'static RecordedDevice),
    Context {
        devices: Vec<&'static Object>,
    },
    Queue {
        device: &'static Object,
        properties: u64,
    },
    Program {
        source: String,
        /// The source with its includes, as the last build has found them.
        code: Mutex<String>,
        options: Mutex<String>,
    },
    /// With the memory that its arguments name, by their index.
    Kernel(declarations::Kernel, Mutex<BTreeMap<u32, Area>>),
    Mem {
        flags: u64,
        storage: Storage,
    },
    Sampler,
    Event {
        command: CommandType,
        status: AtomicI32,
        /// Unlike an address, it is the same in each run.
        number: u64,
    },
    /// SVM or USM.
    Shared(Area),
    Mapping,
    Semaphore {
        is_signalled: AtomicBool,
    },
    CommandBuffer {
        commands: Mutex<Vec<Work>>,
        is_final: AtomicBool,
    },
}

impl Kind {
    pub(crate) fn program(source: String) -> Self {
        Self::Program { code: Mutex::new(source.clone()), source, options: Mutex::default() }
    }

    pub(crate) fn event(command: CommandType, status: CommandExecutionStatus) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::SeqCst);
        Self::Event { command, status: AtomicI32::new(status.raw()), number }
    }
}

pub(crate) enum Storage {
    Buffer(Area),
    Image { kind: MemObjectType, format: ImageFormat, pixel_size: usize, pixels: Area },
    Pipe { packet_size: u32, max_packets: u32 },
}

/// The C type of a handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type {
    pub name: &'static str,
    /// What a function returns for a handle that is not of this type.
    pub invalid: Status,
}

impl Type {
    pub(crate) const PLATFORM: Self = Self::new("cl_platform_id", Status::InvalidPlatform);
    pub(crate) const DEVICE: Self = Self::new("cl_device_id", Status::InvalidDevice);
    pub(crate) const CONTEXT: Self = Self::new("cl_context", Status::InvalidContext);
    pub(crate) const QUEUE: Self = Self::new("cl_command_queue", Status::InvalidCommandQueue);
    pub(crate) const PROGRAM: Self = Self::new("cl_program", Status::InvalidProgram);
    pub(crate) const KERNEL: Self = Self::new("cl_kernel", Status::InvalidKernel);
    pub(crate) const MEM: Self = Self::new("cl_mem", Status::InvalidMemObject);
    pub(crate) const SAMPLER: Self = Self::new("cl_sampler", Status::InvalidSampler);
    pub(crate) const EVENT: Self = Self::new("cl_event", Status::InvalidEvent);
    pub(crate) const SHARED: Self = Self::new("shared memory", Status::InvalidValue);
    pub(crate) const MAPPING: Self = Self::new("mapping", Status::InvalidValue);
    pub(crate) const SEMAPHORE: Self = Self::new("cl_semaphore_khr", Status::InvalidSemaphoreKhr);
    pub(crate) const COMMAND_BUFFER: Self =
        Self::new("cl_command_buffer_khr", Status::from_raw(-1138));

    const fn new(name: &'static str, invalid: Status) -> Self {
        Self { name, invalid }
    }

    /// The object at this address, which is looked up and never followed.
    ///
    /// A released object is refused while a child still names it, as Intel's driver does. Once none does,
    /// every driver has freed it.
    pub(crate) fn find(self, raw: *mut c_void) -> Outcome<&'static Object> {
        let objects = objects();
        let object = objects.get(&raw.addr()).filter(|object| object.c_type() == self);
        let object = *object.ok_or(self.invalid)?;
        if object.references() > 0 {
            return Ok(object);
        }
        if !objects.values().any(|child| child.references() > 0 && child.descends_from(object)) {
            stop("an object was used after its last release");
        }
        Err(self.invalid)
    }
}

fn objects() -> MutexGuard<'static, BTreeMap<usize, &'static Object>> {
    static OBJECTS: Mutex<BTreeMap<usize, &'static Object>> = Mutex::new(BTreeMap::new());
    lock(&OBJECTS)
}

/// The objects that the application has yet to release.
pub(crate) fn unreleased() -> Vec<&'static Object> {
    let is_held = |object: &&Object| object.is_counted() && object.references() > 0;
    objects().values().copied().filter(is_held).collect()
}

impl Object {
    /// `dispatch` is the address of the driver's `cl_icd_dispatch`.
    pub(crate) fn platform(dispatch: usize, recorded: &'static RecordedPlatform) -> &'static Self {
        Self::new(dispatch, None, Kind::Platform(recorded))
    }

    /// A root device of this platform.
    pub(crate) fn root_device(&'static self, recorded: &'static RecordedDevice) -> &'static Self {
        Self::new(self.dispatch, Some(self), Kind::Device(recorded))
    }

    fn new(dispatch: usize, parent: Option<&'static Self>, kind: Kind) -> &'static Self {
        let object = Box::leak(Box::new(Self {
            dispatch,
            references: AtomicU32::new(1),
            parent,
            kind,
            callbacks: Mutex::default(),
        }));
        objects().insert(object.as_ptr().addr(), object);
        object
    }

    /// The handle of a new object that is made from this one.
    pub(crate) fn child(&'static self, kind: Kind) -> *mut c_void {
        self.child_object(kind).as_ptr()
    }

    pub(crate) fn child_object(&'static self, kind: Kind) -> &'static Self {
        Self::new(self.dispatch, Some(self), kind)
    }

    pub(crate) fn address(&self) -> usize {
        self.as_ptr().addr()
    }

    /// Of an event.
    pub(crate) fn number(&self) -> u64 {
        if let Kind::Event { number, .. } = self.kind { number } else { 0 }
    }

    /// Of an event.
    pub(crate) fn status(&self) -> i32 {
        if let Kind::Event { status, .. } = &self.kind { status.load(Ordering::SeqCst) } else { 0 }
    }

    pub(crate) fn set_status(&self, new: i32) {
        if let Kind::Event { status, .. } = &self.kind {
            status.store(new, Ordering::SeqCst);
        }
    }

    /// The bytes of a buffer, an image or shared memory.
    pub(crate) fn area(&self) -> Option<Area> {
        match self.kind {
            Kind::Mem {
                storage: Storage::Buffer(area) | Storage::Image { pixels: area, .. },
                ..
            }
            | Kind::Shared(area) => Some(area),
            _ => None,
        }
    }

    pub(crate) fn as_ptr(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    pub(crate) fn c_type(&self) -> Type {
        match self.kind {
            Kind::Platform(_) => Type::PLATFORM,
            Kind::Device(_) => Type::DEVICE,
            Kind::Context { .. } => Type::CONTEXT,
            Kind::Queue { .. } => Type::QUEUE,
            Kind::Program { .. } => Type::PROGRAM,
            Kind::Kernel(..) => Type::KERNEL,
            Kind::Mem { .. } => Type::MEM,
            Kind::Sampler => Type::SAMPLER,
            Kind::Event { .. } => Type::EVENT,
            Kind::Shared(_) => Type::SHARED,
            Kind::Mapping => Type::MAPPING,
            Kind::Semaphore { .. } => Type::SEMAPHORE,
            Kind::CommandBuffer { .. } => Type::COMMAND_BUFFER,
        }
    }

    /// Platforms and root devices have no count.
    pub(crate) fn is_counted(&self) -> bool {
        self.parent
            .is_some_and(|parent| self.c_type() != Type::DEVICE || parent.c_type() == Type::DEVICE)
    }

    pub(crate) fn references(&self) -> u32 {
        self.references.load(Ordering::SeqCst)
    }

    pub(crate) fn retain(&self) {
        self.references.fetch_add(self.is_counted().into(), Ordering::SeqCst);
    }

    /// Returns whether that was the last reference.
    pub(crate) fn release(&self) -> bool {
        self.is_counted() && self.references.fetch_sub(1, Ordering::SeqCst) == 1
    }

    pub(crate) fn add_callback(&self, moment: Moment, callback: Callback) {
        lock(&self.callbacks).push((moment, callback));
    }

    /// Calls the callbacks of this moment, the latest first.
    pub(crate) fn call_back(&self, moment: Moment, status: i32) {
        let due: Vec<_> = lock(&self.callbacks).extract_if(.., |(own, _)| *own == moment).collect();
        due.into_iter().rev().for_each(|(_, callback)| callback(status));
    }

    /// The parent, its parent and so on, which ends at a platform.
    fn ancestors(&self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(self.parent, |object| object.parent)
    }

    /// This object if it is of the type, or else its nearest ancestor that is.
    pub(crate) fn nearest(&'static self, wanted: Type) -> Option<&'static Self> {
        [self].into_iter().chain(self.ancestors()).find(|object| object.c_type() == wanted)
    }

    fn descends_from(&'static self, other: &Self) -> bool {
        let lines = [self].into_iter().chain(self.devices().iter().copied());
        lines
            .flat_map(|start| [start].into_iter().chain(start.ancestors()))
            .any(|one| ptr::eq(one, other))
    }

    /// The devices of the object's context.
    pub(crate) fn devices(&'static self) -> &'static [&'static Self] {
        match self.nearest(Type::CONTEXT).map(|context| &context.kind) {
            Some(Kind::Context { devices }) => devices,
            _ => &[],
        }
    }

    /// One of the context's devices.
    pub(crate) fn device(&'static self, raw: *mut c_void) -> Outcome<&'static Self> {
        let device = Type::DEVICE.find(raw)?;
        let is_own = self.devices().iter().any(|own| ptr::eq(*own, device));
        is_own.then_some(device).ok_or(Status::InvalidDevice)
    }

    /// Fails unless both objects belong to one context.
    pub(crate) fn check_context(&'static self, other: &'static Self) -> Outcome {
        let context = |object: &'static Self| object.nearest(Type::CONTEXT).map(Self::as_ptr);
        if context(self) == context(other) { Ok(()) } else { Err(Status::InvalidContext) }
    }
}
