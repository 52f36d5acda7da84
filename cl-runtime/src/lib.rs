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
//! | Memory object | [`Buffer`], [`Image`], [`Pipe`] | [`Plain`], [`data`], [`host`], [`pool`] |
//! | SVM, USM | [`shared`] | |
//! | Program | [`Program`] | [`ProgramBuilder`], [`BuildReport`] |
//! | Kernel | [`Kernel`] | [`typed`] |
//! | Event | [`Event`], [`UserEvent`] | [`Profile`], [`timeline`] |
//!
//! To find the wrapper of a C function, search for its name, such as `clEnqueueReadBuffer`. The examples on the
//! other pages leave out steps 1 and 2, and use `device`, `context` and `queue` from there.
//!
//! # Objects and queries
//!
//! The clones of an object share one reference, and objects can be dropped in any order.
//!
//! Each `clGet…Info` query is a method of an accessor trait, such as [`DeviceQueries`]; the [`prelude`] imports them
//! all. Where such an accessor returns a raw handle or a version as text, the object has a method of the same name
//! that returns the wrapped or parsed value.
//!
//! This crate exports all of [`cl_query`], and with it OpenCL's enums and flags. So `cl_runtime::MemFlags` is a valid
//! path, though this page does not list those generated names.
//!
//! # Raw handles
//!
//! Objects can come from other OpenCL code, and go back to it. `as_ptr` lends the raw handle, and `into_raw` gives a
//! reference away. `retain` wraps a handle with a new reference, and `adopt` takes over the caller's.
//!
//! ```
//! # use cl_runtime::*;
//! # let context = Context::new([&Selector::new().first()?])?;
//! let raw = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?.into_raw()?;
//! // SAFETY: `raw` is an initialised buffer of a live context, and we own its one reference.
//! let buffer = unsafe { Buffer::<i32>::adopt(raw) }?;
//! assert_eq!((buffer.as_ptr(), buffer.len()), (raw, 3));
//! # Ok::<(), Error>(())
//! ```
//!
//! # Errors
//!
//! Beyond what its own documentation says, a function that returns [`Result`] can fail in these ways.
//!
//! | Cause | [`Error`] |
//! |---|---|
//! | OpenCL is not installed. `CL_RUNTIME_LIBRARY` names a library to load instead of the system's. | [`NoLibrary`](Error::NoLibrary) |
//! | The platform or the device lacks a version, feature or extension. | one that [`is_unsupported`](Error::is_unsupported) |
//! | A range is not inside its memory. | [`OutOfBounds`](Error::OutOfBounds) |
//! | An object belongs to another context. | [`ForeignObject`](Error::ForeignObject) |
//! | A mapping is in the way. | [`Mapped`](Error::Mapped) |
//! | An argument is wrong in another way. | [`InvalidArgument`](Error::InvalidArgument), [`Rejected`](Error::Rejected) |
//! | The driver returns an error code. | [`Call`](Error::Call), [`Query`](Error::Query) |
//! | A command that the function waits for has failed. | [`Terminated`](Error::Terminated) |
//! | An earlier `Drop` has failed. | [`NotUnmapped`](Error::NotUnmapped), [`InDrop`](Error::InDrop) |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `trace` (default) | A timeline's trace for Perfetto, through `serde_json`. |
//! | `cache` | A cache of program binaries. |
//! | `extensions` | Semaphores, Intel's USM, objects of other APIs and the KHR fallbacks. |
//! | `beta` | Provisional extensions; with `extensions`, command buffers. |
//! | `half`, `bytemuck` | Those crates' types as buffer elements. |
//! | `serde`, `num-traits`, `cl-sys` | The features of `cl-query` of the same names. |
//! | `link` | Links the OpenCL library instead of loading it. |

#![cfg_attr(docsrs, feature(doc_cfg))]

