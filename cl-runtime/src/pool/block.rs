//! One buffer of the driver's, which a pool lends again and again.

use cl_query::MemFlags;

use crate::command::initialize::initialize;
use crate::command::outcome::Ticketed;
use crate::error::kinds::Result;
use crate::object::buffer::Buffer;
use crate::object::driver::View;
use crate::object::queue::Queue;

/// No block is smaller.
const SMALLEST: usize = 512;
/// There are this many sizes between one power of two and the next, so at most an eighth of a block is unused.
const STEPS: usize = 8;

/// What a fill repeats. With a pattern of 64 bytes, NVIDIA's takes several times as long.
type Word = u32;

/// The size of the blocks that serve this many bytes.
pub(super) fn size_class(bytes: usize) -> Option<usize> {
    let bytes = bytes.max(SMALLEST);
    bytes.checked_next_multiple_of((1 << bytes.ilog2()) / STEPS)
}

pub(super) struct Block {
    pub memory: Buffer<u8>,
    /// All later bytes are zero, once its commands have ended.
    pub used: usize,
}

impl Block {
    /// Some drivers allocate only at the first command, so only then is the memory certain to be there.
    pub(super) fn allocate(queue: &Queue, size: usize, data: &[u8]) -> Result<Self> {
        // SAFETY: the block is returned only once it has been filled.
        let memory =
            unsafe { Buffer::uninitialized(&queue.handle.context, MemFlags::READ_WRITE, size) }?;
        let mut block = Self { memory, used: size };
        block.write_now(queue, data).map(|()| block)
    }

    pub(super) fn size(&self) -> usize {
        self.memory.len()
    }

    pub(super) fn view(&self) -> &View {
        &self.memory.state().view
    }

    /// Whether nothing can use it any more, but for the commands that an in-order `follower` already has.
    pub(super) fn is_free(&self, follower: Option<&Queue>) -> bool {
        // A command buffer, a sub-buffer and a release that is put off all keep a reference.
        let handle = self.memory.state();
        let follower = follower.map(|queue| &queue.handle.sequence);
        handle.has_only_reference() && handle.tracker().is_free(self.view(), follower)
    }

    fn words_from(&self, start: usize) -> (Buffer<Word>, std::ops::Range<usize>) {
        (self.memory.cast(), start / size_of::<Word>()..self.used.div_ceil(size_of::<Word>()))
    }

    /// Enqueues the zeros that each later command then follows. Returns false if a user event could keep them away.
    pub(super) fn zero_later(&mut self, queue: &Queue) -> Result<bool> {
        let (words, range) = self.words_from(0);
        let fill: Ticketed = queue.fill_as(&words, range, 0)?;
        if fill.is_held_back || queue.handle.tracker().termination().is_some() {
            return Ok(false);
        }
        self.view().set_initialization(fill.ticket, &queue.handle.sequence);
        self.used = 0;
        Ok(true)
    }

    /// Makes each later command follow the queue's commands so far. Returns false if a user event could hold those back.
    pub(super) fn follow(&self, queue: &Queue) -> bool {
        let sequence = &queue.handle.sequence;
        let Some(earlier) = sequence.runnable_ticket() else { return false };
        self.view().set_initialization(earlier, sequence);
        true
    }

    /// Puts `data` at the start of a free block, and zeros after it. It waits for no command of the user's.
    pub(super) fn write_now(&mut self, queue: &Queue, data: &[u8]) -> Result<()> {
        let device = queue.handle.device.as_ref().ok();
        let context = &queue.handle.context;
        if self.used > data.len() {
            let (words, range) = self.words_from(data.len());
            initialize(context, device, |own| own.fill(&words, range, 0))?;
        }
        if !data.is_empty() {
            initialize(context, device, |own| own.write(&self.memory, 0, data))?;
        }
        self.used = data.len();
        Ok(())
    }
}
