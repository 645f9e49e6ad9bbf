//! Why a program did not compile, and why a dispatch did not run.

use std::sync::Arc;

use compute_wgsl::Diagnostics;

use crate::spec::{Form, Spec};

/// Why a compile produced no program.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompileError {
    /// The author's files are at fault.
    #[error("{0}")]
    Source(Diagnostics),
    /// The shader is valid, and the device would not build it.
    #[error("the device refused the program: {0}")]
    Device(Arc<str>),
    /// There is no device. The shader is compiled again when one is attached.
    #[error("{0}")]
    DeviceLost(Arc<str>),
}

/// Why one dispatch did not run, or failed a check. A slot is named by its binding, a resource by
/// its key.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum DispatchFailure {
    #[error("the shader has no program, because its compile failed: {0}")]
    CompileFailed(Arc<CompileError>),
    #[error("the shader has no program, because none was compiled or it was released")]
    NeverCompiled,
    #[error(
        "the shader's bindings changed between the call and the compile it waited for: \
         they were ({before}) and are now ({after})"
    )]
    #[non_exhaustive]
    BindingsChanged { before: String, after: String },
    #[error("slot `{slot}` takes {wanted}, and '{key}' is {given}")]
    #[non_exhaustive]
    WrongKind {
        slot: String,
        wanted: String,
        key: Arc<str>,
        given: String,
    },
    #[error("{place} was given '{key}' as a {claimed}, and it is {actual}")]
    #[non_exhaustive]
    NotAsClaimed {
        place: String,
        key: Arc<str>,
        claimed: &'static str,
        actual: String,
    },
    #[error(
        "{place} writes, and was given the previous side of '{key}'; only its current side can be written"
    )]
    #[non_exhaustive]
    WritesPreviousSide { place: String, key: Arc<str> },
    #[error("slot `{slot}` is a storage texture, and '{key}' was made without `storage = true`")]
    #[non_exhaustive]
    NotStorage { slot: String, key: Arc<str> },
    #[error(
        "slot `{slot}` samples the class `{wanted}`, and '{key}' is {format}, whose class is `{given}`; declare it with {fix}"
    )]
    #[non_exhaustive]
    SampleClass {
        slot: String,
        wanted: &'static str,
        key: Arc<str>,
        format: &'static str,
        given: &'static str,
        fix: String,
    },
    #[error(
        "slot `{slot}` was given '{key}', a linear sampler, and samples {texture}, which {why}; use `filter = \"nearest\"`"
    )]
    #[non_exhaustive]
    CannotFilter {
        slot: String,
        key: Arc<str>,
        texture: String,
        why: &'static str,
    },
    #[error(
        "{place} names '{key}', and no live resource has that key or name; a texture asset has none until its `handle()` is called"
    )]
    #[non_exhaustive]
    NotResident { place: String, key: Arc<str> },
    #[error("its input '{key}' comes from a run that failed: {cause}")]
    #[non_exhaustive]
    SpoiledInput {
        key: Arc<str>,
        cause: Arc<DispatchFailure>,
    },
    #[error("{place} names '{key}', and nothing feeds that channel; {fix}")]
    #[non_exhaustive]
    NoChannel {
        place: String,
        key: Arc<str>,
        fix: &'static str,
    },
    #[error(
        "slot `{slot}` traces the scene, and ray tracing is off; call renderer.setRaytrace(true)"
    )]
    #[non_exhaustive]
    RaysOff { slot: String },
    #[error("the dispatch was given a mesh, and no binding of the shader is of kind `vertices`")]
    NoVerticesBinding,
    #[error("the shader has no binding `{name}` for a resource; {known}")]
    #[non_exhaustive]
    UnknownBinding { name: String, known: String },
    #[error("nothing is bound to slot `{slot}`")]
    #[non_exhaustive]
    Unbound { slot: String },
    #[error("{0}")]
    Scene(Arc<str>),
    #[error("{0}")]
    Refused(Arc<str>),
    #[error("the shader's bindings take {expected} ({slots}), and the dispatch gave {given}")]
    #[non_exhaustive]
    WrongCount {
        expected: usize,
        slots: String,
        given: usize,
    },
    #[error("slot `{slot}` is of kind `{kind}`, which only {filled_by} can fill")]
    #[non_exhaustive]
    WrongCall {
        slot: String,
        kind: &'static str,
        filled_by: &'static str,
    },
    #[error("{place} names '{key}', which was destroyed")]
    #[non_exhaustive]
    Destroyed { place: String, key: Arc<str> },
    #[error("{place} names '{key}', which was lost with the device; make it again")]
    #[non_exhaustive]
    Lost { place: String, key: Arc<str> },
    #[error("{0}")]
    DeviceLost(Arc<str>),
    #[error("{place} names '{key}', and no live resource has that key or name")]
    #[non_exhaustive]
    Unknown { place: String, key: Arc<str> },
    #[error("{place} names '{key}', for which the device has no memory: {reason}")]
    #[non_exhaustive]
    Unallocated {
        place: String,
        key: Arc<str>,
        reason: Arc<str>,
    },
    #[error(
        "slot `{slot}` was given '{key}', which is empty; a GPU cannot bind zero bytes, \
         so skip the dispatch when there is no data"
    )]
    #[non_exhaustive]
    Empty { slot: String, key: Arc<str> },
    #[error(
        "slot `{slot}` needs at least {needed} bytes for one `{element}`, and '{key}' has {bytes}"
    )]
    #[non_exhaustive]
    TooSmall {
        slot: String,
        key: Arc<str>,
        element: String,
        needed: u64,
        bytes: u64,
    },
    #[error(
        "slot `{slot}` was given '{key}' of {bytes} bytes, and the device binds at most {limit} \
         (max_storage_buffer_binding_size)"
    )]
    #[non_exhaustive]
    TooLarge {
        slot: String,
        key: Arc<str>,
        bytes: u64,
        limit: u64,
    },
    #[error(
        "slot `{slot}` reads `{element}` elements {slot_stride} bytes apart, and '{key}' holds \
         `{holds}` elements {buffer_stride} bytes apart; {fix}"
    )]
    #[non_exhaustive]
    StrideMismatch {
        slot: String,
        key: Arc<str>,
        element: String,
        slot_stride: u32,
        holds: String,
        buffer_stride: u32,
        fix: String,
    },
    #[error(
        "slot `{slot}` holds `{element}`, and '{key}' {holds}; make the buffer with that type, or \
         bind `buffer:as({cast})` to reinterpret its bits"
    )]
    #[non_exhaustive]
    Reinterpreted {
        slot: String,
        key: Arc<str>,
        element: String,
        holds: String,
        cast: String,
    },
    #[error(
        "slot `{slot}` counts elements of {slot_stride} bytes, and the live count of '{key}' is of \
         elements of {buffer_stride}; bind `buffer:whole()` to go without the count"
    )]
    #[non_exhaustive]
    CountStride {
        slot: String,
        key: Arc<str>,
        slot_stride: u32,
        buffer_stride: u32,
    },
    #[error(
        "it appended {wanted} elements to `{slot}`, which holds {capacity}; raise the capacity, or \
         set `overflow` to `drop` if dropping the rest is meant"
    )]
    #[non_exhaustive]
    Overflow {
        slot: Arc<str>,
        wanted: u32,
        capacity: u64,
    },
    #[error(
        "slot `{slot}` reads {expected}, and '{key}' was made for {holds}; make the buffer again from this shader's struct"
    )]
    #[non_exhaustive]
    StructMismatch {
        slot: String,
        key: Arc<str>,
        expected: String,
        holds: String,
    },
    #[error(
        "'{key}' fills both {first} and {second}; a dispatch can write a resource \
         through one slot only, and cannot also read a buffer that it writes"
    )]
    #[non_exhaustive]
    Aliased {
        key: Arc<str>,
        first: String,
        second: String,
    },
    #[error("{first} and {second} are one texture, imported twice; bind one of them in both slots")]
    #[non_exhaustive]
    SharedTexture { first: String, second: String },
    #[error(
        "{first} and {second} are ranges of one buffer; a dispatch can read several of those, or \
         write several that do not overlap, but cannot read one and write another"
    )]
    #[non_exhaustive]
    SharedBuffer { first: String, second: String },
    #[error(
        "workgroups {counts:?} has a zero, so nothing would run; \
         pass a count computed from data through math.max(1, ...)"
    )]
    #[non_exhaustive]
    ZeroWorkgroups { counts: [u32; 3] },
    #[error(
        "workgroups {counts:?} is past the device's limit of {limit} in one dimension \
         (max_compute_workgroups_per_dimension); use a larger workgroup or a second dimension"
    )]
    #[non_exhaustive]
    TooManyWorkgroups { counts: [u32; 3], limit: u32 },
    #[error(
        "n is {n}, and the ids of its last workgroup of {width} would not fit in 32 bits; \
         n can be at most {most}, unless the workgroup's size is a power of two"
    )]
    #[non_exhaustive]
    IdsOverflow { n: u32, width: u32, most: u64 },
    #[error("the workgroup counts come from '{key}', which was made without \"indirect\" usage")]
    #[non_exhaustive]
    NotIndirect { key: Arc<str> },
    #[error("the shader has no param `{name}`; {declared}")]
    #[non_exhaustive]
    UnknownParam { name: String, declared: String },
    #[error("param `{name}` {}", crate::client::param_misfit(*value))]
    #[non_exhaustive]
    ParamNotInt { name: String, value: f64 },
    #[error("{0}")]
    Check(Box<crate::Message>),
    #[error("the device refused the work: {0}")]
    Device(Arc<str>),
}

