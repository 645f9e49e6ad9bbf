//! The call side of a whole compute subsystem. It joins the subjects, and forwards to them.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use compute_abi::{AbiError, AlgorithmPath, Algorithms};
use compute_assets::{AssetStore, Limits, MediaKind, OutputStore, ResolveError};
use compute_gpu::{Buffer, CallError, Client, ProgramState, ReportDepth};
use compute_observe::{Owner, Resource};
use compute_scene::Scene;
use compute_schema::Vec3Stride;

use crate::context::Context;
use crate::models::Models;
use crate::reload::{ReloadThread, Reloader};
use crate::schedule::{Jobs, Passes};
use crate::shaders::{Catalog, element_named};
use crate::{
    AssetType, BufferError, BufferOptions, Call, Inspection, Job, MemoryLog, OwnerError, Pass,
    PassDesc, PendingReport, Phase, RegisterError, ShaderRef, Textures, Vfs,
};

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
    reloader: Arc<Reloader>,
    models: Models,
    vfs: Vfs,
    algorithms: Algorithms,
    jobs: Jobs,
    passes: Passes,
}

impl Runtime {
    /// Lists the store's assets. None is read or compiled until it is used or edited.
    pub fn new(client: Client, store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        client.reword_failures(crate::textures::reword_failure);
        let algorithms = Algorithms::new(&client, AlgorithmPath::default());
        let reloader = Reloader::new(client, store, limits);
        Self(Arc::new(Inner {
            _reload_thread: ReloadThread::start(&reloader),
            models: Models::new(&reloader.context),
            vfs: Vfs(reloader.context.clone()),
            reloader,
            algorithms,
            jobs: Jobs::default(),
            passes: Passes::default(),
        }))
    }

    /// The GPU's call side, which answers for the inventory, memory, failures and notices.
    pub fn client(&self) -> &Client {
        &self.context().client
    }

    /// Reduce, scan, compact and sort.
    pub fn algorithms(&self) -> &Algorithms {
        &self.0.algorithms
    }

    /// The meshes, objects, camera and channels.
    pub fn scene(&self) -> &Scene {
        &self.context().scene
    }

    /// The image assets, the environment, and saving.
    pub fn textures(&self) -> &Textures {
        &self.0.reloader.textures
    }

    /// The glTF assets.
    pub fn models(&self) -> &Models {
        &self.0.models
    }

    /// The files under the asset roots.
    pub fn vfs(&self) -> &Vfs {
        &self.0.vfs
    }

    /// Says where saved pictures go. Until it is called, saving is refused.
    pub fn set_output(&self, output: Arc<dyn OutputStore>) {
        *self.textures().output.lock() = Some(output);
    }

    /// Says which pictures [`Textures::compare`] compares with. Until it is called, that is refused.
    #[cfg(feature = "images")]
    pub fn set_expected_pictures(&self, pictures: Arc<compute_assets::images::ExpectedPictures>) {
        *self.textures().expected.lock() = Some(pictures);
    }

    /// The shader asset with this identity or guid, which becomes a
    /// [dependency](Self::dependencies). Every call for one shader gives the same reference.
    ///
    /// # Errors
    /// If the name leads to no shader or to several. A shader that does not compile still resolves.
    pub fn resolve(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        let shader = self.catalog().asset(name);
        shader.inspect(ShaderRef::record_dependency)
    }

    /// Like [`resolve`](Self::resolve), but records no dependency. It also finds registered
    /// shaders, and those whose files have gone since they were first used.
    ///
    /// # Errors
    /// As for `resolve`.
    pub fn shader(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        self.catalog().shader(name)
    }

    /// Compiles WGSL that declares its own bindings, and makes it the shader called `name`. A name
    /// that was registered before keeps its reference. Bad WGSL gives a failed state, not an error.
    ///
    /// # Errors
    /// If the name is malformed or an asset's, or a limit is reached.
    pub fn register_shader(
        &self,
        name: &str,
        wgsl: &str,
        entry_point: Option<&str>,
    ) -> Result<ShaderRef, RegisterError> {
        self.catalog().register(name, wgsl, entry_point)
    }

    /// Frees the program of the shader called `name`, and forgets its text if it was registered.
    /// Its buffers stay. A name that holds no program is left alone.
    pub fn destroy_shader(&self, name: &str) {
        self.catalog().destroy(name);
    }

    /// The state of the shader with this identity or guid. An unknown shader is absent.
    pub fn program_state(&self, name: &str) -> ProgramState {
        let shader = self.catalog().existing(name);
        shader.map_or(ProgramState::Absent, |shader| shader.state())
    }

    /// A buffer that no shader owns, filed under `name`.
    ///
    /// # Errors
    /// If the type is unknown, or the client refuses the buffer.
    pub fn create_buffer(&self, name: &str, options: BufferOptions) -> Result<Buffer, BufferError> {
        let desc = options.settle(name, None)?;
        Ok(self.client().create_buffer(name, desc)?)
    }

    /// [`Buffer::view_as`], for a type as [`BufferOptions::new`] names it. A struct is one of the
    /// shader that made the buffer, and so is the stride of a vec3 unless one is given.
    ///
    /// # Errors
    /// If the type is unknown, or does not fit the buffer.
    pub fn view_buffer(
        &self,
        buffer: &Buffer,
        element: &str,
        stride: Option<Vec3Stride>,
    ) -> Result<Buffer, BufferError> {
        let key = Owner::parse(buffer.label());
        let owner = key.shader.and_then(|guid| self.catalog().existing(&guid));
        Ok(buffer.view_as(element_named(element, stride, &key.name, owner.as_ref())?)?)
    }

