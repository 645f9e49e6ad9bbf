//! What can be wrong with a launch's arguments.

use compute_gpu::ElementError;
use compute_wgsl::OverrideError;

/// Why a launch's arguments do not fit its shader.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum ArgumentError {
    #[error(
        "the shader has no binding, param, `specialize` parameter or override `{name}`; {known}"
    )]
    #[non_exhaustive]
    Unknown { name: String, known: String },
    #[error("`{name}` takes {takes}, and was given {given}")]
    #[non_exhaustive]
    Misfit {
        name: String,
        takes: String,
        given: String,
    },
    #[error("the uniform `{name}` cannot hold its numbers: {source}")]
    #[non_exhaustive]
    Uniform { name: String, source: ElementError },
    #[error("`{name}` is a `{ty}`, which has no field `{field}`; {known}")]
    #[non_exhaustive]
    UnknownField {
        name: String,
        ty: String,
        field: String,
        known: String,
    },
    #[error(transparent)]
    Override(OverrideError),
    #[error("`{name}` is missing, and {why}")]
    #[non_exhaustive]
    Missing { name: String, why: String },
    #[error("nothing supplies the channel `{channel}`; {remedy}")]
    Unsupplied {
        channel: String,
        remedy: &'static str,
    },
    /// The scene refuses what an argument is or names.
    #[error("{0}")]
    Scene(String),
    #[error("give `over` or `workgroups`, not both")]
    TwoExtents,
    #[error("give `over`, since no array, texture or mesh says how many ids to run")]
    NoExtent,
    #[error("give `over`, since the sizes disagree: {sizes}")]
    #[non_exhaustive]
    Extents { sizes: String },
    #[error(
        "the output `{name}` is sized by `n`, which indirect workgroups do not tell; give a buffer for it"
    )]
    #[non_exhaustive]
    IndirectSize { name: String },
    #[error(
        "`{entry}` uses a barrier, workgroup memory or a subgroup operation, so whole workgroups of \
         {workgroup} run, and they {passes}; put each store under a test such as \
         `if id.x < zero_n() {{ … }}`, and do not return before a barrier"
    )]
    #[non_exhaustive]
    Unguarded {
        entry: String,
        workgroup: String,
        passes: String,
    },
}
