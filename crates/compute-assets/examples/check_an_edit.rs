//! Loads a shader, and loads it again when an edit to its include breaks it, as an editor would.

use std::sync::Arc;
use std::time::Instant;

use compute_assets::{AssetStore, ChangeQueue, Library, Limits, MemoryStore, check};

const BODY: &str = r#"#include "gain.wgsl"
@compute @workgroup_size(1)
fn main() { data[0] *= GAIN; }"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = Arc::new(MemoryStore::new());
    store.insert(
        "amplify.computeShader/bindings.yaml",
        "bindings: [{ name: data }]",
    );
    store.insert("amplify.computeShader/shader.wgsl", BODY);
    store.insert("amplify.computeShader/README.md", "Scales a number.");
    store.insert("gain.wgsl", "const GAIN = 2.0;");

    let edits = Arc::new(ChangeQueue::default());
    store.subscribe(edits.sink());
    let library = Library::new(store.clone(), Limits::default());
    let loaded = library.load(&library.find("amplify")?);
    println!("{} errors", check(&library).errors.len());

    store.insert("gain.wgsl", "const GAIN = two;");
    let changes = edits.take(Instant::now()).ok_or("no edit was reported")?;
    library.refresh(&changes);
    if loaded.is_affected_by(&changes) {
        for error in check(&library).errors {
            println!("{error}");
        }
    }
    Ok(())
}
