//! Checks that a platform has an extension, and finds its functions.
//!
//! The keys are numbers here, as the headers at hand may be too old to name them.

extern crate std;

use core::ffi::{CStr, c_char, c_void};
use core::ptr;

use self::std::string::String;
use self::std::vec;
use self::std::vec::Vec;
use super::{
    CL_MAKE_VERSION, Function, LoadError, OpenclVersion, Status, clGetDeviceIDs, clGetDeviceInfo,
    clGetExtensionFunctionAddress, clGetPlatformInfo, library, missing,
};

const PLATFORM_VERSION: u32 = 0x0901;
const ALL_DEVICES: u64 = 0xFFFF_FFFF;
const DEVICE_NOT_FOUND: i32 = -1;
const OUT_OF_HOST_MEMORY: i32 = -6;
const INVALID_PLATFORM: i32 = -32;
/// The size of a `cl_name_version`: four bytes of version, then the name.
const NAME_VERSION_SIZE: usize = 68;
const MAX_ANSWER_BYTES: usize = 16 << 20;

type Handle = *mut c_void;

#[derive(Clone, Copy)]
enum LookUp {
    /// Of OpenCL 1.2. A loader crashes if the driver lacks it.
    ForPlatform,
    /// It may return another platform's function.
    Global,
}

/// How to query platforms or devices for their extensions.
struct Lister {
    function: Function,
    get_info: unsafe fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32,
    names: u32,
    names_with_versions: u32,
}

const PLATFORM: Lister = Lister {
    function: Function::clGetPlatformInfo,
    get_info: clGetPlatformInfo,
    names: 0x0904,
    names_with_versions: 0x0907,
};

const DEVICE: Lister = Lister {
    function: Function::clGetDeviceInfo,
    get_info: clGetDeviceInfo,
    names: 0x1030,
    names_with_versions: 0x1060,
};

/// What a platform must have for a table of functions to be right.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Extension {
    name: &'static str,
    is_listed: bool,
    oldest: u32,
    newest: Option<u32>,
}

// A crate generated from few or old headers may not use every setter.
#[allow(dead_code)]
impl Extension {
    /// Any version of this extension.
    pub const fn new(name: &'static str) -> Self {
        Self { name, is_listed: true, oldest: 0, newest: None }
    }

    /// The extension is the ICD loader's, so no platform lists it.
    pub const fn unlisted(self) -> Self {
        Self { is_listed: false, ..self }
    }

    /// Versions before this one have other signatures.
    pub const fn oldest(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { oldest: CL_MAKE_VERSION(major, minor, patch), ..self }
    }

    /// Versions after this one may have other signatures.
    pub const fn newest(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { newest: Some(CL_MAKE_VERSION(major, minor, patch)), ..self }
    }

    /// Checks the platform, then lets `fill` look up the functions.
    ///
    /// # Safety
    ///
    /// `platform` is null or live.
    pub unsafe fn load<T>(
        self,
        platform: Handle,
        fill: impl FnOnce(&mut dyn FnMut(&CStr) -> *mut c_void) -> T,
    ) -> Result<T, LoadError> {
        // SAFETY: the platform is null or live, and `check` refuses null.
        let look_ups = unsafe { self.check(platform) }?;
        let mut has_any = false;
        let table = fill(&mut |name| {
            // SAFETY: the platform has answered, so it is live, and it has these look-ups.
            let address = unsafe { find(platform, look_ups, name) };
            has_any |= !address.is_null();
            address
        });
        if has_any { Ok(table) } else { Err(LoadError::EmptyExtension { extension: self.name }) }
    }

    /// Returns the look-ups to try, in order. An address alone proves nothing: loaders have one for
    /// functions that the driver lacks.
    ///
    /// # Safety
    ///
    /// `platform` is null or live.
    unsafe fn check(self, platform: Handle) -> Result<&'static [LookUp], LoadError> {
        // Loaders take null for "the default platform", which would hide the mistake.
        if platform.is_null() {
            return Err(failure(PLATFORM.function, INVALID_PLATFORM));
        }
        // SAFETY: the platform is live.
        let version = unsafe { PLATFORM.text(platform, PLATFORM_VERSION) }?;
        let is_1_2 = OpenclVersion::from_driver_text(&version) >= Some(OpenclVersion::new(1, 2));
        if !self.is_listed {
            // ocl-icd serves its own functions only without a platform.
            return Ok(if is_1_2 {
                &[LookUp::ForPlatform, LookUp::Global]
            } else {
                &[LookUp::Global]
            });
        }
        // SAFETY: the platform is live.
        let own = unsafe { PLATFORM.listing(platform, self.name) }?;
        let mut listings = Vec::new();
        // SAFETY: the platform is live.
        for device in unsafe { devices(platform) }? {
            // SAFETY: a live platform's devices are live.
            listings.extend(unsafe { DEVICE.listing(device, self.name) }?);
        }
        if own.is_none() && listings.is_empty() {
            return Err(LoadError::MissingExtension { extension: self.name });
        }
        let Self { name: extension, oldest, newest, .. } = self;
        // The devices implement the functions, and PoCL's platform reports an older version than they do.
        let mut versions: Vec<u32> = listings.into_iter().flatten().collect();
        if versions.is_empty() {
            versions.extend(own.flatten());
        }
        let suitable = oldest..=newest.unwrap_or(u32::MAX);
        let found = versions.iter().copied().find(|version| !suitable.contains(version));
        if found.is_some() || versions.is_empty() && newest.is_some() {
            return Err(LoadError::OtherVersion { extension, found, oldest, newest });
        }
        // Clover reports OpenCL 1.1, but has had the newer look-up for longer than it has reported versions.
        let is_clover = version.contains(" Mesa ") && !versions.is_empty();
        Ok(match (is_1_2, is_clover) {
            (true, _) => &[LookUp::ForPlatform],
            (false, true) => &[LookUp::Global, LookUp::ForPlatform],
            (false, false) => &[LookUp::Global],
        })
    }
}

