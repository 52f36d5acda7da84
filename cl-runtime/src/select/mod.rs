//! Telling devices apart, and choosing among them.

mod candidate;
mod identity;
mod names;
mod selector;
mod term;
mod text;
mod vendor;

pub use self::identity::{DeviceIdentity, Identify};
pub use self::selector::{Selection, Selector, devices};
pub use self::vendor::Vendor;
