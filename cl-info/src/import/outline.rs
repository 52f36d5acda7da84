//! Sorts the entries of any format into platforms and devices.

use std::collections::{BTreeSet, HashMap};

use cl_recording::{Answers, Handle, ListingFailure, Recorded, Recording};
use cl_runtime::{DeviceInfo, PlatformInfo, Status};

use super::entry::{Entry, PLATFORM_NAME};
use super::values::{self, Query};
use super::warnings::{Warnings, quoted};
use crate::Result;
use crate::group::Group;

/// Platforms and devices together. Each takes far more memory than the line that starts it.
const MOST_OBJECTS: usize = 1 << 16;

struct Platform {
    answers: Answers<PlatformInfo>,
    devices: Vec<Answers<DeviceInfo>>,
    /// What clinfo says of the devices: their number, or the status of a failure.
    device_count: Option<std::result::Result<usize, i32>>,
}

/// What the next answer is about.
#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Start,
    Platform(usize),
    /// The list of a platform's devices, outside any of them.
    Listing(usize),
    /// The last device of a platform.
    Device(usize),
    Offline,
    End,
}

#[derive(Default)]
struct Outline {
    platforms: Vec<Platform>,
    platform_count: Option<usize>,
    /// The platforms whose devices are still to come, in all and by name.
    unlisted: BTreeSet<usize>,
    by_name: HashMap<String, BTreeSet<usize>>,
    objects: usize,
    place: Place,
    warnings: Warnings,
}

/// The recording and the warnings. Without a platform, the recording is empty.
pub(super) fn assemble(entries: &[Entry]) -> Result<(Recording, Vec<String>)> {
    let mut outline = Outline::default();
    for (index, entry) in entries.iter().enumerate() {
        match entry {
            Entry::PlatformCount(_) if outline.is_an_output() => {
                outline.warnings.stray.add("a second output of clinfo".to_owned());
                break;
            }
            // Prose before the output may quote some of its lines.
            Entry::PlatformCount(count) => {
                outline = Outline { platform_count: count.parse().ok(), ..Outline::default() };
            }
            _ if matches!(outline.place, Place::End) => {}
            _ => outline.add(entry, &entries[index + 1..]),
        }
        if outline.objects > MOST_OBJECTS {
            return Err(format!("it has more than {MOST_OBJECTS} platforms and devices").into());
        }
    }
    outline.finish()
}

impl Outline {
    fn is_an_output(&self) -> bool {
        self.platforms.iter().any(|platform| matches!(platform.device_count, Some(Ok(1..))))
    }

    fn add(&mut self, entry: &Entry, later: &[Entry]) {
        match entry {
            Entry::Answer(query, name) if query == PLATFORM_NAME => self.platform_name(name, later),
            Entry::Answer(query, text) if query.starts_with(PlatformInfo::PREFIX) => {
                self.platform_answer(query, text);
            }
            // clinfo builds a kernel for one line.
            Entry::Answer(query, _) if query.starts_with("CL_KERNEL_") => {}
            Entry::Answer(query, text) => self.device_answer(query, text),
            Entry::Listing(index) => drop(self.start_listing(*index)),
            Entry::DeviceCount(count) => {
                let index = match self.place {
                    Place::Listing(index) if self.platforms[index].device_count.is_none() => index,
                    _ => self.start_listing(None),
                };
                let failure = || values::failure(count).map(Err);
                self.platforms[index].device_count = count.parse().ok().map(Ok).or_else(failure);
            }
            Entry::NewDevice => self.new_device(),
            Entry::Offline => self.place = Place::Offline,
            Entry::End => self.place = Place::End,
            Entry::UnknownLabel(label) => self.warnings.unknown.add(quoted(label)),
            Entry::Unreadable(label, value) => self.unreadable(label, value),
            Entry::Incomplete(what) => self.warnings.incomplete.add(quoted(what)),
            Entry::PlatformCount(_) => {}
        }
    }

    fn unreadable(&mut self, label: &str, value: &str) {
        self.warnings.unreadable.add(format!("{} for {label}", quoted(value)));
    }

    /// The name starts a platform's description, or stands inside one, or heads the platform's devices.
    fn platform_name(&mut self, name: &str, later: &[Entry]) {
        let next = later.iter().find(|entry| !matches!(entry, Entry::UnknownLabel(_)));
        let heads_devices = matches!(next, Some(Entry::DeviceCount(_) | Entry::NewDevice));
        let is_last = matches!(next, None | Some(Entry::Incomplete(_)));
        let namesakes = self.by_name.get_mut(name).filter(|_| heads_devices || is_last);
        let was_described = namesakes.is_some();
        let unlisted = namesakes.and_then(|indices| {
            std::iter::from_fn(|| indices.pop_first()).find(|index| self.unlisted.contains(index))
        });
        if unlisted.is_some() {
            self.start_listing(unlisted);
        } else if was_described && !matches!(next, Some(Entry::DeviceCount(_))) {
            // clinfo ends with the names once more, and their heading may have been filtered out.
            self.place = Place::End;
        } else {
            let index = self.platform_answer(PLATFORM_NAME, name);
            self.by_name.entry(name.to_owned()).or_default().insert(index);
            if heads_devices {
                self.start_listing(Some(index));
            }
        }
    }

