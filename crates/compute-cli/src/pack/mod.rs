//! `--pack`: a folder that holds all that a run used, and runs by itself anywhere.

mod earlier;
mod layout;
mod manifest;
pub(crate) mod version_1;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use compute::runtime::assets::PACK_MANIFEST;

use crate::failure::{FAILED, Failure, WRONG_CALL};
use crate::signals;
use earlier::{digest, may_replace};
pub(crate) use layout::Used;
use layout::{Content, Layout};
pub(crate) use manifest::Manifest;

/// A place where a pack may be written.
pub(crate) struct Destination {
    typed: PathBuf,
    real: PathBuf,
}

impl Destination {
    /// Refuses a folder that holds anything but an unedited pack, or that the run itself needs.
    pub(crate) fn check(typed: &Path, needed: &[PathBuf]) -> Result<Self, Failure> {
        let wrong = |problem| refusal(WRONG_CALL, typed, problem);
        let real = real_so_far(typed).map_err(|error| wrong(error.to_string()))?;
        let needed = needed.iter().cloned().chain(env::current_dir());
        if needed
            .filter_map(|path| path.canonicalize().ok())
            .any(|path| path.starts_with(&real))
        {
            let problem =
                "it holds the script, an asset root or the working folder; name a new folder";
            return Err(wrong(problem.into()));
        }
        may_replace(&real, None).map_err(wrong)?;
        Ok(Self {
            typed: typed.to_owned(),
            real,
        })
    }

    /// Builds the pack beside its place, and then puts it there whole.
    pub(crate) fn write(&self, used: &Used) -> Result<(), Failure> {
        let failed = |problem| refusal(FAILED, &self.typed, problem);
        let layout = Layout::of(used).map_err(failed)?;
        self.replace(&layout)
            .map_err(|error| failed(error.to_string()))?;
        let script = self.typed.join(&layout.manifest.start);
        tracing::info!("packed; run it with `compute run {}`", script.display());
        Ok(())
    }

    fn replace(&self, layout: &Layout) -> io::Result<()> {
        let parent = self.real.parent().unwrap_or(&self.real);
        fs::create_dir_all(parent)?;
        let workshop = tempfile::Builder::new()
            .prefix(".compute-pack-")
            .tempdir_in(parent)?;
        let (new, old) = (workshop.path().join("new"), workshop.path().join("old"));
        let mut manifest = layout.manifest.clone();
        for (path, content) in &layout.entries {
            if let Some(reason) = signals::received() {
                return Err(io::Error::other(reason));
            }
            let placed = place(&new.join(path), content)
                .and_then(|()| digest(&new.join(path)))
                .map_err(|error| io::Error::other(format!("{path}: {error}")))?;
            manifest.digests.insert(path.clone(), placed);
        }
        let own_digest = manifest.own_digest();
        manifest.digests.insert(PACK_MANIFEST.into(), own_digest);
        fs::write(new.join(PACK_MANIFEST), manifest.text())?;

        // The run may have been long, and may itself have written there.
        may_replace(&self.real, Some(&manifest)).map_err(io::Error::other)?;
        if self.real.exists() {
            fs::rename(&self.real, &old)?;
        }
        fs::rename(&new, &self.real).inspect_err(|_| drop(fs::rename(&old, &self.real)))
    }
}

fn refusal(code: u8, typed: &Path, problem: String) -> Failure {
    Failure::new(
        code,
        format_args!("cannot pack into {}: {problem}", typed.display()),
    )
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
