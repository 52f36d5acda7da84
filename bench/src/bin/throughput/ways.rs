//! The same few operations in tuned C, in opencl3 and through us. All three use one queue and one program.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, null, null_mut};

use cl_runtime::command::WorkSize;
use cl_runtime::pool::Pool;
use cl_runtime::typed::TypedKernel;
use cl_runtime::{Buffer, Context, MemFlags, Queue};
use opencl3::command_queue::CommandQueue;
use opencl3::memory::ClMem;

/// Each kernel takes three buffers, a factor and a length.
pub(crate) type Kernel = TypedKernel<(Buffer<f32>, Buffer<f32>, Buffer<f32>, f32, u32)>;

pub(crate) const GROUP: usize = 64;

pub(crate) trait Way {
    type Buffer;

    /// A temporary.
    fn zeroed(&self, len: usize) -> Self::Buffer;

    /// A temporary whose zeros are not needed.
    fn scratch(&self, len: usize) -> Self::Buffer {
        self.zeroed(len)
    }

    /// Likewise, for a programmer who takes the trouble to say so.
    ///
    /// # Safety
    ///
    /// No element is read before it has been written.
    unsafe fn uninitialized(&self, len: usize) -> Self::Buffer {
        self.scratch(len)
    }

    fn finish(&self);

    fn upload(&self, data: &[f32]) -> Self::Buffer;

    fn read_all(&self, buffer: &Self::Buffer, len: usize) -> Vec<f32>;

    fn fill(&self, buffer: &Self::Buffer, len: usize);

    /// # Safety
    ///
    /// With these arguments and this many groups, the kernel stays inside the buffers.
    unsafe fn launch(
        &self,
        kernel: &Kernel,
        buffers: [&Self::Buffer; 3],
        factor: f32,
        len: usize,
        groups: usize,
    );
}

pub(crate) struct Ours {
    pub context: Context,
    pub queue: Queue,
    pub pool: Pool,
}

impl Way for Ours {
    type Buffer = Buffer<f32>;

    fn zeroed(&self, len: usize) -> Buffer<f32> {
        self.pool.zeroed(len).unwrap()
    }

    unsafe fn uninitialized(&self, len: usize) -> Buffer<f32> {
        // SAFETY: no element is read before it has been written.
        unsafe { self.pool.uninitialized(len) }.unwrap()
    }

    fn finish(&self) {
        self.queue.finish().unwrap();
    }

    fn upload(&self, data: &[f32]) -> Buffer<f32> {
        Buffer::from_slice(&self.context, MemFlags::READ_WRITE, data).unwrap()
    }

    fn read_all(&self, buffer: &Buffer<f32>, _: usize) -> Vec<f32> {
        self.queue.read_all(buffer).unwrap()
    }

    fn fill(&self, buffer: &Buffer<f32>, _: usize) {
        self.queue.without_event().fill(buffer, .., 0.0).unwrap();
    }

    unsafe fn launch(
        &self,
        kernel: &Kernel,
        [x, y, z]: [&Buffer<f32>; 3],
        factor: f32,
        len: usize,
        groups: usize,
    ) {
        let size = WorkSize::new([groups * GROUP]).local([GROUP]);
        // SAFETY: the kernel stays inside the buffers.
        unsafe { self.queue.without_event().launch(kernel, (x, y, z, factor, len as u32), size) }
            .unwrap();
    }
}

/// As its examples do it: each temporary is a new buffer, and each command has an event.
pub(crate) struct Opencl3 {
    pub context: ManuallyDrop<opencl3::context::Context>,
    pub queue: CommandQueue,
}

impl Opencl3 {
    /// # Safety
    ///
    /// `host` is what `flags` requires, with `len` elements.
    unsafe fn create(&self, flags: u64, len: usize, host: *const f32) -> TheirBuffer {
        // SAFETY: the pointer suits the flags.
        RefCell::new(
            unsafe {
                opencl3::memory::Buffer::create(&self.context, flags, len, host.cast_mut().cast())
            }
            .unwrap(),
        )
    }
}

