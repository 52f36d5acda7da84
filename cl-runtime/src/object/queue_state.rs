//! What a queue's wrappers and its events share.

use std::sync::Arc;

use cl_query::{
    CommandQueueInfo, CommandQueueProperties, CommandQueueQueries, cl_bool, cl_command_queue,
};

use super::context::{Context, IdleQueue};
use super::driver::{Borrowed, Sequence};
use super::handle::{Counted, Handle, Ownership, Registry, counted};
use super::limits::DeviceLimits;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::sync::primitives::lock;
use crate::sync::sequence::QueueKind;

/// The most queues for our own commands that a context keeps for later.
const MOST_IDLE_QUEUES: usize = 4;

pub(crate) struct QueueState {
    owned: Arc<Owned>,
    pub sequence: Arc<Sequence>,
    pub device: Result<Device>,
    pub limits: DeviceLimits,
    /// The host cannot flush a device-side queue.
    pub is_on_device: bool,
    /// What a blocking transfer passes to the driver. It waits for the event in any case.
    pub blocking_flag: cl_bool,
    pub context: Context,
}

static QUEUES: Registry<QueueState> = Registry::new();

counted!(QueueState, cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue);

impl Drop for QueueState {
    fn drop(&mut self) {
        QUEUES.remove(RawHandle(self.owned.raw()));
        let sequence = Arc::clone(&self.sequence);
        if let (QueueKind::Internal, Ok(device)) = (sequence.kind, self.device.clone()) {
            let mut idle = lock(&self.context.handle.idle_queues);
            if idle.len() < MOST_IDLE_QUEUES {
                idle.push(IdleQueue {
                    owned: Arc::clone(&self.owned),
                    sequence,
                    device,
                    limits: self.limits,
                });
                return;
            }
        }
        self.context.handle.tracker().close_sequence(sequence);
    }
}

impl QueueState {
    fn new(
        context: &Context,
        owned: &Arc<Owned>,
        sequence: Arc<Sequence>,
        device: Result<Device>,
        limits: DeviceLimits,
    ) -> Self {
        Self {
            owned: Arc::clone(owned),
            sequence,
            device,
            limits,
            is_on_device: false,
            blocking_flag: (!context.quirks().blocks_on_the_whole_queue).into(),
            context: context.clone(),
        }
    }

    /// Without `properties`, it is a queue for our own commands.
    ///
    /// # Safety
    ///
    /// `raw` is null, or a live queue of this context and device. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn wrap(
        context: &Context,
        raw: cl_command_queue,
        ownership: Ownership,
        device: Result<Device>,
        properties: Option<CommandQueueProperties>,
    ) -> Result<Handle<Self>> {
        let has = |flag| properties.is_some_and(|properties| properties.contains(flag));
        let kind = match properties {
            None => QueueKind::Internal,
            Some(_) if has(CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE) => {
                QueueKind::OutOfOrder
            }
            Some(_) => QueueKind::InOrder,
        };
        let parent = device.as_ref().ok().and_then(Device::owned);
        let state = |owned: &Arc<Owned>| {
            let sequence = context.handle.tracker().new_sequence(Arc::clone(owned), kind);
            let limits = DeviceLimits::new(device.as_ref().ok(), context.quirks());
            let mut state = Self::new(context, owned, sequence, device, limits);
            state.is_on_device = has(CommandQueueProperties::ON_DEVICE);
            state
        };
        // SAFETY: `raw` is null or a live queue, and with `Adopt` it has a reference to give up.
        let handle = unsafe { context.wrap(raw, ownership, parent, state) }?;
        Ok(if kind == QueueKind::Internal { handle } else { QUEUES.add(&handle) })
    }

    /// A queue for our own commands that was used before, if there is one for the device.
    pub(crate) fn take_idle(context: &Context, device: &Device) -> Option<Handle<Self>> {
        let mut idle = lock(&context.handle.idle_queues);
        let index = idle.iter().position(|queue| queue.device == *device)?;
        let IdleQueue { owned, sequence, device, limits } = idle.swap_remove(index);
        let state = Self::new(context, &owned, sequence, Ok(device), limits);
        Some(Handle::new(owned, context.handle.tracker(), state))
    }

    /// # Safety
    ///
    /// `raw` is null, or a live queue whose parents are live. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn acquire(
        raw: cl_command_queue,
        ownership: Ownership,
    ) -> Result<Handle<Self>> {
        RawHandle::non_null(raw, Self::C_TYPE)?;
        // SAFETY: the queue is live, and with `Adopt` it has a reference to give up.
        if let Some(handle) = unsafe { QUEUES.find(raw, ownership) } {
            return Ok(handle);
        }
        // SAFETY: the queue is live during these queries, whose answers never change.
        let queue = unsafe { Borrowed::<CommandQueueInfo>::new(raw, Lock::NONE) };
        // SAFETY: the queue's context is live.
        let context = unsafe { Context::from_answer(queue.context()) };
        // SAFETY: the queue's device is live.
        let device =
            queue.device().map_err(Error::from).and_then(|raw| unsafe { Device::retain(raw) });
        // If the driver does not say, no order is assumed.
        let properties =
            queue.properties().unwrap_or(CommandQueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE);
        if !properties.contains(CommandQueueProperties::ON_DEVICE) {
            context.handle.tracker().mark_as_shared();
        }
        // SAFETY: `find` has left the caller's reference alone.
        unsafe { Self::wrap(&context, raw, ownership, device, Some(properties)) }
    }

    /// Keeps a default device-side queue for as long as its context.
    pub(crate) fn keep_as_default(&self) {
        lock(&self.context.handle.default_queues)
            .insert(self.owned.raw().addr(), Arc::clone(&self.owned));
    }
}
