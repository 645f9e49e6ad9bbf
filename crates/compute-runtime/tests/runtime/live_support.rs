//! A runtime over any store, and shaders whose result shows which text is running.

use std::sync::Arc;
use std::time::{Duration, Instant};

use compute_gpu::{Buffer, DeviceOptions, Dispatch, Headless, ProgramState};
use compute_runtime::assets::{AssetStore, Limits, MemoryStore};
use compute_runtime::{BufferOptions, HeadlessRuntime, Runtime, ShaderRef};

pub(crate) const BINDINGS: &str =
    "bindings: [{ name: data }]\nparams: [{ name: gain, default: 1 }]\n";

/// Stores `value * gain` in the first element, and counts its runs in the second.
pub(crate) fn body(value: impl std::fmt::Display) -> String {
    format!(
        "@compute @workgroup_size(1)\nfn main() {{ data[0] = f32({value}) * params.gain; data[1] += 1.0; }}\n"
    )
}

/// A body whose value is the `VALUE` of the file that it includes.
pub(crate) fn including(path: &str) -> String {
    format!("#include \"{path}\"\n{}", body("VALUE"))
}

pub(crate) fn constant(value: u32) -> String {
    format!("const VALUE = {value};\n")
}

/// Complete WGSL that stores `value`.
pub(crate) fn complete(value: impl std::fmt::Display) -> String {
    format!(
        "// @domain: compute\n@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n\
         @compute @workgroup_size(1) fn main() {{ data[0] = f32({value}); }}\n"
    )
}

pub(crate) fn add_shader(store: &MemoryStore, name: &str, body: &str) {
    store.insert(&format!("{name}.computeShader/bindings.yaml"), BINDINGS);
    store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
}

pub(crate) struct Live {
    pub(crate) host: HeadlessRuntime,
    pub(crate) runtime: Runtime,
}

/// A shader, and the buffer that it runs over.
pub(crate) struct Running {
    pub(crate) shader: ShaderRef,
    pub(crate) data: Buffer,
}

impl Running {
    pub(crate) fn of(shader: ShaderRef) -> Self {
        let data = shader.create_buffer("data", BufferOptions::new("f32", 2).readback());
        Self {
            data: data.unwrap(),
            shader,
        }
    }

    pub(crate) fn state(&self) -> &'static str {
        self.shader.state().as_str()
    }

    /// Why it has failed, or nothing.
    pub(crate) fn reason(&self) -> String {
        match self.shader.state() {
            ProgramState::Failed(reason) => reason.to_string(),
            _ => String::new(),
        }
    }
}

impl Live {
    pub(crate) fn on(store: Arc<dyn AssetStore>) -> Self {
        Self::with_limits(store, Limits::default())
    }

    pub(crate) fn with_limits(store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        compute_testing::claim_device();
        let gpu = Headless::open(DeviceOptions::default())
            .expect("GPU tests need an adapter; run `cargo xtask test`");
        let host = HeadlessRuntime::new(gpu, store, limits);
        Self {
            runtime: host.runtime().clone(),
            host,
        }
    }

    /// Resolves and compiles a shader.
    pub(crate) fn start(&mut self, name: &str) -> Running {
        let running = Running::of(self.runtime.resolve(name).unwrap());
        running.shader.compile();
        self.host.drain();
        running
    }

    /// Ends a frame, and finishes the compiles that it began.
    pub(crate) fn settle(&mut self) {
        self.host.frame();
        self.host.drain();
    }

    /// Dispatches once, and reads the buffer.
    pub(crate) fn run(&mut self, running: &Running) -> Vec<f64> {
        running
            .shader
            .dispatch(&Dispatch::new(1).bind(&running.data))
            .unwrap();
        self.host
            .wait(&running.data.read().unwrap())
            .unwrap()
            .numbers()
    }

    /// The value that it stores once the frame's changes are in.
    pub(crate) fn value(&mut self, running: &Running) -> f64 {
        self.settle();
        self.run(running)[0]
    }

    pub(crate) fn compiles(&self) -> u64 {
        self.host.gpu().renderer().stats().compiles
    }

    /// Runs frames until `holds`.
    #[track_caller]
    pub(crate) fn until(&mut self, holds: impl Fn(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !holds(self) {
            assert!(Instant::now() < deadline, "the change was never taken up");
            self.settle();
            std::thread::yield_now();
        }
    }
}

pub(crate) fn names(list: Vec<Arc<str>>) -> Vec<String> {
    let own = list.iter().filter(|name| !name.starts_with("@builtin"));
    own.map(ToString::to_string).collect()
}
