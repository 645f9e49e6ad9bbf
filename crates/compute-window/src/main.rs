//! A small engine that embeds compute. This thread has the window, the device and the submit.

mod draw;
mod gpu;
mod handoff;
mod scheduler;
mod scripts;
mod store;
mod world;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use compute::{Builder, Renderer};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use draw::{Batch, Drawing};
use gpu::Gpu;
use scripts::{Script, Scripts};
use store::Pack;
use world::World;

/// Draws beads that a kernel culls and counts on the GPU.
#[derive(Parser)]
struct Options {
    /// Runs this script instead of the built-in one.
    script: Option<PathBuf>,
    /// Stops the clock at this time.
    #[arg(long, value_name = "SECONDS")]
    at: Option<f64>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    // Failed compiles and dispatches are logged to whichever subscriber the host installs.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .init();
    let script = Script::load(options.script.as_deref(), options.at)?;

    let events = EventLoop::new().context("cannot reach a display")?;
    let mut app = App {
        script,
        waker: events.create_proxy(),
        engine: None,
        outcome: Ok(()),
    };
    events.run_app(&mut app)?;
    app.outcome
}

struct Engine {
    window: Arc<Window>,
    gpu: Gpu,
    renderer: Renderer,
    client: compute::gpu::Client,
    drawing: Drawing,
    scripts: Scripts,
    /// The draws that the scripts last asked for.
    batches: Vec<Batch>,
}

impl Engine {
    fn start(events: &ActiveEventLoop, script: Script, waker: EventLoopProxy<()>) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("compute")
            .with_inner_size(LogicalSize::new(960, 600));
        let window = Arc::new(events.create_window(attributes)?);
        let gpu = Gpu::open(events, window.clone())?;

        let builder = Builder::new().store(Arc::new(Pack));
        let (runtime, renderer) = builder.build(&gpu.device, &gpu.queue);
        let world = World::new(&gpu.device);
        let imported = world.import(runtime.client())?;
        // This fails only once the event loop is over, when there is nobody to wake.
        let wake = move || _ = waker.send_event(());

        Ok(Self {
            drawing: Drawing::new(&gpu.device, gpu.format(), &world.glow),
            client: runtime.client().clone(),
            scripts: Scripts::start(runtime, imported, script, gpu.aspect(), wake)?,
            batches: Vec::new(),
            window,
            gpu,
            renderer,
        })
    }

    fn frame(&mut self) -> Result<()> {
        // A hidden window takes no frames, so its scripts pause.
        let Some(target) = self.gpu.acquire()? else {
            return Ok(());
        };
        // Without a new frame from the scripts, their last one is drawn again.
        let mut commands = Vec::new();
        if let Some(batches) = self.scripts.frames.take() {
            self.batches = batches;
            commands = self.renderer.record();
            self.scripts.frames.release(self.gpu.aspect());
        }
        // A larger engine would open another device here, and give it to `Renderer::attach`.
        if let Some(reason) = self.client.device_loss() {
            anyhow::bail!("{reason}");
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.drawing
            .encode(&mut encoder, &target.texture, &self.renderer, &self.batches)?;
        commands.push(encoder.finish());

        // Submitting also polls the device, which is what brings in a script's readbacks.
        self.gpu.queue.submit(commands);
        self.window.pre_present_notify();
        self.gpu.queue.present(target);
        Ok(())
    }

    /// Stops the engine. The scripts end first, while their calls still have a render side to go to.
    fn stop(self) -> Result<()> {
        let outcome = self.scripts.stop();
        self.gpu.finish()?;
        outcome
    }
}

struct App {
    script: Script,
    waker: EventLoopProxy<()>,
    engine: Option<Engine>,
    outcome: Result<()>,
}

impl App {
    fn exit_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() && self.outcome.is_ok() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.engine.is_none() {
            let started = Engine::start(events, self.script.clone(), self.waker.clone());
            let outcome = started.map(|engine| self.engine = Some(engine));
            self.exit_on_error(events, outcome);
        }
    }

    /// The scripts have a frame ready, or have ended.
    fn user_event(&mut self, events: &ActiveEventLoop, (): ()) {
        match &self.engine {
            Some(engine) if engine.scripts.have_ended() => events.exit(),
            Some(engine) => engine.window.request_redraw(),
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(engine) = &mut self.engine else {
            return;
        };
        match event {
            WindowEvent::RedrawRequested => {
                let outcome = engine.frame();
                self.exit_on_error(events, outcome);
            }
            WindowEvent::Resized(_) | WindowEvent::Occluded(false) => {
                engine.window.request_redraw();
            }
            WindowEvent::CloseRequested => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        if let Some(engine) = self.engine.take() {
            self.exit_on_error(events, engine.stop());
        }
    }
}
