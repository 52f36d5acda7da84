//! The C functions: each passes its arguments to a handler, and refuses if it has none.

use std::io::Write;
use std::sync::OnceLock;

use cl_query::{Status, cl_int};

use crate::driver::{Driver, EntryPoints};
use crate::error::Error;
use crate::inspect::log_call;
use crate::outcome::Outcome;
use crate::script::Script;
use crate::script_file::SCRIPT_VARIABLE;

/// Declares the functions, of which those of core OpenCL are exported. `dispatch_table` must be in scope.
///
/// `finish` names how a function reports its outcome, and the parameter that
/// takes the status. The dispatch table gets private functions: the loader exports the same names as the
/// mock, and the dynamic linker would put the loader's in the table.
macro_rules! entry_points {
    (extern "system" {$(
        #[exported($exported:tt)]
        #[finish($finish:ident $(, $errcode:ident)? $(,)?)]
        fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    )*}) => {
        const ENTRY_POINTS: crate::driver::EntryPoints = crate::driver::EntryPoints { dispatch_table, address };

        fn address(name: &str) -> Option<*mut c_void> {
            match name {
                $(stringify!($name) => Some($name as *mut c_void),)*
                _ => None,
            }
        }

        $(
            unsafe extern "system" fn $name($($parameter: $type,)* $($errcode: *mut cl_int)?) $(-> $result)? {
                let handler = crate::handlers::HANDLERS.$name;
                // SAFETY: the application passes the pointers that OpenCL specifies for this function, and its
                // handler assumes no more. Among them, the pointer to a status is null or writable.
                unsafe {
                    let outcome = crate::dispatch::handle(stringify!($name), ENTRY_POINTS, handler, |handler, driver| {
                        handler(driver $(, $parameter)*)
                    });
                    crate::dispatch::$finish(outcome $(, $errcode)?)
                }
            }

            #[cfg($exported)]
            const _: () = {
                #[unsafe(export_name = stringify!($name))]
                unsafe extern "system" fn exported($($parameter: $type,)* $($errcode: *mut cl_int)?) $(-> $result)? {
                    // SAFETY: the application passes the pointers that OpenCL specifies for this function.
                    unsafe { $name($($parameter,)* $($errcode)?) }
                }
            };
        )*
    };
}

/// Calls the handler, unless the script makes `function` fail. The first call reads the script.
pub(crate) fn handle<H, T>(
    function: &'static str,
    entry_points: EntryPoints,
    handler: Option<H>,
    call: impl FnOnce(H, &'static Driver) -> Outcome<T>,
) -> Outcome<T> {
    static DRIVER: OnceLock<Option<Driver>> = OnceLock::new();
    let handler = handler.ok_or(Status::InvalidOperation)?;
    log_call(function);
    let driver = DRIVER.get_or_init(|| Some(Driver::new(read_script()?, entry_points)));
    let driver = driver.as_ref().ok_or(Status::PlatformNotFoundKhr)?;
    match driver.script.overrides.failures.get(function) {
        Some(status) => Err(Status::from_raw(*status)),
        None => call(handler, driver),
    }
}

/// Prints the error: OpenCL has no status for it, and an empty list of platforms would not explain it.
fn read_script() -> Option<Script> {
    let unset = || Error::new(format_args!("{SCRIPT_VARIABLE} must name a recording or a script"));
    let script = std::env::var_os(SCRIPT_VARIABLE).ok_or_else(unset).and_then(Script::load);
    script.inspect_err(|error| drop(writeln!(std::io::stderr(), "cl-mock: {error}"))).ok()
}

pub(crate) fn returns(outcome: Outcome) -> cl_int {
    outcome.map_or_else(Status::raw, |()| 0)
}

/// # Safety
///
/// `errcode_ret` is null or writable.
pub(crate) unsafe fn stores<T: Default>(outcome: Outcome<T>, errcode_ret: *mut cl_int) -> T {
    // SAFETY: `errcode_ret` is null or writable, as `store` requires.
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
