//! What a dispatch puts in one binding.

use std::fmt;
use std::sync::Arc;

use compute_observe::ResourceKind;
use smol_str::SmolStr;

use super::handle::Handle;

/// What fills one binding. Made from a reference to a handle, or from a key or a name.
#[derive(Clone)]
pub struct Bind {
    pub(super) source: Source,
    pub(super) role: Option<Role>,
}

#[derive(Clone)]
pub(super) enum Source {
    Handle(Arc<Handle>),
    /// The resource with this key, or else the one the shader last made under this name.
    Named(SmolStr),
}

/// What a caller says that a resource is. The dispatch fails if it is something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A buffer.
    Buffer,
    /// A 3D texture.
    Texture3d,
    /// A 2D texture that shaders only read.
    Texture2d,
    /// A 2D storage texture.
    Storage2d,
    /// The side of a history pair that this frame writes. A pair with no role is bound as this.
    HistoryCurrent,
    /// The side of a history pair that the last frame wrote.
    HistoryPrevious,
    /// A sampler.
    Sampler,
}

impl Role {
    pub(super) fn kind(self) -> ResourceKind {
        match self {
            Self::Buffer => ResourceKind::Buffer,
            Self::Texture3d => ResourceKind::Texture3d,
            Self::Texture2d => ResourceKind::Texture2d,
            Self::Storage2d => ResourceKind::Storage2d,
            Self::HistoryCurrent | Self::HistoryPrevious => ResourceKind::History,
            Self::Sampler => ResourceKind::Sampler,
        }
    }
}

impl Bind {
    /// The key of the scene's depth. A dispatch over it fails while nothing renders a scene.
    pub const SCENE_DEPTH: &str = "@scene.depth";
    /// The key of the scene's material indices.
    pub const SCENE_MATERIAL: &str = "@scene.material";
    /// The key of the scene's environment.
    pub const SCENE_ENVIRONMENT: &str = "@scene.environment";
    /// The key of the scene's camera.
    pub const SCENE_CAMERA: &str = "@scene.camera";

    /// Its key, if it names one of the frame's channels.
    #[inline]
    pub(super) fn channel(&self) -> Option<&str> {
        match &self.source {
            Source::Named(key) if key.starts_with("@scene.") => Some(key),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn handle(handle: Arc<Handle>) -> Self {
        Self {
            source: Source::Handle(handle),
            role: None,
        }
    }

    /// The same resource, in this role.
    #[inline]
    pub fn role(self, role: Role) -> Self {
        Self {
            role: Some(role),
            ..self
        }
    }
}

impl From<&str> for Bind {
    fn from(name: &str) -> Self {
        Self {
            source: Source::Named(name.into()),
            role: None,
        }
    }
}

impl fmt::Debug for Bind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name: &str = match &self.source {
            Source::Handle(handle) => &handle.spec.key,
            Source::Named(name) => name,
        };
        f.debug_tuple("Bind")
            .field(&name)
            .field(&self.role)
            .finish()
    }
}
