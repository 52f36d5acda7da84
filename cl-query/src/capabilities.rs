//! What a device can do, whichever version or vendor's query tells it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{
    DeviceInfo, DeviceQueries, DeviceSvmCapabilities, DeviceType, InfoSource, OpenclVersion,
};

const FEATURE_PREFIX: &str = "__opencl_c_";

/// What OpenCL C 2.0 requires, and 3.0 made optional.
const FEATURES_OF_2_0: [&str; 9] = [
    "atomic_order_acq_rel",
    "atomic_order_seq_cst",
    "atomic_scope_all_devices",
    "atomic_scope_device",
    "device_enqueue",
    "generic_address_space",
    "pipes",
    "program_scope_global_variables",
    "work_group_collective_functions",
];

/// Portable answers about a device of any binding, live or recorded, from OpenCL 1.1 on.
///
/// `None` means that the driver does not say. What is about kernels holds for a build with
/// [`newest_cl_std`](Self::newest_cl_std).
///
/// ```
/// use cl_query::prelude::*;
///
/// fn options(device: &impl InfoSource<DeviceInfo>) -> String {
///     let real = if device.has_doubles() == Some(true) { "double" } else { "float" };
///     let standard = device.newest_cl_std().map(|version| format!("-cl-std=CL{version}"));
///     format!("-D REAL={real} {}", standard.unwrap_or_default())
/// }
/// # // SAFETY: `reply` writes within the buffer, and no answer holds a pointer.
/// # let device = unsafe { cl_query::FnSource::<DeviceInfo, _>::new(|call| match call.key().into() {
/// #     DeviceInfo::Extensions => call.reply(b"cl_khr_fp64 cl_khr_icd\0"),
/// #     DeviceInfo::OpenclCVersion => call.reply(b"OpenCL C 1.2\0"),
/// #     _ => cl_query::Status::InvalidValue.raw(),
/// # }) };
/// # assert_eq!(options(&device), "-D REAL=double -cl-std=CL1.2");
/// ```
pub trait Capabilities: InfoSource<DeviceInfo> {
    /// The newest version of OpenCL C that `-cl-std=CL…` accepts.
    fn newest_cl_std(&self) -> Option<OpenclVersion> {
        // Before 3.0 the list is no part of the API, and Oclgrind has versions in it that do not build.
        let listed = || {
            let own = version_of(self).filter(|version| version.major() >= 3)?;
            let listed = self.opencl_c_all_versions().ok()?.into_iter();
            listed
                .map(|entry| OpenclVersion::new(entry.version.major(), entry.version.minor()))
                .filter(|version| *version <= own)
                .max()
        };
        let stated = || {
            OpenclVersion::from_driver_text(&self.opencl_c_version().ok()?.replacen(" C ", " ", 1))
        };
        listed().or_else(stated).filter(|version| *version >= OpenclVersion::new(1, 1))
    }

    /// Whether kernels can compute with `double`.
    fn has_doubles(&self) -> Option<bool> {
        let by_config = self.double_fp_config().ok().map(|config| !config.is_empty());
        any_of([
            has_extension(self, "cl_khr_fp64"),
            by_config.filter(|_| version_of(self) >= Some(OpenclVersion::new(1, 2))),
        ])
    }

    /// Whether kernels can compute with `half`. Every device can load and store it.
    fn has_halves(&self) -> Option<bool> {
        has_extension(self, "cl_khr_fp16")
    }

    /// Whether kernels can use images.
    fn has_images(&self) -> Option<bool> {
        self.image_support().ok()
    }

    /// Whether kernels can use the sub-group functions.
    fn has_sub_groups(&self) -> Option<bool> {
        let by_feature = listed_feature(self, "subgroups");
        any_of([
            by_feature,
            has_extension(self, "cl_khr_subgroups"),
            has_extension(self, "cl_intel_subgroups"),
        ])
    }

    /// The sizes that a sub-group can have, which are none without sub-groups.
    fn sub_group_sizes(&self) -> Option<Vec<usize>> {
        if !self.has_sub_groups()? {
            return Some(Vec::new());
        }
        let mut sizes = self
            .sub_group_sizes_intel()
            .ok()
            .or_else(|| Some([lockstep_width(self)? as usize].into()))?;
        sizes.retain(|size| *size > 0);
        Some(sizes).filter(|sizes| !sizes.is_empty())
    }

    /// Whether kernels can use `dot` on packed 8-bit integers.
    fn has_integer_dot_product(&self) -> Option<bool> {
        any_of([
            has_extension(self, "cl_khr_integer_dot_product"),
            listed_feature(self, "integer_dot_product_input_4x8bit_packed"),
        ])
    }

