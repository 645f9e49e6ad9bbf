//! The mip level and the layer that a view shows of its texture.

use std::fmt;
use std::ops::Range;

use compute_schema::{Slot, SlotKind};
use wgpu::TextureViewDimension;

use super::texture::{TextureDesc, wgpu_dimension};

/// What a view picks. The default is the whole texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TextureView {
    pub(crate) mip: Option<u32>,
    pub(crate) layer: Option<u32>,
}

/// What a slot sees of a texture, and how the shader addresses that.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subresources {
    pub(crate) mips: Range<u32>,
    pub(crate) layers: Range<u32>,
    pub(crate) dimension: TextureViewDimension,
}

impl TextureView {
    pub(crate) const WHOLE: Self = Self {
        mip: None,
        layer: None,
    };

    /// The view as a texture of its own.
    pub(crate) fn of(self, texture: TextureDesc) -> TextureDesc {
        let mut desc = self.mip.map_or(texture, |mip| texture.level(mip));
        if self.layer.is_some() {
            desc.extent[2] = 1;
            desc.dimension = TextureViewDimension::D2;
        }
        desc
    }

    /// The view as a storage slot takes it: one level, by default the first.
    pub(crate) fn for_storage(self) -> Self {
        Self {
            mip: self.mip.or(Some(0)),
            ..self
        }
    }

    /// Whether the two views have no texel in common.
    pub(crate) fn is_apart_from(self, other: Self) -> bool {
        let differ = |ours: Option<u32>, theirs| ours.zip(theirs).is_some_and(|(a, b)| a != b);
        differ(self.mip, other.mip) || differ(self.layer, other.layer)
    }

    /// The view as this slot takes it.
    pub(crate) fn for_slot(self, slot: &Slot) -> Self {
        match slot.kind {
            SlotKind::StorageTexture(_) => self.for_storage(),
            _ => self,
        }
    }

    /// What the view comes to in a slot.
    pub(crate) fn in_slot(self, texture: &TextureDesc, slot: &Slot) -> Subresources {
        let dimension = match slot.kind {
            SlotKind::Texture(it) => wgpu_dimension(it.dimension),
            SlotKind::StorageTexture(it) => wgpu_dimension(it.dimension),
            _ => texture.dimension,
        };
        let range = |one: Option<u32>, all| one.map_or(0..all, |one| one..one + 1);
        Subresources {
            mips: range(self.for_slot(slot).mip, texture.mips),
            layers: range(self.layer, texture.layer_count()),
            dimension,
        }
    }
}

impl Subresources {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        meet(&self.mips, &other.mips) && meet(&self.layers, &other.layers)
    }

    pub(crate) fn is_all_of(&self, texture: &TextureDesc) -> bool {
        self.mips == (0..texture.mips) && self.layers == (0..texture.layer_count())
    }
}

/// What follows the texture's key in a message, such as ` mip 2`.
impl fmt::Display for TextureView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mip.map_or(Ok(()), |mip| write!(f, " mip {mip}"))?;
        self.layer
            .map_or(Ok(()), |layer| write!(f, " layer {layer}"))
    }
}
