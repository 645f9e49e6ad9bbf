//! Buffers, and the calls that move their contents with no shader.

use anyhow::{Result, ensure};
use compute::gpu::CopyRange;
use compute::{Bind, Buffer, BufferOptions, ShaderRef};

use super::World;
use super::failures::Marks;
use super::listing::{Lease, Listing};

/// The length of the longest buffer, which one workgroup covers.
const MAX_WORDS: usize = 64;

/// A buffer of `u32`, and the model of it.
pub(super) struct Words {
    pub(super) buffer: Buffer,
    pub(super) lease: Lease,
    pub(super) contents: Contents,
}

/// What a buffer holds once every call so far has taken effect.
#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) words: Vec<u32>,
    /// The value of the buffer's counter, if it has a live count.
    pub(super) wanted: Option<usize>,
    pub(super) marks: Marks,
}

impl Words {
    /// Lists a new buffer of `len` words, which `owner` has made under `name`.
    pub(super) fn zeros(
        listing: &mut Listing,
        owner: &ShaderRef,
        name: &str,
        buffer: Buffer,
        len: usize,
    ) -> Result<Self> {
        Ok(Self {
            lease: listing.add(owner, name, buffer.label(), 4 * len as u64)?,
            buffer,
            contents: Contents::zeros(len),
        })
    }
}

impl Contents {
    pub(super) fn zeros(len: usize) -> Self {
        Self {
            words: vec![0; len],
            ..Self::default()
        }
    }

    pub(super) fn live(&self) -> &[u32] {
        let live = self.wanted.and_then(|wanted| self.words.get(..wanted));
        live.unwrap_or(&self.words)
    }

    /// A word as the shaders read it: the live words over and over, or zero if there are none.
    pub(super) fn live_word(&self, index: usize) -> u32 {
        let live = self.live();
        index.checked_rem(live.len()).map_or(0, |at| live[at])
    }

    /// Appends `words` after the first `count`, and says whether any had no room.
    pub(super) fn append(&mut self, count: usize, words: &[u32]) -> bool {
        for (place, word) in self.words.iter_mut().skip(count).zip(words) {
            *place = *word;
        }
        self.wanted = Some(count + words.len());
        count + words.len() > self.words.len()
    }

    /// Notes a write. One of the whole buffer ends its count and its marks.
    fn note_write(&mut self, bytes: usize) {
        if bytes == size_of_val(&*self.words) {
            self.wanted = None;
            self.marks = Marks::default();
        }
    }
}

impl World {
    pub(super) fn any_slot(&mut self) -> usize {
        self.rng.usize(..self.buffers.len())
    }

    pub(super) fn two_slots(&mut self) -> (usize, usize) {
        let (first, count) = (self.any_slot(), self.buffers.len());
        (first, (first + self.rng.usize(1..count)) % count)
    }

    /// The buffer of this slot, by handle or by key. Most buffers never have their key read.
    pub(super) fn bind(&mut self, slot: usize) -> Bind {
        let buffer = &self.buffers[slot].buffer;
        let odds = match self.listing.key_was_read(buffer.label()) {
            true => 2,
            false => 30,
        };
        if self.rng.u32(..odds) > 0 {
            return buffer.into();
        }
        self.listing.read_key(buffer.label());
        Bind::from(&**buffer.key())
    }

    pub(super) fn create_buffer(&mut self) -> Result<Words> {
        let owner = &self.mixers[self.rng.usize(..self.mixers.len())].shader;
        let name = ["a", "b"][self.rng.usize(..2)];
        let len = self.rng.usize(1..=MAX_WORDS);
        let buffer = owner.create_buffer(name, BufferOptions::new("u32", len as u64).readback())?;
        Words::zeros(&mut self.listing, owner, name, buffer, len)
    }

    /// Takes in a new buffer that no name finds.
    pub(super) fn nameless(&mut self, buffer: Buffer, contents: Contents) -> Result<Words> {
        let bytes = size_of_val(&*contents.words) as u64;
        let lease = self.listing.add_nameless(buffer.label(), bytes);
        self.listing.add_counter(&buffer, None)?;
        Ok(Words {
            buffer,
            lease,
            contents,
        })
    }

