//! What a command does once it has been checked.

use cl_query::Status;

use crate::area::Area;
use crate::objects::Object;
use crate::outcome::Outcome;

pub(crate) type Work = Vec<Step>;

#[derive(Clone)]
pub(crate) enum Step {
    Copy {
        source: Area,
        target: Area,
    },
    Fill {
        target: Area,
        pattern: Vec<u8>,
    },
    /// The memory must exist, as for a kernel's argument, but stays as it is.
    Need(Area),
    /// With the object that counts the mapping as unreleased. SVM has none.
    Map(Mapping, Option<&'static Object>),
    /// With the host's address.
    Unmap(usize),
    Free(&'static Object),
    /// The command follows the last one that has named this semaphore.
    TakeTurn(&'static Object),
}

/// The host gets `copy`. For SVM, that is `source` itself.
#[derive(Clone, Copy)]
pub(crate) struct Mapping {
    pub source: Area,
    pub copy: Area,
    pub is_written: bool,
}

impl Step {
    pub(crate) fn reads(&self) -> Option<Area> {
        match self {
            Self::Copy { source, .. } | Self::Map(Mapping { source, .. }, _) => Some(*source),
            _ => None,
        }
    }

    pub(crate) fn writes(&self) -> Option<Area> {
        match self {
            Self::Copy { target, .. } | Self::Fill { target, .. } => Some(*target),
            Self::Map(Mapping { source, is_written: true, .. }, _) => Some(*source),
            _ => None,
        }
    }

    pub(crate) fn areas(&self) -> impl Iterator<Item = Area> {
        let needed = if let Self::Need(area) = self { Some(*area) } else { None };
        [self.reads(), self.writes(), needed].into_iter().flatten()
    }
}

impl Area {
    /// Copies into an area of the same size.
    pub(crate) fn copy_to(self, target: Self) -> Outcome<Work> {
        if self.size != target.size {
            return Err(Status::InvalidValue);
        }
        Ok(vec![Step::Copy { source: self, target }])
    }

    pub(crate) fn fill(self, pattern: Vec<u8>) -> Outcome<Work> {
        if !self.size[0].is_multiple_of(pattern.len()) {
            return Err(Status::InvalidValue);
        }
        Ok(vec![Step::Fill { target: self, pattern }])
    }
}
