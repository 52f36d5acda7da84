//! The core functions as free functions, and as values.

/// Declares the table `Functions`, the enum `Function`, and a free function for each prototype.
/// `free` and `linked` are the conditions for the free functions, and for linking the library.
///
/// Matching takes quadratic time in the lines of documentation, so text that all functions share belongs here.
macro_rules! core_functions {
    (#[free $free:tt] #[linked $linked:tt] extern "system" {$(
        $(#[doc = $doc:literal])*
        $(#[deprecated = $note:literal])?
        #[since($major:tt, $minor:tt)]
        #[missing($missing:ident $(, $errcode:ident)?)]
        pub fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    )*}) => {
        function_table! {
            /// The core functions of a library that you have opened yourself. The free functions of the same
            /// names link to the specification.
            pub struct Functions;

            extern "system" {$(
                $(#[deprecated = $note])?
                #[missing($missing $(, $errcode)?)]
                pub fn $name($($parameter: $type),*) $(-> $result)?;
            )*}
        }

        /// A core function, whose availability can be checked.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs, non_camel_case_types)]
        pub enum Function {
            $($name,)*
        }

        impl Function {
            /// Every core function.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// The C name.
            #[inline]
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$(stringify!($name)),*];
                NAMES[self as usize]
            }

            /// The OpenCL version that introduced the function.
            ///
            /// Check it before a call. An ICD loader has the function whatever the platform's version,
            /// and may crash on a platform that is older.
            #[inline]
            pub const fn since(self) -> OpenclVersion {
                const VERSIONS: &[[u16; 2]] = &[$([$major, $minor]),*];
                let [major, minor] = VERSIONS[self as usize];
                OpenclVersion::new(major, minor)
            }
        }

        impl core::fmt::Debug for Function {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        $(
            $(#[doc = $doc])*
            ///
            /// # Errors
            ///
            /// Besides the specified ones, the status is `CL_PLATFORM_NOT_FOUND_KHR` without a library, and
            /// `CL_INVALID_OPERATION` if the library lacks the function. A pointer that it returns is then null.
            ///
            /// # Safety
            ///
            /// The arguments must be as specified, and the platform must be of this function's version or later.
            $(#[deprecated = $note])?
            #[cfg $free]
            #[inline]
            pub unsafe fn $name($($parameter: $type),*) $(-> $result)? {
                type Pointer = unsafe extern "system" fn($($type),*) $(-> $result)?;
                // Apart, so that the usual call need not save its arguments across a lookup.
                #[cold]
                #[inline]
                unsafe fn first_call($($parameter: $type),*) $(-> $result)? {
                    // SAFETY: the library's function of this name has the headers' prototype, and the arguments
                    // are as OpenCL specifies. Among those, a pointer to a status is null or writable.
                    unsafe {
                        match library::look_up(Function::$name) {
                            Some(address) => core::mem::transmute::<library::Address, Pointer>(address)($($parameter),*),
                            None => missing::$missing(library::status() $(, $errcode)?),
                        }
                    }
                }
                // SAFETY: the library's function of this name has the headers' prototype, and this function
                // requires the arguments that OpenCL specifies for it.
                unsafe {
                    match library::found(Function::$name) {
                        Some(address) => core::mem::transmute::<library::Address, Pointer>(address)($($parameter),*),
                        None => first_call($($parameter),*),
                    }
                }
            }
        )*

        #[cfg $free]
        pub(super) const IS_LINKED: bool = cfg! $linked;

        #[cfg(all(all $free, not $linked))]
        pub(super) fn linked(_name: &[u8]) -> *mut c_void {
            core::ptr::null_mut()
        }

        /// The linked address of a function, or null.
        #[cfg $linked]
        pub(super) fn linked(name: &[u8]) -> *mut c_void {
            #[cfg_attr(target_os = "macos", link(name = "OpenCL", kind = "framework"))]
            #[cfg_attr(not(target_os = "macos"), link(name = "OpenCL"))]
            #[allow(dead_code)]
            unsafe extern "system" {
                $(fn $name($($parameter: $type),*) $(-> $result)?;)*
            }
            let addresses = [$(linked!($name, $major, $minor)),*];
            let index = Function::ALL.iter().position(|function| function.name().as_bytes() == name);
            index.map_or(core::ptr::null_mut(), |index| addresses[index])
        }
    };
}

/// Links only what every library has, so that none fails to link or to start: up to OpenCL 2.1, and for
/// Apple's up to 1.2. The rest is looked up at run time.
#[allow(unused_macros)]
macro_rules! linked {
    ($name:ident, 1, $minor:tt) => {
        $name as *mut c_void
    };
    ($name:ident, 2, 2) => {
        core::ptr::null_mut()
    };
    ($name:ident, 2, $minor:tt) => {{
        #[cfg(not(target_vendor = "apple"))]
        let address = $name as *mut c_void;
        #[cfg(target_vendor = "apple")]
        let address = core::ptr::null_mut();
        address
    }};
    ($name:ident, $major:tt, $minor:tt) => {
        core::ptr::null_mut()
    };
}
