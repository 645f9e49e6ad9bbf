//! What the handles of all kinds of resource share.

use std::ops::Deref;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::error::CallError;
use super::names::Name;
use super::queue::CallQueue;
use super::resource::{Reference, Resource};
use super::shared::Shared;
use crate::device::Object;
use crate::model::{ElementType, ResourceDesc, TextureView};

/// A reference to a resource of one runtime, with the holder's view of that resource.
pub(super) struct Handle {
    pub(super) resource: Reference,
    /// Weak, so that a kept handle does not keep the runtime.
    pub(super) runtime: Weak<Shared>,
    /// The type that a buffer is seen as, in place of its own.
    pub(super) element: Option<ElementType>,
    /// Whether a buffer is seen without its live count.
    pub(super) is_whole: bool,
    /// The level and the layer that a texture is seen as.
    pub(super) texture_view: TextureView,
}

impl Handle {
    /// Files a new resource, or a host's object, under the next key for `name`.
    pub(super) fn create(
        shared: &Arc<Shared>,
        name: Name<'_>,
        desc: ResourceDesc,
        imported: Option<Object>,
    ) -> Result<Arc<Self>, CallError> {
        let mut queue = shared.queue.lock();
        let resource = queue.add_resource(name, desc, imported)?;
        Ok(Self::new(Arc::downgrade(shared), &resource))
    }

    pub(super) fn new(runtime: Weak<Shared>, resource: &Arc<Resource>) -> Arc<Self> {
        Arc::new(Self {
            resource: Reference::new(resource),
            runtime,
            element: None,
            is_whole: false,
            texture_view: TextureView::WHOLE,
        })
    }

    pub(super) fn view(&self, element: Option<ElementType>, is_whole: bool) -> Arc<Self> {
        Arc::new(Self {
            resource: Reference::new(&self.resource),
            runtime: self.runtime.clone(),
            element,
            is_whole,
            texture_view: self.texture_view,
        })
    }

    pub(super) fn with_texture_view(&self, texture_view: TextureView) -> Arc<Self> {
        Arc::new(Self {
            resource: Reference::new(&self.resource),
            runtime: self.runtime.clone(),
            element: None,
            is_whole: false,
            texture_view,
        })
    }

    #[inline]
    pub(super) fn check_runtime(&self, runtime: *const Shared) -> Result<(), CallError> {
        if self.runtime.as_ptr() != runtime {
            let key = self.desc.key.clone();
            return Err(CallError::Foreign { key });
        }
        Ok(())
    }

    /// Lets `append` queue commands on a live resource, if there is room for their payload.
    pub(super) fn record<T>(
        &self,
        payload_bytes: u64,
        append: impl FnOnce(&mut CallQueue) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let shared = self.runtime.upgrade().ok_or(CallError::Closed)?;
        let mut queue = shared.queue.lock();
        self.check_alive()?;
        queue.check_call(payload_bytes)?;
        append(&mut queue)
    }

    /// Destroys the resource and its counter, unless it is pinned.
    pub(super) fn destroy(&self) {
        if self.is_pinned.load(Ordering::Relaxed) {
            return;
        }
        self.is_counted.store(false, Ordering::Release);
        let counter = self.counter.lock().take();
        if let Some(counter) = counter {
            Self::new(self.runtime.clone(), &counter.word).destroy();
        }
        match self.runtime.upgrade() {
            Some(shared) => shared.queue.lock().remove_resource(self),
            None => self.alive.store(false, Ordering::Relaxed),
        }
    }
}

impl Deref for Handle {
    type Target = Resource;

    #[inline]
    fn deref(&self) -> &Resource {
        &self.resource
    }
}
