//! Which OpenCL versions stand behind an object.

use cl_query::OpenclVersion;

use super::buffer::Buffer;
use super::context::Context;
use super::event::Event;
use super::image::Image;
use super::kernel::Kernel;
use super::memory::Mem;
use super::pipe::Pipe;
use super::platform::PlatformId;
use super::program::Program;
use super::queue::Queue;
use super::sampler::Sampler;
use crate::error::kinds::{Error, Result};
use crate::ffi::device::Device;

/// The OpenCL versions of the platform and the devices behind an object.
///
/// # Examples
///
/// ```
#[doc = setup!()]
/// context.verify_device_versions([1, 1])?;
/// assert!(matches!(queue.verify_platform_version([9, 0]), Err(Error::TooOld { .. })));
/// # Ok::<(), Error>(())
/// ```
pub trait ClVersions {
    /// Returns the version of each of the object's devices.
    fn device_versions(&self) -> Result<Vec<OpenclVersion>>;

    /// Returns the version of the object's platform.
    fn platform_version(&self) -> Result<OpenclVersion>;

    /// Checks that every device has at least the version `[major, minor]`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] if a device is older.
    fn verify_device_versions(&self, needed: [u16; 2]) -> Result<()> {
        self.device_versions()?
            .into_iter()
            .try_for_each(|found| verify("a device", needed.into(), found))
    }

    /// Checks that the platform has at least the version `[major, minor]`.
    ///
    /// # Errors
    ///
    /// It fails with [`Error::TooOld`] if the platform is older.
    fn verify_platform_version(&self, needed: [u16; 2]) -> Result<()> {
        verify("the platform", needed.into(), self.platform_version()?)
    }
}

fn verify(subject: &'static str, needed: OpenclVersion, found: OpenclVersion) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooOld { subject, needed, found }) }
}

macro_rules! versions {
    ($($(<$element:ident>)? $name:ident: |$this:ident| $version:expr, $devices:expr;)*) => {$(
        impl$(<$element>)? ClVersions for $name$(<$element>)? {
            fn device_versions(&self) -> Result<Vec<OpenclVersion>> {
                let $this = self;
                $devices.iter().map(Device::version).collect()
            }

            fn platform_version(&self) -> Result<OpenclVersion> {
                let $this = self;
                $version
            }
        }
    )*};
}

versions! {
    PlatformId: |platform| platform.version(), platform.devices()?;
    Device: |device| device.platform()?.version(), std::slice::from_ref(device);
    Context: |context| context.driver().version.clone(), context.held_devices()?;
    Queue: |queue| queue.device()?.platform_version(), [queue.device()?];
    Program: |program| program.handle.context.platform_version(), program.devices()?;
    Kernel: |kernel| kernel.handle.context.platform_version(), kernel.program()?.devices()?;
    Event: |event| event.held_context().platform_version(), event.held_context().held_devices()?;
    Sampler: |sampler| sampler.handle.context.platform_version(), sampler.handle.context.held_devices()?;
    Mem: |mem| mem.handle.context.platform_version(), mem.handle.context.held_devices()?;
    <T> Buffer: |buffer| buffer.as_ref().platform_version(), buffer.state().context.held_devices()?;
    Image: |image| image.as_ref().platform_version(), image.state().context.held_devices()?;
    Pipe: |pipe| pipe.as_ref().platform_version(), pipe.state().context.held_devices()?;
}
