//! What a checked shader reports, and from where.

use compute_gpu::{
    Buffer, BufferDesc, DeviceOptions, Dispatch, ElementType, Limits, Message, MessageKind,
    NoticeKind, TextureDesc, Usage, Workgroups, wgpu,
};
use compute_wgsl::{NoIncludes, Shader, SourceFile, TableLayout};

use crate::rig::{ONE_BUFFER, Rig, kernel, only_record};

pub(crate) fn checked_with(options: DeviceOptions, change: impl FnOnce(&mut Limits)) -> Rig {
    let mut limits = Limits::default();
    limits.checked = true;
    change(&mut limits);
    Rig::with(options, limits)
}

pub(crate) fn checked() -> Rig {
    checked_with(DeviceOptions::default(), |limits| {
        limits.failures_per_dispatch = 64
    })
}

/// One invocation, with the first of `lines` on line 2. `one` is a 1 that is no constant.
pub(crate) fn single(bindings: &str, declarations: &str, lines: &[&str]) -> Shader {
    let body = format!(
        "{declarations} @compute @workgroup_size(1) fn main(@builtin(num_workgroups) n: vec3u) {{ let one = n.x;\n{}\n}}",
        lines.join("\n")
    );
    Shader::from_text(bindings, &body).unwrap()
}

pub(crate) fn run(
    rig: &mut Rig,
    shader: Shader,
    groups: impl Into<Workgroups>,
    buffers: &[&Buffer],
) -> Vec<Message> {
    let dispatch = (buffers.iter()).fold(Dispatch::new(groups), |call, &buffer| call.bind(buffer));
    rig.ready("probe", shader).dispatch(&dispatch).unwrap();
    rig.gpu.drain();
    let notices = rig.gpu.client().take_notices();
    assert!(
        notices.iter().all(|it| it.kind != NoticeKind::Unchecked),
        "{notices:?}"
    );
    let messages = rig.gpu.client().take_messages().list;
    let has_failed = notices.iter().any(|it| it.kind == NoticeKind::Dispatch);
    assert!(!has_failed || !messages.is_empty(), "{notices:?}");
    messages
}

pub(crate) fn lines(messages: &[Message]) -> Vec<String> {
    assert!(messages.iter().all(|it| &*it.file == "shader.wgsl"));
    (messages
        .iter()
        .map(|it| format!("{}: {}", it.line, it.text)))
    .collect()
}

#[test]
fn every_scalar_and_vector_prints() {
    let shader = single(
        "bindings: []",
        "",
        &[
            r#"zero_print("nothing");"#,
            r#"zero_print("{} {} {} {}", f32(one) * -1.5, -i32(one), 0u - one, one == 1u);"#,
            r#"zero_print("{}, {}, {}, {}", 7, 0.25, false, vec2(1, 2));"#,
            r#"zero_print("{}{}", vec3(0.5, 2.0, f32(one)), vec4(one) > vec4(0u, 1u, 0u, 2u),);"#,
            r#"for (var k = 0; k < 2; k++) { zero_print("{{{}}} \"é\" // #", vec2(k, -k)); }"#,
            r#"zero_print("{} {}", one, one);"#,
        ],
    );
    let messages = run(&mut checked(), shader, 1, &[]);
    assert!(
        messages
            .iter()
            .all(|it| it.kind == MessageKind::Print && &*it.shader == "probe")
    );
    assert_eq!(
        lines(&messages),
        [
            "2: nothing",
            "3: -1.5 -1 4294967295 true",
            "4: 7, 0.25, false, (1, 2)",
            "5: (0.5, 2.0, 1.0)(true, false, true, false)",
            "6: {(0, 0)} \"é\" // #",
            "6: {(1, -1)} \"é\" // #",
            "7: 1 1",
        ]
    );
}

#[test]
fn halves_print_where_the_device_has_them() {
    let mut rig = checked();
    if !rig
        .gpu
        .device()
        .features()
        .contains(wgpu::Features::SHADER_F16)
    {
        return eprintln!("skipped: the adapter has no f16");
    }
    let print = r#"zero_print("{} {}", f16(one) / 4h, vec2(1.5h, -2h));"#;
    let messages = run(
        &mut rig,
        single("bindings: []", "enable f16;", &[print]),
        1,
        &[],
    );
    assert_eq!(lines(&messages), ["2: 0.25 (1.5, -2.0)"]);
}

