//! Diagnostics follow the text in the editor, across a shader's files.

use std::fs;

use crate::client::{Client, SHADER, YAML, kernel};

const DATA: &str = "bindings:\n  - name: data\n";
const COMMON: &str = "lib/common.wgsl";
const FILL: &str = "fn fill() { data[0] = 1.0; }\n";

fn with_include() -> Client {
    let body = format!("#include \"{COMMON}\"\n{}", kernel("fill();"));
    Client::start(&[
        (SHADER, &body),
        (YAML, DATA),
        ("fx/b.computeShader/shader.wgsl", &body),
        (
            "fx/b.computeShader/bindings.yaml",
            "bindings: [{ name: data }, { name: more }]",
        ),
        (COMMON, FILL),
    ])
}

#[test]
fn unsaved_text_is_checked_and_nothing_is_written() {
    let good = kernel("data[0] = 1.0;");
    let mut client = Client::start(&[(SHADER, &good), (YAML, DATA)]);
    let sidecar = client.root.join(format!("{YAML}.meta"));
    fs::remove_file(&sidecar).unwrap();
    let warning = "0:0-27 warning: no bindings.yaml.meta; `compute check --fix` writes sidecars";
    client.edit(SHADER, &kernel("dat[0] = 1.0;"));
    let error = "2:0-3 error: unknown identifier `dat`\ndid you mean `data`?";
    assert_eq!(client.diagnostics(SHADER), [error, warning]);
    client.edit(SHADER, &kernel("data[1] = 1.0;"));
    assert_eq!(client.diagnostics(SHADER), [warning]);
    assert_eq!(fs::read_to_string(client.root.join(SHADER)).unwrap(), good);
    assert!(!sidecar.exists());
}

#[test]
fn an_edit_of_the_bindings_refreshes_the_shader_until_it_is_discarded() {
    let mut client = Client::start(&[(SHADER, &kernel("data[0] = 1.0;")), (YAML, DATA)]);
    client.open(SHADER);
    client.edit(YAML, "bindings:\n  - name: other\n");
    client.expect(SHADER, &["2:0-4 error: unknown identifier `data`"]);
    client.edit(YAML, "bindings:\n  - name: data\n    acess: read\n");
    client.expect(YAML, &["2:4-9 error: unknown key `acess`"]);
    client.expect(
        SHADER,
        &["0:0-27 note: a.computeShader/bindings.yaml:3 has an error"],
    );
    client.close(YAML);
    client.expect(YAML, &[]);
    client.expect(SHADER, &[]);
}

#[test]
fn an_include_opened_alone_is_checked_with_each_shader_that_uses_it() {
    let mut client = with_include();
    client.open(COMMON);
    assert_eq!(client.diagnostics(COMMON), [""; 0]);
    // Both shaders find this one, and only one finds the next.
    client.edit(COMMON, "fn fill() { nope(); }\n");
    client.expect(COMMON, &["0:12-16 error"]);
    client.edit(COMMON, "fn fill() { more[0] = 1.0; }\n");
    client.expect(COMMON, &["0:12-16 error: unknown identifier `more`"]);
    client.edit(COMMON, "fn renamed() {}\n");
    client.expect(COMMON, &[]);
    let shaders = [SHADER, "fx/b.computeShader/shader.wgsl"];
    shaders
        .iter()
        .for_each(|it| client.expect(it, &["3:0-4 error"]));
    client.close(COMMON);
    shaders.iter().for_each(|it| client.expect(it, &[]));
}

#[test]
fn files_of_no_shader_have_no_diagnostics() {
    let mut client = with_include();
    for (path, text) in [
        ("lib/spare.wgsl", FILL),
        ("ci.yaml", "a: ["),
        ("bindings.yaml", "a: 1"),
    ] {
        client.edit(path, text);
        assert_eq!(client.diagnostics(path), [""; 0], "{path}");
    }
}

#[test]
fn what_another_program_writes_is_seen() {
    let mut client = with_include();
    client.open(SHADER);
    client.write(COMMON, "fn fill() { nope(); }\n");
    client.expect(COMMON, &["0:12-16 error"]);
    fs::remove_file(client.root.join(COMMON)).unwrap();
    client.expect(SHADER, &["0:9-26 error: cannot include"]);
    client.expect(COMMON, &[]);
}

#[test]
fn a_file_that_was_never_saved_counts() {
    let mut client = Client::start(&[(YAML, DATA)]);
    client.edit(
        SHADER,
        &format!("#include \"new.wgsl\"\n{}", kernel("fill();")),
    );
    client.expect(
        SHADER,
        &[
            "0:9-19 error: cannot include",
            "0:0-19 error: README.md is missing",
            "0:0-19 warning: no shader.wgsl.meta",
        ],
    );
    client.edit("a.computeShader/new.wgsl", FILL);
    client.edit("a.computeShader/README.md", "Fills.");
    client.expect(SHADER, &["0:0-19 warning: no shader.wgsl.meta"]);

    client.edit("new.computeShader/shader.wgsl", "fn");
    client.expect(
        "new.computeShader/shader.wgsl",
        &["0:0-1 note: not checked until it is saved"],
    );
}

#[test]
fn a_shader_file_is_checked_while_it_is_marked_for_compute() {
    let declared = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;";
    let text = |mark, code| format!("// @domain: {mark}\n{declared}\n{}", kernel(code));
    let mut client = Client::start(&[("c.shader", &text("compute", "data[0] = 1.0;"))]);
    client.open("c.shader");
    assert_eq!(client.diagnostics("c.shader"), [""; 0]);
    client.edit("c.shader", &text("compute", "dat[0] = 1.0;"));
    client.expect("c.shader", &["4:0-3 error: unknown identifier `dat`"]);
    assert_eq!(
        client.definition("c.shader", &text("compute", "da‸ta[")),
        "c.shader 1:47-51"
    );
    client.edit("c.shader", &text("surface", "dat[0] = 1.0;"));
    client.expect("c.shader", &[]);
}

#[test]
fn a_broken_sidecar_is_reported_and_the_names_stay() {
    let mut client = Client::start(&[(SHADER, &kernel("")), (YAML, DATA)]);
    let sidecar = format!("{SHADER}.meta");
    client.write(&sidecar, "<<<<<<< HEAD\nguid: a\n=======\nguid: b\n");
    client.open(SHADER);
    client.expect(SHADER, &["0:0-27 note: a.computeShader/shader.wgsl.meta:"]);
    assert!(
        client
            .labels(SHADER, &kernel("‸"))
            .contains(&"data_get".into())
    );
}
