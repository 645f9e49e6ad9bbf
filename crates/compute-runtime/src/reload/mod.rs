//! From changed paths to new text and texels, in three steps.
//!
//! The *search* finds which shaders and textures a batch of changes concerns. The *read* loads their
//! files, and the *landing* compiles or uploads what differs. Only the landing is a frame's work, and
//! it takes no lock that is held during the other two.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::Instant;

use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};

use super::Catalog;
use crate::assets::StoreError;
use crate::assets::changes::Batch;
use crate::assets::folder::{BINDINGS, BODY, Kind, classify};
use crate::assets::inputs::Suspects;
use crate::assets::shader_folder::stands_for;
use crate::{ShaderRef, TextureRef};

/// The reloads under way.
#[derive(Default)]
pub(super) struct Reloads {
    /// Held through a search, so that batches are taken up in order.
    searching: Mutex<()>,
    unread: Mutex<Edited>,
    /// Held from taking assets out of `unread` until they are in `read`.
    reading: Mutex<()>,
    read: Mutex<Edited>,
    /// Spares an idle frame the lock above.
    has_read: AtomicBool,
    /// The thread to wake when there is something to read.
    pub(super) reader: OnceLock<Thread>,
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
        (self.shaders).insert(shader.guid().clone(), (shader.clone(), was_saved));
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
        (self.shaders.values()).for_each(|(shader, was_saved)| shader.reread(*was_saved));
        self.textures.values().for_each(TextureRef::reread);
    }
}

impl Reloads {
    pub(super) fn queue_shader(&self, shader: &ShaderRef) {
        self.unread.lock().add_shader(shader, false);
        self.wake_reader();
    }

    fn wake_reader(&self) {
        self.reader.get().inspect(|reader| reader.unpark());
    }

    pub(super) fn has_unread(&self) -> bool {
        !self.unread.lock().is_empty()
    }

    fn add_read(&self, edited: Edited) {
        self.read.lock().append(edited);
        self.has_read.store(true, Ordering::Release);
    }
}

/// Who made a change. An author is told what became of an edit; a script can ask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Outside,
    ThisRuntime,
}

impl Catalog {
    /// Writes a file, and reloads what depends on it before returning.
    pub(crate) fn write(self: &Arc<Self>, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
        // Taken first, or the reload thread could hear of the write and leave nothing to find here.
        let _searching = self.reloads.searching.lock();
        self.library.write(path, bytes)?;
        let batch = Batch {
            written: [path.to_owned(), self.library.store().canonical(path)].into(),
            ..Batch::default()
        };
        let edited = self.concerned_by(&batch);
        edited.reread();
        self.land(&edited, Writer::ThisRuntime);
        Ok(())
    }

    /// A frame's part: lands what has been read since the last one.
    #[inline]
    pub(crate) fn take_up_changes(self: &Arc<Self>) {
        // With no listener the store is in memory, or there is no reload thread.
        if self.inbox.has_changes()
            && self.inbox.listener.get().is_none()
            && let Some(searching) = self.reloads.searching.try_lock()
        {
            self.search_while(&searching);
        }
        if self.reloads.has_read.load(Ordering::Acquire) {
            self.land_what_is_read();
        }
    }

    /// Takes every reported change through all three steps, and waits for those under way.
    pub(crate) fn finish_reloads(self: &Arc<Self>) {
        self.search();
        while self.read_next() {}
        self.land_what_is_read();
    }

    /// Finds what the store's reports concern, unless a save is still going on.
    pub(super) fn search(self: &Arc<Self>) {
        self.search_while(&self.reloads.searching.lock());
    }

