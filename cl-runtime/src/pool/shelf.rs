//! The blocks that a pool holds.

use std::collections::BTreeMap;

use super::block::Block;

/// Each block also costs the driver some memory, however small it is.
const MOST_BLOCKS: usize = 4096;

/// What a [`Pool`](crate::pool::Pool) holds, and what it has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The bytes that it holds for reuse.
    pub held_bytes: usize,
    /// The bytes behind the buffers that have not come back.
    pub lent_bytes: usize,
    /// How many of its buffers needed new memory from the driver.
    pub allocations: u64,
    /// How many of its buffers reused memory.
    pub reuses: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Age {
    Newest,
    Oldest,
}

/// Its methods return the blocks that go, for the caller to release without the pool's lock.
#[derive(Default)]
pub(super) struct Shelf {
    /// By size, and then by the number of their return.
    blocks: BTreeMap<(usize, u64), Block>,
    sizes: BTreeMap<u64, usize>,
    returns: u64,
    pub max_bytes: usize,
    pub statistics: Statistics,
}

impl Shelf {
    #[must_use]
    pub(super) fn put(&mut self, block: Block) -> Vec<Block> {
        let size = block.size();
        if size > self.max_bytes {
            return vec![block];
        }
        self.returns += 1;
        self.statistics.held_bytes += size;
        self.sizes.insert(self.returns, size);
        self.blocks.insert((size, self.returns), block);
        self.shrink_to(self.max_bytes)
    }

    pub(super) fn take(&mut self, size: usize, age: Age) -> Option<Block> {
        let mut keys = self.blocks.range((size, 0)..=(size, u64::MAX)).map(|(key, _)| *key);
        let key = match age {
            Age::Newest => keys.next_back(),
            Age::Oldest => keys.next(),
        };
        self.remove(key?)
    }

    /// Removes the blocks that came back longest ago.
    #[must_use]
    pub(super) fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        let next = || {
            let is_over = self.statistics.held_bytes > bytes || self.blocks.len() > MOST_BLOCKS;
            let (number, size) = self.sizes.first_key_value().filter(|_| is_over)?;
            self.remove((*size, *number))
        };
        std::iter::from_fn(next).collect()
    }

    fn remove(&mut self, (size, number): (usize, u64)) -> Option<Block> {
        self.sizes.remove(&number)?;
        self.statistics.held_bytes -= size;
        self.blocks.remove(&(size, number))
    }
}
