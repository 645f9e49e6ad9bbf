//! Replaces a file so that no reader, and no crash, ever sees half of it.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, TempPath};

use crate::assets::StoreProblem;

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
    let draft = Draft { bytes, permissions }.save_in(folder)?;
    Ok(draft.persist(file).map_err(|failed| failed.error)?)
}

struct Draft<'a> {
    bytes: &'a [u8],
    permissions: Option<Permissions>,
}

impl Draft<'_> {
    /// Writes it under a hidden name, which is removed unless it is persisted.
    fn save_in(&self, folder: &Path) -> io::Result<TempPath> {
        let mut names = Builder::new();
        names.prefix(".compute-").suffix(".tmp");

        // A file with no name yet leaves nothing behind even if the process is killed.
        #[cfg(target_os = "linux")]
        if let Ok(mut file) = nameless::create(folder) {
            self.fill(&mut file)?;
            if let Ok(named) = names.make_in(folder, |path| nameless::link(&file, path)) {
                return Ok(named.into_temp_path());
            }
        }
        let mut named = names.make_in(folder, |path| File::create_new(path))?;
        self.fill(named.as_file_mut())?;
        Ok(named.into_temp_path())
    }

    fn fill(&self, file: &mut File) -> io::Result<()> {
        if let Some(permissions) = &self.permissions {
            file.set_permissions(permissions.clone())?;
        }
        file.write_all(self.bytes)?;
        file.sync_all()
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    pub(super) fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(linkat(CWD, open_file, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}
