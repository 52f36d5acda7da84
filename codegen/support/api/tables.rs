//! A table of function pointers, declared from prototypes.

/// Declares the struct `Functions`. `missing` names what a method does when its function was not found.
macro_rules! function_table {
    (
        $(#[doc = $table_doc:literal])*
        pub struct Functions;

        $(extern $abi:tt {$(
            $(#[doc = $doc:literal])*
            $(#[cfg($cfg:meta)])?
            $(#[deprecated = $note:literal])?
            #[missing($missing:ident $(, $errcode:ident)?)]
            pub fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
        )*})*
    ) => {
        $(#[doc = $table_doc])*
        ///
        /// Each function has a field, which is `None` if it was not found, and a method. The method of a
        /// missing function reports `CL_INVALID_OPERATION`. The safety contract of each method is the C
        /// function's.
        #[derive(Clone, Copy)]
        #[non_exhaustive]
        #[allow(missing_docs, non_snake_case, clippy::type_complexity)]
        pub struct Functions {$($(
            $(#[cfg($cfg)])?
            pub $name: Option<unsafe extern $abi fn($($type),*) $(-> $result)?>,
        )*)*}

        #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]
        impl Functions {
            /// Calls `find` for the address of each function. It returns null for one that is missing.
            ///
            /// # Safety
            ///
            /// Each address is that of the named function, with the signature that it has here. It stays
            /// valid for as long as the table is used.
            #[allow(clippy::missing_transmute_annotations)]
            pub unsafe fn load_with(mut find: impl FnMut(&core::ffi::CStr) -> *mut c_void) -> Self {
                let mut find = |name| find(missing::c_name(name));
                Self {$($(
                    $(#[cfg($cfg)])?
                    // SAFETY: null is `None`, and the caller vouches for any other address.
                    $name: unsafe { core::mem::transmute(find(concat!(stringify!($name), "\0"))) },
                )*)*}
            }

            $($(
                $(#[doc = $doc])*
                $(#[cfg($cfg)])?
                $(#[deprecated = $note])?
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) $(-> $result)? {
                    // SAFETY: the field has the function's prototype, and this method requires the arguments
                    // that OpenCL specifies for it. Among those, a pointer to a status is null or writable.
                    unsafe {
                        match self.$name {
                            Some(function) => function($($parameter),*),
                            None => missing::$missing(missing::INVALID_OPERATION $(, $errcode)?),
                        }
                    }
                }
            )*)*
        }

        impl core::fmt::Debug for Functions {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct("Functions").finish_non_exhaustive()
            }
        }
    };
}

/// Lets an extension's `Functions` be loaded for a platform.
#[allow(unused_macros)]
macro_rules! load_for_platform {
    ($extension:expr $(,)?) => {
        impl Functions {
            /// Loads the extension's functions for the objects of one platform.
            ///
            /// # Errors
            ///
            /// Neither the platform nor any of its devices has the extension, or they have a provisional
            /// version of it whose functions may have other signatures.
            ///
            /// # Safety
            ///
            /// `platform` is null or a platform of the library that the core functions call.
            #[inline]
            pub unsafe fn load(platform: cl_platform_id) -> Result<Self, LoadError> {
                // SAFETY: the platform is the caller's. `load` checks that the signatures are these.
                unsafe { $extension.load(platform, |find| Self::load_with(find)) }
            }
        }
    };
}