impl DispatchFailure {
    /// The slot that is at fault, if the failure has one.
    pub(crate) fn slot(&self) -> Option<&str> {
        match self {
            Self::WrongKind { slot, .. }
            | Self::NotStorage { slot, .. }
            | Self::SampleClass { slot, .. }
            | Self::CannotFilter { slot, .. }
            | Self::RaysOff { slot }
            | Self::Unbound { slot }
            | Self::WrongCall { slot, .. }
            | Self::Empty { slot, .. }
            | Self::TooSmall { slot, .. }
            | Self::TooLarge { slot, .. }
            | Self::StrideMismatch { slot, .. }
            | Self::CountStride { slot, .. }
            | Self::StructMismatch { slot, .. }
            | Self::Reinterpreted { slot, .. } => Some(slot),
            Self::Overflow { slot, .. } => Some(slot),
            _ => None,
        }
    }

    /// `texture` is of another class than `wanted`.
    pub(crate) fn sample_class(slot: &str, wanted: &'static str, texture: &Spec) -> Self {
        let (format, given) = match &texture.form {
            Form::Imported(imported) => (imported.format_tag(), imported.class()),
            Form::Texture(shape) => (shape.format.tag(), "float"),
            _ => unreachable!("only a texture has a class"),
        };
        Self::SampleClass {
            slot: slot.into(),
            wanted,
            key: texture.key.clone(),
            format,
            given,
            fix: match given {
                "depth" => "`kind: texture_depth`".into(),
                _ => format!("`kind: texture2d, sample: {given}`"),
            },
        }
    }
}

/// wgpu's message with its causes, on one line.
pub(crate) fn describe_device_error(error: &wgpu::Error) -> Arc<str> {
    error
        .to_string()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .into()
}
