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

/// Lets through the flags that say who may access an object. Others change what the host pointer means.
#[inline]
fn access_flags(flags: MemFlags) -> Result<MemFlags> {
    let kernel = MemFlags::READ_WRITE | MemFlags::WRITE_ONLY | MemFlags::READ_ONLY;
    let host = MemFlags::HOST_WRITE_ONLY | MemFlags::HOST_READ_ONLY | MemFlags::HOST_NO_ACCESS;
    match flags - kernel - host - MemFlags::ALLOC_HOST_PTR {
        others if others.is_empty() => Ok(flags),
        others => Err(Error::invalid(format!(
            "{others} cannot be used safely; create the object yourself and adopt it"
        ))),
    }
}
