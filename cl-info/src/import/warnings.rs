//! What an import has left out, as one warning for each kind.

use std::collections::HashSet;

const MOST_EXAMPLES: usize = 12;
const MOST_CHARACTERS: usize = 60;

#[derive(Default)]
pub(super) struct Warnings {
    pub unknown: Summary,
    pub unreadable: Summary,
    pub incomplete: Summary,
    pub stray: Summary,
    /// Whether the platforms or devices may come from several outputs.
    pub may_be_merged: bool,
}

impl Warnings {
    pub(super) fn lines(&self) -> Vec<String> {
        let kinds = [
            ("left out, as the label cannot be mapped to a query", &self.unknown),
            ("left out, as the value cannot be read", &self.unreadable),
            (
                "left out, as the text is cut short, wrapped or lacks its last line end",
                &self.incomplete,
            ),
            ("left out, as it belongs to no device of the first output", &self.stray),
        ];
        let kinds = kinds.into_iter().filter(|(_, summary)| !summary.examples.is_empty());
        let lines = kinds.map(|(heading, summary)| format!("{heading}: {}", summary.text()));
        let merged = "the text lacks the number of platforms, so nothing shows that all of it describes one machine";
        lines.chain(self.may_be_merged.then(|| merged.to_owned())).collect()
    }
}

#[derive(Default)]
pub(super) struct Summary {
    examples: Vec<String>,
    seen: HashSet<String>,
}

impl Summary {
    pub(super) fn add(&mut self, item: String) {
        if self.examples.len() < MOST_EXAMPLES && !self.seen.contains(&item) {
            self.examples.push(item.clone());
        }
        self.seen.insert(item);
    }

    fn text(&self) -> String {
        match self.seen.len() - self.examples.len() {
            0 => self.examples.join(", "),
            more => format!("{}, and {more} more", self.examples.join(", ")),
        }
    }
}

/// The start of a text from the input, in quotes.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(MOST_CHARACTERS).collect::<String>())
}
