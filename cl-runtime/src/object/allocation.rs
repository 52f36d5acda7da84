//! Allocates and frees shared memory.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::OnceLock;

use cl_api::Function;
#[cfg(feature = "extensions")]
use cl_api::ext::cl_intel_unified_shared_memory::Functions as Usm;
use cl_query::{DeviceQueries, DeviceSvmCapabilities, KernelExecInfo, Status, SvmMemFlags};

use super::context::Context;
use super::driver::{Ticket, View};
use super::lineage::{label, root_of};
use crate::error::kinds::{Error, Result, require};
use crate::ffi::call::{CallError, Supported, raw_call};
#[cfg(feature = "extensions")]
use crate::ffi::call::{call, create};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::sync::backend::Access;
use crate::sync::deferred::Deferred;

/// The alignment of the largest type of OpenCL C, which drivers use by default.
pub(super) const ALIGNMENT: usize = 128;

/// A kind of shared memory. Only the context's devices that support it can use the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing<'a> {
    /// Coarse-grained SVM, which the driver copies when it is mapped and unmapped.
    CoarseSvm,
    /// Fine-grained SVM, which the host and the devices use in place.
    FineSvm,
    /// Fine-grained SVM with atomics.
    AtomicSvm,
    /// Fine-grained system SVM: memory from Rust's allocator.
    SystemSvm,
    /// USM that stays on the host. Every kind of USM needs the feature `extensions` and
    /// `cl_intel_unified_shared_memory`.
    HostUsm,
    /// USM on one device, for that device only. It can be copied to another device's, and cannot be mapped.
    DeviceUsm(&'a Device),
    /// USM that migrates between the host and one device, and to others if they have cross-device access.
    SharedUsm(&'a Device),
}

pub(crate) struct Allocation {
    start: RawHandle,
    /// Dropping it frees the memory. It is `None` only while `self` is dropped.
    owned: Option<Owned>,
    kind: Kind,
    /// The devices that may use it. There is at least one.
    pub users: Vec<Device>,
    pub view: View,
    /// Set by `free_shared`: one more command to wait for, and the drop then does not block.
    pub freed_after: OnceLock<Ticket>,
    /// Any command may name it, though none touches it.
    is_placeholder: bool,
    pub context: Context,
}

// It changes only under locks, and no code that can panic runs under them.
impl UnwindSafe for Allocation {}
impl RefUnwindSafe for Allocation {}

#[derive(Clone, Copy)]
enum Kind {
    Svm {
        is_coarse: bool,
    },
    System(Layout),
    #[cfg(feature = "extensions")]
    Usm {
        table: &'static Usm,
        place: UsmPlace,
    },
}

#[cfg(feature = "extensions")]
#[derive(Clone, Copy, PartialEq, Eq)]
enum UsmPlace {
    Host,
    Device,
    Shared,
}

/// A new allocation's address and kind, and the devices that may use it.
type Allocated = (*mut c_void, Kind, Vec<Device>);

impl<'a> Sharing<'a> {
    pub(crate) fn device(self) -> Option<&'a Device> {
        match self {
            Self::DeviceUsm(device) | Self::SharedUsm(device) => Some(device),
            _ => None,
        }
    }
}

impl Allocation {
    /// The memory is uninitialised.
    pub(crate) fn new(
        context: &Context,
        sharing: Sharing<'_>,
        size: usize,
        alignment: usize,
    ) -> Result<Self> {
        use DeviceSvmCapabilities as Has;
        let fine = SvmMemFlags::SVM_FINE_GRAIN_BUFFER;
        let atomics = SvmMemFlags::SVM_ATOMICS;
        let svm = |feature, needed, flags| svm(context, feature, needed, flags, size);
        let (start, kind, users) = match sharing {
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
        let start = RawHandle::non_null(start, "allocation")
            .or(Err(Error::OutOfMemory { bytes: size as u128 }))?;
        let raw_context = RawHandle(context.as_ptr());
        let svm_lock = context.driver().svm_lock;
        let parents = sharing
            .device()
            .and_then(Device::owned)
            .into_iter()
            .chain([context.handle.owned()])
            .collect();
        // SAFETY: `Owned` keeps the context and calls this once, and `drop` lets it go only once no command uses it.
        let owned = context.driver().owned(
            start,
            move |start| unsafe { free(raw_context, start, kind, svm_lock) },
            parents,
        );
        if !start.0.addr().is_multiple_of(alignment) {
            let reason =
                format!("shared memory at {:?} is not aligned to {alignment} bytes", start.0);
            return Err(Error::InvalidAnswer { reason });
        }
        Ok(Self {
            start,
            owned: Some(owned),
            kind,
            users,
            view: View::new(),
            freed_after: OnceLock::new(),
            is_placeholder: false,
            context: context.clone(),
        })
    }

    /// SVM that stands in a kernel's list where a driver takes no empty one.
    pub(crate) fn placeholder(context: &Context) -> Result<Self> {
        let mut allocation = Self::new(context, Sharing::CoarseSvm, 1, 1)?;
        allocation.is_placeholder = true;
        Ok(allocation)
    }

    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.start.0.wrapping_byte_add(offset)
    }

