//! The passes after libclang, for the fuzzer.

use crate::emit::accessors::Home;
use crate::emit::{Emitter, types::Types};
use crate::error::Result;
use crate::input::TextFile;
use crate::lock::Lock;
use crate::read::{Header, Headers, Origin};
use crate::table::Tables;

/// Generates from one header, in which each macro has its line number as its value.
pub fn generate(text: &str) -> Result<()> {
    let header = Header::new(TextFile::new("fuzz.h", text), Origin::Vendor);
    let constants = header.scan.defines().filter(|define| define.name.starts_with("CL_"));
    let values = constants.map(|define| (define.name.clone(), define.line as i128)).collect();
    let headers = Headers {
        files: vec![header],
        values,
        declarations: Default::default(),
        skipped: Default::default(),
    };
    let tables = Tables::default();
    let model = crate::group::group(&headers, &tables)?;
    let api = crate::name::name(&model, &Lock::default())?;
    let emitter = Emitter {
        api: &api,
        types: &Types::new(&headers, true),
        tables: &tables,
        gates_beta: true,
        structs_decode: false,
    };
    emitter.enum_files().and(emitter.accessor_files(&Home::ClQuery)).map(drop)
}
