//! SVM and USM.

use std::ffi::c_void;

use cl_query::Status;

use super::commands::nothing;
use super::transfers::host;
use crate::area::Area;
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Type, search};
use crate::outcome::Outcome;
use crate::pointers::{Raw, take_pattern};

pub(super) fn add(on: &mut Handlers) {
    on.clSVMAlloc = Some(|driver, context, _, size, _| {
        allocate(driver.find(Type::CONTEXT, context, "clSVMAlloc", [2, 0])?, size)
    });
    on.clHostMemAllocINTEL =
        Some(|_, context, _, size, _| allocate(Type::CONTEXT.find(context)?, size));
    on.clDeviceMemAllocINTEL = Some(|_, context, device, _, size, _| {
        let context = Type::CONTEXT.find(context)?;
        context.device(device).and_then(|_| allocate(context, size))
    });
    on.clSharedMemAllocINTEL = on.clDeviceMemAllocINTEL;
    on.clSVMFree = Some(|_, context, pointer| free(Type::CONTEXT.find(context)?, pointer));
    on.clMemFreeINTEL = on.clSVMFree;

    on.clSetKernelArgSVMPointer =
        Some(|_, kernel, _, pointer| find(Type::KERNEL.find(kernel)?, pointer).map(drop));
    on.clSetKernelArgMemPointerINTEL = on.clSetKernelArgSVMPointer;
    on.clSetKernelExecInfo = Some(|driver, kernel, _, _, _| {
        driver.find(Type::KERNEL, kernel, "clSetKernelExecInfo", [2, 0]).map(drop)
    });

    commands! { on;
        clEnqueueSVMMemcpy since [2, 0], SvmMemcpy: (_, to, from, size) queue =>
            bytes(queue, from, size)?.copy_to(bytes(queue, to, size)?);
        clEnqueueMemcpyINTEL, MemcpyIntel: (_, to, from, size) queue =>
            bytes(queue, from, size)?.copy_to(bytes(queue, to, size)?);
        clEnqueueSVMMemFill since [2, 0], SvmMemfill: (to, pattern, period, size) queue =>
            bytes(queue, to, size)?.fill(take_pattern(pattern, period)?);
        clEnqueueMemFillINTEL, MemfillIntel: (to, pattern, period, size) queue =>
            bytes(queue, to, size)?.fill(take_pattern(pattern, period)?);
        clEnqueueSVMMap since [2, 0], SvmMap: (_, _, pointer, size) queue => nothing(bytes(queue, pointer, size)?);
        clEnqueueSVMUnmap since [2, 0], SvmUnmap: (pointer) queue => nothing(find(queue, pointer)?);
        clEnqueueMigrateMemINTEL, MigratememIntel: (pointer, size, _) queue => nothing(bytes(queue, pointer, size)?);
        clEnqueueSVMMigrateMem since [2, 1], SvmMigrateMem: (count, pointers, _, _) queue =>
            nothing((0..count as usize).try_for_each(|index| find(queue, *pointers.add(index)).map(drop))?);
        clEnqueueSVMFree since [2, 0], SvmFree: (count, pointers, _, _) queue =>
            nothing((0..count as usize).try_for_each(|index| free(queue, *pointers.add(index)))?);
    }
}

fn allocate(context: &'static Object, size: usize) -> Outcome<Raw> {
    let area = Area::allocate([size, 1, 1]).ok_or(Status::InvalidBufferSize)?;
    context.child(Kind::Shared(area));
    Ok(area.as_ptr())
}

/// The allocation that holds the address, with the offset in it. This aborts if it has been freed.
fn find(
    user: &'static Object,
    pointer: *const c_void,
) -> Outcome<Option<(&'static Object, Area, usize)>> {
    let locate = |object: &Object| match object.kind {
        Kind::Shared(area) => pointer
            .addr()
            .checked_sub(area.as_ptr::<u8>().addr())
            .filter(|offset| *offset < area.size[0])
            .map(|offset| (area, offset)),
        _ => None,
    };
    let Some(object) = search(|object| locate(object).is_some()) else { return Ok(None) };
    Type::SHARED.find(object.as_ptr())?.check_context(user)?;
    Ok(locate(object).map(|(area, offset)| (object, area, offset)))
}

fn free(user: &'static Object, pointer: Raw) -> Outcome {
    let Some((object, _, 0)) = find(user, pointer)? else { return Err(Status::InvalidValue) };
    object.release();
    Ok(())
}

/// # Safety
///
/// `pointer` is null, or in shared memory, or has `size` bytes.
unsafe fn bytes(user: &'static Object, pointer: *const c_void, size: usize) -> Outcome<Area> {
    match find(user, pointer)? {
        Some((_, area, offset)) => area.range(offset, size),
        // SAFETY: the contract is the caller's.
        None => unsafe { host(pointer) }?.range(0, size),
    }
}
