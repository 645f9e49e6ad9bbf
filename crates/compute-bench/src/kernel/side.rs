//! One kernel on a host of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use compute::abi::{RunArgs, Variant};
use compute::gpu::{Client, KernelTuning, Limits, Probe, TuningBasis, TuningChoice};
use compute::schema::TextureFormat;
use compute::{
    Bind, Buffer, BufferOptions, Builder, Dispatch, LaunchArgs, MemoryStore, ShaderRef, Texture,
    TextureDesc, Usage, Workgroups,
};

use super::{Call, Kernel, Resource, Shape};
use crate::bench::{Bench, timed};
use crate::host::{Host, add_shader};

/// A GPU's clocks drop while the CPU prepares a case, and take this much work to rise again.
const WARM_UP: Duration = Duration::from_millis(600);
const TUNING_DEADLINE: Duration = Duration::from_secs(60);

pub(crate) struct Side<'a> {
    bench: &'a Bench,
    host: Host<'a>,
    call: Prepared,
    /// The resource that the kernel writes, and its contents before a call.
    result: Made,
    start: &'a [u32],
}

enum Prepared {
    Run(Variant, Box<RunArgs>),
    Launch(Box<LaunchArgs>),
    Dispatch(Box<Dispatch>),
}

enum Made {
    Buffer(Buffer),
    Texture(Texture),
}

/// What tuning has chosen so far.
fn choices(host: &Host<'_>) -> Vec<TuningChoice> {
    let programs = Probe::new(host.runtime.client()).programs();
    let reports = programs.into_iter().filter_map(|it| it.tuning);
    reports.flat_map(|it| it.choices).collect()
}

impl<'a> Side<'a> {
    /// A side whose kernel is compiled, and has run once.
    pub(crate) fn new(bench: &'a Bench, kernel: &'a Kernel, tuning: KernelTuning) -> Result<Self> {
        let mut limits = Limits::default();
        limits.kernel_tuning = tuning;
        Self::with(bench, kernel, limits)
    }

    pub(super) fn with(bench: &'a Bench, kernel: &'a Kernel, mut limits: Limits) -> Result<Self> {
        let source = kernel.source;
        let store = MemoryStore::new();
        add_shader(&store, source.name, source.bindings, source.wgsl);
        limits.tuning_cache = None;
        let builder = Builder::new().store(Arc::new(store)).gpu_limits(limits);
        let host = Host::built_by(bench, builder, source.name, 0)?;
        let make = |resource| Made::new(&host.shader, resource);
        let mut made: Vec<_> = kernel.resources.iter().map(make).collect::<Result<_>>()?;
        let mut side = Self {
            bench,
            call: Prepared::new(&host.shader, kernel, &made)?,
            host,
            result: made.pop().context("a kernel needs a resource")?,
            start: &kernel.resources[made.len()].words,
        };
        side.queue_call()?;
        side.host.drain()?;
        Ok(side)
    }

    pub(super) fn client(&self) -> &Client {
        self.host.runtime.client()
    }

    /// Runs frames until tuning has settled, and prints what it found.
    pub(super) fn finish_tuning(&mut self) -> Result<()> {
        let start = Instant::now();
        while (choices(&self.host).iter()).any(|it| it.basis == TuningBasis::Searching) {
            ensure!(start.elapsed() < TUNING_DEADLINE, "tuning never ended");
            self.frame(4)?;
        }
        for choice in choices(&self.host) {
            eprintln!(
                "  {}, after {:.1?}: {}",
                self.host.shader.identity(),
                start.elapsed(),
                choice.program
            );
            for (candidate, ratio) in &choice.times {
                eprintln!("    {ratio:.3} {candidate}");
            }
        }
        Ok(())
    }

    /// Keeps the GPU busy for a while. One that has been idle runs at half its speed or less.
    pub(crate) fn raise_clocks(&mut self, calls_a_frame: u32) -> Result<()> {
        let start = Instant::now();
        while !self.bench.is_on_a_cpu() && start.elapsed() < WARM_UP {
            self.frame(calls_a_frame)?;
        }
        Ok(())
    }

