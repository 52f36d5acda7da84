//! Makes contexts.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::{fmt, ptr};

use crate::call::list_argument;
use crate::callbacks::{self, OnError};
use crate::context::Facts;
use crate::device::without_duplicates;
use crate::{Context, ContextProperty, Device, Result};

/// The devices and properties of a [`Context`].
///
/// ```
/// # use cl_runtime::{Context, Selector};
/// let device = Selector::new().first()?;
/// let context = Context::builder().device(&device).on_error(|text| eprintln!("{text:?}")).build()?;
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ContextBuilder {
    devices: Vec<Device>,
    properties: Vec<[isize; 2]>,
    on_error: Option<Arc<OnError>>,
}

impl ContextBuilder {
    /// Adds a device. All must be of one platform, and duplicates are ignored.
    #[inline]
    pub fn device(mut self, device: &Device) -> Self {
        self.devices.push(device.share());
        self
    }

    /// Calls `callback` on the [callback thread](crate::Event::on_status) with each error that the driver reports.
    pub fn on_error(self, callback: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_error: Some(Arc::new(callback)), ..self }
    }

    /// Sets a property, such as `GlContextKhr`. `Platform` is set from the devices.
    ///
    /// # Safety
    ///
    /// The value is valid for the property. An object of another API outlives the context.
    #[inline]
    pub unsafe fn property(mut self, key: ContextProperty, value: isize) -> Self {
        self.properties.retain(|[other, _]| *other != key.raw());
        self.properties.extend((key != ContextProperty::Platform).then_some([key.raw(), value]));
        self
    }

    /// Makes the context.
    ///
    /// # Errors
    ///
    /// There is no device, the devices are of several platforms, or the driver refuses a property.
    #[inline]
    pub fn build(&self) -> Result<Context> {
        let mut facts = Facts::of(without_duplicates(&self.devices))?;
        for device in &facts.devices {
            device.check_platform(facts.platform)?;
            facts.driver.before_use_of(device);
        }
        let raw_devices: Vec<_> = facts.devices.iter().map(Device::as_ptr).collect();
        let (count, list) = list_argument(&raw_devices)?;
        let platform = [ContextProperty::Platform.raw(), facts.platform.as_ptr() as isize];
        let properties = [&platform, self.properties.as_flattened(), &[0]].concat();
        let data = self.on_error.as_ref().map_or(Ok(ptr::null_mut()), callbacks::on_error)?;
        let notify = self.on_error.as_ref().map(|_| callbacks::report_error as _);
        facts.on_error = self.on_error.clone().map(AssertUnwindSafe);
        // SAFETY: the devices are live and of this platform, `property`'s caller vouches for the list, which
        // ends in zero, and `notify` takes `data`.
        unsafe {
            Context::created(
                create!(clCreateContext(properties.as_ptr(), count, list, notify, data))?,
                facts,
            )
        }
    }
}

impl fmt::Debug for ContextBuilder {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ContextBuilder");
        fields
            .field("devices", &self.devices)
            .field("properties", &self.properties)
            .finish_non_exhaustive()
    }
}
