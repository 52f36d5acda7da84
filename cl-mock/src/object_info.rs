//! What each object knows of itself.

use std::sync::atomic::Ordering;

use cl_query::prelude::*;
use cl_query::{BuildStatus, InfoGroup, MemObjectType, SemaphoreTypeKhr, Status};
use cl_recording::Recorded;

use crate::declarations;
use crate::objects::{Kind, Object, Storage, Type};
use crate::outcome::lock;
use crate::script::Script;

// These have names only with the feature `beta`.
const COMMAND_BUFFER_QUEUES: u32 = 0x1294;
const COMMAND_BUFFER_NUM_QUEUES: u32 = 0x1295;
const COMMAND_BUFFER_REFERENCE_COUNT: u32 = 0x1296;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Question {
    pub group: &'static str,
    pub key: u32,
    /// Of a kernel, for the group that queries one.
    pub argument: u32,
}

impl Question {
    pub(crate) fn new<K: InfoKey>(key: K) -> Self {
        Self { group: K::Group::C_TYPE, key: key.raw(), argument: 0 }
    }
}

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
    Question { group, key, argument }: Question,
) -> Option<Recorded> {
    let references = Recorded::U32(object.references());
    let device_count = Recorded::U32(object.devices().len() as u32);
    let nearest = |wanted| handle(object.nearest(wanted));
    let made_from = object.parent.filter(|parent| parent.c_type() == Type::MEM);
    let size = |size: usize| Recorded::Sizes(vec![size as u64]);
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
        (Kind::Program { options, .. }, ProgramBuildInfo::C_TYPE) => match key.into() {
            ProgramBuildInfo::BuildOptions => Recorded::Text(lock(options).clone()),
            ProgramBuildInfo::BuildLog => Recorded::Text(String::new()),
            ProgramBuildInfo::BuildStatus
                if script.overrides.failures.contains_key("clBuildProgram") =>
            {
                Recorded::U32(BuildStatus::Error.raw() as u32)
            }
            ProgramBuildInfo::BuildStatus => Recorded::U32(BuildStatus::Success.raw() as u32),
            _ => return None,
        },
        (Kind::Program { source, code, .. }, _) => match key.into() {
            ProgramInfo::NumKernels => size(declarations::kernels(&lock(code)).len()),
            ProgramInfo::KernelNames => Recorded::Text(
                declarations::kernels(&lock(code))
                    .into_iter()
                    .map(|kernel| kernel.name)
                    .collect::<Vec<_>>()
                    .join(";"),
            ),
            ProgramInfo::ReferenceCount => references,
            ProgramInfo::Context => nearest(Type::CONTEXT),
            ProgramInfo::Devices => handles(object.devices()),
            ProgramInfo::NumDevices => device_count,
            ProgramInfo::Source => Recorded::Text(source.clone()),
            ProgramInfo::BinarySizes => Recorded::Sizes(vec![0; object.devices().len()]),
            _ => return None,
        },
        (Kind::Kernel(kernel, _), KernelWorkGroupInfo::C_TYPE) => {
            let Kind::Device(device) = object.devices().first()?.kind else { return None };
            match key.into() {
                KernelWorkGroupInfo::WorkGroupSize => size(device.max_work_group_size().ok()?),
                KernelWorkGroupInfo::CompileWorkGroupSize => {
                    Recorded::Sizes(kernel.required_size.clone())
                }
                KernelWorkGroupInfo::PreferredWorkGroupSizeMultiple => size(
                    device
                        .preferred_work_group_size_multiple()
                        .ok()
                        .or(device.simd_width().map(|width| width as usize))
                        .unwrap_or(1),
                ),
                KernelWorkGroupInfo::LocalMemSize | KernelWorkGroupInfo::PrivateMemSize => {
                    Recorded::U64(0)
                }
                _ => return None,
            }
        }
        (Kind::Kernel(kernel, _), KernelArgInfo::C_TYPE) => {
            match (kernel.arguments.get(argument as usize), key.into()) {
                (None, _) => Recorded::Status(Status::InvalidArgIndex.raw()),
                (Some(None), _) => Recorded::Status(Status::KernelArgInfoNotAvailable.raw()),
                (Some(Some(own)), KernelArgInfo::Name) => Recorded::Text(own.name.clone()),
                (Some(Some(own)), KernelArgInfo::TypeName) => Recorded::Text(own.type_name.clone()),
                (Some(Some(own)), KernelArgInfo::AddressQualifier) => {
                    Recorded::U32(own.address.raw())
                }
                (Some(Some(own)), KernelArgInfo::AccessQualifier) => {
                    Recorded::U32(own.access.raw())
                }
                (Some(Some(own)), KernelArgInfo::TypeQualifier) => {
                    Recorded::U64(own.qualifiers.raw())
                }
                _ => return None,
            }
        }
        (Kind::Kernel(declarations::Kernel { name, arguments, .. }, _), KernelInfo::C_TYPE) => {
            match key.into() {
                KernelInfo::ReferenceCount => references,
                KernelInfo::Context => nearest(Type::CONTEXT),
                KernelInfo::NumArgs => Recorded::U32(arguments.len() as u32),
                KernelInfo::Program => nearest(Type::PROGRAM),
                KernelInfo::FunctionName => Recorded::Text(name.clone()),
                _ => return None,
            }
        }
        (Kind::Mem { flags, storage }, MemInfo::C_TYPE) => match (key.into(), storage) {
            (MemInfo::ReferenceCount, _) => references,
            (MemInfo::Context, _) => nearest(Type::CONTEXT),
            (MemInfo::Flags, _) => Recorded::U64(*flags),
            (MemInfo::AssociatedMemobject, _) => handle(made_from),
            (MemInfo::Size, Storage::Buffer(bytes)) => size(bytes.size[0]),
            (MemInfo::Offset, Storage::Buffer(bytes)) => {
                size(match made_from.map(|parent| &parent.kind) {
                    Some(Kind::Mem { storage: Storage::Buffer(whole), .. }) => {
                        bytes.as_ptr::<u8>().addr() - whole.as_ptr::<u8>().addr()
                    }
                    _ => 0,
                })
            }
            (MemInfo::Type, Storage::Image { kind, .. }) => Recorded::U32(kind.raw()),
            (MemInfo::Type, Storage::Pipe { .. }) => Recorded::U32(MemObjectType::Pipe.raw()),
            (MemInfo::Type, _) => Recorded::U32(MemObjectType::Buffer.raw()),
            _ => return None,
        },
        (
            Kind::Mem { storage: Storage::Image { kind, format, pixel_size, pixels }, .. },
            ImageInfo::C_TYPE,
        ) => {
            let [bytes, rows, slices] = pixels.size;
            let format = [format.channel_order.raw(), format.channel_type.raw()];
            match key.into() {
                ImageInfo::Format => Recorded::Bytes(format.map(u32::to_ne_bytes).concat()),
                ImageInfo::Buffer => handle(made_from),
                ImageInfo::ElementSize => size(*pixel_size),
                ImageInfo::Width => size(bytes / pixel_size),
                ImageInfo::Height => size(match kind {
                    MemObjectType::Image2d
                    | MemObjectType::Image2dArray
                    | MemObjectType::Image3d => rows,
                    _ => 0,
                }),
                ImageInfo::Depth => size(if *kind == MemObjectType::Image3d { slices } else { 0 }),
                ImageInfo::ArraySize => size(match kind {
                    MemObjectType::Image1dArray => rows,
                    MemObjectType::Image2dArray => slices,
                    _ => 0,
                }),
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
        (Kind::Event { command, status, .. }, _) => match key.into() {
            EventInfo::ReferenceCount => references,
            EventInfo::CommandQueue => nearest(Type::QUEUE),
            EventInfo::Context => nearest(Type::CONTEXT),
            EventInfo::CommandType => Recorded::U32(command.raw()),
            EventInfo::CommandExecutionStatus => {
                Recorded::U32(status.load(Ordering::SeqCst) as u32)
            }
            _ => return None,
        },
        (Kind::Semaphore { is_signalled }, _) => match key.into() {
            SemaphoreInfoKhr::ReferenceCountKhr => references,
            SemaphoreInfoKhr::ContextKhr => nearest(Type::CONTEXT),
            SemaphoreInfoKhr::TypeKhr => Recorded::U32(SemaphoreTypeKhr::BinaryKhr.raw()),
            SemaphoreInfoKhr::PayloadKhr => {
                Recorded::U64(is_signalled.load(Ordering::SeqCst).into())
            }
            _ => return None,
        },
        (Kind::CommandBuffer { .. }, _) => match key {
            COMMAND_BUFFER_QUEUES => nearest(Type::QUEUE),
            COMMAND_BUFFER_NUM_QUEUES => Recorded::U32(1),
            COMMAND_BUFFER_REFERENCE_COUNT => references,
            _ => return None,
        },
        (Kind::Platform(_) | Kind::Kernel(..) | Kind::Shared(_) | Kind::Mapping, _) => {
            return None;
        }
    })
}
