//! Reads each macro's group and extension off the comments above it.

use std::collections::{BTreeMap, BTreeSet};

use super::model::Origin;
use crate::error::Location;
use crate::read::header::Header;
use crate::read::headers::Headers;
use crate::read::repr::Repr;
use crate::read::scan::{Comment, Define, Event, Guard};
use crate::read::tables::Tables;
use crate::text::is_word_character;
use crate::version::Version;

/// The part of a header that a macro stands in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Section {
    pub extension: Option<String>,
    /// Set in `cl.h`, and elsewhere by a comment such as `OpenCL 3.1`.
    pub core: Option<Version>,
    pub heading: Heading,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heading {
    pub groups: Vec<String>,
    pub says_bitfield: bool,
    /// Prose has started a new paragraph since: it may be a note, or the heading of something else.
    pub is_interrupted: bool,
}

/// The sections of one header.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub macros: Vec<(&'a Define, Section)>,
    /// The first line of each run of code, in order.
    code: Vec<(usize, Guard, Section)>,
}

impl Section {
    pub(crate) fn origin(&self, guard: Guard, location: Location) -> Origin {
        let since = self.core.map(|core| guard.since.unwrap_or(core));
        Origin {
            since,
            extension: self.extension.clone(),
            beta: guard.beta,
            location,
            ..Origin::default()
        }
    }
}

impl Outline<'_> {
    /// The guard and section of a line of code.
    pub(crate) fn at(&self, line: usize) -> (Guard, Section) {
        let before = &self.code[..self.code.partition_point(|(start, ..)| *start <= line)];
        before.last().map(|(_, guard, section)| (*guard, section.clone())).unwrap_or_default()
    }

    pub(crate) fn origin(&self, line: usize, location: Location) -> Origin {
        let (guard, section) = self.at(line);
        section.origin(guard, location)
    }
}

pub(crate) struct HeadingReader<'a> {
    headers: &'a Headers,
    tables: &'a Tables,
    /// Lower-case headings that the tables translate.
    synonyms: BTreeMap<String, &'a str>,
    /// Extensions announce themselves with `#define cl_khr_x 1`.
    extensions: BTreeSet<&'a str>,
}

impl<'a> HeadingReader<'a> {
    pub(crate) fn new(headers: &'a Headers, tables: &'a Tables) -> Self {
        let synonyms = tables.groups.iter().flat_map(|(group, row)| {
            row.headings.iter().map(move |heading| (heading.to_lowercase(), group.as_str()))
        });
        let defines = headers.files.iter().flat_map(|header| header.scan.defines());
        let extensions =
            defines.map(|define| define.name.as_str()).filter(|name| name.starts_with("cl_"));
        Self { headers, tables, synonyms: synonyms.collect(), extensions: extensions.collect() }
    }

    pub(crate) fn outline(&self, header: &'a Header) -> Outline<'a> {
        let core = (header.is_core() || header.is_about_numbers()).then_some(Version::new(1, 0));
        let mut section = Section { core, ..Section::default() };
        let mut heading_is_used = false;
        let mut found = Outline::default();
        for event in &header.scan.events {
            match event {
                Event::Comment(comment) => {
                    if let Some(heading) = self.heading(comment) {
                        (section.heading, heading_is_used) = (heading, false);
                    } else if let Some(next) = self.section(comment).filter(|_| core.is_none()) {
                        section = next;
                    } else if comment.follows_blank_line
                        && !comment.text.to_lowercase().contains("reserved")
                    {
                        section.heading.is_interrupted |= heading_is_used;
                    }
                }
                Event::Define(define) if define.name.starts_with("cl_") && define.body == "1" => {
                    section.extension = Some(define.name.clone());
                }
                Event::Define(define) => {
                    heading_is_used = true;
                    found.macros.push((define, section.clone()));
                }
                Event::Code { line, guard } => {
                    if heading_is_used {
                        section.heading = Heading::default();
                    }
                    found.code.push((*line, *guard, section.clone()));
                }
            }
        }
        found
    }

    /// Reads `cl_x`, `cl_x - bitfield`, `cl_x and cl_y`, `cl_x or cl_y`, and the tables' synonyms.
    fn heading(&self, comment: &Comment) -> Option<Heading> {
        let text = comment.text.trim_end_matches([':', '.']);
        let (names, remark) = text.split_once(" - ").unwrap_or((text, ""));
        let says_bitfield = remark.starts_with("bitfield");
        let groups =
            names.split(" and ").flat_map(|part| part.split(" or ")).map(|name| {
                match self.synonyms.get(&name.to_lowercase()) {
                    Some(group) => Some((*group).to_owned()),
                    None => self.is_group(name, comment, says_bitfield).then(|| name.to_owned()),
                }
            });
        Some(Heading {
            groups: groups.collect::<Option<_>>()?,
            says_bitfield,
            is_interrupted: false,
        })
    }

    fn is_group(&self, name: &str, comment: &Comment, says_bitfield: bool) -> bool {
        if !name.contains('_') || comment.is_banner || self.extensions.contains(name) {
            return false;
        }
        let types = &self.headers.declarations.types;
        let is_declared = types.get(name).is_some() && Repr::of(name, types).is_some()
            || self.tables.groups.contains_key(name) && name.chars().all(is_word_character);
        is_declared || is_lower_case_name(name) && (says_bitfield || is_info_group(name))
    }

    /// Reads the banner of an extension, or `OpenCL 3.1`.
    fn section(&self, comment: &Comment) -> Option<Section> {
        if let Some(Ok(version)) = comment.text.strip_prefix("OpenCL ").map(str::parse) {
            return Some(Section { core: Some(version), ..Section::default() });
        }
        let labelled = comment.text.strip_prefix("Extension: ");
        let mut words = labelled.unwrap_or(&comment.text).split(' ');
        let name = words.next().filter(|name| is_lower_case_name(name))?;
        let is_extension = comment.is_banner
            || labelled.is_some()
            || self.extensions.contains(name)
            || matches!(words.next(), Some("extension") | None);
        is_extension.then(|| Section { extension: Some(name.to_owned()), ..Section::default() })
    }
}

fn is_lower_case_name(text: &str) -> bool {
    text.strip_prefix("cl_").is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_lowercase())
            && rest.chars().all(is_word_character)
    })
}

/// Whether the name has the form `cl_x_info` or `cl_x_info_vendor`.
pub(crate) fn is_info_group(name: &str) -> bool {
    name.rsplit('_').take(2).any(|word| word == "info")
}
