//! From changed paths to the shaders and textures that have to be read again.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{Catalog, Known};
use crate::ShaderRef;
use crate::assets::changes::Batch;
use crate::assets::folder::{BINDINGS, BODY, Kind, classify};
use crate::assets::inputs::Suspects;
use crate::assets::{ShaderAsset, StoreError};

/// Who made a change. An author is told what became of an edit; a script can ask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writer {
    Outside,
    ThisRuntime,
}

impl Catalog {
    /// Writes a file, and reloads what depends on it before returning.
    pub(crate) fn write(self: &Arc<Self>, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.library.write(path, bytes)?;
        let batch = Batch {
            written: [path.to_owned(), self.library.store().canonical(path)].into(),
            ..Batch::default()
        };
        self.reload(&batch, Writer::ThisRuntime);
        Ok(())
    }

    #[cold]
    pub(super) fn reload(self: &Arc<Self>, batch: &Batch, writer: Writer) {
        let known = &mut *self.known.lock();
        let created = self.library.refresh(batch);
        let mut saved: BTreeSet<_> = batch
            .written
            .iter()
            .filter_map(|path| shader_of(path))
            .collect();
        saved.extend(created);
        let moved = self.follow_moves(known, batch, &mut saved);

        let mut saved_guids = HashSet::new();
        for identity in saved {
            // What is wrong with a name is said when the name is used.
            if !known
                .registered
                .get(&identity)
                .is_some_and(ShaderRef::is_registered)
                && let Ok((_, shader)) = self.find(known, &identity)
            {
                saved_guids.insert(shader.guid().clone());
            }
        }

        let suspects = Suspects::of(batch);
        let assets = known.shaders.iter().map(|held| &held.shader);
        for shader in assets.chain(known.registered.values()) {
            let was_saved = saved_guids.contains(shader.guid());
            let is_concerned =
                was_saved || moved.contains(shader.guid()) || shader.is_among(&suspects);
            if is_concerned && shader.refresh(was_saved) && writer == Writer::Outside {
                tracing::info!("[compute] reloading '{}'", shader.identity());
            }
        }
        for texture in known.textures.values() {
            if !texture.follow(batch) {
                continue;
            }
            if writer == Writer::Outside {
                tracing::info!("[compute] reloaded the texture '{}'", texture.identity());
            }
            if known.environment.as_ref() == Some(texture)
                && let Err(error) = texture.fill_environment(&self.scene)
            {
                tracing::warn!("[compute] the environment stays as it was: {error}");
            }
        }
    }

    /// Finds out where each shader's files are now. Returns the guids of those that moved,
    /// vanished or came back.
    fn follow_moves(
        &self,
        known: &mut Known,
        batch: &Batch,
        saved: &mut BTreeSet<Arc<str>>,
    ) -> HashSet<Arc<str>> {
        let mut unsettled = Vec::new();
        let mut taken = HashSet::new();
        for (place, held) in known.shaders.iter().enumerate() {
            match held.shader.asset() {
                Some(asset) if self.is_in_place(&asset, batch) => {
                    taken.insert(asset.folder.clone());
                }
                before if known.by_guid.get(held.shader.guid()) == Some(&place) => {
                    unsettled.push((place, before));
                }
                _ => {}
            }
        }

        let mut moved = HashSet::new();
        // Every guid goes before any name, since two folders may have exchanged theirs.
        unsettled.retain(|&(place, _)| {
            let guid = known.shaders[place].shader.guid().clone();
            let mut holders = self.library.holders_of(&guid).into_iter();
            let Some(asset) = holders.find(|asset| taken.insert(asset.folder.clone())) else {
                return true;
            };
            known.settle(place, asset);
            moved.insert(guid);
            false
        });
        for (place, before) in unsettled {
            let held = &known.shaders[place];
            let shader = held.shader.clone();
            let namesake = (self.library.find(shader.identity()).ok())
                .filter(|asset| !taken.contains(&asset.folder));
            match namesake {
                // Its sidecar was written after its code, and nobody has seen the derived guid.
                Some(_) if !held.is_handed_out => {
                    if shader.is_in_use() {
                        saved.insert(shader.identity().clone());
                    }
                    shader.release();
                    shader.vanish();
                    known.by_guid.remove(shader.guid());
                    known.by_identity.retain(|_, (named, _)| *named != place);
                    continue;
                }
                Some(asset) => {
                    taken.insert(asset.folder.clone());
                    known.settle(place, asset);
                }
                None if before.is_none() => continue,
                // A `.shader` file that lost its mark fails with that reason, and can be written.
                None if before.is_some_and(|asset| self.library.is_unmarked_at(&asset.folder)) => {}
                None => shader.vanish(),
            }
            moved.insert(shader.guid().clone());
        }
        moved
    }

    fn is_in_place(&self, asset: &ShaderAsset, batch: &Batch) -> bool {
        let keeps_guid = || {
            // A sidecar that cannot be read may be half written.
            !batch.covers(&asset.sidecar())
                || (self.library.current_guid(asset)).is_none_or(|guid| guid == asset.guid)
        };
        asset.builtin || (self.library.is_shader_at(&asset.folder) && keeps_guid())
    }
}

/// The identity of the shader whose code or bindings are the file at `path`.
fn shader_of(path: &str) -> Option<Arc<str>> {
    match (classify(path), path.rsplit_once('/')) {
        (Some((Kind::File, identity)), _) => Some(identity.into()),
        (_, Some((folder, BODY | BINDINGS))) => match classify(folder)? {
            (Kind::Folder, identity) => Some(identity.into()),
            _ => None,
        },
        _ => None,
    }
}
