//! What is kept for each platform: its lock, and its extensions' functions.

#[cfg(feature = "extensions")]
use std::sync::OnceLock;
use std::sync::{Mutex, PoisonError};

use super::lock::Lock;
use super::owned::RawHandle;

/// An extension that the platform lacks, with the reason.
#[cfg(feature = "extensions")]
#[derive(Clone)]
pub(crate) struct MissingExtension(pub &'static str, pub String);

macro_rules! tables {
    ($($(#[$condition:meta])? $method:ident: $extension:ident $(or $other:ident)?,)*) => {
        pub(crate) struct Tables {
            platform: RawHandle,
            mutex: Mutex<()>,
            $(
                #[cfg(feature = "extensions")]
                $(#[$condition])?
                $method: OnceLock<Result<cl_api::ext::$extension::Functions, MissingExtension>>,
            )*
        }

        impl Tables {
            fn new(platform: RawHandle) -> Self {
                Self {
                    platform,
                    mutex: Mutex::new(()),
                    $(#[cfg(feature = "extensions")] $(#[$condition])? $method: OnceLock::new(),)*
                }
            }

            $(
                #[cfg(feature = "extensions")]
                $(#[$condition])?
                pub(crate) fn $method(&self) -> Result<&cl_api::ext::$extension::Functions, MissingExtension> {
                    // SAFETY: `for_platform` requires a live platform, and platforms live as long as the process.
                    let load = || unsafe { cl_api::ext::$extension::Functions::load(self.platform.0) }
                        $(.or_else(|cause| {
                            let other = cl_api::codegen::Extension::new(stringify!($other));
                            // SAFETY: the platform is live, and the other extension has the same functions.
                            unsafe { other.load(self.platform.0, |find| cl_api::ext::$extension::Functions::load_with(find)) }.or(Err(cause))
                        }))?
                        .map_err(|cause| MissingExtension(stringify!($extension), cause.to_string()));
                    self.$method.get_or_init(load).as_ref().map_err(Clone::clone)
                }
            )*
        }
    };
}

tables! {
    #[cfg(feature = "beta")]
    command_buffer_khr: cl_khr_command_buffer,
    create_command_queue_khr: cl_khr_create_command_queue,
    external_memory_khr: cl_khr_external_memory,
    gl_sharing_khr: cl_khr_gl_sharing,
    il_program_khr: cl_khr_il_program,
    semaphore_khr: cl_khr_semaphore,
    subgroups_khr: cl_khr_subgroups or cl_intel_subgroups,
    suggested_local_work_size_khr: cl_khr_suggested_local_work_size,
    unified_shared_memory_intel: cl_intel_unified_shared_memory,
}

impl Tables {
    /// Platforms live as long as the process, and so do their tables.
    ///
    /// # Safety
    ///
    /// `platform` is a platform of the library that this crate loads.
    pub(crate) unsafe fn for_platform(platform: RawHandle) -> &'static Self {
        static ALL: Mutex<Vec<&Tables>> = Mutex::new(Vec::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|tables| tables.platform == platform).copied().unwrap_or_else(|| {
            let tables: &Self = Box::leak(Box::new(Self::new(platform)));
            all.push(tables);
            tables
        })
    }

    /// A driver's contexts share its state, so they all have one lock.
    pub(crate) fn lock(&'static self) -> Lock {
        Lock::new(&self.mutex)
    }
}
