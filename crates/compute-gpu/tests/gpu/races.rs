//! What the race check reports, and what it lets pass.

use compute_gpu::{DeviceOptions, Dispatch, Message, MessageKind, NoticeKind, TextureDesc};
use compute_schema::TextureFormat;
use compute_wgsl::{NoIncludes, Shader, SourceFile, TableLayout};

use crate::checked::{checked, checked_with, run};
use crate::rig::{ONE_BUFFER, Rig, kernel, only_record};

/// Workgroups of four, with the first of `lines` on line 2. `i` is the invocation, and `l` its place in
/// its workgroup.
fn quad(bindings: &str, declarations: &str, lines: &[&str]) -> Shader {
    let body = format!(
        "{declarations} @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {{ let i = id.x; let l = i % 4u;\n{}\n}}",
        lines.join("\n")
    );
    Shader::from_text(bindings, &body).unwrap()
}

/// The two lines of each race, the lower first.
pub(crate) fn pairs(messages: &[Message]) -> Vec<[u32; 2]> {
    let mut pairs = Vec::from_iter(messages.iter().map(|it| {
        assert_eq!(it.kind, MessageKind::Race, "{it}");
        let other = it.other.as_ref().unwrap();
        assert_ne!(it.invocation, other.invocation, "{it}");
        [it.line.min(other.line), it.line.max(other.line)]
    }));
    pairs.sort();
    pairs.dedup();
    pairs
}

fn partly_checked(rig: &mut Rig) -> Vec<String> {
    rig.gpu.drain();
    let notices = rig.gpu.client().take_notices().into_iter();
    notices
        .filter(|it| it.kind == NoticeKind::PartlyChecked)
        .map(|it| it.reason)
        .collect()
}

#[test]
fn each_order_of_accesses_races_in_each_memory_until_its_own_barrier_is_between() {
    let bindings = "bindings: [{ name: data, element: u32 }, { name: image, kind: storage2d, format: r32f, access: read_write }]";
    let memories = [
        (
            "tile[#] = i + 1u;",
            "_ = tile[#] + 1u;",
            "workgroupBarrier()",
            "`tile[1]`",
        ),
        (
            "data[#] = i + 1u;",
            "_ = data[#] + 1u;",
            "storageBarrier()",
            "`data[1]`",
        ),
        (
            "textureStore(image, vec2(#, 2u), vec4(f32(i)));",
            "_ = textureLoad(image, vec2(#, 2u));",
            "textureBarrier()",
            "texel (1, 2) of `image`",
        ),
    ];
    let mut rig = checked();
    let data = rig.words("data", &[0; 4]);
    let image = TextureDesc::storage(4, 4, TextureFormat::R32f);
    let image = rig.gpu.client().create_texture("image", image).unwrap();
    for (write, read, barrier, place) in memories {
        for (first, second) in [(write, read), (read, write), (write, write)] {
            for between in [
                "",
                "workgroupBarrier()",
                "storageBarrier()",
                "textureBarrier()",
            ] {
                let [first, second] = [(0, first), (3, second)]
                    .map(|(who, what)| format!("if l == {who}u {{ {} }}", what.replace('#', "1u")));
                let lines = [&first, &format!("{between};"), &second];
                let shader = quad(
                    bindings,
                    "var<workgroup> tile: array<u32, 4>;",
                    &lines.map(|it| &**it),
                );
                let call = Dispatch::new(1).bind(&data).bind(&image);
                rig.ready("probe", shader).dispatch(&call).unwrap();
                rig.gpu.drain();
                let messages = rig.gpu.client().take_messages().list;
                if between == barrier {
                    assert_eq!(messages, [], "{lines:?}");
                    continue;
                }
                assert_eq!(pairs(&messages), [[2, 4]], "{lines:?}");
                let (message, other) = (&messages[0], messages[0].other.as_ref().unwrap());
                let who = |line| if line == 2 { [0, 0, 0] } else { [3, 0, 0] };
                assert_eq!(
                    (message.invocation, other.invocation),
                    (who(message.line), who(other.line))
                );
                assert!(
                    message.text.contains(place) && message.text.contains(barrier),
                    "{message}"
                );
            }
        }
    }
}

