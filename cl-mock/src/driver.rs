//! The driver's objects, and their answers.

use std::ffi::c_void;
use std::io::Write;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use cl_query::prelude::*;
use cl_query::{
    BuildStatus, CommandExecutionStatus, CommandType, InfoGroup, OpenclVersion, Status,
};
use cl_recording::{Handle, Recorded, RecordedDevice, RecordedPlatform, Reply};

use crate::launch::SCRIPT_VARIABLE;
use crate::{Error, Script};

pub(crate) type Outcome<T = ()> = Result<T, Status>;

/// The groups that the mock has a function for.
pub(crate) const GROUPS: [&str; 8] = [
    PlatformInfo::C_TYPE,
    DeviceInfo::C_TYPE,
    ContextInfo::C_TYPE,
    CommandQueueInfo::C_TYPE,
    ProgramInfo::C_TYPE,
    ProgramBuildInfo::C_TYPE,
    EventInfo::C_TYPE,
    ProfilingInfo::C_TYPE,
];

/// Objects are never freed, so that a use after the last release can be caught.
#[repr(C)]
pub(crate) struct Object {
    /// An ICD loader reads this field.
    dispatch: usize,
    pub references: AtomicU32,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Platform(&'static RecordedPlatform),
    Device { answers: &'static RecordedDevice, platform: &'static Object },
    Context { devices: Vec<&'static Object> },
    Queue { context: &'static Object, device: &'static Object, properties: u64 },
    Program { context: &'static Object, source: String },
    Buffer { context: &'static Object, flags: u64, bytes: Mutex<Vec<u8>> },
    Event { queue: &'static Object },
}

pub(crate) struct Driver {
    pub script: &'static Script,
    /// Each platform with its devices.
    pub platforms: Vec<(&'static Object, Vec<&'static Object>)>,
    /// How often each of the script's answers has been asked for.
    turns: Vec<AtomicUsize>,
}

static OBJECTS: Mutex<Vec<&'static Object>> = Mutex::new(Vec::new());

/// A driver has no caller to return an error to, so it says why it stops.
fn stop(reason: impl std::fmt::Display) -> ! {
    let _ = writeln!(std::io::stderr(), "cl-mock: {reason}");
    std::process::abort()
}

/// The driver, or the status with which the script makes `function` fail.
pub(crate) fn driver(function: &str) -> Outcome<&'static Driver> {
    static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| {
        let unset =
            || Error::new(format_args!("{SCRIPT_VARIABLE} must name a recording or a script"));
        let script = std::env::var_os(SCRIPT_VARIABLE).ok_or_else(unset).and_then(Script::load);
        // OpenCL has no status for this, and an empty list of platforms alone would be a riddle.
        script
            .inspect_err(|error| drop(writeln!(std::io::stderr(), "cl-mock: {error}")))
            .ok()
            .map(Driver::new)
    });
    let driver = DRIVER.as_ref().ok_or(Status::PlatformNotFoundKhr)?;
    driver
        .script
        .faults
        .failures
        .get(function)
        .map_or(Ok(driver), |status| Err(Status::from_raw(*status)))
}

impl Object {
    pub(crate) fn new(kind: Kind) -> &'static Self {
        let object = Box::leak(Box::new(Self {
            dispatch: crate::dispatch::table(),
            references: AtomicU32::new(1),
            kind,
        }));
        OBJECTS.lock().unwrap_or_else(PoisonError::into_inner).push(object);
        object
    }

    /// The object at this address, which is looked up and never followed.
    pub(crate) fn find(raw: *mut c_void, otherwise: Status) -> Outcome<&'static Self> {
        let objects = OBJECTS.lock().unwrap_or_else(PoisonError::into_inner);
        let object = *objects.iter().find(|object| object.as_ptr() == raw).ok_or(otherwise)?;
        if object.references.load(Ordering::SeqCst) == 0 {
            stop("an object was used after its last release");
        }
        Ok(object)
    }

    pub(crate) fn as_ptr(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// The objects that this one holds a reference to.
    fn parents(&self) -> Vec<&'static Self> {
        match self.kind {
            Kind::Queue { context, .. }
            | Kind::Program { context, .. }
            | Kind::Buffer { context, .. } => vec![context],
            Kind::Event { queue } => vec![queue],
            _ => Vec::new(),
        }
    }

    /// Makes an object that keeps its parents alive.
    pub(crate) fn child(kind: Kind) -> *mut c_void {
        let object = Self::new(kind);
        object.parents().into_iter().for_each(Self::retain);
        object.as_ptr()
    }

    pub(crate) fn retain(&self) {
        self.references.fetch_add(1, Ordering::SeqCst);
    }

    pub(crate) fn release(&self) {
        if self.references.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.parents().into_iter().for_each(Self::release);
        }
    }

    pub(crate) fn devices(&self) -> &[&'static Self] {
        match &self.kind {
            Kind::Context { devices } => devices,
            Kind::Program { context, .. } => context.devices(),
            _ => &[],
        }
    }

    fn platform(&'static self) -> &'static Self {
        match &self.kind {
            Kind::Platform(_) => self,
            Kind::Device { platform, .. } => platform,
            Kind::Context { devices } => devices[0].platform(),
            Kind::Queue { context, .. }
            | Kind::Program { context, .. }
            | Kind::Buffer { context, .. } => context.platform(),
            Kind::Event { queue } => queue.platform(),
        }
    }
}

impl Driver {
    fn new(script: Script) -> Self {
        let script: &'static Script = Box::leak(Box::new(script));
        let platforms = script.recording.platforms().iter().map(|recorded| {
            let platform = Object::new(Kind::Platform(recorded));
            let devices = recorded.devices().unwrap_or_default().iter();
            (
                platform,
                devices.map(|answers| Object::new(Kind::Device { answers, platform })).collect(),
            )
        });
        let turns = script.faults.answers.iter().map(|_| AtomicUsize::new(0)).collect();
        Self { script, platforms: platforms.collect(), turns }
    }

