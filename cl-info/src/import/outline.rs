//! Sorts the entries of any format into platforms and devices.

use std::collections::{BTreeSet, HashMap, HashSet};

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
    /// The queries that have come, even if their values are lost.
    queries: HashSet<String>,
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
    /// Lines without a number of devices may be a quotation, and not an output.
    has_counted_a_device: bool,
    place: Place,
    warnings: Warnings,
}

/// The recording and the warnings. Without a platform, the recording is empty.
pub(super) fn assemble(entries: &[Entry]) -> Result<(Recording, Vec<String>)> {
    let mut outline = Outline::default();
    for (index, entry) in entries.iter().enumerate() {
        if matches!(entry, Entry::SecondOutput)
            || outline.has_counted_a_device && outline.cannot_go_on_with(entry)
        {
            outline.warnings.stray.add("a second output of clinfo".to_owned());
            break;
        }
        match entry {
            Entry::PlatformCount(count) => outline = outline.restart(count),
            _ if matches!(outline.place, Place::End) => {}
            _ => outline.add(entry, &entries[index + 1..]),
        }
        if outline.objects > MOST_OBJECTS {
            return Err(format!("it has more than {MOST_OBJECTS} platforms and devices").into());
        }
    }
    outline.finish()
}

fn is_of_platform(query: &str) -> bool {
    query.starts_with(PlatformInfo::PREFIX)
}

fn next(later: &[Entry]) -> Option<&Entry> {
    later.iter().find(|entry| !matches!(entry, Entry::UnknownLabel(_)))
}

impl Outline {
    /// clinfo counts the platforms, describes all of them, lists their devices, and ends with their names.
    fn cannot_go_on_with(&self, entry: &Entry) -> bool {
        let is_over = matches!(self.place, Place::End);
        match entry {
            Entry::PlatformCount(_) => true,
            Entry::Answer(query, _) if [PLATFORM_NAME, "CL_DEVICE_NAME"].contains(&&**query) => {
                false
            }
            Entry::Answer(query, _) => is_over || is_of_platform(query),
            Entry::DeviceCount(_) => {
                is_over || self.is_all_listed() && self.uncounted_listing().is_none()
            }
            _ => false,
        }
    }

    fn is_all_listed(&self) -> bool {
        self.unlisted.is_empty()
            && self.platform_count.is_some_and(|count| count <= self.platforms.len())
    }

    /// Forgets what came before the output, since prose may quote some of its lines.
    fn restart(self, platform_count: &str) -> Self {
        let mut outline = Self { platform_count: platform_count.parse().ok(), ..Self::default() };
        if self.platforms.iter().any(|platform| !platform.devices.is_empty()) {
            outline.warnings.stray.add("the devices before the number of platforms".to_owned());
        }
        outline
    }

    /// The platform whose devices are about to be counted.
    fn uncounted_listing(&self) -> Option<usize> {
        match self.place {
            Place::Listing(index) if self.platforms[index].device_count.is_none() => Some(index),
            _ => None,
        }
    }

    fn add(&mut self, entry: &Entry, later: &[Entry]) {
        match entry {
            Entry::Answer(query, name) if query == PLATFORM_NAME => self.platform_name(name, later),
            Entry::Answer(query, text) if is_of_platform(query) => {
                self.platform_answer(query, text);
            }
            // clinfo builds a kernel for one line.
            Entry::Answer(query, _) if query.starts_with("CL_KERNEL_") => {}
            Entry::Answer(query, text) => self.device_answer(query, text),
            Entry::Listing(index) => drop(self.start_listing(*index)),
            Entry::DeviceCount(count) => {
                let index = self.uncounted_listing().unwrap_or_else(|| self.start_listing(None));
                let failure = || values::failure(count).map(Err);
                self.platforms[index].device_count = count.parse().ok().map(Ok).or_else(failure);
                self.has_counted_a_device |=
                    matches!(self.platforms[index].device_count, Some(Ok(1..)));
            }
            Entry::NewDevice => self.new_device(),
            Entry::Offline => self.place = Place::Offline,
            Entry::End => self.place = Place::End,
            Entry::UnknownLabel(label) => self.warnings.unknown.add(quoted(label)),
            Entry::Unreadable(label, value) => self.unreadable(label, value),
            Entry::Incomplete(what) => {
                let is_in_description = match next(later) {
                    Some(Entry::Answer(query, _) | Entry::Incomplete(query)) => {
                        is_of_platform(query)
                    }
                    _ => false,
                };
                if is_of_platform(what) && is_in_description && !self.has_counted_a_device {
                    self.described_platform(what);
                }
                self.warnings.incomplete.add(quoted(what));
            }
            Entry::PlatformCount(_) | Entry::SecondOutput => {}
        }
    }

    fn unreadable(&mut self, label: &str, value: &str) {
        self.warnings.unreadable.add(format!("{} for {label}", quoted(value)));
    }

    /// The name starts a platform's description, or stands inside one, or heads the platform's devices.
    fn platform_name(&mut self, name: &str, later: &[Entry]) {
        let next = next(later);
        let heads_devices = matches!(next, Some(Entry::DeviceCount(_) | Entry::NewDevice));
        let is_last = matches!(next, None | Some(Entry::Incomplete(_)));
        let namesakes = self.by_name.get_mut(name).filter(|_| heads_devices || is_last);
        let was_described = namesakes.is_some();
        let unlisted = namesakes.and_then(|indices| {
            std::iter::from_fn(|| indices.pop_first()).find(|index| self.unlisted.contains(index))
        });
        // clinfo ends with the names once more, and their heading may have been filtered out.
        let is_repeated = was_described && !matches!(next, Some(Entry::DeviceCount(_)));
        let is_too_late = self.has_counted_a_device && (!heads_devices || self.is_all_listed());
        if unlisted.is_some() {
            self.start_listing(unlisted);
        } else if is_repeated || is_too_late {
            self.place = Place::End;
        } else {
            let index = self.platform_answer(PLATFORM_NAME, name);
            self.by_name.entry(name.to_owned()).or_default().insert(index);
            if heads_devices {
                self.start_listing(Some(index));
            }
        }
    }

    /// The index of the platform that a query describes. A platform ends where one of its queries comes again.
    fn described_platform(&mut self, name: &str) -> usize {
        let index = match self.place {
            Place::Platform(index) if !self.platforms[index].queries.contains(name) => index,
            _ => self.new_platform(),
        };
        self.platforms[index].queries.insert(name.to_owned());
        self.place = Place::Platform(index);
        index
    }

    /// Returns the platform's index.
    fn platform_answer(&mut self, name: &str, text: &str) -> usize {
        let index = self.described_platform(name);
        let answer = self.read::<PlatformInfo>(name, text);
        if answer.is_some_and(|(key, own)| self.platforms[index].answers.insert(key, own).is_err())
        {
            self.unreadable(name, text);
        }
        index
    }

    fn new_platform(&mut self) -> usize {
        let index = self.platforms.len();
        let answers = Answers::default().partial(true);
        self.platforms.push(Platform {
            answers,
            queries: HashSet::new(),
            devices: Vec::new(),
            device_count: None,
        });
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
        let parts = self.platforms.iter().map(|own| match own.device_count {
            Some(_) => 1,
            None => own.devices.len().max(1),
        });
        self.warnings.may_be_merged = self.platform_count.is_none() && parts.sum::<usize>() > 1;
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
