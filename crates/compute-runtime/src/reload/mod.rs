//! From changed paths to new text and texels, in three steps.
//!
//! The *search* finds which shaders and textures a batch of changes concerns. The *read* loads their
//! files, and the *landing* compiles or uploads what differs. Only the landing is a frame's work, and
//! it takes no lock that is held during the other two.

mod rereads;
mod thread;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;

use compute_assets::{AssetStore, Change, ChangeQueue, ChangeSet, Library, Limits, StoreError};
use compute_gpu::Client;
use compute_scene::Scene;
use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};
use web_time::Instant;

use crate::context::Context;
use crate::shaders::Catalog;
use crate::{ShaderRef, TextureRef, Textures};
pub(crate) use rereads::Rereads;
pub(crate) use thread::ReloadThread;

/// Owns the references that follow their files, and takes a store's changes to them.
pub(crate) struct Reloader {
    pub(crate) context: Arc<Context>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) textures: Textures,
    changes: Arc<ChangeQueue>,
    /// Locked through a search, so that changes are taken up in order.
    searching: Mutex<()>,
    unread: Mutex<Edited>,
    /// Locked from taking assets out of `unread` until they are in `read`.
    reading: Mutex<()>,
    read: Mutex<Edited>,
    /// Whether a frame has anything to land. It spares an idle one the lock above.
    has_read: AtomicBool,
    /// The thread to wake when there is something to read.
    reader: OnceLock<Thread>,
    /// The edits from outside that have changed a shader, and a texture.
    pub(crate) shader_reloads: AtomicU64,
    pub(crate) texture_reloads: AtomicU64,
}

/// Assets whose files may have changed, by guid.
#[derive(Default)]
struct Edited {
    /// Each with whether one of its own files was saved.
    shaders: IndexMap<Arc<str>, (ShaderRef, bool)>,
    textures: IndexMap<Arc<str>, TextureRef>,
}

impl Edited {
    fn add_shader(&mut self, shader: &ShaderRef, was_saved: bool) {
        let earlier = self.shaders.get(shader.guid());
        let was_saved = was_saved || earlier.is_some_and(|(_, was_saved)| *was_saved);
        let entry = (shader.clone(), was_saved);
        self.shaders.insert(shader.guid().clone(), entry);
    }

    fn append(&mut self, other: Self) {
        for (shader, was_saved) in other.shaders.values() {
            self.add_shader(shader, *was_saved);
        }
        self.textures.extend(other.textures);
    }

    fn is_empty(&self) -> bool {
        self.shaders.is_empty() && self.textures.is_empty()
    }

    fn reread(&self) {
        for (shader, was_saved) in self.shaders.values() {
            shader.reread(*was_saved);
        }
        self.textures.values().for_each(TextureRef::reread);
    }
}

/// Who made a change. An author is told what became of an edit; a script can ask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Outside,
    ThisRuntime,
}

impl Reloader {
    pub(crate) fn new(client: Client, store: Arc<dyn AssetStore>, limits: Limits) -> Arc<Self> {
        // Before the search, so that nothing falls between the two.
        let changes = Arc::new(ChangeQueue::default());
        store.subscribe(changes.sink());
        Arc::new_cyclic(|reloader| {
            let context = Arc::new(Context {
                scene: Scene::new(&client),
                client,
                library: Library::new(store, limits),
                dependencies: Mutex::default(),
                reloader: reloader.clone(),
            });
            Self {
                catalog: Arc::new(Catalog {
                    context: context.clone(),
                    known: Mutex::default(),
                }),
                textures: Textures::new(&context),
                context,
                changes,
                searching: Mutex::default(),
                unread: Mutex::default(),
                reading: Mutex::default(),
                read: Mutex::default(),
                has_read: AtomicBool::new(false),
                reader: OnceLock::new(),
                shader_reloads: AtomicU64::new(0),
                texture_reloads: AtomicU64::new(0),
            }
        })
    }

    /// Has a shader's files read again, in the background.
    pub(crate) fn queue_shader(&self, shader: &ShaderRef) {
        self.unread.lock().add_shader(shader, false);
        match self.reader.get() {
            Some(reader) => reader.unpark(),
            None => self.has_read.store(true, Ordering::Release),
        }
    }

