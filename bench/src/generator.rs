//! The generator's time and memory, on the pinned release and on ten times as many constants.

use std::fmt::Write;
use std::process::Command;

use crate::Result;
use crate::measure::{median, printed, sibling, usage};

const HEADERS: &str = "vendor/OpenCL-Headers";

pub(crate) fn report() -> Result<()> {
    let export = printed(Command::new(sibling("cl-codegen")?).args([
        "export",
        "--beta",
        "--headers",
        HEADERS,
    ]))?;
    let constants = export.matches("\"value\":").count();

    // As in the real headers, a third are typed queries; the rest are spread over small enums.
    let (mut header, mut table) =
        (String::new(), String::from("version = 1\n[queries.cl_device_info]\n"));
    for block in 0..constants * 9 / 12 {
        writeln!(header, "typedef cl_uint cl_kind{block};\n\n/* cl_kind{block} */")?;
        (0..8).try_for_each(|value| writeln!(header, "#define CL_KIND{block}_V{value} {value}"))?;
        writeln!(header, "\n/* cl_device_info */")?;
        for query in block * 4..block * 4 + 4 {
            writeln!(header, "#define CL_DEVICE_Q{query} {:#X}", 0x10000 + query)?;
            writeln!(
                table,
                "CL_DEVICE_Q{query} = {{ type = 'cl_kind{block}', doc = 'A made-up query.' }}"
            )?;
        }
    }
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("more.h"), header)?;
    std::fs::write(folder.path().join("more.toml"), table)?;

    println!("| Constants | CPU time | Peak memory |\n|---|---|---|");
    let mut times = Vec::new();
    for (factor, more) in
        [(1, &[][..]), (10, &["--vendor-header", "more.h", "--table", "more.toml"])]
    {
        let once = |round| {
            let mut generate = Command::new(sibling("cl-codegen")?);
            generate.current_dir(folder.path()).args([
                "generate",
                "--beta",
                "--accessors",
                "--out",
                &format!("out{factor}-{round}"),
            ]);
            usage(generate.args(more).arg("--headers").arg(std::path::absolute(HEADERS)?))
        };
        let runs = (0..5).map(once).collect::<Result<Vec<_>>>()?;
        let time = median(runs.iter().map(|run| run.seconds).collect());
        println!(
            "| {} | {time:.2} s | {:.0} MB |",
            constants * factor,
            median(runs.iter().map(|run| run.peak_megabytes).collect())
        );
        times.push(time);
    }
    println!("\nTen times as many take {:.1} times as long (target 12).", times[1] / times[0]);
    Ok(())
}
