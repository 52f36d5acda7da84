//! What a binding implements.

use core::ffi::c_void;
use core::marker::PhantomData;
use core::ptr;

use crate::{InfoGroup, Status, cl_int};

/// An object that answers the queries of the group `G`. It gets all of that group's accessors.
///
/// Where the C function takes more than the object, such as a device or an argument index, implement
/// this on a small struct that holds them all.
///
/// ```
/// use cl_query::prelude::*;
/// use cl_query::{Call, cl_device_id, cl_int};
/// # use core::ffi::c_void;
/// # #[allow(non_snake_case)]
/// # unsafe fn clGetDeviceInfo(_: cl_device_id, _: u32, _: usize, value: *mut c_void, size: *mut usize) -> cl_int {
/// #     unsafe { value.cast::<u32>().write_unaligned(64); size.write(4) };
/// #     0
/// # }
///
/// /// A binding's device, whose handle is live.
/// struct Device(cl_device_id);
///
/// // SAFETY: the call goes to the driver unchanged, with a live handle.
/// unsafe impl InfoSource<DeviceInfo> for Device {
///     fn get_info(&self, call: &mut Call<'_>) -> cl_int {
///         let (key, size) = (call.key(), call.size());
///         unsafe { clGetDeviceInfo(self.0, key, size, call.value(), call.size_ret()) }
///     }
/// }
/// # let device = Device(core::ptr::null_mut());
///
/// assert_eq!(device.max_compute_units(), Ok(64));
/// ```
///
/// # Safety
///
/// Some accessors act on what the driver says, so [`get_info`](Self::get_info) must behave as the
/// function of the group that [`InfoGroup::C_TYPE`] names does:
///
/// - It writes at most [`Call::size`] bytes to [`Call::value`], and keeps none of the call's pointers.
/// - The SPIR-V name queries of a device return pointers to C strings that live as long as the object.
/// - `CL_PROGRAM_BINARIES` writes no more than `CL_PROGRAM_BINARY_SIZES` has just reported. So no other
///   thread may build the program while it is being queried.
///
/// Passing the call on to a driver, with a live handle, meets all but the last sentence.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not answer `{G}` queries",
    note = "a binding implements `InfoSource<{G}>` for its handle type"
)]
pub unsafe trait InfoSource<G: InfoGroup> {
    /// Calls the group's `clGet*Info` function once, and returns its status.
    fn get_info(&self, call: &mut Call<'_>) -> cl_int;

    /// For a binding that loads OpenCL at run time: the group's function, if the library lacks it.
    /// It is called only after [`get_info`](Self::get_info) has failed, for a better error.
    fn missing_function(&self) -> Option<&'static str> {
        None
    }

    /// For a binding that returns [its own handles](crate::OwnedHandle): the C type of the key's answer,
    /// such as `cl_context` or `cl_device_id[]`. The key enums have it: `EventInfo::from(key).c_type()`.
    ///
    /// Returning a type promises that each handle in that answer is null, or a live object of that type
    /// for as long as `self` is borrowed. Drivers do not all keep an object's parents alive, so the
    /// binding must.
    fn live_handles(&self, _key: u32) -> Option<&'static str> {
        None
    }
}

/// An [`InfoSource`] made from a closure, for when a type of its own would be too much.
///
/// ```
/// use cl_query::prelude::*;
///
/// // SAFETY: `reply` writes within the buffer, and the answer holds no pointer.
/// let pipe = unsafe { cl_query::FnSource::<PipeInfo, _>::new(|call| call.reply(&8_u32.to_ne_bytes())) };
/// assert_eq!(pipe.packet_size(), Ok(8));
/// ```
pub struct FnSource<G, F>(F, PhantomData<fn(G)>);

impl<G: InfoGroup, F: Fn(&mut Call<'_>) -> cl_int> FnSource<G, F> {
    /// A source of the group `G` that calls `get_info`.
    ///
    /// # Safety
    ///
    /// For as long as the source lives, `get_info` keeps the contract of [`InfoSource`].
    pub const unsafe fn new(get_info: F) -> Self {
        Self(get_info, PhantomData)
    }
}

// SAFETY: the caller of `new` has made this promise.
unsafe impl<G: InfoGroup, F: Fn(&mut Call<'_>) -> cl_int> InfoSource<G> for FnSource<G, F> {
    #[inline]
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        (self.0)(call)
    }
}

/// The arguments of one `clGet*Info` call. Only this crate makes them, so they are always valid.
#[derive(Debug)]
pub struct Call<'a> {
    pub(crate) key: u32,
    pub(crate) input: &'a [usize],
    pub(crate) buffer: *mut [u8],
    pub(crate) size_ret: *mut usize,
}

impl Call<'_> {
    /// `param_name`.
    #[inline]
    pub fn key(&self) -> u32 {
        self.key
    }

    /// `param_value_size`.
    #[inline]
    pub fn size(&self) -> usize {
        self.buffer.len()
    }

    /// `param_value`: null when only the size is wanted.
    #[inline]
    pub fn value(&self) -> *mut c_void {
        self.buffer.cast()
    }

    /// `param_value_size_ret`.
    #[inline]
    pub fn size_ret(&self) -> *mut usize {
        self.size_ret
    }

    /// `input_value_size`, for sub-group queries.
    #[inline]
    pub fn input_size(&self) -> usize {
        size_of_val(self.input)
    }

    /// `input_value`, for sub-group queries: null when there is none.
    #[inline]
    pub fn input(&self) -> *const c_void {
        if self.input.is_empty() { ptr::null() } else { self.input.as_ptr().cast() }
    }

    /// Answers from memory as a driver would, and returns the call's status.
    pub fn reply(&mut self, answer: &[u8]) -> cl_int {
        if !self.buffer.is_null() {
            // SAFETY: a call borrows its buffer for as long as it lives.
            let buffer = unsafe { &mut *self.buffer };
            let Some(capacity) = buffer.get_mut(..answer.len()) else {
                return Status::InvalidValue.raw();
            };
            capacity.copy_from_slice(answer);
        }
        self.report_size(answer.len())
    }

    /// Reports a size without writing a value, and returns the call's status.
    pub fn report_size(&mut self, size: usize) -> cl_int {
        // SAFETY: a call borrows the size variable for as long as it lives.
        unsafe { self.size_ret.write(size) };
        Status::Success.raw()
    }
}
