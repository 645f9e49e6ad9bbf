//! Creates a working shader folder.

use std::path::{Path, PathBuf, is_separator};
use std::{fs, io};

use uuid::Uuid;

use crate::paths::{BINDINGS, BODY, METADATA, README, SUFFIX, composed, identity_of, sidecar_of};
use crate::shader::sidecar;

const TEMPLATES: [(&str, &str); 4] = [
    (BODY, include_str!("templates/shader.wgsl")),
    (BINDINGS, include_str!("templates/bindings.yaml")),
    (README, include_str!("templates/README.md")),
    (METADATA, include_str!("templates/metadata.yaml")),
];

/// The longest file name that common file systems take, in bytes.
const MAX_FOLDER_NAME: usize = 255;

/// Why [`scaffold`] made nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ScaffoldError {
    #[error("`{name}` cannot be a shader's name: {reason}")]
    #[non_exhaustive]
    BadName { name: String, reason: &'static str },
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    #[error("cannot create {}: {error}", .folder.display())]
    #[non_exhaustive]
    Io { folder: PathBuf, error: io::Error },
}

/// Creates `NAME.computeShader`, holding a working shader and its sidecars, and returns its path.
///
/// `name` may have folders before it, which are created too, and the suffix after it. The
/// folder appears whole or not at all, and nothing is overwritten.
///
/// # Errors
/// If the name cannot be an identity or is taken, or the disk refuses.
pub fn scaffold(name: &Path) -> Result<PathBuf, ScaffoldError> {
    let identity = identity_for(name).map_err(|reason| ScaffoldError::BadName {
        name: name.display().to_string(),
        reason,
    })?;
    let folder = name.with_file_name(format!("{identity}{SUFFIX}"));
    let parent = Path::new(".").join(folder.parent().unwrap_or(Path::new("")));
    if let Some(existing) = same_identity(&parent, &identity) {
        return Err(ScaffoldError::Exists(folder.with_file_name(existing)));
    }

    let new_parents = Vec::from_iter(parent.ancestors().take_while(|path| !path.exists()));
    // Hidden, so that nothing takes it for an asset before it is complete.
    let draft = parent.join(format!(".new-{}", Uuid::new_v4()));
    match write_files(&draft, &identity).and_then(|()| fs::rename(&draft, &folder)) {
        Ok(()) => Ok(folder),
        Err(error) => {
            // The first error is the one to report, whatever becomes of the tidying.
            let _ = fs::remove_dir_all(&draft);
            for parent in new_parents {
                let _ = fs::remove_dir(parent);
            }
            Err(ScaffoldError::Io { folder, error })
        }
    }
}

fn identity_for(name: &Path) -> Result<String, &'static str> {
    let typed = name.as_os_str().to_string_lossy();
    let last = name.file_name();
    let last = last.filter(|_| typed.rsplit(is_separator).next() != Some("."));
    let last = last.ok_or("it does not end in a name")?;
    let last = last.to_str().ok_or("it is not valid UTF-8")?;
    let identity = identity_of(last).unwrap_or_else(|| composed(last));

    if identity.starts_with('.') {
        Err("a name that begins with `.` is hidden from the search for assets")
    } else if identity.starts_with('@') {
        Err("names that begin with `@` are kept for built-in assets")
    } else if identity.trim() != identity {
        Err("it begins or ends with a space")
    } else if identity.contains(|c: char| c.is_control() || r#"<>:"\|?*"#.contains(c)) {
        Err(r#"control codes and < > : " \ | ? * do not work in file names on every system"#)
    } else if identity.len() + SUFFIX.len() > MAX_FOLDER_NAME {
        Err("it is too long for a folder's name")
    } else {
        Ok(identity)
    }
}

/// The name of the entry of `parent` that has this identity, however it is spelled.
fn same_identity(parent: &Path, identity: &str) -> Option<String> {
    fs::read_dir(parent)
        .ok()?
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .find(|name| identity_of(name).as_deref() == Some(identity))
}

fn write_files(folder: &Path, identity: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for (name, template) in TEMPLATES {
        fs::write(folder.join(name), template.replace("{identity}", identity))?;
        fs::write(folder.join(sidecar_of(name)), sidecar::text(Uuid::new_v4()))?;
    }
    Ok(())
}
