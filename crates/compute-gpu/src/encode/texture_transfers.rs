//! Texels to and from textures. Callers see tight rows, and the GPU copies padded ones.

use super::belt::Rows;
use super::ends::{BufferEnd, TextureEnd};
use super::frame::{FrameEncoder, ZERO_BYTES};
use super::transfer::{BufferPlace, Region, TextureCopy, Transfer, new_buffer};
use crate::device::catch_errors;
use crate::model::GpuError;
use crate::staging::{LARGE_BYTES, MAX_PIECE_BYTES, ReadbackError, ReadbackSender};

impl FrameEncoder {
    pub(crate) fn write_texture(
        &mut self,
        to: TextureEnd<'_>,
        bytes: &[u8],
    ) -> Result<(), GpuError> {
        for (region, rows) in to.pieces(MAX_PIECE_BYTES) {
            let piece = &bytes[(region.first_row * rows.tight) as usize..];
            let copy = to.copy(self.uploads.upload_rows(piece, rows)?, rows.padded, region);
            self.transfer(&[to.stage_use], Transfer::ToTexture(copy));
        }
        Ok(())
    }

    pub(crate) fn read_texture(&mut self, from: TextureEnd<'_>, reply: &ReadbackSender) {
        // Padded rows are copied out, or an undrained read could hold many times its size.
        let tight = from.desc.row_bytes();
        let is_large =
            tight == from.desc.padded_row_bytes() && tight * from.desc.rows() >= LARGE_BYTES;
        for (region, rows) in from.pieces(MAX_PIECE_BYTES) {
            let offset = region.first_row * tight;
            let place = if is_large {
                self.downloads
                    .download_large(rows.count * tight, reply, offset)
            } else {
                self.downloads.download(rows, reply, offset)
            };
            let copy = match place {
                Ok(to) => from.copy(to, rows.padded, region),
                Err(reason) => return reply.fail(ReadbackError::Device(reason)),
            };
            self.transfer(&[from.stage_use], Transfer::FromTexture(copy));
        }
    }

    pub(crate) fn clear_texture(&mut self, whole: TextureEnd<'_>) -> Result<(), GpuError> {
        let zeros = match &self.zeros {
            Some(zeros) => zeros.clone(),
            None => {
                let usage = wgpu::BufferUsages::COPY_SRC;
                let create = || new_buffer(&self.device, "compute zeros", ZERO_BYTES, usage);
                let zeros = catch_errors(&self.device, create)?;
                self.zeros.insert(zeros).clone()
            }
        };
        for (region, rows) in whole.pieces(ZERO_BYTES) {
            let copy = whole.copy((zeros.clone(), 0), rows.padded, region);
            self.transfer(&[whole.stage_use], Transfer::ToTexture(copy));
        }
        Ok(())
    }

    /// Copies a buffer's rows to a texture. Rows that are not aligned go one at a time.
    pub(crate) fn copy_to_texture(
        &mut self,
        from: BufferEnd<'_>,
        row_stride: u64,
        to: TextureEnd<'_>,
    ) {
        let is_aligned = row_stride == to.desc.padded_row_bytes();
        let max_rows = if is_aligned { u64::MAX } else { 1 };
        for region in Region::cover(to.desc, max_rows) {
            let source = from.place(region.first_row * row_stride);
            let copy = Transfer::ToTexture(to.copy(source, row_stride, region));
            self.transfer(&[from.stage_use, to.stage_use], copy);
        }
    }

    pub(crate) fn copy_texture(&mut self, from: TextureEnd<'_>, to: TextureEnd<'_>) {
        let copy = Transfer::BetweenTextures {
            from: from.texture.clone(),
            to: to.texture.clone(),
        };
        self.transfer(&[from.stage_use, to.stage_use], copy);
    }
}

impl TextureEnd<'_> {
    /// The texture in regions of at most `max_bytes` once padded.
    fn pieces(&self, max_bytes: u64) -> impl Iterator<Item = (Region, Rows)> + use<> {
        let (tight, padded) = (self.desc.row_bytes(), self.desc.padded_row_bytes());
        let rows = move |count| Rows {
            count,
            tight,
            padded,
        };
        let regions = Region::cover(self.desc, max_bytes / padded);
        regions.map(move |region| (region, rows(region.rows())))
    }

    fn copy(&self, buffer: BufferPlace, row_stride: u64, region: Region) -> Box<TextureCopy> {
        Box::new(TextureCopy {
            buffer,
            row_stride,
            texture: self.texture.clone(),
            region,
        })
    }
}
