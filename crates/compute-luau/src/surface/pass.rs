//! `renderer.addPass`.

use std::collections::BTreeMap;

use compute_gpu::{Bind, CallError, Dispatch, Workgroups};
use compute_runtime::{Pass, PassDesc, Runtime, ShaderRef};
use compute_scene::Mesh;
use mlua::{Lua, MetaMethod, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::mesh::MeshRef;
use super::module::Module;
use super::{dispatch, handles, param_value, shader};

const KEYS: [&str; 5] = ["shader", "bind", "workgroups", "params", "once"];

const CHANNELS: [&str; 4] = [
    compute_scene::Channel::Depth.key(),
    compute_scene::Channel::Material.key(),
    compute_scene::Channel::Environment.key(),
    compute_scene::Camera::KEY,
];

struct ComputePass {
    runtime: Runtime,
    pass: Pass,
    fields: Fields,
}

/// A pass's options, kept apart so that `set` can change some of them.
#[derive(Clone)]
struct Fields {
    shader: ShaderRef,
    bind: BTreeMap<String, Bound>,
    workgroups: Workgroups,
    params: BTreeMap<String, compute_gpu::Value>,
    once: bool,
}

#[derive(Clone)]
enum Bound {
    Resource(Bind),
    Mesh(Mesh),
}

pub(super) fn add_to(module: &Module<'_>) -> Result<()> {
    module.add("addPass", |lua, runtime, options: Value| {
        let given = args::options("the argument", &options, KEYS)?;
        let [shader, _, workgroups, ..] = &given;
        let bare = Fields {
            shader: shader::find(runtime, shader)?,
            bind: BTreeMap::new(),
            workgroups: dispatch::workgroups(workgroups)?,
            params: BTreeMap::new(),
            once: false,
        };
        let fields = bare.with(runtime, &given)?;
        let desc = fields.desc()?;
        collect_if_full(lua, runtime)?;
        Ok(ComputePass {
            runtime: runtime.clone(),
            pass: runtime.add_pass(desc).map_err(refuse)?,
            fields,
        })
    })
}

/// Passes that the script has let go of may be what fills a limit.
fn collect_if_full(lua: &Lua, runtime: &Runtime) -> Result<()> {
    match runtime.client().check_room() {
        Err(CallError::Limit(full)) if full.name != "queued_calls" => lua.gc_collect(),
        _ => Ok(()),
    }
}

impl Fields {
    fn with(
        mut self,
        runtime: &Runtime,
        [shader, bind, workgroups, params, once]: &[Value; 5],
    ) -> Result<Self> {
        if !shader.is_nil() {
            self.shader = shader::find(runtime, shader)?;
            // The names that were given for another shader may mean nothing to this one.
            self.bind.retain(|_, _| bind.is_nil());
            self.params.retain(|_, _| params.is_nil());
        }
        merge(
            &mut self.bind,
            ("bind", "resources"),
            bind,
            |name, value| match value {
                Value::Boolean(false) => Ok(None),
                _ => bound(runtime, name, value).map(Some),
            },
        )?;
        merge(
            &mut self.params,
            ("params", "values"),
            params,
            |name, value| match value {
                Value::Boolean(false) if !may_be_bool(&self.shader, name) => Ok(None),
                _ => param_value::read(format_args!("`params.{name}`"), value).map(Some),
            },
        )?;
        if !workgroups.is_nil() {
            self.workgroups = dispatch::workgroups(workgroups)?;
        }
        if !once.is_nil() {
            self.once = args::flag("`once`", once)?;
        }
        Ok(self)
    }

    fn desc(&self) -> Result<PassDesc> {
        let mut desc = PassDesc::new(&self.shader, Dispatch::new(self.workgroups.clone()));
        desc.once = self.once;
        (self.params.iter()).for_each(|(name, value)| desc.call.push_param(name, *value));
        for (name, bound) in &self.bind {
            match bound {
                Bound::Resource(bind) => desc.call.push_named(name, bind.clone()),
                Bound::Mesh(mesh) => {
                    if let Some((first, _)) = desc.mesh.replace((name.clone(), mesh.clone())) {
                        return Err(refuse(format_args!(
                            "a pass takes one mesh, and `{first}` and `{name}` each have one"
                        )));
                    }
                }
            }
        }
        Ok(desc)
    }
}

/// Sets the names that `given` has, and takes away those for which `read` gives nothing.
fn merge<T>(
    known: &mut BTreeMap<String, T>,
    (what, wanted): (&str, &str),
    given: &Value,
    read: impl Fn(&str, &Value) -> Result<Option<T>>,
) -> Result<()> {
    args::named(what, wanted, given, |name, value| {
        match read(name, value)? {
            Some(value) => known.insert(name.to_owned(), value),
            None => known.remove(name),
        };
        args::check_entries(what, known.len())
    })
}

/// Whether `false` is a value of this param. A broken `bindings.yaml` cannot say that it is not.
fn may_be_bool(shader: &ShaderRef, param: &str) -> bool {
    let Ok(schema) = shader.bindings() else {
        return true;
    };
    let param = schema.param(param);
    param.is_some_and(|param| param.ty() == compute_gpu::ParamType::BOOL)
}

fn bound(runtime: &Runtime, name: &str, value: &Value) -> Result<Bound> {
    if let Some(mesh) = handles::borrow::<MeshRef>(value) {
        return Ok(Bound::Mesh(mesh.0.clone()));
    }
    let what = format!("bind.{name}");
    let bind = match (handles::resource(value), value) {
        (Some((bind, _)), _) => bind,
        (None, Value::Table(_)) => dispatch::entry(&what, value)?,
        (None, Value::String(_)) => {
            let key = args::name(format_args!("`{what}`"), value)?;
            if key.starts_with("@scene.") && !CHANNELS.contains(&&*key) {
                return Err(args::unknown(
                    "channel",
                    key.as_bytes(),
                    CHANNELS.into_iter(),
                ));
            }
            if let Ok(mesh) = runtime.scene().mesh(&key) {
                return Ok(Bound::Mesh(mesh));
            }
            (&*key).into()
        }
        _ => {
            let wanted = "a handle, a key, a { kind, name } entry, a mesh or a channel such as \"@scene.depth\"";
            return Err(args::wrong(format_args!("`{what}`"), wanted, value));
        }
    };
    Ok(Bound::Resource(bind))
}

impl UserData for ComputePass {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("target", |_, this| Ok(this.pass.target().to_owned()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            Ok(format!("ComputePass({})", this.pass.target()))
        });
        methods.add_call_mut("set", |lua, this, changes: Value| {
            within("set", || {
                let given = args::options("the argument", &changes, KEYS)?;
                let fields = this.fields.clone().with(&this.runtime, &given)?;
                let desc = fields.desc()?;
                collect_if_full(lua, &this.runtime)?;
                this.pass.set(desc).map_err(refuse)?;
                this.fields = fields;
                Ok(true)
            })
        });
        methods.add_call_mut("remove", |_, this, ()| {
            this.pass.remove();
            // A removed pass cannot be set again, so its handle is to keep no resource alive.
            this.fields.bind.clear();
            this.fields.params.clear();
            this.fields.workgroups = 0.into();
            Ok(true)
        });
    }
}
