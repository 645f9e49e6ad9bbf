//! The dependency graph, as `cargo metadata` gives it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// Packages by name. Two versions of one package count as one.
#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) members: Vec<Member>,
    /// What each package is built with on this platform, with every feature on.
    pub(crate) built_with: BTreeMap<String, BTreeSet<String>>,
}

/// A package of the workspace.
#[derive(Default)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// Its manifest's dependencies for every platform, but for the dev-dependencies.
    pub(crate) dependencies: Vec<String>,
    pub(crate) dev_dependencies: Vec<String>,
    /// Whether it has a library, and is published.
    pub(crate) is_library: bool,
    pub(crate) has_example: bool,
}

impl Graph {
    pub(crate) fn of_workspace() -> Self {
        let metadata = metadata();
        let packages: BTreeMap<String, &Value> = list(&metadata["packages"])
            .map(|package| (text(&package["id"]), package))
            .collect();
        let name = |id: &Value| text(&packages[&text(id)]["name"]);

        let mut graph = Self::default();
        for id in list(&metadata["workspace_members"]) {
            graph.members.push(Member::from_json(packages[&text(id)]));
        }
        for node in list(&metadata["resolve"]["nodes"]) {
            let edges = list(&node["deps"])
                .filter(|edge| list(&edge["dep_kinds"]).any(|kind| kind["kind"] != "dev"))
                .map(|edge| name(&edge["pkg"]));
            let built_with = graph.built_with.entry(name(&node["id"])).or_default();
            built_with.extend(edges);
        }
        graph
    }

    /// The shortest chain of dependencies from a member to a package of `family`.
    pub(crate) fn chain(&self, member: &Member, family: &str) -> Option<String> {
        let mut seen = BTreeSet::new();
        let start = |name| (name, format!("{} -> {name}", member.name));
        let mut queue: VecDeque<_> = member.dependencies.iter().map(start).collect();
        while let Some((name, chain)) = queue.pop_front() {
            if in_family(name, family) {
                return Some(chain);
            }
            for next in self.built_with.get(name).into_iter().flatten() {
                if seen.insert(next) {
                    queue.push_back((next, format!("{chain} -> {next}")));
                }
            }
        }
        None
    }
}

impl Member {
    fn from_json(package: &Value) -> Self {
        let dependencies = |dev: bool| {
            list(&package["dependencies"])
                .filter(|dependency| (dependency["kind"] == "dev") == dev)
                .map(|dependency| text(&dependency["name"]))
                .collect()
        };
        let has_target = |wanted: &str| {
            list(&package["targets"]).any(|target| list(&target["kind"]).any(|kind| kind == wanted))
        };
        let manifest = text(&package["manifest_path"]);
        Self {
            name: text(&package["name"]),
            folder: Path::new(&manifest).parent().unwrap().to_owned(),
            dependencies: dependencies(false),
            dev_dependencies: dependencies(true),
            // `publish = false` reads as an empty list of registries.
            is_library: has_target("lib") && package["publish"].is_null(),
            has_example: has_target("example"),
        }
    }
}

/// `wgpu` and `wgpu-types` are both of the family `wgpu`.
pub(crate) fn in_family(name: &str, family: &str) -> bool {
    name.split(['-', '_']).next() == Some(family)
}

fn metadata() -> Value {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["metadata", "--format-version=1", "--locked"])
        .args(["--all-features", "--filter-platform=host-tuple"])
        .output()
        .expect("cargo should start");
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "cargo metadata failed: {log}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().expect("a list").iter()
}

fn text(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}
