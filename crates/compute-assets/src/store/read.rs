//! Reads a store's files as text, with errors that an author can act on.

use compute_wgsl::{Diagnostic, SourceFile};

use crate::paths::identity_at;
use crate::{AssetStore, StoreError, StoreProblem, decode_text};

/// The text of a file that has to be there.
pub(crate) fn read_required(
    store: &dyn AssetStore,
    path: &str,
    max_bytes: usize,
) -> Result<SourceFile, Diagnostic> {
    read_optional(store, path, max_bytes)?.ok_or_else(|| {
        let message = match path.rsplit_once('/') {
            Some((folder, name)) if identity_at(folder).is_some() => {
                format!("{name} is missing, and every shader folder needs one")
            }
            _ => "this file is missing".to_owned(),
        };
        about_file(path, message)
    })
}

/// The text at `path`, if there is a file. `max_bytes` counts the text, however it was saved.
pub(crate) fn read_optional<S: AssetStore + ?Sized>(
    store: &S,
    path: &str,
    max_bytes: usize,
) -> Result<Option<SourceFile>, Diagnostic> {
    let limit = max_bytes as u64;
    let too_large = |bytes| about_file(path, StoreProblem::TooLarge { bytes, limit }.to_string());
    // A line end in UTF-16 CRLF takes four bytes, and so may the byte-order mark.
    let bytes = match store.read(path, limit.saturating_add(1).saturating_mul(4)) {
        Ok(bytes) => bytes,
        Err(StoreError { problem, .. }) => {
            return match problem {
                StoreProblem::NotFound => Ok(None),
                StoreProblem::TooLarge { bytes, .. } => Err(too_large(bytes)),
                problem => Err(about_file(
                    path,
                    format!("cannot read this file: {problem}"),
                )),
            };
        }
    };
    let text = decode_text(&bytes).map_err(|error| {
        let mut diagnostic = about_file(path, error.to_string());
        diagnostic.line = error.line;
        diagnostic.column = error.column;
        diagnostic
    })?;
    if text.len() > max_bytes {
        return Err(too_large(text.len() as u64));
    }
    Ok(Some(SourceFile::new(path, text)))
}

/// Whether anything is at the path, found out without reading it.
pub(crate) fn exists<S: AssetStore + ?Sized>(store: &S, path: &str) -> bool {
    !store.read(path, 0).is_err_and(|error| error.is_not_found())
}

/// An error about a file or folder as a whole.
pub(crate) fn about_file(path: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::whole_file(&SourceFile::new(path, ""), message)
}
