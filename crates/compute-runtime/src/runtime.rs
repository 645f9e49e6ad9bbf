//! The call side of a whole compute subsystem.

use std::sync::Arc;

use compute_gpu::{Buffer, Client, ProgramState};
use compute_observe::Resource;
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::assets::{AssetStore, Library, Limits, ResolveError};
use crate::jobs::Jobs;
use crate::{BufferOptions, RuntimeError, ShaderRef};

/// Resolves shaders and takes calls, from any thread. Clones share everything.
#[derive(Clone)]
pub struct Runtime(Arc<Inner>);

struct Inner {
    client: Client,
    library: Arc<Library>,
    jobs: Jobs,
    /// By identity, in the order they were first resolved.
    resolved: Mutex<IndexMap<Arc<str>, ShaderRef>>,
}

impl Runtime {
    /// Lists the store's shaders. None is read or compiled until it is used.
    pub fn new(client: Client, store: Arc<dyn AssetStore>, limits: Limits) -> Self {
        let library = Arc::new(Library::new(store, limits));
        Self(Arc::new(Inner {
            client,
            library,
            jobs: Jobs::default(),
            resolved: Mutex::default(),
        }))
    }

    /// The GPU's call side, which answers for the inventory, memory, failures and notices.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// The shader with this identity or guid. Every call for one shader gives the same reference.
    pub fn resolve(&self, name: &str) -> Result<ShaderRef, ResolveError> {
        let mut resolved = self.0.resolved.lock();
        if let Some(shader) = resolved.get(name) {
            return Ok(shader.clone());
        }
        let asset = self.0.library.find(name)?;
        let entry = resolved.entry(asset.identity.clone());
        Ok(entry
            .or_insert_with(|| ShaderRef::new(self.client(), self.0.library.clone(), asset))
            .clone())
    }

    /// The state of the shader with this identity or guid. One that is unknown is absent.
    pub fn program_state(&self, name: &str) -> ProgramState {
        self.already_resolved(name)
            .map_or(ProgramState::Absent, |shader| shader.state())
    }

    /// A buffer that no shader owns, filed under `name`.
    pub fn create_buffer(
        &self,
        name: &str,
        options: BufferOptions,
    ) -> Result<Buffer, RuntimeError> {
        Ok(self
            .client()
            .create_buffer(name, options.settle(name, None)?)?)
    }

    /// The inventory's rows for one shader, given its identity or guid. A guid stands for itself,
    /// so what a shader made stays reachable once the shader is gone.
    pub fn resources_of(&self, shader: &str) -> Result<Vec<Resource>, RuntimeError> {
        if shader.trim().is_empty() {
            return Err(RuntimeError::BlankOwner);
        }
        let inventory = self.client().inventory();
        let is_guid =
            || uuid::Uuid::try_parse(shader).is_ok() || inventory.owned_by(shader).next().is_some();
        let guid = match self.already_resolved(shader) {
            Some(resolved) => resolved.guid().clone(),
            None if is_guid() => shader.into(),
            None => self.0.library.find(shader)?.guid,
        };
        Ok(inventory.owned_by(&guid).cloned().collect())
    }

    /// Ends the call side's frame: queues the jobs, and hands its calls to the render side.
    pub fn end_frame(&self) {
        self.jobs().queue();
        self.client().flush();
    }

    pub(crate) fn jobs(&self) -> &Jobs {
        &self.0.jobs
    }

    fn already_resolved(&self, name: &str) -> Option<ShaderRef> {
        let resolved = self.0.resolved.lock();
        resolved
            .get(name)
            .or_else(|| resolved.values().find(|shader| **shader.guid() == *name))
            .cloned()
    }
}
