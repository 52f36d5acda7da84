//! User events and callbacks.

use std::ptr;

use cl_query::{CommandExecutionStatus, CommandType, Status};

use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Moment, Object, Type};
use crate::outcome::Outcome;
use crate::pointers::{Raw, take_list};

pub(super) fn add(on: &mut Handlers) {
    on.clCreateUserEvent = Some(|_, context| {
        let event = Kind::event(CommandType::User, CommandExecutionStatus::Submitted);
        Ok(Type::CONTEXT.find(context)?.child(event))
    });

    on.clSetUserEventStatus = Some(|driver, event, status| {
        let event = Type::EVENT.find(event)?;
        match &event.kind {
            Kind::Event { command: CommandType::User, .. } if status > 0 => {
                Err(Status::InvalidValue)
            }
            Kind::Event { command: CommandType::User, .. } => {
                driver.executor.set_user_event(event, status)
            }
            _ => Err(Status::InvalidEvent),
        }
    });

    on.clWaitForEvents = Some(|driver, count, events| {
        // SAFETY: `events` has `count` handles.
        driver.executor.wait(&unsafe { take_list(events, count, Type::EVENT) }?)
    });

    on.clSetEventCallback = Some(|_, raw, wanted, notify, data| {
        let event = Type::EVENT.find(raw)?;
        let data = data.expose_provenance();
        let notify = notify.ok_or(Status::InvalidValue)?;
        let callback = move |status: i32| {
            let status = if status < 0 { status } else { wanted };
            // SAFETY: the application has registered this callback.
            unsafe { notify(event.as_ptr(), status, ptr::with_exposed_provenance_mut(data)) }
        };
        event.add_callback(Moment::Completion, Box::new(callback));
        if let ended @ ..=0 = event.status() {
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
    let notify = notify.ok_or(Status::InvalidValue)?;
    let data = data.expose_provenance();
    // SAFETY: the application has registered `notify` for this object and `data`.
    let callback =
        move |_| unsafe { notify(object.as_ptr(), ptr::with_exposed_provenance_mut(data)) };
    object.add_callback(Moment::Release, Box::new(callback));
    Ok(())
}
