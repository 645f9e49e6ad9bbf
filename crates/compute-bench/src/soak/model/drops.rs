//! Resources that are dropped without a destroy: at once, or after they have been held for a while.

use std::any::Any;

use anyhow::{Context, Result};
use compute::SamplerDesc;
use compute::abi::{Column, Table};
use compute::gpu::ElementType;
use compute::scene::MeshData;

use super::World;
use super::buffers::{Contents, Words};
use super::listing::Lease;

/// Anything that keeps a resource alive.
pub(super) type Holder = (Box<dyn Any>, Lease);

impl World {
    /// Drops `holder`, or one that was kept earlier.
    fn hold_or_drop(&mut self, holder: impl Any, lease: Lease) {
        let place = self.rng.usize(..2 * self.holders.len());
        if let Some(place) = self.holders.get_mut(place) {
            *place = Some((Box::new(holder), lease));
        }
    }

    /// Destroys a buffer, drops it, or leaves only a view of it.
    pub(super) fn discard(&mut self, old: Words) -> Result<()> {
        let key = old.buffer.label().to_string();
        match self.rng.u32(..3) {
            0 => self.destroy(&old.buffer),
            _ if self.listing.key_was_read(&key) => {
                if let Some((key, contents)) = self.known_by_key.replace((key, old.contents)) {
                    self.destroy_by_key(&key, contents)?;
                }
            }
            1 => self.hold_or_drop(old.buffer.view_as(ElementType::f32())?, old.lease),
            _ => self.hold_or_drop(old.buffer.whole(), old.lease),
        }
        Ok(())
    }

    /// Checks that a buffer whose key was read is whole long after its last handle, and destroys it.
    fn destroy_by_key(&mut self, key: &str, contents: Contents) -> Result<()> {
        let buffer = self.gpu.client().buffer(key);
        let buffer = buffer.with_context(|| format!("{key} was freed, and its key is known"))?;
        self.expect(buffer.read_range(0, None)?, contents.words, contents.marks);
        self.destroy(&buffer);
        self.note("(buffers found again by key)");
        Ok(())
    }

    pub(super) fn pass_a_sampler(&mut self) -> Result<()> {
        let owner = &self.painter.shader;
        let sampler = owner.create_sampler("sampler", SamplerDesc::default())?;
        let lease = self.listing.add(owner, "sampler", sampler.label(), 0)?;
        self.hold_or_drop(sampler, lease);
        Ok(())
    }

    /// Makes a mesh. Its buffers' owner never comes again, and must leave nothing behind.
    pub(super) fn pass_a_mesh(&mut self) -> Result<()> {
        let corners = MeshData::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        let mesh = self.runtime.scene().create_mesh(None, &corners)?;
        let indices = mesh.indices();
        self.expect(indices.read()?, vec![0, 1, 2], Default::default());
        match self.rng.u32(..3) {
            0 => mesh.destroy(),
            1 => {
                let lease = self.listing.add_nameless(indices.label(), 12);
                self.hold_or_drop(indices.clone(), lease);
            }
            _ => {}
        }
        Ok(())
    }

    /// Copies a buffer into a table, and out of it into another slot.
    pub(super) fn pass_a_table(&mut self) -> Result<()> {
        let (from, to) = self.two_slots();
        let source = &self.buffers[from];
        let columns = [
            Column::Values(ElementType::f32(), vec![0.5]),
            Column::Buffer(source.buffer.clone()),
        ];
        let table = Table::new(self.gpu.client(), &columns)?;
        let contents = Contents {
            wanted: None,
            ..source.contents.clone()
        };
        let copy = self.nameless(table.column(1)?, contents)?;
        let lease = self
            .listing
            .add_nameless(table.buffer().label(), table.buffer().bytes());
        self.hold_or_drop(table, lease);
        self.put(to, copy)
    }
}
