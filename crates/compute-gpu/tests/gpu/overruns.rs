//! Past the end of a storage buffer or a column, a read gives zero and a write is dropped.
//!
//! Each test runs as the device would by itself, and with the guards that other devices need.

use compute_gpu::{DeviceOptions, Dispatch, Limits};
use compute_wgsl::{NoIncludes, Robustness, Shader, SourceFile, TableLayout};

use crate::rig::{Rig, device, kernel};

/// Indices past a short buffer. Times a stride of 4, 12 or 16 bytes, or times 3, some wrap into it.
const FAR: [u32; 9] = [
    4,
    1000,
    0x1000_0000,
    0x1555_5556,
    0x3fff_ffff,
    0x4000_0001,
    0x5555_5556,
    0x8000_0000,
    0xffff_ffff,
];

const UNTOUCHED: u32 = 77;

fn rigs() -> [Rig; 2] {
    [false, true].map(|guarded| {
        let mut limits = Limits::default();
        limits.always_guard_storage = guarded;
        Rig::with(DeviceOptions::default(), limits)
    })
}

/// `data` is declared as given. `statements` see an index in `far`, and may write `seen[i]`.
fn complete(declarations: &str, statements: &str) -> Shader {
    let text = format!(
        "@group(0) @binding(0) var<storage> indices: array<u32>;
        @group(0) @binding(1) var<storage, read_write> seen: array<u32>;
        @group(0) @binding(2) var<storage, read_write> {declarations}
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{
            if i >= arrayLength(&indices) {{ return; }}
            let far = indices[i];
            {statements}
        }}"
    );
    let file = SourceFile::new("overrun.wgsl", text);
    Shader::from_complete(file, None, &NoIncludes, &Default::default()).unwrap()
}

fn with_accessors(data: &str, statements: &str) -> Shader {
    kernel(
        &format!(
            "bindings: [{{ name: indices, element: u32 }}, {{ name: seen, element: u32 }}, {data}]"
        ),
        &format!("if i >= indices_len() {{ return; }} let far = indices[i]; {statements}"),
    )
}

/// Gives `seen` and `data` after one invocation for each index.
fn run(rig: &mut Rig, shader: &Shader, indices: &[u32], data: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let program = rig.ready("overrun", shader.clone());
    let raw = |name, words: &[u32]| {
        let desc = compute_gpu::BufferDesc::bytes(words.len() as u64 * 4).readback();
        let buffer = rig.gpu.client().create_buffer(name, desc).unwrap();
        buffer
            .write_bytes(bytemuck::cast_slice::<u32, u8>(words), 0)
            .unwrap();
        buffer
    };
    let (seen, data) = (
        raw("seen", &vec![UNTOUCHED; indices.len()]),
        raw("data", data),
    );
    let indices = raw("indices", indices);
    let dispatch = Dispatch::new(1).bind(&indices).bind(&seen).bind(&data);
    program.dispatch(&dispatch).unwrap();
    (rig.read(&seen), rig.read(&data))
}

/// `shader` reads element `far` into `seen`, then writes it. `data` has four elements of `stride`
/// words after `header` words, and the word that it reads and writes is `word` of an element.
fn assert_contained(shader: &Shader, header: usize, stride: usize, word: usize) {
    let data = Vec::from_iter(1..=(header + 4 * stride) as u32);
    for rig in &mut rigs() {
        assert_eq!(
            run(rig, shader, &FAR, &data),
            (vec![0; FAR.len()], data.clone())
        );
        let last = header + 3 * stride + word;
        let (seen, after) = run(rig, shader, &[3], &data);
        assert_eq!((seen[0], after[last]), (data[last], 99));
    }
}

#[test]
fn scalars_by_unsigned_and_signed_indices_and_through_pointers() {
    for statements in [
        "seen[i] = data[far]; data[far] = 99u;",
        "let p = &data[i32(far)]; seen[i] = *p; loop { continuing { *p = 99u; break if true; } }",
    ] {
        assert_contained(&complete("data: array<u32>;", statements), 0, 1, 0);
    }
}

