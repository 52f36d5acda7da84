//! A binding's own handle types as results.

use std::ffi::c_void;

use cl_query::prelude::*;
use cl_query::{Call, DecodeError, OwnedHandle, QueryError};

#[derive(Debug, PartialEq)]
struct Device(usize);

// SAFETY: the handle is never followed.
unsafe impl OwnedHandle for Device {
    const C_TYPE: &str = "cl_device_id";

    unsafe fn retain(raw: *mut c_void) -> Result<Self, DecodeError> {
        Ok(Self(raw.addr()))
    }

    fn as_raw(&self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.0)
    }
}

/// Answers every query with these words, and vouches for its handles or not.
struct Context(&'static [usize], bool);

// SAFETY: `reply` writes within the buffer, and `Device` follows no handle.
unsafe impl InfoSource<ContextInfo> for Context {
    fn get_info(&self, call: &mut Call<'_>) -> i32 {
        call.reply(&Vec::from_iter(self.0.iter().flat_map(|word| word.to_ne_bytes())))
    }

    fn live_handles(&self, key: u32) -> Option<&'static str> {
        ContextInfo::from(key).c_type().filter(|_| self.1)
    }
}

#[derive(Debug, PartialEq, ClInfo)]
#[cl(key = ContextInfo, accessors = OwnContext, no_display)]
enum Own {
    #[cl(id = Devices, name = own_devices)]
    Devices(Vec<Device>),
    #[cl(id = Properties, name = not_devices)]
    Properties(Vec<Device>),
}

impl std::fmt::Display for Own {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "my {}", self.to_value())
    }
}

#[test]
fn handles_are_wrapped_where_the_source_vouches_for_their_type() {
    assert_eq!(Context(&[8, 16], true).own_devices(), Ok(vec![Device(8), Device(16)]));
    assert_eq!(
        Own::query(&Context(&[8], true), ContextInfo::Devices).unwrap().to_string(),
        "my 0x8"
    );
    assert_eq!(ContextInfo::Devices.query::<Option<Device>>(&Context(&[0], true)), Ok(None));
    assert!(matches!(Context(&[0], true).own_devices(), Err(QueryError::Invalid { .. })));
}

#[test]
fn no_declaration_wraps_anything_else() {
    #[derive(Debug, FromInfo)]
    struct Shifted {
        _skip: usize,
        _device: Device,
    }
    assert!(matches!(Context(&[8], false).own_devices(), Err(QueryError::Refused { .. })));
    assert!(matches!(Context(&[8], true).not_devices(), Err(QueryError::Refused { .. })));
    assert!(matches!(
        ContextInfo::Devices.query::<Shifted>(&Context(&[8, 8], true)),
        Err(QueryError::Refused { .. })
    ));
}
