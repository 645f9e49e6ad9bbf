//! The fields of a job or a pass, which `set` changes one by one.

use std::collections::BTreeMap;

use compute_abi::{Arg, ArgumentError, LaunchArgs};
use compute_gpu::{Bind, Dispatch, Workgroups};
use compute_runtime::{PassDesc, Runtime, ShaderRef};
use compute_scene::{Mesh, Scene};
use mlua::{Result, Value};

use super::args::{self, refuse};
use super::mesh::MeshRef;
use super::{dispatch, handles, launch, param_value, shader};

/// The keys that jobs and passes share.
pub(super) const SHARED_KEYS: [&str; 8] = [
    "shader",
    "args",
    "over",
    "workgroups",
    "entry",
    "params",
    "keep",
    "label",
];

/// The keys of a pass.
pub(super) const KEYS: [&str; 10] = shared_keys_and(&["bind", "once"]);

/// The [`SHARED_KEYS`], followed by `own`.
pub(super) const fn shared_keys_and<const N: usize>(own: &[&'static str]) -> [&'static str; N] {
    let mut keys = [""; N];
    let (shared, rest) = keys.split_at_mut(SHARED_KEYS.len());
    shared.copy_from_slice(&SHARED_KEYS);
    rest.copy_from_slice(own);
    keys
}

#[derive(Clone)]
pub(super) struct Fields {
    pub(super) shader: ShaderRef,
    bind: BTreeMap<String, Bound>,
    /// The `args` alone, once any have been given.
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

impl Fields {
    pub(super) fn bare(shader: ShaderRef) -> Self {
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

    /// The fields with those that are `given`, by [`KEYS`], in their place.
    pub(super) fn with(mut self, runtime: &Runtime, given: &[Value; 10]) -> Result<Self> {
        let [
            shader,
            named,
            over,
            workgroups,
            entry,
            params,
            keep,
            label,
            bind,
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
            self.merge_args(named, params)?;
        }
        Ok(self)
    }

    /// Sets the names that `given` has. `false` takes a name away, unless its value is a boolean.
    /// `params` are those that came with `given`.
    fn merge_args(&mut self, given: &Value, params: &Value) -> Result<()> {
        let mut launch = self.args.take().unwrap_or_default();
        let schema = self.shader.bindings().ok();
        let mut removed = Vec::new();
        args::named("args", "values", given, |name, value| {
            let is_binding = schema
                .iter()
                .any(|it| it.bindings.iter().any(|it| it.name == name));
            let is_param = schema.iter().any(|it| it.param(name).is_some());
            let takes_boolean = match launch.get(name) {
                Some(earlier) => matches!(earlier, Arg::Bool(_)),
                None => !is_binding && !is_param || may_be_bool(&self.shader, name),
            };
            if *value == Value::Boolean(false) && !takes_boolean {
                removed.push(name.to_owned());
            }
            // An earlier `params` would win over the new value.
            let is_in_params = params.as_table().map(|it| it.contains_key(name));
            if !is_binding && is_in_params.transpose()? != Some(true) {
                self.params.remove(name);
            }
            Ok(())
        })?;
        let mut chosen = launch.clone();
        self.entry.iter().for_each(|entry| _ = chosen.entry(entry));
        launch::read_args(&mut chosen, &self.shader, given, true)?;
        for (name, arg) in chosen.args() {
            launch.arg(name, arg.clone());
        }
        removed.iter().for_each(|name| _ = launch.remove(name));
        self.args = Some(launch);
        Ok(())
    }

    pub(super) fn desc(&self) -> Result<PassDesc> {
        let mut desc = match (&self.args, &self.ids) {
            (None, Some(Ids::Workgroups(workgroups))) if self.keep.is_empty() => {
                self.dispatch(workgroups)?
            }
            _ => PassDesc::new(&self.shader, self.launch()),
        };
        desc.once = self.once;
        Ok(desc)
    }

    pub(super) fn launch(&self) -> LaunchArgs {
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
