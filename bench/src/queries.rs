//! The cost of one query, loader and driver included.

use std::process::Command;

use crate::Result;
use crate::measure::{self, median, printed, sibling};

const CRATES: [&str; 4] = ["raw", "opencl3", "ocl-core", "ours"];
/// Each with the most that ours may cost, as a part of what opencl3 costs.
const QUERIES: [(&str, f64); 5] = [
    ("max_compute_units", 0.55),
    ("end", 0.45),
    ("name", 0.45),
    ("extensions", 0.25),
    ("max_work_item_sizes", 0.65),
];
const COUNTED: u32 = 100_000;
const TIMED: u32 = 2_000_000;

pub(crate) fn report() -> Result<()> {
    println!(
        "| Query | Raw C | opencl3 | ocl-core | Ours | Ours / opencl3 | Target |\n|---|---|---|---|---|---|---|"
    );
    for (query, target) in QUERIES {
        let mut counts = Vec::new();
        print!("| `{query}` |");
        for name in CRATES {
            counts.push(instructions(name, query)?);
            print!(" {:.0} ({:.0} ns) |", counts[counts.len() - 1], nanoseconds(name, query)?);
        }
        println!(" {:.2} | {target} |", counts[3] / counts[1]);
    }
    Ok(())
}

/// The same call, linked and through `cl-api`.
pub(crate) fn calls() -> Result<()> {
    let (linked, ours) = (instructions("linked", "call")?, instructions("cl-api", "call")?);
    println!("| Linked | `cl-api` | Added | Target |\n|---|---|---|---|");
    println!("| {linked:.0} | {ours:.0} | {:.0} | 4 |", ours - linked);
    Ok(())
}

/// Counts inside the loop's function only, so that start-up and the driver's threads stay out.
fn instructions(name: &str, query: &str) -> Result<f64> {
    let total = measure::instructions("one-query", &["one_query::repeat*"], [name, query], COUNTED);
    Ok(total? / f64::from(COUNTED))
}

fn nanoseconds(name: &str, query: &str) -> Result<f64> {
    let once = |_| {
        Ok(printed(Command::new(sibling("one-query")?).args([name, query, &TIMED.to_string()]))?
            .trim()
            .parse()?)
    };
    Ok(median((0..3).map(once).collect::<Result<_>>()?))
}
