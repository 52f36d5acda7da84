//! Turns the output of clinfo into a recording.
//!
//! `paste` cleans and unwraps the text. `json`, `raw` and `labelled` each read it as entries, which `outline` puts
//! together. The format whose recording has the most answers wins.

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
mod wrapping;

use cl_recording::Recording;

use self::entry::Entry;
use self::paste::Paste;
use crate::Result;

/// What the text says if it is read as one format.
#[derive(Default)]
struct Reading {
    recording: Recording,
    warnings: Vec<String>,
    counts_no_platform: bool,
}

impl Reading {
    fn new(entries: &[Entry]) -> Result<Self> {
        let (recording, warnings) = outline::assemble(entries)?;
        let is_zero = |entry: &Entry| matches!(entry, Entry::PlatformCount(count) if count == "0");
        Ok(Self { recording, warnings, counts_no_platform: entries.iter().any(is_zero) })
    }

    /// Only answers that belong to a platform or a device count, since other programs print the same labels.
    fn rank(&self) -> (usize, bool) {
        let platforms = self.recording.platforms().iter().map(|own| own.answers().iter().count());
        let devices = self.recording.devices().map(|own| own.answers().iter().count());
        (platforms.chain(devices).sum(), self.counts_no_platform)
    }
}

/// Returns the recording, and warnings about what it lacks.
pub(crate) fn convert(text: &str) -> Result<(Recording, Vec<String>)> {
    let paste = Paste::new(text);
    let readers: [&dyn Fn() -> Vec<Entry>; 4] = [
        &|| json::entries(&paste),
        &|| raw::entries(&paste),
        &|| labelled::entries(&paste, &table::AMD),
        &|| labelled::entries(&paste, &table::CLINFO),
    ];
    let mut best = Reading::default();
    let mut formats_with_devices = 0;
    for read in readers {
        let reading = Reading::new(&read())?;
        formats_with_devices += usize::from(reading.recording.devices().next().is_some());
        if reading.rank() >= best.rank() {
            best = reading;
        }
    }
    let Reading { recording, mut warnings, counts_no_platform } = best;
    if formats_with_devices > 1 {
        warnings.push("left out: a second output in another format, with fewer answers".to_owned());
    }
    let encoding = text
        .contains(char::REPLACEMENT_CHARACTER)
        .then_some("some of it is not UTF-8, nor UTF-16 with a byte-order mark");
    let describes_a_platform =
        recording.platforms().iter().any(|own| own.answers().iter().next().is_some());
    if recording.platforms().is_empty() && counts_no_platform {
        warnings.push("clinfo found no platform on that machine".to_owned());
    } else if !describes_a_platform && recording.devices().next().is_none() {
        let problem = "it holds no platform, as clinfo, `clinfo --raw`, `clinfo --json` or AMD's clinfo would print it";
        return Err([problem].into_iter().chain(encoding).collect::<Vec<_>>().join("; ").into());
    }
    warnings.extend(encoding.map(str::to_owned));
    Ok((recording, warnings))
}

#[cfg(test)]
mod tests {
    use cl_recording::Answers;

    use crate::group::Group;

    fn is_part<K: Group>(part: &Answers<K>, whole: &Answers<K>) -> bool {
        part.iter().all(|(key, answer)| whole.get(key) == Some(answer))
    }

    #[test]
    fn an_output_that_is_cut_anywhere_has_only_true_values() {
        let outputs = [
            include_str!("../../tests/outputs/plain.txt"),
            include_str!("../../tests/outputs/old.txt"),
            include_str!("../../tests/outputs/amd.txt"),
            include_str!("../../tests/outputs/raw.txt"),
            include_str!("../../tests/outputs/json.txt"),
        ];
        for text in outputs {
            let (whole, _) = super::convert(text).unwrap();
            let mut most_devices = 0;
            // A cut inside a run of spaces is like one at its end.
            let ends = (0..text.len()).filter(|end| !text[*end..].starts_with("  "));
            for end in ends.step_by(text.len().div_ceil(1500)) {
                let cut = &text[..end];
                let Ok((part, _)) = super::convert(cut) else { continue };
                assert!(part.platforms().len() <= whole.platforms().len(), "{cut}");
                for (part, whole) in part.platforms().iter().zip(whole.platforms()) {
                    assert!(is_part(part.answers(), whole.answers()), "{cut}");
                    let [part, whole] =
                        [part, whole].map(|platform| platform.devices().unwrap_or_default());
                    let mut pairs = part.iter().zip(whole);
                    assert!(part.len() <= whole.len(), "{cut}");
                    assert!(
                        pairs.all(|(part, whole)| is_part(part.answers(), whole.answers())),
                        "{cut}"
                    );
                }
                most_devices = most_devices.max(part.devices().count());
            }
            assert_eq!(most_devices, whole.devices().count());
        }
    }
}
