//! Where a dispatch's params go: the program's own uniform, or a copy in the shared arena.

use std::sync::Arc;

use compute_schema::Schema;
use smol_str::SmolStr;

use crate::DispatchFailure;
use crate::client::{declared_params, param_bits, param_number};
use crate::command::ParamWords;

/// Bind groups name a block of the arena, so blocks have one size and are never moved.
const BLOCK_BYTES: usize = 1 << 20;

pub(super) fn create_uniform(device: &wgpu::Device, label: &str, size: u64) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// What a program's `__params` uniform holds.
#[derive(Default)]
pub(super) struct OwnUniform {
    /// Empty until the first upload.
    pub(super) words: ParamWords,
    /// The stage whose pass last bound it. Its contents are fixed for that pass.
    pub(super) bound_in: u64,
}

/// The uniform that a dispatch binds for its params.
#[derive(Clone, Copy, Default)]
pub(super) struct ParamsPlace {
    /// 0 for the program's own uniform, or 1 plus a block of the arena.
    pub(super) source: usize,
    pub(super) offset: u32,
}

/// The per-dispatch copies of one stage, uploaded together before its pass. Each stage starts again
/// from the first block, which the GPU's own ordering makes safe.
pub(super) struct Arena {
    alignment: usize,
    blocks: Vec<wgpu::Buffer>,
    bytes: Vec<u8>,
}

impl Arena {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let alignment = device.limits().min_uniform_buffer_offset_alignment as usize;
        Self {
            alignment,
            blocks: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Appends a copy of `words` for a uniform of `size` bytes.
    #[inline]
    pub(super) fn push(
        &mut self,
        device: &wgpu::Device,
        words: &[u32],
        size: usize,
    ) -> Result<ParamsPlace, Arc<str>> {
        let mut start = self.bytes.len().next_multiple_of(self.alignment);
        if start % BLOCK_BYTES + size > BLOCK_BYTES {
            start = start.next_multiple_of(BLOCK_BYTES);
        }
        let block = start / BLOCK_BYTES;
        if block == self.blocks.len() {
            let create = || create_uniform(device, "compute params arena", BLOCK_BYTES as u64);
            self.blocks.push(crate::device::catch(device, create)?);
        }
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(words));
        Ok(ParamsPlace {
            source: block + 1,
            offset: (start % BLOCK_BYTES) as u32,
        })
    }

    pub(super) fn block(&self, index: usize) -> &wgpu::Buffer {
        &self.blocks[index]
    }

    /// Each block in use, with the bytes that it must be given.
    pub(super) fn filled(&self) -> impl Iterator<Item = (&wgpu::Buffer, &[u8])> {
        self.blocks.iter().zip(self.bytes.chunks(BLOCK_BYTES))
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
    }

    pub(super) fn block_count(&self) -> u64 {
        self.blocks.len() as u64
    }

    pub(super) fn gpu_bytes(&self) -> u64 {
        self.block_count() * BLOCK_BYTES as u64
    }
}

/// Carries params captured under one schema over to another, by name. One that the call had no
/// place for takes its value from `leftovers`, or else its default.
pub(super) fn carry_over(
    words: &[u32],
    from: &Schema,
    to: &Schema,
    leftovers: &[(SmolStr, f64)],
) -> ParamWords {
    let carried = |param: &compute_schema::Param| {
        let old = from
            .param_index(&param.name)
            .map(|old| (from.params[old].default, words[old]));
        let leftover = leftovers
            .iter()
            .find(|(name, _)| *name == param.name)
            .map(|&(_, value)| value);
        let value = match old {
            Some((like, bits)) if like.scalar() == param.default.scalar() => return bits,
            Some((like, bits)) => leftover.or(Some(param_number(like, bits))),
            None => leftover,
        };
        value
            .and_then(|value| param_bits(param.default, value))
            .unwrap_or(param.default.to_bits())
    };
    to.params.iter().map(carried).collect()
}

/// Sets the params that the call side could not place, or says why they have no place.
pub(super) fn place_by_name(
    words: &mut [u32],
    schema: &Schema,
    values: &[(SmolStr, f64)],
) -> Result<(), DispatchFailure> {
    for &(ref name, value) in values {
        let Some(index) = schema.param_index(name) else {
            let declared = declared_params(schema, name);
            return Err(DispatchFailure::UnknownParam {
                name: name.to_string(),
                declared,
            });
        };
        words[index] = param_bits(schema.params[index].default, value).ok_or_else(|| {
            DispatchFailure::ParamNotInt {
                name: name.to_string(),
                value,
            }
        })?;
    }
    Ok(())
}