    #[cold]
    fn search_while(self: &Arc<Self>, _searching: &MutexGuard<'_, ()>) {
        let Some(batch) = self.inbox.take(Instant::now()) else {
            return;
        };
        let mut edited = self.concerned_by(&batch);
        if self.library.store().is_in_memory() {
            // A folder in memory keeps nobody waiting. Complete WGSL goes through naga to be read.
            let is_quick = |shader: &ShaderRef| {
                !shader.is_registered() && shader.asset().is_none_or(|asset| asset.is_folder())
            };
            let quick = Edited {
                shaders: (edited.shaders.extract_if(.., |_, (it, _)| is_quick(it))).collect(),
                ..Edited::default()
            };
            quick.reread();
            self.reloads.add_read(quick);
        }
        self.reloads.unread.lock().append(edited);
        self.reloads.wake_reader();
        while self.reloads.reader.get().is_none() && self.read_next() {}
    }

    /// Reads every unread shader, so that the users of an include land in one frame, or else one
    /// texture. Says whether there was any.
    pub(super) fn read_next(&self) -> bool {
        let _reading = self.reloads.reading.lock();
        let mut unread = self.reloads.unread.lock();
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
        self.reloads.add_read(next);
        true
    }

    #[cold]
    fn land_what_is_read(&self) {
        self.reloads.has_read.store(false, Ordering::Release);
        let edited = std::mem::take(&mut *self.reloads.read.lock());
        self.land(&edited, Writer::Outside);
    }

    fn land(&self, edited: &Edited, writer: Writer) {
        for (shader, _) in edited.shaders.values() {
            if shader.land() && writer == Writer::Outside {
                tracing::info!("[compute] reloading '{}'", shader.identity());
            }
        }
        for asset in edited.textures.values() {
            let Some(texture) = asset.land() else {
                continue;
            };
            if writer == Writer::Outside {
                tracing::info!("[compute] reloaded the texture '{}'", asset.identity());
            }
            let is_environment = self.known.lock().environment.as_ref() == Some(asset);
            if is_environment && let Err(error) = asset.fill_environment_from(&texture, &self.scene)
            {
                tracing::warn!("[compute] the environment stays as it was: {error}");
            }
        }
    }

    /// Brings the library and the references' places up to date, and gives what has to be read again.
    fn concerned_by(self: &Arc<Self>, batch: &Batch) -> Edited {
        let created = self.library.refresh(batch);
        let written = batch.written.iter().filter_map(|path| shader_of(path));
        let mut saved: BTreeSet<_> = written.chain(created).collect();
        let moved = self.follow_moves(batch, &mut saved);

        let mut saved_guids = HashSet::new();
        for identity in saved {
            let asset = self.library.find(&identity);
            let known = &mut *self.known.lock();
            // What is wrong with a name is said when the name is used.
            if !(known.registered.get(&identity)).is_some_and(ShaderRef::is_registered)
                && let Ok((_, shader)) = self.find(known, &identity, || asset)
            {
                saved_guids.insert(shader.guid().clone());
            }
        }

        let known = self.known.lock();
        let shaders = Vec::from_iter(known.all_shaders().cloned());
        let mut textures = Vec::from_iter(known.textures.values().cloned());
        drop(known);

        let (suspects, mut edited) = (Suspects::of(batch), Edited::default());
        for shader in &shaders {
            let was_saved = saved_guids.contains(shader.guid());
            // Asked first: a text that lands between the two questions is then seen by the second.
            let is_being_reread = shader.is_being_reread();
            if was_saved || moved.contains(shader.guid()) || shader.is_among(&suspects) {
                edited.add_shader(shader, was_saved);
            } else if is_being_reread {
                self.reloads.queue_shader(shader);
            }
        }
        textures.retain(|texture| texture.follow(batch));
        (edited.textures).extend(textures.into_iter().map(|it| (it.guid().clone(), it)));
        edited
    }
}

/// The identity of the shader whose code or bindings are the file at `path`.
fn shader_of(path: &str) -> Option<Arc<str>> {
    match (classify(path), path.rsplit_once('/')) {
        (Some((Kind::File, identity)), _) => Some(identity.into()),
        (_, Some((folder, name))) if stands_for(name, BODY) || stands_for(name, BINDINGS) => {
            match classify(folder)? {
                (Kind::Folder, identity) => Some(identity.into()),
                _ => None,
            }
        }
        _ => None,
    }
}
