//! Texels to and from textures. Callers see tight rows, and the GPU copies padded ones.

use super::ends::{BufferEnd, TextureEnd};
use super::frame::{FrameEncoder, ZERO_BYTES};
use super::transfer::{BufferPlace, TextureCopy, TexturePlace, Transfer, new_buffer};
use crate::command::Payload;
use crate::device::catch_errors;
use crate::model::{GpuError, Texels};
use crate::staging::{LARGE_BYTES, MAX_PIECE_BYTES, ReadbackError, ReadbackSender};

impl FrameEncoder {
    pub(crate) fn write_texture(
        &mut self,
        to: TextureEnd<'_>,
        bytes: Payload,
    ) -> Result<(), GpuError> {
        let pieces = to.texels.pieces(MAX_PIECE_BYTES);
        match bytes {
            Payload::Owned(bytes) => {
                let mut rest = &bytes[..];
                for piece in pieces {
                    let from = self.uploads.upload_rows(rest, piece.rows())?;
                    rest = &rest[piece.shape.bytes() as usize..];
                    self.transfer(&[to.stage_use], Transfer::ToTexture(to.copy(from, piece)));
                }
            }
            Payload::Staged(upload) => {
                for (piece, (chunk, _)) in pieces.zip(upload.into_pieces()) {
                    let from = self.uploads.adopt(chunk);
                    self.transfer(&[to.stage_use], Transfer::ToTexture(to.copy(from, piece)));
                }
            }
        }
        Ok(())
    }

    pub(crate) fn read_texture(&mut self, from: TextureEnd<'_>, reply: &ReadbackSender) {
        // Sparse rows are copied out, or an undrained read could hold many times its size.
        let rows = from.texels.rows();
        let is_large = rows.is_dense() && rows.bytes() >= LARGE_BYTES;
        let mut offset = 0;
        for piece in from.texels.pieces(MAX_PIECE_BYTES) {
            let place = if is_large {
                self.downloads.download_large(piece.rows(), reply, offset)
            } else {
                self.downloads.download(piece.rows(), reply, offset)
            };
            let copy = match place {
                Ok(to) => from.copy(to, piece),
                Err(reason) => return reply.fail(ReadbackError::Device(reason)),
            };
            self.transfer(&[from.stage_use], Transfer::FromTexture(copy));
            offset += piece.shape.bytes();
        }
    }

    pub(crate) fn clear_texture(&mut self, to: TextureEnd<'_>) -> Result<(), GpuError> {
        for piece in to
            .texels
            .levels()
            .flat_map(|level| level.pieces(ZERO_BYTES))
        {
            let zeros = self.zeros(piece.rows().staged_bytes())?;
            self.transfer(
                &[to.stage_use],
                Transfer::ToTexture(to.copy((zeros, 0), piece)),
            );
        }
        Ok(())
    }

    /// A buffer of at least so many zeros.
    fn zeros(&mut self, bytes: u64) -> Result<wgpu::Buffer, GpuError> {
        if let Some(zeros) = self.zeros.as_ref().filter(|it| it.size() >= bytes) {
            return Ok(zeros.clone());
        }
        let (size, usage) = (bytes.max(ZERO_BYTES), wgpu::BufferUsages::COPY_SRC);
        let create = || new_buffer(&self.device, "compute zeros", size, usage);
        let zeros = catch_errors(&self.device, create)?;
        Ok(self.zeros.insert(zeros).clone())
    }

    /// Copies a buffer's rows to a texture. Rows that are not aligned go one at a time.
    pub(crate) fn copy_to_texture(
        &mut self,
        mut from: BufferEnd<'_>,
        row_stride: u64,
        to: TextureEnd<'_>,
    ) {
        let is_aligned = row_stride == to.texels.shape.padded_row_bytes();
        for piece in to.texels.pieces(if is_aligned { u64::MAX } else { 0 }) {
            let copy = Transfer::ToTexture(to.copy(from.place(0), piece));
            self.transfer(&[from.stage_use, to.stage_use], copy);
            from.offset += piece.shape.rows() * row_stride;
        }
    }

    /// Copies the levels that both ends have.
    pub(crate) fn copy_texture(&mut self, from: TextureEnd<'_>, to: TextureEnd<'_>) {
        for (source, target) in from.texels.levels().zip(to.texels.levels()) {
            let copy = Transfer::BetweenTextures(Box::new([from.place(source), to.place(target)]));
            self.transfer(&[from.stage_use, to.stage_use], copy);
        }
    }
}

impl TextureEnd<'_> {
    fn place(&self, texels: Texels) -> TexturePlace {
        let texture = self.texture.clone();
        TexturePlace { texture, texels }
    }

    fn copy(&self, buffer: BufferPlace, piece: Texels) -> Box<TextureCopy> {
        let place = self.place(piece);
        Box::new(TextureCopy { buffer, place })
    }
}
