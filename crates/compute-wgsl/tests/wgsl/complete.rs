//! Complete WGSL, as other WebGPU programs have it.

use std::fmt::Write;

use compute_schema::{BindingKind, FilledBy, TextureAccess, TextureFormat, Vec3Stride};
use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Compiled, Diagnostics, Profile, Shader, domain_of};

use crate::fixtures::snapshot;
use crate::support::{Folder, assert_error, complete_fixtures, only_error, program, translate};

fn compile(folder: &Folder, entry_point: Option<&str>) -> Result<Compiled, Diagnostics> {
    folder.complete(entry_point)?.compile(&Profile::portable())
}

fn fixture(name: &str) -> Folder {
    complete_fixtures("webgpu").remove(name).unwrap()
}

fn names(shader: &Shader) -> Vec<&str> {
    let bindings = shader.schema().bindings.iter();
    bindings.map(|binding| binding.name.as_str()).collect()
}

fn describe(shader: &Shader, compiled: &Compiled) -> String {
    let mut text = format!("{} {:?}\n", compiled.entry_point, compiled.workgroup_size);
    for binding in &shader.schema().bindings {
        let slot = compiled
            .slots
            .iter()
            .position(|slot| slot.name == binding.name);
        let buffer = slot.and_then(|slot| compiled.buffers[slot].as_ref());
        write!(
            text,
            "{} {}",
            binding.position,
            serde_json::to_string(binding).unwrap()
        )
        .unwrap();
        if let Some(buffer) = buffer {
            write!(
                text,
                " stride {}, at least {}",
                buffer.stride, buffer.min_size
            )
            .unwrap();
        }
        text.push('\n');
    }
    for &(texture, sampler) in &compiled.sampling {
        let slots = &compiled.slots;
        writeln!(
            text,
            "samples {} with {}",
            slots[texture].name, slots[sampler].name
        )
        .unwrap();
    }
    text
}

#[test]
fn valid_shaders_are_reflected_renumbered_and_reach_every_back_end() {
    let mut report = String::new();
    for (name, folder) in complete_fixtures("webgpu") {
        let shader = folder
            .complete(None)
            .unwrap_or_else(|errors| panic!("{name}: {errors}"));
        let compiled = compile(&folder, None).unwrap_or_else(|errors| panic!("{name}: {errors}"));
        writeln!(report, "{name}: {}", describe(&shader, &compiled)).unwrap();
        let listed = compiled.listed_slots.as_ref().unwrap_or(&compiled.slots);
        assert!(listed.iter().map(|slot| &slot.name).eq(names(&shader)));
        assert!(
            compiled
                .slots
                .iter()
                .all(|slot| slot.filled_by == FilledBy::Caller)
        );
        for (_, global) in compiled.module.global_variables.iter() {
            if let Some(binding) = global.binding {
                let slot = &compiled.slots[binding.binding as usize];
                assert_eq!((binding.group, global.name.as_ref()), (0, Some(&slot.name)));
            }
        }
        translate(&compiled);
    }
    snapshot("complete_valid".into(), &report);
}

#[test]
fn invalid_shaders_match_their_snapshot() {
    let mut report = String::new();
    for (name, folder) in complete_fixtures("webgpu/invalid") {
        let Err(errors) = compile(&folder, None) else {
            panic!("{name} compiled")
        };
        writeln!(report, "{name}\n{errors}\n").unwrap();
    }
    let formats = TextureFormat::list(TextureAccess::Write, TextureFormat::wgsl);
    let report = report.replace(&formats, "[storage formats]");
    snapshot("complete_invalid".into(), &report);
}

#[test]
fn the_named_entry_point_decides_which_variable_has_a_shared_number() {
    let folder = fixture("histogram");
    let shader = folder.complete(Some("clear")).unwrap();
    assert_eq!(shader.entry_point(), "clear");
    assert_eq!(names(&shader), ["samples", "span", "spare", "zero_bins"]);
    let compiled = shader.compile(&Profile::portable()).unwrap();
    assert_eq!(
        (&*compiled.entry_point, compiled.workgroup_size),
        ("clear", [8, 1, 1])
    );
    assert_eq!(compiled.module.entry_points.len(), 1);
}

#[test]
fn a_name_that_is_no_compute_entry_point_gets_the_list() {
    let error = only_error(fixture("histogram").complete(Some("claer")));
    assert_eq!(error.message, "the shader has no entry point `claer`");
    assert_eq!(error.notes, ["its compute entry points: `clear`, `main`"]);
    for (name, line) in [("heat_of", 25), ("place_spark", 30), ("main", 35)] {
        let refused = fixture("sparks").complete(Some(name));
        assert_error(
            refused,
            "shader.wgsl",
            line,
            &[name, "is not a `@compute` function"],
        );
    }
}

