//! Kernels.

use std::cell::Cell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use cl_api::Function;
use cl_query::{
    DeviceQueries, KernelArgQueries, KernelInfo, KernelQueries, KernelWorkGroupQueries,
    ProgramQueries, Status, cl_kernel,
};

use super::allocation::Allocation;
use super::argument_info::ArgumentInfo;
use super::argument_log::ArgumentLog;
use super::arguments::{ArgumentValue, AsKernelArg};
use super::context::Context;
use super::driver::{Borrowed, answers};
use super::handle::{Counted, Handle, Ownership, counted, object};
use super::program::Program;
use crate::error::kinds::{Error, Result, c_string, require};
use crate::ffi::call::{CallError, Supported, call, create, list};
use crate::ffi::device::Device;
use crate::ffi::lock::Lock;
use crate::ffi::owned::{Owned, RawHandle};
use crate::sync::primitives::lock;

/// One function of a built program.
///
/// It has the accessors of [`KernelQueries`].
///
#[doc = spec!(clGetKernelInfo, clRetainKernel, clReleaseKernel)]
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// let source = "kernel void zero(global int *x) { x[get_global_id(0)] = 0; }";
/// let (program, _) = Program::builder().source("zero.cl", source).build(&context)?;
/// let kernel = program.kernel("zero")?;
/// assert_eq!(kernel.num_args()?, 1);
/// println!("work-groups of at most {}", kernel.work_group(&device)?.work_group_size()?);
/// # Ok::<(), Error>(())
/// ```
///
/// To launch one, prefer a [typed kernel](crate::typed).
///
/// # Threads
///
/// OpenCL lets only one thread at a time set a kernel's arguments, so a kernel is `Send` but not `Sync`. A
/// clone is the same kernel, with the same arguments; [`Program::kernel`] returns a separate one.
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// fn misuse(kernel: cl_runtime::Kernel) { share(kernel) }
/// ```
#[doc(alias = "clGetKernelInfo", alias = "clRetainKernel", alias = "clReleaseKernel")]
#[doc(alias = "cl_kernel")]
#[derive(Clone)]
pub struct Kernel {
    pub(crate) handle: Handle<KernelState>,
    not_sync: PhantomData<Cell<()>>,
}

pub(crate) struct KernelState {
    name: String,
    /// For each device of the context.
    pub limits: Vec<KernelLimits>,
    /// Whether even a launch without typed local memory depends on `limits`, or needs the driver's lock.
    pub needs_checks: AtomicBool,
    pub arguments: ArgumentLog,
    /// Held from setting a typed kernel's arguments until the driver has read them.
    turn: Mutex<()>,
    /// Whether the driver holds a list of SVM, and one of USM.
    pub has_indirect_lists: [AtomicBool; 2],
    pub(super) placeholder: OnceLock<Arc<Allocation>>,
    /// By index, for a driver that reads arguments late.
    saved_arguments: Mutex<HashMap<u32, SavedArgument>>,
    program: Result<Program>,
    pub context: Context,
}

/// A size, with the bytes unless the argument is local memory.
type SavedArgument = (usize, Option<Vec<u8>>);

/// A kernel's limits on one device.
pub(crate) struct KernelLimits {
    pub device: Device,
    pub is_built: bool,
    pub work_group_size: Option<usize>,
    /// From `reqd_work_group_size`.
    pub required: Option<[usize; 3]>,
    /// What the kernel declares itself, in bytes.
    pub local_mem_size: u64,
}

struct OnDevice<'a>(&'a Borrowed<KernelInfo>, &'a Device);

