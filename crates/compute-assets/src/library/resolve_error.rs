//! Why a name leads to no asset, or to several.

use std::sync::Arc;

use compute_schema::text::truncate;
use compute_wgsl::Diagnostic;

use crate::paths::{MediaKind, READ_FORMATS, classify, composed};
use crate::shader::builtin;

/// Why a name does not lead to one asset.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// No shader has that identity or guid.
    #[error("no compute shader is called `{name}`; {}", suggest(.nearest))]
    #[non_exhaustive]
    Unknown {
        /// The name as given.
        name: String,
        /// The identities most like the name, nearest first.
        nearest: Vec<Arc<str>>,
    },
    /// No texture, or no model, has that name, path or guid.
    #[error("no {} is called `{name}`; {}", .kind.as_str(), suggest(.nearest))]
    #[non_exhaustive]
    UnknownMedia {
        /// The kind of asset that was asked for.
        kind: MediaKind,
        /// The name as given.
        name: String,
        /// The identities most like the name, nearest first.
        nearest: Vec<Arc<str>>,
    },
    /// Several textures, or several models, answer to that name.
    #[error("the {} `{name}` could be {}; give its path from an asset root, or rename one", .kind.as_str(), list(.files, " or "))]
    #[non_exhaustive]
    AmbiguousMedia {
        /// The kind of asset that was asked for.
        kind: MediaKind,
        /// The name as given.
        name: String,
        /// The files.
        files: Vec<Arc<str>>,
    },
    /// The name leads only to an image whose extension is of a format that is not read.
    #[error("{file}: {format} images are not read; convert the file to {READ_FORMATS}")]
    #[non_exhaustive]
    UnreadFormat {
        /// The file.
        file: Arc<str>,
        /// The format's name.
        format: &'static str,
    },
    /// A `.shader` file has that identity, and is not for compute.
    #[error("{file} is not a compute shader: {reason}")]
    #[non_exhaustive]
    NotCompute {
        /// The file.
        file: Arc<str>,
        /// Why the file does not count.
        reason: String,
    },
    /// Several folders have that identity.
    #[error("the identity `{identity}` belongs to {}; rename all but one", list(.folders, " and "))]
    #[non_exhaustive]
    DuplicateIdentity {
        /// The identity.
        identity: Arc<str>,
        /// The folders, or `.shader` files.
        folders: Vec<Arc<str>>,
    },
    /// Several assets have one guid, as after copying a folder.
    #[error(
        "the guid `{guid}` belongs to {}; delete the copy's .meta files, and `compute check --fix` writes new ones",
        list(.folders, " and ")
    )]
    DuplicateGuid {
        /// The guid.
        guid: Arc<str>,
        /// The folders, or files.
        folders: Vec<Arc<str>>,
    },
    /// The asset's sidecar cannot be read.
    #[error("{0}")]
    Sidecar(Diagnostic),
}

/// Every folder's error repeats the list, so a long one is cut short.
fn list(paths: &[Arc<str>], conjunction: &str) -> String {
    const SHOWN: usize = 8;
    match paths.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => {
            format!("{}{conjunction}{} more", shown.join(", "), rest.len())
        }
        _ => paths.join(conjunction),
    }
}

fn suggest(nearest: &[Arc<str>]) -> String {
    match nearest {
        [] => "the asset roots hold none".to_owned(),
        [one] => format!("the nearest is `{one}`"),
        several => format!("the nearest are `{}`", several.join("`, `")),
    }
}

/// `name` cut to a length that can be shown, and the few of `known` most like it.
pub(super) fn with_nearest(name: &str, mut known: Vec<Arc<str>>) -> (String, Vec<Arc<str>>) {
    const SUGGESTIONS: usize = 3;
    // Comparing costs the product of the lengths, and no folder's name is longer.
    let name = truncate(name, 255);
    // A path to the asset is a likely mistake, and its last part is the best guess.
    let mut parts = name.rsplit(['/', '\\']);
    let last = parts.find(|part| !part.is_empty()).unwrap_or("");
    let wanted = classify(last)
        .map_or_else(|| composed(last), |(_, identity)| identity)
        .to_lowercase();
    known.sort_by_cached_key(|identity| {
        let short = identity.strip_prefix(builtin::PREFIX).unwrap_or(identity);
        let distance = |known: &str| strsim::osa_distance(&wanted, &known.to_lowercase());
        distance(identity).min(distance(short))
    });
    known.truncate(SUGGESTIONS);
    (name, known)
}
