//! A written mesh is bounded on the GPU.

use compute_gpu::{BufferDesc, CallError, CopyRange, Dispatch};
use compute_scene::{Bounds, BoundsSource, MeshData, VertexLayout};
use fastrand::Rng;

use crate::oracle;
use crate::rig::Rig;

fn around(points: &[[f32; 3]]) -> Bounds {
    let corner = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| points.iter().map(|at| at[axis]).reduce(pick).unwrap())
    };
    Bounds {
        min: corner(f32::min),
        max: corner(f32::max),
    }
}

#[test]
fn bounds_follow_what_a_shader_writes_and_never_hold_up_a_frame() {
    let (mut rig, rng) = (Rig::new(), &mut Rng::with_seed(2));
    for (vertices, layout) in [
        (3, VertexLayout::Full),
        (513, VertexLayout::Packed),
        (60_000, VertexLayout::Full),
    ] {
        let mut data = MeshData::new((0..vertices).map(|_| oracle::point(rng).into()).collect());
        data.layout = layout;
        let mesh = rig.mesh(&data);
        let mut known = (around(&data.positions), BoundsSource::Geometry);
        for _ in 0..2 {
            rig.deform(
                &mesh,
                "zeroSetVertexPosition(i, zeroVertexPosition(i) * 0.5 + vec3(100.0, 0.0, -8.0));",
            );
            rig.scene.end_frame();
            assert_eq!(mesh.bounds(), known, "nothing has waited for the GPU");
            data.positions
                .iter_mut()
                .for_each(|at| *at = [at[0] * 0.5 + 100.0, at[1] * 0.5, at[2] * 0.5 - 8.0]);
            known = (around(&data.positions), BoundsSource::Compute);
            rig.finish();
            assert_eq!(mesh.bounds(), known);
        }
    }
    let passes = rig.gpu.renderer().stats().passes;
    rig.finish();
    assert_eq!(
        rig.gpu.renderer().stats().passes,
        passes,
        "a mesh at rest costs nothing"
    );
}

#[test]
fn a_dispatch_that_only_reads_or_that_fails_leaves_the_source_as_it_was() {
    let mut rig = Rig::new();
    let mesh = rig.mesh(&oracle::grid(1, |_, _| 0.0));
    for (access, workgroups) in [("read", 1), ("read_write", 0)] {
        let program = rig.program(
            access,
            &format!("bindings: [{{ name: v, kind: vertices, access: {access} }}]"),
            "",
        );
        rig.scene
            .dispatch_on_vertices(&program, mesh.guid(), Dispatch::new(workgroups))
            .unwrap();
        rig.finish();
        assert_eq!(
            (program.status()[0].ok, mesh.bounds().1),
            (workgroups > 0, BoundsSource::Geometry)
        );
    }
}

#[test]
fn bounds_follow_every_plain_write_to_the_vertices() {
    let mut rig = Rig::new();
    let mesh = rig.mesh(&oracle::grid(1, |_, _| 0.0));
    let (vertices, x) = (mesh.vertices(), |x: f32| x.to_bits());
    let store = rig.program("store", "bindings: [{ name: words }]", "words[0] = -9.0;");
    let source = (rig
        .gpu
        .client()
        .create_buffer("source", BufferDesc::bytes(4)))
    .unwrap();
    source.write(&[-8.0], 0).unwrap();
    let writes: [&dyn Fn() -> Result<(), CallError>; 4] = [
        &|| vertices.write_bytes(x(-6.0).to_le_bytes(), 0),
        &|| vertices.write_u32(&[x(-7.0)], 0),
        &|| vertices.copy_from(&source, CopyRange::default()),
        &|| store.dispatch(&Dispatch::new(1).bind(vertices)),
    ];
    for (write, least) in writes.into_iter().zip([-6.0, -7.0, -8.0, -9.0]) {
        write().unwrap();
        rig.finish();
        let (bounds, source) = mesh.bounds();
        assert_eq!((bounds.min[0], source), (least, BoundsSource::Compute));
    }
}
