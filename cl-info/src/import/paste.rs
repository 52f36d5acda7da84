//! Undoes what terminals, editors, mail and chat windows do to text.

const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// The byte-order mark, the zero-width space and the word joiner.
const INVISIBLE: [char; 3] = ['\u{FEFF}', '\u{200B}', '\u{2060}'];

/// The lines that hold anything. Indentation is gone too, as a paste seldom keeps it.
pub(super) struct Paste {
    text: String,
    /// Whether the last line lacks its end, so that it may have been cut.
    is_open: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    pub may_be_cut: bool,
}

impl Paste {
    pub(super) fn new(pasted: &str) -> Self {
        let mut paste = Self { text: String::with_capacity(pasted.len()), is_open: false };
        for line in pasted.split_inclusive(LINE_ENDS) {
            let plain =
                anstream::adapter::strip_str(line.trim_end_matches(LINE_ENDS)).flat_map(str::chars);
            let plain: String = plain
                .filter(|character| !INVISIBLE.contains(character))
                .map(|own| if own.is_whitespace() && own != '\t' { ' ' } else { own })
                .collect();
            let text = plain.trim_start_matches(['>', '`', ' ', '\t']);
            let text = text.trim_end_matches(['`', ' ', '\t']);
            if !text.is_empty() {
                paste.text.extend([text, "\n"]);
                paste.is_open = !line.ends_with(LINE_ENDS) && !plain.trim_end().ends_with('`');
            }
        }
        paste
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut lines = self.text.lines().peekable();
        std::iter::from_fn(move || {
            let text = lines.next()?;
            Some(Line { text, may_be_cut: self.is_open && lines.peek().is_none() })
        })
    }
}

/// Whether a line looks like the rest of a list of names that a window has wrapped.
pub(super) fn is_wrapped_rest(line: &str) -> bool {
    let is_name = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_;:.-".contains(&byte))
    };
    let is_fragment = !line.contains(' ')
        && line.starts_with(|first: char| first.is_ascii_lowercase() || first.is_ascii_digit());
    line.split_whitespace().all(is_name) && (line.contains('_') || is_fragment)
}
