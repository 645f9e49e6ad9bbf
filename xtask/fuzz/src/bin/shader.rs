//! A shader's folder: its includes, its substitutions, and its `zero_print` and `zero_assert` calls.
//!
//! The file `given`, if there is one, is the text of every source parameter.

#![no_main]

use std::sync::Arc;

use compute_fuzz::{Folder, limits};
use compute_schema::SpecializerKind;
use compute_wgsl::{Body, Diagnostics, Profile, Shader, parse_schema};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let folder = Folder::read(input);
    check_comments_change_nothing(&folder);
    if let Err(errors) = load(&folder).and_then(|shader| folder.check_shader(&shader)) {
        folder.check_errors(&errors);
    }
});

fn load(folder: &Folder) -> Result<Shader, Diagnostics> {
    let schema_file = folder.file("bindings.yaml");
    let schema = Arc::new(parse_schema(&schema_file, &Default::default())?);
    let body = Body::expand(folder.file("shader.wgsl"), folder, &limits())?;
    let shader = Shader::new(schema.clone(), schema_file, body);
    let Some(given) = folder.0.get("given") else {
        return Ok(shader);
    };
    let sources = (schema.specialize.iter())
        .filter(|parameter| matches!(parameter.kind, SpecializerKind::Source { .. }))
        .map(|parameter| (parameter.name.as_str(), given.as_str()));
    Ok(match schema.specialization(sources) {
        Ok(chosen) => shader.specialize(&chosen).for_run(),
        Err(_) => shader,
    })
}

/// A comment above `shader.wgsl` moves its errors down a line, and whatever the comment holds is
/// neither included, replaced nor called.
fn check_comments_change_nothing(folder: &Folder) {
    const COMMENT: &str = "/* #include \"none\" BODY zero_print(\"{ @group(0) /* */ */ // BODY";
    let text = folder.file("shader.wgsl").text;
    let mut commented = folder.clone();
    (commented.0).insert("shader.wgsl".into(), format!("{COMMENT}\n{text}"));

    let outcome = |folder: &Folder, added_lines: u32| {
        let generated = load(folder).and_then(|shader| shader.generate(&Profile::portable()));
        let errors = match generated {
            Ok(generated) => {
                let text = generated.text().replace(COMMENT, "");
                let lines = text.lines().filter(|line| !line.starts_with("// ---- "));
                return Ok(String::from_iter(lines.flat_map(str::split_whitespace)));
            }
            Err(errors) => errors,
        };
        Err(Vec::from_iter(errors.iter().map(|error| {
            let has_moved = &*error.file == "shader.wgsl" && error.excerpt.is_some();
            let line = error.line - if has_moved { added_lines } else { 0 };
            let is_too_long = error.message.contains("max_bytes");
            (is_too_long, error.file.clone(), line, error.column)
        })))
    };
    match (outcome(folder, 0), outcome(&commented, 1)) {
        // The comment counts toward the limit.
        (_, Err(errors)) if errors.iter().any(|error| error.0) => {}
        (before, after) => assert_eq!(before, after),
    }
}
