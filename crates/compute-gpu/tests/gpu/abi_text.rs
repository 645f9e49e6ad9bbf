//! The code that the kernel ABI generates, run through plain dispatches.

use compute_gpu::{Buffer, BufferDesc, Dispatch, ElementType, Usage, Workgroups};
use compute_wgsl::{Shader, TableLayout};

use crate::rig::{Rig, kernel, kernel_with};

fn run(rig: &mut Rig, shader: Shader, workgroups: impl Into<Workgroups>, buffers: &[&Buffer]) {
    let program = rig.ready("kernel", shader);
    let call = (buffers.iter()).fold(Dispatch::new(workgroups), |call, &one| call.bind(one));
    program.dispatch(&call).unwrap();
    rig.gpu.drain();
    let records = program.status();
    assert!(records.iter().all(|record| record.ok), "{records:?}");
}

fn specialized(shader: &Shader, choices: &[(&str, &str)]) -> Shader {
    let specialization = shader.schema().specialization(choices.iter().copied());
    shader.specialize(&specialization.unwrap())
}

fn bits(values: impl IntoIterator<Item = f32>) -> Vec<u32> {
    values.into_iter().map(f32::to_bits).collect()
}

#[test]
fn each_specialization_computes_its_own_result() {
    let shader = kernel(
        "bindings: [{ name: src, access: read, element: T }, { name: dst, element: T }]\n\
         specialize:\n\
         - { name: T, options: [f32, i32, u32, vec2<f32>, vec3<f32>, vec4<f32>] }\n\
         - { name: FOLD, options: [add, max] }\n\
         - { name: TIMES, options: [2, 5] }\n\
         - { name: BODY, kind: source, default: v }",
        "if i >= src_len() { return; }\n\
         let v = src_get(i);\n\
         let made = BODY * T(TIMES);\n\
         dst_set(i, select(max(made, dst_get(i)), made + dst_get(i), FOLD == FOLD_add));",
    );
    let mut rig = Rig::new();
    let mut check = |shader: Shader, is_float: bool, oracle: fn(u32) -> u32| {
        let word = |value: u32| {
            if is_float {
                (value as f32).to_bits()
            } else {
                value
            }
        };
        let src = rig.words("src", &Vec::from_iter((0..12).map(word)));
        let dst = rig.words("dst", &[word(40); 12]);
        let views = [&src, &dst].map(|it| it.view_as(ElementType::u32().untyped()).unwrap());
        run(&mut rig, shader, 1, &views.each_ref());
        let expected = Vec::from_iter((0..12).map(oracle).map(word));
        assert_eq!(rig.read::<u32>(&dst), expected);
    };
    check(shader.clone(), true, |v| v * 2 + 40);
    for ty in ["f32", "i32", "u32", "vec2<f32>", "vec3<f32>", "vec4<f32>"] {
        let choices = [
            ("T", ty),
            ("FOLD", "max"),
            ("TIMES", "5"),
            ("BODY", "v * v + T(1)"),
        ];
        check(specialized(&shader, &choices), ty.contains("f32"), |v| {
            ((v * v + 1) * 5).max(40)
        });
    }
}

#[test]
fn appends_past_the_capacity_are_counted_and_dropped() {
    let shader = kernel(
        "determinism: float_order\n\
         bindings: [{ name: hits, element: u32, capacity: 4, append: true, overflow: drop }, { name: taken, element: u32 }]",
        "taken[i] = hits_append(i + 100u);",
    );
    let mut rig = Rig::new();
    let (hits, taken) = (rig.words("hits", &[0; 4]), rig.words("taken", &[0; 64]));
    let counter = rig.words("counter", &[0, 77]);
    run(&mut rig, shader.clone(), 1, &[&hits, &taken, &counter]);
    assert_eq!(rig.read::<u32>(&counter), [64, 77]);
    // Each invocation took a slot of its own, and only the owners of the first four stored.
    let slots = rig.read::<u32>(&taken);
    let owner = |slot| slots.iter().position(|&taken| taken == slot).unwrap() as u32 + 100;
    let owners = Vec::from_iter((0..64).map(owner));
    assert_eq!(rig.read::<u32>(&hits), owners[..4]);

    counter.write(&[0xf000_0000u32 - 3], 0).unwrap();
    run(&mut rig, shader, 1, &[&hits, &taken, &counter]);
    assert_eq!(rig.read::<u32>(&counter), [0xf000_0000, 77]);
    assert_eq!(rig.read::<u32>(&hits), owners[..4]);
}

