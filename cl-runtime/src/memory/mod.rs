//! Memory objects: buffers, images and pipes.

/// What every kind of memory object has. `$adopt` wraps a handle. Lines of the safety contract may follow.
macro_rules! memory_object {
    ($name:ident $(<$element:ident>)? $(in $field:ident)?, |$raw:ident| $adopt:expr $(, $contract:literal)*) => {
        adoptable!(
            $name$(<$element>)? $(in $field)?, cl_mem, Facts, |$raw| $adopt,
            "While this wrapper maps the object, only it, its clones and objects made from them use the memory."
            $(, $contract)*
        );
        answers!($(<$element>)? MemInfo for $name$(<$element>)?, clGetMemObjectInfo, |mem| mem.as_ptr());
        in_context!($name$(<$element>)?, |mem| crate::handle::known(&mem.facts().context));

        impl$(<$element>)? $name$(<$element>)? {
            /// The object that this one was made from, if any.
            #[inline]
            pub fn associated_memobject(&self) -> crate::Result<Option<crate::Mem>> {
                self.facts().parent.clone()
            }

            #[inline]
            pub(crate) fn facts(&self) -> &Facts {
                self$(.$field)?.handle.facts()
            }
        }

        impl$(<$element>)? AsRef<crate::Mem> for $name$(<$element>)? {
            #[inline]
            fn as_ref(&self) -> &crate::Mem {
                let object = self;
                $(let object = &object.$field;)?
                object
            }
        }
    };
}

pub(crate) mod access;
mod buffer;
mod format;
mod image;
mod pipe;

use self::access::Extent;
pub use self::buffer::Buffer;
pub(crate) use self::buffer::bytes_of;
pub(crate) use self::format::{Layout, Numbers, pixel_size};
pub use self::image::{Image, ImageShape};
pub use self::pipe::Pipe;
use crate::handle::Handle;
use crate::reference::{RawHandle, Reference};
use crate::{
    Context, Error, MemFlags, MemObjectType, MemQueries, Queue, Result, callbacks, cl_mem,
};

/// A memory object of any kind. It has the accessors of [`MemQueries`]. `as_ref` turns the others into it.
#[derive(Clone)]
pub struct Mem {
    handle: Handle<Facts>,
    /// A copy of the fact, which each command checks.
    pub(crate) raw_context: RawHandle,
}

memory_object!(Mem, |raw| Self::of(Handle::adopt(raw, |object| Facts::read(object))?));

pub(crate) struct Facts {
    context: Result<Context>,
    raw_context: RawHandle,
    parent: Result<Option<Mem>>,
    pub extent: Extent,
    pub flags: MemFlags,
    /// In bytes, and 0 if it is no buffer, or the driver does not say.
    size: usize,
    layout: Result<Layout>,
}

counted!(Facts, cl_mem, [clRetainMemObject, clReleaseMemObject]);
answers!(MemInfo for Reference<Facts>, clGetMemObjectInfo, |mem| mem.raw());
answers!(ImageInfo for Reference<Facts>, clGetImageInfo, |image| image.raw());

impl Facts {
    #[inline]
    fn new(context: &Context, flags: MemFlags) -> Self {
        Self {
            context: Ok(context.share()),
            raw_context: RawHandle(context.as_ptr()),
            parent: Ok(None),
            extent: Extent::new(),
            flags,
            size: 0,
            layout: Err(Error::NullHandle { kind: "image" }),
        }
    }

    /// For an object that shares these bytes of `parent`.
    #[inline]
    fn inside(parent: &Mem, start: usize, size: usize) -> Self {
        let facts = parent.facts();
        Self {
            context: parent.held_context().map(Context::share),
            parent: Ok(Some(parent.share())),
            extent: facts.extent.narrow(start, size),
            size: 0,
            layout: facts.layout.clone(),
            ..*facts
        }
    }

    /// # Safety
    ///
    /// The object's context is live, and so is the object that it was made from.
    #[inline]
    unsafe fn read(mem: &Reference<Self>) -> Self {
        let raw_context = mem.context();
        // SAFETY: the contract is the caller's.
        let (context, parent) = unsafe {
            (
                parent!(Context, raw_context.clone()),
                parent!(Option<Mem>, mem.associated_memobject()),
            )
        };
        let kind = mem.mem_type().unwrap_or(MemObjectType::Buffer);
        let size = if kind == MemObjectType::Buffer { mem.size().unwrap_or(0) } else { 0 };
        let extent = match (&parent, mem.offset()) {
            (Ok(Some(parent)), Ok(start)) if size > 0 => parent.facts().extent.narrow(start, size),
            (Ok(Some(parent)), _) => parent.facts().extent.clone(),
            _ => Extent::new(),
        };
        let (flags, layout) = (mem.flags().unwrap_or_default(), image::read_layout(mem, kind));
        let raw_context = RawHandle(raw_context.unwrap_or_default());
        Self { context, raw_context, parent, extent, flags, size, layout }
    }
}

impl Mem {
    #[inline]
    fn of(handle: Handle<Facts>) -> Self {
        Self { raw_context: handle.facts().raw_context, handle }
    }

    /// # Safety
    ///
    /// `raw` is null, or a new object with its one reference.
    #[inline]
    unsafe fn created(raw: cl_mem, facts: Facts) -> Result<Self> {
        // SAFETY: the contract is the caller's.
        Ok(Self::of(unsafe { Handle::new(raw, facts) }?))
    }

    #[inline]
    pub(crate) fn share(&self) -> Self {
        Self::of(self.handle.share())
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status), once the driver has deleted the object.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        callbacks::on_release(Box::new(callback), |notify, data| {
            // SAFETY: the object is live, and `notify` takes `data`.
            unsafe { call!(clSetMemObjectDestructorCallback(self.as_ptr(), Some(notify), data)) }
        })
    }
}

/// The flags that are known to leave the meaning of a host pointer alone. A vendor's flag may change it:
/// one of Xilinx's makes the driver read it as a struct of pointers.
const PLAIN_FLAGS: MemFlags = MemFlags::READ_WRITE
    .union(MemFlags::WRITE_ONLY)
    .union(MemFlags::READ_ONLY)
    .union(MemFlags::HOST_WRITE_ONLY)
    .union(MemFlags::HOST_READ_ONLY)
    .union(MemFlags::HOST_NO_ACCESS)
    .union(MemFlags::ALLOC_HOST_PTR);

/// Refuses the flags that need a host pointer.
#[inline]
fn without_host_pointer(flags: MemFlags) -> Result<MemFlags> {
    let vendors = MemFlags::USE_GRALLOC_PTR_IMG | MemFlags::EXT_HOST_PTR_QCOM;
    match flags & (MemFlags::USE_HOST_PTR | MemFlags::COPY_HOST_PTR | vendors) {
        refused if refused.is_empty() => Ok(flags),
        refused => Err(Error::invalid(format!(
            "{refused} cannot be used safely; create the object yourself and adopt it"
        ))),
    }
}

/// Runs a command that initialises a new object, on a queue of its own.
fn initialize(
    context: &Context,
    object: &Mem,
    command: impl FnOnce(&Queue) -> Result<crate::Event>,
) -> Result<()> {
    let queue = context.private_queue()?;
    let outcome = command(&queue).and_then(|event| event.wait());
    outcome.and(object.facts().extent.settle())
}

/// A property list as OpenCL takes it.
#[inline]
fn terminated(properties: &[u64]) -> Vec<u64> {
    [properties, &[0]].concat()
}
