//! Columns, outputs, `workgroup` and `determinism`.

use compute_schema::{
    BindingKind, BufferAccess, BufferBinding, Determinism, Element, FilledBy, RayBackend, Scalar,
    SlotKind,
};

use crate::{only_error, parse};

#[test]
fn a_workgroup_is_a_number_or_up_to_three() {
    let size = |value: &str| {
        let schema = parse(&format!("bindings: []\nworkgroup: {value}"));
        schema.workgroup.unwrap().size
    };
    assert_eq!(size("64"), [64, 1, 1]);
    assert_eq!(size("[8, 4]"), [8, 4, 1]);
    assert_eq!(size("[2, 3, 4]"), [2, 3, 4]);
    for value in ["", "0", "-1", "[]", "[1, 1, 1, 1]", "4294967296", "big"] {
        let error = only_error(&format!("bindings: []\nworkgroup: {value}"));
        assert!(error.to_string().starts_with("`workgroup` must be"));
    }
}

#[test]
fn kernel_keys_serialize_only_where_the_file_has_them() {
    let json = |text| serde_json::to_string(&parse(text)).unwrap();
    assert_eq!(parse("bindings: []").determinism, Determinism::Exact);
    assert_eq!(json("bindings: []"), r#"{"bindings":[],"params":[]}"#);
    assert_eq!(
        json("bindings: []\ndeterminism: exact\nworkgroup: 32"),
        r#"{"bindings":[],"params":[],"workgroup":32,"determinism":"exact"}"#
    );
}

#[test]
fn counters_follow_the_declared_slots_and_precede_the_engines() {
    let schema = parse(
        "bindings:
          - { name: mesh, kind: vertices }
          - { name: b, capacity: n, append: true }
          - { name: cols, kind: columns }
          - { name: sized, count: n }
          - { name: a, count: 4, append: true }\nparams: [{ name: p }]",
    );
    let slots = schema.lower(RayBackend::Software).unwrap();
    let names: Vec<&str> = slots.iter().map(|slot| slot.name.as_str()).collect();
    assert_eq!(
        names.join(" "),
        "mesh b cols sized a b_count a_count zeroVertexLayout params"
    );
    let storage = |element, array| {
        SlotKind::Storage(BufferBinding::new(BufferAccess::ReadWrite, element, array))
    };
    assert_eq!(slots[2].kind, storage(Element::Scalar(Scalar::U32), true));
    let counters = slots.iter().filter(|slot| slot.is_counter);
    let owners: Vec<_> = counters.map(|slot| slot.declared_by).collect();
    assert_eq!(owners, [Some(1), Some(4)]);
    let atomic = Element::Other("atomic<u32>".into());
    assert_eq!(slots[5].kind, storage(atomic, false));
    assert_eq!(slots[5].filled_by, FilledBy::Caller);
}

#[test]
fn accessors_follow_kind_access_and_append() {
    let names = |keys: &str| {
        let schema = parse(&format!("bindings: [{{ name: x, {keys} }}]"));
        schema.bindings[0].accessor_names().join(" ")
    };
    let readers = "x_f32 x_i32 x_u32 x_vec2 x_vec3 x_vec4 x_len x_count";
    let writers = "x_set_f32 x_set_i32 x_set_u32 x_set_vec2 x_set_vec3 x_set_vec4";
    assert_eq!(names("kind: columns, access: read"), readers);
    assert_eq!(names("kind: columns"), format!("{readers} {writers}"));
    assert_eq!(names("count: n"), "x_get x_len x_set");
    assert_eq!(
        names("element: Hit, capacity: n, append: true"),
        "x_store x_set_count x_append"
    );
    assert_eq!(
        parse("bindings: [{ name: x, kind: columns }]").bindings[0].kind,
        BindingKind::Columns(BufferAccess::ReadWrite)
    );
}

#[test]
fn same_bindings_notices_append_and_not_a_size() {
    let with = |keys: &str| parse(&format!("bindings: [{{ name: x, {keys} }}]"));
    let counted = with("count: n");
    assert!(counted.same_bindings(&with("capacity: n * 2")));
    assert!(counted.same_bindings(&with("element: f32")));
    assert!(!counted.same_bindings(&with("count: n, append: true")));
}

#[test]
fn outputs_are_ordered_after_those_they_measure() {
    let schema = parse(
        "bindings:
          - { name: last, count: len(middle) + len(first) }
          - { name: src, access: read }
          - { name: middle, count: len(first) }
          - { name: first, count: len(src) }
          - { name: apart, count: 1 }",
    );
    assert_eq!(schema.output_order(), [3, 2, 0, 4]);
}
