//! The call side. A call checks its own arguments, appends a command and returns.

mod adapter;
mod attached;
mod bind;
mod buffer;
mod buffer_desc;
mod capture;
mod claim;
mod count;
mod dispatch;
mod error;
mod handle;
mod host;
mod host_texture;
mod memory;
mod names;
mod params;
mod probe;
mod program;
mod read_data;
mod readback;
mod recorder;
mod resource;
mod sampler;
mod texture;
mod unaligned;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use compute_observe::{GpuMemory, Inventory, ResourceKind};
use parking_lot::{Mutex, RwLock};

pub use adapter::AdapterSummary;
pub use bind::{Bind, Role};
pub use buffer::{Buffer, CopyRange};
pub use buffer_desc::BufferDesc;
pub use claim::Claim;
pub use dispatch::{Dispatch, Workgroups};
pub use error::CallError;
pub use host::Imported;
pub(crate) use params::{declared_params, param_bits, param_misfit, param_number};
pub use probe::Probe;
pub use program::{Program, ProgramState};
pub(crate) use read_data::Contents;
pub use read_data::ReadData;
pub(crate) use readback::ReadbackSender;
pub use readback::{Readback, ReadbackError, ReadbackState};
pub use resource::WriteWatcher;
pub use sampler::{Filter, Sampler, SamplerDesc, Wrap};
pub use texture::{Texture, TextureDesc};
pub(crate) use unaligned::HELPER_PREFIX;

use crate::command::Link;
use crate::published::{Board, Published};
use crate::staging::Pool;
use crate::{Failure, GpuTiming, Limits, Notice, Profiling, StatusRecord};
use attached::Attached;
use handle::Handle;
use recorder::{Recorder, Unreachable};

/// Takes calls from any thread. Clones share one queue, and calls take effect in call order.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

/// What [`Client::memory_pressure`] gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryPressure {
    /// The bytes of the live resources, with an allowance for each one's upkeep.
    pub bytes: u64,
    /// How many resources have been refused for the memory budget or the limit on their number.
    pub refusals: u64,
}

pub(crate) struct Shared {
    recorder: Mutex<Recorder>,
    board: Arc<Board>,
    /// Never held while another lock is taken.
    attached: RwLock<Attached>,
    /// The recorder's own list. Never held while another lock is taken.
    unreachable: Unreachable,
}

impl Client {
    pub(crate) fn new(
        link: Link,
        board: Arc<Board>,
        uploads: Weak<Pool>,
        device: &wgpu::Device,
        limits: Limits,
    ) -> Self {
        let recorder = Recorder::new(link, board.clone(), uploads, limits);
        Self {
            shared: Arc::new(Shared {
                unreachable: recorder.unreachable.clone(),
                recorder: Mutex::new(recorder),
                board,
                attached: RwLock::new(Attached::new(device)),
            }),
        }
    }

    pub(crate) fn board(&self) -> &Board {
        &self.shared.board
    }

    /// A program with nothing compiled yet. Status and notices name it by `identity`, and the keys
    /// of its resources begin with `owner`.
    pub fn create_program(&self, identity: &str, owner: &str) -> Program {
        Program::new(self, identity, owner, None)
    }

