//! `jobs.register`.

use compute_runtime::{Call, Phase, Runtime};
use mlua::{Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::launch_outputs::Outputs;
use super::module::Module;
use super::repeated::{Fields, KEYS, SHARED_KEYS, shared_keys_and};
use super::{dispatch, shader, wording};

/// The keys of a job's `executor`.
const EXECUTOR_KEYS: [&str; 11] = shared_keys_and(&["kind", "buffers", "resources"]);

const PHASES: [(&str, Phase); 3] = [
    ("early", Phase::Early),
    ("main", Phase::Main),
    ("late", Phase::Late),
];

struct Job {
    runtime: Runtime,
    job: compute_runtime::Job,
    /// What `set` changes. A job that lists its resources has none.
    fields: Option<Fields>,
}

pub(super) fn jobs(module: &Module<'_>) -> Result<()> {
    module.add("register", |_, runtime, spec: Value| {
        register(runtime, &spec)
    })
}

fn register(runtime: &Runtime, spec: &Value) -> Result<Job> {
    let [phase, executor] = args::options("the argument", spec, ["phase", "executor"])?;
    let phase = args::optional(&phase, |it| args::choice("phase", it, &PHASES))?;
    let [given @ .., kind, buffers, resources] =
        args::options("`executor`", &executor, EXECUTOR_KEYS)?;
    args::optional(&kind, |it| {
        args::choice("executor kind", it, &[("compute", ())])
    })?;
    let [shader, named, over, counts, entry, params, keep, label] = given.clone();
    let is_listed = !buffers.is_nil() || !resources.is_nil();
    let is_named = [named, over, keep].iter().any(|it| !it.is_nil());
    if is_listed && is_named {
        return Err(refuse(
            "`args`, `over` and `keep` cannot go with `buffers` or `resources`; name each resource in `args`",
        ));
    }
    let shader = shader::find(runtime, &shader)?;
    let (call, fields) = if is_named || !is_listed && counts.is_nil() {
        let fields = Fields::bare(shader.clone()).with(runtime, &without_pass_keys(given))?;
        (Call::from(fields.launch()), Some(fields))
    } else {
        let mut call = dispatch::start(&[counts, params, entry, label])?;
        dispatch::add_either(&mut call, &buffers, &resources)?;
        (Call::from(call), None)
    };
    let job = runtime.register_job(phase.unwrap_or_default(), &shader, call);
    Ok(Job {
        runtime: runtime.clone(),
        job: job.map_err(wording::refuse_launch)?,
        fields,
    })
}

fn without_pass_keys(given: [Value; 8]) -> [Value; KEYS.len()] {
    let mut given = given.into_iter();
    KEYS.map(|_| given.next().unwrap_or(Value::Nil))
}

impl Job {
    fn set(&mut self, changes: &Value) -> Result<bool> {
        let given = without_pass_keys(args::options("the argument", changes, SHARED_KEYS)?);
        let Some(fields) = self.fields.clone() else {
            return Err(refuse(
                "the job was cancelled, or was not registered with `args`",
            ));
        };
        let fields = fields.with(&self.runtime, &given)?;
        let changed = self.job.set(&fields.shader, fields.launch());
        let is_changed = changed.map_err(wording::refuse_launch)?;
        self.fields = Some(fields);
        Ok(is_changed)
    }
}

impl UserData for Job {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("outputs", |lua, this| {
            Outputs::held(lua, this.job.outputs())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_call_mut("set", |_, this, changes: Value| {
            within("set", || this.set(&changes))
        });
        methods.add_call_mut("cancel", |_, this, ()| {
            this.job.cancel();
            // A cancelled job's handle is to keep no resource alive.
            this.fields = None;
            Ok(true)
        });
    }
}
