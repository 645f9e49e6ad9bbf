//! The other textures that an image asset can become: one that decodes sRGB, or has mip levels.

use compute_gpu::TextureDesc;
use compute_schema::{TextureFormat, srgb};

/// What to make of a picture. The default is its values as they are, in one level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextureForm {
    /// Whether shaders get linear light from a picture of sRGB values.
    pub srgb: bool,
    /// Whether the texture has every mip level, filled from the picture.
    pub mips: bool,
}

impl TextureForm {
    /// The key of the texture, for the asset with this guid.
    pub(super) fn key(self, guid: &str) -> String {
        let srgb = if self.srgb { ".srgb" } else { "" };
        format!("{guid}{srgb}{}", if self.mips { ".mips" } else { "" })
    }

    pub(super) fn describe(self, [width, height]: [u32; 2], format: TextureFormat) -> TextureDesc {
        let desc = TextureDesc::image(width, height, format);
        if self.mips { desc.all_mips() } else { desc }
    }

    /// The format and the texels that stand for a picture's own, which may be sRGB values.
    pub(super) fn convert(
        self,
        format: TextureFormat,
        texels: Vec<u8>,
        is_srgb: bool,
    ) -> (TextureFormat, Vec<u8>) {
        match format {
            TextureFormat::Rgba8 if self.srgb => (TextureFormat::Rgba8Srgb, texels),
            // No GPU decodes a wider format.
            _ if self.srgb && is_srgb => {
                let mut numbers = format.encoding().decode(&texels);
                let colours = numbers.chunks_mut(4).flat_map(|texel| &mut texel[..3]);
                colours.for_each(|value| *value = srgb::to_linear(*value));
                (format, format.encoding().encode(&numbers))
            }
            _ => (format, texels),
        }
    }
}
