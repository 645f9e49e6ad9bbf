//! Valid WGSL that naga alone gets wrong, with its right results.

use compute_gpu::{DeviceOptions, Dispatch, Limits};
use compute_wgsl::Shader;

use crate::rig::{ONE_BUFFER, Rig};

/// Runs `statements` on a buffer `data` of 1, 2, 3, 4: plain and checked, with an override and without.
fn assert_gives(declarations: &str, statements: &str, expected: [u32; 4]) {
    for checked in [false, true] {
        let mut limits = Limits::default();
        limits.checked = checked;
        let mut rig = Rig::with(DeviceOptions::default(), limits);
        for keyword in ["const", "override"] {
            let text = format!(
                "{keyword} ONE = 1u;\n{declarations}\n\
                 @compute @workgroup_size(ONE) fn main() {{\n{statements}\n}}\n\
                 fn put(v: vec4u) {{ for (var k = 0; k < 4; k++) {{ data[k] = v[k]; }} }}"
            );
            let program = rig.ready("mended", Shader::from_text(ONE_BUFFER, &text).unwrap());
            let data = rig.words("data", &[1, 2, 3, 4]);
            program.dispatch(&Dispatch::new(1).bind(&data)).unwrap();
            assert_eq!(rig.read::<u32>(&data), expected, "{text}");
        }
    }
}

#[test]
fn a_zero_vector_in_a_constructor() {
    assert_gives("", "put(vec4u(vec3u(), ONE));", [0, 0, 0, 1]);
    assert_gives("", "put(vec4(vec2(), 5, 6).wzyx);", [6, 5, 0, 0]);
    assert_gives(
        "struct S { v: vec2u } const ZERO = S(); alias V = W; alias W = vec4<u32>;
        var<private> p = V(7, ZERO.v, 8,);
        const LANE = vec3(mat2x2f()[1], 5).y;
        var<workgroup> sized: array<u32, vec3(vec2(), 2).z>;",
        "sized[1] = 9; put(p + vec4(0, u32(LANE), sized[1], 0));",
        [7, 0, 9, 8],
    );
}

#[test]
fn a_let_of_a_constant_in_a_constructor() {
    let statements = "let select = C; put(vec4(select, 4));";
    assert_gives("const C = vec3u(7, 8, 9);", statements, [7, 8, 9, 4]);
}

#[test]
fn nested_constructors_in_select_and_in_a_matrix_product() {
    let select = "put(select(vec4(vec2(ONE, 2), 3, 4), vec4(9), vec4(vec3(false), true)));";
    assert_gives("", select, [1, 2, 3, 9]);
    let product =
        "put(vec4u(mat2x4f(vec4(vec2(1, 2), 3, 4), vec4(vec3(1), 0)) * vec2(f32(ONE), 10)));";
    assert_gives("", product, [11, 12, 13, 4]);
}

#[test]
fn a_let_is_a_runtime_value() {
    let statements =
        "let zero = 0u; let top = 0x80000001u; let far = 33u; let pair = array(5u, 6u);
        put(vec4(data[3] / zero, top << ONE, data[2] << far, 0));
        if far < 2u { data[3] = pair[far]; }";
    assert_gives("", statements, [4, 2, 6, 0]);
}

#[test]
fn an_override_keeps_its_type_and_its_elements_can_be_chosen() {
    let statements = "let v = vec2(ONE, 2u); let pair = array(v, vec2(ONE));
        put(vec4(pair[0].y, pair[1].x, u32(WRAPPED < 0), u32(HALF * 6)));";
    let overrides = "@id(7) override MOST = 0x7fffffff; override WRAPPED = MOST + 1;
        override HALF = f32(ONE) / 2;";
    assert_gives(overrides, statements, [2, 1, 1, 3]);
}

#[test]
fn an_alias_is_its_type_in_arrays_and_pointers() {
    assert_gives(
        "alias Word = u32; alias Pair = array<Word, 2>;
        fn swap(pair: ptr<function, array<u32, 2>>) { *pair = array((*pair)[1], (*pair)[0]); }",
        "var pair: Pair= array(5u, 6u); swap(&pair); put(vec4(pair[0], pair[1], 0, 0));",
        [6, 5, 0, 0],
    );
}

#[test]
fn a_constant_stays_one_after_a_let_of_it() {
    let statements = "const A = 6u; let b = A; const C = A + 1; put(vec4(A, b, C, data[2] & b));";
    assert_gives("", statements, [6, 6, 7, 2]);
}

#[test]
fn an_element_of_an_abstract_constant_converts_in_an_initializer() {
    let declarations = "const TABLE = array(vec2(5, 6), vec2(7, 8));
        override LAST: u32 = TABLE[1][1];
        var<private> p = vec4(TABLE[vec2(0, 1)[0]].y, (TABLE[1] * 2)[0] + ONE, LAST, vec2(ONE)[1]);";
    assert_gives(declarations, "put(p);", [6, 15, 8, 1]);
}

#[test]
fn a_shift_takes_its_amount_modulo_the_width() {
    let statements = "let far = data[0] + 31u;
        put(vec4(vec2(5u) << vec2(far, far + 1), 12u >> (far + 2), u32(-(-16i >> (far + 35)))));";
    assert_gives("", statements, [5, 10, 3, 2]);
}

#[test]
fn pointers_to_elements_members_and_columns() {
    assert_gives(
        "struct S { n: u32, rows: array<array<u32, 2>, 2>, m: mat2x2f }
        var<private> kept: array<S, 2>;
        fn double(x: ptr<function, u32>) -> u32 { *x *= 2u; return *x + 1u; }
        fn double_at(row: ptr<function, array<u32, 2>>, k: u32) { _ = double(&(*row)[k]); }
        fn flip(column: ptr<private, vec2f>) { *column = (*column).yx; }
        fn add(to: ptr<private, u32>, a: ptr<function, u32>, b: ptr<function, u32>) { *to = *a + *b; }",
        "var s = S(10u, array(array(1u, 2u), array(3u, 4u)), mat2x2f());
        let k = data[0];
        double_at(&s.rows[k], k);
        let odd = double(&s.n);
        kept[k].m[k] = vec2(5, 6);
        flip(&kept[k].m[k]);
        add(&kept[0].n, &s.n, &s.rows[1][1]);
        put(vec4(s.rows[1][1], odd, u32(kept[1].m[1].x), kept[0].n));",
        [8, 21, 6, 28],
    );
}
