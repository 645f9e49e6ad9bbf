//! Pooled copies of textures, for a launch that reads the texture it writes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::registry::Resources;
use crate::device::Gpu;
use crate::model::{Listing, ResourceId, TextureDesc};
use crate::observe::Outcomes;

/// A shape, and the copy's number among one launch's copies of that shape.
type CopySlot = (TextureDesc, usize);

/// The copies. One is shared by all textures of its shape, and lives as long as any that has used it.
#[derive(Default)]
pub(crate) struct TextureCopies {
    pool: FxHashMap<CopySlot, (ResourceId, FxHashSet<ResourceId>)>,
    made: u64,
}

impl TextureCopies {
    pub(crate) fn lend(
        &mut self,
        place: CopySlot,
        original: ResourceId,
        gpu: &Gpu,
        resources: &mut Resources,
        outcomes: &mut Outcomes,
    ) -> ResourceId {
        let (id, originals) = self.pool.entry(place).or_insert_with(|| {
            let id = ResourceId(ResourceId::INTERNAL | self.made);
            self.made += 1;
            let like = &resources.get(original).desc;
            let mut desc = like.sibling(Listing::Pool);
            desc.key = format!("copy of {}", like.key).into();
            resources.create(gpu, id, Arc::new(desc), None, outcomes);
            (id, FxHashSet::default())
        });
        originals.insert(original);
        *id
    }

    /// Frees the copies that only this destroyed texture has used.
    pub(crate) fn forget(
        &mut self,
        original: ResourceId,
        resources: &mut Resources,
        outcomes: &mut Outcomes,
    ) {
        self.pool.retain(|_, (id, originals)| {
            originals.remove(&original);
            if originals.is_empty() {
                resources.destroy(*id, outcomes);
            }
            !originals.is_empty()
        });
    }
}
