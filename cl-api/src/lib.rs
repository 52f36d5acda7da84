//! The whole OpenCL C API, generated from the Khronos headers. Every item has its C name.
//!
//! ```
//! use cl_api::*;
//!
//! let mut platform = core::ptr::null_mut();
//! // SAFETY: there is space for one platform.
//! let status = unsafe { clGetPlatformIDs(1, &mut platform, core::ptr::null_mut()) };
//! if status != CL_SUCCESS {
//!     // This fails with the cause if the library or the function is missing.
//!     Function::clGetPlatformIDs.address()?;
//! }
//! # assert_eq!(status, CL_SUCCESS);
//! # Ok::<(), LoadError>(())
//! ```
//!
//! | You want | Use | Feature |
//! |---|---|---|
//! | A core function | The free function. The first call opens the library. | `std`, on by default |
//! | The same under `no_std` | [`Functions::load_with`] | |
//! | An extension's function | `ext::NAME::Functions::load(platform)` | `extensions` |
//! | A constant or a type | [`constants`], [`types`]; the root exports both | |
//! | Provisional extensions | | `beta` |
//! | To link the library | | `link` |
//!
//! A call never panics. Without a library it reports `CL_PLATFORM_NOT_FOUND_KHR`, and where the library
//! lacks the function `CL_INVALID_OPERATION`: as its result, or through `errcode_ret` with a null result.
//!
//! The typedefs and structs are the same types as those of `cl-enums`, `cl-query` and `cl-runtime`.
//!
//! # Safety
//!
//! Each function has the contract in the OpenCL specification. Also, call a function only on
//! a platform of its [version](Function::since) or later, and an extension's only on the platform that
//! its table was loaded for.
//!
//! # Examples
//!
//! An extension's functions are loaded for one platform. That is a [`LoadError`] if the platform lacks the extension:
//!
//! ```
//! use cl_api::ext::cl_intel_unified_shared_memory::Functions;
//! # let mut platform = core::ptr::null_mut();
//! # assert_eq!(unsafe { cl_api::clGetPlatformIDs(1, &mut platform, core::ptr::null_mut()) }, 0);
//!
//! // SAFETY: `clGetPlatformIDs` has returned the platform.
//! match unsafe { Functions::load(platform) } {
//!     Ok(usm) => assert!(usm.clMemFreeINTEL.is_some()),
//!     Err(error) => assert!(error.to_string().contains("cl_intel_unified_shared_memory")),
//! }
//! ```
//!
//! A table takes its addresses from any lookup. A call of a function that was not found reports an error:
//!
//! ```
//! use cl_api::{CL_INVALID_OPERATION, Functions};
//!
//! // SAFETY: this lookup returns no address, so no driver is called.
//! let functions = unsafe { Functions::load_with(|_name| core::ptr::null_mut()) };
//! assert!(functions.clFlush.is_none());
//! assert_eq!(unsafe { functions.clFlush(core::ptr::null_mut()) }, CL_INVALID_OPERATION);
//! ```

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Names that Khronos has removed stay, deprecated.
#[allow(deprecated)]
#[rustfmt::skip]
mod generated;

pub use generated::*;

/// What the output of `cl-codegen generate --extend` imports. It is stable: generated crates keep working
/// with later releases. Hand-written code has no need of it.
#[cfg(all(feature = "extensions", feature = "std"))]
pub mod codegen {
    pub use crate::generated::extension::Extension;

    /// What a call returns when its function was not found.
    pub mod missing {
        pub use crate::generated::missing::*;
    }
}
