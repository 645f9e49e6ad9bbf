//! The reference through which a shader does everything.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compute_abi::{Kernel, Launcher};
use compute_assets::{Library, LoadedShader};
use compute_gpu::{
    Buffer, CallError, CompileError, Dispatch, Program, ProgramState, Sampler, SamplerDesc,
    StatusRecord, Texture, TextureDesc,
};
use compute_schema::{Schema, TextureFormat};
use compute_wgsl::{Diagnostics, Shader, ShaderUsage};
use parking_lot::Mutex;

use super::text::{Origin, Text};
use super::{BufferError, BufferOptions, SourceError};
use crate::context::Context;

/// A shader asset, or a registered shader. Cheap to clone, and usable from any thread.
#[derive(Clone)]
pub struct ShaderRef {
    pub(super) identity: Arc<str>,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Shared {
    program: Program,
    pub(super) context: Arc<Context>,
    /// The text. Locked across a compile request, so that requests keep the order of reads.
    pub(super) text: Mutex<Text>,
    /// The kernel last given out, and the files that it was made from.
    kernel: Mutex<Option<(Kernel, LoadedShader)>>,
    pub(super) launcher: Launcher,
    /// Whether the launcher has the text. Changed only while that is locked.
    pub(super) is_launched: AtomicBool,
    /// Spares a dispatch the lock of the text.
    pub(super) compile_requested: AtomicBool,
    pub(super) was_ever_released: AtomicBool,
    is_dependency: AtomicBool,
    pub(super) includes_read: Mutex<BTreeSet<String>>,
}

impl ShaderRef {
    pub(super) fn new(
        context: &Arc<Context>,
        identity: &Arc<str>,
        guid: &str,
        origin: Origin,
    ) -> Self {
        let program = context.client.create_program(identity, guid);
        Self {
            identity: identity.clone(),
            shared: Arc::new(Shared {
                launcher: Launcher::new(program.clone()),
                is_launched: AtomicBool::new(false),
                program,
                context: context.clone(),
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

    /// The first part of the keys of the shader's resources. It never changes.
    pub fn guid(&self) -> &Arc<str> {
        self.shared.program.owner()
    }

    /// The state of the latest compile. The dispatches that have failed for want of that compile are
    /// then [seen](compute_gpu::Failure).
    pub fn state(&self) -> ProgramState {
        self.shared.program.state()
    }

    /// The [`state`](Self::state), without making any failure seen.
    pub fn peek_state(&self) -> ProgramState {
        self.shared.program.peek_state()
    }

    /// Queues a dispatch, and the first compile if there has been none. `Ok` means queued:
    /// [`status`](Self::status) says whether it ran.
    ///
    /// # Errors
    /// As for [`Program::dispatch`].
    #[inline]
    pub fn dispatch(&self, call: &Dispatch) -> Result<(), CallError> {
        if compute_scene::Scene::is_named_by(call) {
            return self
                .shared
                .context
                .scene
                .dispatch(self.program_in_use()?, call.clone());
        }
        self.program_in_use()?.dispatch(call)
    }

    /// Queues a dispatch with the mesh whose guid is `model` in the `vertices` binding. What `call` binds
    /// fills the other bindings.
    ///
    /// # Errors
    /// As for [`dispatch`](Self::dispatch).
    pub fn dispatch_on_vertices(&self, model: &str, call: Dispatch) -> Result<(), CallError> {
        self.shared
            .context
            .scene
            .dispatch_on_vertices(self.program_in_use()?, model, call)
    }

    /// Frees the shader's programs, whose state is absent until it is next used. Its buffers, textures
    /// and params stay.
    pub fn release(&self) {
        let shared = &self.shared;
        let _order = shared.text.lock();
        shared.compile_requested.store(false, Ordering::Release);
        shared.was_ever_released.store(true, Ordering::Release);
        shared.is_launched.store(false, Ordering::Release);
        shared.launcher.release();
        shared.program.release();
    }

    /// The shader as a kernel to specialize and run. It is the same one, with the variants that it has
    /// compiled, until a file or an include changes.
    ///
    /// # Errors
    /// If the files cannot be read or parsed.
    pub fn kernel(&self) -> Result<Kernel, SourceError> {
        self.with_files(|loaded| {
            let mut last = self.shared.kernel.lock();
            if let Some((kernel, made_from)) = &*last
                && made_from.has_same_text(loaded)
            {
                return Ok(kernel.clone());
            }
            let broken = |errors| SourceError::Broken(self.identity.clone(), errors);
            let shader = loaded.shader.clone().map_err(broken)?;
            let kernel = Kernel::new(self.shared.program.clone(), shader);
            Ok(last.insert((kernel, loaded.clone())).0.clone())
        })
    }

    /// Sets the value that later dispatches read.
    ///
    /// # Errors
    /// As for [`Program::set_param`].
    pub fn set_param(
        &self,
        name: &str,
        value: impl Into<compute_gpu::Value>,
    ) -> Result<(), CallError> {
        self.with_files(|_| ());
        self.shared.program.set_param(name, value)
    }

    /// A buffer that this shader owns. Any shader can bind it.
    ///
    /// # Errors
    /// If the type is unknown, or the client refuses the buffer.
    pub fn create_buffer(&self, name: &str, options: BufferOptions) -> Result<Buffer, BufferError> {
        let desc = options.settle(name, Some(self))?;
        Ok(self.program().create_buffer(name, desc)?)
    }

    /// A volume, storage target or history pair that this shader owns. Any shader can bind it.
    ///
    /// # Errors
    /// If the device cannot make such a texture, or a limit is reached.
    pub fn create_texture(&self, name: &str, desc: TextureDesc) -> Result<Texture, CallError> {
        self.program().create_texture(name, desc)
    }

    /// A sampler that this shader owns.
    ///
    /// # Errors
    /// If the name is malformed, or a limit is reached.
    pub fn create_sampler(&self, name: &str, desc: SamplerDesc) -> Result<Sampler, CallError> {
        self.program().create_sampler(name, desc)
    }

    /// Copies a buffer of tight rows of texels into a 2D texture of this width and height, on the
    /// GPU. The texture last made under `name` is used again if it has that size and format.
    ///
    /// # Errors
    /// If the buffer does not hold such texels, or the texture cannot be made.
    pub fn copy_buffer_to_texture(
        &self,
        name: &str,
        source: &Buffer,
        size: [u32; 2],
        format: TextureFormat,
    ) -> Result<Texture, CallError> {
        self.program()
            .copy_buffer_to_texture(name, source, size, format)
    }

    /// The buffer that the shader last made under `name`, unless that was destroyed.
    pub fn buffer(&self, name: &str) -> Option<Buffer> {
        self.shared.program.buffer(name)
    }

    /// The parsed `bindings.yaml`: the same one until that file's text changes.
    ///
    /// # Errors
    /// If the file cannot be read or parsed.
    pub fn bindings(&self) -> Result<Arc<Schema>, Diagnostics> {
        self.with_files(|loaded| loaded.schema.clone())
    }

    /// What became of the shader's dispatches, one record for each target. Their failures are then
    /// [seen](compute_gpu::Failure).
    pub fn status(&self) -> Vec<StatusRecord> {
        self.shared.program.status()
    }

    /// What the compiled program really uses. This asks for the first compile if there has been none,
    /// and gives `None` until the latest has ended. After a failed edit it answers for the last
    /// good program.
    ///
    /// # Errors
    /// If the compile failed, and no earlier one succeeded.
    pub fn usage(&self) -> Result<Option<Arc<ShaderUsage>>, Arc<CompileError>> {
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
    ///
    /// # Errors
    /// If there is none.
    pub fn check_room(&self) -> Result<(), CallError> {
        self.shared.context.client.check_room()
    }

    /// Makes an asset a [dependency](crate::Runtime::dependencies), under its present identity.
    pub(crate) fn record_dependency(&self) {
        let Some(asset) = self.asset() else { return };
        if !self.shared.is_dependency.swap(true, Ordering::Relaxed) {
            self.library().warn_without_readme(&asset);
        }
        self.shared.context.add_dependency(&self.identity);
    }

    pub(super) fn library(&self) -> &Library {
        &self.shared.context.library
    }

    pub(crate) fn is_dependency(&self) -> bool {
        self.shared.is_dependency.load(Ordering::Relaxed)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.shared.program
    }

    /// The program, after asking for its first compile if there has been none.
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