/// The hidden first lines of an example. They define `device`, `context` and `queue`, and the variable that is named.
macro_rules! setup {
    () => {
        "# use cl_runtime::*;
# let device = Selector::new().first()?;
# let context = Context::new([&device])?;
# let queue = Queue::new(&context, &device, Default::default())?;"
    };
    // On the mock, for what the tests' driver lacks. The example ends with `# Ok(()) }`.
    (on $recording:literal) => {
        concat!(
            "# cl_mock::Script::shipped(\"", $recording, "\").unwrap().run(|| example().unwrap()).unwrap();
# fn example() -> cl_runtime::Result<()> {
",
            setup!()
        )
    };
    (program) => {
        concat!(
            setup!(),
            r#"
# let source = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }";
# let (program, _) = Program::builder().source("add.cl", source).build(&context)?;
// `program` has `kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }`."#
        )
    };
    (image) => {
        concat!(
            setup!(),
            "
# let format = ImageFormat { channel_order: ChannelOrder::R, channel_type: ChannelType::UnsignedInt8 };
# let image = Image::from_slice(&context, MemFlags::READ_WRITE, format, ImageShape::Plane(2, 2), &[1_u8, 2, 3, 4])?;
// `image` has two rows of `u8` pixels: [1, 2] and [3, 4]."
        )
    };
    (shared) => {
        concat!(
            setup!(),
            "
# let shared = shared::SharedBuffer::from_slice(&context, shared::Sharing::CoarseSvm, &[1, 2, 3, 4])?;
// `shared` is a `SharedBuffer` that holds [1, 2, 3, 4]."
        )
    };
}

/// A paragraph that links to the specifications of C functions. `tests/aliases.rs` checks that each is an alias too.
macro_rules! spec {
    ($first:ident $(, $other:ident)* $(; usm: $($usm:ident),+)?) => {
        concat!(
            "Specification: ", spec!(@link $first), $(", ", spec!(@link $other),)*
            $($(
                ", [`", stringify!($usm),
                "`](https://registry.khronos.org/OpenCL/extensions/intel/cl_intel_unified_shared_memory.html)",
            )+)?
            "."
        )
    };
    (@link $function:ident) => {
        concat!(
            "[`", stringify!($function),
            "`](https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html#", stringify!($function), ")"
        )
    };
}

// Each of these imports only those before it, by their own paths. `tests/layers.rs` checks that.
mod ffi;

mod quirks;

mod sync;

mod error;

pub mod data;

mod object;

pub mod command;

mod select;

mod program;

pub mod pool;
pub mod timeline;
pub mod typed;

// These only give public paths to items of the layers above.
pub mod builder;
#[cfg(feature = "extensions")]
pub mod ext;
pub mod host;
pub mod shared;

pub use cl_derive::{Arguments, Kernels, Plain};
// Inlined, so that a search of this crate finds the accessors.
#[doc(inline)]
pub use cl_query::queries;
// Listed one by one, its hundreds of generated names would bury this crate's own.
#[doc(no_inline)]
pub use cl_query::*;

pub use crate::data::plain::Plain;
pub use crate::error::diagnostic::{Diagnostic, Location, Severity};
pub use crate::error::kinds::{Error, Result};
pub use crate::error::rejection::Rejection;
pub use crate::error::report::{BuildReport, DeviceLog};
pub use crate::ffi::device::Device;
pub use crate::object::arguments::AsKernelArg;
pub use crate::object::buffer::Buffer;
pub use crate::object::context::Context;
pub use crate::object::describe::{OpenClContext, OpenClDeviceProperties};
pub use crate::object::device::Partition;
pub use crate::object::event::Event;
pub use crate::object::image::{Image, ImageShape};
pub use crate::object::image_limits::ImageFeature;
pub use crate::object::kernel::Kernel;
pub use crate::object::kernel_views::{KernelArg, KernelSubGroup, KernelWorkGroup};
pub use crate::object::loader::Loader;
pub use crate::object::memory::Mem;
pub use crate::object::pipe::Pipe;
pub use crate::object::pitched::Pitched;
pub use crate::object::platform::{ClPlatformIdPtr, PlatformId, platforms};
pub use crate::object::profile::Profile;
pub use crate::object::program::{Program, ProgramBuild};
pub use crate::object::queue::Queue;
pub use crate::object::sampler::Sampler;
pub use crate::object::user_event::UserEvent;
pub use crate::object::versions::ClVersions;
pub use crate::program::builder::ProgramBuilder;
#[cfg(feature = "cache")]
pub use crate::program::cache;
pub use crate::program::paths::MAX_SOURCE_BYTES;
pub use crate::select::identity::{DeviceIdentity, Identify};
pub use crate::select::selector::{Selection, Selector, devices};
pub use crate::select::vendor::Vendor;

/// The derives, the key enums and the accessor traits.
pub mod prelude {
    // Inlined, this would copy all of cl-query to a hidden path below this module.
    #[doc(no_inline)]
    pub use cl_query::prelude::*;

    pub use crate::{ClPlatformIdPtr, ClVersions, Identify};
}
