//! Which OpenCL versions stand behind an object.

use crate::{
    Buffer, Context, Device, Error, Event, Image, Kernel, Mem, OpenclVersion, Pipe, PlatformId,
    Program, Queue, Result, Sampler,
};

#[inline]
pub(crate) fn parse_version(text: String) -> Result<OpenclVersion> {
    OpenclVersion::from_driver_text(&text).ok_or(Error::InvalidVersion { text })
}

/// An object that has a platform and devices.
pub trait ClVersions {
    /// The version of each of the object's devices.
    fn device_versions(&self) -> Result<Vec<OpenclVersion>>;

    /// The version of the object's platform.
    fn platform_version(&self) -> Result<OpenclVersion>;

    /// Fails unless every device has at least `[major, minor]`.
    fn verify_device_versions(&self, needed: [u16; 2]) -> Result<()> {
        self.device_versions()?
            .into_iter()
            .try_for_each(|found| verify("a device", needed.into(), found))
    }

    /// Fails unless the platform has at least `[major, minor]`.
    fn verify_platform_version(&self, needed: [u16; 2]) -> Result<()> {
        verify("the platform", needed.into(), self.platform_version()?)
    }
}

#[inline]
fn verify(subject: &'static str, needed: OpenclVersion, found: OpenclVersion) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooOld { subject, needed, found }) }
}

macro_rules! versions {
    ($($(<$element:ident>)? $name:ident: |$this:ident| $version:expr, $devices:expr;)*) => {$(
        impl$(<$element>)? ClVersions for $name$(<$element>)? {
            #[inline]
            fn device_versions(&self) -> Result<Vec<OpenclVersion>> {
                let $this = self;
                $devices.iter().map(Device::version).collect()
            }

            #[inline]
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
    Context: |context| context.facts()?.version.clone(), context.facts()?.devices;
    Queue: |queue| queue.device()?.platform_version(), [queue.device()?];
    Program: |program| program.held_context()?.platform_version(), program.devices()?;
    Kernel: |kernel| kernel.held_context()?.platform_version(), kernel.program()?.devices()?;
    Event: |event| event.held_context()?.platform_version(), event.held_context()?.facts()?.devices;
    Sampler: |sampler| sampler.held_context()?.platform_version(), sampler.held_context()?.facts()?.devices;
    Mem: |mem| mem.held_context()?.platform_version(), mem.held_context()?.facts()?.devices;
    <T> Buffer: |buffer| buffer.held_context()?.platform_version(), buffer.held_context()?.facts()?.devices;
    Image: |image| image.held_context()?.platform_version(), image.held_context()?.facts()?.devices;
    Pipe: |pipe| pipe.held_context()?.platform_version(), pipe.held_context()?.facts()?.devices;
}
