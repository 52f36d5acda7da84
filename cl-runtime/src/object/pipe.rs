//! Pipes.

use std::ptr;

use cl_api::Function;
use cl_query::{DeviceInfo, DeviceQueries, MemFlags, Status, cl_mem};

use super::context::Context;
use super::driver::answers;
use super::handle::Ownership;
use super::limits::{check_limit, highest_limit};
use super::memory::{Mem, MemState, memory_object};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::{Supported, create};
use crate::ffi::device::Device;
use crate::quirks::MAX_PIPE_BYTES;

/// A queue of packets between kernels.
///
/// It has the accessors of [`PipeQueries`](crate::PipeQueries) and of [`MemQueries`](crate::MemQueries).
///
#[doc = spec!(clGetPipeInfo)]
#[doc(alias = "clGetPipeInfo")]
#[derive(Clone)]
pub struct Pipe {
    mem: Mem,
}

memory_object!(Pipe, self.mem);
answers!(PipeInfo for Pipe, clGetPipeInfo if Supported::BY_THE_OBJECT, |pipe| pipe.state().lock(); pipe.as_ptr());

impl Pipe {
    /// # Safety
    ///
    /// `raw` is null, or a live pipe whose context is live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the pipe and its context are live, and with `Adopt` it has a reference to give up.
        Ok(Self { mem: unsafe { Mem::acquire(raw, ownership) }? })
    }

    /// Creates a pipe for `max_packets` packets of `packet_size` bytes. This needs OpenCL 2.0.
    ///
    #[doc = spec!(clCreatePipe)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::MissingFeature`] if no device supports pipes, and with [`Error::Rejected`] if a size is 0
    /// or exceeds the devices' limits.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(on "intel-cpu")]
    /// let pipe = Pipe::new(&context, 4, 256)?;
    /// assert_eq!((pipe.packet_size()?, pipe.max_packets()?), (4, 256));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "clCreatePipe")]
    pub fn new(context: &Context, packet_size: u32, max_packets: u32) -> Result<Self> {
        let supported = context.supports(Function::clCreatePipe)?;
        context.require_feature("pipes", |device| Ok(device.max_pipe_args()? > 0))?;
        if context.quirks().overflows_pipe_size {
            check_sizes(context, packet_size, max_packets)?;
        }
        // SAFETY: the context is live, and the properties may be null.
        let raw = unsafe {
            create!(context.lock(); supported => clCreatePipe(context.as_ptr(), 0, packet_size, max_packets, ptr::null()))
        }
        .map_err(|error| match error.into() {
            error @ Error::Call { .. } => check_sizes(context, packet_size, max_packets).err().unwrap_or(error),
            other => other,
        })?;
        let state = MemState::new(context, MemFlags::READ_WRITE);
        // SAFETY: a new object comes with one reference.
        Ok(Self { mem: unsafe { Mem::wrap(raw, Ownership::Adopt, state) }? })
    }
}

fn check_sizes(context: &Context, packet_size: u32, max_packets: u32) -> Result<()> {
    let status = Status::InvalidPipeSize;
    let key = DeviceInfo::PipeMaxPacketSize;
    let limit = |device: &Device| device.pipe_max_packet_size().ok().map(u64::from);
    let limit = highest_limit(context.held_devices()?, limit);
    check_limit("the pipe's packet size", packet_size.into(), key, limit, status)?;
    let bytes = u64::from(packet_size) * u64::from(max_packets);
    if bytes == 0 {
        let reason = format!(
            "the pipe's size is {max_packets} packets of {packet_size} bytes, but both must be at least 1"
        );
        return Err(Error::rejected(status, reason));
    }
    if bytes > MAX_PIPE_BYTES && context.quirks().overflows_pipe_size {
        let reason =
            format!("the pipe's size in bytes is {bytes}, but this driver allows {MAX_PIPE_BYTES}");
        return Err(Error::rejected(status, reason));
    }
    context.check_allocation("the pipe's size in bytes", bytes.into(), status)
}
