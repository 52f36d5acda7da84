//! What the generator's fuzz targets share.

/// Any error is fine, except the one that blames the generator's own output.
pub fn assert_no_invalid_rust(generated: Result<(), cl_codegen::Error>) {
    if let Err(error) = generated {
        assert!(!error.to_string().contains("not valid Rust"), "{error}");
    }
}
