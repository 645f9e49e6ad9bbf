//! Assets from a pack, and edits of them.

use anyhow::{Result, ensure};
use compute::assets::{Library, Limits};
use compute::runtime::AssetType;
use compute::{DeviceOptions, LaunchArgs};
use serde_json::{Map, Value, json};

use crate::host::{Host, Pack};

pub(crate) async fn pack(pack: &Pack<'_>) -> Result<Value> {
    let mut host = Host::on(pack).await?;
    let runtime = host.runtime.clone();
    let mut guids = Map::new();
    for identity in runtime.list(AssetType::ComputeShader) {
        guids.insert(
            identity.to_string(),
            json!(**runtime.resolve(&identity)?.guid()),
        );
    }
    let image = runtime.textures().resolve("small_lake")?;
    let texels = host.wait(&image.handle()?.read()?).await?;
    let mesh = runtime.models().resolve_mesh("still_life")?;
    Ok(json!({
        "shaders": guids,
        "image": { "guid": **image.guid(), "texels": texels.bytes() },
        "mesh": { "guid": *mesh.guid(), "bytes": mesh.vertices().bytes() },
        "file": runtime.vfs().read_text("reaction.computeShader/README.md")?,
    }))
}

/// Builds every entry point of the example worlds, the library and the built-in shaders.
pub(crate) async fn every_shader(pack: &Pack<'_>) -> Result<Value> {
    let mut host = Host::with(DeviceOptions::portable(true), |builder| builder).await?;
    let library = Library::new(pack()?, Limits::default());
    let mut built = Vec::new();
    for identity in library.identities() {
        let shader = library.load(&library.find(&identity)?).shader?;
        for entry in shader.entry_points() {
            let program = host.runtime.client().create_program(&identity, entry);
            program.compile(shader.with_entry(entry)?);
            let outcome = host.outcome(|| program.state()).await?;
            ensure!(outcome == "ready", "{identity}, {entry}: {outcome}");
            built.push(format!("{identity}, {entry}"));
        }
    }
    Ok(json!(built))
}

/// Edits a shader and its include in the store, and launches after each edit.
pub(crate) async fn edits(_: &Pack<'_>) -> Result<Value> {
    let mut host = Host::new().await?;
    host.files.insert("answer.wgsl", "const ANSWER = 1u;");
    let shader = host.shader(
        "edited",
        "bindings: [{ name: out, element: u32, count: n }]",
        "#include \"answer.wgsl\"\n@compute @workgroup_size(1) fn main() { out[0] = ANSWER; }",
    )?;
    let mut seen = Vec::new();
    for (text, answer) in [("1u", 1), ("2u", 2), ("nothing", 2), ("3u", 3)] {
        host.files
            .insert("answer.wgsl", format!("\nconst ANSWER = {text};"));
        host.frame().await;
        let outputs = shader.launch(LaunchArgs::new().over(1))?;
        let outcome = host.outcome(|| shader.state()).await?;
        ensure!(
            host.read_words(&outputs["out"]).await? == [answer],
            "after {text}"
        );
        seen.push(outcome);
    }
    Ok(json!(seen))
}
