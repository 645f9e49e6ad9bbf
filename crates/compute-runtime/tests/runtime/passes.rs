//! Passes behind a compile.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Dispatch, Headless, ProgramState};
use compute_runtime::assets::{Limits, MemoryStore};
use compute_runtime::{BufferOptions, HeadlessRuntime, PassDesc};
use compute_scene::glam::Mat4;
use compute_scene::{Material, MeshData};

#[test]
fn the_upkeep_of_rays_does_not_pile_up_behind_a_compile() {
    compute_testing::claim_device();
    const BODY: &str = "@compute @workgroup_size(1) fn main() { data[0] += 1.0; }";
    let store = MemoryStore::new();
    for (name, more) in [
        ("trace", ", { name: scene, kind: acceleration_structure }"),
        ("slow", ""),
    ] {
        store.insert(
            &format!("{name}.computeShader/bindings.yaml"),
            format!("bindings: [{{ name: data }}{more}]"),
        );
        store.insert(&format!("{name}.computeShader/shader.wgsl"), BODY);
    }
    let gpu = Headless::open(DeviceOptions::portable(true)).unwrap();
    let mut host = HeadlessRuntime::new(gpu, Arc::new(store), Limits::default());
    let runtime = host.runtime().clone();
    let (scene, [trace, slow]) = (
        runtime.scene(),
        ["trace", "slow"].map(|name| runtime.resolve(name).unwrap()),
    );
    let mesh = scene
        .create_mesh(None, &MeshData::new(vec![[0.0; 3]; 3]))
        .unwrap();
    scene
        .add(&mesh, Mat4::IDENTITY, &Material::default())
        .unwrap();
    scene.set_raytrace(true);
    let data = trace
        .create_buffer("data", BufferOptions::bytes(4))
        .unwrap();
    let mut call = Dispatch::new(1);
    call.push_named("data", &data);
    runtime.add_pass(PassDesc::new(&trace, call)).unwrap();
    slow.compile();
    mesh.mark_written();
    host.frame();
    host.drain();

    let filler = String::from_iter(
        (0..1500).map(|index| format!("fn f{index}() -> f32 {{ return 1.0; }}\n")),
    );
    slow.set_source(&(filler + BODY)).unwrap();
    slow.dispatch(&Dispatch::new(1).bind(&data)).unwrap();
    for _ in (0..20).take_while(|_| matches!(slow.state(), ProgramState::Pending)) {
        mesh.mark_written();
        host.frame();
    }
    assert_eq!(scene.stats().mesh_refits, 1);
    host.drain();
    mesh.mark_written();
    host.frame();
    assert_eq!(scene.stats().mesh_refits, 2);
}

#[test]
fn removing_passes_drops_their_targets_and_no_others() {
    use crate::live_support::{Live, add_shader, body};

    let store = Arc::new(MemoryStore::new());
    add_shader(&store, "a", &body(1));
    let mut live = Live::on(store);
    let (a, other) = (live.start("a"), live.start("a"));
    let over = |data| {
        let mut call = Dispatch::new(1);
        call.push_named("data", data);
        PassDesc::new(&a.shader, call)
    };
    let mut passes = Vec::from_iter((0..50).map(|_| live.runtime.add_pass(over(&a.data)).unwrap()));
    live.settle();
    // A pass that changes its buffer has two targets under one name.
    passes[0].set(over(&other.data)).unwrap();
    live.settle();
    let targets = |live: &Live| live.host.gpu().renderer().stats().cached_targets;
    assert_eq!(targets(&live), 51);

    passes[..48]
        .iter_mut()
        .for_each(compute_runtime::Pass::remove);
    live.settle();
    assert_eq!(targets(&live), 2);
    let runs = live.host.wait(&a.data.read().unwrap()).unwrap().numbers()[1];
    assert_eq!(runs, f64::from(50 + 49 + 2));
}
