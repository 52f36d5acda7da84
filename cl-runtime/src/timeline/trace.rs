//! Writes the Trace Event format, in which a device is a process and a track is a thread.

use serde_json::{Value, json};

use super::span::Span;
use crate::error::kinds::{Error, Result, require};
use crate::ffi::device::Device;
use crate::object::queue::Queue;
use crate::select::identity::Identify;

struct Track {
    queue: usize,
    /// When its last command ends.
    end: u64,
}

pub(super) fn trace_json(mut spans: Vec<Span<'_>>, names: &[(Queue, String)]) -> Result<String> {
    // Each device with its first stamp.
    let mut devices: Vec<(Device, u64)> = Vec::new();
    let mut queues = Vec::new();
    let mut tracks = Vec::<Track>::new();
    let mut entries = Vec::new();
    spans.sort_by_key(|span| span.profile.start);
    for Span { label, event, profile, .. } in spans {
        let handle =
            event.held_queue()?.ok_or_else(|| Error::invalid("a user event has no track"))?;
        let device = require(&handle.device)?;
        let process =
            devices.iter().position(|(other, _)| other == device).unwrap_or(devices.len());
        if process == devices.len() {
            devices.push((device.clone(), profile.start));
            entries.push(name("process_name", process, 0, &device.display_name()?));
        }
        let queue = queues.iter().position(|other| *other == handle.raw()).unwrap_or(queues.len());
        if queue == queues.len() {
            queues.push(handle.raw());
        }
        let is_free = |track: &Track| track.queue == queue && track.end <= profile.start;
        let track = tracks.iter().position(is_free).unwrap_or(tracks.len());
        if track == tracks.len() {
            let given = names.iter().rfind(|(named, _)| named.as_ptr() == handle.raw());
            let mut title =
                given.map_or_else(|| format!("queue {queue}"), |(_, name)| name.clone());
            if tracks.iter().any(|track| track.queue == queue) {
                title += " (overlapping)";
            }
            tracks.push(Track { queue, end: 0 });
            entries.push(name("thread_name", process, track, &title));
        }
        tracks[track].end = profile.end;
        entries.push(json!({
            "ph": "X",
            "pid": process + 1,
            "tid": track + 1,
            "name": label,
            "ts": microseconds(profile.start - devices[process].1),
            "dur": microseconds(profile.end - profile.start),
        }));
    }
    let trace =
        Value::from_iter([("displayTimeUnit", Value::from("ns")), ("traceEvents", entries.into())]);
    Ok(format!("{trace}\n"))
}

/// Perfetto keeps the number 0 for the idle process.
fn name(kind: &str, process: usize, track: usize, text: &str) -> Value {
    json!({ "ph": "M", "pid": process + 1, "tid": track + 1, "name": kind, "args": { "name": text } })
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1000.0
}
