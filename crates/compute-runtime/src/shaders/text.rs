//! Where a shader's text comes from, when it is read, and when it is compiled.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_assets::{LoadedShader, ShaderAsset, StoreError};
use compute_gpu::{CallError, Permit, ProgramState};
use compute_wgsl::{Diagnostic, Diagnostics, SourceFile};

use super::ShaderRef;
use super::reread::Reread;
use crate::reload::Rereads;

/// Why a shader's source could not be read, written or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum SourceError {
    #[error("'{0}' is built in, and cannot be written")]
    Builtin(Arc<str>),
    #[error("'{0}' has no source any more: its files have gone, or it was destroyed")]
    Gone(Arc<str>),
    #[error("'{0}' has errors:\n{1}")]
    Broken(Arc<str>, Diagnostics),
    #[error("{0}")]
    File(Diagnostic),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Call(#[from] CallError),
}

const VANISHED: &str = "the shader is no longer here: it was deleted, moved out of the asset \
                        roots, or renamed without its .meta file";
const DESTROYED: &str = "this shader was destroyed";

#[derive(Clone)]
pub(super) enum Origin {
    Asset(Arc<ShaderAsset>),
    /// An asset that was last seen at this store path.
    Vanished(Arc<str>),
    Registered {
        main: SourceFile,
        entry_point: Option<Arc<str>>,
        /// For the text, which is kept even if it is far too long to compile.
        _permit: Arc<Permit>,
    },
    /// Not registered at present.
    Destroyed,
}

pub(super) struct Text {
    origin: Origin,
    /// The files as last read.
    pub(super) loaded: Option<LoadedShader>,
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
    pub(super) fn snapshot(&self) -> (Origin, Option<LoadedShader>) {
        (self.origin.clone(), self.loaded.clone())
    }

    fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
        self.rereads.supersede();
    }
}

impl ShaderRef {
    /// Reads the shader's files again and asks for their compile, without waiting for a dispatch.
    /// [`state`](Self::state) says how that went.
    pub fn compile(&self) {
        self.compile_afresh(&mut self.shared.text.lock());
    }

    /// The shader's WGSL as it is now, without its includes.
    ///
    /// # Errors
    /// If the file cannot be read, or the shader is gone.
    pub fn source(&self) -> Result<String, SourceError> {
        match self.origin() {
            Origin::Asset(asset) => self.library().source(&asset).map_err(SourceError::File),
            Origin::Registered { main, .. } => Ok(main.text.to_string()),
            Origin::Vanished(_) | Origin::Destroyed => {
                Err(SourceError::Gone(self.identity.clone()))
            }
        }
    }

    /// Replaces the shader's WGSL, in its file if it has one, and asks for the compile before returning.
    /// Text that does not compile is no error here: the state will say so.
    ///
    /// # Errors
    /// If the shader is built in or gone, or the store refuses the write.
    pub fn set_source(&self, wgsl: &str) -> Result<(), SourceError> {
        self.check_room()?;
        match self.origin() {
            Origin::Asset(asset) if asset.builtin => {
                return Err(SourceError::Builtin(self.identity.clone()));
            }
            Origin::Asset(asset) => {
                let path = self
                    .library()
                    .main_file(&asset)
                    .map_err(SourceError::File)?;
                self.shared.context.write(&path, wgsl.as_bytes())?;
                // The same text again reloads nothing, and a caller will still wait for ready.
                self.reread(true);
                self.land();
                if !self.is_in_use() {
                    self.compile();
                }
            }
            Origin::Registered { entry_point, .. } => {
                self.register(wgsl, entry_point.as_deref())?
            }
            Origin::Vanished(_) | Origin::Destroyed => {
                return Err(SourceError::Gone(self.identity.clone()));
            }
        }
        Ok(())
    }

    pub(crate) fn register(&self, wgsl: &str, entry_point: Option<&str>) -> Result<(), CallError> {
        let bytes = wgsl.len() + entry_point.map_or(0, str::len);
        let mut text = self.shared.text.lock();
        text.set_origin(Origin::Registered {
            main: SourceFile::new(self.identity.clone(), wgsl),
            entry_point: entry_point.map(Arc::from),
            _permit: self.shared.context.client.keep_text(bytes)?.into(),
        });
        self.compile_afresh(&mut text);
        Ok(())
    }

    pub(crate) fn unregister(&self) {
        let mut text = self.shared.text.lock();
        text.set_origin(Origin::Destroyed);
        text.loaded = None;
        drop(text);
        self.release();
    }

