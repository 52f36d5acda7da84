//! A plug-in. Its host may unload it as soon as a call has returned.

use cl_runtime::{Buffer, Context, MemFlags, Queue, Result, Selector};

/// Fills a vector on the device, and returns its sum, or 0 after an error.
#[unsafe(no_mangle)]
pub extern "C" fn sum_of_filled(len: usize, value: u32) -> u32 {
    filled(len, value).map_or(0, |data| data.iter().sum())
}

fn filled(len: usize, value: u32) -> Result<Vec<u32>> {
    let device = Selector::new().first()?;
    let context = Context::new([&device])?;
    let queue = Queue::new(&context, &device, Default::default())?;
    // The driver calls the plug-in's code when it deletes this buffer, which may be after the function has returned.
    let buffer = Buffer::from_vec(&context, MemFlags::READ_WRITE, vec![0; len])?;
    queue.fill(&buffer, .., value)?;
    queue.read_all(&buffer)
}
