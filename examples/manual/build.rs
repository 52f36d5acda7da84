//! Generates the module that the README and the manual include.

fn main() -> Result<(), cl_codegen::Error> {
    let generator = cl_codegen::KernelGenerator::new("../nbody/kernels/nbody.cl");
    generator.generate()?.write_to_out_dir("nbody.rs")
}
