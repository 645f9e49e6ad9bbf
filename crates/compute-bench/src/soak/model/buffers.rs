//! Buffers, and the calls that move their contents with no shader.

use anyhow::Result;
use compute::gpu::CopyRange;
use compute::scene::MeshData;
use compute::{Bind, Buffer, BufferOptions};

use super::World;

/// One workgroup covers the longest buffer.
const MAX_WORDS: usize = 64;

/// A buffer, and what it holds once every call so far has taken effect.
pub(super) struct Words {
    pub(super) buffer: Buffer,
    pub(super) words: Vec<u32>,
}

impl World {
    pub(super) fn any_slot(&mut self) -> usize {
        self.rng.usize(..self.buffers.len())
    }

    pub(super) fn two_slots(&mut self) -> (usize, usize) {
        let (first, count) = (self.any_slot(), self.buffers.len());
        (first, (first + self.rng.usize(1..count)) % count)
    }

    /// The buffer of this slot, by handle or by key.
    pub(super) fn bind(&mut self, slot: usize) -> Bind {
        let buffer = &self.buffers[slot].buffer;
        match self.rng.bool() {
            true => buffer.into(),
            false => Bind::from(&**buffer.key()),
        }
    }

    pub(super) fn create_buffer(&mut self) -> Result<Words> {
        let owner = &self.mixers[self.rng.usize(..self.mixers.len())].shader;
        let (name, len) = (
            ["a", "b"][self.rng.usize(..2)],
            self.rng.usize(1..=MAX_WORDS),
        );
        let buffer = owner.create_buffer(name, BufferOptions::new("u32", len as u64).readback())?;
        self.listing
            .add(owner, name, buffer.key(), 4 * len as u64)?;
        let words = vec![0; len];
        Ok(Words { buffer, words })
    }

    /// Destroys the buffer that was in the slot.
    pub(super) fn put(&mut self, slot: usize, new: Words) {
        let old = std::mem::replace(&mut self.buffers[slot], new).buffer;
        self.listing.remove(old.key());
        old.destroy();
    }

    pub(super) fn replace_buffer(&mut self) -> Result<()> {
        let (slot, new) = (self.any_slot(), self.create_buffer()?);
        self.put(slot, new);
        Ok(())
    }

    /// Its buffers have an owner that never comes again, and must leave nothing behind.
    pub(super) fn pass_a_mesh(&mut self) -> Result<()> {
        let corners = MeshData::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        let mesh = self.runtime.scene().create_mesh(None, &corners)?;
        self.expect(mesh.indices().read()?, Some(vec![0, 1, 2]));
        mesh.destroy();
        Ok(())
    }

    /// Whole words, or bytes that need not be aligned.
    pub(super) fn write(&mut self) -> Result<()> {
        let (slot, unit) = (self.any_slot(), if self.one_in(3) { 1 } else { 4 });
        let Words { buffer, words } = &mut self.buffers[slot];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
        let start = self.rng.usize(..=bytes.len()) / unit * unit;
        let end = self.rng.usize(start..=bytes.len()) / unit * unit;
        self.rng.fill(&mut bytes[start..end]);
        Ok(buffer.write_bytes(bytes[start..end].to_vec(), start as u64)?)
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        let slot = self.any_slot();
        self.buffers[slot].words.fill(0);
        Ok(self.buffers[slot].buffer.clear()?)
    }

    /// The two ranges may be in one buffer, and may overlap.
    pub(super) fn copy(&mut self) -> Result<()> {
        let (source, target) = (self.any_slot(), self.any_slot());
        let (from, words) = (
            self.buffers[source].buffer.clone(),
            self.buffers[source].words.clone(),
        );
        let to = &mut self.buffers[target];
        let len = self.rng.usize(..=words.len().min(to.words.len()));
        let [start, at] = [words.len(), to.words.len()].map(|all| self.rng.usize(..=all - len));
        to.words[at..][..len].copy_from_slice(&words[start..][..len]);
        let range = CopyRange {
            from: start as u64,
            to: at as u64,
            len: Some(len as u64),
        };
        Ok(to.buffer.copy_from(&from, range)?)
    }

    pub(super) fn read(&mut self) -> Result<()> {
        let slot = self.any_slot();
        if self.rng.bool() {
            return self.read_whole(slot);
        }
        let Words { buffer, words } = &self.buffers[slot];
        let start = self.rng.usize(..words.len());
        let part = words[start..self.rng.usize(start..=words.len())].to_vec();
        let readback = buffer.read_range(start as u64, Some(part.len() as u64))?;
        // Some are given up before they arrive.
        if !self.one_in(10) {
            self.expect(readback, Some(part));
        }
        Ok(())
    }

    pub(super) fn read_whole(&mut self, slot: usize) -> Result<()> {
        let Words { buffer, words } = &self.buffers[slot];
        self.expect(buffer.read()?, Some(words.clone()));
        Ok(())
    }
}
