//! Places one triangle, and asks a shader how far away it is.

use compute_gpu::{BufferDesc, DeviceOptions, Dispatch, Headless};
use compute_scene::glam::{Mat4, Vec3};
use compute_scene::{Material, MeshData, Scene};
use compute_wgsl::Shader;

const BINDINGS: &str =
    "bindings: [{ name: scene, kind: acceleration_structure }, { name: answer }]";
const BODY: &str = "@compute @workgroup_size(1)
fn main() { answer[0] = zeroTraceClosest(vec3(0.0), vec3(0.0, 0.0, -1.0), 0.0, 100.0).t; }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut gpu = Headless::open(DeviceOptions::default())?;
    let scene = Scene::new(gpu.client());
    scene.set_raytrace(true);
    let triangle = MeshData::new(vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]);
    let mesh = scene.create_mesh(None, &triangle)?;
    scene.add(
        &mesh,
        Mat4::from_translation(Vec3::NEG_Z * 5.0),
        &Material::default(),
    )?;

    let program = gpu.client().create_program("trace", "trace");
    program.compile(Shader::from_text(BINDINGS, BODY)?);
    let answer = program.create_buffer("answer", BufferDesc::bytes(4).readback())?;
    let mut call = Dispatch::new(1);
    call.push_named("answer", &answer);
    scene.dispatch_pass(&program, "one ray".into(), call, None)?;

    let distance = gpu.wait(&answer.read()?)?.numbers()[0];
    println!("{} rays met it at {distance}", scene.ray_backend().as_str());
    Ok(())
}
