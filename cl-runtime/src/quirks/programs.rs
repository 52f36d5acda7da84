//! Drivers' bugs with builds.

#[derive(Clone, Copy, Default)]
pub(crate) struct ProgramQuirks {
    /// Oclgrind and Mesa take a word that is no option for an input file, and crash.
    /// Test: `malformed_options_are_refused`.
    pub takes_words_for_files: bool,
    /// For rusticl each quote in the options ends a word. Test: `malformed_options_are_refused`.
    pub ends_words_at_quotes: bool,
    /// PoCL compiles its built-in kernels in `clBuildProgram`, which OpenCL forbids for them. Test: `linking.rs`.
    pub builds_built_in_kernels: bool,
    /// PoCL and NVIDIA search the working directory for an include before every `-I`. Test: `includes.rs`.
    pub searches_working_directory_first: bool,
    /// NVIDIA's assembler rejects the argument info of a kernel that has no argument. Test: `odd_answers.rs`.
    pub rejects_empty_argument_info: bool,
}

impl ProgramQuirks {
    pub(super) fn for_platform(name: &str) -> Self {
        let none = Self::default();
        match name {
            "Clover" => Self { takes_words_for_files: true, ..none },
            "NVIDIA CUDA" => Self {
                searches_working_directory_first: true,
                rejects_empty_argument_info: true,
                ..none
            },
            "Oclgrind" => Self { takes_words_for_files: true, ..none },
            "Portable Computing Language" => Self {
                builds_built_in_kernels: true,
                searches_working_directory_first: true,
                ..none
            },
            "rusticl" => Self { takes_words_for_files: true, ends_words_at_quotes: true, ..none },
            _ => none,
        }
    }
}
