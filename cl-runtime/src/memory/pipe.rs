//! Pipes.

use std::ptr;

use cl_api::Function;

use super::Facts;
use crate::call::Supported;

use crate::{Context, DeviceQueries, Mem, MemFlags, Result, limits};

/// A queue of packets between kernels. It has the accessors of [`PipeQueries`](crate::PipeQueries) and of
/// [`MemQueries`](crate::MemQueries).
#[derive(Clone)]
pub struct Pipe {
    mem: Mem,
}

memory_object!(Pipe in mem, |raw| Self { mem: Mem::adopt(raw)? });
answers!(PipeInfo for Pipe, clGetPipeInfo if Supported::BY_THE_OBJECT, |pipe| pipe.as_ptr());

impl Pipe {
    /// A pipe for `max_packets` packets of `packet_size` bytes. This needs OpenCL 2.0.
    ///
    /// # Errors
    ///
    /// No device supports pipes, or a size is 0 or exceeds the devices' limits.
    #[inline]
    pub fn new(context: &Context, packet_size: u32, max_packets: u32) -> Result<Self> {
        let supported = context.supports(Function::clCreatePipe)?;
        context.require("pipes", |device| Ok(device.max_pipe_args()? > 0))?;
        limits::check_pipe(context, packet_size, max_packets)?;
        // SAFETY: the context is live, and the properties may be null.
        let raw = unsafe {
            create!(supported => clCreatePipe(context.as_ptr(), 0, packet_size, max_packets, ptr::null()))
        }?;
        // SAFETY: a new object comes with one reference.
        Ok(Self { mem: unsafe { Mem::created(raw, Facts::new(context, MemFlags::READ_WRITE)) }? })
    }
}
