//! The files of a cache. Each is written under another name and then renamed, so no process needs a lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::fingerprint::Fingerprint;

const ENTRY: &str = "clbin";
const UNFINISHED: &str = "tmp";
/// An unfinished file of this age was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(3600);

const DEFAULT_MAX_BYTES: u64 = 512 << 20;

/// A folder of program binaries, which many processes can share.
///
/// A problem with the folder never fails a build. A damaged or rejected entry is rebuilt, and a folder that cannot be
/// written stays empty. [The module](crate::cache) has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// Creates a cache of at most 512 MiB. The folder is made when the first entry is stored.
    ///
    /// # Safety
    ///
    /// No one may write a forged entry to the folder. A checksum catches damage, but not forgery, and drivers for CPUs
    /// run a binary as machine code. So do not use a folder that other users can write to.
    pub unsafe fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: DEFAULT_MAX_BYTES }
    }

    /// Sets the largest size of the cache. Beyond that, the entries that have been unused for the longest time are
    /// removed.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    fn path(&self, key: Fingerprint) -> PathBuf {
        self.folder.join(format!("{key}.{ENTRY}"))
    }

    pub(super) fn read(&self, key: Fingerprint) -> Option<Vec<u8>> {
        let path = self.path(key);
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= self.max_bytes)?;
        let _ = File::options()
            .append(true)
            .open(&path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        fs::read(path).ok()
    }

    pub(super) fn write(&self, key: Fingerprint, bytes: &[u8]) -> io::Result<()> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        if bytes.len() as u64 <= self.max_bytes {
            let (prefix, suffix) = (format!("{key}."), format!(".{UNFINISHED}"));
            let mut builder = tempfile::Builder::new();
            // As for any new file, the umask decides: a folder may be filled for other users to read.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut unfinished =
                builder.prefix(&prefix).suffix(&suffix).tempfile_in(&self.folder)?;
            unfinished.write_all(bytes)?;
            unfinished.persist(self.path(key))?;
        }
        self.evict()
    }

    /// Leaves files that are not ours alone.
    fn evict(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for file in self.folder.read_dir()?.flatten() {
            let (name, Ok(metadata)) = (file.file_name(), file.metadata()) else { continue };
            let Some((key, rest)) = name.to_str().and_then(|name| name.split_once('.')) else {
                continue;
            };
            let used = metadata.modified()?;
            match rest.rsplit('.').next() {
                _ if key.len() != 64 || !key.bytes().all(|digit| digit.is_ascii_hexdigit()) => {}
                Some(ENTRY) => entries.push((used, metadata.len(), file.path())),
                Some(UNFINISHED) if used.elapsed().is_ok_and(|age| age > ABANDONED) => {
                    drop(fs::remove_file(file.path()))
                }
                _ => {}
            }
        }
        entries.sort();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
