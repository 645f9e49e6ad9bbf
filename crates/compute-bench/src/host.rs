//! An engine's view of compute: the benchmark owns the submit, so it can stop the clock there.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compute::gpu::GpuTiming;
use compute::luau::sandbox::{FileModules, Options, Sandbox};
use compute::luau::{Surface, TaskWait};
use compute::{
    Buffer, BufferOptions, Builder, Dispatch, MemoryStore, Renderer, Runtime, ShaderRef, wgpu,
};

use crate::Bench;

/// One workgroup's worth of `f32`.
pub(crate) const BUFFER_BYTES: u64 = 256;

pub(crate) fn store() -> Arc<MemoryStore> {
    let store = MemoryStore::new();
    let shaders = [
        ("bump", "", include_str!("shaders/bump.wgsl")),
        (
            "bump_by",
            "params: [{ name: amount, default: 1 }]",
            include_str!("shaders/bump_by.wgsl"),
        ),
    ];
    for (name, params, body) in shaders {
        store.insert(
            &format!("{name}.computeShader/bindings.yaml"),
            format!("bindings: [{{ name: data }}]\n{params}"),
        );
        store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
    }
    Arc::new(store)
}

/// A store of shaders, each given as its name, its bindings and its body.
pub(crate) fn store_of(shaders: &[(&str, &[&str], &str)]) -> Arc<MemoryStore> {
    let store = MemoryStore::new();
    for &(name, bindings, body) in shaders {
        store.insert(
            &format!("{name}.computeShader/bindings.yaml"),
            format!("bindings: [{}]", bindings.join(", ")),
        );
        store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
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

pub(crate) struct Host<'a> {
    bench: &'a Bench,
    pub(crate) runtime: Runtime,
    pub(crate) renderer: Renderer,
    pub(crate) shader: ShaderRef,
    pub(crate) buffers: Vec<Buffer>,
}

impl<'a> Host<'a> {
    /// With `shader` compiled, and owning buffers named `b0`, `b1` and so on.
    pub(crate) fn new(bench: &'a Bench, shader: &str, buffers: usize) -> Result<Self> {
        Self::over(bench, store(), shader, buffers)
    }

    /// The same, with the shaders of `store`.
    pub(crate) fn over(
        bench: &'a Bench,
        store: Arc<MemoryStore>,
        shader: &str,
        buffers: usize,
    ) -> Result<Self> {
        Self::built_by(bench, Builder::new().store(store), shader, buffers)
    }

    /// The same, with the shaders and the limits of `builder`.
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
            self.buffers
                .push(self.shader.create_buffer(&format!("b{index}"), options)?);
        }
        Ok(())
    }

    /// A sandbox whose script has run up to its first yield.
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
        let timing = (timings.iter().find(is_it)).with_context(|| {
            format!(
                "for {shader}, the profiler counted {timings:?}; failing: {:?}",
                self.runtime.client().failing()
            )
        })?;
        Ok(Duration::from_secs_f64(timing.ms / 1e3) / calls)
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
        let reads = self.buffers[..over]
            .iter()
            .map(Buffer::read)
            .collect::<Result<Vec<_>, _>>()?;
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

impl Bench {
    /// Such an adapter is given smaller cases.
    pub(crate) fn is_on_a_cpu(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Says so if it cannot.
    pub(crate) fn can_time_the_gpu(&self) -> bool {
        let can = self
            .device
            .features()
            .contains(wgpu::Features::TIMESTAMP_QUERY);
        if !can {
            eprintln!("leaving out GPU times: the device has no timestamp queries");
        }
        can
    }

    pub(crate) fn wait_for_gpu(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// The CPU time of `frame`. The GPU finishes its work afterwards, off the clock.
    pub(crate) fn time_frame(&self, frame: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let took = crate::timing::timed(frame)?;
        self.wait_for_gpu()?;
        Ok(took)
    }

    /// How many times each contender of [`medians`](crate::timing::medians) runs.
    pub(crate) fn runs(&self) -> usize {
        (self.rounds + crate::timing::WARM_UP_ROUNDS) as usize
    }
}
