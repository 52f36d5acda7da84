//! The driver: its script, its platforms, and the order in which it looks for an answer.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use cl_api::cl_icd_dispatch;
use cl_query::prelude::*;
use cl_query::{OpenclVersion, Status};
use cl_recording::{Handle, Recorded, Reply};

use crate::execution::Executor;
use crate::object_info::{Question, own_answer};
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, replay, stop};
use crate::script::{Override, Script};

/// The driver's C functions.
#[derive(Clone, Copy)]
pub(crate) struct EntryPoints {
    pub dispatch_table: fn() -> cl_icd_dispatch,
    pub address: fn(&str) -> Option<*mut c_void>,
}

pub(crate) struct Driver {
    pub script: &'static Script,
    pub entry_points: EntryPoints,
    pub executor: Executor,
    /// Each platform with its devices.
    pub platforms: Vec<(&'static Object, Vec<&'static Object>)>,
    /// How often each of the script's answers has been queried.
    turns: Vec<AtomicUsize>,
}

impl Driver {
    pub(crate) fn new(script: Script, entry_points: EntryPoints) -> Self {
        let script: &'static Script = Box::leak(Box::new(script));
        let table = Box::into_raw(Box::new((entry_points.dispatch_table)())).expose_provenance();
        let platforms = script.original.platforms().iter().map(|recorded| {
            let platform = Object::platform(table, recorded);
            let devices = recorded.devices().unwrap_or_default().iter();
            (platform, devices.map(|device| platform.root_device(device)).collect())
        });
        let turns = script.overrides.answers.iter().map(|_| AtomicUsize::new(0)).collect();
        let executor = Executor::new(&script.overrides);
        Self { script, entry_points, executor, platforms: platforms.collect(), turns }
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
        if let Reply::Bytes(text) = self.reply(platform, Question::new(PlatformInfo::Version), 0) {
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
            if let Kind::Kernel(kernel, _) = &object.kind { Some(&kernel.name) } else { None };
        let is_for_it = |answer: &Override| {
            (answer.group.as_str(), answer.key) == (group, key)
                && answer.kernel.as_ref().is_none_or(|name| Some(name) == kernel)
                && answer.argument.is_none_or(|index| index == argument)
        };
        let scripted = self
            .script
            .overrides
            .answers
            .iter()
            .zip(&self.turns)
            .rfind(|(answer, _)| is_for_it(answer));
        let scripted = scripted.and_then(|(answer, turn)| {
            answer.replies.get(turn.fetch_add(1, Ordering::SeqCst)).or(answer.replies.last())
        });
        let recorded = match object.kind {
            Kind::Platform(answers) => answers.recorded(key.into()),
            Kind::Device(answers) => answers.recorded(key.into()),
            _ => None,
        };
        if question == Question::new(EventInfo::CommandExecutionStatus) {
            self.executor.nudge();
        }
        let own = own_answer(self.script, object, question);
        // A sub-device differs from the recorded device in what it knows of itself.
        let (first, second) =
            if object.is_counted() { (own.as_ref(), recorded) } else { (recorded, own.as_ref()) };
        match scripted.or(first).or(second) {
            Some(Recorded::Fault(fault)) => replay(*fault, format_args!("{group} {key:#X}")),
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
