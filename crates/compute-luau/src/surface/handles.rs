//! One Luau value for each shader or resource, so that handles compare equal and work as table keys.

use compute_gpu::Bind;
use mlua::{AnyUserData, Lua, Result, Table, UserDataRef, Value};

use super::buffer::ComputeBuffer;
use super::texture::{ComputeSampler, ComputeTexture, HistorySide};

/// The registry's name for a table, weak in its values, of the handles that scripts hold.
const HANDLES: &str = "compute.handles";

pub(super) fn register(lua: &Lua) -> Result<()> {
    let handles = lua.create_table()?;
    handles.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
    lua.set_named_registry_value(HANDLES, handles)
}

/// The value that scripts already hold for `handle`, or else the one that `make` gives.
pub(super) fn value_of<T: PartialEq + 'static>(
    lua: &Lua,
    key: &str,
    handle: T,
    make: impl FnOnce(&Lua, T) -> Result<AnyUserData>,
) -> Result<AnyUserData> {
    let handles: Table = lua.named_registry_value(HANDLES)?;
    let key = format!("{} {key}", std::any::type_name::<T>());
    if let Some(known) = handles.raw_get::<Option<AnyUserData>>(&*key)?
        && *known.borrow::<T>()? == handle
    {
        return Ok(known);
    }
    let value = make(lua, handle)?;
    handles.raw_set(key, &value)?;
    Ok(value)
}

/// What `value` holds, if it is a `T`.
pub(super) fn borrow<T: 'static>(value: &Value) -> Option<UserDataRef<T>> {
    value.as_userdata()?.borrow().ok()
}

/// What the argument `what` holds, which has to be a `T`.
pub(super) fn expect<T: 'static>(
    what: &str,
    wanted: &str,
    value: &Value,
) -> Result<UserDataRef<T>> {
    borrow(value).ok_or_else(|| super::args::wrong(what, wanted, value))
}

/// Any resource's handle, as something to bind, with its key.
pub(super) fn resource(value: &Value) -> Option<(Bind, std::sync::Arc<str>)> {
    let buffer = || borrow::<ComputeBuffer>(value).map(|it| ((&it.0).into(), it.0.label().clone()));
    let texture = || {
        borrow::<ComputeTexture>(value).map(|it| ((&it.texture).into(), it.texture.label().clone()))
    };
    let sampler =
        || borrow::<ComputeSampler>(value).map(|it| ((&it.0).into(), it.0.label().clone()));
    let side = || borrow::<HistorySide>(value).map(|it| (it.bind.clone(), it.pair.label().clone()));
    buffer().or_else(texture).or_else(sampler).or_else(side)
}
