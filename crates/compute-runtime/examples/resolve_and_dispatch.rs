//! Resolves a shader from a store, and runs it over a buffer of the shader's own struct.

use std::sync::Arc;

use compute_abi::LaunchArgs;
use compute_gpu::{DeviceOptions, Headless};
use compute_runtime::assets::{Limits, MemoryStore};
use compute_runtime::{BufferOptions, HeadlessRuntime};

const BINDINGS: &str = "bindings: [{ name: particles, element: Particle }]";
const BODY: &str = "struct Particle { position: vec3<f32>, velocity: vec3<f32> }
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    particles[id.x].position += particles[id.x].velocity;
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = MemoryStore::new();
    store.insert("step.computeShader/bindings.yaml", BINDINGS);
    store.insert("step.computeShader/shader.wgsl", BODY);
    let gpu = Headless::open(DeviceOptions::default())?;
    let mut host = HeadlessRuntime::new(gpu, Arc::new(store), Limits::default());

    let step = host.runtime().resolve("step")?;
    let particles =
        step.create_buffer("particles", BufferOptions::new("Particle", 1).readback())?;
    particles.write(&[0.0, 0.0, 0.0, 1.0, 2.0, 3.0], 0)?;
    step.launch(LaunchArgs::new().arg("particles", &particles))?;
    println!("{:?}", host.wait(&particles.read()?)?.numbers());
    Ok(())
}
