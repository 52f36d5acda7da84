//! The shapes that OpenCL calls come in.
//!
//! Each macro needs an `unsafe` block, and takes the driver's lock and then a call in one of four forms.
//!
//! | Form | Calls |
//! |---|---|
//! | `clFlush(…)` | a function of OpenCL 1.1 |
//! | `supported => clSVMAlloc(…)` | a newer one. A loader exports it whatever the driver, and jumps through a slot that an older driver never filled. |
//! | `table.clMemFreeINTEL(…)` | an extension's function |
//! | `(chosen)(…)` | a core function or its KHR form |

use std::ptr;

use cl_api::Function;
use cl_query::{OpenclVersion, Status, cl_int, cl_uint};

/// No driver has this many platforms, devices, kernels or image formats.
const MAX_COUNT: cl_uint = 1 << 20;

/// Why a call failed, or was not made.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CallError {
    /// The library may also lack the function, or be missing.
    Core(Function, cl_int),
    Extension(&'static str, cl_int),
    MissingExtensionFunction(&'static str),
    /// With the platform's version.
    TooOld(Function, OpenclVersion),
    InvalidCount(Function, cl_uint),
    ListTooLong(usize),
    /// With the C type of the object.
    NullHandle(&'static str),
}

/// Proof that a platform is new enough for a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Supported(());

impl Supported {
    /// For the functions of an object that only a platform with those functions can create.
    pub(crate) const BY_THE_OBJECT: Self = Self(());

    /// Fails unless a platform of this version has the function, and the library too.
    pub(crate) fn check(function: Function, platform: OpenclVersion) -> Result<Self, CallError> {
        if platform < function.since() {
            return Err(CallError::TooOld(function, platform));
        }
        let missing = CallError::Core(function, Status::InvalidOperation.raw());
        function.address().map(|_| Self(())).or(Err(missing))
    }
}

/// Calls a function, and returns what it returns.
macro_rules! raw_call {
    ($lock:expr; $function:ident $arguments:tt) => {{
        const { assert!(crate::ffi::call::is_in_every_driver(cl_api::Function::$function)) };
        let _guard = crate::ffi::lock::Lock::acquire($lock);
        cl_api::$function $arguments
    }};
    ($lock:expr; $table:ident.$function:ident $arguments:tt) => {{
        let _guard = crate::ffi::lock::Lock::acquire($lock);
        $table.$function $arguments
    }};
    ($lock:expr; ($chosen:ident) $arguments:tt) => {{
        let _guard = crate::ffi::lock::Lock::acquire($lock);
        ($chosen.function) $arguments
    }};
    ($lock:expr; $supported:expr => $function:ident $arguments:tt) => {{
        let _: crate::ffi::call::Supported = $supported;
        let _guard = crate::ffi::lock::Lock::acquire($lock);
        cl_api::$function $arguments
    }};
}

/// Turns the status of a call in one of the four forms into a result.
macro_rules! check_status {
    ($status:expr; $function:ident $arguments:tt) => {
        crate::ffi::call::check(cl_api::Function::$function, $status)
    };
    ($status:expr; $table:ident.$function:ident $arguments:tt) => {
        crate::ffi::call::check_extension(
            stringify!($function),
            $table.$function.is_some(),
            $status,
        )
    };
    ($status:expr; ($chosen:ident) $arguments:tt) => {
        crate::ffi::call::check_extension($chosen.name, true, $status)
    };
    ($status:expr; $supported:expr => $function:ident $arguments:tt) => {
        crate::ffi::call::check(cl_api::Function::$function, $status)
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($lock:expr; $($call:tt)+) => {
        crate::ffi::call::check_status!(crate::ffi::call::raw_call!($lock; $($call)+); $($call)+)
    };
}

/// Calls a function that returns an object. Its last argument, `errcode_ret`, is added here.
macro_rules! create {
    (@call $lock:expr; [$($callee:tt)+] $($argument:expr),* $(,)?) => {{
        let mut status = 0;
        let object = crate::ffi::call::raw_call!($lock; $($callee)+($($argument,)* &raw mut status));
        crate::ffi::call::check_status!(status; $($callee)+()).map(|()| object)
    }};
    ($lock:expr; $function:ident($($arguments:tt)*)) => {
        crate::ffi::call::create!(@call $lock; [$function] $($arguments)*)
    };
    ($lock:expr; $table:ident.$function:ident($($arguments:tt)*)) => {
        crate::ffi::call::create!(@call $lock; [$table.$function] $($arguments)*)
    };
    ($lock:expr; ($chosen:ident)($($arguments:tt)*)) => {
        crate::ffi::call::create!(@call $lock; [($chosen)] $($arguments)*)
    };
    ($lock:expr; $supported:expr => $function:ident($($arguments:tt)*)) => {
        crate::ffi::call::create!(@call $lock; [$supported => $function] $($arguments)*)
    };
}

/// Calls a core function that fills a list. Its last arguments, the capacity, the list and the count, are added here.
macro_rules! list {
    ($lock:expr; $function:ident($($argument:expr),*), $blank:expr) => {
        crate::ffi::call::listed(cl_api::Function::$function, $blank, |capacity, list, count| {
            crate::ffi::call::raw_call!($lock; $function($($argument,)* capacity, list, count))
        })
    };
    ($lock:expr; $supported:expr => $function:ident($($argument:expr),*), $blank:expr) => {
        crate::ffi::call::listed(cl_api::Function::$function, $blank, |capacity, list, count| {
            crate::ffi::call::raw_call!($lock; $supported => $function($($argument,)* capacity, list, count))
        })
    };
}

pub(crate) use {call, check_status, create, list, raw_call};

pub(crate) const fn is_in_every_driver(function: Function) -> bool {
    function.since().major() == 1 && function.since().minor() <= 1
}

#[inline(always)]
pub(crate) fn check(function: Function, status: cl_int) -> Result<(), CallError> {
    if status == 0 { Ok(()) } else { Err(CallError::Core(function, status)) }
}

pub(crate) fn check_extension(
    function: &'static str,
    exists: bool,
    status: cl_int,
) -> Result<(), CallError> {
    match status {
        0 => Ok(()),
        _ if exists => Err(CallError::Extension(function, status)),
        _ => Err(CallError::MissingExtensionFunction(function)),
    }
}

/// For `InfoSource::missing_function`.
pub(crate) fn name_if_missing(function: Function) -> Option<&'static str> {
    function.address().is_err().then(|| function.name())
}

/// Calls first for the count, then for the list.
pub(crate) fn listed<T: Copy>(
    function: Function,
    blank: T,
    call: impl Fn(cl_uint, *mut T, *mut cl_uint) -> cl_int,
) -> Result<Vec<T>, CallError> {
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
        return Err(CallError::InvalidCount(function, count));
    }
    list.truncate(count as usize);
    Ok(list)
}

/// The count and pointer for a list argument. Drivers reject a count of 0 with a pointer that is not null.
pub(crate) fn list_argument<T>(list: &[T]) -> Result<(cl_uint, *const T), CallError> {
    let count = list.len().try_into().or(Err(CallError::ListTooLong(list.len())))?;
    Ok((count, if list.is_empty() { ptr::null() } else { list.as_ptr() }))
}