    /// Writes a file, and reloads what depends on it before returning.
    pub(crate) fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        // Taken first, or the reload thread could hear of the write and leave nothing to find here.
        let _searching = self.searching.lock();
        self.context.library.write(path, bytes)?;
        let mut changes = ChangeSet::default();
        changes.insert(Change::Saved(path.to_owned()));
        changes.insert(Change::Saved(self.context.library.store().canonical(path)));
        let edited = self.concerned_by(&changes);
        edited.reread();
        self.land(&edited, Writer::ThisRuntime);
        Ok(())
    }

    /// A frame's part: lands what has been read since the last one.
    #[inline]
    pub(crate) fn end_frame(&self) {
        if self.changes.has_changes()
            && !self.searches_in_background()
            && let Some(searching) = self.searching.try_lock()
        {
            self.search_while(&searching);
        }
        if self.has_read.load(Ordering::Acquire) {
            self.land_what_is_read();
        }
    }

    /// Takes every reported change through all three steps, and waits for those under way.
    pub(crate) fn finish(&self) {
        self.search();
        while self.read_next() {}
        self.land_what_is_read();
    }

    /// Finds what the store's reports concern, unless a save is still going on.
    pub(crate) fn search(&self) {
        self.search_while(&self.searching.lock());
    }

    #[cold]
    fn search_while(&self, _searching: &MutexGuard<'_, ()>) {
        let Some(changes) = self.changes.take(Instant::now()) else {
            return;
        };
        let mut edited = self.concerned_by(&changes);
        if self.context.library.store().is_in_memory() {
            // A folder in memory keeps nobody waiting. Complete WGSL goes through naga to be read.
            let is_quick = |shader: &ShaderRef| {
                !shader.is_registered() && shader.asset().is_none_or(|asset| asset.is_folder())
            };
            let quick = edited.shaders.extract_if(.., |_, (it, _)| is_quick(it));
            let quick = Edited {
                shaders: quick.collect(),
                ..Edited::default()
            };
            quick.reread();
            self.add_read(quick);
        }
        self.unread.lock().append(edited);
        self.reader.get().inspect(|reader| reader.unpark());
        self.read_if_there_is_no_thread();
    }

    fn read_if_there_is_no_thread(&self) {
        while self.reader.get().is_none() && self.read_next() {}
    }

    /// Reads every unread shader, so that the users of an include land in one frame, or else one
    /// texture. Says whether there was any.
    fn read_next(&self) -> bool {
        let _reading = self.reading.lock();
        let mut unread = self.unread.lock();
        let mut next = Edited::default();
        std::mem::swap(&mut next.shaders, &mut unread.shaders);
        if next.is_empty() {
            next.textures.extend(unread.textures.shift_remove_index(0));
        }
        drop(unread);
        if next.is_empty() {
            return false;
        }
        next.reread();
        self.add_read(next);
        true
    }

    #[cold]
    fn land_what_is_read(&self) {
        self.read_if_there_is_no_thread();
        self.has_read.store(false, Ordering::Release);
        let edited = std::mem::take(&mut *self.read.lock());
        self.land(&edited, Writer::Outside);
    }

    fn land(&self, edited: &Edited, writer: Writer) {
        for (shader, _) in edited.shaders.values() {
            if shader.land() && writer == Writer::Outside {
                self.shader_reloads.fetch_add(1, Ordering::Relaxed);
                tracing::info!("[compute] reloading '{}'", shader.identity());
            }
        }
        for asset in edited.textures.values() {
            let Some(texture) = asset.land() else {
                continue;
            };
            if writer == Writer::Outside {
                self.texture_reloads.fetch_add(1, Ordering::Relaxed);
                tracing::info!("[compute] reloaded the texture '{}'", asset.identity());
            }
            self.textures.follow_edit(asset, &texture);
        }
    }

    /// Brings the library and the references' places up to date, and gives what has to be read again.
    fn concerned_by(&self, changes: &ChangeSet) -> Edited {
        let mut saved = self.context.library.refresh(changes);
        let moved = self.catalog.follow_moves(changes, &mut saved);
        let saved = saved.iter().filter_map(|it| self.catalog.saved(it));
        let saved_guids = HashSet::<_>::from_iter(saved.map(|shader| shader.guid().clone()));

        let shaders = Vec::from_iter(self.catalog.known.lock().all_shaders().cloned());
        let mut edited = Edited::default();
        for shader in &shaders {
            let was_saved = saved_guids.contains(shader.guid());
            // Asked first: a text that lands between the two questions is then seen by the second.
            let is_being_reread = shader.is_being_reread();
            if was_saved || moved.contains(shader.guid()) || shader.is_affected_by(changes) {
                edited.add_shader(shader, was_saved);
            } else if is_being_reread {
                self.queue_shader(shader);
            }
        }
        for texture in self.textures.all() {
            if texture.follow(changes) {
                edited.textures.insert(texture.guid().clone(), texture);
            }
        }
        edited
    }

    fn add_read(&self, edited: Edited) {
        self.read.lock().append(edited);
        self.has_read.store(true, Ordering::Release);
    }

    /// Whether the reload thread hears of each change. If not, frames search.
    fn searches_in_background(&self) -> bool {
        self.reader.get().is_some() && !self.context.library.store().is_in_memory()
    }
}