type TheirBuffer = RefCell<opencl3::memory::Buffer<f32>>;

impl Way for Opencl3 {
    type Buffer = TheirBuffer;

    fn zeroed(&self, len: usize) -> TheirBuffer {
        let buffer = self.scratch(len);
        self.fill(&buffer, len);
        buffer
    }

    fn scratch(&self, len: usize) -> TheirBuffer {
        // SAFETY: these flags take no pointer.
        unsafe { self.create(cl_sys::CL_MEM_READ_WRITE, len, null()) }
    }

    fn finish(&self) {
        self.queue.finish().unwrap();
    }

    fn upload(&self, data: &[f32]) -> TheirBuffer {
        // SAFETY: the driver copies the slice during the call.
        unsafe { self.create(cl_sys::CL_MEM_COPY_HOST_PTR, data.len(), data.as_ptr()) }
    }

    fn read_all(&self, buffer: &TheirBuffer, len: usize) -> Vec<f32> {
        let mut data = vec![0.0; len];
        // SAFETY: the call blocks until the vector is filled.
        unsafe { self.queue.enqueue_read_buffer(&buffer.borrow(), 1, 0, &mut data, &[]) }.unwrap();
        data
    }

    fn fill(&self, buffer: &TheirBuffer, len: usize) {
        // SAFETY: the call copies the pattern, and the driver checks the range.
        unsafe {
            self.queue.enqueue_fill_buffer(&mut buffer.borrow_mut(), &[0.0], 0, 4 * len, &[])
        }
        .unwrap();
    }

    unsafe fn launch(
        &self,
        kernel: &Kernel,
        [x, y, z]: [&TheirBuffer; 3],
        factor: f32,
        len: usize,
        groups: usize,
    ) {
        let kernel = ManuallyDrop::new(opencl3::kernel::Kernel::new(kernel.as_ptr()));
        // SAFETY: these are the kernel's arguments, and with them it stays inside the buffers.
        unsafe {
            kernel.set_arg(0, &x.borrow().get()).unwrap();
            kernel.set_arg(1, &y.borrow().get()).unwrap();
            kernel.set_arg(2, &z.borrow().get()).unwrap();
            kernel.set_arg(3, &factor).unwrap();
            kernel.set_arg(4, &(len as u32)).unwrap();
            self.queue
                .enqueue_nd_range_kernel(kernel.get(), 1, null(), &(groups * GROUP), &GROUP, &[])
                .unwrap();
        }
    }
}

/// It requests no event, keeps its temporaries, creates a buffer before it writes it, and reads into huge pages.
pub(crate) struct TunedC {
    pub context: cl_sys::cl_context,
    pub queue: cl_sys::cl_command_queue,
}

