//! The instructions that a wrapper adds to a command.

use crate::Result;
use crate::measure::instructions;

/// Each with the most that ours may cost, as a part of what opencl3 costs.
const COMMANDS: [(&str, &str, f64); 4] = [
    ("untyped", "Three `set_arg` and `launch`, event dropped", 0.65),
    ("launch", "The same as one typed `launch`", 0.65),
    ("named", "The same with a struct of arguments", 0.65),
    ("read", "Blocking `read` of 16 numbers", 1.0),
];
/// Collection is on inside the loop, and off again inside the calls that raw C also makes.
const TOGGLES: [&str; 6] = [
    "one_command::repeat*",
    "clSetKernelArg",
    "clEnqueueNDRangeKernel",
    "clEnqueueReadBuffer",
    "clWaitForEvents",
    "clReleaseEvent",
];
const COUNT: u32 = 2000;

pub(crate) fn report() -> Result<()> {
    println!(
        "| Command | Raw C | opencl3 | Ours | Ours / opencl3 | Target |\n|---|---|---|---|---|---|"
    );
    for (command, title, target) in COMMANDS {
        // The difference between two runs leaves out the first call's lookup of each function.
        let added = |name| -> Result<f64> {
            let total = |count| {
                instructions("one-command", &TOGGLES, [name, command], count)
                    .map_err(|error| error.to_string())
            };
            let (long, short) = std::thread::scope(|scope| {
                let long = scope.spawn(|| total(2 * COUNT));
                let short = total(COUNT);
                (long.join().expect("counting does not panic"), short)
            });
            Ok((long? - short?) / f64::from(COUNT))
        };
        let (raw, opencl3, ours) = (added("raw")?, added("opencl3")?, added("ours")?);
        println!(
            "| {title} | {raw:.0} | {opencl3:.0} | {ours:.0} | {:.2} | {target} |",
            ours / opencl3
        );
    }
    Ok(())
}
