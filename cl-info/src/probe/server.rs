//! The worker process, which makes the calls to the drivers.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use cl_recording::{Handle, Recorded};
use cl_runtime::{
    Context, Device, DeviceInfo, IcdlQueries, Image, ImageFormat, Loader, MemFlags, MemObjectType,
    PlatformId, PlatformInfo, Status,
};
use serde_json::{Value, json};

use super::protocol::{REPLY_MARK, Request};
use crate::Result;

/// How long a worker outlives a tool that was killed.
const ORPHAN_LIFETIME: Duration = Duration::from_secs(1);

pub(crate) fn serve() -> Result<()> {
    let (sender, requests) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let _ =
            io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line));
        drop(sender);
        // Nobody is left to end this process if a driver hangs in it, and `exit` would call that driver.
        std::thread::sleep(ORPHAN_LIFETIME);
        std::process::abort();
    })?;
    let mut objects = Objects::default();
    for line in requests {
        let Some(reply) = objects.reply(serde_json::from_str(&line)?)? else { break };
        // A driver may have left a line unfinished.
        io::stdout().write_all(format!("\n{REPLY_MARK}{reply}\n").as_bytes())?;
    }
    Ok(())
}

/// Nothing is listed before it is needed, so one driver's fault stays out of the calls to another.
#[derive(Default)]
struct Objects {
    platforms: Option<Vec<PlatformId>>,
    devices: HashMap<u16, Vec<Device>>,
}

impl Objects {
    fn reply(&mut self, request: Request) -> Result<Option<Value>> {
        let count = |length: usize| u16::try_from(length).unwrap_or(u16::MAX);
        Ok(Some(match request {
            Request::CountPlatforms => {
                let platforms = self.platforms().map_err(|error| error.to_string());
                json!(platforms.map(|platforms| count(platforms.len())))
            }
            Request::DescribeLoader => json!(describe_loader()),
            Request::CountDevices { platform } => {
                let devices = self.devices(platform)?.map(|devices| count(devices.len()));
                json!(
                    devices.map_err(|error| {
                        error.status().unwrap_or(Status::InvalidOperation).raw()
                    })
                )
            }
            Request::QueryPlatform { platform, key } => {
                let object = self.platform(platform)?;
                let meanings = |raw| self.meanings(platform, raw);
                json!(Recorded::query(&object, PlatformInfo::from(key), meanings))
            }
            Request::QueryDevice { platform, device, key } => {
                let object = self.device(platform, device)?;
                let meanings = |raw| self.meanings(platform, raw);
                json!(Recorded::query(&object, DeviceInfo::from(key), meanings))
            }
            Request::ListImageFormats { platform, device } => {
                let formats = image_formats(&self.device(platform, device)?);
                json!(formats.map_err(|error| error.to_string()))
            }
            Request::Exit => return Ok(None),
        }))
    }

    fn platforms(&mut self) -> cl_runtime::Result<&[PlatformId]> {
        let platforms = self.platforms.take().map_or_else(cl_runtime::platforms, Ok)?;
        Ok(self.platforms.insert(platforms))
    }

    fn platform(&mut self, index: u16) -> Result<PlatformId> {
        Ok(*self.platforms()?.get(usize::from(index)).ok_or("the platform has disappeared")?)
    }

    fn devices(&mut self, platform: u16) -> Result<cl_runtime::Result<&[Device]>> {
        let object = self.platform(platform)?;
        let devices = self.devices.remove(&platform).map_or_else(|| object.devices(), Ok);
        Ok(devices.map(|devices| &self.devices.entry(platform).or_insert(devices)[..]))
    }

    fn device(&mut self, platform: u16, index: u16) -> Result<Device> {
        let device = self.devices(platform)??.get(usize::from(index));
        Ok(device.ok_or("the device has disappeared")?.clone())
    }

    /// The objects with this handle, among all platforms and the devices of one.
    fn meanings(&self, platform: u16, raw: *mut c_void) -> Vec<Handle> {
        let platforms = (0..=u16::MAX).zip(self.platforms.iter().flatten());
        let platforms = platforms.map(|(index, own)| (Handle::Platform(index), own.as_ptr()));
        let devices = (0..=u16::MAX).zip(self.devices.get(&platform).into_iter().flatten());
        let devices = devices.map(|(index, own)| (Handle::Device(platform, index), own.as_ptr()));
        platforms.chain(devices).filter(|(_, own)| *own == raw).map(|(handle, _)| handle).collect()
    }
}

fn describe_loader() -> Option<String> {
    let loader = Loader::get().ok()??;
    Some(format!(
        "{} {} ({}), for {}",
        loader.name().ok()?,
        IcdlQueries::version(&loader).ok()?,
        loader.vendor().ok()?,
        loader.ocl_version().ok()?
    ))
}

/// Those that kernels can read in 2D.
fn image_formats(device: &Device) -> cl_runtime::Result<Vec<[u32; 2]>> {
    let context = Context::new([device])?;
    let formats = Image::supported_formats(&context, MemFlags::READ_ONLY, MemObjectType::Image2d)?;
    let raw = |format: &ImageFormat| [format.channel_order.raw(), format.channel_type.raw()];
    Ok(formats.iter().map(raw).collect())
}
