//! Limits how long one statement is. libclang recurses once for each `else`, loop and comma, until its stack overflows.

use crate::text::is_word_character;

/// That is a chain of about 500 `else if`s.
const MAX_STATEMENT_TOKENS: usize = 8000;

/// Follows the tokens of one file. A finished statement or element does not count towards those around it.
#[derive(Default)]
pub(super) struct Statements {
    /// The tokens of the open statements.
    length: usize,
    open_parentheses: usize,
    blocks: Vec<Block>,
    /// Whether the next brace is that of an enum.
    is_in_enum: bool,
    /// The last token, if it is one character.
    previous: Option<char>,
}

#[derive(Clone, Copy, Default)]
struct Block {
    /// The length at its opening brace.
    start: usize,
    /// Whether commas separate its elements, as in an initializer or an enum.
    is_list: bool,
    outer_parentheses: usize,
}

impl Statements {
    pub(super) fn add(&mut self, token: &str) -> Result<(), String> {
        let block = self.blocks.last().copied().unwrap_or_default();
        let follows_an_end = match self.previous {
            Some(';') => true,
            // An operator can continue a compound literal.
            Some('}') => token == "{" || token.starts_with(is_word_character),
            Some(',') => block.is_list,
            _ => false,
        };
        if follows_an_end && self.open_parentheses == 0 && token != "else" {
            self.length = block.start;
        }
        self.length += 1;
        match token {
            "enum" => self.is_in_enum = true,
            ";" | "," => self.is_in_enum = false,
            "(" => self.open_parentheses += 1,
            ")" => self.open_parentheses = self.open_parentheses.saturating_sub(1),
            "{" => self.blocks.push(Block {
                start: self.length,
                is_list: block.is_list
                    || self.previous == Some('=')
                    || std::mem::take(&mut self.is_in_enum),
                outer_parentheses: std::mem::take(&mut self.open_parentheses),
            }),
            "}" => {
                self.blocks.pop();
                self.length = block.start;
                // Both branches of an `#if` may have opened a function's parameters.
                self.open_parentheses =
                    if self.blocks.is_empty() { 0 } else { block.outer_parentheses };
            }
            _ => {}
        }
        self.previous = token.parse().ok();
        if self.length > MAX_STATEMENT_TOKENS {
            return Err(format!(
                "makes one statement longer than the limit of {MAX_STATEMENT_TOKENS} tokens"
            ));
        }
        Ok(())
    }
}
