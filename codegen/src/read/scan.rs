//! Finds what the compiler drops: comments, the guards around each macro, and the order of both.

use std::collections::BTreeMap;

use crate::text::is_word_character;
use crate::version::Version;

/// What the enclosing `#if`s say about a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Guard {
    pub since: Option<Version>,
    pub beta: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Define {
    pub name: String,
    pub body: String,
    pub takes_arguments: bool,
    pub line: usize,
    pub guard: Guard,
}

/// A comment with no code before it on its line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Comment {
    /// The words, without the decoration, separated by single spaces.
    pub text: String,
    pub is_banner: bool,
    pub follows_blank_line: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Comment(Comment),
    Define(Define),
    /// The first line of a run of code under one guard.
    Code {
        line: usize,
        guard: Guard,
    },
}

/// A file's name, as an `#include` has it.
#[derive(Clone, Debug)]
pub(crate) struct Include {
    pub name: String,
    /// Whether it is in quotes, and not in angle brackets.
    pub is_quoted: bool,
    pub line: usize,
}

impl Include {
    /// `operand` has the quotes or the brackets.
    pub(crate) fn parse(operand: &str, line: usize) -> Option<Self> {
        let operand = operand.trim();
        let name = operand.strip_prefix(['<', '"'])?.strip_suffix(['>', '"'])?;
        Some(Self { name: name.to_owned(), is_quoted: operand.ends_with('"'), line })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Scan {
    pub events: Vec<Event>,
    /// Those whose name does not come from a macro.
    pub includes: Vec<Include>,
    /// The conditions and the code between the directives, in pieces, each with its first line. Only
    /// code ends in a line feed.
    pub code: Vec<(usize, String)>,
    /// Whether it may have an include guard.
    pub has_conditions: bool,
    pub lines: usize,
    /// Each deprecated function, with the last version in which it was not.
    pub last_versions: BTreeMap<String, Version>,
}

impl Scan {
    pub(crate) fn defines(&self) -> impl Iterator<Item = &Define> {
        self.events.iter().filter_map(|event| match event {
            Event::Define(define) => Some(define),
            _ => None,
        })
    }
}

/// Also drops a byte-order mark. A C compiler takes all three kinds of line end.
pub(crate) fn with_unix_line_ends(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Never fails: judging the header is the C compiler's job.
pub(crate) fn scan(text: &str) -> Scan {
    let text = with_unix_line_ends(text);
    let mut scanner = Scanner::default();
    scanner.scan.lines = text.lines().count();
    let mut rest = text.as_str();
    let mut line = 1;
    let mut follows_blank_line = true;
    while !rest.is_empty() {
        let (code, comments, after) = logical_line(rest);
        for comment in &comments {
            scanner.comment(comment, follows_blank_line);
        }
        match code.trim().strip_prefix('#') {
            Some(directive) => scanner.directive(directive.trim_start(), line),
            None => scanner.code(code.trim(), line),
        }
        follows_blank_line = comments.is_empty() && code.trim().is_empty();
        line += rest[..rest.len() - after.len()].matches('\n').count();
        rest = after;
    }
    scanner.scan
}

/// The macros of `-D` options.
pub(super) fn definitions(options: &[String]) -> Scan {
    let lines = options.iter().map(|option| format!("#define {}\n", option.replacen('=', " ", 1)));
    scan(&String::from_iter(lines))
}

/// Splits off one line with its continuations: its code, its leading comments, and what follows.
fn logical_line(mut rest: &str) -> (String, Vec<&str>, &str) {
    let mut code = String::new();
    let mut leading_comments = Vec::new();
    let mut is_blank = true;
    let mut in_string = false;
    while let Some(character) = rest.chars().next() {
        let comment = if in_string {
            None
        } else if let Some(body) = rest.strip_prefix("/*") {
            Some(body.split_once("*/").unwrap_or((body, "")))
        } else {
            rest.strip_prefix("//").map(|body| body.split_at(body.find('\n').unwrap_or(body.len())))
        };
        if let Some((comment, after)) = comment {
            if is_blank {
                leading_comments.push(comment);
            }
            code.push(' ');
            rest = after;
        } else if let Some(after) = rest.strip_prefix("\\\n") {
            rest = after;
        } else {
            rest = &rest[character.len_utf8()..];
            if character == '\n' {
                break;
            }
            in_string ^= character == '"' && !code.ends_with(['\\', '\'']);
            is_blank &= character.is_whitespace();
            code.push(character);
        }
    }
    (code, leading_comments, rest)
}

/// The length of the string or character literal that `text` starts with. A line's end closes an open one.
pub(super) fn literal_length(text: &str) -> usize {
    let mut is_escaped = false;
    let end = text[1..].find(|character| {
        let ends = character == '\n' || text.starts_with(character) && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |end| end + 2)
}

/// Whether the name has the form `clCreateThing`.
pub(crate) fn is_function_name(name: &str) -> bool {
    name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_word_character(character)).unwrap_or(text.len()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character))
}

#[derive(Default)]
struct Scanner {
    scan: Scan,
    /// One entry per open `#if`, each including those around it.
    guards: Vec<Guard>,
    last_function: String,
    /// The piece of code that the next line continues.
    open_piece: Option<usize>,
}

impl Scanner {
    fn guard(&self) -> Guard {
        self.guards.last().copied().unwrap_or_default()
    }

    fn comment(&mut self, raw: &str, follows_blank_line: bool) {
        let words: Vec<&str> = raw
            .split(|character: char| character == '*' || character.is_whitespace())
            .filter(|word| !word.is_empty())
            .collect();
        let is_banner = raw.contains("***");
        let comment = Comment { text: words.join(" "), is_banner, follows_blank_line };
        self.scan.events.push(Event::Comment(comment));
    }

    fn code(&mut self, code: &str, line: usize) {
        if code.is_empty() {
            return;
        }
        let pieces = &mut self.scan.code;
        let piece = self.open_piece.unwrap_or_else(|| {
            pieces.push((line, String::new()));
            pieces.len() - 1
        });
        pieces[piece].1.extend([code, "\n"]);
        self.open_piece = (!code.ends_with([';', '}'])).then_some(piece);

        let guard = self.guard();
        for word in words(code) {
            if is_function_name(word) {
                word.clone_into(&mut self.last_function);
            } else if let Some((_, marked)) = word.split_once("_SUFFIX__")
                && let Some(version) = marked.strip_suffix("_DEPRECATED")
                && let Some(version) = Version::of_macro(&format!("CL_{version}"))
            {
                self.scan.last_versions.insert(self.last_function.clone(), version);
            }
        }
        if !matches!(self.scan.events.last(), Some(Event::Code { guard: same, .. }) if *same == guard)
        {
            self.scan.events.push(Event::Code { line, guard });
        }
    }

    fn directive(&mut self, directive: &str, line: usize) {
        let (keyword, rest) = split_word(directive);
        if matches!(keyword, "elif" | "else" | "endif") {
            self.guards.pop();
        }
        if matches!(keyword, "if" | "elif") {
            self.scan.code.push((line, rest.to_owned()));
        }
        self.scan.has_conditions |= keyword.starts_with("if") || rest.trim() == "once";
        match keyword {
            "if" | "ifdef" | "elif" => self.open(rest),
            "ifndef" | "else" => self.open(""),
            "define" => self.define(rest.trim_start(), line),
            "include" => self.scan.includes.extend(Include::parse(rest, line)),
            _ => {}
        }
    }

    fn open(&mut self, condition: &str) {
        let mut guard = self.guard();
        // Only a conjunction of positive tests promises that each of them holds.
        if !condition.contains(['!', '|']) {
            for word in words(condition) {
                guard.since = guard.since.max(Version::of_macro(word));
                guard.beta |= word == "CL_ENABLE_BETA_EXTENSIONS";
            }
        }
        self.guards.push(guard);
    }

    fn define(&mut self, definition: &str, line: usize) {
        let (name, body) = split_word(definition);
        self.scan.events.push(Event::Define(Define {
            name: name.to_owned(),
            body: body.trim().to_owned(),
            takes_arguments: body.starts_with('('),
            line,
            guard: self.guard(),
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guards_nest_and_end_at_else() {
        let scan = scan(
            "#ifdef CL_VERSION_1_2\n#if defined(CL_ENABLE_BETA_EXTENSIONS)\n#define CL_A 1\n#endif\n\
             #define CL_B \\\n 2 /* two */\n#else\n#define CL_C(x) x\n#endif\n",
        );
        let found: Vec<_> = scan
            .defines()
            .map(|d| (d.name.as_str(), d.body.as_str(), d.line, d.guard.since, d.guard.beta))
            .collect();
        let since = Some(Version::new(1, 2));
        assert_eq!(
            found,
            [
                ("CL_A", "1", 3, since, true),
                ("CL_B", "2", 5, since, false),
                ("CL_C", "(x) x", 8, None, false)
            ]
        );
    }

    #[test]
    fn comments_and_strings_hide_each_other() {
        let scan = scan(
            "/*\n#define CL_A 1\n*/\n#define CL_B \"/*\"\n// #define CL_C 1\n#define CL_D 1\n",
        );
        assert_eq!(scan.defines().map(|d| d.name.as_str()).collect::<Vec<_>>(), ["CL_B", "CL_D"]);
    }

    #[test]
    fn arbitrary_text_gives_lines_inside_the_file() {
        let pieces =
            ["/*", "*/", "//", "\n", "\\\n", "\"", "#define ", "#if ", "#endif", "CL_é", " ", "*"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: String = (0..30).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let lines = text.lines().count();
            assert!(
                scan(&text).defines().all(|define| (1..=lines).contains(&define.line)),
                "{text:?}"
            );
        }
    }
}
