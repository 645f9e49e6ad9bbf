//! What fills a texture's slot when the shader never reads or writes the texture.

use compute_schema::{Dimension, SampleClass, SlotKind, TextureFormat};

use super::bind::Bind;
use super::error::CallError;
use super::names::Name;
use super::program::Program;
use super::texture::Texture;
use crate::model::TextureDesc;

impl Program {
    /// Makes a texture of one texel that fits a slot of this kind, if that kind takes a texture.
    ///
    /// # Errors
    ///
    /// A limit is reached.
    pub fn create_stand_in(&self, kind: &SlotKind) -> Result<Option<Bind>, CallError> {
        let (format, dimension) = match kind {
            SlotKind::Texture(texture) => match texture.class {
                SampleClass::Float => (TextureFormat::Rgba8, texture.dimension),
                SampleClass::Uint => (TextureFormat::Rgba8u, texture.dimension),
                SampleClass::Sint => (TextureFormat::Rgba8i, texture.dimension),
                SampleClass::Depth => (TextureFormat::Depth16, texture.dimension),
            },
            SlotKind::StorageTexture(texture) => (texture.format, texture.dimension),
            _ => return Ok(None),
        };
        let flat = TextureDesc::new(1, 1, format);
        let desc = match dimension {
            Dimension::D1 => TextureDesc::row(1, format),
            Dimension::D2 | Dimension::D2Array => flat,
            Dimension::Cube | Dimension::CubeArray => flat.cubes(1),
            Dimension::D3 => flat.depth(1),
        };
        let mut name = Name::new(Some(self.owner()), "__unused");
        name.is_public = false;
        Ok(Some((&Texture::create(&self.shared, name, desc)?).into()))
    }
}
