//! Why a launch's resources do not fit a program's slots.

use std::sync::Arc;

use compute_schema::{BindingKind, FilledBy, SampleClass, SampledTexture};

use super::texture::TextureDesc;

/// Why a resource cannot fill its slot. A slot is named by its binding, a resource by its key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum BindError {
    #[error("the shader has no binding `{name}` for a resource; {known}")]
    UnknownBinding { name: String, known: String },
    #[error("the shader's bindings take {expected} ({slots}), and the dispatch gave {given}")]
    WrongCount {
        expected: usize,
        slots: String,
        given: usize,
    },
    #[error("nothing is bound to slot `{slot}`")]
    Unbound { slot: String, filled_by: FilledBy },
    #[error("slot `{slot}` is of kind `{}`, which this kind of call cannot fill", kind.tag())]
    WrongCall { slot: String, kind: BindingKind },
    #[error("the dispatch was given vertices, and no binding of the shader is of kind `vertices`")]
    NoVerticesBinding,
    #[error("slot `{slot}` takes {wanted}, and '{key}' is {given}")]
    WrongKind {
        slot: String,
        wanted: String,
        key: Arc<str>,
        given: String,
    },
    #[error(
        "slot `{slot}` is a storage texture, and '{key}' was not made for storage; make it with storage usage"
    )]
    NotStorage { slot: String, key: Arc<str> },
    #[error(
        "slot `{slot}` samples the class `{wanted}`, and '{key}' is {format}, whose class is `{given}`; declare it with {fix}"
    )]
    SampleClass {
        slot: String,
        wanted: &'static str,
        key: Arc<str>,
        format: &'static str,
        given: &'static str,
        fix: String,
    },
    #[error(
        "slot `{slot}` was given '{key}', a linear sampler, and samples {texture}, which {why}; use a nearest filter, or an `rgba16f` texture"
    )]
    CannotFilter {
        slot: String,
        key: Arc<str>,
        texture: String,
        why: &'static str,
    },
    #[error(
        "slot `{slot}` was given '{key}', which is empty; a GPU cannot bind zero bytes, \
         so skip the dispatch when there is no data"
    )]
    Empty { slot: String, key: Arc<str> },
    #[error(
        "slot `{slot}` needs at least {needed} bytes for one `{element}`, and '{key}' has {bytes}"
    )]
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
    StrideMismatch {
        slot: String,
        key: Arc<str>,
        element: String,
        slot_stride: u32,
        holds: String,
        buffer_stride: u32,
        fix: Box<str>,
    },
    #[error(
        "slot `{slot}` reads {expected}, and '{key}' was made for {holds}; make the buffer again from this shader's struct"
    )]
    StructMismatch {
        slot: String,
        key: Arc<str>,
        expected: String,
        holds: String,
    },
    #[error(
        "slot `{slot}` holds `{element}`, and '{key}' {holds}; make the buffer with that type, or \
         bind a view of it as `{view}`{} to reinterpret its bits",
        if *is_padded { " with a stride of 16" } else { "" }
    )]
    Reinterpreted {
        slot: String,
        key: Arc<str>,
        element: String,
        holds: String,
        /// The name of an element type that would fit.
        view: String,
        /// Whether that type must be a vec3 with padding.
        is_padded: bool,
    },
    #[error(
        "slot `{slot}` counts elements of {slot_stride} bytes, and the live count of '{key}' is of \
         elements of {buffer_stride}; bind `whole()` of it to go without the count"
    )]
    CountStride {
        slot: String,
        key: Arc<str>,
        slot_stride: u32,
        buffer_stride: u32,
    },
    #[error(
        "slot `{slot}` writes, and was given the previous side of '{key}'; only its current side can be written"
    )]
    WritesPreviousSide { slot: String, key: Arc<str> },
    #[error(
        "'{key}' fills both {first} and {second}; a dispatch can write a resource \
         through one slot only, and cannot also read a buffer that it writes"
    )]
    Aliased {
        key: Arc<str>,
        first: String,
        second: String,
    },
    #[error("{first} and {second} are one texture, imported twice; bind one of them in both slots")]
    SharedTexture { first: String, second: String },
    #[error(
        "{first} and {second} are ranges of one buffer; a dispatch can read several of those, or \
         write several that do not overlap, but cannot read one and write another"
    )]
    SharedBuffer { first: String, second: String },
}

impl BindError {
    /// The slot that is at fault, if one is.
    pub(crate) fn slot(&self) -> Option<&str> {
        match self {
            Self::Unbound { slot, .. }
            | Self::WrongCall { slot, .. }
            | Self::WrongKind { slot, .. }
            | Self::NotStorage { slot, .. }
            | Self::SampleClass { slot, .. }
            | Self::CannotFilter { slot, .. }
            | Self::Empty { slot, .. }
            | Self::TooSmall { slot, .. }
            | Self::TooLarge { slot, .. }
            | Self::StrideMismatch { slot, .. }
            | Self::StructMismatch { slot, .. }
            | Self::Reinterpreted { slot, .. }
            | Self::CountStride { slot, .. } => Some(slot),
            _ => None,
        }
    }

    /// The error for a `texture` of another sample class than `wanted`.
    pub(crate) fn sample_class(
        slot: &str,
        wanted: SampledTexture,
        key: &Arc<str>,
        texture: &TextureDesc,
    ) -> Self {
        let class = texture.class().unwrap_or(SampleClass::Float);
        let (given, kind) = (
            class.tag(),
            BindingKind::Texture(SampledTexture { class, ..wanted }),
        );
        Self::SampleClass {
            slot: slot.into(),
            wanted: wanted.class.tag(),
            key: key.clone(),
            format: texture.format_tag(),
            given,
            fix: match kind.tag() {
                "texture_depth" => "`kind: texture_depth`".into(),
                kind => format!("`kind: {kind}, sample: {given}`"),
            },
        }
    }
}
