//! The call side of a whole compute subsystem.

use std::sync::Arc;

use compute_abi::{AlgorithmPath, Algorithms};
use compute_gpu::{Buffer, Client, ProgramState};
use compute_observe::Resource;
use compute_scene::Scene;
use parking_lot::Mutex;

use crate::assets::{AssetStore, Limits, ResolveError};
use crate::catalog::{Catalog, ReloadThread};
use crate::jobs::Jobs;
use crate::passes::Passes;
use crate::scene_assets::LoadedModels;
use crate::{BufferOptions, OutputStore, RuntimeError, ShaderRef};

/// Resolves assets and takes calls, from any thread. Clones share everything.
#[derive(Clone)]
pub struct Runtime(Arc<Inner>);

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime").finish_non_exhaustive()
    }
}

struct Inner {
    _reload_thread: ReloadThread,
    catalog: Arc<Catalog>,
    algorithms: Algorithms,
    jobs: Jobs,
    passes: Passes,
    models: LoadedModels,
    output: Mutex<Option<Arc<dyn OutputStore>>>,
    #[cfg(feature = "images")]
    picture_writers: Arc<std::sync::atomic::AtomicUsize>,
}

impl Runtime {
    /// Lists the store's assets. None is read or compiled until it is used or edited.
    pub fn new(client: Client, store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        client.reword_failures(crate::textures::reword);
        let algorithms = Algorithms::new(&client, AlgorithmPath::default());
        let catalog = Catalog::new(client, store, limits);
        Self(Arc::new(Inner {
            _reload_thread: ReloadThread::start(&catalog),
            algorithms,
            catalog,
            jobs: Jobs::default(),
            passes: Passes::default(),
            models: LoadedModels::default(),
            output: Mutex::default(),
            #[cfg(feature = "images")]
            picture_writers: Arc::default(),
        }))
    }

    /// The GPU's call side, which answers for the inventory, memory, failures and notices.
    pub fn client(&self) -> &Client {
        &self.0.catalog.client
    }

    /// Reduce, scan, compact and sort.
    pub fn algorithms(&self) -> &Algorithms {
        &self.0.algorithms
    }

    /// Its meshes, objects, camera and channels.
    pub fn scene(&self) -> &Scene {
        &self.0.catalog.scene
    }

    /// Says where saved pictures go. Until it is called, saving is refused.
    pub fn set_output(&self, output: Arc<dyn OutputStore>) {
        *self.0.output.lock() = Some(output);
    }

    /// The shader asset with this identity or guid, which becomes a
    /// [dependency](Self::dependencies). Every call for one shader gives the same reference.
    pub fn resolve(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        (self.catalog().asset(name)).inspect(ShaderRef::record_dependency)
    }

    /// Like [`resolve`](Self::resolve), but records no dependency. It also finds registered
    /// shaders, and those whose files have gone since they were first used.
    pub fn shader(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        self.catalog().shader(name)
    }

    /// The state of the shader with this identity or guid. One that is unknown is absent.
    pub fn program_state(&self, name: &str) -> ProgramState {
        self.existing(name)
            .map_or(ProgramState::Absent, |shader| shader.state())
    }

    /// A buffer that no shader owns, filed under `name`.
    pub fn create_buffer(
        &self,
        name: &str,
        options: BufferOptions,
    ) -> Result<Buffer, RuntimeError> {
        Ok(self
            .client()
            .create_buffer(name, options.settle(name, None)?)?)
    }

    /// The inventory's rows for one shader, given its identity or guid. A guid stands for itself,
    /// so what a shader made stays reachable once the shader is gone.
    pub fn resources_of(&self, shader: &str) -> Result<Vec<Resource>, RuntimeError> {
        if shader.trim().is_empty() {
            return Err(RuntimeError::BlankOwner);
        }
        let inventory = self.client().inventory();
        let is_guid =
            || uuid::Uuid::try_parse(shader).is_ok() || inventory.owned_by(shader).next().is_some();
        let guid = match self.existing(shader) {
            Some(resolved) => resolved.guid().clone(),
            None if is_guid() => shader.into(),
            None => self.catalog().library.find(shader)?.guid,
        };
        Ok(inventory.owned_by(&guid).cloned().collect())
    }

    /// Ends the call side's frame: lands the edits that have been read, queues the jobs and then the
    /// passes, and hands the frame's calls to the render side. It waits for no reload.
    pub fn end_frame(&self) {
        self.catalog().follow_the_device();
        self.catalog().take_up_changes();
        self.jobs().queue();
        self.passes().queue(self.scene());
        self.scene().end_frame();
        self.algorithms().end_frame();
        self.client().flush();
    }

    /// Waits until the changes that the store has reported are read, and lands them: the shaders that
    /// they changed are pending when it returns. For tests and tools; frames land edits by themselves.
    pub fn finish_reloads(&self) {
        self.catalog().finish_reloads();
    }

    pub(crate) fn passes(&self) -> &Passes {
        &self.0.passes
    }

    pub(crate) fn loaded_models(&self) -> &LoadedModels {
        &self.0.models
    }

    pub(crate) fn jobs(&self) -> &Jobs {
        &self.0.jobs
    }

    #[cfg(feature = "images")]
    pub(crate) fn output(&self) -> Option<Arc<dyn OutputStore>> {
        self.0.output.lock().clone()
    }

    #[cfg(feature = "images")]
    pub(crate) fn picture_writers(&self) -> &Arc<std::sync::atomic::AtomicUsize> {
        &self.0.picture_writers
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.0.catalog
    }

    pub(crate) fn existing(&self, name: &str) -> Option<ShaderRef> {
        self.catalog().known.lock().existing(name)
    }
}
