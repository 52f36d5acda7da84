//! What each object knows of itself.

use std::sync::atomic::Ordering;

use cl_query::prelude::*;
use cl_query::{BuildStatus, InfoGroup, MemObjectType, Status};
use cl_recording::Recorded;

use crate::Script;
use crate::objects::{Kind, Object, Storage, Type, lock};

fn handles(objects: &[&Object]) -> Recorded {
    Recorded::Sizes(
        objects.iter().map(|object| object.as_ptr().expose_provenance() as u64).collect(),
    )
}

fn handle(object: Option<&Object>) -> Recorded {
    object.map_or(Recorded::Sizes(vec![0]), |object| handles(&[object]))
}

pub(crate) fn own_answer(
    script: &Script,
    object: &'static Object,
    group: &str,
    key: u32,
) -> Option<Recorded> {
    let references = Recorded::U32(object.references());
    let device_count = Recorded::U32(object.devices().len() as u32);
    let nearest = |wanted| handle(object.nearest(wanted));
    Some(match (&object.kind, group) {
        (Kind::Device(_), _) => match key.into() {
            DeviceInfo::Platform => nearest(Type::PLATFORM),
            DeviceInfo::ParentDevice if object.is_counted() => handle(object.parent),
            DeviceInfo::ReferenceCount if object.is_counted() => references,
            _ => return None,
        },
        (Kind::Context { devices }, _) => match key.into() {
            ContextInfo::ReferenceCount => references,
            ContextInfo::Devices => handles(devices),
            ContextInfo::NumDevices => device_count,
            _ => return None,
        },
        (Kind::Queue { device, properties }, _) => match key.into() {
            CommandQueueInfo::ReferenceCount => references,
            CommandQueueInfo::Context => nearest(Type::CONTEXT),
            CommandQueueInfo::Device => handles(&[device]),
            CommandQueueInfo::Properties => Recorded::U64(*properties),
            _ => return None,
        },
        (Kind::Program { .. }, ProgramBuildInfo::C_TYPE) => match key.into() {
            ProgramBuildInfo::BuildLog => Recorded::Text(String::new()),
            ProgramBuildInfo::BuildStatus
                if script.faults.failures.contains_key("clBuildProgram") =>
            {
                Recorded::U32(BuildStatus::Error.raw() as u32)
            }
            ProgramBuildInfo::BuildStatus => Recorded::U32(BuildStatus::Success.raw() as u32),
            _ => return None,
        },
        (Kind::Program { source }, _) => match key.into() {
            ProgramInfo::ReferenceCount => references,
            ProgramInfo::Context => nearest(Type::CONTEXT),
            ProgramInfo::Devices => handles(object.devices()),
            ProgramInfo::NumDevices => device_count,
            ProgramInfo::Source => Recorded::Text(source.clone()),
            ProgramInfo::BinarySizes => Recorded::Sizes(vec![0; object.devices().len()]),
            _ => return None,
        },
        (Kind::Kernel { name }, KernelInfo::C_TYPE) => match key.into() {
            KernelInfo::ReferenceCount => references,
            KernelInfo::Context => nearest(Type::CONTEXT),
            KernelInfo::Program => nearest(Type::PROGRAM),
            KernelInfo::FunctionName => Recorded::Text(name.clone()),
            _ => return None,
        },
        (Kind::Mem { flags, storage }, MemInfo::C_TYPE) => match (key.into(), storage) {
            (MemInfo::ReferenceCount, _) => references,
            (MemInfo::Context, _) => nearest(Type::CONTEXT),
            (MemInfo::Flags, _) => Recorded::U64(*flags),
            (MemInfo::AssociatedMemobject, Storage::SubBuffer { .. }) => handle(object.parent),
            (MemInfo::AssociatedMemobject, _) => handle(None),
            (MemInfo::Size, Storage::Buffer(bytes)) => {
                Recorded::Sizes(vec![lock(bytes).len() as u64])
            }
            (MemInfo::Size, Storage::SubBuffer { size, .. }) => Recorded::Sizes(vec![*size as u64]),
            (MemInfo::Type, Storage::Image { kind, .. }) => Recorded::U32(kind.raw()),
            (MemInfo::Type, Storage::Pipe { .. }) => Recorded::U32(MemObjectType::Pipe.raw()),
            (MemInfo::Type, _) => Recorded::U32(MemObjectType::Buffer.raw()),
            _ => return None,
        },
        (Kind::Mem { storage: Storage::Image { format, .. }, .. }, ImageInfo::C_TYPE) => {
            let format = [format.channel_order.raw(), format.channel_type.raw()];
            match key.into() {
                ImageInfo::Format => Recorded::Bytes(format.map(u32::to_ne_bytes).concat()),
                ImageInfo::Buffer => handle(None),
                _ => return None,
            }
        }
        (
            Kind::Mem { storage: Storage::Pipe { packet_size, max_packets }, .. },
            PipeInfo::C_TYPE,
        ) => match key.into() {
            PipeInfo::PacketSize => Recorded::U32(*packet_size),
            PipeInfo::MaxPackets => Recorded::U32(*max_packets),
            _ => return None,
        },
        (Kind::Mem { .. }, _) => Recorded::Status(Status::InvalidMemObject.raw()),
        (Kind::Sampler, _) => match key.into() {
            SamplerInfo::ReferenceCount => references,
            SamplerInfo::Context => nearest(Type::CONTEXT),
            _ => return None,
        },
        (Kind::Event { .. }, ProfilingInfo::C_TYPE) => {
            Recorded::Status(Status::ProfilingInfoNotAvailable.raw())
        }
        (Kind::Event { command, status }, _) => match key.into() {
            EventInfo::ReferenceCount => references,
            EventInfo::CommandQueue => nearest(Type::QUEUE),
            EventInfo::Context => nearest(Type::CONTEXT),
            EventInfo::CommandType => Recorded::U32(command.raw()),
            EventInfo::CommandExecutionStatus => {
                Recorded::U32(status.load(Ordering::SeqCst) as u32)
            }
            _ => return None,
        },
        (Kind::Platform(_) | Kind::Kernel { .. }, _) => return None,
    })
}
