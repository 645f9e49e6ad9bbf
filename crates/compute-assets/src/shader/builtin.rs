//! The shaders that ship inside the library.

use crate::MemoryStore;
use crate::paths::{SUFFIX, file_in};

/// A built-in shader's name, and the name and text of each file that loading it reads.
macro_rules! embed {
    ($name:literal) => {
        embed!($name: "shader.wgsl", "shader.wgsl.meta", "bindings.yaml", "README.md")
    };
    ($name:literal: $($file:literal),+) => {
        ($name, &[$((
            $file,
            include_str!(concat!("../../builtin/shaders/", $name, ".computeShader/", $file)),
        )),+])
    };
}

/// What the identity of a built-in shader begins with.
pub(crate) const PREFIX: &str = "@builtin::shaders.";

const SHADERS: &[(&str, &[(&str, &str)])] = &[embed!("compute_double")];

/// The identity and the folder of each built-in shader.
pub(crate) fn shaders() -> impl Iterator<Item = (String, String)> {
    SHADERS
        .iter()
        .map(|(name, _)| (format!("{PREFIX}{name}"), folder(name)))
}

/// A store that holds those folders.
pub(crate) fn store() -> MemoryStore {
    let store = MemoryStore::new();
    for (name, files) in SHADERS {
        for (file, text) in *files {
            store.insert(&file_in(&folder(name), file), *text);
        }
    }
    store
}

fn folder(name: &str) -> String {
    format!("@builtin/shaders/{name}{SUFFIX}")
}
