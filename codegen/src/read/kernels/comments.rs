//! Finds a declaration's doc comment. libclang knows none for parameters, and its releases disagree on macros.

use std::ops::Range;

use super::model::Doc;
use crate::read::scan::literal_length;

/// The doc comments of one file.
pub(crate) struct Comments<'a> {
    text: &'a str,
    comments: Vec<Comment>,
}

/// One block, or `///` lines that follow each other.
struct Comment {
    range: Range<usize>,
    lines: Vec<String>,
    /// Whether it starts with `<`, and so is about what comes before it.
    is_trailing: bool,
}

impl<'a> Comments<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut comments: Vec<Comment> = Vec::new();
        for comment in ranges(text).filter_map(|range| Comment::new(text, range)) {
            match comments.last_mut() {
                Some(last) if last.is_continued_by(&comment, text) => {
                    last.range.end = comment.range.end;
                    last.lines.extend(comment.lines);
                }
                _ => comments.push(comment),
            }
        }
        Self { text, comments }
    }

    /// The comment of the name at `offset`, which must not start before `earliest`.
    pub(crate) fn about(&self, offset: usize, earliest: usize, is_in_list: bool) -> Doc {
        let (before, after) =
            self.comments.split_at(self.comments.partition_point(|it| it.range.end <= offset));
        let ends_declaration =
            |character| ";{}#".contains(character) || is_in_list && character == ',';
        let leading = before.last().filter(|comment| {
            let between = self.text.get(comment.range.end..offset).unwrap_or(";");
            !comment.is_trailing
                && comment.range.start >= earliest
                && !between.contains(ends_declaration)
        });
        let trailing = after.first().filter(|comment| {
            let between = self.text.get(offset..comment.range.start).unwrap_or("\n");
            // Only this declaration's own end may come between.
            let rest = between.trim_end_matches([' ', '\t', ';', ',', ')', '{']);
            comment.is_trailing && !rest.contains(['\n', ';', ',', '(', '{'])
        });
        leading.or(trailing).map(Comment::paragraphs).unwrap_or_default()
    }
}

impl Comment {
    fn new(text: &str, range: Range<usize>) -> Option<Self> {
        let whole = &text[range.clone()];
        let is_block = whole.starts_with("/*");
        let decoration = if is_block { '*' } else { '/' };
        let inner = if is_block { whole[2..].strip_suffix("*/")? } else { &whole[2..] };
        // A fourth slash or a third star starts a ruler.
        let body =
            inner.strip_prefix([decoration, '!']).filter(|body| !body.starts_with(decoration))?;
        let line = |line: &str| {
            let line = line.trim();
            if is_block { line.trim_start_matches('*').trim() } else { line }.to_owned()
        };
        let lines = body.strip_prefix('<').unwrap_or(body).split('\n').map(line).collect();
        Some(Self { range, lines, is_trailing: body.starts_with('<') })
    }

    fn is_continued_by(&self, next: &Self, text: &str) -> bool {
        let between = &text[self.range.end..next.range.start];
        self.is_trailing == next.is_trailing
            && [self, next].iter().all(|comment| text[comment.range.start..].starts_with("//"))
            && between.trim_matches([' ', '\t']) == "\n"
    }

    /// A blank line, a command such as `@param`, and an item of a list each start one.
    fn paragraphs(&self) -> Doc {
        let mut paragraphs = vec![String::new()];
        for line in &self.lines {
            match paragraphs.last_mut() {
                Some(last) if !line.is_empty() && !line.starts_with(['@', '\\', '-', '*']) => {
                    last.extend([" ", line])
                }
                _ => paragraphs.push(line.clone()),
            }
        }
        paragraphs
            .iter()
            .map(|text| text.trim().to_owned())
            .filter(|text| !text.is_empty())
            .collect()
    }
}

/// Where all comments are.
fn ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + text[position..].find(['/', '"', '\''])?;
            let rest = &text[start..];
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n'),
                [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
                [b'/', ..] => Some(1),
                _ => Some(literal_length(rest)),
            };
            position = start + length.unwrap_or(rest.len());
            if rest.starts_with('/') && position > start + 1 {
                return Some(start..position);
            }
        }
    })
}
