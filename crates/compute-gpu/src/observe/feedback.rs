//! What the render side tells the call side, once a frame.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use compute_observe::{GpuMemory, Inventory};
use compute_schema::Schema;
use compute_wgsl::ShaderUsage;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::change_log::ChangeLog;
use super::messages::MessageLog;
use super::notices::Notice;
use super::peek::PeekQueue;
use super::status::ShaderStatus;
use super::timings::{FrameTimings, Profiling, TimingHistory};
use super::tuning::SharedTuningReport;
use super::unseen::Unseen;
use super::wording::Wording;
use crate::model::{CompileError, Generation, GpuError, ProgramId};

#[derive(Default)]
pub(crate) struct Feedback {
    pub(crate) latest: Mutex<Published>,
    /// Commands executed so far, and their payloads. Every call reads these, so they take no lock.
    pub(crate) executed_calls: AtomicU64,
    pub(crate) executed_bytes: AtomicU64,
    /// The bytes of the resources whose destroy is blocked behind a compile, and counts as no
    /// payload.
    pub(crate) unfreed_bytes: AtomicU64,
    /// The devices attached after the first.
    pub(crate) device_generation: AtomicU64,
    /// The frames whose recorded work never reached the GPU.
    pub(crate) refused_frames: AtomicU64,
    /// The two figures of a [`MemoryPressure`](crate::MemoryPressure), which the call side sets.
    pub(crate) resource_weight: AtomicU64,
    pub(crate) refused_resources: AtomicU64,
    /// What the device's lost callback said, if the host passed that on.
    pub(crate) loss_cause: Mutex<Option<String>>,
    /// Whether a host has ever imported an object or encoded work of its own, which the call side
    /// sets. No validation of ours sees what a host does to its objects.
    pub(crate) has_met_the_host: AtomicBool,
    pub(crate) peeks: PeekQueue,
    /// Whether anyone has asked for the history of timings.
    pub(crate) keeps_timings: AtomicBool,
    pub(crate) is_checked: bool,
    pub(crate) wording: Wording,
}

#[derive(Default)]
pub(crate) struct Published {
    pub(crate) frame: u64,
    /// Copied on write, so that a reader's snapshot stays as it was.
    pub(crate) inventory: Arc<Inventory>,
    pub(crate) memory: GpuMemory,
    pub(crate) change_log: ChangeLog,
    pub(crate) device_loss: Option<GpuError>,
    pub(crate) compiles: FxHashMap<ProgramId, CompileOutcome>,
    /// By shader identity.
    pub(crate) status: BTreeMap<Arc<str>, ShaderStatus>,
    pub(crate) unseen: Unseen,
    /// By identity, the shaders that have run without their checks, and why.
    pub(crate) unchecked: BTreeMap<Arc<str>, String>,
    pub(crate) notices: VecDeque<Notice>,
    pub(crate) messages: MessageLog,
    pub(crate) timings: FrameTimings,
    pub(crate) timing_history: TimingHistory,
    /// The one thing here that the call side sets.
    pub(crate) profiling: Profiling,
}

/// How a program's most recent finished compile ended.
#[derive(Clone, Default)]
pub(crate) struct CompileOutcome {
    pub(crate) generation: Generation,
    pub(crate) error: Option<Arc<CompileError>>,
    /// The usage, schema and tuning of the program that was resident afterwards.
    pub(crate) usage: Option<Arc<ShaderUsage>>,
    pub(crate) schema: Option<Arc<Schema>>,
    pub(crate) tuning: Option<SharedTuningReport>,
}
