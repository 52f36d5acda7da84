//! The target that the headers are read for.

use super::c_type::Scalar;

pub(crate) const DEFAULT_TARGET: &str = "x86_64-unknown-linux-gnu";

/// What differs between targets' C types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DataModel {
    pub pointer_size: usize,
    pub long_size: usize,
    /// The alignment of the types of eight bytes.
    pub wide_align: usize,
    /// Under MSVC the headers do not align a vector to its size.
    pub aligns_vectors: bool,
    /// On 32-bit Windows, `CL_API_CALL` is not C's own calling convention.
    pub has_stdcall: bool,
}

impl Default for DataModel {
    fn default() -> Self {
        Self {
            pointer_size: 8,
            long_size: 8,
            wide_align: 8,
            aligns_vectors: true,
            has_stdcall: false,
        }
    }
}

impl DataModel {
    pub(crate) fn size_of(self, scalar: &Scalar) -> usize {
        match scalar.rust {
            "isize" | "usize" => self.pointer_size,
            "core::ffi::c_long" | "core::ffi::c_ulong" => self.long_size,
            _ => scalar.size,
        }
    }
}

/// Rust's name for a target, as clang spells it.
pub(crate) fn clang_triple(rust: &str) -> String {
    let (architecture, system) = rust.split_once('-').unwrap_or((rust, ""));
    let architecture = ["riscv32", "riscv64"]
        .into_iter()
        .find(|family| architecture.starts_with(family))
        .unwrap_or(architecture);
    format!("{architecture}-{}", system.replace("-sim", "-simulator"))
}