#[test]
fn a_constant_index() {
    let statements = "seen[i] = data[4] + data[0x40000001]; data[4] = 9u; data[0x40000002] = 9u;";
    let shader = complete("data: array<u32>;", statements);
    for rig in &mut rigs() {
        assert_eq!(
            run(rig, &shader, &[0], &[1, 2, 3, 4]),
            (vec![0], vec![1, 2, 3, 4])
        );
    }
}

#[test]
fn structs_after_a_header_whole_and_in_parts() {
    let declarations = "data: Data;
        struct Item { a: u32, b: array<u32, 2> }
        struct Data { header: vec2u, items: array<Item> }";
    for statements in [
        "var item = data.items[far]; seen[i] = item.b[1]; item.b[1] = 99u; data.items[far] = item;",
        "let k = far % 2u; seen[i] = data.items[far].b[k]; data.items[far].b[k] = 99u;",
    ] {
        assert_contained(&complete(declarations, statements), 2, 3, 2);
    }
}

#[test]
fn an_array_of_fixed_size() {
    let shader = complete(
        "data: array<vec4u, 4>;",
        "seen[i] = data[far].z; data[far].z = 99u;",
    );
    assert_contained(&shader, 0, 4, 2);
}

#[test]
fn atomics() {
    for statements in [
        "seen[i] = atomicLoad(&data[far]); atomicStore(&data[far], 99u);",
        "seen[i] = atomicExchange(&data[far], 90u); atomicAdd(&data[far], 9u);",
        "seen[i] = atomicCompareExchangeWeak(&data[far], 0u, 5u).old_value; atomicMax(&data[far], 99u);",
    ] {
        assert_contained(&complete("data: array<atomic<u32>>;", statements), 0, 1, 0);
    }
}

#[test]
fn accessors_of_scalars_and_of_flat_and_padded_vectors() {
    let scalars = "seen[i] = data_get(far); data_set(far, 99u);";
    assert_contained(
        &with_accessors("{ name: data, element: u32 }", scalars),
        0,
        1,
        0,
    );
    let vectors = "seen[i] = data_get(far).y; data_set(far, vec3(99u));";
    for words in [3, 4] {
        let data = format!("{{ name: data, element: vec3u, stride: {} }}", words * 4);
        assert_contained(&with_accessors(&data, vectors), 0, words, 1);
    }
}

#[test]
fn columns_end_where_they_do_and_not_where_the_table_does() {
    let layout = TableLayout::new([(4, 2), (4, 1)]).unwrap();
    let table = [layout.header(), Vec::from_iter(1..=12)].concat();
    let shader = with_accessors(
        "{ name: data, kind: columns, access: read_write }",
        "let wide = bitcast<vec4u>(data_vec4(0u, 3u));
        let pair = bitcast<vec2u>(data_vec2(0u, far));
        seen[i] = data_u32(0u, far, 0u) + data_u32(far, 0u, 0u) + data_u32(0u, 0u, far)
            + pair.x + pair.y + dot(wide, vec4(1u, 10u, 100u, 1000u));
        data_set_u32(0u, far, 0u, 99u);",
    );
    for rig in &mut rigs() {
        let last_pair = vec![7 + 80; FAR.len()];
        assert_eq!(run(rig, &shader, &FAR, &table), (last_pair, table.clone()));
    }
}

/// A robust device would use the rest of the buffer here, so only the guards can give this.
#[test]
fn the_guards_compare_with_the_length_and_do_not_lean_on_the_device() {
    let shader = complete(
        "data: array<u32, 2>;",
        "seen[i] = data[far]; data[far] = 99u;",
    );
    let [_, mut guarded] = rigs();
    let found = run(&mut guarded, &shader, &[1, 2, 3], &[1, 2, 3, 4]);
    assert_eq!(found, (vec![2, 0, 0], vec![1, 99, 3, 4]));
}

/// Guards there would be right too, but would slow every kernel on the cards that answer alike.
#[test]
fn lavapipe_is_found_to_be_robust() {
    let (device, _) = device(DeviceOptions::default());
    if device.adapter_info().driver == "llvmpipe" {
        assert_eq!(
            compute_gpu::profile_of(&device).robustness,
            Robustness::Zeroes
        );
    }
}
