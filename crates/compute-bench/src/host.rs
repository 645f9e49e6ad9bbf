//! An engine's view of compute: the benchmark owns the submit, so it can stop the clock there.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use compute::gpu::GpuTiming;
use compute::luau::sandbox::{FileModules, Options, Sandbox};
use compute::luau::{Surface, TaskWait};
use compute::{
    Buffer, BufferOptions, Builder, Dispatch, MemoryStore, Renderer, Runtime, ShaderRef,
};

use crate::bench::Bench;

/// The size of a host's buffers: one workgroup's worth of `f32`.
pub(crate) const BUFFER_BYTES: u64 = 256;

pub(crate) fn add_shader(store: &MemoryStore, name: &str, yaml: &str, wgsl: &str) {
    store.insert(&format!("{name}.computeShader/bindings.yaml"), yaml);
    store.insert(&format!("{name}.computeShader/shader.wgsl"), wgsl);
}

/// A store of `bump` and `bump_by`, which add to each element of one buffer.
pub(crate) fn store() -> Arc<MemoryStore> {
    let bump = include_str!("shaders/bump.wgsl");
    let store = store_of(&[("bump", &["{ name: data }"], bump)]);
    let yaml = "bindings: [{ name: data }]\nparams: [{ name: amount, default: 1 }]";
    let bump_by = include_str!("shaders/bump_by.wgsl");
    add_shader(&store, "bump_by", yaml, bump_by);
    store
}

/// A store of shaders, each given as its name, its bindings and its body.
pub(crate) fn store_of(shaders: &[(&str, &[&str], &str)]) -> Arc<MemoryStore> {
    let store = MemoryStore::new();
    for &(name, bindings, body) in shaders {
        let yaml = format!("bindings: [{}]", bindings.join(", "));
        add_shader(&store, name, &yaml, body);
    }
    Arc::new(store)
}

pub(crate) fn no_modules() -> FileModules {
    FileModules::new(Vec::new())
}

/// A sandbox whose script has run up to its first yield.
pub(crate) fn start_script(runtime: &Runtime, source: &str, args: &[String]) -> Result<Sandbox> {
    let mut sandbox = Sandbox::new(no_modules(), Options::default())?;
    let install = |surface: Surface| {
        for (name, module) in surface.builtin_modules() {
            sandbox.register_builtin(name, module)?;
        }
        surface.install(&sandbox.lua().globals())
    };
    Surface::new(sandbox.lua(), runtime, &TaskWait)
        .and_then(install)
        .map_err(|error| anyhow::anyhow!("{error}"))?;
    sandbox.start("bench.luau", source, args)?;
    Ok(sandbox)
}

/// A runtime on the benchmark's device, with one shader and its buffers.
pub(crate) struct Host<'a> {
    bench: &'a Bench,
    pub(crate) runtime: Runtime,
    pub(crate) renderer: Renderer,
    pub(crate) shader: ShaderRef,
    pub(crate) buffers: Vec<Buffer>,
}

impl<'a> Host<'a> {
    /// A host whose `shader` is compiled, and owns buffers named `b0`, `b1` and so on.
    pub(crate) fn new(bench: &'a Bench, shader: &str, buffers: usize) -> Result<Self> {
        Self::over(bench, store(), shader, buffers)
    }

    /// As [`new`](Self::new), with the shaders of `store`.
    pub(crate) fn over(
        bench: &'a Bench,
        store: Arc<MemoryStore>,
        shader: &str,
        buffers: usize,
    ) -> Result<Self> {
        Self::built_by(bench, Builder::new().store(store), shader, buffers)
    }

    /// As [`new`](Self::new), with the shaders and the limits of `builder`.
    pub(crate) fn built_by(
        bench: &'a Bench,
        builder: Builder,
        shader: &str,
        buffers: usize,
    ) -> Result<Self> {
        let (runtime, renderer) = builder.build(&bench.device, &bench.queue);
        let shader = runtime.resolve(shader)?;
        shader.compile();
        let mut host = Self {
            bench,
            runtime,
            renderer,
            shader,
            buffers: Vec::new(),
        };
        host.add_buffers(buffers)?;
        host.drain()?;
        Ok(host)
    }