#[test]
fn no_barrier_orders_workgroups_and_each_has_its_own_memory() {
    let mut rig = checked();
    let data = rig.words("data", &[0; 8]);
    let lines = [
        "data[i] = i; tile[l] = i;",
        "storageBarrier(); workgroupBarrier();",
        "if i == 1u { _ = data[6] + tile[2]; }",
    ];
    let messages = run(
        &mut rig,
        quad(ONE_BUFFER, "var<workgroup> tile: array<u32, 4>;", &lines),
        2,
        &[&data],
    );
    assert_eq!(
        Vec::from_iter(
            messages
                .iter()
                .map(|it| (it.line, it.invocation, &*it.text))
        ),
        [(
            4,
            [1, 0, 0],
            "reads `data[6]`, which invocation (6, 0, 0) writes at shader.wgsl:2, from another workgroup, which no barrier can order"
        )]
    );
}

#[test]
fn members_and_lanes_are_places_of_their_own() {
    let bindings = "bindings: [{ name: data, element: Body }]";
    let body = "struct Body { at: vec4f, mass: f32, hits: atomic<u32>, tags: array<u32, 2> }";
    let mut rig = checked();
    let data = rig.words("data", &[0; 32]);
    let cases: [([&str; 2], bool); 8] = [
        (["data[i].mass = 1.0;", "_ = data[3u - i].at.x;"], false),
        (["data[i].mass = 1.0;", "_ = data[3u - i].mass;"], true),
        (["data[i].at.w = 1.0;", "_ = data[3u - i].at.xyz;"], false),
        (
            ["data[i].at.w = 1.0;", "_ = length(data[3u - i].at);"],
            true,
        ),
        (["data[0].at[i] = f32(i);", ""], false),
        (["data[i].tags[0] = i;", "_ = data[3u - i].tags[1];"], false),
        (
            ["data[i].tags = array(i, i);", "_ = data[3u - i].tags[1];"],
            true,
        ),
        (
            [
                "atomicStore(&data[0].hits, i);",
                "_ = atomicLoad(&data[0].hits); atomicAdd(&data[0].hits, 1u);",
            ],
            false,
        ),
    ];
    for (lines, races) in cases {
        let messages = run(&mut rig, quad(bindings, body, &lines), 1, &[&data]);
        assert_eq!(
            pairs(&messages),
            Vec::from_iter(races.then_some([2, 3])),
            "{lines:?}"
        );
    }
}

#[test]
fn a_copy_of_a_struct_reads_only_the_members_that_are_used() {
    let bindings = "bindings: [{ name: data, element: Body }]";
    let mut rig = checked();
    let data = rig.words("data", &[0; 32]);
    for (member, races) in [("at.x", false), ("at.w", true)] {
        let body = format!(
            "struct Body {{ at: vec4f, mass: f32 }} fn body(k: u32) -> Body {{ return data[k]; }} \
             fn part(b: Body) -> f32 {{ return b.{member} * b.mass; }}"
        );
        for (copy, used, line) in [
            ("let other = data[3u - i];", format!("other.{member}"), 2),
            (
                "var other = data[3u - i]; other.mass = 2.0;",
                "part(other)".into(),
                2,
            ),
            ("let other = body(3u - i);", "part(other)".into(), 1),
        ] {
            let lines = [copy, &format!("data[i].at.w = {used} + 1.0;")];
            let messages = run(&mut rig, quad(bindings, &body, &lines), 1, &[&data]);
            assert_eq!(
                pairs(&messages),
                Vec::from_iter(races.then_some([line, 3])),
                "{lines:?}"
            );
            assert!(
                messages.iter().all(|it| it.text.contains("].at.w`")),
                "{messages:?}"
            );
        }
    }
}

#[test]
fn a_race_between_workgroups_is_named_first_and_no_flood_of_other_failures_hides_it() {
    let mut rig = checked_with(DeviceOptions::default(), |_| {});
    let data = rig.words("data", &[0; 4]);
    let mut messages = run(
        &mut rig,
        quad(ONE_BUFFER, "", &["data[i + 4u] = 1u;", "data[0] += i;"]),
        50,
        &[&data],
    );
    let races = messages.split_off(8);
    assert!(messages.iter().all(|it| it.kind == MessageKind::Bounds));
    assert!(
        matches!(&races[..], [it] if it.text.contains("from another workgroup")),
        "{races:?}"
    );
}

#[test]
fn a_storage_texture_is_followed_into_a_helper_and_only_its_channels_count() {
    let bindings = "bindings: [{ name: max, kind: storage2d, format: r32f }]";
    let helper =
        "fn put(t: texture_storage_2d<r32float, write>, v: vec4f) { textureStore(t, vec2(0), v); }";
    let mut rig = checked();
    let image = TextureDesc::storage(4, 4, TextureFormat::R32f);
    let image = rig.gpu.client().create_texture("image", image).unwrap();
    for (value, races) in [
        ("vec4(f32(i))", true),
        ("vec4(1.0, vec3(f32(i)) / f32(i))", false),
    ] {
        let shader = quad(bindings, helper, &[&format!("put(max, {value});")]);
        rig.ready("probe", shader)
            .dispatch(&Dispatch::new(1).bind(&image))
            .unwrap();
        rig.gpu.drain();
        let messages = rig.gpu.client().take_messages().list;
        assert_eq!(pairs(&messages), Vec::from_iter(races.then_some([1, 1])));
    }
}

