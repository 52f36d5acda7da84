//! A cache of program binaries, for builds from source or intermediate code.
//!
//! ```
#![doc = setup!()]
//! use cl_runtime::cache::Cache;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! // SAFETY: only this program writes to the folder.
//! let cache = unsafe { Cache::new(folder.path()) };
//! let builder = Program::builder().source("k.cl", "kernel void k() {}").cache(&cache);
//! assert!(!builder.build(&context)?.1.is_cache_hit);
//! assert!(builder.build(&context)?.1.is_cache_hit);
//! # Ok::<(), Error>(())
//! ```

mod entry;
pub(super) mod fingerprint;
pub(super) mod folder;
mod lookup;
mod verdicts;

pub use self::fingerprint::Fingerprint;
pub use self::folder::Cache;
