//! Host memory that OpenCL uses: non-blocking transfers, mappings and pinned memory.
//!
//! All of it is sound whatever is dropped, forgotten or unwound, and in whatever order.
//!
//! ```
#![doc = setup!()]
//! use cl_runtime::host::Pinned;
//!
//! let buffer = Buffer::zeroed(&context, MemFlags::READ_WRITE, 3)?;
//! let upload = queue.write_async(&buffer, 0, vec![1, 2, 3])?;
//! queue.after([upload.event()]).map_mut(&buffer, 2..)?[0] = 9;
//! let download = queue.read_async(&buffer, 0, Pinned::zeroed(&context, 3)?)?;
//! assert_eq!(*download.wait()?, [1, 2, 9]); // or `.await?`
//! # Ok::<(), Error>(())
//! ```

pub use crate::command::mapped::{Mapped, MappedMut};
pub use crate::command::mapped_image::{MappedImage, MappedImageMut};
pub use crate::command::pinned::Pinned;
pub use crate::command::transfer::{Source, Target, Transfer, TransferError};
