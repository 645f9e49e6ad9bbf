//! What the page's script calls: a host that draws the simulation on a canvas.

use std::sync::Arc;

use compute::gpu::CompileError;
use compute::wgpu::{self, util::TextureBlitter};
use compute::{Builder, DeviceOptions, MemoryStore, ProgramState, Renderer, Runtime};
use compute_web::{PIXELS, Simulation};
use js_sys::{Map, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

/// A runtime on the browser's device, and the canvas that it draws to.
#[wasm_bindgen]
pub(crate) struct Host {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    blitter: TextureBlitter,
    runtime: Runtime,
    renderer: Renderer,
    simulation: Simulation,
}

/// Where the latest text of the shader stands.
#[wasm_bindgen(getter_with_clone)]
pub(crate) struct Compile {
    /// `absent`, `pending`, `ready` or `failed`.
    pub state: String,
    /// Why the text failed, as the command would print it.
    pub errors: String,
    /// The lines of the text that the errors are at.
    pub lines: Vec<u32>,
}

#[wasm_bindgen]
#[allow(unreachable_pub, reason = "wasm-bindgen exports only what is `pub`")]
impl Host {
    /// Opens a device for `canvas`. `pack` maps the path of each file of a pack to its bytes.
    pub async fn open(canvas: HtmlCanvasElement, pack: Map) -> Result<Host, JsError> {
        let mut files = Vec::new();
        pack.for_each(&mut |bytes, path| {
            files.push((
                path.as_string().unwrap_or_default(),
                Uint8Array::new(&bytes).to_vec(),
            ));
        });
        let store = Arc::new(MemoryStore::from_pack(files)?);

        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = instance.request_adapter(&Default::default()).await?;
        let descriptor = compute::device_descriptor(&adapter, DeviceOptions::default());
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let (runtime, renderer) = Builder::new().store(store).build(&device, &queue);
        device.set_device_lost_callback(runtime.client().loss_listener());

        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let config = surface.get_default_config(&adapter, PIXELS, PIXELS);
        let config = config.ok_or_else(|| JsError::new("the adapter cannot draw to a canvas"))?;
        surface.configure(&device, &config);
        Ok(Self {
            simulation: Simulation::new(&runtime).map_err(to_script)?,
            blitter: TextureBlitter::new(&device, config.format),
            device,
            queue,
            surface,
            runtime,
            renderer,
        })
    }

    /// Queues the next steps, unless the last ones still wait for a compile.
    pub fn advance(&self, x: Option<f32>, y: Option<f32>) -> Result<(), JsError> {
        if self.renderer.stats().blocked_commands > 0 {
            return Ok(());
        }
        let pointer = x.zip(y).map(<[f32; 2]>::from);
        self.simulation.advance(pointer).map_err(to_script)
    }

    /// Queues a fresh start of the simulation.
    pub fn seed(&self) -> Result<(), JsError> {
        self.simulation.seed().map_err(to_script)
    }

    /// Submits what is queued, and shows the picture.
    pub fn draw(&mut self) {
        self.runtime.end_frame();
        self.queue.submit(self.renderer.record());

        if let Some(picture) = self.renderer.texture(self.simulation.picture.key())
            && let wgpu::CurrentSurfaceTexture::Success(canvas) = self.surface.get_current_texture()
        {
            let target = canvas.texture.create_view(&Default::default());
            let mut encoder = self.device.create_command_encoder(&Default::default());
            self.blitter
                .copy(&self.device, &mut encoder, picture, &target);
            self.queue.submit([encoder.finish()]);
        }
    }

    /// The shader's text.
    pub fn source(&self) -> Result<String, JsError> {
        Ok(self.simulation.shader.source()?)
    }

    /// Replaces the shader's text. While that is broken, the last good text runs.
    #[wasm_bindgen(js_name = setSource)]
    pub fn set_source(&self, wgsl: &str) -> Result<(), JsError> {
        Ok(self.simulation.shader.set_source(wgsl)?)
    }

    /// Where the shader's latest text stands.
    pub fn compile(&self) -> Compile {
        let state = self.simulation.shader.state();
        let (mut errors, mut lines) = (String::new(), Vec::new());
        if let ProgramState::Failed(error) = &state {
            errors = error.to_string();
            if let CompileError::Source(list) = &**error {
                let shown = list.iter().filter(|it| it.file.ends_with("/shader.wgsl"));
                lines.extend(shown.filter(|it| it.excerpt.is_some()).map(|it| it.line));
            }
        }
        Compile {
            state: state.as_str().into(),
            errors,
            lines,
        }
    }

    /// Why there is no device any more, if so.
    #[wasm_bindgen(js_name = deviceLoss)]
    pub fn device_loss(&self) -> Option<String> {
        Some(self.runtime.client().device_loss()?.to_string())
    }
}

fn to_script(error: Box<dyn std::error::Error + Send + Sync>) -> JsError {
    JsError::new(&error.to_string())
}

/// Makes a panic an error with its message, where the script would see only "unreachable".
pub(crate) fn throw_panics() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}
