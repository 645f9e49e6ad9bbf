//! The reference through which a shader does everything.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute_gpu::{Buffer, CallError, Client, Dispatch, Program, ProgramState, StatusRecord};
use compute_schema::Schema;
use compute_wgsl::{Diagnostics, Shader};
use parking_lot::Mutex;

use crate::assets::{Library, Loaded, ShaderAsset};
use crate::{BufferOptions, RuntimeError};

/// A resolved `.computeShader` asset. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct ShaderRef(Arc<Inner>);

struct Inner {
    asset: ShaderAsset,
    library: Arc<Library>,
    program: Program,
    /// The files as last read. Held across a compile request, so that requests keep the order of reads.
    loaded: Mutex<Option<Loaded>>,
    /// Spares a dispatch the lock above.
    compile_requested: AtomicBool,
}

impl ShaderRef {
    pub(crate) fn new(client: &Client, library: Arc<Library>, asset: ShaderAsset) -> Self {
        Self(Arc::new(Inner {
            program: client.create_program(&asset.identity, &asset.guid),
            asset,
            library,
            loaded: Mutex::default(),
            compile_requested: AtomicBool::new(false),
        }))
    }

    /// The folder's name without `.computeShader`.
    pub fn identity(&self) -> &Arc<str> {
        &self.0.asset.identity
    }

    /// The first part of its resources' keys.
    pub fn guid(&self) -> &Arc<str> {
        &self.0.asset.guid
    }

    /// Reads its files again and compiles them, without waiting for a dispatch.
    /// [`state`](Self::state) says how that went.
    pub fn compile(&self) {
        let mut loaded = self.0.loaded.lock();
        let fresh = self.0.library.load(&self.0.asset);
        // Starting over on the same text would keep a caller who asks on every frame pending for ever.
        let under_way = matches!(self.state(), ProgramState::Pending)
            && loaded.as_ref().is_some_and(|old| old.has_same_text(&fresh));
        if !under_way {
            self.request_compile(loaded.insert(fresh));
        }
    }

    /// Where its latest compile stands.
    pub fn state(&self) -> ProgramState {
        self.0.program.state()
    }

    /// Queues a dispatch, and the first compile if there has been none. `Ok` means queued:
    /// [`status`](Self::status) says whether it ran.
    #[inline]
    pub fn dispatch(&self, call: &Dispatch) -> Result<(), CallError> {
        if !self.0.compile_requested.load(Ordering::Acquire) {
            self.compile_on_first_use();
        }
        self.0.program.dispatch(call)
    }

    /// Sets the value that later dispatches read.
    pub fn set_param(&self, name: &str, value: impl Into<f64>) -> Result<(), CallError> {
        self.with_files(|_| ());
        self.0.program.set_param(name, value)
    }

    /// A buffer that this shader owns. Any shader can bind it.
    pub fn create_buffer(
        &self,
        name: &str,
        options: BufferOptions,
    ) -> Result<Buffer, RuntimeError> {
        Ok(self
            .0
            .program
            .create_buffer(name, options.settle(name, Some(self))?)?)
    }

    /// The buffer it last made under `name`, unless that was destroyed.
    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        self.0.program.buffer(name)
    }

    /// Its parsed `bindings.yaml`.
    pub fn bindings(&self) -> Result<Arc<Schema>, Diagnostics> {
        self.with_files(|loaded| loaded.schema.clone())
    }

    /// What became of its dispatches, one record for each target.
    pub fn status(&self) -> Vec<StatusRecord> {
        self.0.program.status()
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    pub(crate) fn shader(&self) -> Result<Shader, Diagnostics> {
        self.with_files(|loaded| loaded.shader.clone())
    }

    #[cold]
    fn compile_on_first_use(&self) {
        self.with_files(|loaded| {
            if !self.0.compile_requested.load(Ordering::Acquire) {
                self.request_compile(loaded);
            }
        });
    }

    fn request_compile(&self, loaded: &Loaded) {
        match &loaded.shader {
            Ok(shader) => self.0.program.compile(shader.clone()),
            Err(errors) => self
                .0
                .program
                .fail_compile(errors.clone(), loaded.schema.clone().ok()),
        }
        self.0.compile_requested.store(true, Ordering::Release);
    }

    /// Reads the files if nothing has yet.
    fn with_files<T>(&self, read: impl FnOnce(&Loaded) -> T) -> T {
        read(self.0.loaded.lock().get_or_insert_with(|| {
            let loaded = self.0.library.load(&self.0.asset);
            if let Ok(schema) = &loaded.schema {
                self.0.program.declare(schema.clone());
            }
            loaded
        }))
    }
}

impl PartialEq for ShaderRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for ShaderRef {}

impl fmt::Debug for ShaderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ShaderRef({})", self.identity())
    }
}
