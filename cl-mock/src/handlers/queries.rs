//! The `clGet…Info` functions.

use cl_query::Status;
use cl_query::prelude::*;

use crate::generated::handlers::Handlers;
use crate::object_info::Question;
use crate::objects::Type;
use crate::pointers::{write_answer, write_binaries};

pub(super) fn add(on: &mut Handlers) {
    macro_rules! answer {
        ($($function:ident($($extra:pat),*): $group:ident of |$driver:pat_param, $raw:ident| $object:expr;)*) => {$(
            on.$function = Some(|driver, $raw, $($extra,)* key, capacity, value, size| {
                let $driver = driver;
                let object = $object?;
                // SAFETY: `value` is null or has `capacity` bytes.
                unsafe { write_answer(driver, object, Question::new($group::from(key)), capacity, value, size) }
            });
        )*};
    }
    answer! {
        clGetPlatformInfo(): PlatformInfo of |_, raw| Type::PLATFORM.find(raw);
        clGetDeviceInfo(): DeviceInfo of |_, raw| Type::DEVICE.find(raw);
        clGetContextInfo(): ContextInfo of |_, raw| Type::CONTEXT.find(raw);
        clGetCommandQueueInfo(): CommandQueueInfo of |_, raw| Type::QUEUE.find(raw);
        clGetMemObjectInfo(): MemInfo of |_, raw| Type::MEM.find(raw);
        clGetImageInfo(): ImageInfo of |_, raw| Type::MEM.find(raw);
        clGetPipeInfo(): PipeInfo of |driver, raw| driver.find(Type::MEM, raw, "clGetPipeInfo", [2, 0]);
        clGetSamplerInfo(): SamplerInfo of |_, raw| Type::SAMPLER.find(raw);
        clGetEventInfo(): EventInfo of |_, raw| Type::EVENT.find(raw);
        clGetEventProfilingInfo(): ProfilingInfo of |_, raw| Type::EVENT.find(raw);
        clGetKernelInfo(): KernelInfo of |_, raw| Type::KERNEL.find(raw);
        clGetSemaphoreInfoKHR(): SemaphoreInfoKhr of |_, raw| Type::SEMAPHORE.find(raw);
        clGetKernelWorkGroupInfo(device): KernelWorkGroupInfo of |_, raw| {
            Type::KERNEL.find(raw).and_then(|kernel| kernel.device(device).map(|_| kernel))
        };
        clGetProgramBuildInfo(device): ProgramBuildInfo of |_, raw| {
            Type::PROGRAM.find(raw).and_then(|program| program.device(device).map(|_| program))
        };
    }

    on.clGetKernelArgInfo = Some(|driver, kernel, argument, key, capacity, value, size| {
        let kernel = driver.find(Type::KERNEL, kernel, "clGetKernelArgInfo", [1, 2])?;
        let question = Question { argument, ..Question::new(KernelArgInfo::from(key)) };
        // SAFETY: `value` is null or has `capacity` bytes.
        unsafe { write_answer(driver, kernel, question, capacity, value, size) }
    });

    on.clGetCommandBufferInfoKHR = Some(|driver, commands, key, capacity, value, size| {
        let commands = Type::COMMAND_BUFFER.find(commands)?;
        let key = Question { group: "cl_command_buffer_info_khr", key, argument: 0 };
        // SAFETY: `value` is null or has `capacity` bytes.
        unsafe { write_answer(driver, commands, key, capacity, value, size) }
    });

    // The mock's kernels have no sub-groups.
    on.clGetKernelSubGroupInfoKHR = Some(|_, kernel, device, _, _, _, _, _, _| {
        Type::KERNEL.find(kernel)?.device(device).and(Err(Status::InvalidOperation))
    });

    on.clGetProgramInfo = Some(|driver, program, key, capacity, value, size| {
        let program = Type::PROGRAM.find(program)?;
        if key == ProgramInfo::Binaries.raw() {
            // SAFETY: `value` has `capacity` bytes of pointers, each null or to as many bytes as were reported.
            return unsafe { write_binaries(driver, program, capacity, value.cast(), size) };
        }
        // SAFETY: `value` is null or has `capacity` bytes.
        unsafe {
            write_answer(
                driver,
                program,
                Question::new(ProgramInfo::from(key)),
                capacity,
                value,
                size,
            )
        }
    });
}
