//! Loads OpenCL at run time, owns its objects, enqueues its commands, and answers every info query with a
//! precise type.
//!
//! # A tour
//!
//! ```
//! use cl_runtime::prelude::*;
//! use cl_runtime::{Buffer, Context, MemFlags, Program, Queue, Selector};
//!
//! // 1. Choose a device. Each of its queries is a method.
//! let device = Selector::new().first()?;
//! println!("{}: {} compute units", device.display_name()?, device.max_compute_units()?);
//!
//! // 2. Create a context and a queue.
//! let context = Context::new([&device])?;
//! let queue = Queue::new(&context, &device, Default::default())?;
//!
//! // 3. Build a program, and check a kernel's signature.
//! let source = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
//! let (program, _warnings) = Program::builder().source("add.cl", source).build(&context)?;
//! let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
//!
//! // 4. Launch it, and read the result.
//! let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
//! // SAFETY: each of the three work-items touches its own element.
//! unsafe { queue.launch(&add, (&x, 10), 3) }?;
//! assert_eq!(queue.read_all(&x)?, [11, 12, 13]);
//! # Ok::<(), cl_runtime::Error>(())
//! ```
//!
//! | In OpenCL | Here | See also |
//! |---|---|---|
//! | Platform, device | [`PlatformId`], [`Device`] | [`Selector`], [`Capabilities`], [`DeviceQueries`] |
//! | Context | [`Context`] | [`builder`] |
//! | Command-queue | [`Queue`] | [`command`], which has every command |
//! | Memory object | [`Buffer`], [`Image`], [`Pipe`] | [`Plain`], [`data`], [`host`] |
//! | SVM, USM | [`shared`] | |
//! | Program | [`Program`] | [`ProgramBuilder`], [`BuildReport`] |
//! | Kernel | [`Kernel`] | [`typed`] |
//! | Event | [`Event`], [`UserEvent`] | [`Profile`], [`timeline`] |
//!
//! `Clone` retains an object and `Drop` releases it, in any order. Each object has the accessors of its groups.
//! Where an accessor returns a raw handle or a version as text, a method of the same name returns the wrapped or
//! parsed value. All of [`cl_query`] is exported here too: the accessor traits, and through it the enums and flags.
//!
//! # Errors
//!
//! Beyond what its own documentation says, a function that returns [`Result`] can fail in these ways.
//!
//! | Cause | [`Error`] |
//! |---|---|
//! | OpenCL is not installed. `CL_RUNTIME_LIBRARY` names a library to load instead of the system's. | [`NoLibrary`](Error::NoLibrary) |
//! | The platform or the device lacks a version, feature or extension. | one that [`is_unsupported`](Error::is_unsupported) |
//! | An argument is out of range, or belongs to another context. | [`InvalidArgument`](Error::InvalidArgument), [`Rejected`](Error::Rejected) |
//! | The driver returns an error code. | [`Call`](Error::Call), [`Query`](Error::Query) |
//! | A command that the function waits for has failed. | [`Terminated`](Error::Terminated) |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `cache` | A cache of program binaries. |
//! | `extensions` | Semaphores, Intel's USM and the KHR fallbacks. |
//! | `beta` | Provisional extensions; with `extensions`, command buffers. |
//! | `half`, `bytemuck` | Those crates' types as buffer elements. |
//! | `serde`, `num-traits`, `cl-sys` | The features of `cl-query` of the same names. |
//! | `link` | Links the OpenCL library instead of loading it. |

// Most functions are `#[inline]`, for build time and not for speed: a debug build then makes machine code
// only for those that the program calls. That halves this crate's build; docs/cost.md has the figure.

#[macro_use]
mod call;
#[macro_use]
mod reference;
#[macro_use]
mod handle;

#[macro_use]
pub mod command;

pub mod builder;
pub mod data;
#[cfg(feature = "extensions")]
pub mod ext;
pub mod host;
pub mod shared;
pub mod timeline;
pub mod typed;

mod callbacks;
mod context;
mod describe;
mod device;
mod error;
mod event;
mod kernel;
mod limits;
mod loader;
mod memory;
mod platform;
mod profile;
mod program;
mod queue;
mod sampler;
mod select;
mod user_event;
mod versions;
mod workarounds;

pub use cl_derive::Plain;
// Listed one by one, its hundreds of generated names would bury this crate's own.
#[doc(no_inline)]
pub use cl_query::*;

pub use crate::context::Context;
pub use crate::data::plain::Plain;
pub use crate::describe::{OpenClContext, OpenClDeviceProperties};
pub use crate::device::{Device, Partition};
pub use crate::error::{Error, Result};
pub use crate::event::Event;
pub use crate::kernel::{
    AsKernelArg, Kernel, KernelArg, KernelSubGroup, KernelWorkGroup, LocalMemory,
};
pub use crate::loader::Loader;
pub use crate::memory::{Buffer, Image, ImageShape, Mem, Pipe};
pub use crate::platform::{ClPlatformIdPtr, PlatformId, platforms};
pub use crate::profile::Profile;
#[cfg(feature = "cache")]
pub use crate::program::cache;
pub use crate::program::{
    BuildReport, DeviceLog, Diagnostic, Location, MAX_SOURCE_BYTES, Program, ProgramBuild,
    ProgramBuilder, Severity,
};
pub use crate::queue::Queue;
pub use crate::sampler::Sampler;
pub use crate::select::{DeviceIdentity, Identify, Selection, Selector, Vendor, devices};
pub use crate::user_event::UserEvent;
pub use crate::versions::ClVersions;

/// The derives, the key enums and the accessor traits.
pub mod prelude {
    pub use cl_query::prelude::*;

    pub use crate::{ClPlatformIdPtr, ClVersions, Identify};
}
