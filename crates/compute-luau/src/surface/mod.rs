//! What scripts see. Each function checks the shape of its arguments, converts them and forwards.

mod args;
mod buffer;
mod dispatch;
mod dispatch_argument;
mod modules;
mod readback;
mod shader;
mod values;

use compute_runtime::{Runtime, ShaderRef};
use mlua::{AnyUserData, Function, Lua, Result, Table, UserData, UserDataRegistry, Value};

/// How a script waits, in the host's scheduler.
pub trait Yielder {
    /// A Luau function that suspends the calling thread until the next frame.
    fn next_frame(&self, lua: &Lua) -> Result<Function>;
}

/// Waits through the state's global `task.wait`.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskWait;

impl Yielder for TaskWait {
    fn next_frame(&self, lua: &Lua) -> Result<Function> {
        lua.globals().get::<Table>("task")?.get("wait")
    }
}

/// The script modules of one runtime, in one Luau state.
#[derive(Debug)]
pub struct Surface {
    compute: Table,
    modules: Vec<(&'static str, Table)>,
    shaders: shader::Shaders,
}

impl Surface {
    /// Builds the modules, and touches no global.
    pub fn new(lua: &Lua, runtime: &Runtime, yielder: &dyn Yielder) -> Result<Self> {
        readback::register(lua, yielder.next_frame(lua)?)?;
        buffer::register(lua)?;
        let shaders = shader::Shaders::new(lua)?;
        let compute = modules::compute(lua, runtime)?;
        let modules = vec![
            ("compute", compute.clone()),
            ("asset", modules::asset(lua, runtime, &shaders)?),
            ("substrate", modules::substrate(lua, runtime)?),
            ("renderer", modules::renderer(lua, runtime)?),
            ("vfs", modules::vfs(lua, runtime)?),
        ];
        Ok(Self {
            compute,
            modules,
            shaders,
        })
    }

    /// Puts the modules in `globals`. Where the host has a table of the same name, only the
    /// functions that it lacks are added to it.
    pub fn install(&self, globals: &Table) -> Result<()> {
        for (name, module) in self.modules() {
            match globals.get::<Option<Table>>(name)? {
                None => globals.set(name, module)?,
                Some(own) => module.for_each(|key: Value, value: Value| {
                    if own.contains_key(&key)? {
                        Ok(())
                    } else {
                        own.set(key, value)
                    }
                })?,
            }
        }
        Ok(())
    }

    /// Each global's name and table, for a host that places them itself.
    pub fn modules(&self) -> impl Iterator<Item = (&'static str, &Table)> {
        self.modules.iter().map(|(name, module)| (*name, module))
    }

    /// What `require("@builtin::modules.NAME")` should give, by `NAME`.
    pub fn builtin_modules(&self) -> impl Iterator<Item = (&'static str, &Table)> {
        ["compute", "compute_observe"]
            .into_iter()
            .map(|name| (name, &self.compute))
    }

    /// A shader as scripts hold it, for a host with an `asset.resolve` of its own.
    pub fn shader(&self, lua: &Lua, shader: ShaderRef) -> Result<AnyUserData> {
        self.shaders.value_of(lua, shader)
    }
}

/// Registers a type with fields, such that its method calls skip the Luau function that looks fields up.
fn register_handle<T: UserData>(registry: &mut UserDataRegistry<T>) {
    T::add_fields(registry);
    T::add_methods(registry);
    registry.enable_namecall();
}
