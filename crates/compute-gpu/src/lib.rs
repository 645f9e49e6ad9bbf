//! Ordered compute dispatch, buffers, textures and readback on a host's wgpu device.
//!
//! [`connect`] gives two halves that may live on different threads. The [`Client`] and its handles
//! take calls and only append plain commands. The [`Renderer`] turns them into command buffers once
//! a frame, and publishes what became of them. [`Headless`] drives both where there is no host.

mod census;
mod client;
mod command;
mod device;
mod element;
mod failure;
mod headless;
mod journal;
mod limits;
mod message;
mod notice;
mod object;
pub mod probe;
mod published;
mod render;
mod spec;
mod staging;
mod status;
mod texel;
mod timing;

pub use census::{Census, CensusDepth};
pub use client::{
    Bind, Buffer, BufferDesc, CallError, Client, CopyRange, Dispatch, Filter, Imported, Program,
    ProgramState, ReadData, Readback, ReadbackError, ReadbackState, Role, Sampler, SamplerDesc,
    Texture, TextureDesc, Workgroups, Wrap,
};
pub use compute_observe::Usage;
pub use device::{DeviceError, DeviceOptions, open_device, optional_features, profile_of};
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
    let renderer = Renderer::new(device, queue, render_link, board.clone(), &limits);
    let client = Client::new(client_link, board, renderer.upload_pool(), device, limits);
    (client, renderer)
}