    /// A platform ends where one of its queries comes again. Returns the platform's index.
    fn platform_answer(&mut self, name: &str, text: &str) -> usize {
        let answer = self.read::<PlatformInfo>(name, text);
        let repeats = |platform: &Platform| {
            answer.as_ref().is_some_and(|(key, _)| platform.answers.get(*key).is_some())
        };
        let index = match self.place {
            Place::Platform(index) if !repeats(&self.platforms[index]) => index,
            _ => self.new_platform(),
        };
        self.place = Place::Platform(index);
        if answer.is_some_and(|(key, own)| self.platforms[index].answers.insert(key, own).is_err())
        {
            self.unreadable(name, text);
        }
        index
    }

    fn new_platform(&mut self) -> usize {
        let index = self.platforms.len();
        let answers = Answers::default().partial(true);
        self.platforms.push(Platform { answers, devices: Vec::new(), device_count: None });
        self.unlisted.insert(index);
        self.objects += 1;
        index
    }

    /// Devices without a platform's name get a platform of their own, unless only one can be meant.
    fn start_listing(&mut self, index: Option<usize>) -> usize {
        let is_certain = self.unlisted.len() == 1
            && self.platform_count.is_none_or(|count| count <= self.platforms.len());
        let index = index.or(self.unlisted.first().copied().filter(|_| is_certain));
        let index = index.filter(|index| self.unlisted.contains(index));
        let index = index.unwrap_or_else(|| self.new_platform());
        self.unlisted.remove(&index);
        self.place = Place::Listing(index);
        index
    }

    fn new_device(&mut self) {
        let index = match self.place {
            Place::Offline => return,
            Place::Listing(index) | Place::Device(index) => index,
            _ => self.start_listing(None),
        };
        let Platform { devices, device_count, .. } = &mut self.platforms[index];
        if device_count.is_some_and(|count| devices.len() >= count.unwrap_or(0)) {
            self.place = Place::Listing(index);
            return;
        }
        devices.push(Answers::default().partial(true));
        self.objects += 1;
        self.place = Place::Device(index);
    }

    fn device_answer(&mut self, name: &str, text: &str) {
        let index = match self.place {
            Place::Device(index) => index,
            Place::Offline => return,
            _ => return self.warnings.stray.add(quoted(name)),
        };
        let Some((key, answer)) = self.read::<DeviceInfo>(name, text) else { return };
        let Some(device) = self.platforms[index].devices.last_mut() else { return };
        if device.get(key).is_some_and(|earlier| *earlier != answer) {
            // Another device has begun, whose first line is missing.
            self.place = Place::Listing(index);
            self.warnings.stray.add(quoted(name));
        } else if device.insert(key, answer).is_err() {
            self.unreadable(name, text);
        }
    }

    fn read<K: Group>(&mut self, name: &str, text: &str) -> Option<(K, Recorded)> {
        let Some(query) = Query::<K>::named(name) else {
            self.warnings.unknown.add(quoted(name));
            return None;
        };
        if values::has_only_a_size(&query, text) {
            return None;
        }
        let answer = values::answer(&query, text);
        if answer.is_none() {
            self.unreadable(name, text);
        }
        Some((query.key, answer?))
    }

    fn finish(mut self) -> Result<(Recording, Vec<String>)> {
        if let Some(count) = self.platform_count.filter(|count| *count > self.platforms.len()) {
            let missing = count - self.platforms.len();
            self.warnings.incomplete.add(format!("{missing} of the {count} platforms"));
        }
        let mut platforms = Vec::new();
        for (index, mut platform) in (0..=u16::MAX).zip(self.platforms) {
            match platform.device_count {
                Some(Ok(count)) if count > platform.devices.len() => {
                    let missing = count - platform.devices.len();
                    let what = format!("{missing} of the {count} devices of platform {index}");
                    self.warnings.incomplete.add(what);
                }
                None if self.unlisted.contains(&index.into()) => {
                    self.warnings.incomplete.add(format!("the devices of platform {index}"));
                }
                _ => {}
            }
            // A device of which nothing could be read is no device to choose.
            platform.devices.retain(|device| device.iter().next().is_some());
            for device in &mut platform.devices {
                device.insert(
                    DeviceInfo::Platform,
                    Recorded::Handles(vec![Handle::Platform(index)]),
                )?;
            }
            let devices = match platform.device_count {
                Some(Err(status)) => Err(ListingFailure::Status(Status::from_raw(status))),
                // In a partial recording, an empty list says that the devices are unknown.
                Some(Ok(0)) => Err(ListingFailure::Status(Status::DeviceNotFound)),
                _ => Ok(platform.devices),
            };
            platforms.push((platform.answers, devices));
        }
        Ok((Recording::from_answers(platforms)?, self.warnings.lines()))
    }
}
