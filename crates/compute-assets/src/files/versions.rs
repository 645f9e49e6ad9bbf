//! A counter for each file, which moves whoever writes it.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

/// File times move in ticks of some milliseconds, so a file this small is also told by its bytes.
const MAX_COMPARED_BYTES: u64 = 256 << 10;

#[derive(Debug, Default)]
pub(super) struct Versions {
    /// The stamp and the version of each real path, as last seen.
    seen: HashMap<PathBuf, (u64, u64)>,
    latest: u64,
}

impl Versions {
    pub(super) fn of(&mut self, file: &Path) -> io::Result<u64> {
        let stamp = stamp(file, &fs::metadata(file)?);
        if let Some(&(_, version)) = self.seen.get(file).filter(|(seen, _)| *seen == stamp) {
            return Ok(version);
        }
        self.latest += 1;
        self.seen.insert(file.to_owned(), (stamp, self.latest));
        Ok(self.latest)
    }

    /// Makes the file's next version a new one.
    pub(super) fn forget(&mut self, file: &Path) {
        self.seen.remove(file);
    }
}

fn stamp(file: &Path, metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
    }
    super::roots::read_file(file, MAX_COMPARED_BYTES)
        .ok()
        .hash(&mut hasher);
    hasher.finish()
}
