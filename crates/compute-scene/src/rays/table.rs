//! A buffer of records that keeps its contents as it grows.

use std::ops::Range;

use compute_gpu::{Buffer, BufferDesc, Client, ElementType, Usage};
use range_alloc::RangeAllocator;

use crate::SceneError;
use crate::mesh::{check_size, largest_binding};

/// The owner in the keys of the scene's own buffers.
const OWNER: &str = "@scene";

pub(super) struct Table {
    name: &'static str,
    record_bytes: u64,
    usage: Usage,
    buffer: Option<Buffer>,
}

impl Table {
    pub(super) fn new(name: &'static str, record_bytes: u64, usage: Usage) -> Self {
        Self {
            name,
            record_bytes,
            usage,
            buffer: None,
        }
    }

    pub(super) fn buffer(&self) -> Option<&Buffer> {
        self.buffer.as_ref()
    }

    /// Makes room for `records`, and for one at least, since a GPU cannot bind zero bytes.
    pub(super) fn reserve(&mut self, client: &Client, records: u32) -> Result<&Buffer, SceneError> {
        let needed = u64::from(records.max(1)) * self.record_bytes;
        let buffer = match self.buffer.clone() {
            Some(roomy) if roomy.bytes() >= needed => roomy,
            old => {
                let what = "a table of the scene's triangles, nodes or objects";
                check_size(client, what, needed)?;
                let had = old.as_ref().map_or(0, Buffer::bytes);
                let roomy = (had + had / 2).min(largest_binding(client));
                let bytes = needed.max(roomy - roomy % self.record_bytes);
                let desc = BufferDesc::new(ElementType::u32(), bytes / 4).usage(self.usage);
                let grown = client.create_owned_buffer(OWNER, self.name, desc)?;
                if let Some(old) = old {
                    let copied = grown.copy_words(0, &old, 0, had / 4);
                    copied.inspect_err(|_| grown.destroy())?;
                    old.destroy();
                }
                grown
            }
        };
        Ok(self.buffer.insert(buffer))
    }

    /// Writes whole records from `first` on.
    pub(super) fn write(
        &mut self,
        client: &Client,
        first: u32,
        words: &[u32],
    ) -> Result<(), SceneError> {
        let record_words = self.record_bytes / 4;
        let end = first + (words.len() as u64 / record_words) as u32;
        let buffer = self.reserve(client, end)?;
        Ok(buffer.write_u32(words, u64::from(first) * record_words)?)
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        self.buffer.iter().for_each(Buffer::destroy);
    }
}

/// The places of records in a table. The first is never given out.
pub(super) struct RecordAllocator(RangeAllocator<u32>);

impl Default for RecordAllocator {
    fn default() -> Self {
        Self(RangeAllocator::new(1..u32::MAX))
    }
}

impl RecordAllocator {
    pub(super) fn take(&mut self, count: u32) -> Range<u32> {
        // No table is nearly that long, so it refuses the records of a range that cannot be had.
        let range = self.0.allocate_range(count);
        range.unwrap_or(u32::MAX..u32::MAX)
    }

    pub(super) fn give_back(&mut self, range: Range<u32>) {
        if !range.is_empty() {
            self.0.free_range(range);
        }
    }
}
