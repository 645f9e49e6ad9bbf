//! `--pack`: a folder that holds all that a run used, and runs by itself anywhere.

mod earlier;
mod error;
mod layout;
mod manifest;
pub(crate) mod version_1;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use compute::runtime::assets::PACK_MANIFEST;

use crate::error::{Result, failed, wrong_call};
use crate::signals;
use earlier::{check_replaceable, digest};
use error::PackError;
pub(crate) use layout::Used;
use layout::{Content, Layout};
pub(crate) use manifest::Manifest;

/// A place where a pack may be written.
pub(crate) struct Destination {
    given: PathBuf,
    real: PathBuf,
}

impl Destination {
    /// Refuses a folder that holds anything but an unedited pack, or that the run itself needs.
    pub(crate) fn check(given: &Path, needed: &[PathBuf]) -> Result<Self> {
        let refuse = |error| wrong_call(refusal(given, error));
        let real = real_so_far(given).map_err(|error| refuse(error.into()))?;
        let needed = needed.iter().cloned().chain(env::current_dir());
        let mut needed = needed.filter_map(|path| path.canonicalize().ok());
        if needed.any(|path| path.starts_with(&real)) {
            return Err(refuse(PackError::InUse));
        }
        check_replaceable(&real, None).map_err(refuse)?;
        Ok(Self {
            given: given.to_owned(),
            real,
        })
    }

    /// Builds the pack beside its place, and then puts it there whole.
    pub(crate) fn write(&self, used: &Used) -> Result<()> {
        let refuse = |error| failed(refusal(&self.given, error));
        let layout = Layout::of(used).map_err(refuse)?;
        self.replace(&layout).map_err(refuse)?;
        let script = self.given.join(&layout.manifest.start);
        tracing::info!("packed; run it with `compute run {}`", script.display());
        Ok(())
    }

    fn replace(&self, layout: &Layout) -> Result<(), PackError> {
        let parent = self.real.parent().unwrap_or(&self.real);
        fs::create_dir_all(parent)?;
        let staging = tempfile::Builder::new()
            .prefix(".compute-pack-")
            .tempdir_in(parent)?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        let mut manifest = layout.manifest.clone();
        for (path, content) in &layout.entries {
            if let Some(reason) = signals::received() {
                return Err(io::Error::other(reason).into());
            }
            let placed = place(&new.join(path), content)
                .and_then(|()| digest(&new.join(path)))
                .map_err(|error| PackError::at(path, error))?;
            manifest.digests.insert(path.clone(), placed);
        }
        let own_digest = manifest.own_digest();
        manifest.digests.insert(PACK_MANIFEST.into(), own_digest);
        fs::write(new.join(PACK_MANIFEST), manifest.text())?;

        // The run may have been long, and may itself have written there.
        check_replaceable(&self.real, Some(&manifest))?;
        if self.real.exists() {
            fs::rename(&self.real, &old)?;
        }
        fs::rename(&new, &self.real).inspect_err(|_| drop(fs::rename(&old, &self.real)))?;
        Ok(())
    }
}

fn refusal(given: &Path, error: PackError) -> String {
    format!("cannot pack into {}: {error}", given.display())
}

fn place(path: &Path, content: &Content) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    match content {
        Content::CopyOf(source) => fs::copy(source, path).map(drop),
        Content::Text(text) => fs::write(path, text),
        #[cfg(unix)]
        Content::LinkTo(target) => std::os::unix::fs::symlink(target, path),
        #[cfg(not(unix))]
        Content::LinkTo(target) => Err(io::Error::other(format!(
            "it is a link to {}, and links cannot be packed on this system",
            target.display()
        ))),
    }
}

/// An absolute path without links, of which the end need not exist.
fn real_so_far(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name))
            if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() =>
        {
            Ok(real_so_far(parent)?.join(name))
        }
        (outcome, ..) => outcome,
    }
}
