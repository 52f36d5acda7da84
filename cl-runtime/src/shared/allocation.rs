//! Allocates and frees shared memory.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr;

use cl_api::Function;
#[cfg(feature = "extensions")]
use cl_api::ext::cl_intel_unified_shared_memory::Functions as Usm;

use super::Sharing;
use crate::call::Supported;
use crate::memory::access::Extent;
use crate::reference::RawHandle;
use crate::{
    Context, Device, DeviceQueries, DeviceSvmCapabilities, Error, Kernel, Result, Status,
    SvmMemFlags, user_event,
};

/// The alignment of the largest type of OpenCL C, which drivers use by default.
const ALIGNMENT: usize = 128;

#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub struct Allocation {
    /// Null once a command frees it.
    start: RawHandle,
    kind: Kind,
    /// The only device that may use it, if there is one.
    device: Option<Device>,
    pub(crate) extent: Extent,
    pub(crate) context: Context,
}

#[derive(Clone, Copy)]
enum Kind {
    Svm {
        is_coarse: bool,
    },
    System(Layout),
    #[cfg(feature = "extensions")]
    Usm {
        table: &'static Usm,
        is_on_device: bool,
    },
}

impl Allocation {
    /// The memory is uninitialised.
    #[inline]
    pub(super) fn new(
        context: &Context,
        sharing: Sharing<'_>,
        size: usize,
        alignment: usize,
    ) -> Result<Self> {
        use DeviceSvmCapabilities as Has;
        let (fine, atomics) = (SvmMemFlags::SVM_FINE_GRAIN_BUFFER, SvmMemFlags::SVM_ATOMICS);
        let svm = |feature, needed, flags| svm(context, feature, needed, flags, size);
        let (start, kind) = match sharing {
            Sharing::CoarseSvm => {
                svm("coarse-grained SVM", Has::COARSE_GRAIN_BUFFER, Some(SvmMemFlags::empty()))
            }
            Sharing::FineSvm => svm("fine-grained SVM", Has::FINE_GRAIN_BUFFER, Some(fine)),
            Sharing::AtomicSvm => {
                svm("SVM atomics", Has::FINE_GRAIN_BUFFER | Has::ATOMICS, Some(fine | atomics))
            }
            Sharing::SystemSvm => svm("system SVM", Has::FINE_GRAIN_SYSTEM, None),
            _ => usm(context, sharing, size),
        }?;
        if start.is_null() {
            let reason = format!("there are no {size} bytes of shared memory");
            return Err(Error::rejected(Status::MemObjectAllocationFailure, reason));
        }
        let device = match sharing {
            Sharing::DeviceUsm(device) | Sharing::SharedUsm(device) => Some(device.share()),
            _ => None,
        };
        let allocation = Self {
            start: RawHandle(start),
            kind,
            device,
            extent: Extent::new(),
            context: context.share(),
        };
        if !start.addr().is_multiple_of(alignment) {
            return Err(Error::invalid(format!(
                "shared memory at {start:?} is not aligned to {alignment} bytes"
            )));
        }
        Ok(allocation)
    }

    #[inline]
    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.start.0.wrapping_byte_add(offset)
    }

    #[inline]
    pub(crate) fn raw_context(&self) -> RawHandle {
        RawHandle(self.context.as_ptr())
    }

    #[inline]
    pub(crate) fn is_svm_buffer(&self) -> bool {
        matches!(self.kind, Kind::Svm { .. })
    }

    #[inline]
    pub(crate) fn is_usm(&self) -> bool {
        !matches!(self.kind, Kind::Svm { .. } | Kind::System(_))
    }

    #[cfg(feature = "extensions")]
    #[inline]
    pub(crate) fn usm(&self) -> Option<&'static Usm> {
        if let Kind::Usm { table, .. } = self.kind { Some(table) } else { None }
    }

    /// Whether the driver must map it for the host. Fails if the host cannot use it at all.
    #[inline]
    pub(crate) fn needs_mapping(&self) -> Result<bool> {
        match self.kind {
            #[cfg(feature = "extensions")]
            Kind::Usm { is_on_device: true, .. } => {
                Err(Error::invalid("the host cannot map device USM"))
            }
            kind => Ok(matches!(kind, Kind::Svm { is_coarse: true })),
        }
    }

    #[inline]
    pub(crate) fn check_device(&self, device: &Result<Device>) -> Result<()> {
        match &self.device {
            Some(own) if device.as_ref().ok() != Some(own) => {
                Err(Error::invalid("the USM belongs to another device than the queue"))
            }
            _ => Ok(()),
        }
    }

    /// For after a command that frees the memory.
    #[inline]
    pub(crate) fn disown(&mut self) {
        self.start.0 = ptr::null_mut();
    }

    /// # Safety
    ///
    /// As for [`Kernel::set_arg`].
    #[inline]
    pub(crate) unsafe fn pass(&self, kernel: &Kernel, index: u32) -> Result<()> {
        #[cfg(feature = "extensions")]
        if let Some(usm) = self.usm() {
            // SAFETY: the contract is the caller's.
            return unsafe {
                call!(usm.clSetKernelArgMemPointerINTEL(kernel.as_ptr(), index, self.at(0)))
            };
        }
        // SAFETY: the contract is the caller's.
        unsafe {
            call!(Supported::BY_THE_OBJECT => clSetKernelArgSVMPointer(kernel.as_ptr(), index, self.at(0)))
        }
    }
}

