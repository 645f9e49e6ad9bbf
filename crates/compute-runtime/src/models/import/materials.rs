//! A glTF material without its textures.

use compute_scene::Material;
use gltf::json;

use crate::models::ModelProblem;

/// Where a texture says which spots glow or are metal, the factor is their peak and most of the
/// surface has none, so those two become 0. Base colour and roughness keep their factors.
pub(super) fn factors(source: &json::Material) -> Result<Material, ModelProblem> {
    let surface = &source.pbr_metallic_roughness;
    let strength = (source.extensions.as_ref())
        .and_then(|extensions| extensions.emissive_strength.as_ref())
        .map_or(1.0, |extension| extension.emissive_strength.0);

    let mut material = Material::default();
    material.base_color = surface.base_color_factor.0.map(|value| value.max(0.0));
    material.roughness = surface.roughness_factor.0.clamp(0.0, 1.0);
    if surface.metallic_roughness_texture.is_none() {
        material.metallic = surface.metallic_factor.0.clamp(0.0, 1.0);
    }
    if source.emissive_texture.is_none() {
        material.emissive = source
            .emissive_factor
            .0
            .map(|value| (value * strength).max(0.0));
    }

    if !(material.base_color.iter().chain(&material.emissive)).all(|value| value.is_finite()) {
        return Err(ModelProblem::NotFinite("base or emissive colour"));
    }
    Ok(material)
}
