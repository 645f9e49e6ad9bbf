//! Dispatches that cannot run say why, and cost no other dispatch its result.

use compute_gpu::{BufferDesc, Dispatch, ElementType, ProgramState, Usage, Workgroups};
use compute_wgsl::Shader;

use crate::rig::*;

#[test]
fn each_bad_dispatch_names_its_cause_and_its_neighbours_still_run() {
    let mut rig = Rig::portable();
    let client = rig.gpu.client().clone();
    let add = rig.ready("add", adder(1));
    let witness = rig.words("witness", &[0]);

    let plain = |bindings: &str| kernel(&format!("bindings: [{bindings}]"), "");
    let with_struct = |fields: &str, array: bool| {
        let bindings = format!("bindings: [{{ name: view, element: View, array: {array} }}]");
        kernel_with(&bindings, &format!("struct View {{ {fields} }}"), "")
    };
    let with_params = || {
        kernel(
            "bindings: [{ name: data }]\nparams: [{ name: scale }, { name: count, type: int }]",
            "",
        )
    };
    let make = |name, desc| client.create_buffer(name, desc).unwrap();
    let data = rig.words("data", &[0; 4]);
    let gone = rig.words("gone", &[0; 4]);
    gone.destroy();
    let swapped = with_struct("b: f32, a: u32", true)
        .struct_layout("View")
        .unwrap();
    let swapped = make(
        "swapped",
        BufferDesc::new(ElementType::of_struct(swapped).unwrap(), 1),
    );
    let counts = make("counts", BufferDesc::bytes(12).usage(Usage::INDIRECT));
    let indirect = |buffer: &compute_gpu::Buffer| {
        Dispatch::new(Workgroups::Indirect {
            buffer: buffer.into(),
            offset: 0,
        })
    };

    let cases = [
        ("zero", adder(1), Dispatch::new([4, 0, 1]).bind(&data)),
        ("too many", adder(1), Dispatch::new(70_000).bind(&data)),
        ("no buffers", adder(1), Dispatch::new(1)),
        (
            "extra buffer",
            adder(1),
            over(&data).bind(&rig.words("extra", &[0])),
        ),
        ("destroyed", adder(1), over(&gone)),
        ("destroyed by name", adder(1), Dispatch::new(1).bind("gone")),
        ("empty", adder(1), over(&rig.buffer("empty", "u32", 0))),
        (
            "too large",
            adder(1),
            over(&make("large", BufferDesc::bytes((128 << 20) + 4))),
        ),
        (
            "too small",
            with_struct("m: mat4x4<f32>, p: vec3<f32>", false),
            over(&make("small", BufferDesc::bytes(76))),
        ),
        (
            "other struct",
            with_struct("a: u32, b: f32", true),
            over(&swapped),
        ),
        (
            "flat in padded",
            plain("{ name: p, element: vec3f, stride: 16 }"),
            over(&rig.buffer("flat", "vec3", 4)),
        ),
        (
            "vec4 in flat",
            plain("{ name: p, element: vec3f }"),
            over(&rig.buffer("wide", "vec4", 4)),
        ),
        (
            "flat in struct",
            with_struct("at: vec3f, mass: f32", true),
            over(&rig.buffer("points", "vec3", 4)),
        ),
        (
            "struct in flat",
            plain("{ name: p, element: vec3f }"),
            over(&swapped),
        ),
        ("unknown name", adder(1), Dispatch::new(1).bind("typo")),
        (
            "read and written",
            plain("{ name: src, access: read }, { name: dst }"),
            over(&data).bind(&data),
        ),
        (
            "written twice",
            plain("{ name: a }, { name: b }"),
            over(&data).bind(&data),
        ),
        ("not indirect", adder(1), indirect(&data).bind(&counts)),
        (
            "indirect and written",
            adder(1),
            indirect(&counts).bind(&counts),
        ),
        ("indirect destroyed", adder(1), indirect(&gone).bind(&data)),
        (
            "unknown param",
            with_params(),
            over(&data).param("scael", 1),
        ),
        ("no params", adder(1), over(&data).param("scale", 1)),
        (
            "fractional int",
            with_params(),
            over(&data).param("count", 1.5),
        ),
        (
            "texture slot",
            plain("{ name: image, kind: texture2d }"),
            over(&data),
        ),
        (
            "mesh slot",
            plain("{ name: mesh, kind: vertices }"),
            over(&data),
        ),
        (
            "scene slot",
            plain("{ name: scene, kind: acceleration_structure }"),
            over(&data),
        ),
    ]
    .map(|(name, shader, call)| (rig.ready(name, shader), call));

    for (program, call) in &cases {
        program.dispatch(call).unwrap();
        add.dispatch(&over(&witness)).unwrap();
    }
    assert_eq!(rig.read::<u32>(&witness), [cases.len() as u32]);
    assert_eq!(client.unseen_failures().len(), cases.len());
    assert_eq!(client.failing().len(), cases.len());
    assert!(client.unseen_failures().is_empty());
    assert_eq!(rig.read::<u32>(&data), [0; 4]);
    assert_eq!(client.take_notices().len(), cases.len());
    let describe = |(program, _): &(compute_gpu::Program, _)| {
        let record = only_record(program);
        format!(
            "{} over [{}]\n    {}",
            record.shader,
            record.target,
            last_error(&record)
        )
    };
    insta::assert_snapshot!(cases.iter().map(describe).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_declared_binding_that_the_body_never_uses_is_still_bound() {
    let mut rig = Rig::new();
    let bindings = "bindings: [{ name: unused, access: read }, { name: also, access: read }, { name: data, element: u32 }]";
    let program = rig.pending("one", kernel(bindings, "data_set(i, 8u);"));
    let (spare, data) = (rig.words("spare", &[0]), rig.words("data", &[0]));
    program
        .dispatch(&over(&spare).bind(&spare).bind(&data))
        .unwrap();
    assert_eq!(rig.read::<u32>(&data), [8]);
}

#[test]
fn a_workgroup_past_the_limit_fails_the_compile_and_names_the_limit() {
    let mut rig = Rig::portable();
    let body = "@compute @workgroup_size(32, 2, 32) fn main() {}";
    let program = rig.pending("wide", Shader::from_text("bindings: []", body).unwrap());
    rig.gpu.drain();
    let ProgramState::Failed(reason) = program.state() else {
        panic!("{:?}", program.state())
    };
    assert!(
        ["2048", "256"]
            .iter()
            .all(|number| reason.to_string().contains(number)),
        "{reason}"
    );
    let notice = rig.gpu.client().take_notices().remove(0).to_string();
    assert!(
        notice.starts_with("[compute] Compile of 'wide' failed: shader.wgsl:1:"),
        "{notice}"
    );
}

#[test]
fn the_layout_of_every_binding_kind_agrees_with_its_declaration() {
    let bindings = "
        bindings:
          - { name: a, access: read }
          - { name: b, kind: texture2d }
          - { name: c, kind: texture2d, sample: uint }
          - { name: d, kind: texture2d, sample: sint }
          - { name: e, kind: texture3d }
          - { name: f, kind: texture_depth }
          - { name: g, kind: textureCubeArray }
          - { name: h, kind: sampler }
          - { name: j, kind: storage2d, format: rgba8 }
          - { name: k, kind: storage2d, format: r32f, access: read_write }
          - { name: l, kind: storage3d, format: rgba16f, access: read }
          - { name: m, kind: storage3d, format: rgba32f }
          - { name: n, kind: vertices }
          - { name: o, kind: acceleration_structure }
        params: [{ name: p }]";
    // wgpu holds a layout only to the bindings that the entry point uses.
    let uses = "let at = vec2(0); let at3 = vec3(0);
        let sum = a[0] + textureSampleLevel(b, h, vec2(0.0), 0.0).x + f32(textureLoad(c, at, 0).x)
            + f32(textureLoad(d, at, 0).x) + textureLoad(e, at3, 0).x + textureLoad(f, at, 0)
            + textureSampleLevel(g, h, vec3(1.0), 0, 0.0).x + textureLoad(k, at).x + textureLoad(l, at3).x + params.p;
        textureStore(j, at, vec4(sum)); textureStore(k, at, vec4(sum)); textureStore(m, at3, vec4(sum));
        n[0] = zeroVertexLayout.count;";
    for mut rig in [Rig::new(), Rig::portable()] {
        rig.ready("everything", kernel(bindings, uses));
    }
}
