//! What a store needs to know of a pack.

use serde::Deserialize;

/// The file that marks a folder as a pack. A pack holds copies of assets, so it is searched only
/// when it is itself a root.
pub const PACK_MANIFEST: &str = "compute-pack.json";

/// The latest version of the pack format, which is the one that is written.
pub const PACK_VERSION: u64 = 2;

/// The part of a pack's manifest that is about assets. Its paths are from the pack's folder.
#[derive(Deserialize)]
pub(super) struct Contents {
    pub(super) roots: Vec<String>,
    pub(super) files: Vec<String>,
}

impl Contents {
    pub(super) fn parse(manifest: &[u8]) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let manifest: serde_json::Value =
            serde_json::from_str(&crate::text::decode_text(manifest)?)?;
        // Read first and alone, since a later version may have other fields.
        if let Some(later) = manifest["version"].as_u64().filter(|it| *it > PACK_VERSION) {
            let known = format!("this release reads up to version {PACK_VERSION}");
            return Err(format!("the pack has version {later}, and {known}").into());
        }
        Ok(serde_json::from_value(manifest)?)
    }
}
