//! Drivers' bugs with builds and profiling.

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
    /// PoCL crashes at a link unless it is for exactly the devices of each object.
    /// Test: `programs_are_built_for_some_of_two_devices`.
    pub links_by_position: bool,
    /// PoCL reports one build status for all of a program's devices, also those that it was not built for.
    /// Test: `programs_are_built_for_some_of_two_devices`.
    pub shares_build_status: bool,
    /// PoCL keys its own cache by the preprocessed text, and then reads the files again to compile them, so it keeps
    /// an edit that comes in between. Test: `an_edit_that_is_undone_during_a_build_is_not_stored`.
    pub reads_includes_twice: bool,
    /// rusticl 22.3 gives every command the time stamps 0, 1, 2 and 3. Test: `a_duration_is_measured_or_unavailable`.
    pub may_invent_stamps: bool,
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
                links_by_position: true,
                shares_build_status: true,
                reads_includes_twice: true,
                searches_working_directory_first: true,
                ..none
            },
            "rusticl" => Self {
                takes_words_for_files: true,
                ends_words_at_quotes: true,
                may_invent_stamps: true,
                ..none
            },
            _ => none,
        }
    }
}
