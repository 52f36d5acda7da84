//! Keeps the compiler's verdicts on a cached program's types.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::entry::Entry;
use super::fingerprint::Fingerprint;
use super::folder::Cache;
use crate::program::recipe::Recipe;

impl Recipe {
    fn verdicts_key(&self, checks: &[&str]) -> Option<(&Cache, Fingerprint)> {
        let (cache, build) = self.cached.get()?;
        let mut hasher = Sha256::new_with_prefix(build.as_bytes());
        checks.iter().for_each(|check| hasher.update([check.as_bytes(), b"\0"].concat()));
        Some((cache, Fingerprint(hasher.finalize().into())))
    }

    /// `checks` holds all that decides the verdicts, besides the build.
    pub(crate) fn load_verdicts(&self, checks: &[&str]) -> Option<Vec<bool>> {
        let (cache, key) = self.verdicts_key(checks)?;
        let bytes = cache.read(key)?;
        Some(Entry::decode(&bytes, key)?.root.bytes().map(|digit| digit == b'1').collect())
    }

    pub(crate) fn store_verdicts(&self, checks: &[&str], verdicts: &[bool]) {
        let Some((cache, key)) = self.verdicts_key(checks) else { return };
        let digits: String = verdicts.iter().map(|holds| if *holds { '1' } else { '0' }).collect();
        let entry = Entry { root: &digits, devices: Vec::new(), argument_info: HashMap::new() };
        // As for a binary, a failure costs only time.
        let _ = cache.write(key, &entry.encode(key));
    }
}
