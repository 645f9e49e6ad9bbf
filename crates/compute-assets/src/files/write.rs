//! Replaces a file so that no reader, and no crash, ever sees half of it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use tempfile::TempPath;

use crate::StoreProblem;

/// Makes `bytes` the file at the real path `file`, with the permissions that it had.
pub(super) fn replace(file: &Path, bytes: &[u8]) -> Result<(), StoreProblem> {
    let permissions = match fs::metadata(file) {
        Ok(old) if !old.is_file() => return Err(StoreProblem::NotAFile),
        // A rename would go through regardless.
        Ok(old) if old.permissions().readonly() => return Err(StoreProblem::ReadOnly),
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let folder = file.parent().ok_or(StoreProblem::NotAFile)?;
    fs::create_dir_all(folder)?;
    // Hidden, so that nothing takes it for an asset. tempfile's own files are private to their owner.
    let mut draft = tempfile::Builder::new()
        .prefix(".compute-")
        .suffix(".tmp")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(persist(draft.into_temp_path(), file)?)
}

/// Windows replaces no file that is open, and a reload or a virus scanner may be reading this one.
/// So there a refusal is tried again, for about a second in all.
fn persist(mut draft: TempPath, file: &Path) -> io::Result<()> {
    let retries = if cfg!(windows) { 10 } else { 0 };
    for retry in 0..retries {
        match draft.persist(file) {
            Err(refused) if refused.error.kind() == io::ErrorKind::PermissionDenied => {
                draft = refused.path;
                thread::sleep(Duration::from_millis(1 << retry));
            }
            outcome => return Ok(outcome?),
        }
    }
    Ok(draft.persist(file)?)
}