#[test]
fn a_read_through_a_pointer_is_reported_where_it_is_read() {
    let mut rig = checked();
    let declarations =
        "var<workgroup> tile: array<u32, 4>; fn bump(p: ptr<workgroup, u32>) {\n*p += 1u;\n}";
    for (lines, expected) in [
        (["bump(&tile[0]);", "", ""], [2, 2]),
        (
            ["let p = &tile[3u - l];", "tile[l] = i;", "let v = *p;"],
            [5, 6],
        ),
        (
            [
                "let p = &tile[3u - l];",
                "tile[l] = i;",
                "if *p > 0u { return; }",
            ],
            [5, 6],
        ),
    ] {
        let messages = run(&mut rig, quad("bindings: []", declarations, &lines), 1, &[]);
        assert_eq!(pairs(&messages), [expected], "{lines:?}");
    }
}

#[test]
fn writes_of_one_value_are_no_race_whatever_was_there() {
    let mut rig = checked();
    let data = rig.words("data", &[0; 4]);
    let flag = "var<workgroup> flag: u32;";
    let rounds = [
        "for (var k = 0u; k < 50u; k++) {",
        "flag = k; workgroupBarrier(); data[0] = 7u; }",
    ];
    assert_eq!(
        run(&mut rig, quad(ONE_BUFFER, flag, &rounds), 5000, &[&data]),
        []
    );
    let one_differs = ["data[0] = select(7u, 8u, i == 12345u);"];
    assert_eq!(
        pairs(&run(
            &mut rig,
            quad(ONE_BUFFER, "", &one_differs),
            5000,
            &[&data]
        )),
        [[2, 2]]
    );
}

#[test]
fn a_flag_that_all_clear_and_one_sets_races_whichever_sets_it() {
    let mut rig = checked();
    for who in 0..4 {
        let lines = ["flag = 0u;", &format!("if l == {who}u {{ flag = 1u; }}")];
        let shader = quad("bindings: []", "var<workgroup> flag: u32;", &lines);
        assert_eq!(pairs(&run(&mut rig, shader, 1, &[])), [[2, 3]], "{who}");
    }
}

#[test]
fn accessors_columns_and_pointers_are_reported_at_the_authors_lines() {
    let bindings = "bindings: [{ name: points, element: vec3<f32> }, { name: c, kind: columns }]";
    let helper =
        "var<workgroup> tile: array<u32, 4>; fn put(p: ptr<workgroup, u32>, v: u32) { *p = v; }";
    let mut rig = checked();
    let layout = TableLayout::new([(4, 1)]).unwrap();
    let mut words = layout.header().to_vec();
    words.resize(layout.words() as usize, 0);
    let (points, table) = (rig.buffer("points", "vec3", 4), rig.words("c", &words));
    for (lines, expected) in [
        (
            ["points_set(i, vec3(1.0));", "_ = points_get(3u - i);"],
            vec![[2, 3]],
        ),
        (["points_set(i, vec3(1.0));", "_ = points_get(i);"], vec![]),
        (
            ["c_set_u32(0u, i, 0u, i);", "_ = c_u32(0u, 3u - i, 0u);"],
            vec![[2, 3]],
        ),
        (
            ["c_set_u32(0u, i, 0u, i);", "_ = c_u32(0u, i, 0u);"],
            vec![],
        ),
        (
            ["put(&tile[l], i);", "let p = &tile[3u - l]; _ = *p;"],
            vec![[1, 3]],
        ),
    ] {
        let messages = run(
            &mut rig,
            quad(bindings, helper, &lines),
            1,
            &[&points, &table],
        );
        assert_eq!(pairs(&messages), expected, "{lines:?}");
    }
}

#[test]
fn a_million_racing_invocations_are_one_message_with_a_count() {
    let mut rig = checked();
    let data = rig.words("data", &[0]);
    let program = rig.ready("sum", kernel(ONE_BUFFER, "data[0] += i;"));
    program
        .dispatch(&Dispatch::new(1 << 14).bind(&data))
        .unwrap();
    rig.gpu.drain();
    let messages = rig.gpu.client().take_messages();
    assert_eq!(
        (pairs(&messages.list), messages.list.len(), messages.dropped),
        (vec![[5, 5]], 1, 0)
    );
    assert!(messages.list[0].count > 1 << 19, "{}", messages.list[0]);
    assert!(!only_record(&program).ok);
}