answers!(KernelWorkGroupInfo for OnDevice<'_>, clGetKernelWorkGroupInfo, |on| on.0.lock; on.0.raw.0, on.1.as_ptr());

impl KernelLimits {
    fn read(kernel: OnDevice<'_>, program: &Result<Program>) -> Self {
        let device = kernel.1.clone();
        if program.as_ref().is_ok_and(|program| !program.is_built_for(&device)) {
            return Self {
                device,
                is_built: false,
                work_group_size: None,
                required: None,
                local_mem_size: 0,
            };
        }
        Self {
            device,
            is_built: true,
            work_group_size: kernel.work_group_size().ok().filter(|size| *size > 0),
            required: kernel.compile_work_group_size().ok().filter(|sizes| !sizes.contains(&0)),
            local_mem_size: kernel.local_mem_size().unwrap_or(0),
        }
    }

    fn needs_checks(&self) -> bool {
        let has_too_much =
            || self.device.local_mem_size().is_ok_and(|limit| self.local_mem_size > limit);
        !self.is_built || self.required.is_some() || self.local_mem_size > 0 && has_too_much()
    }
}

counted!(KernelState, cl_kernel, clRetainKernel, clReleaseKernel);
object!(Kernel, cl_kernel, self.handle);
answers!(KernelInfo for Kernel, clGetKernelInfo, |kernel| kernel.handle.lock(); kernel.as_ptr());

impl Program {
    /// Creates the kernel of this name, without a signature. To launch it, prefer [`typed_kernel`](Self::typed_kernel).
    ///
    #[doc = spec!(clCreateKernel)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::NoKernel`] if there is no such kernel; the error lists those that exist. It fails with
    /// [`Error::Rejected`] if the program is a compiled object or a library.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// assert_eq!(program.kernel("add")?.num_args()?, 2);
    /// assert!(matches!(program.kernel("sub"), Err(Error::NoKernel { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateKernel")]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.check_executable()?;
        let c_name = c_string(name, "a kernel's name")?;
        // SAFETY: the program is live, and the name is a C string.
        let created =
            unsafe { create!(self.handle.lock(); clCreateKernel(self.as_ptr(), c_name.as_ptr())) };
        match created.map_err(Error::from) {
            Err(Error::Call { status: Status::InvalidKernelName, .. }) => {
                Err(self.explain_kernel_name(name))
            }
            // SAFETY: a new object comes with one reference.
            created => unsafe { Kernel::created(self, created?) },
        }
    }

    /// Creates all of the program's kernels, in the driver's order.
    ///
    #[doc = spec!(clCreateKernelsInProgram)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Rejected`] if the program is a compiled object or a library.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let kernels = program.kernels()?;
    /// assert_eq!(kernels.len(), 1);
    /// assert_eq!(kernels[0].function_name()?, "add");
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCreateKernelsInProgram")]
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.check_executable()?;
        // The call for all kernels is left to OpenCL 1.1. Intel refuses it unless the program is built for every
        // device, and Oclgrind returns kernels that crash if they call an undefined function.
        if let Ok(names) = self.kernel_names() {
            return names.iter().map(|name| self.kernel(name)).collect();
        }
        // SAFETY: the program is live, and `list!` passes a list of the stated capacity.
        let created = unsafe {
            list!(self.handle.lock(); clCreateKernelsInProgram(self.as_ptr()), ptr::null_mut())
        }?;
        // SAFETY: each new object comes with one reference.
        created.into_iter().map(|raw| unsafe { Kernel::created(self, raw) }).collect()
    }
}

