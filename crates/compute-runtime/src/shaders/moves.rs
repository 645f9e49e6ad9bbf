//! Following shaders whose files have moved, vanished or come back.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::Catalog;
use crate::assets::ShaderAsset;
use crate::assets::changes::Batch;
use crate::assets::folder::is_under;

/// A shader that is not where it was, and where it may be now.
struct Displaced {
    place: usize,
    before: Option<Arc<ShaderAsset>>,
    with_its_guid: Vec<ShaderAsset>,
    namesake: Option<ShaderAsset>,
    /// Whether it is a `.shader` file that has lost its mark.
    is_unmarked: bool,
}

impl Catalog {
    /// Finds out where each shader's files are now. Returns the guids of those that moved,
    /// vanished or came back.
    pub(super) fn follow_moves(
        &self,
        batch: &Batch,
        saved: &mut BTreeSet<Arc<str>>,
    ) -> HashSet<Arc<str>> {
        let mut displaced = self.find_displaced(batch);
        let mut moved = HashSet::new();
        if displaced.is_empty() {
            return moved;
        }
        let known = &mut *self.known.lock();
        // A caller may have resolved one, and so settled it, while the files were being read.
        displaced.retain(|it| known.shaders[it.place].shader.asset() == it.before);
        let places: HashSet<usize> = displaced.iter().map(|it| it.place).collect();
        let mut taken: HashSet<Arc<str>> = (known.shaders.iter().enumerate())
            .filter(|(place, _)| !places.contains(place))
            .filter_map(|(_, held)| Some(held.shader.asset()?.folder.clone()))
            .collect();

        // Every guid goes before any name, since two folders may have exchanged theirs.
        displaced.retain_mut(|it| {
            let mut holders = it.with_its_guid.drain(..);
            let Some(asset) = holders.find(|asset| taken.insert(asset.folder.clone())) else {
                return true;
            };
            moved.insert(known.settle(it.place, asset).guid().clone());
            false
        });
        for it in displaced {
            let held = &known.shaders[it.place];
            let shader = held.shader.clone();
            match (it.namesake).filter(|asset| !taken.contains(&asset.folder)) {
                // Its sidecar was written after its code, and nobody has seen the derived guid.
                Some(_) if !held.is_handed_out => {
                    if shader.is_in_use() || shader.is_being_reread() {
                        saved.insert(shader.identity().clone());
                    }
                    shader.vanish();
                    shader.release();
                    known.by_guid.remove(shader.guid());
                    known.by_identity.retain(|_, (named, _)| *named != it.place);
                    continue;
                }
                Some(asset) => {
                    taken.insert(asset.folder.clone());
                    known.settle(it.place, asset);
                }
                None if it.before.is_none() => continue,
                // It fails with that reason, and can be written.
                None if it.is_unmarked => {}
                None => shader.vanish(),
            }
            moved.insert(shader.guid().clone());
        }
        moved
    }

    /// Reads sidecars, so it holds the catalog's lock only to list the shaders.
    fn find_displaced(&self, batch: &Batch) -> Vec<Displaced> {
        let known = self.known.lock();
        let shaders: Vec<_> = (known.shaders.iter().enumerate())
            .filter(|(place, held)| known.by_guid.get(held.shader.guid()) == Some(place))
            .map(|(place, held)| (place, held.shader.clone()))
            .collect();
        drop(known);

        let library = &self.library;
        let mut displaced = Vec::new();
        for (place, shader) in shaders {
            let before = shader.asset();
            if (before.as_ref()).is_some_and(|asset| self.is_in_place(asset, batch)) {
                continue;
            }
            displaced.push(Displaced {
                place,
                with_its_guid: library.holders_of(shader.guid()),
                namesake: library.find(shader.identity()).ok(),
                is_unmarked: (before.as_ref()).is_some_and(|it| library.is_unmarked_at(&it.folder)),
                before,
            });
        }
        displaced
    }

    fn is_in_place(&self, asset: &ShaderAsset, batch: &Batch) -> bool {
        let is_its_sidecar = |path: &str| {
            path.rsplit_once('.').is_some_and(|(file, end)| {
                end.eq_ignore_ascii_case("meta") && is_under(file, &asset.folder)
            })
        };
        let keeps_guid = || {
            // A sidecar that cannot be read may be half written.
            !(batch.covers(&asset.folder) || batch.paths().any(is_its_sidecar))
                || (self.library.current_guid(asset)).is_none_or(|guid| guid == asset.guid)
        };
        asset.builtin || (self.library.is_shader_at(&asset.folder) && keeps_guid())
    }
}
