//! The accessors of a `vertices` binding, on both layouts.

use compute_gpu::{Dispatch, ElementType, wgpu};
use compute_scene::{MeshData, VertexLayout};
use fastrand::Rng;

use crate::oracle;
use crate::rig::Rig;

const LAYOUTS: [VertexLayout; 2] = [VertexLayout::Full, VertexLayout::Packed];

fn random(layout: VertexLayout) -> MeshData {
    let rng = &mut Rng::with_seed(1);
    let mut data = oracle::soup(rng, 30);
    data.tangents = Some(
        (0..90)
            .map(|at| oracle::point(rng).extend([1.0, -1.0][at % 2]).into())
            .collect(),
    );
    data.colors = Some((0..90).map(|_| oracle::material(rng).base_color).collect());
    data.node_indices = Some((100..190).collect());
    data.layout = layout;
    data
}

#[test]
fn one_program_reads_every_attribute_of_both_layouts() {
    let mut rig = Rig::new();
    let program = rig.program(
        "read",
        "bindings: [{ name: first }, { name: v, kind: vertices, access: read }, { name: out, element: vec4f }]",
        "if i >= zeroVertexCount() { return; }
         first[0] = f32(zeroVertexCount());
         out[5u * i] = vec4(zeroVertexPosition(i), f32(zeroVertexNodeIndex(i)));
         out[5u * i + 1u] = vec4(zeroVertexNormal(i), bitcast<f32>(zeroVertexWord(i, 2u)));
         out[5u * i + 2u] = zeroVertexTangent(i);
         out[5u * i + 3u] = zeroVertexUv(i).xyxy;
         out[5u * i + 4u] = zeroVertexColor(i);",
    );
    for (layout, [signed, uv, color]) in LAYOUTS
        .into_iter()
        .zip([[0.0; 3], [0.51 / 127.0, 0.51 / 65_535.0, 0.51 / 255.0]])
    {
        let data = random(layout);
        let (mesh, count, out) = (
            rig.mesh(&data),
            rig.floats(&[0.0]),
            rig.floats(&[0.0; 1800]),
        );
        assert_eq!(mesh.vertices().bytes(), 90 * u64::from(layout.stride()));
        rig.scene
            .dispatch_on_vertices(
                &program,
                mesh.guid(),
                Dispatch::new(2).bind(&count).bind(&out),
            )
            .unwrap();
        assert_eq!(rig.read::<f32>(&count), [90.0]);
        for (at, found) in rig.read::<f32>(&out).chunks(20).enumerate() {
            let is_near = |start: usize, wanted: &[f32], error: f32| {
                wanted
                    .iter()
                    .zip(&found[start..])
                    .all(|(wanted, found)| (wanted - found).abs() <= error)
            };
            assert!(is_near(0, &data.positions[at], 0.0) && found[3] == 100.0 + at as f32);
            assert!(
                is_near(4, &data.normals.as_ref().unwrap()[at], signed)
                    && found[7] == data.positions[at][2]
            );
            assert!(is_near(8, &data.tangents.as_ref().unwrap()[at], signed));
            assert!(is_near(12, &data.uvs.as_ref().unwrap()[at], uv));
            assert!(is_near(16, &data.colors.as_ref().unwrap()[at], color));
        }
    }
    assert_eq!(rig.gpu.renderer().stats().compiles, 1);
    let targets = Vec::from_iter(program.status().into_iter().map(|record| record.target));
    assert_eq!(targets, ["mesh-1".into(), "mesh-2".into()]);
}

#[test]
fn a_setter_changes_its_own_attribute_and_no_other_word() {
    let floats = |values: &[f32]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
    // For each layout, the first word that changes and what it and the next become.
    let setters = [
        (
            "Position(i, vec3(1.0, 2.0, 3.0))",
            [(0, floats(&[1.0, 2.0, 3.0])), (0, floats(&[1.0, 2.0, 3.0]))],
        ),
        (
            "Normal(i, vec3(0.0, -1.0, 2.0))",
            [(3, floats(&[0.0, -1.0, 2.0])), (3, vec![0x007f_8100])],
        ),
        (
            "Tangent(i, vec4(1.0, 0.0, 0.25, -1.0))",
            [(6, floats(&[1.0, 0.0, 0.25, -1.0])), (4, vec![0x8120_007f])],
        ),
        (
            "Uv(i, vec2(0.25, 7.0))",
            [(10, floats(&[0.25, 7.0])), (5, vec![0xffff_4000])],
        ),
        (
            "Color(i, vec4(1.0, 0.2, -1.0, 0.6))",
            [(12, floats(&[1.0, 0.2, -1.0, 0.6])), (6, vec![0x9900_33ff])],
        ),
    ];
    let mut rig = Rig::new();
    for (setter, changes) in setters {
        for (layout, (first, words)) in LAYOUTS.into_iter().zip(changes) {
            let (mesh, stride) = (rig.mesh(&random(layout)), layout.stride() as usize / 4);
            let mut expected = Vec::from_iter(1..=90 * stride as u32);
            mesh.vertices().write_u32(&expected, 0).unwrap();
            // Past the end nothing is stored, even where the index times the stride wraps to a vertex.
            let wrapping = setter.replace("(i,", "(i + 0x20000000u,");
            rig.deform(
                &mesh,
                &format!("if i % 2u == 0u {{ zeroSetVertex{setter}; }} zeroSetVertex{wrapping};"),
            );
            for vertex in expected.chunks_mut(stride).step_by(2) {
                vertex[first..][..words.len()].copy_from_slice(&words);
            }
            assert_eq!(
                rig.read::<u32>(mesh.vertices()),
                expected,
                "{setter} in {layout:?}"
            );
        }
    }
}

