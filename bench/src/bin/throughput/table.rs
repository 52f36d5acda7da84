//! Times one job in the three ways.

use std::time::{Duration, Instant};

/// The elements of a large transfer, which has 64 MiB.
pub(crate) const LEN: usize = 1 << 24;
const ROUNDS: usize = 61;
/// A slow job stops after this time, once it has had a third of the rounds.
const LONG: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    /// Of a large transfer.
    Bandwidth,
    /// Of each of this many repetitions.
    Time(usize),
}

/// Prints the medians of C, opencl3 and ours, which take turns so that a drift affects them alike.
pub(crate) fn row(title: &str, unit: Unit, mut once: impl FnMut(usize)) {
    (0..3).for_each(&mut once);
    let mut seconds = [const { Vec::new() }; 3];
    let first = Instant::now();
    for round in (0..ROUNDS).take_while(|round| *round <= ROUNDS / 3 || first.elapsed() < LONG) {
        // Each of the six orders comes in turn, since one way may leave the driver work that slows the next.
        for step in 0..3 {
            let (way, start) = ((round + step * (1 + round / 3 % 2)) % 3, Instant::now());
            once(way);
            seconds[way].push(start.elapsed().as_secs_f64());
        }
    }
    let [c, opencl3, ours] = seconds.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        let median = seconds[seconds.len() / 2];
        match unit {
            Unit::Bandwidth => (4 * LEN) as f64 / 1e9 / median,
            Unit::Time(count) => median * 1e6 / count as f64,
        }
    });
    let unit = if matches!(unit, Unit::Bandwidth) { "GB/s" } else { "µs" };
    println!("| {title}, {unit} | {c:.2} | {opencl3:.2} | {ours:.2} | {:.3} |", ours / c);
}