#[test]
fn one_dispatch_never_races_with_another_however_often_the_shadow_is_reused() {
    let mut rig = checked();
    let buffers = [64, 6400, 100_032, 640_000]
        .map(|len| (rig.buffer(&format!("data{len}"), "u32", len), len as u32));
    let programs = ["i", "data_len() - 1u - i"]
        .map(|at| rig.ready(at, kernel(ONE_BUFFER, &format!("data[{at}] += 1u;"))));
    for round in 0..6 {
        for (buffer, len) in &buffers {
            programs[round % 2]
                .dispatch(&Dispatch::new(len / 64).bind(buffer))
                .unwrap();
        }
        rig.frames(round as u64 % 2);
    }
    for (buffer, len) in &buffers {
        assert_eq!(rig.read::<u32>(buffer), vec![6; *len as usize]);
    }
    assert_eq!(partly_checked(&mut rig), [""; 0]);
}

#[test]
fn a_kind_can_be_turned_off_in_either_file() {
    let mut rig = checked();
    let data = rig.words("data", &[0]);
    let off = format!("checks: {{ race: false }}\n{ONE_BUFFER}");
    let messages = run(
        &mut rig,
        quad(&off, "", &["data[0] = i; data[i / 3u] = 0u;"]),
        1,
        &[&data],
    );
    assert_eq!(
        Vec::from_iter(messages.iter().map(|it| it.kind)),
        [MessageKind::Bounds]
    );
    for (comment, count) in [
        ("/*\n// @checks: race=false\n*/", 1),
        (
            "const A = 1; /// @Checks { race: FALSE } // the last one wins\r",
            0,
        ),
        ("// @checks: nan=false", 1),
        ("// @checks: race=false", 0),
        ("//@checks: nan = false, race = false", 0),
    ] {
        let text = format!(
            "{comment}\n@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n\
             @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) l: u32) {{ data[0] = l; }}"
        );
        let shader = Shader::from_complete(
            SourceFile::new("shader.wgsl", text),
            None,
            &NoIncludes,
            &Default::default(),
        );
        assert_eq!(
            run(&mut rig, shader.unwrap(), 1, &[&data]).len(),
            count,
            "{comment}"
        );
    }
}

#[test]
fn workgroup_memory_that_leaves_no_room_beside_it_is_still_checked() {
    let mut rig = checked_with(DeviceOptions::portable(true), |_| {});
    let tile = "var<workgroup> tile: array<u32, 4096>;";
    let data = rig.words("data", &[0; 4]);
    for (barrier, expected) in [("workgroupBarrier();", vec![]), ("", vec![[2, 4]])] {
        let lines = [
            "tile[4092u + l] = i;",
            barrier,
            "if i / 4u == 9u { data[l] = tile[4095u - l]; }",
        ];
        assert_eq!(
            pairs(&run(&mut rig, quad(ONE_BUFFER, tile, &lines), 10, &[&data])),
            expected
        );
    }
    let many = rig.ready(
        "many",
        quad(
            ONE_BUFFER,
            tile,
            &["tile[l] = i; workgroupBarrier(); _ = tile[0];"],
        ),
    );
    many.dispatch(&Dispatch::new(1000).bind(&data)).unwrap();
    assert_eq!(
        partly_checked(&mut rig),
        ["races in some memory, since watching all of it would take too much room"]
    );
    assert!(only_record(&many).ok);
}

#[test]
fn a_shader_with_no_buffer_to_spare_for_races_keeps_its_other_checks() {
    let mut rig = checked_with(DeviceOptions::portable(true), |_| {});
    let names = ["a", "b", "c", "d", "e", "f", "g"];
    let bindings = format!(
        "bindings: [{}]",
        names
            .map(|it| format!("{{ name: {it}, element: u32 }}"))
            .join(", ")
    );
    let buffers = names.map(|it| rig.words(it, &[0; 3]));
    let call = buffers
        .iter()
        .fold(Dispatch::new(1), |call, it| call.bind(it));
    rig.ready("seven", quad(&bindings, "", &["a[0] = i; b[i] = 1u;"]))
        .dispatch(&call)
        .unwrap();
    assert_eq!(
        partly_checked(&mut rig),
        ["races, since the device has no storage buffer to spare for them"]
    );
    let messages = rig.gpu.client().take_messages().list;
    assert_eq!(
        Vec::from_iter(messages.iter().map(|it| it.kind)),
        [MessageKind::Bounds]
    );
}
