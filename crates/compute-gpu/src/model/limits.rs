//! The bounds on what content can make a runtime hold.

use std::path::PathBuf;

use compute_wgsl::Tuning;

/// Bounds on queued work and on bookkeeping. Device limits come from the device.
///
/// While any of `programs`, `jobs`, `reports` and `kept_bytes` is reached, every further compile,
/// job, pass and memory report is refused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Calls that are queued, or blocked behind a compile. A further call is refused.
    pub queued_calls: u64,
    /// Bytes of queued writes, reads and unusually long dispatches, and of buffers made and destroyed
    /// within a frame, which all exist at once. One call alone may exceed the limit.
    pub queued_bytes: u64,
    /// Bytes of readbacks that are neither drained nor dropped. One read alone may exceed the
    /// limit.
    pub undrained_bytes: u64,
    /// Bytes of the inventory's buffers and textures, a host's own included. Making one past the
    /// budget is refused. Params uniforms, pools and staging do not count.
    pub memory_budget: Option<u64>,
    /// Programs that are compiled, and compiles that are queued. A
    /// [library's](crate::Client::create_library_program) compile counts, but is never refused.
    pub programs: u64,
    /// Jobs and passes that are registered.
    pub jobs: u64,
    /// Memory reports that are under way.
    pub reports: u64,
    /// Bytes that programs, jobs and reports keep: the text of shaders, the arguments of jobs and
    /// the rows of reports. The call that reaches the limit may exceed it.
    pub kept_bytes: u64,
    /// Buffers, textures and samplers alive at once.
    pub live_resources: usize,
    /// Names with nothing alive whose last serials are remembered. Past the limit they are
    /// forgotten, and their owners' new names count on from the highest of those serials.
    pub unused_names: usize,
    /// Variants of one version of a shader.
    pub variants: usize,
    /// Status records kept for one shader, and unseen failures listed for one.
    pub status_records: usize,
    /// Frames from its last dispatch until a target whose resources are gone is retired.
    pub retire_after_frames: u64,
    /// Notices kept until the host takes them, and distinct reasons remembered for one shader.
    pub notices: usize,
    /// Bytes of idle staging memory kept for reuse, in each direction.
    pub staging_pool_bytes: u64,
    /// When kernels run as tuned programs. In a browser they never do.
    pub kernel_tuning: KernelTuning,
    /// The folder that remembers which tuned programs were fastest. By default it is `compute/tuning`
    /// in the user's cache folder. With `None`, every run times them anew.
    pub tuning_cache: Option<PathBuf>,
    /// Checked mode: `zero_assert`, `zero_print`, indices out of range, races and NaNs become
    /// [messages](crate::Client::take_messages). It is slower, and turns kernel tuning off.
    pub checked: bool,
    /// Whether checked mode also checks the shaders of libraries, such as the algorithms.
    pub checks_libraries: bool,
    /// Whether a [`Failure`](crate::Failure) counts as seen once it is logged, as suits a live
    /// session in which the author watches the log.
    pub logged_failures_are_seen: bool,
    /// Messages kept until the host takes them. The oldest go first, prints before failures.
    pub messages: usize,
    /// Prints kept from one dispatch.
    pub prints_per_dispatch: u32,
    /// Failed assertions and indices kept from one dispatch, from 1 to 65,536.
    pub failures_per_dispatch: u32,
    /// Treats any device's frames as Metal's must be treated, so that a host can try its frame loop
    /// without a Mac. A frame of many compute passes leaves a
    /// [backlog](crate::Renderer::has_backlog), and GPU times take one more submit to arrive.
    pub metal_workarounds: bool,
    /// Compares each index into a storage buffer with its length even where the device need not,
    /// which is for tests.
    #[doc(hidden)]
    pub always_guard_storage: bool,
}

/// When a kernel runs as a tuned program, which gives the same results and may be faster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KernelTuning {
    /// Never.
    Off,
    /// Loops are tuned, and a large launch takes the program that is timed to be fastest. A CPU
    /// adapter is left untuned.
    #[default]
    Automatic,
    /// As `Automatic`, at any size and on any adapter.
    Timed,
    /// Every launch takes the likeliest tuned program, and waits for it to be built. It is for tests.
    Always,
    /// As `Always`, with these passes as far as each shader allows them.
    Fixed(Tuning),
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            queued_calls: 1 << 20,
            queued_bytes: 2 << 30,
            undrained_bytes: 2 << 30,
            memory_budget: None,
            programs: 1 << 15,
            jobs: 1 << 18,
            reports: 1 << 12,
            kept_bytes: 1 << 30,
            live_resources: 1 << 20,
            unused_names: 16_384,
            variants: 1024,
            status_records: 1024,
            retire_after_frames: 120,
            notices: 256,
            staging_pool_bytes: 256 << 20,
            kernel_tuning: KernelTuning::default(),
            tuning_cache: dirs::cache_dir().map(|it| it.join("compute").join("tuning")),
            checked: false,
            checks_libraries: false,
            logged_failures_are_seen: false,
            messages: 4096,
            prints_per_dispatch: 256,
            failures_per_dispatch: 8,
            metal_workarounds: false,
            always_guard_storage: false,
        }
    }
}

/// A limit that can refuse a call with a [`LimitError`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Quota {
    Programs,
    Jobs,
    Reports,
    KeptBytes,
    LiveResources,
    QueuedCalls,
    QueuedBytes,
}

impl Limits {
    /// The error for a call that finds `quota` used up.
    pub(crate) fn reached(&self, quota: Quota) -> LimitError {
        const QUEUED: &str = "bytes of writes, reads and short-lived buffers are already queued";
        const KEPT: &str = "bytes are kept for programs, jobs and reports";
        const LIVE: &str = "buffers, textures and samplers are alive";
        let (name, limit, unit) = match quota {
            Quota::Programs => ("programs", self.programs, "programs are compiled or queued"),
            Quota::Jobs => ("jobs", self.jobs, "jobs and passes are registered"),
            Quota::Reports => ("reports", self.reports, "memory reports are under way"),
            Quota::KeptBytes => ("kept_bytes", self.kept_bytes, KEPT),
            Quota::LiveResources => ("live_resources", self.live_resources as u64, LIVE),
            Quota::QueuedCalls => (
                "queued_calls",
                self.queued_calls,
                "calls are already queued",
            ),
            Quota::QueuedBytes => ("queued_bytes", self.queued_bytes, QUEUED),
        };
        let remedy = match quota {
            Quota::LiveResources => "destroy some",
            Quota::QueuedCalls | Quota::QueuedBytes => "wait for a frame before queueing more",
            _ => "end some, or wait for a frame",
        };
        LimitError {
            name,
            limit,
            unit,
            remedy,
        }
    }
}

/// A call that would pass one of the [`Limits`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{limit} {unit}, which is the limit (`{name}`); {remedy}")]
#[non_exhaustive]
pub struct LimitError {
    /// The field of [`Limits`].
    pub name: &'static str,
    /// The field's value.
    pub limit: u64,
    pub(crate) unit: &'static str,
    pub(crate) remedy: &'static str,
}
