//! User events and callbacks.

use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering};

use cl_query::{CommandExecutionStatus, CommandType, Status};

use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Moment, Object, Type};
use crate::outcome::Outcome;
use crate::pointers::{Raw, take_list};

const SUBMITTED: i32 = CommandExecutionStatus::Submitted.raw();

pub(super) fn add(on: &mut Handlers) {
    on.clCreateUserEvent = Some(|_, context| {
        let (command, status) = (CommandType::User, AtomicI32::new(SUBMITTED));
        Ok(Type::CONTEXT.find(context)?.child(Kind::Event { command, status }))
    });

    on.clSetUserEventStatus = Some(|_, event, new| {
        let event = Type::EVENT.find(event)?;
        match &event.kind {
            Kind::Event { command: CommandType::User, .. } if new > 0 => Err(Status::InvalidValue),
            Kind::Event { command: CommandType::User, status } => status
                .compare_exchange(SUBMITTED, new, Ordering::SeqCst, Ordering::SeqCst)
                .map(|_| event.call_back(Moment::Completion, new))
                .map_err(|_| Status::InvalidOperation),
            _ => Err(Status::InvalidEvent),
        }
    });

    // SAFETY: `events` has `count` handles.
    on.clWaitForEvents =
        Some(|_, count, events| unsafe { take_list(events, count, Type::EVENT) }.map(drop));

    on.clSetEventCallback = Some(|_, raw, wanted, notify, data| {
        let (event, data) = (Type::EVENT.find(raw)?, data.expose_provenance());
        let (Kind::Event { status, .. }, Some(notify)) = (&event.kind, notify) else {
            return Err(Status::InvalidValue);
        };
        let callback = move |status: i32| {
            let status = if status < 0 { status } else { wanted };
            // SAFETY: the application has registered this callback.
            unsafe { notify(event.as_ptr(), status, ptr::with_exposed_provenance_mut(data)) }
        };
        event.add_callback(Moment::Completion, Box::new(callback));
        if let ended @ ..=0 = status.load(Ordering::SeqCst) {
            event.call_back(Moment::Completion, ended);
        }
        Ok(())
    });

    on.clSetMemObjectDestructorCallback = Some(|_, object, notify, data| {
        // SAFETY: the application registers this callback.
        unsafe { on_release(Type::MEM.find(object)?, notify, data) }
    });

    on.clSetContextDestructorCallback = Some(|driver, context, notify, data| {
        let context =
            driver.find(Type::CONTEXT, context, "clSetContextDestructorCallback", [3, 0])?;
        // SAFETY: the application registers this callback.
        unsafe { on_release(context, notify, data) }
    });
}

/// # Safety
///
/// `notify` may be called with the object and `data`.
unsafe fn on_release(
    object: &'static Object,
    notify: Option<unsafe extern "system" fn(Raw, Raw)>,
    data: Raw,
) -> Outcome {
    let (notify, data) = (notify.ok_or(Status::InvalidValue)?, data.expose_provenance());
    // SAFETY: the contract is the caller's.
    let callback =
        move |_| unsafe { notify(object.as_ptr(), ptr::with_exposed_provenance_mut(data)) };
    object.add_callback(Moment::Release, Box::new(callback));
    Ok(())
}
