//! The files on disk, with the editor's unsaved text over them.

use std::path::PathBuf;

use compute_assets::{AssetStore, FileStore, Limits, StoreError, StoreProblem, decode_text};
use compute_schema::Position;
use compute_wgsl::{IncludeError, IncludeResolver, SourceFile};
use gen_lsp_types::Location;

use crate::document::{Document, Documents, real_path};
use crate::text::Text;
use crate::uri::uri_of;

/// A store that cannot be written, whose open files read as the editor has them.
#[derive(Debug)]
pub(crate) struct Overlay {
    pub(crate) disk: FileStore,
    pub(crate) documents: Documents,
}

impl Overlay {
    /// The [`real_path`] of a store path.
    pub(crate) fn real(&self, path: &str) -> PathBuf {
        real_path(&self.disk.disk_path(path))
    }

    pub(crate) fn document(&self, path: &str) -> Option<&Document> {
        self.documents.at(&self.real(path))
    }

    /// The text of a file, if it can be read and is within the compiler's limit.
    pub(crate) fn file(&self, path: &str) -> Option<SourceFile> {
        let limit = Limits::default().wgsl.max_bytes as u64;
        let text = decode_text(&self.read(path, limit).ok()?).ok()?;
        Some(SourceFile::new(path, text))
    }

    /// The place of `length` characters in a file, as the editor counts. `None` if there is no file.
    pub(crate) fn location(&self, path: &str, start: Position, length: usize) -> Option<Location> {
        if let Some(document) = self.document(path) {
            let range = document.text.range(start, length);
            return Some(Location::new(document.uri.clone(), range));
        }
        let real = Some(self.real(path)).filter(|real| real.is_file())?;
        let text = Text {
            raw: self.file(path).map_or_else(|| "".into(), |file| file.text),
            encoding: self.documents.encoding,
        };
        Some(Location::new(uri_of(&real)?, text.range(start, length)))
    }

    /// The open file that an include names, though it has never been saved.
    fn unsaved_include(&self, including: &str, path: &str) -> Option<String> {
        let beside = including
            .rsplit_once('/')
            .map(|(folder, _)| format!("{folder}/{path}"));
        let mut candidates = beside.into_iter().chain(self.disk.locate(path).ok());
        let found = candidates.find(|candidate| self.document(candidate).is_some())?;
        let Some((folder, name)) = found.rsplit_once('/') else {
            return Some(found);
        };
        Some(format!("{}/{name}", self.disk.canonical(folder)))
    }
}

impl AssetStore for Overlay {
    fn shader_folders(&self) -> Vec<Result<String, StoreError>> {
        self.disk.shader_folders()
    }

    fn assets(&self, place: Option<&str>) -> Vec<Result<String, StoreError>> {
        self.disk.assets(place)
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, StoreError> {
        let Some(document) = self.document(path) else {
            return self.disk.read(path, limit);
        };
        // A link out of the roots is refused, whether or not its far end is open.
        if let Err(error) = self.disk.read(path, 0)
            && matches!(error.problem, StoreProblem::OutsideRoots { .. })
        {
            return Err(error);
        }
        let bytes = document.text.raw.len() as u64;
        if bytes > limit {
            return Err(StoreError::new(
                path,
                StoreProblem::TooLarge { bytes, limit },
            ));
        }
        Ok(document.text.raw.as_bytes().to_vec())
    }

    fn resolve_include(&self, including: &str, path: &str) -> Result<String, StoreError> {
        let found = self.disk.resolve_include(including, path);
        found.or_else(|error| match error.problem {
            StoreProblem::IncludeNotFound { .. } => {
                self.unsaved_include(including, path).ok_or(error)
            }
            _ => Err(error),
        })
    }

    fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let real = self.real(folder);
        let inside = self
            .documents
            .all()
            .filter(|it| it.real.parent() == Some(&real));
        let open = inside.filter_map(|it| Some(it.real.file_name()?.to_str()?.to_owned()));
        let mut names = self.disk.names_in(folder)?;
        names.extend(open);
        names.sort();
        names.dedup();
        Some(names)
    }

    fn relative(&self, path: &str) -> String {
        self.disk.relative(path)
    }

    fn canonical(&self, path: &str) -> String {
        self.disk.canonical(path)
    }
}

impl IncludeResolver for Overlay {
    fn resolve(&self, including: &str, path: &str) -> Result<SourceFile, IncludeError> {
        let found = self.resolve_include(including, path).ok();
        found
            .and_then(|found| self.file(&found))
            .ok_or(IncludeError::NotFound)
    }
}