    /// The kinds of SVM, which are none before OpenCL 2.0.
    fn svm_support(&self) -> Option<DeviceSvmCapabilities> {
        if version_of(self)?.major() < 2 {
            Some(DeviceSvmCapabilities::empty())
        } else {
            self.svm_capabilities().ok()
        }
    }

    /// Whether kernels can use an optional feature of OpenCL C 3.0, such as `__opencl_c_pipes` or just `pipes`.
    /// For an older device, this is whether its version or extensions provide the same.
    fn has_opencl_c_feature(&self, name: &str) -> Option<bool> {
        let name = name.strip_prefix(FEATURE_PREFIX).unwrap_or(name);
        if version_of(self)?.major() >= 3 {
            return listed_feature(self, name);
        }
        let is_2_0 = || Some(self.newest_cl_std()?.major() == 2);
        match name {
            "fp64" => self.has_doubles(),
            "images" => self.has_images(),
            "subgroups" => self.has_sub_groups(),
            "integer_dot_product_input_4x8bit_packed" => self.has_integer_dot_product(),
            "int64" => any_of([
                Some(self.profile().ok()?.trim() == "FULL_PROFILE"),
                has_extension(self, "cles_khr_int64"),
            ]),
            "3d_image_writes" => has_extension(self, "cl_khr_3d_image_writes"),
            "read_write_images" => Some(is_2_0()? && self.has_images()?),
            _ if FEATURES_OF_2_0.contains(&name) => is_2_0(),
            _ => None,
        }
    }

    /// The work-items in a warp or a wavefront, or for a CPU the `float` lanes of a vector register. On
    /// Intel's GPUs each kernel has its own, among the [`sub_group_sizes`](Self::sub_group_sizes).
    fn simd_width(&self) -> Option<u32> {
        let of_cpu = || {
            self.native_vector_width_float()
                .ok()
                .filter(|width| *width > 0 && is_only(self, DeviceType::CPU))
        };
        lockstep_width(self).or_else(of_cpu)
    }

    /// The compiler's name for a GPU of NVIDIA or AMD, such as `sm_90` or `gfx90a`.
    fn architecture(&self) -> Option<String> {
        if let (Ok(major), Ok(minor)) =
            (self.compute_capability_major_nv(), self.compute_capability_minor_nv())
        {
            return Some(format!("sm_{major}{minor}"));
        }
        let is_target = |word: &&str| {
            word.strip_prefix("gfx").is_some_and(|number| {
                number.len() >= 3 && number.bytes().all(|digit| digit.is_ascii_hexdigit())
            })
        };
        self.name()
            .ok()?
            .split(|character: char| !character.is_ascii_alphanumeric())
            .find(is_target)
            .map(String::from)
    }

    /// Whether a GPU shares the host's memory, or is discrete. It is `None` for other devices.
    fn is_integrated(&self) -> Option<bool> {
        self.integrated_memory_nv()
            .or_else(|_| self.host_unified_memory())
            .ok()
            .filter(|_| is_only(self, DeviceType::GPU))
    }

    /// The bytes of global memory that are free now, which only AMD's drivers report.
    fn free_memory(&self) -> Option<u64> {
        (*self.global_free_memory_amd().ok()?.first()? as u64).checked_mul(1024)
    }
}

impl<T: InfoSource<DeviceInfo> + ?Sized> Capabilities for T {}

/// `None` only if every answer is.
#[inline]
fn any_of(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    answers.into_iter().flatten().max()
}

fn version_of(device: &(impl InfoSource<DeviceInfo> + ?Sized)) -> Option<OpenclVersion> {
    OpenclVersion::from_driver_text(&device.version().ok()?)
}

fn has_extension(device: &(impl InfoSource<DeviceInfo> + ?Sized), name: &str) -> Option<bool> {
    device.extensions().ok().map(|extensions| extensions.contains(name))
}

fn listed_feature(device: &(impl InfoSource<DeviceInfo> + ?Sized), name: &str) -> Option<bool> {
    version_of(device).filter(|version| version.major() >= 3)?;
    Some(
        device
            .opencl_c_features()
            .ok()?
            .iter()
            .any(|feature| feature.name.strip_prefix(FEATURE_PREFIX) == Some(name)),
    )
}

fn lockstep_width(device: &(impl InfoSource<DeviceInfo> + ?Sized)) -> Option<u32> {
    device.warp_size_nv().or_else(|_| device.wavefront_width_amd()).ok().filter(|width| *width > 0)
}

fn is_only(device: &(impl InfoSource<DeviceInfo> + ?Sized), wanted: DeviceType) -> bool {
    device.device_type().is_ok_and(|types| types - DeviceType::DEFAULT == wanted)
}
