//! A glTF material without its textures, and where those lie on a primitive.
//!
//! The `gltf` crate's types drop the transforms of most textures, so the JSON is described here.

use compute_scene::glam::{Affine2, Vec2, Vec3};
use compute_scene::{Material, MeshData};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::models::ModelProblem;

/// What a surface that is no metal reflects, seen head on.
const DIELECTRIC: f32 = 0.04;

/// A material as the file has it. The default is glTF's default material.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MaterialJson {
    pbr_metallic_roughness: Option<MetallicRoughness>,
    normal_texture: Option<Texture>,
    occlusion_texture: Option<Texture>,
    emissive_texture: Option<Texture>,
    emissive_factor: [f32; 3],
    extensions: Option<Box<Extensions>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetallicRoughness {
    base_color_factor: Option<[f32; 4]>,
    metallic_factor: Option<f32>,
    roughness_factor: Option<f32>,
    base_color_texture: Option<Texture>,
    metallic_roughness_texture: Option<Texture>,
}

#[derive(Deserialize)]
struct Extensions {
    #[serde(rename = "KHR_materials_emissive_strength")]
    emissive: Option<Emissive>,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    specular_glossiness: Option<SpecularGlossiness>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Emissive {
    emissive_strength: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    specular_factor: Option<[f32; 3]>,
    glossiness_factor: Option<f32>,
    diffuse_texture: Option<Texture>,
    specular_glossiness_texture: Option<Texture>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Texture {
    tex_coord: u32,
    extensions: Option<TextureExtensions>,
}

#[derive(Clone, Copy, Deserialize)]
struct TextureExtensions {
    #[serde(rename = "KHR_texture_transform")]
    transform: Option<TextureTransform>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

/// What a material gives the primitives that use it.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub(super) material: Material,
    /// From `TEXCOORD_0` to the first texture that it places. It also undoes the quantizing of uvs.
    to_texture: Option<Affine2>,
}

impl Surface {
    /// Where a texture says which spots glow or are metal, the factor is their peak and most of the
    /// surface has none, so those two become 0. Base colour and roughness keep their factors.
    pub(super) fn of(source: &MaterialJson) -> Result<Self, ModelProblem> {
        let extensions = source.extensions.as_deref();
        let glossy = extensions.and_then(|all| all.specular_glossiness.as_ref());
        let mut material = match (&source.pbr_metallic_roughness, glossy) {
            (Some(given), _) => given.material(),
            (None, Some(glossy)) => glossy.material(),
            (None, None) => MetallicRoughness::default().material(),
        };
        if source.emissive_texture.is_none() {
            let strength = extensions.and_then(|all| all.emissive.as_ref()?.emissive_strength);
            let light = |value: f32| (value * strength.unwrap_or(1.0)).max(0.0);
            material.emissive = source.emissive_factor.map(light);
        }
        let mut numbers = material.base_color.iter().chain(&material.emissive);
        if !numbers.all(|value| value.is_finite()) {
            return Err(ModelProblem::NotFinite("base or emissive colour"));
        }
        let first = source.textures().find(|texture| texture.uv_set() == 0);
        Ok(Self {
            material,
            to_texture: first.and_then(|it| Some(it.transform()?.matrix())),
        })
    }

    pub(super) fn transform_uvs(&self, mesh: &mut MeshData) {
        if let (Some(to_texture), Some(uvs)) = (self.to_texture, &mut mesh.uvs) {
            for uv in uvs {
                *uv = to_texture.transform_point2(Vec2::from(*uv)).to_array();
            }
        }
    }
}

impl MaterialJson {
    /// Every texture that the material names, that of the base colour first.
    fn textures(&self) -> impl Iterator<Item = Texture> {
        let (metal, extensions) = (&self.pbr_metallic_roughness, self.extensions.as_deref());
        let glossy = extensions.and_then(|all| all.specular_glossiness.as_ref());
        let known = [
            metal.as_ref().and_then(|it| it.base_color_texture),
            glossy.and_then(|it| it.diffuse_texture),
            metal.as_ref().and_then(|it| it.metallic_roughness_texture),
            glossy.and_then(|it| it.specular_glossiness_texture),
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
        ];
        let others = extensions
            .into_iter()
            .flat_map(|all| all.others.values())
            .filter_map(Value::as_object)
            .flatten()
            .filter(|(name, _)| name.ends_with("Texture"))
            .map(|(_, texture)| Texture::deserialize(texture).ok());
        known.into_iter().chain(others).flatten()
    }
}

impl MetallicRoughness {
    fn material(&self) -> Material {
        let mut material = Material::default();
        let base_color = self.base_color_factor.unwrap_or([1.0; 4]);
        material.base_color = base_color.map(|it| it.max(0.0));
        material.roughness = self.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
        if self.metallic_roughness_texture.is_none() {
            material.metallic = self.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0);
        }
        material
    }
}

impl SpecularGlossiness {
    /// The nearest metal and roughness. What is specular beyond a dielectric's share is metal.
    fn material(&self) -> Material {
        let [red, green, blue, alpha] = self.diffuse_factor.unwrap_or([1.0; 4]);
        let diffuse = Vec3::new(red, green, blue).clamp(Vec3::ZERO, Vec3::ONE);
        let specular = match self.specular_glossiness_texture {
            Some(_) => Vec3::splat(DIELECTRIC),
            None => self.specular_factor.map_or(Vec3::ONE, Vec3::from),
        };
        let mut material = Material::default();
        let excess = specular.max_element().min(1.0) - DIELECTRIC;
        if excess > 0.0 {
            material.metallic = excess / (excess + diffuse.max_element());
        }
        let of_metal = (specular - DIELECTRIC * (1.0 - material.metallic)).max(Vec3::ZERO);
        let color = (diffuse + of_metal).min(Vec3::ONE);
        material.base_color = color.extend(alpha.max(0.0)).to_array();
        // A glossiness texture only lowers its factor, which is 1 in most files that have one.
        if self.specular_glossiness_texture.is_none() {
            material.roughness = 1.0 - self.glossiness_factor.unwrap_or(1.0).clamp(0.0, 1.0);
        }
        material
    }
}

impl Texture {
    fn transform(&self) -> Option<TextureTransform> {
        self.extensions?.transform
    }

    /// The `n` of the `TEXCOORD_n` that places the texture.
    fn uv_set(&self) -> u32 {
        self.transform()
            .and_then(|it| it.tex_coord)
            .unwrap_or(self.tex_coord)
    }
}

impl TextureTransform {
    /// The rotation is counter-clockwise as seen, and v points down.
    fn matrix(self) -> Affine2 {
        let scale = self.scale.map_or(Vec2::ONE, Vec2::from);
        Affine2::from_scale_angle_translation(scale, -self.rotation, self.offset.into())
    }
}
