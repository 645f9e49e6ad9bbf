//! Where a shader's text comes from, when it is read, and when it is compiled.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_gpu::{Claim, ProgramState};
use compute_wgsl::SourceFile;

use super::ShaderRef;
use super::reread::Reread;
use crate::RuntimeError;
use crate::assets::{Loaded, ShaderAsset};
use crate::rereads::Rereads;

const VANISHED: &str = "the shader is no longer here: it was deleted, moved out of the asset \
                        roots, or renamed without its .meta file";

#[derive(Clone)]
pub(crate) enum Origin {
    Asset(Arc<ShaderAsset>),
    /// An asset that was last seen at this store path.
    Vanished(Arc<str>),
    Registered {
        main: SourceFile,
        entry_point: Option<Arc<str>>,
        /// For the text, which is kept even if it is far too long to compile.
        _claim: Arc<Claim>,
    },
    /// Not registered at present.
    Destroyed,
}

pub(super) struct Text {
    origin: Origin,
    /// The files as last read.
    pub(super) loaded: Option<Loaded>,
    pub(super) rereads: Rereads<Reread>,
}

impl Text {
    pub(super) fn new(origin: Origin) -> Self {
        Self {
            origin,
            loaded: None,
            rereads: Rereads::default(),
        }
    }

    /// What is needed to read the files with the lock released.
    pub(super) fn snapshot(&self) -> (Origin, Option<Loaded>) {
        (self.origin.clone(), self.loaded.clone())
    }

    fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
        self.rereads.supersede();
    }
}

impl ShaderRef {
    /// Reads its files again and compiles them, without waiting for a dispatch.
    /// [`state`](Self::state) says how that went.
    pub fn compile(&self) {
        self.compile_afresh(&mut self.shared.text.lock());
    }

    /// Its WGSL as it is now, without its includes.
    pub fn source(&self) -> Result<String, RuntimeError> {
        match self.origin() {
            Origin::Asset(asset) => self
                .shared
                .library
                .source(&asset)
                .map_err(RuntimeError::Source),
            Origin::Registered { main, .. } => Ok(main.text.to_string()),
            Origin::Vanished(_) | Origin::Destroyed => {
                Err(RuntimeError::Gone(self.identity.clone()))
            }
        }
    }

    /// Replaces its WGSL, in its file if it has one, and asks for the compile before returning.
    /// Text that does not compile is no error here: the state will say so.
    pub fn set_source(&self, wgsl: &str) -> Result<(), RuntimeError> {
        self.check_room()?;
        match self.origin() {
            Origin::Asset(asset) if asset.builtin => {
                return Err(RuntimeError::Builtin(self.identity.clone()));
            }
            Origin::Asset(asset) => {
                let path = (self.shared.library.main_file(&asset)).map_err(RuntimeError::Source)?;
                let bytes = wgsl.as_bytes();
                match self.shared.catalog.upgrade() {
                    Some(catalog) => catalog.write(&path, bytes)?,
                    None => self.shared.library.write(&path, bytes)?,
                }
                // The same text again reloads nothing, and a caller will still wait for ready.
                self.refresh(true);
                if !self.is_in_use() {
                    self.compile();
                }
            }
            Origin::Registered { entry_point, .. } => self.register(wgsl, entry_point.as_deref()),
            Origin::Vanished(_) | Origin::Destroyed => {
                return Err(RuntimeError::Gone(self.identity.clone()));
            }
        }
        Ok(())
    }

    pub(crate) fn register(&self, wgsl: &str, entry_point: Option<&str>) {
        let bytes = wgsl.len() + entry_point.map_or(0, str::len);
        let mut text = self.shared.text.lock();
        text.set_origin(Origin::Registered {
            main: SourceFile::new(self.identity.clone(), wgsl),
            entry_point: entry_point.map(Arc::from),
            _claim: Arc::new(self.shared.scene.client().claim(bytes)),
        });
        self.compile_afresh(&mut text);
    }

    pub(crate) fn unregister(&self) {
        let mut text = self.shared.text.lock();
        text.set_origin(Origin::Destroyed);
        text.loaded = None;
        drop(text);
        self.release();
    }

    /// Whether its files have gone, or it was released and has not been used since.
    pub(crate) fn is_gone(&self) -> bool {
        let was_released = self.shared.was_ever_released.load(Ordering::Acquire);
        was_released && !self.is_in_use()
            || matches!(self.shared.text.lock().origin, Origin::Vanished(_))
    }

