use std::sync::Arc;

use compute_assets::{MemoryStore, Report, check};

use crate::support::{BODY, assert_contains, library_of, memory_store};

fn report_on(store: &Arc<MemoryStore>) -> Report {
    check(&library_of(store))
}

fn verdicts(report: &Report) -> Vec<(&str, bool)> {
    report
        .shaders
        .iter()
        .map(|shader| (&*shader.folder, shader.ok))
        .collect()
}

#[test]
fn missing_sidecars_only_warn() {
    let store = memory_store(&["a.computeShader"]);
    store.insert("a.computeShader/bindings.yaml.meta", "guid: b");
    let report = report_on(&store);
    assert_eq!(verdicts(&report), [("a.computeShader", true)]);
    assert_eq!(report.errors, []);
    assert_eq!(
        report
            .warnings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        [
            "a.computeShader: warning: no shader.wgsl.meta, README.md.meta; \
          `compute check --fix` writes sidecars"
        ]
    );
}

#[test]
fn every_file_of_a_folder_is_reported_in_one_check() {
    let store = memory_store(&["fine.computeShader"]);
    for (name, text) in [
        (
            "bindings.yaml",
            "bindings:\n  - { name: data, acess: read }\n",
        ),
        ("shader.wgsl", "// one\n\0 two, three"),
        ("shader.wgsl.meta", "guid: a::b\n"),
        ("bindings.yaml.meta", "\n"),
        (".metadata", "tags: [a\nauthor: b\n"),
    ] {
        store.insert(&format!("a.computeShader/{name}"), text);
    }
    let report = report_on(&store);
    assert_eq!(
        verdicts(&report),
        [("a.computeShader", false), ("fine.computeShader", true)]
    );
    let places: Vec<_> = report
        .errors
        .iter()
        .map(|error| (&*error.file, error.line))
        .collect();
    assert_eq!(
        places,
        [
            ("a.computeShader/bindings.yaml", 2),
            ("a.computeShader/shader.wgsl", 2),
            ("a.computeShader/README.md", 1),
            ("a.computeShader/.metadata", 2),
            ("a.computeShader/bindings.yaml.meta", 1),
            ("a.computeShader/shader.wgsl.meta", 1),
        ]
    );
}

#[test]
fn a_blank_readme_fails_and_blank_metadata_does_not() {
    let store = memory_store(&["a.computeShader"]);
    store.insert("a.computeShader/.metadata", "");
    assert_eq!(report_on(&store).errors, []);
    store.insert("a.computeShader/README.md", "\u{FEFF} \r\n");
    assert_contains(&report_on(&store).errors[0].message, "README.md is empty");
}

#[test]
fn the_profile_is_the_portable_one() {
    let store = memory_store(&["a.computeShader"]);
    for (size, ok) in [("size(256)", true), ("size(512)", false)] {
        store.insert("a.computeShader/shader.wgsl", BODY.replace("size(1)", size));
        assert_eq!(verdicts(&report_on(&store)), [("a.computeShader", ok)]);
    }
}

#[test]
fn a_shared_includes_error_fails_all_its_users_and_is_told_once() {
    let store = memory_store(&["a.computeShader", "b.computeShader"]);
    store.insert("common.wgsl", "const A = nope;");
    for name in ["a", "b"] {
        let body = format!("#include \"common.wgsl\"\n{BODY}");
        store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
    }
    let report = report_on(&store);
    assert_eq!(
        verdicts(&report),
        [("a.computeShader", false), ("b.computeShader", false)]
    );
    assert_eq!(report.errors.len(), 1);
}

#[test]
fn shared_identities_and_guids_fail_every_holder() {
    let folders = [
        "x/a.computeShader",
        "y/a.computeShader",
        "b.computeShader",
        "c.computeShader",
    ];
    let store = memory_store(&folders);
    store.insert("b.computeShader/shader.wgsl.meta", "guid: same");
    store.insert("c.computeShader/shader.wgsl.meta", "guid: same");
    let report = report_on(&store);
    assert_eq!(verdicts(&report), folders.map(|folder| (folder, false)));
    let [_, identity, _, guid] = &report.errors[..] else {
        panic!("expected one error a folder: {:#?}", report.errors);
    };
    assert_contains(&identity.message, "x/a.computeShader and y/a.computeShader");
    assert_contains(
        &guid.message,
        "`same` belongs to b.computeShader and c.computeShader",
    );
}

#[test]
fn a_copy_of_a_built_in_shader_only_warns() {
    let store = memory_store(&["a.computeShader"]);
    let sidecar =
        include_str!("../../builtin/shaders/compute_double.computeShader/shader.wgsl.meta");
    store.insert("a.computeShader/shader.wgsl.meta", sidecar);
    let report = report_on(&store);
    assert_eq!(report.errors, []);
    assert_contains(
        &report.warnings[0].message,
        "@builtin::shaders.compute_double",
    );
}

#[cfg(all(unix, feature = "files"))]
#[test]
fn a_link_out_of_the_roots_fails_only_when_it_is_a_shader() {
    let disk = crate::support::Disk::new();
    disk.shader("away/a.computeShader");
    disk.write("root/notes.txt", "");
    disk.link("root/a.computeShader", "away/a.computeShader");
    disk.link("root/docs", "away");
    let report = check(&library_of(&disk.store(&["root"])));
    let errors: Vec<_> = report
        .errors
        .iter()
        .map(|error| disk.relative(&error.file))
        .collect();
    let warnings: Vec<_> = report
        .warnings
        .iter()
        .map(|warning| disk.relative(&warning.path))
        .collect();
    assert_eq!(errors, ["root/a.computeShader"]);
    assert_eq!(warnings, ["root/docs"]);
}
