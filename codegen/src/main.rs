//! The `cl-codegen` command.

fn main() -> std::process::ExitCode {
    cl_codegen::cli::main()
}
