//! Why a call on a scene was refused.

use std::sync::Arc;

use compute_gpu::CallError;

use crate::MeshError;

/// A refused call, which has had no effect.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum SceneError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(transparent)]
    Mesh(#[from] MeshError),
    #[error("a live mesh already has the guid '{0}'")]
    GuidTaken(Arc<str>),
    #[error("no live mesh has the guid '{0}'")]
    UnknownMesh(Arc<str>),
    #[error("the mesh '{0}' was destroyed, or belongs to another scene")]
    MeshGone(Arc<str>),
    #[error("the object was removed")]
    ObjectGone,
    #[error("'{key}' has {bytes} bytes, and {vertices} vertices in that layout take {needed}")]
    #[non_exhaustive]
    VertexBytes {
        key: Arc<str>,
        bytes: u64,
        vertices: usize,
        needed: u64,
    },
    #[error(
        "{what} would take {bytes} bytes, and the device binds at most {limit} (max_storage_buffer_binding_size)"
    )]
    #[non_exhaustive]
    TooLarge {
        what: &'static str,
        bytes: u64,
        limit: u64,
    },
    #[error("a scene holds at most {limit} objects")]
    #[non_exhaustive]
    TooManyObjects { limit: u32 },
    #[error("the transform {0}")]
    Transform(&'static str),
    #[error("the material's `{0}` must hold finite numbers")]
    Material(&'static str),
    #[error("the camera's {0}")]
    Camera(String),
    #[error("{0}")]
    Channel(&'static str),
}
