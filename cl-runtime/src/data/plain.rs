//! Types that are just their bytes.

use std::alloc::{Layout, alloc_zeroed};

use crate::error::kinds::{Error, Result};

/// A type that is just its bytes, so that a device can read and write it.
///
/// Derive it for a `#[repr(C)]` struct. Padding is an error:
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, cl_runtime::Plain)]
/// #[repr(C)]
/// struct Padded(u8, u32);
/// ```
///
/// So is a field that is not `Plain`, and a layout that is not C's:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, cl_runtime::Plain)]
/// #[repr(C)]
/// struct Flag(bool);
/// ```
///
/// ```compile_fail
/// #[derive(Clone, Copy, cl_runtime::Plain)]
/// struct Reordered(u32, u32);
/// ```
///
/// # Safety
///
/// The type must have no padding and hold no pointer or reference, and every bit pattern must be a value of it.
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// What a [typed kernel](crate::typed) must declare for it.
    const OPENCL_TYPE: OpenClType = OpenClType::Unknown;
}

/// The type in OpenCL C that a [`Plain`] type stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenClType {
    /// A scalar such as `float`, or a vector of this many of them.
    Numbers(&'static str, usize),
    /// An array with elements of this layout. An array of numbers also suits a vector of the same size, and a pointer
    /// to one such number.
    Array(&'static TypeLayout),
    /// A struct with these fields.
    Struct(&'static [Field]),
    /// Any type of the same size.
    Unknown,
}

/// How a [`Plain`] type lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeLayout {
    /// The type in OpenCL C.
    pub kind: OpenClType,
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes.
    pub alignment: usize,
}

impl TypeLayout {
    /// Returns the layout of `T`.
    pub const fn new<T: Plain>() -> Self {
        Self { kind: T::OPENCL_TYPE, size: size_of::<T>(), alignment: align_of::<T>() }
    }

    /// The type, and while that is an array, its element.
    pub(crate) fn nesting(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |outer| match outer.kind {
            OpenClType::Array(element) => Some(element),
            _ => None,
        })
    }

    pub(crate) fn innermost(&self) -> &Self {
        self.nesting().last().unwrap_or(self)
    }
}

/// One field of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The field's name in OpenCL C.
    pub name: &'static str,
    /// The field's offset in bytes.
    pub offset: usize,
    /// The layout of the field's type.
    pub layout: TypeLayout,
}

macro_rules! scalars {
    ($($(#[$condition:meta])? $number:ty = $name:literal),*) => {$(
        $(#[$condition])?
        // SAFETY: a number has no padding and no invalid value.
        unsafe impl Plain for $number {
            const OPENCL_TYPE: OpenClType = OpenClType::Numbers($name, 1);
        }
    )*};
}

scalars!(
    i8 = "char",
    u8 = "uchar",
    i16 = "short",
    u16 = "ushort",
    i32 = "int",
    u32 = "uint",
    i64 = "long",
    u64 = "ulong",
    f32 = "float",
    f64 = "double",
    #[cfg(feature = "half")]
    half::f16 = "half"
);

// SAFETY: an array has no padding between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const OPENCL_TYPE: OpenClType = OpenClType::Array(&TypeLayout::new::<T>());
}

/// Unlike `vec!`, this does not abort when memory runs out. Pages that are only read take no memory.
pub(crate) fn zeros<T: Plain>(len: usize) -> Result<Vec<T>> {
    let no_memory = || Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128 };
    let layout = Layout::array::<T>(len).map_err(|_| no_memory())?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the size is not zero.
    let start = unsafe { alloc_zeroed(layout) };
    // SAFETY: the global allocator has made `len` elements, and zeros are a `T`.
    (!start.is_null())
        .then(|| unsafe { Vec::from_raw_parts(start.cast(), len, len) })
        .ok_or_else(no_memory)
}

/// Zeros that are all about to be overwritten. With huge pages, that takes far fewer page faults.
pub(crate) fn zeros_to_overwrite<T: Plain>(len: usize) -> Result<Vec<T>> {
    zeros(len).inspect(|data| advise_huge_pages(bytes_of_slice(data)))
}

#[cfg(target_os = "linux")]
fn advise_huge_pages(bytes: &[u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let aligned = bytes.get(bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE..).unwrap_or_default();
    let size = aligned.len() / HUGE_PAGE * HUGE_PAGE;
    if size > 0 {
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: these are whole pages of a live slice, and this advice changes no byte. A refusal costs only time.
        let _ = unsafe { rustix::mm::madvise(aligned.as_ptr().cast_mut().cast(), size, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: &[u8]) {}

pub(crate) fn bytes_of<T: Plain>(value: &T) -> &[u8] {
    bytes_of_slice(std::slice::from_ref(value))
}

pub(crate) fn bytes_of_slice<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: `Plain` values have no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
