//! The C functions: each passes its arguments to a handler, and refuses if it has none.

use std::sync::LazyLock;

use cl_query::{Status, cl_int};

use crate::driver::{Driver, driver};
use crate::generated::Handlers;
use crate::objects::Outcome;

/// Declares `Handlers`, `address`, and the functions, of which those of core OpenCL are exported.
///
/// `finish` names how a function reports its outcome, what its handler returns, and the parameter that
/// takes the status. The dispatch table gets private functions: the loader exports the same names as the
/// mock, and the dynamic linker would put the loader's in the table.
macro_rules! entry_points {
    (extern "system" {$(
        #[exported($exported:tt)]
        #[finish($finish:ident, $value:ty $(, $errcode:ident)? $(,)?)]
        fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    )*}) => {
        /// What each function does. A handler may trust its pointers as far as the specification lets a driver.
        #[derive(Default)]
        pub(crate) struct Handlers {$(
            pub $name: Option<unsafe fn(&'static crate::driver::Driver $(, $type)*) -> crate::objects::Outcome<$value>>,
        )*}

        impl Handlers {
            pub(crate) fn has(&self, name: &str) -> bool {
                match name {
                    $(stringify!($name) => self.$name.is_some(),)*
                    _ => false,
                }
            }
        }

        pub(crate) fn address(name: &str) -> Option<*mut c_void> {
            match name {
                $(stringify!($name) => Some($name as *mut c_void),)*
                _ => None,
            }
        }

        $(
            unsafe extern "system" fn $name($($parameter: $type,)* $($errcode: *mut cl_int)?) $(-> $result)? {
                let handler = crate::dispatch::HANDLERS.$name;
                // SAFETY: the caller keeps the C function's contract, which is the handler's.
                unsafe {
                    let outcome = crate::dispatch::handle(stringify!($name), handler, |handler, driver| {
                        handler(driver $(, $parameter)*)
                    });
                    crate::dispatch::$finish(outcome $(, $errcode)?)
                }
            }

            #[cfg($exported)]
            const _: () = {
                #[unsafe(export_name = stringify!($name))]
                unsafe extern "system" fn exported($($parameter: $type,)* $($errcode: *mut cl_int)?) $(-> $result)? {
                    // SAFETY: it is the same function, with the same contract.
                    unsafe { $name($($parameter,)* $($errcode)?) }
                }
            };
        )*
    };
}

pub(crate) static HANDLERS: LazyLock<Handlers> = LazyLock::new(crate::handlers::all);

/// The address of the `cl_icd_dispatch` through which an ICD loader reaches the driver.
pub(crate) fn table() -> usize {
    static TABLE: LazyLock<usize> = LazyLock::new(|| {
        Box::into_raw(Box::new(crate::generated::dispatch_table())).expose_provenance()
    });
    *TABLE
}

pub(crate) fn handle<H, T>(
    function: &'static str,
    handler: Option<H>,
    call: impl FnOnce(H, &'static Driver) -> Outcome<T>,
) -> Outcome<T> {
    call(handler.ok_or(Status::InvalidOperation)?, driver(function)?)
}

pub(crate) fn returns(outcome: Outcome) -> cl_int {
    outcome.map_or_else(Status::raw, |()| 0)
}

/// # Safety
///
/// `errcode_ret` is null or writable.
pub(crate) unsafe fn stores<T: Default>(outcome: Outcome<T>, errcode_ret: *mut cl_int) -> T {
    // SAFETY: the contract is the caller's.
    unsafe {
        crate::pointers::store(
            errcode_ret,
            outcome.as_ref().map_or_else(|status| status.raw(), |_| 0),
        )
    };
    silent(outcome)
}

pub(crate) fn silent<T: Default>(outcome: Outcome<T>) -> T {
    outcome.unwrap_or_default()
}
