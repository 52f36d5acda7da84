//! One thread of a random program. It owns memory and user events, and shares the queues with the other threads.
//!
//! Its programs are correct OpenCL: conflicting commands are ordered, and before it blocks it sets the user events
//! that the call may depend on. Mappings get no wait list, since they must find their conflicts themselves.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use cl_runtime::command::Commands;
use cl_runtime::host::Transfer;
use cl_runtime::shared::{SharedBuffer, Sharing};
use cl_runtime::typed::TypedKernel;
use cl_runtime::*;

use crate::common::if_supported;
use crate::memory::{Allocation, Gates, Object, Slice, Started, Use, View, overlap};
use crate::world::{Driver, World};

/// Elements in a sub-buffer, which so starts at an address that suits every device.
const PART: usize = 1024;
const LEN: usize = 4 * PART;

pub(crate) struct Actor<'a> {
    world: &'a World,
    random: fastrand::Rng,
    queues: Vec<QueueState>,
    views: Vec<Rc<View>>,
    /// By their bit. `None` once the status is set.
    gates: Vec<Option<UserEvent>>,
    mappings: Vec<LiveMapping>,
    /// Each with what its memory must hold at the end.
    transfers: Vec<(Transfer<Vec<u32>>, Vec<u32>, Gates)>,
    kernel: Option<TypedKernel<(Buffer<u32>, u32)>>,
}

struct QueueState {
    queue: Queue,
    is_in_order: bool,
    /// The user events that hold back whatever is enqueued next.
    blocking: Gates,
    /// Those that hold back any of its commands.
    awaited: Gates,
}

struct LiveMapping {
    slice: Slice,
    snapshot: Vec<u32>,
    allocation: Rc<RefCell<Allocation>>,
    /// Of its object.
    extent: Range<usize>,
    range: Range<usize>,
}

/// How one command is to be enqueued.
struct Plan<'v> {
    queue_index: usize,
    wait_list: Vec<Event>,
    gates: Gates,
    /// Each with whether it is written.
    views: Vec<(&'v View, bool)>,
}

impl<'a> Actor<'a> {
    pub(crate) fn new(world: &'a World, seed: u64) -> Self {
        let state =
            |(queue, is_in_order): &(Queue, bool)| QueueState::new(queue.clone(), *is_in_order);
        Self {
            world,
            random: fastrand::Rng::with_seed(seed),
            queues: world.queues.iter().map(state).collect(),
            views: Vec::new(),
            gates: Vec::new(),
            mappings: Vec::new(),
            transfers: Vec::new(),
            kernel: world.program.as_ref().map(|program| program.typed_kernel("add").unwrap()),
        }
    }

    pub(crate) fn step(&mut self) {
        let Some(view) = self.random.choice(&self.views).cloned() else { return self.allocate() };
        let start = self.random.usize(..view.extent.len()) * self.random.usize(..2);
        let range = start..self.random.usize(start + 1..=view.extent.len());
        match self.random.u32(..100) {
            0..6 => self.allocate(),
            6..12 => self.narrow(&view),
            12..15 => self.drop_view(view),
            15..18 => {
                self.drop_view(view);
                self.borrow();
            }
            18..30 => self.fill(&view, range),
            30..36 => self.copy(&view, range),
            36..40 => self.launch(&view),
            40..46 => self.read(&view, range),
            46..50 => self.write(&view, range),
            50..58 => self.start_transfer(&view, range),
            58..62 => self.end_transfer(),
            62..70 => self.map(&view, range),
            70..78 => self.unmap(),
            78..82 => self.gates.push(Some(self.world.rig.gate())),
            82..85 => {
                let gates = self.random.u128(..);
                self.open(gates);
            }
            85..89 => self.mark(),
            89..93 => self.watch(&view),
            93..96 => self.tend_queue(),
            _ => self.contend(),
        }
        for mapping in &self.mappings {
            assert!(*mapping.slice == mapping.snapshot, "a live mapping has changed");
        }
    }

    /// Either reads everything back, or drops it with its commands pending.
    pub(crate) fn finish(mut self) {
        if self.random.bool() {
            self.mappings.clear();
            while !self.transfers.is_empty() {
                self.end_transfer();
            }
            for view in self.views.clone() {
                self.read(&view, 0..view.extent.len());
            }
        }
        self.views.clear();
        self.transfers.clear();
        self.open(Gates::MAX);
    }