#[test]
fn what_a_mesh_is_not_given_has_a_default() {
    let mut rig = Rig::new();
    let mesh = rig.mesh(&MeshData::new(vec![
        [0.0; 3],
        [0.0, 2.0, 0.0],
        [0.0, 0.0, 2.0],
    ]));
    let vertex = &rig.read::<f32>(mesh.vertices())[23..46];
    assert_eq!(vertex[..6], [0.0, 2.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(
        [vertex[6], vertex[7].hypot(vertex[8]), vertex[9]],
        [0.0, 1.0, 1.0]
    );
    assert_eq!(vertex[10..], [&[0.0; 2][..], &[1.0; 4], &[0.0; 7]].concat());
    assert_eq!(rig.read::<u32>(mesh.indices()), [0, 1, 2]);
}

#[test]
fn a_host_can_lend_its_own_vertex_buffer() {
    let mut rig = Rig::new();
    let own = rig.gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 96,
        usage: wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let import = |name| {
        rig.gpu
            .client()
            .import_buffer(name, &own, ElementType::f32())
            .unwrap()
    };
    let (lent, kept) = (import("lent"), import("kept"));
    let mut data = MeshData::new(vec![[0.0; 3]; 3]);
    let error = rig.scene.adopt_mesh(None, &data, &lent).unwrap_err();
    assert_eq!(
        error.to_string(),
        "'lent' has 96 bytes, and 3 vertices in that layout take 276"
    );
    data.layout = VertexLayout::Packed;
    let mesh = rig
        .scene
        .adopt_mesh(Some("the host's"), &data, &lent)
        .unwrap();
    rig.deform(&mesh, "zeroSetVertexPosition(i, vec3(f32(i)));");
    rig.finish();
    assert_eq!(mesh.bounds().0.max, [2.0; 3]);
    mesh.destroy();
    assert!(lent.is_alive());
    assert_eq!(rig.read::<f32>(&kept)[8..11], [1.0; 3]);
}

#[test]
fn serials_outlive_a_mesh_only_if_its_guid_can_come_again() {
    let rig = Rig::new();
    let data = crate::oracle::grid(1, |_, _| 0.0);
    let key_after = |guid| {
        let first = rig.scene.create_mesh(guid, &data).unwrap();
        first.destroy();
        let second = rig.scene.create_mesh(Some(first.guid()), &data).unwrap();
        second.indices().key().to_string()
    };
    assert_eq!(key_after(Some("rock")), "rock::indices#2");
    assert_eq!(key_after(None), "mesh-1::indices#1");
}

#[test]
fn a_read_past_the_last_vertex_gives_zero() {
    let mut rig = Rig::new();
    // Times the packed stride, the last of these indices wraps round to vertex 1.
    let program = rig.program(
        "read",
        "bindings: [{ name: v, kind: vertices, access: read }, { name: out, element: vec4f }]",
        "if i >= 3u { return; }
         let far = array(90u, 0xffffffffu, 0x80000001u)[i];
         out[i] = vec4(zeroVertexPosition(far), f32(zeroVertexNodeIndex(far))) + zeroVertexColor(far);",
    );
    for layout in LAYOUTS {
        let (mesh, out) = (rig.mesh(&random(layout)), rig.floats(&[9.0; 12]));
        let dispatch = Dispatch::new(1).bind(&out);
        (rig.scene
            .dispatch_on_vertices(&program, mesh.guid(), dispatch))
        .unwrap();
        assert_eq!(rig.read::<f32>(&out), [0.0; 12]);
    }
}
