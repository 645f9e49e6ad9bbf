//! `renderer.addPass`.

use std::collections::BTreeMap;

use compute_abi::{Arg, ArgumentError, LaunchArgs};
use compute_gpu::{Bind, CallError, Dispatch, Workgroups};
use compute_runtime::{Pass, PassDesc, Runtime, ShaderRef};
use compute_scene::{Mesh, Scene};
use mlua::{Lua, MetaMethod, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::mesh::MeshRef;
use super::module::Module;
use super::{dispatch, handles, launch, param_value, shader, wording};

const KEYS: [&str; 10] = [
    "shader",
    "bind",
    "args",
    "over",
    "workgroups",
    "entry",
    "params",
    "keep",
    "label",
    "once",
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
    /// The `args`, once the pass has been given any or an option that only a launch takes.
    args: Option<LaunchArgs>,
    ids: Option<Ids>,
    entry: Option<String>,
    label: Option<String>,
    keep: BTreeMap<String, ()>,
    params: BTreeMap<String, compute_gpu::Value>,
    once: bool,
}

#[derive(Clone)]
enum Ids {
    Over(Arg),
    Workgroups(Workgroups),
}

#[derive(Clone)]
enum Bound {
    Resource(Bind),
    Mesh(Mesh),
}

pub(super) fn add_to(module: &Module<'_>) -> Result<()> {
    module.add("addPass", |lua, runtime, options: Value| {
        let given = args::options("the argument", &options, KEYS)?;
        let bare = Fields::bare(shader::find(runtime, &given[0])?);
        let fields = bare.with(runtime, &given)?;
        let desc = fields.desc()?;
        collect_if_full(lua, runtime)?;
        Ok(ComputePass {
            runtime: runtime.clone(),
            pass: runtime.add_pass(desc).map_err(wording::refuse_launch)?,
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
    fn bare(shader: ShaderRef) -> Self {
        Self {
            shader,
            bind: BTreeMap::new(),
            args: None,
            ids: None,
            entry: None,
            label: None,
            keep: BTreeMap::new(),
            params: BTreeMap::new(),
            once: false,
        }
    }

    fn with(mut self, runtime: &Runtime, given: &[Value; 10]) -> Result<Self> {
        let [
            shader,
            bind,
            named,
            over,
            workgroups,
            entry,
            params,
            keep,
            label,
            once,
        ] = given;
        if !shader.is_nil() {
            self.shader = shader::find(runtime, shader)?;
            // The names that were given for another shader may mean nothing to this one.
            self.bind.retain(|_, _| bind.is_nil() && named.is_nil());
            self.args.take_if(|_| !named.is_nil() || !bind.is_nil());
            self.params.retain(|_, _| params.is_nil());
            self.keep.retain(|_, _| keep.is_nil() && named.is_nil());
            self.entry = None;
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
        merge(&mut self.keep, ("keep", "booleans"), keep, |name, value| {
            Ok(args::flag(format_args!("`keep.{name}`"), value)?.then_some(()))
        })?;
        self.ids = match (over.is_nil(), workgroups.is_nil()) {
            (true, true) => self.ids,
            (true, false) => Some(Ids::Workgroups(dispatch::workgroups(workgroups)?)),
            (false, true) => Some(Ids::Over(launch::read_over(over)?)),
            (false, false) => return Err(refuse(ArgumentError::TwoExtents)),
        };
        let text = |what, value| args::optional(value, |it| Ok(args::name(what, it)?.to_owned()));
        self.entry = text("`entry`", entry)?.or(self.entry);
        self.label = text("`label`", label)?.or(self.label);
        if !once.is_nil() {
            self.once = args::flag("`once`", once)?;
        }
        if !named.is_nil() {
            self.merge_args(named)?;
        }
        Ok(self)
    }

    /// Sets the names that `given` has. `false` takes a name away, unless its value is a boolean.
    fn merge_args(&mut self, given: &Value) -> Result<()> {
        let launch = self.args.get_or_insert_default();
        self.entry.iter().for_each(|entry| _ = launch.entry(entry));
        let mut removed = Vec::new();
        args::named("args", "values", given, |name, value| {
            let is_other = launch
                .get(name)
                .is_some_and(|it| !matches!(it, Arg::Bool(_)));
            removed.extend((is_other && *value == Value::Boolean(false)).then(|| name.to_owned()));
            Ok(())
        })?;
        launch::read_args(launch, &self.shader, given)?;
        removed.iter().for_each(|name| _ = launch.remove(name));
        Ok(())
    }

    fn desc(&self) -> Result<PassDesc> {
        let mut desc = match (&self.args, &self.ids) {
            (None, Some(Ids::Workgroups(workgroups))) if self.keep.is_empty() => {
                self.dispatch(workgroups)?
            }
            _ => PassDesc::new(&self.shader, self.launch()),
        };
        desc.once = self.once;
        Ok(desc)
    }

    fn launch(&self) -> LaunchArgs {
        let mut launch = self.args.clone().unwrap_or_default();
        for (name, bound) in &self.bind {
            match bound {
                Bound::Resource(bind) => launch.arg(name, bind.clone()),
                Bound::Mesh(mesh) => launch.arg(name, mesh),
            };
        }
        match &self.ids {
            Some(Ids::Over(over)) => _ = launch.over(over.clone()),
            Some(Ids::Workgroups(workgroups)) => _ = launch.workgroups(workgroups.clone()),
            None => {}
        }
        self.params
            .iter()
            .for_each(|(name, value)| _ = launch.param(name, *value));
        self.keep.keys().for_each(|name| _ = launch.keep(name));
        self.entry.iter().for_each(|entry| _ = launch.entry(entry));
        self.label.iter().for_each(|label| _ = launch.label(label));
        launch
    }

    fn dispatch(&self, workgroups: &Workgroups) -> Result<PassDesc> {
        let (mut call, mut mesh) = (Dispatch::new(workgroups.clone()), None);
        self.params
            .iter()
            .for_each(|(name, value)| call.push_param(name, *value));
        self.entry.iter().for_each(|entry| call.set_entry(entry));
        self.label
            .iter()
            .for_each(|label| call.set_label(label.as_str().into()));
        for (name, bound) in &self.bind {
            match bound {
                Bound::Resource(bind) => call.push_named(name, bind.clone()),
                Bound::Mesh(given) => {
                    if let Some((first, _)) = mesh.replace((name.clone(), given.clone())) {
                        return Err(refuse(format_args!(
                            "a pass takes one mesh, and `{first}` and `{name}` each have one"
                        )));
                    }
                }
            }
        }
        let mut desc = PassDesc::new(&self.shader, call);
        desc.mesh = mesh;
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
            if key.starts_with("@scene.") && !Scene::CHANNELS.contains(&&*key) {
                return Err(args::unknown(
                    "channel",
                    key.as_bytes(),
                    Scene::CHANNELS.into_iter(),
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
        fields.add_field_method_get("outputs", |lua, this| {
            launch::held_outputs(lua, &this.pass.outputs())
        });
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
            this.fields = Fields::bare(this.fields.shader.clone());
            Ok(true)
        });
    }
}
