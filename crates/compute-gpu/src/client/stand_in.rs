//! What fills a texture's slot when the shader never reads or writes the texture.

use compute_schema::{SampleClass, SlotKind};
use wgpu::{TextureDimension, TextureFormat, TextureUsages};

use super::bind::Bind;
use super::error::CallError;
use super::names::Name;
use super::program::Program;
use crate::model::wgpu_format;

const NAME: &str = "__unused";

impl Program {
    /// Makes a texture of one texel that fits a slot of this kind, if that kind takes a texture.
    ///
    /// # Errors
    ///
    /// A limit is reached, or the device refuses.
    pub fn create_stand_in(&self, kind: &SlotKind) -> Result<Option<Bind>, CallError> {
        use TextureDimension::{D2, D3};
        let (format, dimension, layers) = match kind {
            SlotKind::Texture2d(SampleClass::Float) => (TextureFormat::Rgba8Unorm, D2, 1),
            SlotKind::Texture2d(SampleClass::Uint) => (TextureFormat::Rgba8Uint, D2, 1),
            SlotKind::Texture2d(SampleClass::Sint) => (TextureFormat::Rgba8Sint, D2, 1),
            SlotKind::Texture3d => (TextureFormat::Rgba8Unorm, D3, 1),
            SlotKind::TextureDepth => (TextureFormat::Depth32Float, D2, 1),
            SlotKind::TextureCubeArray => (TextureFormat::Rgba8Unorm, D2, 6),
            SlotKind::Storage2d(texture) => (wgpu_format(texture.format), D2, 1),
            SlotKind::Storage3d(texture) => (wgpu_format(texture.format), D3, 1),
            _ => return Ok(None),
        };
        // Only a storage texture can be imported as a volume.
        let is_storage = dimension == D3 || matches!(kind, SlotKind::Storage2d(_));
        let mut usage = TextureUsages::TEXTURE_BINDING;
        if is_storage {
            usage |=
                TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        }
        let client = self.client();
        let texture = client.make(|device| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: Some(NAME),
                size: wgpu::Extent3d {
                    depth_or_array_layers: layers,
                    ..Default::default()
                },
                mip_level_count: 1,
                sample_count: 1,
                dimension,
                format,
                usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        })?;
        let mut name = Name::new(Some(self.owner()), NAME);
        name.is_public = false;
        let handle = client.import_any_texture(name, &texture, is_storage)?;
        Ok(Some(Bind::handle(handle)))
    }
}
