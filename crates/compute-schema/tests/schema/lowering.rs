//! Slots, their order, and the storage budget.

use compute_schema::{RayBackend, SchemaErrorKind, SlotKind};

use crate::parse;

const MIXED: &str = "
bindings:
  - { name: scene, kind: acceleration_structure }
  - { name: mesh, kind: vertices }
  - { name: heights, access: read }
  - { name: linear, kind: sampler }
params:
  - { name: lift }
";

fn slots(text: &str, rays: RayBackend) -> Vec<String> {
    let slots = parse(text).lower(rays).unwrap();
    let describe = |slot: compute_schema::Slot| {
        let kind = match slot.kind {
            SlotKind::Storage(buffer) => format!("{} {}", buffer.access, buffer.element),
            SlotKind::Uniform(name) => format!("uniform {name}"),
            other => format!("{other:?}"),
        };
        format!(
            "{}: {kind}, {:?}, {:?}",
            slot.name, slot.filled_by, slot.declared_by
        )
    };
    slots.into_iter().map(describe).collect()
}

fn buffers(count: usize, more: &str) -> String {
    let entries: String = (0..count).map(|i| format!("- name: b{i}\n")).collect();
    format!("bindings:\n{entries}{more}")
}

#[test]
fn declared_slots_come_first_then_what_they_bring_then_params() {
    assert_eq!(
        slots(MIXED, RayBackend::Hardware),
        [
            "scene: AccelerationStructure, Scene, Some(0)",
            "mesh: read_write u32, Mesh, Some(1)",
            "heights: read f32, Caller, Some(2)",
            "linear: Sampler, Caller, Some(3)",
            "zeroRayInstances: read vec4<u32>, Scene, Some(0)",
            "zeroRaySurfaces: read vec4<u32>, Scene, Some(0)",
            "zeroRayMaterials: read vec4<u32>, Scene, Some(0)",
            "zeroVertexLayout: uniform ZeroVertexLayout, Mesh, Some(1)",
            "params: uniform ZeroComputeParams, Params, None",
        ]
    );
}

#[test]
fn software_rays_keep_the_declared_numbers() {
    assert_eq!(
        slots(MIXED, RayBackend::Software),
        [
            "zeroRayNodes: read vec4<u32>, Scene, Some(0)",
            "mesh: read_write u32, Mesh, Some(1)",
            "heights: read f32, Caller, Some(2)",
            "linear: Sampler, Caller, Some(3)",
            "zeroRayInstances: read vec4<u32>, Scene, Some(0)",
            "zeroRaySurfaces: read vec4<u32>, Scene, Some(0)",
            "zeroRayMaterials: read vec4<u32>, Scene, Some(0)",
            "zeroRayTriangles: read vec4<u32>, Scene, Some(0)",
            "zeroVertexLayout: uniform ZeroVertexLayout, Mesh, Some(1)",
            "params: uniform ZeroComputeParams, Params, None",
        ]
    );
}

#[test]
fn textures_lower_to_their_own_kind() {
    let text = "
bindings:
  - { name: a, kind: texture2d, sample: sint }
  - { name: b, kind: texture3d }
  - { name: c, kind: texture_depth }
  - { name: d, kind: textureCubeArray }
  - { name: e, kind: storage2d, format: rgba8 }
  - { name: f, kind: storage3d, format: r32f, access: read }
";
    assert_eq!(
        slots(text, RayBackend::Software),
        [
            "a: Texture(SampledTexture { dimension: D2, class: Sint }), Caller, Some(0)",
            "b: Texture(SampledTexture { dimension: D3, class: Float }), Caller, Some(1)",
            "c: Texture(SampledTexture { dimension: D2, class: Depth }), Caller, Some(2)",
            "d: Texture(SampledTexture { dimension: CubeArray, class: Float }), Caller, Some(3)",
            "e: StorageTexture(StorageTexture { dimension: D2, format: Rgba8, access: Write }), Caller, Some(4)",
            "f: StorageTexture(StorageTexture { dimension: D3, format: R32f, access: Read }), Caller, Some(5)",
        ]
    );
}

#[test]
fn params_fill_whole_rows_of_sixteen_bytes() {
    for (count, bytes) in [(0, 0), (1, 16), (3, 16), (4, 16), (5, 32), (256, 1024)] {
        let entries: String = (0..count).map(|i| format!("- name: p{i}\n")).collect();
        let schema = parse(&format!("bindings: []\nparams:\n{entries}"));
        assert_eq!(schema.params_size(), bytes);
        for index in 0..count {
            assert_eq!(schema.param_index(&format!("p{index}")), Some(index));
        }
        assert_eq!(schema.param_index("p"), None);
        assert_eq!(
            schema.lower(RayBackend::Hardware).unwrap().len(),
            count.min(1)
        );
    }
}

#[test]
fn only_storage_buffers_spend_the_budget() {
    let free = "- { name: s, kind: sampler }\n- { name: t, kind: storage2d, format: r32f }\n\
                - { name: v, kind: vertices }\nparams: [{ name: p }]";
    assert_eq!(slots(&buffers(7, free), RayBackend::Software).len(), 12);
    let errors = parse(&buffers(8, free))
        .lower(RayBackend::Hardware)
        .unwrap_err();
    let [error] = &errors[..] else {
        panic!("{errors}");
    };
    assert_eq!(error.position.line, 12);
    let SchemaErrorKind::OverBudget { declared, .. } = &error.kind else {
        panic!("{error}");
    };
    assert_eq!(declared.join(" "), "b0 b1 b2 b3 b4 b5 b6 b7 v");
}

#[test]
fn rays_leave_five_buffers_on_hardware_and_three_in_software() {
    for count in 0..=8 {
        let text = buffers(count, "- { name: scene, kind: acceleration_structure }");
        let fits = |rays| parse(&text).lower(rays).is_ok();
        assert_eq!(fits(RayBackend::Hardware), count <= 5, "{count}");
        assert_eq!(fits(RayBackend::Software), count <= 3, "{count}");
    }
}