#[test]
fn a_helper_knows_the_invocation_whatever_main_declares() {
    let helper = "override X = 2u; struct In { @builtin(workgroup_id) group: vec3u, @builtin(global_invocation_id) id: vec3u }\n\
                  fn check(group: vec3u, lane: u32) {\n zero_assert(any(group != vec3(2u, 1u, 3u))\n || lane != 5u);\n}\n";
    let mut rig = checked();
    for main in [
        "@builtin(workgroup_id) group: vec3u) { check(group, lane); }",
        "@builtin(workgroup_id) group: vec3u) { check(group, lane); _ = zero_n(); }",
        "input: In) { check(input.group, lane); }",
    ] {
        let body = format!(
            "{helper}@compute @workgroup_size(X, 4) fn main(@builtin(local_invocation_index) lane: u32, {main}"
        );
        let messages = run(
            &mut rig,
            Shader::from_text("bindings: []", &body).unwrap(),
            [3, 2, 4],
            &[],
        );
        assert_eq!(
            lines(&messages),
            ["3: assertion failed: any(group != vec3(2u, 1u, 3u)) || lane != 5u"]
        );
        assert_eq!(
            (messages[0].kind, messages[0].invocation),
            (MessageKind::Assert, [2 * 2 + 1, 4 + 2, 3])
        );
    }
}

#[test]
fn each_way_to_index_storage_is_checked() {
    let bindings = "bindings: [{ name: data, element: u32 }, { name: hits, element: atomic<u32> }, \
                    { name: cells, element: Cell }]";
    let cell = "struct Cell { grid: array<array<u32, 3>, 2>, pair: vec2u }";
    let shader = single(
        bindings,
        cell,
        &[
            "data[0] = data[one + 3u];",
            "data[5] = 1u;",
            "data[-i32(one)] += 1u;",
            "atomicAdd(&hits[one * 2u], 1u);",
            "data[0] = atomicLoad(&hits[one * 3u]);",
            "cells[one].grid[0][0] = 1u;",
            "data[0] = cells[0].grid[one * 2u][0] + cells[0].grid[1][one * 3u];",
            "cells[0].pair[one * 2u] = 1u;",
            "let all = &data; let last = &(*all)[one * 9u];",
            "if one == 0u { *last = 1u; }",
            "switch one { default { loop { continuing { data[0] = *last; break if true; } } } }",
            "if one > 1u && data[99] == 0u { data[3] = cells[0].grid[one][one + 1u]; }",
            "data[one + 2u] = cells[one - 1u].grid[one][one + 1u] + atomicLoad(&hits[one]);",
        ],
    );
    let mut rig = checked();
    let [data, hits] = [("data", 4), ("hits", 2)].map(|(name, len)| rig.buffer(name, "u32", len));
    let cells = rig
        .gpu
        .client()
        .create_buffer("cells", BufferDesc::bytes(32))
        .unwrap();
    let messages = run(&mut rig, shader, 1, &[&data, &hits, &cells]);
    assert!(messages.iter().all(|it| it.kind == MessageKind::Bounds));
    assert_eq!(
        lines(&messages),
        [
            "2: index 4 is out of range for `data`, whose length is 4",
            "3: index 5 is out of range for `data`, whose length is 4",
            "4: index -1 is out of range for `data`, whose length is 4",
            "4: index -1 is out of range for `data`, whose length is 4",
            "5: index 2 is out of range for `hits`, whose length is 2",
            "6: index 3 is out of range for `hits`, whose length is 2",
            "7: index 1 is out of range for `cells`, whose length is 1",
            "8: index 2 is out of range for `cells[_].grid`, whose length is 2",
            "8: index 3 is out of range for `cells[_].grid[_]`, whose length is 3",
            "9: index 2 is out of range for `cells[_].pair`, whose length is 2",
            "10: index 9 is out of range for `data`, whose length is 4",
        ]
    );
}

