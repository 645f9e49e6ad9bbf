//! Shaders given as complete WGSL under a name, with no files.

use std::sync::Arc;

use crate::assets::derived_guid;
use crate::shader_ref::Origin;
use crate::{Runtime, RuntimeError, ShaderRef};

const MAX_NAME_BYTES: usize = 255;

impl Runtime {
    /// Compiles WGSL that declares its own bindings, and makes it the shader called `name`. A name
    /// that was registered before keeps its reference. Bad WGSL gives a failed state, not an error.
    pub fn register_shader(
        &self,
        name: &str,
        wgsl: &str,
        entry_point: Option<&str>,
    ) -> Result<ShaderRef, RuntimeError> {
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control)
        {
            return Err(RuntimeError::BadShaderName {
                limit: MAX_NAME_BYTES,
            });
        }
        self.client().check_room()?;
        let catalog = self.catalog();
        let mut known = catalog.known.lock();
        let is_taken = match known.existing(name) {
            Some(shader) => !shader.is_registered() || **shader.identity() != *name,
            None => catalog.library.has_shader(name),
        };
        if is_taken {
            return Err(RuntimeError::NameTaken(name.into()));
        }
        let limit = catalog.library.limits.max_registered_shaders;
        if known.registered.len() >= limit && !known.registered.contains_key(name) {
            return Err(RuntimeError::TooManyShaders { limit });
        }
        let entry = known.registered.entry(Arc::from(name));
        let shader = entry.or_insert_with_key(|name| {
            // No identity holds a slash, so no asset derives this guid.
            let guid = derived_guid(&format!("registered/{name}")).to_string();
            ShaderRef::new(catalog, name, &guid, Origin::Destroyed)
        });
        shader.register(wgsl, entry_point);
        Ok(shader.clone())
    }

    /// Frees the program of the shader called `name`, and forgets its text if it was registered.
    /// Its buffers stay. A name that holds no program is left alone.
    pub fn destroy_shader(&self, name: &str) {
        match self.catalog().known.lock().existing(name) {
            Some(shader) if shader.is_registered() => shader.unregister(),
            Some(asset) => asset.release(),
            None => {}
        }
    }
}
