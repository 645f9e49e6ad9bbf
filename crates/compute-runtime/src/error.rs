//! Why a call on the runtime was refused.

use std::sync::Arc;

use compute_gpu::{CallError, ElementError};
use compute_wgsl::{Diagnostic, Diagnostics};

use crate::assets::{ResolveError, StoreError, TextError};
use crate::models::ModelError;

/// A refused call. It has had no effect.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum RuntimeError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Scene(#[from] compute_scene::SceneError),
    #[error(transparent)]
    Resolve(#[from] ResolveError),
    #[error("unknown buffer type `{name}`; {hint}")]
    #[non_exhaustive]
    UnknownType { name: String, hint: String },
    #[error("the struct `{name}` cannot be laid out, because '{shader}' has errors:\n{errors}")]
    #[non_exhaustive]
    BrokenShader {
        name: String,
        shader: Arc<str>,
        errors: Diagnostics,
    },
    #[error("'{shader}' has errors:\n{errors}")]
    #[non_exhaustive]
    BrokenKernel {
        shader: Arc<str>,
        errors: Diagnostics,
    },
    #[error("a blank name stands for no shader")]
    BlankOwner,
    #[error(transparent)]
    Store(Arc<StoreError>),
    #[error("{0}")]
    Source(Diagnostic),
    #[error("{path}: {reason}")]
    #[non_exhaustive]
    Image { path: Arc<str>, reason: String },
    #[error("{path}: {error}")]
    #[non_exhaustive]
    NotText { path: String, error: TextError },
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("'{0}' is built in, and cannot be written")]
    Builtin(Arc<str>),
    #[error("'{0}' has no source any more: its files have gone, or it was destroyed")]
    Gone(Arc<str>),
    #[error("there is no document at {0:?}; try /zero/runtime/compute")]
    NoDocument(String),
    #[error("{path:?} is no path: that takes 1 to {limit} bytes, with no control characters")]
    #[non_exhaustive]
    BadPath { path: String, limit: usize },
    #[error("a shader's name is 1 to {limit} bytes, not blank, with no control characters")]
    #[non_exhaustive]
    BadShaderName { limit: usize },
    #[error(
        "`{0}` already names a shader asset; register under another name, or set that asset's source"
    )]
    NameTaken(Arc<str>),
    #[error(
        "shaders have been registered under {limit} names, which is the limit (`max_registered_shaders`)"
    )]
    #[non_exhaustive]
    TooManyShaders { limit: usize },
}

impl From<ElementError> for RuntimeError {
    fn from(error: ElementError) -> Self {
        Self::Call(error.into())
    }
}

impl From<StoreError> for RuntimeError {
    fn from(error: StoreError) -> Self {
        Self::Store(Arc::new(error))
    }
}
