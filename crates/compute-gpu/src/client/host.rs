//! A host's own GPU objects and GPU work, in call order with everything else.

use std::ops::Range;
use std::sync::Arc;

use compute_observe::{ResourceKind, Usage};

use super::bind::{Bind, BindSource};
use super::buffer::Buffer;
use super::error::CallError;
use super::handle::Handle;
use super::handle_basics::handle_basics;
use super::names::Name;
use super::resource::Resource;
use super::shared::Client;
use super::texture::Texture;
use crate::command::{Command, HostWork};
use crate::device::{Object, catch_errors};
use crate::model::{ElementType, Form, ImportError, Listing, ResourceDesc, TextureDesc, require};

/// A host's texture or acceleration structure, which dispatches can read. Destroying it only lets go.
#[derive(Clone)]
pub struct Imported(Arc<Handle>);

handle_basics!(Imported);

impl Client {
    /// Gives what `make` makes, or the device's error, which the host's handler then never sees.
    /// A browser tells the handler instead, and refuses the frame that uses the object.
    pub fn make<T>(&self, make: impl FnOnce(&wgpu::Device) -> T) -> Result<T, CallError> {
        let device = self.device();
        catch_errors(&device, || make(&device)).map_err(CallError::Device)
    }

    /// Files a host's buffer under `name`.
    ///
    /// # Errors
    /// Unless the buffer holds whole elements, and has `STORAGE`, `COPY_SRC` and `COPY_DST` usage.
    pub fn import_buffer(
        &self,
        name: &str,
        buffer: &wgpu::Buffer,
        element: ElementType,
    ) -> Result<Buffer, CallError> {
        self.import_buffer_range(name, buffer, 0..buffer.size(), element)
    }

    /// Imports some bytes of a host's buffer, from a multiple of the device's
    /// `min_storage_buffer_offset_alignment`. Ranges may overlap, and keep call order among them.
    ///
    /// A dispatch can read several ranges of one buffer, or write several that do not overlap, but
    /// cannot read one and write another.
    pub fn import_buffer_range(
        &self,
        name: &str,
        buffer: &wgpu::Buffer,
        bytes: Range<u64>,
        element: ElementType,
    ) -> Result<Buffer, CallError> {
        use wgpu::BufferUsages as Usages;
        let needed = Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
        let alignment = self.device_limits().min_storage_buffer_offset_alignment;
        let is_inside = bytes.start <= bytes.end && bytes.end <= buffer.size();
        let is_aligned = bytes.start.is_multiple_of(alignment.into());
        let size = bytes.end.saturating_sub(bytes.start);
        let is_whole = size.is_multiple_of(element.stride().into());
        require(buffer.usage().contains(needed), ImportError::BufferUsage)
            .and(require(is_inside, ImportError::OutsideBuffer))
            .and(require(is_aligned, ImportError::Misaligned))
            .and(require(is_whole, ImportError::PartialElement))
            .map_err(cannot_import(name))?;
        let mut usage = Usage::STORAGE | Usage::READBACK | Usage::COPY_SRC | Usage::COPY_DST;
        usage.set(Usage::VERTEX, buffer.usage().contains(Usages::VERTEX));
        usage.set(Usage::INDEX, buffer.usage().contains(Usages::INDEX));
        usage.set(Usage::INDIRECT, buffer.usage().contains(Usages::INDIRECT));
        let listing = Listing::of_host(buffer, bytes.start);
        let desc = ResourceDesc::new(
            ResourceKind::Buffer,
            Form::Buffer(element),
            size,
            usage,
            listing,
        );
        let object = Object::Buffer(buffer.clone());
        Handle::create(&self.shared, Name::new(None, name), desc, Some(object)).map(Buffer)
    }

