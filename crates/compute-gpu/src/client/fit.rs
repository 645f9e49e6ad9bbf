//! What a caller can ask of a resource before it binds the resource, so that a mistake raises at
//! the call.

use std::sync::Arc;

use compute_schema::text::truncate;
use compute_schema::{BindingKind, Slot};
use compute_wgsl::{BindingUsage, BufferLayout};

use super::bind::{Bind, BindSource, Role};
use super::buffer::Buffer;
use super::capture::resource_kind;
use super::error::CallError;
use super::handle::Handle;
use super::program::Program;
use crate::model::{Absence, BindError, Form, check_fit, is_writable};

impl Program {
    /// The resource that `bind` means now, in a binding of this `kind`. A key or a name becomes a
    /// handle.
    ///
    /// # Errors
    ///
    /// No live resource has the key or the name.
    pub fn resolve(&self, bind: &Bind, kind: Option<&BindingKind>) -> Result<Bind, CallError> {
        let Some(name) = bind.name() else {
            return Ok(bind.clone());
        };
        let kind = bind.role.map(Role::kind).or(kind.map(resource_kind));
        let queue = self.shared.queue.lock();
        let resource = queue.names.find(self.owner(), name, kind);
        let resource = resource.map_err(|(key, why)| match why {
            Absence::Unknown => CallError::UnknownName {
                name: truncate(name, 128),
            },
            Absence::Destroyed => CallError::Destroyed { key },
            Absence::Lost => CallError::Lost { key },
        })?;
        Ok(Bind {
            source: BindSource::Handle(Handle::new(Arc::downgrade(&self.shared), resource)),
            ..bind.clone()
        })
    }
}

impl Bind {
    fn as_handle(&self) -> Option<&Arc<Handle>> {
        match &self.source {
            BindSource::Handle(handle) => Some(handle),
            BindSource::Named(_) => None,
        }
    }

    /// The buffer, if this is a buffer's handle.
    pub fn buffer(&self) -> Option<Buffer> {
        let is_buffer = |handle: &&Arc<Handle>| matches!(handle.desc.form, Form::Buffer(_));
        self.as_handle().filter(is_buffer).cloned().map(Buffer)
    }

    /// The width, the height, and the depth or the layers, if this is a texture's handle.
    pub fn extent(&self) -> Option<[u32; 3]> {
        match self.as_handle()?.desc.form {
            Form::Texture(texture) => Some(self.texture_view().of(texture).extent),
            _ => None,
        }
    }

    /// Whether this is the handle of a live resource.
    pub fn is_alive(&self) -> bool {
        self.as_handle().is_some_and(|handle| handle.is_alive())
    }

    /// Checks a handle as [`Buffer::check_fit`] does. A key or a name passes.
    ///
    /// # Errors
    ///
    /// The resource is gone, or is not what the slot takes.
    #[inline]
    pub fn check_fit(&self, slot: &Slot) -> Result<(), CallError> {
        let Some(handle) = self.as_handle() else {
            return Ok(());
        };
        if self.role == Some(Role::HistoryPrevious) && is_writable(slot) {
            let (slot, key) = (slot.name.clone(), handle.desc.key.clone());
            return Err(CallError::Bind(
                BindError::WritesPreviousSide { slot, key }.into(),
            ));
        }
        handle.check_fit(slot, None, BindingUsage::default())
    }

    /// Checks that a handle's resource is still there. A key or a name passes.
    ///
    /// # Errors
    ///
    /// The resource is gone.
    pub fn check_alive(&self) -> Result<(), CallError> {
        self.as_handle()
            .map_or(Ok(()), |handle| handle.check_alive())
    }
}

impl Buffer {
    /// Checks that the buffer, as it is now, can fill a slot that has this layout and this use.
    /// What depends on the launch's other resources, or on the device, is not checked.
    ///
    /// # Errors
    ///
    /// The buffer is gone or empty, the slot takes no buffer, or the shader would misread it.
    #[inline]
    pub fn check_fit(
        &self,
        slot: &Slot,
        layout: Option<&BufferLayout>,
        usage: BindingUsage,
    ) -> Result<(), CallError> {
        self.0.check_fit(slot, layout, usage)
    }
}

impl Handle {
    #[inline]
    fn check_fit(
        &self,
        slot: &Slot,
        layout: Option<&BufferLayout>,
        usage: BindingUsage,
    ) -> Result<(), CallError> {
        self.check_alive()?;
        let refuse = |error: BindError| CallError::Bind(error.into());
        let (view, uses_numbers) = (self.element.as_ref(), usage.read || usage.written);
        match check_fit(
            slot,
            layout,
            &self.desc,
            view,
            self.texture_view,
            uses_numbers,
        )
        .map_err(refuse)?
        {
            Some((rule, error)) if !rule.allows(*self.numbers.lock()) => Err(refuse(error)),
            _ => Ok(()),
        }
    }
}
