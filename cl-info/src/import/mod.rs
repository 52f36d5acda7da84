//! Turns the output of clinfo into a recording.
//!
//! `paste` cleans the text. `json`, `raw` and `labelled` each read it as entries, and `outline` puts together
//! those of the format that has found the most answers.

mod block;
mod entry;
mod forms;
mod json;
mod labelled;
mod outline;
mod paste;
mod raw;
mod table;
mod values;
mod warnings;

use cl_recording::Recording;

use self::entry::Entry;
use self::paste::Paste;
use self::table::Table;
use crate::Result;

/// Returns the recording, and warnings about what it lacks.
pub(crate) fn convert(text: &str) -> Result<(Recording, Vec<String>)> {
    let paste = Paste::new(text);
    let readers: [&dyn Fn() -> Vec<Entry>; 4] = [
        &|| json::entries(&paste),
        &|| raw::entries(&paste),
        &|| labelled::entries(&paste, &Table::amd()),
        &|| labelled::entries(&paste, &Table::clinfo()),
    ];
    let answers = |entries: &Vec<Entry>| {
        entries
            .iter()
            .filter(|entry| matches!(entry, Entry::Answer(..) | Entry::PlatformCount(_)))
            .count()
    };
    let entries = readers.iter().map(|read| read()).max_by_key(answers).unwrap_or_default();
    let (recording, mut warnings) = outline::assemble(&entries)?;
    let encoding = text
        .contains(char::REPLACEMENT_CHARACTER)
        .then_some("some of it is not UTF-8, nor UTF-16 with a byte-order mark");
    let describes_a_platform =
        recording.platforms().iter().any(|own| own.answers().iter().next().is_some());
    let is_zero = |entry: &Entry| matches!(entry, Entry::PlatformCount(count) if count == "0");
    if recording.platforms().is_empty() && entries.iter().any(is_zero) {
        warnings.push("clinfo found no platform on that machine".to_owned());
    } else if !describes_a_platform && recording.devices().next().is_none() {
        let problem = "it holds no platform, as clinfo, `clinfo --raw`, `clinfo --json` or AMD's clinfo would print it";
        return Err([problem].into_iter().chain(encoding).collect::<Vec<_>>().join("; ").into());
    }
    warnings.extend(encoding.map(str::to_owned));
    Ok((recording, warnings))
}
