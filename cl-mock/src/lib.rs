//! An OpenCL driver that answers from a recording or a script, for tests without the GPU.
//!
//! The shared library loads through `CL_RUNTIME_LIBRARY`, or as an ICD in any OpenCL program. It reads the
//! recording or script that the variable `CL_MOCK` names. In a test, [`Script::run`] sets all that up:
//!
//! ```
//! use cl_mock::{Recorded, Script};
//! use cl_query::DeviceInfo;
//!
//! let script = Script::shipped("nvidia-h100")?
//!     .answer(DeviceInfo::MaxComputeUnits, Recorded::U32(2));
//! script.run(|| {
//!     // Here OpenCL has one device: an H100 with two compute units.
//! })?;
//! # Ok::<(), cl_mock::Error>(())
//! ```
//!
//! It makes every kind of object, and its memory holds data, but it compiles and runs no kernel.
//!
//! It is stricter than any real driver. It checks each handle's kind, keeps no parent alive for a child,
//! and rejects a count of 0 with a pointer. It refuses an object that the application has released, and
//! aborts if no child of that object is left, or at a call newer than its platform.
//!
//! | To | Use |
//! |---|---|
//! | Choose a device, override answers and inject failures | [`Script`] |
//! | Run commands late, in any order that OpenCL allows | [`Script::run_commands_late`] |
//! | Run another program on the mock | [`Script::launcher`], [`Launcher`] |
//! | Check calls, launches and leaks | [`usage`] |
//! | Supply a vendor's extension function | [`provide`] |

#[macro_use]
mod dispatch;

mod area;
mod declarations;
mod driver;
mod error;
mod execution;
#[allow(non_camel_case_types, non_snake_case, clippy::too_many_arguments, clippy::type_complexity)]
#[rustfmt::skip]
mod generated;
mod handlers;
mod includes;
mod inspect;
mod launch;
mod object_info;
mod objects;
mod outcome;
mod pointers;
mod provided;
mod script;
mod script_file;
mod work;

pub use cl_recording::{Fault, Recorded, Recording};

pub use crate::error::Error;
pub use crate::inspect::{Launch, Usage, usage};
pub use crate::launch::{Launcher, library_path};
pub use crate::provided::provide;
pub use crate::script::Script;
