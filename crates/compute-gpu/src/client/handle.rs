//! What the handles of all kinds of resource share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use super::recorder::Recorder;
use super::{CallError, Shared};
use crate::Object;
use crate::command::{Command, ResourceId};
use crate::spec::{Form, Listing, Spec};

pub(super) struct Handle {
    pub(super) id: ResourceId,
    pub(super) spec: Arc<Spec>,
    /// The counter that says how much of a buffer is live. It is destroyed with the buffer.
    live_count: parking_lot::Mutex<Option<Arc<Handle>>>,
    /// Spares the buffers that never had a counter its lock, which a run would take several times.
    was_ever_counted: AtomicBool,
    /// While it is set, a destroy does nothing.
    pub(super) is_held: AtomicBool,
    /// Changed only under the recorder's lock, so it agrees with the order of the commands.
    alive: AtomicBool,
    was_lost: AtomicBool,
    /// Weak because the recorder holds every live handle.
    shared: Weak<Shared>,
}

impl Handle {
    /// Files a new resource under the next key for `name`. `spec` is given that key.
    pub(super) fn create(
        shared: &Arc<Shared>,
        owner: Option<&str>,
        name: &str,
        spec: impl FnOnce(Arc<str>) -> Spec,
    ) -> Result<Arc<Self>, CallError> {
        Self::file(shared, owner, name, spec, None)
    }

    /// Files a host's object in the same way.
    pub(super) fn import(
        shared: &Arc<Shared>,
        name: &str,
        spec: impl FnOnce(Arc<str>) -> Spec,
        object: Object,
    ) -> Result<Arc<Self>, CallError> {
        Self::file(shared, None, name, spec, Some(object))
    }

    fn file(
        shared: &Arc<Shared>,
        owner: Option<&str>,
        name: &str,
        spec: impl FnOnce(Arc<str>) -> Spec,
        imported: Option<Object>,
    ) -> Result<Arc<Self>, CallError> {
        let mut recorder = shared.recorder.lock();
        // It adds nothing to the queue yet, but must not be made while short-lived ones have filled it.
        recorder.make_room(1)?;
        // The key comes last, so that a refused call uses up no serial.
        let mut spec = spec(Arc::default());
        recorder.check_budget(name, spec.budgeted_bytes(), 0)?;
        spec.key = recorder.names.next_key(owner, name)?;
        recorder.held_bytes += spec.budgeted_bytes();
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
        let handle = Arc::new(Self {
            id,
            spec,
            live_count: None.into(),
            was_ever_counted: false.into(),
            is_held: false.into(),
            alive: true.into(),
            was_lost: false.into(),
            shared: Arc::downgrade(shared),
        });
        recorder.names.insert(owner, name, handle.clone());
        Ok(handle)
    }

    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.alive.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn live_count(&self) -> Option<Arc<Handle>> {
        let may_have_one = self.was_ever_counted.load(Ordering::Acquire);
        may_have_one.then(|| self.live_count.lock().clone())?
    }

    /// Gives the counter that it had.
    #[inline]
    pub(super) fn replace_live_count(&self, counter: Option<Arc<Handle>>) -> Option<Arc<Handle>> {
        if counter.is_some() {
            self.was_ever_counted.store(true, Ordering::Release);
        }
        let may_have_one = self.was_ever_counted.load(Ordering::Acquire);
        may_have_one.then(|| std::mem::replace(&mut *self.live_count.lock(), counter))?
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

    pub(super) fn destroy(&self) {
        if self.is_held.load(Ordering::Relaxed) {
            return;
        }
        let counter = self.replace_live_count(None);
        counter.inspect(|counter| counter.destroy());
        let Some(shared) = self.shared.upgrade() else {
            return self.alive.store(false, Ordering::Relaxed);
        };
        self.unfile(&mut shared.recorder.lock());
    }

    /// Destroys it, whoever holds it, because its contents went with the device.
    pub(super) fn lose(&self, recorder: &mut Recorder) {
        self.was_lost.store(true, Ordering::Relaxed);
        self.unfile(recorder);
    }

    fn unfile(&self, recorder: &mut Recorder) {
        if self.alive.swap(false, Ordering::Relaxed) {
            recorder.names.remove(&self.spec.key);
            recorder.held_bytes -= self.spec.budgeted_bytes();
            self.ids()
                .for_each(|id| recorder.destroy(id, self.spec.bytes));
        }
    }

    /// Its one GPU object, or a history pair's two.
    pub(super) fn ids(&self) -> impl Iterator<Item = ResourceId> {
        std::iter::once(self.id).chain(self.id.is_history().then(|| self.id.other_side()))
    }
}

/// The methods and traits that every public handle has.
macro_rules! handle_basics {
    ($name:ident) => {
        impl $name {
            /// The key that the inventory, status records and failures name it by.
            pub fn key(&self) -> &std::sync::Arc<str> {
                &self.0.spec.key
            }

            /// False from the call to [`destroy`](Self::destroy) on.
            pub fn is_alive(&self) -> bool {
                self.0.is_alive()
            }

            /// Whether it is not alive because a [new device](crate::Renderer::attach) took the place of its own.
            pub fn was_lost(&self) -> bool {
                self.0.was_lost()
            }

            /// Frees it once the calls before this one are done with it. Nothing else does, since its
            /// key can still name it when every handle is gone. Destroying twice is harmless.
            pub fn destroy(&self) {
                self.0.destroy();
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::sync::Arc::ptr_eq(&self.0, &other.0)
            }
        }

        impl Eq for $name {}

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.key())
            }
        }

        impl From<&$name> for super::Bind {
            #[inline]
            fn from(resource: &$name) -> Self {
                Self::handle(resource.0.clone())
            }
        }
    };
}

pub(super) use handle_basics;
