//! `renderer.scene` and its objects, and the camera, the environment and rays.

use compute_runtime::Environment;
use compute_scene::glam::{Mat4, Vec3};
use compute_scene::{Camera, Material, Object};
use mlua::{MetaMethod, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, optional, refuse, within};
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
        let added = runtime
            .scene()
            .add(&mesh::find(runtime, "`mesh`", &mesh)?, place, &look);
        Ok(SceneObject {
            object: added.map_err(refuse)?,
            name: None,
        })
    })?;
    module.add("load", |_, runtime, (name, options): (Value, Value)| {
        let [place] = optional(&options, |options| {
            args::options("the options", options, ["transform"])
        })?
        .unwrap_or_default();
        let place = optional(&place, transform)?.unwrap_or_default();
        let nodes = runtime
            .load_scene(&args::text("the name", &name)?, place)
            .map_err(refuse)?;
        Ok(Vec::from_iter(nodes.into_iter().map(|(name, object)| {
            SceneObject {
                object,
                name: Some(name),
            }
        })))
    })?;
    module.add("bounds", |lua, runtime, ()| {
        (runtime
            .scene()
            .bounds()
            .map(|bounds| mesh::bounds_value(lua, bounds)))
        .transpose()
    })
}

/// The functions of `renderer` itself.
pub(super) fn add_view(module: &Module<'_>) -> Result<()> {
    module.add("setCamera", |_, runtime, options: Value| {
        runtime
            .scene()
            .set_camera(camera(&options)?)
            .map(|()| true)
            .map_err(refuse)
    })?;
    module.add("setEnvironment", |_, runtime, source: Value| {
        let asset =
            handles::borrow::<TextureAsset>(&source).map(|it| Environment::Asset(it.0.clone()));
        let texture = || {
            handles::borrow::<ComputeTexture>(&source)
                .map(|it| Environment::Texture(it.texture.clone()))
        };
        let environment = (asset
            .or_else(texture)
            .or(source.is_nil().then_some(Environment::None)))
        .ok_or_else(|| args::wrong("the argument", "a texture asset, a texture or nil", &source))?;
        runtime
            .set_environment(environment)
            .map(|()| true)
            .map_err(refuse)
    })?;
    module.add("setRaytrace", |_, runtime, is_on: Value| {
        runtime
            .scene()
            .set_raytrace(args::flag("the argument", &is_on)?);
        Ok(true)
    })?;
    module.add("raytraceCapability", |_, runtime, ()| {
        Ok(runtime.scene().ray_backend().as_str())
    })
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
    made.base_color = optional(&color, |color| {
        numbers::fixed("base_color", color, Some(1.0))
    })?
    .unwrap_or(made.base_color);
    made.emissive = optional(&emissive, |light| numbers::fixed("emissive", light, None))?
        .unwrap_or(made.emissive);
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
            Ok(this
                .object
                .placed()
                .map(|placed| placed.transform.to_cols_array()))
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            Ok(format!("SceneObject({})", this.object.slot()))
        });
        methods.add_call("setTransform", |_, this, place: Value| {
            within("setTransform", || {
                this.object
                    .set_transform(transform(&place)?)
                    .map(|()| true)
                    .map_err(refuse)
            })
        });
        methods.add_call("setMaterial", |_, this, look: Value| {
            within("setMaterial", || {
                this.object
                    .set_material(&material(&look)?)
                    .map(|()| true)
                    .map_err(refuse)
            })
        });
        methods.add_call("alive", |_, this, ()| Ok(this.object.placed().is_some()));
        methods.add_call("remove", |_, this, ()| {
            this.object.remove();
            Ok(true)
        });
    }
}
