//! Reads the files of a shader that a library has found.

use compute_wgsl::{Diagnostic, SourceFile};

use super::{Library, ShaderAsset};
use crate::paths::{BINDINGS, BODY, METADATA, README, sidecar_of};
use crate::shader::folder::ShaderFolder;
use crate::shader::inputs::IncludeReader;
use crate::shader::{load, sidecar};
use crate::store::read::{read_optional, read_required};
use crate::{AssetStore, LoadedShader, Metadata};

pub(super) const MAX_README_BYTES: usize = 1 << 20;

impl Library {
    /// Reads a shader's files as they are now, and expands its includes. Nothing is compiled.
    pub fn load(&self, asset: &ShaderAsset) -> LoadedShader {
        self.warn_without_readme(asset);
        self.reload(asset, None)
    }

    /// Like [`load`](Self::load), with no warning. The schema of `earlier` is kept if its text is
    /// the same.
    pub fn reload(&self, asset: &ShaderAsset, earlier: Option<&LoadedShader>) -> LoadedShader {
        let store = self.store_for(asset.builtin);
        load::load(store, asset.kind, &asset.folder, &self.limits, earlier)
    }

    /// Loads complete WGSL that is in no file. Its includes come from the store's roots.
    pub fn load_text(&self, main: &SourceFile, entry_point: Option<&str>) -> LoadedShader {
        let reader = IncludeReader::new(&*self.store, self.limits.wgsl.max_bytes, Some(&main.path));
        load::load_complete(Ok(main.clone()), entry_point, reader, &self.limits)
    }

    /// Logs a warning if the shader is a folder with no `README.md`.
    pub fn warn_without_readme(&self, asset: &ShaderAsset) {
        if self.folder_of(asset).is_some_and(|it| !it.has(README)) {
            tracing::warn!("{} has no {README}", asset.folder);
        }
    }

    /// Whether every file that the shader needs is there, which is not so while it is being created.
    pub fn is_whole(&self, asset: &ShaderAsset) -> bool {
        match self.folder_of(asset) {
            Some(folder) => folder.has(BODY) && folder.has(BINDINGS),
            None => self.has_file(&asset.folder),
        }
    }

    /// The store path of the shader's WGSL.
    ///
    /// # Errors
    /// If several files of its folder stand for `shader.wgsl`.
    pub fn main_file(&self, asset: &ShaderAsset) -> Result<String, Diagnostic> {
        let folder = self.folder_of(asset);
        folder.map_or_else(|| Ok(asset.folder.to_string()), |it| it.file(BODY))
    }

    /// The store path of every file that may belong to the shader, sidecars too.
    pub fn own_files(&self, asset: &ShaderAsset) -> Vec<String> {
        match self.folder_of(asset) {
            Some(folder) => folder.own_files(),
            None => vec![asset.folder.to_string(), sidecar_of(&asset.folder)],
        }
    }

    /// The shader's WGSL as it is now, without its includes.
    ///
    /// # Errors
    /// If the file is missing, too long or not text.
    pub fn source(&self, asset: &ShaderAsset) -> Result<String, Diagnostic> {
        let (store, limit) = (self.store_for(asset.builtin), self.limits.wgsl.max_bytes);
        let file = read_required(store, &self.main_file(asset)?, limit)?;
        Ok(file.text.to_string())
    }

    /// The shader's `README.md`, if it has one.
    ///
    /// # Errors
    /// If the file is too long or not text.
    pub fn readme(&self, asset: &ShaderAsset) -> Result<Option<String>, Diagnostic> {
        let Some(folder) = self.folder_of(asset) else {
            return Ok(None);
        };
        let path = folder.file(README)?;
        let file = read_optional(self.store_for(asset.builtin), &path, MAX_README_BYTES)?;
        Ok(file.map(|file| file.text.to_string()))
    }

    /// The shader's `.metadata`, unless that is missing or empty.
    ///
    /// # Errors
    /// If the file is too long or not YAML.
    pub fn metadata(&self, asset: &ShaderAsset) -> Result<Option<Metadata>, Diagnostic> {
        let Some(folder) = self.folder_of(asset) else {
            return Ok(None);
        };
        sidecar::read_metadata(self.store_for(asset.builtin), &folder.file(METADATA)?)
    }

    /// The shader's folder as it is now, unless it is a `.shader` file.
    fn folder_of<'a>(
        &'a self,
        asset: &'a ShaderAsset,
    ) -> Option<ShaderFolder<'a, dyn AssetStore + 'a>> {
        let list = || ShaderFolder::list(self.store_for(asset.builtin), &asset.folder);
        asset.is_folder().then(list)
    }
}
