//! What the call side knows of one resource: what keeps it alive, and its live count.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::error::CallError;
use crate::model::{Absence, Numbers, ResourceDesc, ResourceId};

/// A function that is called for each call that may write a buffer.
pub type WriteWatcher = dyn Fn() + Send + Sync;

/// The resources that have lost their last reference or their name, until the queue frees them.
/// The list's lock is never held while another is taken.
pub(super) type Unreachable = Mutex<Vec<Arc<Resource>>>;

pub(super) struct Resource {
    pub(super) id: ResourceId,
    pub(super) desc: Arc<ResourceDesc>,
    /// Changed only under the queue's lock.
    pub(super) numbers: Mutex<Numbers>,
    /// While this is set, a destroy does nothing.
    pub(super) is_pinned: AtomicBool,
    /// Changed only under the queue's lock, so it agrees with the order of the commands.
    pub(super) alive: AtomicBool,
    pub(super) was_lost: AtomicBool,
    references: AtomicUsize,
    /// Whether a bare name finds the resource.
    has_name: AtomicBool,
    /// Whether content has the key, by which it can name the resource at any time.
    key_was_read: AtomicBool,
    /// Whether the counter applies. Every launch asks, so this takes no lock.
    pub(super) is_counted: AtomicBool,
    /// Stays when the count ends, so that a handle of the counter follows the buffer's next count.
    pub(super) counter: Mutex<Option<Counter>>,
    /// Spares a write the lock of `watchers`.
    is_watched: AtomicBool,
    watchers: Mutex<Vec<Weak<WriteWatcher>>>,
    unreachable: Weak<Unreachable>,
}

/// The word on the GPU that says how many of a buffer's elements are live.
pub(super) struct Counter {
    pub(super) word: Reference,
    /// The bytes of each element that is counted.
    pub(super) stride: u32,
    /// What the word is known to hold, and the watcher that forgets it on a write.
    pub(super) known: Option<(Arc<AtomicU64>, Arc<WriteWatcher>)>,
}

/// Keeps a resource from being freed as unreachable.
pub(super) struct Reference(Arc<Resource>);

impl Resource {
    pub(super) fn new(
        id: ResourceId,
        desc: Arc<ResourceDesc>,
        has_name: bool,
        unreachable: &Arc<Unreachable>,
    ) -> Arc<Self> {
        Arc::new(Self {
            id,
            desc,
            numbers: Mutex::default(),
            is_pinned: false.into(),
            alive: true.into(),
            was_lost: false.into(),
            references: 0.into(),
            has_name: has_name.into(),
            key_was_read: false.into(),
            is_counted: false.into(),
            counter: Mutex::default(),
            is_watched: false.into(),
            watchers: Mutex::default(),
            unreachable: Arc::downgrade(unreachable),
        })
    }

    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.alive.load(Ordering::Relaxed)
    }

    pub(super) fn was_lost(&self) -> bool {
        self.was_lost.load(Ordering::Relaxed)
    }

    /// Why the resource is gone, if it is.
    #[inline]
    pub(super) fn absence(&self) -> Option<Absence> {
        let why = || {
            if self.was_lost() {
                Absence::Lost
            } else {
                Absence::Destroyed
            }
        };
        (!self.is_alive()).then(why)
    }

    pub(super) fn check_alive(&self) -> Result<(), CallError> {
        let key = || self.desc.key.clone();
        match self.absence() {
            None => Ok(()),
            Some(Absence::Lost) => Err(CallError::Lost { key: key() }),
            Some(_) => Err(CallError::Destroyed { key: key() }),
        }
    }

    /// The resource's one GPU object, or a history pair's two.
    pub(super) fn ids(&self) -> impl Iterator<Item = ResourceId> + use<> {
        std::iter::once(self.id).chain(self.id.is_history().then(|| self.id.other_side()))
    }

    /// Gives the key to content.
    pub(super) fn read_key(&self) -> &Arc<str> {
        self.key_was_read.store(true, Ordering::SeqCst);
        &self.desc.key
    }

    /// Notes that the bare name now finds a newer resource.
    pub(super) fn lose_name(self: &Arc<Self>) {
        self.has_name.store(false, Ordering::SeqCst);
        self.report_if_unreachable();
    }

    /// Whether a handle, or a buffer that it counts, refers to the resource.
    pub(super) fn is_held(&self) -> bool {
        self.references.load(Ordering::SeqCst) > 0
    }

    /// Whether the resource is alive although nothing can name it.
    pub(super) fn is_unreachable(&self) -> bool {
        self.is_alive()
            && !self.is_held()
            && !self.has_name.load(Ordering::SeqCst)
            && !self.key_was_read.load(Ordering::SeqCst)
    }

    /// A reference may be dropped under the queue's lock, so the queue frees the resource later.
    fn report_if_unreachable(self: &Arc<Self>) {
        if self.is_unreachable()
            && let Some(list) = self.unreachable.upgrade()
        {
            list.lock().push(self.clone());
        }
    }

    pub(super) fn watch_writes(&self, watcher: Weak<WriteWatcher>) {
        let mut watchers = self.watchers.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.push(watcher);
        self.is_watched.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        self.is_watched.load(Ordering::Relaxed)
    }

    /// Tells the watchers of a call that may write the resource.
    #[inline]
    pub(super) fn note_write(&self) {
        if self.is_watched() {
            for watcher in self.watchers.lock().iter().filter_map(Weak::upgrade) {
                watcher();
            }
        }
    }

    #[inline]
    pub(super) fn is_counted(&self) -> bool {
        self.is_counted.load(Ordering::Acquire)
    }

    /// The counter's word, if the count applies, and the stride of the elements that it counts.
    #[inline]
    pub(super) fn live_count(&self) -> Option<(Arc<Resource>, u32)> {
        let counter = self.is_counted().then(|| self.counter.lock())?;
        counter.as_ref().map(|it| (it.word.0.clone(), it.stride))
    }

    /// The counter's word, if the count applies. It must be alive, and count elements of this stride.
    pub(super) fn counter_for(&self, stride: u32) -> Result<Option<ResourceId>, CallError> {
        match self.live_count() {
            Some((_, counted)) if counted != stride => Err(CallError::CountStride {
                key: self.desc.key.clone(),
                counted,
                stride,
            }),
            Some((word, _)) => word.check_alive().map(|()| Some(word.id)),
            None => Ok(None),
        }
    }
}

impl Reference {
    pub(super) fn new(resource: &Arc<Resource>) -> Self {
        resource.references.fetch_add(1, Ordering::SeqCst);
        Self(resource.clone())
    }
}

impl Deref for Reference {
    type Target = Arc<Resource>;

    #[inline]
    fn deref(&self) -> &Arc<Resource> {
        &self.0
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        self.0.references.fetch_sub(1, Ordering::SeqCst);
        self.0.report_if_unreachable();
    }
}
