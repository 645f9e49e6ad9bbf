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

// Each module uses only those before it.
mod model;

mod device;

mod staging;

mod observe;

mod command;

mod client;

mod encode;

mod resources;

mod programs;

mod binding;

mod checks;

mod schedule;

pub use client::{
    AdapterSummary, Bind, Buffer, BufferDesc, CallError, Client, CopyRange, Dispatch, Imported,
    JobTicket, MemoryPressure, Probe, Program, ProgramReport, ProgramState, Role, Sampler, Texture,
    Workgroups, WriteWatcher,
};
pub use command::Output;
pub use compute_observe::Usage;
pub use device::{DeviceError, DeviceOptions, Object, device_descriptor, open_device, profile_of};
pub use model::{
    Absence, BindError, CompileError, ElementError, ElementType, ExtentError, Failure,
    FailureReason, Filter, GpuError, ImportError, KernelTuning, LaunchError, LimitError, Limits,
    Message, MessageKind, Messages, ParamError, Permit, SamplerDesc, SourceHash, TextureDesc,
    TextureError, Unallocated, Wrap,
};
pub use observe::{
    Change, GpuTiming, MemoryChanges, Notice, NoticeKind, PastFailure, Peek, PeekError, Profiling,
    ReportDepth, ReportReadback, StatusRecord, StatusSummary, StatusTotals, TexturePeek,
    TimedFrame,
};
pub use schedule::{Headless, RenderStats, Renderer, connect};
pub use staging::{ReadData, Readback, ReadbackError, ReadbackState};
pub use wgpu;
