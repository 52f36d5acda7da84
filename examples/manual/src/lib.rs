//! Compiles and runs the code in the README and the manual, as documentation tests.

#[cfg(doctest)]
mod pages {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../../", $path))]
            struct $name;
        )*};
    }

    pages! {
        ApiReadme: "cl-api/README.md",
        CodegenReadme: "codegen/README.md",
        EnumsReadme: "cl-enums/README.md",
        QueryReadme: "cl-query/README.md",
        RecordingReadme: "cl-recording/README.md",
        RuntimeReadme: "cl-runtime/README.md",
    }

    pages! {
        Readme: "README.md",
        Tutorial: "docs/tutorial.md",
        Migrating: "docs/migrating.md",
        Binding: "docs/binding.md",
        CApi: "docs/c-api.md",
        Enums: "docs/enums.md",
        OwnQueries: "docs/own-queries.md",
        Queries: "docs/queries.md",
        Regenerate: "docs/regenerate.md",
        Devices: "docs/devices.md",
        Programs: "docs/programs.md",
        Commands: "docs/commands.md",
        Images: "docs/images.md",
        Kernels: "docs/kernels.md",
        KernelBindings: "docs/kernel-bindings.md",
        WithoutTheGpu: "docs/without-the-gpu.md",
    }
}
