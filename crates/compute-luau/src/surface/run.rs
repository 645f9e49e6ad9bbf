//! `variant:run`, and the run that it gives.

use compute_abi::{AbiError, Run};
use mlua::{
    AnyUserData, Either, Function, Lua, MetaMethod, Result, Table, UserData, UserDataFields,
    UserDataMethods, UserDataRef, Value,
};

use super::args::{self, refuse, within};
use super::arity::{CheckedMethods, Given};
use super::collector::Collector;
use super::program::{self, ComputeVariant};
use super::run_argument::{self, RunArgument, RunOptions};
use super::{output, yielding};

struct ComputeRun(Run);

/// The run, or else nothing and the inputs that are functions, of which there may be none.
#[inline]
fn attempt(
    this: &ComputeVariant,
    RunOptions { args, lazy }: &mut RunOptions,
) -> Result<(Option<ComputeRun>, Option<Vec<String>>)> {
    if !lazy.is_empty() {
        // An unknown name comes first, so that it is refused before any function is called.
        let bindings = &this.kernel.schema().bindings;
        lazy.sort_by_key(|name| bindings.iter().position(|binding| binding.name == **name));
        return Ok((None, Some(std::mem::take(lazy))));
    }
    match this.variant.run(args) {
        Ok(run) => Ok((Some(ComputeRun(run)), None)),
        Err(AbiError::UsagePending) => Ok((None, Some(Vec::new()))),
        Err(error) => Err(refuse(error)),
    }
}

pub(super) fn function(lua: &Lua, next_frame: Function) -> Result<Function> {
    type This = Either<UserDataRef<ComputeVariant>, Value>;
    let collector = Collector::of(lua);
    let try_run = lua.create_function(move |lua, given: Given<(This, RunArgument)>| {
        within("run", || {
            let (this, mut options) = given.checked()?;
            let this = match this {
                Either::Left(variant) => variant,
                Either::Right(other) => program::variant_of(&other)?,
            };
            let options = options.0.as_mut().map_err(|error| error.clone())?;
            collector.creating(lua, || attempt(&this, options))
        })
    })?;
    let needs = yielding::function(
        lua,
        "run",
        next_frame.clone(),
        |(this, input): (Value, String)| {
            let variant = program::variant_of(&this)?.variant.clone();
            Ok(move |_: &Lua| variant.needs(&input).map_err(refuse))
        },
    )?;
    let checked = lua.create_function(|_, (name, value): (String, Value)| {
        within("run", || match run_argument::find_input(&name, &value)? {
            Some(_) => Ok(value),
            None => Err(args::wrong(
                format_args!("what the function for `inputs.{name}` returns"),
                "a buffer, a run's output or a column table",
                &value,
            )),
        })
    })?;
    lua.load(include_str!("run.luau"))
        .set_name("=compute.run")
        .call((next_frame, try_run, needs, checked))
}

/// Built on first use, since a script that reuses its outputs never asks.
fn outputs(lua: &Lua, this: AnyUserData) -> Result<Table> {
    if let Some(outputs) = this.user_value()? {
        return Ok(outputs);
    }
    let outputs = lua.create_table()?;
    for (name, buffer) in this.borrow::<ComputeRun>()?.0.outputs() {
        outputs.raw_set(name, output::value_of(lua, buffer)?)?;
    }
    outputs.set_readonly(true);
    this.set_user_value(&outputs)?;
    Ok(outputs)
}

impl UserData for ComputeRun {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_function_get("outputs", outputs);
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            let names: Vec<_> = this.0.outputs().map(|(name, _)| name).collect();
            Ok(format!("ComputeRun({})", names.join(", ")))
        });
        methods.add_call("destroy", |_, this, ()| {
            this.0.destroy();
            Ok(true)
        });
    }
}
