//! Dispatches that take a mesh, or the scene itself.

use std::sync::Arc;

use compute_gpu::{CallError, Dispatch, Program};
use compute_schema::text::truncate;
use compute_schema::{Binding, BindingKind, BufferAccess};

use crate::{Mesh, Scene, SceneError};

impl Scene {
    /// Whether `call` names one of the frame's channels, and so must be queued [through the scene](Self::dispatch).
    #[inline]
    pub fn is_named_by(call: &Dispatch) -> bool {
        call.resource_names()
            .any(|name| name.starts_with("@scene."))
    }

    /// Queues a dispatch that may bind the frame's channels, which are brought up to date first.
    ///
    /// # Errors
    ///
    /// As for [`Program::dispatch`].
    pub fn dispatch(&self, program: &Program, call: Dispatch) -> Result<(), CallError> {
        self.queue(program, call, None)
    }

    /// Queues a dispatch with the mesh of this guid in the `vertices` binding.
    ///
    /// What `call` binds fills the other bindings. The guid is the target in the shader's status,
    /// which says if there is no such mesh.
    ///
    /// # Errors
    ///
    /// As for [`Program::dispatch`].
    pub fn dispatch_on_vertices(
        &self,
        program: &Program,
        model: &str,
        mut call: Dispatch,
    ) -> Result<(), CallError> {
        let mesh = self.mesh(model);
        call.set_target(match &mesh {
            Ok(mesh) => mesh.label().clone(),
            Err(_) => truncate(model, 128).into(),
        });
        self.queue(program, call, Some(mesh))
    }

    /// Queues one frame of a pass, whose resources are given by [`Dispatch::push_named`].
    ///
    /// An `acceleration_structure` binding sees the scene as it is now. `mesh` is the name of the
    /// `vertices` binding, and what goes there.
    ///
    /// # Errors
    ///
    /// As for [`Program::dispatch`].
    pub fn dispatch_pass(
        &self,
        program: &Program,
        target: Arc<str>,
        mut call: Dispatch,
        mesh: Option<(&str, &Mesh)>,
    ) -> Result<(), CallError> {
        call.set_target(target);
        call.bind_by_name();
        if program.may_have(|binding| binding.kind == BindingKind::AccelerationStructure) {
            self.supply_rays(&mut call);
        }
        let mesh = mesh.map(|(name, mesh)| {
            let takes_it = |it: &Binding| it.name == name && access_to_vertices(it).is_some();
            if !program.may_have(takes_it) {
                call.refuse(format!(
                    "`{name}` was given a mesh, and is no binding of kind `vertices`"
                ));
            }
            self.state().check_mesh(mesh).map(|()| mesh.clone())
        });
        self.queue(program, call, mesh)
    }

    #[cfg(feature = "rays")]
    pub(crate) fn supply_rays(&self, call: &mut Dispatch) {
        let state = &mut *self.state();
        let Some(rays) = &mut state.rays else {
            return;
        };
        let (kernels, stats) = (&mut state.kernels, &mut state.stats);
        match rays.update(self.client(), kernels, &state.objects, stats) {
            Ok(()) => rays.supply(call),
            Err(error) => call.refuse(format!("the scene cannot be traced: {error}")),
        }
    }

    #[cfg(not(feature = "rays"))]
    pub(crate) fn supply_rays(&self, call: &mut Dispatch) {
        call.refuse("the scene cannot be traced: this build leaves out the Cargo feature `rays`");
    }

    fn queue(
        &self,
        program: &Program,
        mut call: Dispatch,
        mesh: Option<Result<Mesh, SceneError>>,
    ) -> Result<(), CallError> {
        match self
            .prepare_channels(call.resource_names())
            .and_then(|()| mesh.transpose())
        {
            Ok(Some(mesh)) => {
                mesh.supply(&mut call);
                program.dispatch(&call)?;
                let writes = |it: &Binding| access_to_vertices(it) == Some(BufferAccess::ReadWrite);
                if program.may_have(writes) {
                    self.state().note_write(&mesh);
                }
                Ok(())
            }
            Ok(None) => program.dispatch(&call),
            Err(error) => {
                call.refuse(error.to_string());
                program.dispatch(&call)
            }
        }
    }
}

fn access_to_vertices(binding: &Binding) -> Option<BufferAccess> {
    match binding.kind {
        BindingKind::Vertices(access) => Some(access),
        _ => None,
    }
}
