//! The stages after libclang, for this project's fuzz targets. They are no part of the public API.

use crate::diff::Diff;
use crate::emit::Emitter;
use crate::emit::features::Features;
use crate::error::Result;
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options};
use crate::read::header::{Header, Origin};
use crate::read::headers::Headers;
use crate::read::repr::{Repr, Value};
use crate::read::sources::Sources;
use crate::read::tables::Tables;
use crate::resolve::api::Home;
use crate::settings::Settings;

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

/// Changes an option in an options file, and reads the file again. Says whether it then has all the
/// options, or is `None` if it was refused at first.
pub fn settings(text: &str) -> Option<Result<bool>> {
    let file = TextFile::new("fuzz.toml", text);
    let old = Settings::parse(&file).ok()?;
    let new = Settings { beta: !old.beta, ..old };
    let read_again = |text: Option<String>| {
        Settings::parse(&TextFile::new("fuzz.toml", text.unwrap_or_default()))
    };
    let again = new.text(&file.path, Some(&file)).and_then(read_again);
    Some(again.map(|again| again == new))
}

/// Each macro has its line number as its value.
fn generate(text: &str, tables: Tables, published: &Lock) -> Result<()> {
    let header = Header::new("fuzz.h", text.into(), Origin::Vendor);
    Headers::default().choose_probes(std::slice::from_ref(&header), Sources::default())?;
    let constants = header.scan.defines().filter(|define| header.may_be_constant(&define.name));
    let values = constants
        .map(|define| (define.name.clone(), Value::Integer(define.line as i128, Repr::I32)));
    let headers = Headers { values: values.collect(), files: vec![header], ..Headers::default() };
    let (inputs, home) = (Inputs { headers, tables, ..Inputs::default() }, Home::Workspace);
    let resolved = pipeline::run(&inputs, published, &Options::complete(home))?;
    resolved.lock.readable_text("fuzz.toml".as_ref())?;
    Diff::between(published, &resolved.lock).to_string();
    let emitter = Emitter {
        api: &resolved.api,
        home,
        features: Features::OF_A_CRATE,
        has_accessors: false,
        has_functions: false,
    };
    let accessors = emitter.accessor_files(&Lock::default());
    emitter.enum_files().and(accessors).and(emitter.c_api_files()).map(drop)
}
