//! A host's texture that shaders write.

use compute_observe::{ResourceKind, Usage};
use compute_schema::TextureFormat;

use super::error::CallError;
use super::handle::Handle;
use super::names::Name;
use super::shared::Client;
use super::texture::Texture;
use crate::device::Object;
use crate::model::{Form, Listing, ResourceDesc, TextureShape, texel};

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
        let kind = if shape.is_volume {
            ResourceKind::Texture3d
        } else {
            ResourceKind::Storage2d
        };
        let usage =
            Usage::STORAGE | Usage::SAMPLED | Usage::READBACK | Usage::COPY_SRC | Usage::COPY_DST;
        let listing = Listing::of_host(texture, 0);
        let desc = ResourceDesc::new(kind, Form::Texture(shape), shape.bytes(), usage, listing);
        let object = Object::Texture(texture.clone(), view);
        Handle::create(&self.shared, Name::new(None, name), desc, Some(object)).map(Texture)
    }
}

fn shape_of(texture: &wgpu::Texture) -> Result<TextureShape, &'static str> {
    use wgpu::TextureUsages as Usages;
    let needed =
        Usages::STORAGE_BINDING | Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST;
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
