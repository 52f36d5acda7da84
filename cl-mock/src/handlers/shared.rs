//! SVM and USM.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

use cl_query::Status;

use super::arguments::set_memory;
use super::maps::in_place;
use super::transfers::host;
use crate::area::Area;
use crate::generated::handlers::Handlers;
use crate::inspect::LOG;
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock};
use crate::pointers::{Raw, take_pattern};
use crate::work::Step;

/// By their start, whether they are freed or not.
static ALLOCATIONS: Mutex<BTreeMap<usize, (&'static Object, Area)>> = Mutex::new(BTreeMap::new());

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
    on.clSVMFree = Some(|driver, context, pointer| {
        let (object, area) = whole(Type::CONTEXT.find(context)?, pointer)?;
        driver.executor.check_unused(area);
        object.release();
        Ok(())
    });
    on.clMemFreeINTEL = on.clSVMFree;

    on.clSetKernelArgSVMPointer = Some(|_, kernel, index, pointer| {
        let kernel = Type::KERNEL.find(kernel)?;
        find(kernel, pointer).map(|found| set_memory(kernel, index, found.map(|(_, area, _)| area)))
    });
    on.clSetKernelArgMemPointerINTEL = on.clSetKernelArgSVMPointer;
    on.clSetKernelExecInfo = Some(|driver, kernel, key, size, value| {
        driver.find(Type::KERNEL, kernel, "clSetKernelExecInfo", [2, 0])?;
        let bytes = match (size, value.is_null()) {
            (0, _) => Vec::new(),
            (_, true) => return Err(Status::InvalidValue),
            // SAFETY: the value has `size` bytes.
            _ => unsafe { std::slice::from_raw_parts(value.cast(), size) }.to_vec(),
        };
        lock(&LOG).exec_info.push((key, bytes));
        Ok(())
    });

    commands! { on;
        clEnqueueSVMMemcpy since [2, 0], SvmMemcpy: (blocking, to, from, size) queue blocks if blocking =>
            bytes(queue, from, size)?.copy_to(bytes(queue, to, size)?);
        clEnqueueMemcpyINTEL, MemcpyIntel: (blocking, to, from, size) queue blocks if blocking =>
            bytes(queue, from, size)?.copy_to(bytes(queue, to, size)?);
        clEnqueueSVMMemFill since [2, 0], SvmMemfill: (to, pattern, period, size) queue =>
            bytes(queue, to, size)?.fill(take_pattern(pattern, period)?);
        clEnqueueMemFillINTEL, MemfillIntel: (to, pattern, period, size) queue =>
            bytes(queue, to, size)?.fill(take_pattern(pattern, period)?);
        clEnqueueSVMMap since [2, 0], SvmMap: (blocking, flags, pointer, size) queue blocks if blocking =>
            Ok(vec![Step::Map(in_place(bytes(queue, pointer, size)?, flags), None)]);
        clEnqueueSVMUnmap since [2, 0], SvmUnmap: (pointer) queue =>
            Ok(vec![Step::Need(bytes(queue, pointer, 1)?), Step::Unmap(pointer.addr())]);
        clEnqueueMigrateMemINTEL, MigratememIntel: (pointer, size, _) queue =>
            Ok(vec![Step::Need(bytes(queue, pointer, size)?)]);
        clEnqueueSVMMigrateMem since [2, 1], SvmMigrateMem: (count, pointers, _, _) queue =>
            (0..count as usize).map(|index| bytes(queue, *pointers.add(index), 1).map(Step::Need)).collect();
        clEnqueueSVMFree since [2, 0], SvmFree: (count, pointers, _, _) queue =>
            (0..count as usize).map(|index| Ok(Step::Free(whole(queue, *pointers.add(index))?.0))).collect();
    }
}

fn allocate(context: &'static Object, size: usize) -> Outcome<Raw> {
    let area = Area::allocate([size, 1, 1]).ok_or(Status::InvalidBufferSize)?;
    let object = context.child_object(Kind::Shared(area));
    lock(&ALLOCATIONS).insert(area.as_ptr::<u8>().addr(), (object, area));
    Ok(area.as_ptr())
}

/// The allocation that holds the address, with the offset in it. This aborts if it has been freed.
fn find(
    user: &'static Object,
    pointer: *const c_void,
) -> Outcome<Option<(&'static Object, Area, usize)>> {
    let nearest = lock(&ALLOCATIONS)
        .range(..=pointer.addr())
        .next_back()
        .map(|(start, (object, area))| (*object, *area, pointer.addr() - start));
    let found = nearest.filter(|(_, area, offset)| *offset < area.size[0]);
    if let Some((object, ..)) = found {
        Type::SHARED.find(object.as_ptr())?.check_context(user)?;
    }
    Ok(found)
}

/// The allocation that starts at the address.
fn whole(user: &'static Object, pointer: Raw) -> Outcome<(&'static Object, Area)> {
    let Some((object, area, 0)) = find(user, pointer)? else { return Err(Status::InvalidValue) };
    Ok((object, area))
}

/// # Safety
///
/// `pointer` is null, or in shared memory, or has `size` bytes.
unsafe fn bytes(user: &'static Object, pointer: *const c_void, size: usize) -> Outcome<Area> {
    match find(user, pointer)? {
        Some((_, area, offset)) => area.range(offset, size),
        // SAFETY: the pointer is not in shared memory, so it is null or has `size` bytes.
        None => unsafe { host(pointer) }?.range(0, size),
    }
}
