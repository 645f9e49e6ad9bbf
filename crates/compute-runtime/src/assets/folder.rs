//! The names inside a shader folder, and the identity its own name gives it.

use unicode_normalization::UnicodeNormalization;

/// What a shader folder's name ends with.
pub(super) const SUFFIX: &str = ".computeShader";

pub(super) const BODY: &str = "shader.wgsl";
pub(super) const BINDINGS: &str = "bindings.yaml";
pub(super) const README: &str = "README.md";
pub(super) const METADATA: &str = ".metadata";

/// The files that carry a sidecar.
pub(super) const FILES: [&str; 4] = [BODY, BINDINGS, README, METADATA];

/// The identity of the shader in a folder called `name`, or `None` for any other folder.
///
/// Identities are in Unicode's composed form, whichever form the file system keeps.
pub fn identity_of(name: &str) -> Option<String> {
    let (stem, suffix) = name.split_at_checked(name.len().checked_sub(SUFFIX.len())?)?;
    (suffix.eq_ignore_ascii_case(SUFFIX) && !stem.is_empty()).then(|| composed(stem))
}

/// The identity of the shader in the folder at this store path.
pub(super) fn identity_at(folder: &str) -> Option<String> {
    identity_of(folder.rsplit('/').next()?)
}

pub(super) fn composed(name: &str) -> String {
    name.nfc().collect()
}

pub(super) fn file_in(folder: &str, name: &str) -> String {
    format!("{folder}/{name}")
}

pub(super) fn sidecar_of(file: &str) -> String {
    format!("{file}.meta")
}
