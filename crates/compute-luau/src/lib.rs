//! The Luau surface of compute, and a sandbox to run it in.
//!
//! A [`Surface`] goes into any Luau state. The feature `sandbox` adds a state for hosts that have none.
//!
//! ```
//! use std::sync::Arc;
//!
//! use compute_gpu::{DeviceOptions, Headless};
//! use compute_luau::mlua::Lua;
//! use compute_luau::{Surface, TaskWait};
//! use compute_runtime::HeadlessRuntime;
//! use compute_runtime::assets::{Limits, MemoryStore};
//!
//! let gpu = Headless::open(DeviceOptions::default())?;
//! let mut host = HeadlessRuntime::new(gpu, Arc::new(MemoryStore::new()), Limits::default());
//! let lua = Lua::new();
//! lua.load("task = { wait = coroutine.yield }").exec()?;
//! Surface::new(&lua, host.runtime(), &TaskWait)?.install(&lua.globals())?;
//!
//! let script = lua.load(r#"
//!     local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
//!     local data = double:createBuffer("data", { type = "f32", len = 3, usage = { "readback" } })
//!     data:write({ 1, 2, 3 })
//!     double:dispatch({ buffers = { data }, workgroups = 1 })
//!     doubled = data:read():wait():result()
//! "#);
//! let script = lua.create_thread(script.into_function()?)?;
//! while script.is_resumable() {
//!     script.resume::<()>(())?;
//!     host.frame();
//! }
//! assert_eq!(lua.globals().get::<Vec<f32>>("doubled")?, [2.0, 4.0, 6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "sandbox")]
mod runner;
#[cfg(feature = "sandbox")]
pub mod sandbox;
mod surface;

pub use mlua;
#[cfg(feature = "sandbox")]
pub use runner::Runner;
#[cfg(feature = "sandbox")]
pub use surface::view::{Shown, View, WindowState};
pub use surface::{Surface, TaskWait, Yielder};

/// The types of what scripts see, for editors: each file's name and text.
pub fn definitions() -> [(&'static str, String); 2] {
    use compute_schema::{TextureAccess, TextureFormat};
    let names = TextureFormat::ALL
        .iter()
        .flat_map(|it| [it.tag(), it.wgsl()]);
    let mut tags = Vec::from_iter(names.map(|name| format!("\"{name}\"")));
    tags.dedup();
    let storage = TextureFormat::list(TextureAccess::Write, TextureFormat::tag);
    let compute = include_str!("../types/compute.d.luau")
        .replace(
            "`compute new` writes the tag of every format here",
            &format!("A storage texture is {storage}"),
        )
        .replace(
            "TextureFormat = string",
            &format!("TextureFormat = {}", tags.join(" | ")),
        );
    let task = include_str!("../types/task.d.luau").into();
    [("compute.d.luau", compute), ("task.d.luau", task)]
}
