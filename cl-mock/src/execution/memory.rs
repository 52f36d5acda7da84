//! Does a command's work. In the late mode, it aborts where a real driver would corrupt memory.

use std::collections::BTreeMap;

use super::graph::Command;
use crate::area::Area;
use crate::outcome::stop;
use crate::work::{Mapping, Step};

const JUNK: u8 = 0xDD;

pub(super) struct Memory {
    is_strict: bool,
    /// By the host's address.
    mappings: BTreeMap<usize, Mapping>,
    /// By its event's number, the host's memory that each pending command uses, with a checksum.
    host: BTreeMap<u64, Vec<(Area, u64)>>,
}

impl Memory {
    pub(super) fn new(is_strict: bool) -> Self {
        Self { is_strict, mappings: BTreeMap::new(), host: BTreeMap::new() }
    }

    /// The mock cannot see the host free memory, but an allocator writes to what it gets back.
    pub(super) fn watch_host(&mut self, command: &Command) {
        let areas = command.work.iter().flat_map(|step| [step.reads(), step.writes()]).flatten();
        let areas = areas.filter(|area| area.is_host && self.is_strict);
        let areas = Vec::from_iter(areas.map(|area| (area, area.checksum())));
        if !areas.is_empty() {
            self.host.insert(command.event.number(), areas);
        }
    }

    pub(super) fn end(&mut self, command: &Command, succeeds: bool) {
        let function = command.function;
        let watched = self.host.remove(&command.event.number()).unwrap_or_default();
        if watched.iter().any(|(area, checksum)| area.checksum() != *checksum) {
            stop(format_args!("host memory was changed or freed under a pending {function}"));
        }
        for step in &command.work {
            match step {
                _ if succeeds => {
                    self.check_mappings(step, function);
                    self.run(step);
                }
                Step::Map(_, Some(mapping)) if mapping.references() > 0 => _ = mapping.release(),
                _ => {}
            }
        }
    }

    fn check_mappings(&self, step: &Step, function: &str) {
        let conflicts = |mapping: &Mapping| {
            let areas = [step.writes(), step.reads().filter(|_| mapping.is_written)];
            areas.into_iter().flatten().any(|area| area.overlaps(mapping.source))
        };
        if self.is_strict && self.mappings.values().any(conflicts) {
            stop(format_args!("{function} ran on memory that is mapped"));
        }
    }

    fn run(&mut self, step: &Step) {
        match step {
            Step::Copy { source, target } => source.copy_now(*target),
            Step::Fill { target, pattern } => target.fill_now(pattern),
            Step::Map(mapping, _) => {
                mapping.source.copy_now(mapping.copy);
                self.mappings.insert(mapping.copy.as_ptr::<u8>().addr(), *mapping);
            }
            Step::Unmap(address) => self.mappings.remove(address).into_iter().for_each(unmap),
            Step::Free(shared) => _ = shared.release(),
            Step::Need(_) | Step::TakeTurn(_) => {}
        }
        if let Some(written) = step.writes().filter(|area| area.is_host) {
            let watched = self.host.values_mut().flatten();
            for (area, checksum) in watched.filter(|(area, _)| area.overlaps(written)) {
                *checksum = area.checksum();
            }
        }
    }
}

/// Afterwards a copy holds junk, so that a use of it shows.
fn unmap(Mapping { source, copy, is_written }: Mapping) {
    if !copy.overlaps(source) {
        if is_written {
            copy.copy_now(source);
        }
        copy.fill_now(&[JUNK]);
    }
}
