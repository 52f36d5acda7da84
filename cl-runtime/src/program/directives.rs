//! Splits source text into lines, and recognises the directives that `#include` has to know about.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Only space and comments.
    Blank,
    Include {
        name: String,
        is_quoted: bool,
    },
    PragmaOnce,
    /// Opens a conditional; with the macro's name if it is `#ifndef NAME` or `#if !defined(NAME)`.
    If {
        undefined: Option<String>,
    },
    Else,
    EndIf,
    Define(String),
    Undef(String),
    Other,
}

/// A line with its continuations, and with the rest of any comment that starts on it.
#[derive(Clone, Debug)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    pub number: u32,
    pub next_number: u32,
    pub kind: Kind,
}

#[inline]
pub(super) fn lines(mut rest: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut number = 1;
    while !rest.is_empty() {
        let (code, length) = first_line(rest.as_bytes());
        let (text, after) = rest.split_at(length);
        let next_number = number + text.matches('\n').count() as u32;
        lines.push(Line {
            text,
            number,
            next_number,
            kind: kind(String::from_utf8_lossy(&code).trim()),
        });
        (rest, number) = (after, next_number);
    }
    lines
}

/// The first line without its comments and splices, and how many bytes it takes.
#[inline]
fn first_line(text: &[u8]) -> (Vec<u8>, usize) {
    #[derive(Clone, Copy)]
    enum Inside {
        Code,
        Quotes(u8),
        LineComment,
        BlockComment,
    }
    let mut code = Vec::new();
    let (mut inside, mut at) = (Inside::Code, 0);
    loop {
        let (next, step) = match (inside, &text[at..]) {
            (_, []) => return (code, at),
            (_, [b'\\', b'\n', ..]) => (inside, 2),
            (Inside::BlockComment, [b'*', b'/', ..]) => (Inside::Code, 2),
            (Inside::BlockComment, _) => (inside, 1),
            (_, [b'\n', ..]) => return (code, at + 1),
            (Inside::LineComment, _) => (inside, 1),
            (Inside::Code, [b'/', b'/', ..]) => (Inside::LineComment, 2),
            (Inside::Code, [b'/', b'*', ..]) => {
                code.push(b' ');
                (Inside::BlockComment, 2)
            }
            (Inside::Quotes(_), [b'\\', escaped, ..]) => {
                code.extend_from_slice(&[b'\\', *escaped]);
                (inside, 2)
            }
            (_, &[byte, ..]) => {
                code.push(byte);
                match inside {
                    Inside::Code if byte == b'"' || byte == b'\'' => (Inside::Quotes(byte), 1),
                    Inside::Quotes(quote) if byte == quote => (Inside::Code, 1),
                    _ => (inside, 1),
                }
            }
        };
        (inside, at) = (next, at + step);
    }
}

/// The identifier at the start of the text, and what follows it.
#[inline]
fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let length =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    (&text[..length], text[length..].trim_start())
}

#[inline]
fn kind(code: &str) -> Kind {
    let Some(directive) = code.strip_prefix('#') else {
        return if code.is_empty() { Kind::Blank } else { Kind::Other };
    };
    match word(directive) {
        ("include", target) => include(target).unwrap_or(Kind::Other),
        ("pragma", "once") => Kind::PragmaOnce,
        ("ifndef", name) => Kind::If { undefined: Some(name.to_owned()) },
        ("if", condition) => Kind::If { undefined: tested_for_absence(condition) },
        ("ifdef", _) => Kind::If { undefined: None },
        ("else" | "elif" | "elifdef" | "elifndef", _) => Kind::Else,
        ("endif", _) => Kind::EndIf,
        ("define", rest) => Kind::Define(word(rest).0.to_owned()),
        ("undef", rest) => Kind::Undef(word(rest).0.to_owned()),
        _ => Kind::Other,
    }
}

#[inline]
fn include(target: &str) -> Option<Kind> {
    let (is_quoted, close) = if target.starts_with('"') { (true, '"') } else { (false, '>') };
    let (name, _) = target.strip_prefix(if is_quoted { '"' } else { '<' })?.split_once(close)?;
    Some(Kind::Include { name: name.to_owned(), is_quoted })
}

#[inline]
fn tested_for_absence(condition: &str) -> Option<String> {
    let ("defined", operand) = word(condition.strip_prefix('!')?) else { return None };
    let (name, rest) = word(operand.strip_prefix('(').unwrap_or(operand));
    matches!(rest, "" | ")").then(|| name.to_owned())
}

/// The macro of a guard that spans the whole file: `#ifndef X`, `#define X`, and the last `#endif`.
pub(super) fn include_guard<'a>(lines: &'a [Line<'_>]) -> Option<&'a str> {
    let mut kinds = lines
        .iter()
        .map(|line| &line.kind)
        .filter(|kind| !matches!(kind, Kind::Blank | Kind::PragmaOnce));
    let (Kind::If { undefined: Some(tested) }, Kind::Define(defined)) =
        (kinds.next()?, kinds.next()?)
    else {
        return None;
    };
    let mut depth = 1;
    for kind in kinds {
        match kind {
            _ if depth == 0 => return None,
            Kind::Else if depth == 1 => return None,
            Kind::If { .. } => depth += 1,
            Kind::EndIf => depth -= 1,
            _ => {}
        }
    }
    (depth == 0 && tested == defined).then_some(tested)
}
