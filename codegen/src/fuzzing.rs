//! The stages after libclang, for the fuzzer.

use crate::emit::Emitter;
use crate::error::Result;
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options};
use crate::read::repr::Repr;
use crate::read::{Header, Headers, Origin, Value};
use crate::resolve::Home;

/// Generates from one header, in which each macro has its line number as its value.
pub fn generate(text: &str) -> Result<()> {
    let header = Header::new(TextFile::new("fuzz.h", text), Origin::Vendor);
    let constants = header.scan.defines().filter(|define| header.may_be_constant(&define.name));
    let values = constants
        .map(|define| (define.name.clone(), Value::Integer(define.line as i128, Repr::I32)));
    let headers = Headers { values: values.collect(), files: vec![header], ..Headers::default() };
    let (home, nothing) = (Home::Workspace, Lock::default());
    let api = pipeline::run(
        &Inputs { headers, ..Inputs::default() },
        &nothing,
        &Options::complete(home),
    )?
    .api;
    let emitter = Emitter { api: &api, home, has_accessors: false, has_functions: false };
    emitter.enum_files().and(emitter.accessor_files(&nothing)).and(emitter.c_api_files()).map(drop)
}