    /// A buffer of zeros that no shader owns. Its key is `name`, or `name#2`, `name#3` and so on
    /// while an earlier buffer holds that key.
    pub fn create_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, None, name, desc)
    }

    /// A buffer of zeros under the key `<owner>::<name>#<serial>`, for an owner that is no shader.
    #[doc(hidden)]
    pub fn create_owned_buffer(
        &self,
        owner: &str,
        name: &str,
        desc: BufferDesc,
    ) -> Result<Buffer, CallError> {
        Buffer::create(&self.shared, Some(owner), name, desc.unnamed())
    }

    /// Drops the serials of an owner that holds nothing and will make nothing more.
    #[doc(hidden)]
    pub fn forget_owner(&self, owner: &str) {
        self.shared.recorder.lock().names.forget_owner(owner);
    }

    /// Like [`create_buffer`](Self::create_buffer), but destroys the buffer whose key is `name` first.
    #[doc(hidden)]
    pub fn replace_buffer(&self, name: &str, desc: BufferDesc) -> Result<Buffer, CallError> {
        // A call that is going to be refused must not cost the old buffer.
        let bytes = desc.checked_bytes(&self.device_limits())?;
        names::check_name(None, name)?;
        let freed = self.buffer(name).map_or(0, |old| old.bytes());
        self.check_replacement(name, bytes, freed)?;
        self.buffer(name).inspect(Buffer::destroy);
        self.create_buffer(name, desc)
    }

    /// Refuses as making a resource of `bytes` would, once one of `freed` has been destroyed for it.
    #[doc(hidden)]
    pub fn check_replacement(&self, name: &str, bytes: u64, freed: u64) -> Result<(), CallError> {
        let mut recorder = self.shared.recorder.lock();
        recorder.make_room(1)?;
        recorder.make_room_for_resource(name, bytes, freed)
    }

    /// The live buffer with exactly this key.
    pub fn buffer(&self, key: &str) -> Option<Buffer> {
        let recorder = self.shared.recorder.lock();
        (recorder.names.by_key(key))
            .filter(|resource| resource.spec.kind == ResourceKind::Buffer)
            .map(|resource| Buffer(Handle::new(resource)))
    }

    /// A texture of zeros that no shader owns, keyed as [`create_buffer`](Self::create_buffer) keys a buffer.
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        Texture::create(&self.shared, None, name, desc)
    }

    /// Ends the call side's frame: hands its calls to the render side. The history pairs that
    /// they write swap after them. Call it once a frame, after the scripts.
    pub fn flush(&self) {
        let unsent = self.shared.recorder.lock().flush();
        drop(unsent);
    }

    /// The calls that the render side has not carried out yet, held ones included.
    pub fn queued_calls(&self) -> u64 {
        self.shared.recorder.lock().queued_calls()
    }

    /// Whether, as of the latest frame, this [job](Dispatch::for_job) had a dispatch held behind a compile.
    #[doc(hidden)]
    pub fn is_job_waiting(&self, id: u32) -> bool {
        self.shared.board.latest.lock().waiting_jobs.contains(&id)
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

    /// Every target, of any shader, whose most recent dispatch failed. Their failures are then
    /// [seen](crate::Failure).
    pub fn failing(&self) -> Vec<StatusRecord> {
        let Published { status, unseen, .. } = &mut *self.shared.board.latest.lock();
        let records = status
            .values()
            .flat_map(|it| it.records(|record| !record.ok));
        let records = Vec::from_iter(records);
        unseen.see_records(&records);
        records
    }

    /// The failures that nobody has [seen](Failure) as of the latest frame, oldest first. Asking
    /// does not see them.
    pub fn unseen_failures(&self) -> Vec<Arc<Failure>> {
        self.shared.board.latest.lock().unseen.list()
    }

    /// In checked mode, each shader that has been dispatched without its checks, and why.
    pub fn unchecked_shaders(&self) -> Vec<(Arc<str>, String)> {
        Vec::from_iter(self.shared.board.latest.lock().unchecked.clone())
    }

    /// How full the device is, for a host whose garbage collector holds handles. It takes no lock.
    pub fn memory_pressure(&self) -> MemoryPressure {
        let board = &self.shared.board;
        MemoryPressure {
            bytes: board.resource_weight.load(Ordering::Relaxed),
            refusals: board.refused_resources.load(Ordering::Relaxed),
        }
    }

    /// What each shader took on the GPU, in the latest frame with dispatches whose timings have
    /// arrived. Dispatches that were called in one frame are reported together, even if compiles
    /// spread them over several. Empty on a device without timestamp queries.
    pub fn gpu_frame(&self) -> Vec<GpuTiming> {
        let mut latest = self.shared.board.latest.lock();
        if latest.profiling == Profiling::Sampled {
            latest.profiling = Profiling::EveryFrame;
        }
        latest.timings.latest()
    }

    /// Chooses which frames are timed, from the next one on.
    pub fn set_profiling(&self, profiling: Profiling) {
        self.shared.board.latest.lock().profiling = profiling;
    }

    /// The notices posted since the last call. Each has also been logged through `tracing`.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.shared.board.latest.lock().notices.drain(..).collect()
    }
}