#[test]
fn structs_and_flat_vectors_are_stored_at_their_ranks() {
    let shader = kernel_with(
        "bindings:\n\
         - { name: pairs, element: Pair, capacity: n, append: true, overflow: drop }\n\
         - { name: points, element: vec3<u32>, capacity: n, append: true }",
        "struct Pair { index: u32, square: u32 }",
        "pairs_store(i, Pair(i, i * i));\n\
         points_store(i, vec3(i, i + 10u, i + 20u));\n\
         // Three times this slot wraps round to word 2.\n\
         points_store(0x55555556u, vec3(9u));\n\
         if i == 0u { pairs_set_count(64u); points_set_count(2u); }",
    );
    let mut rig = Rig::new();
    let (pairs, points) = (rig.words("pairs", &[0; 6]), rig.words("points", &[0; 6]));
    let counters = ["a", "b"].map(|name| rig.words(name, &[5]));
    run(
        &mut rig,
        shader,
        1,
        &[&pairs, &points, &counters[0], &counters[1]],
    );
    assert_eq!(rig.read::<u32>(&pairs), [0, 0, 1, 1, 2, 4]);
    assert_eq!(rig.read::<u32>(&points), [0, 10, 20, 1, 11, 21]);
    assert_eq!(
        counters.map(|counter| rig.read::<u32>(&counter)),
        [[64], [2]]
    );
}

/// The words of a table, from each column's lanes and data.
fn table(columns: &[(u32, Vec<u32>)]) -> Vec<u32> {
    let shapes = (columns.iter()).map(|(lanes, data)| (data.len() as u32 / lanes, *lanes));
    let mut words = TableLayout::new(shapes).unwrap().header();
    words.extend(columns.iter().flat_map(|(_, data)| data));
    words
}

#[test]
fn columns_of_every_type_are_read_and_written_within_their_bounds() {
    let shader = kernel(
        "bindings:\n\
         - { name: a, kind: columns, access: read }\n\
         - { name: b, kind: columns, access: read_write }",
        "b_set_f32(0u, i, 0u, a_f32(0u, i, 0u) * 2.0);\n\
         b_set_vec2(1u, i, a_vec2(1u, i) * 2.0);\n\
         b_set_vec3(2u, i, a_vec3(2u, i) * 2.0);\n\
         b_set_vec4(3u, i, a_vec4(3u, i) * 2.0);\n\
         b_set_i32(4u, i, 1u, a_i32(4u, i, 0u) / 2);\n\
         b_set_u32(5u, i, 0u, a_len(i) * 100u + a_count());\n\
         // No such lane, column or element.\n\
         b_set_u32(0u, i, 1u, 7u);\n\
         b_set_vec4(2u, i, vec4(7.0));\n\
         b_set_u32(6u + i, 0u, 0u, 7u);\n\
         b_set_vec3(2u, 0x55555556u, vec3(7.0));",
    );
    let columns = |scale: f32| {
        let column = |(lanes, len): (u32, u32)| {
            (
                lanes,
                bits((0..len * lanes).map(|at| (at + lanes) as f32 * scale)),
            )
        };
        Vec::from([(1, 9), (2, 5), (3, 4), (4, 3)].map(column))
    };
    let (mut input, mut before, mut after) = (columns(1.0), columns(0.0), columns(2.0));
    input.push((1, vec![-8i32 as u32, 6]));
    before.extend([(2, vec![1; 4]), (1, vec![0; 6])]);
    after.push((2, vec![1, -4i32 as u32, 1, 3]));
    after.push((1, vec![905, 505, 405, 305, 205, 5]));

    let mut rig = Rig::new();
    let (a, b) = (
        rig.words("a", &table(&input)),
        rig.words("b", &table(&before)),
    );
    run(&mut rig, shader, 1, &[&a, &b]);
    assert_eq!(rig.read::<u32>(&b), table(&after));
}