    /// Crashes, as a real driver does when it is called through a slot that it is too old to have filled.
    pub(crate) fn require(&self, object: &'static Object, function: &str, version: [u16; 2]) {
        let Reply::Bytes(text) =
            self.reply(object.platform(), PlatformInfo::C_TYPE, PlatformInfo::Version.raw(), 0)
        else {
            return;
        };
        let own =
            OpenclVersion::from_driver_text(String::from_utf8_lossy(&text).trim_end_matches('\0'));
        if let Some(own) = own.filter(|own| *own < version.into()) {
            stop(format_args!("{function} was called on a platform of OpenCL {own}"));
        }
    }

    /// The script's answer, else the recording's, else what the object knows of itself.
    pub(crate) fn reply(
        &self,
        object: &'static Object,
        group: &str,
        key: u32,
        room: usize,
    ) -> Reply {
        let mut faults = self.script.faults.answers.iter().zip(&self.turns);
        let scripted = faults.rfind(|(fault, _)| (fault.group.as_str(), fault.key) == (group, key));
        let scripted = scripted.and_then(|(fault, turn)| {
            fault.replies.get(turn.fetch_add(1, Ordering::SeqCst)).or(fault.replies.last())
        });
        let recorded = match object.kind {
            Kind::Platform(answers) => answers.recorded(key.into()),
            Kind::Device { answers, .. } => answers.recorded(key.into()),
            _ => None,
        };
        let own = self.own_answer(object, group, key);
        match scripted.or(recorded).or(own.as_ref()) {
            Some(answer) => answer.reply(room, |handle| self.address(handle)),
            None => Reply::Status(Status::InvalidValue),
        }
    }

    fn address(&self, handle: Handle) -> usize {
        let object = match handle {
            Handle::Platform(platform) => {
                self.platforms.get(usize::from(platform)).map(|(platform, _)| platform)
            }
            Handle::Device(platform, device) => self
                .platforms
                .get(usize::from(platform))
                .and_then(|(_, devices)| devices.get(usize::from(device))),
            _ => None,
        };
        object.map_or(0, |object| object.as_ptr().expose_provenance())
    }

    fn own_answer(&self, object: &'static Object, group: &str, key: u32) -> Option<Recorded> {
        let handles = |objects: &[&Object]| {
            Recorded::Sizes(
                objects.iter().map(|object| object.as_ptr().expose_provenance() as u64).collect(),
            )
        };
        let references = Recorded::U32(object.references.load(Ordering::SeqCst));
        let device_count = Recorded::U32(object.devices().len() as u32);
        Some(match &object.kind {
            Kind::Device { platform, .. } if key == DeviceInfo::Platform.raw() => {
                handles(&[platform])
            }
            Kind::Platform(_) | Kind::Device { .. } => return None,
            Kind::Context { devices } => match key.into() {
                ContextInfo::ReferenceCount => references,
                ContextInfo::Devices => handles(devices),
                ContextInfo::NumDevices => device_count,
                _ => return None,
            },
            Kind::Queue { context, device, properties } => match key.into() {
                CommandQueueInfo::ReferenceCount => references,
                CommandQueueInfo::Context => handles(&[context]),
                CommandQueueInfo::Device => handles(&[device]),
                CommandQueueInfo::Properties => Recorded::U64(*properties),
                _ => return None,
            },
            Kind::Program { .. } if group == ProgramBuildInfo::C_TYPE => match key.into() {
                ProgramBuildInfo::BuildLog => Recorded::Text(String::new()),
                ProgramBuildInfo::BuildStatus
                    if self.script.faults.failures.contains_key("clBuildProgram") =>
                {
                    Recorded::U32(BuildStatus::Error.raw() as u32)
                }
                ProgramBuildInfo::BuildStatus => Recorded::U32(BuildStatus::Success.raw() as u32),
                _ => return None,
            },
            Kind::Program { context, source } => match key.into() {
                ProgramInfo::ReferenceCount => references,
                ProgramInfo::Context => handles(&[context]),
                ProgramInfo::Devices => handles(object.devices()),
                ProgramInfo::NumDevices => device_count,
                ProgramInfo::Source => Recorded::Text(source.clone()),
                ProgramInfo::BinarySizes => Recorded::Sizes(vec![0; object.devices().len()]),
                _ => return None,
            },
            Kind::Buffer { context, flags, bytes } => match key.into() {
                MemInfo::Context => handles(&[context]),
                MemInfo::Flags => Recorded::U64(*flags),
                MemInfo::Size => Recorded::Sizes(vec![bytes.lock().ok()?.len() as u64]),
                _ => return None,
            },
            Kind::Event { .. } if group == ProfilingInfo::C_TYPE => {
                Recorded::Status(Status::ProfilingInfoNotAvailable.raw())
            }
            Kind::Event { queue } => match key.into() {
                EventInfo::ReferenceCount => references,
                EventInfo::CommandQueue => handles(&[queue]),
                EventInfo::Context => handles(&queue.parents()),
                EventInfo::CommandType => Recorded::U32(CommandType::Marker.raw()),
                EventInfo::CommandExecutionStatus => {
                    Recorded::U32(CommandExecutionStatus::Complete.raw() as u32)
                }
                _ => return None,
            },
        })
    }
}
