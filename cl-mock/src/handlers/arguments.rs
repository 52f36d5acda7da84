//! Checks a kernel's arguments against its declaration.

use cl_query::prelude::*;
use cl_query::{InfoGroup, KernelArgAddressQualifier, Status};

use crate::area::Area;
use crate::declarations::{Argument, Kernel};
use crate::generated::handlers::Handlers;
use crate::objects::{Kind, Object, Type};
use crate::outcome::{Outcome, lock};
use crate::pointers::Raw;
use crate::script::{Override, Script};

pub(super) fn add(on: &mut Handlers) {
    on.clSetKernelArg = Some(|driver, kernel, index, size, value| {
        let kernel = Type::KERNEL.find(kernel)?;
        let Kind::Kernel(declared, _) = &kernel.kind else { return Err(Status::InvalidKernel) };
        let mut memory = None;
        if is_certain(driver.script, declared) {
            let argument = declared.arguments.get(index as usize).and_then(Option::as_ref);
            let argument = argument.ok_or(Status::InvalidArgIndex)?;
            if check(argument, size, value.is_null())? {
                // SAFETY: the value is not null, and has the size of a handle.
                let raw = unsafe { value.cast::<Raw>().read_unaligned() };
                let object = (!raw.is_null()).then(|| Type::MEM.find(raw)).transpose()?;
                memory = object.and_then(Object::area);
            }
        }
        set_memory(kernel, index, memory);
        Ok(())
    });
}

pub(super) fn set_memory(kernel: &Object, index: u32, area: Option<Area>) {
    if let Kind::Kernel(_, memory) = &kernel.kind {
        match area {
            Some(area) => lock(memory).insert(index, area),
            None => lock(memory).remove(&index),
        };
    }
}

/// False if a macro may hide arguments, or the script contradicts the declaration.
fn is_certain(script: &Script, kernel: &Kernel) -> bool {
    let contradicts = |answer: &Override| {
        let is_count =
            (answer.group.as_str(), answer.key) == (KernelInfo::C_TYPE, KernelInfo::NumArgs.raw());
        (is_count || answer.group == KernelArgInfo::C_TYPE)
            && answer.kernel.as_ref().is_none_or(|name| *name == kernel.name)
    };
    kernel.arguments.iter().all(Option::is_some)
        && !script.overrides.answers.iter().any(contradicts)
}

/// Returns whether the value is a memory object's handle.
fn check(argument: &Argument, size: usize, is_null: bool) -> Outcome<bool> {
    use KernelArgAddressQualifier::{Local, Private};
    let (has_right_size, has_right_value) = match argument.address {
        Local => (size > 0, is_null),
        Private => (size_of_type(&argument.type_name).is_none_or(|own| own == size), !is_null),
        _ => (size == size_of::<Raw>(), true),
    };
    match (has_right_size, has_right_value) {
        (false, _) => Err(Status::InvalidArgSize),
        (_, false) => Err(Status::InvalidArgValue),
        _ => Ok(argument.address != Private && !is_null),
    }
}

/// `None` unless it is a built-in type.
fn size_of_type(name: &str) -> Option<usize> {
    let scalar = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let lanes = match &name[scalar.len()..] {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    let bytes = match scalar {
        "char" | "uchar" => 1,
        "short" | "ushort" | "half" => 2,
        "int" | "uint" | "unsigned" | "float" => 4,
        "long" | "ulong" | "double" => 8,
        "sampler_t" | "queue_t" => size_of::<Raw>(),
        _ => return None,
    };
    Some(lanes * bytes)
}
