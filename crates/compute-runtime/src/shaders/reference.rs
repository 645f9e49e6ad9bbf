//! The reference through which a shader does everything.

mod reread;
mod text;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use compute_abi::Kernel;
use compute_gpu::{Buffer, CallError, Dispatch, Program, ProgramState, StatusRecord};
use compute_scene::Scene;
use compute_schema::Schema;
use compute_wgsl::{Diagnostics, Shader};
use parking_lot::Mutex;

use crate::assets::{Library, Loaded};
use crate::catalog::Catalog;
use crate::{BufferOptions, RuntimeError};
pub(crate) use text::Origin;
use text::Text;

/// A shader asset, or a registered shader. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct ShaderRef {
    identity: Arc<str>,
    shared: Arc<Shared>,
}

struct Shared {
    program: Program,
    scene: Scene,
    library: Arc<Library>,
    catalog: Weak<Catalog>,
    /// Held across a compile request, so that requests keep the order of reads.
    text: Mutex<Text>,
    /// The kernel last given out, and the files that it was made from.
    kernel: Mutex<Option<(Kernel, Loaded)>>,
    /// Spares a dispatch the lock above.
    compile_requested: AtomicBool,
    was_ever_released: AtomicBool,
    is_dependency: AtomicBool,
    includes_read: Mutex<BTreeSet<String>>,
}

impl ShaderRef {
    pub(crate) fn new(
        catalog: &Arc<Catalog>,
        identity: &Arc<str>,
        guid: &str,
        origin: Origin,
    ) -> Self {
        Self {
            identity: identity.clone(),
            shared: Arc::new(Shared {
                program: catalog.client.create_program(identity, guid),
                scene: catalog.scene.clone(),
                library: catalog.library.clone(),
                catalog: Arc::downgrade(catalog),
                text: Mutex::new(Text::new(origin)),
                kernel: Mutex::default(),
                compile_requested: AtomicBool::new(false),
                was_ever_released: AtomicBool::new(false),
                is_dependency: AtomicBool::new(false),
                includes_read: Mutex::default(),
            }),
        }
    }

    /// The asset's name without `.computeShader`, as it was when this reference was given out.
    pub fn identity(&self) -> &Arc<str> {
        &self.identity
    }

    /// The first part of its resources' keys. It never changes.
    pub fn guid(&self) -> &Arc<str> {
        self.shared.program.owner()
    }

    /// Where its latest compile stands. The dispatches that have failed for want of that compile are
    /// then [seen](compute_gpu::Failure).
    pub fn state(&self) -> ProgramState {
        self.shared.program.state()
    }

    /// The [`state`](Self::state), for a caller that shows content no reason.
    #[doc(hidden)]
    pub fn peek_state(&self) -> ProgramState {
        self.shared.program.peek_state()
    }

    /// Queues a dispatch, and the first compile if there has been none. `Ok` means queued:
    /// [`status`](Self::status) says whether it ran.
    #[inline]
    pub fn dispatch(&self, call: &Dispatch) -> Result<(), CallError> {
        if call.channels().is_some() {
            return self
                .shared
                .scene
                .dispatch(self.program_in_use()?, call.clone());
        }
        self.program_in_use()?.dispatch(call)
    }

    /// The same, with the mesh whose guid is `model` in its `vertices` binding. What `call` binds
    /// fills the other bindings.
    pub fn dispatch_on_vertices(&self, model: &str, call: Dispatch) -> Result<(), CallError> {
        self.shared
            .scene
            .dispatch_on_vertices(self.program_in_use()?, model, call)
    }

    /// Frees its program, and makes its state absent until it is next used. Its buffers, textures
    /// and params stay.
    pub fn release(&self) {
        let _order = self.shared.text.lock();
        self.shared
            .compile_requested
            .store(false, Ordering::Release);
        (self.shared.was_ever_released).store(true, Ordering::Release);
        self.shared.program.release();
    }

