//! A pool of device memory, which makes temporary buffers cheap.
//!
//! ```
#![doc = setup!()]
//! let pool = cl_runtime::pool::Pool::new(&queue);
//! for round in 0..100 {
//!     let sums: Buffer<u32> = pool.zeroed(1000)?;
//!     queue.without_event().fill(&sums, 1.., round)?;
//!     assert_eq!(queue.read_all(&sums)?[..2], [0, round]);
//! }
//! assert_eq!(pool.statistics().allocations, 1);
//! # Ok::<(), Error>(())
//! ```

mod block;
mod lending;
mod shelf;

pub use self::lending::Pool;
pub use self::shelf::Statistics;