#[test]
fn the_text_keeps_every_stage_and_gains_no_declaration() {
    let shader = fixture("sparks").complete(None).unwrap();
    let generated = shader.generate(&Profile::portable()).unwrap();
    let code = |text: &str| -> Vec<String> {
        let lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with("//"));
        lines.map(str::to_owned).collect()
    };
    assert_eq!(code(generated.text()), code(&shader.body().files()[0].text));
    assert_eq!(shader.struct_layout("Spark").unwrap().size, 16);
}

#[test]
fn a_vec3_array_is_padded_even_if_nothing_names_it() {
    let shader = fixture("histogram").complete(None).unwrap();
    let strides = [0, 1, 2].map(|index| shader.vec3_stride(index));
    assert_eq!(strides, [None, None, Some(Vec3Stride::Padded)]);
}

#[test]
fn bindings_and_their_errors_may_be_in_an_include() {
    let main = program("#include \"io.wgsl\"", "");
    let with = |declaration: &str| {
        Folder::new(&main).with(
            "io.wgsl",
            &format!("\n\n@group(0) @binding(0) {declaration};"),
        )
    };
    let shader = with("var<uniform> time: f32").complete(None).unwrap();
    assert_eq!(shader.body().files().len(), 2);
    assert!(matches!(
        shader.schema().bindings[0].kind,
        BindingKind::Uniform(_)
    ));

    let mut profile = Profile::portable();
    profile.max_uniform_buffers = 0;
    assert_error(
        shader.compile(&profile),
        "io.wgsl",
        3,
        &["1 uniform buffers", "this device allows 0"],
    );
    assert_error(
        Folder::new(&program(
            "#include \"io.wgsl\"",
            "_ = textureDimensions(video);",
        ))
        .with(
            "io.wgsl",
            "\n\n@group(0) @binding(0) var video: texture_external;",
        )
        .complete(None),
        "io.wgsl",
        3,
        &["an external texture"],
    );
    let large = with("var<uniform> table: array<vec4f, 5000>");
    assert_error(compile(&large, None), "io.wgsl", 3, &["80000 bytes"]);
}

#[test]
fn an_extension_is_checked_against_the_profile_at_the_compile() {
    let top = "enable f16;\n@group(0) @binding(0) var<storage, read_write> halves: array<vec2h>;";
    let shader = Folder::new(&program(top, "halves[0] = vec2(1h);"))
        .complete(None)
        .unwrap();
    let mut profile = Profile::portable();
    assert_error(
        shader.compile(&profile),
        "shader.wgsl",
        1,
        &["`f16`", "lacks"],
    );
    profile.capabilities |= Capabilities::SHADER_FLOAT16;
    let compiled = shader.compile(&profile).unwrap();
    assert_eq!(compiled.buffers[0].as_ref().unwrap().stride, 4);
}

#[test]
fn the_guards_stand_before_the_first_parse() {
    let long_sum = program("", &format!("let sum = 1{};", " + 1".repeat(100_000)));
    assert_error(
        Folder::new(&long_sum).complete(None),
        "shader.wgsl",
        3,
        &["max_expression_depth"],
    );
    let samplers: Vec<_> = (0..300)
        .map(|n| format!("@group(0) @binding({n}) var s{n}: sampler;"))
        .collect();
    let many = Folder::new(&program(&samplers.join("\n"), ""));
    assert_error(
        many.complete(None),
        "shader.wgsl",
        257,
        &["300 bindings", "256"],
    );
}

#[test]
fn sampling_pairs_are_also_found_under_a_bindings_yaml() {
    let compiled = crate::support::compile(
        "bindings: [{ name: how, kind: sampler }, { name: idle, kind: texture2d }, { name: image, kind: texture2d }]",
        &program(
            "override level = 0.0; fn fetch() -> vec4f { return textureSampleLevel(image, how, vec2f(), level); }",
            "let colour = fetch();",
        ),
    );
    assert_eq!(compiled.unwrap().sampling, [(2, 0)]);
}

#[test]
fn the_domain_is_the_word_after_the_first_marker() {
    for (text, domain) in [
        ("// @domain: compute", Some("compute")),
        ("\u{feff}//@domain:compute\r\nfn f() {}", Some("compute")),
        (
            "/* A title. */\n  // @Domain :  compute (old)",
            Some("compute"),
        ),
        ("enable f16;\n// @domain: compute", Some("compute")),
        ("// @domain: surface\n// @domain: compute", Some("surface")),
        ("", None),
        ("// @domain:", None),
        ("// write @domain: compute here", None),
        ("@domain: compute", None),
    ] {
        assert_eq!(domain_of(text), domain, "{text:?}");
    }
}