    pub(crate) fn is_registered(&self) -> bool {
        matches!(self.shared.text.lock().origin, Origin::Registered { .. })
    }

    pub(crate) fn is_destroyed(&self) -> bool {
        matches!(self.shared.text.lock().origin, Origin::Destroyed)
    }

    /// Its files as it last read them.
    pub(crate) fn last_read(&self) -> Option<Loaded> {
        self.shared.text.lock().loaded.clone()
    }

    /// Its files, if it has any.
    pub(crate) fn asset(&self) -> Option<Arc<ShaderAsset>> {
        match &self.shared.text.lock().origin {
            Origin::Asset(asset) => Some(asset.clone()),
            _ => None,
        }
    }

    /// The same shader under the identity of `asset`, whose files it now reads.
    pub(crate) fn moved_to(&self, asset: ShaderAsset) -> Self {
        let identity = asset.identity.clone();
        self.shared
            .text
            .lock()
            .set_origin(Origin::Asset(Arc::new(asset)));
        Self {
            identity,
            shared: self.shared.clone(),
        }
    }

    pub(crate) fn vanish(&self) {
        let mut text = self.shared.text.lock();
        if let Origin::Asset(asset) = &text.origin {
            let last_place = asset.folder.clone();
            text.set_origin(Origin::Vanished(last_place));
        }
    }

    /// Its files as they are now, and whether its state is about that very text.
    pub(crate) fn peek(&self) -> (Loaded, bool) {
        let (origin, earlier) = self.shared.text.lock().snapshot();
        let fresh = self.read(&origin, earlier.as_ref());
        let is_same = earlier.is_some_and(|loaded| loaded.has_same_text(&fresh));
        (fresh, is_same && self.is_in_use())
    }

    /// The store path of each file that any of its texts has included.
    pub(crate) fn includes_read(&self) -> Vec<String> {
        self.shared.includes_read.lock().iter().cloned().collect()
    }

    /// Reads the files if nothing has yet.
    pub(super) fn with_files<T>(&self, read: impl FnOnce(&Loaded) -> T) -> T {
        let text = &mut *self.shared.text.lock();
        if let Some(loaded) = &text.loaded {
            return read(loaded);
        }
        text.rereads.supersede();
        let loaded = self.read(&text.origin, None);
        self.declare(&loaded);
        read(text.loaded.insert(loaded))
    }

    #[cold]
    pub(super) fn compile_on_first_use(&self) {
        self.with_files(|loaded| {
            if !self.is_in_use() {
                self.request_compile(loaded);
            }
        });
    }

    pub(super) fn read(&self, origin: &Origin, earlier: Option<&Loaded>) -> Loaded {
        let library = &self.shared.library;
        let loaded = match origin {
            Origin::Asset(asset) => library.reload(asset, earlier),
            Origin::Vanished(path) => Loaded::missing(path, VANISHED, earlier),
            Origin::Registered {
                main, entry_point, ..
            } => Loaded::of_text(
                &**library.store(),
                main,
                entry_point.as_deref(),
                &library.limits,
            ),
            Origin::Destroyed => Loaded::missing(&self.identity, "this shader was destroyed", None),
        };
        (self.shared.includes_read.lock()).extend(loaded.includes().map(str::to_owned));
        loaded
    }

    fn origin(&self) -> Origin {
        self.shared.text.lock().origin.clone()
    }

    fn compile_afresh(&self, text: &mut Text) {
        text.rereads.supersede();
        let fresh = self.read(&text.origin, text.loaded.as_ref());
        // Starting over on the same text would keep a caller who asks on every frame pending for ever.
        let under_way = matches!(self.program().peek_state(), ProgramState::Pending)
            && text
                .loaded
                .as_ref()
                .is_some_and(|old| old.has_same_text(&fresh));
        if !under_way {
            self.request_compile(text.loaded.insert(fresh));
        }
    }

    pub(super) fn declare(&self, loaded: &Loaded) {
        if let Ok(schema) = &loaded.schema {
            self.program().declare(schema.clone());
        }
    }

    pub(super) fn request_compile(&self, loaded: &Loaded) {
        match &loaded.shader {
            Ok(shader) => self.program().compile(shader.clone()),
            Err(errors) => {
                (self.program()).fail_compile(errors.clone(), loaded.schema.clone().ok())
            }
        }
        self.shared.compile_requested.store(true, Ordering::Release);
    }
}
