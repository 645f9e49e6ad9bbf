//! The files of a shader that are for people.

use compute_wgsl::Diagnostic;

use super::folder::{METADATA, README};
use super::load::{read_optional, read_required};
use super::{Library, ShaderAsset, sidecar};

pub(super) const MAX_README_BYTES: usize = 1 << 20;

impl Library {
    /// The shader's own WGSL, as it is now.
    pub(crate) fn source(&self, asset: &ShaderAsset) -> Result<String, Diagnostic> {
        let (store, limit) = (self.store_for(asset.builtin), self.limits.wgsl.max_bytes);
        Ok(read_required(store, &self.main_file(asset)?, limit)?
            .text
            .to_string())
    }

    pub(crate) fn readme(&self, asset: &ShaderAsset) -> Result<Option<String>, Diagnostic> {
        let Some(folder) = self.folder_of(asset) else {
            return Ok(None);
        };
        let path = folder.file(README)?;
        let file = read_optional(self.store_for(asset.builtin), &path, MAX_README_BYTES)?;
        Ok(file.map(|file| file.text.to_string()))
    }

    pub(crate) fn metadata(
        &self,
        asset: &ShaderAsset,
    ) -> Result<Option<serde_json::Value>, Diagnostic> {
        let Some(folder) = self.folder_of(asset) else {
            return Ok(None);
        };
        let path = folder.file(METADATA)?;
        sidecar::read_metadata(self.store_for(asset.builtin), &path)
    }
}
