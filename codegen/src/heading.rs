//! Reads each macro's group and extension off the comments above it.

use std::collections::{BTreeMap, BTreeSet};

use crate::Version;
use crate::model::Repr;
use crate::read::scan::{Comment, Define, Event, is_word_character};
use crate::read::{Header, Headers};
use crate::table::Tables;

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

    /// Each macro of the header, with its section.
    pub(crate) fn sections(&self, header: &'a Header) -> Vec<(&'a Define, Section)> {
        let core = header.is_core().then_some(Version::new(1, 0));
        let mut section = Section { core, ..Section::default() };
        let mut heading_is_used = false;
        let mut found = Vec::new();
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
                    found.push((define, section.clone()));
                }
                Event::Code if heading_is_used => section.heading = Heading::default(),
                Event::Code => {}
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
        if !is_lower_case_name(name) || comment.is_banner || self.extensions.contains(name) {
            return false;
        }
        let is_declared = Repr::of(name, &self.headers.declarations).is_some()
            || self.tables.groups.contains_key(name);
        is_declared || says_bitfield || is_info_group(name)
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
