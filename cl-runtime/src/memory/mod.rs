//! Memory objects: buffers, images and pipes.

/// What every kind of memory object has. Its other field, and lines of the safety contract, may follow.
macro_rules! memory_object {
    ($name:ident $(<$element:ident>)? $(, $marker:ident)? $(, $contract:literal)*) => {
        adoptable!(
            $name$(<$element>)?, cl_mem, Facts,
            |raw| Self { handle: Handle::adopt(raw, Facts::read)? $(, $marker: Default::default())? }
            $(, $contract)*
        );
        answers!($(<$element>)? MemInfo for $name$(<$element>)?, clGetMemObjectInfo, |mem| mem.as_ptr());
        in_context!($name$(<$element>)?, |mem| crate::handle::known(&mem.handle.facts().context));

        impl$(<$element>)? $name$(<$element>)? {
            /// The object that this one was made from, if any.
            #[inline]
            pub fn associated_memobject(&self) -> crate::Result<Option<crate::Mem>> {
                self.handle.facts().parent.clone()
            }
        }
    };
}

mod buffer;
mod image;
mod pipe;

pub(crate) use self::buffer::zeros;
pub use self::buffer::{Buffer, Plain};
pub use self::image::{Image, ImageShape};
pub use self::pipe::Pipe;
use crate::handle::Handle;
use crate::reference::Reference;
use crate::{Context, Error, MemFlags, MemQueries, Result};

/// A memory object of any kind. It has the accessors of [`MemQueries`].
#[derive(Clone)]
pub struct Mem {
    handle: Handle<Facts>,
}

memory_object!(Mem);

pub(crate) struct Facts {
    pub context: Result<Context>,
    parent: Result<Option<Mem>>,
    /// In bytes. Only buffers use it.
    size: Result<usize>,
}

counted!(Facts, cl_mem, [clRetainMemObject, clReleaseMemObject]);
answers!(MemInfo for Reference<Facts>, clGetMemObjectInfo, |mem| mem.raw());

impl Facts {
    #[inline]
    fn new(context: &Context) -> Self {
        Self { context: Ok(context.share()), parent: Ok(None), size: Ok(0) }
    }

    /// # Safety
    ///
    /// The object's context is live, and so is the object that it was made from.
    #[inline]
    unsafe fn read(mem: &Reference<Self>) -> Self {
        // SAFETY: the contract is the caller's.
        let (context, parent) = unsafe {
            (parent!(Context, mem.context()), parent!(Option<Mem>, mem.associated_memobject()))
        };
        Self { context, parent, size: mem.size().map_err(Error::from) }
    }
}

/// The flags that are known to leave the meaning of a host pointer alone. A vendor's flag may change it.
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
