//! Buffers and shared memory behind one interface, and what the model knows of them.

use std::cell::RefCell;
use std::ops::{Deref, Range};
use std::rc::Rc;

use cl_runtime::command::{Commands, WithoutEvent};
use cl_runtime::host::{Mapped, MappedMut, Transfer, TransferError};
use cl_runtime::shared::SharedBuffer;
use cl_runtime::*;

/// A bit for each of a thread's user events.
pub(crate) type Gates = u128;

pub(crate) enum Object {
    Buffer(Buffer<u32>),
    Shared { shared: SharedBuffer<u32>, is_usm: bool, can_map: bool },
}

/// An object, and the part of an allocation that it stands for.
pub(crate) struct View {
    pub object: Object,
    pub extent: Range<usize>,
    pub allocation: Rc<RefCell<Allocation>>,
}

pub(crate) struct Allocation {
    /// The contents once all commands so far have run.
    pub data: Vec<u32>,
    pub uses: Vec<Use>,
}

/// A command that later ones may have to follow.
#[derive(Clone)]
pub(crate) struct Use {
    pub extent: Range<usize>,
    pub writes: bool,
    /// `None` for a command without one.
    pub event: Option<Event>,
    pub queue: Queue,
    /// Those that hold it back.
    pub gates: Gates,
}

pub(crate) enum Slice {
    Read(Mapped<u32>),
    Write(MappedMut<u32>),
}

impl Deref for Slice {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        match self {
            Self::Read(mapped) => mapped,
            Self::Write(mapped) => mapped,
        }
    }
}

pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

pub(crate) type Started = Result<Transfer<Vec<u32>>, TransferError<Vec<u32>>>;

macro_rules! either {
    ($view:ident, $commands:ident.$buffer:ident or $shared:ident($($argument:expr),*)) => {
        match &$view.object {
            Object::Buffer(buffer) => $commands.$buffer(buffer, $($argument),*),
            Object::Shared { shared, .. } => $commands.$shared(shared, $($argument),*),
        }
    };
}

impl View {
    pub(crate) fn absolute(&self, range: &Range<usize>) -> Range<usize> {
        self.extent.start + range.start..self.extent.start + range.end
    }

    pub(crate) fn expected(&self, range: &Range<usize>) -> Vec<u32> {
        self.allocation.borrow().data[self.absolute(range)].to_vec()
    }

    pub(crate) fn expect(&self, range: &Range<usize>, data: &[u32]) {
        self.allocation.borrow_mut().data[self.absolute(range)].copy_from_slice(data);
    }

    pub(crate) fn conflicting_uses(&self, writes: bool) -> Vec<Use> {
        let conflicts =
            |used: &&Use| (writes || used.writes) && overlap(&used.extent, &self.extent);
        self.allocation.borrow().uses.iter().filter(conflicts).cloned().collect()
    }

    pub(crate) fn fill(
        &self,
        commands: &Commands,
        range: Range<usize>,
        value: u32,
    ) -> Result<Event> {
        either!(self, commands.fill or fill_shared(range, value))
    }

    pub(crate) fn fill_without_event(
        &self,
        commands: WithoutEvent,
        range: Range<usize>,
        value: u32,
    ) -> Result<()> {
        either!(self, commands.fill or fill_shared(range, value))
    }

    pub(crate) fn read(
        &self,
        commands: &Commands,
        start: usize,
        data: &mut [u32],
    ) -> Result<Event> {
        either!(self, commands.read or read_shared(start, data))
    }

    pub(crate) fn write(&self, commands: &Commands, start: usize, data: &[u32]) -> Result<Event> {
        either!(self, commands.write or write_shared(start, data))
    }

    pub(crate) fn read_async(&self, commands: &Commands, start: usize, data: Vec<u32>) -> Started {
        either!(self, commands.read_async or read_shared_async(start, data))
    }

    pub(crate) fn write_async(&self, commands: &Commands, start: usize, data: Vec<u32>) -> Started {
        either!(self, commands.write_async or write_shared_async(start, data))
    }

    pub(crate) fn map(
        &self,
        commands: &Commands,
        range: Range<usize>,
        writes: bool,
    ) -> Result<Slice> {
        if writes {
            either!(self, commands.map_mut or map_shared_mut(range)).map(Slice::Write)
        } else {
            either!(self, commands.map or map_shared(range)).map(Slice::Read)
        }
    }

    pub(crate) fn can_copy_to(&self, target: &Self) -> bool {
        let is_usm = |view: &Self| match view.object {
            Object::Buffer(_) => None,
            Object::Shared { is_usm, .. } => Some(is_usm),
        };
        is_usm(self) == is_usm(target) && !Rc::ptr_eq(&self.allocation, &target.allocation)
    }

    pub(crate) fn copy_to(
        &self,
        commands: &Commands,
        range: Range<usize>,
        target: &Self,
        wants_event: bool,
    ) -> Result<Option<Event>> {
        match (&self.object, &target.object) {
            (Object::Buffer(from), Object::Buffer(to)) if wants_event => {
                commands.copy(from, range, to, 0).map(Some)
            }
            (Object::Buffer(from), Object::Buffer(to)) => {
                commands.without_event().copy(from, range, to, 0).map(|()| None)
            }
            (Object::Shared { shared: from, .. }, Object::Shared { shared: to, .. }) => {
                commands.copy_shared(from, range, to, 0).map(Some)
            }
            _ => unreachable!("`can_copy_to` is false"),
        }
    }
}
