//! Transfers that a GPU's copy commands cannot do, because they are not aligned or must clamp.
//!
//! Each is done by a small shader of our own. It is spelled in ordinary commands, which keeps it in
//! call order with no special case.

use std::ops::Range;

use compute_wgsl::Shader;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::program::ProgramCalls;
use super::recorder::Recorder;
use super::resource::Resource;
use crate::command::{
    Command, DispatchCommand, Grid, ParamWords, Payload, Place, ProgramId, ResourceIds,
};
use crate::texel::TextureShape;

#[derive(Default)]
pub(super) struct Helpers(FxHashMap<&'static str, ProgramId>);

struct Helper {
    identity: &'static str,
    bindings: &'static str,
    body: &'static str,
}

/// How the identities of these shaders begin.
pub(crate) const HELPER_PREFIX: &str = "@builtin::internal.";

const MERGE_WORD: Helper = Helper {
    identity: "@builtin::internal.merge_word",
    bindings: "bindings: [{ name: words, element: u32 }]",
    body: include_str!("merge_word.wgsl"),
};

const PAD_ROWS: Helper = Helper {
    identity: "@builtin::internal.pad_rows",
    bindings: "bindings: [{ name: tight, element: u32, access: read }, { name: padded, element: u32 }]\n\
               params: [{ name: row_bytes, type: int }, { name: padded_words, type: int }]",
    body: include_str!("pad_rows.wgsl"),
};

const CLAMP_COUNT: Helper = Helper {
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
pub(super) fn write(recorder: &mut Recorder, buffer: &Resource, mut bytes: Vec<u8>, offset: u64) {
    let words = whole_words(bytes.len(), offset);
    write_ends(recorder, buffer, &bytes, offset);
    bytes.truncate(words.end);
    bytes.drain(..words.start);
    if !bytes.is_empty() {
        write_words(recorder, buffer, Payload::Owned(bytes), offset);
    }
}

/// Queues the parts of a write that lie outside its [`whole_words`].
pub(super) fn write_ends(recorder: &mut Recorder, buffer: &Resource, bytes: &[u8], offset: u64) {
    let words = whole_words(bytes.len(), offset);
    for end in [0..words.start, words.end..bytes.len()] {
        if !end.is_empty() {
            let offset = offset + end.start as u64;
            merge(recorder, buffer, &bytes[end], offset);
        }
    }
}

/// Queues the [`whole_words`] of a write that begins at `offset`.
pub(super) fn write_words(recorder: &mut Recorder, buffer: &Resource, bytes: Payload, offset: u64) {
    let to = Place {
        buffer: buffer.id,
        offset: offset.next_multiple_of(4),
    };
    recorder.push(Command::Write { to, bytes });
}

/// Queues a write of one to three bytes that lie in one word.
fn merge(recorder: &mut Recorder, buffer: &Resource, bytes: &[u8], offset: u64) {
    let start = (offset % 4) as usize;
    let mut mask_and_bytes = vec![0; 8];
    mask_and_bytes[start..][..bytes.len()].fill(0xff);
    mask_and_bytes[4 + start..][..bytes.len()].copy_from_slice(bytes);

    let scratch = recorder.scratch_of(buffer, 12);
    let word = Place {
        buffer: buffer.id,
        offset: offset - start as u64,
    };
    let copy = Place {
        buffer: scratch,
        offset: 0,
    };
    // The scratch is to owe nothing to a failure that had reached the buffer at an earlier write.
    recorder.push(Command::Clear(scratch));
    recorder.push(Command::Copy {
        from: word,
        to: copy,
        size: 4,
        is_upload: true,
    });
    recorder.push(Command::Write {
        to: Place { offset: 4, ..copy },
        bytes: Payload::Owned(mask_and_bytes),
    });
    MERGE_WORD.dispatch(
        recorder,
        smallvec![scratch],
        Grid::Direct([1; 3]),
        ParamWords::new(),
    );
    recorder.push(Command::Copy {
        from: copy,
        to: word,
        size: 4,
        is_upload: true,
    });
}

/// Queues a copy of tight rows into a 2D texture.
pub(super) fn copy_to_texture(
    recorder: &mut Recorder,
    source: &Resource,
    texture: &Resource,
    shape: TextureShape,
    can_bind: impl Fn(u64) -> bool,
) {
    let (tight, padded, rows) = (shape.row_bytes(), shape.padded_row_bytes(), shape.rows());
    let (mut from, mut row_stride) = (source.id, tight);
    // A narrow texture's padding is many times its size, and no budget counts it.
    let keeps_padding = !recorder.has_budget() || padded <= 2 * tight;
    if tight != padded && rows > FEW_ROWS && can_bind(padded * rows) && rows <= u16::MAX.into() {
        from = if keeps_padding {
            recorder.scratch_of(texture, padded * rows)
        } else {
            recorder.create_scratch(&texture.spec.key, padded * rows)
        };
        row_stride = padded;
        let (words, params) = (
            padded as u32 / 4,
            smallvec![tight as u32, padded as u32 / 4],
        );
        PAD_ROWS.dispatch(
            recorder,
            smallvec![source.id, from],
            Grid::Direct([words / 64, rows as u32, 1]),
            params,
        );
    }
    recorder.push(Command::CopyToTexture {
        from,
        row_stride,
        to: texture.id,
    });
    if from != source.id && !keeps_padding {
        recorder.destroy(from, padded * rows);
    }
}

/// Queues a store of the smaller of `counter` and `capacity` in a word of `to`.
pub(super) fn clamp_count(
    recorder: &mut Recorder,
    counter: &Resource,
    capacity: u64,
    to: &Resource,
    word: u32,
) {
    let params = smallvec![word, u32::try_from(capacity).unwrap_or(u32::MAX)];
    // As a run's output, `to` stays unfilled if the count is.
    let grid = Grid::Run {
        n: 1,
        outputs: 0b10,
        continued: 0b10,
        may_overflow: false,
    };
    CLAMP_COUNT.dispatch(recorder, smallvec![counter.id, to.id], grid, params);
}

impl Helper {
    fn dispatch(
        &self,
        recorder: &mut Recorder,
        resources: ResourceIds,
        grid: Grid,
        params: ParamWords,
    ) {
        let program = self.program(recorder);
        recorder.push(Command::Dispatch(DispatchCommand {
            program,
            generation: 1,
            after: recorder.last_id,
            resources,
            grid,
            params,
            overrides_params: true,
            job: None,
            irregular: None,
        }));
    }

    fn program(&self, recorder: &mut Recorder) -> ProgramId {
        if let Some(&id) = recorder.helpers.0.get(self.identity) {
            return id;
        }
        let id = ProgramId(recorder.next_id());
        let mut calls = ProgramCalls::new(id, self.identity, self.identity);
        recorder.push(calls.creation(None));
        recorder.push(calls.next_compile(None, Shader::from_text(self.bindings, self.body)));
        recorder.helpers.0.insert(self.identity, id);
        id
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use compute_wgsl::Profile;

    use super::*;

    /// `cargo xtask tint` has the texts written out.
    #[test]
    fn each_is_portable_wgsl() {
        let profile = Profile::portable();
        for own in [MERGE_WORD, PAD_ROWS, CLAMP_COUNT] {
            let shader = Shader::from_text(own.bindings, own.body).unwrap();
            let generated = shader.generate(&profile).unwrap();
            generated.validate(&profile).unwrap();
            if let Some(folder) = env::var_os("COMPUTE_WGSL_FOLDER") {
                let (_, name) = own.identity.split_once('.').unwrap();
                let path = Path::new(&folder).join(format!("compute-gpu/{name}.wgsl"));
                fs::write(path, generated.text()).unwrap();
            }
        }
    }
}
