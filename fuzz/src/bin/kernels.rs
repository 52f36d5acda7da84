//! The mock finds only kernels and arguments that the source names.

#![no_main]

#[allow(dead_code)]
#[path = "../../../cl-mock/src/declarations.rs"]
mod declarations;

libfuzzer_sys::fuzz_target!(|source: &str| {
    for kernel in declarations::kernels(source) {
        let arguments = kernel.arguments.iter().flatten().map(|argument| &argument.name);
        assert!(arguments.chain([&kernel.name]).all(|name| source.contains(name)));
    }
});
