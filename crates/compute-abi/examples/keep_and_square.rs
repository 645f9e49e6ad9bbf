//! Keeps the positive numbers, then squares as many as were kept. The count never leaves the GPU.

use compute_abi::{LaunchArgs, Launcher};
use compute_gpu::{BufferDesc, DeviceOptions, ElementType, Headless};
use compute_wgsl::Shader;

const BINDINGS: &str = "
determinism: float_order
bindings:
  - { name: numbers, access: read }
  - { name: kept, capacity: n, append: true }
  - { name: squares, count: n }";

const BODY: &str = "
@compute @workgroup_size(64)
fn keep(@builtin(global_invocation_id) id: vec3u) {
    if numbers[id.x] > 0.0 { kept_append(numbers[id.x]); }
}

@compute @workgroup_size(64)
fn square(@builtin(global_invocation_id) id: vec3u) {
    squares[id.x] = kept[id.x] * kept[id.x];
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut gpu = Headless::open(DeviceOptions::default())?;
    let client = gpu.client();
    let shader = Launcher::new(client.create_program("squares", "example"));
    shader.set_source(Shader::from_text(BINDINGS, BODY));

    let numbers = client.create_buffer("numbers", BufferDesc::new(ElementType::f32(), 4))?;
    numbers.write(&[-1.0, 3.0, -2.0, 4.0], 0)?;
    let first = shader.launch(LaunchArgs::new().entry("keep").arg("numbers", &numbers))?;
    let kept = &first["kept"];
    let second = shader.launch(LaunchArgs::new().entry("square").arg("kept", kept))?;

    println!("{:?}", gpu.wait(&second["squares"].read()?)?.numbers());
    Ok(())
}
