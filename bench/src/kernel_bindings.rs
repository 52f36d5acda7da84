//! The time of `cl-codegen kernels`, on an ordinary file and on many kernels.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{median, sibling, usage};

const ORDINARY_FILE: &str = "examples/nbody/kernels/nbody.cl";
const COUNTS: [usize; 2] = [300, 3000];
const ROUNDS: usize = 11;

pub(crate) fn report() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let seconds = |source: &Path| -> Result<f64> {
        let once = |round| {
            let out = folder
                .path()
                .join(source.file_name().unwrap_or_default())
                .with_extension(format!("{round}.rs"));
            let mut command = Command::new(sibling("cl-codegen")?);
            Ok(usage(command.arg("kernels").arg(source).arg("--out").arg(out))?.seconds)
        };
        Ok(median((0..ROUNDS).map(once).collect::<Result<_>>()?))
    };
    println!(
        "| Input | CPU time |\n|---|---|\n| `nbody.cl` | {:.2} s |",
        seconds(ORDINARY_FILE.as_ref())?
    );
    let mut times = Vec::new();
    for count in COUNTS {
        let source = folder.path().join(format!("{count}.cl"));
        std::fs::write(&source, String::from_iter((0..count).map(kernel)))?;
        let time = seconds(&source)?;
        println!("| {count} kernels, each with a struct | {time:.2} s |");
        times.push(time);
    }
    println!("\nTen times as many take {:.1} times as long (target 12).", times[1] / times[0]);
    Ok(())
}

fn kernel(number: usize) -> String {
    format!(
        "typedef struct {{ float3 at; float mass; }} Body{number};
        /// Moves each body.
        kernel void move{number}(global Body{number} *bodies, global const float3 *speeds, float dt) {{
            size_t i = get_global_id(0);
            bodies[i].at += speeds[i] * dt / sqrt(bodies[i].mass);
        }}\n"
    )
}
