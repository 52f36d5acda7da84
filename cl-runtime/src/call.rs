//! The shapes that OpenCL calls come in.
//!
//! An ICD loader exports a function whatever the driver, and jumps through a slot that an older driver
//! never filled. So these macros take a function newer than OpenCL 1.1 only after `Supported =>`.

use std::ffi::c_void;
use std::ptr;

use cl_api::{Function, LoadError};

use crate::{Error, OpenclVersion, Result, Status, cl_int, cl_uint};

/// No driver has this many platforms, devices, kernels or image formats.
const MAX_COUNT: cl_uint = 1 << 20;

/// Proof that a platform is new enough for a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Supported(());

impl Supported {
    /// Fails unless a platform of this version has the function, and the library too.
    #[inline]
    pub(crate) fn check(function: Function, platform: OpenclVersion) -> Result<Self> {
        if platform < function.since() {
            return Err(Error::TooOld {
                subject: function.name(),
                needed: function.since(),
                found: platform,
            });
        }
        absence(function).map_or(Ok(Self(())), Err)
    }

    /// For the functions of an object that only a platform with those functions can make.
    pub(crate) const BY_THE_OBJECT: Self = Self(());
}

/// Calls a function, and returns what it returns. It needs an `unsafe` block.
macro_rules! raw_call {
    ($function:ident $arguments:tt) => {{
        const { assert!(crate::call::is_in_every_driver(cl_api::Function::$function)) };
        cl_api::$function $arguments
    }};
    ($supported:expr => $function:ident $arguments:tt) => {{
        let _: crate::call::Supported = $supported;
        cl_api::$function $arguments
    }};
}

/// Calls a function that returns a status.
macro_rules! call {
    ($table:ident.$function:ident $arguments:tt) => {
        crate::call::check_extension(stringify!($function), $table.$function.is_some(), $table.$function $arguments)
    };
    ($function:ident $arguments:tt) => {
        crate::call::check(cl_api::Function::$function, raw_call!($function $arguments))
    };
    ($supported:expr => $function:ident $arguments:tt) => {
        crate::call::check(cl_api::Function::$function, raw_call!($supported => $function $arguments))
    };
}

/// Calls a function that returns an object. Its last argument, `errcode_ret`, is added here.
macro_rules! create {
    ($table:ident.$function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        let object = $table.$function($($argument,)* &raw mut status);
        crate::call::check_extension(stringify!($function), $table.$function.is_some(), status).map(|()| object)
    }};
    ($function:ident($($argument:expr),* $(,)?)) => {
        crate::call::created(cl_api::Function::$function, |status| raw_call!($function($($argument,)* status)))
    };
    ($supported:expr => $function:ident($($argument:expr),* $(,)?)) => {
        crate::call::created(cl_api::Function::$function, |status| {
            raw_call!($supported => $function($($argument,)* status))
        })
    };
}

/// Calls a function that fills a list. Its last arguments, the capacity, the list and the count, are added here.
macro_rules! list {
    ($function:ident($($argument:expr),*), $blank:expr) => {
        crate::call::listed(cl_api::Function::$function, $blank, |capacity, list, count| {
            raw_call!($function($($argument,)* capacity, list, count))
        })
    };
    ($supported:expr => $function:ident($($argument:expr),*), $blank:expr) => {
        crate::call::listed(cl_api::Function::$function, $blank, |capacity, list, count| {
            raw_call!($supported => $function($($argument,)* capacity, list, count))
        })
    };
}

#[inline]
pub(crate) const fn is_in_every_driver(function: Function) -> bool {
    function.since().major() == 1 && function.since().minor() <= 1
}

#[inline]
pub(crate) fn check(function: Function, status: cl_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(failure(function, status)) }
}

#[cfg(feature = "extensions")]
#[inline]
pub(crate) fn check_extension(function: &'static str, exists: bool, status: cl_int) -> Result<()> {
    match status {
        0 => Ok(()),
        _ if !exists => Err(Error::MissingFunction { function }),
        _ => Err(Error::Call { function, status: Status::from_raw(status) }),
    }
}

#[cold]
#[inline]
fn failure(function: Function, status: cl_int) -> Error {
    absence(function)
        .unwrap_or(Error::Call { function: function.name(), status: Status::from_raw(status) })
}

/// Why the function cannot be called, if it cannot.
#[inline]
fn absence(function: Function) -> Option<Error> {
    Some(match function.address().err()? {
        LoadError::NoLibrary { attempts, .. } => Error::NoLibrary {
            attempts: attempts
                .iter()
                .map(|&(name, cause)| (name.to_owned(), cause.to_owned()))
                .collect(),
        },
        _ => Error::MissingFunction { function: function.name() },
    })
}

/// For [`InfoSource::missing_function`](crate::InfoSource::missing_function).
#[inline]
pub(crate) fn name_if_missing(function: Function) -> Option<&'static str> {
    function.address().is_err().then(|| function.name())
}

#[inline]
pub(crate) fn created(
    function: Function,
    call: impl FnOnce(*mut cl_int) -> *mut c_void,
) -> Result<*mut c_void> {
    let mut status = 0;
    let object = call(&raw mut status);
    check(function, status).map(|()| object)
}

/// Calls first for the count, then for the list.
pub(crate) fn listed<T: Copy>(
    function: Function,
    blank: T,
    call: impl Fn(cl_uint, *mut T, *mut cl_uint) -> cl_int,
) -> Result<Vec<T>> {
    let mut count = 0;
    check(function, call(0, ptr::null_mut(), &raw mut count))?;
    let mut list = Vec::new();
    // A list that has grown in between is queried once more.
    for _ in 0..2 {
        if count > MAX_COUNT || count as usize <= list.len() {
            break;
        }
        list = vec![blank; count as usize];
        check(function, call(count, list.as_mut_ptr(), &raw mut count))?;
    }
    if count as usize > list.len() {
        return Err(Error::InvalidCount { function: function.name(), count });
    }
    list.truncate(count as usize);
    Ok(list)
}

/// The count and pointer for a list argument. Drivers reject a count of 0 with a pointer that is not null.
pub(crate) fn list_argument<T>(list: &[T]) -> Result<(cl_uint, *const T)> {
    let count =
        list.len().try_into().map_err(|_| Error::invalid("the list is too long for OpenCL"))?;
    Ok((count, if list.is_empty() { ptr::null() } else { list.as_ptr() }))
}

#[inline]
pub(crate) fn c_string(text: &str, what: &str) -> Result<std::ffi::CString> {
    std::ffi::CString::new(text).map_err(|_| Error::invalid(format!("{what} must not hold a NUL")))
}
