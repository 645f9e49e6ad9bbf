//! Resources as the encoder sees them: a GPU object, and the stages that have used the object.

use std::sync::atomic::{AtomicU64, Ordering};

use super::transfer::BufferPlace;
use crate::model::Texels;

/// The stages in which a resource was last used.
#[derive(Default)]
pub(crate) struct StageUse {
    pub(super) in_pass: Stage,
    pub(super) in_late_transfer: Stage,
    /// The last stage that copied from the resource for a late check.
    pub(super) in_sample: Stage,
    /// The last [wave](super::waves) that bound the resource, and the last that could write it.
    pub(super) in_wave: Stage,
    pub(super) written_in_wave: Stage,
}

/// A stage's or a wave's number, which is atomic only so that the ranges of one buffer can share it.
#[derive(Default)]
pub(super) struct Stage(AtomicU64);

impl Stage {
    #[inline]
    pub(super) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn set(&self, stage: u64) {
        self.0.store(stage, Ordering::Relaxed);
    }
}

/// A buffer as one end of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct BufferEnd<'a> {
    pub(crate) buffer: &'a wgpu::Buffer,
    pub(crate) stage_use: &'a StageUse,
    pub(crate) offset: u64,
}

impl BufferEnd<'_> {
    /// The place that lies `bytes` past this end.
    pub(super) fn place(&self, bytes: u64) -> BufferPlace {
        (self.buffer.clone(), self.offset + bytes)
    }
}

/// A texture as one end of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct TextureEnd<'a> {
    pub(crate) texture: &'a wgpu::Texture,
    pub(crate) texels: Texels,
    pub(crate) stage_use: &'a StageUse,
}
