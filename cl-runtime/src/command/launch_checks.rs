//! Checks a launch for what would crash a driver or give a wrong result, and explains a driver's refusal.

use std::sync::atomic::Ordering::Relaxed;

use cl_query::{
    DeviceInfo, DeviceQueries, KernelArgAddressQualifier, KernelArgQueries, KernelWorkGroupInfo,
    Status,
};

use super::work_size::{AnyWorkSize, WorkSize};
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::ffi::choice::local_size_suggestion;
use crate::ffi::device::Device;
use crate::object::kernel::{Kernel, KernelLimits};
use crate::object::lineage::{label, lineage};
use crate::object::queue::{Commands, Queue};

impl Kernel {
    /// Returns the work-group size that the driver would choose for this size, with the arguments that are set.
    ///
    /// This needs OpenCL 3.1, or the feature `extensions` and `cl_khr_suggested_local_work_size`.
    /// [`cover`](Self::cover) works on every driver.
    ///
    #[doc = spec!(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR)]
    ///
    /// # Errors
    ///
    /// It fails if the platform has neither, or if a launch of this size would fail.
    ///
    /// # Examples
    ///
    /// ```no_run
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// let x = Buffer::<i32>::zeroed(&context, MemFlags::READ_WRITE, 1024)?;
    /// // SAFETY: the kernel takes a buffer and an `int`, and no other thread has it.
    /// unsafe {
    ///     kernel.set_arg(0, &x)?;
    ///     kernel.set_arg(1, &10)?;
    /// }
    /// let [local] = kernel.suggested_local_size(&queue, 1024)?;
    /// assert!(local <= kernel.work_group(&device)?.work_group_size()?);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clGetKernelSuggestedLocalWorkSize")]
    #[doc(alias = "clGetKernelSuggestedLocalWorkSizeKHR")]
    pub fn suggested_local_size<const N: usize>(
        &self,
        queue: &Queue,
        size: impl Into<WorkSize<N>>,
    ) -> Result<[usize; N]> {
        let context = &self.handle.context;
        let planned = self.plan_launch(queue, WorkSize { local: None, ..size.into() }, 0)?;
        let suggest = local_size_suggestion(context.driver().tables()?, |function| {
            context.supports(function)
        })?;
        let Some(size @ WorkSize { local: None, .. }) = planned else {
            return Ok(planned.and_then(|size| size.local).unwrap_or([1; N]));
        };
        let offset = size.offset.unwrap_or([0; N]);
        let mut local = [0; N];
        let _turn = self.take_turn();
        // SAFETY: the objects are live and of one context, and the lists have `N` entries.
        let outcome = unsafe {
            call!(context.lock(); (suggest)(
                queue.as_ptr(), self.as_ptr(), N as u32, offset.as_ptr(), size.global.as_ptr(), local.as_mut_ptr()
            ))
        };
        outcome.map(|()| local).map_err(|error| {
            self.explain_launch(queue, size.any(), &self.handle.arguments.sizes(), error.into())
        })
    }

