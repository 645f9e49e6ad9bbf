//! `renderer.mesh`, and the mesh reference.

use compute_runtime::Runtime;
use compute_scene::{Bounds, Mesh, MeshData, VertexLayout};
use mlua::{AnyUserData, Lua, Result, Table, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse};
use super::arity::CheckedMethods;
use super::module::Module;
use super::{buffer, handles, numbers};

#[derive(PartialEq)]
pub(super) struct MeshRef(pub(super) Mesh);

pub(super) fn value_of(lua: &Lua, mesh: Mesh) -> Result<AnyUserData> {
    let label = mesh.label().clone();
    handles::value_of(lua, &label, MeshRef(mesh), Lua::create_userdata)
}

/// The guid of a mesh, given its reference or that guid.
pub(super) fn guid_of(what: &str, value: &Value) -> Result<String> {
    match handles::borrow::<MeshRef>(value) {
        Some(mesh) => Ok(mesh.0.label().to_string()),
        None if value.is_string() => Ok(args::text(what, value)?.to_owned()),
        None => Err(args::wrong(what, "a mesh or its guid", value)),
    }
}

pub(super) fn find(runtime: &Runtime, what: &str, value: &Value) -> Result<Mesh> {
    runtime.scene().mesh(&guid_of(what, value)?).map_err(refuse)
}

pub(super) fn module(module: &Module<'_>) -> Result<()> {
    module.add("create", |lua, runtime, options: Value| {
        let mesh = runtime.scene().create_mesh(None, &read(&options)?);
        value_of(lua, mesh.map_err(refuse)?)
    })?;
    module.add("bounds", |lua, runtime, mesh: Value| {
        bounds_value(lua, find(runtime, "the argument", &mesh)?.bounds().0)
    })?;
    module.add("boundsSource", |_, runtime, mesh: Value| {
        Ok(find(runtime, "the argument", &mesh)?.bounds().1.as_str())
    })
}

/// Each corner can be read by position and by name.
pub(super) fn bounds_value(lua: &Lua, bounds: Bounds) -> Result<Table> {
    let corner = |point: [f32; 3]| {
        let corner = lua.create_sequence_from(point)?;
        let named = lua.create_table_from(["x", "y", "z"].into_iter().zip(point))?;
        corner.set_metatable(Some(lua.create_table_from([("__index", named)])?))?;
        Ok::<_, mlua::Error>(corner)
    };
    lua.create_table_from([("min", corner(bounds.min)?), ("max", corner(bounds.max)?)])
}

fn read(options: &Value) -> Result<MeshData> {
    let keys = [
        "positions",
        "indices",
        "normals",
        "tangents",
        "uvs",
        "colors",
        "layout",
    ];
    let [positions, indices, normals, tangents, uvs, colors, layout] =
        args::options("the argument", options, keys)?;
    let points = numbers::attribute("positions", &positions)?;
    let mut data = MeshData::new(
        points.ok_or_else(|| args::wrong("`positions`", "a list of numbers", &positions))?,
    );
    data.normals = numbers::attribute("normals", &normals)?;
    data.tangents = numbers::attribute("tangents", &tangents)?;
    data.uvs = numbers::attribute("uvs", &uvs)?;
    data.colors = numbers::attribute("colors", &colors)?;
    if !indices.is_nil() {
        let given = args::table("`indices`", "a list of numbers", &indices)?;
        let list = data.indices.insert(Vec::new());
        args::items("`indices`", given, |at, index| {
            list.push(args::word(format_args!("item {at} of `indices`"), &index)?);
            Ok(())
        })?;
    }
    if !layout.is_nil() {
        let layouts =
            [VertexLayout::Full, VertexLayout::Packed].map(|layout| (layout.as_str(), layout));
        data.layout = args::choice("layout", &layout, &layouts)?;
    }
    Ok(data)
}

impl UserData for MeshRef {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("guid", |_, this| Ok(this.0.guid().to_string()));
        fields.add_field_method_get("layout", |_, this| Ok(this.0.layout().as_str()));
        fields.add_field_method_get("vertexCount", |_, this| Ok(this.0.vertex_count()));
        fields.add_field_method_get("triangleCount", |_, this| Ok(this.0.triangle_count()));
        fields.add_field_method_get("vertices", |lua, this| {
            buffer::value_of(lua, this.0.vertices().clone())
        });
        fields.add_field_method_get("indices", |lua, this| {
            buffer::value_of(lua, this.0.indices().clone())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_label("Mesh", |this| this.0.label().to_owned());
        // A mesh is resident from the start, so it is its own handle.
        methods.add_call("handle", |lua, this, ()| value_of(lua, this.0.clone()));
        methods.add_call("alive", |_, this, ()| Ok(this.0.is_alive()));
        methods.add_action("markWritten", |this| this.0.mark_written());
        methods.add_action("destroy", |this| this.0.destroy());
    }
}
