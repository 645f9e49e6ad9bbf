//! `#include`, directives and hand-written bindings.

use compute_wgsl::naga::valid::Capabilities;
use compute_wgsl::{Body, IncludeError, IncludeResolver, Limits, Profile, SourceFile};

use crate::support::{DATA, Folder, assert_error, compile, fixtures, program};

#[test]
fn files_lists_the_main_file_and_then_each_include_once() {
    let shader = fixtures("valid")["nested_includes"]
        .shader(&Limits::default())
        .unwrap();
    let paths: Vec<&str> = shader
        .body()
        .files()
        .iter()
        .map(|file| &*file.path)
        .collect();
    assert_eq!(
        paths,
        ["shader.wgsl", "lib/wave.wgsl", "lib/constants.wgsl"]
    );
}

#[test]
fn an_include_in_a_comment_is_not_read() {
    for top in [
        "// #include \"x\"",
        "/*\n#include \"x\"\n*/",
        "/* /* */\n#include \"x\"\n*/",
    ] {
        compile(DATA, &program(top, "")).unwrap();
    }
    assert_error(
        compile(DATA, &program("// /*\n#include \"x\"\n// */", "")),
        "shader.wgsl",
        2,
        &["cannot include"],
    );
}

#[test]
fn an_include_that_ends_in_a_comment_does_not_swallow_the_next_line() {
    let folder = Folder::new(&program("#include \"a\"\nconst B = A;", "data[0] = B;"));
    folder
        .clone()
        .with("a", "const A = 1.0; // no line break")
        .compile()
        .unwrap();
    assert_error(
        folder.with("a", "const A = 1.0;\n/* open").compile(),
        "a",
        2,
        &["never closed"],
    );
}

#[test]
fn an_include_can_stand_inside_a_function() {
    let folder = Folder::new(&program(
        "",
        "let x = 1.0;\n  #include \"step\"\ndata[1] = y;",
    ));
    folder.clone().with("step", "let y = x;").compile().unwrap();
    assert_error(
        folder.with("step", "let z = x;").compile(),
        "shader.wgsl",
        5,
        &["`y`"],
    );
}

#[test]
fn an_include_cannot_share_its_line() {
    let folder = Folder::new(&program("const A = 1; #include \"a\"", "")).with("a", "");
    assert_error(folder.compile(), "shader.wgsl", 1, &["a line of its own"]);
}

#[test]
fn a_file_that_includes_itself_is_a_cycle() {
    let folder = Folder::new(&program("#include \"shader.wgsl\"", ""));
    assert_error(
        folder.compile(),
        "shader.wgsl",
        1,
        &["shader.wgsl -> shader.wgsl"],
    );
}

#[test]
fn an_unreadable_include_gives_its_reason() {
    struct Locked;
    impl IncludeResolver for Locked {
        fn resolve(&self, _: &str, _: &str) -> Result<SourceFile, IncludeError> {
            Err(IncludeError::Unreadable("permission denied".into()))
        }
    }
    let body = Body::expand(
        SourceFile::new("s", "\n#include \"a\""),
        &Locked,
        &Limits::default(),
    );
    assert_error(body, "s", 2, &["\"a\": permission denied"]);
}

#[test]
fn directives_of_every_file_lead_the_text_and_keep_their_place_for_errors() {
    let folder = Folder::new(&program(
        "const A = 1;\n#include \"a\"\nenable f16;",
        "data[0] = f32(H);",
    ))
    .with("a", "const H = 1.0h;\nenable /* both */ subgroups, f16,;");
    let mut profile = Profile::portable();
    profile.capabilities |= Capabilities::SHADER_FLOAT16;
    let generated = folder
        .shader(&Limits::default())
        .unwrap()
        .generate(&profile)
        .unwrap();
    assert!(
        generated.text().starts_with("enable f16;\n\n//"),
        "{}",
        generated.text()
    );
    generated.validate(&profile).unwrap();
    assert_error(
        folder.compile(),
        "a",
        2,
        &["`f16`", "the portable profile lacks"],
    );
}

#[test]
fn a_diagnostic_attribute_is_not_a_directive() {
    compile(
        DATA,
        &program("@diagnostic(off, derivative_uniformity) fn helper() {}", ""),
    )
    .unwrap();
}

#[test]
fn a_binding_attribute_is_refused_however_it_is_spaced() {
    for attribute in [
        "@group(0)",
        "@ group (0)",
        "@/* a /* b */ */group(0)",
        "@// why\ngroup(0)",
        "@binding(0)",
    ] {
        let folder = Folder::new(&program("#include \"a\"", ""))
            .with("a", &format!("\n{attribute} var s: sampler;"));
        assert_error(folder.compile(), "a", 2, &["cannot be written by hand"]);
    }
    compile(
        DATA,
        &program(
            "// @group(0) @binding(0)",
            "let group = 1; let binding = group;",
        ),
    )
    .unwrap();
}

#[test]
fn a_binding_attribute_split_between_files_is_still_refused() {
    let top = "@\n#include \"a\"\n#include \"b\"";
    let folder = Folder::new(&program(top, ""))
        .with("a", "group(0) @")
        .with("b", "binding(7) var s: sampler;");
    assert_error(folder.compile(), "b", 1, &["declared by hand"]);
}
