//! A runtime together with the frames that drive it.

use std::sync::Arc;

use compute_assets::{AssetStore, Limits};
use compute_gpu::{Headless, ReadData, Readback, ReadbackError, wgpu};

use crate::Runtime;

/// A [`Runtime`] for a program with no render loop: it submits its own frames.
#[derive(Debug)]
pub struct HeadlessRuntime {
    runtime: Runtime,
    gpu: Headless,
}

impl HeadlessRuntime {
    /// Runs the shaders of `store` on `gpu`.
    pub fn new(gpu: Headless, store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        Self {
            runtime: Runtime::new(gpu.client().clone(), store, limits),
            gpu,
        }
    }

    /// The runtime.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The device and its frames.
    pub fn gpu(&self) -> &Headless {
        &self.gpu
    }

    /// Moves to a new device, as [`Renderer::attach`](compute_gpu::Renderer::attach) does.
    pub fn attach(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.gpu.attach(device, queue);
    }

    /// Runs one frame, as fast as the GPU takes them.
    pub fn frame(&mut self) {
        self.runtime.end_frame();
        self.gpu.frame();
    }

    /// Runs a frame with no jobs and no passes, in which edits still land and queued work goes on.
    pub fn paused_frame(&mut self) {
        self.runtime.finish_reloads();
        self.gpu.frame();
    }

    /// Finishes all the work queued so far, reloads, compiles and readbacks included.
    pub fn drain(&mut self) {
        self.runtime.finish_reloads();
        self.gpu.drain();
    }

    /// Finishes the work that `readback` depends on, and takes its data.
    ///
    /// # Errors
    /// As for [`Headless::wait`].
    pub fn wait(&mut self, readback: &Readback) -> Result<ReadData, ReadbackError> {
        self.gpu.wait(readback)
    }
}
