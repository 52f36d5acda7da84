//! Prints the tables of `docs/cost.md`. Run it through `scripts/bench`, from the checkout's root.

mod builds;
mod commands;
mod generator;
mod measure;
mod queries;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Report = fn() -> Result<()>;

/// Runs a program once for each value of `OCL_ICD_VENDORS` in the path list `BENCH_DRIVERS`.
fn on_each_driver(name: &str) -> Result<()> {
    let drivers = std::env::var_os("BENCH_DRIVERS").ok_or("BENCH_DRIVERS is not set")?;
    for (index, driver) in std::env::split_paths(&drivers).enumerate() {
        let mut program = std::process::Command::new(measure::sibling(name)?);
        let table = measure::printed(program.env("OCL_ICD_VENDORS", driver))?;
        let heading_lines = if index == 0 { 0 } else { 2 };
        table.lines().skip(heading_lines).for_each(|line| println!("{line}"));
    }
    Ok(())
}

/// Prints the table of a program that measures the first device.
fn table_of(program: &str) -> Result<()> {
    print!("{}", measure::printed(&mut std::process::Command::new(measure::sibling(program)?))?);
    Ok(())
}

fn main() -> Result<()> {
    let parts: [(&str, Report); 10] = [
        ("queries", queries::report),
        ("calls", queries::calls),
        ("commands", commands::report),
        ("scaling", || table_of("scaling")),
        ("awaiting", || table_of("awaiting")),
        ("cache", || on_each_driver("cache")),
        ("checks", || on_each_driver("checks")),
        ("conversions", builds::conversions),
        ("builds", builds::report),
        ("generator", generator::report),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted.iter().find(|name| parts.iter().all(|part| part.0 != *name)) {
        return Err(format!("`{unknown}` is none of {:?}", parts.map(|part| part.0)).into());
    }
    for (name, report) in parts
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
    {
        println!("\n## {name}\n");
        report()?;
    }
    Ok(())
}
