//! The stages after libclang, for this project's fuzz targets. They are no part of the public API.

use std::path::Path;

use crate::emit::Emitter;
use crate::error::Result;
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options};
use crate::read::repr::Repr;
use crate::read::tables::Tables;
use crate::read::{Header, Headers, Origin, Value};
use crate::resolve::Home;

/// What a table or a lock is applied to.
const HEADER: &str = "#define cl_acme 1
/* cl_device_info */
#define CL_DEVICE_A 1
/* cl_mem_flags - bitfield */
#define CL_MEM_B 2
/* Error codes */
#define CL_C 3
";

/// Generates from one header.
pub fn header(text: &str) -> Result<()> {
    generate(text, Tables::default(), &Lock::default())
}

/// Generates with a user's table.
pub fn table(text: &str) -> Result<()> {
    let mut tables = Tables::default();
    tables.add(&TextFile::new("fuzz.toml", text), false)?;
    generate(HEADER, tables, &Lock::default())
}

/// Regenerates a crate that has this lock.
pub fn lock(text: &str) -> Result<()> {
    generate(HEADER, Tables::default(), &Lock::parse(&TextFile::new("fuzz.toml", text))?)
}

/// Regenerates a module that has no lock.
pub fn module(folder: &Path) -> Result<()> {
    generate(HEADER, Tables::default(), &Lock::from_sources(folder, &Lock::default())?)
}

/// Each macro has its line number as its value.
fn generate(text: &str, tables: Tables, published: &Lock) -> Result<()> {
    let header = Header::new(TextFile::new("fuzz.h", text), Origin::Vendor);
    let constants = header.scan.defines().filter(|define| header.may_be_constant(&define.name));
    let values = constants
        .map(|define| (define.name.clone(), Value::Integer(define.line as i128, Repr::I32)));
    let headers = Headers { values: values.collect(), files: vec![header], ..Headers::default() };
    let (inputs, home) = (Inputs { headers, tables, ..Inputs::default() }, Home::Workspace);
    let api = pipeline::run(&inputs, published, &Options::complete(home))?.api;
    let emitter = Emitter { api: &api, home, has_accessors: false, has_functions: false };
    let accessors = emitter.accessor_files(&Lock::default());
    emitter.enum_files().and(accessors).and(emitter.c_api_files()).map(drop)
}
