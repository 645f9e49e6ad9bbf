//! Why a call on the runtime was refused.

use std::sync::Arc;

use compute_gpu::{CallError, ElementError};
use compute_wgsl::Diagnostics;

use crate::assets::ResolveError;

/// A refused call. It has had no effect.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum RuntimeError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Resolve(#[from] ResolveError),
    #[error("unknown buffer type `{name}`; {hint}")]
    UnknownType { name: String, hint: String },
    #[error("the struct `{name}` cannot be laid out, because '{shader}' has errors:\n{errors}")]
    BrokenShader {
        name: String,
        shader: Arc<str>,
        errors: Diagnostics,
    },
    #[error("a blank name stands for no shader")]
    BlankOwner,
}

impl From<ElementError> for RuntimeError {
    fn from(error: ElementError) -> Self {
        Self::Call(error.into())
    }
}