    /// Its text as a kernel to specialize and run. It is the same one, with the variants that it has
    /// compiled, until a file or an include changes.
    pub fn kernel(&self) -> Result<Kernel, RuntimeError> {
        self.with_files(|loaded| {
            let mut last = self.shared.kernel.lock();
            if let Some((kernel, _)) = last
                .as_ref()
                .filter(|(_, made_from)| made_from.has_same_text(loaded))
            {
                return Ok(kernel.clone());
            }
            let broken = |errors| RuntimeError::BrokenKernel {
                shader: self.identity.clone(),
                errors,
            };
            let kernel = Kernel::new(
                self.shared.program.clone(),
                loaded.shader.clone().map_err(broken)?,
            );
            Ok(last.insert((kernel, loaded.clone())).0.clone())
        })
    }

    /// Sets the value that later dispatches read.
    pub fn set_param(&self, name: &str, value: impl Into<f64>) -> Result<(), CallError> {
        self.with_files(|_| ());
        self.shared.program.set_param(name, value)
    }

    /// A buffer that this shader owns. Any shader can bind it.
    pub fn create_buffer(
        &self,
        name: &str,
        options: BufferOptions,
    ) -> Result<Buffer, RuntimeError> {
        let desc = options.settle(name, Some(self))?;
        Ok(self.program().create_buffer(name, desc)?)
    }

    /// The buffer it last made under `name`, unless that was destroyed.
    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        self.shared.program.buffer(name)
    }

    /// Its parsed `bindings.yaml`: the same one until that file's text changes.
    pub fn bindings(&self) -> Result<Arc<Schema>, Diagnostics> {
        self.with_files(|loaded| loaded.schema.clone())
    }

    /// What became of its dispatches, one record for each target. Their failures are then
    /// [seen](compute_gpu::Failure).
    pub fn status(&self) -> Vec<StatusRecord> {
        self.shared.program.status()
    }

    /// What its compiled program really uses. It asks for the first compile if there has been none,
    /// and gives `None` until the latest has ended. After a failed edit it answers for the last
    /// good program, and fails if there is none.
    pub fn usage(
        &self,
    ) -> Result<Option<Arc<compute_wgsl::ShaderUsage>>, Arc<compute_gpu::CompileError>> {
        // While there is no room for the compile, it has not ended either.
        let Ok(program) = self.program_in_use() else {
            return Ok(None);
        };
        match program.usage() {
            Ok(usage) => Ok(Some(usage)),
            Err(ProgramState::Failed(reason)) => Err(reason),
            Err(_) => Ok(None),
        }
    }

    /// Whether there is [room](compute_gpu::Client::check_room) for a [`compile`](Self::compile).
    #[doc(hidden)]
    pub fn check_room(&self) -> Result<(), CallError> {
        self.shared.scene.client().check_room()
    }

    /// Makes an asset a [dependency](crate::Runtime::dependencies), under its present identity.
    pub(crate) fn record_dependency(&self) {
        let (Some(asset), Some(catalog)) = (self.asset(), self.shared.catalog.upgrade()) else {
            return;
        };
        if !self.shared.is_dependency.swap(true, Ordering::Relaxed) {
            self.shared.library.warn_without_readme(&asset);
        }
        (catalog.known.lock().dependencies).insert(self.identity.clone());
    }

    pub(crate) fn is_dependency(&self) -> bool {
        self.shared.is_dependency.load(Ordering::Relaxed)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.shared.program
    }

    /// Its program, for which a compile has been asked.
    #[inline]
    pub(crate) fn program_in_use(&self) -> Result<&Program, CallError> {
        if !self.is_in_use() {
            self.check_room()?;
            self.compile_on_first_use();
        }
        Ok(self.program())
    }

    pub(crate) fn shader(&self) -> Result<Shader, Diagnostics> {
        self.with_files(|loaded| loaded.shader.clone())
    }

    /// Whether a compile has been asked for since it was made or released.
    #[inline]
    pub(crate) fn is_in_use(&self) -> bool {
        self.shared.compile_requested.load(Ordering::Acquire)
    }
}

impl PartialEq for ShaderRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Eq for ShaderRef {}

impl fmt::Debug for ShaderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ShaderRef({})", self.identity())
    }
}
