//! Other teams take single crates, so each must stand on the layers above it alone.

mod clocks;
mod devices;
mod features;
mod graph;
mod imports;
mod modules;
mod rules;

use graph::{Graph, Member};
use rules::violations;

#[test]
fn the_workspace_keeps_its_layers() {
    let graph = Graph::of_workspace();
    let found = violations(&graph);
    assert!(found.is_empty(), "{}", found.join("\n"));

    // An empty or misread graph would break no rule either.
    let cli = graph.members.iter().find(|it| it.name == "compute-cli");
    assert!(graph.chain(cli.unwrap(), "naga").is_some());
}

#[test]
fn each_library_has_a_readme_and_an_example() {
    let mut missing = Vec::new();
    let members = Graph::of_workspace().members;
    for library in members.iter().filter(|member| member.is_library) {
        if !library.folder.join("README.md").is_file() {
            missing.push(format!("{} has no README.md", library.name));
        }
        if !library.has_example {
            missing.push(format!("{} has no example", library.name));
        }
    }
    assert!(missing.is_empty(), "{}", missing.join("\n"));
}

/// A workspace of one crate with one dependency. `helper` is a package that is built with wgpu.
fn workspace(name: &str, dependency: &str) -> Graph {
    Graph {
        members: vec![Member {
            name: name.into(),
            dependencies: vec![dependency.into()],
            ..Member::default()
        }],
        built_with: [("helper".into(), ["wgpu-types".into()].into())].into(),
    }
}

#[test]
fn each_kind_of_violation_is_found() {
    let found = |name, dependency| violations(&workspace(name, dependency)).join("\n");
    assert_eq!(
        found("compute-extra", "serde"),
        "compute-extra has no row in the table of layers"
    );
    assert_eq!(
        found("compute-gpu", "compute-runtime"),
        "compute-gpu depends on compute-runtime, which is below it"
    );
    assert_eq!(
        found("compute-wgsl", "helper"),
        "compute-wgsl must not know wgpu: compute-wgsl -> helper -> wgpu-types"
    );
    assert_eq!(
        found("compute-runtime", "mlua"),
        "compute-runtime must not know mlua: compute-runtime -> mlua"
    );
    assert_eq!(
        found("compute-luau", "wgpu"),
        "compute-luau must not depend on wgpu directly"
    );
    assert_eq!(
        found("compute-cli", "compute-gpu"),
        "compute-cli must not depend on compute-gpu directly"
    );
    assert_eq!(found("compute-luau", "helper"), "");
    assert_eq!(found("compute-cli", "compute-sdk"), "");
}

#[test]
fn a_dev_dependency_may_not_point_down_either() {
    let mut graph = workspace("compute-schema", "serde");
    graph.members[0].dev_dependencies = vec!["naga".into(), "compute-wgsl".into()];
    assert_eq!(
        violations(&graph),
        ["compute-schema depends on compute-wgsl, which is below it"]
    );
}
