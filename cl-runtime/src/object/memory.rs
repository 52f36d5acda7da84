//! What buffers, images and pipes have in common.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cl_query::{MemFlags, MemInfo, MemObjectType, MemQueries, cl_mem};

use super::context::Context;
use super::driver::{Borrowed, View};
use super::format::Layout;
use super::handle::{Counted, Handle, Ownership, counted};
use super::sub_buffers::SubBuffers;
use crate::error::kinds::{Error, Result};
use crate::ffi::call::call;
use crate::ffi::callbacks::register_destructor;
use crate::ffi::lock::Lock;
use crate::ffi::owned::RawHandle;
use crate::sync::backend::Access;

/// What every kind of memory object has. Its `Handle` is at this path. Lines of the safety contract may follow.
macro_rules! memory_object {
    ($name:ident $(<$element:ident>)?, self $(.$field:ident)? $(, $contract:literal)*) => {
        crate::object::handle::object!(
            $name$(<$element>)?, cl_mem, self$(.$field)?.handle,
            "While this wrapper maps the object, only it, its clones and objects made from them may use the memory."
            $(, $contract)*
        );
        crate::object::driver::answers!(
            $(<$element>)? MemInfo for $name$(<$element>)?, clGetMemObjectInfo, |mem| mem.state().lock(); mem.raw()
        );

        impl$(<$element>)? $name$(<$element>)? {
            /// Returns the context that the object belongs to.
            ///
            /// # Errors
            ///
            /// It fails only for an object that was adopted from a raw handle, if the driver would not retain its
            /// context.
            pub fn context(&self) -> Result<Context> {
                self.state().context.if_retained()
            }

            /// Returns the object that this one was made from, such as a sub-buffer's parent.
            ///
            /// # Errors
            ///
            /// It fails only for an object that was adopted from a raw handle, if the driver would not name or retain
            /// its parent.
            pub fn associated_memobject(&self) -> Result<Option<Mem>> {
                self.state().parent.clone()
            }

            #[inline(always)]
            pub(crate) fn state(&self) -> &crate::object::handle::Handle<MemState> {
                &self$(.$field)?.handle
            }
        }

        impl$(<$element>)? AsRef<Mem> for $name$(<$element>)? {
            #[inline]
            fn as_ref(&self) -> &Mem {
                let object = self;
                $(let object = &object.$field;)?
                object
            }
        }
    };
}

pub(crate) use memory_object;

/// A memory object of any kind.
///
/// It has the accessors of [`MemQueries`].
///
/// `as_ref` views a buffer, an image or a pipe as a `Mem`.
///
#[doc = spec!(clGetMemObjectInfo, clRetainMemObject, clReleaseMemObject)]
#[doc(alias = "clGetMemObjectInfo", alias = "clRetainMemObject", alias = "clReleaseMemObject")]
#[doc(alias = "cl_mem")]
#[derive(Clone)]
pub struct Mem {
    pub(crate) handle: Handle<MemState>,
}

pub(crate) struct MemState {
    pub view: View,
    pub flags: MemFlags,
    /// The most that its flags let a kernel do.
    pub kernel_access: Access,
    /// In bytes, and 0 if it is no buffer.
    pub size: usize,
    /// Where a sub-buffer starts in its parent, in bytes.
    pub offset: Option<usize>,
    pub layout: Result<Layout>,
    pub parent: Result<Option<Mem>>,
    pub(super) sub_buffers: OnceLock<SubBuffers>,
    /// For a pool's buffer and all that is made from it. It is dropped after the view has left its tickets.
    pub(super) loan: Option<Arc<dyn Loan>>,
    pub context: Context,
}

/// Memory that goes back to its lender when this is dropped.
pub(crate) trait Loan: Send + Sync {
    /// Code that we cannot follow is about to get the handle.
    fn expose(&self);
}

counted!(
    MemState,
    cl_mem,
    clRetainMemObject,
    clReleaseMemObject,
    #[inline(always)]
    fn expose(&self) {
        if let Some(loan) = &self.loan {
            loan.expose();
        }
    }
);
memory_object!(Mem, self);

impl MemState {
    pub(crate) fn new(context: &Context, flags: MemFlags) -> Self {
        Self::with_view(context, flags, View::new())
    }

    /// For an object that shares these bytes of `parent`, or without them all.
    pub(crate) fn inside(parent: &Mem, bytes: Option<Range<usize>>) -> Self {
        let outer = parent.state();
        Self {
            parent: Ok(Some(parent.clone())),
            loan: outer.loan.clone(),
            ..Self::with_view(&outer.context, outer.flags, outer.view.narrow(bytes))
        }
    }

