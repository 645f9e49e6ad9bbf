//! The calls that move a texture's texels: writes, clears, copies and reads.

use super::buffer::Buffer;
use super::error::CallError;
use super::lowering;
use super::texture::{Texture, check_source};
use crate::command::{Command, Payload};
use crate::model::{Texels, TextureDesc, TextureError, TextureRegion};
use crate::staging::{Contents, LARGE_BYTES, MAX_PIECE_BYTES, Readback, Upload};

impl Texture {
    /// Writes every channel of every texel. Normalized channels take 0 to 1, or -1 to 1. Those of an
    /// sRGB format take the values that are stored, not linear light.
    ///
    /// # Errors
    /// If the numbers are too few or too many, or a channel cannot hold one of them.
    pub fn write<N: Copy + Into<f64>>(&self, numbers: &[N]) -> Result<(), CallError> {
        self.write_region(numbers, TextureRegion::default())
    }

    /// Writes the texels of a region, as [`write`](Self::write) does all.
    ///
    /// # Errors
    /// As for [`write`](Self::write), or if the region is empty or does not lie within the texture.
    pub fn write_region<N: Copy + Into<f64>>(
        &self,
        numbers: &[N],
        region: TextureRegion,
    ) -> Result<(), CallError> {
        self.region(region)?.shape.check_numbers(numbers)?;
        self.write_region_bytes(self.format().encoding().encode(numbers), region)
    }

    /// Writes every texel, in the texture's own format.
    ///
    /// # Errors
    /// If the bytes are too few or too many.
    pub fn write_bytes(&self, bytes: impl AsRef<[u8]> + Into<Vec<u8>>) -> Result<(), CallError> {
        self.write_region_bytes(bytes, TextureRegion::default())
    }

    /// Writes the texels of a region, in the texture's own format.
    ///
    /// # Errors
    /// If the bytes are too few or too many, or the region is empty or does not lie within the texture.
    pub fn write_region_bytes(
        &self,
        bytes: impl AsRef<[u8]> + Into<Vec<u8>>,
        region: TextureRegion,
    ) -> Result<(), CallError> {
        let to = self.region(region)?;
        let (size, sides) = (to.shape.bytes(), self.0.ids().count());
        to.shape
            .check_length("bytes", bytes.as_ref().len() as u64, size)?;
        let queued_bytes = size * sides as u64;
        // A call that is going to be refused must take no staging. The copy runs unlocked.
        let pool = self.0.record(queued_bytes, |it| Ok(it.uploads.upgrade()))?;
        let pool = pool.filter(|_| size >= LARGE_BYTES && to.rows().is_dense());
        let stage = |_| {
            let layouts = to.pieces(MAX_PIECE_BYTES).map(|piece| piece.rows());
            Upload::of_rows(pool.as_ref()?, bytes.as_ref(), layouts).map(Payload::Staged)
        };
        let staged: Option<Vec<_>> = (0..sides).map(stage).collect();
        let payloads = staged.unwrap_or_else(|| {
            std::iter::repeat_n(bytes.into(), sides)
                .map(Payload::Owned)
                .collect()
        });
        self.0.record(queued_bytes, |queue| {
            for (side, bytes) in self.0.ids().zip(payloads) {
                let to = to.within(side);
                queue.push(Command::WriteTexture { to, bytes });
            }
            Ok(())
        })
    }

    /// Sets every texel to zero, in every mip level.
    ///
    /// # Errors
    /// If the texture is gone, or the queue is full.
    pub fn clear(&self) -> Result<(), CallError> {
        self.0.record(0, |queue| {
            self.sides()
                .for_each(|to| queue.push(Command::ClearTexture(to)));
            Ok(())
        })
    }

    /// Starts reading every texel, as the calls before this one leave them.
    ///
    /// # Errors
    /// If the texture is gone, or a limit is reached.
    pub fn read(&self) -> Result<Readback, CallError> {
        self.read_region(TextureRegion::default())
    }

