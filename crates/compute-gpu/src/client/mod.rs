//! The call side. A call checks its own arguments, appends a command and returns.

mod buffer;
mod dispatch;
mod error;
mod names;
mod params;
mod partial_word;
mod program;
mod readback;
mod recorder;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_observe::{GpuMemory, Inventory};
use parking_lot::Mutex;

pub use buffer::{Buffer, BufferDesc, CopyRange};
pub use dispatch::{Bind, Dispatch, Workgroups};
pub use error::CallError;
pub(crate) use params::{declared_params, param_bits, param_number};
pub use program::{Program, ProgramState};
pub(crate) use readback::ReadbackSender;
pub use readback::{ReadData, Readback, ReadbackError, ReadbackState};

use crate::command::Link;
use crate::published::Board;
use crate::{Limits, Notice, StatusRecord};
use recorder::Recorder;

/// Takes calls from any thread. Clones share one queue, and calls take effect in call order.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
}

struct Shared {
    recorder: Mutex<Recorder>,
    board: Arc<Board>,
    device_limits: wgpu::Limits,
}

impl Client {
    pub(crate) fn new(
        link: Link,
        board: Arc<Board>,
        device_limits: wgpu::Limits,
        limits: Limits,
    ) -> Self {
        let recorder = Mutex::new(Recorder::new(link, board.clone(), limits));
        Self {
            shared: Arc::new(Shared {
                recorder,
                board,
                device_limits,
            }),
        }
    }

    /// A program with nothing compiled yet. Status and notices name it by `identity`, and the keys
    /// of its resources begin with `owner`.
    pub fn create_program(&self, identity: &str, owner: &str) -> Program {
        Program::new(self, identity, owner)
    }

    /// A buffer of zeros that no shader owns. Its key is `name`, or `name#2`, `name#3` and so on
    /// while an earlier buffer holds that key.
    pub fn create_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, None, name, desc)
    }

    /// The live buffer with exactly this key.
    pub fn buffer(&self, key: &str) -> Option<Buffer> {
        self.shared.recorder.lock().names.by_key(key).cloned()
    }

    /// Hands the calls made so far to the render side. Call it once a frame, after the scripts.
    pub fn flush(&self) {
        self.shared.recorder.lock().flush();
    }

    /// The calls that the render side has not carried out yet, held ones included.
    pub fn queued_calls(&self) -> u64 {
        self.shared.recorder.lock().queued_calls()
    }

    /// The bytes of the readbacks that are neither drained nor dropped.
    pub fn undrained_bytes(&self) -> u64 {
        self.shared
            .recorder
            .lock()
            .undrained_bytes
            .load(Ordering::Relaxed)
    }

    /// The number of frames the render side has recorded.
    pub fn frame(&self) -> u64 {
        self.shared.board.latest.lock().frame
    }

    /// The resources held as of the latest frame.
    pub fn inventory(&self) -> Arc<Inventory> {
        self.shared.board.latest.lock().inventory.clone()
    }

    /// The GPU memory held as of the latest frame.
    pub fn gpu_memory(&self) -> GpuMemory {
        self.shared.board.latest.lock().memory
    }

    /// Every target, of any shader, whose most recent dispatch failed.
    pub fn failing(&self) -> Vec<StatusRecord> {
        let latest = self.shared.board.latest.lock();
        latest
            .status
            .values()
            .flat_map(|board| board.records(|record| !record.ok))
            .collect()
    }

    /// The notices posted since the last call. Each has also been logged through `tracing`.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.shared.board.latest.lock().notices.drain(..).collect()
    }
}
