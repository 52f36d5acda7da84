//! Builds a linked list on the host, and has a kernel follow its pointers, in each kind of shared memory.

mod common;

use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::{Context, Device, Error, Plain, Program, Queue};
use common::{Outcome, verify};

const SOURCE: &str = "
typedef struct { ulong next; long value; } node;

kernel void running_sum(global node *at) {
    for (long sum = 0; at; at = (global node *)at->next)
        at->value = sum += at->value;
}";
const LEN: usize = 100;

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Node {
    next: u64,
    value: i64,
}

fn main() -> std::process::ExitCode {
    common::run(shared_memory)
}

fn shared_memory(device: &Device) -> Outcome {
    let context = Context::new([device])?;
    let queue = Queue::new(&context, device, Default::default())?;
    let (program, _) = Program::builder().source("list.cl", SOURCE).build(&context)?;
    let running_sum = program.typed_kernel::<(SharedBuffer<Node>,)>("running_sum")?;

    let mut outcome = Err(Error::MissingFeature { feature: "shared memory" }.into());
    for (name, sharing) in [
        ("coarse-grained SVM", Sharing::CoarseSvm),
        ("fine-grained SVM", Sharing::FineSvm),
        ("system SVM", Sharing::SystemSvm),
        ("host USM", Sharing::HostUsm),
        ("shared USM", Sharing::SharedUsm(device)),
    ] {
        let nodes = match SharedBuffer::<Node>::zeroed(&context, sharing, LEN) {
            Err(error) if error.is_unsupported() => {
                println!("{name}: {error}");
                continue;
            }
            nodes => nodes?,
        };
        for (index, node) in queue.map_shared_mut(&nodes, ..)?.iter_mut().enumerate() {
            let next =
                if index + 1 < LEN { nodes.as_ptr().wrapping_add(index + 1) as u64 } else { 0 };
            *node = Node { next, value: index as i64 };
        }
        // SAFETY: `Node` has the kernel's layout, and one work-item follows pointers inside the allocation.
        unsafe { queue.launch(&running_sum, (&nodes,), 1) }?;
        let sums: Vec<i64> = queue.map_shared(&nodes, ..)?.iter().map(|node| node.value).collect();
        verify(&sums, |index| (0..=index as i64).sum())?;
        println!("{name}: verified {LEN} nodes");
        outcome = Ok(());
    }
    outcome
}
