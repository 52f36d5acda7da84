//! Compiles a file, shows the diagnostics, and lists the kernels.

use std::fmt::Write;
use std::path::PathBuf;

use cl_runtime::prelude::*;
use cl_runtime::{
    BuildReport, Context, Device, Error, Kernel, KernelArg, KernelArgAccessQualifier,
    KernelArgAddressQualifier, KernelArgTypeQualifier, KernelWorkGroupValue, Printable, Program,
    ProgramBuilder, Selector, Severity,
};

use crate::show::{self, PROBLEM, TITLE, WARNING};
use crate::{Outcome, Result, note};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The source files, which are compiled together
    #[arg(required = true, value_name = "FILE.cl")]
    files: Vec<PathBuf>,
    /// A folder for #include to look in; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A macro to define; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Other options for the compiler, as one argument
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
    /// Print the compiler's raw log instead of the diagnostics
    #[arg(long)]
    log: bool,
}

pub(crate) fn build(options: &Options, selector: &Selector) -> Result<Outcome> {
    let device = selector.first()?;
    let mut builder = options.files.iter().fold(Program::builder(), ProgramBuilder::file);
    builder = options.include.iter().fold(builder, ProgramBuilder::include_dir);
    for definition in &options.define {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        builder = builder.define(name, value);
    }
    builder = options.options.iter().fold(builder, |builder, text| builder.options(text));
    let (program, report) = match builder.build(&Context::new([&device])?) {
        Ok(built) => built,
        Err(Error::Build { report, status }) if options.log || report.errors().next().is_some() => {
            note(&diagnostics(&report, options.log));
            return Err(format!(
                "the program did not build for {} ({status})",
                device.display_name()?
            )
            .into());
        }
        Err(error) => return Err(error.into()),
    };
    note(&diagnostics(&report, options.log));

    let mut kernels = program
        .kernels()?
        .into_iter()
        .map(|kernel| describe(&kernel, &device))
        .collect::<Result<Vec<_>>>()?;
    kernels.sort();
    let count = if kernels.len() == 1 {
        "1 kernel".to_owned()
    } else {
        format!("{} kernels", kernels.len())
    };
    Ok(format!("Built {count} for {}.\n{}", device.display_name()?, kernels.concat()).into())
}

fn diagnostics(report: &BuildReport, raw: bool) -> String {
    if raw {
        let logs =
            report.logs.iter().map(|log| log.raw.clone().unwrap_or_else(|error| error.to_string()));
        return logs.map(|log| format!("{:#}\n", Printable(log.trim_end()))).collect();
    }
    let shown = report
        .diagnostics()
        .filter(|diagnostic| diagnostic.severity > Severity::Remark)
        .map(|diagnostic| {
            let style = match diagnostic.severity {
                Severity::Error => PROBLEM,
                Severity::Warning => WARNING,
                _ => TITLE,
            };
            let text = diagnostic.to_string();
            let (severity, rest) = text.split_once(':').unwrap_or_default();
            format!("{style}{severity}{style:#}:{rest}\n\n")
        });
    shown.collect()
}

fn describe(kernel: &Kernel, device: &Device) -> Result<String> {
    let declared = |index| {
        kernel.arg(index).ok().and_then(declaration).unwrap_or_else(|| format!("argument {index}"))
    };
    let arguments: Vec<String> =
        (0..kernel.num_args()?.min(u16::MAX.into())).map(declared).collect();
    let mut text = String::new();
    let _ = writeln!(
        text,
        "\n{TITLE}{}{TITLE:#}({})",
        Printable(&kernel.function_name()?),
        Printable(&arguments.join(", "))
    );

    let work_group = kernel.work_group(device)?;
    let mut rows = Vec::new();
    for &key in KernelWorkGroupInfo::ALL {
        match KernelWorkGroupValue::query(&work_group, key) {
            Err(error) if error.is_unsupported() => {}
            answer => rows.push([
                show::label(key),
                show::lines(key, &answer.map(|value| value.to_value())).join(", "),
            ]),
        }
    }
    Ok(text + &show::table(&rows, 4))
}

/// The argument as OpenCL C would declare it.
fn declaration(argument: KernelArg<'_>) -> Option<String> {
    let qualifiers = argument.type_qualifier().ok()?;
    let qualifier = |flag, word| if qualifiers.contains(flag) { word } else { "" };
    // For a pointer to an array, drivers leave the elements' qualifiers in the name.
    let type_name = argument.type_name().ok()?.replace('[', " [");
    let is_qualifier = |word: &&str| {
        ["const", "volatile", "global", "constant", "local"]
            .contains(&word.trim_start_matches("__"))
    };
    let words = Vec::from_iter(type_name.split_whitespace().filter(|word| !is_qualifier(word)));
    let prefix = match (argument.access_qualifier().ok()?, argument.address_qualifier().ok()?) {
        (KernelArgAccessQualifier::ReadOnly, _) => "read_only ",
        (KernelArgAccessQualifier::WriteOnly, _) => "write_only ",
        (KernelArgAccessQualifier::ReadWrite, _) => "read_write ",
        (_, KernelArgAddressQualifier::Global) => "global ",
        (_, KernelArgAddressQualifier::Local) => "local ",
        (_, KernelArgAddressQualifier::Constant) => "constant ",
        _ => "",
    };
    Some(format!(
        "{prefix}{}{}{}{} {}{}",
        qualifier(KernelArgTypeQualifier::CONST, "const "),
        qualifier(KernelArgTypeQualifier::VOLATILE, "volatile "),
        qualifier(KernelArgTypeQualifier::PIPE, "pipe "),
        words.join(" ").replace(" [", "["),
        qualifier(KernelArgTypeQualifier::RESTRICT, "restrict "),
        argument.name().ok()?,
    ))
}
