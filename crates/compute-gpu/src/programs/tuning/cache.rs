//! The winners of earlier runs, on disk.
//!
//! A file only names one of the candidates that are worked out anyway, and all of those give the same
//! results. So no file can do worse than cost time, and one that names none is ignored.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::size::Class;

/// The most files in the folder. A key has one place among them, and takes it from any other.
const FILES: u16 = 1 << 13;

const MOST_BYTES: u64 = 1024;

pub(crate) struct WinnerCache {
    folder: PathBuf,
    /// This release, the device and its driver.
    platform: String,
}

/// Where the winner for one shader and class of launch is kept.
#[derive(Clone)]
pub(super) struct CacheEntry {
    path: PathBuf,
    key: String,
}

impl WinnerCache {
    pub(crate) fn new(folder: &Path, adapter: &wgpu::AdapterInfo) -> Self {
        let wgpu::AdapterInfo {
            name,
            vendor,
            device,
            backend,
            driver,
            driver_info,
            ..
        } = adapter;
        let release = env!("CARGO_PKG_VERSION");
        Self {
            folder: folder.into(),
            platform: format!(
                "{release} {name} {vendor} {device} {backend} {driver} {driver_info}"
            ),
        }
    }

    pub(super) fn entry(&self, entry_point: &str, wgsl: &str, class: Class) -> CacheEntry {
        let described = format!("{}\n{class:?}\n{entry_point}\n{wgsl}", self.platform);
        let digest = sha1_smol::Sha1::from(described).digest();
        let [high, low, ..] = digest.bytes();
        let place = u16::from_be_bytes([high, low]) % FILES;
        CacheEntry {
            path: self.folder.join(format!("{place:04x}.txt")),
            key: format!("{digest}\n"),
        }
    }
}

impl CacheEntry {
    /// The winner's description.
    pub(super) fn read(&self) -> Option<String> {
        let text = io::read_to_string(fs::File::open(&self.path).ok()?.take(MOST_BYTES)).ok()?;
        Some(text.strip_prefix(&self.key)?.strip_suffix('\n')?.to_owned())
    }

    pub(super) fn write(&self, winner: &str) {
        let make_folder = self.path.parent().map_or(Ok(()), fs::create_dir_all);
        let text = format!("{}{winner}\n", self.key);
        if let Err(error) = make_folder.and_then(|()| fs::write(&self.path, text)) {
            tracing::debug!(
                "cannot keep a tuning result in {}: {error}",
                self.path.display()
            );
        }
    }
}
