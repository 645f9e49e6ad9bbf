//! Programs and their variants.

use compute_abi::{Kernel, Variant};
use compute_runtime::ShaderRef;
use mlua::{
    AnyUserData, Function, Lua, Result, UserDataFields, UserDataMethods, UserDataRef, Value,
};

use super::args::{self, refuse, within};
use super::arity::{CheckedMethods, Given};
use super::{handles, run, yielding};

#[derive(PartialEq)]
struct ComputeProgram {
    kernel: Kernel,
    identity: String,
}

#[derive(PartialEq)]
pub(super) struct ComputeVariant {
    pub(super) variant: Variant,
    pub(super) kernel: Kernel,
}

pub(super) fn value_of(lua: &Lua, shader: &ShaderRef) -> Result<AnyUserData> {
    let program = ComputeProgram {
        kernel: shader.kernel().map_err(refuse)?,
        identity: shader.identity().to_string(),
    };
    let key = format!("{} {}", shader.guid(), shader.identity());
    handles::value_of(lua, &key, program, Lua::create_any_userdata)
}

pub(super) fn variant_of(this: &Value) -> Result<UserDataRef<ComputeVariant>> {
    handles::expect("`self`", "a variant", this)
}

/// Each choice as the text that `bindings.yaml` would have for it, sorted by name.
fn choices(specialize: &Value, max_bytes: usize) -> Result<Vec<(String, String)>> {
    let mut bytes = 0;
    let mut choices = Vec::new();
    args::named("specialize", "choices", specialize, |name, value| {
        let what = format_args!("`specialize.{name}`");
        let choice = match (value, args::as_number(value)) {
            (Value::String(_), _) => args::text(what, value)?.to_owned(),
            (Value::Boolean(flag), _) => flag.to_string(),
            (_, Some(number)) if number.is_finite() => compute_schema::spell_number(number),
            _ => {
                let wanted = "a string, a finite number or a boolean";
                return Err(args::wrong(what, wanted, value));
            }
        };
        bytes += choice.len();
        if bytes > max_bytes {
            return Err(refuse(format_args!(
                "`specialize` has more text than the {max_bytes} bytes that a shader may have (`max_bytes`)"
            )));
        }
        choices.push((name.to_owned(), choice));
        Ok(())
    })?;
    choices.sort();
    Ok(choices)
}

fn variant(lua: &Lua, this: &Value, options: &Value) -> Result<AnyUserData> {
    let program = handles::expect::<ComputeProgram>("`self`", "a program", this)?;
    let kernel = program.kernel.clone();
    let read = |options: &Value| args::options("the argument", options, ["specialize", "entry"]);
    let [specialize, entry] = args::optional(options, read)?.unwrap_or_default();
    let entry = args::optional(&entry, |it| args::name("`entry`", it))?;
    let choices = choices(&specialize, kernel.shader().body().limits().max_bytes)?;
    let choices = choices.iter().map(|(name, choice)| (&**name, &**choice));
    let variant = kernel
        .entry_variant(entry.as_deref(), choices)
        .map_err(refuse)?;
    let key = format!("{:?} {}", this.to_pointer(), variant.name());
    let variant = ComputeVariant { variant, kernel };
    handles::value_of(lua, &key, variant, |lua, variant| {
        let value = lua.create_any_userdata(variant)?;
        // The key has the program's address in it, so the program must last as long as the variant.
        value.set_user_value(this).map(|()| value)
    })
}

pub(super) fn register(lua: &Lua, next_frame: Function) -> Result<()> {
    lua.register_userdata_type::<ComputeProgram>(|registry| {
        registry.add_label("ComputeProgram", |this| this.identity.to_owned());
        registry.add_function("variant", |lua, given: Given<(Value, Value)>| {
            within("variant", || {
                let (this, options) = given.checked()?;
                variant(lua, &this, &options)
            })
        });
    })?;
    let run = run::function(lua, next_frame.clone())?;
    let usage = yielding::function(lua, "usage", next_frame, |this: Value| {
        let variant = variant_of(&this)?.variant.clone();
        Ok(move |lua: &Lua| {
            let usage = variant.usage().map_err(refuse)?;
            usage.map(|usage| args::to_luau(lua, &usage)).transpose()
        })
    })?;
    lua.register_userdata_type::<ComputeVariant>(|registry| {
        registry.add_field("run", run);
        registry.add_field("usage", usage);
        registry.add_field_method_get("name", |lua, this| lua.create_string(this.variant.name()));
        registry.add_label("ComputeVariant", |this| this.variant.name().to_owned());
        registry.add_call("wgsl", |_, this, ()| this.variant.wgsl().map_err(refuse));
    })
}
