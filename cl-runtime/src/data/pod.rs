//! The bridge to bytemuck.

use super::plain::Plain;
use super::vector::{Lanes, Vector};

/// Makes any type that implements `bytemuck::Pod` [`Plain`].
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// use cl_runtime::data::Pod;
///
/// let sizes: [usize; 2] = [1, 2];
/// let buffer = Buffer::from_slice(&context, MemFlags::READ_ONLY, Pod::slice(&sizes))?;
/// assert_eq!(queue.read_all(&buffer)?, [Pod(1), Pod(2)]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Pod<T>(pub T);

impl<T> Pod<T> {
    /// Views a slice as one of wrapped elements, without a copy.
    pub fn slice(elements: &[T]) -> &[Self] {
        bytemuck::TransparentWrapper::wrap_slice(elements)
    }

    /// Views a mutable slice as one of wrapped elements, without a copy.
    pub fn slice_mut(elements: &mut [T]) -> &mut [Self] {
        bytemuck::TransparentWrapper::wrap_slice_mut(elements)
    }
}

// SAFETY: the struct is transparent.
unsafe impl<T> bytemuck::TransparentWrapper<T> for Pod<T> {}
// SAFETY: bytemuck's trait makes the same promises.
unsafe impl<T: bytemuck::Pod + Send + Sync> Plain for Pod<T> {}
// SAFETY: a vector is `Plain`, which makes the same promises.
unsafe impl<T: Lanes<N>, const N: usize> bytemuck::Zeroable for Vector<T, N> {}
// SAFETY: a vector is `Plain`, so it has no padding and any bytes are a value.
unsafe impl<T: Lanes<N>, const N: usize> bytemuck::Pod for Vector<T, N> {}