/// Without `flags`, the memory comes from Rust's allocator.
#[inline]
fn svm(
    context: &Context,
    feature: &'static str,
    needed: DeviceSvmCapabilities,
    flags: Option<SvmMemFlags>,
    size: usize,
) -> Result<(*mut c_void, Kind)> {
    let supported = context.supports(Function::clSVMAlloc)?;
    if !context
        .facts()?
        .devices
        .iter()
        .all(|device| device.svm_capabilities().is_ok_and(|has| has.contains(needed)))
    {
        return Err(Error::MissingFeature { feature });
    }
    let Some(flags) = flags else {
        let layout = Layout::from_size_align(size, ALIGNMENT)
            .map_err(|cause| Error::invalid(cause.to_string()))?;
        // SAFETY: the size is not zero.
        return Ok((unsafe { alloc::alloc(layout) }.cast(), Kind::System(layout)));
    };
    // SAFETY: the context is live.
    let start = unsafe {
        raw_call!(supported => clSVMAlloc(context.as_ptr(), (flags | SvmMemFlags::READ_WRITE).raw(), size, 0))
    };
    Ok((start, Kind::Svm { is_coarse: flags.is_empty() }))
}

#[cfg(feature = "extensions")]
#[inline]
fn usm(context: &Context, sharing: Sharing<'_>, size: usize) -> Result<(*mut c_void, Kind)> {
    use crate::DeviceUnifiedSharedMemoryCapabilitiesIntel as Has;
    let (table, devices) = (context.unified_shared_memory_intel()?, &context.facts()?.devices);
    let require = |feature, has: Result<Has, _>| match has {
        Ok(has) if has.contains(Has::ACCESS_INTEL) => Ok(()),
        _ => Err(Error::MissingFeature { feature }),
    };
    let (raw, none) = (context.as_ptr(), ptr::null());
    let start = match sharing {
        Sharing::DeviceUsm(device) | Sharing::SharedUsm(device) if !devices.contains(device) => {
            Err(Error::invalid("the device is not one of the context's"))
        }
        Sharing::DeviceUsm(device) => {
            require("device USM", device.device_mem_capabilities_intel())?;
            // SAFETY: the objects are live and belong together.
            unsafe { create!(table.clDeviceMemAllocINTEL(raw, device.as_ptr(), none, size, 0)) }
        }
        Sharing::SharedUsm(device) => {
            require("shared USM", device.single_device_shared_mem_capabilities_intel())?;
            // SAFETY: the objects are live and belong together.
            unsafe { create!(table.clSharedMemAllocINTEL(raw, device.as_ptr(), none, size, 0)) }
        }
        _ => {
            devices
                .iter()
                .try_for_each(|device| require("host USM", device.host_mem_capabilities_intel()))?;
            // SAFETY: the context is live.
            unsafe { create!(table.clHostMemAllocINTEL(raw, none, size, 0)) }
        }
    }?;
    Ok((start, Kind::Usm { table, is_on_device: matches!(sharing, Sharing::DeviceUsm(_)) }))
}

#[cfg(not(feature = "extensions"))]
#[inline]
fn usm(_: &Context, _: Sharing<'_>, _: usize) -> Result<(*mut c_void, Kind)> {
    let reason = "USM needs the feature `extensions` of cl-runtime".to_owned();
    Err(Error::MissingExtension { extension: "cl_intel_unified_shared_memory", reason })
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        let (start, kind, context, extent) =
            (self.start, self.kind, self.context.share(), self.extent.clone());
        if start.0.is_null() {
            return;
        }
        // Its commands may be waiting for a user event. If they cannot be waited for, the memory leaks.
        user_event::after_awaited(move || {
            if extent.settle().is_ok() {
                // SAFETY: the memory is of this kind, no command uses it, and this is its one owner.
                unsafe { free(&context, start, kind) };
            }
        });
    }
}

/// # Safety
///
/// Nothing uses the memory any more.
#[inline]
unsafe fn free(context: &Context, RawHandle(start): RawHandle, kind: Kind) {
    // SAFETY: the contract is the caller's.
    unsafe {
        match kind {
            Kind::Svm { .. } => {
                raw_call!(Supported::BY_THE_OBJECT => clSVMFree(context.as_ptr(), start))
            }
            Kind::System(layout) => alloc::dealloc(start.cast(), layout),
            #[cfg(feature = "extensions")]
            Kind::Usm { table, .. } => _ = table.clMemFreeINTEL(context.as_ptr(), start),
        }
    }
}
