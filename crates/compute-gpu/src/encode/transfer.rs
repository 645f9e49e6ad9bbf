//! Copies that wait for their place in the command buffer, and the encoder's own buffers.

use crate::command::Encoding;
use crate::device::Object;
use crate::model::TextureDesc;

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
    BetweenTextures {
        from: wgpu::Texture,
        to: wgpu::Texture,
    },
}

pub(crate) struct TextureCopy {
    pub(crate) buffer: BufferPlace,
    /// The bytes between rows, which must be aligned only if there is more than one row.
    pub(crate) row_stride: u64,
    pub(crate) texture: wgpu::Texture,
    pub(crate) region: Region,
}

/// Rows that are adjacent in a texture's tight bytes: whole slices, or part of one.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    /// The number of rows before the region, over all slices.
    pub(super) first_row: u64,
    origin: wgpu::Origin3d,
    size: wgpu::Extent3d,
}

impl Region {
    pub(crate) fn rows(&self) -> u64 {
        u64::from(self.size.height) * u64::from(self.size.depth_or_array_layers)
    }

    /// Covers a texture with regions of at most `max_rows` rows, or of one if that is 0.
    pub(super) fn cover(texture: TextureDesc, max_rows: u64) -> impl Iterator<Item = Self> {
        let [width, height, depth] = texture.extent;
        let rows = max_rows.clamp(1, height.into()) as u32;
        let slices = (max_rows / u64::from(height)).clamp(1, depth.into()) as u32;
        (0..depth).step_by(slices as usize).flat_map(move |z| {
            (0..height).step_by(rows as usize).map(move |y| Self {
                first_row: u64::from(z) * u64::from(height) + u64::from(y),
                origin: wgpu::Origin3d { x: 0, y, z },
                size: wgpu::Extent3d {
                    width,
                    height: rows.min(height - y),
                    depth_or_array_layers: slices.min(depth - z),
                },
            })
        })
    }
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
            Self::ToTexture(copy) => {
                encoder.copy_buffer_to_texture(copy.buffer_side(), copy.texture_side(), copy.size())
            }
            Self::FromTexture(copy) => {
                encoder.copy_texture_to_buffer(copy.texture_side(), copy.buffer_side(), copy.size())
            }
            Self::BetweenTextures { from, to } => encoder.copy_texture_to_texture(
                from.as_image_copy(),
                to.as_image_copy(),
                from.size(),
            ),
        }
    }
}

impl TextureCopy {
    fn buffer_side(&self) -> wgpu::TexelCopyBufferInfo<'_> {
        let has_rows = self.region.rows() > 1;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: self.buffer.1,
            bytes_per_row: has_rows.then_some(self.row_stride as u32),
            rows_per_image: has_rows.then_some(self.region.size.height),
        };
        wgpu::TexelCopyBufferInfo {
            buffer: &self.buffer.0,
            layout,
        }
    }

    fn texture_side(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo {
            origin: self.region.origin,
            ..self.texture.as_image_copy()
        }
    }

    fn size(&self) -> wgpu::Extent3d {
        self.region.size
    }
}
