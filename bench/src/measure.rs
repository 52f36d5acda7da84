//! Runs commands and measures them.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::Result;

pub(crate) struct Usage {
    /// User and system time, children included.
    pub seconds: f64,
    pub peak_megabytes: f64,
}

pub(crate) fn usage(command: &mut Command) -> Result<Usage> {
    let child = command.stdout(Stdio::null()).spawn()?;
    // SAFETY: all zeros is a `rusage`.
    let (mut status, mut used): (_, libc::rusage) = (0, unsafe { std::mem::zeroed() });
    // SAFETY: both pointers are to live values.
    if unsafe { libc::wait4(child.id().try_into()?, &raw mut status, 0, &raw mut used) } < 0
        || status != 0
    {
        return Err(format!("{command:?} failed").into());
    }
    let seconds = [used.ru_utime, used.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
        .sum();
    Ok(Usage { seconds, peak_megabytes: used.ru_maxrss as f64 * 1024.0 / 1e6 })
}

pub(crate) fn printed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A program that was built beside this one.
pub(crate) fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// Runs a sibling program under callgrind. Entering or leaving a function in `toggles` switches counting.
pub(crate) fn instructions(
    program: &str,
    toggles: &[&str],
    arguments: [&str; 2],
    count: u32,
) -> Result<f64> {
    let counts = tempfile::NamedTempFile::new()?;
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--tool=callgrind", &format!("--callgrind-out-file={}", counts.path().display())]);
    valgrind.args(toggles.iter().map(|function| format!("--toggle-collect={function}")));
    printed(valgrind.arg(sibling(program)?).args(arguments).arg(count.to_string()))?;
    let text = std::fs::read_to_string(counts.path())?;
    let total = text.lines().find_map(|line| line.strip_prefix("totals: "));
    Ok(total.ok_or("callgrind wrote no total")?.parse()?)
}
