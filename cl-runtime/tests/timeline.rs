//! Timelines and timers. `scripts/drivers` runs this on each driver.

#![cfg(feature = "trace")]

mod common;

use cl_runtime::prelude::*;
use cl_runtime::timeline::Timeline;
use cl_runtime::*;
use common::{Rig, if_supported, refused, skip, skip_for};
use serde_json::Value;

const ODD: &str = "a \"b\" \\ é\n\u{1b}[2J";

#[test]
fn a_timeline_sums_up_by_label_and_has_a_track_for_each_queue() -> Result<()> {
    let rig = Rig::new();
    let (second, buffer, mut timeline) =
        (rig.another_queue(), rig.buffer(&[0; 4096]), Timeline::new());
    timeline.name_queue(&second, ODD);
    let events = [
        ("write", rig.queue.write(&buffer, 0, &[1; 4096])?),
        ("write", rig.queue.write(&buffer, 0, &[2])?),
        (ODD, second.read(&buffer, 0, &mut [0; 64])?),
    ];
    events.iter().for_each(|(label, event)| timeline.record(*label, event));
    drop(second);

    if rig.is("rusticl") {
        refused(timeline.summary(), "`write`: the event has no time stamps");
        return skip("rusticl has no time stamps");
    }
    let summary = timeline.summary()?;
    let writes = summary.rows.iter().find(|row| row.label == "write").unwrap();
    let [one, other] = [events[0].1.duration()?, events[1].1.duration()?];
    assert_eq!(
        (writes.count, writes.total, writes.min, writes.max),
        (2, one + other, one.min(other), one.max(other))
    );
    assert!(summary.rows.len() == 2 && summary.rows[0].total >= summary.rows[1].total);
    assert!(summary.to_string().lines().count() == 3 && !summary.to_string().contains('\u{1b}'));

    let trace: Value = serde_json::from_str(&timeline.trace()?).unwrap();
    let entries = trace["traceEvents"].as_array().unwrap();
    let track_of = |label: &str| {
        let span =
            entries.iter().find(|entry| entry["ph"] == "X" && entry["name"] == label).unwrap();
        let is_title =
            |entry: &&Value| entry["name"] == "thread_name" && entry["tid"] == span["tid"];
        (
            entries.iter().find(is_title).unwrap()["args"]["name"].as_str().unwrap(),
            span["dur"].as_f64().unwrap(),
        )
    };
    assert_eq!(track_of(ODD), (ODD, events[2].1.duration()?.as_nanos() as f64 / 1000.0));
    assert!(track_of("write").0.starts_with("queue "));
    assert_eq!(entries.iter().filter(|entry| entry["ph"] == "X").count(), 3);
    Ok(())
}

#[test]
fn a_duration_is_measured_or_unavailable() -> Result<()> {
    let rig = Rig::new();
    let data = vec![1; 1 << 18];
    let event = rig.queue.write(&rig.buffer(&data), 0, &data)?;
    for duration in [event.duration(), event.profile().and_then(|profile| profile.duration())] {
        if rig.is("rusticl") {
            assert!(matches!(duration, Err(Error::ProfilingUnavailable { .. })), "{duration:?}");
        } else {
            assert!(duration?.as_nanos() > 1);
        }
    }
    Ok(())
}

#[test]
fn a_rusticl_that_measures_time_is_believed_on_the_mock() -> Result<(), cl_mock::Error> {
    use ProfilingInfo::{End, Queued, Start, Submit};
    let stamps = [(Queued, 0), (Submit, 1), (Start, 2), (End, 50)];
    let script =
        stamps.into_iter().fold(cl_mock::Script::shipped("rusticl")?, |script, (key, stamp)| {
            script.answer(key, cl_mock::Recorded::U64(stamp))
        });
    script.run(|| assert_eq!(Rig::new().queue.marker().unwrap().duration().unwrap().as_nanos(), 48))
}

#[test]
fn a_command_without_stamps_is_named() -> Result<()> {
    let (rig, mut timeline) = (Rig::new(), Timeline::new());
    assert!(
        timeline.summary()?.rows.is_empty()
            && serde_json::from_str::<Value>(&timeline.trace()?).is_ok()
    );
    let event = UserEvent::new(&rig.context)?;
    event.set_complete()?;
    timeline.record("gate", &event);
    refused(timeline.trace(), "`gate`: the event has no time stamps");
    Ok(())
}

#[test]
fn the_timers_do_not_run_backwards() -> Result<()> {
    let rig = Rig::new();
    let has_timers =
        rig.context.platform()?.host_timer_resolution().is_ok_and(|resolution| resolution > 0);
    let before = if_supported(rig.device.host_timer())?;
    assert_eq!(before.is_some(), has_timers && !rig.is_before([2, 1]));
    let Some(before) = before else {
        return skip_for(
            only_a_platform_with_timers_is_asked_on_the_mock,
            "the platform has no timers",
        );
    };
    let (_, host) = rig.device.device_and_host_timer()?;
    assert!((before..=rig.device.host_timer()?).contains(&host));
    Ok(())
}

#[test]
fn only_a_platform_with_timers_is_asked_on_the_mock() -> Result<(), cl_mock::Error> {
    for (name, has_timers) in [("intel-cpu", true), ("nvidia-h100", false)] {
        // The mock has no timers, so a call that reaches it fails.
        cl_mock::Script::shipped(name)?.run(|| {
            let device = common::first_device();
            let text =
                |call| if has_timers { call } else { "does not support synchronised timers" };
            refused(device.host_timer(), text("clGetHostTimer failed"));
            refused(device.device_and_host_timer(), text("clGetDeviceAndHostTimer failed"));
        })?;
    }
    Ok(())
}
