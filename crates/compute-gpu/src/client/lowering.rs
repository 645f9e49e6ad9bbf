//! Transfers that a GPU's copy commands cannot do, because they are not aligned or must clamp.
//!
//! Each is done by a small shader of our own. It is spelled in ordinary commands, which keeps it in
//! call order with no special case.

use std::ops::Range;

use compute_wgsl::Shader;

use super::queue::CallQueue;
use super::resource::Resource;
use crate::command::{Author, Binding, Command, Extent, Launch, Output, Part, Payload, View};
use crate::model::{ProgramId, ResourceId, Rows, Texels};

pub(super) struct TransferShader {
    pub(super) identity: &'static str,
    pub(super) bindings: &'static str,
    pub(super) body: &'static str,
}

pub(super) const MERGE_WORD: TransferShader = TransferShader {
    identity: "@builtin::internal.merge_word",
    bindings: "bindings: [{ name: words, element: u32 }]",
    body: include_str!("merge_word.wgsl"),
};

pub(super) const PAD_ROWS: TransferShader = TransferShader {
    identity: "@builtin::internal.pad_rows",
    bindings: "bindings: [{ name: tight, element: u32, access: read }, { name: padded, element: u32 }]\n\
               params: [{ name: row_bytes, type: int }, { name: padded_words, type: int }]",
    body: include_str!("pad_rows.wgsl"),
};

pub(super) const CLAMP_COUNT: TransferShader = TransferShader {
    identity: "@builtin::internal.clamp_count",
    bindings: "bindings: [{ name: counter, element: u32, access: read }, { name: words, element: u32 }]\n\
               params: [{ name: word, type: int }, { name: capacity, type: int }]",
    body: include_str!("clamp_count.wgsl"),
};

/// Up to this many rows, a copy for each is cheaper than a pass.
const FEW_ROWS: u64 = 16;

/// Which of `len` bytes, written from `offset` on, fill whole words.
pub(super) fn whole_words(len: usize, offset: u64) -> Range<usize> {
    let head = ((offset.next_multiple_of(4) - offset) as usize).min(len);
    head..len - (len - head) % 4
}

/// Queues a write of any alignment.
pub(super) fn write(queue: &mut CallQueue, buffer: &Resource, mut bytes: Vec<u8>, offset: u64) {
    let words = whole_words(bytes.len(), offset);
    write_ends(queue, buffer, &bytes, offset);
    bytes.truncate(words.end);
    bytes.drain(..words.start);
    if !bytes.is_empty() {
        write_words(queue, buffer, Payload::Owned(bytes), offset);
    }
}

/// Queues the parts of a write that lie outside its [`whole_words`].
pub(super) fn write_ends(queue: &mut CallQueue, buffer: &Resource, bytes: &[u8], offset: u64) {
    let words = whole_words(bytes.len(), offset);
    for end in [0..words.start, words.end..bytes.len()] {
        if !end.is_empty() {
            let offset = offset + end.start as u64;
            merge(queue, buffer, &bytes[end], offset);
        }
    }
}

/// Queues the [`whole_words`] of a write that begins at `offset`.
pub(super) fn write_words(queue: &mut CallQueue, buffer: &Resource, bytes: Payload, offset: u64) {
    let to = buffer.id.at(offset.next_multiple_of(4));
    queue.push(Command::Write { to, bytes });
}

/// Queues a write of one to three bytes that lie in one word.
fn merge(queue: &mut CallQueue, buffer: &Resource, bytes: &[u8], offset: u64) {
    let start = (offset % 4) as usize;
    let mut mask_and_bytes = vec![0; 8];
    mask_and_bytes[start..][..bytes.len()].fill(0xff);
    mask_and_bytes[4 + start..][..bytes.len()].copy_from_slice(bytes);

    let scratch = queue.scratch_of(buffer, 12);
    let word = buffer.id.at(offset - start as u64);
    let copy = |from, to| Command::Copy {
        from,
        to,
        size: 4,
        is_upload: true,
    };
    // The scratch is to owe nothing to a failure that had reached the buffer at an earlier write.
    queue.push(Command::Clear(scratch));
    queue.push(copy(word, scratch.at(0)));
    queue.push(Command::Write {
        to: scratch.at(4),
        bytes: Payload::Owned(mask_and_bytes),
    });
    let bindings = [Binding::new(scratch)];
    MERGE_WORD.launch(queue, bindings, Extent::Workgroups([1; 3]), &[]);
    queue.push(copy(scratch.at(0), word));
}

