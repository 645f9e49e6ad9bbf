//! The Rust half of `require`: finding, compiling and loading the author's files.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use mlua::chunk::ChunkMode;
use mlua::{Error, Function, Lua, Result, Table, Value};

use super::compile::compile;
use super::modules::{ModuleSource, is_init};
use super::report::Reporter;

const BUILTIN_PREFIX: &str = "@builtin::modules.";
/// Longer than any system's paths; it keeps a script from having huge strings copied about.
const MAX_REQUEST_BYTES: usize = 4096;

pub(super) struct Loader {
    source: Box<dyn ModuleSource>,
    reporter: Rc<Reporter>,
    required: RefCell<Vec<String>>,
    builtins: Table,
    /// The metatable by which each file's own globals fall back on the shared ones.
    inherit: Table,
}

impl Loader {
    pub(super) fn new(
        lua: &Lua,
        source: Box<dyn ModuleSource>,
        reporter: Rc<Reporter>,
    ) -> Result<Self> {
        let inherit = lua.create_table_from([("__index", lua.globals())])?;
        inherit.set_readonly(true);
        Ok(Self {
            source,
            reporter,
            required: RefCell::default(),
            builtins: lua.create_table()?,
            inherit,
        })
    }

    pub(super) fn required(&self) -> Vec<String> {
        self.required.borrow().clone()
    }

    pub(super) fn register_builtin(&self, name: &str, value: Value) -> Result<()> {
        self.builtins.raw_set(name, value)
    }

    pub(super) fn builtin(&self, request: &[u8]) -> Result<Value> {
        let request = request_text(request)?;
        if let Some(name) = request.strip_prefix(BUILTIN_PREFIX) {
            let module: Value = self.builtins.raw_get(name)?;
            if !module.is_nil() {
                return Ok(module);
            }
        }
        let mut known = Vec::new();
        self.builtins.for_each(|name: String, _: Value| {
            known.push(format!("{BUILTIN_PREFIX}{name}"));
            Ok(())
        })?;
        known.sort();
        let known = match known.as_slice() {
            [] => "this host has none".to_owned(),
            names => format!("the known ones are {}", names.join(", ")),
        };
        Err(Error::runtime(format!(
            "unknown built-in module {request:?}; {known}"
        )))
    }

    pub(super) fn resolve(&self, from: &str, request: &[u8]) -> Result<String> {
        let path = self.source.resolve(from, request_text(request)?);
        path.map_err(Error::external)
    }

    /// The path by which a module would reach the script at `path`, so that requiring the script
    /// is seen as a cycle rather than running it again.
    pub(super) fn identity(&self, path: &str) -> String {
        let name = Path::new(path).file_name().and_then(|name| name.to_str());
        let under = |start| {
            self.source
                .resolve(path, &format!("{start}/{}", name?))
                .ok()
        };
        is_init(Path::new(path))
            .then(|| under("@self"))
            .flatten()
            .or_else(|| under("."))
            // A script without an extension must not pass for its `.luau` neighbour.
            .filter(|found| Path::new(found).extension() == Path::new(path).extension())
            .unwrap_or_else(|| path.to_owned())
    }

    pub(super) fn load_module(&self, lua: &Lua, path: &str, require: Function) -> Result<Function> {
        let text = self.source.read(path).map_err(Error::external)?;
        if !self.required.borrow().iter().any(|known| known == path) {
            self.required.borrow_mut().push(path.to_owned());
        }
        self.load(lua, path, &text, require)
    }

    /// One of the author's files as a function, with globals of its own.
    pub(super) fn load(
        &self,
        lua: &Lua,
        path: &str,
        text: &str,
        require: Function,
    ) -> Result<Function> {
        self.reporter.add_file(path);
        let bytecode = compile(path, text).map_err(Error::external)?;
        let globals = lua.create_table_from([("require", require)])?;
        globals.set_metatable(Some(self.inherit.clone()))?;
        // No other file can write to this table, so Luau may keep its fast paths for built-ins.
        globals.set_safeenv(true);
        lua.load(bytecode)
            .set_name(format!("@{path}"))
            .set_mode(ChunkMode::Binary)
            .set_environment(globals)
            .into_function()
    }
}

fn request_text(request: &[u8]) -> Result<&str> {
    if request.len() > MAX_REQUEST_BYTES {
        let message = format!("a module's path may be at most {MAX_REQUEST_BYTES} bytes");
        return Err(Error::runtime(message));
    }
    str::from_utf8(request).map_err(|_| Error::runtime("a module's path must be UTF-8"))
}
