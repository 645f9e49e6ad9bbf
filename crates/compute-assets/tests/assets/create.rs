use std::collections::HashSet;

use compute_assets::{ScaffoldError, check, scaffold, write_missing_sidecars};

use crate::support::{Disk, assert_contains, library_of};

fn fix(disk: &Disk) -> Vec<String> {
    let outcomes = write_missing_sidecars(&disk.store(&[""]));
    outcomes
        .into_iter()
        .map(|path| disk.relative(path.unwrap()))
        .collect()
}

#[test]
fn a_new_shader_passes_the_check_without_a_warning() {
    let disk = Disk::new();
    for (name, folder) in [
        ("blur", "blur.computeShader"),
        ("glow.computeShader", "glow.computeShader"),
        ("mes effets/flou v1.2", "mes effets/flou v1.2.computeShader"),
    ] {
        assert_eq!(scaffold(&disk.path(name)).unwrap(), disk.path(folder));
    }
    assert_eq!(
        disk.list(""),
        ["blur.computeShader", "glow.computeShader", "mes effets"]
    );
    assert_contains(&disk.read("blur.computeShader/README.md"), "# blur\n");

    let report = check(&library_of(&disk.store(&[""])));
    assert_eq!(report.shaders.len(), 3);
    assert_eq!((report.errors, report.warnings), (vec![], vec![]));

    let guids: HashSet<_> = (disk.list("blur.computeShader").iter())
        .filter(|name| name.ends_with(".meta"))
        .map(|name| disk.read(&format!("blur.computeShader/{name}")))
        .collect();
    assert_eq!(guids.len(), 4);
}

#[test]
fn nothing_is_overwritten() {
    let disk = Disk::new();
    disk.write("a.computeShader/shader.wgsl", "mine");
    disk.write("b.computeShader", "a file");
    disk.write("e\u{301}.computeShader/shader.wgsl", "decomposed");
    std::fs::create_dir(disk.path("empty.computeShader")).unwrap();
    for name in ["a", "b", "\u{E9}", "empty"] {
        assert!(
            matches!(scaffold(&disk.path(name)), Err(ScaffoldError::Exists(_))),
            "{name}"
        );
    }
    assert_eq!(disk.list("").len(), 4);
    assert_eq!(disk.list("a.computeShader"), ["shader.wgsl"]);
    assert_eq!(disk.read("a.computeShader/shader.wgsl"), "mine");
}

#[test]
fn a_name_that_cannot_be_an_identity_makes_nothing() {
    let disk = Disk::new();
    let long = "a".repeat(250);
    for name in [
        ".",
        "..",
        ".x",
        ".computeShader",
        "@builtin",
        "a::b",
        "a\nb",
        "a ",
        "a?",
        &long,
    ] {
        let result = scaffold(&disk.path("new").join(name));
        assert!(
            matches!(result, Err(ScaffoldError::BadName { .. })),
            "{name}"
        );
    }
    assert!(disk.list("").is_empty());
}

#[test]
fn a_failure_leaves_nothing_half_made() {
    let disk = Disk::new();
    let unmakeable = format!("new/{}/blur", "a".repeat(300));
    assert!(matches!(
        scaffold(&disk.path(unmakeable)),
        Err(ScaffoldError::Io { .. })
    ));
    assert!(disk.list("").is_empty());
}

#[test]
fn fixing_keeps_the_guid_and_every_existing_sidecar() {
    let disk = Disk::new();
    disk.shader("a.computeShader");
    disk.write("a.computeShader/README.md.meta", "guid: mine");
    let guid = || library_of(&disk.store(&[""])).find("a").unwrap().guid;
    let before = guid();

    assert_eq!(
        fix(&disk),
        [
            "a.computeShader/shader.wgsl.meta",
            "a.computeShader/bindings.yaml.meta"
        ]
    );
    assert_eq!(guid(), before);
    assert_eq!(
        disk.read("a.computeShader/shader.wgsl.meta"),
        format!("guid: {before}\n")
    );
    assert_eq!(disk.read("a.computeShader/README.md.meta"), "guid: mine");
    assert!(fix(&disk).is_empty());
}

#[test]
fn fixing_does_not_pin_one_guid_to_two_folders() {
    let disk = Disk::new();
    disk.shader("x/a.computeShader");
    disk.shader("y/a.computeShader");
    assert!(fix(&disk).is_empty());
}
