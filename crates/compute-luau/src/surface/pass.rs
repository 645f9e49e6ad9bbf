//! `renderer.addPass`.

use compute_gpu::CallError;
use compute_runtime::{Pass, Runtime};
use mlua::{Lua, MetaMethod, Result, UserData, UserDataFields, UserDataMethods, Value};

use super::args::{self, refuse, within};
use super::arity::CheckedMethods;
use super::launch_outputs::Outputs;
use super::module::Module;
use super::repeated::{Fields, KEYS};
use super::{shader, wording};

struct ComputePass {
    runtime: Runtime,
    pass: Pass,
    fields: Fields,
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

impl UserData for ComputePass {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("target", |_, this| Ok(this.pass.target().to_owned()));
        fields.add_field_method_get("outputs", |lua, this| {
            Outputs::held(lua, this.pass.outputs())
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
