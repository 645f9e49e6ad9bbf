//! Following shaders whose files have moved, vanished or come back.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use compute_assets::{ChangeSet, ShaderAsset};

use super::Catalog;

/// A shader that is not where it was, and where it may be now.
struct Displaced {
    index: usize,
    before: Option<Arc<ShaderAsset>>,
    with_its_guid: Vec<ShaderAsset>,
    namesake: Option<ShaderAsset>,
    /// Whether the shader is a `.shader` file that has lost its mark.
    is_unmarked: bool,
}

impl Catalog {
    /// Finds out where each shader's files are now. Returns the guids of those that moved,
    /// vanished or came back.
    pub(crate) fn follow_moves(
        &self,
        changes: &ChangeSet,
        saved: &mut BTreeSet<Arc<str>>,
    ) -> HashSet<Arc<str>> {
        let mut displaced = self.find_displaced(changes);
        let mut moved = HashSet::new();
        if displaced.is_empty() {
            return moved;
        }
        let known = &mut *self.known.lock();
        // A caller may have resolved one, and so settled it, while the files were being read.
        displaced.retain(|it| known.shaders[it.index].shader.asset() == it.before);
        let indices: HashSet<usize> = displaced.iter().map(|it| it.index).collect();
        let all = known.shaders.iter().enumerate();
        let in_place = all.filter(|(index, _)| !indices.contains(index));
        let assets = in_place.filter_map(|(_, entry)| entry.shader.asset());
        let mut taken = HashSet::<_>::from_iter(assets.map(|asset| asset.folder.clone()));

        // Every guid goes before any name, since two folders may have exchanged theirs.
        displaced.retain_mut(|it| {
            let mut holders = it.with_its_guid.drain(..);
            let Some(asset) = holders.find(|asset| taken.insert(asset.folder.clone())) else {
                return true;
            };
            moved.insert(known.settle(it.index, asset).guid().clone());
            false
        });
        for it in displaced {
            let entry = &known.shaders[it.index];
            let shader = entry.shader.clone();
            match it.namesake.filter(|asset| !taken.contains(&asset.folder)) {
                // Its sidecar was written after its code, and nobody has seen the derived guid.
                Some(_) if !entry.is_handed_out => {
                    if shader.is_in_use() || shader.is_being_reread() {
                        saved.insert(shader.identity().clone());
                    }
                    shader.vanish();
                    shader.release();
                    known.by_guid.remove(shader.guid());
                    known.by_identity.retain(|_, (named, _)| *named != it.index);
                    continue;
                }
                Some(asset) => {
                    taken.insert(asset.folder.clone());
                    known.settle(it.index, asset);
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

    /// Finds the shaders that `changes` displaced. Sidecars are read with the catalog unlocked.
    fn find_displaced(&self, changes: &ChangeSet) -> Vec<Displaced> {
        let shaders = Vec::from_iter(self.known.lock().current());

        let library = &self.context.library;
        let mut displaced = Vec::new();
        for (index, shader) in shaders {
            let before = shader.asset();
            if before
                .as_ref()
                .is_some_and(|it| library.is_in_place(it, changes))
            {
                continue;
            }
            displaced.push(Displaced {
                index,
                with_its_guid: library.holders_of(shader.guid()),
                namesake: library.find(shader.identity()).ok(),
                is_unmarked: before.as_ref().is_some_and(|it| library.is_unmarked(it)),
                before,
            });
        }
        displaced
    }
}
