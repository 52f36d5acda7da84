//! What a program was built from, so that its compiler can be asked about its types later.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::revision::Revision;
use super::sources::Sources;
use crate::ffi::device::Device;
use crate::object::program::Program;

/// What diagnostics call the text that is appended to the sources.
pub(crate) const APPENDED: &str = "<checks>";

pub(crate) struct Recipe {
    pub(super) sources: Arc<Sources>,
    /// Those of the files that the compiler reads itself, from before the build.
    revisions: Vec<Option<Revision>>,
    pub devices: Vec<Device>,
    /// Whether each check compiles after the sources; `None` if the compiler cannot tell.
    pub verdicts: Mutex<HashMap<String, Option<bool>>>,
    #[cfg(feature = "cache")]
    pub(super) cached:
        std::sync::OnceLock<(super::cache::folder::Cache, super::cache::fingerprint::Fingerprint)>,
}

/// The identifiers in a program's sources.
pub(crate) struct Words<'a> {
    spelled: HashSet<&'a [u8]>,
    /// Whether there may be others: a macro pastes tokens, or an include cannot be followed.
    pub has_hidden: bool,
}

impl Words<'_> {
    pub(crate) fn contains(&self, word: &str) -> bool {
        self.spelled.contains(word.as_bytes())
    }
}

fn revisions(sources: &Sources) -> Vec<Option<Revision>> {
    let included = sources.scan.files.iter().map(|file| &file.path);
    sources.paths_on_disk().chain(included).map(|path| Revision::read(path)).collect()
}

impl Recipe {
    pub(super) fn new(sources: &Arc<Sources>, devices: &[Device]) -> Self {
        Self {
            sources: Arc::clone(sources),
            revisions: revisions(sources),
            devices: devices.to_vec(),
            verdicts: Mutex::default(),
            #[cfg(feature = "cache")]
            cached: std::sync::OnceLock::new(),
        }
    }

    /// A number that no earlier appended text has, for names that must be unique.
    pub(crate) fn unit_count(&self) -> usize {
        self.sources.compiled
    }

    /// Whether the compiler would still read the same files.
    pub(super) fn is_current(&self) -> bool {
        revisions(&self.sources) == self.revisions
    }

    pub(crate) fn words(&self) -> Words<'_> {
        let Sources { files, scan, options, .. } = &*self.sources;
        let own = files.iter().map(|file| &file.text[..]);
        let texts = own.chain(scan.files.iter().map(|file| &file.text[..]));
        let texts = texts.chain([options.as_bytes()]);
        let ends_word =
            |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(byte);
        let pastes = |text: &[u8]| text.windows(2).any(|pair| pair == b"##");
        Words {
            has_hidden: scan.is_incomplete || texts.clone().any(pastes),
            spelled: texts.flat_map(|text| text.split(ends_word)).collect(),
        }
    }
}

#[cfg(not(feature = "cache"))]
impl Recipe {
    pub(crate) fn load_verdicts(&self, _: &[&str]) -> Option<Vec<bool>> {
        None
    }

    pub(crate) fn store_verdicts(&self, _: &[&str], _: &[bool]) {}
}

impl Program {
    fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        self.handle.recipes.iter().filter_map(|any| any.downcast_ref())
    }

    /// That of a program which is built from source in one step.
    pub(crate) fn own_recipe(&self) -> Option<&Recipe> {
        self.recipes().next().filter(|_| !self.handle.is_linked)
    }

    /// The recipe of the source that defines the kernel, if that is known.
    pub(crate) fn recipe_for(&self, kernel: &str) -> Option<&Recipe> {
        if !self.handle.is_linked {
            return self.own_recipe();
        }
        // Two objects may give one name to different types.
        let mut naming = self.recipes().filter(|recipe| recipe.words().contains(kernel));
        naming.next().filter(|_| naming.next().is_none())
    }
}
