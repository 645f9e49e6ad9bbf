//! Shaders given as complete WGSL under a name, with no files.

use std::sync::Arc;

use compute_assets::derived_guid;
use compute_gpu::CallError;

use super::text::Origin;
use super::{Catalog, ShaderRef};

const MAX_NAME_BYTES: usize = 255;

/// Why a shader was not registered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum RegisterError {
    #[error(
        "a shader's name is 1 to {MAX_NAME_BYTES} bytes, not blank, with no control characters"
    )]
    BadName,
    #[error(
        "`{0}` already names a shader asset; register under another name, or set that asset's source"
    )]
    NameTaken(Arc<str>),
    #[error(
        "shaders have been registered under {0} names, which is the limit (`max_registered_shaders`)"
    )]
    TooMany(usize),
    #[error(transparent)]
    Call(#[from] CallError),
}

impl Catalog {
    pub(crate) fn register(
        &self,
        name: &str,
        wgsl: &str,
        entry_point: Option<&str>,
    ) -> Result<ShaderRef, RegisterError> {
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control)
        {
            return Err(RegisterError::BadName);
        }
        self.context.client.check_room()?;
        let mut known = self.known.lock();
        let is_taken = match known.existing(name) {
            Some(shader) => !shader.is_registered() || **shader.identity() != *name,
            None => self.context.library.has_shader(name),
        };
        if is_taken {
            return Err(RegisterError::NameTaken(name.into()));
        }
        let limit = self.context.library.limits().max_registered_shaders;
        if known.registered.len() >= limit && !known.registered.contains_key(name) {
            return Err(RegisterError::TooMany(limit));
        }
        let entry = known.registered.entry(Arc::from(name));
        let shader = entry.or_insert_with_key(|name| {
            // No identity holds a slash, so no asset derives this guid.
            let guid = derived_guid(&format!("registered/{name}"));
            ShaderRef::new(&self.context, name, &guid, Origin::Destroyed)
        });
        shader.register(wgsl, entry_point)?;
        Ok(shader.clone())
    }

    pub(crate) fn destroy_registered(&self) {
        let known = self.known.lock();
        known.registered.values().for_each(ShaderRef::unregister);
    }

    pub(crate) fn destroy(&self, name: &str) {
        match self.known.lock().existing(name) {
            Some(shader) if shader.is_registered() => shader.unregister(),
            Some(asset) => asset.release(),
            None => {}
        }
    }
}
