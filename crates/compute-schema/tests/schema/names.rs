//! Which names pass, alone and together.

use compute_schema::{NameProblem, Position, SchemaErrorKind};

use crate::{only_error, parse};

#[test]
fn a_binding_called_type_is_an_error_at_its_line() {
    let error = only_error("bindings:\n  - name: fine\n  - name: type\n");
    assert_eq!(
        error.position,
        Position {
            line: 3,
            column: 11
        }
    );
    assert_eq!(
        error.to_string(),
        "`type` cannot be a name: WGSL reserves that word"
    );
}

#[test]
fn refused_names_say_why() {
    use NameProblem::{Character, Engine, EntryPoint, Predeclared, Reserved, Start, Underscores};
    for (names, expected) in [
        ("'' 1a 🙂", Start),
        ("a.b", Character('.')),
        ("_ __a", Underscores),
        ("fn true null NULL filter target yield", Reserved),
        (
            "f32 vec3 vec4u mat2x3 mat4x4f array atomic texture_2d",
            Predeclared,
        ),
        (
            "arrayLength storage uniform read read_write rgba8unorm",
            Predeclared,
        ),
        ("main", EntryPoint),
        ("zero zero_ zero_n zeroHit ZeroComputeParams", Engine),
    ] {
        for name in names.split(' ') {
            let error = only_error(&format!("bindings: [{{ name: {name} }}]"));
            assert!(
                matches!(error.kind, SchemaErrorKind::BadName { problem, .. } if problem == expected),
                "{name}: {error}"
            );
        }
    }
}

#[test]
fn names_that_hide_nothing_needed_pass() {
    for name in
        "step length min zeros Zero zero2 _a vec5 vec3s Type größe 位置 params n y no".split(' ')
    {
        let schema = parse(&format!("bindings: [{{ name: {name} }}]\nparams: []"));
        assert_eq!(schema.bindings[0].name, name);
    }
}

#[test]
fn params_have_a_namespace_of_their_own() {
    for name in ["data", "data_len", "main", "array", "params", "zero"] {
        let schema = parse(&format!(
            "bindings: [{{ name: data }}]\nparams: [{{ name: {name} }}]"
        ));
        assert_eq!(schema.param_index(name), Some(0));
    }
}

#[test]
fn only_accessors_that_are_generated_collide() {
    for (keys, generated) in [
        ("element: vec3f", &["a_get", "a_len", "a_set"][..]),
        ("access: read", &["a_get", "a_len"]),
        ("array: false", &[]),
        ("element: Body", &[]),
        ("element: atomic<u32>", &[]),
        ("kind: vertices", &[]),
    ] {
        let owner = format!("{{ name: a, {keys} }}");
        let schema = parse(&format!("bindings: [{owner}]"));
        assert_eq!(schema.bindings[0].accessor_names(), generated);
        for name in ["a_get", "a_len", "a_set"] {
            let text = format!("bindings: [{owner}, {{ name: {name} }}]");
            if generated.contains(&name) {
                let kind = only_error(&text).kind;
                assert!(
                    matches!(
                        kind,
                        SchemaErrorKind::GeneratedCollision {
                            role: "an accessor",
                            ..
                        }
                    ),
                    "{text}"
                );
            } else {
                assert_eq!(parse(&text).bindings.len(), 2);
            }
        }
    }
}