impl Kernel {
    /// # Safety
    ///
    /// `raw` is null, or a kernel of this program whose reference the caller gives up.
    unsafe fn created(program: &Program, raw: cl_kernel) -> Result<Self> {
        // SAFETY: `raw` is null or a kernel of this program, and has a reference to give up.
        unsafe { Self::wrap(&program.handle.context, Ok(program.clone()), raw, Ownership::Adopt) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a live kernel whose parents are live. With `Adopt`, the caller gives up a reference to it.
    unsafe fn acquire(raw: cl_kernel, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, KernelState::C_TYPE)?;
        // SAFETY: the kernel is live during these queries, whose answers never change.
        let kernel = unsafe { Borrowed::<KernelInfo>::new(raw, Lock::NONE) };
        // SAFETY: the kernel's context is live.
        let context = unsafe { Context::from_answer(kernel.context()) };
        // SAFETY: the kernel's program is live, and OpenCL refuses to build a program that has kernels.
        let program =
            kernel.program().map_err(Error::from).and_then(|raw| unsafe { Program::retain(raw) });
        // SAFETY: the kernel has these parents, and with `Adopt` a reference to give up.
        unsafe { Self::wrap(&context, program, raw, ownership) }
    }

    /// # Safety
    ///
    /// `raw` is null, or a live kernel with these parents. With `Adopt`, the caller gives up a reference to it.
    unsafe fn wrap(
        context: &Context,
        program: Result<Program>,
        raw: cl_kernel,
        ownership: Ownership,
    ) -> Result<Self> {
        let parent = program.as_ref().ok().map(|program| program.handle.owned());
        let state = |owned: &Arc<Owned>| {
            // SAFETY: `owned` keeps the kernel alive during these queries.
            let kernel = unsafe { Borrowed::<KernelInfo>::new(owned.raw(), context.lock()) };
            let devices = context.held_devices().unwrap_or_default();
            let read = |device| KernelLimits::read(OnDevice(&kernel, device), &program);
            let limits = Vec::from_iter(devices.iter().map(read));
            KernelState {
                name: kernel.function_name().unwrap_or_default(),
                needs_checks: AtomicBool::new(
                    context.lock().is_needed()
                        || context.quirks().accepts_any_work_group
                        || limits.iter().any(KernelLimits::needs_checks),
                ),
                limits,
                arguments: ArgumentLog::new(kernel.num_args().unwrap_or(0)),
                turn: Mutex::default(),
                has_indirect_lists: Default::default(),
                placeholder: OnceLock::new(),
                saved_arguments: Mutex::default(),
                program,
                context: context.clone(),
            }
        };
        // SAFETY: `raw` is null or a live kernel, and with `Adopt` it has a reference to give up.
        let handle = unsafe { context.wrap(raw, ownership, parent, state) }?;
        Ok(Self { handle, not_sync: PhantomData })
    }

    /// Returns the context that the kernel belongs to.
    ///
    /// # Errors
    ///
    /// It fails only for a kernel that was adopted from a raw handle, if the driver would not retain its context.
    pub fn context(&self) -> Result<Context> {
        self.handle.context.if_retained()
    }

    pub(crate) fn name(&self) -> &str {
        &self.handle.name
    }

    #[inline(always)]
    pub(crate) fn take_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.handle.turn)
    }

    /// Returns the program that the kernel comes from.
    ///
    /// # Errors
    ///
    /// It fails only for a kernel that was adopted from a raw handle, if the driver would not name or retain its
    /// program.
    pub fn program(&self) -> Result<Program> {
        self.handle.program.clone()
    }

    /// Sets one argument, for a kernel whose signature is known only at run time.
    ///
    /// The value is a memory object, shared memory, a sampler, a device-side queue, a [`Plain`](crate::Plain) value or
    /// [`Local`](crate::typed::Local) memory. `None` is a null buffer. Its type is not checked; a
    /// [typed kernel](crate::typed) does that.
    ///
    #[doc = spec!(clSetKernelArg, clSetKernelArgSVMPointer; usm: clSetKernelArgMemPointerINTEL)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Kernel`] if the driver refuses the index or the value. The error names the kernel and the
    /// argument.
    ///
    /// # Safety
    ///
    /// - The value must be of the kind that the kernel declares. A driver that expects an object treats any number as a
    ///   pointer to one.
    /// - An object must belong to the kernel's platform.
    /// - No other thread may use a clone of the kernel during this call.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// let x = Buffer::from_slice(&context, MemFlags::READ_WRITE, &[1, 2, 3])?;
    /// // SAFETY: the kernel takes a buffer and an `int`, and no other thread has it.
    /// // Each of the three work-items touches its own element.
    /// unsafe {
    ///     kernel.set_arg(0, &x)?;
    ///     kernel.set_arg(1, &10)?;
    ///     queue.launch(&kernel, (), 3)?;
    /// }
    /// assert_eq!(queue.read_all(&x)?, [11, 12, 13]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetKernelArg", alias = "clSetKernelArgSVMPointer")]
    #[doc(alias = "clSetKernelArgMemPointerINTEL")]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn set_arg(&self, index: u32, argument: &impl AsKernelArg) -> Result<()> {
        argument.expose();
        let value = argument.value();
        // SAFETY: the value borrows from the argument, which is of the declared kind, and only this thread uses the kernel.
        if let Err(error) = unsafe { self.set_value(self.handle.lock(), index, value) } {
            return Err(*self.explain_argument(index, value.size(), error));
        }
        let is_local = matches!(value, ArgumentValue::Local(_));
        self.handle.arguments.note(index, argument.memory_bytes(), is_local);
        if is_local {
            self.handle.needs_checks.store(true, Relaxed);
        }
        Ok(())
    }

    /// With a boxed error, the compiler sees that a failure is no success.
    #[cold]
    #[inline(never)]
    pub(crate) fn explain_argument(&self, index: u32, size: usize, error: CallError) -> Box<Error> {
        let error = Error::from(error);
        let Error::Call { status, .. } = error else { return error.into() };
        let reason = match self.num_args() {
            Ok(count) if index >= count => {
                format!("it has {count} arguments, so there is no argument {index}")
            }
            _ => {
                let info = self.arg(index).and_then(|argument| ArgumentInfo::read(&argument));
                let declared = info.map(|info| format!(", which is `{info}`")).unwrap_or_default();
                format!(
                    "the driver refuses a value of {size} bytes for {}{declared}",
                    self.argument_label(index)
                )
            }
        };
        self.error(Some(index), status, reason).into()
    }

    /// What a message calls an argument.
    pub(crate) fn argument_label(&self, index: u32) -> String {
        let name = self.arg(index).ok().and_then(|argument| argument.name().ok());
        format!("argument {index}{}", name.map(|name| format!(" (`{name}`)")).unwrap_or_default())
    }

    /// # Safety
    ///
    /// The value is of the kind that the kernel declares, and no other thread uses the kernel. `lock` is its own.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn set_value(
        &self,
        lock: Lock,
        index: u32,
        value: ArgumentValue<'_>,
    ) -> Result<(), CallError> {
        let (size, start) = match value {
            ArgumentValue::Bytes(bytes) => (bytes.len(), bytes.as_ptr()),
            ArgumentValue::Object(raw) => (size_of::<RawHandle>(), ptr::from_ref(raw).cast()),
            ArgumentValue::Local(size) => (size, ptr::null()),
            ArgumentValue::Shared(allocation) => {
                // SAFETY: the kernel declares a pointer, and only this thread uses it.
                return unsafe { self.set_pointer(index, allocation) };
            }
        };
        if lock.is_needed() {
            // SAFETY: `start` is null or has `size` bytes, of the declared kind.
            return unsafe { self.set_and_save(index, size, start) };
        }
        // SAFETY: `start` is null or has `size` bytes, of the declared kind, and only this thread uses the kernel.
        unsafe { call!(Lock::NONE; clSetKernelArg(self.as_ptr(), index, size, start.cast())) }
    }

    /// # Safety
    ///
    /// `start` is null or has `size` initialised bytes, of the kind that the kernel declares.
    #[cold]
    unsafe fn set_and_save(
        &self,
        index: u32,
        size: usize,
        start: *const u8,
    ) -> Result<(), CallError> {
        // SAFETY: the value has this size and the declared kind, and the lock keeps other threads away.
        unsafe {
            call!(self.handle.lock(); clSetKernelArg(self.as_ptr(), index, size, start.cast()))
        }?;
        if self.handle.context.quirks().reads_arguments_late {
            // SAFETY: a pointer that is not null has `size` initialised bytes.
            let bytes = (!start.is_null())
                .then(|| unsafe { std::slice::from_raw_parts(start, size) }.to_vec());
            lock(&self.handle.saved_arguments).insert(index, (size, bytes));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The kernel declares a global pointer, and no other thread uses it.
    unsafe fn set_pointer(&self, index: u32, allocation: &Allocation) -> Result<(), CallError> {
        let lock = self.handle.lock();
        #[cfg(feature = "extensions")]
        if let Some(usm) = allocation.usm() {
            // SAFETY: the address is live USM, and the kernel declares a pointer.
            return unsafe {
                call!(lock; usm.clSetKernelArgMemPointerINTEL(self.as_ptr(), index, allocation.at(0)))
            };
        }
        // SAFETY: the address is live SVM, and the kernel declares a pointer.
        unsafe {
            call!(lock; Supported::BY_THE_OBJECT => clSetKernelArgSVMPointer(self.as_ptr(), index, allocation.at(0)))
        }
    }

    /// A new kernel with the saved arguments, which later calls of `set_arg` leave alone. `None` if other code has
    /// set some of them.
    ///
    /// # Safety
    ///
    /// The objects among the arguments are still alive.
    pub(crate) unsafe fn frozen_copy(&self) -> Result<Option<Self>> {
        let saved = lock(&self.handle.saved_arguments).clone();
        if saved.len() != self.num_args()? as usize {
            return Ok(None);
        }
        let copy = require(&self.handle.program)?.kernel(&self.handle.name)?;
        for (index, (size, bytes)) in saved {
            // SAFETY: the same function has taken this value, whose object is alive, and no other thread has the copy.
            unsafe {
                copy.set_value(
                    copy.handle.lock(),
                    index,
                    bytes.as_deref().map_or(ArgumentValue::Local(size), ArgumentValue::Bytes),
                )
            }?;
        }
        Ok(Some(copy))
    }

    /// Creates a separate kernel that starts with this one's arguments.
    ///
    #[doc = spec!(clCloneKernel)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] before OpenCL 2.1.
    ///
    /// # Safety
    ///
    /// The objects among the arguments must still be alive. On PoCL, no argument may be a null buffer. No other thread
    /// may use a clone of the kernel during this call.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!(program)]
    /// let kernel = program.kernel("add")?;
    /// // SAFETY: no argument is set, and no other thread has the kernel.
    /// let separate = unsafe { kernel.duplicate() }?;
    /// assert_ne!(separate, kernel);
    /// assert_eq!(separate.function_name()?, "add");
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clCloneKernel")]
    pub unsafe fn duplicate(&self) -> Result<Self> {
        let supported = self.handle.context.supports(Function::clCloneKernel)?;
        let program = require(&self.handle.program)?;
        // SAFETY: the arguments' objects are alive, only this thread uses the kernel, and a new object comes with one reference.
        let copy = unsafe {
            Self::created(
                program,
                create!(self.handle.lock(); supported => clCloneKernel(self.as_ptr()))?,
            )
        }?;
        let [own, new] = [&self.handle, &copy.handle];
        new.arguments.copy_from(&own.arguments);
        if let Some(placeholder) = own.placeholder.get() {
            new.placeholder.get_or_init(|| Arc::clone(placeholder));
        }
        new.needs_checks.store(own.needs_checks.load(Relaxed), Relaxed);
        for (own, new) in own.has_indirect_lists.iter().zip(&new.has_indirect_lists) {
            new.store(own.load(Relaxed), Relaxed);
        }
        Ok(copy)
    }

    #[cold]
    pub(crate) fn error(&self, argument: Option<u32>, status: Status, reason: String) -> Error {
        Error::Kernel { kernel: self.handle.name.clone(), argument, status, reason }
    }
}