    /// The inventory's rows for one shader, given its identity or guid. A guid stands for itself,
    /// so what a shader made stays reachable once the shader is gone.
    ///
    /// # Errors
    /// If the name is no guid, and leads to no one shader.
    pub fn resources_of(&self, shader: &str) -> Result<Vec<Resource>, OwnerError> {
        self.catalog().resources_of(shader)
    }

    /// Queues `call` once a frame. Names in it are looked up anew each time. The shader becomes a
    /// [dependency](Self::dependencies).
    ///
    /// # Errors
    ///
    /// A launch's arguments are wrong, or there is no [room](Client::check_room) for another job.
    pub fn register_job(
        &self,
        phase: Phase,
        shader: &ShaderRef,
        call: impl Into<Call>,
    ) -> Result<Job, AbiError> {
        self.0.jobs.register(phase, shader, call.into())
    }

    /// Runs a launch or a dispatch on every frame from this one on, after the jobs and the earlier passes.
    /// Its shader becomes a [dependency](Self::dependencies).
    ///
    /// # Errors
    ///
    /// A launch's arguments are wrong, or there is no [room](Client::check_room) for another pass.
    pub fn add_pass(&self, desc: PassDesc) -> Result<Pass, AbiError> {
        self.0.passes.add(desc)
    }

    /// The identity of every asset of a type, in order.
    pub fn list(&self, asset_type: AssetType) -> Vec<Arc<str>> {
        let library = &self.context().library;
        match asset_type {
            AssetType::ComputeShader => library.identities(),
            AssetType::Texture => library.media_identities(MediaKind::Texture),
            AssetType::Mesh => library.media_identities(MediaKind::Model),
        }
    }

    /// Reads and checks the files of a shader, or else names a texture, or else decodes a model. It
    /// builds no program and records no dependency.
    ///
    /// # Errors
    /// If the name leads to no asset or to several.
    pub fn inspect(&self, name: &str) -> Result<Inspection, ResolveError> {
        Inspection::of(self, name)
    }

    /// The identities of the shaders, textures and models that were resolved, and of the shaders of
    /// jobs and passes, in the order of first use.
    pub fn dependencies(&self) -> Vec<Arc<str>> {
        let used = self.context().dependencies.lock();
        used.identities.iter().cloned().collect()
    }

    /// The store paths of the files that another machine would need to repeat this run: those of
    /// the dependencies and of what was inspected, what they and registered shaders have included,
    /// the buffers that models have read, and the files whose contents or version were asked for.
    pub fn files_used(&self) -> Vec<String> {
        let mut files = self.context().dependencies.lock().files_read.clone();
        files.extend(self.catalog().files_used());
        files.extend(self.textures().files_used());
        files.retain(|file| self.context().library.has_file(file));
        files.into_iter().collect()
    }

    /// The identities of the shaders that were compiled through [`shader`](Self::shader) alone, and
    /// whose files are not among the [`files_used`](Self::files_used).
    pub fn shaders_left_behind(&self) -> Vec<Arc<str>> {
        self.catalog().left_behind()
    }

    /// Starts a report of what the resources need, as the calls before this one leave them. It
    /// measures, and frees nothing.
    ///
    /// # Errors
    /// If the client has no room for the call.
    pub fn memory_report(&self) -> Result<PendingReport, CallError> {
        PendingReport::start(self.catalog(), ReportDepth::Full)
    }

    /// Writes the resources that exist now to `to`, and from then on each change. `to` should be
    /// buffered.
    ///
    /// # Errors
    /// If the first line cannot be written, or the log's thread cannot start.
    pub fn log_memory(&self, to: impl Write + Send + 'static) -> io::Result<MemoryLog> {
        MemoryLog::start(self.catalog(), to)
    }

    /// Ends the call side's frame: lands the edits that have been read, queues the jobs and then the
    /// passes, and hands the frame's calls to the render side. It waits for no reload.
    pub fn end_frame(&self) {
        self.textures().follow_device();
        self.0.reloader.end_frame();
        self.0.jobs.queue();
        self.0.passes.queue(self.scene());
        self.scene().end_frame();
        self.algorithms().end_frame();
        self.client().flush();
    }

    /// Waits until the changes that the store has reported are read, and lands them: the shaders that
    /// they changed are pending when it returns. For tests and tools; frames land edits by themselves.
    pub fn finish_reloads(&self) {
        self.0.reloader.finish();
    }

    /// How many times an edit from outside the runtime has changed a shader.
    pub fn shader_reloads(&self) -> u64 {
        self.0.reloader.shader_reloads.load(Ordering::Relaxed)
    }

    /// How many times an edit or a saved picture has changed a resident texture.
    pub fn texture_reloads(&self) -> u64 {
        self.0.reloader.texture_reloads.load(Ordering::Relaxed)
    }

    /// Whether a job or a pass will run on the next frame.
    pub fn has_repeated_calls(&self) -> bool {
        !self.0.jobs.is_empty() || !self.0.passes.is_empty()
    }

    /// Undoes what callers have made and set, so that a script can start again.
    ///
    /// Each job, pass, object, mesh, buffer, texture and sampler goes, unless it has a handle. So do
    /// registered shaders, set params, the camera, the environment and ray tracing. Shader assets stay
    /// compiled, and texture assets resident.
    pub fn reset(&self) {
        self.0.jobs.cancel_unheld();
        self.0.passes.remove_unheld();
        self.catalog().destroy_registered();
        self.models().forget_uploads();
        self.textures().forget_environment();
        self.scene().reset();
        self.client().reset();
    }

    pub(crate) fn context(&self) -> &Context {
        &self.0.reloader.context
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.0.reloader.catalog
    }
}
