//! Prints the tables of `docs/cost.md`. Run it through `scripts/bench`, from the checkout's root.

mod builds;
mod commands;
mod generator;
mod measure;
mod queries;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Report = fn() -> Result<()>;

fn run_sibling(name: &str) -> Result<()> {
    let status = std::process::Command::new(measure::sibling(name)?).status()?;
    status.success().then_some(()).ok_or_else(|| format!("{name} failed ({status})").into())
}

fn main() -> Result<()> {
    let parts: [(&str, Report); 7] = [
        ("queries", queries::report),
        ("calls", queries::calls),
        ("commands", commands::report),
        ("cache", || run_sibling("cache")),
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
