//! What the call side knows of one resource, and how long that resource lives.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::count::LiveCount;
use super::handle::Handle;
use super::names::Name;
use super::recorder::Recorder;
use super::{CallError, Shared};
use crate::Object;
use crate::command::{Command, ResourceId};
use crate::numbers::Numbers;
use crate::spec::{Form, Listing, Spec};

/// Called for each call that may write a resource. It runs under the recorder's lock.
pub type WriteWatcher = dyn Fn() + Send + Sync;

pub(super) struct Resource {
    pub(super) id: ResourceId,
    pub(super) spec: Arc<Spec>,
    pub(super) count: LiveCount,
    /// Changed only under the recorder's lock.
    pub(super) numbers: Mutex<Numbers>,
    /// While this is set, a destroy does nothing.
    pub(super) is_held: AtomicBool,
    /// Changed only under the recorder's lock, so it agrees with the order of the commands.
    alive: AtomicBool,
    was_lost: AtomicBool,
    handles: AtomicUsize,
    /// Whether a bare name finds the resource.
    has_name: AtomicBool,
    /// Whether content has the key, by which it can name the resource at any time.
    key_was_read: AtomicBool,
    /// Spares a write the lock of `watchers`.
    is_watched: AtomicBool,
    watchers: Mutex<Vec<Weak<WriteWatcher>>>,
    /// Weak because the recorder holds every live resource.
    shared: Weak<Shared>,
}

impl Resource {
    /// Files a new resource, or a host's object, under the next key for `name`. `spec` is given
    /// that key.
    pub(super) fn create(
        shared: &Arc<Shared>,
        name: Name<'_>,
        spec: impl FnOnce(Arc<str>) -> Spec,
        imported: Option<Object>,
    ) -> Result<Arc<Handle>, CallError> {
        let mut recorder = shared.recorder.lock();
        // It adds nothing to the queue yet, but must not be made while short-lived ones have filled it.
        recorder.make_room(1)?;
        // The key comes last, so that a refused call uses up no serial.
        let mut spec = spec(Arc::default());
        recorder.make_room_for_resource(name.name, spec.budgeted_bytes(), 0)?;
        spec.key = recorder.names.next_key(name)?;
        let spec = Arc::new(spec);
        let id = recorder.create(spec.clone(), imported);
        if let (true, Form::Texture(shape)) = (id.is_history(), &spec.form) {
            let side = Spec {
                key: spec.key.clone(),
                form: Form::Texture(*shape),
                listing: Listing::SecondSide,
                ..*spec
            };
            recorder.push(Command::Create(id.other_side(), Arc::new(side), None));
        }
        let resource = Arc::new(Self {
            id,
            has_name: name.finds(&spec.key).into(),
            spec,
            count: LiveCount::default(),
            numbers: Mutex::default(),
            is_held: false.into(),
            alive: true.into(),
            was_lost: false.into(),
            handles: 0.into(),
            key_was_read: false.into(),
            is_watched: false.into(),
            watchers: Mutex::default(),
            shared: Arc::downgrade(shared),
        });
        if let Some(earlier) = recorder.names.insert(name, resource.clone()) {
            earlier.has_name.store(false, Ordering::SeqCst);
            earlier.report_if_unreachable();
        }
        recorder.set_held_bytes(|held| held + resource.spec.budgeted_bytes());
        Ok(Handle::new(&resource))
    }

    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.alive.load(Ordering::Relaxed)
    }

    pub(super) fn was_lost(&self) -> bool {
        self.was_lost.load(Ordering::Relaxed)
    }

    pub(super) fn check_alive(&self) -> Result<(), CallError> {
        let key = || self.spec.key.clone();
        match (self.is_alive(), self.was_lost()) {
            (true, _) => Ok(()),
            (false, true) => Err(CallError::Lost { key: key() }),
            (false, false) => Err(CallError::Destroyed { key: key() }),
        }
    }

    #[inline]
    pub(super) fn runtime(&self) -> *const Shared {
        self.shared.as_ptr()
    }

    #[inline]
    pub(super) fn check_runtime(&self, runtime: *const Shared) -> Result<(), CallError> {
        if self.runtime() == runtime {
            Ok(())
        } else {
            Err(CallError::Foreign {
                key: self.spec.key.clone(),
            })
        }
    }

    /// Lets `append` queue commands on a live resource, if there is room for their payload.
    pub(super) fn record<T>(
        &self,
        payload_bytes: u64,
        append: impl FnOnce(&mut Recorder) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        let shared = self.shared.upgrade().ok_or(CallError::Closed)?;
        let mut recorder = shared.recorder.lock();
        self.check_alive()?;
        recorder.make_room(payload_bytes)?;
        append(&mut recorder)
    }

    /// Gives the key to content.
    pub(super) fn read_key(&self) -> &Arc<str> {
        self.key_was_read.store(true, Ordering::SeqCst);
        &self.spec.key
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
            (self.watchers.lock().iter().filter_map(Weak::upgrade)).for_each(|watcher| watcher());
        }
    }

    pub(super) fn add_handle(&self) {
        self.handles.fetch_add(1, Ordering::SeqCst);
    }

    pub(super) fn drop_handle(self: &Arc<Self>) {
        self.handles.fetch_sub(1, Ordering::SeqCst);
        self.report_if_unreachable();
    }

    /// Whether the resource is alive although nothing can name it.
    pub(super) fn is_unreachable(&self) -> bool {
        self.is_alive()
            && self.handles.load(Ordering::SeqCst) == 0
            && !self.has_name.load(Ordering::SeqCst)
            && !self.key_was_read.load(Ordering::SeqCst)
    }

    /// A handle may be dropped under the recorder's lock, so the recorder frees the resource later.
    fn report_if_unreachable(self: &Arc<Self>) {
        if self.is_unreachable()
            && let Some(shared) = self.shared.upgrade()
        {
            shared.unreachable.lock().push(self.clone());
        }
    }

    pub(super) fn destroy(&self) {
        if self.is_held.load(Ordering::Relaxed) {
            return;
        }
        self.count.take().inspect(|counter| counter.destroy());
        let Some(shared) = self.shared.upgrade() else {
            return self.alive.store(false, Ordering::Relaxed);
        };
        self.unfile(&mut shared.recorder.lock());
    }

    /// Destroys the resource, whoever holds it, because its contents went with the device.
    pub(super) fn lose(&self, recorder: &mut Recorder) {
        self.was_lost.store(true, Ordering::Relaxed);
        self.unfile(recorder);
    }

    pub(super) fn unfile(&self, recorder: &mut Recorder) {
        if self.alive.swap(false, Ordering::Relaxed) {
            recorder.names.remove(&self.spec.key);
            recorder.set_held_bytes(|held| held - self.spec.budgeted_bytes());
            self.ids()
                .for_each(|id| recorder.destroy(id, self.spec.bytes));
        }
    }

    /// Its one GPU object, or a history pair's two.
    pub(super) fn ids(&self) -> impl Iterator<Item = ResourceId> {
        std::iter::once(self.id).chain(self.id.is_history().then(|| self.id.other_side()))
    }
}
