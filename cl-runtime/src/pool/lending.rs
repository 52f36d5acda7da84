//! Lends a pool's blocks as buffers, and takes them back.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use cl_query::{DeviceQueries, MemFlags, Status};

use super::block::{Block, size_class};
use super::shelf::{Age, Shelf, Statistics};
use crate::data::plain::{Plain, bytes_of_slice};
use crate::error::kinds::{Error, Result};
use crate::object::buffer::Buffer;
use crate::object::buffer_creation::checked_size;
use crate::object::memory::Loan;
use crate::object::queue::Queue;
use crate::sync::primitives::lock;

const DEFAULT_MAX_BYTES: u64 = 1 << 30;

/// The newest block is likely to be in a cache, and an old one to be free. So few are tried that a call's time does
/// not depend on how many are busy.
const TRIED: [Age; 4] = [Age::Newest, Age::Oldest, Age::Oldest, Age::Oldest];

/// Hands out buffers for one queue's device, and reuses their memory once they are dropped.
///
/// Clones share one pool. The buffers are ordinary `READ_WRITE` ones, which any queue of the context can use. Their
/// `len` is exact, though the driver's `size` may be up to an eighth more.
///
/// Memory is reused only when no command, mapping, sub-buffer, image or command buffer can still touch it. The pool
/// never waits for that, and allocates new memory instead.
///
/// The pool cannot see what a raw handle or an untyped kernel does. So after `as_ptr`, `into_raw`, `set_arg` or
/// `on_release`, a buffer is not reused, and goes back to the driver. Those calls first wait until the buffer has been
/// zeroed.
#[derive(Clone)]
pub struct Pool {
    queue: Queue,
    shelf: Arc<Mutex<Shelf>>,
}

/// Returns a block when the last object that is made from it goes.
struct Lease {
    block: Option<Block>,
    shelf: Weak<Mutex<Shelf>>,
    is_exposed: AtomicBool,
}

impl Loan for Lease {
    fn expose(&self) {
        self.is_exposed.store(true, Relaxed);
        if let Some(block) = &self.block {
            let tracker = block.memory.state().tracker();
            tracker
                .wait_for_initialization(block.view())
                .unwrap_or_else(|cause| tracker.report(cause));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some((block, shelf)) = self.block.take().zip(self.shelf.upgrade()) else { return };
        let can_be_reused = !self.is_exposed.load(Relaxed) && !block.view().has_failed_unmap();
        let mut shelf = lock(&shelf);
        shelf.statistics.lent_bytes -= block.size();
        let surplus = if can_be_reused { shelf.put(block) } else { vec![block] };
        drop(shelf);
        drop(surplus);
    }
}

fn is_out_of_memory(error: &Error) -> bool {
    matches!(
        error.status(),
        Some(Status::MemObjectAllocationFailure | Status::OutOfResources | Status::OutOfHostMemory)
    )
}

impl Pool {
    /// Creates an empty pool. It keeps at most an eighth of the device's memory for reuse, and at most 1 GiB.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue);
    /// assert_eq!(pool.statistics().held_bytes, 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new(queue: &Queue) -> Self {
        let device = queue.handle.device.as_ref().ok();
        let memory = device.and_then(|device| device.global_mem_size().ok()).unwrap_or(u64::MAX);
        let pool = Self { queue: queue.clone(), shelf: Arc::default() };
        pool.max_bytes((memory / 8).min(DEFAULT_MAX_BYTES) as usize)
    }

