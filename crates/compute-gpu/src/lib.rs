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
//! # Building on this crate
//!
//! Every kind of call builds one launch record from a [`Dispatch`]. A layer above, such as a kernel
//! ABI, a scene or a scripting language, adds its own ideas through these calls:
//!
//! | To | Use |
//! |---|---|
//! | Fill outputs | [`Workgroups::Covering`] runs `n` invocations. [`Bind::output`] marks what a failure leaves unfilled. |
//! | Keep live counts | [`Buffer::start_count`], [`fix_count`](Buffer::fix_count) and [`end_count`](Buffer::end_count) set a count. [`live_count`](Buffer::live_count) gives its word, and [`whole`](Buffer::whole) hides it. |
//! | Supply slots that content does not bind | [`Dispatch::push_supplied`], if the program [may have](Program::may_have) such a binding. [`Buffer::set_pinned`] and [`watch_writes`](Buffer::watch_writes) guard a buffer that content also holds. |
//! | Repeat a launch on every frame | [`Program::make_job`]. [`Dispatch::set_target`] names its status record, and [`Program::retire_target`] ends it. |
//! | Ship shaders of its own | [`Client::create_library_program`], with [`Program::create_variant`] for each specialization and [`Client::create_owned_buffer`] for scratch. |
//! | Report failures in its own words | [`Dispatch::refuse`] and [`Program::fail_compile`] raise one. [`Client::reword_failures`] chooses the message of any [`LaunchError`]. |
//! | Respect the [`Limits`] | [`Client::check_room`] and [`check_replacement`](Client::check_replacement) before a step that cannot be undone. [`keep_text`](Client::keep_text) counts what the layer keeps. |
//! | Look from the side | A [`Probe`], [`Program::peek_state`], [`Readback::peek_state`] and [`RefuseOn::Nothing`]. None of them makes a [`Failure`] seen. |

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
    AdapterSummary, Bind, Buffer, BufferDesc, CallError, Client, Control, Controls, CopyRange,
    Dispatch, Imported, JobTicket, LiveLen, MemoryPressure, PeekRegion, Probe, Program,
    ProgramReport, ProgramState, Role, Sampler, Texture, Workgroups, WriteWatcher,
};
pub use command::Output;
pub use compute_observe::Usage;
pub use compute_schema::{ParamError, ParamType, Value};
pub use device::{
    DeviceError, DeviceOptions, Object, device_descriptor, has_full_subgroups, open_device,
    open_device_for, profile_of,
};
pub use model::{
    Absence, BindError, Compare, CompileError, ElementError, ElementType, ExtentError, Failure,
    FailureReason, Filter, GpuError, ImportError, KernelTuning, LaunchError, LimitError, Limits,
    Message, MessageKind, Messages, OtherAccess, Permit, SamplerDesc, SourceHash, TRACE_TARGET,
    TextureDesc, TextureError, TextureRegion, Unallocated, Wrap,
};
pub use observe::{
    Change, GpuTiming, MemoryChanges, Notice, NoticeKind, PastFailure, Peek, PeekError, Profiling,
    ReportDepth, ReportReadback, StatusRecord, StatusSummary, StatusTotals, TexturePeek,
    TimedFrame, TuningBasis, TuningChoice, TuningReport,
};
pub use schedule::{Headless, RenderStats, Renderer, connect};
pub use staging::{ReadData, Readback, ReadbackError, ReadbackState, RefuseOn};
pub use wgpu;
