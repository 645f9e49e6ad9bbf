//! WGSL's extensions, bind groups and overrides, with their results computed again on the CPU.

use compute_gpu::{Dispatch, Workgroups};
use compute_schema::Value;
use compute_wgsl::{NoIncludes, Shader, SourceFile};

use crate::checked::checked;
use crate::rig::{ONE_BUFFER, Rig};

const OUT: &str = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;";

fn complete(text: &str) -> Shader {
    let file = SourceFile::new("shader.wgsl", text);
    let shader = Shader::from_complete(file, None, &NoIncludes, &Default::default());
    shader.unwrap_or_else(|errors| panic!("{errors}"))
}

/// What the first of `buffers` holds after one dispatch, which must be the same plain and checked.
fn run(shader: &Shader, groups: impl Into<Workgroups> + Copy, buffers: &[&[u32]]) -> Vec<u32> {
    let [plain, with_checks] = [Rig::new(), checked()].map(|mut rig| {
        let program = rig.ready("language", shader.clone());
        let buffers = Vec::from_iter(buffers.iter().map(|words| rig.words("words", words)));
        let call = buffers.iter().fold(Dispatch::new(groups), Dispatch::bind);
        program.dispatch(&call).unwrap();
        rig.read::<u32>(&buffers[0])
    });
    assert_eq!(plain, with_checks);
    plain
}

#[test]
fn pointers_reach_storage_uniform_and_workgroup_memory() {
    let shader = complete(
        "requires unrestricted_pointer_parameters;
        struct Table { total: atomic<u32>, rows: array<array<u32, 4>> }
        @group(0) @binding(0) var<storage, read_write> table: Table;
        @group(0) @binding(1) var<storage> first: array<u32>;
        @group(0) @binding(2) var<storage> second: array<u32>;
        @group(0) @binding(3) var<uniform> scales: array<vec4u, 2>;
        override LANES = 4u;
        var<workgroup> tile: array<u32, LANES>;

        fn last(list: ptr<storage, array<u32>>) -> u32 { return list[arrayLength(list) - 1]; }
        fn lane(v: ptr<uniform, vec4u>, k: u32) -> u32 { return (*v)[k]; }
        fn put(to: ptr<workgroup, u32>, value: u32) { *to = value; }
        fn agreed(all: ptr<workgroup, array<u32, LANES>>) -> u32 { return workgroupUniformLoad(&all[3]); }
        fn count(total: ptr<storage, atomic<u32>, read_write>, n: u32) { atomicAdd(total, n); }
        fn add(amount: ptr<function, u32>, to: ptr<storage, u32, read_write>) { *to += *amount; }
        fn add_at(row: ptr<storage, array<u32, 4>, read_write>, k: i32, amount: u32) {
            var pair = array(0u, amount);
            let cell = &row[k];
            add(&pair[1], cell);
        }
        fn height(rows: ptr<storage, array<array<u32, 4>>, read_write>) -> u32 { return arrayLength(rows); }

        @compute @workgroup_size(LANES)
        fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32) {
            put(&tile[i], lane(&scales[group.x], i));
            let top = agreed(&tile);
            var at = group.x;
            let row = &table.rows[at];
            at = 99;
            add_at(row, i32(i), tile[3 - i] * last(&first) + top * last(&second));
            count(&table.total, height(&table.rows));
        }",
    );
    let (table, scales) = (Vec::from_iter(100..109), [2, 3, 5, 7, 11, 13, 17, 19]);
    let mut expected = table.clone();
    for (group, scales) in scales.chunks(4).enumerate() {
        for i in 0..4 {
            expected[1 + group * 4 + i] += scales[3 - i] * 10 + scales[3] * 1000;
            expected[0] += 2;
        }
    }
    let buffers: [&[u32]; 4] = [&table, &[1, 10], &[1, 2, 1000], &scales];
    assert_eq!(run(&shader, 2, &buffers), expected);
}

#[test]
fn a_pointer_past_the_end_reads_zero_drops_writes_and_is_reported_where_it_was_made() {
    let text = "fn swap(a: ptr<storage, u32, read_write>, b: ptr<storage, u32, read_write>) {
            let old = *a; *a = *b; *b = old;
        }
        @compute @workgroup_size(1) fn main() {
            swap(&data[data[0]], &data[data[0] + 1]);
            swap(&data[data[0] + 2], &data[data[0] + 3]);
        }";
    let shader = Shader::from_text(ONE_BUFFER, text).unwrap();
    let mut rig = Rig::new();
    let data = rig.words("data", &[1, 2, 3, 4]);
    let program = rig.ready("plain", shader.clone());
    program.dispatch(&Dispatch::new(1).bind(&data)).unwrap();
    assert_eq!(rig.read::<u32>(&data), [1, 3, 2, 0]);

    let mut rig = checked();
    let data = rig.words("data", &[1, 2, 3, 4]);
    let program = rig.ready("checked", shader);
    program.dispatch(&Dispatch::new(1).bind(&data)).unwrap();
    rig.gpu.drain();
    let messages = rig.gpu.client().take_messages().list;
    assert!(!messages.is_empty());
    for message in &messages {
        assert_eq!(message.line, 6, "{message:?}");
        assert!(message.text.contains("data"), "{message:?}");
    }
}