thread_local! {
    /// The temporaries that are not in use, with their lengths.
    static SPARE: RefCell<Vec<(usize, cl_sys::cl_mem)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct RawBuffer {
    raw: cl_sys::cl_mem,
    /// For a temporary.
    len: Option<usize>,
}

impl Drop for RawBuffer {
    fn drop(&mut self) {
        match self.len {
            Some(len) => SPARE.with_borrow_mut(|spare| spare.push((len, self.raw))),
            // SAFETY: this is the one reference.
            None => assert_eq!(unsafe { cl_sys::clReleaseMemObject(self.raw) }, 0),
        }
    }
}

impl TunedC {
    fn create(&self, len: usize) -> cl_sys::cl_mem {
        // SAFETY: the context is live, and these flags take no pointer.
        let raw = unsafe {
            cl_sys::clCreateBuffer(
                self.context,
                cl_sys::CL_MEM_READ_WRITE,
                4 * len,
                null_mut(),
                null_mut(),
            )
        };
        assert!(!raw.is_null());
        raw
    }
}

impl Way for TunedC {
    type Buffer = RawBuffer;

    fn zeroed(&self, len: usize) -> RawBuffer {
        let buffer = self.scratch(len);
        self.fill(&buffer, len);
        buffer
    }

    fn scratch(&self, len: usize) -> RawBuffer {
        let kept = SPARE.with_borrow_mut(|spare| {
            Some(spare.remove(spare.iter().rposition(|one| one.0 == len)?).1)
        });
        RawBuffer { raw: kept.unwrap_or_else(|| self.create(len)), len: Some(len) }
    }

    fn finish(&self) {
        // SAFETY: the queue is live.
        assert_eq!(unsafe { cl_sys::clFinish(self.queue) }, 0);
    }

    fn upload(&self, data: &[f32]) -> RawBuffer {
        let raw = self.create(data.len());
        // SAFETY: the sizes are the same, and the call blocks.
        let status = unsafe {
            cl_sys::clEnqueueWriteBuffer(
                self.queue,
                raw,
                1,
                0,
                size_of_val(data),
                data.as_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        assert_eq!(status, 0);
        RawBuffer { raw, len: None }
    }

    fn read_all(&self, buffer: &RawBuffer, len: usize) -> Vec<f32> {
        let mut data = Vec::<f32>::with_capacity(len);
        let start = data.as_mut_ptr().cast::<c_void>();
        #[cfg(target_os = "linux")]
        if len >= 1 << 20 {
            let page = start.map_addr(|address| address.next_multiple_of(1 << 16));
            // SAFETY: the pages are inside the vector's allocation, and this advice changes no byte.
            unsafe { libc::madvise(page, 4 * len - (2 << 16), libc::MADV_HUGEPAGE) };
        }
        // SAFETY: the call blocks until it has filled the vector's capacity.
        unsafe {
            assert_eq!(
                cl_sys::clEnqueueReadBuffer(
                    self.queue,
                    buffer.raw,
                    1,
                    0,
                    4 * len,
                    start,
                    0,
                    null(),
                    null_mut()
                ),
                0
            );
            data.set_len(len);
        }
        data
    }

    fn fill(&self, buffer: &RawBuffer, len: usize) {
        let zero = ptr::from_ref(&0.0_f32).cast();
        // SAFETY: the call copies the pattern, and the driver checks the range.
        let status = unsafe {
            cl_sys::clEnqueueFillBuffer(
                self.queue,
                buffer.raw,
                zero,
                4,
                0,
                4 * len,
                0,
                null(),
                null_mut(),
            )
        };
        assert_eq!(status, 0);
    }

    unsafe fn launch(
        &self,
        kernel: &Kernel,
        [x, y, z]: [&RawBuffer; 3],
        factor: f32,
        len: usize,
        groups: usize,
    ) {
        let (kernel, handle, len) = (kernel.as_ptr(), size_of::<cl_sys::cl_mem>(), len as u32);
        // SAFETY: these are the kernel's arguments, and with them it stays inside the buffers.
        let statuses = unsafe {
            [
                cl_sys::clSetKernelArg(kernel, 0, handle, (&raw const x.raw).cast()),
                cl_sys::clSetKernelArg(kernel, 1, handle, (&raw const y.raw).cast()),
                cl_sys::clSetKernelArg(kernel, 2, handle, (&raw const z.raw).cast()),
                cl_sys::clSetKernelArg(kernel, 3, 4, (&raw const factor).cast()),
                cl_sys::clSetKernelArg(kernel, 4, 4, (&raw const len).cast()),
                cl_sys::clEnqueueNDRangeKernel(
                    self.queue,
                    kernel,
                    1,
                    null(),
                    &(groups * GROUP),
                    &GROUP,
                    0,
                    null(),
                    null_mut(),
                ),
            ]
        };
        assert_eq!(statuses, [0; 6]);
    }
}
