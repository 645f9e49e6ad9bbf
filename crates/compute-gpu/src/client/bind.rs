//! What a dispatch puts in one binding.

use std::fmt;
use std::sync::Arc;

use compute_observe::ResourceKind;
use smol_str::SmolStr;

use super::handle::Handle;
use crate::command::{Output, SlotName, View};
use crate::model::{Form, ResourceDesc, TextureView};

/// What fills one binding. Made from a reference to a handle, or from a key or a name.
#[derive(Clone)]
pub struct Bind {
    pub(super) source: BindSource,
    pub(super) role: Option<Role>,
    /// The slot and the output. The rest of the view is settled at each call.
    pub(super) view: Option<Arc<View>>,
}

#[derive(Clone)]
pub(super) enum BindSource {
    Handle(Arc<Handle>),
    /// The resource with this key, or else the one the shader last made under this name.
    Named(SmolStr),
}

/// What a caller says that a resource is. The dispatch fails if the resource is something else.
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
    /// Whether the resource is what the role says.
    pub(super) fn suits(self, desc: &ResourceDesc) -> bool {
        let is_flat = matches!(self, Self::Texture2d | Self::Storage2d);
        self.kind() == desc.kind
            || is_flat && matches!(desc.form, Form::Texture(it) if it.has_any_role)
    }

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
    #[inline]
    pub(super) fn handle(handle: Arc<Handle>) -> Self {
        Self::new(BindSource::Handle(handle))
    }

    #[inline]
    fn new(source: BindSource) -> Self {
        Self {
            source,
            role: None,
            view: None,
        }
    }

    #[inline]
    pub(super) fn texture_view(&self) -> TextureView {
        match &self.source {
            BindSource::Handle(handle) => handle.texture_view,
            BindSource::Named(_) => TextureView::WHOLE,
        }
    }

    pub(super) fn slot(&self) -> Option<&SlotName> {
        self.view.as_ref()?.slot.as_ref()
    }

    /// The key or the bare name, unless the resource was given as a handle.
    #[inline]
    pub fn name(&self) -> Option<&str> {
        match &self.source {
            BindSource::Named(name) => Some(name),
            BindSource::Handle(_) => None,
        }
    }

    /// Marks the buffer as one that the launch is there to fill.
    #[inline]
    pub fn output(mut self, output: Output) -> Self {
        self.view = Some(View::of_output(output));
        self
    }

    /// Says what the resource is, which for a history pair chooses the side.
    #[inline]
    pub fn role(mut self, role: Role) -> Self {
        self.role = Some(role);
        self
    }
}

impl From<&str> for Bind {
    fn from(name: &str) -> Self {
        Self::new(BindSource::Named(name.into()))
    }
}

impl fmt::Debug for Bind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name: &str = match &self.source {
            BindSource::Handle(handle) => &handle.desc.key,
            BindSource::Named(name) => name,
        };
        write!(f, "Bind({name:?}, {:?})", self.role)
    }
}
