//! Which OpenCL versions stand behind an object.

use crate::{
    Buffer, Context, Device, Error, Event, Image, Kernel, Mem, OpenclVersion, Pipe, PlatformId,
    Program, Queue, Result, Sampler,
};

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

fn verify(subject: &'static str, needed: OpenclVersion, found: OpenclVersion) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(Error::TooOld { subject, needed, found }) }
}

macro_rules! versions {
    ($($(<$element:ident>)? $name:ident: |$this:ident| $platform:expr, $devices:expr;)*) => {$(
        impl$(<$element>)? ClVersions for $name$(<$element>)? {
            #[inline]
            fn device_versions(&self) -> Result<Vec<OpenclVersion>> {
                let $this = self;
                $devices.iter().map(Device::version).collect()
            }

            #[inline]
            fn platform_version(&self) -> Result<OpenclVersion> {
                let $this = self;
                $platform.version()
            }
        }
    )*};
}

versions! {
    PlatformId: |platform| platform, platform.devices()?;
    Device: |device| device.platform()?, std::slice::from_ref(device);
    Context: |context| context.platform()?, context.devices()?;
    Queue: |queue| queue.device()?.platform()?, [queue.device()?];
    Program: |program| program.context()?.platform()?, program.devices()?;
    Kernel: |kernel| kernel.context()?.platform()?, kernel.program()?.devices()?;
    Event: |event| event.context()?.platform()?, event.context()?.devices()?;
    Sampler: |sampler| sampler.context()?.platform()?, sampler.context()?.devices()?;
    Mem: |mem| mem.context()?.platform()?, mem.context()?.devices()?;
    <T> Buffer: |buffer| buffer.context()?.platform()?, buffer.context()?.devices()?;
    Image: |image| image.context()?.platform()?, image.context()?.devices()?;
    Pipe: |pipe| pipe.context()?.platform()?, pipe.context()?.devices()?;
}