/// Queues a copy of tight rows into one level of `texture`. A shader binds at most `most_bound` bytes.
pub(super) fn copy_to_texture(
    queue: &mut CallQueue,
    source: &Resource,
    texture: &Resource,
    to: Texels,
    most_bound: u64,
) {
    let rows = to.rows();
    let copy = |queue: &mut CallQueue, from: ResourceId, row_stride| {
        let from = from.at(0);
        queue.push(Command::CopyToTexture {
            from,
            row_stride,
            to,
        });
    };
    // Depths cannot be copied row by row.
    let few_rows = if to.shape.format.has_depth_aspect() {
        1
    } else {
        FEW_ROWS
    };
    if rows.tight == rows.padded || rows.count <= few_rows || !can_pad(rows, most_bound) {
        return copy(queue, source.id, rows.tight);
    }
    with_scratch(queue, texture, rows.staged_bytes(), |queue, padded| {
        let words = rows.padded as u32 / 4;
        let bindings = [source.id, padded].map(Binding::new);
        let extent = Extent::Workgroups([words / 64, rows.count as u32, 1]);
        PAD_ROWS.launch(queue, bindings, extent, &[rows.tight as u32, words]);
        copy(queue, padded, rows.padded);
    });
}

/// Whether one launch can pad these rows.
pub(super) fn can_pad(rows: Rows, most_bound: u64) -> bool {
    rows.staged_bytes() <= most_bound && rows.count <= u16::MAX.into()
}

/// Lends `work` a buffer of at least `bytes`, which `texture` keeps for the next time.
pub(super) fn with_scratch(
    queue: &mut CallQueue,
    texture: &Resource,
    bytes: u64,
    work: impl FnOnce(&mut CallQueue, ResourceId),
) {
    // A narrow texture's padding is many times its size, and no budget counts it.
    if !queue.quotas.has_budget() || bytes <= 2 * texture.desc.bytes {
        let scratch = queue.scratch_of(texture, bytes);
        return work(queue, scratch);
    }
    let scratch = queue.create_scratch(&texture.desc.key, bytes);
    work(queue, scratch);
    queue.destroy(scratch, bytes);
}

/// Queues a store of the smaller of `counter` and `capacity` in a word of `to`.
pub(super) fn clamp_count(
    queue: &mut CallQueue,
    counter: &Resource,
    capacity: u64,
    to: &Resource,
    word: u32,
) {
    let params = [word, u32::try_from(capacity).unwrap_or(u32::MAX)];
    let mut bindings = [counter.id, to.id].map(Binding::new);
    // As an output, `to` stays unfilled if the count is.
    bindings[1].view = Some(View::of_output(Output::Continue));
    CLAMP_COUNT.launch(queue, bindings, Extent::Ids([1; 3]), &params);
}

impl TransferShader {
    fn launch(
        &self,
        queue: &mut CallQueue,
        bindings: impl IntoIterator<Item = Binding>,
        extent: Extent,
        params: &[u32],
    ) {
        let program = program(queue, self.identity, || {
            [self.bindings, self.body].map(String::from)
        });
        launch(queue, program, bindings, extent, params);
    }
}

/// The transfer program with this identity. `texts` gives its bindings and its body, if it is new.
pub(super) fn program(
    queue: &mut CallQueue,
    identity: &str,
    texts: impl FnOnce() -> [String; 2],
) -> ProgramId {
    if let Some(&id) = queue.transfer_programs.get(identity) {
        return id;
    }
    let mut record = queue.add_program(identity, identity, Part::Whole, Author::Transfer);
    let [bindings, body] = texts();
    queue.push(record.compile(Shader::from_text(&bindings, &body), None, &queue.quotas));
    let id = record.desc.id;
    queue.transfer_programs.insert(identity.into(), id);
    id
}

pub(super) fn launch(
    queue: &mut CallQueue,
    program: ProgramId,
    bindings: impl IntoIterator<Item = Binding>,
    extent: Extent,
    params: &[u32],
) {
    let mut launch = Launch::new(program, queue.last_id);
    launch.bindings.extend(bindings);
    launch.params.words.extend_from_slice(params);
    launch.extent = extent;
    queue.push_launch(launch);
}
