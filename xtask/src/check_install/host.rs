//! A project of someone else's that depends on the facade.

use std::fs;

use anyhow::Result;

use super::routes::Route;
use super::scratch::{Scratch, expect};
use crate::driver::Exports;
use crate::repo::Repo;

const SOURCE: &str = "crates/compute/examples/headless.rs";

/// The command's logger, which turns on features below wgpu. Without it wgpu would be built again.
const LOGGER: &str = r#"tracing-subscriber = { version = "0.3", default-features = false, features = ["fmt", "env-filter", "tracing-log"] }"#;

pub(super) fn check(repo: &Repo, scratch: &Scratch, route: &Route, driver: &Exports) -> Result<()> {
    let name = format!("{}-host", route.name);
    let project = scratch.folder(&name)?;
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n\n[dependencies]\n{}\n{LOGGER}\n",
        route.dependency
    );
    fs::write(project.join("Cargo.toml"), manifest)?;
    fs::copy(repo.root.join("Cargo.lock"), project.join("Cargo.lock"))?;
    fs::create_dir(project.join("src"))?;
    fs::copy(repo.root.join(SOURCE), project.join("src/main.rs"))?;
    route.resolve(repo, scratch, &project)?;

    let mut run = scratch.cargo(repo, "run");
    run.arg("--locked").args(&route.settings);
    expect(
        driver.apply(&mut run).current_dir(&project),
        &["values [2.0, 8.0, 18.0, 32.0]", "sum [60.0]"],
    )
}