    pub(crate) fn is_svm_buffer(&self) -> bool {
        matches!(self.kind, Kind::Svm { .. })
    }

    pub(crate) fn is_usm(&self) -> bool {
        !matches!(self.kind, Kind::Svm { .. } | Kind::System(_))
    }

    #[cfg(feature = "extensions")]
    pub(crate) fn usm(&self) -> Option<&'static Usm> {
        if let Kind::Usm { table, .. } = self.kind { Some(table) } else { None }
    }

    /// Whether the driver must map it for the host. Fails if the host cannot use it at all.
    pub(crate) fn needs_mapping(&self) -> Result<bool> {
        match self.kind {
            #[cfg(feature = "extensions")]
            Kind::Usm { place: UsmPlace::Device, .. } => {
                Err(Error::invalid("the host cannot map device USM"))
            }
            kind => Ok(matches!(kind, Kind::Svm { is_coarse: true })),
        }
    }

    /// Whether it is USM that can migrate.
    #[cfg(feature = "extensions")]
    pub(crate) fn is_shared_usm(&self) -> bool {
        matches!(self.kind, Kind::Usm { place: UsmPlace::Shared, .. })
    }

    /// The key that lets a kernel reach any USM of this kind.
    pub(crate) fn indirect_access_key(&self) -> Option<KernelExecInfo> {
        match self.kind {
            Kind::Svm { .. } | Kind::System(_) => None,
            #[cfg(feature = "extensions")]
            Kind::Usm { place, .. } => Some(match place {
                UsmPlace::Host => KernelExecInfo::IndirectHostAccessIntel,
                UsmPlace::Device => KernelExecInfo::IndirectDeviceAccessIntel,
                UsmPlace::Shared => KernelExecInfo::IndirectSharedAccessIntel,
            }),
        }
    }

    /// A device that cannot reach the memory would fault. Sub-devices share their root's memory.
    pub(crate) fn check_device(&self, device: &Result<Device>) -> Result<()> {
        let device = require(device)?;
        if self.users.iter().any(|user| root_of(user) == root_of(device)) {
            return Ok(());
        }
        let users = Vec::from_iter(self.users.iter().map(label)).join(", ");
        let reason = format!(
            "the shared memory is only for {users}, and the queue is for {}",
            label(device)
        );
        Err(Error::rejected(Status::InvalidOperation, reason))
    }
}

/// Fails if none of the devices has the feature.
fn having(
    devices: &[Device],
    feature: &'static str,
    has_it: impl Fn(&Device) -> bool,
) -> Result<Vec<Device>> {
    let users = Vec::from_iter(devices.iter().filter(|device| has_it(device)).cloned());
    if users.is_empty() { Err(Error::MissingFeature { feature }) } else { Ok(users) }
}

/// Without `flags`, the memory comes from Rust's allocator.
fn svm(
    context: &Context,
    feature: &'static str,
    needed: DeviceSvmCapabilities,
    flags: Option<SvmMemFlags>,
    size: usize,
) -> Result<Allocated> {
    let supported = context.supports(Function::clSVMAlloc)?;
    let users = having(context.held_devices()?, feature, |device| {
        device.svm_capabilities().is_ok_and(|has| has.contains(needed))
    })?;
    let Some(flags) = flags else {
        let layout = Layout::from_size_align(size, ALIGNMENT)
            .or(Err(Error::OutOfMemory { bytes: size as u128 }))?;
        // SAFETY: the size is not zero.
        return Ok((unsafe { alloc::alloc(layout) }.cast(), Kind::System(layout), users));
    };
    let _turn = context.driver().svm_lock.acquire();
    // SAFETY: the context is live.
    let start = unsafe {
        raw_call!(context.lock(); supported => clSVMAlloc(context.as_ptr(), (flags | SvmMemFlags::READ_WRITE).raw(), size, 0))
    };
    Ok((start, Kind::Svm { is_coarse: flags.is_empty() }, users))
}

