//! What a caller can ask about the work so far.

use std::sync::Arc;

use compute_observe::{GpuMemory, Inventory};

use super::shared::Client;
use crate::model::{Failure, LaunchError, Message, Messages};
use crate::observe::{
    GpuTiming, Notice, Profiling, Published, ShaderStatus, StatusRecord, TimingRows,
};

impl Client {
    /// The number of frames the render side has recorded.
    pub fn frame(&self) -> u64 {
        self.shared.published().frame
    }

    /// The live resources as of the latest frame.
    pub fn inventory(&self) -> Arc<Inventory> {
        self.shared.published().inventory.clone()
    }

    /// The GPU memory in use as of the latest frame.
    pub fn gpu_memory(&self) -> GpuMemory {
        self.shared.published().memory
    }

    /// Every target, of any shader, whose most recent dispatch failed. Their failures are then
    /// [seen](crate::Failure).
    pub fn failing(&self) -> Vec<StatusRecord> {
        let Published { status, unseen, .. } = &mut *self.shared.published();
        let failing = |status: &ShaderStatus| status.records(|record| !record.ok);
        let records = Vec::from_iter(status.values().flat_map(failing));
        unseen.see_records(&records);
        records
    }

    /// The failures that nobody has [seen](Failure) as of the latest frame, oldest first. Asking
    /// does not see them.
    pub fn unseen_failures(&self) -> Vec<Arc<Failure>> {
        self.shared.published().unseen.list()
    }

    /// In checked mode, each shader that has been dispatched without its checks, and why.
    pub fn unchecked_shaders(&self) -> Vec<(Arc<str>, String)> {
        Vec::from_iter(self.shared.published().unchecked.clone())
    }

    /// What each shader took on the GPU, in the latest frame with dispatches whose timings have
    /// arrived. Dispatches that were called in one frame are reported together, even if compiles
    /// spread them over several. Empty on a device without timestamp queries.
    pub fn gpu_frame(&self) -> Vec<GpuTiming> {
        let mut latest = self.shared.published();
        if latest.profiling == Profiling::Sampled {
            latest.profiling = Profiling::EveryFrame;
        }
        let mut by_name = TimingRows::default();
        for timing in latest.timings.latest() {
            by_name.add(GpuTiming {
                entry: None,
                ..timing
            });
        }
        by_name.into_vec()
    }

    /// Chooses which frames are timed, from the next one on.
    pub fn set_profiling(&self, profiling: Profiling) {
        self.shared.published().profiling = profiling;
    }

    /// The notices posted since the last call. Each has also been logged through `tracing`.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.shared.published().notices.drain(..).collect()
    }

    /// Lets `reword` choose the message of each later failure, for a layer that has its own terms
    /// or knows a remedy. `None` leaves the message to the functions added before, and then to the error.
    pub fn reword_failures(&self, reword: fn(&LaunchError) -> Option<String>) {
        self.shared.feedback.wording.add(reword);
    }

    /// Whether the client runs in [checked mode](crate::Limits::checked).
    pub fn is_checked(&self) -> bool {
        self.shared.feedback.is_checked
    }

    /// The messages that have arrived since the last call. Those of a dispatch arrive no later than
    /// a readback that waited for it. The failed checks among them are then [seen](crate::Failure).
    pub fn take_messages(&self) -> Messages {
        let latest = &mut *self.shared.published();
        let messages = latest.messages.take();
        latest.unseen.see_messages(&messages.list);
        messages
    }

    /// The last 32 prints and the last 32 failures of the shader with this identity, oldest first,
    /// whether or not they were taken.
    pub fn recent_messages(&self, shader: &str) -> Vec<Message> {
        self.shared.published().messages.recent(shader).list
    }
}
