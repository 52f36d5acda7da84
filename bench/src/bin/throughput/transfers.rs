//! Blocking transfers into memory that exists already.

use std::error::Error;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use cl_runtime::host::Pinned;
use cl_runtime::{Buffer, MemFlags};
use cl_sys::{clEnqueueReadBuffer, clEnqueueWriteBuffer};

use crate::table::{LEN, Unit, row};
use crate::ways::{Opencl3, Ours};

pub(crate) fn report(
    theirs: &Opencl3,
    Ours { context, queue, .. }: &Ours,
) -> Result<(), Box<dyn Error>> {
    let buffer = Buffer::zeroed(context, MemFlags::READ_WRITE, LEN)?;
    let their_queue = &theirs.queue;
    let mut their_buffer = ManuallyDrop::new(opencl3::memory::Buffer::<f32>::new(buffer.as_ptr()));
    let (raw_queue, raw_buffer) = (queue.as_ptr(), buffer.as_ptr());
    let (mut pageable, mut pinned) = (vec![1.0; LEN], Pinned::zeroed(context, LEN)?);
    for (kind, host) in [("`Vec`", &mut pageable[..]), ("`Pinned`", &mut pinned[..])] {
        // SAFETY: the objects are live, the sizes are the same, and each call blocks.
        row(&format!("Write from a {kind}"), Unit::Bandwidth, |way| unsafe {
            match way {
                0 => assert_eq!(
                    clEnqueueWriteBuffer(
                        raw_queue,
                        raw_buffer,
                        1,
                        0,
                        4 * LEN,
                        host.as_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ),
                    0
                ),
                1 => drop(
                    their_queue.enqueue_write_buffer(&mut their_buffer, 1, 0, host, &[]).unwrap(),
                ),
                _ => drop(queue.write(&buffer, 0, host).unwrap()),
            }
            // A blocking write may return before the data has reached the device.
            queue.finish().unwrap();
        });
        // SAFETY: the objects are live, the sizes are the same, and each call blocks.
        row(&format!("Read into a {kind}"), Unit::Bandwidth, |way| unsafe {
            match way {
                0 => assert_eq!(
                    clEnqueueReadBuffer(
                        raw_queue,
                        raw_buffer,
                        1,
                        0,
                        4 * LEN,
                        host.as_mut_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ),
                    0
                ),
                1 => drop(their_queue.enqueue_read_buffer(&their_buffer, 1, 0, host, &[]).unwrap()),
                _ => drop(queue.read(&buffer, 0, host).unwrap()),
            }
        });
    }

    Ok(())
}