    fn take_any<T>(random: &mut fastrand::Rng, list: &mut Vec<T>) -> Option<T> {
        (!list.is_empty()).then(|| list.swap_remove(random.usize(..list.len())))
    }

    fn values(&mut self, len: usize) -> Vec<u32> {
        let first = self.random.u32(..1 << 30);
        (first..).take(len).collect()
    }

    fn incomplete(&self, gates: Gates) -> Vec<usize> {
        (0..self.gates.len())
            .filter(|bit| gates >> bit & 1 == 1 && self.gates[*bit].is_some())
            .collect()
    }

    fn open(&mut self, gates: Gates) {
        for bit in self.incomplete(gates) {
            let gate = self.gates[bit].take().unwrap();
            if !self.world.fails_user_events || self.random.u8(..3) > 0 {
                gate.set_complete().unwrap();
                continue;
            }
            self.world.expect_failures();
            if self.random.bool() {
                gate.set_failed(Status::OutOfResources).unwrap();
            }
        }
    }

    /// Another thread's commands may tie any user event to any other.
    fn prepare_to_block(&mut self, gates: Gates) {
        self.open(if self.world.threads > 1 { Gates::MAX } else { gates });
    }

    fn allocate(&mut self) {
        if self.random.u8(..3) == 0 {
            return self.borrow();
        }
        let World { rig, deletions, .. } = self.world;
        let data = self.values(LEN);
        let device = &rig.device;
        let kinds = [
            Sharing::CoarseSvm,
            Sharing::FineSvm,
            Sharing::SystemSvm,
            Sharing::HostUsm,
            Sharing::DeviceUsm(device),
            Sharing::SharedUsm(device),
        ];
        let choice = self.random.usize(..2 * kinds.len());
        let object = match kinds.get(choice) {
            Some(sharing) => {
                let shared = if_supported(SharedBuffer::from_slice(&rig.context, *sharing, &data));
                let Some(Some(shared)) = self.world.allow(shared) else { return };
                let can_map = !matches!(sharing, Sharing::DeviceUsm(_));
                Object::Shared { shared, is_usm: choice >= 3, can_map }
            }
            None if choice == kinds.len() => Object::Buffer(
                Buffer::from_vec(&rig.context, MemFlags::READ_WRITE, data.clone()).unwrap(),
            ),
            None => {
                // SAFETY: it is kept only if the write succeeds.
                let buffer =
                    unsafe { Buffer::uninitialized(&rig.context, MemFlags::READ_WRITE, LEN) }
                        .unwrap();
                let Some(_) = self.world.allow(rig.another_queue().write(&buffer, 0, &data)) else {
                    return;
                };
                let token = std::mem::ManuallyDrop::new(Arc::clone(deletions));
                buffer
                    .as_ref()
                    .on_release(move || drop(std::mem::ManuallyDrop::into_inner(token)))
                    .unwrap();
                Object::Buffer(buffer)
            }
        };
        let allocation = Rc::new(RefCell::new(Allocation { data, uses: Vec::new() }));
        self.views.push(Rc::new(View { object, extent: 0..LEN, allocation }));
    }

    /// Takes a buffer from a pool, which often reuses memory that was dropped a moment ago.
    fn borrow(&mut self) {
        let pool = self.random.choice(&self.world.pools).unwrap();
        let is_zeroed = self.random.bool();
        let data = if is_zeroed { vec![0; LEN] } else { self.values(LEN) };
        let buffer = if is_zeroed {
            pool.zeroed(LEN)
        } else if self.random.bool() {
            pool.from_slice(&data)
        } else {
            // No user event holds a new queue back, and nothing else orders it after the pool's queue.
            let queue = self.world.rig.another_queue();
            // SAFETY: the buffer is used only once the write has filled it.
            let buffer = unsafe { pool.uninitialized(LEN) };
            buffer.and_then(|buffer| queue.write(&buffer, 0, &data).map(|_| buffer))
        };
        let Some(buffer) = self.world.allow(buffer) else { return };
        let allocation = Rc::new(RefCell::new(Allocation { data, uses: Vec::new() }));
        self.views.push(Rc::new(View {
            object: Object::Buffer(buffer),
            extent: 0..LEN,
            allocation,
        }));
    }