    /// Starts reading the texels of a region.
    ///
    /// # Errors
    /// As for [`read`](Self::read), or if the region is empty or does not lie within the texture.
    pub fn read_region(&self, region: TextureRegion) -> Result<Readback, CallError> {
        let from = self.region(region)?;
        let size = from.shape.bytes();
        self.0.record(size, |queue| {
            let (readback, reply) = queue.start_readback(Contents::Texels(self.format()), size)?;
            queue.push(Command::ReadTexture { from, reply });
            Ok(readback)
        })
    }

    /// Copies the mip levels that both have from `source`, on the GPU.
    ///
    /// # Errors
    /// If the two differ in size, or in their formats other than by sRGB.
    pub fn copy_from(&self, source: &Texture) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime.as_ptr())?;
        let (from, mut to) = (source.texels(), self.texels());
        let kind = |it: TextureDesc| {
            (
                it.extent,
                it.format.remove_srgb_suffix(),
                it.dimension.compatible_texture_dimension(),
            )
        };
        if kind(from.shape) != kind(to.shape) {
            let describe = |it: TextureDesc| format!("{} ({})", it.describe(), it.spell_size());
            return Err(TextureError::CopyMismatch {
                from: source.view_label().into(),
                given: describe(from.shape).into(),
                to: self.view_label().into(),
                wanted: describe(to.shape).into(),
            }
            .into());
        }
        to.shape.mips = to.shape.mips.min(from.shape.mips);
        let is_in_place = self == source && (from.mip, from.origin) == (to.mip, to.origin);
        // Two levels of one texture have the same size only if that is one texel, so no copy overlaps.
        self.0.record(0, |queue| {
            source.0.check_alive()?;
            for to in self
                .0
                .ids()
                .map(|side| to.within(side))
                .filter(|_| !is_in_place)
            {
                queue.push(Command::CopyTexture { from, to });
            }
            Ok(())
        })
    }

    /// Fills the first mip level from a buffer of exactly its tight rows, on the GPU.
    ///
    /// # Errors
    /// If the buffer has another size, or holds integers for floats or floats for integers.
    pub fn copy_from_buffer(&self, source: &Buffer) -> Result<(), CallError> {
        source.0.check_runtime(self.0.runtime.as_ptr())?;
        check_source(source, self.desc())?;
        let most_bound = self.most_bound_bytes()?;
        let (rows, has_depths) = (self.texels().rows(), self.desc().format.has_depth_aspect());
        if has_depths && rows.tight != rows.padded && !lowering::can_pad(rows, most_bound) {
            return Err(TextureError::TooManyDepths.into());
        }
        // It may make a short-lived buffer, so it is refused while those have filled the queue.
        self.0.record(1, |queue| {
            source.0.check_alive()?;
            for mut to in self.sides() {
                to.shape.mips = 1;
                lowering::copy_to_texture(queue, &source.0, &self.0, to, most_bound);
            }
            Ok(())
        })
    }

    /// The size of the largest buffer that a shader can bind.
    pub(super) fn most_bound_bytes(&self) -> Result<u64, CallError> {
        let shared = self.0.runtime.upgrade().ok_or(CallError::Closed)?;
        Ok(shared
            .device
            .read()
            .limits()
            .max_storage_buffer_binding_size)
    }

    /// The view's texels, in each side of a history pair.
    fn sides(&self) -> impl Iterator<Item = Texels> {
        self.0.ids().map(|side| self.texels().within(side))
    }

    fn region(&self, region: TextureRegion) -> Result<Texels, TextureError> {
        let (whole, mut texels) = (self.desc(), self.texels());
        texels.shape.mips = 1;
        for (at, (axis, side)) in [('x', "width"), ('y', "height"), ('z', "depth")]
            .into_iter()
            .enumerate()
        {
            let start = region.origin[at];
            let room = whole.extent[at].saturating_sub(start);
            let len = region.size[at].unwrap_or(room);
            if !(1..=room).contains(&len) {
                let (key, size) = (self.view_label().into(), whole.spell_size().into());
                return Err(TextureError::Region {
                    key,
                    size,
                    axis,
                    start,
                    side,
                    len,
                });
            }
            texels.origin[at] += start;
            texels.shape.extent[at] = len;
        }
        if whole.format.has_depth_aspect() && texels.shape.extent[..2] != whole.extent[..2] {
            return Err(TextureError::Depth);
        }
        Ok(texels)
    }
}