#[test]
fn accessors_report_the_calling_line_in_elements() {
    let bindings = "determinism: float_order\nbindings: [{ name: points, element: vec3<f32> }, \
                    { name: c, kind: columns }, { name: kept, element: u32, capacity: 1, append: true }]";
    let shader = single(
        bindings,
        "",
        &[
            "points_set(one, points_get(2u));",
            "points_set(one * 0x55555556u, points_get(one));",
            "_ = c_u32(2u, 0u, 0u);",
            "c_set_f32(1u, 5u, 0u, c_f32(1u, 4u, 0u));",
            "_ = c_i32(0u, 1u, 3u);",
            "c_set_vec4(0u, 0u, vec4(c_vec3(0u, 1u), f32(c_len(7u))));",
            "kept_append(1u); kept_append(2u); kept_store(9u, 3u);",
        ],
    );
    let mut rig = checked();
    let layout = TableLayout::new([(2, 3), (5, 1)]).unwrap();
    let mut words = layout.header().to_vec();
    words.resize(layout.words() as usize, 0);
    let (points, table) = (rig.buffer("points", "vec3", 2), rig.words("c", &words));
    let [kept, count] = ["kept", "count"].map(|name| rig.words(name, &[0]));
    let messages = run(&mut rig, shader, 1, &[&points, &table, &kept, &count]);
    assert_eq!(
        lines(&messages),
        [
            "2: index 2 is out of range for `points`, whose length is 2",
            "3: index 1431655766 is out of range for `points`, whose length is 2",
            "4: column 2 is out of range for `c`, whose column count is 2",
            "5: index 5 is out of range for column 1 of `c`, whose length is 5",
            "6: lane 3 is out of range for column 0 of `c`, whose lane count is 3",
            "7: lane 3 is out of range for column 0 of `c`, whose lane count is 3",
        ]
    );
    assert_eq!(rig.read::<u32>(&count), [2]);
}

#[test]
fn complete_wgsl_is_checked_in_its_own_groups() {
    let text = "struct List { count: u32, items: array<u32> }\n\
                @group(1) @binding(0) var<storage, read_write> list: List;\n\
                fn only_printed() -> u32 { return 5u; }\n\
                @compute @workgroup_size(1) fn other() { zero_print(\"no {}\", 1); }\n\
                @compute @workgroup_size(1) fn go() {\n\
                zero_print(\"{}\", only_printed());\n\
                list.items[list.count] = 1u;\n}";
    let file = SourceFile::new("shader.wgsl", text);
    let shader = Shader::from_complete(file, Some("go"), &NoIncludes, &Default::default());
    let mut rig = checked();
    let list = rig.words("list", &[2, 0, 0]);
    assert_eq!(
        lines(&run(&mut rig, shader.unwrap(), 1, &[&list])),
        [
            "6: 5",
            "7: index 2 is out of range for `list.items`, whose length is 2"
        ]
    );
}

#[test]
fn an_indirect_count_past_the_limit_reports_as_it_stood_at_the_dispatch() {
    let mut rig = checked_with(DeviceOptions::portable(true), |_| {});
    let desc = BufferDesc::new(ElementType::u32(), 4).usage(Usage::INDIRECT);
    let counts = rig.gpu.client().create_buffer("counts", desc).unwrap();
    let shader = Shader::from_text(
        "bindings: []",
        "\n\n@compute @workgroup_size(1)\nfn main() {}",
    );
    let program = rig.ready("idle", shader.unwrap());
    for y in [2, 65_536, 3] {
        counts.write(&[0, 1, y, 1], 0).unwrap();
        let buffer = (&counts).into();
        (program.dispatch(&Dispatch::new(Workgroups::Indirect { buffer, offset: 1 }))).unwrap();
    }
    rig.gpu.drain();
    let messages = rig.gpu.client().take_messages().list;
    assert_eq!(
        lines(&messages),
        [
            "4: the indirect workgroups [1, 65536, 1] are past the device's limit of 65535 in one \
         dimension (max_compute_workgroups_per_dimension)"
        ]
    );
    let record = only_record(&program);
    assert_eq!(
        (messages[0].kind, record.ok, record.failures),
        (MessageKind::Bounds, true, 1)
    );
}

