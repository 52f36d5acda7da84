//! Compares names as people type them.

/// A name's words in lower case, without trademark signs.
#[derive(PartialEq, Eq)]
pub(super) struct Words(pub Vec<String>);

impl Words {
    pub(super) fn new(name: &str) -> Self {
        let name = name.to_lowercase().replace("(tm)", " ").replace("(r)", " ");
        let words = name.split(|character: char| !character.is_alphanumeric());
        Self(words.filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    /// Whether these whole words follow one another.
    pub(super) fn has_phrase(&self, phrase: &str) -> bool {
        let Self(wanted) = Self::new(phrase);
        !wanted.is_empty() && self.0.windows(wanted.len()).any(|words| words == wanted)
    }
}

/// Whether the name holds the text, or all of its words, or the text from a word's start on with other
/// spacing. `typed` is in lower case.
pub(super) fn matches(name: &str, typed: &str) -> bool {
    let (Words(words), Words(wanted)) = (Words::new(name), Words::new(typed));
    let is_respaced =
        || (0..words.len()).any(|first| words[first..].concat().starts_with(&wanted.concat()));
    name.to_lowercase().contains(typed)
        || !wanted.is_empty() && (wanted.iter().all(|word| words.contains(word)) || is_respaced())
}
