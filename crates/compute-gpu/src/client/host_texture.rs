//! A host's texture that shaders write.

use compute_observe::{ResourceKind, Usage};
use compute_schema::TextureFormat;

use super::names::Name;
use super::resource::Resource;
use super::{CallError, Client, Texture};
use crate::Object;
use crate::spec::{Form, Listing, Spec};
use crate::texel::{self, TextureShape};

impl Client {
    /// Files a host's 2D or 3D texture under `name`, as a storage texture like any other, except
    /// that it keeps its contents and destroying it only lets go.
    ///
    /// It needs a storage format, one mip level, one layer, and `STORAGE_BINDING`,
    /// `TEXTURE_BINDING`, `COPY_SRC` and `COPY_DST` usage.
    pub fn import_storage_texture(
        &self,
        name: &str,
        texture: &wgpu::Texture,
    ) -> Result<Texture, CallError> {
        let shape = shape_of(texture).map_err(|reason| CallError::CannotImport {
            name: name.into(),
            reason,
        })?;
        let view = self.make(|_| texture.create_view(&Default::default()))?;
        let spec = |key| Spec {
            key,
            kind: if shape.is_volume {
                ResourceKind::Texture3d
            } else {
                ResourceKind::Storage2d
            },
            form: Form::Texture(shape),
            bytes: shape.bytes(),
            usage: Usage::STORAGE
                | Usage::SAMPLED
                | Usage::READBACK
                | Usage::COPY_SRC
                | Usage::COPY_DST,
            listing: Listing::of_host(texture, 0),
        };
        let object = Object::Texture(texture.clone(), view);
        Resource::create(&self.shared, Name::new(None, name), spec, Some(object)).map(Texture)
    }
}

fn shape_of(texture: &wgpu::Texture) -> Result<TextureShape, &'static str> {
    use wgpu::TextureUsages as Gpu;
    let needed = Gpu::STORAGE_BINDING | Gpu::TEXTURE_BINDING | Gpu::COPY_SRC | Gpu::COPY_DST;
    if !texture.usage().contains(needed) {
        return Err(
            "a storage texture needs STORAGE_BINDING, TEXTURE_BINDING, COPY_SRC and COPY_DST usage",
        );
    }
    let format = (TextureFormat::ALL.iter().copied())
        .find(|&ours| ours.supports_storage() && texel::wgpu_format(ours) == texture.format())
        .ok_or("a storage texture is R32Float, Rgba8Unorm, Rgba16Float or Rgba32Float")?;
    let size = texture.size();
    let is_volume = texture.dimension() == wgpu::TextureDimension::D3;
    let is_image =
        texture.dimension() == wgpu::TextureDimension::D2 && size.depth_or_array_layers == 1;
    if !(is_volume || is_image) || texture.mip_level_count() > 1 || texture.sample_count() > 1 {
        return Err("a storage texture is 2D or 3D, with one mip level, one layer and one sample");
    }
    Ok(TextureShape {
        extent: [size.width, size.height, size.depth_or_array_layers],
        format,
        is_volume,
    })
}