#[test]
fn linear_indices_count_along_x_then_y_then_z() {
    let shader = complete(&format!(
        "requires linear_indexing; {OUT}
        struct Ids {{ @builtin(workgroup_index) group: u32, @builtin(global_invocation_id) id: vec3u }}
        @compute @workgroup_size(1) fn other(@builtin(workgroup_index) group: u32) {{}}
        @compute @workgroup_size(2, 3, 2)
        fn main(@builtin(global_invocation_index) i: u32, ids: Ids) {{
            out[i] = ids.group * 1000 + ids.id.z * 100 + ids.id.y * 10 + ids.id.x;
        }}"
    ));
    let mut expected = Vec::new();
    for z in 0..4 {
        for y in 0..6 {
            for x in 0..6 {
                let group = x / 2 + y / 3 * 3 + z / 2 * 6;
                expected.push(group * 1000 + z * 100 + y * 10 + x);
            }
        }
    }
    assert_eq!(run(&shader, [3, 2, 2], &[&[0; 144]]), expected);
}

#[test]
fn the_lowest_active_invocation_of_each_subgroup_is_elected() {
    let shader = complete(&format!(
        "enable subgroups; requires subgroup_id, subgroup_uniformity; {OUT}
        @compute @workgroup_size(64)
        fn main(
            @builtin(local_invocation_index) i: u32,
            @builtin(subgroup_id) group: u32,
            @builtin(subgroup_invocation_id) lane: u32,
        ) {{
            var elected = false;
            @diagnostic(off, subgroup_uniformity) if lane >= 2 {{ elected = subgroupElect(); }}
            out[i] = group * 65536 + lane * 256 + u32(elected);
        }}"
    ));
    let mut words = run(&shader, 1, &[&[0; 64]]);
    for word in &words {
        assert_eq!(word % 256 == 1, word / 256 % 256 == 2, "{words:?}");
    }
    words.sort_unstable();
    words.dedup();
    assert_eq!(words.len(), 64);
}

#[test]
fn packed_dot_products_and_halves() {
    let shader = complete(&format!(
        "enable f16; requires packed_4x8_integer_dot_product; {OUT}
        @compute @workgroup_size(1) fn main() {{
            let a = out[0];
            let b = out[1];
            out[0] = dot4U8Packed(a, b);
            out[1] = u32(dot4I8Packed(a, b));
            out[2] = pack4xU8Clamp(unpack4xU8(a) * 2);
            out[3] = u32(f16(out[3]) * 1.5h);
        }}"
    ));
    let (a, b) = ([1u8, 200, 3, 130], [250u8, 6, 7, 8]);
    let pairs = || std::iter::zip(a, b);
    let unsigned = pairs().map(|(a, b)| u32::from(a) * u32::from(b)).sum();
    let signed: i32 = pairs()
        .map(|(a, b)| i32::from(a as i8) * i32::from(b as i8))
        .sum();
    let doubled = u32::from_le_bytes(a.map(|byte| byte.saturating_mul(2)));
    let words = [u32::from_le_bytes(a), u32::from_le_bytes(b), 0, 10];
    assert_eq!(
        run(&shader, 1, &[&words]),
        [unsigned, signed as u32, doubled, 15]
    );
}

#[test]
fn groups_and_bindings_with_gaps_are_bound_in_the_order_of_their_numbers() {
    let shader = complete(
        "@group(3) @binding(900) var<storage> ones: u32;
        @group(1) @binding(7) var<storage> tens: u32;
        @group(0) @binding(5) var<storage, read_write> out: u32;
        @group(1) @binding(2) var<uniform> hundreds: u32;
        @compute @workgroup_size(1) fn main() { out = hundreds * 100 + tens * 10 + ones; }",
    );
    assert_eq!(run(&shader, 1, &[&[0], &[4], &[5], &[6]]), [456]);
}

#[test]
fn overrides_without_defaults_size_the_workgroup_and_its_arrays() {
    let shader = complete(&format!(
        "{OUT} @id(12) override WIDTH: u32; override FLIP: bool; override CELLS = WIDTH * 2;
        override UNUSED: f32;
        var<workgroup> tile: array<u32, CELLS>;
        @compute @workgroup_size(WIDTH, 2) fn main(@builtin(local_invocation_index) i: u32) {{
            tile[i] = i * i;
            workgroupBarrier();
            out[i] = tile[select(i, CELLS - 1 - i, FLIP)];
        }}"
    ));
    for (width, flip) in [(3u32, true), (8, false)] {
        let values = [
            ("WIDTH", Value::Number(width.into())),
            ("FLIP", Value::Bool(flip)),
        ];
        let mut expected = Vec::from_iter((0..width * 2).map(|i| i * i));
        if flip {
            expected.reverse();
        }
        let sized = shader.with_overrides(&values).unwrap();
        assert_eq!(run(&sized, 1, &[&vec![0; expected.len()]]), expected);
    }
}

#[test]
fn constants_take_built_ins_that_naga_does_not_evaluate() {
    let shader = complete(&format!(
        "{OUT} const TURNED = transpose(mat2x2(1.0, 2.0, 3.0, 4.0));
        const COLUMN: vec2f = TURNED[1] * 10;
        const HALFWAY = mix(2.0, 8.0, 0.5);
        const BITS = bitcast<u32>(1f);
        @compute @workgroup_size(1) fn main() {{
            const AREA = determinant(TURNED);
            const TWICE = AREA * -2;
            out[0] = u32(COLUMN.x + COLUMN.y);
            out[1] = u32(HALFWAY + smoothstep(0.0, 1.0, 2.0) * 10);
            out[2] = BITS;
            out[3] = u32(TWICE);
        }}"
    ));
    assert_eq!(run(&shader, 1, &[&[0; 4]]), [60, 15, 1f32.to_bits(), 4]);
}
