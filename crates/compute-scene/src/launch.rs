//! What the scene gives a launch by name: meshes, channels and rays.

use std::sync::Arc;

use compute_abi::{Arg, ArgumentError, Supplier, Vertices};
use compute_gpu::Dispatch;
use compute_schema::nearest;
use compute_schema::text::truncate;

use crate::wording::how_to_feed;
use crate::{Mesh, Scene, SceneError};

impl Supplier for Scene {
    fn look_up(&self, name: &str) -> Result<Option<Arc<dyn Vertices>>, ArgumentError> {
        if !name.starts_with("@scene.") {
            return Ok(self.mesh(name).ok().map(|mesh| Arc::new(mesh) as _));
        }
        let Some(remedy) = how_to_feed(name) else {
            let known = match nearest(name, Self::CHANNELS) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("it has `{}`", Self::CHANNELS.join("`, `")),
            };
            let name = truncate(name, 80);
            return Err(ArgumentError::Scene(format!(
                "the scene has no channel `{name}`; {known}"
            )));
        };
        self.prepare_channels([name].into_iter()).map_err(refusal)?;
        if !self.state().channels.supplies(name) {
            let channel = name.into();
            return Err(ArgumentError::Unsupplied { channel, remedy });
        }
        Ok(None)
    }

    fn supply_rays(&self, call: &mut Dispatch) {
        Self::supply_rays(self, call);
    }
}

impl Vertices for Mesh {
    fn count(&self) -> Result<u32, ArgumentError> {
        let gone = || refusal(SceneError::MeshGone(self.label().clone()));
        self.is_alive()
            .then(|| self.vertex_count())
            .ok_or_else(gone)
    }

    fn supply(&self, call: &mut Dispatch) {
        Self::supply(self, call);
    }

    fn note_write(&self) {
        Self::note_write(self);
    }
}

impl From<&Mesh> for Arg {
    fn from(mesh: &Mesh) -> Self {
        Self::Mesh(Arc::new(mesh.clone()))
    }
}

fn refusal(error: SceneError) -> ArgumentError {
    ArgumentError::Scene(error.to_string())
}
