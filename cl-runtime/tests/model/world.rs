//! What the threads of one random program share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cl_runtime::pool::Pool;
use cl_runtime::*;

use crate::common::Rig;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Driver {
    Real,
    Mock { terminates: bool },
}

pub(crate) struct World {
    pub rig: Rig,
    pub driver: Driver,
    pub threads: u64,
    pub fails_user_events: bool,
    /// OpenCL lets an out-of-order queue run its commands in order.
    pub holds_back_whole_queues: bool,
    /// Each with whether it is in order.
    pub queues: Vec<(Queue, bool)>,
    /// One on each queue.
    pub pools: Vec<Pool>,
    pub program: Option<Program>,
    /// All threads use it in no order, so only its mappings are checked.
    pub contended: Buffer<u32>,
    /// Each callback holds a clone, which it drops only when it runs.
    pub callbacks: Arc<()>,
    /// Likewise for the deletion of each buffer.
    pub deletions: Arc<()>,
    has_failed: AtomicBool,
}

const SOURCE: &str = "kernel void add(global uint *x, uint n) { x[get_global_id(0)] += n; }";

impl World {
    pub(crate) fn new(seed: u64, driver: Driver) -> Self {
        let rig = Rig::new();
        let mut queues = vec![(rig.queue.clone(), true), (rig.another_queue(), true)];
        queues.extend(rig.out_of_order_queue().map(|queue| (queue, false)));
        Self {
            driver,
            threads: [1, 3][seed as usize % 2],
            fails_user_events: seed % 3 == 2,
            holds_back_whole_queues: rig.is("NVIDIA"),
            pools: queues.iter().map(|(queue, _)| Pool::new(queue)).collect(),
            queues,
            // A real driver takes longer to build than to run a whole program.
            program: (driver != Driver::Real || seed % 11 < 2).then(|| rig.build(SOURCE)),
            contended: rig.buffer(&[0; 64]),
            callbacks: Arc::default(),
            deletions: Arc::default(),
            has_failed: AtomicBool::new(driver == Driver::Mock { terminates: true }),
            rig,
        }
    }

    /// From now on, neither data nor order is promised.
    pub(crate) fn expect_failures(&self) {
        self.has_failed.store(true, Ordering::SeqCst);
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::SeqCst)
    }

    /// `None` for an error that a failure explains. Any other one fails the test.
    #[track_caller]
    pub(crate) fn allow<T>(&self, result: Result<T, impl Into<Error>>) -> Option<T> {
        match result.map_err(Into::into) {
            Ok(value) => Some(value),
            Err(Error::Terminated { .. } | Error::NotUnmapped { .. }) if self.has_failed() => None,
            Err(error) => panic!("{error:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn compare(&self, actual: &[u32], expected: &[u32]) {
        let difference =
            actual.iter().zip(expected).enumerate().find(|(_, (one, other))| one != other);
        assert_eq!(difference.filter(|_| !self.has_failed()), None);
    }

    /// Drops the objects, and returns the tokens that must soon have no other owner.
    pub(crate) fn close(self) -> Vec<Arc<()>> {
        // Real drivers keep the objects of a terminated command.
        let deletes = self.driver != Driver::Real || !self.has_failed();
        [self.callbacks].into_iter().chain(deletes.then_some(self.deletions)).collect()
    }
}
