//! Memory objects: buffers, images and pipes.

/// What every kind of memory object has. Further arguments are those of [`counted!`].
macro_rules! memory_object {
    ($name:ident $(<$element:ident>)? $(, $($rest:tt)*)?) => {
        counted!($name$(<$element>)?, cl_mem, clRetainMemObject, clReleaseMemObject $(, $($rest)*)?);
        answers!($(<$element>)? MemInfo for $name$(<$element>)?, clGetMemObjectInfo, |mem| mem.as_ptr());
        in_context!($name$(<$element>)?, MemQueries);

        impl$(<$element>)? $name$(<$element>)? {
            /// The object that this one was made from, if any.
            #[inline]
            pub fn associated_memobject(&self) -> crate::Result<Option<crate::Mem>> {
                // SAFETY: an object keeps the one that it was made from alive.
                crate::MemQueries::associated_memobject(self)?.map(|raw| unsafe { crate::Mem::retain(raw) }).transpose()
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
use crate::{Error, MemFlags, Result};

/// A memory object of any kind. It has the accessors of [`MemQueries`](crate::MemQueries).
#[derive(Clone)]
pub struct Mem {
    handle: Handle,
}

memory_object!(Mem);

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
