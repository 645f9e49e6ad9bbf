//! `renderer.scene` and its objects, and the camera, the environment and rays.

use compute_runtime::Environment;
use compute_scene::glam::{Mat4, Vec3};
use compute_scene::{Camera, Material, Object};
use mlua::{Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, done, optional, refuse};
use super::arity::CheckedMethods;
use super::assets::TextureAsset;
use super::module::Module;
use super::texture::ComputeTexture;
use super::{handles, mesh, numbers};

struct SceneObject {
    object: Object,
    /// Of the glTF node that it came from.
    name: Option<String>,
}

pub(super) fn module(module: &Module<'_>) -> Result<()> {
    module.add("add", |_, runtime, options: Value| {
        let [mesh, place, look] =
            args::options("the argument", &options, ["mesh", "transform", "material"])?;
        let look = optional(&look, material)?.unwrap_or_default();
        let place = optional(&place, transform)?.unwrap_or_default();
        let mesh = mesh::find(runtime, "`mesh`", &mesh)?;
        let object = runtime.scene().add(&mesh, place, &look).map_err(refuse)?;
        Ok(SceneObject { object, name: None })
    })?;
    module.add("load", |_, runtime, (name, options)| {
        let [place] = args::optional_options(&options, ["transform"])?;
        let place = optional(&place, transform)?.unwrap_or_default();
        let name = args::text("the name", &name)?;
        let nodes = runtime.models().load_scene(&name, place).map_err(refuse)?;
        let objects = nodes.into_iter().map(|(name, object)| SceneObject {
            object,
            name: Some(name),
        });
        Ok(Vec::from_iter(objects))
    })?;
    module.add("bounds", |lua, runtime, ()| {
        let bounds = runtime.scene().bounds();
        bounds.map(|it| mesh::bounds_value(lua, it)).transpose()
    })
}

/// The functions of `renderer` itself.
pub(super) fn add_view(module: &Module<'_>) -> Result<()> {
    module.add("setCamera", |_, runtime, options: Value| {
        done(runtime.scene().set_camera(camera(&options)?))
    })?;
    module.add("setEnvironment", |_, runtime, source: Value| {
        done(runtime.textures().set_environment(environment(&source)?))
    })?;
    module.add("setRaytrace", |_, runtime, is_on: Value| {
        let is_on = args::flag("the argument", &is_on)?;
        runtime.scene().set_raytrace(is_on);
        Ok(true)
    })?;
    module.add("raytraceCapability", |_, runtime, ()| {
        Ok(runtime.scene().ray_backend().as_str())
    })
}

fn environment(source: &Value) -> Result<Environment> {
    if source.is_nil() {
        return Ok(Environment::None);
    }
    if let Some(asset) = handles::borrow::<TextureAsset>(source) {
        return Ok(Environment::Asset(asset.0.clone()));
    }
    let wanted = "a texture asset, a texture or nil";
    let handle = handles::expect::<ComputeTexture>("the argument", wanted, source)?;
    Ok(Environment::Texture(handle.texture.clone()))
}

fn transform(value: &Value) -> Result<Mat4> {
    numbers::fixed("transform", value, None).map(|columns| Mat4::from_cols_array(&columns))
}

fn number_or(name: &str, value: &Value, default: f32) -> Result<f32> {
    let given = optional(value, |value| args::number(format_args!("`{name}`"), value))?;
    Ok(given.map_or(default, |number| number as f32))
}

fn material(value: &Value) -> Result<Material> {
    let keys = ["base_color", "emissive", "metallic", "roughness"];
    let [color, emissive, metallic, roughness] = args::options("`material`", value, keys)?;
    let mut made = Material::default();
    let color = optional(&color, |it| numbers::fixed("base_color", it, Some(1.0)))?;
    let emissive = optional(&emissive, |it| numbers::fixed("emissive", it, None))?;
    made.base_color = color.unwrap_or(made.base_color);
    made.emissive = emissive.unwrap_or(made.emissive);
    made.metallic = number_or("metallic", &metallic, made.metallic)?;
    made.roughness = number_or("roughness", &roughness, made.roughness)?;
    Ok(made)
}

fn camera(options: &Value) -> Result<Camera> {
    let keys = [
        "position", "target", "fov", "width", "height", "up", "near", "far",
    ];
    let [position, target, fov, width, height, up, near, far] =
        args::options("the argument", options, keys)?;
    let point = |name, value: &Value| numbers::fixed(name, value, None).map(Vec3::from);
    let mut camera = Camera::new(
        point("position", &position)?,
        point("target", &target)?,
        args::number("`fov`", &fov)? as f32,
        [
            args::word("`width`", &width)?,
            args::word("`height`", &height)?,
        ],
    );
    camera.up = optional(&up, |up| point("up", up))?.unwrap_or(camera.up);
    camera.near = number_or("near", &near, camera.near)?;
    camera.far = number_or("far", &far, camera.far)?;
    Ok(camera)
}

impl UserData for SceneObject {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("slot", |_, this| Ok(this.object.slot()));
        fields.add_field_method_get("name", |_, this| Ok(this.name.clone()));
        fields.add_field_method_get("mesh", |lua, this| {
            mesh::value_of(lua, this.object.mesh().clone())
        });
        fields.add_field_method_get("material", |_, this| {
            Ok(this.object.placed().map(|placed| placed.material))
        });
        fields.add_field_method_get("transform", |_, this| {
            Ok(this.object.placed().map(|it| it.transform.to_cols_array()))
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("SceneObject", |this| this.object.slot());
        methods.add_call("setTransform", |_, this, place: Value| {
            done(this.object.set_transform(transform(&place)?))
        });
        methods.add_call("setMaterial", |_, this, look: Value| {
            done(this.object.set_material(&material(&look)?))
        });
        methods.add_call("alive", |_, this, ()| Ok(this.object.placed().is_some()));
        methods.add_action("remove", |this| this.object.remove());
    }
}