    /// Whether the size can go to the driver as it is. `local_bytes` is the sum of the arguments in local memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn needs_no_plan<const N: usize>(
        &self,
        queue: &Commands<'_>,
        size: WorkSize<N>,
        local_bytes: usize,
    ) -> bool {
        size.local.is_none_or(|local| !local.contains(&0))
            && local_bytes == 0
            && !self.handle.needs_checks.load(Relaxed)
            && size.fits(queue.handle.limits.global_size)
    }

    /// The size to give the driver; `None` if it is empty.
    pub(crate) fn plan_launch<const N: usize>(
        &self,
        queue: &Commands<'_>,
        size: WorkSize<N>,
        local_bytes: usize,
    ) -> Result<Option<WorkSize<N>>> {
        queue
            .check_context(&self.handle, "the kernel belongs to another context than the queue")?;
        if size.global.contains(&0) {
            return Ok(None);
        }
        let most = queue.handle.limits.global_size;
        if !size.fits(most) {
            return Err(self.bad_global_size(size.global, size.offset.unwrap_or([0; N]), most));
        }
        let local = self.check_on_device(queue, size.any(), local_bytes)?;
        Ok(Some(WorkSize {
            local: local.map(|local| std::array::from_fn(|axis| local[axis])),
            ..size
        }))
    }

    #[cold]
    #[inline(never)]
    fn bad_global_size<const N: usize>(
        &self,
        global: [usize; N],
        offset: [usize; N],
        most: usize,
    ) -> Error {
        let reason =
            format!("the global size {global:?} at the offset {offset:?} ends past {most}");
        self.error(None, Status::InvalidGlobalWorkSize, reason)
    }

    pub(super) fn limits_on(&self, queue: &Commands<'_>) -> Option<&KernelLimits> {
        let limits =
            |device: &Device| self.handle.limits.iter().find(|limits| limits.device == *device);
        lineage(queue.handle.device.as_ref().ok()?).find_map(limits)
    }

    /// Returns the local size, whose default is the one that the kernel requires.
    #[inline(never)]
    fn check_on_device(
        &self,
        queue: &Commands<'_>,
        mut work: AnyWorkSize,
        mut local_bytes: usize,
    ) -> Result<Option<[usize; 3]>> {
        let own = self.limits_on(queue);
        if let Some(own) = own.filter(|own| !own.is_built) {
            let reason = format!("its program was not built for {}", label(&own.device));
            return Err(self.error(None, Status::InvalidProgramExecutable, reason));
        }
        if local_bytes == 0 && self.handle.needs_checks.load(Relaxed) {
            local_bytes = self.handle.arguments.local_bytes();
        }
        let needed = own.map_or(0, |own| own.local_mem_size).saturating_add(local_bytes as u64);
        let limit = queue.handle.limits.local_mem_size;
        if needed > limit {
            let key = DeviceInfo::LocalMemSize;
            let reason =
                format!("it needs {needed} bytes of local memory, but {key} allows {limit}");
            return Err(self.error(None, Status::OutOfResources, reason));
        }
        let required = own.and_then(|own| own.required);
        if work.size.local.is_none() {
            let in_use =
                |axis| required.filter(|_| axis < work.dimensions).map_or(1, |sizes| sizes[axis]);
            work.size.local = required.map(|_| std::array::from_fn(in_use));
        }
        let is_certainly_wrong =
            |local: [usize; 3]| local.contains(&0) || required.is_some_and(|sizes| sizes != local);
        let needs_check = work.size.local.is_some_and(is_certainly_wrong)
            || self.handle.context.quirks().accepts_any_work_group;
        match needs_check.then(|| self.work_group_problem(queue, work)).flatten() {
            Some((status, reason)) => Err(self.error(None, status, reason)),
            None => Ok(work.size.local),
        }
    }

    /// The first rule that the local size breaks. Drivers bend some of these, so it is no reason to refuse a launch.
    fn work_group_problem(
        &self,
        queue: &Commands<'_>,
        work: AnyWorkSize,
    ) -> Option<(Status, String)> {
        let AnyWorkSize { size, dimensions } = work;
        let local = size.local?;
        let device = &queue.handle.limits;
        let own = self.limits_on(queue);
        let items = local.into_iter().fold(1, usize::saturating_mul);
        // On AMD's GPUs a kernel's limit can be higher than the device's.
        let own_limit = own.and_then(|own| own.work_group_size);
        let is_admitted =
            own_limit.is_some_and(|limit| items <= limit && items > device.work_group_size);
        let mut status = Status::InvalidWorkGroupSize;
        let problem = if let Some(required) =
            own.and_then(|own| own.required).filter(|sizes| *sizes != local)
        {
            format!("the kernel requires {required:?}")
        } else if local.contains(&0) {
            "it must not be 0".to_owned()
        } else if !is_admitted
            && (0..dimensions).any(|axis| local[axis] > device.work_item_sizes[axis])
        {
            status = Status::InvalidWorkItemSize;
            format!("{} allows {:?}", DeviceInfo::MaxWorkItemSizes, device.work_item_sizes)
        } else if items > device.work_group_size
            && own_limit.is_none_or(|limit| limit <= device.work_group_size)
        {
            format!("{} allows {}", DeviceInfo::MaxWorkGroupSize, device.work_group_size)
        } else if (0..dimensions).any(|axis| !size.global[axis].is_multiple_of(local[axis])) {
            format!("that does not divide the global size {:?}", &size.global[..dimensions])
        } else {
            format!(
                "{} allows {}",
                KernelWorkGroupInfo::WorkGroupSize,
                own_limit.filter(|limit| items > *limit)?
            )
        };
        Some((status, format!("the local size is {:?}, but {problem}", &local[..dimensions])))
    }

    /// Adds the kernel's name to a driver's refusal, and its cause if that can be found. `sizes` has the size of each
    /// argument's memory, or `None` if it is not set.
    #[cold]
    #[inline(never)]
    pub(crate) fn explain_launch(
        &self,
        queue: &Commands<'_>,
        work: AnyWorkSize,
        sizes: &[Option<usize>],
        error: Error,
    ) -> Error {
        let Error::Call { function, status } = error else { return error };
        let unset = (0..).zip(sizes).find(|(_, size)| size.is_none());
        if let Some((index, _)) = unset.filter(|_| status == Status::InvalidKernelArgs) {
            return self.error(
                Some(index),
                status,
                format!("{} is not set", self.argument_label(index)),
            );
        }
        let is_about_group = matches!(
            status,
            Status::InvalidWorkGroupSize
                | Status::InvalidWorkItemSize
                | Status::OutOfResources
                | Status::InvalidValue
        );
        if is_about_group && let Some((_, reason)) = self.work_group_problem(queue, work) {
            return self.error(None, status, reason);
        }
        if matches!(status, Status::OutOfResources | Status::InvalidKernelArgs)
            && let Some((index, reason)) = self.constant_problem(queue, sizes)
        {
            return self.error(Some(index), status, reason);
        }
        let device = queue.handle.device.as_ref().ok();
        let reason = match status {
            Status::InvalidProgramExecutable => device.map(|device| format!("its program was not built for {}", label(device))),
            Status::InvalidGlobalWorkSize | Status::InvalidGlobalOffset | Status::InvalidWorkGroupSize | Status::InvalidValue => {
                Some(format!("the driver cannot divide the global size {:?} into work-groups", &work.size.global[..work.dimensions]))
            }
            Status::InvalidWorkDimension => device.and_then(|device| device.max_work_item_dimensions().ok()).map(|limit| {
                format!("the work size has {} dimensions, but {} allows {limit}", work.dimensions, DeviceInfo::MaxWorkItemDimensions)
            }),
            Status::MisalignedSubBufferOffset => device.and_then(|device| device.mem_base_addr_align().ok()).map(|bits| {
                format!("on the queue's device, {} requires that each sub-buffer starts at a multiple of {} bytes", DeviceInfo::MemBaseAddrAlign, bits / 8)
            }),
            Status::MemObjectAllocationFailure => device.and_then(|device| device.global_mem_size().ok()).map(|limit| {
                let total: u128 = sizes.iter().flatten().map(|size| *size as u128).sum();
                format!("the driver has no room for its buffers of {total} bytes; {} is {limit}", DeviceInfo::GlobalMemSize)
            }),
            Status::InvalidImageSize | Status::ImageFormatNotSupported => {
                Some("the size or the format of one of its images is unsupported on the queue's device".to_owned())
            }
            _ => None,
        };
        self.error(None, status, reason.unwrap_or_else(|| format!("{function} failed")))
    }

    /// The first argument in constant memory that is too large.
    fn constant_problem(
        &self,
        queue: &Commands<'_>,
        sizes: &[Option<usize>],
    ) -> Option<(u32, String)> {
        let limit = queue.handle.device.as_ref().ok()?.max_constant_buffer_size().ok()?;
        let is_constant = |index| {
            let address =
                self.arg(index).ok().and_then(|argument| argument.address_qualifier().ok());
            address == Some(KernelArgAddressQualifier::Constant)
        };
        let set = (0..).zip(sizes).filter_map(|(index, size)| Some((index, (*size)?)));
        let (index, size) =
            set.filter(|(_, size)| *size as u64 > limit).find(|(index, _)| is_constant(*index))?;
        let key = DeviceInfo::MaxConstantBufferSize;
        Some((
            index,
            format!(
                "{} has {size} bytes of constant memory, but {key} allows {limit}",
                self.argument_label(index)
            ),
        ))
    }
}
