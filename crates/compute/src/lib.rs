//! GPU compute for game engines: shader folders in, ordered dispatches out.
//!
//! ```
//! use compute::{BufferOptions, Builder, DeviceOptions, LaunchArgs};
//!
//! let mut host = Builder::new().headless(DeviceOptions::default())?;
//! let double = host.runtime().resolve("@builtin::shaders.compute_double")?;
//!
//! let data = double.create_buffer("data", BufferOptions::new("f32", 3).readback())?;
//! data.write(&[1.0, 2.0, 3.0], 0)?;
//! double.launch(LaunchArgs::new().arg("data", &data))?;
//! assert_eq!(host.wait(&data.read()?)?.numbers(), [2.0, 4.0, 6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An engine calls [`Builder::build`] with its own device instead, and submits what
//! [`Renderer::record`] returns.
//!
//! The names that the manual, the READMEs and the examples show are stable. A release may change
//! any other.

mod builder;
mod promises;

pub use compute_abi as abi;
pub use compute_assets as assets;
pub use compute_gpu as gpu;
#[cfg(feature = "lsp")]
pub use compute_lsp as lsp;
#[cfg(feature = "luau")]
pub use compute_luau as luau;
pub use compute_observe as observe;
pub use compute_runtime as runtime;
pub use compute_scene as scene;
pub use compute_schema as schema;
pub use compute_wgsl as wgsl;

pub use builder::Builder;
pub use compute_abi::LaunchArgs;
pub use compute_gpu::{
    Bind, Buffer, DeviceOptions, Dispatch, ProgramState, Readback, Renderer, Role, Sampler,
    SamplerDesc, Texture, TextureDesc, Usage, Value, Workgroups, device_descriptor, wgpu,
};
#[cfg(feature = "files")]
pub use compute_runtime::assets::FileStore;
pub use compute_runtime::assets::{AssetStore, MemoryStore};
pub use compute_runtime::inspect::Inspector;
pub use compute_runtime::{
    BufferOptions, HeadlessRuntime, Job, Pass, PassDesc, Phase, Runtime, ShaderRef,
};
