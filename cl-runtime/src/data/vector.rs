//! OpenCL's vector types.

use std::ops::{Add, Deref, DerefMut, Div, Mul, Sub};
use std::{array, fmt, ptr};

use super::plain::{OpenClType, Plain};

/// A vector with OpenCL's size and alignment.
///
/// It converts from and into an array, and dereferences to one. Arithmetic works lane by lane. A vector of three lanes
/// is as large as one of four.
///
/// ```
/// use cl_runtime::data::Float4;
///
/// let sum = Float4::new([1.0, 2.0, 3.0, 4.0]) + Float4::splat(1.0);
/// assert_eq!((sum[3], align_of::<Float4>()), (5.0, 16));
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector<T: Lanes<N>, const N: usize>(T::Storage);

/// A scalar of which OpenCL has vectors of `N` lanes: 2, 3, 4, 8 or 16.
pub trait Lanes<const N: usize>: Plain + sealed::Stored<N> {}

mod sealed {
    pub trait Stored<const N: usize> {
        /// Bytes that are aligned to their number, which is at least that of `N` scalars.
        type Storage: Copy + Send + Sync + Unpin + 'static;
    }

    macro_rules! storage {
        ($($name:ident $size:literal),*) => {$(
            #[derive(Clone, Copy)]
            #[repr(C, align($size))]
            pub struct $name([u8; $size]);
        )*};
    }

    storage!(Bytes2 2, Bytes4 4, Bytes8 8, Bytes16 16, Bytes32 32, Bytes64 64, Bytes128 128);
}

macro_rules! vectors {
    ($scalar:ty: $($name:ident $lanes:literal $storage:ident),*) => {$(
        #[doc = concat!("A vector of ", $lanes, " `", stringify!($scalar), "`.")]
        pub type $name = Vector<$scalar, $lanes>;

        impl Lanes<$lanes> for $scalar {}

        impl sealed::Stored<$lanes> for $scalar {
            type Storage = sealed::$storage;
        }
    )*};
}

vectors!(i8: Char2 2 Bytes2, Char3 3 Bytes4, Char4 4 Bytes4, Char8 8 Bytes8, Char16 16 Bytes16);
vectors!(u8: Uchar2 2 Bytes2, Uchar3 3 Bytes4, Uchar4 4 Bytes4, Uchar8 8 Bytes8, Uchar16 16 Bytes16);
vectors!(i16: Short2 2 Bytes4, Short3 3 Bytes8, Short4 4 Bytes8, Short8 8 Bytes16, Short16 16 Bytes32);
vectors!(u16: Ushort2 2 Bytes4, Ushort3 3 Bytes8, Ushort4 4 Bytes8, Ushort8 8 Bytes16, Ushort16 16 Bytes32);
vectors!(i32: Int2 2 Bytes8, Int3 3 Bytes16, Int4 4 Bytes16, Int8 8 Bytes32, Int16 16 Bytes64);
vectors!(u32: Uint2 2 Bytes8, Uint3 3 Bytes16, Uint4 4 Bytes16, Uint8 8 Bytes32, Uint16 16 Bytes64);
vectors!(i64: Long2 2 Bytes16, Long3 3 Bytes32, Long4 4 Bytes32, Long8 8 Bytes64, Long16 16 Bytes128);
vectors!(u64: Ulong2 2 Bytes16, Ulong3 3 Bytes32, Ulong4 4 Bytes32, Ulong8 8 Bytes64, Ulong16 16 Bytes128);
vectors!(f32: Float2 2 Bytes8, Float3 3 Bytes16, Float4 4 Bytes16, Float8 8 Bytes32, Float16 16 Bytes64);
vectors!(f64: Double2 2 Bytes16, Double3 3 Bytes32, Double4 4 Bytes32, Double8 8 Bytes64, Double16 16 Bytes128);
// Rustdoc shows the feature of a module on its items, but not that of a macro call.
#[cfg(feature = "half")]
mod halves {
    use super::{Lanes, Vector, sealed};

    vectors!(half::f16: Half2 2 Bytes4, Half3 3 Bytes8, Half4 4 Bytes8, Half8 8 Bytes16, Half16 16 Bytes32);
}

#[cfg(feature = "half")]
pub use halves::*;

// SAFETY: the storage is all bytes, the unused fourth lane of three too.
unsafe impl<T: Lanes<N>, const N: usize> Plain for Vector<T, N> {
    const OPENCL_TYPE: OpenClType = match T::OPENCL_TYPE {
        OpenClType::Numbers(scalar, _) => OpenClType::Numbers(scalar, N),
        other => other,
    };
}

impl<T: Lanes<N>, const N: usize> Vector<T, N> {
    /// Creates a vector with these lanes.
    pub const fn new(lanes: [T; N]) -> Self {
        // SAFETY: zeros are a vector, whose storage is large and aligned enough for the lanes.
        unsafe {
            let mut vector: Self = std::mem::zeroed();
            (&raw mut vector).cast::<[T; N]>().write(lanes);
            vector
        }
    }

    /// Creates a vector with `value` in every lane.
    pub const fn splat(value: T) -> Self {
        Self::new([value; N])
    }
}

impl<T: Lanes<N>, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        // SAFETY: the storage is large and aligned enough for the lanes, and any bytes are a `T`.
        unsafe { &*ptr::from_ref(self).cast() }
    }
}

impl<T: Lanes<N>, const N: usize> DerefMut for Vector<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        // SAFETY: the storage is large and aligned enough for the lanes, any bytes are a `T`, and a `T` has no padding.
        unsafe { &mut *ptr::from_mut(self).cast() }
    }
}

impl<T: Lanes<N>, const N: usize> From<[T; N]> for Vector<T, N> {
    fn from(lanes: [T; N]) -> Self {
        Self::new(lanes)
    }
}

impl<T: Lanes<N>, const N: usize> From<Vector<T, N>> for [T; N] {
    fn from(vector: Vector<T, N>) -> Self {
        *vector
    }
}

impl<T: Lanes<N> + Default, const N: usize> Default for Vector<T, N> {
    fn default() -> Self {
        Self::splat(T::default())
    }
}

impl<T: Lanes<N> + PartialEq, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Lanes<N> + Eq, const N: usize> Eq for Vector<T, N> {}

impl<T: Lanes<N> + fmt::Debug, const N: usize> fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Lanes<N> + $operator<Output = T>, const N: usize> $operator for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(array::from_fn(|lane| self[lane].$method(other[lane])))
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);
