//! Choosing among the options of `specialize`.

use std::collections::HashSet;

use compute_schema::{
    BindingKind, Choice, Element, Limits, Number, Position, Scalar, Schema, SpecializerKind,
};

use crate::parse;

const KERNEL: &str = "\
bindings:
  - { name: src, element: T }
  - { name: literal, element: vec3f }
  - { name: nested, element: 'array<T, 2>' }
specialize:
  - { name: T, options: [f32, vec3<f32>, Particle] }
  - { name: FOLD, options: [add, min, max], default: min }
  - { name: SCALE, options: [0.5, 4] }
  - { name: STEPS, options: [8, 16] }
  - { name: CLAMP, options: [false, true] }
  - { name: BODY, kind: source, default: \"0.0\" }
";

#[test]
fn defaults_are_the_first_option_unless_one_is_named() {
    let schema = parse(KERNEL);
    let defaults = schema.default_specialization();
    assert_eq!(schema.specialization([]).unwrap(), defaults);
    assert_eq!(
        defaults.to_string(),
        "T=f32, FOLD=min, SCALE=0.5, STEPS=8, CLAMP=false, BODY=`0.0`"
    );
    let name = "min".into();
    assert_eq!(defaults.get("FOLD"), Some(&Choice::Name { index: 1, name }));
    assert!(parse("bindings: []").default_specialization().is_empty());
}

#[test]
fn spelling_and_order_do_not_make_another_specialization() {
    let schema = parse(KERNEL);
    let choose = |choices: [(&str, &str); 3]| schema.specialization(choices).unwrap();
    let one = choose([("T", "vec3f"), ("SCALE", "4"), ("STEPS", "16.0")]);
    let same = choose([("STEPS", "0x10"), ("SCALE", "4.0"), ("T", "vec3< f32 >")]);
    let other = choose([("T", "vec3f"), ("SCALE", "4"), ("STEPS", "8")]);
    assert_eq!(one.get("SCALE"), Some(&Choice::Number(Number::Float(4.0))));
    assert_eq!(one.get("STEPS"), Some(&Choice::Number(Number::Int(16))));
    assert_eq!(one, same);
    assert_ne!(one, other);
    assert_eq!(HashSet::from([one, same, other]).len(), 2);
}

#[test]
fn short_names_inside_a_type_choose_it_too() {
    let schema =
        parse("bindings: []\nspecialize: [{ name: T, options: [mat2x2f, 'array<vec2<u32>, 2>'] }]");
    let name = |value| schema.specialization([("T", value)]).unwrap().to_string();
    assert_eq!(name("mat2x2<f32>"), "T=mat2x2<f32>");
    assert_eq!(name("array<vec2u,2>"), "T=array<vec2<u32>, 2>");
}

#[test]
fn a_wrong_choice_lists_the_known_ones() {
    let schema = parse(KERNEL);
    let error = |choices: &[(&str, &str)]| {
        let result = schema.specialization(choices.iter().copied());
        result.unwrap_err().to_string()
    };
    assert_eq!(
        error(&[("fold", "add")]),
        "unknown `specialize` parameter `fold`; expected `T`, `FOLD`, `SCALE`, `STEPS`, `CLAMP` \
         or `BODY`; did you mean `FOLD`?"
    );
    assert_eq!(
        error(&[("FOLD", "mxa")]),
        "`mxa` is not an option of `FOLD`; expected `add`, `min` or `max`; did you mean `max`?"
    );
    assert_eq!(
        error(&[("STEPS", "17")]),
        "`17` is not an option of `STEPS`; expected `8` or `16`"
    );
    assert_eq!(
        error(&[("T", "\u{1b}[2J")]),
        "`\\u{1b}[2J` is not an option of `T`; expected `f32`, `vec3<f32>` or `Particle`"
    );
    assert_eq!(
        error(&[("T", "f32"), ("T", "f32")]),
        "`T` is chosen twice; give it one value"
    );
    let none = parse("bindings: []").specialization([("T", "f32")]);
    assert_eq!(
        none.unwrap_err().to_string(),
        "unknown `specialize` parameter `T`; there are none to choose from"
    );
}

#[test]
fn long_source_text_is_named_on_one_short_line_that_still_tells_texts_apart() {
    let schema = parse("bindings: []\nspecialize: [{ name: B, kind: source, default: x }]");
    let name = |text: &str| schema.specialization([("B", text)]).unwrap().to_string();
    assert_eq!(name("a +\nb"), "B=`a +\\nb`");
    let long = "é + ".repeat(500);
    let [one, two] = ["1", "2"].map(|end| name(&format!("{long}{end}")));
    assert_ne!(one, two);
    let (text, hash) = one.split_once('#').unwrap();
    assert_eq!(text, format!("B=`{}…`", "é + ".repeat(8)));
    assert_eq!(hash.len(), 16);
}

#[test]
fn only_an_element_that_is_the_parameter_is_replaced() {
    let schema = parse(KERNEL);
    let chosen = schema.specialized(&schema.specialization([("T", "vec3f")]).unwrap());
    let element = |index: usize| match &chosen.bindings[index].kind {
        BindingKind::Buffer(buffer) => (buffer.element.clone(), buffer.is_specialized),
        other => panic!("{other:?}"),
    };
    assert_eq!(element(0), (Element::Vector(3, Scalar::F32), true));
    assert_eq!(element(1), (Element::Vector(3, Scalar::F32), false));
    assert_eq!(element(2), (Element::Other("array<T, 2>".into()), false));
    assert_eq!(chosen.bindings[0].accessor_names().len(), 3);
}

#[test]
fn an_accessor_collides_only_if_some_option_generates_it() {
    let with = |options: &str| {
        Schema::parse(&format!(
            "bindings: [{{ name: a, element: T }}, {{ name: a_len }}]\n\
             specialize: [{{ name: T, options: [{options}] }}]"
        ))
    };
    assert!(with("Particle, mat2x2f").is_ok());
    assert!(with("Particle, u32").is_err());
}

#[test]
fn a_default_source_knows_where_its_first_character_stands() {
    for (value, line, column) in [("x", 5, 14), ("'x'", 5, 15), ("|\n      x\n      y", 6, 7)] {
        let schema = parse(&format!(
            "bindings: []\nspecialize:\n  - name: B\n    kind: source\n    default: {value}"
        ));
        let SpecializerKind::Source {
            default_position, ..
        } = schema.specialize[0].kind
        else {
            panic!("{schema:?}");
        };
        assert_eq!(default_position, Position { line, column }, "{value}");
    }
}

#[test]
fn parameters_options_and_constants_are_limited() {
    let mut limits = Limits::default();
    (limits.max_specializers, limits.max_options) = (1, 2);
    let text = "bindings: []\nspecialize: [{ name: A, options: [1, 2, 3] }, { name: B }]";
    assert_eq!(
        Schema::parse_with(text, &limits).unwrap_err().to_string(),
        "2:41: `options` has 3 entries, and the limit is 2\n\
         2:47: `specialize` has 2 entries, and the limit is 1"
    );
    let name = "A".repeat(255);
    let text = format!("bindings: []\nspecialize: [{{ name: {name}, options: [x] }}]");
    assert_eq!(
        crate::only_error(&text).to_string(),
        "`x` cannot be an option: the name of its constant would be longer than 256 bytes"
    );
}
