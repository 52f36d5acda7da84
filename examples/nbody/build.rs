//! Generates the module `nbody`. Cargo runs this again when a kernel or an include changes.

fn main() -> Result<(), cl_codegen::Error> {
    cl_codegen::KernelGenerator::new("kernels/nbody.cl").generate()?.write_to_out_dir("nbody.rs")
}
