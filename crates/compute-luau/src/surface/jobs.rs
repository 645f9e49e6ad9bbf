//! `jobs.register`.

use compute_abi::LaunchArgs;
use compute_runtime::{Call, Phase};
use mlua::{Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args;
use super::arity::CheckedMethods;
use super::module::Module;
use super::{dispatch, launch, shader, wording};

const PHASES: [(&str, Phase); 3] = [
    ("early", Phase::Early),
    ("main", Phase::Main),
    ("late", Phase::Late),
];

pub(super) fn jobs(module: &Module<'_>) -> Result<()> {
    module.add("register", |_, runtime, spec: Value| {
        let [phase, executor] = args::options("the argument", &spec, ["phase", "executor"])?;
        let phase = if phase.is_nil() {
            Phase::default()
        } else {
            args::choice("phase", &phase, &PHASES)?
        };
        let keys = [
            "kind", "shader", "buffers", "resources", "args", "over", "workgroups", "entry", "params", "keep", "label",
        ];
        let [kind, shader, buffers, resources, named, options @ ..] = args::options("`executor`", &executor, keys)?;
        if !kind.is_nil() {
            args::choice("executor kind", &kind, &[("compute", ())])?;
        }
        let [over, counts, entry, params, keep, label] = options.clone();
        let is_listed = !buffers.is_nil() || !resources.is_nil();
        let is_named = [&named, &over, &keep].iter().any(|it| !it.is_nil());
        if is_listed && is_named {
            return Err(args::refuse("`args`, `over` and `keep` cannot go with `buffers` or `resources`; name each resource in `args`"));
        }
        let shader = shader::find(runtime, &shader)?;
        let call = if is_named || !is_listed && counts.is_nil() {
            let mut launch = LaunchArgs::new();
            launch::read_options(&mut launch, options)?;
            launch::read_args(&mut launch, &shader, &named)?;
            Call::from(launch)
        } else {
            let mut call = dispatch::start(&[counts, params, entry, label])?;
            dispatch::add_either(&mut call, &buffers, &resources)?;
            Call::from(call)
        };
        let job = runtime.register_job(phase, &shader, call);
        job.map(Job).map_err(wording::refuse_launch)
    })
}

struct Job(compute_runtime::Job);

impl UserData for Job {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("outputs", |lua, this| {
            launch::held_outputs(lua, &this.0.outputs())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_call("cancel", |_, this, ()| {
            this.0.cancel();
            Ok(true)
        });
    }
}
