//! Prints every platform and device through the accessors that the derive generates.

use cl_runtime::prelude::*;
use cl_runtime::{DeviceType, Extensions, Printable};

#[derive(ClInfo)]
#[cl(key = DeviceInfo)]
struct Summary {
    device_type: DeviceType,
    max_compute_units: u32,
    max_clock_frequency: u32,
    #[cl(query = GlobalMemSize)]
    memory: u64,
    max_work_item_sizes: Vec<usize>,
    extensions: Extensions,
    warp_size_nv: Option<u32>,
}

fn main() -> Result<(), cl_runtime::Error> {
    let platforms = cl_runtime::platforms()?;
    if platforms.is_empty() {
        println!("No OpenCL driver is installed.");
    }
    for platform in platforms {
        println!("{} (OpenCL {})", Printable(platform.name()?.trim()), platform.version()?);
        for device in platform.devices()? {
            let summary = Summary::query(&device)?;
            println!("  {} (OpenCL {})", device.display_name()?, device.version()?);
            println!("    type             {}", summary.device_type);
            println!(
                "    compute units    {} at {} MHz",
                summary.max_compute_units, summary.max_clock_frequency
            );
            println!("    global memory    {} MiB", summary.memory >> 20);
            println!("    work-item sizes  {:?}", summary.max_work_item_sizes);
            println!("    double precision {}", summary.extensions.contains("cl_khr_fp64"));
            if let Some(warp_size) = summary.warp_size_nv {
                println!("    warp size        {warp_size}");
            }
        }
    }
    Ok(())
}
