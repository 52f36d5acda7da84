//! The functions of each extension, which are loaded once for each platform.

use std::sync::{Mutex, OnceLock, PoisonError};

use crate::{Context, Error, PlatformId, Result};

macro_rules! tables {
    ($($(#[$condition:meta])? $method:ident: $extension:ident,)*) => {
        #[derive(Default)]
        struct Tables {
            $($(#[$condition])? $method: OnceLock<Result<cl_api::ext::$extension::Functions>>,)*
        }

        impl Context {$(
            $(#[$condition])?
            #[inline]
            pub(crate) fn $method(&self) -> Result<&'static cl_api::ext::$extension::Functions> {
                let platform = self.platform()?;
                // SAFETY: the platform is live.
                let load = || unsafe { cl_api::ext::$extension::Functions::load(platform.as_ptr()) }.map_err(|cause| {
                    Error::MissingExtension { extension: stringify!($extension), reason: cause.to_string() }
                });
                crate::handle::known(Tables::of(platform).$method.get_or_init(load))
            }
        )*}
    };
}

tables! {
    #[cfg(feature = "beta")]
    command_buffer_khr: cl_khr_command_buffer,
    create_command_queue_khr: cl_khr_create_command_queue,
    il_program_khr: cl_khr_il_program,
    semaphore_khr: cl_khr_semaphore,
    subgroups_khr: cl_khr_subgroups,
    suggested_local_work_size_khr: cl_khr_suggested_local_work_size,
    unified_shared_memory_intel: cl_intel_unified_shared_memory,
}

impl Tables {
    /// Platforms live as long as the process, and so do their tables.
    fn of(platform: PlatformId) -> &'static Self {
        static ALL: Mutex<Vec<(PlatformId, &Tables)>> = Mutex::new(Vec::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|(other, _)| *other == platform).map(|(_, tables)| *tables).unwrap_or_else(
            || {
                let tables: &Self = Box::leak(Box::default());
                all.push((platform, tables));
                tables
            },
        )
    }
}
