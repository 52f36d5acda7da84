//! The shapes that OpenCL calls come in.

use std::ffi::c_void;
use std::ptr;

use crate::loader::Entry;
use crate::{Error, Result, Status, cl_int, cl_uint};

/// No driver has this many platforms, devices, kernels or image formats.
const MAX_COUNT: cl_uint = 1 << 20;

pub(crate) fn check(function: &'static str, status: cl_int) -> Result<()> {
    Status::from_raw(status).into_result().map_err(|status| Error::Call { function, status })
}

impl<F: Copy> Entry<F> {
    /// Calls a function that returns a status.
    pub(crate) fn call(&self, call: impl FnOnce(F) -> cl_int) -> Result<()> {
        check(self.name(), call(self.get()?))
    }

    /// Calls a function that returns an object, and reports its status through a pointer.
    pub(crate) fn create(
        &self,
        call: impl FnOnce(F, *mut cl_int) -> *mut c_void,
    ) -> Result<*mut c_void> {
        let mut status = 0;
        let object = call(self.get()?, &raw mut status);
        check(self.name(), status).map(|()| object)
    }

    /// Calls a function that takes room for a list and reports a count: first for the count, then for the list.
    pub(crate) fn list<T: Copy>(
        &self,
        blank: T,
        call: impl Fn(F, cl_uint, *mut T, *mut cl_uint) -> cl_int,
    ) -> Result<Vec<T>> {
        let mut count = 0;
        self.call(|function| call(function, 0, ptr::null_mut(), &raw mut count))?;
        let mut list = Vec::new();
        // A list that has grown in between is asked for once more.
        for _ in 0..2 {
            if count > MAX_COUNT || count as usize <= list.len() {
                break;
            }
            list = vec![blank; count as usize];
            let room = count;
            self.call(|function| call(function, room, list.as_mut_ptr(), &raw mut count))?;
        }
        if count as usize > list.len() {
            return Err(Error::InvalidCount { function: self.name(), count });
        }
        list.truncate(count as usize);
        Ok(list)
    }
}

/// The count and pointer for a list argument. Drivers reject a count of 0 with a pointer that is not null.
pub(crate) fn list_argument<T>(list: &[T]) -> Result<(cl_uint, *const T)> {
    let count =
        list.len().try_into().map_err(|_| Error::invalid("the list is too long for OpenCL"))?;
    Ok((count, if list.is_empty() { ptr::null() } else { list.as_ptr() }))
}

pub(crate) fn c_string(text: &str, what: &str) -> Result<std::ffi::CString> {
    std::ffi::CString::new(text).map_err(|_| Error::invalid(format!("{what} must not hold a NUL")))
}
