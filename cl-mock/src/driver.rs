//! The driver: its script, its platforms, and the order in which it looks for an answer.

use std::ffi::c_void;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cl_query::prelude::*;
use cl_query::{OpenclVersion, Status};
use cl_recording::{Handle, Reply};

use crate::launch::SCRIPT_VARIABLE;
use crate::object_info::{Question, own_answer};
use crate::objects::{Kind, Object, Outcome, Type, stop};
use crate::script::Override;
use crate::{Error, Script};

pub(crate) struct Driver {
    pub script: &'static Script,
    /// Each platform with its devices.
    pub platforms: Vec<(&'static Object, Vec<&'static Object>)>,
    /// How often each of the script's answers has been queried.
    turns: Vec<AtomicUsize>,
}

/// The driver, or the status with which the script makes `function` fail.
pub(crate) fn driver(function: &'static str) -> Outcome<&'static Driver> {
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
    crate::inspect::log_call(function);
    let driver = DRIVER.as_ref().ok_or(Status::PlatformNotFoundKhr)?;
    driver
        .script
        .faults
        .failures
        .get(function)
        .map_or(Ok(driver), |status| Err(Status::from_raw(*status)))
}

impl Driver {
    fn new(script: Script) -> Self {
        let script: &'static Script = Box::leak(Box::new(script));
        let platforms = script.original.platforms().iter().map(|recorded| {
            let platform = Object::new(None, Kind::Platform(recorded));
            let devices = recorded.devices().unwrap_or_default().iter();
            (
                platform,
                devices.map(|answers| Object::new(Some(platform), Kind::Device(answers))).collect(),
            )
        });
        let turns = script.faults.answers.iter().map(|_| AtomicUsize::new(0)).collect();
        Self { script, platforms: platforms.collect(), turns }
    }

    /// The first argument of a function that came with `version`. On an older platform this crashes, as a
    /// real driver does when it is called through a slot that it never filled.
    pub(crate) fn find(
        &self,
        c_type: Type,
        raw: *mut c_void,
        function: &str,
        version: [u16; 2],
    ) -> Outcome<&'static Object> {
        let object = c_type.find(raw)?;
        let platform = object.nearest(Type::PLATFORM).unwrap_or(object);
        if let Reply::Bytes(text) = self.reply(platform, Question::of(PlatformInfo::Version), 0) {
            let text = String::from_utf8_lossy(&text);
            let own = OpenclVersion::from_driver_text(text.trim_end_matches('\0'));
            if let Some(own) = own.filter(|own| *own < version.into()) {
                stop(format_args!("{function} was called on a platform of OpenCL {own}"));
            }
        }
        Ok(object)
    }

    /// The script's answer, else the recording's, else what the object knows of itself.
    pub(crate) fn reply(
        &self,
        object: &'static Object,
        question: Question,
        capacity: usize,
    ) -> Reply {
        let Question { group, key, argument } = question;
        let kernel =
            if let Kind::Kernel(kernel) = &object.kind { Some(&kernel.name) } else { None };
        let is_for_it = |answer: &Override| {
            (answer.group.as_str(), answer.key) == (group, key)
                && answer.kernel.as_ref().is_none_or(|name| Some(name) == kernel)
                && answer.argument.is_none_or(|index| index == argument)
        };
        let scripted = self
            .script
            .faults
            .answers
            .iter()
            .zip(&self.turns)
            .rfind(|(answer, _)| is_for_it(answer));
        let scripted = scripted.and_then(|(fault, turn)| {
            fault.replies.get(turn.fetch_add(1, Ordering::SeqCst)).or(fault.replies.last())
        });
        let recorded = match object.kind {
            Kind::Platform(answers) => answers.recorded(key.into()),
            Kind::Device(answers) => answers.recorded(key.into()),
            _ => None,
        };
        let own = own_answer(self.script, object, question);
        // A sub-device differs from the recorded device in what it knows of itself.
        let (first, second) =
            if object.is_counted() { (own.as_ref(), recorded) } else { (recorded, own.as_ref()) };
        match scripted.or(first).or(second) {
            Some(answer) => answer.reply(capacity, |handle| self.address(handle)),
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
}
