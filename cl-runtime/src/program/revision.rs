//! Tells whether a file has changed, even if the change was undone.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

/// What the file system records of a file or a folder, and updates at each change.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Revision {
    len: u64,
    modified: Option<SystemTime>,
    /// The device, the inode and the time of the last change, which no program can set back.
    #[cfg(unix)]
    identity: (u64, u64, i64, i64),
    #[cfg(not(unix))]
    created: Option<SystemTime>,
}

impl Revision {
    fn new(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            identity: (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
            #[cfg(not(unix))]
            created: metadata.created().ok(),
        }
    }

    pub(super) fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::new)
    }

    /// The revisions that decide what is at a path: those of the links on the way, and that of the file. If there
    /// is no file, it is that of the nearest folder, which changes when a file comes and goes.
    #[cfg(feature = "cache")]
    pub(super) fn along(path: &Path) -> impl Iterator<Item = Self> {
        let entries = path.ancestors().filter_map(|step| step.symlink_metadata().ok());
        let links = entries.filter(Metadata::is_symlink).map(|link| Self::new(&link));
        links.chain(path.ancestors().find_map(Self::read))
    }

    /// Whether another change could go unnoticed now, on a file system that counts whole seconds, or pairs of them.
    #[cfg(feature = "cache")]
    pub(super) fn is_ambiguous(&self) -> bool {
        self.modified.is_none_or(|time| {
            time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0)
                && time.elapsed().is_ok_and(|age| age.as_secs() < 2)
        })
    }
}
