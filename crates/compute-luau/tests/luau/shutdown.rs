//! The Luau state, the runtime, the renderer and the device may be dropped in any order, at any time.

use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use compute_gpu::{DeviceOptions, Limits, Readback, ReadbackState, Renderer, wgpu};
use compute_luau::sandbox::{FileModules, Options, Sandbox, Wake};
use compute_luau::{Surface, TaskWait};
use compute_runtime::assets::{self, MemoryStore, OutputStore, StoreError};
use compute_runtime::{BufferOptions, Runtime};

/// Counts the pictures. Each thread that saves one holds it, so a thread left running shows.
#[derive(Default)]
struct Pictures(AtomicUsize);

impl OutputStore for Pictures {
    fn check(&self, _: &str) -> Result<(), StoreError> {
        Ok(())
    }

    fn write(&self, _: &str, _: &[u8]) -> Result<(), StoreError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

struct Engine {
    sandbox: Sandbox,
    runtime: Runtime,
    renderer: Renderer,
    gpu: (wgpu::Device, wgpu::Queue),
    store: Arc<MemoryStore>,
    pictures: Arc<Pictures>,
    /// One from each frame, so that there is one at each stage.
    reads: Vec<Readback>,
    steps: usize,
}

/// Each is one side's part of a frame.
const STEPS_PER_FRAME: usize = 4;

impl Engine {
    fn start() -> Self {
        compute_testing::claim_device();
        let gpu = compute_gpu::open_device(DeviceOptions::default()).unwrap();
        let (client, renderer) = compute_gpu::connect(&gpu.0, &gpu.1, Limits::default());
        let (store, pictures) = (Arc::new(MemoryStore::new()), Arc::<Pictures>::default());
        let runtime = Runtime::new(client, store.clone(), assets::Limits::default());
        runtime.set_output(pictures.clone());
        let modules = FileModules::new(Vec::new());
        let mut sandbox = Sandbox::new(modules, Options::default()).unwrap();
        let surface = Surface::new(sandbox.lua(), &runtime, &TaskWait).unwrap();
        surface.install(&sandbox.lua().globals()).unwrap();
        let script = include_str!("scripts/faults/in_flight.luau");
        sandbox.start("main.luau", script, &[]).unwrap();
        Self {
            sandbox,
            runtime,
            renderer,
            gpu,
            store,
            pictures,
            reads: Vec::new(),
            steps: 0,
        }
    }

    fn step(&mut self) {
        match self.steps % STEPS_PER_FRAME {
            0 => {
                let options = BufferOptions::bytes(4).readback();
                let buffer = self.runtime.create_buffer("probe", options).unwrap();
                self.reads.push(buffer.read().unwrap());
                buffer.destroy();
                self.runtime.end_frame();
            }
            1 => _ = self.gpu.1.submit(self.renderer.record()),
            2 => {
                self.gpu
                    .0
                    .poll(wgpu::PollType::wait_indefinitely())
                    .unwrap();
                // So that the script gets as far in a number of steps on any machine.
                self.renderer.wait_for_compile(std::time::Duration::MAX);
                self.renderer.collect();
            }
            _ => self.sandbox.step().unwrap(),
        }
        self.steps += 1;
    }

    /// Drops the parts in the order of this number, from 0 to 23, and uses what is left after each.
    fn shut_down(self, order: usize) {
        let mut parts: Vec<Box<dyn Any>> = vec![
            Box::new(self.sandbox),
            Box::new(self.runtime),
            Box::new(self.renderer),
            Box::new(self.gpu),
        ];
        let mut rest = order;
        while !parts.is_empty() {
            let count = parts.len();
            drop(parts.remove(rest % count));
            rest /= count;
            for part in &mut parts {
                if let Some(sandbox) = part.downcast_mut::<Sandbox>() {
                    // It may raise that the runtime has shut down.
                    let _ = sandbox.step();
                } else if let Some(runtime) = part.downcast_ref::<Runtime>() {
                    runtime.end_frame();
                }
            }
        }
        let context = format!("order {order} after {} steps", self.steps);
        for read in &self.reads {
            assert_ne!(read.state(), ReadbackState::Pending, "{context}");
        }
        assert_eq!(Arc::strong_count(&self.pictures), 1, "{context}");
        assert_eq!(Arc::strong_count(&self.store), 1, "{context}");
    }
}

#[test]
fn work_in_flight_outlives_destroys_releases_and_edits() {
    let mut engine = Engine::start();
    while engine.sandbox.wake() != Wake::Never {
        engine.step();
    }
    assert_eq!(engine.pictures.0.load(Ordering::Relaxed), 2);
    assert!(engine.runtime.client().failing().is_empty());
    engine.shut_down(0);
}

#[test]
fn the_parts_may_be_dropped_in_every_order_at_every_step_of_a_frame() {
    for order in 0..24 {
        for step in 0..STEPS_PER_FRAME {
            let mut engine = Engine::start();
            (0..order % 5 * STEPS_PER_FRAME + step).for_each(|_| engine.step());
            engine.shut_down(order);
        }
    }
}

#[test]
fn dropping_a_save_waits_for_the_write_that_it_has_begun() {
    struct Slow(mpsc::SyncSender<()>, Pictures);
    impl OutputStore for Slow {
        fn check(&self, _: &str) -> Result<(), StoreError> {
            Ok(())
        }

        fn write(&self, path: &str, bytes: &[u8]) -> Result<(), StoreError> {
            // Once to say that it has begun, and once to be let go on.
            (0..2).for_each(|_| self.0.send(()).unwrap());
            self.1.write(path, bytes)
        }
    }
    let mut engine = Engine::start();
    let (signal, signalled) = mpsc::sync_channel(0);
    let output = Arc::new(Slow(signal, Pictures::default()));
    engine.runtime.set_output(output.clone());
    let desc = compute_gpu::TextureDesc::image(8, 8, compute_schema::TextureFormat::Rgba8);
    let texture = engine.runtime.client().create_texture("picture", desc);
    let mut saving = (engine.runtime.textures().save(&texture.unwrap(), "a.png")).unwrap();
    while signalled.try_recv().is_err() {
        engine.step();
        let _ = saving.poll().unwrap();
    }
    std::thread::scope(|scope| {
        scope.spawn(move || signalled.recv());
        drop(saving);
        assert_eq!(output.1.0.load(Ordering::Relaxed), 1);
    });
}