#[test]
fn eight_storage_buffers_are_checked_if_there_is_a_ninth() {
    let names = (0..8).map(|n| format!("{{ name: b{n}, element: u32 }}"));
    let bindings = format!("bindings: [{}]", Vec::from_iter(names).join(", "));
    for portable in [false, true] {
        let mut rig = checked_with(DeviceOptions::portable(portable), |_| {});
        let has_ninth = rig
            .gpu
            .device()
            .limits()
            .max_storage_buffers_per_shader_stage
            > 8;
        assert!(!(portable && has_ninth));
        let program = rig.ready(
            "full",
            single(&bindings, "", &["b7[0] += 1u; zero_print(\"here\");"]),
        );
        let buffers = Vec::from_iter((0..8).map(|n| rig.words(&format!("b{n}"), &[n])));
        let call = buffers
            .iter()
            .fold(Dispatch::new(1), |call, it| call.bind(it));
        for total in [8, 9] {
            program.dispatch(&call).unwrap();
            assert_eq!(rig.read::<u32>(&buffers[7]), [total]);
        }
        let client = rig.gpu.client();
        let notices = Vec::from_iter(client.take_notices().iter().map(ToString::to_string));
        let why = "[compute] 'full' runs unchecked: it binds 8 storage buffers, its messages need one \
                   more, and the device allows 8 (max_storage_buffers_per_shader_stage)";
        assert_eq!(notices, Vec::from_iter((!has_ninth).then_some(why)));
        assert_eq!(
            client.take_messages().list.len(),
            if has_ninth { 2 } else { 0 }
        );
        assert!(only_record(&program).ok);
    }
}

#[test]
fn a_correct_kernel_keeps_its_results_and_its_usage() {
    let bindings = "bindings: [{ name: data, element: u32 }, { name: extra, element: u32 }]\n\
                    params: [{ name: bound, type: int, default: 1000 }]";
    let statements = "if i < data_len() {\n\
                      zero_assert(data[i] < u32(params.bound) + extra[0]);\n\
                      data_set(i, data[i] * 3u + i);\n}";
    let input = Vec::from_iter((0..100).map(|n| n * 7 % 31));
    let expected = Vec::from_iter(input.iter().zip(0..).map(|(n, i)| n * 3 + i));
    let usages = [Rig::new(), checked()].map(|mut rig| {
        let (data, extra) = (rig.words("data", &input), rig.words("extra", &[0]));
        let program = rig.ready("triple", kernel(bindings, statements));
        (program.dispatch(&Dispatch::new(2).bind(&data).bind(&extra))).unwrap();
        assert_eq!(rig.read::<u32>(&data), expected);
        assert_eq!(rig.gpu.client().take_messages().list, []);
        program.usage().unwrap()
    });
    assert_eq!(usages[0], usages[1]);
    assert!(!usages[0].bindings["extra"].used && !usages[0].params["bound"]);
}

#[test]
fn both_modes_store_the_same_and_refuse_a_side_effect_in_an_argument() {
    let bump = "fn bump() -> u32 { data[0] += 1u; return 0u; }";
    let calls = ["let it = bump();", "zero_assert(it == 1u);"];
    for (mut rig, count) in [(Rig::new(), 0), (checked(), 1)] {
        assert_eq!(rig.gpu.client().is_checked(), count > 0);
        let data = rig.words("data", &[0]);
        let messages = run(&mut rig, single(ONE_BUFFER, bump, &calls), 1, &[&data]);
        assert_eq!((rig.read::<u32>(&data)[0], messages.len()), (1, count));

        let inside = single(ONE_BUFFER, bump, &["zero_assert(bump() == 1u);"]);
        let refused = rig.pending("inside", inside);
        rig.gpu.drain();
        let state = format!("{:?}", refused.state());
        assert!(state.contains("`bump` writes `data`"), "{state}");
    }
}

#[test]
fn a_shader_that_hides_what_the_checks_need_runs_without_them() {
    let mut rig = checked();
    let data = rig.words("data", &[0]);
    let shader = single(
        ONE_BUFFER,
        "const atomicSub = 4u;",
        &["data[0] = atomicSub;"],
    );
    (rig.ready("hides", shader)
        .dispatch(&Dispatch::new(1).bind(&data)))
    .unwrap();
    assert_eq!(rig.read::<u32>(&data), [4]);
    let notices = rig.gpu.client().take_notices();
    assert!(
        matches!(&notices[..], [it] if it.kind == NoticeKind::Unchecked && it.reason.contains("atomicSub")),
        "{notices:?}"
    );
}