    pub(super) fn with_view(context: &Context, flags: MemFlags, view: View) -> Self {
        Self {
            view,
            flags,
            kernel_access: if flags.contains(MemFlags::READ_ONLY) {
                Access::Read
            } else {
                Access::Write
            },
            size: 0,
            offset: None,
            layout: Err(Error::NullHandle { kind: "image" }),
            parent: Ok(None),
            sub_buffers: OnceLock::new(),
            loan: None,
            context: context.clone(),
        }
    }
}

impl Mem {
    /// # Safety
    ///
    /// `raw` is null, or a live object whose parents are live. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn acquire(raw: cl_mem, ownership: Ownership) -> Result<Self> {
        RawHandle::non_null(raw, MemState::C_TYPE)?;
        // SAFETY: the object is live during these queries, whose answers never change.
        let mem = unsafe { Borrowed::<MemInfo>::new(raw, Lock::NONE) };
        // SAFETY: the object's context is live.
        let context = unsafe { Context::from_answer(mem.context()) };
        // SAFETY: the object that it was made from is live.
        let retain = |raw| unsafe { Self::retain(raw) };
        let parent = mem
            .associated_memobject()
            .map_err(Error::from)
            .and_then(|raw| raw.map(retain).transpose());
        let kind = mem.mem_type().unwrap_or(MemObjectType::Buffer);
        let size = if kind == MemObjectType::Buffer { mem.size() } else { Ok(0) };
        let bytes = mem.offset().ok().zip(size.clone().ok().filter(|size| *size > 0));
        let view = match &parent {
            Ok(Some(parent)) => parent
                .state()
                .view
                .narrow(bytes.map(|(start, size)| start..start.saturating_add(size))),
            _ => View::new(),
        };
        let state = MemState {
            size: size.clone().unwrap_or(0),
            offset: bytes.filter(|_| matches!(parent, Ok(Some(_)))).map(|(start, _)| start),
            // SAFETY: the object is live during these queries.
            layout: Layout::read(&unsafe { Borrowed::new(raw, context.lock()) }, kind),
            parent,
            ..MemState::with_view(&context, mem.flags().unwrap_or_default(), view)
        };
        // SAFETY: the object is live, and with `Adopt` it has a reference to give up.
        let mem = unsafe { Self::wrap(raw, ownership, state) }?;
        size?;
        Ok(mem)
    }

    /// # Safety
    ///
    /// `raw` is null, or a live object that `state` describes. With `Adopt`, the caller gives up a reference to it.
    pub(crate) unsafe fn wrap(raw: cl_mem, ownership: Ownership, state: MemState) -> Result<Self> {
        let context = state.context.clone();
        let parent =
            state.parent.as_ref().ok().and_then(|parent| Some(parent.as_ref()?.handle.owned()));
        // SAFETY: `raw` is null or a live memory object, and with `Adopt` it has a reference to give up.
        Ok(Self { handle: unsafe { context.wrap(raw, ownership, parent, |_| state) }? })
    }

    /// A sub-buffer's parent and its offset there. Any other object is its own root.
    pub(crate) fn root(&self) -> (&Self, usize) {
        match (&self.state().parent, self.state().offset) {
            (Ok(Some(parent)), Some(offset)) => (parent, offset),
            _ => (self, 0),
        }
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status), once the driver has deleted the object.
    ///
    #[doc = spec!(clSetMemObjectDestructorCallback)]
    ///
    /// # Errors
    ///
    /// It fails with [`Error::Thread`](crate::Error::Thread) if the callback thread cannot be started.
    ///
    /// # Examples
    ///
    /// ```
    #[doc = setup!()]
    /// # use std::{sync::mpsc, time::Duration};
    /// let buffer = Buffer::<u8>::zeroed(&context, MemFlags::READ_WRITE, 16)?;
    /// let (sender, receiver) = mpsc::channel();
    /// buffer.as_ref().on_release(move || sender.send("released").unwrap())?;
    /// drop(buffer);
    /// assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok("released"));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        let runner = self.handle.context.callback_runner()?;
        self.on_deletion(move || runner.run(callback))
    }

    /// `handler` runs on the driver's thread, so it must neither block nor call OpenCL.
    pub(crate) fn on_deletion(&self, handler: impl FnOnce() + Send + 'static) -> Result<()> {
        Ok(register_destructor(handler, |notify, data| {
            // SAFETY: the object is live, and `notify` takes `data`.
            unsafe {
                call!(self.handle.lock(); clSetMemObjectDestructorCallback(self.as_ptr(), Some(notify), data))
            }
        })?)
    }
}

/// A property list as OpenCL takes it.
pub(crate) fn zero_terminated(properties: &[u64]) -> Vec<u64> {
    [properties, &[0]].concat()
}
