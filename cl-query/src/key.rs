//! Keys, and the groups that they belong to.

use crate::__private::codec;
use crate::shape::Shape;
use crate::{FromInfo, InfoSource, Query, QueryError, protocol};

/// A set of queries that one `clGet*Info` function answers. Its key enum stands for it.
pub trait InfoGroup {
    /// The C type of the group's keys, such as `cl_device_info`.
    const C_TYPE: &'static str;

    /// What errors call the key, if the group knows it.
    fn key_name(_key: u32) -> Option<&'static str> {
        None
    }

    /// The C type of the key's answer, if the group knows it.
    fn answer_type(_key: u32) -> Option<&'static str> {
        None
    }

    #[doc(hidden)]
    const SHAPES: &'static [(u32, Shape)] = &[];
}

/// A key of some info group. Derive it for a key type of your own.
pub trait InfoKey: Copy {
    /// The group whose function the key goes to.
    type Group: InfoGroup;

    /// The key's number.
    fn raw(self) -> u32;

    /// Queries `object` for this key, and reads the answer as `T`. `Vec<u8>` reads any answer.
    ///
    /// A `T` that contradicts a known key's C type is an error. For another key it may yield a wrong value, but
    /// never undefined behaviour.
    ///
    /// ```
    /// use cl_query::QueryError;
    /// use cl_query::prelude::*;
    ///
    /// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
    /// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
    /// #     DeviceInfo::MaxComputeUnits => call.reply(&64_u32.to_ne_bytes()),
    /// #     _ => cl_query::Status::InvalidValue.raw(),
    /// # }) };
    /// let key = DeviceInfo::MaxComputeUnits;
    /// assert_eq!(key.query::<u32>(&device)?, 64);
    /// assert!(matches!(key.query::<String>(&device), Err(QueryError::WrongType { .. })));
    /// # Ok::<(), cl_query::QueryError>(())
    /// ```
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
        let key = self.raw();
        if !T::SHAPE.fits::<Self::Group>(key) {
            let c_type = Self::Group::answer_type(key).unwrap_or_default();
            return Err(QueryError::WrongType {
                query: Query::new::<Self::Group>(key, ""),
                c_type,
            });
        }
        protocol::run_query(object, key, "", input, codec)
    }
}
