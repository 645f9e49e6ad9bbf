//! Ordered compute dispatch, buffers, textures and readback on a host's wgpu device.
//!
//! [`connect`] gives two halves that may live on different threads. The [`Client`] and its handles
//! take calls and only append plain commands. The [`Renderer`] turns them into command buffers once
//! a frame, and publishes what became of them. [`Headless`] drives both where there is no host.
//!
//! ```
//! use compute_gpu::{BufferDesc, DeviceOptions, Dispatch, ElementType, Headless};
//! use compute_wgsl::Shader;
//!
//! let mut gpu = Headless::open(DeviceOptions::default())?;
//! let scale = gpu.client().create_program("scale", "example");
//! scale.compile(Shader::from_text(
//!     "{ bindings: [{ name: data }], params: [{ name: by }] }",
//!     "@compute @workgroup_size(3)
//!      fn main(@builtin(local_invocation_index) i: u32) { data[i] *= params.by; }",
//! )?);
//!
//! let data = scale.create_buffer("data", BufferDesc::new(ElementType::f32(), 3).readback())?;
//! data.write(&[1.0, 2.0, 3.0], 0)?;
//! scale.dispatch(&Dispatch::new(1).bind(&data).param("by", 10.0))?;
//! assert_eq!(gpu.wait(&data.read()?)?.numbers(), [10.0, 20.0, 30.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Items that these docs hide serve the other `compute` crates, and any release may change them.

mod census;
mod client;
mod command;
mod descriptor;
mod device;
mod device_core;
mod element;
mod failure;
mod failure_history;
mod headless;
mod journal;
mod limits;
mod message;
mod notice;
mod numbers;
mod object;
pub mod probe;
mod published;
mod render;
mod robustness;
mod spec;
mod staging;
mod status;
mod texel;
mod timing;
mod unseen;

pub use census::{Census, CensusDepth};
#[doc(hidden)]
pub use client::WriteWatcher;
pub use client::{
    AdapterSummary, Bind, Buffer, BufferDesc, CallError, Claim, Client, CopyRange, Dispatch,
    Filter, Imported, MemoryPressure, Program, ProgramState, ReadData, Readback, ReadbackError,
    ReadbackState, Role, Sampler, SamplerDesc, Texture, TextureDesc, Workgroups, Wrap,
};
pub use compute_observe::Usage;
pub use descriptor::device_descriptor;
pub use device::{DeviceError, DeviceOptions, open_device, profile_of};
pub use element::{ElementError, ElementType};
pub use failure::{CompileError, DispatchFailure};
pub use headless::Headless;
pub use journal::{Change, MemoryChanges};
pub use limits::{KernelTuning, Limits};
pub use message::{Message, MessageKind, Messages};
pub use notice::{Notice, NoticeKind};
pub use object::Object;
pub use render::{RenderStats, Renderer};
pub use status::{StatusRecord, StatusTotals};
pub use texel::channels;
pub use timing::{GpuTiming, Profiling};
pub use unseen::Failure;
pub use wgpu;

/// Joins a call side to a render side on `device`.
///
/// The device's error handlers are left alone, and nothing is ever submitted to `queue`.
pub fn connect(device: &wgpu::Device, queue: &wgpu::Queue, limits: Limits) -> (Client, Renderer) {
    let (client_link, render_link) = command::link();
    let board = std::sync::Arc::new(published::Board {
        is_checked: limits.checked,
        ..Default::default()
    });
    let mut renderer = Renderer::new(device, queue, render_link, board.clone(), &limits);
    let client = Client::new(client_link, board, renderer.upload_pool(), device, limits);
    renderer.calls = client.downgrade();
    (client, renderer)
}