    fn narrow(&mut self, view: &View) {
        let Object::Buffer(buffer) = &view.object else { return };
        if view.extent.len() < LEN || buffer.flags().unwrap().contains(MemFlags::USE_HOST_PTR) {
            return;
        }
        let start = self.random.usize(..4) * PART;
        let extent = start..LEN.min(start + self.random.usize(1..=2) * PART);
        let object = Object::Buffer(buffer.sub_buffer(extent.clone()).unwrap());
        self.views.push(Rc::new(View { object, extent, allocation: Rc::clone(&view.allocation) }));
    }

    fn drop_view(&mut self, view: Rc<View>) {
        self.views.retain(|other| !Rc::ptr_eq(other, &view));
        let View { object, .. } = Rc::into_inner(view).unwrap();
        match object {
            Object::Shared { shared, .. } if self.random.bool() => {
                let queue = &self.random.choice(&self.queues).unwrap().queue;
                self.world.allow(queue.free_shared(shared));
            }
            other => drop(other),
        }
    }

    /// Chooses a queue, and a wait list that orders the command after its conflicts.
    fn plan<'v>(&mut self, views: &[(&'v View, bool)], blocks: bool) -> Plan<'v> {
        let queue_index = self.random.usize(..self.queues.len());
        let state = &self.queues[queue_index];
        let mut uses =
            Vec::from_iter(views.iter().flat_map(|(view, writes)| view.conflicting_uses(*writes)));
        let mut gates = uses.iter().fold(state.blocking, |gates, used| gates | used.gates);
        let is_own = |used: &Use| used.queue == state.queue;
        let follows_by_blocking = blocks
            && self.world.threads == 1
            && self.incomplete(gates).is_empty()
            && uses.iter().all(is_own);
        if (state.is_in_order || follows_by_blocking) && self.random.u8(..4) > 0 {
            uses.retain(|used| !is_own(used));
        }
        let mut wait_list = Vec::new();
        for used in uses {
            if used.event.is_some() {
                wait_list.extend(used.event);
            } else if used.queue != self.queues[queue_index].queue
                || !self.queues[queue_index].is_in_order
            {
                // The queue may hold later commands of any thread, so the host waits, as a mapping would.
                self.open(Gates::MAX);
                self.world.allow(used.queue.finish());
            }
        }
        if let Some(bit) = self
            .random
            .choice(self.incomplete(Gates::MAX))
            .filter(|_| !blocks && self.random.u8(..3) == 0)
        {
            wait_list.extend(self.gates[bit].as_deref().cloned());
            gates |= 1 << bit;
        }
        if blocks {
            self.prepare_to_block(gates);
        }
        Plan { queue_index, wait_list, gates, views: views.to_vec() }
    }

    fn is_mapped(&self, view: &View, writes: bool, area: impl Fn(&LiveMapping) -> bool) -> bool {
        self.mappings.iter().any(|mapping| {
            Rc::ptr_eq(&mapping.allocation, &view.allocation)
                && (writes || matches!(mapping.slice, Slice::Write(_)))
                && area(mapping)
        })
    }

    /// Fails the test unless a mapping refuses exactly what the model says.
    #[track_caller]
    fn judge<T>(&self, result: Result<T>, is_mapped: bool) -> Option<T> {
        match result {
            Err(Error::Mapped { .. }) if is_mapped => None,
            result => {
                self.world.allow(result).inspect(|_| assert!(!is_mapped, "a mapping is in the way"))
            }
        }
    }

    /// Returns whether the command was enqueued.
    #[track_caller]
    fn enqueue<E: Into<Option<Event>>>(
        &mut self,
        plan: &Plan,
        command: impl FnOnce(&Commands) -> Result<E>,
    ) -> bool {
        let is_mapped = plan.views.iter().any(|(view, writes)| {
            self.is_mapped(view, *writes, |mapping| overlap(&mapping.extent, &view.extent))
        });
        let queue = self.queues[plan.queue_index].queue.clone();
        let Some(event) = self.judge(command(&queue.after(&plan.wait_list)), is_mapped) else {
            return false;
        };
        let event = event.into();
        let state = &mut self.queues[plan.queue_index];
        state.awaited |= plan.gates;
        if state.is_in_order || self.world.holds_back_whole_queues {
            state.blocking |= plan.gates;
        }
        for &(view, writes) in &plan.views {
            let extent = view.extent.clone();
            let is_inside =
                |used: &Use| extent.start <= used.extent.start && used.extent.end <= extent.end;
            let uses = &mut view.allocation.borrow_mut().uses;
            uses.retain(|used| !(writes && is_inside(used)));
            uses.push(Use {
                extent,
                writes,
                event: event.clone(),
                queue: queue.clone(),
                gates: plan.gates,
            });
        }
        true
    }

    fn fill(&mut self, view: &View, range: Range<usize>) {
        let value = self.random.u32(..);
        let plan = self.plan(&[(view, true)], false);
        let wants_event = self.random.bool();
        let fill = |commands: &Commands| match wants_event {
            true => view.fill(commands, range.clone(), value).map(Some),
            false => view
                .fill_without_event(commands.without_event(), range.clone(), value)
                .map(|()| None),
        };
        if self.enqueue(&plan, fill) {
            view.expect(&range, &vec![value; range.len()]);
        }
    }

    fn copy(&mut self, source: &View, range: Range<usize>) {
        let suits = |view: &&Rc<View>| source.can_copy_to(view) && view.extent.len() >= range.len();
        let targets = Vec::from_iter(self.views.iter().filter(suits).cloned());
        let Some(target) = self.random.choice(targets) else { return };
        let plan = self.plan(&[(source, false), (&target, true)], false);
        let wants_event = self.random.bool();
        if self.enqueue(&plan, |commands| {
            source.copy_to(commands, range.clone(), &target, wants_event)
        }) {
            target.expect(&(0..range.len()), &source.expected(&range));
        }
    }

    fn launch(&mut self, view: &View) {
        let Object::Buffer(buffer) = &view.object else { return };
        if self.is_mapped(view, true, |_| true) {
            return;
        }
        let Some(kernel) = self.kernel.take() else { return };
        // The mock runs no kernel.
        let addend = if self.world.driver == Driver::Real { self.random.u32(..) } else { 0 };
        let plan = self.plan(&[(view, true)], false);
        let wants_event = self.random.bool();
        // SAFETY: each work-item has an element, the buffer is not mapped, and its commands are ordered.
        let launch = |commands: &Commands| unsafe {
            match wants_event {
                true => commands.launch(&kernel, (buffer, addend), 16).map(Some),
                false => {
                    commands.without_event().launch(&kernel, (buffer, addend), 16).map(|()| None)
                }
            }
        };
        if self.enqueue(&plan, launch) {
            let sums = view.expected(&(0..16)).into_iter().map(|value| value.wrapping_add(addend));
            view.expect(&(0..16), &Vec::from_iter(sums));
        }
        self.kernel = Some(kernel);
    }

    fn read(&mut self, view: &View, range: Range<usize>) {
        let mut data = vec![0; range.len()];
        let plan = self.plan(&[(view, false)], true);
        if self.enqueue(&plan, |commands| view.read(commands, range.start, &mut data)) {
            self.world.compare(&data, &view.expected(&range));
        }
    }

    fn write(&mut self, view: &View, range: Range<usize>) {
        let data = self.values(range.len());
        let plan = self.plan(&[(view, true)], true);
        if self.enqueue(&plan, |commands| view.write(commands, range.start, &data)) {
            view.expect(&range, &data);
        }
    }

    fn start_transfer(&mut self, view: &View, range: Range<usize>) {
        let writes = self.random.bool();
        let data = self.values(range.len());
        let start = if writes { View::write_async } else { View::read_async };
        let plan = self.plan(&[(view, writes)], false);
        let mut transfer = None;
        self.enqueue(&plan, |commands| {
            let started: Started = start(view, commands, range.start, data.clone());
            let started =
                started.inspect_err(|refusal| assert_eq!(refusal.memory.as_ref(), Some(&data)));
            Ok(transfer.insert(started?).event().clone())
        });
        let Some(transfer) = transfer else { return };
        if writes {
            view.expect(&range, &data);
        }
        if self.random.bool() {
            self.transfers.push((transfer, view.expected(&range), plan.gates));
        }
    }

    fn end_transfer(&mut self) {
        let Some((transfer, expected, gates)) =
            Self::take_any(&mut self.random, &mut self.transfers)
        else {
            return;
        };
        self.prepare_to_block(gates);
        let ended = if self.random.bool() { transfer.wait() } else { pollster::block_on(transfer) };
        let ended = ended.inspect_err(|failure| assert!(failure.memory.is_some(), "{failure}"));
        self.world.allow(ended).inspect(|data| self.world.compare(data, &expected));
    }

    fn map(&mut self, view: &View, range: Range<usize>) {
        if let Object::Shared { can_map: false, .. } = view.object {
            return;
        }
        let writes = self.random.bool();
        let state = self.random.choice(&self.queues).unwrap();
        let queue = state.queue.clone();
        let gates = view
            .conflicting_uses(writes)
            .iter()
            .fold(state.blocking, |gates, used| gates | used.gates);
        self.prepare_to_block(gates);
        let absolute = view.absolute(&range);
        let is_mapped = self.is_mapped(view, writes, |mapping| overlap(&mapping.range, &absolute));
        let Some(mut slice) = self.judge(view.map(&queue, range.clone(), writes), is_mapped) else {
            return;
        };
        self.world.compare(&slice, &view.expected(&range));
        if let Slice::Write(slice) = &mut slice {
            slice.copy_from_slice(&self.values(range.len()));
            view.expect(&range, slice);
        }
        self.mappings.push(LiveMapping {
            snapshot: slice.to_vec(),
            slice,
            allocation: Rc::clone(&view.allocation),
            extent: view.extent.clone(),
            range: absolute,
        });
    }

    fn unmap(&mut self) {
        match Self::take_any(&mut self.random, &mut self.mappings).map(|mapping| mapping.slice) {
            Some(Slice::Write(slice)) if self.random.bool() => _ = self.world.allow(slice.unmap()),
            other => drop(other),
        }
    }

    fn mark(&mut self) {
        let mut plan = self.plan(&[], false);
        if plan.wait_list.is_empty() {
            plan.gates |= self.queues[plan.queue_index].awaited;
        }
        if self.random.bool() {
            self.enqueue(&plan, |commands| commands.marker());
        } else if self.enqueue(&plan, |commands| commands.barrier()) {
            self.queues[plan.queue_index].blocking |= plan.gates;
        }
    }

    fn watch(&mut self, view: &View) {
        let Some(Use { event: Some(event), gates, .. }) =
            self.random.choice(view.conflicting_uses(true))
        else {
            return;
        };
        if self.random.bool() {
            self.prepare_to_block(gates);
            self.world.allow(if self.random.bool() {
                event.wait()
            } else {
                pollster::block_on(event)
            });
            return;
        }
        let token = std::mem::ManuallyDrop::new(Arc::clone(&self.world.callbacks));
        // Its objects are dropped on the callback thread.
        let owned = (event.clone(), self.world.rig.buffer(&[0]));
        let callback = move |outcome: Result<()>| {
            let (event, _buffer) = owned;
            assert_eq!(event.outcome().map(|own| own.is_ok()), Some(outcome.is_ok()));
            drop(std::mem::ManuallyDrop::into_inner(token));
        };
        event.on_status(CommandExecutionStatus::Complete, callback).unwrap();
    }

    fn tend_queue(&mut self) {
        let index = self.random.usize(..self.queues.len());
        let QueueState { queue, awaited, .. } = &self.queues[index];
        let queue = queue.clone();
        match self.random.u8(..3) {
            0 => _ = self.world.allow(queue.flush()),
            1 => {
                self.prepare_to_block(*awaited);
                self.world.allow(queue.finish());
            }
            _ => {
                let out_of_order =
                    self.world.rig.out_of_order_queue().filter(|_| self.random.bool());
                self.queues[index] = match out_of_order {
                    Some(queue) => QueueState::new(queue, false),
                    None => QueueState::new(self.world.rig.another_queue(), true),
                };
            }
        }
    }

    /// Uses the buffer that all threads share.
    fn contend(&mut self) {
        let buffer = &self.world.contended;
        let state = self.random.choice(&self.queues).unwrap();
        let queue = state.queue.clone();
        let result = if self.random.bool() {
            queue.fill(buffer, .., self.random.u32(..)).map(drop)
        } else {
            self.open(Gates::MAX);
            queue.map(buffer, ..).map(|slice| {
                let snapshot = slice.to_vec();
                std::thread::sleep(std::time::Duration::from_micros(300));
                assert!(*std::hint::black_box(&*slice) == snapshot, "a live mapping has changed");
            })
        };
        let is_mapped = self.world.threads > 1 && matches!(result, Err(Error::Mapped { .. }));
        self.judge(result, is_mapped);
    }
}

impl QueueState {
    fn new(queue: Queue, is_in_order: bool) -> Self {
        Self { queue, is_in_order, blocking: 0, awaited: 0 }
    }
}
