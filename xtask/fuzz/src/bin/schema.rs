//! A `bindings.yaml` gives a schema that survives being written out, or errors that point into it.

#![no_main]

use compute_fuzz::{MAX_ERROR_BYTES, lies_within};
use compute_schema::{Position, RayBackend, STORAGE_BUDGET, Schema, SchemaErrors};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = Schema::parse(text);
    match &parsed {
        Ok(schema) => check_schema(text, schema),
        Err(errors) => check_errors(text, errors),
    }
    if !text.contains('\r') {
        let from_windows = Schema::parse(&text.replace('\n', "\r\n"));
        assert_eq!(
            parsed.as_ref().ok().map(written),
            from_windows.as_ref().ok().map(written),
            "line endings changed the meaning"
        );
    }
});

fn written(schema: &Schema) -> String {
    serde_json::to_string(schema).unwrap()
}

fn check_schema(text: &str, schema: &Schema) {
    let slots = schema.slots(RayBackend::Hardware);
    let lowers = |schema: &Schema| schema.lower(RayBackend::Hardware).is_ok();
    assert!(slots.len() >= schema.bindings.len());
    assert!(!lowers(schema) || schema.output_order().len() <= STORAGE_BUDGET);
    for (index, (binding, slot)) in schema.bindings.iter().zip(&slots).enumerate() {
        let Position { line, column } = binding.position;
        assert!(lies_within(text, line, column), "{binding:?}");
        assert_eq!(binding.name, slot.name);
        assert!(slots[..index].iter().all(|other| other.name != slot.name));
    }

    let json = written(schema);
    let again = Schema::parse(&json).unwrap_or_else(|errors| panic!("{json}\n{errors}"));
    assert_eq!(written(&again), json);
    assert!(again.same_bindings(schema));

    for parameter in &schema.specialize {
        for choice in parameter.choices() {
            let (name, spelling) = (parameter.name.as_str(), choice.to_string());
            let chosen = schema.specialization([(name, spelling.as_str())]).unwrap();
            assert_eq!(chosen.get(name), Some(&choice));
            assert_eq!(lowers(&schema.specialized(&chosen)), lowers(schema));
        }
    }
}

fn check_errors(text: &str, errors: &SchemaErrors) {
    assert!(!errors.is_empty());
    assert!(errors.is_sorted_by_key(|error| error.position));
    for error in errors.iter() {
        let Position { line, column } = error.position;
        assert!(lies_within(text, line, column), "{error:?}");
        let printed = error.to_string();
        assert!(printed.len() < MAX_ERROR_BYTES, "{printed}");
        assert!(!printed.contains(char::is_control), "{error:?}");
    }
}
