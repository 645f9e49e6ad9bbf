//! Puts the crates together.

use std::sync::Arc;

use compute_gpu::{DeviceError, DeviceOptions, Headless, Renderer, wgpu};
use compute_runtime::assets::{self, AssetStore, MemoryStore};
use compute_runtime::{HeadlessRuntime, Runtime};

/// Chooses a runtime's assets and limits.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    store: Arc<dyn AssetStore>,
    asset_limits: assets::Limits,
    gpu_limits: compute_gpu::Limits,
    checked: bool,
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}

impl Builder {
    /// Makes a builder with the default limits, and no shaders but the built-in ones.
    pub fn new() -> Self {
        Self {
            store: Arc::new(MemoryStore::new()),
            asset_limits: assets::Limits::default(),
            gpu_limits: compute_gpu::Limits::default(),
            checked: false,
        }
    }

    /// Sets the store in which the runtime finds shader folders.
    pub fn store(mut self, store: Arc<dyn AssetStore>) -> Self {
        self.store = store;
        self
    }

    /// Sets how large a shader's files may be.
    pub fn asset_limits(mut self, limits: assets::Limits) -> Self {
        self.asset_limits = limits;
        self
    }

    /// Sets how much work may be queued, and how much is kept.
    pub fn gpu_limits(mut self, limits: compute_gpu::Limits) -> Self {
        self.gpu_limits = limits;
        self
    }

    /// Turns on [checked mode](compute_gpu::Limits::checked), whatever the limits say.
    pub fn checked(mut self, checked: bool) -> Self {
        self.checked = checked;
        self
    }

    /// Builds a runtime on the host's device.
    ///
    /// Once a frame, call [`Runtime::end_frame`] on the thread that makes the calls. Submit what
    /// [`Renderer::record`] returns on the thread that renders.
    pub fn build(mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> (Runtime, Renderer) {
        self.gpu_limits.checked |= self.checked;
        let (client, renderer) = compute_gpu::connect(device, queue, self.gpu_limits);
        let runtime = Runtime::new(client, self.store, self.asset_limits);
        (runtime, renderer)
    }

    /// Opens the machine's GPU, and builds a runtime that runs its own frames.
    ///
    /// # Errors
    ///
    /// Fails if the machine has no adapter, or if the adapter cannot open a device.
    pub fn headless(mut self, options: DeviceOptions) -> Result<HeadlessRuntime, DeviceError> {
        self.gpu_limits.checked |= self.checked;
        let gpu = Headless::open_with(options, self.gpu_limits)?;
        Ok(HeadlessRuntime::new(gpu, self.store, self.asset_limits))
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}
