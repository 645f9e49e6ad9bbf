//! Where a NaN is said to come from, and which NaNs are no fault.

use compute_gpu::{Buffer, Dispatch, MessageKind, TextureDesc};
use compute_schema::TextureFormat;

use crate::checked::{checked, lines, run, single};
use crate::rig::{Rig, kernel, kernel_with};

const BINDINGS: &str = "bindings: [{ name: data, element: f32 }]";

fn floats(rig: &Rig, values: &[f32]) -> Buffer {
    let buffer = rig.buffer("data", "f32", values.len() as u64);
    buffer.write(values, 0).unwrap();
    buffer
}

#[test]
fn the_first_operation_that_gave_a_nan_is_named() {
    let mut rig = checked();
    let data = floats(&rig, &[0.0, f32::INFINITY, -1.0, 0.0]);
    for operation in [
        "data[0] / data[3]",
        "data[1] - data[one]",
        "data[0] * data[1]",
        "sqrt(data[2])",
        "log(data[2])",
        "normalize(vec3(data[0]))",
        "acos(data[2] * 2.0)",
    ] {
        let made = format!("let bad = vec3({operation});");
        let shader = single(
            BINDINGS,
            "fn twice(x: f32) -> f32 { return sin(x) * 2.0; }",
            &[
                "let fine = sqrt(data[3]);",
                &made,
                "let later = twice(bad.y);",
                "data[3] = later + fine;",
            ],
        );
        data.write(&[0f32], 3).unwrap();
        let messages = run(&mut rig, shader, 1, &[&data]);
        assert_eq!(
            lines(&messages),
            [format!(
                "3: `{operation}` gave a NaN, and a NaN is stored in `data` at shader.wgsl:5"
            )]
        );
        assert_eq!(
            (messages[0].kind, messages[0].other.as_ref().unwrap().line),
            (MessageKind::Nan, 5)
        );
    }
}

#[test]
fn copies_bitcasts_infinities_and_nans_that_are_never_stored_pass() {
    let mut rig = checked();
    let data = floats(&rig, &[0.0, f32::NAN, 0.0]);
    for line in [
        "data[2] = data[1];",
        "data_set(2u, data_get(1u));",
        "data[2] = bitcast<f32>(0x7fc00000u + one);",
        "data[2] = 1.0 / data[0];",
        "data[2] = select(data[1], data[0] / data[0], data[0] != 0.0);",
        "_ = data[0] / data[0]; data[2] = bitcast<f32>(0x7fc00000u + one);",
        "let bad = data[0] / data[0]; data[2] = select(bad, 1.0, one == 1u);",
    ] {
        assert_eq!(
            run(&mut rig, single(BINDINGS, "", &[line]), 1, &[&data]),
            [],
            "{line}"
        );
    }
    let off = format!("checks: {{ nan: false }}\n{BINDINGS}");
    assert_eq!(
        run(
            &mut rig,
            single(&off, "", &["data[2] = sqrt(data[0] - 1.0);"]),
            1,
            &[&data]
        ),
        []
    );
}

#[test]
fn arithmetic_on_a_nan_from_an_earlier_dispatch_names_the_load() {
    let mut rig = checked();
    let data = floats(&rig, &[f32::NAN, 0.0]);
    let shader = single(
        BINDINGS,
        "",
        &["let old = data_get(0u);", "data_set(1u, old + 1.0);"],
    );
    assert_eq!(
        lines(&run(&mut rig, shader, 1, &[&data])),
        [
            "3: `old + 1.0` gave a NaN, and a NaN is stored in `data` at shader.wgsl:3; `data_get(0u)` at shader.wgsl:2 was a NaN already"
        ]
    );
}

#[test]
fn structs_appends_and_texels_are_stores_and_many_are_folded() {
    let bindings = "determinism: float_order\nbindings: [{ name: bodies, element: Body }, { name: image, kind: storage2d, format: r32f }, \
                    { name: kept, element: f32, capacity: 64, append: true }]";
    let mut rig = checked();
    let image = rig
        .gpu
        .client()
        .create_texture("image", TextureDesc::storage(64, 1, TextureFormat::R32f))
        .unwrap();
    let kept = floats(&rig, &[0.0; 64]);
    let [bodies, count] =
        [("bodies", 192), ("count", 1)].map(|(name, len)| rig.words(name, &vec![0; len]));
    for (store, target) in [
        ("bodies[i] = Body(i, array(1.0, bad));", "bodies"),
        ("textureStore(image, vec2(i, 0u), vec4(bad));", "image"),
        ("kept_append(bad);", "kept"),
    ] {
        let text = format!(
            "let bad = sqrt(f32(i) - 10.0);\n{store}\n}} struct Body {{ id: u32, sizes: array<f32, 2> }} fn unused() {{"
        );
        let call = Dispatch::new(1)
            .bind(&bodies)
            .bind(&image)
            .bind(&kept)
            .bind(&count);
        rig.ready("probe", kernel(bindings, &text))
            .dispatch(&call)
            .unwrap();
        rig.gpu.drain();
        let messages = rig.gpu.client().take_messages().list;
        assert_eq!(
            lines(&messages),
            [format!(
                "5: `sqrt(f32(i) - 10.0)` gave a NaN, and a NaN is stored in `{target}` at shader.wgsl:6"
            )]
        );
        assert!(
            messages[0].count == 10 && messages[0].invocation[0] < 10,
            "{}",
            messages[0]
        );
    }
}

#[test]
fn a_nan_that_a_select_passes_over_is_not_blamed() {
    let mut rig = checked();
    for (guard, line) in [("!=", 4), ("==", 2)] {
        let data = floats(&rig, &[0.0, 0.0]);
        let chosen = format!("let safe = select(0.0, 2.0 * unit, data[0] {guard} 0.0);");
        let lines = [
            "let unit = data[0] / abs(data[0]);",
            &chosen,
            "data[1] = safe + sqrt(data[0] - 1.0);",
        ];
        let messages = run(&mut rig, single(BINDINGS, "", &lines), 1, &[&data]);
        assert_eq!(Vec::from_iter(messages.iter().map(|it| it.line)), [line]);
    }
}

#[test]
fn a_nan_is_followed_through_workgroup_memory_to_another_invocation() {
    let mut rig = checked();
    let data = floats(&rig, &[0.0; 64]);
    let statements = "tile[i] = sqrt(f32(i) - 1.0);\nworkgroupBarrier();\ndata[i] = tile[63u - i];";
    let shader = kernel_with(BINDINGS, "var<workgroup> tile: array<f32, 64>;", statements);
    let messages = run(&mut rig, shader, 1, &[&data]);
    assert_eq!(
        lines(&messages),
        ["5: `sqrt(f32(i) - 1.0)` gave a NaN, and a NaN is stored in `data` at shader.wgsl:7"]
    );
    let other = messages[0].other.as_ref().unwrap();
    assert_eq!((messages[0].invocation[0], other.invocation[0]), (0, 63));
}
