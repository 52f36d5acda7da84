//! What the C functions do.

#[macro_use]
mod commands;

mod arguments;
mod devices;
mod events;
mod extensions;
mod images;
mod maps;
mod memory;
mod programs;
mod queries;
mod shared;
mod transfers;

use std::sync::LazyLock;

use crate::driver::Driver;
use crate::generated::handlers::Handlers;
use crate::objects::{Object, Type};

pub(crate) static HANDLERS: LazyLock<Handlers> = LazyLock::new(all);

fn all() -> Handlers {
    let mut on = Handlers::default();
    let objects = [
        devices::add,
        queries::add,
        memory::add,
        images::add,
        programs::add,
        arguments::add,
        events::add,
    ];
    let commands = [commands::add, transfers::add, maps::add, shared::add, extensions::add];
    for add in objects.into_iter().chain(commands) {
        add(&mut on);
    }
    macro_rules! counted {
        ($($type:ident: $retain:ident, $release:ident;)*) => {$(
            on.$retain = Some(|_, object| Type::$type.find(object).map(Object::retain));
            on.$release = Some(|driver, object| Type::$type.find(object).map(|it| release(driver, it)));
        )*};
    }
    counted! {
        CONTEXT: clRetainContext, clReleaseContext;
        QUEUE: clRetainCommandQueue, clReleaseCommandQueue;
        PROGRAM: clRetainProgram, clReleaseProgram;
        KERNEL: clRetainKernel, clReleaseKernel;
        MEM: clRetainMemObject, clReleaseMemObject;
        SAMPLER: clRetainSampler, clReleaseSampler;
        EVENT: clRetainEvent, clReleaseEvent;
        SEMAPHORE: clRetainSemaphoreKHR, clReleaseSemaphoreKHR;
        COMMAND_BUFFER: clRetainCommandBufferKHR, clReleaseCommandBufferKHR;
    }
    on
}

fn release(driver: &'static Driver, object: &'static Object) {
    if object.c_type() == Type::QUEUE {
        driver.executor.flush(object);
    }
    if object.release() {
        driver.executor.delete(object, object.area());
    }
}
