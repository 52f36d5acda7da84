//! The stages after libclang, for this project's fuzz targets. They are no part of the public API.

use crate::diff::Diff;
use crate::emit::Emitter;
use crate::emit::features::Features;
use crate::error::{Error, Result};
use crate::input::TextFile;
use crate::lock::Lock;
use crate::pipeline::{self, Inputs, Options};
use crate::read::header::{Header, Origin};
use crate::read::headers::Headers;
use crate::read::kernels::comments::Comments;
use crate::read::kernels::model::Text;
use crate::read::repr::{Repr, Value};
use crate::read::sources::Sources;
use crate::read::tables::Tables;
use crate::resolve::api::Home;
use crate::resolve::kernels::bindings::{Bindings, KernelItem, Name};
use crate::settings::Settings;
use crate::text::is_word_character;

/// Keeps one run of the fuzzer short.
const MAX_COMMENTED_WORDS: usize = 50;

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

/// Finds the doc comment of each word in OpenCL C, and writes it as Rust.
pub fn comments(text: &str) -> Result<()> {
    let comments = Comments::new(text);
    let words = text.match_indices(is_word_character).take(MAX_COMMENTED_WORDS);
    let kernel = |(offset, _)| KernelItem {
        name: Name::new("k".to_owned(), "k"),
        doc: comments.about(offset, 0, offset % 2 == 0),
        arguments_type: "KArgs".to_owned(),
        arguments: Vec::new(),
    };
    let sources = vec![Text { name: "fuzz.cl".to_owned(), text: text.to_owned() }];
    let kernels = words.map(kernel).collect();
    let bindings =
        Bindings { types: Vec::new(), kernels, sources, headers: Vec::new(), options: None };
    let module = crate::emit::kernels::module(&bindings)?;
    syn::parse_file(&module)
        .map(drop)
        .map_err(|cause| Error::new(format_args!("the generated code is not valid Rust: {cause}")))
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