impl Lister {
    /// `None` if the object does not list the extension, and `Some(None)` if it reports no version.
    ///
    /// # Safety
    ///
    /// `object` is live, and of this kind.
    unsafe fn listing(&self, object: Handle, name: &str) -> Result<Option<Option<u32>>, LoadError> {
        // SAFETY: the object is live and of this kind, and the key's answer is text.
        if !unsafe { self.text(object, self.names) }?.split_whitespace().any(|own| own == name) {
            return Ok(None);
        }
        // SAFETY: the object is live and of this kind, and names with versions hold no pointer.
        // A driver before OpenCL 3.0 may refuse the key.
        let entries = unsafe { self.bytes(object, self.names_with_versions) }.unwrap_or_default();
        let version = |entry: &[u8]| {
            let (version, own) = entry.split_first_chunk()?;
            let is_it = own.split(|byte| *byte == 0).next() == Some(name.as_bytes());
            Some(u32::from_ne_bytes(*version)).filter(|version| is_it && *version != 0)
        };
        Ok(Some(entries.chunks_exact(NAME_VERSION_SIZE).find_map(version)))
    }

    /// # Safety
    ///
    /// `object` is live and of this kind, and the key's answer is text.
    unsafe fn text(&self, object: Handle, key: u32) -> Result<String, LoadError> {
        // SAFETY: the object is live and of this kind, and text holds no pointer.
        Ok(String::from_utf8_lossy(&unsafe { self.bytes(object, key) }?).replace('\0', " "))
    }

    /// # Safety
    ///
    /// `object` is live and of this kind, and the key's answer holds no pointer.
    unsafe fn bytes(&self, object: Handle, key: u32) -> Result<Vec<u8>, LoadError> {
        let mut size = 0;
        // SAFETY: the object is live, and only the size is wanted.
        let status = unsafe { (self.get_info)(object, key, 0, ptr::null_mut(), &mut size) };
        succeeded(
            self.function,
            if size > MAX_ANSWER_BYTES { OUT_OF_HOST_MEMORY } else { status },
        )?;
        // Drivers store a `cl_version` as an integer, so the buffer is aligned for one.
        let mut words = vec![0_u32; size / 4 + 1];
        let buffer = words.as_mut_ptr().cast();
        // SAFETY: the object is live, and the buffer has more than `size` bytes.
        succeeded(self.function, unsafe {
            (self.get_info)(object, key, size, buffer, ptr::null_mut())
        })?;
        Ok(words.iter().flat_map(|word| word.to_ne_bytes()).take(size).collect())
    }
}

/// # Safety
///
/// `platform` is live.
unsafe fn devices(platform: Handle) -> Result<Vec<Handle>, LoadError> {
    let (function, mut count) = (Function::clGetDeviceIDs, 0);
    // SAFETY: the platform is live, and only the count is wanted.
    match unsafe { clGetDeviceIDs(platform, ALL_DEVICES, 0, ptr::null_mut(), &mut count) } {
        DEVICE_NOT_FOUND => return Ok(Vec::new()),
        0 if count == 0 => return Ok(Vec::new()),
        0 if count as usize > MAX_ANSWER_BYTES / 8 => succeeded(function, OUT_OF_HOST_MEMORY)?,
        status => succeeded(function, status)?,
    }
    let mut devices: Vec<Handle> = vec![ptr::null_mut(); count as usize];
    let list = devices.as_mut_ptr();
    // SAFETY: the platform is live, and the list has `count` entries.
    succeeded(function, unsafe {
        clGetDeviceIDs(platform, ALL_DEVICES, count, list, ptr::null_mut())
    })?;
    devices.retain(|device| !device.is_null());
    Ok(devices)
}

/// # Safety
///
/// `platform` is live, and has these look-ups.
unsafe fn find(platform: Handle, look_ups: &[LookUp], name: &CStr) -> *mut c_void {
    type ForPlatform = unsafe extern "system" fn(Handle, *const c_char) -> *mut c_void;
    let for_platform =
        library::symbol(missing::c_name("clGetExtensionFunctionAddressForPlatform\0"));
    // SAFETY: this is that function's prototype, and null is `None`.
    let for_platform =
        unsafe { core::mem::transmute::<*mut c_void, Option<ForPlatform>>(for_platform) };
    for look_up in look_ups {
        let address = match (look_up, for_platform) {
            // SAFETY: the platform is live and has the function, and the name is a C string.
            (LookUp::ForPlatform, Some(function)) => unsafe { function(platform, name.as_ptr()) },
            // SAFETY: the name is a C string.
            _ => unsafe { clGetExtensionFunctionAddress(name.as_ptr()) },
        };
        if !address.is_null() {
            return address;
        }
    }
    // The specification lets a library export an extension's functions, and some provide OpenGL's no other way.
    library::symbol(name)
}

fn succeeded(function: Function, status: i32) -> Result<(), LoadError> {
    if status == 0 { Ok(()) } else { Err(failure(function, status)) }
}

/// The reason why the function is missing if it is, else its status.
fn failure(function: Function, status: i32) -> LoadError {
    let failed = LoadError::Query { function: function.name(), status: Status::from_raw(status) };
    function.address().err().unwrap_or(failed)
}
