//! Texels to and from textures. Callers see tight rows, and the GPU copies padded ones.

use super::belt::Rows;
use super::ends::{BufferEnd, TextureEnd};
use super::frame::{FrameEncoder, ZERO_BYTES};
use super::transfer::{BufferPlace, Region, TextureCopy, Transfer};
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
            let from = self
                .uploads
                .upload_rows(&bytes[(region.first_row * rows.tight) as usize..], rows)?;
            self.transfer(
                &[to.stage_use],
                Transfer::ToTexture(to.copy(from, rows.padded, region)),
            );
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
            match place {
                Ok(to) => self.transfer(
                    &[from.stage_use],
                    Transfer::FromTexture(from.copy(to, rows.padded, region)),
                ),
                Err(reason) => return reply.fail(ReadbackError::Device(reason)),
            }
        }
    }

    pub(crate) fn clear_texture(&mut self, whole: TextureEnd<'_>) -> Result<(), GpuError> {
        let zeros = match &self.zeros {
            Some(zeros) => zeros.clone(),
            None => {
                let usage = wgpu::BufferUsages::COPY_SRC;
                let descriptor = wgpu::BufferDescriptor {
                    label: Some("compute zeros"),
                    size: ZERO_BYTES,
                    usage,
                    mapped_at_creation: false,
                };
                self.zeros
                    .insert(catch_errors(&self.device, || {
                        self.device.create_buffer(&descriptor)
                    })?)
                    .clone()
            }
        };
        for (region, rows) in whole.pieces(ZERO_BYTES) {
            self.transfer(
                &[whole.stage_use],
                Transfer::ToTexture(whole.copy((zeros.clone(), 0), rows.padded, region)),
            );
        }
        Ok(())
    }

    /// Rows that are not aligned go one at a time.
    pub(crate) fn copy_to_texture(
        &mut self,
        from: BufferEnd<'_>,
        row_stride: u64,
        to: TextureEnd<'_>,
    ) {
        let max_rows = if row_stride == to.desc.padded_row_bytes() {
            u64::MAX
        } else {
            1
        };
        for region in Region::cover(to.desc, max_rows) {
            let source = (
                from.buffer.clone(),
                from.offset + region.first_row * row_stride,
            );
            self.transfer(
                &[from.stage_use, to.stage_use],
                Transfer::ToTexture(to.copy(source, row_stride, region)),
            );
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
        Region::cover(self.desc, max_bytes / padded).map(move |region| {
            (
                region,
                Rows {
                    count: region.rows(),
                    tight,
                    padded,
                },
            )
        })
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
