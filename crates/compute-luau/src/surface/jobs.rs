//! `jobs.register`.

use compute_runtime::Phase;
use mlua::{Result, UserData, UserDataMethods, Value};

use super::args;
use super::arity::CheckedMethods;
use super::module::Module;
use super::{dispatch, shader};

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
            "kind",
            "shader",
            "buffers",
            "resources",
            "workgroups",
            "params",
        ];
        let [kind, shader, buffers, resources, counts, params] =
            args::options("`executor`", &executor, keys)?;
        args::choice("executor kind", &kind, &[("compute", ())])?;
        let mut call = dispatch::start(&counts, &params)?;
        dispatch::add_either(&mut call, &buffers, &resources)?;
        let job = runtime.register_job(phase, &shader::find(runtime, &shader)?, call);
        job.map(Job).map_err(args::refuse)
    })
}

struct Job(compute_runtime::Job);

impl UserData for Job {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_call("cancel", |_, this, ()| {
            this.0.cancel();
            Ok(true)
        });
    }
}