    /// Sets how many bytes the pool keeps for reuse. Beyond that, it frees the memory that has been unused for the
    /// longest time.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue).max_bytes(1024);
    /// drop(pool.zeroed::<u8>(4096)?);
    /// assert_eq!(pool.statistics().held_bytes, 0);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        lock(&self.shelf).max_bytes = max_bytes;
        self.trim_to(max_bytes);
        self
    }

    /// Returns a buffer of `len` elements whose bytes are all zero.
    ///
    /// Reused memory is zeroed by a command on the pool's queue. Every use of the buffer waits for that command.
    ///
    /// # Errors
    ///
    /// It fails as [`Buffer::zeroed`] does. If memory runs out, the pool first frees what it holds, and tries again.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue);
    /// drop(pool.from_slice(&[1, 2, 3])?);
    /// let reused: Buffer<i32> = pool.zeroed(3)?;
    /// assert_eq!(queue.read_all(&reused)?, [0, 0, 0]);
    /// assert_eq!(pool.statistics().reuses, 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let (queue, context) = (&self.queue, &self.queue.handle.context);
        let bytes = checked_size::<T>(context, MemFlags::READ_WRITE, len)?;
        let Some(size) = self.block_size(bytes) else {
            return self.retrying(|| Buffer::zeroed(context, MemFlags::READ_WRITE, len));
        };
        if self.runs_commands()
            && let Some(mut block) = self.take_free(size, Some(queue))
        {
            if block.zero_later(queue)? {
                return Ok(self.lend(block, bytes, true));
            }
            self.put_back(block);
        }
        self.lend_with(size, bytes, &[])
    }

    /// Returns a buffer with a copy of `data`. This waits for that copy, and for no other command.
    ///
    /// # Errors
    ///
    /// It fails as [`zeroed`](Self::zeroed) does.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue);
    /// let buffer = pool.from_slice(&[1, 2, 3])?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_slice<T: Plain>(&self, data: &[T]) -> Result<Buffer<T>> {
        let context = &self.queue.handle.context;
        let bytes = checked_size::<T>(context, MemFlags::READ_WRITE, data.len())?;
        match self.block_size(bytes) {
            Some(size) => self.lend_with(size, bytes, bytes_of_slice(data)),
            None => self.retrying(|| Buffer::from_slice(context, MemFlags::READ_WRITE, data)),
        }
    }

    /// Returns a buffer of `len` elements, without the cost of clearing reused memory.
    ///
    /// # Errors
    ///
    /// It fails as [`zeroed`](Self::zeroed) does.
    ///
    /// # Safety
    ///
    /// No element is read before it has been written. Until then, the memory may be uninitialised, or hold the data of
    /// an earlier buffer.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue);
    /// // SAFETY: the write sets every element before the read.
    /// let buffer = unsafe { pool.uninitialized::<i32>(2) }?;
    /// queue.write(&buffer, 0, &[1, 2])?;
    /// assert_eq!(queue.read_all(&buffer)?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub unsafe fn uninitialized<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let (queue, context) = (&self.queue, &self.queue.handle.context);
        let bytes = checked_size::<T>(context, MemFlags::READ_WRITE, len)?;
        let Some(size) = self.block_size(bytes) else {
            // SAFETY: no element is read before it has been written.
            let allocate = || unsafe { Buffer::uninitialized(context, MemFlags::READ_WRITE, len) };
            return self.retrying(allocate);
        };
        let can_follow = queue.handle.sequence.is_in_order() && self.runs_commands();
        let follower = can_follow.then_some(queue);
        if let Some(block) = self.take_free(size, follower) {
            if follower.is_none_or(|queue| block.follow(queue)) {
                return Ok(self.lend(block, bytes, true));
            }
            self.put_back(block);
        }
        self.lend_with(size, bytes, &[])
    }

    /// Frees all the memory that the pool keeps for reuse. Buffers that are in use stay valid.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let pool = cl_runtime::pool::Pool::new(&queue);
    /// drop(pool.zeroed::<u8>(4096)?);
    /// assert_eq!(pool.statistics().held_bytes, 4096);
    /// pool.trim();
    /// assert_eq!(pool.statistics().held_bytes, 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn trim(&self) {
        self.trim_to(0);
    }

    /// Returns how much memory the pool holds now, and how often it has allocated and reused memory.
    pub fn statistics(&self) -> Statistics {
        lock(&self.shelf).statistics
    }

    /// A command that waits for a user event would hold back other queues too, and could be terminated.
    fn runs_commands(&self) -> bool {
        let queue = &self.queue.handle;
        !queue.sequence.has_held_back() && queue.tracker().termination().is_none()
    }

    /// Returns whether anything was freed.
    fn trim_to(&self, bytes: usize) -> bool {
        let surplus = lock(&self.shelf).shrink_to(bytes);
        !surplus.is_empty()
    }

    /// `None` for an empty buffer, and for one whose size class is past the device's limit.
    fn block_size(&self, bytes: usize) -> Option<usize> {
        let context = &self.queue.handle.context;
        let is_allowed =
            |size: &usize| checked_size::<u8>(context, MemFlags::READ_WRITE, *size).is_ok();
        size_class(bytes).filter(|_| bytes > 0).filter(is_allowed)
    }

    fn take_free(&self, size: usize, follower: Option<&Queue>) -> Option<Block> {
        let mut busy = Vec::new();
        let mut candidates = TRIED.into_iter().map_while(|age| lock(&self.shelf).take(size, age));
        let free = candidates.find_map(|block| {
            if block.is_free(follower) {
                return Some(block);
            }
            busy.push(block);
            None
        });
        busy.into_iter().for_each(|block| self.put_back(block));
        free
    }

    fn put_back(&self, block: Block) {
        let surplus = lock(&self.shelf).put(block);
        drop(surplus);
    }

    /// A buffer of `bytes` that starts with `data`, and is zero after that.
    fn lend_with<T>(&self, size: usize, bytes: usize, data: &[u8]) -> Result<Buffer<T>> {
        let Some(mut block) = self.take_free(size, None) else {
            let block = self.retrying(|| Block::allocate(&self.queue, size, data))?;
            return Ok(self.lend(block, bytes, false));
        };
        block.write_now(&self.queue, data)?;
        Ok(self.lend(block, bytes, true))
    }

    fn retrying<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(error) if is_out_of_memory(&error) && self.trim_to(0) => {
                // A driver frees a buffer only after its commands.
                let marker = self.queue.marker()?;
                if !marker.record().is_held_back() {
                    marker.wait()?;
                }
                allocate()
            }
            outcome => outcome,
        }
    }

    fn lend<T>(&self, block: Block, bytes: usize, is_reused: bool) -> Buffer<T> {
        let mut shelf = lock(&self.shelf);
        shelf.statistics.lent_bytes += block.size();
        shelf.statistics.reuses += u64::from(is_reused);
        shelf.statistics.allocations += u64::from(!is_reused);
        drop(shelf);
        let memory = block.memory.clone();
        let lease = Lease {
            block: Some(Block { used: bytes.max(block.used), ..block }),
            shelf: Arc::downgrade(&self.shelf),
            is_exposed: AtomicBool::new(false),
        };
        memory.lend(bytes, Arc::new(lease))
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("queue", &self.queue)
            .field("statistics", &self.statistics())
            .finish()
    }
}