#[test]
fn every_other_array_and_every_texel_is_checked() {
    let bindings = "bindings: [{ name: table, kind: uniform, element: Table }, { name: picture, kind: texture2d }, \
                    { name: image, kind: storage2d, format: r32f }]";
    let shader = single(
        bindings,
        "struct Table { rows: array<vec4f, 2> } var<workgroup> tile: array<array<u32, 3>, 2>; var<private> own: vec3f; const STEPS = array(1, 2); \
         fn last(p: ptr<function, array<u32, 2>>, k: u32) -> u32 { return p[k]; }",
        &[
            "tile[one][3u * one] = 1u;",
            "own[-i32(one)] = 1.0;",
            "var local: array<u32, 2>; local[one + 1u] = last(&local, one + 2u);",
            "_ = table.rows[one + 1u];",
            "_ = STEPS[one + 1u];",
            "_ = textureLoad(picture, vec2(1u, one), 1);",
            "_ = textureLoad(picture, vec2(0, 0), one + 1u);",
            "textureStore(image, vec2(-i32(one), 1), vec4(0.0));",
            "textureStore(image, vec2(3u, one), textureLoad(picture, vec2(1u, 0u), one));",
        ],
    );
    let mut rig = checked();
    let format = compute_schema::TextureFormat::R32f;
    let picture = rig
        .gpu
        .client()
        .create_texture("picture", TextureDesc::new(4, 2, format).mips(2))
        .unwrap();
    let image = rig
        .gpu
        .client()
        .create_texture("image", TextureDesc::storage(4, 2, format))
        .unwrap();
    let table = BufferDesc::new(ElementType::named("vec4").unwrap(), 2).usage(Usage::UNIFORM);
    let table = rig.gpu.client().create_buffer("table", table).unwrap();
    rig.ready("probe", shader)
        .dispatch(&Dispatch::new(1).bind(&table).bind(&picture).bind(&image))
        .unwrap();
    rig.gpu.drain();
    assert_eq!(
        lines(&rig.gpu.client().take_messages().list),
        [
            "2: index 3 is out of range for `tile[_]`, whose length is 3",
            "3: index -1 is out of range for `own`, whose length is 3",
            "1: index 3 is out of range for `p`, whose length is 2",
            "4: index 2 is out of range for `local`, whose length is 2",
            "5: index 2 is out of range for `table.rows`, whose length is 2",
            "6: index 2 is out of range for `STEPS`, whose length is 2",
            "7: y 1 is out of range for `picture`, whose height is 1",
            "8: level 2 is out of range for `picture`, whose level count is 2",
            "9: x -1 is out of range for `image`, whose width is 4",
        ]
    );
}

#[test]
fn each_dispatch_is_held_to_the_size_of_its_own_storage_texture() {
    let bindings = "bindings: [{ name: pages, kind: storage2dArray, format: r32f }]";
    let store = "textureStore(pages, vec2(5u, 2u), 2u * one, vec4(1.0));";
    let mut rig = checked();
    let format = compute_schema::TextureFormat::R32f;
    let [fits, thin] = [("fits", 3), ("thin", 2)].map(|(name, layers)| {
        let desc = TextureDesc::storage(6, 3, format).layers(layers).mips(2);
        rig.gpu.client().create_texture(name, desc).unwrap()
    });
    let probe = rig.ready("probe", single(bindings, "", &[store]));
    for pages in [&fits, &thin, &fits.mip(1).unwrap(), &fits] {
        probe.dispatch(&Dispatch::new(1).bind(pages)).unwrap();
    }
    rig.gpu.drain();
    assert_eq!(
        lines(&rig.gpu.client().take_messages().list),
        [
            "2: layer 2 is out of range for `pages`, whose layer count is 2",
            "2: x 5 is out of range for `pages`, whose width is 3",
            "2: y 2 is out of range for `pages`, whose height is 1",
        ]
    );
}

#[test]
fn a_storage_texture_is_checked_in_a_helper_that_it_is_passed_to() {
    let bindings = "bindings: [{ name: fits, kind: storage2dArray, format: r32f }, \
                    { name: thin, kind: storage2dArray, format: r32f }]";
    let helper = "fn put(pages: texture_storage_2d_array<r32float, write>, layer: u32) \
                  { textureStore(pages, vec2(0u), layer, vec4(1.0)); }";
    let mut rig = checked();
    let format = compute_schema::TextureFormat::R32f;
    let [fits, thin] = [("fits", 3), ("thin", 2)].map(|(name, layers)| {
        let desc = TextureDesc::storage(6, 3, format).layers(layers);
        rig.gpu.client().create_texture(name, desc).unwrap()
    });
    let calls = ["put(fits, 2u * one);", "put(thin, 2u * one);"];
    rig.ready("probe", single(bindings, helper, &calls))
        .dispatch(&Dispatch::new(1).bind(&fits).bind(&thin))
        .unwrap();
    rig.gpu.drain();
    assert_eq!(
        lines(&rig.gpu.client().take_messages().list),
        ["1: layer 2 is out of range for `thin`, whose layer count is 2"]
    );
}
