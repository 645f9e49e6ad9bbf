//! The state that a client and all its handles share.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard, RwLock};

use super::queue::CallQueue;
use crate::command::Link;
use crate::model::{Form, Limits, Listing};
use crate::observe::{Feedback, Published};
use crate::staging::Pool;

/// The call side, which takes calls from any thread. Clones share one queue, and calls take effect
/// in call order.
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(super) queue: Mutex<CallQueue>,
    pub(super) feedback: Arc<Feedback>,
    /// The device that calls are for. No other lock is taken under this one.
    pub(super) device: RwLock<wgpu::Device>,
}

impl Client {
    pub(crate) fn new(
        link: Link,
        feedback: Arc<Feedback>,
        uploads: Weak<Pool>,
        device: &wgpu::Device,
        limits: Limits,
    ) -> Self {
        let shared = Arc::new(Shared {
            queue: Mutex::new(CallQueue::new(link, feedback.clone(), uploads, limits)),
            feedback,
            device: RwLock::new(device.clone()),
        });
        Self { shared }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

impl Shared {
    /// Locks what the render side has published. Take no other lock meanwhile.
    pub(super) fn published(&self) -> MutexGuard<'_, Published> {
        self.feedback.latest.lock()
    }

    /// Gives up every resource that has contents, and has the others made again on `device`.
    ///
    /// `switch` must carry out all that has been flushed on the old device, and then change over and
    /// give the new pool. No call is taken meanwhile, so none can fall between the two devices, and
    /// it must neither run nor drop a host's closure. The generation moves last of all.
    pub(crate) fn attach(&self, device: &wgpu::Device, switch: impl FnOnce() -> Weak<Pool>) {
        let mut queue = self.queue.lock();
        let mut resources = Vec::from_iter(queue.names.live().cloned());
        resources.sort_unstable_by_key(|resource| resource.id.number());
        let (kept, lost): (Vec<_>, Vec<_>) = resources.into_iter().partition(|resource| {
            matches!(resource.desc.form, Form::Sampler(_))
                || matches!(resource.desc.listing, Listing::ConstantRow(_))
        });
        for resource in &lost {
            resource.was_lost.store(true, Ordering::Relaxed);
            queue.remove_resource(resource);
        }
        queue.names.lost = lost.iter().map(|it| it.desc.key.clone()).collect();
        for resource in &kept {
            queue.destroy(resource.id, 0);
        }
        // The render side is here, so nothing is left unsent.
        drop(queue.flush());

        *self.device.write() = device.clone();
        queue.uploads = switch();
        for resource in kept {
            queue.create_as(resource.id, resource.desc.clone(), None);
        }
        let generation = &self.feedback.device_generation;
        generation.fetch_add(1, Ordering::Release);
    }
}
