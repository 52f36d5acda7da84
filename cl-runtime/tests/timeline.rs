//! Timelines and timers. `scripts/drivers` runs this on each driver.

mod common;

use cl_runtime::prelude::*;
use cl_runtime::timeline::Timeline;
use cl_runtime::*;
use common::{Rig, if_supported, refused};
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
    if let Some(before) = before {
        let (_, host) = rig.device.device_and_host_timer()?;
        assert!((before..=rig.device.host_timer()?).contains(&host));
    }
    Ok(())
}