    /// The wall time of a frame of `calls`, from its submit until the GPU is done.
    pub(super) fn frame(&mut self, calls: u32) -> Result<Duration> {
        (0..calls).try_for_each(|_| self.queue_call())?;
        self.host.runtime.end_frame();
        let commands = self.host.renderer.record();
        let took = timed(|| {
            self.bench.queue.submit(commands);
            self.bench.wait_for_gpu()
        })?;
        self.host.renderer.collect();
        Ok(took)
    }

    /// The result of one call on the first inputs.
    pub(super) fn result(&mut self) -> Result<Vec<u32>> {
        self.result.write(self.start)?;
        self.queue_call()?;
        let read = match &self.result {
            Made::Buffer(buffer) => buffer.read()?,
            Made::Texture(texture) => texture.read()?,
        };
        self.host.drain()?;
        Ok(read.take()?.context("a read never arrived")?.to_vec())
    }

    fn queue_call(&self) -> Result<()> {
        match &self.call {
            Prepared::Run(variant, args) => _ = variant.run(args)?,
            Prepared::Launch(args) => _ = self.host.shader.launch(args)?,
            Prepared::Dispatch(call) => self.host.shader.dispatch(call)?,
        }
        Ok(())
    }
}

impl Prepared {
    fn new(shader: &ShaderRef, kernel: &Kernel, made: &[Made]) -> Result<Self> {
        for &(name, value) in &kernel.params {
            shader.set_param(name, value)?;
        }
        let named = kernel.resources.iter().map(|it| it.name).zip(made);
        let dispatch = |workgroups: Workgroups| {
            let binds = made.iter().map(Made::bind);
            let call = binds.fold(Dispatch::new(workgroups), Dispatch::bind);
            Self::Dispatch(Box::new(call))
        };
        Ok(match kernel.call {
            Call::Run(ids) => {
                let mut args = RunArgs::new(ids as u64);
                for (name, resource) in named {
                    let Made::Buffer(buffer) = resource else {
                        bail!("a run takes only buffers");
                    };
                    args.input(name, buffer);
                }
                Self::Run(shader.kernel()?.variant([])?, Box::new(args))
            }
            Call::Launch(ids) => {
                let mut args = LaunchArgs::new();
                for (name, resource) in named {
                    match resource {
                        Made::Buffer(buffer) => args.arg(name, buffer),
                        Made::Texture(texture) => args.arg(name, texture),
                    };
                }
                args.over(ids);
                Self::Launch(Box::new(args))
            }
            Call::Dispatch(counts) => dispatch(counts.map(|it| it as u32).into()),
            Call::Indirect(counts) => {
                let options = BufferOptions::new("u32", 3).usage(Usage::INDIRECT);
                let buffer = shader.create_buffer("workgroups", options)?;
                buffer.write_u32(&counts.map(|it| it as u32), 0)?;
                dispatch(Workgroups::Indirect {
                    buffer: (&buffer).into(),
                    offset: 0,
                })
            }
        })
    }
}

impl Made {
    fn new(shader: &ShaderRef, resource: &Resource) -> Result<Self> {
        let made = match resource.shape {
            Shape::Buffer { element, len } => {
                let options = BufferOptions::new(element, len as u64).readback();
                Self::Buffer(shader.create_buffer(resource.name, options)?)
            }
            Shape::Texture(size) => {
                let desc = match size.map(|it| it as u32) {
                    [width, height, 1] => {
                        TextureDesc::storage(width, height, TextureFormat::Rgba16f)
                    }
                    size => TextureDesc::volume(size, TextureFormat::Rgba16f, true),
                };
                Self::Texture(shader.create_texture(resource.name, desc)?)
            }
        };
        made.write(&resource.words)?;
        Ok(made)
    }

    fn write(&self, words: &[u32]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        match self {
            Self::Buffer(buffer) => buffer.write_bytes(bytes, 0)?,
            Self::Texture(texture) => texture.write_bytes(bytes)?,
        }
        Ok(())
    }

    fn bind(&self) -> Bind {
        match self {
            Self::Buffer(buffer) => buffer.into(),
            Self::Texture(texture) => texture.into(),
        }
    }
}
