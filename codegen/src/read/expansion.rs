//! Measures what macros expand to before libclang sees them, since it has no limits: it overflows its stack at a
//! long expression, and fills the memory with macros that double each other.
//!
//! Conditions are not evaluated. Of a macro's definitions, the longest counts.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::declarations::MAX_NAMES;
use super::header::Header;
use super::scan::{Define, Scan, literal_length};
use crate::error::Error;
use crate::text::is_word_character;

/// The most tokens in one declaration or value, after expansion. The longest in the Khronos headers has 150.
pub(crate) const MAX_EXPRESSION_TOKENS: usize = 1500;
/// The most tokens that all macros together may produce. The Khronos headers need 20,000.
const MAX_EXPANDED_TOKENS: usize = 2_000_000;
const MAX_ARGUMENT_DEPTH: usize = 100;

type Token<'a> = Cow<'a, str>;
/// The limit that was passed.
type Measured<T> = Result<T, String>;

/// What a piece of code is like after expansion.
#[derive(Default)]
pub(super) struct Shape {
    length: usize,
    open_brackets: isize,
    /// Whether the compiler would lose its place in the text that follows.
    is_unbalanced: bool,
    /// Whether it has a `-` or a `~`. If not, a negative value comes from a bit that was shifted into the sign.
    pub has_negation: bool,
}

impl Shape {
    pub(super) fn may_be_expression(&self) -> bool {
        !self.is_unbalanced && self.open_brackets == 0
    }

    fn add(&mut self, token: &str) -> Measured<()> {
        self.length += 1;
        match token {
            "(" | "[" => self.open_brackets += 1,
            ")" | "]" => self.open_brackets -= 1,
            "-" | "~" => self.has_negation = true,
            ";" => self.length = 0,
            "," if self.open_brackets <= 0 => self.length = 0,
            "{" | "}" => (self.length, self.is_unbalanced) = (0, true),
            _ => {}
        }
        self.is_unbalanced |= self.open_brackets < 0;
        if self.length > MAX_EXPRESSION_TOKENS {
            return Err(format!("expands past the limit of {MAX_EXPRESSION_TOKENS} tokens"));
        }
        Ok(())
    }
}

enum Pending<'a> {
    Token(Token<'a>),
    /// The end of a macro's expansion, after which it can expand again.
    End(&'a str),
}

pub(super) struct Expander<'a> {
    macros: HashMap<&'a str, &'a Define>,
    active: HashSet<&'a str>,
    budget: usize,
}

impl<'a> Expander<'a> {
    /// Knows the macros of the options and of the files, unless there are too many.
    pub(super) fn for_files(given: &'a Scan, files: &'a [Header]) -> Result<Self, Error> {
        let defines = || files.iter().flat_map(|it| it.scan.defines().map(move |own| (it, own)));
        if let Some((header, define)) = defines().nth(MAX_NAMES) {
            let problem = format!("the headers have more macros than the limit of {MAX_NAMES}");
            return Err(Error::at(&header.location(define.line), problem));
        }
        Ok(Self::new(given.defines().chain(defines().map(|(_, own)| own))))
    }

    fn new(defines: impl Iterator<Item = &'a Define>) -> Self {
        let mut macros: HashMap<&str, &Define> = HashMap::new();
        for define in defines {
            let longest = macros.entry(&define.name).or_insert(define);
            if define.body.len() > longest.body.len() {
                *longest = define;
            }
        }
        Self { macros, active: HashSet::new(), budget: MAX_EXPANDED_TOKENS }
    }

    pub(super) fn measure(&mut self, code: &'a str) -> Measured<Shape> {
        let mut shape = Shape::default();
        self.expand(&mut tokens(code), 0, &mut |token| shape.add(&token))?;
        Ok(shape)
    }

