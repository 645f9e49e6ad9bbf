//! The layers, and what each may not depend on.

use crate::graph::{Graph, Member, in_family};

struct Layer {
    name: &'static str,
    /// Packages that it may not be built with, however indirectly.
    never: &'static [&'static str],
    /// Packages that it may reach only through the layers above it.
    not_directly: &'static [&'static str],
}

const fn layer(
    name: &'static str,
    never: &'static [&'static str],
    not_directly: &'static [&'static str],
) -> Layer {
    Layer {
        name,
        never,
        not_directly,
    }
}

/// A crate depends only on those above it. A row may come before its crate exists.
const LAYERS: &[Layer] = &[
    layer("compute-testing", &["wgpu", "naga", "mlua"], &[]),
    layer("compute-msl", &["wgpu", "mlua"], &[]),
    layer("compute-schema", &["wgpu", "naga", "mlua"], &[]),
    layer("compute-observe", &["wgpu", "mlua"], &[]),
    layer("compute-wgsl", &["wgpu", "mlua"], &[]),
    layer("compute-hlsl", &["wgpu", "mlua"], &[]),
    layer("compute-gpu", &["mlua"], &[]),
    layer("compute-abi", &["mlua"], &[]),
    layer(
        "compute-scene",
        &["mlua", "gltf", "image", "png", "exr"],
        &[],
    ),
    layer("compute-assets", &["wgpu", "mlua"], &[]),
    layer("compute-lsp", &["wgpu", "mlua"], &[]),
    layer("compute-runtime", &["mlua"], &[]),
    layer("compute-luau", &[], &["wgpu"]),
    layer(FACADE, &["winit", "egui"], &[]),
    layer(PANEL, &["winit"], &["wgpu", "naga", "mlua"]),
    layer(CLI, &[], &["wgpu", "naga", "mlua"]),
    layer("compute-bench", &[], &[]),
    layer("compute-window", &[], &["wgpu", "naga", "mlua"]),
    layer("compute-web", &[], &["wgpu", "naga", "mlua"]),
    layer("compute-web-tests", &[], &["wgpu", "naga", "mlua"]),
    layer("compute-manual", &[], &[]),
    // It has to build in seconds, before anything else does.
    layer("xtask", &["compute", "wgpu", "naga", "mlua"], &[]),
];

const FACADE: &str = "compute-sdk";
const PANEL: &str = "compute-panel";
const CLI: &str = "compute-cli";

/// One sentence for each broken rule.
pub(crate) fn violations(graph: &Graph) -> Vec<String> {
    let check = |member| member_violations(graph, member);
    graph.members.iter().flat_map(check).collect()
}

fn member_violations(graph: &Graph, member: &Member) -> Vec<String> {
    let name = &member.name;
    let Some(row) = row_of(name) else {
        return vec![format!("{name} has no row in the table of layers")];
    };
    let layer = &LAYERS[row];
    let mut found = Vec::new();
    for dependency in member.dependencies.iter().chain(&member.dev_dependencies) {
        if row_of(dependency).is_some_and(|other| other > row) {
            found.push(format!("{name} depends on {dependency}, which is below it"));
        }
    }
    for dependency in &member.dependencies {
        let past_facade =
            name == CLI && row_of(dependency).is_some_and(|it| Some(it) < row_of(FACADE));
        let mut hidden = layer.not_directly.iter();
        if past_facade || hidden.any(|family| in_family(dependency, family)) {
            found.push(format!("{name} must not depend on {dependency} directly"));
        }
    }
    for family in layer.never {
        if let Some(chain) = graph.chain(member, family) {
            found.push(format!("{name} must not know {family}: {chain}"));
        }
    }
    found
}

fn row_of(name: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.name == name)
}
