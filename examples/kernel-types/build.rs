//! Generates a module from each file in `kernels`, and two each from `scale.cl` and `structs.cl`.

use cl_codegen::KernelGenerator;

fn main() -> Result<(), cl_codegen::Error> {
    for name in ["arguments", "halves", "images", "pipes", "structs"] {
        let generator = KernelGenerator::new(format!("kernels/{name}.cl")).strict(true);
        generator.generate()?.write_to_out_dir(format!("{name}.rs"))?;
    }
    let mut again = KernelGenerator::new("kernels/structs.cl");
    for name in ["Gaps", "Bits", "step"] {
        again = again.use_type(name, &format!("crate::structs::{name}"));
    }
    again.generate()?.write_to_out_dir("structs_again.rs")?;
    let scale = KernelGenerator::new("kernels/scale.cl")
        .include_dir("kernels/include")
        .define("COUNT", "int");
    for real in ["float", "double"] {
        scale
            .clone()
            .define("REAL", real)
            .generate()?
            .write_to_out_dir(format!("scale_{real}.rs"))?;
    }
    Ok(())
}