    /// Measures all of a file but its `#define`s. `inspect` gets each token that is not in a directive.
    pub(super) fn measure_code(
        &mut self,
        header: &'a Header,
        inspect: &mut dyn FnMut(&str) -> Measured<()>,
    ) -> Result<(), Error> {
        for (line, code) in &header.scan.code {
            let is_condition = !code.ends_with('\n');
            let mut shape = Shape::default();
            let mut add = |token: Token<'_>| {
                shape.add(&token).and_then(|()| if is_condition { Ok(()) } else { inspect(&token) })
            };
            self.expand(&mut tokens(code), 0, &mut add).map_err(|limit| {
                Error::at(&header.location(*line), format_args!("this code {limit}"))
            })?;
        }
        Ok(())
    }

    fn spend(&mut self, tokens: usize) -> Measured<()> {
        let problem = || format!("takes the macros past the limit of {MAX_EXPANDED_TOKENS} tokens");
        self.budget = self.budget.checked_sub(tokens).ok_or_else(problem)?;
        Ok(())
    }

    fn expand(
        &mut self,
        input: &mut dyn Iterator<Item = Token<'a>>,
        depth: usize,
        output: &mut dyn FnMut(Token<'a>) -> Measured<()>,
    ) -> Measured<()> {
        if depth > MAX_ARGUMENT_DEPTH {
            return Err(format!("nests macro calls past the limit of {MAX_ARGUMENT_DEPTH}"));
        }
        // The next token is last.
        let mut pending = Vec::new();
        while let Some(token) = self.next(&mut pending, input) {
            let define = self.macros.get(&*token).filter(|_| !self.active.contains(&*token));
            let Some(&define) = define else {
                output(token)?;
                continue;
            };
            let replacement = if define.takes_arguments {
                let Some(arguments) = self.arguments(&mut pending, input)? else {
                    output(token)?;
                    continue;
                };
                self.substitute(&define.body, &arguments, depth)?
            } else {
                self.substitute(&define.body, &[], depth)?
            };
            self.active.insert(&define.name);
            pending.push(Pending::End(&define.name));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(())
    }

    fn next(
        &mut self,
        pending: &mut Vec<Pending<'a>>,
        input: &mut dyn Iterator<Item = Token<'a>>,
    ) -> Option<Token<'a>> {
        loop {
            match pending.pop() {
                Some(Pending::Token(token)) => return Some(token),
                Some(Pending::End(name)) => self.active.remove(name),
                None => return input.next(),
            };
        }
    }

    /// `None` if no list of arguments follows. A call has at least one, which may be empty.
    fn arguments(
        &mut self,
        pending: &mut Vec<Pending<'a>>,
        input: &mut dyn Iterator<Item = Token<'a>>,
    ) -> Measured<Option<Vec<Vec<Token<'a>>>>> {
        let first = self.next(pending, input);
        if first.as_deref() != Some("(") {
            pending.extend(first.map(Pending::Token));
            return Ok(None);
        }
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut open = 0;
        while let Some(token) = self.next(pending, input) {
            self.spend(1)?;
            match &*token {
                ")" if open == 0 => break,
                "," if open == 0 => arguments.push(std::mem::take(&mut argument)),
                other => {
                    open += i32::from(other == "(") - i32::from(other == ")");
                    argument.push(token);
                }
            }
        }
        arguments.push(argument);
        Ok(Some(arguments))
    }

    /// With arguments, `body` starts with the list of parameters.
    fn substitute(
        &mut self,
        body: &'a str,
        arguments: &[Vec<Token<'a>>],
        depth: usize,
    ) -> Measured<Vec<Token<'a>>> {
        let split = body.split_once(')').filter(|_| !arguments.is_empty());
        let (parameters, body) = split.unwrap_or(("", body));
        let parameters: Vec<&str> = parameters.trim_start_matches('(').split(',').collect();
        let mut replacement: Vec<Token<'a>> = Vec::new();
        let mut body = tokens(body).peekable();
        let mut is_pasted = false;
        while let Some(token) = body.next() {
            if token == "##" {
                is_pasted = true;
                continue;
            }
            let start = replacement.len();
            let is_raw = is_pasted || body.peek().is_some_and(|next| next == "##");
            match passed(&token, &parameters, arguments) {
                None => replacement.push(token),
                Some(_) if replacement.last().is_some_and(|last| last == "#") => {}
                Some(passed) if is_raw => replacement.extend(passed),
                Some(passed) => self.expand(&mut passed.into_iter(), depth + 1, &mut |token| {
                    replacement.push(token);
                    Ok(())
                })?,
            }
            self.spend(1.max(replacement.len() - start))?;
            if std::mem::take(&mut is_pasted) && (1..replacement.len()).contains(&start) {
                let right = replacement.remove(start);
                self.spend(right.len())?;
                replacement[start - 1].to_mut().push_str(&right);
            }
        }
        Ok(replacement)
    }
}

/// The tokens that are passed for `name`, if it is a parameter.
fn passed<'a>(
    name: &str,
    parameters: &[&str],
    arguments: &[Vec<Token<'a>>],
) -> Option<Vec<Token<'a>>> {
    let name = if name == "__VA_ARGS__" { "" } else { name };
    let index = parameters.iter().position(|own| own.trim_matches([' ', '\t', '.']) == name)?;
    let end = if parameters[index].contains("...") { arguments.len() } else { index + 1 };
    Some(arguments.get(index..end).unwrap_or_default().join(&Token::from(",")))
}

/// Words, string literals, `##`, and single characters.
fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = match rest.chars().next()? {
            '#' if rest.starts_with("##") => 2,
            '"' | '\'' => literal_length(rest),
            first if is_word_character(first) => {
                rest.find(|character| !is_word_character(character)).unwrap_or(rest.len())
            }
            other => other.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::scan::scan;

    #[test]
    fn calls_pasting_and_recursion_expand_as_in_c() {
        let scan = scan(
            "#define TWICE(x) x x\n#define APPLY(f, ...) f(__VA_ARGS__)\n#define JOIN(a, b) a ## b\n\
             #define AB 1 + AB\n#define TEXT(x) #x\n",
        );
        let mut expanded = String::new();
        let mut code = tokens("APPLY(TWICE, JOIN(A, B)) TEXT(AB AB) TWICE ')'");
        let mut output = |token: Token<'_>| {
            expanded += &token;
            Ok(())
        };
        Expander::new(scan.defines()).expand(&mut code, 0, &mut output).unwrap();
        // A name that has stopped its own expansion is not marked, so this measures more than C would.
        assert!(expanded.starts_with("1+1+") && expanded.ends_with("AB#TWICE')'"), "{expanded}");
    }
}