    /// Files a host's 2D texture under `name`, for shaders to sample. One with a multiple of six
    /// square layers is an array of cubes. Of depth and stencil, shaders see the depth.
    ///
    /// # Errors
    /// If the texture has another shape, or shaders cannot sample it.
    pub fn import_texture(
        &self,
        name: &str,
        texture: &wgpu::Texture,
    ) -> Result<Imported, CallError> {
        self.import_any_texture(Name::new(None, name), texture, false)
            .map(Imported)
    }

    /// Files a host's 2D or 3D texture under `name`, as a storage texture like any other, except
    /// that it keeps its contents and destroying it only lets go.
    ///
    /// # Errors
    /// Unless the texture has a storage format, one mip level, one layer, and `STORAGE_BINDING`,
    /// `TEXTURE_BINDING`, `COPY_SRC` and `COPY_DST` usage.
    pub fn import_storage_texture(
        &self,
        name: &str,
        texture: &wgpu::Texture,
    ) -> Result<Texture, CallError> {
        self.import_any_texture(Name::new(None, name), texture, true)
            .map(Texture)
    }

    pub(super) fn import_any_texture(
        &self,
        name: Name<'_>,
        texture: &wgpu::Texture,
        storage: bool,
    ) -> Result<Arc<Handle>, CallError> {
        let desc = TextureDesc::of_host(texture, storage).map_err(cannot_import(name.name))?;
        let view = wgpu::TextureViewDescriptor {
            dimension: Some(desc.dimension),
            aspect: desc.aspect(),
            ..Default::default()
        };
        let object = Object::Texture(texture.clone(), self.make(|_| texture.create_view(&view))?);
        let desc = ResourceDesc::of_texture(desc, Listing::of_host(texture, 0));
        Handle::create(&self.shared, name, desc, Some(object))
    }

    /// Files an acceleration structure under `name`. It must be built before a dispatch binds it.
    /// The inventory does not list it, since a device does not say how large one is.
    pub fn import_acceleration_structure(
        &self,
        name: &str,
        tlas: &wgpu::Tlas,
    ) -> Result<Imported, CallError> {
        let (kind, form) = (
            ResourceKind::AccelerationStructure,
            Form::AccelerationStructure,
        );
        let desc = ResourceDesc::new(kind, form, 0, Usage::empty(), Listing::Pool);
        let object = Object::AccelerationStructure(Box::new(tlas.clone()));
        Handle::create(&self.shared, Name::new(None, name), desc, Some(object)).map(Imported)
    }

    /// Queues work that the host records itself, such as a draw. It comes after the earlier calls
    /// on `resources` and before the later ones, and is given their objects in the same order.
    ///
    /// It runs on the render side, and not at all if the device has no memory for a resource. If
    /// what it records is invalid, the whole frame's work is refused.
    pub fn encode(
        &self,
        resources: impl IntoIterator<Item = Bind>,
        work: impl FnOnce(&mut wgpu::CommandEncoder, &[Object]) + Send + 'static,
    ) -> Result<(), CallError> {
        let binds = Vec::from_iter(resources);
        let mut queue = self.shared.queue.lock();
        queue.check_call(0)?;
        let id_of = |bind: &Bind| {
            let resource: &Resource = match &bind.source {
                BindSource::Handle(handle) => {
                    handle.check_runtime(Arc::as_ptr(&self.shared))?;
                    handle
                }
                BindSource::Named(key) => {
                    let destroyed = || CallError::Destroyed {
                        key: (**key).into(),
                    };
                    queue.names.by_key(key).ok_or_else(destroyed)?
                }
            };
            resource.check_alive().map(|()| resource.id)
        };
        let resources = binds.iter().map(id_of).collect::<Result<_, _>>()?;
        queue.push(Command::Encode(Box::new(HostWork {
            resources,
            work: Box::new(work),
        })));
        Ok(())
    }
}

fn cannot_import(name: &str) -> impl FnOnce(ImportError) -> CallError {
    move |reason| CallError::CannotImport {
        name: name.into(),
        reason,
    }
}
