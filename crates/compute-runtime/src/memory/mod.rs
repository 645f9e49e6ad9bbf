//! The memory report, with what the runtime knows of each owner.

mod log;

use std::collections::HashMap;
use std::sync::Arc;

use compute_gpu::{CallError, ReadbackError, ReportDepth, ReportReadback};
use compute_observe::{Holding, MemoryReport};

pub use log::MemoryLog;

use crate::shaders::Catalog;

/// A [`MemoryReport`] that was asked for. It arrives as a readback would.
#[derive(Debug)]
pub struct PendingReport {
    readback: ReportReadback,
    /// The shaders by guid, as of the call.
    shaders: HashMap<Arc<str>, Shader>,
}

#[derive(Debug)]
struct Shader {
    identity: Arc<str>,
    is_gone: bool,
}

impl PendingReport {
    pub(crate) fn start(catalog: &Catalog, depth: ReportDepth) -> Result<Self, CallError> {
        let known = catalog.known.lock();
        let shaders = known.all_shaders().map(|shader| {
            let (identity, is_gone) = (shader.identity().clone(), shader.is_gone());
            (shader.guid().clone(), Shader { identity, is_gone })
        });
        Ok(Self {
            shaders: shaders.collect(),
            readback: catalog.context.client.memory_report(depth)?,
        })
    }

    /// Takes the report, once. `None` means that it has not arrived yet.
    ///
    /// # Errors
    /// As for a readback: it was taken already, or will never arrive.
    pub fn take(&mut self) -> Result<Option<MemoryReport>, ReadbackError> {
        self.readback.take(|holding| amend(holding, &self.shaders))
    }
}

/// What the runtime made for its own use, it also frees, so that is never reclaimable.
fn amend(holding: &mut Holding, shaders: &HashMap<Arc<str>, Shader>) {
    let owner = &holding.resource.owner;
    let Some(guid) = owner.shader.as_deref() else {
        return;
    };
    let shader = shaders.get(guid);
    holding.owner_identity = shader.map(|shader| shader.identity.clone());
    holding.owner_is_gone = shader.is_some_and(|shader| shader.is_gone);
    holding.is_tracked &= !owner.name.starts_with("__")
        && (shader.is_some() || guid == compute_abi::Algorithms::OWNER);
}
