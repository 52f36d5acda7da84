//! Adds two vectors through the C API alone: in buffers, then in Intel's unified shared memory if the driver has it.

use std::error::Error;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_api::ext::cl_intel_unified_shared_memory as usm;
use cl_api::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCE: &std::ffi::CStr = c"kernel void add(global const int *x, global int *y) {
    y[get_global_id(0)] += x[get_global_id(0)];
}";
const COUNT: usize = 1024;
const BYTES: usize = COUNT * size_of::<cl_int>();

fn check(status: cl_int) -> Result<()> {
    if status == CL_SUCCESS {
        Ok(())
    } else {
        Err(format!("a call failed with status {status}").into())
    }
}

fn create<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T> {
    let mut status = CL_SUCCESS;
    let object = call(&mut status);
    check(status).map(|()| object)
}

fn inputs() -> [[cl_int; COUNT]; 2] {
    [1, 2].map(|factor| std::array::from_fn(|index| factor * index as cl_int))
}

fn verify(sums: &[cl_int], memory: &str) -> Result<()> {
    match (0..).zip(sums).find(|&(index, &sum)| sum != 3 * index) {
        Some((index, sum)) => return Err(format!("element {index} is {sum} in {memory}").into()),
        None => println!("verified {} sums in {memory}", sums.len()),
    }
    Ok(())
}

struct Adder {
    context: cl_context,
    queue: cl_command_queue,
    program: cl_program,
    kernel: cl_kernel,
}

impl Adder {
    fn new(platform: cl_platform_id) -> Result<Self> {
        let (mut device, none) = (null_mut(), null_mut());
        // SAFETY: each handle comes from the call before it, and each list has the stated length.
        unsafe {
            check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()))?;
            let context = create(|status| clCreateContext(null(), 1, &device, None, none, status))?;
            let queue = create(|status| clCreateCommandQueue(context, device, 0, status))?;
            let program = create(|status| {
                clCreateProgramWithSource(context, 1, &mut SOURCE.as_ptr(), null(), status)
            })?;
            check(clBuildProgram(program, 0, null(), c"".as_ptr(), None, none))?;
            let kernel = create(|status| clCreateKernel(program, c"add".as_ptr(), status))?;
            Ok(Self { context, queue, program, kernel })
        }
    }

    /// # Safety
    ///
    /// Both arguments are set to `COUNT` integers.
    unsafe fn run(&self) -> Result<()> {
        let Self { queue, kernel, .. } = *self;
        // SAFETY: the objects are live, and each work-item touches one element of each argument.
        unsafe {
            check(clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &COUNT,
                null(),
                0,
                null(),
                null_mut(),
            ))?;
            check(clFinish(queue))
        }
    }

    fn in_buffers(&self) -> Result<()> {
        let (mut buffers, mut sums) = (Vec::new(), [0; COUNT]);
        // SAFETY: the objects are live, every array and buffer has `BYTES` bytes, and the read blocks.
        unsafe {
            for (index, mut input) in (0..).zip(inputs()) {
                let data = input.as_mut_ptr().cast();
                let buffer = create(|status| {
                    clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, BYTES, data, status)
                })?;
                check(clSetKernelArg(
                    self.kernel,
                    index,
                    size_of::<cl_mem>(),
                    (&raw const buffer).cast(),
                ))?;
                buffers.push(buffer);
            }
            self.run()?;
            let data = sums.as_mut_ptr().cast();
            check(clEnqueueReadBuffer(
                self.queue,
                buffers[1],
                CL_TRUE,
                0,
                BYTES,
                data,
                0,
                null(),
                null_mut(),
            ))?;
            buffers.into_iter().try_for_each(|buffer| check(clReleaseMemObject(buffer)))?;
        }
        verify(&sums, "buffers")
    }

    fn in_shared_memory(&self, usm: &usm::Functions) -> Result<()> {
        let mut blocks: Vec<*mut c_void> = Vec::new();
        // SAFETY: the table is this platform's. The host may use a block of `BYTES` bytes while no kernel runs.
        let sums = unsafe {
            for (index, input) in (0..).zip(inputs()) {
                let block = create(|status| {
                    usm.clHostMemAllocINTEL(self.context, null(), BYTES, 0, status)
                })?;
                block.cast::<[cl_int; COUNT]>().write(input);
                check(usm.clSetKernelArgMemPointerINTEL(self.kernel, index, block))?;
                blocks.push(block);
            }
            self.run()?;
            let sums = blocks[1].cast::<[cl_int; COUNT]>().read();
            blocks
                .into_iter()
                .try_for_each(|block| check(usm.clMemFreeINTEL(self.context, block)))?;
            sums
        };
        verify(&sums, "unified shared memory")
    }
}

impl Drop for Adder {
    fn drop(&mut self) {
        // SAFETY: each object has one reference, which is given up only here.
        unsafe {
            clReleaseKernel(self.kernel);
            clReleaseProgram(self.program);
            clReleaseCommandQueue(self.queue);
            clReleaseContext(self.context);
        }
    }
}

fn main() -> Result<()> {
    library::load().map_err(|error| error.to_string())?;
    let mut platform = null_mut();
    // SAFETY: there is space for one platform.
    check(unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) })?;
    let adder = Adder::new(platform)?;
    adder.in_buffers()?;
    // SAFETY: the library has just listed the platform.
    match unsafe { usm::Functions::load(platform) } {
        Ok(usm) => adder.in_shared_memory(&usm)?,
        Err(error @ LoadError::MissingExtension { .. }) => println!("{error}"),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
