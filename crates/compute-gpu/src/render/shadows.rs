//! Pooled copies of textures, for a dispatch that reads the texture it writes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Ledger;
use super::resources::Resources;
use crate::command::ResourceId;
use crate::spec::{Form, Listing, Spec};
use crate::texel::TextureShape;

/// A shape, and which of the copies of that shape in one dispatch it is.
type Place = (TextureShape, usize);

/// A copy is shared by all textures of its shape, and lives as long as any that has used it.
#[derive(Default)]
pub(super) struct Shadows {
    pool: FxHashMap<Place, (ResourceId, FxHashSet<ResourceId>)>,
    made: u64,
}

impl Shadows {
    pub(super) fn lend(
        &mut self,
        place: Place,
        original: ResourceId,
        device: &wgpu::Device,
        resources: &mut Resources,
        ledger: &mut Ledger,
    ) -> ResourceId {
        let (id, originals) = self.pool.entry(place).or_insert_with(|| {
            let id = ResourceId(ResourceId::INTERNAL | self.made);
            self.made += 1;
            let like = &resources.get(original).spec;
            let spec = Spec {
                key: format!("copy of {}", like.key).into(),
                form: Form::Texture(place.0),
                listing: Listing::Pool,
                ..**like
            };
            resources.create(device, id, Arc::new(spec), None, ledger);
            (id, FxHashSet::default())
        });
        originals.insert(original);
        *id
    }

    /// Frees the copies that only this destroyed texture has used.
    pub(super) fn forget(
        &mut self,
        original: ResourceId,
        resources: &mut Resources,
        ledger: &mut Ledger,
    ) {
        self.pool.retain(|_, (id, originals)| {
            originals.remove(&original);
            if originals.is_empty() {
                resources.destroy(*id, ledger);
            }
            !originals.is_empty()
        });
    }
}
