//! What the kernel ABI costs: a run's CPU time and allocations, and its generated code's GPU time.

mod generated;
mod runs;

use std::sync::Arc;

use anyhow::Result;
use compute::MemoryStore;

use crate::Bench;
use crate::report::Row;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::from(runs::cached(bench)?);
    rows.extend(generated::measure(bench)?);
    rows.push(runs::allocations(bench)?);
    Ok(rows)
}

/// A store of shaders, each given as its name, its bindings and its body.
fn store(shaders: &[(&str, &[&str], &str)]) -> Arc<MemoryStore> {
    let store = MemoryStore::new();
    for &(name, bindings, body) in shaders {
        store.insert(
            &format!("{name}.computeShader/bindings.yaml"),
            format!("bindings: [{}]", bindings.join(", ")),
        );
        store.insert(&format!("{name}.computeShader/shader.wgsl"), body);
    }
    Arc::new(store)
}