#[test]
fn zero_n_counts_the_invocations_of_direct_and_indirect_dispatches() {
    let shader = Shader::from_text(
        "bindings: [{ name: data, element: u32 }]",
        "override WIDTH = 4;\n\
         fn size() -> u32 { return zero_n(); }\n\
         @compute @workgroup_size(WIDTH, 2, 3) fn main() { data[0] = size(); }",
    )
    .unwrap();
    let mut rig = Rig::new();
    let data = rig.words("data", &[0]);
    run(&mut rig, shader.clone(), [5, 7, 2], &[&data]);
    assert_eq!(rig.read::<u32>(&data), [24 * 70]);

    let desc = BufferDesc::new(ElementType::u32(), 3).usage(Usage::INDIRECT);
    let arguments = rig.gpu.client().create_buffer("arguments", desc).unwrap();
    arguments.write(&[3, 1, 11], 0).unwrap();
    let indirect = Workgroups::Indirect {
        buffer: (&arguments).into(),
        offset: 0,
    };
    run(&mut rig, shader, indirect, &[&data]);
    assert_eq!(rig.read::<u32>(&data), [24 * 33]);
}

/// No test can wait for four billion invocations, so this calls the generated product itself.
#[test]
fn the_count_of_invocations_saturates() {
    let shader = kernel(
        "bindings: [{ name: sizes, element: vec4<u32> }, { name: data, element: u32 }]",
        "if i < data_len() {\n\
         zero_size = sizes[i].xyz * vec3(sizes[i].w, 1u, 1u); data[i] = zero_n();\n}",
    );
    let sizes: [[u32; 4]; 6] = [
        [65_535, 65_535, 1, 1],
        [65_535, 256, 1, 256],
        [32_768, 512, 1, 256],
        [65_535, 257, 1, 256],
        [32_768, 32_768, 32_768, 256],
        [65_535, 65_535, 65_535, 255],
    ];
    let mut rig = Rig::new();
    let (input, data) = (
        rig.words("sizes", sizes.as_flattened()),
        rig.words("data", &[0; 6]),
    );
    run(&mut rig, shader, 1, &[&input, &data]);
    let expected = sizes.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    assert_eq!(rig.read::<u32>(&data), expected);
}

#[test]
fn barriers_and_built_ins_work_under_the_wrapper() {
    let shader = Shader::from_text(
        "bindings: [{ name: data, element: u32 }]",
        "struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u }\n\
         var<workgroup> tile: array<u32, 64>;\n\
         @compute @workgroup_size(64)\n\
         fn main(@builtin(local_invocation_index) lane: u32, ids: Ids) {\n\
         if ids.group.x + 1u == ids.groups.x { return; }\n\
         tile[lane] += data[ids.group.x * 64u + lane];\n\
         workgroupBarrier();\n\
         data[ids.group.x * 64u + lane] = tile[63u - lane] + zero_n();\n}",
    )
    .unwrap();
    let mut rig = Rig::new();
    let mut values = Vec::from_iter(0..256);
    let data = rig.words("data", &values);
    run(&mut rig, shader, 4, &[&data]);
    for tile in values[..192].chunks_mut(64) {
        tile.reverse();
        tile.iter_mut().for_each(|value| *value += 256);
    }
    assert_eq!(rig.read::<u32>(&data), values);
}