    pub(crate) fn add_buffers(&mut self, count: usize) -> Result<()> {
        for index in self.buffers.len()..self.buffers.len() + count {
            let options = BufferOptions::bytes(BUFFER_BYTES).readback();
            let buffer = self.shader.create_buffer(&format!("b{index}"), options)?;
            self.buffers.push(buffer);
        }
        Ok(())
    }

    pub(crate) fn script(&self, source: &str, args: &[String]) -> Result<Sandbox> {
        start_script(&self.runtime, source, args)
    }

    /// Makes `count` calls that take the first `over` buffers in turn, and submits the frame.
    pub(crate) fn dispatch_frame(&mut self, count: usize, over: usize) -> Result<()> {
        for buffer in self.buffers[..over].iter().cycle().take(count) {
            self.shader.dispatch(&Dispatch::new(1).bind(buffer))?;
        }
        self.submit();
        Ok(())
    }

    /// The CPU time of a script's frame, until it is submitted.
    pub(crate) fn time_step(&mut self, script: &mut Sandbox) -> Result<Duration> {
        self.bench.time_frame(|| {
            script.step()?;
            self.submit();
            Ok(())
        })
    }

    pub(crate) fn submit(&mut self) {
        self.runtime.end_frame();
        let commands = self.renderer.record();
        if !commands.is_empty() {
            self.bench.queue.submit(commands);
        }
    }

    pub(crate) fn drain(&mut self) -> Result<()> {
        loop {
            self.submit();
            self.bench.wait_for_gpu()?;
            self.renderer.collect();
            if self.renderer.is_idle() {
                return Ok(());
            }
        }
    }

    /// Finishes the frame, and gives the GPU time of one of the `calls` dispatches of `shader` in it.
    pub(crate) fn gpu_time(&mut self, shader: &str, calls: u32) -> Result<Duration> {
        self.drain()?;
        let timings = self.runtime.client().gpu_frame();
        let is_it = |timing: &&GpuTiming| {
            timing.name.strip_prefix("compute.") == Some(shader)
                && timing.dispatches == u64::from(calls)
        };
        let Some(timing) = timings.iter().find(is_it) else {
            let failing = self.runtime.client().failing();
            bail!("for {shader}, the profiler counted {timings:?}; failing: {failing:?}");
        };
        Ok(Duration::from_secs_f64(timing.ms / 1e3) / calls)
    }

    /// The GPU time of the last frame's dispatches whose names contain `part`.
    pub(crate) fn gpu_frame_time(&self, part: &str) -> Duration {
        let timings = self.runtime.client().gpu_frame();
        let named = timings.iter().filter(|timing| timing.name.contains(part));
        Duration::from_secs_f64(named.map(|timing| timing.ms / 1e3).sum())
    }

    pub(crate) fn read<T: bytemuck::Pod>(&mut self, buffer: &Buffer) -> Result<Vec<T>> {
        let read = buffer.read()?;
        self.drain()?;
        Ok(read.take()?.context("a read never arrived")?.to_vec())
    }

    /// A readable buffer of these words.
    pub(crate) fn upload<T: bytemuck::Pod>(&self, items: &[T]) -> Result<Buffer> {
        let options = BufferOptions::bytes(size_of_val(items) as u64).readback();
        let buffer = self.shader.create_buffer("data", options)?;
        buffer.write_bytes(bytemuck::cast_slice(items), 0)?;
        Ok(buffer)
    }

    /// Checks that every element of the first `over` buffers has come to `expected`.
    pub(crate) fn check(&mut self, over: usize, expected: usize) -> Result<()> {
        let reads: Vec<_> = Result::from_iter(self.buffers[..over].iter().map(Buffer::read))?;
        self.drain()?;
        for read in reads {
            let values = read.take()?.map(|data| data.to_vec::<f32>());
            ensure!(
                values == Some(vec![expected as f32; 64]),
                "expected {expected}, and read {values:?}"
            );
        }
        Ok(())
    }
}
