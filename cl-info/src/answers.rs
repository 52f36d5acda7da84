//! Every answer of an object, with no code for any one query.

use std::fmt;

use cl_recording::{Fault, Recorded};
use cl_runtime::{InfoValue, QueryError, ToValue, Value};

use crate::group::Group;
use crate::machine::{Machine, Object};

pub(crate) type Answer = Result<Value, NoAnswer>;

/// Why a query has no value. Each message starts with the query's name.
#[derive(Debug, PartialEq)]
pub(crate) enum NoAnswer {
    Failed(QueryError),
    /// Nobody made the query.
    Unknown(String),
    Fault(String, Fault),
}

impl NoAnswer {
    /// Whether the query is unsupported or unknown, so that there is nothing to show.
    pub(crate) fn is_absence(&self) -> bool {
        match self {
            Self::Failed(error) => error.is_unsupported(),
            Self::Unknown(_) => true,
            Self::Fault(..) => false,
        }
    }
}

impl fmt::Display for NoAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(error) => error.fmt(f),
            Self::Unknown(query) => write!(f, "{query} is unknown: its answer was not recorded"),
            Self::Fault(query, Fault::Crash) => write!(f, "{query} crashed the driver"),
            Self::Fault(query, Fault::Hang) => write!(f, "{query} hung the driver"),
        }
    }
}

impl std::error::Error for NoAnswer {}

impl Machine {
    pub(crate) fn answer<K: Group>(&self, object: &Object<K>, key: K) -> Answer {
        if object.answers.is_unknown(key) {
            return Err(NoAnswer::Unknown(key.to_string()));
        }
        if let Some(Recorded::Fault(fault)) = object.answers.get(key) {
            return Err(NoAnswer::Fault(key.to_string(), *fault));
        }
        let value = K::Typed::query(&*object.source, key).map_err(NoAnswer::Failed)?;
        Ok(self.without_addresses(value.to_value()))
    }

    /// The keys that the object is known to support, each with its value or its failure.
    pub(crate) fn answers<K: Group>(
        &self,
        object: &Object<K>,
    ) -> impl Iterator<Item = (K, Answer)> {
        let all = K::ALL.iter().map(|&key| (key, self.answer(object, key)));
        all.filter(|(_, answer)| !answer.as_ref().is_err_and(NoAnswer::is_absence))
    }

    fn without_addresses(&self, value: Value) -> Value {
        match value {
            Value::Handle(address) => Value::Name(
                self.handles.get(&address).map_or("another object".to_owned(), ToString::to_string),
            ),
            Value::List(items) => {
                Value::List(items.into_iter().map(|item| self.without_addresses(item)).collect())
            }
            other => other,
        }
    }
}
