//! Memory at one address for the host and the devices: SVM, and Intel's USM.
//!
//! ```
#![doc = setup!()]
//! use cl_runtime::shared::{SharedBuffer, Sharing};
//!
//! let numbers = SharedBuffer::from_slice(&context, Sharing::CoarseSvm, &[1, 2, 3])?;
//! queue.map_shared_mut(&numbers, ..)?.reverse();
//! assert_eq!(*queue.map_shared(&numbers, ..)?, [3, 2, 1]);
//! # Ok::<(), Error>(())
//! ```

pub use crate::object::allocation::Sharing;
pub use crate::object::shared::{AsShared, SharedBuffer};
