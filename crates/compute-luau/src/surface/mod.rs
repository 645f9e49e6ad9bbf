//! What scripts see. Each function checks the shape of its arguments, converts them and forwards.

mod abi;
mod algorithms;
mod args;
mod arity;
mod assets;
mod buffer;
mod collector;
mod columns;
mod deprecated;
mod dispatch;
mod dispatch_argument;
mod expect;
mod handles;
mod jobs;
mod launch;
mod launch_argument;
mod launch_outputs;
mod mesh;
mod module;
mod modules;
mod numbers;
mod output;
mod param_value;
mod pass;
mod program;
mod readback;
mod repeated;
mod run;
mod run_argument;
mod scene;
mod shader;
mod stack;
mod texture;
mod texture_options;
mod values;
#[cfg(feature = "sandbox")]
pub(crate) mod view;
mod wording;
mod yielding;

use compute_gpu::{Buffer, Texture};
use compute_runtime::{Runtime, ShaderRef};
use mlua::{AnyUserData, Function, Lua, Result, Table, Value};

use module::{Fill, Module};

const MODULES: [(&str, Fill); 7] = [
    ("compute", modules::compute),
    ("asset", assets::asset),
    ("vfs", assets::vfs),
    ("substrate", modules::substrate),
    ("renderer", modules::renderer),
    ("jobs", jobs::jobs),
    ("profiler", modules::profiler),
];

/// How a script waits, in the host's scheduler.
pub trait Yielder {
    /// A Luau function that suspends the calling thread until the next frame.
    ///
    /// # Errors
    /// If the state has no such function.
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
    modules: Vec<(&'static str, Table)>,
    /// The modules from here on are only required, and are no globals.
    abi: Table,
    algorithms: Table,
    expect: Table,
    matrix: Table,
}

impl Surface {
    /// Builds the modules, and touches no global.
    ///
    /// # Errors
    /// If the yielder fails, or the state is out of memory.
    pub fn new(lua: &Lua, runtime: &Runtime, yielder: &dyn Yielder) -> Result<Self> {
        collector::Collector::register(lua, runtime.client());
        runtime.client().reword_failures(wording::reword_failure);
        handles::register(lua)?;
        let next_frame = yielder.next_frame(lua)?;
        buffer::register(lua, runtime)?;
        readback::register(lua, next_frame.clone())?;
        shader::register(lua, next_frame.clone())?;
        program::register(lua, next_frame.clone())?;
        texture::register(lua, runtime, next_frame.clone())?;
        let root = Module {
            lua,
            runtime,
            next_frame: &next_frame,
            name: "",
            table: lua.create_table()?,
        };
        let build = |(name, fill)| Ok((name, root.build(name, fill)?));
        let matrix = lua.load(include_str!("matrix.luau"));
        Ok(Self {
            modules: MODULES.into_iter().map(build).collect::<Result<_>>()?,
            algorithms: root.build(algorithms::NAME, algorithms::module)?,
            expect: expect::module(lua, runtime, next_frame.clone())?,
            matrix: matrix.set_name("=compute.matrix").call(())?,
            abi: root.build(abi::NAME, abi::module)?,
        })
    }

    /// Puts the modules in `globals`. Where the host has a table of the same name, only the
    /// functions that it lacks are added to it.
    ///
    /// # Errors
    /// If one of the tables is read-only.
    pub fn install(&self, globals: &Table) -> Result<()> {
        self.modules()
            .try_for_each(|(name, module)| add_missing(globals, name, module))
    }

    /// Each global's name and table, for a host that places them itself.
    pub fn modules(&self) -> impl Iterator<Item = (&'static str, &Table)> {
        self.modules.iter().map(|(name, module)| (*name, module))
    }

    /// What `require("@builtin::modules.NAME")` should give, by `NAME`.
    pub fn builtin_modules(&self) -> impl Iterator<Item = (&'static str, &Table)> {
        let compute = self.modules().filter(|(name, _)| *name == "compute");
        compute
            .flat_map(|(_, module)| [("compute", module), ("compute_observe", module)])
            .chain([
                (abi::NAME, &self.abi),
                (algorithms::NAME, &self.algorithms),
                ("expect", &self.expect),
                ("matrix", &self.matrix),
            ])
    }

    /// A shader as scripts hold it, for a host with an `asset.resolve` of its own.
    ///
    /// # Errors
    /// If the state is out of memory.
    pub fn shader(&self, lua: &Lua, shader: ShaderRef) -> Result<AnyUserData> {
        shader::value_of(lua, shader)
    }

    /// A buffer as scripts hold it, such as one that the host imported.
    ///
    /// # Errors
    /// If the state is out of memory.
    pub fn buffer(&self, lua: &Lua, buffer: Buffer) -> Result<AnyUserData> {
        buffer::value_of(lua, buffer)
    }

    /// A texture as scripts hold it.
    ///
    /// # Errors
    /// If the state is out of memory.
    pub fn texture(&self, lua: &Lua, texture: Texture) -> Result<AnyUserData> {
        texture::value_of(lua, texture, false)
    }
}

/// Puts `module` in `parent`, or else adds to the table that is there whatever that lacks.
fn add_missing(parent: &Table, name: &str, module: &Table) -> Result<()> {
    match parent.get(name)? {
        Value::Nil => parent.set(name, module),
        Value::Table(own) => module.for_each(|name: String, member: Value| match &member {
            Value::Table(inner) => add_missing(&own, &name, inner),
            _ if own.contains_key(&*name)? => Ok(()),
            _ => own.set(name, member),
        }),
        _ => Ok(()),
    }
}
