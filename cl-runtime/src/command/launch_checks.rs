//! Checks a launch against the limits of the kernel and the device.

use cl_query::{DeviceInfo, KernelWorkGroupInfo, Status};

use super::work_size::WorkSize;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::ffi::choice::local_size_suggestion;
use crate::object::kernel::Kernel;
use crate::object::queue::{Commands, Queue};

impl Kernel {
    /// The work-group size that the driver would choose for this size, with the arguments that are set.
    /// This needs OpenCL 3.1, or the feature `extensions` and `cl_khr_suggested_local_work_size`.
    ///
    /// # Errors
    ///
    /// The platform has neither, or the size breaks a limit as it would in a launch.
    pub fn suggested_local_size<const N: usize>(
        &self,
        queue: &Queue,
        size: impl Into<WorkSize<N>>,
    ) -> Result<[usize; N]> {
        let size = size.into();
        let context = &self.handle.context;
        self.check_launch(queue, WorkSize { local: None, ..size }, 0)?;
        let suggest = local_size_suggestion(context.driver().tables()?, |function| {
            context.supports(function)
        })?;
        let offset = size.offset.unwrap_or([0; N]);
        let mut local = [0; N];
        // SAFETY: the objects are live and of one context, and the lists have `N` entries.
        unsafe {
            call!(context.lock(); (suggest)(
                queue.as_ptr(), self.as_ptr(), N as u32, offset.as_ptr(), size.global.as_ptr(), local.as_mut_ptr()
            ))
        }?;
        Ok(local)
    }

    /// `local_bytes` is the sum of the arguments in local memory.
    #[inline(always)]
    pub(crate) fn check_launch<const N: usize>(
        &self,
        queue: &Commands<'_>,
        size: WorkSize<N>,
        local_bytes: usize,
    ) -> Result<()> {
        queue
            .check_context(&self.handle, "the kernel belongs to another context than the queue")?;
        let most = queue.handle.limits.global_size;
        let global = size.global;
        let offset = size.offset.unwrap_or([0; N]);
        let fits = |axis: usize| {
            global[axis] > 0
                && global[axis].checked_add(offset[axis]).is_some_and(|end| end <= most)
        };
        if !(0..N).all(fits) || global.into_iter().try_fold(1, usize::checked_mul).is_none() {
            return Err(self.bad_global_size(global, offset, most));
        }
        if size.local.is_some() || local_bytes > 0 {
            self.check_work_group(queue, size.in_three_dimensions(), N, local_bytes, false)?;
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn bad_global_size<const N: usize>(
        &self,
        global: [usize; N],
        offset: [usize; N],
        most: usize,
    ) -> Error {
        let reason = format!(
            "the global size {global:?} at the offset {offset:?} is empty, or ends past {most}"
        );
        self.error(None, Status::InvalidGlobalWorkSize, reason)
    }

    /// Once the driver `has_refused`, rules that only some launches have are taken for the cause too.
    fn check_work_group(
        &self,
        queue: &Commands<'_>,
        size: WorkSize<3>,
        dimensions: usize,
        local_bytes: usize,
        has_refused: bool,
    ) -> Result<()> {
        let device = &queue.handle.limits;
        let own = self.handle.limits.iter().find(|limits| {
            queue.handle.device.as_ref().is_ok_and(|device| *device == limits.device)
        });
        let needed = own.map_or(0, |own| own.local_mem_size).saturating_add(local_bytes as u64);
        if local_bytes > 0 && needed > device.local_mem_size {
            let key = DeviceInfo::LocalMemSize;
            let limit = device.local_mem_size;
            let reason =
                format!("it needs {needed} bytes of local memory, but {key} allows {limit}");
            return Err(self.error(None, Status::OutOfResources, reason));
        }
        let refuse = |status, problem: std::fmt::Arguments<'_>| {
            let local =
                size.local.map_or("none".to_owned(), |local| format!("{:?}", &local[..dimensions]));
            Err(self.error(None, status, format!("the local size is {local}, but {problem}")))
        };
        let bad_group =
            |problem: std::fmt::Arguments<'_>| refuse(Status::InvalidWorkGroupSize, problem);
        match own.and_then(|own| own.required) {
            Some(required) if size.local.map_or(has_refused, |local| local != required) => {
                return bad_group(format_args!("the kernel requires {required:?}"));
            }
            _ => {}
        }
        let Some(local) = size.local else { return Ok(()) };
        if local.contains(&0) {
            return bad_group(format_args!("it must not be 0"));
        }
        if (0..dimensions).any(|axis| local[axis] > device.work_item_sizes[axis]) {
            let key = DeviceInfo::MaxWorkItemSizes;
            let limit = device.work_item_sizes;
            return refuse(Status::InvalidWorkItemSize, format_args!("{key} allows {limit:?}"));
        }
        let items = local.into_iter().fold(1, usize::saturating_mul);
        if items > device.work_group_size {
            return bad_group(format_args!(
                "{} allows {}",
                DeviceInfo::MaxWorkGroupSize,
                device.work_group_size
            ));
        }
        let is_understated = self.handle.context.quirks().understates_work_group_size;
        if let Some(own) =
            own.filter(|own| items > own.work_group_size && (has_refused || !is_understated))
        {
            return bad_group(format_args!(
                "{} allows {}",
                KernelWorkGroupInfo::WorkGroupSize,
                own.work_group_size
            ));
        }
        let is_uniform = (0..dimensions).all(|axis| size.global[axis].is_multiple_of(local[axis]));
        if !is_uniform && (has_refused || !device.has_non_uniform_work_groups) {
            return bad_group(format_args!(
                "that does not divide the global size {:?}",
                &size.global[..dimensions]
            ));
        }
        Ok(())
    }

    /// Adds the kernel's name to a driver's refusal, and the limit that was broken if that can be found.
    #[cold]
    pub(crate) fn explain_launch(
        &self,
        queue: &Commands<'_>,
        size: WorkSize<3>,
        dimensions: usize,
        error: Error,
    ) -> Error {
        let Error::Call { function, status } = error else { return error };
        let is_about_size = matches!(status, Status::InvalidWorkGroupSize | Status::OutOfResources);
        match self.check_work_group(queue, size, dimensions, 0, is_about_size) {
            Err(Error::Kernel { reason, .. }) => self.error(None, status, reason),
            _ => self.error(None, status, format!("{function} failed")),
        }
    }
}
