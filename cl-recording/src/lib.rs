//! The file format of a driver's recorded answers. A recorded device has the same accessors as a live one.
//!
//! ```
//! use cl_query::prelude::*;
//!
//! let recording: cl_recording::Recording = r#"{
//!     "format": "cl-recording", "version": 2,
//!     "platforms": [{ "answers": {}, "devices": [{ "answers": {
//!         "CL_DEVICE_NAME": { "text": "Acme GPU" },
//!         "CL_DEVICE_MAX_COMPUTE_UNITS": { "u32": 64 }
//!     } }] }]
//! }"#.parse()?;
//! let device = recording.devices().next().expect("it has one");
//! assert_eq!(device.max_compute_units()?, 64);
//! assert!(device.warp_size_nv().unwrap_err().is_unsupported());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Record the devices of any binding | [`Recorder`], or the command `cl-info record` |
//! | Put one together from answers | [`Recording::from_answers`], [`Answers`] |
//! | Read and write a file | [`Recording::load`], and [`Recording`]'s `Display` |
//! | Query what was recorded | [`RecordedPlatform`], [`RecordedDevice`] |
//! | Change an answer | [`Recording::set_device_answer`], [`Recorded`] |
//! | Replay it as an OpenCL driver | the crate `cl-mock` |

mod answers;
mod error;
mod file;
mod recorded;
mod recorder;
mod recording;

pub use crate::answers::Answers;
pub use crate::error::Error;
pub use crate::file::{MAX_FILE_BYTES, read_text};
pub use crate::recorded::{Fault, Handle, Recorded, Reply};
pub use crate::recorder::Recorder;
pub use crate::recording::{
    ListingFailure, PlatformAnswers, RecordedDevice, RecordedPlatform, Recording,
};
