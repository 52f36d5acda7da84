//! Every OpenCL info key, value enum, flag set and status code, generated from the Khronos headers.
//!
//! The crate is `no_std`, has no `unsafe` and links nothing. Conversion from a raw value is total and
//! lossless, so a driver that is newer than the headers cannot make it fail:
//!
//! ```
//! use cl_enums::{DeviceInfo, DeviceType, Status, cl_device_info};
//!
//! assert_eq!(DeviceInfo::from(0x1002), DeviceInfo::MaxComputeUnits);
//! assert_eq!(cl_device_info::from(DeviceInfo::Name), 0x102B);
//! assert_eq!(DeviceInfo::from(0x4F00).raw(), 0x4F00);
//! assert_eq!(DeviceInfo::GlobalMemSize.c_type(), Some("cl_ulong"));
//! assert_eq!(Status::from(-30).to_string(), "CL_INVALID_VALUE");
//! assert_eq!(DeviceType::from(0x104).to_string(), "CL_DEVICE_TYPE_GPU | 0x100");
//! ```
//!
//! Write `.raw()` where you would write `as u32`: an enum that can hold an unknown value cannot be cast.
//!
//! | For | See |
//! |---|---|
//! | The keys of a `clGet*Info` function | [`PlatformInfo`], [`DeviceInfo`], and the other enums that end in `Info` |
//! | Values, such as a channel order | [`ChannelOrder`], [`CommandType`], and the other enums |
//! | Bit-fields | [`MemFlags`], [`DeviceType`], and the other structs; all implement [`Flags`] |
//! | Error codes | [`Status`] |
//! | Names, versions and extensions, in generic code | [`Enumeration`], [`Name`], [`OpenclVersion`] |
//! | Typedefs and plain constants under their C names | [`types`], [`constants`]; the root exports both |
//!
//! Search for a C name, such as `CL_DEVICE_NAME`, to find its Rust name.
//!
//! # Examples
//!
//! Every enum and flag set parses what it prints. Other text is a [`ParseError`]:
//!
//! ```
//! use cl_enums::{ChannelOrder, MemFlags};
//!
//! assert_eq!("CL_RGBA".parse(), Ok(ChannelOrder::Rgba));
//! assert!("RGBA".parse::<ChannelOrder>().is_err());
//!
//! let flags = MemFlags::READ_ONLY | MemFlags::COPY_HOST_PTR;
//! assert!(flags.contains(MemFlags::READ_ONLY));
//! assert_eq!(flags.to_string().parse(), Ok(flags));
//! ```
//!
//! A key knows the version and the extension that have it:
//!
//! ```
//! use cl_enums::{DeviceInfo, OpenclVersion};
//!
//! let driver = OpenclVersion::from_driver_text("OpenCL 1.2 CUDA");
//! assert!(DeviceInfo::SvmCapabilities.since() > driver);
//! assert_eq!(DeviceInfo::WarpSizeNv.extension(), Some("cl_nv_device_attribute_query"));
//! ```

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![forbid(unsafe_code)]

#[cfg(feature = "cl-sys")]
mod cl_sys_structs;
// Names that Khronos has removed stay, deprecated, and the tables still list them.
#[allow(deprecated)]
#[rustfmt::skip]
mod generated;
mod status;

pub use generated::*;