    /// Gets rid of the buffer that was in the slot.
    pub(super) fn put(&mut self, slot: usize, new: Words) -> Result<()> {
        let old = std::mem::replace(&mut self.buffers[slot], new);
        self.discard(old)
    }

    pub(super) fn destroy(&mut self, buffer: &Buffer) {
        self.listing.destroy(buffer.label());
        buffer.destroy();
    }

    pub(super) fn replace_buffer(&mut self) -> Result<()> {
        let (slot, new) = (self.any_slot(), self.create_buffer()?);
        self.put(slot, new)
    }

    pub(super) fn write(&mut self) -> Result<()> {
        let slot = self.any_slot();
        (0..self.rng.u32(1..=4)).try_for_each(|_| self.write_to(slot))
    }

    /// Writes the whole buffer, whole words, or bytes that need not be aligned.
    pub(super) fn write_to(&mut self, slot: usize) -> Result<()> {
        let (unit, is_whole) = (if self.rng.bool() { 1 } else { 4 }, self.one_in(6));
        let Words {
            buffer, contents, ..
        } = &mut self.buffers[slot];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut contents.words);
        let start = self.rng.usize(..=bytes.len()) / unit * unit;
        let end = self.rng.usize(start..=bytes.len()) / unit * unit;
        let range = if is_whole { 0..bytes.len() } else { start..end };
        self.rng.fill(&mut bytes[range.clone()]);
        buffer.write_bytes(bytes[range.clone()].to_vec(), range.start as u64)?;
        contents.note_write(range.len());
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        let slot = self.any_slot();
        let Words {
            buffer, contents, ..
        } = &mut self.buffers[slot];
        *contents = Contents::zeros(contents.words.len());
        Ok(buffer.clear()?)
    }

    /// Copies a range to another, which may be in the same buffer and overlap it.
    pub(super) fn copy(&mut self) -> Result<()> {
        let (source, target) = (self.any_slot(), self.any_slot());
        let from = self.buffers[source].buffer.clone();
        let Contents { words, marks, .. } = self.buffers[source].contents.clone();
        let to = &mut self.buffers[target].contents;
        let most = words.len().min(to.words.len());
        let len = self.rng.usize(..=most + most / 4).min(most);
        let [start, at] = [words.len(), to.words.len()].map(|all| self.rng.usize(..=all - len));
        to.words[at..][..len].copy_from_slice(&words[start..][..len]);
        to.note_write(4 * len);
        let marks = if len > 0 { marks } else { marks.in_doubt() };
        to.marks.add(&marks);
        let range = CopyRange {
            from: start as u64,
            to: at as u64,
            len: Some(len as u64),
        };
        Ok(self.buffers[target].buffer.copy_from(&from, range)?)
    }

    pub(super) fn read(&mut self) -> Result<()> {
        let slot = self.any_slot();
        if self.rng.bool() {
            return self.read_whole(slot);
        }
        let buffer = &self.buffers[slot].buffer;
        let Contents { words, marks, .. } = self.buffers[slot].contents.clone();
        let start = self.rng.usize(..words.len());
        let part = words[start..self.rng.usize(start..=words.len())].to_vec();
        let readback = buffer.read_range(start as u64, Some(part.len() as u64))?;
        // Some are given up before they arrive.
        if !self.one_in(10) {
            self.expect(readback, part, marks);
        }
        Ok(())
    }

    /// Reads a buffer and its counter.
    pub(super) fn read_whole(&mut self, slot: usize) -> Result<()> {
        let buffer = self.buffers[slot].buffer.clone();
        let contents = self.buffers[slot].contents.clone();
        let (counter, wanted) = (buffer.live_count(), contents.wanted);
        ensure!(
            counter.is_some() == wanted.is_some(),
            "{buffer:?} has the counter {counter:?}, for a count of {wanted:?}"
        );
        let doubted = contents.marks.in_doubt();
        self.expect(buffer.read_range(0, None)?, contents.words, contents.marks);
        if let Some((counter, wanted)) = counter.zip(wanted) {
            self.expect(counter.read()?, vec![wanted as u32], doubted);
        }
        Ok(())
    }
}
