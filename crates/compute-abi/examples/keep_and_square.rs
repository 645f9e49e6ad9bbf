//! Keeps the positive numbers, then squares as many as were kept. The count never leaves the GPU.

use compute_abi::{Kernel, LiveRead, RunArgs};
use compute_gpu::{BufferDesc, DeviceOptions, ElementType, Headless};
use compute_wgsl::Shader;

const MAIN: &str =
    "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>)";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut gpu = Headless::open(DeviceOptions::default())?;
    let variant = |name, output, statement| -> Result<_, Box<dyn std::error::Error>> {
        let bindings = format!(
            "{{ bindings: [{{ name: src, access: read }}, {output}], determinism: float_order }}"
        );
        let body =
            format!("{MAIN} {{ if id.x < zero_n() {{ let v = src_get(id.x); {statement} }} }}");
        let kernel = Kernel::new(
            gpu.client().create_program(name, name),
            Shader::from_text(&bindings, &body)?,
        );
        Ok(kernel.variant([])?)
    };
    let keep = variant(
        "keep",
        "{ name: kept, capacity: n, append: true }",
        "if v > 0.0 { kept_append(v); }",
    )?;
    let square = variant(
        "square",
        "{ name: squares, count: len(src) }",
        "squares_set(id.x, v * v);",
    )?;

    let numbers = gpu
        .client()
        .create_buffer("numbers", BufferDesc::new(ElementType::f32(), 4))?;
    numbers.write(&[-1.0, 3.0, -2.0, 4.0], 0)?;
    let first = keep.run(RunArgs::new(4).input("src", &numbers))?;
    let kept = first.output("kept").ok_or("no such output")?;
    let second = square.run(RunArgs::over(kept).input("src", kept))?;

    let mut read = LiveRead::start(second.output("squares").ok_or("no such output")?)?;
    gpu.drain();
    println!("{:?}", read.poll()?);
    Ok(())
}