    /// Whether the shader's files have gone, or it was released and has not been used since.
    pub(crate) fn is_gone(&self) -> bool {
        let was_released = self.shared.was_ever_released.load(Ordering::Acquire);
        was_released && !self.is_in_use() && !self.is_launched()
            || matches!(self.shared.text.lock().origin, Origin::Vanished(_))
    }

    pub(crate) fn is_registered(&self) -> bool {
        matches!(self.shared.text.lock().origin, Origin::Registered { .. })
    }

    pub(crate) fn is_destroyed(&self) -> bool {
        matches!(self.shared.text.lock().origin, Origin::Destroyed)
    }

    /// The shader's files as they were last read.
    pub(crate) fn last_read(&self) -> Option<LoadedShader> {
        self.shared.text.lock().loaded.clone()
    }

    /// The shader's asset, if it has one.
    pub(crate) fn asset(&self) -> Option<Arc<ShaderAsset>> {
        match &self.shared.text.lock().origin {
            Origin::Asset(asset) => Some(asset.clone()),
            _ => None,
        }
    }

    /// A reference to this shader under the identity of `asset`, whose files it now reads.
    pub(crate) fn moved_to(&self, asset: ShaderAsset) -> Self {
        let identity = asset.identity.clone();
        let origin = Origin::Asset(Arc::new(asset));
        self.shared.text.lock().set_origin(origin);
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

    /// The shader's files as they are now, and whether its state is about that very text.
    pub(crate) fn peek(&self) -> (LoadedShader, bool) {
        let (origin, earlier) = self.shared.text.lock().snapshot();
        let fresh = self.read(&origin, earlier.as_ref());
        let is_same = earlier.is_some_and(|loaded| loaded.has_same_text(&fresh));
        (fresh, is_same && (self.is_in_use() || self.is_launched()))
    }

    /// The store paths of the shader's own files, and of all that any of its texts has included.
    pub(crate) fn files(&self) -> Vec<String> {
        let mut files = match self.asset() {
            Some(asset) if asset.builtin => return Vec::new(),
            Some(asset) => self.library().own_files(&asset),
            None => Vec::new(),
        };
        files.extend(self.shared.includes_read.lock().iter().cloned());
        files
    }

    /// Reads the files if nothing has yet.
    pub(super) fn with_files<T>(&self, read: impl FnOnce(&LoadedShader) -> T) -> T {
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

    pub(super) fn read(&self, origin: &Origin, earlier: Option<&LoadedShader>) -> LoadedShader {
        let loaded = match origin {
            Origin::Asset(asset) => self.library().reload(asset, earlier),
            Origin::Vanished(path) => LoadedShader::missing(path, VANISHED, earlier),
            Origin::Registered {
                main, entry_point, ..
            } => self.library().load_text(main, entry_point.as_deref()),
            Origin::Destroyed => LoadedShader::missing(&self.identity, DESTROYED, None),
        };
        let includes = loaded.includes().iter().map(|file| file.path.to_string());
        self.shared.includes_read.lock().extend(includes);
        loaded
    }

    fn origin(&self) -> Origin {
        self.shared.text.lock().origin.clone()
    }

    fn compile_afresh(&self, text: &mut Text) {
        text.rereads.supersede();
        let fresh = self.read(&text.origin, text.loaded.as_ref());
        // Starting over on the same text would keep a caller who asks on every frame pending for ever.
        let is_same = |old: &LoadedShader| old.has_same_text(&fresh);
        let under_way = matches!(self.peek_state(), ProgramState::Pending)
            && text.loaded.as_ref().is_some_and(is_same);
        if !under_way {
            self.request_compile(text.loaded.insert(fresh));
        }
    }

    pub(super) fn declare(&self, loaded: &LoadedShader) {
        if let Ok(schema) = &loaded.schema {
            self.program().declare(schema.clone());
        }
    }

    pub(super) fn request_compile(&self, loaded: &LoadedShader) {
        match &loaded.shader {
            Ok(shader) => self.program().compile(shader.clone()),
            Err(errors) => {
                let schema = loaded.schema.clone().ok();
                self.program().fail_compile(errors.clone(), schema);
            }
        }
        if self.is_launched() {
            self.shared.launcher.set_source(loaded.shader.clone());
        }
        self.shared.compile_requested.store(true, Ordering::Release);
    }
}
