//! What the C functions do.

mod commands;
mod devices;
mod memory;
mod programs;
mod queries;

use crate::generated::Handlers;
use crate::objects::{Object, Type};

pub(crate) fn all() -> Handlers {
    let mut on = Handlers::default();
    for add in [devices::add, queries::add, memory::add, programs::add, commands::add] {
        add(&mut on);
    }
    macro_rules! counted {
        ($($type:ident: $retain:ident, $release:ident;)*) => {$(
            on.$retain = Some(|_, object| Type::$type.find(object).map(Object::retain));
            on.$release = Some(|_, object| Type::$type.find(object).map(Object::release));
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
    }
    on
}
