//! Every answer of an object, with no code for any one query.

use cl_runtime::{InfoValue, QueryError, ToValue, Value};

use crate::group::Group;
use crate::machine::{Machine, Object};

impl Machine {
    pub(crate) fn answer<K: Group>(&self, object: &Object<K>, key: K) -> Result<Value, QueryError> {
        Ok(self.without_addresses(K::Typed::query(&*object.source, key)?.to_value()))
    }

    /// The keys that the object supports, each with its value or its failure.
    pub(crate) fn answers<K: Group>(
        &self,
        object: &Object<K>,
    ) -> impl Iterator<Item = (K, Result<Value, QueryError>)> {
        let all = K::ALL.iter().map(|&key| (key, self.answer(object, key)));
        all.filter(|(_, answer)| !answer.as_ref().is_err_and(QueryError::is_unsupported))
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
