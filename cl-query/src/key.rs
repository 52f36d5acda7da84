//! Keys, and the groups that they belong to.

use crate::__private::codec;
use crate::{FromInfo, InfoSource, QueryError, protocol};

/// A set of queries that one `clGet*Info` function answers. Its key enum stands for it.
pub trait InfoGroup {
    /// The C type of the group's keys, such as `cl_device_info`.
    const C_TYPE: &'static str;

    /// What errors call the key, if the group knows it.
    fn key_name(_key: u32) -> Option<&'static str> {
        None
    }
}

/// A key of some info group. Derive it for a key type of your own.
pub trait InfoKey: Copy {
    /// The group whose function the key goes to.
    type Group: InfoGroup;

    /// The key's number.
    fn raw(self) -> u32;

    /// Queries `object` for this key, and reads the answer as `T`. `Vec<u8>` reads any answer.
    ///
    /// A `T` that does not fit the query yields an error or a wrong value, never undefined behaviour.
    ///
    /// # Errors
    ///
    /// The driver fails or does not support the query, or the answer does not fit `T`: see [`QueryError`].
    #[inline]
    fn query<T: FromInfo>(
        self,
        object: &(impl InfoSource<Self::Group> + ?Sized),
    ) -> Result<T, QueryError> {
        self.query_with(object, &[])
    }

    /// Like [`query`](Self::query), for the sub-group queries that take an input value.
    ///
    /// # Errors
    ///
    /// As for [`query`](Self::query).
    #[inline]
    fn query_with<T: FromInfo>(
        self,
        object: &(impl InfoSource<Self::Group> + ?Sized),
        input: &[usize],
    ) -> Result<T, QueryError> {
        protocol::run_query(object, self.raw(), "", input, codec)
    }
}
