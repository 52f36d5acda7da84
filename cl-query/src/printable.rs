//! A driver's text, made safe to show.

use core::fmt::{self, Write};

/// Prints text with its control characters escaped, so that none can act on a terminal.
///
/// With `{:#}`, line breaks and tabs pass, for text of several lines such as a build log.
///
/// ```
/// assert_eq!(cl_query::Printable("GPU\x1B[2J").to_string(), r"GPU\u{1b}[2J");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keeps_layout = f.alternate();
        let mut characters = self.0.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '\r' if keeps_layout && characters.peek() == Some(&'\n') => {}
                '\n' | '\t' if keeps_layout => f.write_char(character)?,
                // The ranges reorder the text around them.
                '\0'..='\x1F'
                | '\x7F'..='\u{9F}'
                | '\u{202A}'..='\u{202E}'
                | '\u{2066}'..='\u{2069}' => {
                    write!(f, "{}", character.escape_default())?;
                }
                _ => f.write_char(character)?,
            }
        }
        Ok(())
    }
}
