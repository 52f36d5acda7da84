//! Generates from the system's headers, or from those in `OPENCL_HEADERS`, and from a vendor's.

use std::env;
use std::path::PathBuf;

use cl_codegen::{Generator, Version};

fn main() -> Result<(), cl_codegen::Error> {
    let generated = Generator::new(env::var_os("OPENCL_HEADERS").unwrap_or("/usr/include".into()))
        .opencl(Version::new(1, 2))
        .header("acme.h")
        .table("acme.toml")
        .accessors(true)
        .generate()?;
    println!("cargo::rerun-if-env-changed=OPENCL_HEADERS");
    generated
        .write_module(PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("opencl"))
}
