//! Copies that wait for their place in the command buffer, and the encoder's own buffers.

use crate::command::Encoding;
use crate::device::Object;
use crate::model::Texels;

pub(crate) type BufferPlace = (wgpu::Buffer, u64);

/// Makes an unmapped buffer. The caller's error scope hears if the device refuses.
pub(crate) fn new_buffer(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}

pub(crate) enum Transfer {
    Copy {
        from: BufferPlace,
        to: BufferPlace,
        size: u64,
    },
    Clear(BufferPlace, u64),
    /// Like a copy, a host's own work cannot be inside the pass.
    Host(Encoding, Vec<Object>),
    ToTexture(Box<TextureCopy>),
    FromTexture(Box<TextureCopy>),
    BetweenTextures(Box<[TexturePlace; 2]>),
}

/// Texels of one mip level.
pub(crate) struct TexturePlace {
    pub(crate) texture: wgpu::Texture,
    pub(crate) texels: Texels,
}

pub(crate) struct TextureCopy {
    /// Where the rows start. If there are several, they are padded.
    pub(crate) buffer: BufferPlace,
    pub(crate) place: TexturePlace,
}

impl Transfer {
    pub(crate) fn copy(from: BufferPlace, to: BufferPlace, size: u64) -> Self {
        Self::Copy { from, to, size }
    }

    pub(crate) fn encode(self, encoder: &mut wgpu::CommandEncoder) {
        match self {
            // wgpu would note the buffer's new use but record no barrier for it. The next barrier
            // would then not wait for what came before this transfer.
            Self::Copy { size: 0, .. } | Self::Clear(_, 0) => {}
            Self::Copy { from, to, size } => {
                encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, size)
            }
            Self::Host(work, objects) => work(encoder, &objects),
            Self::Clear((buffer, offset), size) => {
                encoder.clear_buffer(&buffer, offset, Some(size))
            }
            Self::ToTexture(copy) => encoder.copy_buffer_to_texture(
                copy.buffer_side(),
                copy.place.start(),
                copy.place.texels.shape.size(),
            ),
            Self::FromTexture(copy) => encoder.copy_texture_to_buffer(
                copy.place.start(),
                copy.buffer_side(),
                copy.place.texels.shape.size(),
            ),
            Self::BetweenTextures(ends) => {
                let [from, to] = &*ends;
                encoder.copy_texture_to_texture(from.start(), to.start(), to.texels.shape.size())
            }
        }
    }
}

impl TextureCopy {
    fn buffer_side(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let shape = self.place.texels.shape;
        let has_rows = shape.rows() > 1;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: self.buffer.1,
            bytes_per_row: has_rows.then_some(shape.padded_row_bytes() as u32),
            rows_per_image: has_rows.then_some(shape.extent[1]),
        };
        wgpu::TexelCopyBufferInfo {
            buffer: &self.buffer.0,
            layout,
        }
    }
}

impl TexturePlace {
    fn start(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        let [x, y, z] = self.texels.origin;
        wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x, y, z },
            mip_level: self.texels.mip,
            ..self.texture.as_image_copy()
        }
    }
}