#[cfg(feature = "extensions")]
fn usm(context: &Context, sharing: Sharing<'_>, size: usize) -> Result<Allocated> {
    use cl_query::DeviceUnifiedSharedMemoryCapabilitiesIntel as Has;
    let table = context.driver().tables()?.unified_shared_memory_intel()?;
    let devices = context.held_devices()?;
    sharing.device().map_or(Ok(()), |device| context.check_own_device(device))?;
    let allows = |has: Result<Has, _>| has.is_ok_and(|has| has.contains(Has::ACCESS_INTEL));
    let crosses = |device: &Device| allows(device.cross_device_shared_mem_capabilities_intel());
    let raw = context.as_ptr();
    let none = std::ptr::null();
    let (created, place, users) = match sharing {
        Sharing::DeviceUsm(device) => {
            let users = having(std::slice::from_ref(device), "device USM", |device| {
                allows(device.device_mem_capabilities_intel())
            })?;
            // SAFETY: the objects are live and belong together.
            let created = unsafe {
                create!(context.lock(); table.clDeviceMemAllocINTEL(raw, device.as_ptr(), none, size, 0))
            };
            (created, UsmPlace::Device, users)
        }
        Sharing::SharedUsm(device) => {
            let mut users = having(std::slice::from_ref(device), "shared USM", |device| {
                allows(device.single_device_shared_mem_capabilities_intel()) || crosses(device)
            })?;
            if crosses(device) {
                users.extend(
                    devices.iter().filter(|other| *other != device && crosses(other)).cloned(),
                );
            }
            // SAFETY: the objects are live and belong together.
            let created = unsafe {
                create!(context.lock(); table.clSharedMemAllocINTEL(raw, device.as_ptr(), none, size, 0))
            };
            (created, UsmPlace::Shared, users)
        }
        _ => {
            let users =
                having(devices, "host USM", |device| allows(device.host_mem_capabilities_intel()))?;
            // SAFETY: the context is live.
            let created =
                unsafe { create!(context.lock(); table.clHostMemAllocINTEL(raw, none, size, 0)) };
            (created, UsmPlace::Host, users)
        }
    };
    let start = created.map_err(|error| {
        Error::from(error)
            .explained(|_| Some(format!("the driver cannot allocate {size} bytes of USM")))
    })?;
    Ok((start, Kind::Usm { table, place }, users))
}

#[cfg(not(feature = "extensions"))]
fn usm(_: &Context, _: Sharing<'_>, _: usize) -> Result<Allocated> {
    let reason = "USM needs the feature `extensions` of cl-runtime".to_owned();
    Err(Error::MissingExtension { extension: "cl_intel_unified_shared_memory", reason })
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let tracker = self.context.handle.tracker();
        if self.is_placeholder {
            return tracker.release(Deferred::new(self.owned.take(), tracker.all_tickets()));
        }
        let mut tickets = self.view.tickets(Access::Write);
        tickets.extend(self.freed_after.get().cloned());
        let memory = Deferred::new(self.owned.take(), tickets);
        match self.freed_after.get() {
            Some(_) => tracker.release(memory),
            None => tracker.release_waiting(memory),
        }
    }
}

/// # Safety
///
/// `start` is an allocation of this kind and live context, which nothing uses any more. The driver's lock is held.
unsafe fn free(
    RawHandle(context): RawHandle,
    start: *mut c_void,
    kind: Kind,
    svm_lock: Lock,
) -> Result<(), CallError> {
    match kind {
        // SAFETY: `clSVMAlloc` has returned the address for this context, and no command uses it.
        Kind::Svm { .. } => unsafe {
            raw_call!(svm_lock; Supported::BY_THE_OBJECT => clSVMFree(context, start))
        },
        // SAFETY: the global allocator has returned the address for this layout, and no command uses it.
        Kind::System(layout) => unsafe { alloc::dealloc(start.cast(), layout) },
        #[cfg(feature = "extensions")]
        Kind::Usm { table, .. } => {
            // SAFETY: the extension has returned the address for this context, and no command uses it.
            unsafe { call!(Lock::NONE; table.clMemFreeINTEL(context, start)) }?
        }
    }
    Ok(())
}
