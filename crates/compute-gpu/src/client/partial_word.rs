//! Writes that start or end inside a word.
//!
//! GPU copies move whole words, so a small shader merges the odd bytes into the word they belong
//! to. That is spelled in ordinary commands, which keeps it in call order with no special case.

use compute_wgsl::Shader;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Buffer;
use super::program::ProgramCalls;
use super::recorder::Recorder;
use crate::command::{Command, DispatchCommand, Grid, ParamWords, Place, ProgramId, ResourceId};

const IDENTITY: &str = "@builtin::internal.merge_word";
const SCRATCH_BYTES: u64 = 12;

#[derive(Default)]
pub(super) struct PartialWords {
    merge: Option<ProgramId>,
    /// Each buffer has its own scratch, or work held on one would hold writes to all the others.
    scratch: FxHashMap<ResourceId, ResourceId>,
}

/// Queues a write of any alignment.
pub(super) fn write(recorder: &mut Recorder, buffer: &Buffer, mut bytes: Vec<u8>, offset: u64) {
    let head = ((offset.next_multiple_of(4) - offset) as usize).min(bytes.len());
    let tail = (bytes.len() - head) % 4;
    if head > 0 {
        merge(recorder, buffer, &bytes[..head], offset);
        bytes.drain(..head);
    }
    let offset = offset + head as u64;
    let whole = bytes.len() - tail;
    if tail > 0 {
        merge(recorder, buffer, &bytes[whole..], offset + whole as u64);
        bytes.truncate(whole);
    }
    if whole > 0 {
        recorder.push(Command::Write {
            to: Place {
                buffer: buffer.id(),
                offset,
            },
            bytes,
        });
    }
}

/// Frees the scratch of a destroyed buffer.
pub(super) fn forget(recorder: &mut Recorder, buffer: ResourceId) {
    if let Some(scratch) = recorder.partial_words.scratch.remove(&buffer) {
        recorder.destroy(scratch, SCRATCH_BYTES);
    }
}

/// Queues a write of one to three bytes that lie in one word.
fn merge(recorder: &mut Recorder, buffer: &Buffer, bytes: &[u8], offset: u64) {
    let start = (offset % 4) as usize;
    let mut mask_and_bytes = vec![0; 8];
    mask_and_bytes[start..][..bytes.len()].fill(0xff);
    mask_and_bytes[4 + start..][..bytes.len()].copy_from_slice(bytes);

    let program = merge_program(recorder);
    let scratch = scratch_of(recorder, buffer);
    let word = Place {
        buffer: buffer.id(),
        offset: offset - start as u64,
    };
    let copy = Place {
        buffer: scratch,
        offset: 0,
    };
    recorder.push(Command::Copy {
        from: word,
        to: copy,
        size: 4,
    });
    recorder.push(Command::Write {
        to: Place { offset: 4, ..copy },
        bytes: mask_and_bytes,
    });
    recorder.push(Command::Dispatch(DispatchCommand {
        program,
        generation: 1,
        resources: smallvec![scratch],
        grid: Grid::Direct([1; 3]),
        params: ParamWords::new(),
        overrides_params: false,
        irregular: None,
    }));
    recorder.push(Command::Copy {
        from: copy,
        to: word,
        size: 4,
    });
}

fn merge_program(recorder: &mut Recorder) -> ProgramId {
    if let Some(id) = recorder.partial_words.merge {
        return id;
    }
    let id = ProgramId(recorder.next_id());
    let shader = Shader::from_text(
        "bindings: [{ name: words, element: u32 }]",
        include_str!("merge_word.wgsl"),
    );
    let mut calls = ProgramCalls::new(id, IDENTITY, IDENTITY);
    recorder.push(calls.creation());
    recorder.push(calls.next_compile(None, shader));
    *recorder.partial_words.merge.insert(id)
}

fn scratch_of(recorder: &mut Recorder, buffer: &Buffer) -> ResourceId {
    if let Some(&scratch) = recorder.partial_words.scratch.get(&buffer.id()) {
        return scratch;
    }
    let scratch = recorder.create_scratch(buffer.key(), SCRATCH_BYTES);
    recorder.partial_words.scratch.insert(buffer.id(), scratch);
    scratch
}
