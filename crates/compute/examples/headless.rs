//! A program with no device of its own runs its shader, a built-in one, and an algorithm.

use std::sync::Arc;

use compute::abi::Op;
use compute::{BufferOptions, Builder, DeviceOptions, LaunchArgs, MemoryStore};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = MemoryStore::new();
    store.insert(
        "square.computeShader/bindings.yaml",
        "bindings: [{ name: data }]",
    );
    store.insert(
        "square.computeShader/shader.wgsl",
        "@compute @workgroup_size(64)
         fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= data[id.x]; }",
    );
    let builder = Builder::new().store(Arc::new(store));
    let mut host = builder.headless(DeviceOptions::default())?;
    let square = host.runtime().resolve("square")?;
    let double = host.runtime().resolve("@builtin::shaders.compute_double")?;

    let data = square.create_buffer("data", BufferOptions::new("f32", 4).readback())?;
    data.write(&[1.0, 2.0, 3.0, 4.0], 0)?;
    square.launch(LaunchArgs::new().arg("data", &data))?;
    double.launch(LaunchArgs::new().arg("data", &data))?;
    let sum = host.runtime().algorithms().reduce(&data, Op::Add, None)?;

    println!("values {:?}", host.wait(&data.read()?)?.numbers());
    println!("sum {:?}", host.wait(&sum.read()?)?.numbers());
    Ok(())
}
