//! Chooses a work size.

use cl_query::{DeviceQueries, KernelWorkGroupQueries, Status};

use super::work_size::WorkSize;
use crate::error::kinds::{Result, require};
use crate::object::kernel::Kernel;
use crate::object::queue::Queue;

/// Larger groups hide no more latency on today's GPUs, and fit a compute unit less evenly.
const LARGEST_GROUP: usize = 256;

impl Kernel {
    /// Chooses a work size that has at least `extent` work-items in each dimension.
    ///
    /// Its work-groups suit this kernel on the queue's device. The global size is rounded up to whole work-groups, so
    /// the kernel must skip the work-items past the extent. If `extent` has an offset or a local size, that is kept.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::ForeignObject`](crate::Error::ForeignObject) if the queue belongs to another context, and
    /// with [`Error::Kernel`](crate::Error::Kernel) if the rounded size overflows.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// let source = "
    ///     kernel void count(global uint *x, uint n) {
    ///         uint i = get_global_id(0);
    ///         if (i < n) x[i] = i;
    ///     }";
    /// let (program, _) = Program::builder().source("count.cl", source).build(&context)?;
    /// let count = program.typed_kernel::<(Buffer<u32>, u32)>("count")?;
    /// let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, 1009)?;
    /// // SAFETY: the work-items past the buffer's end do nothing.
    /// unsafe { queue.launch(&count, (&x, 1009), count.cover(&queue, 1009)?) }?;
    /// assert_eq!(queue.read_all(&x)?[1008], 1008);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cover<const N: usize>(
        &self,
        queue: &Queue,
        extent: impl Into<WorkSize<N>>,
    ) -> Result<WorkSize<N>> {
        let extent = extent.into();
        queue
            .check_context(&self.handle, "the kernel belongs to another context than the queue")?;
        if extent.global.contains(&0) {
            return Ok(extent);
        }
        let required = self.limits_on(queue).and_then(|own| own.required);
        let local =
            match extent.local.or(required.map(|sizes| std::array::from_fn(|axis| sizes[axis]))) {
                Some(local) => local,
                None => self.choose_group(queue, extent.global)?,
            };
        let mut global = extent.global;
        for (size, group) in global.iter_mut().zip(local) {
            *size = size.checked_next_multiple_of(group).ok_or_else(|| {
                let reason =
                    format!("no multiple of the local size {local:?} covers {:?}", extent.global);
                self.error(None, Status::InvalidGlobalWorkSize, reason)
            })?;
        }
        Ok(WorkSize { global, local: Some(local), ..extent })
    }

    fn choose_group<const N: usize>(
        &self,
        queue: &Queue,
        extent: [usize; N],
    ) -> Result<[usize; N]> {
        let limits = &queue.handle.limits;
        let own = self.limits_on(queue);
        let device = require(&queue.handle.device)?;
        let largest = own.and_then(|own| own.work_group_size).unwrap_or(limits.work_group_size);
        let largest = largest.clamp(1, LARGEST_GROUP);
        let group = self.work_group(own.map_or(device, |own| &own.device))?;
        let multiple = group.preferred_work_group_size_multiple().unwrap_or(1).clamp(1, largest);
        let units = device.max_compute_units().map_or(1, |units| units as usize);

        // Neighbours in the first dimension are usually neighbours in memory.
        let mut local = [1; N];
        let first = extent[0].checked_next_power_of_two().unwrap_or(multiple);
        local[0] = multiple.min(first).min(limits.work_item_sizes[0]).max(1);
        loop {
            let items: usize = local.iter().product();
            let groups = (0..N)
                .map(|axis| extent[axis].div_ceil(local[axis]))
                .fold(1, usize::saturating_mul);
            let can_grow = |axis: &usize| {
                local[*axis] < extent[*axis] && local[*axis] * 2 <= limits.work_item_sizes[*axis]
            };
            // A full group grows only while each compute unit still gets one.
            let is_worth_it = items * 2 <= largest && (items < multiple || groups / 2 >= units);
            match (0..N).filter(can_grow).min_by_key(|axis| local[*axis]) {
                Some(axis) if is_worth_it => local[axis] *= 2,
                _ => return Ok(local),
            }
        }
    }
}
