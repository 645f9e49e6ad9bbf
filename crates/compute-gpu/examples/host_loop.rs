//! Runs a shader from a host's own frame loop: the host owns the device, the submit and the poll.

use compute_gpu::{BufferDesc, DeviceOptions, Dispatch, ElementType, Limits, wgpu};
use compute_wgsl::Shader;

const BINDINGS: &str = "{ bindings: [{ name: data }], params: [{ name: scale, type: float }] }";
const BODY: &str = "@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < data_len() { data[id.x] *= params.scale; }
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, queue) = compute_gpu::open_device(DeviceOptions::default())?;
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, Limits::default());

    let scale = client.create_program("scale", "example");
    scale.compile(Shader::from_text(BINDINGS, BODY)?);
    let data = scale.create_buffer("data", BufferDesc::new(ElementType::f32(), 4).readback())?;
    data.write(&[1.0, 2.0, 3.0, 4.0], 0)?;
    scale.dispatch(&Dispatch::new(1).bind(&data).param("scale", 10.0))?;
    let readback = data.read()?;

    loop {
        client.flush();
        queue.submit(renderer.record());
        device.poll(wgpu::PollType::Poll)?;
        if let Some(result) = readback.take()? {
            println!("{:?}", result.to_vec::<f32>());
            return Ok(());
        }
    }
}
