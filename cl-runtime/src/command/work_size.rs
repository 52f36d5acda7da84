//! The sizes of a launch.

use std::ptr;

use super::region::padded;

/// The global size of a launch, with its optional local size and global offset.
///
/// A number or an array converts into it: `1024`, `[640, 480]` or `WorkSize::new([640, 480]).local([16, 16])`.
///
/// # Examples
///
/// ```
#[doc = setup!(program)]
/// use cl_runtime::command::WorkSize;
///
/// let add = program.typed_kernel::<(Buffer<i32>, i32)>("add")?;
/// let x = Buffer::zeroed(&context, MemFlags::READ_WRITE, 6)?;
/// let size = WorkSize::new([4]).local([2]).offset([1]);
/// // SAFETY: the global IDs run from 1 to 4, and each work-item touches its own element.
/// unsafe { queue.launch(&add, (&x, 7), size) }?;
/// assert_eq!(queue.read_all(&x)?, [0, 7, 7, 7, 7, 0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "NDRange")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkSize<const N: usize> {
    pub(crate) global: [usize; N],
    pub(crate) local: Option<[usize; N]>,
    pub(crate) offset: Option<[usize; N]>,
}

/// A work size with any number of dimensions, for the code that is not generic.
#[derive(Clone, Copy)]
pub(crate) struct AnyWorkSize {
    pub size: WorkSize<3>,
    pub dimensions: usize,
}

impl<const N: usize> WorkSize<N> {
    /// Creates a work size with this many work-items in each of one to three dimensions.
    ///
    /// Without a [`local`](Self::local) size, the work-groups have the size that the kernel requires, or else one that
    /// the driver chooses.
    pub fn new(global: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "OpenCL has one to three dimensions") };
        Self { global, local: None, offset: None }
    }

    /// Sets the size of a work-group.
    #[must_use]
    pub fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    /// Sets the first global ID.
    #[must_use]
    pub fn offset(self, offset: [usize; N]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Whether it has work-items, whose number and whose IDs do not overflow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fits(self, most: usize) -> bool {
        let offset = self.offset.unwrap_or([0; N]);
        let fits = |axis: usize| {
            self.global[axis] > 0
                && self.global[axis].checked_add(offset[axis]).is_some_and(|end| end <= most)
        };
        (0..N).all(fits) && self.global.into_iter().try_fold(1, usize::checked_mul).is_some()
    }

    /// Calls `call` with the offset, the global size and the local size, as OpenCL takes them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn with_pointers<R>(self, call: impl FnOnce([*const usize; 3]) -> R) -> R {
        // With only these in memory, the compiler sees which are absent.
        let offset = self.offset.unwrap_or([0; N]);
        let global = self.global;
        let local = self.local.unwrap_or([0; N]);
        let optional = |is_given: bool, sizes: &[usize; N]| {
            if is_given { sizes.as_ptr() } else { ptr::null() }
        };
        call([
            optional(self.offset.is_some(), &offset),
            global.as_ptr(),
            optional(self.local.is_some(), &local),
        ])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn any(self) -> AnyWorkSize {
        let size = WorkSize {
            global: padded(self.global, 1),
            local: self.local.map(|local| padded(local, 1)),
            offset: self.offset.map(|offset| padded(offset, 0)),
        };
        AnyWorkSize { size, dimensions: N }
    }
}

impl From<usize> for WorkSize<1> {
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for WorkSize<N> {
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}
