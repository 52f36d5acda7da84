//! Loads OpenCL at run time, owns its objects, enqueues its commands, and answers every info query with a
//! precise type.
//!
//! ```
//! use cl_runtime::prelude::*;
//!
//! for platform in cl_runtime::platforms()? {
//!     for device in platform.devices()? {
//!         let units: u32 = device.max_compute_units()?;
//!         let has_doubles = device.extensions()?.contains("cl_khr_fp64");
//!         println!("{}: {units} compute units, doubles: {has_doubles}", device.display_name()?);
//!     }
//! }
//! # Ok::<(), cl_runtime::Error>(())
//! ```
//!
//! Each object has the accessors of its groups, such as [`DeviceQueries`]. Where an accessor returns a raw
//! handle or a version as text, a method of the same name returns the wrapped or parsed value.
//!
//! Start with [`command`] for what a queue does, and [`typed`] for kernels.
//!
//! All of `cl-query` and `cl-enums` is exported here too. The variable `CL_RUNTIME_LIBRARY` names a
//! library to load instead of the system's.

// Most functions are `#[inline]`, for build time and not for speed: a debug build then makes machine code
// only for those that the program calls.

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
