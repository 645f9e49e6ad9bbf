//! Takes up a store's changes, and says where they have left each shader.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::index::Search;
use super::{Library, ShaderAsset};
use crate::ChangeSet;
use crate::paths::{
    BODY, Kind, identity_at, identity_of_file, is_bindings_file, is_under, stands_for,
};

impl Library {
    /// Searches again where `changes` happened. Returns the identities of the shaders that are new,
    /// or whose code or bindings were written.
    pub fn refresh(&self, changes: &ChangeSet) -> BTreeSet<Arc<str>> {
        // Searched with the index unlocked, so that resolving a name does not wait for the store.
        let search = Search::after(changes, &*self.store);
        let created = self.index.write().refresh(search);
        let written = changes.written.iter().filter_map(|path| shader_of(path));
        written.map(Arc::from).chain(created).collect()
    }

    /// Whether the identity of `asset` still leads to it and to no other. Reads no sidecar.
    pub fn leads_to(&self, asset: &ShaderAsset) -> bool {
        let index = self.index.read();
        let namesakes = index.shaders.get(&asset.identity);
        namesakes.is_some_and(
            |all| matches!(&self.contenders(all)[..], [only] if only.path == asset.folder),
        )
    }

    /// Whether `asset` is still a compute shader at its path, with its guid, after `changes`.
    pub fn is_in_place(&self, asset: &ShaderAsset, changes: &ChangeSet) -> bool {
        let is_its_sidecar = |path: &str| {
            path.rsplit_once('.').is_some_and(|(file, end)| {
                end.eq_ignore_ascii_case("meta") && is_under(file, &asset.folder)
            })
        };
        let has_new_guid = || {
            let entry = self.index.read().at(&asset.folder).cloned();
            // A sidecar that cannot be read may be half written.
            entry.is_some_and(|entry| self.guid_of(&entry).is_ok_and(|guid| guid != asset.guid))
        };
        let may_differ = changes.covers(&asset.folder) || changes.paths().any(is_its_sidecar);
        asset.builtin || (self.is_shader_at(&asset.folder) && !(may_differ && has_new_guid()))
    }

    /// Whether `asset` is a `.shader` file that is no longer marked for compute.
    pub fn is_unmarked(&self, asset: &ShaderAsset) -> bool {
        let index = self.index.read();
        let entry = index.at(&asset.folder);
        entry.is_some_and(|entry| entry.kind == Kind::File && self.refusal(entry).is_some())
    }

    /// The shaders whose guid is `guid`.
    pub fn holders_of(&self, guid: &str) -> Vec<ShaderAsset> {
        let entries = self.entries_with_guid(guid);
        entries.iter().flat_map(|it| self.asset_of(it)).collect()
    }

    /// Whether a compute shader is at `path`, and is not hidden by a folder of its identity.
    pub(super) fn is_shader_at(&self, path: &str) -> bool {
        let index = self.index.read();
        let namesakes = index
            .at(path)
            .and_then(|it| index.shaders.get(&it.identity));
        namesakes.is_some_and(|all| self.contenders(all).iter().any(|it| *it.path == *path))
    }
}

/// The identity of the shader whose code or bindings are the file at `path`.
fn shader_of(path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if stands_for(name, BODY) || is_bindings_file(name) {
        return identity_at(folder);
    }
    identity_of_file(name)
}
