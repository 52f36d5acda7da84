//! Programs and kernels. Nothing is compiled.

use std::ffi::CStr;
use std::slice;

use cl_query::Status;

use crate::generated::handlers::Handlers;
use crate::inspect::LOG;
use crate::objects::{Kind, Object, Type};
use crate::outcome::lock;
use crate::pointers::{store, take_list, write_new_objects};
use crate::{declarations, includes};

/// `cl-runtime` appends a function of this name to learn about types from whether it compiles.
const CHECKS: &str = "void cl_runtime_checks_";

pub(super) fn add(on: &mut Handlers) {
    on.clCreateProgramWithSource = Some(|_, context, count, texts, lengths| {
        if count == 0 || texts.is_null() {
            return Err(Status::InvalidValue);
        }
        // SAFETY: there are `count` texts, each with a length that is not zero, or else with a NUL.
        let text = |index: usize| unsafe {
            match if lengths.is_null() { 0 } else { *lengths.add(index) } {
                0 => CStr::from_ptr(*texts.add(index)).to_bytes(),
                length => slice::from_raw_parts((*texts.add(index)).cast(), length),
            }
        };
        let source = (0..count as usize).map(text).map(String::from_utf8_lossy).collect();
        Ok(Type::CONTEXT.find(context)?.child(Kind::program(source)))
    });

    on.clBuildProgram = Some(|_, program, count, devices, given, _notify, _data| {
        let program = Type::PROGRAM.find(program)?;
        if let Kind::Program { source, code, options } = &program.kind {
            if source.contains(CHECKS) {
                return Err(Status::CompilerNotAvailable);
            }
            // SAFETY: the options are null or a C string.
            let given =
                (!given.is_null()).then(|| unsafe { CStr::from_ptr(given) }.to_string_lossy());
            *lock(options) = given.unwrap_or_default().into_owned();
            *lock(code) = includes::expand(source, &lock(options));
            lock(&LOG).build_options.push(lock(options).clone());
        }
        // SAFETY: `devices` has `count` handles.
        let devices = unsafe { take_list(devices, count, Type::DEVICE) }?;
        devices.iter().try_for_each(|device| program.device(device.as_ptr()).map(drop))
    });

    on.clCreateKernel = Some(|_, program, name| {
        let program = Type::PROGRAM.find(program)?;
        if name.is_null() {
            return Err(Status::InvalidValue);
        }
        // SAFETY: the name is a C string.
        let wanted = unsafe { CStr::from_ptr(name) }.to_bytes();
        let is_wanted = |kernel: &Kind| matches!(kernel, Kind::Kernel(kernel, _) if kernel.name.as_bytes() == wanted);
        Ok(program.child(
            kernels_of(program).into_iter().find(is_wanted).ok_or(Status::InvalidKernelName)?,
        ))
    });

    on.clCreateKernelsInProgram = Some(|_, program, capacity, kernels, count| {
        let program = Type::PROGRAM.find(program)?;
        let kinds = kernels_of(program).into_iter();
        // SAFETY: `kernels` is null or has `capacity` handles.
        unsafe { write_new_objects(program, kinds, capacity, kernels, count) }
    });

    on.clCreateProgramWithBinary = Some(|_, context, count, devices, _, _, _| {
        let context = Type::CONTEXT.find(context)?;
        // SAFETY: `devices` has `count` handles.
        unsafe { take_list(devices, count, Type::DEVICE) }?
            .iter()
            .try_for_each(|device| context.device(device.as_ptr()).map(drop))?;
        Ok(context.child(Kind::program(String::new())))
    });

    on.clCreateProgramWithBuiltInKernels = Some(|driver, context, _, _, names| {
        let context =
            driver.find(Type::CONTEXT, context, "clCreateProgramWithBuiltInKernels", [1, 2])?;
        // SAFETY: the names are null or a C string.
        let names = (!names.is_null()).then(|| unsafe { CStr::from_ptr(names) }.to_string_lossy());
        let source = names
            .ok_or(Status::InvalidValue)?
            .split(';')
            .map(|name| format!("kernel void {name}();"))
            .collect();
        Ok(context.child(Kind::program(source)))
    });

    on.clCreateProgramWithIL = Some(|driver, context, _, _| {
        let context = driver.find(Type::CONTEXT, context, "clCreateProgramWithIL", [2, 1])?;
        Ok(context.child(Kind::program(String::new())))
    });

    on.clCreateProgramWithILKHR = Some(|_, context, _, _| {
        Ok(Type::CONTEXT.find(context)?.child(Kind::program(String::new())))
    });

    on.clGetKernelSuggestedLocalWorkSizeKHR = Some(|_, queue, kernel, dimensions, _, _, local| {
        Type::KERNEL.find(kernel)?.check_context(Type::QUEUE.find(queue)?)?;
        // SAFETY: `local` has a number for each dimension.
        (0..dimensions as usize).for_each(|axis| unsafe { store(local.add(axis), 1) });
        Ok(())
    });
}

fn kernels_of(program: &Object) -> Vec<Kind> {
    let Kind::Program { code, .. } = &program.kind else { return Vec::new() };
    declarations::kernels(&lock(code))
        .into_iter()
        .map(|kernel| Kind::Kernel(kernel, Default::default()))
        .collect()
}
